#include "clients.h"

#include <pcp/pmda.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "event/codec.h"
#include "event/filter.h"
#include "event/schema.h"
#include "net/serve/subscribers.h"

#define QUEUE_BYTES_MAX (64 << 20)
/* The rest waits for the next fetch. */
#define FETCH_BYTES_MAX (1 << 20)

struct client {
	int context;
	struct subscriber *subscriber;
	struct event_view *view;
	struct expr *filter; /* the subscriber has a copy, but lets a few other events through */
	int records;
	int64_t missed;
};

struct clients {
	struct parameters parameters;
	size_t depth;
	struct subscribers *subscribers;
	struct client all[SUBSCRIBERS_MAX];
	size_t count;
};

struct clients *clients_new(struct parameters parameters, size_t depth)
{
	struct clients *clients = xcalloc(1, sizeof(*clients));

	clients->parameters = parameters;
	clients->depth = depth;
	clients->subscribers = subscribers_new(QUEUE_BYTES_MAX);
	return clients;
}

void clients_publish(struct clients *clients, const struct event *event)
{
	subscribers_publish(clients->subscribers, event);
}

static struct client *find(struct clients *clients, int context)
{
	for (size_t i = 0; i < clients->count; i++)
		if (clients->all[i].context == context)
			return &clients->all[i];
	return NULL;
}

/* NULL if there is no room. */
static struct client *admit(struct clients *clients, int context)
{
	struct client *client = find(clients, context);
	struct subscriber *subscriber = client ? NULL : subscribers_add(clients->subscribers);

	if (!subscriber)
		return client;
	subscriber_set_depth(subscriber, clients->depth);
	client = &clients->all[clients->count++];
	*client = (struct client){.context = context,
				  .subscriber = subscriber,
				  .view = event_view_new(),
				  .records = pmdaEventNewArray()};
	return client;
}

static void add_text(const struct client *client, pmID parameter, const char *text)
{
	if (text)
		pmdaEventAddParam(client->records, parameter, PM_TYPE_STRING,
				  &(pmAtomValue){.cp = (char *)text});
}

/* Returns about how many bytes it added. */
static size_t add_record(const struct parameters *parameters, const struct client *client,
			 struct timeval *when)
{
	json_auto_t *json = event_view_json(client->view);
	AUTO_FREE char *fields = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15));
	json_t *barrier = json_object_get(json, "barrier");

	if (!fields || pmdaEventAddRecord(client->records, when, PM_EVENT_FLAG_POINT) < 0)
		return 0;
	add_text(client, parameters->type, json_string_value(json_object_get(json, "type")));
	add_text(client, parameters->collector,
		 json_string_value(json_object_get(json, "collector")));
	if (json_is_integer(barrier))
		pmdaEventAddParam(client->records, parameters->barrier, PM_TYPE_64,
				  &(pmAtomValue){.ll = json_integer_value(barrier)});
	add_text(client, parameters->fields, fields);
	return strlen(fields) + 128;
}

static size_t add_event(const struct clients *clients, struct client *client,
			const struct event *event)
{
	struct timeval when = {event->wall_ns / SECOND, event->wall_ns % SECOND / US};

	event_view_show(client->view, event);
	if (event->type == EVENT_CHECKPOINT)
		return 0;
	if (event->type == EVENT_LOST && event->lost.where == LOSS_SUBSCRIBER) {
		int missed = (int)clamp64(event->lost.events, 0, INT32_MAX);

		client->missed += missed;
		pmdaEventAddMissedRecord(client->records, &when, missed);
		return 16;
	}
	/*
	 * A checkpoint's events are not news: the view needs them only for the collectors' names.
	 */
	if (event_view_context(client->view)->grid.in_checkpoint || event->type == EVENT_RUN ||
	    !event_filter_matches(client->filter, client->view))
		return 0;
	return add_record(&clients->parameters, client, &when);
}

int clients_fetch(struct clients *clients, int context, pmAtomValue *atom)
{
	struct client *client = admit(clients, context);
	AUTO_BUFFER struct buffer encoded = {0};
	size_t bytes = 0;

	if (!client)
		return PM_ERR_CONNLIMIT;
	pmdaEventResetArray(client->records);
	while (bytes < FETCH_BYTES_MAX && subscriber_fetch(client->subscriber, &encoded)) {
		struct event event;

		if (event_decode(encoded.data, encoded.size, &event) > 0)
			bytes += add_event(clients, client, &event);
		buffer_resize(&encoded, 0);
	}
	atom->vbp = (pmValueBlock *)pmdaEventGetAddr(client->records);
	return bytes > 0 ? PMDA_FETCH_STATIC : PMDA_FETCH_NOVALUES;
}

int clients_set_filter(struct clients *clients, int context, const char *text)
{
	struct client *client = admit(clients, context);
	struct expr *filter = NULL, *copy = NULL;
	AUTO_BUFFER struct buffer why = {0};

	if (!client)
		return PM_ERR_CONNLIMIT;
	if (*text && (event_filter_parse(text, &filter, &why) < 0 ||
		      event_filter_parse(text, &copy, &why) < 0))
		return log_fail(PM_ERR_BADSTORE, "a client's filter: %s", why.data);
	expr_free(client->filter);
	client->filter = filter;
	subscriber_set_filter(client->subscriber, copy);
	return 0;
}

int64_t clients_missed(struct clients *clients, int context)
{
	const struct client *client = find(clients, context);

	return client ? client->missed : 0;
}

int64_t clients_count(const struct clients *clients)
{
	return (int64_t)clients->count;
}

void clients_end(struct clients *clients, int context)
{
	struct client *client = find(clients, context);

	if (!client)
		return;
	subscriber_leave(client->subscriber);
	event_view_free(client->view);
	expr_free(client->filter);
	pmdaEventReleaseArray(client->records);
	*client = clients->all[--clients->count];
}
