/* Every place that a run's events go to, and the run directory itself. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "config/stream.h"
#include "net/serve/marks.h"

struct outlets;

struct outlets_setup {
	const struct stream_config *config;
	uid_t owner; /* of the run directory: the user who called sudo */
	gid_t group;
	uid_t workload_user;
	struct event_queue *input; /* into the run's own stream, for marks and notices */
	struct mark_hook at_mark;
};

/* Starts no thread, since the caller has yet to fork. Logs why it fails, and leaves nothing. */
int outlets_open(const struct outlets_setup *setup, struct outlets **out);
/* The run directory, lent; -1 if the run has none. */
int outlets_directory(const struct outlets *outlets);
/* What $LOCKSTEP_RUN is set to. */
const char *outlets_path(const struct outlets *outlets);
/* As the user would name the run directory, or NULL if the run has none. */
const char *outlets_name(const struct outlets *outlets);
/* From the recorder's thread, in time order, from EVENT_RUN to EVENT_END. Never waits. */
void outlets_write(struct outlets *outlets, const struct event *event);
/* From the same thread: see event_queue_cork(). */
void outlets_cork(struct outlets *outlets, bool is_corked);
/* Waits a moment at most, until the first events are in the run directory. */
void outlets_await_disk(struct outlets *outlets);
/* From the main thread, on SIGUSR1. */
void outlets_snapshot(struct outlets *outlets);
/*
 * `discard` removes all that was stored, for a run that failed before it had anything to show.
 * `manifest` gets a new reference to run.json of the stored run: the local one, or else the one
 * that was sent; or NULL if that is not known. After -EINPROGRESS a thread still uses all that was
 * lent.
 */
int outlets_close(struct outlets *outlets, bool discard, json_t **manifest);
