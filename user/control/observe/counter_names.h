/* Tells the eBPF program which files hold counters. */
#pragma once

#include "control/observe/observer.h"

/* The files whose reads the fsnotify tracepoint sees, after counter_names_watch(). */
#define COUNTERS_WATCHED                                                                      \
	(COUNTER_STAT | COUNTER_UPTIME | COUNTER_VMSTAT | COUNTER_MEMINFO | COUNTER_LOADAVG | \
	 COUNTER_DISKSTATS | COUNTER_DISK | COUNTER_PRESSURE | COUNTER_INTERRUPTS)

/* Fills the map lockstep_names. */
int counter_names_store(int map);
/* The kernel calls fsnotify only for a file that has a watch. */
void counter_names_watch(int inotify);
