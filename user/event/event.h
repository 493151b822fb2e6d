/*
 * Everything that happens in a run is one of these events; docs/formats.md lists them. The
 * numbers of the types, the order of their fields and the values of the enums are the stored
 * format: add at the end, and change nothing.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/clock.h"
#include "event/counter_file.h"

#define COLLECTORS_MAX 1024
#define SAMPLE_BYTES_MAX (32 << 20)
#define EVENT_VALUES_MAX 16
/* Of an event's text and data together. Longer output is sent in several events. */
#define EVENT_PAYLOAD_MAX (1 << 20)
/* What a reader keeps of the name of a collector or a mark. */
#define NAME_BYTES_MAX 255
/* The collector that is the workload's output, under --capture. */
#define CAPTURED_NAME "workload"
#define NO_COLLECTOR (-1)
#define NO_BARRIER (-1)
/* For the exit of a process that is not our child. */
#define NO_STATUS (-1)
/* For a count that is not known. */
#define NO_COUNT (-1)

enum event_type {
	EVENT_RUN,       /* data: JSON about the host and the config. The first event */
	EVENT_COLLECTOR, /* text: its name. data: JSON. Sent again when its command changes */
	EVENT_CLOCK,
	EVENT_LAUNCH, /* its output starts afresh, with a header and a since-boot sample */
	EVENT_EXIT,
	EVENT_LEARNED,
	EVENT_PERIOD, /* the collector is the cause of a stretch */
	EVENT_STATUS,
	EVENT_HOLD,
	EVENT_RELEASE,
	EVENT_WRITE,  /* the first write of a sample, at the observer's timestamp */
	EVENT_OUTPUT, /* data: the bytes. text: the file that they went to, for a watch */
	EVENT_SAMPLE, /* owns the collector's STREAM_SAMPLES output since its last sample */
	EVENT_MISS,
	EVENT_BARRIER, /* follows all its samples and misses. Barriers come in order */
	EVENT_LOCK,
	EVENT_MEASURE,
	EVENT_WORKLOAD, /* text: the command */
	EVENT_MARK,     /* text: its name. data: a JSON object of its fields */
	EVENT_NOTICE,   /* text: a message for the user */
	EVENT_LOST,
	EVENT_CHECKPOINT, /* what lies between its two edges restates the past */
	EVENT_END,        /* the last event */
	EVENT_READING,    /* comes just before the sample that it is about */
	EVENT_HEADINGS,   /* data: the lines with no numbers in lost output. text: its file */
	EVENT_COST,       /* data: JSON; see event/cost.h. Follows the workload's end */
	/* See event/tasks.h for these three, which come some time after what they tell of. */
	EVENT_PROCESS, /* text: its program's name. data: its arguments, if they were asked for */
	EVENT_THREADS, /* data: a line for each program */
	EVENT_PATH,    /* data: a line for each step */
	EVENT_EDGE,   /* data: a quick source's output, for a mark or the workload's start or end */
	EVENT_STACKS, /* data: see event/stacks.h. It too comes after its samples */
	EVENT_TYPES,
};

enum edge {
	EDGE_BEGIN,
	EDGE_END,
	EDGE_INSTANT
};
enum drive_kind {
	DRIVE_HOLD,
	DRIVE_POLL,
	DRIVE_KICK,
	DRIVE_GATE,
	DRIVE_PASSIVE
};
enum align {
	ALIGN_AUTO,
	ALIGN_WRITE,
	ALIGN_WAKE,
	ALIGN_READ
};
/* What a sample's instant rests on. */
enum basis {
	BASIS_WRITE,
	BASIS_RELEASE,
	BASIS_READ,
	BASIS_SHARED
};
enum timer_kind {
	TIMER_UNKNOWN,
	TIMER_RESTARTING,
	TIMER_ABSOLUTE,
	TIMER_COUNTDOWN
};
enum status {
	STATUS_LEARNING,
	STATUS_LIVE,
	STATUS_SILENT,
	STATUS_DEAD
};
enum stream {
	STREAM_SAMPLES,
	STREAM_MESSAGES
};
enum miss {
	MISS_LATE,
	MISS_SILENT,
	MISS_DEAD,
	MISS_TIMEOUT,
	MISS_FAILED,
	MISS_LEARNING
};
enum ending {
	END_COMPLETE,
	END_INTERRUPTED,
	END_FAILED,
	END_RECOVERED,
	END_CUT_SHORT, /* every collector ended before the measured part was over */
};

/* Only ROLE_BARRIER gives a row. A parser still needs the others, for headers and totals. */
enum role {
	ROLE_BARRIER,
	ROLE_EXTRA,   /* a surplus sample */
	ROLE_STARTUP, /* before the collector's first barrier */
	ROLE_FAILED,  /* what a poll wrote before it failed or timed out */
	ROLE_PARTING, /* what it wrote as it ended, such as averages */
	ROLE_PASSIVE, /* any burst of a passive source, which is for no barrier */
};

/* Why a sample's bytes can't be trusted. */
enum damage {
	DAMAGE_NONE,
	DAMAGE_MIXED, /* read so late that they may include a neighbour's */
	DAMAGE_CUT,   /* some were dropped */
};

enum loss {
	LOSS_OBSERVER, /* reads and writes that the kernel did not report */
	LOSS_TIMING,   /* events that the timing thread had no room to queue */
	LOSS_OUTPUT,   /* output past SAMPLE_BYTES_MAX */
	LOSS_RECORDER,
	LOSS_DISK,
	LOSS_NETWORK,
	LOSS_SUBSCRIBER,
	LOSS_READER,
	LOSS_DAMAGE, /* a damaged stretch of a trace, with at least so many events */
	LOSSES,
};

struct event_sample {
	int64_t role;
	int64_t barrier; /* NO_BARRIER unless the role is ROLE_BARRIER */
	int64_t epoch;
	int64_t measured;
	int64_t instant_ns; /* CLOCK_MONOTONIC */
	int64_t error_ns;
	int64_t window_ns; /* since its previous sample of any role; NO_DURATION for the first */
	int64_t lag_ns;    /* first write minus release; NO_DURATION if it ran free */
	int64_t length_ns; /* first write to last */
	int64_t align;
	int64_t writes;
	int64_t bytes; /* that it owns: a reader that has fewer has lost some */
	int64_t damage;
};

/*
 * How a sample's data left the kernel. The reading begins at the sample's `instant_ns`. Samples
 * from releases before this event existed have none, nor do those written as the run ended.
 */
struct event_reading {
	int64_t basis;
	int64_t estimated; /* the instant was worked out from a read at another barrier */
	int64_t span_ns;   /* from the instant to the last read; or NO_DURATION */
	int64_t span_estimated;
	/*
	 * It read copies that were not refreshed for it, so its values are old. It gives no row,
	 * and no rate can be measured from it.
	 */
	int64_t stale;
	/* Sets of enum counter_file. */
	int64_t files;   /* that it was seen to read */
	int64_t visible; /* whose reads would have been seen */
	int64_t copies;  /* of which it has copies in place of the real ones */
	/*
	 * For a shared reading: from the instant to the middle of its reads of live files. It is
	 * NO_DURATION for one that has none.
	 */
	int64_t live_ns;
	/*
	 * How many tasks lockstep's aligning added to the run queue, besides the reader itself: in
	 * the copies, and in the live files. Either may be NO_COUNT.
	 */
	int64_t copy_runnable;
	int64_t live_runnable;
	int64_t window_ns; /* what a quick source's own rates and counts cover; or 0 */
};

struct event_barrier {
	int64_t barrier;
	int64_t epoch;
	int64_t measured;
	int64_t at_ns; /* barrier * period + offset, on the wall clock */
	int64_t due;
	int64_t sampled;
	int64_t skew_ns; /* NO_DURATION unless every collector that was due sampled */
	int64_t held;
	int64_t locked;
	/*
	 * In a run that waits for no barrier: the first row begins so long after the barrier before
	 * it, and the last is sampled so long before its own. The first may be slightly negative.
	 */
	int64_t late_ns, early_ns;
};

enum edge_cause {
	CAUSE_MARK,
	CAUSE_START, /* of the workload */
	CAUSE_END
};

/* Its rates and counts cover the time since the source's last sample. */
struct event_edge {
	int64_t cause;
	int64_t at_ns; /* of the event that it is for. It rises from one edge to the next */
	int64_t instant_ns;
	int64_t window_ns;
	int64_t after_ns; /* the end of that sample */
};

/* Its cost is that since lockstep first saw it. */
struct event_process {
	int64_t pid, parent, owner;
	/* NO_DURATION where it was there before, or is there still; and for another owner's. */
	int64_t begin_ns, end_ns;
	int64_t status;
	int64_t user_ns, system_ns, read_bytes, write_bytes, max_rss_bytes;
};

struct event {
	int64_t time_ns; /* CLOCK_MONOTONIC of the host. It never goes back within a stream */
	int64_t wall_ns;
	enum event_type type; /* EVENT_TYPES or more in a run from a later release: skip it */
	int collector;        /* an index below COLLECTORS_MAX, or NO_COLLECTOR */
	union {
		int64_t values[EVENT_VALUES_MAX];
		struct {
			int64_t drive, every;
			int64_t nominal_ns; /* the interval that the tool was given; 0 if unknown */
		} declared;
		struct {
			int64_t offset_ns, step_ns, epoch;
			int64_t error_ns; /* the kernel's estimate, or NO_DURATION */
		} clock;
		struct {
			int64_t pid, restarts;
		} launch;
		struct {
			int64_t pid, status, while_held;
		} exit;
		struct {
			int64_t timer, cycle_ns, longest_ns, gap_ns;
		} learned;
		struct {
			int64_t period_ns, interval_ns, offset_ns;
		} period;
		struct {
			int64_t status;
		} status;
		struct {
			int64_t barrier;
		} hold;
		struct {
			int64_t barrier, drive, lead_ns;
		} release;
		struct {
			int64_t pid, size;
		} write;
		struct {
			int64_t stream;
		} output;
		struct event_sample sample;
		struct event_reading reading;
		struct event_process process;
		struct {
			int64_t begin_ns, end_ns;
			/* So far: the kernel's reports that were lost, and about what the following
			 * has cost. */
			int64_t lost, cost_ns;
		} threads;
		struct {
			int64_t samples, whole;
			int64_t lost; /* records of the kernel's, since the last such event */
			int64_t period_ns, has_kernel;
		} stacks;
		struct {
			int64_t barrier, epoch, measured, reason;
		} miss;
		struct event_barrier barrier;
		struct event_edge edge;
		struct {
			int64_t locked, barrier;
		} lock;
		struct {
			int64_t edge, barrier; /* the first measured barrier, or the last */
		} measure;
		struct {
			int64_t edge, pid, status;
		} workload;
		struct {
			int64_t edge, pid;
			/* From 1: its span's number, and that of the span it lies in, or 0. */
			int64_t span, parent;
			int64_t sender; /* its pid as the kernel gave it, which is not stored */
		} mark;
		struct {
			int64_t span; /* as its marks number it; 0 for the workload's own path */
		} path;
		struct {
			int64_t code, a, b; /* see event/notice.h */
		} notice;
		struct {
			int64_t where, events, bytes;
		} lost;
		struct {
			int64_t edge;
		} checkpoint;
		struct {
			int64_t reason;
		} end;
	};
	/* Borrowed, except in a clone. Either may be NULL, which is the same as empty. */
	const char *text;
	const char *data;
	size_t size;
};

typedef void event_visitor(void *context, const struct event *event);

/* Whether an EVENT_COLLECTOR is of one whose every sample is a process of its own. */
static inline bool event_declares_poll(const struct event *event)
{
	return event->declared.drive == DRIVE_POLL;
}

static inline bool event_declares_passive(const struct event *event)
{
	return event->declared.drive == DRIVE_PASSIVE;
}

/* A copy that holds its own text and data, both NUL-terminated, in one block for free(). */
struct event *event_clone(const struct event *event);
/* The memory that a clone takes. */
size_t event_footprint(const struct event *event);
