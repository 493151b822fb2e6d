#include "run/orders.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/memory.h"

/* A tool that takes its kick through sigwait() shows no handler. It has started by then. */
#define HANDLER_PATIENCE_NS SECOND

void actor_init(struct actor *actor, const struct hand *hand, bool may_boost)
{
	const struct collector_spec *spec = hand->spec;

	*actor = (struct actor){
		.hand = hand,
		.drive = spec->first.drive,
		.tree = {.is_launched = !spec->pid,
			 .leader_only = spec->leader_only,
			 .leader_name = spec->leader_name},
		.gate = {.listener = -1},
		.may_boost = may_boost,
	};
}

void actor_set_process(struct actor *actor, pid_t pid, int listener)
{
	close_fd(&actor->gate.listener);
	actor->gate = (struct gate){.listener = listener};
	actor->tree.leader = pid;
	actor->tree.process_count = actor->tree.thread_count = 0;
	actor->catcher = 0;
	actor->launched_ns = clock_now_ns();
}

/* An attached process is not our child, so only its pidfd tells that its pid may be another's. */
static bool is_gone(const struct actor *actor)
{
	struct pollfd ended = {.fd = actor->hand->attachment.pidfd, .events = POLLIN};

	return actor->tree.leader == 0 || (ended.fd >= 0 && poll(&ended, 1, 0) > 0);
}

static bool has_process(const struct process_tree *tree, pid_t pid)
{
	for (int i = 0; i < tree->process_count; i++)
		if (tree->processes[i] == pid)
			return true;
	return false;
}

/* Ahead of the release, whose time this would add to. */
static void find_catcher(struct actor *actor)
{
	const struct collector_spec *spec = actor->hand->spec;

	if (actor->catcher && has_process(&actor->tree, actor->catcher))
		return;
	actor->catcher = signal_find_catcher(&actor->tree, spec->kick_signal, spec->kick_target);
	if (!actor->catcher && spec->kick_is_users && !spec->kick_target &&
	    clock_now_ns() - actor->launched_ns > HANDLER_PATIENCE_NS)
		actor->catcher = actor->tree.leader;
}

static int prepare(struct actor *actor)
{
	bool boosted = actor->may_boost && boost_begin(&actor->boost, &actor->tree);

	if (!actor->may_boost)
		process_tree_scan(&actor->tree, NULL, NULL);
	if (actor->drive == DRIVE_KICK)
		find_catcher(actor);
	return boosted ? 0 : -EPERM;
}

static int hold(struct actor *actor)
{
	const struct freezer *freezer = &actor->hand->freezer;
	int error = freezer->fd >= 0 ? freezer_set(freezer, true)
				     : signal_stop(&actor->hold, &actor->tree);

	actor->is_held = error == 0;
	actor->hold_error = error == -ESRCH ? 0 : error;
	return error;
}

static int release(struct actor *actor)
{
	const struct hand *hand = actor->hand;

	switch (actor->drive) {
	case DRIVE_POLL:
		return eventfd_write(hand->channels.starter, 1);
	case DRIVE_KICK:
		return actor->catcher ? kill(actor->catcher, hand->spec->kick_signal) : -ESRCH;
	case DRIVE_GATE:
		return gate_open(&actor->gate);
	default:
		actor->is_held = false;
		if (hand->freezer.fd >= 0)
			return freezer_set(&hand->freezer, false);
		signal_resume(&actor->hold);
		return 0;
	}
}

static int obey(struct actor *actor, enum order order, int64_t boost_budget_ns)
{
	/* A child whose parent has exited since the boost is in the last scan, and in no new one.
	 */
	for (int i = 0; order == ORDER_UNBOOST && i < actor->tree.thread_count; i++)
		boost_undo(NULL, actor->tree.threads[i]);
	if (!(order == ORDER_RELEASE && actor->drive == DRIVE_HOLD) && is_gone(actor))
		return -ESRCH;
	switch (order) {
	case ORDER_BOOST:
		return prepare(actor);
	case ORDER_EASE:
		boost_ease(&actor->tree);
		return 0;
	case ORDER_UNBOOST:
		actor->has_overrun = boost_end(&actor->boost, &actor->tree, boost_budget_ns);
		return 0;
	case ORDER_HOLD:
		return hold(actor);
	case ORDER_HOLD_IF_ASLEEP:
		if (process_tree_is_asleep(&actor->tree))
			return hold(actor);
		/* What it is busy with may be a fork. An attached tree's scan is kept for the
		 * unboost. */
		if (actor->tree.is_launched)
			process_tree_scan(&actor->tree, NULL, NULL);
		return -EBUSY;
	case ORDER_RELEASE:
		return release(actor);
	case ORDER_ABORT:
		process_tree_scan(&actor->tree, boost_undo, NULL);
		for (int i = 0; i < actor->tree.process_count; i++)
			kill(actor->tree.processes[i], SIGKILL);
		return 0;
	default:
		return -EINVAL;
	}
}

int64_t actor_obey(struct actor *actor, enum order order, int64_t boost_budget_ns)
{
	/* Before a release, since the collector may write before the call returns. */
	int64_t before_ns = clock_now_ns();

	if (obey(actor, order, boost_budget_ns) < 0)
		return -1;
	if (order == ORDER_RELEASE)
		actor->released_ns = before_ns;
	return before_ns;
}
