#include "net/serve/server.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "event/spans.h"
#include "net/serve/connection.h"
#include "net/wire/local_socket.h"
#include "net/wire/tcp.h"

#define QUEUE_BYTES (32 << 20)
#define SUBSCRIBERS_BYTES (64 << 20)
/* Of each kind, local and remote. More than the subscribers, so that a mark always gets in. */
#define CONNECTIONS_MAX (SUBSCRIBERS_MAX + 64)
#define EVENTS_A_TURN 256
/* For what a corked queue can hold. */
#define TURNS_TO_CATCH_UP 16
#define ACCEPTS_A_TURN 16
#define ACCEPT_PAUSE_NS (100 * MS)
#define FAREWELL_NS SECOND

enum {
	REMOTE_LISTENER = LOCAL_LISTENERS,
	QUEUE,
	STOP,
	TRACE,
	FIRST_CONNECTION
};

struct server {
	struct sink sink;
	struct server_shared shared;
	struct connection *connections[2 * CONNECTIONS_MAX];
	size_t count;
	int listeners[LOCAL_LISTENERS + 1];
	/* Without free descriptors, a listener would stay readable and make us spin. */
	int64_t paused_until_ns;
	int64_t leave_ns;
};

static bool is_allowed(const struct server *server, uid_t user)
{
	const uid_t *users = server->shared.setup.users;

	return user == 0 || user == geteuid() || user == users[0] || user == users[1];
}

static size_t count_connections(const struct server *server, bool is_local)
{
	size_t count = 0;

	for (size_t i = 0; i < server->count; i++)
		count += connection_is_local(server->connections[i]) == is_local;
	return count;
}

static void admit(struct server *server, int fd, bool is_local)
{
	struct link *link = link_new(fd, is_local ? NULL : server->shared.setup.key, true);
	json_t *refusal = NULL;

	if (is_local && !is_allowed(server, local_socket_peer(fd)))
		refusal = message_error("denied", "permission denied: it is open only to root, to "
						  "its owner and to its workload's user");
	else if (count_connections(server, is_local) == CONNECTIONS_MAX)
		refusal = message_error("limit", "it has %d connections, which is the most",
					CONNECTIONS_MAX);
	if (!refusal) {
		server->connections[server->count++] =
			connection_new(&server->shared, link, is_local);
		return;
	}
	link_send_message(link, refusal);
	link_flush(link);
	link_free(link);
}

static void accept_connections(struct server *server, int listener, bool is_local)
{
	for (int i = 0; i < ACCEPTS_A_TURN; i++) {
		int fd = is_local ? accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)
				  : tcp_accept(listener);

		if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED)
			server->paused_until_ns = clock_now_ns() + ACCEPT_PAUSE_NS;
		if (fd < 0)
			return;
		admit(server, fd, is_local);
	}
}

/* Returns whether the queue is empty. */
static bool publish(struct server *server)
{
	for (int i = 0; i < EVENTS_A_TURN; i++) {
		AUTO_FREE struct event *event = event_queue_pop(server->sink.queue);

		if (!event)
			return true;
		for (size_t j = 0; j < server->count; j++)
			connection_make_room(server->connections[j]);
		subscribers_publish(server->shared.subscribers, event);
		server->shared.has_ended |= event->type == EVENT_END;
	}
	return false;
}

static void wait_for_work(struct server *server, struct pollfd *ready)
{
	bool is_paused = clock_now_ns() < server->paused_until_ns;
	int64_t deadline_ns = min64(server->leave_ns, is_paused ? server->paused_until_ns : NEVER);

	for (int i = 0; i <= REMOTE_LISTENER; i++)
		ready[i] = (struct pollfd){is_paused ? -1 : server->listeners[i], POLLIN, 0};
	ready[QUEUE] = (struct pollfd){event_queue_fd(server->sink.queue), POLLIN, 0};
	ready[STOP] =
		(struct pollfd){server->leave_ns == NEVER ? server->sink.wake : -1, POLLIN, 0};
	deadline_ns =
		min64(deadline_ns, subscribers_wait_for(server->shared.subscribers, &ready[TRACE]));
	for (size_t i = 0; i < server->count; i++)
		deadline_ns = min64(deadline_ns, connection_wait_for(server->connections[i],
								     &ready[FIRST_CONNECTION + i]));
	poll(ready, FIRST_CONNECTION + server->count, clock_timeout_ms(deadline_ns));
}

static void serve_connections(struct server *server, const struct pollfd *ready)
{
	size_t kept = 0;

	for (size_t i = 0; i < server->count; i++) {
		if (connection_serve(server->connections[i], ready[i].revents))
			server->connections[kept++] = server->connections[i];
		else
			connection_free(server->connections[i]);
	}
	server->count = kept;
}

static void serve(struct sink *sink)
{
	struct pollfd ready[FIRST_CONNECTION + 2 * CONNECTIONS_MAX];
	struct server *server = (struct server *)sink;

	do {
		/* With nobody to tell, the events can wait until somebody connects. */
		bool is_alone = server->count == 0;

		if (is_alone)
			event_queue_cork(sink->queue, true);
		wait_for_work(server, ready);
		if (is_alone)
			event_queue_cork(sink->queue, false);
		for (int i = 0; is_alone && i < TURNS_TO_CATCH_UP && !publish(server); i++)
			;
		if (publish(server) && ready[STOP].revents) {
			server->shared.has_ended = true;
			server->leave_ns = clock_now_ns() + FAREWELL_NS;
		}
		serve_connections(server, ready + FIRST_CONNECTION);
		for (int i = 0; i <= REMOTE_LISTENER; i++)
			if (ready[i].revents)
				accept_connections(server, server->listeners[i],
						   i != REMOTE_LISTENER);
	} while (server->leave_ns == NEVER ||
		 (server->count > 0 && clock_now_ns() < server->leave_ns));
	while (server->count > 0) {
		connection_dismiss(server->connections[--server->count]);
		connection_free(server->connections[server->count]);
	}
}

static int server_close(struct sink *sink, json_t **summary)
{
	struct server *server = (struct server *)sink;

	(void)summary;
	eventfd_write(server->sink.wake, 1);
	sink_join(sink, NEVER);
	for (int i = 0; i <= REMOTE_LISTENER; i++)
		close_fd(&server->listeners[i]);
	subscribers_free(server->shared.subscribers);
	marks_free(&server->shared.marks);
	sink_free(sink);
	return 0;
}

static const struct sink_ops server_ops = {"server", QUEUE_BYTES, LOSS_SUBSCRIBER, serve,
					   server_close};

struct sink *server_open(const struct server_setup *setup)
{
	struct server *server = sink_new(&server_ops, sizeof(*server));

	server->shared = (struct server_shared){.setup = *setup,
						.marks.hook = setup->at_mark,
						.subscribers = subscribers_new(SUBSCRIBERS_BYTES)};
	subscribers_offer_trace(server->shared.subscribers, setup->directory);
	for (int i = 0; i < LOCAL_LISTENERS; i++)
		server->listeners[i] = setup->local[i];
	server->listeners[REMOTE_LISTENER] = setup->remote;
	server->leave_ns = NEVER;
	return &server->sink;
}
