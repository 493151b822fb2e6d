#include "control/timing/timing.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "control/collector/activity.h"
#include "control/guardian/guardian.h"
#include "control/process/memory_lock.h"
#include "control/timing/method.h"
#include "control/timing/stay_awake.h"
#include "control/timing/waiter.h"
#include "event/drops.h"
#include "event/notice.h"

#define STACK_BYTES (512 << 10)
#define MESSAGES_A_TURN 64
/*
 * A sleep may end this late, so don't begin one that would end closer than this to the next order.
 */
#define OVERSLEEP_NS (250 * US)
#define COUNT_DROPS_NS (500 * MS)
/* Shorter than this, a request for shallow idle states comes too late to help. */
#define AWAKE_BEFORE_NS (50 * MS)
#define AWAKE_AFTER_NS (10 * MS)
/* Of the last 32 wake-ups. One or two may be a stall of the host. */
#define SLOW_WAKES_LEAST 3
/* An exit this soon after a release is blamed on the hold. */
#define HOLD_AFTERMATH_NS (50 * MS)

/* An epoll token is one of these, plus a collector's index for the last three. */
enum token {
	TOKEN_OTHER,
	TOKEN_GUARDIAN,
	TOKEN_DRIVE = 0x10000,
	TOKEN_ATTACHED = 0x20000,
	TOKEN_FETCHER = 0x30000
};

struct timing {
	struct timing_setup setup;
	struct sync *sync;
	struct waiter waiter;
	pthread_t thread;
	int command_fd;
	int done_fd;
	_Atomic int64_t finish_ns;
	atomic_bool interrupted;
	atomic_bool pause_wanted;
	atomic_bool paused;
	bool guardian_died;
	bool awake;
	bool observes_nothing;
	bool was_muted; /* in this turn, so there may be writes that were not signalled */
	int64_t drops_due_ns;
};

static void send_now(struct timing *timing, int collector, struct event event);

static void explain_lost_lock(struct timing *timing, const struct event *event)
{
	bool is_lost = (event->type == EVENT_LOCK && !event->lock.locked) ||
		       (event->type == EVENT_NOTICE && event->notice.code == NOTICE_LOCK_TIMEOUT);

	if (!is_lost || __builtin_popcount(timing->waiter.slow_wakes) < SLOW_WAKES_LEAST)
		return;
	send_now(timing, NO_COLLECTOR, notice_of(NOTICE_SLOW_WAKES, timing->waiter.slow_ns, 0));
	timing->waiter.slow_wakes = 0;
	timing->waiter.slow_ns = NEVER;
}

static void send_event(void *context, const struct event *event)
{
	struct timing *timing = context;

	if (event->type == EVENT_PERIOD)
		observer_set_extra(timing->setup.collectors->observer, EXTRA_SLEEPS, false);
	capture_push(timing->setup.capture, event);
	milestones_note(timing->setup.milestones, event);
	explain_lost_lock(timing, event);
}

static void send_at(struct timing *timing, int collector, int64_t time_ns, struct event event)
{
	event.time_ns = time_ns;
	event.wall_ns = time_ns + clock_wall_offset_ns();
	event.collector = collector;
	send_event(timing, &event);
}

static void send_now(struct timing *timing, int collector, struct event event)
{
	send_at(timing, collector, clock_now_ns(), event);
}

static int64_t take_shared_reading(struct timing *timing, int index)
{
	int64_t taken_ns = share_read(&timing->setup.collectors->share);

	if (taken_ns >= 0)
		return taken_ns;
	send_now(timing, index, notice_of(NOTICE_SHARE_FAILED, -taken_ns, 0));
	return -1;
}

static int64_t take_order(void *context, int index, enum order order)
{
	struct timing *timing = context;
	struct collectors *collectors = timing->setup.collectors;
	struct collector *collector = &collectors->at[index];
	struct event notice = {0};
	int64_t done_ns;

	if (order == ORDER_REDRIVE) {
		collector->drive = &collector->fallback;
		collector->launches = 0;
		return guardian_redrive(collectors->guardian, index);
	}
	if (order == ORDER_LEAVE_ALONE) {
		send_now(timing, index,
			 (struct event){.type = EVENT_COLLECTOR,
					.declared = {collector->spec->passive->traits.kind}});
		return 0;
	}
	if (order == ORDER_SPOT_CHECK || order == ORDER_END_SPOT_CHECK) {
		observer_set_extra(collectors->observer, EXTRA_READS, order == ORDER_SPOT_CHECK);
		return 0;
	}
	if (!collector->fetcher &&
	    (order == ORDER_BOOST || order == ORDER_HOLD || order == ORDER_HOLD_IF_ASLEEP))
		guardian_ask_patrol(&collectors->held);
	if (order == ORDER_READ)
		return take_shared_reading(timing, index);
	if (order == ORDER_RELEASE)
		timing->was_muted |=
			observer_mute(collectors->observer,
				      sync_undisturbed_until_ns(timing->sync) > clock_now_ns());
	if (order == ORDER_RELEASE && collector->fetcher)
		fetcher_set_due(collector->fetcher,
				clock_now_ns() + sync_poll_patience_ns(timing->sync, index));
	done_ns = collector_obey(collector, order, sync_boost_budget_ns(timing->sync), &notice);
	if (notice.type == EVENT_NOTICE)
		send_now(timing, index, notice);
	return done_ns;
}

static struct activity look(void *context, int index)
{
	struct collector *collector = &((struct timing *)context)->setup.collectors->at[index];

	process_tree_scan(&collector->tree, NULL, NULL);
	return activity_of(&collector->tree);
}

static void take_seen(void *context, const struct observation *seen)
{
	const struct timing *timing = context;
	struct sync *sync = timing->sync;

	if (seen->is_hearsay && (timing->waiter.was_stopped || sync_was_stalled(sync)))
		sync_wrote_unheard(sync, seen->collector);
	else if (seen->kind == OBSERVED_WRITE)
		sync_wrote(sync, seen->collector, seen->time_ns, seen->pid, seen->size);
	else if (seen->kind == OBSERVED_SLEEP)
		sync_slept(sync, seen->collector, seen->time_ns, seen->until_ns);
	else if (seen->kind == OBSERVED_BLINDNESS)
		sync_was_blind(sync, seen->time_ns);
	else
		sync_has_read(sync, seen->collector,
			      &(struct sync_read){seen->time_ns, seen->file, seen->is_copy,
						  seen->by_spot_check, seen->is_merged});
}

static void listen_to(const struct timing *timing, int fd, uint32_t events, uint32_t token)
{
	epoll_ctl(timing->waiter.epoll, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){events, {.u32 = token}});
}

static void stop_listening(const struct timing *timing, int fd)
{
	epoll_ctl(timing->waiter.epoll, EPOLL_CTL_DEL, fd, NULL);
}

static void set_process(struct timing *timing, struct collector *collector, pid_t pid, int drive_fd)
{
	/* The guardian has a copy, so closing ours would not take it out of the set. */
	if (collector->drive->fd >= 0)
		stop_listening(timing, collector->drive->fd);
	collector_set_process(collector, pid, drive_fd);
	if (drive_fd >= 0)
		listen_to(timing, drive_fd, EPOLLIN, TOKEN_DRIVE + (uint32_t)collector->index);
}

/* Its first output may be captured before the news is read, and must sort after the launch. */
static void note_launch(struct timing *timing, struct collector *collector, pid_t pid, int drive_fd,
			int64_t launched_ns)
{
	int index = collector->index;

	set_process(timing, collector, pid, drive_fd);
	if (collector->drive->ops->traits.ends_by_exiting) {
		sync_parked(timing->sync, index);
		return;
	}
	/* The recorder fills in the declaration, which this thread can't allocate. */
	if (collector->drive == &collector->fallback && collector->launches == 0)
		send_at(timing, index, launched_ns, (struct event){.type = EVENT_COLLECTOR});
	send_at(timing, index, launched_ns,
		(struct event){.type = EVENT_LAUNCH, .launch = {pid, collector->launches++}});
	sync_launched(timing->sync, index);
}

static void note_exit(struct timing *timing, struct collector *collector, pid_t pid, int status)
{
	const struct drive_traits *traits = &collector->drive->ops->traits;
	bool while_held =
		traits->has_own_timer &&
		(collector->is_held || clock_now_ns() - collector->released_ns < HOLD_AFTERMATH_NS);
	bool is_redriven = collector->launches == 0 && pid != 0;

	if (!traits->ends_by_exiting && !is_redriven)
		send_now(timing, collector->index,
			 (struct event){.type = EVENT_EXIT, .exit = {pid, status, while_held}});
	sync_exited(timing->sync, collector->index, status);
	set_process(timing, collector, 0, -1);
}

/* A process's writes come before its exit and after its launch, so they are taken in between. */
static void take_messages(struct timing *timing)
{
	const struct collectors *collectors = timing->setup.collectors;
	struct guardian_message message;
	int got = 1;

	for (int i = 0;
	     i < MESSAGES_A_TURN && (got = guardian_read(collectors->guardian, &message)) > 0;
	     i++) {
		struct collector *collector = &collectors->at[message.collector];

		if (message.kind == COLLECTOR_LAUNCHED) {
			note_launch(timing, collector, message.pid, message.fd,
				    message.launched_ns);
			continue;
		}
		observer_drain(collectors->observer, take_seen, timing);
		note_exit(timing, collector, message.pid, message.status);
		guardian_confirm_exit(&collectors->held);
	}
	if (got < 0) {
		timing->guardian_died = true;
		stop_listening(timing, collectors->guardian);
		send_now(timing, NO_COLLECTOR, notice_of(NOTICE_GUARDIAN_DIED, 0, 0));
	}
}

/* A cancelled sample has been reported as a miss already. */
static void take_fetched(struct timing *timing, const struct collector *collector)
{
	struct fetched fetched = fetcher_take_result(collector->fetcher);

	if (fetched.has_output)
		sync_wrote(timing->sync, collector->index, fetched.ended_ns,
			   timing->setup.collectors->held.owner.pid, -1);
	if (!fetched.was_cancelled) {
		sync_fetched(timing->sync, collector->index, fetched.began_ns, fetched.ended_ns,
			     fetched.window_ns);
		sync_exited(timing->sync, collector->index, fetched.has_failed);
	}
	sync_parked(timing->sync, collector->index);
}

static void take_ready(struct timing *timing, const struct epoll_event *ready)
{
	int index = (int)(ready->data.u32 % TOKEN_DRIVE);
	struct collector *collector = &timing->setup.collectors->at[index];
	struct drive *drive = collector->drive;

	if (ready->data.u32 >= TOKEN_FETCHER) {
		take_fetched(timing, collector);
	} else if (ready->data.u32 >= TOKEN_ATTACHED) {
		stop_listening(timing, collector->attachment.pidfd);
		note_exit(timing, collector, collector->tree.leader, NO_STATUS);
	} else if (!(ready->events & EPOLLIN)) {
		stop_listening(timing, drive->fd);
	} else {
		enum drive_news news =
			drive->ops->receive(drive, sync_long_sleep(timing->sync, index));

		if (news == NEWS_PARKED)
			sync_parked(timing->sync, index);
		if (news == NEWS_SECOND_SLEEP)
			sync_slept_twice(timing->sync, index);
	}
}

static void take_commands(struct timing *timing)
{
	int64_t finish_ns = atomic_exchange(&timing->finish_ns, NEVER);
	bool pause_wanted = timing->pause_wanted;

	if (finish_ns < NEVER)
		sync_finish(timing->sync, finish_ns);
	if (atomic_exchange(&timing->interrupted, false) || timing->guardian_died)
		sync_interrupt(timing->sync);
	if (pause_wanted != timing->paused) {
		sync_pause(timing->sync, pause_wanted);
		timing->paused = pause_wanted;
	}
}

static void count_drops(struct timing *timing)
{
	for (int i = 0; i < timing->setup.collectors->count; i++) {
		int64_t drops = observer_take_drops(timing->setup.collectors->observer, i);

		if (drops > 0)
			send_now(timing, i, event_lost(LOSS_OBSERVER, drops, 0));
	}
}

static int64_t keep_awake(struct timing *timing, int64_t now_ns)
{
	int64_t barrier_ns = sync_barrier_after(timing->sync, now_ns - AWAKE_AFTER_NS);
	bool awake = now_ns >= barrier_ns - AWAKE_BEFORE_NS;

	if (timing->setup.awake_fd < 0 || barrier_ns == NEVER)
		return NEVER;
	if (awake != timing->awake)
		stay_awake_set(timing->setup.awake_fd, awake);
	timing->awake = awake;
	return awake ? barrier_ns + AWAKE_AFTER_NS : barrier_ns - AWAKE_BEFORE_NS;
}

/* Sleeps through brief samples. Returns whether there may be writes that were not signalled. */
static bool leave_undisturbed(struct timing *timing, int64_t next_ns)
{
	int64_t until_ns = sync_undisturbed_until_ns(timing->sync);
	int64_t sleep_ns = until_ns < next_ns - OVERSLEEP_NS ? until_ns - clock_now_ns() : 0;
	struct observer *observer = timing->setup.collectors->observer;

	if (sleep_ns > 0)
		timing->was_muted |= observer_mute(observer, true);
	if (!timing->was_muted && !(sleep_ns > 0 && timing->observes_nothing))
		return false;
	if (sleep_ns > 0)
		clock_sleep(sleep_ns);
	timing->was_muted = observer_mute(observer, false);
	return true;
}

/* Returns how many descriptors are ready for the next turn. */
static int take_turn(struct timing *timing, struct epoll_event *ready, int count, int room)
{
	int64_t now_ns = clock_now_ns();
	int64_t other_ns, sync_ns;

	sync_wake(timing->sync, now_ns, clock_wall_offset_ns());
	sync_spot_check_began(
		timing->sync,
		observer_extra_since_ns(timing->setup.collectors->observer, EXTRA_READS));
	for (int i = 0; i < count; i++)
		if (ready[i].data.u32 == TOKEN_GUARDIAN)
			take_messages(timing);
	other_ns = observer_drain(timing->setup.collectors->observer, take_seen, timing);
	for (int i = 0; i < count; i++)
		if (ready[i].data.u32 >= TOKEN_DRIVE)
			take_ready(timing, &ready[i]);
	take_commands(timing);
	sync_ns = sync_act(timing->sync);
	if (sync_is_meeting(timing->sync) && sync_state(timing->sync) < SYNC_DONE)
		return 0;
	if (!sync_is_moving_any(timing->sync))
		guardian_end_patrol(&timing->setup.collectors->held);
	if (now_ns >= timing->drops_due_ns) {
		count_drops(timing);
		timing->drops_due_ns = now_ns + COUNT_DROPS_NS;
	}
	other_ns = min64(other_ns, keep_awake(timing, now_ns));
	if (sync_state(timing->sync) >= SYNC_DONE)
		return -1;
	if (waiter_limit(&timing->waiter, now_ns))
		send_now(timing, NO_COLLECTOR, notice_of(NOTICE_TIMING_BUSY, 0, 0));
	if (leave_undisturbed(timing, sync_ns))
		other_ns = 0;
	else if (!sync_next_is_release(timing->sync) || sync_ns - now_ns > MS)
		capture_flush(timing->setup.capture);
	return waiter_wait(&timing->waiter, min64(sync_ns, other_ns),
			   sync_next_is_release(timing->sync) && sync_ns <= other_ns, ready, room);
}

/* perf moves to the first CPU for its first read, so the shared reading must be taken elsewhere. */
static bool reads_perf_counters(const struct collectors *collectors)
{
	for (int i = 0; i < collectors->count; i++)
		if (collectors->at[i].spec->tool &&
		    collectors->at[i].spec->tool->live_files & COUNTER_PERF)
			return true;
	return false;
}

static void *run(void *context)
{
	struct timing *timing = context;
	const struct collectors *collectors = timing->setup.collectors;
	struct epoll_event ready[64];

	pthread_setname_np(pthread_self(), "timing");
	if (timing->setup.realtime)
		memory_lock_stack();
	waiter_begin(&timing->waiter, timing->setup.realtime);
	timing->waiter.slow_ns = timing->setup.slow_wake_ns;
	if (collectors->share.kinds && reads_perf_counters(collectors))
		waiter_keep_to_last_cpu();
	for (int i = 0; i < collectors->count; i++)
		if (collectors->at[i].held->attached)
			note_launch(timing, &collectors->at[i], collectors->at[i].spec->pid, -1,
				    clock_now_ns());
	guardian_launch_all(collectors->guardian);
	for (int count = 0; count >= 0;)
		count = take_turn(timing, ready, count, COUNT_OF(ready));
	boost_self(0);
	count_drops(timing);
	capture_flush(timing->setup.capture);
	timing->paused = true;
	eventfd_write(timing->done_fd, 1);
	return NULL;
}

static void release_timing(struct timing *timing)
{
	sync_free(timing->sync);
	waiter_close(&timing->waiter);
	close_fd(&timing->command_fd);
	close_fd(&timing->done_fd);
	free(timing);
}

int timing_start(const struct timing_setup *setup, struct timing **out)
{
	const struct collectors *collectors = setup->collectors;
	struct timing *timing = xcalloc(1, sizeof(*timing));
	pthread_attr_t attributes;
	int error = waiter_open(&timing->waiter);

	timing->setup = *setup;
	timing->finish_ns = NEVER;
	timing->observes_nothing = !collectors_need_observer(collectors);
	timing->command_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	timing->done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	listen_to(timing, timing->command_fd, EPOLLIN | EPOLLET, TOKEN_OTHER);
	observer_listen(collectors->observer, timing->waiter.epoll, TOKEN_OTHER);
	listen_to(timing, collectors->guardian, EPOLLIN, TOKEN_GUARDIAN);
	for (int i = 0; i < collectors->count; i++) {
		collectors->at[i].may_boost = setup->realtime;
		if (collectors->at[i].fetcher)
			listen_to(timing, fetcher_fd(collectors->at[i].fetcher), EPOLLIN,
				  TOKEN_FETCHER + (uint32_t)i);
		if (collectors->at[i].attachment.pidfd >= 0)
			listen_to(timing, collectors->at[i].attachment.pidfd, EPOLLIN,
				  TOKEN_ATTACHED + (uint32_t)i);
	}
	timing->sync = method_new(setup->collectors, &setup->sync,
				  &(struct sync_output){timing, take_order, send_event, look});
	if (setup->realtime && !setup->is_memory_locked)
		memory_lock();
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	if (error == 0)
		error = timing->done_fd < 0
				? -EMFILE
				: -pthread_create(&timing->thread, &attributes, run, timing);
	pthread_attr_destroy(&attributes);
	if (error < 0) {
		release_timing(timing);
		return log_fail(error, "can't start the timing thread: %s", strerror(-error));
	}
	*out = timing;
	return 0;
}

int timing_done_fd(const struct timing *timing)
{
	return timing->done_fd;
}

enum sync_state timing_join(struct timing *timing)
{
	enum sync_state state;

	pthread_join(timing->thread, NULL);
	state = timing->guardian_died ? SYNC_FAILED : sync_state(timing->sync);
	release_timing(timing);
	return state;
}

void timing_finish(struct timing *timing, int64_t time_ns)
{
	timing->finish_ns = time_ns;
	eventfd_write(timing->command_fd, 1);
}

void timing_interrupt(struct timing *timing)
{
	timing->interrupted = true;
	eventfd_write(timing->command_fd, 1);
}

void timing_pause(struct timing *timing, bool paused)
{
	timing->pause_wanted = paused;
	eventfd_write(timing->command_fd, 1);
	for (int waited_ms = 0; paused && !timing->paused && waited_ms < 1000; waited_ms++)
		clock_sleep(MS);
}
