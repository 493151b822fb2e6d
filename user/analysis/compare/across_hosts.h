/* The figures of a job on several hosts, where no one host's figure can tell what changed. */
#pragma once

#include "analysis/compare/counted.h"

/* Whether the two cases have several hosts, and not the same ones. */
bool hosts_differ(const struct counted_case *const cases[2]);
/*
 * Each phase's time on its slowest host; and with `takes_means`, every other figure as the mean of
 * the hosts. They have no host in their names.
 */
void figures_across_hosts(struct dataset *dataset, const struct trial *trial, bool takes_means,
			  void (*take)(void *context, const struct figure *figure), void *context);
