#include "event/queue.h"

#include <pthread.h>
#include <sys/eventfd.h>

#include "base/memory.h"
#include "event/backfill.h"

#define CORKED_BYTES_MAX (256 << 10)

struct node {
	struct node *next;
	struct event *event;
};

struct event_queue {
	pthread_mutex_t lock;
	struct node *first;
	struct node **end;
	size_t bytes;
	size_t limit_bytes;
	struct drops drops; /* since the last event that fitted */
	struct backfill backfill;
	int ready_fd;
	bool signalled;
	int corks;
};

struct event_queue *event_queue_new(size_t limit_bytes, enum loss where)
{
	struct event_queue *queue = xcalloc(1, sizeof(*queue));

	pthread_mutex_init(&queue->lock, NULL);
	queue->end = &queue->first;
	queue->limit_bytes = limit_bytes;
	queue->drops.where = where;
	queue->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return queue;
}

void event_queue_free(struct event_queue *queue)
{
	struct event *event;

	if (!queue)
		return;
	while ((event = event_queue_pop(queue)))
		free(event);
	backfill_free(&queue->backfill);
	close(queue->ready_fd);
	pthread_mutex_destroy(&queue->lock);
	free(queue);
}

static void append(void *context, const struct event *event)
{
	struct event_queue *queue = context;
	struct node *node = xcalloc(1, sizeof(*node));

	node->event = event_clone(event);
	*queue->end = node;
	queue->end = &node->next;
	queue->bytes += event_footprint(event);
}

static void append_loss(struct event_queue *queue)
{
	backfill_give(&queue->backfill, &queue->drops, NULL, append, queue);
}

/* Output may take only most of the room, so that a flood can't push out samples and barriers. */
static bool has_room(const struct event_queue *queue, const struct event *event)
{
	size_t reserved = event->type == EVENT_OUTPUT ? queue->limit_bytes / 8 : 0;

	return event->type == EVENT_END ||
	       queue->bytes + event_footprint(event) + reserved <= queue->limit_bytes;
}

/* In that order, or the consumer would wake only to wait for the lock. */
static void unlock_and_signal(struct event_queue *queue, bool has_news)
{
	bool signals = has_news && !queue->signalled &&
		       (queue->corks == 0 || queue->bytes > CORKED_BYTES_MAX);

	queue->signalled |= signals;
	pthread_mutex_unlock(&queue->lock);
	if (signals)
		eventfd_write(queue->ready_fd, 1);
}

void event_queue_push(struct event_queue *queue, const struct event *event)
{
	pthread_mutex_lock(&queue->lock);
	if (has_room(queue, event)) {
		append_loss(queue);
		append(queue, event);
	} else {
		backfill_drop(&queue->backfill, &queue->drops, event);
	}
	unlock_and_signal(queue, true);
}

void event_queue_cork(struct event_queue *queue, bool is_corked)
{
	pthread_mutex_lock(&queue->lock);
	queue->corks += is_corked ? 1 : -1;
	unlock_and_signal(queue, queue->first || queue->drops.events > 0);
}

struct event *event_queue_pop(struct event_queue *queue)
{
	struct event *event = NULL;
	struct node *node;
	eventfd_t ignored;

	pthread_mutex_lock(&queue->lock);
	if (!queue->first)
		append_loss(queue);
	node = queue->first;
	if (node) {
		event = node->event;
		queue->bytes -= event_footprint(event);
		queue->first = node->next;
		if (!queue->first)
			queue->end = &queue->first;
		free(node);
	} else {
		eventfd_read(queue->ready_fd, &ignored);
		queue->signalled = false;
	}
	pthread_mutex_unlock(&queue->lock);
	return event;
}

int event_queue_fd(const struct event_queue *queue)
{
	return queue->ready_fd;
}
