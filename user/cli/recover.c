#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/proc.h"
#include "base/remove_tree.h"
#include "base/safe_open.h"
#include "cli/command.h"
#include "control/guardian/release_all.h"
#include "event/notice.h"
#include "trace/rundir.h"

#define GUARDIAN_PATIENCE_NS (2 * SECOND)
#define EARLIER_SUMMARY "run.json.before"

enum mending {
	NEEDED_NOTHING,
	MENDED,
	HAS_LOSSES
};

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

static bool had_finished(int directory)
{
	AUTO_CLOSE int fd = safe_open_beneath(directory, "run.json", O_RDONLY | O_NONBLOCK);
	json_auto_t *summary = fd < 0 ? NULL : json_loadfd(fd, 0, NULL);

	return json_object_get(summary, "ending");
}

static void add_end(struct rundir *rundir, bool was_cut_short)
{
	struct event last = *rundir_last(rundir);

	if (last.time_ns == 0)
		event_stamp(&last);
	if (was_cut_short)
		rundir_write(rundir,
			     &(struct event){last.time_ns, last.wall_ns, EVENT_NOTICE, NO_COLLECTOR,
					     .text = "the rest of this trace is lost"});
	rundir_write(rundir, &(struct event){last.time_ns, last.wall_ns, EVENT_END, NO_COLLECTOR,
					     .end = {END_RECOVERED}});
}

static void tell_damage(const char *name, struct rundir_damage damage, bool was_cut_short)
{
	if (damage.torn_bytes > 0)
		log_line("cut off a torn tail of %" PRId64 " bytes", damage.torn_bytes);
	if (was_cut_short)
		log_line("%s had finished, but its trace has lost its end; if this is a copy, copy "
			 "it again",
			 name);
	if (damage.places > 0)
		log_line("the trace of %s is damaged in %" PRId64 " place%s, of %" PRId64
			 " bytes in all; those stay in the file, and readers step over them",
			 name, damage.places, damage.places == 1 ? "" : "s", damage.bytes);
}

/* Returns an enum mending, or a negative errno. */
static int mend(int directory, const char *name)
{
	struct rundir *rundir;
	struct rundir_damage damage;
	bool had_end, was_cut_short, has_losses;
	int error = rundir_resume(directory, NULL, NULL, &rundir);

	if (error == -ENOENT)
		return NEEDED_NOTHING;
	if (error == -EBUSY)
		return log_fail(error, "%s is still being written; end its run first", name);
	if (error < 0)
		return log_fail(
			error, "can't mend the trace of %s: %s", name,
			error == -EBADMSG ? "it is not a file"
			: error == -ELOOP
				? "it is reached through a link, which recover does not follow"
				: strerror(-error));
	damage = rundir_damage(rundir);
	had_end = rundir_last(rundir)->type == EVENT_END;
	was_cut_short = !had_end && had_finished(directory);
	has_losses = was_cut_short || damage.places > 0;
	tell_damage(name, damage, was_cut_short);
	/* Keep the old summary: it may describe parts of the run that the trace has lost. */
	if (has_losses && linkat(directory, "run.json", directory, EARLIER_SUMMARY, 0) == 0)
		log_line("its run.json is kept as " EARLIER_SUMMARY);
	if (!had_end)
		add_end(rundir, was_cut_short);
	error = rundir_close(rundir, NULL);
	if (error < 0)
		return log_fail(error, "can't write to %s: %s", name, strerror(-error));
	return has_losses                          ? HAS_LOSSES
	       : !had_end || damage.torn_bytes > 0 ? MENDED
						   : NEEDED_NOTHING;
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
	AUTO_CLOSE int directory = safe_open_to_change(name);
	int released, mended;

	if (directory < 0)
		return log_fail(EXIT_FAILURE, "can't open the run %s: %s", name,
				strerror(-directory));
	if (!is_run(directory))
		return log_fail(EXIT_SUCCESS, "%s holds no run, so there is nothing to recover",
				name);
	released = release_recorded(directory, name);
	mended = released < 0 ? released : mend(directory, name);
	if (mended < 0)
		return EXIT_FAILURE;
	unlinkat(directory, "control.sock", 0);
	remove_tree(directory, "snapshots/.saving");

	if (mended == HAS_LOSSES)
		log_line("%s is recovered in part: nothing is held, and run.json sums up what is "
			 "left",
			 name);
	else if (released || mended == MENDED)
		log_line("%s is recovered: nothing is held, and its trace is whole", name);
	else
		log_line("%s needs no recovery", name);
	return EXIT_SUCCESS;
}

static const struct command command = {
	.name = "recover",
	.order = 40,
	.usage = "RUN",
	.summary = "release what a killed run left held, and mend its trace",
	.description = "Resumes, thaws and ends whatever a run left behind when both lockstep and "
		       "its guardian were killed. Then cuts a torn tail off the trace, steps over "
		       "any other damage, and writes run.json from what is left. It succeeds when "
		       "there is nothing to do.",
	.examples = "sudo lockstep recover build1",
	.operands_least = 1,
	.operands_most = 1,
	.main = recover,
};
COMMAND(command);
