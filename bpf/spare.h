/*
 * A thread can be preempted inside a program: in fentry's, and from Linux 7.0 in a tracepoint's.
 * Until it goes on, the kernel skips that program for every other thread on its CPU. So each such
 * hook gets a second program, the spare, which does the work whenever the first was skipped.
 *
 * Waking user space is the surest way to be preempted. So only the spare wakes it, and only when
 * the first has run: a thread that is held up in the first does so on its way out.
 *
 * Two preempted threads blind both programs. So once a spare has had to work, user space listens to
 * inotify too.
 */
#pragma once

#include "pids.h"
#include "ring.h"

enum turn {
	TURN_FIRST,
	TURN_SPARE
};

/* On each CPU, the task that has just left a first program. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct task_struct *);
} lockstep_turns SEC(".maps");

/* When a spare last had to work. */
volatile __u64 stood_in_ns;

static __always_inline void stand_in(void)
{
	if (!stood_in_ns)
		wants_wake = 1;
	stood_in_ns = now();
}

static __always_inline struct task_struct **last_served(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&lockstep_turns, &zero);
}

/*
 * Defines both programs, which must run in this order. `work` takes the hook's arguments and the
 * turn. It may get both turns if the thread is preempted between them.
 */
#define WITH_SPARE(section, name, work)                      \
	SEC(section)                                         \
	int name(const __u64 *arguments)                     \
	{                                                    \
		struct task_struct **served = last_served(); \
                                                             \
		if (!served)                                 \
			return 0;                            \
		*served = NULL;                              \
		work(arguments, TURN_FIRST);                 \
		*served = current_task();                    \
		return 0;                                    \
	}                                                    \
                                                             \
	SEC(section)                                         \
	int name##_spare(const __u64 *arguments)             \
	{                                                    \
		struct task_struct **served = last_served(); \
                                                             \
		if (!served || *served != current_task()) {  \
			stand_in();                          \
			return work(arguments, TURN_SPARE);  \
		}                                            \
		*served = NULL;                              \
		return wake();                               \
	}
