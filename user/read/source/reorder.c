#include "read/source/reorder.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/number.h"
#include "event/drops.h"

/* A power of two, with room for those that are held, one too many, and the one that was given. */
#define SLOTS (2 * REORDER_EVENTS)
#define KEPT_BYTES (REORDER_BYTES / SLOTS)

/* Every event of every reader passes through here, so a slot keeps its memory for the next. */
struct slot {
	struct event event;
	struct buffer payload;
};

struct reorder {
	struct slot slots[SLOTS]; /* a ring, in the order of time */
	size_t first;
	int64_t committed_ns;
	size_t count;
	struct drops drops;
	size_t bytes;
};

static struct slot *slot_at(struct reorder *reorder, size_t index)
{
	return &reorder->slots[index % SLOTS];
}

struct reorder *reorder_new(void)
{
	struct reorder *reorder = xcalloc(1, sizeof(*reorder));

	reorder->committed_ns = -1;
	reorder->drops.where = LOSS_READER;
	return reorder;
}

void reorder_free(struct reorder *reorder)
{
	for (size_t i = 0; i < SLOTS; i++)
		buffer_free(&reorder->slots[i].payload);
	free(reorder);
}

static void fill_slot(struct slot *slot, const struct event *event)
{
	size_t text_size;

	slot->event = *event;
	slot->event.text = slot->event.data = "";
	slot->payload.size = 0;
	if (event->text && *event->text)
		buffer_add_string(&slot->payload, event->text);
	text_size = slot->payload.size;
	if (event->size > 0) {
		buffer_add(&slot->payload, event->data, event->size);
		slot->event.data = slot->payload.data + text_size;
	}
	if (text_size > 0)
		slot->event.text = slot->payload.data;
}

void reorder_add(struct reorder *reorder, const struct event *event)
{
	size_t at = reorder->first + reorder->count;

	if (event->time_ns < slot_at(reorder, reorder->first - 1)->event.time_ns) {
		drops_add(&reorder->drops, event, false);
		return;
	}
	fill_slot(slot_at(reorder, at), event);
	reorder->bytes += slot_at(reorder, at)->payload.size;
	reorder->count++;
	for (; event->time_ns < slot_at(reorder, at - 1)->event.time_ns; at--) {
		struct slot later = *slot_at(reorder, at - 1);

		*slot_at(reorder, at - 1) = *slot_at(reorder, at);
		*slot_at(reorder, at) = later;
	}
}

void reorder_commit(struct reorder *reorder, int64_t time_ns)
{
	reorder->committed_ns = max64(reorder->committed_ns, time_ns);
}

bool reorder_take(struct reorder *reorder, struct event *event)
{
	struct slot *given = slot_at(reorder, reorder->first - 1);
	const struct slot *next = slot_at(reorder, reorder->first);
	bool is_full = reorder->count > REORDER_EVENTS || reorder->bytes > REORDER_BYTES;

	if (reorder->drops.events > 0)
		return drops_take(&reorder->drops, &given->event, event);
	if (reorder->count == 0 || (!is_full && next->event.time_ns > reorder->committed_ns))
		return false;
	if (given->payload.capacity > KEPT_BYTES)
		buffer_free(&given->payload);
	reorder->first++;
	reorder->count--;
	reorder->bytes -= next->payload.size;
	*event = next->event;
	return true;
}

int64_t reorder_newest_ns(const struct reorder *reorder)
{
	return reorder->count > 0
		       ? reorder->slots[(reorder->first + reorder->count - 1) % SLOTS].event.time_ns
		       : -1;
}
