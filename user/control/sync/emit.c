#include "control/sync/internal.h"

int64_t emit_order(struct sync *sync, const struct sync_collector *collector, enum order order)
{
	return sync->output.order(sync->output.context, collector->index, order);
}

void emit_at(struct sync *sync, const struct sync_collector *collector, int64_t time_ns,
	     struct event event)
{
	event.time_ns = time_ns;
	event.wall_ns = time_ns + sync->wall_offset_ns;
	event.collector = collector ? collector->index : NO_COLLECTOR;
	sync->output.event(sync->output.context, &event);
}

void emit(struct sync *sync, const struct sync_collector *collector, struct event event)
{
	emit_at(sync, collector, sync->now_ns, event);
}

void emit_notice(struct sync *sync, struct sync_collector *collector, enum notice_code code,
		 int64_t a, int64_t b)
{
	if (collector && collector->noticed & 1U << code)
		return;
	if (collector)
		collector->noticed |= 1U << code;
	emit(sync, collector, notice_of(code, a, b));
}
