#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/proc.h"
#include "base/remove_tree.h"
#include "cli/command.h"
#include "control/guardian/release_all.h"
#include "event/notice.h"
#include "trace/rundir.h"

#define GUARDIAN_PATIENCE_NS (2 * SECOND)

/* A guardian that is still at work is given the time to finish. */
static void await_guardian(struct identity guardian)
{
	int64_t until_ns = clock_now_ns() + GUARDIAN_PATIENCE_NS;

	while (proc_signal_if(guardian.pid, guardian.started, SIGCONT) == 0 &&
	       clock_now_ns() < until_ns)
		clock_sleep(10 * MS);
	proc_signal_if(guardian.pid, guardian.started, SIGKILL);
}

static int release(const struct held_record *held, const char *name)
{
	int ended, error;

	/* One that was killed a moment ago may still be on its way out. */
	for (int waited = 0; proc_lives(held->owner.pid, held->owner.started); waited++) {
		if (waited == 30)
			return log_fail(
				-EBUSY,
				"%s is still running, as process %d; end it with Ctrl-C or kill",
				name, held->owner.pid);
		clock_sleep(10 * MS);
	}
	await_guardian(held->guardian);
	release_all(held);
	ended = release_by_killing(held);
	error = release_cgroups_and_pins(held);
	if (ended > 0)
		log_line("ended %d process%s that the run had left", ended, ended == 1 ? "" : "es");
	return error < 0 ? log_fail(error, "can't remove a cgroup of the run: %s", strerror(-error))
			 : 0;
}

/* Returns 1 if there was anything to release. */
static int release_recorded(int directory, const char *name)
{
	struct held_record held;
	int error = held_record_load(&held, directory);

	if (error == 0)
		error = release(&held, name);
	held_record_free(&held);
	if (error < 0 && error != -ENOENT)
		return error;
	return unlinkat(directory, HELD_RECORD_FILE, 0) == 0;
}

/* Returns 1 if the trace had no end. */
static int mend(int directory, const char *name)
{
	struct rundir *rundir;
	struct event end;
	bool had_end;
	int error = rundir_resume(directory, NULL, NULL, &rundir);

	if (error == -ENOENT)
		return 0;
	if (error == -EBUSY)
		return log_fail(error, "%s is still being written; end its run first", name);
	if (error < 0)
		return log_fail(error, "can't mend the trace of %s: %s", name,
				error == -EBADMSG
					? "it is damaged before its end, so it is left as it is"
					: strerror(-error));
	end = *rundir_last(rundir);
	had_end = end.type == EVENT_END;
	if (end.time_ns == 0)
		event_stamp(&end);
	if (!had_end)
		rundir_write(rundir, &(struct event){end.time_ns, end.wall_ns, EVENT_END,
						     NO_COLLECTOR, .end = {END_RECOVERED}});
	error = rundir_close(rundir, NULL);
	return error < 0 ? log_fail(error, "can't write to %s: %s", name, strerror(-error))
			 : !had_end;
}

static bool is_run(int directory)
{
	for (const char *const *part = (const char *const[]){"trace", "run.json", "snapshots",
							     HELD_RECORD_FILE, NULL};
	     *part; part++)
		if (faccessat(directory, *part, F_OK, 0) == 0)
			return true;
	return false;
}

static int recover(const struct arguments *arguments)
{
	const char *name = arguments->operands.items[0];
	AUTO_CLOSE int directory = open(name, O_DIRECTORY | O_CLOEXEC);
	int released, mended;

	if (directory < 0)
		return log_fail(EXIT_FAILURE, "can't open the run %s: %s", name, strerror(errno));
	if (!is_run(directory))
		return log_fail(EXIT_SUCCESS, "%s holds no run, so there is nothing to recover",
				name);
	released = release_recorded(directory, name);
	mended = released < 0 ? released : mend(directory, name);
	if (mended < 0)
		return EXIT_FAILURE;
	unlinkat(directory, "control.sock", 0);
	remove_tree(directory, "snapshots/.saving");

	log_line(released || mended ? "%s is recovered: nothing is held, and its trace is whole"
				    : "%s needs no recovery",
		 name);
	return EXIT_SUCCESS;
}

static const struct command command = {
	.name = "recover",
	.order = 40,
	.usage = "RUN",
	.summary = "release what a killed run left held, and mend its trace",
	.description = "Resumes, thaws and ends whatever a run left behind when both lockstep and "
		       "its guardian "
		       "were killed. Then cuts the trace back to its last whole packet, and writes "
		       "run.json from it. "
		       "It succeeds when there is nothing to do.",
	.examples = "sudo lockstep recover build1",
	.operands_least = 1,
	.operands_most = 1,
	.main = recover,
};
COMMAND(command);
