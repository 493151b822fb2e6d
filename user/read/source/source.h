/* The one way to read a run's events, wherever they are. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "event/event.h"

struct source;

enum source_result {
	SOURCE_END,
	SOURCE_EVENT,
	SOURCE_NOT_YET, /* only with `follow`: call source_wait() */
};

/* A zeroed struct reads what there is now. */
struct source_options {
	char *key; /* the file of a tcp:// source's key */
	/* After what is stored, go on until the run ends. It is an error if it has no end. */
	bool follow;
	/* Start a live run with a checkpoint, and take its events through a queue that may drop. */
	bool skip_past;
	/* These two only save a live run some work: the caller must still apply the filter. */
	char *filter;
	int64_t depth;
	/* For a run directory: the packet to start at, and encoded events to give before it. */
	off_t offset;
	const struct buffer *preface;
	off_t end_offset; /* of the packet to stop before; 0 for none */
	bool is_reread;   /* the user has been told what the trace lacks */
	/* For a run directory: NULL, or whether an event is worth putting in order and giving. */
	bool (*is_wanted)(void *context, const struct event *event);
	void *context;
};

/* No event before `offset` in the trace is after `time_ns`, and no later one is before it. */
struct source_place {
	off_t offset;
	int64_t time_ns;
};

struct source_status {
	/* For a poll() of the caller's own: what to wait for (-1 for nothing), and until when. */
	int fd;
	int64_t deadline_ns;
	bool is_live;    /* its events were still happening when it was opened */
	bool is_current; /* the past has been read */
	bool can_return; /* it is a trace of one file, which can be read again from any place */
	struct source_place place; /* how far such a trace has been read */
};

/* Opens a run directory, a live run's @NAME or tcp://HOST:PORT. Logs why it fails. */
int source_open_with(const char *where, const struct source_options *options, struct source **out);
/* The same with no options. */
int source_open(const char *where, struct source **out);
void source_close(struct source *source);
/*
 * Returns an enum source_result, or a negative errno that it has logged: -EPIPE for a followed run
 * that broke off, and -EILSEQ in place of the end of a damaged trace, all of whose whole packets
 * have been given. A trace that is cut short ends after its last whole packet, with a message. The
 * event's text and data are lent until the next call.
 */
int source_read(struct source *source, struct event *event);
/* Waits until a read may give more, or until the deadline. */
void source_wait(struct source *source, int64_t deadline_ns);
/* source_read() that waits, and so never gives SOURCE_NOT_YET. It flushes `out` before a wait. */
int source_await(struct source *source, struct event *event, FILE *out);
/* From now on SIGINT and SIGTERM make every source give what it holds back, and then end. */
void source_stop_on_signals(void);

/* The safe end time: no event that is still to come is earlier. NEVER once it has ended. */
int64_t source_safe_ns(const struct source *source);
struct source_status source_status(const struct source *source);
