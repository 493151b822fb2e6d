/*
 * Gives every trial the same standard input: a file from the same place, a copy of what came
 * through a pipe or socket, and nothing in place of a terminal.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define INPUT_UNFINISHED (-1)

struct trial_input {
	int file; /* or -1 */
	off_t start, end;
	bool is_unfinished; /* the pipe was still open when the copy ended */
};

/* Logs why it fails. Close it either way. */
int trial_input_open(struct trial_input *input);
/* Leaves a file where it was found, for whoever reads it next. */
void trial_input_close(struct trial_input *input);
/* The bytes that each trial gets, or INPUT_UNFINISHED if they are a chance part of more. */
int64_t trial_input_size(const struct trial_input *input);
/* A checksum of the first 256 MiB of those bytes, for the caller to free. */
char *trial_input_digest(const struct trial_input *input);
/* In a child: makes it the standard input. What is not measured may keep a terminal. */
void trial_input_give(const struct trial_input *input, bool is_measured);
/* After a trial: whether it may have read to the end of a copy that lacks some of the input. */
bool trial_input_fell_short(const struct trial_input *input);
