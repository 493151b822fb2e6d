/*
 * The places from which tools read the kernel's counters. A set of them is an integer with a bit
 * for each. Such sets are stored: add at the end.
 */
#pragma once

enum counter_file {
	/* System-wide files, of which the shared reading can serve a copy. */
	COUNTER_STAT = 1 << 0, /* /proc/stat, and so on */
	COUNTER_UPTIME = 1 << 1,
	COUNTER_VMSTAT = 1 << 2,
	COUNTER_MEMINFO = 1 << 3,
	COUNTER_LOADAVG = 1 << 4,
	COUNTER_DISKSTATS = 1 << 5,
	COUNTER_DISK = 1 << 6, /* any disk's `stat` in /sys */
	COUNTER_PRESSURE = 1 << 7,
	COUNTER_INTERRUPTS = 1 << 8, /* /proc/interrupts and /proc/softirqs */
	/* These are always read live. */
	COUNTER_NET = 1 << 9,
	COUNTER_PROCESS = 1 << 10, /* /proc/PID/stat and its kin */
	COUNTER_CGROUP = 1 << 11,
	COUNTER_SENSOR = 1 << 12, /* energy, temperature and frequency in /sys */
	COUNTER_PERF = 1 << 13,
	COUNTER_OTHER = 1 << 14,
};

#define COUNTER_FILES 15
#define COUNTERS_ALL ((1 << COUNTER_FILES) - 1)
