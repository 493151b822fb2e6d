#include "record/flight_buffer.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/remove_tree.h"
#include "event/checkpoint.h"
#include "event/spool.h"
#include "trace/rundir.h"

#define DRAFT ".saving"

struct flight_buffer {
	struct checkpoint *past;
	struct spool spool;
};

struct copy {
	struct rundir *rundir;
	json_t *note;
};

struct flight_buffer *flight_buffer_new(void)
{
	struct flight_buffer *buffer = xcalloc(1, sizeof(*buffer));

	buffer->past = checkpoint_new();
	return buffer;
}

void flight_buffer_free(struct flight_buffer *buffer)
{
	checkpoint_free(buffer->past);
	spool_free(&buffer->spool);
	free(buffer);
}

void flight_buffer_add(struct flight_buffer *buffer, const struct event *event)
{
	spool_add(&buffer->spool, event);
}

size_t flight_buffer_bytes(const struct flight_buffer *buffer)
{
	return buffer->spool.bytes;
}

int64_t flight_buffer_oldest_ns(const struct flight_buffer *buffer)
{
	return buffer->spool.first ? spool_decode(buffer->spool.first).time_ns : NEVER;
}

void flight_buffer_drop_oldest(struct flight_buffer *buffer)
{
	struct event event = spool_decode(buffer->spool.first);

	checkpoint_absorb(buffer->past, &event);
	spool_drop_first(&buffer->spool);
}

void flight_buffer_replay(const struct flight_buffer *buffer, event_visitor *visit, void *context)
{
	for (const struct spooled *item = buffer->spool.first; item; item = item->next) {
		struct event event = spool_decode(item);

		if (!checkpoint_look_ahead(buffer->past, &event))
			break;
	}
	checkpoint_restate(buffer->past, visit, context);
	for (const struct spooled *item = buffer->spool.first; item; item = item->next) {
		struct event event = spool_decode(item);

		if (checkpoint_admit(buffer->past, &event))
			visit(context, &event);
	}
}

static void copy_event(void *context, const struct event *event)
{
	struct copy *copy = context;
	struct event noted = *event;
	AUTO_FREE char *text = NULL;

	if (event->type == EVENT_RUN) {
		json_auto_t *about = json_loadb(event->data, event->size, 0, NULL);

		if (json_object_set(about, "snapshot", copy->note) == 0)
			text = json_dumps(about, JSON_COMPACT);
	}
	if (text && strlen(text) <= EVENT_PAYLOAD_MAX) {
		noted.data = text;
		noted.size = strlen(text);
	}
	rundir_write(copy->rundir, &noted);
}

static int write_run(const struct flight_buffer *buffer, int directory, json_t *note)
{
	struct copy copy = {.note = note};
	int error = rundir_create(directory, &copy.rundir);
	const struct event *last;

	if (error < 0)
		return error;
	flight_buffer_replay(buffer, copy_event, &copy);
	last = rundir_last(copy.rundir);
	if (last->type != EVENT_END)
		copy_event(&copy, &(struct event){.time_ns = last->time_ns,
						  .wall_ns = last->wall_ns,
						  .type = EVENT_END,
						  .collector = NO_COLLECTOR,
						  .end.reason = END_COMPLETE});
	return rundir_close(copy.rundir, NULL);
}

int flight_buffer_save(const struct flight_buffer *buffer, int parent, const char *name,
		       json_t *note)
{
	AUTO_CLOSE int draft = file_mkdir_in(parent, DRAFT);
	int error = draft < 0 ? draft : write_run(buffer, draft, note);

	if (error == 0 && renameat(parent, DRAFT, parent, name) < 0)
		error = -errno;
	if (error < 0)
		remove_tree(parent, DRAFT);
	return error;
}
