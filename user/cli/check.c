#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/cgroup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/proc.h"
#include "base/units.h"
#include "cli/command.h"
#include "control/collector/channels.h"
#include "control/drive/drive.h"
#include "control/observe/observer.h"
#include "control/process/boost.h"
#include "control/timing/stay_awake.h"

/* A write is timed as it happens, or a moment later. */
#define WRITE_PATIENCE_NS SECOND

static void print(const char *what, bool works, const char *remark)
{
	printf("%-16s%s%s%s\n", what, works ? "yes" : "no", *remark ? ": " : "", remark);
}

static void note_write(void *time_ns, const struct observation *write)
{
	*(int64_t *)time_ns = write->time_ns;
}

/* Has a child write to a pty, as a collector does. Returns why that was not timed, or NULL. */
static const char *time_a_write(struct observer *observer, const struct channels *channels)
{
	int writer = channels->writers[STREAM_SAMPLES];
	int64_t began_ns = clock_now_ns(), written_ns = NEVER;
	int error = observer_add(observer, 0, writer, NULL);
	pid_t child;

	if (error < 0)
		return strerror(-error);
	child = fork();
	if (child < 0)
		return strerror(errno);
	if (child == 0)
		_exit(write(writer, "\n", 1) != 1);
	waitpid(child, NULL, 0);
	for (int64_t until_ns = clock_now_ns() + WRITE_PATIENCE_NS;
	     written_ns == NEVER && clock_now_ns() < until_ns; clock_sleep(MS))
		observer_drain(observer, note_write, &written_ns);
	if (written_ns == NEVER)
		return "it does not see a write";
	return written_ns < began_ns || written_ns > clock_now_ns()
		       ? "its timestamps are not on this process's clock"
		       : NULL;
}

static const char *try_write(struct observer *observer)
{
	struct collector_spec spec = {
		.name = "check", .samples_on_stdout = true, .samples_on_stderr = true};
	struct channels channels;
	const char *trouble = channels_open(&channels, &spec) < 0
				      ? "there is no pty for a collector"
				      : time_a_write(observer, &channels);

	channels_close(&channels);
	return trouble;
}

static bool try_observer(const char *what, enum observe_method method, enum hook hook)
{
	AUTO_STRINGS struct strings names = {0};
	AUTO_BUFFER struct buffer why = {0};
	struct observer *observer = NULL;
	const char *trouble;

	strings_add(&names, "check");
	trouble = observer_open(method, hook, &names, &why, &observer) < 0 ? buffer_text(&why)
									   : try_write(observer);
	observer_close(observer);
	print(what, !trouble, trouble ?: "");
	return !trouble;
}

static enum hook try_hooks(void)
{
	enum hook best = HOOK_AUTO;

	for (const enum hook *hook = hooks_best_first(); *hook != HOOK_AUTO; hook++) {
		AUTO_FREE char *what = xasprintf("hook %s", hook_name(*hook));

		if (try_observer(what, OBSERVE_EBPF, *hook) && best == HOOK_AUTO)
			best = *hook;
	}
	return best;
}

static pid_t start_idle_child(void)
{
	pid_t parent = getpid(), child = fork();

	if (child != 0)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == parent)
		pause();
	_exit(0);
}

static int freeze_in(const char *path, pid_t child)
{
	int version;
	AUTO_CLOSE int freezer = cgroup_open_freezer(path, &version);
	int error = freezer < 0 ? freezer : cgroup_enter(path, child);

	return error < 0 ? error : cgroup_freeze(freezer, version, true);
}

/* Blocks signals, so that none ends this process before it has removed its cgroup. */
static int try_freezer(const char *parent, pid_t child)
{
	AUTO_FREE char *path = xasprintf("%s/lockstep-%d-check", parent, getpid());
	sigset_t all, before;
	int error;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	error = mkdir(path, 0755) < 0 ? -errno : freeze_in(path, child);
	cgroup_dissolve(path);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return error;
}

static void check_freezer(pid_t child)
{
	int version;
	AUTO_FREE char *path = cgroup_of(getpid(), &version);
	int error = !path ? -ENOENT : child < 0 ? -EAGAIN : try_freezer(path, child);
	AUTO_BUFFER struct buffer remark = {0};

	if (!path)
		buffer_add_text(&remark, "no cgroup freezer is mounted");
	else
		buffer_printf(&remark, "cgroup v%d", version);
	if (error == -EACCES)
		buffer_add_text(&remark, ", which this user can't write to");
	else if (path && error < 0)
		buffer_printf(&remark, ": %s", strerror(-error));
	else if (path && version == 2 && cgroup_is_systemds(path))
		buffer_add_text(&remark, ", best under systemd-run --scope -p Delegate=yes");
	print("freezer", error == 0, remark.data);
}

static enum walk forget_if_found(void *sought, pid_t pid)
{
	if (pid == *(pid_t *)sought)
		*(pid_t *)sought = 0;
	return WALK_CHILDREN;
}

static void check_child_lists(pid_t child)
{
	proc_walk(getpid(), &(struct proc_walker){forget_if_found, NULL, &child});
	print("child lists", child == 0, "");
}

static void check_sharing(void)
{
	AUTO_BUFFER struct buffer why = {0};
	struct mount_needs needs = {0};
	struct share share = {0};
	struct copies *copies;

	mount_needs_add(&needs, ".");
	share_open(&share, COUNTERS_ALL);
	copies = copies_new(&share, COUNTERS_ALL, &needs, &why);
	print("shared reading", copies != NULL, buffer_text(&why));
	copies_free(copies);
	share_close(&share);
	strings_free(&needs.paths);
}

static void check_scheduling(void)
{
	AUTO_CLOSE int awake = stay_awake_open();
	int error = boost_self(PRIORITY_TIMING);

	boost_self(0);
	print("real-time", error == 0, error == 0 ? "" : "load will add skew");
	print("stay-awake", awake >= 0, awake >= 0 ? "" : "an idle machine may wake late");
}

static void check_clock(void)
{
	int64_t error_ns = clock_error_ns();
	AUTO_FREE char *remark = error_ns == NO_DURATION
					 ? xstrdup("this matters only between hosts")
					 : xasprintf("to about %s", units_measured(error_ns).text);

	print("clock in sync", error_ns != NO_DURATION, remark);
}

static int check(const struct arguments *arguments)
{
	struct utsname system;
	enum hook best;
	bool inotify;
	pid_t child;

	(void)arguments;
	uname(&system);
	printf("%-16s%s %s, %ld CPUs\n", "kernel", system.release, system.machine,
	       sysconf(_SC_NPROCESSORS_ONLN));
	print("root", geteuid() == 0, "");
	print("pidfds", proc_has_pidfds(), "");
	if (!proc_has_pidfds()) {
		puts("\nlockstep run can't work here. Runs that were made elsewhere can be read.");
		return EXIT_FAILURE;
	}
	best = try_hooks();
	inotify = try_observer("inotify", OBSERVE_INOTIFY, HOOK_AUTO);
	child = start_idle_child();
	check_freezer(child);
	print("gate", gate_is_supported(), "");
	check_child_lists(child);
	if (child > 0 && kill(child, SIGKILL) == 0)
		waitpid(child, NULL, 0);
	check_sharing();
	check_scheduling();
	check_clock();
	if (best != HOOK_AUTO)
		printf("\nlockstep run would use eBPF with the %s hook.\n", hook_name(best));
	else
		printf("\nlockstep run %s.\n", inotify ? "would use inotify" : "can't work here");
	if (best == HOOK_SYSCALL)
		puts("That slows every system call, so beside a workload it would use inotify.");
	return best != HOOK_AUTO || inotify ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command command = {
	.name = "check",
	.order = 20,
	.usage = "",
	.summary = "show what this machine allows, and which hook would be used",
	.description =
		"Times a write with each eBPF hook and with inotify, freezes a child, installs "
		"a gate, makes the copies for a shared reading, takes real-time priority, and "
		"looks at the clock. It leaves nothing "
		"behind. Run it as the user who "
		"will run lockstep.",
	.examples = "sudo lockstep check",
	.main = check,
};
COMMAND(command);
