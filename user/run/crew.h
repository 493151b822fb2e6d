/* A run's collectors, with all that it takes to launch, observe and hold them. */
#pragma once

#include "config/resolve.h"
#include "control/collector/attach.h"
#include "control/collector/channels.h"
#include "control/collector/watch.h"
#include "control/drive/hold.h"
#include "control/guardian/guardian.h"

#include <sys/resource.h>

struct hand {
	const struct collector_spec *spec;
	struct channels channels;
	struct attachment attachment;
	struct watch *watch;
	struct freezer freezer;
};

struct crew {
	const struct config *config;
	struct hand *hands;
	int count;
	struct observer *observer;
	struct held_record held;
	int guardian;      /* the socket to it; -1 until it has started */
	int run_directory; /* lent; -1 if there is none */
	const char *run_path;
	struct rlimit open_files;
};

/* Opens all that leaves nothing behind if lockstep dies. Logs why it fails; close it either way. */
int crew_open(struct crew *crew, const struct config *config, struct collector_specs *specs);
/* Starts the guardian, and only then makes what would outlast lockstep. Call it before any thread
 * starts. */
int crew_guard(struct crew *crew, int run_directory, const char *run_path);
/* Notes a launched collector for `recover`. */
void crew_note_launch(struct crew *crew, int collector, pid_t pid);
void crew_save(const struct crew *crew);
/* Releases everything and ends the launched collectors. */
void crew_dismiss(struct crew *crew);
void crew_close(struct crew *crew);
