#include "view/analysis/goal.h"

#include <errno.h>

#include "base/log.h"
#include "base/text.h"

struct goal goal_read(const char *text)
{
	bool is_max = text && text_starts_with(text, "max:");

	return (struct goal){is_max || (text && text_starts_with(text, "min:")) ? text + 4 : text,
			     is_max};
}

struct goal goal_of_benchmark(const struct analysis_run *run)
{
	ARRAY_EACH (each, run->series) {
		const struct series *series = *each;

		if (strcmp(series->collector->name, "workload") == 0 &&
		    series->role == SERIES_TOOL && series->kind == KIND_RATE &&
		    strstr(series->unit, "/s") && series->values.count > 0)
			return (struct goal){series->path, true};
	}
	return (struct goal){0};
}

const struct series *run_find_series(const struct analysis_run *run, const char *path)
{
	const char *bare = text_starts_with(path, run->prefix) ? path + strlen(run->prefix) : path;

	ARRAY_EACH (each, run->series)
		if ((*each)->values.count > 0 && strcmp((*each)->path, bare) == 0)
			return *each;
	return NULL;
}

void goal_search_offer(struct goal_search *search, const char *name)
{
	struct nearest nearest = {.word = search->goal.column};
	const char *dot = strrchr(name, '.');

	search->is_found |= strcmp(name, search->goal.column) == 0;
	text_offer_nearest(&nearest, search->nearest);
	text_offer_nearest(&nearest, name);
	if (nearest.best == name ||
	    (dot && !search->nearest && strcmp(dot + 1, search->goal.column) == 0)) {
		free(search->nearest);
		search->nearest = xstrdup(name);
	}
}

int goal_search_end(struct goal_search *search)
{
	AUTO_FREE char *nearest = search->nearest;

	if (search->is_found)
		return 0;
	if (nearest)
		return log_fail(-ENOENT, "--goal: no run has values of %s; did you mean %s?",
				search->goal.column, nearest);
	return log_fail(-ENOENT,
			"--goal: no run has values of %s; name a column of lockstep table, or for "
			"a workload wall_s, cpu_s, max_rss_bytes, read_bytes or write_bytes",
			search->goal.column);
}
