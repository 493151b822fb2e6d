/* Walks up a copy of a thread's stack. It makes no system calls, and trusts none of its input. */
#pragma once

#include <stddef.h>

#include "profile/frame.h"

#define STACK_DEPTH_MAX 512

struct stack_copy {
	uint64_t registers[REGISTERS];
	const char *bytes; /* from the stack pointer up */
	size_t size;
};

/* Notes a frame, the innermost first, and gives its rule. Returns false if there is no code there.
 */
typedef bool frame_visitor(void *context, uint64_t address, struct frame_rule *rule);

/* Returns whether it reached the thread's first frame. */
bool unwind(const struct stack_copy *stack, frame_visitor *visit, void *context);
