#include "control/process/boost.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"

#define OVERRUNS_ALLOWED 3
#define BOOSTS_FORFEITED 100

static int set_policy(pid_t tid, int policy, int priority)
{
	struct sched_param param = {priority};

	if (sched_setscheduler(tid, policy, &param) == 0)
		return 0;
	/* Without CAP_SYS_NICE, this flag can't be cleared once it is set. */
	return errno == EPERM && sched_setscheduler(tid, policy | SCHED_RESET_ON_FORK, &param) == 0
		       ? 0
		       : -errno;
}

int boost_self(int priority)
{
	return set_policy(0, priority ? SCHED_FIFO | SCHED_RESET_ON_FORK : SCHED_OTHER, priority);
}

static bool is_boosted(pid_t tid)
{
	struct sched_param param;

	return sched_getparam(tid, &param) == 0 && param.sched_priority >= PRIORITY_SCANNING &&
	       param.sched_priority <= PRIORITY_BOOSTED;
}

/*
 * A script samples in its children, so they inherit the priority. The children of a workload or an
 * attached process must not.
 */
static int policy_for(const struct process_tree *tree)
{
	return SCHED_FIFO | (tree->is_launched && !tree->leader_only ? 0 : SCHED_RESET_ON_FORK);
}

static const struct thread_settings *find_settings(const struct own_settings *settings, pid_t tid)
{
	for (int i = 0; settings && i < settings->count; i++)
		if (settings->threads[i].tid == tid)
			return &settings->threads[i];
	return NULL;
}

struct slack_path {
	char text[48];
};

static struct slack_path slack_path(pid_t tid)
{
	struct slack_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%d/timerslack_ns", tid);
	return path;
}

void boost_note_settings(struct own_settings *settings, const struct process_tree *tree)
{
	struct own_settings noted = {.count = 0};

	for (int i = 0; i < tree->thread_count; i++) {
		pid_t tid = tree->threads[i];
		const struct thread_settings *earlier = find_settings(settings, tid);
		char slack[24];

		if (!is_boosted(tid)) {
			file_read_small(slack_path(tid).text, slack, sizeof(slack));
			noted.threads[noted.count++] = (struct thread_settings){
				tid, sched_getscheduler(tid) == (SCHED_OTHER | SCHED_RESET_ON_FORK),
				strtoll(slack, NULL, 10)};
		} else if (earlier) {
			noted.threads[noted.count++] = *earlier;
		}
	}
	*settings = noted;
}

bool boost_begin(struct boost *boost, const struct process_tree *tree)
{
	if (boost->forfeited > 0) {
		boost->forfeited--;
		return false;
	}
	boost->cpu_ns = process_tree_cpu_ns(tree);
	if (!tree->is_launched)
		boost_note_settings(&boost->settings, tree);
	for (int i = 0; i < tree->thread_count; i++)
		if ((sched_getscheduler(tree->threads[i]) & ~SCHED_RESET_ON_FORK) == SCHED_OTHER ||
		    is_boosted(tree->threads[i]))
			set_policy(tree->threads[i], policy_for(tree), PRIORITY_BOOSTED);
	return tree->thread_count > 0;
}

void boost_ease(const struct process_tree *tree, enum priority priority)
{
	for (int i = 0; i < tree->thread_count; i++)
		if (is_boosted(tree->threads[i]))
			set_policy(tree->threads[i], policy_for(tree), (int)priority);
}

void boost_undo(void *context, pid_t tid)
{
	(void)context;
	boost_restore(NULL, tid);
}

void boost_restore(void *settings, pid_t tid)
{
	const struct thread_settings *own = find_settings(settings, tid);
	char slack[24];

	if (!is_boosted(tid))
		return;
	set_policy(tid, SCHED_OTHER | (own && own->resets_on_fork ? SCHED_RESET_ON_FORK : 0), 0);
	if (!own || own->slack_ns <= 0)
		return;
	snprintf(slack, sizeof(slack), "%" PRId64, own->slack_ns);
	file_write_small(slack_path(tid).text, slack);
}

bool boost_end(struct boost *boost, struct process_tree *tree, int64_t budget_ns)
{
	process_tree_scan(tree, boost_restore, &boost->settings);
	boost->overruns = process_tree_cpu_ns(tree) - boost->cpu_ns > budget_ns * 9 / 10
				  ? boost->overruns + 1
				  : 0;
	if (boost->overruns < OVERRUNS_ALLOWED)
		return false;
	boost->forfeited = BOOSTS_FORFEITED;
	return true;
}
