/*
 * The thread that takes the samples of a source that lockstep reads by itself. A sensor or a server
 * may take any time to answer, so the timing thread only starts it, as it would a poll.
 */
#pragma once

#include <sys/types.h>

#include "control/fetch/http.h"
#include "control/share/copies.h"
#include "event/event.h"
#include "preset/source.h"

/* Everything here is borrowed for the fetcher's lifetime. */
struct fetcher_setup {
	const struct own_source *source;
	const struct strings *argv;
	const struct http_options *http;
};

/* What became of one sample. */
struct fetched {
	bool has_failed;
	bool was_cancelled;
	bool has_output;
	int64_t began_ns, ended_ns; /* its reading */
	int64_t window_ns;          /* as in struct event_reading */
};

struct fetcher;

/* Returns NULL, with the reason added to `why`. */
struct fetcher *fetcher_new(const struct fetcher_setup *setup, struct buffer *why);
/* `copies` may be NULL. If it has been started before, its next sample is a first one again. */
int fetcher_start(struct fetcher *fetcher, const struct copies *copies);
bool fetcher_is_idle(struct fetcher *fetcher);
void fetcher_stop(struct fetcher *fetcher);
void fetcher_free(struct fetcher *fetcher);
/* The oldest sample or complaint, if it had ended by `until_ns`. The caller frees `text`. */
bool fetcher_take_output(struct fetcher *fetcher, int64_t until_ns, enum stream *stream,
			 struct buffer *text);

/* These two are for one thread at a time. Returns false unless it is quick, and free to read. */
bool fetcher_ask_edge(struct fetcher *fetcher);
/* Fills in the rest of an EVENT_EDGE, whose data is lent until the next edge. */
bool fetcher_await_edge(struct fetcher *fetcher, int64_t until_ns, struct event *event);

/* The rest is for the timing thread, and never waits. */
pid_t fetcher_thread(const struct fetcher *fetcher);
/* Readable once a sample has been written, or has failed. */
int fetcher_fd(const struct fetcher *fetcher);
/* When the next sample will be cancelled, so that a source can hand in what it has by then. */
void fetcher_set_due(struct fetcher *fetcher, int64_t due_ns);
/* Only while no sample is under way. */
void fetcher_begin(struct fetcher *fetcher);
void fetcher_cancel(struct fetcher *fetcher);
struct fetched fetcher_take_result(struct fetcher *fetcher);
