#include "trace/tape.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "event/checkpoint.h"
#include "event/spool.h"
#include "trace/rundir.h"
#include "trace/sweep.h"

#define DRAFT ".saving"

struct tape {
	struct checkpoint *past;
	struct spool spool;
};

struct copy {
	struct rundir *rundir;
	json_t *note;
};

struct tape *tape_new(void)
{
	struct tape *tape = xcalloc(1, sizeof(*tape));

	tape->past = checkpoint_new();
	return tape;
}

void tape_free(struct tape *tape)
{
	checkpoint_free(tape->past);
	spool_free(&tape->spool);
	free(tape);
}

void tape_add(struct tape *tape, const struct event *event)
{
	spool_add(&tape->spool, event);
}

size_t tape_bytes(const struct tape *tape)
{
	return tape->spool.bytes;
}

int64_t tape_oldest_ns(const struct tape *tape)
{
	return tape->spool.first ? spool_decode(tape->spool.first).time_ns : NEVER;
}

void tape_drop_oldest(struct tape *tape)
{
	struct event event = spool_decode(tape->spool.first);

	checkpoint_absorb(tape->past, &event);
	spool_drop_first(&tape->spool);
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

static int write_run(const struct tape *tape, int directory, json_t *note)
{
	struct copy copy = {.note = note};
	int error = rundir_create(directory, &copy.rundir);
	const struct event *last;

	if (error < 0)
		return error;
	checkpoint_restate(tape->past, copy_event, &copy);
	for (const struct spooled *item = tape->spool.first; item; item = item->next) {
		struct event event = spool_decode(item);

		if (checkpoint_admit(tape->past, &event))
			copy_event(&copy, &event);
	}
	last = rundir_last(copy.rundir);
	if (last->type != EVENT_END)
		copy_event(&copy, &(struct event){.time_ns = last->time_ns,
						  .wall_ns = last->wall_ns,
						  .type = EVENT_END,
						  .collector = NO_COLLECTOR,
						  .end.reason = END_COMPLETE});
	return rundir_close(copy.rundir, NULL);
}

int tape_save(const struct tape *tape, int parent, const char *name, json_t *note)
{
	AUTO_CLOSE int draft = file_mkdir_in(parent, DRAFT);
	int error = draft < 0 ? draft : write_run(tape, draft, note);

	if (error == 0 && renameat(parent, DRAFT, parent, name) < 0)
		error = -errno;
	if (error < 0)
		sweep_away(parent, DRAFT);
	return error;
}
