#include "read/source/reorder.h"

#include "base/memory.h"
#include "base/number.h"
#include "event/drops.h"
#include "event/sorter.h"

struct reorder {
	struct event_sorter *sorter;
	size_t count;
	int64_t newest_ns;
	int64_t committed_ns;
	struct event *given;
	struct drops drops;
};

struct reorder *reorder_new(void)
{
	struct reorder *reorder = xcalloc(1, sizeof(*reorder));

	reorder->sorter = event_sorter_new();
	reorder->committed_ns = -1;
	reorder->drops.where = LOSS_READER;
	return reorder;
}

void reorder_free(struct reorder *reorder)
{
	event_sorter_free(reorder->sorter);
	free(reorder->given);
	free(reorder);
}

void reorder_add(struct reorder *reorder, const struct event *event)
{
	if (reorder->given && event->time_ns < reorder->given->time_ns) {
		drops_add(&reorder->drops, event, false);
		return;
	}
	event_sorter_add(reorder->sorter, event_clone(event));
	reorder->count++;
	reorder->newest_ns = max64(reorder->newest_ns, event->time_ns);
}

void reorder_commit(struct reorder *reorder, int64_t time_ns)
{
	reorder->committed_ns = max64(reorder->committed_ns, time_ns);
}

bool reorder_take(struct reorder *reorder, struct event *event)
{
	bool is_full = reorder->count > REORDER_EVENTS ||
		       event_sorter_bytes(reorder->sorter) > REORDER_BYTES;

	if (reorder->drops.events > 0)
		return drops_take(&reorder->drops, reorder->given, event);
	if (reorder->count == 0 ||
	    (!is_full && event_sorter_earliest_ns(reorder->sorter) > reorder->committed_ns))
		return false;
	free(reorder->given);
	reorder->given = event_sorter_pop(reorder->sorter);
	reorder->count--;
	*event = *reorder->given;
	return true;
}

int64_t reorder_newest_ns(const struct reorder *reorder)
{
	return reorder->count > 0 ? reorder->newest_ns : -1;
}
