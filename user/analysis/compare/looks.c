#include "analysis/compare/looks.h"

#include "analysis/statistics/student.h"
#include "base/number.h"

/*
 * Looks that follow each other closely see much the same, so each has 1.4 times the rounds of the
 * one before. Most changes that matter show within ten rounds. A fifth is kept for the last look.
 */
static const struct {
	int rounds, percent;
} looks[] = {{5, 14}, {7, 14}, {10, 20}, {14, 10}, {20, 6},  {28, 4}, {40, 3},
	     {56, 2}, {80, 2}, {112, 2}, {160, 1}, {224, 1}, {320, 1}};

double look_alpha(int64_t rounds)
{
	for (size_t i = 0; i < COUNT_OF(looks); i++)
		if (looks[i].rounds == rounds)
			return SIGNIFICANCE * (looks[i].percent / 100.0);
	return 0;
}

double look_alpha_left(int64_t rounds)
{
	int percent = 100;

	for (size_t i = 0; i < COUNT_OF(looks) && looks[i].rounds < rounds; i++)
		percent -= looks[i].percent;
	return SIGNIFICANCE * (percent / 100.0);
}
