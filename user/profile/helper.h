/*
 * A process that reads ELF files for lockstep. It has no privileges, can open nothing, and has
 * bounds on its memory and its time. If a file ends it, another takes its place, with no files.
 */
#pragma once

#include <sys/types.h>

#include "profile/frame.h"

#define HELPER_SLOTS 256
/* A ring holds a quarter of a second, so it and the thread that it serves go before a busy
 * workload. */
#define PROFILE_NICE (-10)

#define HELPER_PLACES_MAX 256

struct code_place {
	uint64_t slot, offset;
};

struct helper {
	pid_t pid;
	int socket;
	unsigned deaths;
	struct reply *reply;
};

/* Before any thread starts. */
int helper_start(struct helper *helper);
/* Each fails if the file can't be read, or has ended the helper. Descriptors are lent. */
bool helper_open(struct helper *helper, int slot, int fd, char id[static 2 * BUILD_ID_BYTES + 1]);
bool helper_add_debug(struct helper *helper, int slot, int fd);
/* Facts that could not be had are of no offsets. They are lent until the next call. */
const struct code_facts *helper_describe(struct helper *helper, const struct code_place *places,
					 size_t count);
void helper_stop(struct helper *helper);
