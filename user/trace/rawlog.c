#include "trace/rawlog.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/safe_open.h"
#include "trace/rundir.h"

struct log {
	char *name;
	int fds[STREAM_MESSAGES + 1];
};

struct rawlog {
	int directory;
	struct log logs[COLLECTORS_MAX];
};

struct rawlog *rawlog_new(int directory)
{
	struct rawlog *raw = xcalloc(1, sizeof(*raw));

	raw->directory = directory;
	return raw;
}

void rawlog_free(struct rawlog *raw)
{
	if (!raw)
		return;
	for (struct log *log = raw->logs; log < raw->logs + COLLECTORS_MAX; log++) {
		if (!log->name)
			continue;
		close_fd(&log->fds[STREAM_SAMPLES]);
		close_fd(&log->fds[STREAM_MESSAGES]);
		free(log->name);
	}
	close_fd(&raw->directory);
	free(raw);
}

void rawlog_declare(struct rawlog *raw, const struct event *event)
{
	if (event->type != EVENT_COLLECTOR || event->collector == NO_COLLECTOR ||
	    raw->logs[event->collector].name)
		return;
	/* The stream may be another host's, so its names are not trusted as paths. */
	raw->logs[event->collector] = (struct log){
		.name = event->text && rundir_is_name(event->text)
				? xstrdup(event->text)
				: xasprintf("collector.%d", event->collector),
		.fds = {-1, -1},
	};
}

static int open_log(struct rawlog *raw, struct log *log, enum stream stream)
{
	AUTO_FREE char *file = NULL;
	int fd = log->fds[stream];

	if (fd >= 0)
		return fd;
	file = xasprintf("%s.%s", log->name, stream == STREAM_SAMPLES ? "log" : "err");
	fd = file_create_in(raw->directory, file);
	if (fd == -EEXIST)
		fd = safe_open_beneath(raw->directory, file, O_WRONLY | O_APPEND);
	return log->fds[stream] = fd;
}

int rawlog_write(struct rawlog *raw, const struct event *event)
{
	struct log *log;
	int fd;

	rawlog_declare(raw, event);
	if (event->collector == NO_COLLECTOR || !raw->logs[event->collector].name)
		return 0;
	log = &raw->logs[event->collector];
	if (event->type == EVENT_COLLECTOR)
		open_log(raw, log, STREAM_SAMPLES);
	if (event->type != EVENT_OUTPUT)
		return 0;
	fd = open_log(raw, log,
		      event->output.stream == STREAM_SAMPLES ? STREAM_SAMPLES : STREAM_MESSAGES);
	return fd < 0 ? fd : file_write_all(fd, event->data, event->size);
}
