#include "record/disk.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "event/notice.h"
#include "trace/rundir.h"

#define QUEUE_BYTES (128 << 20)
#define START_PATIENCE_MS 250
#define CLOSE_PATIENCE_NS (10 * SECOND)

struct disk {
	struct sink sink;
	struct rundir *rundir;
	struct event_queue *notices;
	int error; /* the first one */
	json_t *manifest;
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

static void store(struct sink *sink)
{
	struct disk *disk = (struct disk *)sink;
	struct pollfd ready = {.fd = event_queue_fd(sink->queue), .events = POLLIN};
	bool has_started = false, ended = false;

	while (!ended) {
		struct event *event;

		poll(&ready, 1, -1);
		while (!ended && (event = event_queue_pop(sink->queue))) {
			rundir_write(disk->rundir, event);
			ended = event->type == EVENT_END;
			free(event);
		}
		if (!ended)
			note_error(disk, rundir_flush(disk->rundir));
		if (!has_started)
			eventfd_write(sink->wake, 1);
		has_started = true;
	}
	note_error(disk, rundir_close(disk->rundir, &disk->manifest));
}

void disk_await_start(struct sink *sink)
{
	poll(&(struct pollfd){.fd = sink->wake, .events = POLLIN}, 1, START_PATIENCE_MS);
}

static int disk_close(struct sink *sink, json_t **manifest)
{
	struct disk *disk = (struct disk *)sink;
	int error;

	if (!sink_join(sink, CLOSE_PATIENCE_NS))
		return log_fail(-EINPROGRESS,
				"the disk is stalled, so the end of the run is not stored; "
				"use lockstep recover once it answers");
	if (!sink->has_thread)
		rundir_close(disk->rundir, NULL);
	*manifest = disk->manifest;
	error = disk->error;
	sink_free(sink);
	return error < 0 ? log_fail(error, "part of the run is not stored: %s", strerror(-error))
			 : 0;
}

static const struct sink_ops disk_ops = {"disk", QUEUE_BYTES, LOSS_DISK, store, disk_close};

int disk_open(int directory, struct event_queue *notices, struct sink **out)
{
	struct rundir *rundir;
	struct disk *disk;
	int error = rundir_create(directory, &rundir);

	if (error < 0)
		return error;
	disk = sink_new(&disk_ops, sizeof(*disk));
	disk->rundir = rundir;
	disk->notices = notices;
	*out = &disk->sink;
	return 0;
}
