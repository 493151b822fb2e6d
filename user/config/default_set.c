#include "config/default_set.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "base/proc.h"
#include "base/shell.h"
#include "control/observe/libbpf.h"
#include "event/event.h"
#include "preset/device.h"
#include "preset/preset.h"
#include "preset/sysfs.h"

#define NO_SENSORS "no such sensors"
#define NO_WORKLOAD "no workload"
#define FOLLOWED "eBPF follows every process"
#define NOT_INSTALLED "not installed"

/* A GPU's driver takes a second or two to load. */
#define TRIAL_PATIENCE_MS 3000
/* The longest that a workload waits for collectors that the user didn't ask for. */
#define LOCK_PATIENCE_NS(interval_ns) (4 * (interval_ns) + SECOND)

/* Runs a command once, unseen. Returns why its tool can't be used, or NULL. */
static const char *try_command(const char *line)
{
	AUTO_STRINGS struct strings argv = {0};
	AUTO_FREE char *path = NULL;
	AUTO_CLOSE int pidfd = -1;
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t own_group;
	int error, status = -1;
	pid_t pid;

	shell_split(line, &argv);
	path = shell_which(argv.items[0]);
	if (!path)
		return NOT_INSTALLED;
	/* If the caller ignores it, the exit status would be lost. */
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	posix_spawnattr_init(&own_group);
	posix_spawnattr_setflags(&own_group, POSIX_SPAWN_SETPGROUP);
	error = posix_spawn(&pid, path, &actions, &own_group, argv.items, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&own_group);
	if (error)
		return "can't be started";
	pidfd = proc_pidfd(pid);
	if (poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, TRIAL_PATIENCE_MS) == 0) {
		/* It is not waited for: it may be stuck in its driver. */
		kill(-pid, SIGKILL);
		return "hangs when run by itself";
	}
	waitpid(pid, &status, 0);
	return status == 0 ? NULL : "fails when run by itself";
}

static int read_file(void *context, const char *path, struct buffer *out, struct buffer *why)
{
	int error = file_read(AT_FDCWD, path, SAMPLE_BYTES_MAX, out);

	(void)why;
	*(bool *)context |= error == -EACCES;
	return error;
}

/* Opens a source that lockstep reads by itself. Returns why that fails, or NULL. */
static const char *try_source(const char *name, const char *argument, const char *absence)
{
	const struct own_source *source = preset_find(name)->source;
	AUTO_FREE void *state = xcalloc(1, source->state_size);
	AUTO_STRINGS struct strings argv = {0};
	AUTO_BUFFER struct buffer why = {0};
	bool is_denied = false;
	int error;

	strings_add(&argv, name);
	if (argument)
		strings_add(&argv, argument);
	error = source->open(state, &argv, &(struct source_io){&is_denied, .read = read_file},
			     &why);
	source->close(state);
	if (error == -EBUSY)
		return "would wake the disks";
	return error == 0 ? NULL : is_denied && geteuid() != 0 ? "needs root" : absence;
}

static const char *prepare_procfs(const struct config *config, struct collector_config *collector)
{
	static const char *const files[] = {
		"/proc/stat",         "/proc/loadavg",         "/proc/meminfo",
		"/proc/vmstat",       "/proc/diskstats",       "/proc/net/dev",
		"/proc/pressure/cpu", "/proc/pressure/memory", "/proc/pressure/io",
	};
	struct buffer args = {0};
	char start[64];

	(void)config;
	/* A kernel that was booted with psi=0 may have files of pressure that can't be read. */
	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (file_read_small(files[i], start, sizeof(start)) >= 0)
			buffer_printf(&args, "%s%s", args.size ? " " : "", files[i]);
	collector->args = args.data;
	return args.size ? NULL : "/proc is not mounted";
}

static const char *prepare_cgroup(const struct config *config, struct collector_config *collector)
{
	AUTO_FREE char *self = xasprintf("%d", getpid());

	(void)collector;
	return config->workload.count == 0 ? NO_WORKLOAD
					   : try_source("cgroup", self, "none is mounted");
}

/* A kicked pidstat keeps any period, and the start needn't wait for its timer. */
static const char *prepare_pidstat(const struct config *config, struct collector_config *collector)
{
	if (config_wants_tasks(config) && ebpf_can_trace())
		return FOLLOWED;
	if (config->control.hold != HOLD_NONE)
		collector->kick = xstrdup("ALRM");
	/* It starts between barriers, when no copy is fresh. */
	if (config_allows_short_rows(config))
		collector->share = SHARE_NEVER;
	return try_command("pidstat -p SELF");
}

static const char *prepare_counters(const struct config *config, struct collector_config *collector)
{
	struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
					.size = sizeof(event),
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = true};
	AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &event, -1, sched_getcpu(), -1,
					 PERF_FLAG_FD_CLOEXEC);

	(void)config, (void)collector;
	if (fd < 0)
		return errno == EACCES && geteuid() != 0 ? "needs root"
							 : "the kernel refuses its counters";
	return access("/sys/devices/system/cpu/online", R_OK) == 0 ? NULL : "/sys is not mounted";
}

static const char *prepare_rapl(const struct config *config, struct collector_config *collector)
{
	(void)config, (void)collector;
	return try_source("rapl", NULL, NO_SENSORS);
}

static const char *prepare_hwmon(const struct config *config, struct collector_config *collector)
{
	(void)config;
	collector->args = xstrdup("--let-sleep");
	return try_source("hwmon", collector->args, NO_SENSORS);
}

/* nvidia-smi opens every GPU, which wakes it. */
static bool is_nvidia_asleep(void)
{
	AUTO_STRINGS struct strings gpus = {0};
	bool is_denied = false;

	sysfs_find("/sys/bus/pci/drivers/nvidia", "*:*", &gpus);
	for (size_t i = 0; i < gpus.count; i++)
		if (device_is_asleep(&(struct source_io){&is_denied, .read = read_file},
				     gpus.items[i]))
			return true;
	return false;
}

/* Learning its timer would keep the workload waiting, and a GPU averages its figures anyway. */
static const char *prepare_nvidia(const struct config *config, struct collector_config *collector)
{
	AUTO_FREE char *path = shell_which("nvidia-smi");

	collector->passive = true;
	if (!path || is_nvidia_asleep())
		return path ? "would wake a GPU" : NOT_INSTALLED;
	return config_allows_short_rows(config) ? NULL : try_command("nvidia-smi -L");
}

static const struct candidate {
	const char *name;
	/* Sets the keys that it needs. Returns why it is left out, or NULL. */
	const char *(*prepare)(const struct config *config, struct collector_config *collector);
	const char *preset;
} candidates[] = {
	{"procfs", prepare_procfs, "procfs"},
	{"cgroup", prepare_cgroup, "cgroup"},
	{"pidstat", prepare_pidstat, "pidstat"},
	{"perf", prepare_counters, "counters"},
	{"rapl", prepare_rapl, "rapl"},
	{"hwmon", prepare_hwmon, "hwmon"},
	{"nvidia-smi", prepare_nvidia, "nvidia-smi"},
};

/* Whether the machine or the run simply has nothing for it to measure. */
static bool is_usual(const struct candidate *candidate, const char *reason)
{
	return strcmp(reason, NO_SENSORS) == 0 || strcmp(reason, NO_WORKLOAD) == 0 ||
	       strcmp(reason, FOLLOWED) == 0 ||
	       (candidate->prepare == prepare_nvidia && strcmp(reason, NOT_INSTALLED) == 0);
}

static void tell(const char *const *reasons, bool tells_all)
{
	AUTO_BUFFER struct buffer taken = {0}, left = {0};

	for (size_t i = 0; i < COUNT_OF(candidates); i++) {
		if (!reasons[i])
			buffer_printf(&taken, "%s%s", taken.size ? ", " : "", candidates[i].name);
		else if (tells_all || !is_usual(&candidates[i], reasons[i]))
			buffer_printf(&left, "%s%s (%s)",
				      left.size ? ", " : "; left out: ", candidates[i].name,
				      reasons[i]);
	}
	log_line("no collector is named, so these are used: %s%s", taken.data ?: "none",
		 buffer_text(&left));
}

int default_set_add(struct config *config)
{
	const char *reasons[COUNT_OF(candidates)];

	for (size_t i = 0; i < COUNT_OF(candidates); i++) {
		struct collector_config *collector = config_add_collector(config);

		collector->preset = xstrdup(candidates[i].preset);
		reasons[i] = candidates[i].prepare(config, collector);
		if (reasons[i])
			options_free(collector_options,
				     &config->collectors.at[--config->collectors.count]);
		else
			collector->name = xstrdup(candidates[i].name);
	}
	tell(reasons, config->dry_run);
	config->has_default_set = true;
	if (!config->sync.lock_timeout_ns && !config->sync.require_lock)
		config->sync.lock_timeout_ns = LOCK_PATIENCE_NS(config->sync.interval_ns ?: SECOND);
	if (config->collectors.count == 0)
		return log_fail(-ENOENT, "no default collector works here; name one, such as "
					 "vmstat or 'iostat -x 1'");
	return 0;
}
