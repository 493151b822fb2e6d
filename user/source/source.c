#include "source/source.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "event/codec.h"
#include "trace/packet.h"

struct source {
	char *where;
	int fd;
	off_t offset; /* of the next packet */
	struct buffer events;
	size_t used;
};

int source_open(const char *where, struct source **out)
{
	AUTO_FREE char *path = xasprintf("%s/" TRACE_STREAM, where);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR) && access(where, F_OK) == 0)
		return log_fail(-ENOENT, "%s is not a run directory: it has no trace", where);
	if (fd < 0)
		return log_fail(-errno, "can't open the run %s: %s", where, strerror(errno));
	*out = xcalloc(1, sizeof(**out));
	(*out)->where = xstrdup(where);
	(*out)->fd = fd;
	return 0;
}

void source_close(struct source *source)
{
	if (!source)
		return;
	close(source->fd);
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

int source_read(struct source *source, struct event *event)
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
	return event->type == EVENT_RUN ? check_format(source, event) : SOURCE_EVENT;
}
