#include "profile/unwind.h"

#include <string.h>

#if defined(__aarch64__)
/* The bits above may hold a pointer's signature. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
#else
#define ADDRESS_MASK UINT64_MAX
#endif

struct state {
	uint64_t registers[REGISTER_CFA + 1];
	uint64_t known; /* a bit for each */
	bool sp_is_guess;
};

/* Both architectures keep the caller's frame pointer, and then the return address. */
static const struct frame_rule by_frame_pointer = {
	.cfa = {PLACE_VALUE, REGISTER_FP, .offset = 16},
	.pc = {PLACE_AT, REGISTER_CFA, .offset = -8},
	.fp = {PLACE_AT, REGISTER_CFA, .offset = -16},
};

static bool find(const struct stack_copy *stack, const struct state *state, struct place place,
		 uint64_t *value)
{
	uint64_t offset;

	if (place.kind == PLACE_UNKNOWN || place.base > REGISTER_CFA ||
	    !(state->known >> place.base & 1))
		return false;
	*value = state->registers[place.base] + (uint64_t)(int64_t)place.offset;
	if (place.kind == PLACE_VALUE)
		return true;
	offset = *value - stack->registers[REGISTER_SP];
	if (offset > stack->size || stack->size - offset < sizeof(*value))
		return false;
	memcpy(value, stack->bytes + offset, sizeof(*value));
	*value += (uint64_t)(int64_t)place.then;
	return true;
}

static void restore(const struct stack_copy *stack, const struct state *state, struct place place,
		    int number, struct state *caller)
{
	/* An epilogue has popped it, and the rule still names where it was. */
	if (place.kind == PLACE_AT && place.base == REGISTER_CFA &&
	    state->registers[REGISTER_CFA] + (uint64_t)(int64_t)place.offset <
		    stack->registers[REGISTER_SP])
		place = (struct place){PLACE_VALUE, .base = (uint8_t)number};
	if (find(stack, state, place, &caller->registers[number]))
		caller->known |= UINT64_C(1) << number;
}

/* Turns a frame's registers into its caller's. */
static bool step(const struct stack_copy *stack, const struct frame_rule *rule, struct state *state)
{
	struct place cfa = rule->cfa;
	struct state caller;

	/* On arm64 a frame pointer does not give the stack pointer, but the caller has one too. */
	if (state->sp_is_guess && cfa.base == REGISTER_SP && rule->fp.kind == PLACE_AT &&
	    rule->fp.offset > INT32_MIN)
		cfa = (struct place){PLACE_VALUE, REGISTER_FP, .offset = -rule->fp.offset};
	if (!find(stack, state, cfa, &state->registers[REGISTER_CFA]))
		return false;
	state->known |= UINT64_C(1) << REGISTER_CFA;
	caller.known = UINT64_C(1) << REGISTER_SP | UINT64_C(1) << REGISTER_PC;
	if (state->registers[REGISTER_CFA] < state->registers[REGISTER_SP] ||
	    !find(stack, state, rule->pc, &caller.registers[REGISTER_PC]))
		return false;
	restore(stack, state, rule->fp, REGISTER_FP, &caller);
	restore(stack, state, rule->spare, REGISTER_SPARE, &caller);
	if (caller.known >> REGISTER_FP & 1)
		state->registers[REGISTER_FP] = caller.registers[REGISTER_FP];
	if (caller.known >> REGISTER_SPARE & 1)
		state->registers[REGISTER_SPARE] = caller.registers[REGISTER_SPARE];
	state->registers[REGISTER_PC] = caller.registers[REGISTER_PC] & ADDRESS_MASK;
	state->registers[REGISTER_SP] = state->registers[REGISTER_CFA];
	state->known = caller.known;
	state->sp_is_guess = rule == &by_frame_pointer && REGISTER_RETURN != REGISTER_PC;
	return true;
}

bool unwind(const struct stack_copy *stack, frame_visitor *visit, void *context)
{
	struct state state = {.known = (UINT64_C(1) << REGISTERS) - 1};
	bool has_called = false;

	memcpy(state.registers, stack->registers, sizeof(stack->registers));
	for (int depth = 0; depth < STACK_DEPTH_MAX; depth++) {
		struct frame_rule rule = {0};

		/* A call may be its function's last instruction. */
		if (!visit(context, state.registers[REGISTER_PC] - has_called, &rule))
			return false;
		if (rule.is_outermost)
			return true;
		if (!step(stack, rule.cfa.kind == PLACE_UNKNOWN ? &by_frame_pointer : &rule,
			  &state))
			return false;
		has_called = !rule.is_signal;
	}
	return false;
}
