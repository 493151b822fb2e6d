#include "follow.h"

#include <signal.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "net/serve/subscribers.h"
#include "net/wire/client.h"
#include "net/wire/local_socket.h"
#include "read/source/source.h"

#define FIRST_ROW_NS (2500 * MS)
#define RETRY_NS (250 * MS)
/* Each failure to connect is logged. */
#define RETRY_MAX_NS (30 * SECOND)

static void take_column(void *context, struct table_column *column)
{
	metrics_add_column(((struct follow *)context)->values.metrics, column);
}

static void take_row(void *context, const struct table_row *row)
{
	struct follow *follow = context;

	values_take_row(&follow->values, row);
	pthread_cond_broadcast(&follow->news);
}

static bool forget(void *context, struct table_column *column)
{
	(void)context;
	(void)column;
	return true;
}

static void set_connected(struct follow *follow, bool is_connected)
{
	pthread_mutex_lock(&follow->lock);
	follow->has_tried = true;
	follow->is_connected = is_connected;
	follow->values.expires_ns = 0;
	pthread_cond_broadcast(&follow->news);
	pthread_mutex_unlock(&follow->lock);
}

static void read_run(struct follow *follow, struct source *source)
{
	struct table_handlers handlers = {follow, take_column, take_row, NULL, forget};
	struct table *table = table_new(&handlers, false);
	struct event event;
	int got;

	set_connected(follow, true);
	while ((got = source_read(source, &event)) > SOURCE_END) {
		if (got == SOURCE_NOT_YET) {
			source_wait(source, NEVER);
			continue;
		}
		pthread_mutex_lock(&follow->lock);
		table_feed(table, &event);
		clients_publish(follow->clients, &event);
		pthread_mutex_unlock(&follow->lock);
	}
	table_free(table);
}

/* A finished run's last row must not be served as current, and a missing run needs no message. */
static bool may_be_live(const char *source)
{
	AUTO_CLOSE int fd = -1;

	if (client_is_remote(source))
		return true;
	fd = local_socket_connect(source);
	return fd >= 0 || fd == -EACCES;
}

static void *keep_following(void *context)
{
	struct follow *follow = context;
	struct source_options options = {
		.key = follow->key, .follow = true, .skip_past = true, .depth = DEPTH_DEFAULT};

	for (int64_t pause_ns = RETRY_NS;; clock_sleep(pause_ns)) {
		struct source *source = NULL;

		if (!may_be_live(follow->source)) {
			pause_ns = RETRY_NS;
		} else if (source_open_with(follow->source, &options, &source) == 0 &&
			   source_status(source).is_live) {
			pause_ns = RETRY_NS;
			read_run(follow, source);
		} else {
			pause_ns = min64(2 * pause_ns, RETRY_MAX_NS);
		}
		source_close(source);
		set_connected(follow, false);
	}
	return NULL;
}

int follow_start(struct follow *follow)
{
	sigset_t all, before;
	pthread_t thread;
	int error;

	/* The process may be pmcd or a client, so this thread must not take its signals. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&thread, NULL, keep_following, follow);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error != 0)
		return log_fail(-error, "can't start a thread: %s", strerror(error));
	pthread_detach(thread);
	return 0;
}

void follow_await_row(struct follow *follow)
{
	struct timespec deadline = clock_timespec(clock_now_ns() + FIRST_ROW_NS);

	pthread_mutex_lock(&follow->lock);
	while (follow->values.rows == 0 && (!follow->has_tried || follow->is_connected) &&
	       pthread_cond_clockwait(&follow->news, &follow->lock, CLOCK_MONOTONIC, &deadline) ==
		       0)
		;
	pthread_mutex_unlock(&follow->lock);
}
