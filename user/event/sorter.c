#include "event/sorter.h"

#include "base/array.h"
#include "base/clock.h"

struct entry {
	struct event *event;
	int64_t time_ns; /* the event's, kept here so that comparing needn't fetch the event */
	uint64_t arrival;
};

/* A binary heap. */
struct event_sorter {
	ARRAY(struct entry) entries;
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
	for (size_t i = 0; i < sorter->entries.count; i++)
		free(sorter->entries.at[i].event);
	free(sorter->entries.at);
	free(sorter);
}

static bool precedes(const struct entry *a, const struct entry *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->arrival < b->arrival;
}

void event_sorter_add(struct event_sorter *sorter, struct event *event)
{
	struct entry added = {event, event->time_ns, sorter->arrivals++};
	size_t at = sorter->entries.count;

	ARRAY_ADD(sorter->entries, added);
	for (; at > 0 && precedes(&added, &sorter->entries.at[(at - 1) / 2]); at = (at - 1) / 2)
		sorter->entries.at[at] = sorter->entries.at[(at - 1) / 2];
	sorter->entries.at[at] = added;
	sorter->bytes += event_footprint(event);
}

int64_t event_sorter_earliest_ns(const struct event_sorter *sorter)
{
	return sorter->entries.count > 0 ? sorter->entries.at[0].event->time_ns : NEVER;
}

size_t event_sorter_bytes(const struct event_sorter *sorter)
{
	return sorter->bytes;
}

struct event *event_sorter_pop(struct event_sorter *sorter)
{
	struct entry *entries = sorter->entries.at;
	struct event *earliest;
	struct entry last;
	size_t at = 0;

	if (sorter->entries.count == 0)
		return NULL;
	earliest = entries[0].event;
	last = entries[--sorter->entries.count];
	for (size_t child; (child = 2 * at + 1) < sorter->entries.count; at = child) {
		if (child + 1 < sorter->entries.count &&
		    precedes(&entries[child + 1], &entries[child]))
			child++;
		if (!precedes(&entries[child], &last))
			break;
		entries[at] = entries[child];
	}
	entries[at] = last;
	sorter->bytes -= event_footprint(earliest);
	return earliest;
}
