/* Small integer arithmetic. */
#pragma once

#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline int64_t min64(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static inline int64_t clamp64(int64_t value, int64_t low, int64_t high)
{
	return min64(max64(value, low), high);
}

static inline int64_t abs64(int64_t value)
{
	return value < 0 ? -value : value;
}

/* These three round the same way on both sides of zero. The divisor is positive. */
static inline int64_t floor_div(int64_t value, int64_t divisor)
{
	return value / divisor - (value % divisor < 0);
}

static inline int64_t ceil_div(int64_t value, int64_t divisor)
{
	return -floor_div(-value, divisor);
}

static inline int64_t floor_mod(int64_t value, int64_t divisor)
{
	return value % divisor + (value % divisor < 0 ? divisor : 0);
}
