/* What tasks.bpf.c and user space share. Whoever includes it provides __u32 and its kin. */
#pragma once

#define TASKS_THREADS_MAX 32768
#define TASKS_NAME_SIZE 16
#define TASKS_ARGUMENTS_SIZE 1024
/* The threads that one run of lockstep_peek describes. */
#define TASKS_PEEKS 32
/* A thread that is in a fault, or in a call of a 32-bit program. */
#define TASKS_NO_CALL (-1)

enum tasks_kind {
	TASKS_STRETCH, /* of a thread's life, which has ended and crossed a tick */
	TASKS_OPEN,    /* the one that it is in now, when user space asks */
	TASKS_DEAD,    /* its last */
	TASKS_SEEN,    /* a thread that was there before */
	TASKS_FORK,
	TASKS_EXEC,
};

enum tasks_state {
	TASKS_RUNNING,
	TASKS_RUNNABLE,
	TASKS_THROTTLED,
	TASKS_BLOCKED,
	TASKS_UNSEEN, /* a switch went by without its hook, as a kernel may allow */
};

/* What ended a wait. */
enum tasks_cause {
	TASKS_BY_NOTHING,
	TASKS_BY_TASK,
	TASKS_BY_TIMER,
	TASKS_BY_PACKET,
	TASKS_BY_INTERRUPT,
};

enum tasks_flag {
	TASKS_IOWAIT = 1,
	TASKS_UNINTERRUPTIBLE = 2,
	TASKS_STOPPED = 4,
};

/* A system call, and the file that its first argument would be. */
struct tasks_call {
	__s16 number;
	__u16 mode; /* as stat() gives it; 0 if there is none */
};

/* A thread's own, since it began. */
struct tasks_counters {
	__u64 cpu_ns;
	__u64 user_ns, system_ns; /* by ticks, so only their ratio counts */
	__u64 read_bytes, write_bytes;
};

/* A thread is known by the address of its task_struct. Times are multiples of the tick. */
struct tasks_stretch {
	__u8 kind, state, cause, flags;
	__u16 cpu;
	__u16 cpus_allowed; /* how many, under TASKS_RUNNABLE */
	__u64 task;
	__u64 id, previous;     /* `previous` is the stretch that led to it, or 0 */
	__u64 begin_ns, end_ns; /* under TASKS_DEAD, the end is exact */
	struct tasks_call call;
	union {
		struct {
			struct tasks_call waker_call;
			__u64 waker_task, waker; /* and its latest stretch */
		} __attribute__((packed));
		struct {
			__u32 exit_code;
			__u64 peak_pages;
		} __attribute__((packed));
	};
	struct tasks_counters counters;
};

/* The ids are the kernel's own. The pids are as lockstep sees them, or 0 if it can't. */
struct tasks_identity {
	__u8 kind, is_kernel;
	__u32 process, parent, pid, parent_pid, tid;
	__u32 arguments_size;
	__u64 task;
	__u64 time_ns;
	char name[TASKS_NAME_SIZE], parent_name[TASKS_NAME_SIZE];
	struct tasks_counters counters;
};

struct tasks_exec {
	struct tasks_identity identity;
	char arguments[TASKS_ARGUMENTS_SIZE];
};
