#include "view/analysis/sides.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/units.h"

static bool overlap(const struct analysis_run *one, const struct analysis_run *other)
{
	return one->origin_wall_ns + one->rows.at[0].elapsed_ns <=
		       other->origin_wall_ns + other->rows.at[other->rows.count - 1].elapsed_ns &&
	       other->origin_wall_ns + other->rows.at[0].elapsed_ns <=
		       one->origin_wall_ns + one->rows.at[one->rows.count - 1].elapsed_ns;
}

static int check_barriers(const struct analysis_run *one, const struct analysis_run *other)
{
	if (one->period_ns == other->period_ns && one->offset_ns == other->offset_ns)
		return 0;
	return log_fail(
		-EINVAL,
		"%s (period %s, offset %s) and %s (period %s, offset %s) ran at the same "
		"time but share no barriers, so they can't be joined; use lockstep compare or "
		"report --compare, or record them with the same --interval, --offset and "
		"--exact",
		one->name, units_duration(one->period_ns).text, units_duration(one->offset_ns).text,
		other->name, units_duration(other->period_ns).text,
		units_duration(other->offset_ns).text);
}

/* `members` has the side's first run; this adds all that are tied to it. Returns how many. */
static size_t gather(struct analysis *analysis, struct analysis_run **members)
{
	size_t count = 1;

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < analysis->runs.count; j++) {
			struct analysis_run *run = &analysis->runs.at[j];

			if (run->side == SIZE_MAX && overlap(members[i], run)) {
				run->side = members[0]->side;
				members[count++] = run;
			}
		}
	}
	return count;
}

/* `rows` has each member's row at one barrier, or NULL. */
static void join_barrier(struct analysis *analysis, struct analysis_run **members, size_t count,
			 struct analysis_row **rows, struct series *skews)
{
	int64_t least_ns = NEVER, most_ns = -NEVER;

	for (size_t i = 0; i < count; i++) {
		if (!rows[i] || rows[i]->skew_ns == NO_DURATION)
			return;
		least_ns = min64(least_ns, rows[i]->least_error_ns);
		most_ns = max64(most_ns, rows[i]->most_error_ns);
	}
	if (skews && most_ns >= least_ns)
		analysis_set(analysis, skews, (size_t)(rows[0] - members[0]->rows.at),
			     (double)(most_ns - least_ns) / US);
}

/* As the table does it: a host's second run is HOST-2. */
static void name_members(struct analysis_run **members, size_t count)
{
	struct map taken = {0};

	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *label =
			map_claim(&taken, *members[i]->host ? members[i]->host : "run", '-');

		members[i]->prefix = count > 1 ? xasprintf("%s.", label) : xstrdup("");
	}
	map_free(&taken);
}

static void join_side(struct analysis *analysis, struct analysis_run **members, size_t count)
{
	AUTO_FREE size_t *next = xcalloc(count, sizeof(*next));
	AUTO_FREE struct analysis_row **rows = xcalloc(count, sizeof(*rows));
	struct series *skews =
		count > 1 ? analysis_add_own(analysis, members[0], members[0]->own, "joint_skew_us")
			  : NULL;
	int64_t first_ns = INT64_MAX;

	name_members(members, count);
	for (size_t i = 0; i < count; i++)
		first_ns = min64(first_ns, members[i]->origin_wall_ns);
	for (size_t i = 0; i < count; i++)
		members[i]->shift_ns = members[i]->origin_wall_ns - first_ns;
	for (size_t place = 0;; place++) {
		const struct analysis_row *lead = NULL;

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
		join_barrier(analysis, members, count, rows, skews);
	}
}

int analysis_find_sides(struct analysis *analysis, bool compare)
{
	AUTO_FREE struct analysis_run **members = xcalloc(analysis->runs.count, sizeof(*members));

	for (size_t i = 0; i < analysis->runs.count; i++)
		analysis->runs.at[i].side = SIZE_MAX;
	for (size_t i = 0; i < analysis->runs.count; i++) {
		size_t count = 1;

		if (analysis->runs.at[i].side != SIZE_MAX)
			continue;
		members[0] = &analysis->runs.at[i];
		members[0]->side = analysis->side_count++;
		if (!compare)
			count = gather(analysis, members);
		for (size_t j = 1; j < count; j++)
			if (check_barriers(members[0], members[j]) < 0)
				return -EINVAL;
		join_side(analysis, members, count);
	}
	return 0;
}
