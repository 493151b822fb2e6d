#include "read/source/live.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "net/wire/client.h"

#define PATIENCE_NS (10 * SECOND)

struct live {
	struct client client;
	bool follows;
	bool is_current;
	bool has_ended;
};

static int subscribe(struct client *client, const struct source_options *options)
{
	json_t *request = json_pack("{ss ss}", "op", "subscribe", "from",
				    options->skip_past ? "now" : "start");
	const struct frame *answer;

	if (options->filter)
		json_object_set_new(request, "filter", text_json(options->filter));
	if (options->depth > 0)
		json_object_set_new(request, "depth", json_integer(options->depth));
	return client_ask(client, request, PATIENCE_NS, &answer);
}

int live_open(const char *where, int fd, const struct source_options *options, struct live **out)
{
	struct live *live = xcalloc(1, sizeof(*live));
	int error = fd >= 0 ? client_adopt(&live->client, where, fd)
			    : client_open(&live->client, where, options->key);

	if (error == 0)
		error = subscribe(&live->client, options);
	if (error < 0) {
		live_close(live);
		return error;
	}
	live->follows = options->follow;
	*out = live;
	return 0;
}

void live_close(struct live *live)
{
	if (!live)
		return;
	client_close(&live->client);
	free(live);
}

static int next_event(struct live *live, struct event *event)
{
	struct link *link = live->client.link;
	const struct frame *frame;

	do {
		int got = live->follows ? link_read(link, &frame)
					: link_await(link, clock_now_ns() + PATIENCE_NS, &frame);

		if (got == 0)
			return SOURCE_NOT_YET;
		if (got < 0)
			return log_fail(-EPIPE, "lost the run %s before its end: %s",
					live->client.where, link_explain(link, got));
	} while (frame->message);
	*event = frame->event;
	return SOURCE_EVENT;
}

int live_read(struct live *live, struct event *event)
{
	while (!live->has_ended) {
		int got = next_event(live, event);
		bool is_checkpoint = got == SOURCE_EVENT && event->type == EVENT_CHECKPOINT;

		if (got != SOURCE_EVENT)
			return got;
		live->is_current |= is_checkpoint && event->checkpoint.edge != EDGE_BEGIN;
		live->has_ended = event->type == EVENT_END || (live->is_current && !live->follows);
		/*
		 * An instant checkpoint only marks the end of the stored past, and is not one of
		 * the run's events.
		 */
		if (!is_checkpoint || event->checkpoint.edge != EDGE_INSTANT)
			return SOURCE_EVENT;
	}
	return SOURCE_END;
}

struct source_status live_status(const struct live *live)
{
	return (struct source_status){link_fd(live->client.link), NEVER, .is_live = true,
				      .is_current = live->is_current};
}
