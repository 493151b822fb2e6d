#include "net/server.h"

#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "net/control.h"
#include "net/guest.h"
#include "net/tcp.h"

#define INBOX_BYTES (32 << 20)
#define HUB_BYTES (64 << 20)
/* Of each kind, local and remote. More than the subscribers, so that a mark always gets in. */
#define GUESTS_MAX (SUBSCRIBERS_MAX + 64)
#define EVENTS_A_TURN 256
#define ACCEPTS_A_TURN 16
#define ACCEPT_PAUSE_NS (100 * MS)
#define FAREWELL_NS SECOND

enum {
	REMOTE_LISTENER = LOCAL_LISTENERS,
	INBOX,
	STOP,
	TRACE,
	FIRST_GUEST
};

struct server {
	struct sink sink;
	struct host host;
	struct event_queue *inbox;
	struct guest *guests[2 * GUESTS_MAX];
	size_t count;
	int listeners[LOCAL_LISTENERS + 1];
	int stop;
	int64_t paused_until_ns; /* out of descriptors, a listener stays readable */
	int64_t leave_ns;
	pthread_t thread;
	bool has_thread;
};

static bool is_allowed(const struct server *server, uid_t user)
{
	const uid_t *users = server->host.setup.users;

	return user == 0 || user == geteuid() || user == users[0] || user == users[1];
}

static size_t count_guests(const struct server *server, bool is_local)
{
	size_t count = 0;

	for (size_t i = 0; i < server->count; i++)
		count += guest_is_local(server->guests[i]) == is_local;
	return count;
}

static void admit(struct server *server, int fd, bool is_local)
{
	struct link *link = link_new(fd, is_local ? NULL : server->host.setup.key, true);
	json_t *refusal = NULL;

	if (is_local && !is_allowed(server, control_peer(fd)))
		refusal = message_error("denied", "permission denied: it is open only to root, to "
						  "its owner and to its workload's user");
	else if (count_guests(server, is_local) == GUESTS_MAX)
		refusal = message_error("limit", "it has %d connections, which is the most",
					GUESTS_MAX);
	if (!refusal) {
		server->guests[server->count++] = guest_new(&server->host, link, is_local);
		return;
	}
	link_send_message(link, refusal);
	link_flush(link);
	link_free(link);
}

static void accept_guests(struct server *server, int listener, bool is_local)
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

/* Returns whether the inbox is empty. */
static bool publish(struct server *server)
{
	for (int i = 0; i < EVENTS_A_TURN; i++) {
		AUTO_FREE struct event *event = event_queue_pop(server->inbox);

		if (!event)
			return true;
		for (size_t j = 0; j < server->count; j++)
			guest_make_room(server->guests[j]);
		hub_publish(server->host.hub, event);
		server->host.has_ended |= event->type == EVENT_END;
	}
	return false;
}

static void wait_for_work(struct server *server, struct pollfd *ready)
{
	bool is_paused = clock_now_ns() < server->paused_until_ns;
	int64_t deadline_ns = min64(server->leave_ns, is_paused ? server->paused_until_ns : NEVER);

	for (int i = 0; i <= REMOTE_LISTENER; i++)
		ready[i] = (struct pollfd){is_paused ? -1 : server->listeners[i], POLLIN, 0};
	ready[INBOX] = (struct pollfd){event_queue_fd(server->inbox), POLLIN, 0};
	ready[STOP] = (struct pollfd){server->leave_ns == NEVER ? server->stop : -1, POLLIN, 0};
	deadline_ns = min64(deadline_ns, hub_wait_for(server->host.hub, &ready[TRACE]));
	for (size_t i = 0; i < server->count; i++)
		deadline_ns = min64(deadline_ns,
				    guest_wait_for(server->guests[i], &ready[FIRST_GUEST + i]));
	poll(ready, FIRST_GUEST + server->count, clock_timeout_ms(deadline_ns));
}

static void serve_guests(struct server *server, const struct pollfd *ready)
{
	size_t kept = 0;

	for (size_t i = 0; i < server->count; i++) {
		if (guest_serve(server->guests[i], ready[i].revents))
			server->guests[kept++] = server->guests[i];
		else
			guest_free(server->guests[i]);
	}
	server->count = kept;
}

static void *serve(void *context)
{
	struct pollfd ready[FIRST_GUEST + 2 * GUESTS_MAX];
	struct server *server = context;

	pthread_setname_np(pthread_self(), "server");
	do {
		wait_for_work(server, ready);
		if (publish(server) && ready[STOP].revents) {
			server->host.has_ended = true;
			server->leave_ns = clock_now_ns() + FAREWELL_NS;
		}
		serve_guests(server, ready + FIRST_GUEST);
		for (int i = 0; i <= REMOTE_LISTENER; i++)
			if (ready[i].revents)
				accept_guests(server, server->listeners[i], i != REMOTE_LISTENER);
	} while (server->leave_ns == NEVER ||
		 (server->count > 0 && clock_now_ns() < server->leave_ns));
	while (server->count > 0) {
		guest_dismiss(server->guests[--server->count]);
		guest_free(server->guests[server->count]);
	}
	return NULL;
}

static void server_write(struct sink *sink, const struct event *event)
{
	struct server *server = (struct server *)sink;

	event_queue_push(server->inbox, event);
	if (!server->has_thread)
		server->has_thread = pthread_create(&server->thread, NULL, serve, server) == 0;
}

static int server_close(struct sink *sink)
{
	struct server *server = (struct server *)sink;

	eventfd_write(server->stop, 1);
	if (server->has_thread)
		pthread_join(server->thread, NULL);
	for (int i = 0; i <= REMOTE_LISTENER; i++)
		close_fd(&server->listeners[i]);
	close_fd(&server->stop);
	event_queue_free(server->inbox);
	hub_free(server->host.hub);
	strings_free(&server->host.open_spans);
	free(server);
	return 0;
}

struct sink *server_open(const struct server_setup *setup)
{
	struct server *server = xcalloc(1, sizeof(*server));

	server->sink = (struct sink){.write = server_write, .close = server_close};
	server->host = (struct host){.setup = *setup, .hub = hub_new(HUB_BYTES)};
	hub_offer_trace(server->host.hub, setup->directory);
	server->inbox = event_queue_new(INBOX_BYTES, LOSS_SUBSCRIBER);
	for (int i = 0; i < LOCAL_LISTENERS; i++)
		server->listeners[i] = setup->local[i];
	server->listeners[REMOTE_LISTENER] = setup->remote;
	server->stop = eventfd(0, EFD_CLOEXEC);
	server->leave_ns = NEVER;
	return &server->sink;
}
