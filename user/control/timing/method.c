#include "control/timing/method.h"

#include <sched.h>

#include "base/clock.h"
#include "base/memory.h"

static void add_tool(const struct collector *collector, struct sync_collector_setup *setup)
{
	const struct preset *tool = collector->spec->tool;

	setup->copies = copies_kinds(collector->copies);
	setup->live_files = tool->live_files | (collector->copies ? 0 : tool->copies);
	setup->arms_timer_first = tool->pacing == PACING_ALARM;
	/* An attached tool may be anywhere in its cycle, so its rhythm can't be presumed. */
	if (tool->pacing != PACING_UNKNOWN && !collector->spec->pid)
		setup->timer =
			tool->pacing == PACING_COUNTDOWN ? TIMER_COUNTDOWN : TIMER_RESTARTING;
}

static struct sync_collector_setup describe(const struct collector *collector)
{
	const struct collector_spec *spec = collector->spec;
	struct sync_collector_setup setup = {
		.drive = &spec->first.drive->traits,
		.fallback = spec->fallback ? &spec->fallback->drive->traits : NULL,
		.passive = spec->passive ? &spec->passive->traits : NULL,
		.is_unknown = !spec->tool || spec->tool->definition,
		.align = spec->align,
		.every = spec->every,
		.tolerance_ns = spec->tolerance_ns,
		.nominal_ns = spec->first.drive->overrides_interval ? 0 : spec->first.nominal_ns,
		.timeout_ns = spec->timeout_ns,
		.restarts = spec->restart,
	};

	if (spec->tool)
		add_tool(collector, &setup);
	setup.shares_instant = spec->source && collector->copies;
	return setup;
}

struct sync *method_new(struct collectors *collectors, const struct sync_setup *asked,
			const struct sync_output *output)
{
	AUTO_FREE struct sync_collector_setup *each =
		xcalloc((size_t)collectors->count, sizeof(*each));
	struct sync_setup setup = *asked;
	bool has_unknown = false;
	int unshared = 0;
	cpu_set_t cpus;

	setup.collectors = each;
	setup.count = collectors->count;
	setup.cpus = sched_getaffinity(0, sizeof(cpus), &cpus) < 0 ? CPU_SETSIZE : CPU_COUNT(&cpus);
	setup.visible_files = observer_visible_files(collectors->observer);
	setup.has_spot_checks = observer_has_extra(collectors->observer, EXTRA_READS);
	for (int i = 0; i < setup.count; i++) {
		each[i] = describe(&collectors->at[i]);
		unshared += !each[i].copies && !each[i].drive->is_in_process &&
			    !each[i].drive->is_passive;
		has_unknown |= each[i].drive->has_own_timer && each[i].timer == TIMER_UNKNOWN;
	}
	for (int i = 0; i < setup.count; i++)
		collectors->at[i].wakes_on_read =
			unshared > setup.cpus && !each[i].copies && !each[i].drive->is_passive &&
			(each[i].align == ALIGN_AUTO || each[i].align == ALIGN_READ);
	observer_start(collectors->observer, has_unknown && setup.starts_at_once,
		       collectors->at[0].may_boost);
	return sync_new(&setup, output, clock_now_ns(), clock_wall_offset_ns());
}
