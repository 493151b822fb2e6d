#include "event/sorter.h"

#include "base/array.h"
#include "base/clock.h"

struct entry {
	struct event *event;
	int64_t time_ns; /* the event's, kept here so that comparing needn't fetch the event */
	uint64_t arrival;
};

struct entries {
	ARRAY_MEMBERS(struct entry);
};

/* Most events arrive in order, and wait in a queue. Only the others pay for a binary heap. */
struct event_sorter {
	struct entries queue, heap;
	size_t taken; /* from the front of the queue */
	size_t bytes;
	uint64_t arrivals;
};

struct event_sorter *event_sorter_new(void)
{
	return xcalloc(1, sizeof(struct event_sorter));
}

void event_sorter_free(struct event_sorter *sorter)
{
	if (!sorter)
		return;
	for (struct event *event; (event = event_sorter_pop(sorter));)
		free(event);
	free(sorter->queue.at);
	free(sorter->heap.at);
	free(sorter);
}

static bool precedes(const struct entry *a, const struct entry *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->arrival < b->arrival;
}

static void heap_add(struct entries *heap, struct entry added)
{
	size_t at = heap->count;

	ARRAY_ADD(*heap, added);
	for (; at > 0 && precedes(&added, &heap->at[(at - 1) / 2]); at = (at - 1) / 2)
		heap->at[at] = heap->at[(at - 1) / 2];
	heap->at[at] = added;
}

static void heap_drop_first(struct entries *heap)
{
	struct entry *entries = heap->at, last = entries[--heap->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		if (child + 1 < heap->count && precedes(&entries[child + 1], &entries[child]))
			child++;
		if (!precedes(&entries[child], &last))
			break;
		entries[at] = entries[child];
	}
	entries[at] = last;
}

static void queue_drop_first(struct event_sorter *sorter)
{
	struct entries *queue = &sorter->queue;

	if (2 * ++sorter->taken < queue->count)
		return;
	queue->count -= sorter->taken;
	memmove(queue->at, queue->at + sorter->taken, queue->count * sizeof(*queue->at));
	sorter->taken = 0;
}

void event_sorter_add(struct event_sorter *sorter, struct event *event)
{
	struct entry added = {event, event->time_ns, sorter->arrivals++};
	struct entries *queue = &sorter->queue;

	if (queue->count > 0 && precedes(&added, &queue->at[queue->count - 1]))
		heap_add(&sorter->heap, added);
	else
		ARRAY_ADD(*queue, added);
	sorter->bytes += event_footprint(event);
}

/* All that is in the heap precedes the queue's last, so the queue is the last to be emptied. */
static const struct entry *find_earliest(const struct event_sorter *sorter)
{
	const struct entry *queued;

	if (sorter->queue.count == 0)
		return NULL;
	queued = &sorter->queue.at[sorter->taken];
	return sorter->heap.count > 0 && precedes(sorter->heap.at, queued) ? sorter->heap.at
									   : queued;
}

int64_t event_sorter_earliest_ns(const struct event_sorter *sorter)
{
	const struct entry *earliest = find_earliest(sorter);

	return earliest ? earliest->time_ns : NEVER;
}

size_t event_sorter_bytes(const struct event_sorter *sorter)
{
	return sorter->bytes;
}

struct event *event_sorter_pop(struct event_sorter *sorter)
{
	const struct entry *earliest = find_earliest(sorter);
	struct event *event;

	if (!earliest)
		return NULL;
	event = earliest->event;
	if (earliest == sorter->heap.at)
		heap_drop_first(&sorter->heap);
	else
		queue_drop_first(sorter);
	sorter->bytes -= event_footprint(event);
	return event;
}
