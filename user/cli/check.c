#include <stdlib.h>
#include <sys/utsname.h>

#include "base/cgroup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "cli/command.h"
#include "control/drive/drive.h"
#include "control/observe/observer.h"
#include "control/process/boost.h"
#include "control/timing/stay_awake.h"

static void print(const char *what, bool works, const char *remark)
{
	printf("%-16s%s%s%s\n", what, works ? "yes" : "no", *remark ? ": " : "", remark);
}

static bool try_observer(const char *what, enum observe_method method, enum hook hook)
{
	AUTO_STRINGS struct strings names = {0};
	AUTO_BUFFER struct buffer why = {0};
	struct observer *observer = NULL;
	bool works;

	strings_add(&names, "check");
	works = observer_open(method, hook, &names, &why, &observer) == 0;
	observer_close(observer);
	print(what, works, buffer_text(&why));
	return works;
}

static enum hook try_hooks(void)
{
	enum hook best = HOOK_AUTO;

	for (enum hook hook = HOOK_FENTRY; hook < HOOKS; hook++) {
		AUTO_FREE char *what = xasprintf("hook %s", hook_name(hook));

		if (try_observer(what, OBSERVE_EBPF, hook) && best == HOOK_AUTO)
			best = hook;
	}
	return best;
}

static void check_freezer(void)
{
	int version;
	AUTO_FREE char *path = cgroup_of(getpid(), &version);
	bool writable = path && access(path, W_OK) == 0;
	AUTO_FREE char *remark =
		!path ? xstrdup("no cgroup freezer is mounted")
		      : xasprintf("cgroup v%d%s", version,
				  !writable ? ", which this user can't write to"
				  : version == 2 && cgroup_is_systemds(path)
					  ? ", best under systemd-run --scope -p Delegate=yes"
					  : "");

	print("freezer", writable, remark);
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

	(void)arguments;
	uname(&system);
	printf("%-16s%s %s, %ld CPUs\n", "kernel", system.release, system.machine,
	       sysconf(_SC_NPROCESSORS_ONLN));
	print("root", geteuid() == 0, "");
	best = try_hooks();
	inotify = try_observer("inotify", OBSERVE_INOTIFY, HOOK_AUTO);
	check_freezer();
	print("gate", gate_is_supported(), "");
	print("child lists", access("/proc/thread-self/children", R_OK) == 0, "");
	check_scheduling();
	check_clock();
	if (best != HOOK_AUTO)
		printf("\nlockstep run would use eBPF with the %s hook.\n", hook_name(best));
	else
		printf("\nlockstep run %s.\n", inotify ? "would use inotify" : "can't work here");
	return best != HOOK_AUTO || inotify ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command command = {
	.name = "check",
	.order = 20,
	.usage = "",
	.summary = "show what this machine allows, and which hook would be used",
	.description = "Tries each eBPF hook by attaching it, and looks at the freezer, the gate, "
		       "real-time "
		       "priority and the clock. It leaves nothing behind. Run it as the user who "
		       "will run lockstep.",
	.examples = "sudo lockstep check",
	.main = check,
};
COMMAND(command);
