#include "preset/cgroup_files.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "preset/sysfs.h"

#define TICKS 100 /* USER_HZ */
#define IO_BYTES "blkio.throttle.io_service_bytes_recursive"
#define IO_REQUESTS "blkio.throttle.io_serviced_recursive"

/* clang-format off */
#define PRESSURE(resource, extent) \
	{{"pressure", resource "_" extent, "s", KIND_TOTAL}, .v2 = {resource ".pressure", extent, 1e6}}

const struct cgroup_counter cgroup_counters[] = {
	{{"cpu", "usage", "s", KIND_TOTAL}, {"cpu.stat", "usage_usec", 1e6},
	 "cpuacct", {"cpuacct.usage", NULL, 1e9}, OF_NO_LIMIT},
	{{"cpu", "user", "s", KIND_TOTAL}, {"cpu.stat", "user_usec", 1e6},
	 "cpuacct", {"cpuacct.stat", "user", TICKS}, OF_NO_LIMIT},
	{{"cpu", "system", "s", KIND_TOTAL}, {"cpu.stat", "system_usec", 1e6},
	 "cpuacct", {"cpuacct.stat", "system", TICKS}, OF_NO_LIMIT},
	{{"cpu", "periods", "", KIND_TOTAL}, {"cpu.stat", "nr_periods", 1},
	 "cpu", {"cpu.stat", "nr_periods", 1}, OF_CPU_LIMIT},
	{{"cpu", "throttled_periods", "", KIND_TOTAL}, {"cpu.stat", "nr_throttled", 1},
	 "cpu", {"cpu.stat", "nr_throttled", 1}, OF_CPU_LIMIT},
	{{"cpu", "throttled", "s", KIND_TOTAL}, {"cpu.stat", "throttled_usec", 1e6},
	 "cpu", {"cpu.stat", "throttled_time", 1e9}, OF_CPU_LIMIT},
	{{"memory", "current", "B", KIND_GAUGE}, {"memory.current", NULL, 1},
	 "memory", {"memory.usage_in_bytes", NULL, 1}, OF_NO_LIMIT},
	{{"memory", "peak", "B", KIND_GAUGE}, {"memory.peak", NULL, 1},
	 "memory", {"memory.max_usage_in_bytes", NULL, 1}, OF_NO_LIMIT},
	{{"memory", "anon", "B", KIND_GAUGE}, {"memory.stat", "anon", 1},
	 "memory", {"memory.stat", "total_rss", 1}, OF_NO_LIMIT},
	{{"memory", "file", "B", KIND_GAUGE}, {"memory.stat", "file", 1},
	 "memory", {"memory.stat", "total_cache", 1}, OF_NO_LIMIT},
	{{"memory", "swap", "B", KIND_GAUGE}, {"memory.swap.current", NULL, 1},
	 "memory", {"memory.stat", "total_swap", 1}, OF_NO_LIMIT},
	{{"memory", "faults", "", KIND_TOTAL}, {"memory.stat", "pgfault", 1},
	 "memory", {"memory.stat", "total_pgfault", 1}, OF_NO_LIMIT},
	{{"memory", "major_faults", "", KIND_TOTAL}, {"memory.stat", "pgmajfault", 1},
	 "memory", {"memory.stat", "total_pgmajfault", 1}, OF_NO_LIMIT},
	{{"memory", "oom_kills", "", KIND_TOTAL}, {"memory.events", "oom_kill", 1},
	 "memory", {"memory.oom_control", "oom_kill", 1}, OF_NO_LIMIT},
	{{"memory", "refaults", "", KIND_TOTAL}, {"memory.stat", "workingset_refault_file", 1},
	 "memory", {"memory.stat", "total_workingset_refault_file", 1}, OF_NO_LIMIT},
	{{"memory", "limit_hits", "", KIND_TOTAL}, {"memory.events", "max", 1},
	 "memory", {"memory.failcnt", NULL, 1}, OF_MEMORY_LIMIT},
	{{"memory", "high_hits", "", KIND_TOTAL}, {"memory.events", "high", 1},
	 .limit = OF_MEMORY_LIMIT},
	{{"io", "read_bytes", "B", KIND_TOTAL}, {"io.stat", " rbytes=", 1},
	 "blkio", {IO_BYTES, " Read ", 1}, OF_NO_LIMIT},
	{{"io", "write_bytes", "B", KIND_TOTAL}, {"io.stat", " wbytes=", 1}, .limit = OF_NO_LIMIT},
	{{"io", "reads", "", KIND_TOTAL}, {"io.stat", " rios=", 1},
	 "blkio", {IO_REQUESTS, " Read ", 1}, OF_NO_LIMIT},
	{{"io", "writes", "", KIND_TOTAL}, {"io.stat", " wios=", 1}, .limit = OF_NO_LIMIT},
	/* Version 1 charges to nobody what the kernel writes back from the page cache. */
	{{"io", "sync_write_bytes", "B", KIND_TOTAL},
	 .controller = "blkio", {IO_BYTES, " Write ", 1}, OF_NO_LIMIT},
	{{"io", "sync_writes", "", KIND_TOTAL},
	 .controller = "blkio", {IO_REQUESTS, " Write ", 1}, OF_NO_LIMIT},
	PRESSURE("cpu", "some"), PRESSURE("cpu", "full"),
	PRESSURE("memory", "some"), PRESSURE("memory", "full"),
	PRESSURE("io", "some"), PRESSURE("io", "full"),
	{.controller = NULL},
};
/* clang-format on */

static double number_at(const char *text)
{
	char *end;
	double number = (double)strtoull(text, &end, 10);

	return end > text ? number : NAN;
}

/* A request to such a device, as LVM's and RAID's are, is counted again at those below it. */
static bool is_stacked(const char *line)
{
	AUTO_FREE char *device = xasprintf("/sys/dev/block/%.*s", (int)strcspn(line, " "), line);
	AUTO_STRINGS struct strings below = {0};

	sysfs_find(device, "slaves/*", &below);
	return below.count > 0;
}

static double sum_of_devices(const struct cgroup_file *file, char *lines)
{
	double sum = 0;

	/* In version 1, some kernels count only under a throttling rule, and otherwise show 0. */
	if (text_starts_with(lines, "Total 0") || strstr(lines, "\nTotal 0"))
		return NAN;
	for (const char *line; (line = strsep(&lines, "\n"));) {
		const char *found = strstr(line, file->key);

		if (found && !is_stacked(line))
			sum += number_at(found + strlen(file->key));
	}
	return sum;
}

/* "usage_usec 12", or "some avg10=0.00 avg60=0.00 avg300=0.00 total=12". */
static double value_of_key(const char *key, char *lines)
{
	for (char *line; (line = strsep(&lines, "\n"));)
		if (strcmp(strsep(&line, " "), key) == 0 && line)
			return number_at(strchr(line, '=') ? strrchr(line, '=') + 1 : line);
	return NAN;
}

double cgroup_file_value(const struct cgroup_file *file, const char *text)
{
	AUTO_FREE char *lines = xstrdup(text);

	if (!file->key)
		return number_at(text) / file->steps;
	return (*file->key == ' ' ? sum_of_devices(file, lines) : value_of_key(file->key, lines)) /
	       file->steps;
}
