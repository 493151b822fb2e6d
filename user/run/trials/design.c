#include "run/trials/design.h"

#include "analysis/compare/looks.h"
#include "base/number.h"
#include "base/units.h"
#include "quantity/quantity.h"

static const char *const endings[] = {NULL, "decided", "stuck", "budget", "count"};

static void read_stored(struct design *design, const json_t *stored)
{
	for (size_t i = ENDING_DECIDED; i < COUNT_OF(endings); i++)
		if (strcmp(member_text(stored, "ending"), endings[i]) == 0)
			design->ending = (enum design_ending)i;
	if (member_number(stored, "alpha") > 0)
		design->alpha = member_number(stored, "alpha");
	design->spent_ns = clamp64(member_count(stored, "spent_ns"), 0, INT64_MAX / 4);
}

struct design design_settle(const struct trials *trials, const json_t *stored, int64_t begun)
{
	bool is_auto = trials->repeat == REPEAT_AUTO;
	struct design design = {.is_sequential = json_is_object(stored) ||
						 (is_auto && begun == 0 && trials->cases.count > 1),
				.rounds =
					is_auto ? max64(begun, LOOK_ROUNDS_LEAST) : trials->repeat,
				.alpha = look_alpha_left(begun)};

	read_stored(&design, stored);
	if (design.is_sequential && !is_auto && design.rounds > begun) {
		if (design.ending < ENDING_BUDGET)
			design.alpha = look_alpha_left(begun + 1);
		design.ending = ENDING_COUNT;
	}
	design.is_open = design.is_sequential && is_auto && design.ending < ENDING_BUDGET;
	return design;
}

bool design_is_spent(const struct design *design, const struct trials *trials)
{
	return design->rounds >= LOOK_ROUNDS_MOST ||
	       design->spent_ns + design->spent_ns / design->rounds > trials->budget_ns;
}

json_t *design_json(const struct design *design)
{
	return json_pack("{ss ss? sf sI}", "repeat", "auto", "ending", endings[design->ending],
			 "alpha", design->alpha, "spent_ns", (json_int_t)design->spent_ns);
}
