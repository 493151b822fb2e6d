/* Names by address: of a file, of the kernel, or of the code that a JIT compiler made. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct symbol {
	uint64_t begin, end; /* the end is the beginning, if its size is not known */
	const char *name;    /* lent; it ends at a NUL, a tab or a newline */
	uint64_t rank;       /* of several at one address, the greatest is taken */
};

/* A zeroed struct is empty. To free one, free() its `at`. */
struct symbols {
	ARRAY_MEMBERS(struct symbol);
};

void symbols_sort(struct symbols *symbols);
/* How many begin at or before the address. */
size_t symbols_count_before(const struct symbols *symbols, uint64_t address);
/* Each fills empty symbols, in order. The text ends with a NUL. */
void symbols_read_kallsyms(struct symbols *symbols, const char *text);
/* Lines of START SIZE NAME. Code that came later replaces what it overlaps. */
void symbols_read_perf_map(struct symbols *symbols, const char *text);
