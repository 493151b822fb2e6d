/* Made-up event streams, for tests of what reads them. */
#pragma once

#include "event/event.h"

/* The second, on the wall clock, at which each begins. */
#define FAKE_RUN_WALL 1800000000

/* With this offset, the first barrier is this far into a 10 ms step of /proc/uptime. */
#define FAKE_RUN_BOOT_OFFSET_NS 2000000

#define FAKE_VMSTATS 2
#define FAKE_VMSTATS_FIRST_BARRIER 1700000000

/* Set the first three, and call fake_run_begin(); or the first two, and fake_vmstats_begin(). */
struct fake_run {
	void (*tell)(void *context, const struct event *event);
	void *context;
	int64_t period_ns;
	const char *facts; /* JSON to add to the run's description; may be NULL */
	const char *id;    /* for fake_vmstats_begin(); may be NULL */
	int64_t events;    /* told so far */
	int64_t tick_ns;   /* that passes before each event */
	int64_t now_ns;
	int64_t wall_offset_ns;
	int64_t barrier; /* the next, which samples are for */
	int64_t epoch;
	bool measured;
	int64_t last_ns[8]; /* each collector's last sample */
};

void fake_run_begin(struct fake_run *fake, const char *host);
/* Sends any event, at the run's time. */
void fake_run_event(struct fake_run *fake, struct event event);
/* Declares and launches a collector, as run would a typed command. `version` may be NULL. */
void fake_run_collector(struct fake_run *fake, int index, const char *name, const char *command,
			enum drive_kind drive, const char *version);
void fake_run_launch(struct fake_run *fake, int index);
void fake_run_output(struct fake_run *fake, int index, const char *file, const char *text);
/*
 * An undamaged sample for the next barrier, `error_ns` from it, for the caller to change and send.
 */
struct event fake_run_sample_event(struct fake_run *fake, int index, int64_t error_ns,
				   size_t bytes);
/* Sends output, and then its sample. */
void fake_run_sample(struct fake_run *fake, int index, int64_t error_ns, const char *text);
/* The same, with a reading before the sample. Its basis sets the sample's alignment. */
void fake_run_read_sample(struct fake_run *fake, int index, int64_t error_ns, const char *text,
			  const struct event_reading *reading);
void fake_run_startup(struct fake_run *fake, int index, const char *text);
void fake_run_miss(struct fake_run *fake, int index, enum miss reason);
/* Lets the time run on to `percent` of the period that ends at the next barrier. */
void fake_run_pass(struct fake_run *fake, int percent);
/* A mark, `percent` of the way through the period that ends at the next barrier. */
void fake_run_mark(struct fake_run *fake, int percent, enum edge edge, const char *name);
void fake_run_checkpoint(struct fake_run *fake, enum edge edge);
/* Ends the next barrier. */
void fake_run_barrier(struct fake_run *fake, int64_t skew_ns);
void fake_run_end(struct fake_run *fake);

/* A ready-made run of two vmstats, up to the start of its measured part. */
void fake_vmstats_begin(struct fake_run *fake);
/* One second of it. In each sample, `cs` is the barrier's number. */
void fake_vmstats_barrier(struct fake_run *fake);
