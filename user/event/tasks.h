/* What the kernel tells of processes and threads, as events carry it. docs/formats.md has the
 * lines. */
#pragma once

#include <math.h>

#include "base/buffer.h"
#include "event/event.h"

/* The values of both enums are the stored format. */
enum owner {
	OWNER_WORKLOAD,
	OWNER_SERVER,
	OWNER_KERNEL,
	OWNER_LOCKSTEP,
	OWNER_OTHER,
	OWNERS
};

enum thread_state {
	THREAD_RUNNING,
	THREAD_CPU, /* runnable, but waiting for a CPU */
	THREAD_THROTTLED,
	THREAD_DISK,
	THREAD_NETWORK,
	THREAD_SLEEP,
	THREAD_LOCK,
	THREAD_PIPE,
	THREAD_CHILD,
	THREAD_INPUT,
	THREAD_STOPPED,
	THREAD_OTHER,
	THREAD_STATES
};

/* What a program's threads did in some time: the nanoseconds in each state, and then these. */
enum {
	AMOUNT_CONTENDED = THREAD_STATES, /* of THREAD_LOCK, where another thread wanted it too */
	AMOUNT_READ_BYTES,
	AMOUNT_WRITE_BYTES,
	AMOUNT_TAKEN,  /* by an `other` program: it had the CPU that a followed thread waited for */
	AMOUNT_PINNED, /* of a followed thread's THREAD_CPU, while it could not use every CPU */
	AMOUNTS
};

static inline bool amount_is_bytes(int what)
{
	return what == AMOUNT_READ_BYTES || what == AMOUNT_WRITE_BYTES;
}

/* Both end in NULL. */
extern const char *const owner_labels[], *const thread_state_labels[];

/* As in "3 s spent sleeping". */
extern const char *const thread_state_words[THREAD_STATES];

#define TASK_NAME_BYTES 64
/* Leads the columns tasks.OWNER.STATE. */
#define TASKS_PREFIX "tasks."

/* For a state, or AMOUNT_CONTENDED. */
static inline const char *thread_amount_label(int what)
{
	return what < THREAD_STATES ? thread_state_labels[what] : "contended";
}

/* A line of an EVENT_THREADS. The name is "" for all the owner's programs that did little. */
struct threads_line {
	enum owner owner;
	char name[TASK_NAME_BYTES];
	int64_t amounts[AMOUNTS];
};

/* A line of an EVENT_PATH. Where a long run was folded, several steps share one stretch of time. */
struct path_line {
	int64_t begin_ns, end_ns;
	int64_t own_ns; /* this step's part of that */
	enum thread_state state;
	enum owner owner, by_owner;
	char name[TASK_NAME_BYTES], call[TASK_NAME_BYTES];
	char by[TASK_NAME_BYTES]; /* who ended the wait, or had the CPU; or "" */
	int32_t pid, tid;         /* 0 where several threads' steps were folded together */
};

void threads_line_write(const struct threads_line *line, struct buffer *out);
void path_line_write(const struct path_line *line, struct buffer *out);
/* Each reads a line of an event's data from `*at` on. They return false at the end, or at damage.
 */
bool threads_line_read(const struct event *event, size_t *at, struct threads_line *line);
bool path_line_read(const struct event *event, size_t *at, struct path_line *line);

/* Only these have their waits counted. */
static inline bool owner_is_followed(enum owner owner)
{
	return owner <= OWNER_SERVER;
}

/* How many of its amounts, from the first, are columns. */
static inline int thread_amounts_of(enum owner owner)
{
	return 1 + (owner_is_followed(owner) ? AMOUNT_CONTENDED : THREAD_CPU);
}

static inline double threads_rounded(double threads)
{
	return round(1e6 * threads) / 1e6;
}
