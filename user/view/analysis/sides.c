#include "view/analysis/sides.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/units.h"
#include "view/analysis/load.h"

static bool overlap(const struct report_run *one, const struct report_run *other)
{
	return one->origin_wall_ns + one->rows.at[0].elapsed_ns <=
		       other->origin_wall_ns + other->rows.at[other->rows.count - 1].elapsed_ns &&
	       other->origin_wall_ns + other->rows.at[0].elapsed_ns <=
		       one->origin_wall_ns + one->rows.at[one->rows.count - 1].elapsed_ns;
}

static int check_barriers(const struct report_run *one, const struct report_run *other)
{
	if (one->period_ns == other->period_ns && one->offset_ns == other->offset_ns)
		return 0;
	return log_fail(-EINVAL,
			"%s (period %s, offset %s) and %s (period %s, offset %s) ran at the same "
			"time but share no barriers, so they can't be joined; use --compare, or "
			"record them with the same --interval, --offset and --exact",
			one->name, units_duration(one->period_ns).text,
			units_duration(one->offset_ns).text, other->name,
			units_duration(other->period_ns).text,
			units_duration(other->offset_ns).text);
}

/* `members` has the side's first run; this adds all that are tied to it. Returns how many. */
static size_t gather(struct report *report, struct report_run **members)
{
	size_t count = 1;

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < report->runs.count; j++) {
			struct report_run *run = &report->runs.at[j];

			if (run->side == SIZE_MAX && overlap(members[i], run)) {
				run->side = members[0]->side;
				members[count++] = run;
			}
		}
	}
	return count;
}

/* Where no host marks a span, the workload is a phase itself, between the baselines. */
static void name_workload(struct report *report, struct report_run *run)
{
	static const char *const names[] = {"before", "workload", "after"};
	int64_t edges[] = {run->origin_ns + run->rows.at[0].elapsed_ns - run->period_ns,
			   run->workload.begin_ns, run->workload.end_ns,
			   run->origin_ns + run->rows.at[run->rows.count - 1].elapsed_ns};

	for (int part = 0; part < 3; part++) {
		bool has_rows = false;

		ARRAY_EACH (row, run->rows) {
			int64_t middle_ns = run->origin_ns + row->elapsed_ns - run->period_ns / 2;

			if (middle_ns < edges[part] || middle_ns >= edges[part + 1])
				continue;
			row->phase = report_phase(report, names[part]);
			has_rows = true;
		}
		/* The row that ends as the workload starts is no baseline that was asked for. */
		if (part == 1 ||
		    (has_rows &&
		     json_object_get(json_object_get(run->summary, "config"), names[part])))
			report_add_mark(report, run, names[part], names[part],
					(struct report_mark){.begin_ns = edges[part],
							     .end_ns = edges[part + 1]});
	}
}

/* `rows` has each member's row at one barrier, or NULL. */
static void join_barrier(struct report *report, struct report_run **members, size_t count,
			 struct report_row **rows, struct report_series *skews)
{
	int64_t least_ns = NEVER, most_ns = -NEVER;
	bool is_complete = true;
	int phase = NO_PHASE;

	for (size_t i = 0; i < count; i++) {
		is_complete &= rows[i] && rows[i]->skew_ns != NO_DURATION;
		if (!rows[i])
			continue;
		least_ns = min64(least_ns, rows[i]->least_error_ns);
		most_ns = max64(most_ns, rows[i]->most_error_ns);
		if (phase == NO_PHASE && members[i]->has_spans)
			phase = rows[i]->phase;
	}
	/* Often one rank marks the phases for a whole job. */
	for (size_t i = 0; i < count; i++)
		if (rows[i] && !members[i]->has_spans)
			rows[i]->phase = phase;
	if (skews && is_complete && most_ns >= least_ns)
		report_set(report, skews, (size_t)(rows[0] - members[0]->rows.at),
			   (double)(most_ns - least_ns) / US);
}

static void join_side(struct report *report, struct report_run **members, size_t count)
{
	AUTO_FREE size_t *next = xcalloc(count, sizeof(*next));
	AUTO_FREE struct report_row **rows = xcalloc(count, sizeof(*rows));
	struct report_series *skews =
		count > 1 ? report_add_own(report, members[0], members[0]->own, "joint_skew_us")
			  : NULL;
	int64_t first_ns = INT64_MAX;
	bool has_spans = false;

	for (size_t i = 0; i < count; i++) {
		first_ns = min64(first_ns, members[i]->origin_wall_ns);
		has_spans |= members[i]->has_spans;
	}
	for (size_t i = 0; i < count; i++) {
		members[i]->shift_ns = members[i]->origin_wall_ns - first_ns;
		if (!has_spans && members[i]->workload.end_ns > members[i]->workload.begin_ns)
			name_workload(report, members[i]);
	}
	for (size_t place = 0;; place++) {
		const struct report_row *lead = NULL;

		for (size_t i = 0; i < count; i++) {
			rows[i] = next[i] < members[i]->rows.count ? &members[i]->rows.at[next[i]]
								   : NULL;
			if (rows[i] && (!lead || rows[i]->barrier < lead->barrier))
				lead = rows[i];
		}
		if (!lead)
			return;
		for (size_t i = 0; i < count; i++) {
			if (rows[i] && rows[i]->barrier == lead->barrier)
				members[i]->rows.at[next[i]++].place = place;
			else
				rows[i] = NULL;
		}
		join_barrier(report, members, count, rows, skews);
	}
}

int report_find_sides(struct report *report, bool compare)
{
	AUTO_FREE struct report_run **members = xcalloc(report->runs.count, sizeof(*members));

	for (size_t i = 0; i < report->runs.count; i++)
		report->runs.at[i].side = SIZE_MAX;
	for (size_t i = 0; i < report->runs.count; i++) {
		size_t count = 1;

		if (report->runs.at[i].side != SIZE_MAX)
			continue;
		members[0] = &report->runs.at[i];
		members[0]->side = report->side_count++;
		if (!compare)
			count = gather(report, members);
		for (size_t j = 1; j < count; j++)
			if (check_barriers(members[0], members[j]) < 0)
				return -EINVAL;
		join_side(report, members, count);
	}
	return 0;
}

struct candidate {
	int phase;
	double length_ns;
	size_t side; /* where it first appears */
	int64_t first_ns;
	size_t path_length;
};

static int by_length(const void *a, const void *b)
{
	const struct candidate *one = a, *other = b;

	if (one->length_ns != other->length_ns)
		return one->length_ns > other->length_ns ? -1 : 1;
	return one->phase - other->phase;
}

static int by_appearance(const void *a, const void *b)
{
	const struct candidate *one = a, *other = b;

	if (one->side != other->side)
		return one->side < other->side ? -1 : 1;
	if (one->first_ns != other->first_ns)
		return one->first_ns < other->first_ns ? -1 : 1;
	return (one->path_length > other->path_length) - (one->path_length < other->path_length);
}

/* A name may have a slash of its own, so only a path that some span has can be a parent. */
static void find_parent(const struct report *report, struct report_phase *phase)
{
	AUTO_FREE char *path = xstrdup(phase->path);

	for (char *slash; phase->parent == NO_PHASE && (slash = strrchr(path, '/'));) {
		ssize_t known;

		*slash = '\0';
		known = map_get(&report->phase_index, path);
		if (known >= 0 && report->phases.at[known].is_span)
			phase->parent = (int)known;
	}
}

static void weigh(const struct report_run *run, struct candidate *candidates)
{
	ARRAY_EACH (mark, run->marks) {
		struct candidate *candidate = &candidates[max64(mark->phase, 0)];
		int64_t first_ns = mark->begin_ns - run->origin_ns + run->shift_ns;

		if (mark->phase == NO_PHASE)
			continue;
		candidate->length_ns += (double)(mark->end_ns - mark->begin_ns) + 1;
		if (run->side < candidate->side ||
		    (run->side == candidate->side && first_ns < candidate->first_ns)) {
			candidate->side = run->side;
			candidate->first_ns = first_ns;
		}
	}
}

void report_choose_phases(struct report *report)
{
	AUTO_FREE struct candidate *candidates =
		xcalloc(report->phases.count + 1, sizeof(*candidates));
	size_t spans = 0;

	for (size_t i = 0; i < report->phases.count; i++) {
		find_parent(report, &report->phases.at[i]);
		spans += report->phases.at[i].is_span;
		candidates[i] =
			(struct candidate){.phase = (int)i,
					   .side = SIZE_MAX,
					   .path_length = strlen(report->phases.at[i].path)};
	}
	for (size_t i = 0; i < report->runs.count; i++)
		weigh(&report->runs.at[i], candidates);
	qsort(candidates, report->phases.count, sizeof(*candidates), by_length);
	if (spans > REPORT_PHASES_MAX) {
		strings_adopt(&report->notes,
			      xasprintf("only the %d longest of %zu phases have statistics",
					REPORT_PHASES_MAX, spans));
		spans = REPORT_PHASES_MAX;
	}
	qsort(candidates, spans, sizeof(*candidates), by_appearance);
	for (size_t i = 0; i < spans; i++)
		report->phases.at[candidates[i].phase].shown = report->shown_count++;
}
