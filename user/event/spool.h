/* Encoded events in memory, oldest first. A zeroed struct is empty. */
#pragma once

#include "base/buffer.h"
#include "event/event.h"

struct spooled {
	struct spooled *next;
	size_t size;
	char bytes[];
};

struct spool {
	struct spooled *first;
	struct spooled *last;
	int64_t count;
	size_t bytes; /* of memory, with the allocator's share */
	struct buffer scratch;
};

void spool_add(struct spool *spool, const struct event *event);
/* The event's text and data point into the item. */
struct event spool_decode(const struct spooled *item);
void spool_drop_first(struct spool *spool);
void spool_free(struct spool *spool);
