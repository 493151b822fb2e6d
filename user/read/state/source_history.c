#include "read/state/source_history.h"

#include <string.h>

#include "base/file.h"
#include "read/index/index_file.h"
#include "read/source/source.h"

void source_history_close(struct source_history *loaded)
{
	history_free(loaded->history);
	strings_free(&loaded->warnings);
	*loaded = (struct source_history){0};
}

static bool load(struct source_history *loaded, struct index_file *file,
		 const struct source_history_request *request)
{
	AUTO_BUFFER struct buffer note = {0};
	struct block_store *store = index_file_load(file, &note);
	struct when from, to;

	if (!store || note.size < sizeof(loaded->extent)) {
		block_store_free(store);
		return false;
	}
	memcpy(&loaded->extent, note.data, sizeof(loaded->extent));
	for (size_t at = sizeof(loaded->extent); at < note.size; at += strlen(note.data + at) + 1)
		strings_add(&loaded->warnings, note.data + at);
	loaded->history = history_new(store);
	grid_last_of(&loaded->extent.grid, request->from, &from);
	grid_last_of(&loaded->extent.grid, request->to, &to);
	if (history_is_sound(loaded->history, from, to))
		return true;
	source_history_close(loaded);
	return false;
}

static void save(struct source_history *loaded, struct index_file *file)
{
	AUTO_BUFFER struct buffer note = {0};

	buffer_add(&note, &loaded->extent, sizeof(loaded->extent));
	for (size_t i = 0; i < loaded->warnings.count; i++)
		buffer_add_string(&note, loaded->warnings.items[i]);
	index_file_save(file, history_finish(loaded->history), &note);
}

static void extend(void *context, const struct facts *facts)
{
	struct source_history *loaded = context;
	struct moment moment = moment_of(facts->step->event);

	if (loaded->extent.last.time_ns == 0 || step_ends_past(facts->step))
		loaded->extent.first = moment;
	loaded->extent.last = moment_latest(loaded->extent.last, moment);
}

static bool has_passed(const struct source_history *loaded, const struct grid *grid,
		       const struct source_history_request *request)
{
	struct when from, to;

	return grid_last_of(grid, request->from, &from) && grid_last_of(grid, request->to, &to) &&
	       moment_is_after(loaded->extent.last, to);
}

/* Returns whether it has read the end of the run. */
static bool read_source(struct source_history *loaded, struct source *source,
			const struct source_history_request *request, bool to_the_end)
{
	struct model *model =
		model_new(request->rules, history_attributes(loaded->history), extend, loaded);
	struct event event;
	bool has_end = false;
	int got;

	loaded->extent.is_growing = source_status(source).is_live;
	while ((got = source_read(source, &event)) == SOURCE_EVENT) {
		model_feed(model, &event);
		loaded->extent.is_growing &= event.type != EVENT_END;
		has_end |= event.type == EVENT_END;
		if (!to_the_end && has_passed(loaded, &model_context(model)->grid, request))
			break;
	}
	/* In a live run, a barrier that is still open will change the state after it. */
	if (got != SOURCE_EVENT && !loaded->extent.is_growing)
		model_finish(model);
	loaded->error = got < 0 ? got : 0;
	loaded->extent.grid = model_context(model)->grid;
	model_warnings(model, &loaded->warnings);
	model_free(model);
	return has_end;
}

int source_history_open(struct source_history *loaded, const struct source_history_request *request)
{
	AUTO_INDEX_FILE struct index_file file;
	struct source *source;
	struct block_store *index;
	int error;

	index_file_open(&file, request->where,
			request->has_own_rules ? "state-with-rules" : "state",
			buffer_text(&request->rules->text));
	if (load(loaded, &file, request))
		return 0;
	error = source_open_with(request->where, &(struct source_options){.key = request->key},
				 &source);
	if (error < 0)
		return error;
	index = source_status(source).is_live ? NULL : index_file_begin(&file);
	loaded->history = history_new(index ? index : block_store_new(file_create_temporary()));
	/* A damaged or unfinished trace gets no index, so that the next reader is warned too. */
	if (read_source(loaded, source, request, index) && index && loaded->error == 0)
		save(loaded, &file);
	source_close(source);
	return 0;
}
