/* The real-time thread: it tells sync/ what happens, and carries out its orders. */
#pragma once

#include "control/collector/capture.h"
#include "control/collector/collectors.h"
#include "control/sync/sync.h"
#include "control/timing/milestones.h"

struct timing;

struct timing_setup {
	struct collectors *collectors;
	struct capture *capture;
	struct milestones *milestones;
	struct sync_setup sync; /* timing_start() adds the collectors and the CPUs */
	bool realtime;
	bool is_memory_locked; /* by a run just before, with the same collectors */
	int awake_fd;          /* to keep the CPUs awake around each barrier only; or -1 */
	int64_t slow_wake_ns;  /* wake-ups this late make it suggest --stay-awake; or NEVER */
};

/* Logs why it fails. */
int timing_start(const struct timing_setup *setup, struct timing **out);
/* Readable once the thread has ended. */
int timing_done_fd(const struct timing *timing);
/* Waits for the thread, and frees. Returns SYNC_DONE or SYNC_FAILED. */
enum sync_state timing_join(struct timing *timing);

/* These are for other threads, and mean what sync.h says. */
void timing_finish(struct timing *timing, int64_t time_ns);
void timing_interrupt(struct timing *timing);
/* Pausing returns once nothing is held. */
void timing_pause(struct timing *timing, bool paused);
