/*
 * For --capture: a process, `lstep-relay`, that passes the workload's output on to where it was
 * going, and gives lockstep a copy. It waits only for that destination, never for lockstep, and
 * lives for as long as anything can write to it.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* In memory that lockstep shares with the relay. */
struct relay_counts {
	_Atomic int64_t received, given; /* bytes: from the workload, and to lockstep */
	_Atomic int64_t dropped;         /* bytes that lockstep had no copy of */
	atomic_bool has_failed;          /* to write some of the output, as on a full disk */
};

struct relay {
	int inputs[2]; /* the workload's standard output and error; -1 without a relay */
	int done;      /* readable once the relay has passed everything on, and has ended */
	struct relay_counts *counts;
	pid_t pid;
};

#define RELAY_NONE ((struct relay){{-1, -1}, -1, NULL, 0})

/* `copy` is only lent. No thread may run yet. Logs why it fails. */
int relay_start(struct relay *relay, int copy);
/* Once the workload has been forked with them. */
void relay_close_inputs(struct relay *relay);
/*
 * After the workload has ended: waits while the relay passes on the rest. Returns false if some
 * of the output could not be written, which the relay has logged.
 */
bool relay_finish(struct relay *relay);
void relay_free(struct relay *relay);
