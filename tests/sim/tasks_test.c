/*
 * Random threads run, wait and wake each other. Each knows its exact critical path, by state. The
 * tracker gets only what the eBPF program would report of them, and must come to the same.
 */
#include <math.h>
#include <sys/syscall.h>

#include "base/number.h"
#include "tasks/tracker.h"
#include "unit/unit.h"

#define THREADS 6
#define TICK_NS (INT64_C(1) << 17)
#define BEGIN_NS (INT64_C(1) << 40)
#define FLUSH_NS (250 * MS)

struct thread {
	enum thread_state state;
	int64_t since_ns, until_ns; /* NEVER, while it waits for another */
	int64_t path_ns[THREAD_STATES];
	uint64_t latest; /* as the eBPF program has it */
};

struct world {
	uint64_t seed, ids;
	int lost_percent;
	int64_t now_ns;
	struct thread threads[THREADS];
	struct tracker *tracker;
	int64_t spent_ns[THREAD_STATES], told_spent_ns[THREAD_STATES], told_path_ns[THREAD_STATES];
	int64_t lines;
};

static int64_t tick_of(int64_t time_ns)
{
	return time_ns & ~(TICK_NS - 1);
}

static enum owner owner_of(void *world, pid_t pid)
{
	(void)world;
	return pid > 1 ? OWNER_WORKLOAD : OWNER_OTHER;
}

static int64_t peak_of(void *world, pid_t pid)
{
	(void)world;
	return pid;
}

static void receive(void *context, const struct event *event)
{
	struct world *world = context;
	struct threads_line threads;
	struct path_line step;

	for (size_t at = 0;
	     event->type == EVENT_THREADS && threads_line_read(event, &at, &threads);)
		for (int state = 0; state < THREAD_STATES; state++)
			world->told_spent_ns[state] += threads.amounts[state];
	for (size_t at = 0; event->type == EVENT_PATH && path_line_read(event, &at, &step);
	     world->lines++)
		world->told_path_ns[step.state] += step.own_ns;
}

static struct tasks_stretch describe(const struct world *world, const struct thread *thread,
				     __u8 kind)
{
	static const __s16 calls[THREAD_STATES] = {[THREAD_SLEEP] = SYS_clock_nanosleep,
						   [THREAD_DISK] = SYS_fsync,
						   [THREAD_LOCK] = SYS_futex};

	return (struct tasks_stretch){
		.kind = kind,
		.state = thread->state == THREAD_RUNNING ? TASKS_RUNNING
			 : thread->state == THREAD_CPU   ? TASKS_RUNNABLE
							 : TASKS_BLOCKED,
		.task = (__u64)(thread - world->threads) + 1,
		.previous = thread->latest,
		.begin_ns = (__u64)tick_of(thread->since_ns),
		.end_ns = (__u64)tick_of(world->now_ns),
		.call.number = calls[thread->state],
	};
}

/* Ends its stretch, and begins one of another state. */
static void change(struct world *world, struct thread *thread, const struct thread *waker,
		   enum thread_state state, int64_t most_ns)
{
	struct tasks_stretch stretch = describe(world, thread, TASKS_STRETCH);

	world->spent_ns[thread->state] += world->now_ns - thread->since_ns;
	thread->path_ns[thread->state] += world->now_ns - thread->since_ns;
	stretch.cause = waker                           ? TASKS_BY_TASK
			: thread->state == THREAD_SLEEP ? TASKS_BY_TIMER
							: TASKS_BY_INTERRUPT;
	if (waker) {
		memcpy(thread->path_ns, waker->path_ns, sizeof(thread->path_ns));
		stretch.waker_task = (__u64)(waker - world->threads) + 1;
		stretch.waker = waker->latest;
	}
	if (stretch.end_ns == stretch.begin_ns) {
		thread->latest = waker && waker->latest ? waker->latest : thread->latest;
	} else if (random_between(&world->seed, 1, 100) > world->lost_percent) {
		thread->latest = stretch.id = ++world->ids;
		tracker_take(world->tracker, &stretch);
	}
	thread->state = state;
	thread->since_ns = world->now_ns;
	/* Most stretches are shorter than a tick, and a few are far longer. */
	thread->until_ns = most_ns ? world->now_ns + 1 +
					     (random_between(&world->seed, 0, most_ns) >>
					      random_between(&world->seed, 0, 10))
				   : NEVER;
}

static void act(struct world *world, struct thread *thread)
{
	struct thread *other = &world->threads[random_between(&world->seed, 0, THREADS - 1)];
	int64_t choice = random_between(&world->seed, 0, 3), awake = 0;

	for (int i = 0; i < THREADS; i++)
		awake += world->threads[i].state != THREAD_LOCK;
	if (thread->state != THREAD_RUNNING) {
		change(world, thread, NULL,
		       thread->state == THREAD_CPU ? THREAD_RUNNING : THREAD_CPU,
		       thread->state == THREAD_CPU ? 8 * MS : MS);
	} else if (other->state == THREAD_LOCK) {
		change(world, thread, NULL, THREAD_RUNNING, 8 * MS);
		change(world, other, thread, THREAD_CPU, MS);
	} else if (choice >= 2 && awake > 1) {
		change(world, thread, NULL, THREAD_LOCK, 0);
	} else {
		change(world, thread, NULL, choice % 2 ? THREAD_SLEEP : THREAD_DISK, 20 * MS);
	}
}

static void flush(struct world *world)
{
	struct task_list active = {0};

	tracker_cut(world->tracker, tick_of(world->now_ns));
	tracker_list_active(world->tracker, &active);
	ARRAY_EACH (task, active) {
		struct tasks_stretch stretch =
			describe(world, &world->threads[*task - 1], TASKS_OPEN);

		tracker_take(world->tracker, &stretch);
	}
	tracker_flush(world->tracker, tick_of(world->now_ns), (struct probe_totals){0});
	free(active.at);
}

static void end(struct world *world)
{
	struct tasks_stretch death;

	for (int i = 0; i < THREADS; i++)
		world->spent_ns[world->threads[i].state] +=
			i > 0 ? world->now_ns - world->threads[i].since_ns : 0;
	world->lost_percent = 0;
	change(world, world->threads, NULL, THREAD_RUNNING, MS);
	death = describe(world, world->threads, TASKS_DEAD);
	death.id = ++world->ids;
	death.end_ns = (__u64)world->now_ns;
	tracker_take(world->tracker, &death);
	flush(world);
	tracker_finish(world->tracker, world->now_ns - BEGIN_NS);
}

/* The first thread is the workload, and ends once that time has passed. */
static void simulate(struct world *world, int64_t length_ns, size_t steps_most)
{
	int64_t flush_ns = BEGIN_NS + FLUSH_NS;

	world->tracker = tracker_new(&(struct tracker_setup){
		{world, owner_of, NULL, peak_of, receive, .page_bytes = 4096},
		2,
		BEGIN_NS,
		steps_most,
		0});
	for (__u32 i = 0; i < THREADS; i++) {
		world->threads[i] =
			(struct thread){THREAD_RUNNING, BEGIN_NS, .until_ns = BEGIN_NS + MS};
		tracker_take(world->tracker, &(struct tasks_identity){.kind = TASKS_SEEN,
								      .process = i + 2,
								      .parent = 1,
								      .pid = i + 2,
								      .parent_pid = 1,
								      .task = i + 1,
								      .name = {(char)('a' + i)}});
	}
	for (;;) {
		struct thread *next = world->threads;

		for (int i = 1; i < THREADS; i++)
			next = world->threads[i].until_ns < next->until_ns ? &world->threads[i]
									   : next;
		world->now_ns = min64(next->until_ns, flush_ns);
		if (world->now_ns == flush_ns) {
			flush(world);
			flush_ns += FLUSH_NS;
		} else if (next == world->threads && next->state == THREAD_RUNNING &&
			   world->now_ns > BEGIN_NS + length_ns) {
			end(world);
			return;
		} else {
			act(world, next);
		}
	}
}

/* By no more than that share of the wall time, in any state; `other` only if it may be more. */
static void assert_alike(const struct world *world, double share, bool is_lossy)
{
	double wall_ns = (double)(world->now_ns - BEGIN_NS);
	int64_t sum_ns = 0;

	for (int state = 0; state < THREAD_STATES; state++) {
		double path =
			(double)(world->told_path_ns[state] - world->threads[0].path_ns[state]) /
			wall_ns;
		double spent = (double)(world->told_spent_ns[state] - world->spent_ns[state]) /
			       wall_ns / THREADS;

		sum_ns += world->told_path_ns[state];
		if (is_lossy ? state != THREAD_OTHER && spent > share
			     : fmax(fabs(path), fabs(spent)) > share)
			fail_msg("%s: the path is off by %g, and the threads by %g",
				 thread_state_labels[state], path, spent);
	}
	assert_int_equal(sum_ns, world->now_ns - BEGIN_NS);
}

TEST(the_path_and_the_threads_time_are_those_of_the_full_trace)
{
	for (uint64_t seed = 1; seed <= 30; seed++) {
		struct world world = {.seed = seed};

		simulate(&world, 3 * SECOND, 100000);
		assert_alike(&world, 0.005, false);
	}
}

TEST(folding_keeps_the_totals_and_bounds_the_path)
{
	struct world world = {.seed = 7};

	simulate(&world, 200 * SECOND, 500);
	assert_alike(&world, 0.002, false);
	assert_in_range(world.lines, 100, 20000);
}

TEST(what_was_lost_is_other_and_no_other_state)
{
	for (uint64_t seed = 1; seed <= 10; seed++) {
		struct world world = {.seed = seed, .lost_percent = 20};

		simulate(&world, 3 * SECOND, 100000);
		assert_alike(&world, 0.002, true);
		assert_true(world.told_path_ns[THREAD_OTHER] > 200 * MS &&
			    world.told_spent_ns[THREAD_OTHER] > THREADS * (300 * MS));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_path_and_the_threads_time_are_those_of_the_full_trace),
		cmocka_unit_test(folding_keeps_the_totals_and_bounds_the_path),
		cmocka_unit_test(what_was_lost_is_other_and_no_other_state),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
