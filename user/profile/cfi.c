#include "profile/cfi.h"

#include <dwarf.h>

#include "base/memory.h"

#define TERMS_MAX 8

/* An expression is worked out as far as it can be without the thread's registers. */
struct term {
	struct place place;
	int64_t number; /* stands for the offset, or for `then` */
};

struct calculation {
	uint64_t address;
	struct term terms[TERMS_MAX];
	size_t count;
	bool is_value;     /* the result itself, and not where that is */
	bool uses_address; /* as the rule of a PLT does */
};

static bool push(struct calculation *own, uint64_t base, uint64_t number)
{
	if (base == REGISTER_PC) {
		own->uses_address = true;
		number += own->address;
		base = NO_BASE;
	}
	if (own->count == TERMS_MAX || (base > REGISTER_CFA && base != NO_BASE))
		return false;
	own->terms[own->count++] =
		(struct term){{PLACE_VALUE, .base = (uint8_t)base}, (int64_t)number};
	return true;
}

static bool dereference(struct term *term)
{
	if (term->place.kind != PLACE_VALUE || term->number != (int32_t)term->number)
		return false;
	*term = (struct term){{PLACE_AT, term->place.base, .offset = (int32_t)term->number}, 0};
	return true;
}

static bool combine(struct calculation *own, uint8_t atom)
{
	struct term *left = own->count >= 2 ? &own->terms[own->count - 2] : NULL;
	uint64_t a, b;

	if (!left || left[1].place.base != NO_BASE ||
	    (atom != DW_OP_plus && left->place.base != NO_BASE))
		return false;
	a = (uint64_t)left->number;
	b = (uint64_t)left[1].number;
	left->number = (int64_t)(atom == DW_OP_plus  ? a + b
				 : atom == DW_OP_and ? a & b
				 : atom == DW_OP_ge  ? a >= b
						     : a << (b & 63));
	own->count--;
	return true;
}

static bool apply(struct calculation *own, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(own, REGISTER_CFA, 0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push(own, (uint64_t)op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push(own, op->number, op->number2);
	case DW_OP_regx:
		return own->is_value = push(own, op->number, 0);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(own, NO_BASE, (uint64_t)op->atom - DW_OP_lit0);
	case DW_OP_plus_uconst:
		return push(own, NO_BASE, op->number) && combine(own, DW_OP_plus);
	case DW_OP_plus:
	case DW_OP_and:
	case DW_OP_ge:
	case DW_OP_shl:
		return combine(own, op->atom);
	case DW_OP_deref:
		return own->count > 0 && dereference(&own->terms[own->count - 1]);
	case DW_OP_stack_value:
		return own->is_value = true;
	default:
		return false;
	}
}

static struct place calculate(struct calculation *own, const Dwarf_Op *ops, size_t count,
			      bool is_value)
{
	struct term result;

	own->count = 0;
	own->is_value = is_value;
	for (size_t i = 0; i < count; i++)
		if (!apply(own, &ops[i]))
			return (struct place){0};
	if (own->count == 0)
		return (struct place){0};
	result = own->terms[own->count - 1];
	if (!own->is_value && !dereference(&result))
		return (struct place){0};
	if (result.place.kind == PLACE_VALUE && result.number == (int32_t)result.number)
		result.place.offset = (int32_t)result.number;
	else if (result.place.kind == PLACE_AT && result.number == (int16_t)result.number)
		result.place.then = (int16_t)result.number;
	else
		return (struct place){0};
	return result.place;
}

/* A register that has no rule is as it was. `is_undefined` says if the file denies that. */
static struct place find_saved(struct calculation *own, Dwarf_Frame *frame, int number,
			       bool *is_undefined)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
		return (struct place){0};
	*is_undefined = count == 0 && ops;
	return count > 0 ? calculate(own, ops, count, false)
			 : (struct place){PLACE_VALUE, .base = (uint8_t)number};
}

/* After DW_CFA_restore_state, libdw gives a row the start of the one that was remembered. */
static uint64_t find_row_start(Dwarf_CFI *cfi, uint64_t start, uint64_t address)
{
	while (start < address) {
		AUTO_FREE Dwarf_Frame *frame = NULL;
		Dwarf_Addr end;

		if (dwarf_cfi_addrframe(cfi, start, &frame) != 0 ||
		    dwarf_frame_info(frame, NULL, &end, NULL) < 0 || end <= start)
			return address;
		if (end > address)
			break;
		start = end;
	}
	return start;
}

bool cfi_find_rule(Dwarf_CFI *cfi, uint64_t address, struct frame_rule *rule, uint64_t *begin,
		   uint64_t *end)
{
	struct calculation own = {.address = address};
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *ops;
	size_t count;
	bool ignored;
	int number;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0 ||
	    (number = dwarf_frame_info(frame, begin, end, &rule->is_signal)) < 0)
		return false;
	if (dwarf_frame_cfa(frame, &ops, &count) == 0)
		rule->cfa = calculate(&own, ops, count, true);
	/* The file has a rule, so a frame pointer must not stand in for one that is too hard. */
	if (rule->cfa.kind == PLACE_UNKNOWN)
		rule->cfa = PLACE_NOWHERE;
	rule->pc = find_saved(&own, frame, number, &rule->is_outermost);
	rule->fp = find_saved(&own, frame, REGISTER_FP, &ignored);
	rule->spare = find_saved(&own, frame, REGISTER_SPARE, &ignored);
	*begin = own.uses_address ? address : find_row_start(cfi, *begin, address);
	*end = own.uses_address ? address + 1 : *end;
	return true;
}
