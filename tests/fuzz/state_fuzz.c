/* Any encoded events through the built-in model: its steps must never go back in time. */
#include <stdlib.h>

#include "base/number.h"
#include "event/codec.h"
#include "read/state/history.h"
#include "read/state/model.h"

static void check_order(void *context, const struct facts *facts)
{
	int64_t *last_ns = context;

	if (facts->step->event->time_ns < *last_ns)
		abort();
	*last_ns = facts->step->event->time_ns;
}

static bool take_interval(void *context, const struct interval *interval)
{
	(void)context;
	if (!interval->is_open && interval->end.time_ns < interval->begin.time_ns)
		abort();
	return true;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	static struct rules rules;
	struct history *history = history_new(block_store_new(-1));
	int64_t read_ns = 0, step_ns = 0;
	struct model *model;
	struct event event;
	ssize_t used;

	if (!rules.first)
		rules_load(&rules, NULL);
	model = model_new(&rules, history_attributes(history), check_order, &step_ns);
	for (size_t at = 0; at < size && (used = event_decode(data + at, size - at, &event)) > 0;
	     at += (size_t)used) {
		event.time_ns = read_ns = max64(event.time_ns, read_ns);
		model_feed(model, &event);
	}
	model_finish(model);
	if (history_ask(history,
			&(struct history_query){WHEN_START, WHEN_END, .visit = take_interval}) < 0)
		abort();
	model_free(model);
	history_free(history);
	return 0;
}
