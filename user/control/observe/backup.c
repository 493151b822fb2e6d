#include "control/observe/backup.h"

#include <linux/types.h>

#include "base/clock.h"
#include "base/memory.h"
#include "lockstep.h"

/* inotify merges and lags, so events that it gives this close together are judged as one. */
#define TOGETHER_NS (2 * MS)

/* eBPF counts a call before inotify tells of it. */
struct tally {
	__u64 counted;
	int64_t rose_ns; /* when inotify last told of a call that was counted */
};

struct backup {
	const struct lockstep_stats *stats;
	size_t count;
	struct {
		struct tally writes, reads;
	} collectors[];
};

struct backup *backup_new(const struct lockstep_stats *stats, size_t count)
{
	struct backup *backup = xcalloc(1, sizeof(*backup) + count * sizeof(*backup->collectors));

	backup->stats = stats;
	backup->count = count;
	return backup;
}

void backup_free(struct backup *backup)
{
	free(backup);
}

static bool was_counted(struct tally *tally, const __u64 *counter, int64_t heard_ns)
{
	__u64 counted = __atomic_load_n(counter, __ATOMIC_RELAXED);

	if (counted != tally->counted)
		*tally = (struct tally){counted, heard_ns};
	return heard_ns - tally->rose_ns < TOGETHER_NS;
}

void backup_begin(struct backup *backup, int inotify)
{
	char events[8192];

	while (read(inotify, events, sizeof(events)) >= (ssize_t)sizeof(events) / 2)
		continue;
	for (size_t i = 0; i < backup->count; i++) {
		was_counted(&backup->collectors[i].writes, &backup->stats[i].writes,
			    clock_now_ns());
		was_counted(&backup->collectors[i].reads, &backup->stats[i].reads, clock_now_ns());
	}
}

bool backup_is_news(struct backup *backup, const struct observation *heard)
{
	const struct lockstep_stats *stats = &backup->stats[heard->collector];

	if (heard->kind == OBSERVED_WRITE)
		return !was_counted(&backup->collectors[heard->collector].writes, &stats->writes,
				    heard->time_ns);
	return !was_counted(&backup->collectors[heard->collector].reads, &stats->reads,
			    heard->time_ns);
}
