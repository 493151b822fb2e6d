#include "run/trigger.h"

#include <errno.h>

#include "base/memory.h"
#include "event/filter.h"

struct trigger {
	struct expr *expr;
	struct event_view *view;
	bool is_armed;
};

int trigger_new(const char *text, struct event_queue *notices, struct trigger **out,
		struct buffer *why)
{
	struct expr *expr;

	(void)notices;
	if (event_filter_parse(text, &expr, why) < 0)
		return -EINVAL;
	*out = xcalloc(1, sizeof(**out));
	**out = (struct trigger){expr, event_view_new(), true};
	return 0;
}

void trigger_free(struct trigger *trigger)
{
	if (!trigger)
		return;
	expr_free(trigger->expr);
	event_view_free(trigger->view);
	free(trigger);
}

bool trigger_feed(struct trigger *trigger, const struct event *event)
{
	bool holds;

	event_view_show(trigger->view, event);
	holds = event_filter_matches(trigger->expr, trigger->view);
	trigger->is_armed |= !holds;
	return holds && trigger->is_armed;
}

void trigger_disarm(struct trigger *trigger)
{
	trigger->is_armed = false;
}
