/* What the witness's eBPF program tells its loader. */
#pragma once

enum call_kind {
	CALL_WRITE,     /* to a descriptor up to 3 */
	CALL_READ,      /* of /proc, /sys, a cgroup or a perf counter */
	CALL_READ_COPY, /* of a tmpfs file that is bound over another */
	/* By a thread that is called `timing`. */
	CALL_SHARE_STAT, /* of the start of /proc/stat */
	CALL_SHARE,      /* of any other file of /proc or /sys */
};

struct call {
	unsigned long long time_ns; /* CLOCK_MONOTONIC, as it entered the kernel */
	unsigned kind;
	char program[16];
};

struct witness_state {
	/* A process that gives this as the size of a read from -1 is watched, with its children. */
	unsigned long long token;
	unsigned long long dropped;
};
