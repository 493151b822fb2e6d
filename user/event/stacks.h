/*
 * Sampled stacks, as an EVENT_STACKS carries them. Each event has all the names that it uses, so a
 * snapshot or a receiver can read whichever it has. docs/formats.md has the lines.
 */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "event/tasks.h"

/* Ends the name of a function of the kernel, as flame graphs have it. */
#define KERNEL_SUFFIX "_[k]"
#define STACK_FRAMES_MAX 768

struct stack_sample {
	int64_t time_ns;
	pid_t pid, tid;
	enum owner owner;
	bool is_whole; /* if not, its outer frames are missing */
	/* Numbers of names. The frames have the innermost first. */
	uint32_t program;
	const uint32_t *frames;
	size_t depth;
};

/* A zeroed struct is empty. */
struct stack_writer {
	struct map numbers;
	ARRAY(struct stack_name) names;
	struct buffer lines;
	struct libdeflate_compressor *compressor;
	uint32_t batch, used; /* the names that this batch has numbered */
	int64_t last_us, samples, whole;
};

/* The number of a name, which is made printable. Past a million, all have one. */
uint32_t stack_writer_name(struct stack_writer *writer, const char *text, size_t length);
void stack_writer_add(struct stack_writer *writer, const struct stack_sample *sample);
bool stack_writer_is_full(const struct stack_writer *writer);
/* Moves the samples so far into an event, whose data goes to the buffer. */
struct event stack_writer_take(struct stack_writer *writer, struct buffer *data);
void stack_writer_free(struct stack_writer *writer);

struct stack_reader {
	void *context;
	/* Gives a name the reader's own number. */
	uint32_t (*name)(void *context, const char *text);
	void (*sample)(void *context, const struct stack_sample *sample);
};

/* Returns how many samples it gave, which is less than the event's if that is damaged. */
int64_t stacks_read(const struct event *event, const struct stack_reader *reader);
