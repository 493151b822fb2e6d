#include "net/intake.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "net/store.h"

#define ADMISSION_NS (10 * SECOND)
#define UNSENT_MAX (64 << 10)

/* Returns the sender's `send` request, or NULL. */
static const struct frame *admit(struct intake *intake)
{
	int64_t deadline_ns = clock_now_ns() + min64(ADMISSION_NS, intake->idle_ns);
	const char *why = "a receiver takes only a run that is sent to it, with an id";
	const struct frame *frame;
	bool is_greeted = false;
	int got = link_await(intake->link, deadline_ns, &frame);

	if (got > 0) {
		link_send_message(intake->link, message_greet(frame, "receiver", &is_greeted));
		got = is_greeted ? link_await(intake->link, deadline_ns, &frame) : -EBADMSG;
	}
	if (got > 0 && frame_is(frame, "send") && *frame_text(frame, "id", ""))
		return frame;
	if (got < 0)
		why = link_explain(intake->link, got);
	if (got > 0 || got == -EBADMSG || got == -EMSGSIZE)
		link_send_message(intake->link, message_error("protocol", "%s", why));
	link_flush(intake->link);
	snprintf(intake->refusal, sizeof(intake->refusal), "%s", why);
	return NULL;
}

static int acknowledge(struct intake *intake, struct store *store)
{
	int error = store_flush(store, true);

	if (error < 0)
		return error;
	link_send_message(intake->link, json_pack("{ss sI sb}", "op", "stored", "events",
						  (json_int_t)store_count(store), "ended",
						  store_has_ended(store)));
	link_flush(intake->link);
	return link_unsent(intake->link) > UNSENT_MAX ? -EPROTO : 0;
}

/* Returns the store's error. The link's goes to `link_error`. */
static int take_events(struct intake *intake, struct store *store, int *link_error)
{
	int error = acknowledge(intake, store);

	while (error == 0) {
		const struct frame *frame;
		int got = link_read(intake->link, &frame);

		if (got == 0 && (error = store_flush(store, false)) == 0)
			got = link_await(intake->link, clock_now_ns() + intake->idle_ns, &frame);
		if (got <= 0) {
			*link_error = got;
			return error < 0 ? error : store_flush(store, false);
		}
		if (!frame->message)
			error = store_write(store, &frame->event);
		else if (frame_is(frame, "sync"))
			error = acknowledge(intake, store);
	}
	return error;
}

static const char *explain_store(int error)
{
	switch (error) {
	case -EEXIST:
		return "another run has that directory";
	case -EBUSY:
		return "another process is writing it";
	case -EBADMSG:
		return "its trace is damaged; move it away";
	case -EPROTO:
		return "the sender breaks the protocol";
	default:
		return strerror(-error);
	}
}

static void store_run(struct intake *intake, const char *name, const char *id)
{
	AUTO_FREE char *path = xasprintf("%s/%s", intake->directory_name, name);
	struct store *store = NULL;
	int error = store_open(intake->directory, name, id, &store);
	bool had_ended = error == 0 && store_has_ended(store);
	int link_error = 0;

	if (error == 0) {
		log_line("%s: %s from %s", path, store_count(store) ? "resumed" : "receiving",
			 intake->peer);
		error = take_events(intake, store, &link_error);
	}
	if (error < 0) {
		log_line("%s: can't store it: %s", path, explain_store(error));
		link_send_message(intake->link,
				  message_error("failed", "the receiver can't store the run: %s",
						explain_store(error)));
		link_flush(intake->link);
	} else if (store_has_ended(store)) {
		log_line("%s: complete, %" PRId64 " events", path, store_count(store));
		intake->is_complete = !had_ended;
	} else {
		log_line("%s: cut off after %" PRId64 " events: %s", path, store_count(store),
			 link_explain(intake->link, link_error));
	}
	store_close(store);
}

void intake_serve(struct intake *intake)
{
	const struct frame *request = admit(intake);
	AUTO_FREE char *name = NULL;
	AUTO_FREE char *id = NULL;

	if (!request)
		return;
	intake->is_admitted = true;
	id = xstrdup(frame_text(request, "id", ""));
	name = store_name(frame_text(request, "host", ""), frame_integer(request, "began_ns", 0),
			  id, frame_integer(request, "part", 1));
	if (intake->claim(intake->context, name))
		store_run(intake, name, id);
}
