#include "read/source/stored.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/statfs.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "event/context.h"
#include "read/source/reorder.h"
#include "read/source/stream_merge.h"

/* How long the newest events wait for an earlier one: from the same writer, and from another. */
#define QUIET_NS (2 * MS)
#define QUIET_SEVERAL_NS (250 * MS)
/*
 * inotify reports a close before the kernel drops the lock, so keep trying the lock for this long.
 */
#define DOUBT_NS SECOND
/*
 * The polling interval where inotify can't be used: on shared file systems, or with no instances
 * left.
 */
#define BLIND_LOOK_NS (100 * MS)

/* File systems that only newer headers name, or none do. */
#define CIFS_MAGIC 0xff534d42
#define SMB2_MAGIC 0xfe534d42
#define CEPH_MAGIC 0x00c36400
#define FUSE_MAGIC 0x65735546
#define LUSTRE_MAGIC 0x0bd00bd0
#define GPFS_MAGIC 0x47504653
#define BEEGFS_MAGIC 0x19830326

struct stored {
	const char *where;
	struct stream_merge *merge;
	struct reorder *reorder;
	int watch;
	struct source_options options;
	bool is_blind;
	bool was_growing;
	bool has_writer;
	bool has_committed;
	bool is_current;
	bool has_end;
	bool is_drained;
	struct {
		int64_t places, events, bytes;
	} damage; /* that has been stepped over */
	bool has_told;
	int error; /* for when the events before it have been given */
	int64_t quiet_until_ns;
	int64_t quiet_for_ns; /* the newest event when that wait began */
	int64_t doubted_ns;   /* when a writer last closed a file */
	int64_t look_ns;
};

static int refuse_open(const char *where, int error)
{
	AUTO_FREE char *snapshots = xasprintf("%s/snapshots", where);

	if (error == -ENOENT && access(snapshots, F_OK) == 0)
		return log_fail(error,
				"%s is a flight recorder's directory, and has no trace of its own; "
				"name one of the snapshots in %s",
				where, snapshots);
	if ((error == -ENOENT || error == -ENOTDIR) && access(where, F_OK) == 0)
		return log_fail(-ENOENT, "%s is not a run directory: it has no trace", where);
	if (error == -EBADMSG)
		return log_fail(-ENOENT, "%s is not a run directory: its trace is not a file",
				where);
	return log_fail(error, "can't open the run %s: %s", where, strerror(-error));
}

static bool is_shared(const char *path)
{
	static const uint32_t kinds[] = {NFS_SUPER_MAGIC, CIFS_MAGIC, SMB2_MAGIC,
					 CEPH_MAGIC,      FUSE_MAGIC, V9FS_MAGIC,
					 LUSTRE_MAGIC,    GPFS_MAGIC, BEEGFS_MAGIC};
	struct statfs status = {0};

	statfs(path, &status);
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if ((uint32_t)status.f_type == kinds[i])
			return true;
	return false;
}

static void start_watch(struct stored *stored)
{
	AUTO_FREE char *trace = xasprintf("%s/trace", stored->where);

	stored->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	stored->is_blind =
		inotify_add_watch(stored->watch, trace,
				  IN_MODIFY | IN_CREATE | IN_MOVED_TO | IN_CLOSE_WRITE) < 0 ||
		is_shared(trace);
	/* The first look finds what happened before the watch began. */
	stored->look_ns = 0;
}

int stored_open(const char *where, const struct source_options *options, struct stored **out)
{
	struct stream_merge *merge;
	struct stored *stored;
	int error = stream_merge_open(where, options, &merge);

	if (error < 0)
		return refuse_open(where, error);
	*out = stored = xcalloc(1, sizeof(*stored));
	*stored = (struct stored){
		.where = where,
		.merge = merge,
		.reorder = reorder_new(),
		.watch = -1,
		.options = *options,
		.was_growing = stream_merge_has_writer(merge),
		.quiet_until_ns = NEVER,
		.look_ns = NEVER,
	};
	stored->has_writer = stored->options.follow && stored->was_growing;
	if (stored->has_writer)
		start_watch(stored);
	return 0;
}

static void tell_damage(struct stored *stored)
{
	if (stored->damage.places > 0 && !stored->has_told && !stored->options.is_reread)
		log_line("the trace in %s is damaged in %" PRId64 " place%s; skipped %" PRId64
			 " bytes, with at least %" PRId64 " event%s, and read the rest",
			 stored->where, stored->damage.places,
			 stored->damage.places == 1 ? "" : "s", stored->damage.bytes,
			 stored->damage.events, stored->damage.events == 1 ? "" : "s");
	stored->has_told = true;
}

void stored_close(struct stored *stored)
{
	if (!stored)
		return;
	/* For a reader that has stopped before the end. */
	tell_damage(stored);
	stream_merge_close(stored->merge);
	reorder_free(stored->reorder);
	close_fd(&stored->watch);
	free(stored);
}

/* Returns what has happened since the last call, as an inotify mask. */
static uint32_t take_notifications(const struct stored *stored)
{
	char bytes[4096] __attribute__((aligned(__alignof__(struct inotify_event))));
	uint32_t mask = 0;

	for (ssize_t got; (got = read(stored->watch, bytes, sizeof(bytes))) > 0;) {
		for (const char *at = bytes; at < bytes + got;) {
			const struct inotify_event *news = (const struct inotify_event *)at;

			mask |= news->mask;
			at += sizeof(*news) + news->len;
		}
	}
	return mask;
}

/* Returns whether the files are worth reading again. */
static bool look(struct stored *stored, int64_t now_ns)
{
	uint32_t mask = take_notifications(stored);

	if (!(mask & ~(uint32_t)IN_MODIFY) && now_ns < stored->look_ns)
		return mask != 0;
	if (mask & (IN_CLOSE_WRITE | IN_Q_OVERFLOW))
		stored->doubted_ns = now_ns;
	stored->error = stream_merge_scan(stored->merge);
	/* Check before the last read, so that nothing the writer wrote as it died is missed. */
	stored->has_writer = stream_merge_has_writer(stored->merge);
	stored->look_ns = stored->is_blind ? now_ns + BLIND_LOOK_NS : NEVER;
	if (now_ns - stored->doubted_ns < DOUBT_NS)
		stored->look_ns = now_ns + clamp64(now_ns - stored->doubted_ns, MS, BLIND_LOOK_NS);
	return true;
}

/* Returns whether it has committed anything. */
static bool await_quiet(struct stored *stored, int64_t now_ns)
{
	if (now_ns >= stored->quiet_until_ns) {
		reorder_commit(stored->reorder, stored->quiet_for_ns);
		stored->quiet_until_ns = NEVER;
		stored->has_committed = true;
		return true;
	}
	if (stored->quiet_until_ns == NEVER && reorder_newest_ns(stored->reorder) >= 0) {
		stored->quiet_for_ns = reorder_newest_ns(stored->reorder);
		stored->quiet_until_ns =
			now_ns +
			(stream_merge_count(stored->merge) > 1 ? QUIET_SEVERAL_NS : QUIET_NS);
	}
	return false;
}

static void drain(struct stored *stored)
{
	reorder_commit(stored->reorder, INT64_MAX);
	stored->is_drained = true;
}

/* Returns false if there is nothing to do but wait. */
static bool advance(struct stored *stored)
{
	struct event event;
	int got = stored->error < 0 ? stored->error : stream_merge_read(stored->merge, &event);

	if (got > 0) {
		if (!stored->options.is_wanted ||
		    stored->options.is_wanted(stored->options.context, &event))
			reorder_add(stored->reorder, &event);
		stored->has_end |= event.type == EVENT_END;
		return true;
	}
	if (got < 0 || stored->has_end || !stored->has_writer) {
		stored->error = got;
		drain(stored);
		return true;
	}
	if (look(stored, clock_now_ns()) || await_quiet(stored, clock_now_ns()))
		return true;
	stored->is_current |= stored->has_committed || reorder_newest_ns(stored->reorder) < 0;
	return false;
}

static int conclude(struct stored *stored, bool is_stopped)
{
	if (stored->options.is_reread)
		return SOURCE_END;
	tell_damage(stored);
	if (stored->error == -EBADMSG)
		return log_fail(
			-EILSEQ,
			"the trace in %s is damaged at its end, which is skipped; if its run "
			"crashed, use lockstep recover",
			stored->where);
	if (stored->error < 0)
		return log_fail(stored->error, "can't read %s: %s", stored->where,
				strerror(-stored->error));
	if (stored->options.follow && !stored->has_end && !is_stopped)
		return log_fail(-EPIPE,
				"the run %s has no end, and nothing is writing to it; if it was "
				"killed, use lockstep recover",
				stored->where);
	if (!stored->has_end && !stored->was_growing && !is_stopped)
		log_line("the trace in %s has no end, so its last events may be missing: this copy "
			 "was cut short, or its run was killed and needs lockstep recover",
			 stored->where);
	return stored->damage.places > 0 ? -EILSEQ : SOURCE_END;
}

int stored_read(struct stored *stored, bool is_stopped, struct event *event)
{
	if (is_stopped)
		drain(stored);
	while (!reorder_take(stored->reorder, event)) {
		if (stored->is_drained)
			return conclude(stored, is_stopped);
		if (!advance(stored))
			return SOURCE_NOT_YET;
	}
	if (event->type == EVENT_LOST && event->lost.where == LOSS_DAMAGE) {
		stored->damage.places++;
		sane_add(&stored->damage.events, event->lost.events);
		sane_add(&stored->damage.bytes, event->lost.bytes);
	}
	return SOURCE_EVENT;
}

struct source_status stored_status(const struct stored *stored)
{
	return (struct source_status){
		.fd = stored->watch,
		.deadline_ns = min64(stored->quiet_until_ns, stored->look_ns),
		.is_live = stored->was_growing,
		.is_current = stored->is_current,
		.can_return = stream_merge_count(stored->merge) == 1,
		.place = stream_merge_place(stored->merge),
	};
}
