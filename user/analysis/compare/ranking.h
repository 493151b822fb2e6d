/* The cases in order, by a goal. It lasts as long as the dataset. */
#pragma once

#include "analysis/compare/counted.h"

struct ranked_case {
	const struct counted_case *counted;
	const char *label;
	double median; /* NAN if it has no value */
	/* From 1, and 0 with no value. Cases that can't be told apart share one. */
	size_t rank;
	struct texts beaten; /* the labels of those that it is shown to be better than */
};

/* The best comes first. */
struct ranking {
	ARRAY_MEMBERS(struct ranked_case);
	const struct figure *goal;
	bool is_corrected;
};

/* Beside the goals. */
struct rankings {
	ARRAY_MEMBERS(struct ranking);
};

/* The labels are beside the cases. `wins` is a square: whether the row's case beats the column's.
 */
struct ranking ranking_make(struct dataset *dataset, const struct counted_cases *cases,
			    const char *const *labels, size_t goal, const bool *wins);
const struct ranked_case *ranking_find(const struct ranking *ranking,
				       const struct counted_case *counted);
