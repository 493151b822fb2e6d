#include "run/trials/leftovers.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/proc.h"
#include "base/text.h"

#define GRACE_S 5
#define NAMED_MAX 5

struct sweep {
	ARRAY(struct leftover {
		pid_t pid;
		struct proc_stat stat;
	})
	found;
};

/* lockstep's own helpers end by themselves, once they have passed on the output and tidied up. */
static enum walk note(void *context, pid_t pid)
{
	struct sweep *sweep = context;
	struct proc_stat stat;

	if (pid == getpid())
		return WALK_CHILDREN;
	if (proc_stat(pid, &stat) < 0 || text_starts_with(stat.name, "lstep-"))
		return WALK_SKIP;
	ARRAY_ADD(sweep->found, {pid, stat});
	return WALK_CHILDREN;
}

/*
 * Returns how many there were, and adds their names. All are found before any is signalled, since a
 * child moves in the tree when its parent dies.
 */
static size_t signal_all(int signal, struct buffer *names)
{
	struct sweep sweep = {0};
	size_t count = 0;

	proc_walk(getpid(), &(struct proc_walker){note, NULL, &sweep});
	ARRAY_EACH (each, sweep.found) {
		AUTO_CLOSE int pidfd = proc_pidfd(each->pid);
		struct proc_stat now;

		/* One whose first thread has ended looks like a zombie, so those are signalled too.
		 */
		if (pidfd < 0 || proc_stat(each->pid, &now) < 0 ||
		    now.started != each->stat.started)
			continue;
		proc_signal(pidfd, signal);
		proc_signal(pidfd, signal ? SIGCONT : 0);
		if (names && count < NAMED_MAX) {
			buffer_add_text(names, count ? ", " : "");
			text_add_printable(names, now.name, strlen(now.name));
		}
		count++;
	}
	if (names && count > NAMED_MAX)
		buffer_printf(names, " and %zu more", count - NAMED_MAX);
	free(sweep.found.at);
	return count;
}

struct reaping {
	const pid_t *spared;
	bool has_reaped, has_living;
};

static enum walk reap(void *context, pid_t pid)
{
	struct reaping *reaping = context;

	if (pid == getpid())
		return WALK_CHILDREN;
	for (const pid_t *spared = reaping->spared; spared && *spared; spared++)
		if (*spared == pid)
			return WALK_SKIP;
	if (waitpid(pid, NULL, WNOHANG) == pid)
		reaping->has_reaped = true;
	else
		reaping->has_living = true;
	return WALK_SKIP;
}

/* The list is read again after a child has ended, since that has handed its own children over. */
static bool has_children(const pid_t *spared)
{
	struct reaping reaping;

	do {
		reaping = (struct reaping){.spared = spared};
		proc_walk(getpid(), &(struct proc_walker){reap, NULL, &reaping});
	} while (reaping.has_reaped);
	return reaping.has_living;
}

/* Repeats the signal for those forked meanwhile. Returns whether all have ended within the grace.
 */
static bool await_end(int signal, const pid_t *spared)
{
	int64_t until_ns = clock_now_ns() + GRACE_S * SECOND;

	for (; has_children(spared); clock_sleep(5 * MS)) {
		if (clock_now_ns() >= until_ns)
			return false;
		if (signal)
			signal_all(signal, NULL);
	}
	return true;
}

bool leftovers_end(const char *case_name, const pid_t *spared)
{
	AUTO_BUFFER struct buffer left = {0}, stubborn = {0}, survivors = {0};

	if (!has_children(spared))
		return false;
	if (signal_all(SIGTERM, &left) > 0 && case_name)
		log_line("the case %s left %s running: sent SIGTERM, with SIGKILL to follow in %d "
			 "s; start "
			 "a server with --service, and in --prepare what is to outlive a trial",
			 case_name, left.data, GRACE_S);
	if (await_end(0, spared) || signal_all(SIGKILL, &stubborn) == 0)
		return true;
	log_line("%s still ran after %d s: sent SIGKILL", stubborn.data, GRACE_S);
	if (!await_end(SIGKILL, spared) && signal_all(0, &survivors) > 0)
		log_line("can't end %s, which may disturb the later trials", survivors.data);
	return true;
}
