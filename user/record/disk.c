#include "record/disk.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "event/notice.h"
#include "trace/rundir.h"

#define BACKLOG_BYTES (128 << 20)
#define CLOSE_PATIENCE_NS (10 * SECOND)

struct disk {
	struct sink sink;
	struct rundir *rundir;
	struct event_queue *backlog;
	struct event_queue *notices;
	pthread_t thread;
	bool has_thread;
	int error; /* the first one */
};

static void note_error(struct disk *disk, int error)
{
	if (error < 0 && disk->error == 0) {
		disk->error = error;
		notice_send(disk->notices, NO_COLLECTOR,
			    "can't write to the run directory: %s; timing goes on, and what is "
			    "lost is counted",
			    strerror(-error));
	}
}

static void *store(void *context)
{
	struct disk *disk = context;
	struct pollfd ready = {.fd = event_queue_fd(disk->backlog), .events = POLLIN};
	bool ended = false;

	while (!ended) {
		struct event *event;

		poll(&ready, 1, -1);
		while (!ended && (event = event_queue_pop(disk->backlog))) {
			rundir_write(disk->rundir, event);
			ended = event->type == EVENT_END;
			free(event);
		}
		note_error(disk, rundir_flush(disk->rundir));
	}
	note_error(disk, rundir_close(disk->rundir, NULL));
	return NULL;
}

static void disk_write(struct sink *sink, const struct event *event)
{
	struct disk *disk = (struct disk *)sink;

	if (!disk->has_thread)
		disk->has_thread = pthread_create(&disk->thread, NULL, store, disk) == 0;
	event_queue_push(disk->backlog, event);
}

static int disk_close(struct sink *sink)
{
	struct disk *disk = (struct disk *)sink;
	struct timespec limit = clock_timespec(clock_read_ns(CLOCK_REALTIME) + CLOSE_PATIENCE_NS);
	int error;

	/* The thread still uses all of it then, so nothing is freed. */
	if (disk->has_thread && pthread_timedjoin_np(disk->thread, NULL, &limit) != 0)
		return log_fail(-ETIMEDOUT,
				"the disk is stalled, so the end of the run is not stored; "
				"use lockstep recover once it answers");
	if (!disk->has_thread)
		rundir_close(disk->rundir, NULL);
	error = disk->error;
	event_queue_free(disk->backlog);
	free(disk);
	return error < 0 ? log_fail(error, "part of the run is not stored: %s", strerror(-error))
			 : 0;
}

int disk_open(int directory, struct event_queue *notices, struct sink **out)
{
	struct rundir *rundir;
	struct disk *disk;
	int error = rundir_create(directory, &rundir);

	if (error < 0)
		return error;
	disk = xcalloc(1, sizeof(*disk));
	disk->sink = (struct sink){.write = disk_write, .close = disk_close};
	disk->rundir = rundir;
	disk->backlog = event_queue_new(BACKLOG_BYTES, LOSS_DISK);
	disk->notices = notices;
	*out = &disk->sink;
	return 0;
}
