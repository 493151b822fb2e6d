#include "event/spool.h"

#include <string.h>

#include "base/memory.h"
#include "event/codec.h"

#define OVERHEAD (sizeof(struct spooled) + 16)

void spool_add(struct spool *spool, const struct event *event)
{
	struct spooled *item;

	buffer_resize(&spool->scratch, 0);
	event_encode(event, &spool->scratch);
	item = xreallocarray(NULL, 1, sizeof(*item) + spool->scratch.size);
	item->next = NULL;
	item->size = spool->scratch.size;
	memcpy(item->bytes, spool->scratch.data, item->size);
	*(spool->last ? &spool->last->next : &spool->first) = item;
	spool->last = item;
	spool->count++;
	spool->bytes += item->size + OVERHEAD;
}

struct event spool_decode(const struct spooled *item)
{
	struct event event = {.type = EVENT_TYPES, .collector = NO_COLLECTOR};

	event_decode(item->bytes, item->size, &event);
	return event;
}

void spool_drop_first(struct spool *spool)
{
	struct spooled *item = spool->first;

	spool->first = item->next;
	if (!spool->first)
		spool->last = NULL;
	spool->count--;
	spool->bytes -= item->size + OVERHEAD;
	free(item);
}

void spool_free(struct spool *spool)
{
	while (spool->first)
		spool_drop_first(spool);
	buffer_free(&spool->scratch);
}
