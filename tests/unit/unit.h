/* cmocka, with the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* TEST(name) { ... } defines a test that has no state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* splitmix64: the same numbers from the same seed on every machine. */
static inline uint64_t random_next(uint64_t *seed)
{
	uint64_t mixed = *seed += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

/* Both bounds included. */
static inline int64_t random_between(uint64_t *seed, int64_t least, int64_t most)
{
	return least + (int64_t)(random_next(seed) % (uint64_t)(most - least + 1));
}
