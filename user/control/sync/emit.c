#include "control/sync/internal.h"

int64_t emit_order(struct sync *sync, const struct member *member, enum order order)
{
	return sync->output.order(sync->output.context, member->index, order);
}

void emit_at(struct sync *sync, const struct member *member, int64_t time_ns, struct event event)
{
	event.time_ns = time_ns;
	event.wall_ns = time_ns + sync->wall_offset_ns;
	event.collector = member ? member->index : NO_COLLECTOR;
	sync->output.event(sync->output.context, &event);
}

void emit(struct sync *sync, const struct member *member, struct event event)
{
	emit_at(sync, member, sync->now_ns, event);
}

void emit_notice(struct sync *sync, struct member *member, enum notice_code code, int64_t a,
		 int64_t b)
{
	if (member && member->noticed & 1U << code)
		return;
	if (member)
		member->noticed |= 1U << code;
	emit(sync, member, (struct event){.type = EVENT_NOTICE, .notice = {code, a, b}});
}

void emit_status(struct sync *sync, struct member *member, enum status status)
{
	if (member->status == status)
		return;
	member->status = status;
	sync->learning_changed = sync->leads_are_stale = true;
	emit(sync, member, (struct event){.type = EVENT_STATUS, .status = {status}});
}
