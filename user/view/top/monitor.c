#include "view/top/monitor.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "read/table/row_values.h"

#define EVENTS_A_TURN 256
#define BARRIER_PATH "sync/barrier"

static void watch_trigger(void *context, const struct facts *facts)
{
	struct monitor *monitor = context;
	int64_t time_ns = facts->step->event->time_ns;
	bool held = monitor->trigger_held;

	if (monitor->first_ns == NEVER || step_ends_past(facts->step))
		monitor->first_ns = time_ns;
	if (!monitor->trigger || !(monitor->trigger_types & STEP_BIT(facts->step->type)))
		return;
	monitor->trigger_held = value_is_true(formula_value(monitor->trigger, facts));
	/* In a live run, the trigger ignores the past. */
	if (held || !monitor->trigger_held || time_ns <= monitor->trigger_after_ns ||
	    monitor->pinned_ns != NEVER ||
	    (source_status(monitor->source).is_live && !source_status(monitor->source).is_current))
		return;
	monitor->pinned_ns = time_ns;
	monitor->has_fired = true;
}

static void forget(struct monitor *monitor)
{
	if (!monitor->source)
		return;
	model_free(monitor->model);
	history_free(monitor->history);
	journal_free(monitor->journal);
	source_close(monitor->source);
}

static int start(struct monitor *monitor)
{
	struct source_options options = {.key = monitor->setup.key, .follow = true};
	struct source *source;
	int error = source_open_with(monitor->setup.where, &options, &source);
	bool keeps_all;

	if (error < 0)
		return error;
	forget(monitor);
	monitor->source = source;
	monitor->keep_ns = monitor->setup.keep_ns
				   ?: source_status(source).is_live ? MONITOR_KEEP_DEFAULT_NS
								    : NEVER;
	keeps_all = monitor->keep_ns == NEVER;
	monitor->history = history_new(keeps_all ? block_store_new(file_create_temporary())
						 : block_store_new(-1));
	monitor->journal = journal_new(
		keeps_all && source_status(source).can_return ? monitor->setup.where : NULL);
	monitor->model = model_new(monitor->setup.rules, history_attributes(monitor->history),
				   watch_trigger, monitor);
	monitor->first_ns = NEVER;
	monitor->status = SOURCE_EVENT;
	monitor_unpin(monitor);
	return 0;
}

int monitor_open(struct monitor *monitor, const struct monitor_setup *setup)
{
	*monitor = (struct monitor){.setup = *setup};
	return start(monitor);
}

void monitor_close(struct monitor *monitor)
{
	forget(monitor);
	formula_free(monitor->trigger);
}

/* The stretch before a pinned time stays too, for as long as all that has followed it fits. */
static void trim(struct monitor *monitor)
{
	int64_t before_ns = monitor_shown_ns(monitor) - monitor->keep_ns;

	journal_trim(monitor->journal, before_ns, MONITOR_BYTES_MAX);
	if (monitor->keep_ns == NEVER)
		return;
	history_trim(monitor->history, before_ns, MONITOR_BYTES_MAX);
	if (monitor->pinned_ns < monitor_oldest_ns(monitor))
		monitor_pin(monitor, monitor->pinned_ns);
}

bool monitor_read(struct monitor *monitor, int64_t deadline_ns)
{
	struct event event;
	int64_t count = 0;

	if (monitor->status <= SOURCE_END)
		return false;
	while ((monitor->status = source_read(monitor->source, &event)) == SOURCE_EVENT) {
		journal_add(monitor->journal, &event, source_status(monitor->source).place);
		model_feed(monitor->model, &event);
		if (++count % EVENTS_A_TURN != 0)
			continue;
		trim(monitor);
		if (clock_now_ns() >= deadline_ns)
			break;
	}
	if (monitor->status <= SOURCE_END)
		model_finish(monitor->model);
	trim(monitor);
	return count > 0 || monitor->status <= SOURCE_END;
}

int64_t monitor_latest_ns(const struct monitor *monitor)
{
	return min64(model_now(monitor->model).time_ns, NEVER - 1);
}

int64_t monitor_oldest_ns(const struct monitor *monitor)
{
	return min64(max64(monitor->first_ns, history_oldest_ns(monitor->history)),
		     monitor_latest_ns(monitor));
}

int64_t monitor_shown_ns(const struct monitor *monitor)
{
	return min64(monitor->pinned_ns, monitor_latest_ns(monitor));
}

void monitor_pin(struct monitor *monitor, int64_t time_ns)
{
	monitor->pinned_ns =
		clamp64(time_ns, monitor_oldest_ns(monitor), monitor_latest_ns(monitor));
	monitor->has_fired = false;
}

bool monitor_go_to(struct monitor *monitor, struct when when)
{
	int64_t time_ns = when.ns;

	/*
	 * The two clocks may have diverged since, so convert by the last barrier before that time.
	 */
	if (when.is_wall) {
		struct attributes *then = history_attributes_at(monitor->history, when);
		const struct attribute *known =
			attributes_find(then, BARRIER_PATH) ?: attributes_at(then, 0);

		time_ns = known ? when.ns - (known->since.wall_ns - known->since.time_ns) : 0;
		attributes_free(then);
	}
	monitor_pin(monitor, time_ns);
	return monitor->pinned_ns == time_ns;
}

void monitor_unpin(struct monitor *monitor)
{
	monitor->pinned_ns = NEVER;
	monitor->has_fired = false;
}

struct search {
	bool is_forward;
	int64_t found_ns;
};

static bool is_barrier(void *context, const char *path)
{
	(void)context;
	return strcmp(path, BARRIER_PATH) == 0;
}

static bool take_first(void *context, const struct interval *interval)
{
	struct search *search = context;

	if (!search->is_forward || interval->begin.time_ns > search->found_ns)
		search->found_ns = interval->begin.time_ns;
	else if (!interval->is_open)
		search->found_ns = interval->end.time_ns;
	return false;
}

void monitor_step(struct monitor *monitor, int barriers)
{
	struct search search = {barriers > 0, monitor_shown_ns(monitor)};

	for (int i = 0; i < abs(barriers); i++) {
		struct when from = {false, search.found_ns - !search.is_forward};

		if (from.ns < monitor_oldest_ns(monitor))
			break;
		history_ask(monitor->history,
			    &(struct history_query){from, search.is_forward ? WHEN_END : from,
						    is_barrier, take_first, &search});
	}
	monitor_pin(monitor, search.found_ns);
}

/* It is about rows if it names anything that only a row has. */
static uint64_t choose_types(const struct expr *expr)
{
	const struct expr_use *use;

	for (size_t i = 0; (use = expr_use(expr, i)); i++)
		if (*use->name != '/' && row_alone_has(use->name))
			return STEP_BIT(STEP_ROW);
	return STEPS_OF_EVENTS;
}

int monitor_set_trigger(struct monitor *monitor, const char *text, struct buffer *why)
{
	struct formula *trigger = NULL;
	uint64_t types = 0;
	struct expr *expr;

	if (*text) {
		if (expr_parse(text, &expr, why) < 0)
			return -EINVAL;
		types = choose_types(expr);
		expr_free(expr);
		if (formula_parse(text, types, &trigger, why) < 0)
			return -EINVAL;
	}
	formula_free(monitor->trigger);
	monitor->trigger = trigger;
	monitor->trigger_types = types;
	monitor->trigger_held = false;
	monitor->trigger_after_ns = monitor->pinned_ns == NEVER ? -1 : monitor->pinned_ns;
	if (!trigger)
		return 0;
	if (monitor->first_ns != NEVER && source_status(monitor->source).can_return &&
	    (monitor->status <= SOURCE_END || !source_status(monitor->source).is_live))
		start(monitor);
	monitor_unpin(monitor);
	return 0;
}
