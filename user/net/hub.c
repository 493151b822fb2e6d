#include "net/hub.h"

#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>

#include "base/clock.h"
#include "base/memory.h"
#include "event/checkpoint.h"
#include "event/codec.h"
#include "event/filter.h"
#include "net/replay.h"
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
	struct hub *hub;
	struct expr *filter;
	size_t depth;
	struct replay *replay; /* instead of all that follows */
	enum replay_result replayed;
	/* It fetches these three in turn. */
	struct buffer preface; /* its checkpoint, and what always passes but was pushed out */
	size_t preface_used;
	struct event loss;
	struct entry **slots; /* a circle */
	size_t capacity, first, count;
};

struct hub {
	struct subscriber *subscribers[SUBSCRIBERS_MAX];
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

struct hub *hub_new(size_t limit_bytes)
{
	struct hub *hub = xcalloc(1, sizeof(*hub));

	hub->limit_bytes = limit_bytes;
	hub->view = event_view_new();
	hub->past = checkpoint_new();
	hub->stream = hub->watch = -1;
	return hub;
}

void hub_free(struct hub *hub)
{
	event_view_free(hub->view);
	checkpoint_free(hub->past);
	buffer_free(&hub->scratch);
	close_fd(&hub->stream);
	close_fd(&hub->watch);
	free(hub);
}

void hub_offer_trace(struct hub *hub, int directory)
{
	hub->stream = openat(directory, TRACE_STREAM, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
}

int64_t hub_wait_for(struct hub *hub, struct pollfd *ready)
{
	bool has_work = hub->has_pause, has_replay = false;
	char news[256];

	for (size_t i = 0; i < hub->count; i++)
		has_replay |= subscriber_is_replaying(hub->subscribers[i]);
	*ready = (struct pollfd){.fd = has_replay ? hub->watch : -1, .events = POLLIN};
	hub->has_pause = false;
	if (!has_replay)
		return NEVER;
	if (has_work || read(hub->watch, news, sizeof(news)) > 0)
		return 0;
	return hub->watch < 0 ? clock_now_ns() + BLIND_LOOK_NS : NEVER;
}

int64_t hub_position(const struct hub *hub)
{
	return hub->position;
}

size_t hub_bytes(const struct hub *hub)
{
	return hub->bytes + hub->preface_bytes;
}

bool hub_always_passes(const struct event *event)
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
	subscriber->hub->bytes -= CLAIM_BYTES;
	if (--subscriber->count == 0 && subscriber->capacity > SLOTS_KEPT) {
		free(subscriber->slots);
		subscriber->slots = NULL;
		subscriber->capacity = subscriber->first = 0;
	}
	if (--entry->claims == 0) {
		subscriber->hub->bytes -= sizeof(*entry) + entry->size;
		free(entry);
	}
}

static void add_to_preface(void *context, const struct event *event)
{
	struct subscriber *subscriber = context;
	size_t before = subscriber->preface.size;

	event_encode(event, &subscriber->preface);
	subscriber->hub->preface_bytes += subscriber->preface.size - before;
}

static void drop_preface(struct subscriber *subscriber)
{
	subscriber->hub->preface_bytes -= subscriber->preface.size;
	subscriber->preface_used = 0;
	buffer_free(&subscriber->preface);
}

static bool has_preface_room(const struct hub *hub)
{
	return hub->preface_bytes <= hub->limit_bytes / 2;
}

static void miss_oldest(struct subscriber *subscriber)
{
	struct event *loss = &subscriber->loss;
	struct event event = {0};

	event_decode(oldest(subscriber)->bytes, oldest(subscriber)->size, &event);
	loss->time_ns = event.time_ns;
	loss->wall_ns = event.wall_ns;
	if (event.type == EVENT_LOST && hub_always_passes(&event)) {
		loss->lost.events += event.lost.events;
		loss->lost.bytes += event.lost.bytes;
	} else if (hub_always_passes(&event) && has_preface_room(subscriber->hub)) {
		add_to_preface(subscriber, &event);
	} else {
		loss->lost.events++;
		loss->lost.bytes += (int64_t)event.size;
	}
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
	subscriber->hub->bytes += CLAIM_BYTES;
	entry->claims++;
}

static struct entry *store(struct hub *hub, const struct event *event)
{
	struct entry *entry;

	buffer_resize(&hub->scratch, 0);
	event_encode(event, &hub->scratch);
	entry = xreallocarray(NULL, 1, sizeof(*entry) + hub->scratch.size);
	*entry = (struct entry){.position = hub->position, .size = hub->scratch.size};
	memcpy(entry->bytes, hub->scratch.data, entry->size);
	hub->bytes += sizeof(*entry) + entry->size;
	return entry;
}

/* The newest event is never taken back, so that a subscriber always gets the end. */
static struct subscriber *furthest_behind(const struct hub *hub)
{
	struct subscriber *found = NULL;
	int64_t position = hub->position;

	for (size_t i = 0; i < hub->count; i++) {
		struct subscriber *each = hub->subscribers[i];

		if (each->count > 0 && oldest(each)->position < position) {
			found = each;
			position = oldest(each)->position;
		}
	}
	return found;
}

void hub_publish(struct hub *hub, const struct event *event)
{
	struct subscriber *slowest;
	struct entry *entry = NULL;

	hub->position++;
	event_view_show(hub->view, event);
	checkpoint_absorb(hub->past, event);
	for (size_t i = 0; i < hub->count; i++) {
		if (hub->subscribers[i]->replay)
			continue;
		if (!hub_always_passes(event) &&
		    !event_filter_matches(hub->subscribers[i]->filter, hub->view))
			continue;
		if (!entry)
			entry = store(hub, event);
		claim(hub->subscribers[i], entry);
	}
	while (hub_bytes(hub) > hub->limit_bytes && (slowest = furthest_behind(hub)))
		miss_oldest(slowest);
}

static struct subscriber *admit(struct hub *hub)
{
	struct subscriber *subscriber;

	if (hub->count == SUBSCRIBERS_MAX || !has_preface_room(hub))
		return NULL;
	subscriber = hub->subscribers[hub->count++] = xcalloc(1, sizeof(*subscriber));
	subscriber->hub = hub;
	subscriber->depth = DEPTH_DEFAULT;
	subscriber->loss = (struct event){.type = EVENT_LOST, .collector = NO_COLLECTOR};
	subscriber->loss.lost.where = LOSS_SUBSCRIBER;
	return subscriber;
}

struct subscriber *hub_subscribe(struct hub *hub)
{
	struct subscriber *subscriber = admit(hub);

	if (subscriber)
		checkpoint_restate(hub->past, add_to_preface, subscriber);
	return subscriber;
}

static void watch_trace(struct hub *hub)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", hub->stream);

	hub->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (inotify_add_watch(hub->watch, path, IN_MODIFY) < 0)
		close_fd(&hub->watch);
}

struct subscriber *hub_subscribe_from_start(struct hub *hub)
{
	struct subscriber *subscriber;

	if (hub->stream < 0)
		return hub_subscribe(hub);
	if (hub->watch < 0)
		watch_trace(hub);
	subscriber = admit(hub);
	if (subscriber)
		subscriber->replay = replay_new(hub->stream);
	return subscriber;
}

bool subscriber_is_replaying(const struct subscriber *subscriber)
{
	return subscriber && subscriber->replay && subscriber->replayed != REPLAY_DONE;
}

void subscriber_leave(struct subscriber *subscriber)
{
	struct hub *hub = subscriber->hub;
	size_t index = 0;

	while (hub->subscribers[index] != subscriber)
		index++;
	hub->subscribers[index] = hub->subscribers[--hub->count];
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
	if (subscriber->replay) {
		subscriber->replayed = replay_fetch(subscriber->replay, subscriber->filter, out);
		subscriber->hub->has_pause |= subscriber->replayed == REPLAY_PAUSE;
		return subscriber->replayed == REPLAY_EVENT;
	}
	if (subscriber->preface.size > 0) {
		fetch_preface(subscriber, out);
	} else if (subscriber->loss.lost.events > 0) {
		event_encode(&subscriber->loss, out);
		subscriber->loss.lost.events = 0;
		subscriber->loss.lost.bytes = 0;
	} else if (subscriber->count > 0) {
		buffer_add(out, oldest(subscriber)->bytes, oldest(subscriber)->size);
		release_oldest(subscriber);
	} else {
		return false;
	}
	return true;
}
