/* Sorts the hosts into trials and cases, and lines up the rows of a trial's hosts. */
#pragma once

#include "dataset/dataset.h"
#include "read/source/runs.h"

/* `sources` has the case that each of the dataset's hosts came from. Logs why it fails. */
int trials_find(struct dataset *dataset, const struct source_case *const *sources);
/* Once its hosts are cropped: gives their rows their places. */
void trial_line_up(struct trial *trial);

static inline size_t host_place(const struct host *host, size_t row)
{
	return host->places ? host->places[row] : row;
}
