#include "tasks/follow.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "base/compat.h"
#include "base/number.h"
#include "base/proc.h"
#include "event/notice.h"
#include "tasks/probe.h"

#define STEPS_MOST 100000
#define FLUSH_LEAST_NS (250 * MS)
#define FLUSH_MOST_NS SECOND
/* After a barrier, the collectors have the CPUs first, and the longest usual tick has passed. */
#define FLUSH_DELAY_NS (10 * MS)
/* A parent is told of its child's end just before the child's last switch. */
#define END_PATIENCE_NS (200 * MS)
#define END_POLL_NS (100 * US)
#define MARKS_MAX 256
#define SERVERS_MAX 65536

struct tasks {
	struct event_queue *output;
	struct probe *probe;
	bool wants_arguments;
	struct tracker *tracker;
	struct owned owned;
	pthread_t thread;
	bool has_begun, has_thread;
	int stop;
	int64_t cut_ns; /* the last barrier that the tracker has been told of */

	pthread_mutex_t reading; /* for the probe, the tracker and these two */
	bool keeps_servers;
	ARRAY(pid_t) servers;

	pthread_mutex_t lock; /* for the rest */
	int64_t period_ns, offset_ns;
	ARRAY(struct task_mark) marks;
};

static enum owner owner_of(void *tasks, pid_t pid)
{
	return owner_find(&((struct tasks *)tasks)->owned, pid);
}

static bool is_above(void *tasks, pid_t pid)
{
	(void)tasks;
	return proc_descends_from(getpid(), pid) > 0;
}

static int64_t peak_bytes_of(void *tasks, pid_t pid)
{
	(void)tasks;
	return owner_peak_bytes(pid);
}

static void send_event(void *tasks, const struct event *event)
{
	event_send_now(((struct tasks *)tasks)->output, *event);
}

static void note_server(void *context, pid_t pid)
{
	struct tasks *tasks = context;

	if (tasks->keeps_servers && tasks->servers.count < SERVERS_MAX)
		ARRAY_ADD(tasks->servers, pid);
}

static char *arguments_of(void *context, pid_t pid)
{
	const struct tasks *tasks = context;

	return tasks->wants_arguments ? owner_service_arguments(&tasks->owned, pid) : NULL;
}

struct tasks *tasks_new(struct event_queue *output, struct probe *probe, bool wants_arguments)
{
	struct tasks *tasks = probe ? xcalloc(1, sizeof(*tasks)) : NULL;

	if (tasks)
		*tasks = (struct tasks){output,
					probe,
					wants_arguments,
					.stop = eventfd(0, EFD_CLOEXEC),
					.reading = PTHREAD_MUTEX_INITIALIZER,
					.lock = PTHREAD_MUTEX_INITIALIZER};
	return tasks;
}

void tasks_watch(struct tasks *tasks, const struct event *event)
{
	if (!tasks || (event->type != EVENT_PERIOD &&
		       (event->type != EVENT_MARK || event->mark.edge == EDGE_INSTANT)))
		return;
	pthread_mutex_lock(&tasks->lock);
	if (event->type == EVENT_PERIOD) {
		tasks->period_ns = event->period.period_ns;
		tasks->offset_ns = event->period.offset_ns;
	} else if (tasks->marks.count < MARKS_MAX) {
		ARRAY_ADD(tasks->marks, {event->wall_ns - clock_wall_offset_ns(), event->mark.span,
					 (pid_t)event->mark.sender, event->mark.edge == EDGE_END});
	}
	pthread_mutex_unlock(&tasks->lock);
}

/* Tells the tracker of the barriers and the marks up to now. Returns when to flush next. */
static int64_t cut_slices(struct tasks *tasks)
{
	int64_t now_ns = clock_now_ns(), period_ns, next_ns;

	pthread_mutex_lock(&tasks->lock);
	period_ns = tasks->period_ns > 0 ? tasks->period_ns : SECOND;
	next_ns = tasks->cut_ns + MS + period_ns -
		  floor_mod(tasks->cut_ns + MS + clock_wall_offset_ns() - tasks->offset_ns,
			    period_ns);
	ARRAY_EACH (mark, tasks->marks)
		tracker_mark(tasks->tracker, mark);
	tasks->marks.count = 0;
	pthread_mutex_unlock(&tasks->lock);
	for (; next_ns <= now_ns; next_ns += period_ns)
		tracker_cut(tasks->tracker, tasks->cut_ns = next_ns);
	while (next_ns + FLUSH_DELAY_NS < now_ns + FLUSH_LEAST_NS)
		next_ns += period_ns;
	return next_ns + FLUSH_DELAY_NS < now_ns + FLUSH_MOST_NS + FLUSH_LEAST_NS
		       ? next_ns + FLUSH_DELAY_NS
		       : now_ns + FLUSH_MOST_NS;
}

static void *follow(void *context)
{
	struct tasks *tasks = context;
	struct pollfd sources[] = {{.fd = tasks->stop, .events = POLLIN},
				   {.fd = probe_fd(tasks->probe), .events = POLLIN}};
	int64_t due_ns = clock_now_ns() + FLUSH_LEAST_NS;

	pthread_setname_np(pthread_self(), "tasks");
	/* Or a workload of many threads would keep it from emptying the ring. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), -20);
	while (poll(sources, COUNT_OF(sources), clock_timeout_ms(due_ns)), !sources[0].revents) {
		pthread_mutex_lock(&tasks->reading);
		due_ns = cut_slices(tasks);
		probe_flush(tasks->probe, false);
		pthread_mutex_unlock(&tasks->reading);
	}
	return NULL;
}

int tasks_begin(struct tasks *tasks, struct owned owned)
{
	struct tracker_setup setup = {{tasks, owner_of, is_above, peak_bytes_of, send_event,
				       sysconf(_SC_PAGESIZE), note_server, arguments_of},
				      owned.workload,
				      clock_now_ns(),
				      STEPS_MOST,
				      sysconf(_SC_NPROCESSORS_ONLN)};
	int error;

	if (!tasks || tasks->has_begun)
		return 0;
	tasks->has_begun = true;
	tasks->owned = owned;
	tasks->cut_ns = setup.begin_ns;
	tasks->tracker = tracker_new(&setup);
	error = probe_begin(tasks->probe, &owned, tasks->tracker)
			?: -pthread_create(&tasks->thread, NULL, follow, tasks);
	tasks->has_thread = error == 0;
	return error;
}

void tasks_end(struct tasks *tasks, int64_t wall_ns)
{
	int64_t until_ns = clock_now_ns() + END_PATIENCE_NS;

	if (!tasks || !tasks->tracker)
		return;
	if (tasks->has_thread) {
		eventfd_write(tasks->stop, 1);
		pthread_join(tasks->thread, NULL);
	}
	pthread_mutex_lock(&tasks->reading);
	if (tasks->has_thread) {
		cut_slices(tasks);
		probe_flush(tasks->probe, true);
	}
	while (tasks->has_thread && wall_ns > 0 && !tracker_has_end(tasks->tracker) &&
	       clock_now_ns() < until_ns) {
		clock_sleep(END_POLL_NS);
		probe_flush(tasks->probe, true);
	}
	probe_stop(tasks->probe);
	tracker_finish(tasks->tracker, tasks->has_thread ? wall_ns : 0);
	tasks->tracker = NULL;
	pthread_mutex_unlock(&tasks->reading);
}

void tasks_keep_servers(struct tasks *tasks)
{
	if (tasks)
		tasks->keeps_servers = true;
}

void tasks_list_servers(struct tasks *tasks, void (*take)(void *context, pid_t pid), void *context)
{
	if (!tasks)
		return;
	pthread_mutex_lock(&tasks->reading);
	if (tasks->tracker && tasks->has_thread)
		probe_catch_up(tasks->probe);
	ARRAY_EACH (pid, tasks->servers)
		take(context, *pid);
	tasks->servers.count = 0;
	pthread_mutex_unlock(&tasks->reading);
}

void tasks_free(struct tasks *tasks)
{
	if (!tasks)
		return;
	close_fd(&tasks->stop);
	FREE_ALL(tasks->marks.at, tasks->servers.at, tasks);
}
