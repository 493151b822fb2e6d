#pragma once

#include <stdint.h>

/* For a few values. qsort() may allocate, which the timing thread must not. */
static inline void sort_times(int64_t *times, int count)
{
	for (int i = 1; i < count; i++) {
		int64_t moved = times[i];
		int at = i;

		for (; at > 0 && times[at - 1] > moved; at--)
			times[at] = times[at - 1];
		times[at] = moved;
	}
}
