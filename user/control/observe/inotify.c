/* The observer that needs no privilege. A write's time is when this thread hears of it. */
#include <linux/types.h>
#include <sys/inotify.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "control/observe/backend.h"
#include "lockstep.h"

/* Each write wakes a real-time thread, so a file that floods is looked at only now and then. */
#define FLOOD_WRITES 256
#define MUTE_NS (2 * MS)
#define READS_MAX 16

struct flow {
	int64_t last_ns;
	int64_t writes; /* with no pause of twice MUTE_NS among them */
	bool muted;
};

struct hearing {
	struct flow flows[TARGETS_MAX];
	int64_t unmute_ns;
	int64_t overflows;
	int64_t echo_until_ns[TARGETS_MAX]; /* by collector */
};

struct hearing *inotify_hearing_new(void)
{
	struct hearing *hearing = xcalloc(1, sizeof(*hearing));

	hearing->unmute_ns = NEVER;
	return hearing;
}

static void limit_flow(struct observer *observer, const struct target *target, int64_t now_ns)
{
	struct hearing *hearing = observer->hearing;
	struct flow *flow = &hearing->flows[target - observer->targets];

	flow->writes = now_ns - flow->last_ns < 2 * MUTE_NS ? flow->writes + 1 : 1;
	flow->last_ns = now_ns;
	if (flow->writes < FLOOD_WRITES || flow->muted)
		return;
	flow->muted = target_watch(observer, target->fd, IN_DELETE_SELF) >= 0;
	hearing->unmute_ns = min64(hearing->unmute_ns, now_ns + MUTE_NS);
}

static void unmute(struct observer *observer)
{
	struct hearing *hearing = observer->hearing;

	for (int i = 0, used = observer->used; i < used; i++) {
		if (hearing->flows[i].muted && observer->targets[i].watch)
			target_watch(observer, observer->targets[i].fd, IN_MODIFY);
		hearing->flows[i].muted = false;
	}
	hearing->unmute_ns = NEVER;
}

/* Where a file and its directory are both watched, a write gives the directory's event first. */
static bool is_echo(struct hearing *hearing, const struct target *target, int64_t now_ns)
{
	int64_t *until_ns = &hearing->echo_until_ns[target->collector];
	bool echoes = !target->pattern && now_ns < *until_ns;

	*until_ns = target->pattern ? now_ns + MUTE_NS : 0;
	return echoes;
}

static void report_write(struct observer *observer, const struct target *target, int64_t now_ns,
			 observer_visit *visit, void *context)
{
	if (!is_echo(observer->hearing, target, now_ns))
		visit(context, &(struct observation){OBSERVED_WRITE, target->collector, now_ns,
						     .is_hearsay = true, .pid = -1, .size = -1});
	limit_flow(observer, target, now_ns);
}

/* Only one collector can see these copies, so it is known whose the read is. */
static void report_read(const struct target *target, const char *name, int64_t now_ns,
			observer_visit *visit, void *context)
{
	visit(context,
	      &(struct observation){OBSERVED_READ, target->collector, now_ns,
				    .file = LOCKSTEP_FILE_OF_COPY(name[0]), .is_copy = true});
}

int64_t inotify_drain(struct observer *observer, observer_visit *visit, void *context)
{
	char events[8192] __attribute__((aligned(__alignof__(struct inotify_event))));
	struct hearing *hearing = observer->hearing;

	if (hearing->unmute_ns < NEVER && hearing->unmute_ns <= clock_now_ns())
		unmute(observer);
	for (int reads = 0; reads < READS_MAX; reads++) {
		ssize_t size = read(observer->inotify, events, sizeof(events));
		int64_t now_ns = clock_now_ns();
		const struct inotify_event *event;

		for (ssize_t at = 0; at < size; at += (ssize_t)(sizeof(*event) + event->len)) {
			const struct target *target = NULL;

			event = (const struct inotify_event *)(events + at);
			hearing->overflows += (event->mask & IN_Q_OVERFLOW) != 0;
			if (event->mask & (IN_MODIFY | IN_ACCESS))
				target = target_find(observer, event->wd,
						     event->len ? event->name : NULL);
			if (!target)
				continue;
			if (target->has_copies)
				report_read(target, event->name, now_ns, visit, context);
			else
				report_write(observer, target, now_ns, visit, context);
		}
		if (size < (ssize_t)sizeof(events) / 2)
			return hearing->unmute_ns;
	}
	return 0;
}

/* The kernel says that its queue overflowed, but not whose writes were lost or how many. */
static int64_t take_drops(struct observer *observer, int collector)
{
	struct hearing *hearing = observer->hearing;
	int64_t drops = hearing->overflows;

	(void)collector;
	hearing->overflows = 0;
	return drops;
}

void inotify_open(struct observer *observer)
{
	static const struct backend backend = {
		.name = "inotify",
		.drain = inotify_drain,
		.take_drops = take_drops,
	};

	observer->backend = &backend;
	observer->ready_fd = observer->inotify;
}
