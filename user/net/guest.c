#include "net/guest.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "event/filter.h"
#include "net/marks.h"

#define IDLE_NS (10 * SECOND)
#define REQUESTS_A_TURN 64
#define BATCH_BYTES (32 << 10)
/* Past a batch and the largest event, it is asking without reading the answers. */
#define UNSENT_MAX (EVENT_PAYLOAD_MAX + 4 * BATCH_BYTES)
#define SOCKET_BYTES_MAX (96 << 10)

struct guest {
	struct host *host;
	struct link *link;
	struct subscriber *subscriber;
	struct buffer event;
	int snapshot; /* where the answer to its snapshot request will come, or -1 */
	int64_t deadline_ns;
	bool is_local;
	bool is_greeted;
	bool is_blocked; /* its socket was full at the last try */
	bool has_more;   /* requests may be waiting that poll() does not see */
};

struct guest *guest_new(struct host *host, struct link *link, bool is_local)
{
	struct guest *guest = xcalloc(1, sizeof(*guest));

	*guest = (struct guest){
		.host = host,
		.link = link,
		.snapshot = -1,
		.deadline_ns = clock_now_ns() + IDLE_NS,
		.is_local = is_local,
		.has_more = true,
	};
	return guest;
}

void guest_free(struct guest *guest)
{
	if (guest->subscriber)
		subscriber_leave(guest->subscriber);
	close_fd(&guest->snapshot);
	link_free(guest->link);
	buffer_free(&guest->event);
	free(guest);
}

bool guest_is_local(const struct guest *guest)
{
	return guest->is_local;
}

/* A workload may keep its connection for a mark an hour. */
static int64_t idle_deadline_ns(const struct guest *guest)
{
	return guest->subscriber || (guest->is_local && guest->is_greeted) ? NEVER
									   : guest->deadline_ns;
}

int64_t guest_wait_for(const struct guest *guest, struct pollfd *ready)
{
	if (guest->snapshot >= 0) {
		*ready = (struct pollfd){.fd = guest->snapshot, .events = POLLIN};
		return NEVER;
	}
	*ready = (struct pollfd){.fd = link_fd(guest->link), .events = link_interest(guest->link)};
	return guest->has_more ? 0 : idle_deadline_ns(guest);
}

static void set_socket_room(const struct guest *guest, int64_t bytes)
{
	setsockopt(link_fd(guest->link), SOL_SOCKET, SO_SNDBUF, &(int){(int)bytes}, sizeof(int));
}

/* The one place that decides where a subscription starts. Returns a refusal, or NULL. */
static json_t *start_subscription(struct guest *guest, const struct frame *request)
{
	const char *from = frame_text(request, "from", "now");
	bool from_start = strcmp(from, "start") == 0;

	if (!from_start && strcmp(from, "now") != 0)
		return message_error("unsupported", "this run can't replay from '%.40s'", from);
	guest->subscriber =
		(from_start ? hub_subscribe_from_start : hub_subscribe)(guest->host->hub);
	if (!guest->subscriber)
		return message_error("limit",
				     "it has no room for another subscriber; the most is %d",
				     SUBSCRIBERS_MAX);
	return NULL;
}

static json_t *subscribe(struct guest *guest, const struct frame *request)
{
	const json_t *text = json_object_get(request->message, "filter");
	int64_t depth =
		guest->subscriber ? (int64_t)subscriber_depth(guest->subscriber) : DEPTH_DEFAULT;
	AUTO_BUFFER struct buffer why = {0};
	struct expr *filter = NULL;
	json_t *refusal;

	if (json_object_get(request->message, "depth"))
		depth = frame_integer(request, "depth", 0);
	if (depth < 1 || depth > DEPTH_MAX)
		return message_error("request", "the depth is from 1 to %d", DEPTH_MAX);
	if (text && !json_is_string(text))
		return message_error("request", "the filter is a string");
	if (json_string_length(text) > 0 &&
	    event_filter_parse(json_string_value(text), &filter, &why) < 0)
		return message_error("filter", "%s", why.data);
	refusal = guest->subscriber ? NULL : start_subscription(guest, request);
	if (refusal) {
		expr_free(filter);
		return refusal;
	}
	if (text)
		subscriber_set_filter(guest->subscriber, filter);
	subscriber_set_depth(guest->subscriber, (size_t)depth);
	/* Or the kernel would hold thousands of events for a subscriber that asked for ten. */
	set_socket_room(guest, min64(depth * 256, SOCKET_BYTES_MAX));
	return json_pack("{ss sI sI}", "op", "subscribed", "depth", (json_int_t)depth, "position",
			 (json_int_t)hub_position(guest->host->hub));
}

/* NULL when the answer will come later. */
static json_t *ask_for_snapshot(struct guest *guest)
{
	const struct server_setup *setup = &guest->host->setup;

	if (!setup->snapshot)
		return message_error("unsupported", "it has no flight recorder; start it with "
						    "--ring-size or --ring-time");
	guest->snapshot = setup->snapshot(setup->snapshot_context);
	if (guest->snapshot < 0)
		return message_error("limit", "it can't take a snapshot now: %s",
				     strerror(-guest->snapshot));
	return NULL;
}

static void answer_snapshot(struct guest *guest)
{
	char answer[512] = "";
	ssize_t got = recv(guest->snapshot, answer, sizeof(answer) - 1, MSG_DONTWAIT);

	if (got < 0 && errno == EAGAIN)
		return;
	close_fd(&guest->snapshot);
	if (*answer == '+')
		link_send_message(guest->link,
				  json_pack("{ss ss}", "op", "saved", "path", answer + 1));
	else
		link_send_message(
			guest->link,
			message_error("failed", "%s", got > 0 ? answer + 1 : "it has ended"));
}

static json_t *answer(struct guest *guest, const struct frame *request)
{
	struct host *host = guest->host;

	if (!guest->is_greeted)
		return message_greet(request, "run", &guest->is_greeted);
	if (host->has_ended && !guest->subscriber)
		return message_error("ended", "it has ended");
	if (frame_is(request, "subscribe"))
		return subscribe(guest, request);
	if (!frame_is(request, "mark") && !frame_is(request, "snapshot"))
		return message_error("unsupported", "a run takes no request '%.40s'", request->op);
	if (!guest->is_local)
		return message_error("denied", "it takes a %s only on its own host", request->op);
	if (host->has_ended)
		return message_error("ended", "it has ended");
	if (frame_is(request, "mark"))
		return marks_take(&host->open_spans, request, host->setup.input);
	return ask_for_snapshot(guest);
}

static bool answer_requests(struct guest *guest)
{
	guest->has_more = true;
	for (int i = 0; i < REQUESTS_A_TURN && guest->snapshot < 0; i++) {
		const struct frame *request;
		int got = link_read(guest->link, &request);
		json_t *reply;

		if (got == -EBADMSG || got == -EMSGSIZE)
			link_send_message(
				guest->link,
				message_error("protocol", "%s", link_explain(guest->link, got)));
		if (got <= 0) {
			guest->has_more = false;
			return got == 0;
		}
		reply = answer(guest, request);
		if (reply)
			link_send_message(guest->link, reply);
		if (!guest->is_greeted || link_unsent(guest->link) > UNSENT_MAX)
			return false;
		guest->deadline_ns = clock_now_ns() + IDLE_NS;
	}
	return true;
}

static bool queue_event(struct guest *guest)
{
	buffer_resize(&guest->event, 0);
	if (!guest->subscriber || !subscriber_fetch(guest->subscriber, &guest->event))
		return false;
	link_send_event(guest->link, guest->event.data, guest->event.size);
	return true;
}

static void send_events(struct guest *guest)
{
	bool has_events = true;

	link_flush(guest->link);
	while (has_events && link_unsent(guest->link) == 0) {
		while (link_unsent(guest->link) < BATCH_BYTES && (has_events = queue_event(guest)))
			;
		link_flush(guest->link);
	}
	guest->is_blocked = link_unsent(guest->link) > 0;
}

bool guest_serve(struct guest *guest, bool is_ready)
{
	bool is_open = true;

	if (is_ready && guest->snapshot >= 0)
		answer_snapshot(guest);
	if (is_ready || guest->has_more)
		is_open = answer_requests(guest);
	if (is_ready || !guest->is_blocked)
		send_events(guest);
	if (!is_open || guest->snapshot >= 0)
		return is_open;
	if (guest->host->has_ended)
		return guest->is_blocked || subscriber_is_replaying(guest->subscriber);
	return clock_now_ns() < idle_deadline_ns(guest);
}

void guest_make_room(struct guest *guest)
{
	if (guest->subscriber && !guest->is_blocked && subscriber_is_full(guest->subscriber))
		send_events(guest);
}

void guest_dismiss(struct guest *guest)
{
	if (!guest->subscriber)
		return;
	subscriber_set_depth(guest->subscriber, 1);
	set_socket_room(guest, 4 * UNSENT_MAX);
	send_events(guest);
}
