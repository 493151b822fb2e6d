/* What changed between two jobs on several hosts, where no one host's figure can tell. */
#pragma once

#include "analysis/compare/changes.h"

struct host_changes {
	/*
	 * Each phase's time on its slowest host; and if the hosts differ, every other figure as the
	 * mean of the hosts. They have no host in their names, and last as long as the dataset.
	 */
	struct changes changes;
	bool hosts_differ;
};

struct host_changes host_changes_find(struct dataset *dataset,
				      const struct counted_case *const cases[2]);
