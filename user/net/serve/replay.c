#include "net/serve/replay.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "event/codec.h"
#include "event/filter.h"
#include "net/serve/subscribers.h"
#include "trace/packet.h"

/* The thread that serves it also answers marks. */
#define TURN_BYTES (256 << 10)

struct replay {
	int stream;
	off_t offset;
	off_t past_size; /* -1 once its end has been told */
	size_t turn_bytes;
	struct buffer events;
	size_t used;
	struct event event;
	struct event_view *view;
	bool is_done;
};

struct replay *replay_new(int stream)
{
	struct replay *replay = xcalloc(1, sizeof(*replay));
	struct stat status = {0};

	fstat(stream, &status);
	replay->stream = stream;
	replay->past_size = status.st_size;
	replay->view = event_view_new();
	return replay;
}

void replay_free(struct replay *replay)
{
	if (!replay)
		return;
	event_view_free(replay->view);
	buffer_free(&replay->events);
	free(replay);
}

static enum replay_result tell_end_of_past(struct replay *replay, struct buffer *out)
{
	event_encode(&(struct event){replay->event.time_ns, replay->event.wall_ns, EVENT_CHECKPOINT,
				     NO_COLLECTOR, .checkpoint = {EDGE_INSTANT}},
		     out);
	replay->past_size = -1;
	return REPLAY_EVENT;
}

/* A packet that is damaged may be one that the writer is taking back, so it is tried again. */
static bool load_packet(struct replay *replay)
{
	struct packet_extent extent;

	replay->used = 0;
	if (packet_read(replay->stream, replay->offset, &replay->events, &extent) <= 0)
		return false;
	replay->offset += (off_t)extent.size;
	replay->turn_bytes += extent.size;
	return true;
}

enum replay_result replay_fetch(struct replay *replay, const struct expr *filter,
				struct buffer *out)
{
	while (!replay->is_done) {
		const char *next;
		ssize_t size;

		if (replay->used == replay->events.size) {
			if (replay->past_size >= 0 && replay->offset >= replay->past_size)
				return tell_end_of_past(replay, out);
			if (replay->turn_bytes >= TURN_BYTES) {
				replay->turn_bytes = 0;
				return REPLAY_PAUSE;
			}
			if (!load_packet(replay))
				return replay->past_size >= 0 ? tell_end_of_past(replay, out)
							      : REPLAY_WAIT;
		}
		next = replay->events.data + replay->used;
		size = event_decode(next, replay->events.size - replay->used, &replay->event);
		if (size <= 0)
			break;
		replay->used += (size_t)size;
		replay->is_done = replay->event.type == EVENT_END;
		event_view_show(replay->view, &replay->event);
		if (subscribers_always_get(&replay->event) ||
		    event_filter_matches(filter, replay->view)) {
			buffer_add(out, next, (size_t)size);
			return REPLAY_EVENT;
		}
	}
	return REPLAY_DONE;
}
