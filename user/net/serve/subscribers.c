#include "net/serve/subscribers.h"

#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/safe_open.h"
#include "event/backfill.h"
#include "event/checkpoint.h"
#include "event/codec.h"
#include "event/drops.h"
#include "event/filter.h"
#include "net/serve/replay.h"
#include "trace/packet.h"

/* A subscriber's pointer to an entry, in an array that may be half empty. */
#define CLAIM_BYTES (2 * sizeof(struct entry *))
#define SLOTS_KEPT 256
/* For when the user's inotify instances are used up. */
#define BLIND_LOOK_NS (20 * MS)

struct entry {
	int64_t position;
	int claims;
	size_t size;
	char bytes[];
};

struct subscriber {
	struct subscribers *subscribers;
	struct expr *filter;
	size_t depth;
	struct replay *replay; /* instead of all that follows */
	enum replay_result replayed;
	/* It fetches these three in turn. */
	struct buffer preface; /* its checkpoint, and essential events that were pushed out */
	size_t preface_used;
	struct drops drops;
	struct entry **slots; /* a ring buffer */
	size_t capacity, first, count;
};

struct subscribers {
	struct subscriber *all[SUBSCRIBERS_MAX];
	size_t count;
	size_t bytes;
	size_t preface_bytes;
	size_t limit_bytes;
	int64_t position;
	struct event_view *view;
	struct checkpoint *past;
	struct buffer scratch;
	int stream; /* the trace, or -1 */
	int watch;
	bool has_pause; /* a replay has more to give */
};

struct subscribers *subscribers_new(size_t limit_bytes)
{
	struct subscribers *subscribers = xcalloc(1, sizeof(*subscribers));

	subscribers->limit_bytes = limit_bytes;
	subscribers->view = event_view_new();
	subscribers->past = checkpoint_new();
	subscribers->stream = subscribers->watch = -1;
	return subscribers;
}

void subscribers_free(struct subscribers *subscribers)
{
	event_view_free(subscribers->view);
	checkpoint_free(subscribers->past);
	buffer_free(&subscribers->scratch);
	close_fd(&subscribers->stream);
	close_fd(&subscribers->watch);
	free(subscribers);
}

void subscribers_offer_trace(struct subscribers *subscribers, int directory)
{
	subscribers->stream = safe_open_beneath(directory, TRACE_STREAM, O_RDONLY);
}

int64_t subscribers_wait_for(struct subscribers *subscribers, struct pollfd *ready)
{
	bool has_work = subscribers->has_pause, has_replay = false;
	char news[256];

	for (size_t i = 0; i < subscribers->count; i++)
		has_replay |= subscriber_is_replaying(subscribers->all[i]);
	*ready = (struct pollfd){.fd = has_replay ? subscribers->watch : -1, .events = POLLIN};
	subscribers->has_pause = false;
	if (!has_replay)
		return NEVER;
	if (has_work || read(subscribers->watch, news, sizeof(news)) > 0)
		return 0;
	return subscribers->watch < 0 ? clock_now_ns() + BLIND_LOOK_NS : NEVER;
}

int64_t subscribers_position(const struct subscribers *subscribers)
{
	return subscribers->position;
}

size_t subscribers_bytes(const struct subscribers *subscribers)
{
	return subscribers->bytes + subscribers->preface_bytes;
}

bool subscribers_always_get(const struct event *event)
{
	return event->type == EVENT_RUN || event->type == EVENT_COLLECTOR ||
	       event->type == EVENT_CHECKPOINT || event->type == EVENT_END ||
	       (event->type == EVENT_LOST && event->lost.where == LOSS_SUBSCRIBER);
}

static struct entry *oldest(const struct subscriber *subscriber)
{
	return subscriber->slots[subscriber->first];
}

static void release_oldest(struct subscriber *subscriber)
{
	struct entry *entry = oldest(subscriber);

	subscriber->first = (subscriber->first + 1) % subscriber->capacity;
	subscriber->subscribers->bytes -= CLAIM_BYTES;
	if (--subscriber->count == 0 && subscriber->capacity > SLOTS_KEPT) {
		free(subscriber->slots);
		subscriber->slots = NULL;
		subscriber->capacity = subscriber->first = 0;
	}
	if (--entry->claims == 0) {
		subscriber->subscribers->bytes -= sizeof(*entry) + entry->size;
		free(entry);
	}
}

static void add_to_preface(void *context, const struct event *event)
{
	struct subscriber *subscriber = context;
	size_t before = subscriber->preface.size;

	event_encode(event, &subscriber->preface);
	subscriber->subscribers->preface_bytes += subscriber->preface.size - before;
}

static void drop_preface(struct subscriber *subscriber)
{
	subscriber->subscribers->preface_bytes -= subscriber->preface.size;
	subscriber->preface_used = 0;
	buffer_free(&subscriber->preface);
}

static bool has_preface_room(const struct subscribers *subscribers)
{
	return subscribers->preface_bytes <= subscribers->limit_bytes / 2;
}

static void miss_oldest(struct subscriber *subscriber)
{
	struct event event = {0};
	bool is_needed;

	event_decode(oldest(subscriber)->bytes, oldest(subscriber)->size, &event);
	is_needed = subscribers_always_get(&event);
	if (((is_needed && event.type != EVENT_LOST) || backfill_keeps(&event)) &&
	    has_preface_room(subscriber->subscribers))
		add_to_preface(subscriber, &event);
	else
		drops_add(&subscriber->drops, &event, is_needed);
	/* The loss is fetched after the preface, so it must not be earlier. */
	subscriber->drops.latest = moment_of(&event);
	release_oldest(subscriber);
}

static void claim(struct subscriber *subscriber, struct entry *entry)
{

	if (subscriber_is_full(subscriber))
		miss_oldest(subscriber);
	if (subscriber->count == subscriber->capacity) {
		size_t old = subscriber->capacity;

		subscriber->capacity = old ? 2 * old : 16;
		subscriber->slots =
			xreallocarray(subscriber->slots, subscriber->capacity, sizeof(entry));
		memcpy(subscriber->slots + old, subscriber->slots,
		       subscriber->first * sizeof(entry));
	}
	subscriber->slots[(subscriber->first + subscriber->count++) % subscriber->capacity] = entry;
	subscriber->subscribers->bytes += CLAIM_BYTES;
	entry->claims++;
}

static struct entry *store(struct subscribers *subscribers, const struct event *event)
{
	struct entry *entry;

	buffer_resize(&subscribers->scratch, 0);
	event_encode(event, &subscribers->scratch);
	entry = xreallocarray(NULL, 1, sizeof(*entry) + subscribers->scratch.size);
	*entry = (struct entry){.position = subscribers->position,
				.size = subscribers->scratch.size};
	memcpy(entry->bytes, subscribers->scratch.data, entry->size);
	subscribers->bytes += sizeof(*entry) + entry->size;
	return entry;
}

/* The newest event is never taken back, so that a subscriber always gets the end. */
static struct subscriber *furthest_behind(const struct subscribers *subscribers)
{
	struct subscriber *found = NULL;
	int64_t position = subscribers->position;

	for (size_t i = 0; i < subscribers->count; i++) {
		struct subscriber *each = subscribers->all[i];

		if (each->count > 0 && oldest(each)->position < position) {
			found = each;
			position = oldest(each)->position;
		}
	}
	return found;
}

void subscribers_publish(struct subscribers *subscribers, const struct event *event)
{
	struct subscriber *slowest;
	struct entry *entry = NULL;

	subscribers->position++;
	event_view_show(subscribers->view, event);
	checkpoint_absorb(subscribers->past, event);
	for (size_t i = 0; i < subscribers->count; i++) {
		if (subscribers->all[i]->replay)
			continue;
		if (!subscribers_always_get(event) &&
		    !event_filter_matches(subscribers->all[i]->filter, subscribers->view))
			continue;
		if (!entry)
			entry = store(subscribers, event);
		claim(subscribers->all[i], entry);
	}
	while (subscribers_bytes(subscribers) > subscribers->limit_bytes &&
	       (slowest = furthest_behind(subscribers)))
		miss_oldest(slowest);
}

static struct subscriber *admit(struct subscribers *subscribers)
{
	struct subscriber *subscriber;

	if (subscribers->count == SUBSCRIBERS_MAX || !has_preface_room(subscribers))
		return NULL;
	subscriber = subscribers->all[subscribers->count++] = xcalloc(1, sizeof(*subscriber));
	subscriber->subscribers = subscribers;
	subscriber->depth = DEPTH_DEFAULT;
	subscriber->drops.where = LOSS_SUBSCRIBER;
	return subscriber;
}

struct subscriber *subscribers_add(struct subscribers *subscribers)
{
	struct subscriber *subscriber = admit(subscribers);

	if (subscriber)
		checkpoint_restate(subscribers->past, add_to_preface, subscriber);
	return subscriber;
}

static void watch_trace(struct subscribers *subscribers)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", subscribers->stream);

	subscribers->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (inotify_add_watch(subscribers->watch, path, IN_MODIFY) < 0)
		close_fd(&subscribers->watch);
}

struct subscriber *subscribers_add_from_start(struct subscribers *subscribers)
{
	struct subscriber *subscriber;

	if (subscribers->stream < 0)
		return subscribers_add(subscribers);
	if (subscribers->watch < 0)
		watch_trace(subscribers);
	subscriber = admit(subscribers);
	if (subscriber)
		subscriber->replay = replay_new(subscribers->stream);
	return subscriber;
}

bool subscriber_is_replaying(const struct subscriber *subscriber)
{
	return subscriber && subscriber->replay && subscriber->replayed != REPLAY_DONE;
}

void subscriber_leave(struct subscriber *subscriber)
{
	struct subscribers *subscribers = subscriber->subscribers;
	size_t index = 0;

	while (subscribers->all[index] != subscriber)
		index++;
	subscribers->all[index] = subscribers->all[--subscribers->count];
	while (subscriber->count > 0)
		release_oldest(subscriber);
	drop_preface(subscriber);
	expr_free(subscriber->filter);
	replay_free(subscriber->replay);
	free(subscriber->slots);
	free(subscriber);
}

void subscriber_set_filter(struct subscriber *subscriber, struct expr *filter)
{
	expr_free(subscriber->filter);
	subscriber->filter = filter;
}

void subscriber_set_depth(struct subscriber *subscriber, size_t depth)
{
	subscriber->depth = depth;
	while (subscriber->count > depth)
		miss_oldest(subscriber);
}

size_t subscriber_depth(const struct subscriber *subscriber)
{
	return subscriber->depth;
}

bool subscriber_is_full(const struct subscriber *subscriber)
{
	return subscriber->count >= subscriber->depth;
}

static void fetch_preface(struct subscriber *subscriber, struct buffer *out)
{
	const char *next = subscriber->preface.data + subscriber->preface_used;
	size_t left = subscriber->preface.size - subscriber->preface_used;
	struct event event;
	ssize_t size = event_decode(next, left, &event);

	if (size > 0)
		buffer_add(out, next, (size_t)size);
	if (size > 0 && (size_t)size < left)
		subscriber->preface_used += (size_t)size;
	else
		drop_preface(subscriber);
}

bool subscriber_fetch(struct subscriber *subscriber, struct buffer *out)
{
	struct event lost;

	if (subscriber->replay) {
		subscriber->replayed = replay_fetch(subscriber->replay, subscriber->filter, out);
		subscriber->subscribers->has_pause |= subscriber->replayed == REPLAY_PAUSE;
		return subscriber->replayed == REPLAY_EVENT;
	}
	if (subscriber->preface.size > 0) {
		fetch_preface(subscriber, out);
	} else if (drops_take(&subscriber->drops, NULL, &lost)) {
		event_encode(&lost, out);
	} else if (subscriber->count > 0) {
		buffer_add(out, oldest(subscriber)->bytes, oldest(subscriber)->size);
		release_oldest(subscriber);
	} else {
		return false;
	}
	return true;
}
