/* What a file says of an address: whose code it is, and how to find the frame of its caller. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Registers, as DWARF numbers them. The spare one is where the dynamic linker keeps its frame. */
#if defined(__aarch64__)
enum {
	REGISTER_SPARE = 19,
	REGISTER_FP = 29,
	REGISTER_RETURN = 30,
	REGISTER_SP = 31,
	REGISTER_PC = 32,
};
#else
enum {
	REGISTER_SPARE = 3,
	REGISTER_FP = 6,
	REGISTER_SP = 7,
	REGISTER_PC = 16,
	REGISTER_RETURN = REGISTER_PC,
};
#endif
#define REGISTERS (REGISTER_PC + 1)
/* As a base, the canonical frame address: the stack pointer before the call. */
#define REGISTER_CFA REGISTERS

enum place_kind {
	PLACE_UNKNOWN,
	PLACE_VALUE, /* the base register plus the offset */
	PLACE_AT,    /* the word at that address, plus `then` */
};

struct place {
	uint8_t kind, base;
	int16_t then;
	int32_t offset;
};

#define NO_BASE UINT8_MAX
/* As a frame's address, it ends the walk, where PLACE_UNKNOWN has the frame pointer tried. */
#define PLACE_NOWHERE ((struct place){PLACE_VALUE, .base = NO_BASE})

/* A zeroed struct says nothing. */
struct frame_rule {
	struct place cfa, pc, fp, spare; /* the last three are the caller's */
	bool is_outermost;
	bool is_signal; /* its caller was interrupted, and made no call */
};

#define FUNCTION_NAME_BYTES 512
#define BUILD_ID_BYTES 64

/* All of it holds from `begin` up to `end`, which are offsets in the file. */
struct code_facts {
	uint64_t begin, end;
	uint64_t start; /* the address of its function, or 0 if that is not known */
	struct frame_rule rule;
	char name[FUNCTION_NAME_BYTES]; /* or "" */
};
