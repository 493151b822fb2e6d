#include "net/ship/upload.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "net/ship/received_run.h"
#include "trace/rundir.h"

#define ADMISSION_NS (10 * SECOND)
#define UNSENT_MAX (64 << 10)
/* Not EDQUOT, which is the file system's own. */
#define OVER_QUOTA ENOBUFS

/* Returns the sender's `send` request, or NULL. */
static const struct frame *admit(struct upload *upload)
{
	int64_t deadline_ns = clock_now_ns() + min64(ADMISSION_NS, upload->idle_ns);
	const char *why = "a receiver takes only a run that is sent to it, with an id";
	const struct frame *frame;
	bool is_greeted = false;
	int got = link_await(upload->link, deadline_ns, &frame);

	if (got > 0) {
		link_send_message(upload->link, message_greet(frame, "receiver", &is_greeted));
		got = is_greeted ? link_await(upload->link, deadline_ns, &frame) : -EBADMSG;
	}
	if (got > 0 && frame_is(frame, "send") && *frame_text(frame, "id", ""))
		return frame;
	if (got < 0)
		why = link_explain(upload->link, got);
	if (got > 0 || got == -EBADMSG || got == -EMSGSIZE)
		link_send_message(upload->link, message_error("protocol", "%s", why));
	link_flush(upload->link);
	snprintf(upload->refusal, sizeof(upload->refusal), "%s", why);
	return NULL;
}

static int acknowledge(struct upload *upload, struct received_run *store)
{
	int error = received_run_flush(store, true);

	if (error < 0)
		return error;
	link_send_message(upload->link, json_pack("{ss sI sb}", "op", "stored", "events",
						  (json_int_t)received_run_count(store), "ended",
						  received_run_has_ended(store)));
	link_flush(upload->link);
	return link_unsent(upload->link) > UNSENT_MAX ? -EPROTO : 0;
}

static int store_event(struct upload *upload, struct received_run *store, const struct event *event)
{
	int64_t bytes = rundir_most_bytes(event);
	int error;

	if (quota_take(upload->quota, bytes))
		return received_run_write(store, event);
	error = received_run_flush(store, false);
	if (error < 0)
		return error;
	return quota_take_afresh(upload->quota, bytes) ? received_run_write(store, event)
						       : -OVER_QUOTA;
}

/* Returns the store's error. The link's goes to `link_error`. */
static int take_events(struct upload *upload, struct received_run *store, int *link_error)
{
	int error = acknowledge(upload, store);

	while (error == 0) {
		const struct frame *frame;
		int got = link_read(upload->link, &frame);

		if (got == 0 && (error = received_run_flush(store, false)) == 0)
			got = link_await(upload->link, clock_now_ns() + upload->idle_ns, &frame);
		if (got <= 0) {
			*link_error = got;
			return error < 0 ? error : received_run_flush(store, false);
		}
		if (!frame->message)
			error = store_event(upload, store, &frame->event);
		else if (frame_is(frame, "sync"))
			error = acknowledge(upload, store);
	}
	return error;
}

static const char *explain_store(int error)
{
	switch (error) {
	case -EEXIST:
		return "another run has that directory";
	case -OVER_QUOTA:
		return "its directory is full; remove old runs, or raise receive --quota";
	case -EBUSY:
		return "another process is writing it";
	case -EBADMSG:
		return "its trace is not a file; move it away";
	case -EPROTO:
		return "the sender breaks the protocol";
	default:
		return strerror(-error);
	}
}

static void store_run(struct upload *upload, const char *name, const char *id)
{
	AUTO_FREE char *path = xasprintf("%s/%s", upload->directory_name, name);
	struct received_run *store = NULL;
	int error = received_run_open(upload->directory, name, id, &store);
	bool had_ended = error == 0 && received_run_has_ended(store);
	int link_error = 0;

	if (error == 0) {
		log_line("%s: %s from %s", path,
			 received_run_count(store) || had_ended ? "resumed" : "receiving",
			 upload->peer);
		error = take_events(upload, store, &link_error);
	}
	if (error < 0) {
		log_line("%s: can't store it: %s", path, explain_store(error));
		link_send_message(upload->link,
				  message_error("failed", "the receiver can't store the run: %s",
						explain_store(error)));
		link_flush(upload->link);
	} else if (received_run_is_damaged(store)) {
		log_line(
			"%s: its trace is damaged, so it is left as it is, and the rest of the run "
			"goes to a new directory",
			path);
	} else if (received_run_has_ended(store)) {
		log_line("%s: complete, %" PRId64 " events", path, received_run_count(store));
		upload->is_complete = !had_ended;
	} else {
		log_line("%s: cut off after %" PRId64 " events: %s", path,
			 received_run_count(store), link_explain(upload->link, link_error));
	}
	received_run_close(store);
}

void upload_serve(struct upload *upload)
{
	const struct frame *request = admit(upload);
	AUTO_FREE char *name = NULL;
	AUTO_FREE char *id = NULL;

	if (!request)
		return;
	upload->is_admitted = true;
	id = xstrdup(frame_text(request, "id", ""));
	name = received_run_name(frame_text(request, "host", ""),
				 frame_integer(request, "began_ns", 0), id,
				 frame_integer(request, "part", 1));
	if (upload->claim(upload->context, name))
		store_run(upload, name, id);
}
