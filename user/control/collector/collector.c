#include "control/collector/collector.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "event/notice.h"

void collector_init(struct collector *collector, struct collector_spec *spec, int index,
		    struct held_collector *held)
{
	*collector = (struct collector){
		.spec = spec,
		.index = index,
		.held = held,
		.channels = CHANNELS_NONE,
		.attachment = {-1, -1},
		.drive = &collector->first,
		.tree = {.is_launched = !spec->pid,
			 .leader_only = spec->leader_only || spec->source,
			 .leader_name = spec->leader_name},
	};
}

static int open_drive(struct collector *collector, struct drive *drive, const struct drive_ops *ops)
{
	const struct collector_spec *spec = collector->spec;

	*drive = (struct drive){.ops = ops,
				.name = spec->name,
				.kick = &spec->kick,
				.tree = &collector->tree,
				.held = collector->held,
				.fetcher = collector->fetcher};
	return drive_open(drive);
}

static int open_fetcher(struct collector *collector)
{
	const struct collector_spec *spec = collector->spec;
	AUTO_BUFFER struct buffer why = {0};

	collector->fetcher = fetcher_new(
		&(struct fetcher_setup){spec->source, &spec->first.argv, &spec->http}, &why);
	return collector->fetcher ? 0 : log_fail(-EINVAL, "%s: %s", spec->name, buffer_text(&why));
}

int collector_open(struct collector *collector, enum hold_method hold, bool realtime)
{
	struct collector_spec *spec = collector->spec;
	const struct drive_ops *ops = spec->first.drive;
	bool is_only_watched =
		(hold == HOLD_NONE && ops->traits.has_own_timer) || ops->traits.is_passive;
	int error = spec->pid      ? attach_open(&collector->attachment, spec)
		    : spec->source ? open_fetcher(collector)
				   : 0;

	if (error < 0)
		return error;
	*collector->held = (struct held_collector){
		.process = spec->pid ? identity_of(spec->pid) : (struct identity){0},
		.attached = spec->pid || spec->has_no_process || spec->source,
		.leader_only = spec->leader_only,
		.never_stopped = is_only_watched || !ops->stops_by_signal,
		.never_boosted = is_only_watched || !realtime,
		.relaunch = ops->traits.ends_by_exiting ? RELAUNCH_AT_ONCE
			    : spec->restart             ? RELAUNCH_BACKING_OFF
							: RELAUNCH_NEVER,
	};
	if (hold == HOLD_FREEZER && ops->stops_by_signal)
		log_line("%s is held by signals, since a freezer would hold its children too",
			 spec->name);
	error = open_drive(collector, &collector->first, ops);
	if (error == 0 && spec->fallback)
		error = open_drive(collector, &collector->fallback, spec->fallback->drive);
	return error;
}

int collector_observe(struct collector *collector, struct observer *observer)
{
	const struct collector_spec *spec = collector->spec;
	int error = channels_open(&collector->channels, spec);
	int fd = spec->pid ? collector->attachment.output
			   : collector->channels.writers[STREAM_SAMPLES];

	collector->observer = observer;
	if (error < 0 || spec->source)
		return error;
	if (collector->copies)
		error = observer_add_copies(observer, collector->index,
					    copies_directory(collector->copies));
	if (error < 0)
		return log_fail(error, "can't observe the copies of %s: %s; use --share never",
				spec->name, strerror(-error));
	if (spec->watch.count > 0)
		return watch_open(&spec->watch, observer, collector->index, &collector->watch);
	error = collector->target = observer_add(observer, collector->index, fd, NULL);
	if (error < 0)
		return log_fail(error, "can't observe %s: %s", spec->name,
				error == -EBUSY ? "it writes where another collector does"
						: strerror(-error));
	return 0;
}

static void ignore(void *context, const struct observation *seen)
{
	(void)context, (void)seen;
}

int collector_observe_anew(struct collector *collector)
{
	observer_remove(collector->observer, collector->target);
	observer_drain(collector->observer, ignore, NULL);
	observer_take_drops(collector->observer, collector->index);
	channels_close(&collector->channels);
	collector->launches = 0;
	return collector_observe(collector, collector->observer);
}

void collector_close(struct collector *collector)
{
	watch_close(collector->watch);
	fetcher_free(collector->fetcher);
	copies_free(collector->copies);
	channels_close(&collector->channels);
	attach_close(&collector->attachment);
	drive_close(&collector->first);
	drive_close(&collector->fallback);
}

/* Under a shell, the tool that wraps a workload is known only once a scan has found it. */
static void follow(const struct collector *collector)
{
	const struct process_tree *tree = &collector->tree;
	pid_t pid =
		tree->leader_only && tree->process_count > 0 ? tree->processes[0] : tree->leader;

	observer_follow(collector->observer, collector->index, pid, !tree->leader_only,
			collector->wakes_on_read);
}

void collector_set_process(struct collector *collector, pid_t pid, int drive_fd)
{
	struct drive *drive = collector->drive;

	collector->tree.leader = pid;
	collector->tree.process_count = collector->tree.thread_count = 0;
	follow(collector);
	close_fd(&drive->fd);
	drive->fd = drive_fd;
	if (drive->ops->process_changed)
		drive->ops->process_changed(drive);
}

/*
 * An attached process is not our child, so only its pidfd shows that its pid may have been reused.
 */
static bool is_gone(const struct collector *collector)
{
	struct pollfd ended = {.fd = collector->attachment.pidfd, .events = POLLIN};

	return (collector->tree.leader == 0 && !collector->fetcher) ||
	       (ended.fd >= 0 && poll(&ended, 1, 0) > 0);
}

static int hold(struct collector *collector, struct event *notice)
{
	int error = collector->drive->ops->hold(collector->drive);

	collector->is_held = error == 0;
	if (error < 0 && error != -ESRCH)
		*notice = notice_of(NOTICE_HOLD_FAILED, -error, 0);
	return error;
}

static bool scans_processes(const struct collector *collector)
{
	return collector->spec->tool && collector->spec->tool->live_files & COUNTER_PROCESS;
}

static int serve(struct collector *collector, struct event *notice)
{
	int error = copies_refresh(collector->copies);

	if (error < 0)
		*notice = notice_of(NOTICE_SHARE_FAILED, -error, 0);
	return error;
}

static int obey(struct collector *collector, enum order order, int64_t boost_budget_ns,
		struct event *notice)
{
	struct process_tree *tree = &collector->tree;
	struct drive *drive = collector->drive;

	/*
	 * A child that was orphaned since the boost appears in the last scan, but would not in a
	 * new one.
	 */
	for (int i = 0; order == ORDER_UNBOOST && i < tree->thread_count; i++)
		boost_restore(&collector->boost.settings, tree->threads[i]);
	/*
	 * Release a held collector even if its leader is gone, since the leader's children may live
	 * on.
	 */
	if (!(order == ORDER_RELEASE && collector->is_held) && is_gone(collector))
		return -ESRCH;
	switch (order) {
	case ORDER_PREPARE:
		process_tree_scan(tree, NULL, NULL);
		follow(collector);
		if (collector->fetcher)
			tree->threads[tree->thread_count++] = fetcher_thread(collector->fetcher);
		if (drive->ops->prepare)
			drive->ops->prepare(drive);
		return 0;
	case ORDER_BOOST:
		return collector->may_boost && boost_begin(&collector->boost, tree) ? 0 : -EPERM;
	case ORDER_EASE:
		boost_ease(tree, scans_processes(collector) ? PRIORITY_SCANNING : PRIORITY_EASED);
		return 0;
	case ORDER_UNBOOST:
		if (boost_end(&collector->boost, tree, boost_budget_ns))
			*notice = notice_of(NOTICE_BOOST_OVERRUN, boost_budget_ns, 0);
		return 0;
	case ORDER_HOLD:
		return hold(collector, notice);
	case ORDER_HOLD_IF_ASLEEP:
		if (process_tree_is_asleep(tree))
			return hold(collector, notice);
		/* It may be busy with a fork. An attached tree's scan is kept for the unboost. */
		if (tree->is_launched)
			process_tree_scan(tree, NULL, NULL);
		return -EBUSY;
	case ORDER_RELEASE:
		collector->is_held = false;
		return drive->ops->release(drive);
	case ORDER_SERVE:
		return serve(collector, notice);
	case ORDER_ABORT:
		if (collector->fetcher) {
			fetcher_cancel(collector->fetcher);
			return 0;
		}
		process_tree_scan(tree, boost_undo, NULL);
		for (int i = 0; i < tree->process_count; i++)
			kill(tree->processes[i], SIGKILL);
		return 0;
	default:
		return -EINVAL;
	}
}

int64_t collector_obey(struct collector *collector, enum order order, int64_t boost_budget_ns,
		       struct event *notice)
{
	/*
	 * Read the clock before a release, since the collector may write before the call returns.
	 */
	int64_t before_ns = clock_now_ns();

	if (obey(collector, order, boost_budget_ns, notice) < 0)
		return -1;
	if (order == ORDER_RELEASE)
		collector->released_ns = before_ns;
	return before_ns;
}
