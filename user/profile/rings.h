/* Samples through perf_event_open, and gives the kernel's records in the order of their times. */
#pragma once

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/types.h>

#include "base/array.h"
#include "profile/unwind.h"

struct rings {
	ARRAY(struct ring) each;
	bool has_kernel; /* its code is sampled too */
	bool has_all;    /* every process is, and not only the workload's */
};

struct ring_sample {
	pid_t pid, tid;
	int64_t time_ns;
	const uint64_t *kernel; /* addresses, the innermost first */
	size_t kernel_count;
	bool has_user; /* a process that is ending has none */
	struct stack_copy user;
};

/* Samples as much as is allowed; `workload` may be 0. They start switched off. */
int rings_open(struct rings *rings, int64_t period_ns, pid_t workload);
void rings_switch(const struct rings *rings, bool is_on);
/* Fills in one for each ring. It is readable once the ring is filling. */
void rings_watch(const struct rings *rings, struct pollfd *sources);
/* Gives the records that are older than this call. Each is lent. */
void rings_read(struct rings *rings,
		void (*take)(void *context, const struct perf_event_header *record,
			     int64_t time_ns),
		void *context);
struct ring_sample ring_sample_of(const struct perf_event_header *record);
void rings_close(struct rings *rings);
