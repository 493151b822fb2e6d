#include "control/observe/counter_names.h"

#include <bpf/bpf.h>
#include <glob.h>
#include <string.h>
#include <sys/inotify.h>

#include "base/number.h"
#include "lockstep.h"

static const struct {
	enum lockstep_place place;
	enum counter_file file;
	const char *names; /* separated by spaces */
} counters[] = {
	{LOCKSTEP_PROC, COUNTER_STAT, "stat"},
	{LOCKSTEP_PROC, COUNTER_UPTIME, "uptime"},
	{LOCKSTEP_PROC, COUNTER_VMSTAT, "vmstat"},
	{LOCKSTEP_PROC, COUNTER_MEMINFO, "meminfo"},
	{LOCKSTEP_PROC, COUNTER_LOADAVG, "loadavg"},
	{LOCKSTEP_PROC, COUNTER_DISKSTATS, "diskstats"},
	{LOCKSTEP_PROC, COUNTER_INTERRUPTS, "interrupts softirqs"},
	{LOCKSTEP_PROC, COUNTER_OTHER, "schedstat slabinfo buddyinfo zoneinfo swaps"},
	{LOCKSTEP_BELOW_PROC, COUNTER_PROCESS, "stat statm status io schedstat smaps_rollup"},
	{LOCKSTEP_BELOW_PROC, COUNTER_OTHER, "file-nr inode-state dentry-state"},
	{LOCKSTEP_BELOW_PROC | LOCKSTEP_ANY_IN, COUNTER_PRESSURE, "pressure"},
	{LOCKSTEP_BELOW_PROC | LOCKSTEP_ANY_IN, COUNTER_NET, "net rpc"},
	{LOCKSTEP_SYS, COUNTER_DISK, "stat"},
	{LOCKSTEP_SYS, COUNTER_SENSOR, "energy_uj power_now temp scaling_cur_freq"},
	{LOCKSTEP_SYS, COUNTER_OTHER, "meminfo numastat vmstat"},
	{LOCKSTEP_SYS | LOCKSTEP_ANY_IN, COUNTER_SENSOR, "hwmon"},
	{LOCKSTEP_SYS | LOCKSTEP_ANY_IN, COUNTER_NET, "statistics counters hw_counters"},
	{LOCKSTEP_CGROUP, COUNTER_CGROUP,
	 "cpu.stat cpu.pressure cpuacct.stat cpuacct.usage memory.stat memory.current "
	 "memory.events memory.pressure memory.usage_in_bytes io.stat io.pressure "
	 "blkio.throttle.io_serviced pids.current"},
	{LOCKSTEP_ANONYMOUS, COUNTER_PERF, "[perf_event]"},
};

int counter_names_store(int map)
{
	int error = 0;

	for (size_t i = 0; i < COUNT_OF(counters); i++) {
		struct lockstep_counter counter = {counters[i].file,
						   (counters[i].file & COUNTERS_WATCHED) != 0};

		for (const char *at = counters[i].names; *at && error == 0; at += strspn(at, " ")) {
			struct lockstep_name key = {.place = counters[i].place};
			size_t size = key.place & LOCKSTEP_ANY_IN ? LOCKSTEP_DIRECTORY_SIZE
								  : sizeof(key.name);
			size_t length = strcspn(at, " ");

			memcpy(key.name, at, length < size ? length : size - 1);
			error = bpf_map_update_elem(map, &key, &counter, BPF_ANY);
			at += length;
		}
	}
	return error;
}

void counter_names_watch(int inotify)
{
	glob_t disks = {0};

	inotify_add_watch(inotify, "/proc", IN_ACCESS);
	inotify_add_watch(inotify, "/proc/pressure", IN_ACCESS);
	glob("/sys/class/block/*/stat", GLOB_NOSORT, NULL, &disks);
	for (size_t i = 0; i < disks.gl_pathc; i++)
		inotify_add_watch(inotify, disks.gl_pathv[i], IN_ACCESS);
	globfree(&disks);
}
