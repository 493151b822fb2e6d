/* A column over several trials: its median at each moment, between its least and its greatest. */
#pragma once

#include "dataset/dataset.h"

/* By row, in the column's unit. A number is NAN where fewer than half of the trials have a value.
 */
struct band {
	double *low, *median, *high;
};

/*
 * The column is of one of the trials. They are lined up at the first start of the phase, which may
 * be PHASE_WORKING, and is that if the column's own trial lacks it.
 */
struct band band_of_column(const struct column *column, const struct trial *const *trials,
			   size_t count, int phase);
void band_free(struct band *band);
