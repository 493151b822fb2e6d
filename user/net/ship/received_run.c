#include "net/ship/received_run.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/safe_open.h"
#include "trace/packet.h"
#include "trace/rawlog.h"
#include "trace/rundir.h"

#define HOST_BYTES 64
#define ID_BYTES 8
/* Below a full packet, so that a failed write is seen before any later event is stored. */
#define FLUSH_BYTES (128 << 10)

struct received_run {
	int parent;
	char *name;
	char *id;
	int directory;
	struct rundir *rundir; /* NULL before the first event, and after the last */
	int64_t count;
	int64_t durable_count;
	size_t unflushed_bytes;
	bool has_ended;
	bool is_damaged;

	/* While an existing run is being reopened. */
	bool is_foreign;
	int64_t output_bytes;
	bool declared[COLLECTORS_MAX];
};

static void add_harmless(struct buffer *name, const char *text, size_t most)
{
	for (size_t i = 0; text[i] && i < most; i++) {
		bool is_fit = isalnum((unsigned char)text[i]) || (i > 0 && strchr(".-", text[i]));

		buffer_add(name, is_fit ? &text[i] : "_", 1);
	}
}

char *received_run_name(const char *host, int64_t began_ns, const char *id, int64_t part)
{
	time_t began = floor_div(began_ns, SECOND);
	struct buffer name = {0};
	struct tm parts;
	char date[40];

	strftime(date, sizeof(date), "-%Y%m%dT%H%M%SZ-", gmtime_r(&began, &parts));
	add_harmless(&name, *host ? host : "_", HOST_BYTES);
	buffer_add_text(&name, date);
	add_harmless(&name, id, ID_BYTES);
	if (part > 1)
		buffer_printf(&name, "-part%" PRId64, part);
	return buffer_take(&name);
}

static bool has_id(const struct event *run, const char *id)
{
	json_auto_t *about = json_loadb(run->data, run->size, 0, NULL);
	const char *own = json_string_value(json_object_get(about, "id"));

	return run->type == EVENT_RUN && own && strcmp(own, id) == 0;
}

static void count_stored(void *context, const struct event *event)
{
	struct received_run *store = context;

	if (store->count++ == 0 && event->type != EVENT_LOST)
		store->is_foreign = !has_id(event, store->id);
	store->has_ended |= event->type == EVENT_END;
	if (event->collector == NO_COLLECTOR)
		return;
	store->declared[event->collector] |= event->type == EVENT_COLLECTOR;
	if (event->type == EVENT_OUTPUT && store->declared[event->collector])
		store->output_bytes += (int64_t)event->size;
}

static bool is_raw_log(const char *name)
{
	const char *suffix = strrchr(name, '.');

	return suffix && (strcmp(suffix, ".log") == 0 || strcmp(suffix, ".err") == 0);
}

/* Returns the bytes of the raw logs, and removes them if asked. */
static int64_t measure_raw(const struct received_run *store, bool remove)
{
	int fd = safe_open_beneath(store->directory, "raw", O_DIRECTORY);
	AUTO_CLOSEDIR DIR *entries = fd < 0 ? NULL : fdopendir(fd);
	int64_t bytes = 0;
	struct stat status;

	for (struct dirent *entry; entries && (entry = readdir(entries));) {
		if (!is_raw_log(entry->d_name) ||
		    fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
			continue;
		bytes += status.st_size;
		if (remove)
			unlinkat(fd, entry->d_name, 0);
	}
	return bytes;
}

struct rewrite {
	struct rawlog *raw;
	int error;
};

static void rewrite_output(void *context, const struct event *event)
{
	struct rewrite *rewrite = context;

	if (rewrite->error == 0)
		rewrite->error = rawlog_write(rewrite->raw, event);
}

/* Raw logs are written ahead of the trace, so after a crash they hold what will be sent again. */
static int rewrite_raw(struct received_run *store)
{
	struct rewrite rewrite = {
		rawlog_new(safe_open_beneath(store->directory, "raw", O_DIRECTORY)), 0};
	int error;

	rundir_close(store->rundir, NULL);
	store->rundir = NULL;
	measure_raw(store, true);
	error = rundir_resume(store->directory, rewrite_output, &rewrite, &store->rundir);
	rawlog_free(rewrite.raw);
	return error < 0 ? error : rewrite.error;
}

static int take_up(struct received_run *store)
{
	int error;

	store->directory = safe_open_beneath(store->parent, store->name, O_DIRECTORY);
	if (store->directory < 0)
		return store->directory == -ENOENT ? 0 : store->directory;
	error = rundir_resume(store->directory, count_stored, store, &store->rundir);
	if (error == -ENOENT) {
		/* Its last writer died as it made the directories. */
		unlinkat(store->directory, "trace", AT_REMOVEDIR);
		return 0;
	}
	if (error == 0 && store->is_foreign)
		return -EEXIST;
	/* A damaged trace's count of events is unknown, so the sender can't continue it. */
	if (error == 0 && rundir_damage(store->rundir).places > 0) {
		store->is_damaged = store->has_ended = true;
		store->count = 0;
		return 0;
	}
	if (error == 0 && measure_raw(store, false) != store->output_bytes)
		return rewrite_raw(store);
	return error;
}

int received_run_open(int parent, const char *name, const char *id, struct received_run **out)
{
	struct received_run *store = xcalloc(1, sizeof(*store));
	int error;

	store->parent = parent;
	store->name = xstrdup(name);
	store->id = xstrdup(id);
	error = take_up(store);
	if (error < 0)
		received_run_close(store);
	else
		*out = store;
	return error;
}

void received_run_close(struct received_run *store)
{
	if (!store)
		return;
	if (store->rundir)
		rundir_close(store->rundir, NULL);
	close_fd(&store->directory);
	free(store->name);
	free(store->id);
	free(store);
}

static int create(struct received_run *store)
{
	if (store->directory < 0)
		store->directory = file_mkdir_in(store->parent, store->name);
	if (store->directory < 0)
		return store->directory;
	return rundir_create(store->directory, &store->rundir);
}

int received_run_write(struct received_run *store, const struct event *event)
{
	int error;

	if (store->has_ended || (store->count == 0 && !has_id(event, store->id)))
		return -EPROTO;
	error = store->rundir ? 0 : create(store);
	if (error < 0)
		return error;
	rundir_write(store->rundir, event);
	store->count++;
	store->has_ended = event->type == EVENT_END;
	store->unflushed_bytes += event_footprint(event);
	return store->unflushed_bytes >= FLUSH_BYTES ? received_run_flush(store, false) : 0;
}

static int sync_file(int directory, const char *path)
{
	AUTO_CLOSE int fd = safe_open_beneath(directory, path, O_RDONLY);

	if (fd < 0)
		return fd;
	return fdatasync(fd) < 0 && errno != EINVAL ? -errno : 0;
}

int received_run_flush(struct received_run *store, bool durably)
{
	int error = store->rundir ? rundir_flush(store->rundir) : 0;

	store->unflushed_bytes = 0;
	if (error == 0 && store->has_ended && store->rundir) {
		error = rundir_close(store->rundir, NULL);
		store->rundir = NULL;
	}
	if (error < 0 || !durably || store->durable_count == store->count)
		return error;
	store->durable_count = store->count;
	return sync_file(store->directory, TRACE_STREAM);
}

int64_t received_run_count(const struct received_run *store)
{
	return store->count;
}

bool received_run_is_damaged(const struct received_run *store)
{
	return store->is_damaged;
}

bool received_run_has_ended(const struct received_run *store)
{
	return store->has_ended;
}
