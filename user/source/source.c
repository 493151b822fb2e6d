#include "source/source.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "event/codec.h"
#include "net/client.h"
#include "net/control.h"
#include "source/live.h"
#include "trace/packet.h"

struct source {
	char *where;
	struct live *live; /* or else the rest */
	int fd;
	off_t offset; /* of the next packet */
	struct buffer events;
	size_t used;
};

static int open_trace(const char *where)
{
	AUTO_FREE char *path = xasprintf("%s/" TRACE_STREAM, where);
	AUTO_FREE char *snapshots = xasprintf("%s/snapshots", where);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int error = -errno;

	if (fd >= 0)
		return fd;
	if (error == -ENOENT && access(snapshots, F_OK) == 0)
		return log_fail(error,
				"%s is a flight recorder's directory, and has no trace of its own; "
				"name one of the snapshots in %s",
				where, snapshots);
	if ((error == -ENOENT || error == -ENOTDIR) && access(where, F_OK) == 0)
		return log_fail(-ENOENT, "%s is not a run directory: it has no trace", where);
	return log_fail(error, "can't open the run %s: %s", where, strerror(-error));
}

int source_open_with(const char *where, const struct source_options *options, struct source **out)
{
	bool is_only_live = client_is_remote(where) || (*where == '@' && access(where, F_OK) < 0);
	int control = options->follow && !is_only_live ? control_connect(where) : -1;
	struct live *live = NULL;
	int result = is_only_live || control >= 0 ? live_open(where, control, options, &live)
						  : open_trace(where);

	if (result < 0)
		return result;
	*out = xcalloc(1, sizeof(**out));
	(*out)->where = xstrdup(where);
	(*out)->live = live;
	(*out)->fd = live ? -1 : result;
	return 0;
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
	close_fd(&source->fd);
	buffer_free(&source->events);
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

static int refuse(const struct source *source, int error)
{
	if (error == -EBADMSG)
		return log_fail(
			error,
			"the trace in %s is damaged; if its run crashed, use lockstep recover",
			source->where);
	return log_fail(error, "can't read %s: %s", source->where, strerror(-error));
}

static int read_stored(struct source *source, struct event *event)
{
	ssize_t used;

	if (source->used == source->events.size) {
		struct packet_extent extent;
		int got = packet_read(source->fd, source->offset, &source->events, &extent);

		source->used = 0;
		if (got <= 0)
			return got < 0 ? refuse(source, got) : SOURCE_END;
		source->offset += (off_t)extent.size;
	}
	used = event_decode(source->events.data + source->used, source->events.size - source->used,
			    event);
	if (used <= 0)
		return refuse(source, -EBADMSG);
	source->used += (size_t)used;
	return SOURCE_EVENT;
}

int source_read(struct source *source, struct event *event)
{
	int got = source->live ? live_read(source->live, event) : read_stored(source, event);

	return got == SOURCE_EVENT && event->type == EVENT_RUN ? check_format(source, event) : got;
}

void source_wait(struct source *source, int64_t deadline_ns)
{
	if (source->live)
		live_wait(source->live, deadline_ns);
}
