#include "net/ship/sender.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "event/notice.h"
#include "net/ship/backlog.h"
#include "net/wire/link.h"
#include "net/wire/tcp.h"

#define QUEUE_BYTES (32 << 20)
#define BATCH_BYTES (64 << 10)
#define SYNC_BYTES (1 << 20)
#define SYNC_NS SECOND
#define CONNECT_NS (3 * SECOND)
#define SILENCE_NS (15 * SECOND)
/* A receiver reads through what it has stored before it answers. */
#define RESUME_NS (600 * SECOND)
#define RETRY_FIRST_NS (50 * MS)
#define RETRY_MOST_NS SECOND
#define RETRY_REFUSED_NS (5 * SECOND)

enum stage {
	STAGE_OFFLINE,
	STAGE_GREETING,
	STAGE_RESUMING,
	STAGE_STREAMING
};

struct sender {
	struct sink sink;
	struct sender_setup setup;
	char *address;
	_Atomic int64_t give_up_ns;

	/* The thread's own, until it is joined. */
	struct backlog *backlog;
	json_t *request;
	int64_t part;
	struct link *link;
	enum stage stage;
	int64_t deadline_ns; /* of the stage: to connect again, or to hear from the receiver */
	int64_t retry_ns;
	int64_t sync_ns;
	size_t unsynced_bytes;
	char trouble[512]; /* since it last streamed; the user has been told */
	bool was_shedding;
	bool has_ended; /* the backlog has had the last event */
};

static void disconnect(struct sender *sender, const char *why, bool was_refused)
{
	if (!*sender->trouble || (was_refused && strcmp(sender->trouble, why) != 0))
		notice_send(sender->setup.notices, NO_COLLECTOR,
			    "can't send to %s: %s; keeping the events and trying again",
			    sender->address, why);
	snprintf(sender->trouble, sizeof(sender->trouble), "%s", why);
	link_free(sender->link);
	sender->link = NULL;
	sender->stage = STAGE_OFFLINE;
	sender->retry_ns = clamp64(2 * sender->retry_ns, RETRY_FIRST_NS, RETRY_MOST_NS);
	sender->deadline_ns = clock_now_ns() + (was_refused ? RETRY_REFUSED_NS : sender->retry_ns);
}

static void connect_link(struct sender *sender)
{
	AUTO_BUFFER struct buffer why = {0};
	int fd = tcp_connect(sender->address, sender->setup.key != NULL, CONNECT_NS, &why);

	if (fd < 0) {
		disconnect(sender, why.data, false);
		return;
	}
	sender->link = link_new(fd, sender->setup.key, false);
	sender->stage = STAGE_GREETING;
	sender->deadline_ns = clock_now_ns() + SILENCE_NS;
	link_send_message(sender->link, message_hello("sender"));
}

static void introduce(struct sender *sender, const struct event *run)
{
	json_auto_t *about = json_loadb(run->data, run->size, 0, NULL);

	sender->request = json_pack(
		"{ss sO? sO? sI}", "op", "send", "id", json_object_get(about, "id"), "host",
		json_object_get(about, "host"), "began_ns", (json_int_t)run->wall_ns);
}

static void take_events(struct sender *sender)
{
	for (struct event *event; (event = event_queue_pop(sender->sink.queue)); free(event)) {
		if (!sender->request)
			introduce(sender, event);
		backlog_add(sender->backlog, event);
		if (event->type != EVENT_END)
			continue;
		sender->has_ended = true;
		sender->sync_ns = 0;
		if (sender->stage == STAGE_OFFLINE)
			sender->deadline_ns = 0;
	}
	if (backlog_is_shedding(sender->backlog) && !sender->was_shedding)
		notice_send(sender->setup.notices, NO_COLLECTOR,
			    "the buffer for %s is full, so its copy will have a gap; --send-buffer "
			    "sets the size",
			    sender->address);
	sender->was_shedding |= backlog_is_shedding(sender->backlog);
}

static void start_over(struct sender *sender)
{
	notice_send(sender->setup.notices, NO_COLLECTOR,
		    "%s no longer has this run as it was sent; the rest goes to a new directory",
		    sender->address);
	backlog_start_over(sender->backlog);
	sender->part++;
	snprintf(sender->trouble, sizeof(sender->trouble), "its copy has changed");
	disconnect(sender, "its copy has changed", false);
}

static void take_acknowledgement(struct sender *sender, const struct frame *frame)
{
	bool is_closed = json_is_true(json_object_get(frame->message, "ended"));
	int64_t before = backlog_count(sender->backlog);
	int64_t now_ns = clock_now_ns();

	if (!backlog_acknowledge(sender->backlog, frame_integer(frame, "events", -1)) ||
	    (is_closed && !(sender->has_ended && backlog_count(sender->backlog) == 0))) {
		start_over(sender);
		return;
	}
	if (sender->stage == STAGE_RESUMING) {
		backlog_rewind(sender->backlog);
		sender->sync_ns = 0;
	}
	sender->stage = STAGE_STREAMING;
	sender->deadline_ns = now_ns + SILENCE_NS;
	if (backlog_count(sender->backlog) == before)
		return;
	if (*sender->trouble)
		notice_send(sender->setup.notices, NO_COLLECTOR, "now sending to %s",
			    sender->address);
	*sender->trouble = '\0';
	sender->retry_ns = 0;
	if (sender->give_up_ns != NEVER && !sender->sink.is_abandoned)
		sender->give_up_ns = now_ns + sender->setup.patience_ns;
}

static void take_answer(struct sender *sender, const struct frame *frame)
{
	if (frame_is(frame, "error")) {
		disconnect(sender, frame_text(frame, "message", "it refuses"), true);
	} else if (sender->stage != STAGE_GREETING) {
		if (frame_is(frame, "stored"))
			take_acknowledgement(sender, frame);
	} else if (strcmp(frame_text(frame, "role", ""), "receiver") != 0) {
		disconnect(sender, "what listens there is not lockstep receive", true);
	} else {
		json_object_set_new(sender->request, "part", json_integer(sender->part));
		link_send_message(sender->link, json_incref(sender->request));
		sender->stage = STAGE_RESUMING;
		sender->deadline_ns = clock_now_ns() + RESUME_NS;
	}
}

static bool is_done(const struct sender *sender)
{
	return sender->has_ended && backlog_count(sender->backlog) == 0;
}

static void take_answers(struct sender *sender)
{
	const struct frame *frame;
	int got = 0;

	while (sender->link && !is_done(sender) && (got = link_read(sender->link, &frame)) > 0)
		take_answer(sender, frame);
	if (sender->link && got == 0 && clock_now_ns() >= sender->deadline_ns)
		got = -ETIMEDOUT;
	if (got < 0)
		disconnect(sender, link_explain(sender->link, got), got == -EACCES);
}

/* The answer frees room in the backlog, and shows each end that the other is alive. */
static void ask_for_acknowledgement(struct sender *sender)
{
	link_send_message(sender->link, json_pack("{ss}", "op", "sync"));
	sender->unsynced_bytes = 0;
	sender->sync_ns = clock_now_ns() + SYNC_NS;
}

static void send_events(struct sender *sender)
{
	size_t sync_bytes = (size_t)min64((int64_t)sender->setup.buffer_bytes / 16, SYNC_BYTES);
	const struct spooled *next = NULL;
	size_t unsent = link_unsent(sender->link);

	link_flush(sender->link);
	/* On a slow link, the next answer may be far behind in the queue. */
	if (unsent > link_unsent(sender->link) && unsent >= BATCH_BYTES)
		sender->deadline_ns = max64(sender->deadline_ns, clock_now_ns() + SILENCE_NS);
	while (sender->stage == STAGE_STREAMING && link_unsent(sender->link) == 0) {
		while (link_unsent(sender->link) < BATCH_BYTES &&
		       (next = backlog_next(sender->backlog))) {
			link_send_event(sender->link, next->bytes, next->size);
			sender->unsynced_bytes += next->size;
			if (sender->unsynced_bytes >= sync_bytes)
				ask_for_acknowledgement(sender);
		}
		if (clock_now_ns() >= sender->sync_ns ||
		    (!next && sender->has_ended && sender->unsynced_bytes > 0))
			ask_for_acknowledgement(sender);
		link_flush(sender->link);
		if (!next)
			break;
	}
}

static void wait_for_work(struct sender *sender)
{
	int64_t deadline_ns = min64(sender->deadline_ns, sender->give_up_ns);
	struct pollfd ready[] = {
		{event_queue_fd(sender->sink.queue), POLLIN, 0},
		{sender->sink.wake, POLLIN, 0},
		{-1, 0, 0},
	};
	eventfd_t ignored;

	if (sender->link)
		ready[2] = (struct pollfd){link_fd(sender->link), link_interest(sender->link), 0};
	if (sender->stage == STAGE_STREAMING && link_unsent(sender->link) == 0)
		deadline_ns = min64(deadline_ns, sender->sync_ns);
	poll(ready, COUNT_OF(ready), clock_timeout_ms(deadline_ns));
	if (ready[1].revents)
		eventfd_read(sender->sink.wake, &ignored);
}

static void send_run(struct sink *sink)
{
	struct sender *sender = (struct sender *)sink;
	while (!is_done(sender) && clock_now_ns() < sender->give_up_ns) {
		wait_for_work(sender);
		take_events(sender);
		if (!sender->link && clock_now_ns() >= sender->deadline_ns)
			connect_link(sender);
		take_answers(sender);
		if (sender->link)
			send_events(sender);
	}
	take_events(sender);
}

/* Returns false if the thread is stuck, as it may be in a name look-up. */
static bool join(struct sender *sender)
{
	int64_t patience_ns = sender->sink.is_abandoned ? 200 * MS : sender->setup.patience_ns;
	bool has_told = sender->sink.is_abandoned;

	sender->give_up_ns = clock_now_ns() + patience_ns;
	eventfd_write(sender->sink.wake, 1);
	while (clock_now_ns() < sender->give_up_ns + 2 * CONNECT_NS) {
		if (sink_join(&sender->sink, 2 * SECOND))
			return true;
		if (!has_told)
			log_line("waiting for %s to take the end of the run", sender->address);
		has_told = true;
	}
	return false;
}

static int report(const struct sender *sender)
{
	if (sender->sink.is_abandoned || !sender->sink.has_thread)
		return 0;
	if (!is_done(sender))
		return log_fail(sender->setup.is_only_copy ? -ETIMEDOUT : 0,
				"%" PRId64 " events did not reach %s: %s; %s",
				backlog_count(sender->backlog) + backlog_lost(sender->backlog),
				sender->address,
				*sender->trouble ? sender->trouble : "it does not answer",
				sender->setup.is_only_copy
					? "-o keeps a local copy, and --send-wait waits longer"
					: "the local copy has them");
	if (backlog_lost(sender->backlog) > 0)
		log_line("the copy at %s lacks %" PRId64
			 " events that did not fit in --send-buffer",
			 sender->address, backlog_lost(sender->backlog));
	return 0;
}

static int sender_close(struct sink *sink, json_t **summary)
{
	struct sender *sender = (struct sender *)sink;
	int error;

	if (!join(sender))
		return log_fail(-EINPROGRESS,
				"the end of the run did not reach %s: it can't be reached",
				sender->address);
	error = report(sender);
	*summary = backlog_summary(sender->backlog);
	link_free(sender->link);
	backlog_free(sender->backlog);
	json_decref(sender->request);
	free(sender->address);
	sink_free(sink);
	return error;
}

static const struct sink_ops sender_ops = {"sender", QUEUE_BYTES, LOSS_NETWORK, send_run,
					   sender_close};

struct sink *sender_open(const struct sender_setup *setup)
{
	struct sender *sender = sink_new(&sender_ops, sizeof(*sender));

	sender->setup = *setup;
	sender->address = xstrdup(setup->address);
	sender->backlog = backlog_new(setup->buffer_bytes);
	sender->give_up_ns = NEVER;
	sender->part = 1;
	return &sender->sink;
}
