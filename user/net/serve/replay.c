#include "net/serve/replay.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "event/codec.h"
#include "event/filter.h"
#include "net/serve/subscribers.h"
#include "trace/packet.h"

/* Bounded, because the same thread also answers marks. */
#define TURN_BYTES (256 << 10)

struct replay {
	struct trace_reader reader;
	off_t past_size; /* -1 once its end has been told */
	size_t turn_bytes;
	struct event event;
	struct event_view *view;
	bool is_done;
};

struct replay *replay_new(int stream)
{
	struct replay *replay = xcalloc(1, sizeof(*replay));
	struct stat status = {0};

	fstat(stream, &status);
	replay->reader.fd = stream;
	replay->past_size = status.st_size;
	replay->view = event_view_new();
	return replay;
}

void replay_free(struct replay *replay)
{
	if (!replay)
		return;
	event_view_free(replay->view);
	trace_reader_free(&replay->reader);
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

enum replay_result replay_fetch(struct replay *replay, const struct expr *filter,
				struct buffer *out)
{
	struct trace_reader *reader = &replay->reader;

	while (!replay->is_done) {
		bool is_between = trace_reader_is_between(reader);

		if (is_between && replay->past_size >= 0 && reader->offset >= replay->past_size)
			return tell_end_of_past(replay, out);
		if (is_between && replay->turn_bytes >= TURN_BYTES) {
			replay->turn_bytes = 0;
			return REPLAY_PAUSE;
		}
		/* The writer may be replacing a damaged packet, so try again later. */
		if (trace_reader_next(reader, &replay->event) <= 0)
			return replay->past_size >= 0 ? tell_end_of_past(replay, out) : REPLAY_WAIT;
		replay->turn_bytes += reader->encoded_size;
		replay->is_done = replay->event.type == EVENT_END;
		event_view_show(replay->view, &replay->event);
		if (subscribers_always_get(&replay->event) ||
		    event_filter_matches(filter, replay->view)) {
			buffer_add(out, reader->encoded, reader->encoded_size);
			return REPLAY_EVENT;
		}
	}
	return REPLAY_DONE;
}
