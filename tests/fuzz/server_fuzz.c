/* A client's bytes into a run's server, and a server's bytes into a client. */
#include "event/view.h"
#include "net/guest.h"
#include "wire.h"

static void publish_and_show(struct hub *hub, struct event_view *view, const struct event *event)
{
	AUTO_BUFFER struct buffer line = {0};

	hub_publish(hub, event);
	event_view_show(view, event);
	event_view_print(view, &line);
	json_decref(event_view_json(view));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct host host = {.setup.input = event_queue_new(1 << 16, LOSS_RECORDER),
			    .hub = hub_new(1 << 12)};
	AUTO_CLOSE int client = -1;
	AUTO_CLOSE int server = -1;
	struct guest *guest = guest_new(&host, wire_open(data, size, &client), size % 8 > 0);
	struct link *link = wire_open(data, size, &server);
	struct event_view *view = event_view_new();
	const struct frame *frame;
	struct subscriber *late;
	struct event *mark;

	guest_serve(guest, true);
	while ((mark = event_queue_pop(host.setup.input))) {
		publish_and_show(host.hub, view, mark);
		free(mark);
	}
	while (link_read(link, &frame) > 0)
		if (!frame->message)
			publish_and_show(host.hub, view, &frame->event);
	late = hub_subscribe(host.hub);
	if (late)
		subscriber_leave(late);
	guest_dismiss(guest);
	guest_free(guest);
	if (hub_bytes(host.hub) != 0)
		abort();
	link_free(link);
	event_view_free(view);
	hub_free(host.hub);
	strings_free(&host.open_spans);
	event_queue_free(host.setup.input);
	return 0;
}
