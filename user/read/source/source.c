#include "read/source/source.h"

#include <errno.h>
#include <jansson.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "event/codec.h"
#include "net/wire/client.h"
#include "net/wire/local_socket.h"
#include "read/source/live.h"
#include "read/source/stored.h"
#include "trace/packet.h"

struct source {
	char *where;
	struct live *live; /* one of these two */
	struct stored *stored;
	struct buffer preface;
	size_t preface_used;
	int64_t safe_ns;
};

static volatile sig_atomic_t is_stopped;
/* So that a signal which comes just before poll() still ends it. */
static int stop_fd = -1;

static void stop(int signal)
{
	int saved = errno;

	(void)signal;
	is_stopped = true;
	(void)!write(stop_fd, &(uint64_t){1}, sizeof(uint64_t));
	errno = saved;
}

void source_stop_on_signals(void)
{
	/* The second signal kills, for a reader that is stuck on its output. */
	struct sigaction action = {.sa_handler = stop, .sa_flags = (int)SA_RESETHAND | SA_RESTART};

	if (stop_fd < 0)
		stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

static int open_either(struct source *source, const struct source_options *options)
{
	const char *where = source->where;
	AUTO_FREE char *trace = xasprintf("%s/" TRACE_STREAM, where);
	int control = -1;

	if (client_is_remote(where) || (*where == '@' && access(where, F_OK) < 0))
		return live_open(where, -1, options, &source->live);
	if (options->follow && (options->skip_past || access(trace, R_OK) < 0))
		control = local_socket_connect(where);
	if (control >= 0)
		return live_open(where, control, options, &source->live);
	if (options->preface)
		buffer_add(&source->preface, buffer_text(options->preface), options->preface->size);
	return stored_open(where, options, &source->stored);
}

int source_open_with(const char *where, const struct source_options *options, struct source **out)
{
	struct source *source = xcalloc(1, sizeof(*source));
	int error;

	source->where = xstrdup(where);
	error = open_either(source, options);
	if (error < 0)
		source_close(source);
	else
		*out = source;
	return error;
}

int source_open(const char *where, struct source **out)
{
	return source_open_with(where, &(struct source_options){0}, out);
}

void source_close(struct source *source)
{
	if (!source)
		return;
	live_close(source->live);
	stored_close(source->stored);
	buffer_free(&source->preface);
	free(source->where);
	free(source);
}

static int check_format(const struct source *source, const struct event *run)
{
	json_auto_t *about = json_loadb(run->data, run->size, 0, NULL);
	json_int_t format = json_integer_value(json_object_get(about, "format"));

	if (format > TRACE_FORMAT)
		return log_fail(
			-ENOTSUP,
			"%s has format %lld, and this release reads up to %d; upgrade lockstep",
			source->where, format, TRACE_FORMAT);
	return SOURCE_EVENT;
}

static int read_either(struct source *source, struct event *event)
{
	ssize_t used = event_decode(buffer_text(&source->preface) + source->preface_used,
				    source->preface.size - source->preface_used, event);

	if (used > 0) {
		source->preface_used += (size_t)used;
		return SOURCE_EVENT;
	}
	if (source->live)
		return is_stopped ? SOURCE_END : live_read(source->live, event);
	return stored_read(source->stored, is_stopped, event);
}

int source_read(struct source *source, struct event *event)
{
	int got = read_either(source, event);

	if (got != SOURCE_EVENT) {
		source->safe_ns = got == SOURCE_NOT_YET ? source->safe_ns : NEVER;
		return got;
	}
	/* A subscriber is told of its losses only after the events that survived. */
	event->time_ns = source->safe_ns = max64(event->time_ns, source->safe_ns);
	return event->type == EVENT_RUN ? check_format(source, event) : got;
}

struct source_status source_status(const struct source *source)
{
	return source->live ? live_status(source->live) : stored_status(source->stored);
}

void source_wait(struct source *source, int64_t deadline_ns)
{
	struct pollfd ready[] = {{source_status(source).fd, POLLIN, 0}, {stop_fd, POLLIN, 0}};

	poll(ready, COUNT_OF(ready),
	     clock_timeout_ms(min64(deadline_ns, source_status(source).deadline_ns)));
}

int source_await(struct source *source, struct event *event, FILE *out)
{
	int got;

	while ((got = source_read(source, event)) == SOURCE_NOT_YET) {
		/* The caller finds the error on its stream. */
		if (out && fflush(out) != 0)
			return SOURCE_END;
		source_wait(source, NEVER);
	}
	return got;
}

int64_t source_safe_ns(const struct source *source)
{
	return source->safe_ns;
}
