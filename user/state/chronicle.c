#include "state/chronicle.h"

#include <string.h>

#include "source/source.h"
#include "state/cache.h"

void chronicle_close(struct chronicle *chronicle)
{
	history_free(chronicle->history);
	strings_free(&chronicle->troubles);
	*chronicle = (struct chronicle){0};
}

static bool load(struct chronicle *chronicle, struct cache *cache,
		 const struct chronicle_request *request)
{
	AUTO_BUFFER struct buffer note = {0};
	struct shelf *shelf = cache_load(cache, &note);
	struct when from, to;

	if (!shelf || note.size < sizeof(chronicle->extent)) {
		shelf_free(shelf);
		return false;
	}
	memcpy(&chronicle->extent, note.data, sizeof(chronicle->extent));
	for (size_t at = sizeof(chronicle->extent); at < note.size;
	     at += strlen(note.data + at) + 1)
		strings_add(&chronicle->troubles, note.data + at);
	chronicle->history = history_new(shelf);
	grid_last_of(&chronicle->extent.grid, request->from, &from);
	grid_last_of(&chronicle->extent.grid, request->to, &to);
	if (history_is_sound(chronicle->history, from, to))
		return true;
	chronicle_close(chronicle);
	return false;
}

static void save(struct chronicle *chronicle, struct cache *cache)
{
	AUTO_BUFFER struct buffer note = {0};

	buffer_add(&note, &chronicle->extent, sizeof(chronicle->extent));
	for (size_t i = 0; i < chronicle->troubles.count; i++)
		buffer_add(&note, chronicle->troubles.items[i],
			   strlen(chronicle->troubles.items[i]) + 1);
	cache_save(cache, history_finish(chronicle->history), &note);
}

static void extend(void *context, const struct facts *facts)
{
	struct chronicle *chronicle = context;
	struct moment moment = moment_of(facts->step->event);

	if (chronicle->extent.last.time_ns == 0 || step_ends_past(facts->step))
		chronicle->extent.first = moment;
	chronicle->extent.last = moment_latest(chronicle->extent.last, moment);
}

static bool has_passed(const struct chronicle *chronicle, const struct grid *grid,
		       const struct chronicle_request *request)
{
	struct when from, to;

	return grid_last_of(grid, request->from, &from) && grid_last_of(grid, request->to, &to) &&
	       moment_is_after(chronicle->extent.last, to);
}

static void read_source(struct chronicle *chronicle, struct source *source,
			const struct chronicle_request *request, bool to_the_end)
{
	struct model *model =
		model_new(request->rules, history_tree(chronicle->history), extend, chronicle);
	struct event event;
	int got;

	chronicle->extent.is_growing = source_is_live(source);
	while ((got = source_read(source, &event)) == SOURCE_EVENT) {
		model_feed(model, &event);
		chronicle->extent.is_growing &= event.type != EVENT_END;
		if (!to_the_end && has_passed(chronicle, model_grid(model), request))
			break;
	}
	/* In a run that goes on, a barrier that is open now will yet change what followed it. */
	if (got != SOURCE_EVENT && !chronicle->extent.is_growing)
		model_finish(model);
	chronicle->error = got < 0 ? got : 0;
	chronicle->extent.grid = *model_grid(model);
	model_troubles(model, &chronicle->troubles);
	model_free(model);
}

int chronicle_open(struct chronicle *chronicle, const struct chronicle_request *request)
{
	AUTO_CACHE struct cache cache;
	struct source *source;
	struct shelf *index;
	int error;

	cache_open(&cache, request->where, request->has_own_rules ? "state-with-rules" : "state",
		   buffer_text(&request->rules->text));
	if (load(chronicle, &cache, request))
		return 0;
	error = source_open_with(request->where, &(struct source_options){.key = request->key},
				 &source);
	if (error < 0)
		return error;
	index = source_is_live(source) ? NULL : cache_begin(&cache);
	chronicle->history = history_new(index ? index : shelf_new_temporary());
	read_source(chronicle, source, request, index);
	if (index && chronicle->error == 0)
		save(chronicle, &cache);
	source_close(source);
	return 0;
}
