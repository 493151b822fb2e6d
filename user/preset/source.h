/* For a collector that lockstep reads by itself, in a thread, and that starts no process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/strings.h"

struct source_reply {
	struct buffer *body; /* the caller's, which is added to */
	bool is_framed;      /* the protocol would have shown it if the body were cut short */
	bool is_late;        /* it answers an earlier call's request */
	int64_t took_ns;     /* also if it has not come: so far */
};

/*
 * How a source reaches the machine. Each adds what it gets to `out`, or returns a negative errno
 * and adds the reason to `why`.
 */
struct source_io {
	void *context;
	/* A file that is part of the shared reading gives the bytes of that. */
	int (*read)(void *context, const char *path, struct buffer *out, struct buffer *why);
	/*
	 * An HTTP request, with the collector's credentials, over a connection that is kept open.
	 * It fails for any status but success, and with these in particular: -ENOENT     there is
	 * no such resource -EBUSY      the server asks to be left alone -EAGAIN     nothing was
	 * sent, because of that -EACCES     the credentials can't be used -ETIMEDOUT  `until_ns`
	 * has come. The request goes on if the next call is for the same URL.
	 */
	int (*get)(void *context, const char *url, int64_t until_ns, struct source_reply *reply,
		   struct buffer *why);
	int64_t due_ns; /* a sample that has not returned by then is lost */
	int64_t now_ns; /* the time of this sample, between which and the last a rate is measured */
	/* Such a sample covers the time since the last that was none, and changes no later one. */
	bool is_edge;
};

/* Those that return an int give a negative errno, and add the reason to `why`. */
struct own_source {
	size_t state_size; /* which starts zeroed */
	bool uses_http;    /* or else it only reads files */
	bool is_quick;     /* it takes well under a millisecond, so it is read at the edges too */
	bool wants_workload_cgroup; /* when it has no args */
	/*
	 * Before the run begins. `argv` is the preset's command. Nothing can cancel it, so it asks
	 * no server. May be NULL, as may `close`.
	 */
	int (*open)(void *state, const struct strings *argv, const struct source_io *io,
		    struct buffer *why);
	/* At each barrier: writes what the preset's format parses. */
	int (*sample)(void *state, const struct strings *argv, const struct source_io *io,
		      struct buffer *out, struct buffer *why);
	void (*close)(void *state); /* also if `open` failed */
};

/* Its one word is a URL, and its output is the reply. */
extern const struct own_source source_scrape;
