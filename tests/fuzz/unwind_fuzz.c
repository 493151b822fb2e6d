/* Any registers, rules and stack: the rules come from a helper that a file may have taken over. */
#include <string.h>

#include "base/memory.h"
#include "profile/unwind.h"

#define RULES 8

struct input {
	uint64_t registers[REGISTERS];
	struct place places[RULES][4];
	uint8_t flags[RULES];
};

struct walk {
	struct input input;
	int visits;
};

static bool visit(void *context, uint64_t address, struct frame_rule *rule)
{
	struct walk *walk = context;
	const struct place *places = walk->input.places[address % RULES];
	unsigned flags = walk->input.flags[address % RULES];

	if (++walk->visits > STACK_DEPTH_MAX)
		abort();
	*rule = (struct frame_rule){places[0], places[1], places[2],
				    places[3], flags & 1, flags & 2};
	return !(flags & 4);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct stack_copy stack;
	struct walk walk = {0};

	if (size < sizeof(walk.input))
		return 0;
	memcpy(&walk.input, data, sizeof(walk.input));
	memcpy(stack.registers, walk.input.registers, sizeof(stack.registers));
	stack.bytes = (const char *)data + sizeof(walk.input);
	stack.size = size - sizeof(walk.input);
	unwind(&stack, visit, &walk);
	return 0;
}
