#include "run/timing.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "control/timing/stay_awake.h"
#include "control/timing/waiter.h"
#include "event/notice.h"
#include "run/method.h"
#include "run/orders.h"

#define STACK_BYTES (512 << 10)
#define NEWS_A_TURN 64
#define COUNT_DROPS_NS (500 * MS)
/* Shorter than this, a request for shallow idle states comes too late to help. */
#define AWAKE_BEFORE_NS (50 * MS)
#define AWAKE_AFTER_NS (10 * MS)
/* An exit this soon after a release is put down to the hold. */
#define HOLD_AFTERMATH_NS (50 * MS)

/* An epoll token is one of these, plus a collector's index for the last two. */
enum token {
	TOKEN_OTHER,
	TOKEN_GUARDIAN,
	TOKEN_GATE = 0x10000,
	TOKEN_ATTACHED = 0x20000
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
	bool muted; /* at some time in this turn */
	int64_t drops_due_ns;
	struct actor actors[];
};

static void send_event(void *context, const struct event *event)
{
	capture_push(((struct timing *)context)->setup.capture, event);
}

static void send_now(struct timing *timing, int collector, struct event event)
{
	event.time_ns = clock_now_ns();
	event.wall_ns = event.time_ns + clock_wall_offset_ns();
	event.collector = collector;
	send_event(timing, &event);
}

static void send_notice(struct timing *timing, int collector, enum notice_code code, int64_t a)
{
	send_now(timing, collector, (struct event){.type = EVENT_NOTICE, .notice = {code, a, 0}});
}

static void mute_if_undisturbed(struct timing *timing, int64_t now_ns)
{
	timing->muted |= observer_mute(timing->setup.crew->observer,
				       sync_undisturbed_until_ns(timing->sync) > now_ns);
}

static int64_t take_order(void *context, int collector, enum order order)
{
	struct timing *timing = context;
	struct actor *actor = &timing->actors[collector];
	int64_t budget_ns = sync_boost_budget_ns(timing->sync);
	int64_t done_ns;

	if (order == ORDER_REDRIVE) {
		actor->drive = actor->hand->spec->fallback.drive;
		actor->launches = 0;
		return guardian_redrive(timing->setup.crew->guardian, collector);
	}
	if (order == ORDER_RELEASE)
		mute_if_undisturbed(timing, clock_now_ns());
	done_ns = actor_obey(actor, order, budget_ns);
	if (actor->has_overrun)
		send_notice(timing, collector, NOTICE_BOOST_OVERRUN, budget_ns);
	if (actor->hold_error)
		send_notice(timing, collector, NOTICE_HOLD_FAILED, -actor->hold_error);
	actor->has_overrun = false;
	actor->hold_error = 0;
	return done_ns;
}

static void take_write(void *context, const struct observed_write *write)
{
	sync_wrote(((struct timing *)context)->sync, write->collector, write->time_ns, write->pid,
		   write->size);
}

static void listen_to(const struct timing *timing, int fd, uint32_t events, uint32_t token)
{
	epoll_ctl(timing->waiter.epoll, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){events, {.u32 = token}});
}

static void note_launch(struct timing *timing, int collector, pid_t pid, int listener)
{
	struct actor *actor = &timing->actors[collector];

	/* The guardian has a copy, so closing ours would not take it out of the set. */
	if (actor->gate.listener >= 0)
		epoll_ctl(timing->waiter.epoll, EPOLL_CTL_DEL, actor->gate.listener, NULL);
	actor_set_process(actor, pid, listener);
	if (listener >= 0)
		listen_to(timing, listener, EPOLLIN, TOKEN_GATE + (uint32_t)collector);
	if (pid == 0)
		return;
	if (actor->drive == DRIVE_POLL) {
		sync_parked(timing->sync, collector);
		return;
	}
	send_now(timing, collector,
		 (struct event){.type = EVENT_LAUNCH, .launch = {pid, actor->launches++}});
	sync_launched(timing->sync, collector);
}

static void note_exit(struct timing *timing, int collector, pid_t pid, int status)
{
	struct actor *actor = &timing->actors[collector];
	bool while_held =
		actor->drive == DRIVE_HOLD &&
		(actor->is_held || clock_now_ns() - actor->released_ns < HOLD_AFTERMATH_NS);
	bool is_redriven = actor->launches == 0 && pid != 0;

	if (actor->drive != DRIVE_POLL && !is_redriven)
		send_now(timing, collector,
			 (struct event){.type = EVENT_EXIT, .exit = {pid, status, while_held}});
	sync_exited(timing->sync, collector, status);
	note_launch(timing, collector, 0, -1);
}

/* A process's writes come before its exit and after its launch, so they are taken in between. */
static void take_news(struct timing *timing)
{
	struct guardian_message news;
	int got = 1;

	for (int i = 0;
	     i < NEWS_A_TURN && (got = guardian_read(timing->setup.crew->guardian, &news)) > 0;
	     i++) {
		if (news.kind == COLLECTOR_LAUNCHED) {
			note_launch(timing, news.collector, news.pid, news.listener);
			continue;
		}
		observer_drain(timing->setup.crew->observer, take_write, timing);
		note_exit(timing, news.collector, news.pid, news.status);
	}
	if (got < 0) {
		timing->guardian_died = true;
		epoll_ctl(timing->waiter.epoll, EPOLL_CTL_DEL, timing->setup.crew->guardian, NULL);
		send_notice(timing, NO_COLLECTOR, NOTICE_GUARDIAN_DIED, 0);
	}
}

static void take_ready(struct timing *timing, const struct epoll_event *ready)
{
	int collector = (int)(ready->data.u32 % TOKEN_GATE);
	struct actor *actor = &timing->actors[collector];

	if (ready->data.u32 >= TOKEN_ATTACHED) {
		epoll_ctl(timing->waiter.epoll, EPOLL_CTL_DEL, actor->hand->attachment.pidfd, NULL);
		note_exit(timing, collector, actor->tree.leader, NO_STATUS);
	} else if (!(ready->events & EPOLLIN)) {
		epoll_ctl(timing->waiter.epoll, EPOLL_CTL_DEL, actor->gate.listener, NULL);
	} else {
		struct sleep_bounds bounds = sync_long_sleep(timing->sync, collector);
		enum gate_call call = gate_receive(&actor->gate, bounds.least_ns, bounds.most_ns);

		if (call == GATE_PARKED)
			sync_parked(timing->sync, collector);
		if (call == GATE_RIVAL)
			sync_slept_twice(timing->sync, collector);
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
	for (int i = 0; i < timing->setup.crew->count; i++) {
		int64_t drops = observer_take_drops(timing->setup.crew->observer, i);

		if (drops > 0)
			send_now(timing, i,
				 (struct event){.type = EVENT_LOST,
						.lost = {LOSS_OBSERVER, drops, 0}});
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
	int64_t now_ns = clock_now_ns();

	if (until_ns < next_ns - MS / 4)
		mute_if_undisturbed(timing, now_ns);
	if (!timing->muted)
		return false;
	if (until_ns > now_ns && until_ns < next_ns - MS / 4)
		clock_sleep(until_ns - now_ns);
	timing->muted = observer_mute(timing->setup.crew->observer, false);
	return true;
}

/* Returns how many descriptors are ready for the next turn. */
static int take_turn(struct timing *timing, struct epoll_event *ready, int count, int room)
{
	int64_t now_ns = clock_now_ns();
	int64_t other_ns, sync_ns;

	sync_wake(timing->sync, now_ns, clock_wall_offset_ns());
	for (int i = 0; i < count; i++)
		if (ready[i].data.u32 == TOKEN_GUARDIAN)
			take_news(timing);
	other_ns = observer_drain(timing->setup.crew->observer, take_write, timing);
	for (int i = 0; i < count; i++)
		if (ready[i].data.u32 >= TOKEN_GATE)
			take_ready(timing, &ready[i]);
	take_commands(timing);
	sync_ns = sync_act(timing->sync);
	if (now_ns >= timing->drops_due_ns) {
		count_drops(timing);
		timing->drops_due_ns = now_ns + COUNT_DROPS_NS;
	}
	other_ns = min64(other_ns, keep_awake(timing, now_ns));
	if (sync_state(timing->sync) >= SYNC_DONE)
		return -1;
	if (waiter_limit(&timing->waiter, now_ns))
		send_notice(timing, NO_COLLECTOR, NOTICE_TIMING_BUSY, 0);
	if (leave_undisturbed(timing, sync_ns))
		other_ns = 0;
	else if (!sync_next_is_release(timing->sync) || sync_ns - now_ns > MS)
		capture_flush(timing->setup.capture);
	return waiter_wait(&timing->waiter, min64(sync_ns, other_ns),
			   sync_next_is_release(timing->sync) && sync_ns <= other_ns, ready, room);
}

static void *run(void *context)
{
	struct timing *timing = context;
	struct epoll_event ready[64];

	pthread_setname_np(pthread_self(), "timing");
	waiter_begin(&timing->waiter, timing->setup.realtime);
	for (int i = 0; i < timing->setup.crew->count; i++)
		if (timing->actors[i].hand->spec->pid)
			note_launch(timing, i, timing->actors[i].hand->spec->pid, -1);
	guardian_launch_all(timing->setup.crew->guardian);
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
	for (int i = 0; i < timing->setup.crew->count; i++)
		close_fd(&timing->actors[i].gate.listener);
	sync_free(timing->sync);
	waiter_close(&timing->waiter);
	close_fd(&timing->command_fd);
	close_fd(&timing->done_fd);
	free(timing);
}

int timing_start(const struct timing_setup *setup, struct timing **out)
{
	const struct crew *crew = setup->crew;
	struct timing *timing =
		xcalloc(1, sizeof(*timing) + (size_t)crew->count * sizeof(struct actor));
	pthread_attr_t attributes;
	int error = waiter_open(&timing->waiter);

	timing->setup = *setup;
	timing->finish_ns = NEVER;
	timing->command_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	timing->done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	listen_to(timing, timing->command_fd, EPOLLIN | EPOLLET, TOKEN_OTHER);
	listen_to(timing, observer_fd(crew->observer), EPOLLIN | EPOLLET, TOKEN_OTHER);
	listen_to(timing, crew->guardian, EPOLLIN, TOKEN_GUARDIAN);
	for (int i = 0; i < crew->count; i++) {
		actor_init(&timing->actors[i], &crew->hands[i], setup->realtime);
		if (crew->hands[i].attachment.pidfd >= 0)
			listen_to(timing, crew->hands[i].attachment.pidfd, EPOLLIN,
				  TOKEN_ATTACHED + (uint32_t)i);
	}
	timing->sync = method_new(crew, setup->assumed_ns,
				  &(struct sync_output){timing, take_order, send_event});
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
	/* Only what is touched: a page that the timing thread needs must not wait for a disk. */
	if (setup->realtime)
		mlockall(MCL_CURRENT | MCL_ONFAULT);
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
