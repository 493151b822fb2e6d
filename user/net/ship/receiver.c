#include "net/ship/receiver.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "net/ship/upload.h"
#include "net/wire/tcp.h"

#define STACK_BYTES (1 << 20)
#define ACCEPT_PAUSE_NS (100 * MS)

struct upload_thread {
	struct upload_thread *next;
	struct receiver *receiver;
	struct upload upload;
	struct endpoint peer;
	pthread_t thread;
	/* Under the lock. */
	char *claimed;
	bool is_displaced;
	bool is_done;
};

struct receiver {
	const struct receiver_setup *setup;
	struct quota *quota;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct upload_thread *connections;
	int64_t count;
	int done; /* readable when a connection's thread can be joined */
	int64_t complete;
	int64_t quiet_until_ns;
	int64_t refusals_not_shown;
};

/* Logs at most one line a second, however many connections are refused. */
static void log_refusal(struct receiver *receiver, const char *peer, const char *why)
{
	if (clock_now_ns() < receiver->quiet_until_ns) {
		receiver->refusals_not_shown++;
		return;
	}
	if (receiver->refusals_not_shown > 0)
		log_line("refused %" PRId64 " more connections", receiver->refusals_not_shown);
	log_line("refused %s: %s", peer, why);
	receiver->refusals_not_shown = 0;
	receiver->quiet_until_ns = clock_now_ns() + SECOND;
}

static void displace(struct upload_thread *connection)
{
	connection->is_displaced = true;
	shutdown(link_fd(connection->upload.link), SHUT_RDWR);
}

static bool is_rival(const struct upload_thread *one, const struct upload_thread *other)
{
	return other != one && !other->is_done && other->claimed &&
	       strcmp(other->claimed, one->claimed) == 0;
}

/* After a partition the sender is back before its old connection is known to be dead. */
static bool claim(void *context, const char *name)
{
	struct upload_thread *connection = context;
	struct receiver *receiver = connection->receiver;
	bool must_wait = true;
	bool is_owner;

	pthread_mutex_lock(&receiver->lock);
	connection->claimed = xstrdup(name);
	while (must_wait && !connection->is_displaced) {
		must_wait = false;
		for (struct upload_thread *each = receiver->connections; each; each = each->next) {
			if (!is_rival(connection, each))
				continue;
			must_wait = true;
			if (!each->is_displaced)
				pthread_cond_broadcast(&receiver->changed);
			displace(each);
		}
		if (must_wait)
			pthread_cond_wait(&receiver->changed, &receiver->lock);
	}
	is_owner = !connection->is_displaced;
	pthread_mutex_unlock(&receiver->lock);
	return is_owner;
}

static void *serve_connection(void *context)
{
	struct upload_thread *connection = context;
	struct receiver *receiver = connection->receiver;

	upload_serve(&connection->upload);
	pthread_mutex_lock(&receiver->lock);
	connection->is_done = true;
	pthread_cond_broadcast(&receiver->changed);
	pthread_mutex_unlock(&receiver->lock);
	eventfd_write(receiver->done, 1);
	return NULL;
}

static void free_connection(struct upload_thread *connection)
{
	link_free(connection->upload.link);
	free(connection->claimed);
	free(connection);
}

static int start_thread(struct receiver *receiver, struct upload_thread *connection)
{
	pthread_attr_t attributes;
	int error;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_mutex_lock(&receiver->lock);
	error = pthread_create(&connection->thread, &attributes, serve_connection, connection);
	if (error == 0) {
		connection->next = receiver->connections;
		receiver->connections = connection;
		receiver->count++;
	}
	pthread_mutex_unlock(&receiver->lock);
	pthread_attr_destroy(&attributes);
	return -error;
}

static void take_connection(struct receiver *receiver)
{
	static const char full[] = "the receiver has too many connections; raise its "
				   "--max-connections";
	const struct receiver_setup *setup = receiver->setup;
	int fd = tcp_accept(setup->listener);
	struct upload_thread *connection;

	if (fd < 0 && fd != -EAGAIN && fd != -ECONNABORTED) {
		log_refusal(receiver, "a connection", strerror(-fd));
		clock_sleep(ACCEPT_PAUSE_NS);
	}
	if (fd < 0)
		return;
	connection = xcalloc(1, sizeof(*connection));
	connection->receiver = receiver;
	connection->peer = tcp_peer_name(fd);
	connection->upload = (struct upload){
		.link = link_new(fd, setup->key, true),
		.peer = connection->peer.text,
		.directory = setup->directory,
		.directory_name = setup->directory_name,
		.quota = receiver->quota,
		.idle_ns = setup->idle_ns,
		.claim = claim,
		.context = connection,
	};
	if (receiver->count < setup->connections_max && start_thread(receiver, connection) == 0)
		return;
	log_refusal(receiver, connection->peer.text, full);
	link_send_message(connection->upload.link, message_error("limit", full));
	link_flush(connection->upload.link);
	free_connection(connection);
}

static struct upload_thread *unlink_done(struct receiver *receiver)
{
	struct upload_thread **place = &receiver->connections;
	struct upload_thread *found;

	pthread_mutex_lock(&receiver->lock);
	while (*place && !(*place)->is_done)
		place = &(*place)->next;
	found = *place;
	if (found) {
		*place = found->next;
		receiver->count--;
	}
	pthread_mutex_unlock(&receiver->lock);
	return found;
}

/* Waits for at least one. */
static void reap(struct receiver *receiver)
{
	struct upload_thread *connection;
	eventfd_t ignored;

	eventfd_read(receiver->done, &ignored);
	while ((connection = unlink_done(receiver))) {
		pthread_join(connection->thread, NULL);
		receiver->complete += connection->upload.is_complete;
		if (!connection->upload.is_admitted && !connection->is_displaced)
			log_refusal(receiver, connection->peer.text, connection->upload.refusal);
		free_connection(connection);
	}
}

void receiver_serve(const struct receiver_setup *setup)
{
	struct receiver receiver = {
		.setup = setup,
		.quota = quota_new(setup->directory_name, setup->quota_bytes),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.done = eventfd(0, EFD_CLOEXEC),
	};
	struct pollfd ready[] = {
		{setup->stop, POLLIN, 0},
		{receiver.done, POLLIN, 0},
		{setup->listener, POLLIN, 0},
	};

	while (!ready[0].revents && (setup->count == 0 || receiver.complete < setup->count)) {
		if (poll(ready, COUNT_OF(ready), -1) < 0)
			continue;
		if (ready[1].revents)
			reap(&receiver);
		if (ready[2].revents)
			take_connection(&receiver);
	}
	pthread_mutex_lock(&receiver.lock);
	for (struct upload_thread *each = receiver.connections; each; each = each->next)
		displace(each);
	pthread_cond_broadcast(&receiver.changed);
	pthread_mutex_unlock(&receiver.lock);
	while (receiver.count > 0)
		reap(&receiver);
	if (receiver.refusals_not_shown > 0)
		log_line("refused %" PRId64 " more connections", receiver.refusals_not_shown);
	close(receiver.done);
	quota_free(receiver.quota);
}
