/* The cells that say which trial a line is of: its case, its number and its parameters. */
#pragma once

#include "dataset/dataset.h"

/* Both do nothing for NULL. Any trial gives the headings of all; each ends in a comma. */
void trial_cells_write_headings(const struct trial *trial, FILE *out);
void trial_cells_put(struct buffer *line, bool is_json, const struct trial *trial);

/* A trial for the headings; NULL if the table needs none. */
static inline const struct trial *trial_cells_any(const struct dataset *dataset)
{
	return dataset->has_trials ? dataset->trials.at[0] : NULL;
}
