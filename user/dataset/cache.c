#include "dataset/cache.h"

/*
 * The values stay in the file's blocks, and all else is in its note. One walk over a part serves to
 * write the note and to read it. A run directory may be anyone's, so what is read is checked.
 */
struct walk {
	struct buffer note;
	bool is_reading, is_bad;
	size_t used;
	struct store *store;
};

static void walk_bytes(struct walk *walk, void *bytes, size_t size)
{
	if (!walk->is_reading) {
		buffer_add(&walk->note, bytes, size);
	} else if (size > walk->note.size - walk->used) {
		walk->is_bad = true;
	} else if (size > 0) {
		memcpy(bytes, walk->note.data + walk->used, size);
		walk->used += size;
	}
}

#define WALK(member) walk_bytes(walk, &(member), sizeof(member))

/* Each item takes at least a byte. */
static size_t walk_count(struct walk *walk, size_t count)
{
	WALK(count);
	walk->is_bad |= walk->is_reading && count > walk->note.size - walk->used;
	return walk->is_bad ? 0 : count;
}

#define WALK_ITEMS(each, array)                                                                  \
	(array).count = walk_count(walk, (array).count);                                         \
	if (walk->is_reading)                                                                    \
		(array).at = xcalloc((array).capacity = (array).count + 1, sizeof(*(array).at)); \
	ARRAY_EACH (each, array)

static void walk_text_or_null(struct walk *walk, char **text)
{
	size_t size = walk_count(walk, *text && !walk->is_reading ? strlen(*text) + 1 : 0);

	if (walk->is_reading) {
		free(*text);
		*text = size ? xcalloc(size + 1, 1) : NULL;
	}
	walk_bytes(walk, *text, size);
}

static void walk_text(struct walk *walk, char **text)
{
	walk_text_or_null(walk, text);
	*text = *text ?: xstrdup("");
}

static unsigned walk_choice(struct walk *walk, unsigned choice, unsigned most)
{
	WALK(choice);
	walk->is_bad |= choice > most;
	return choice > most ? 0 : choice;
}

#define WALK_CHOICE(member, most) ((member) = walk_choice(walk, member, most))

static void walk_values(struct walk *walk, struct values *values)
{
	values->store = walk->store;
	values->first = walk_choice(walk, (unsigned)values->first, INT32_MAX);
	values->count = 0;
	WALK_ITEMS(chunk, values->chunks)
	{
		WALK(*chunk);
		walk->is_bad |= chunk->end <= values->count;
		values->count = chunk->end;
	}
}

static void walk_values_or_null(struct walk *walk, struct values **values)
{
	if (walk_choice(walk, *values != NULL, true))
		walk_values(walk, *values = *values ?: xcalloc(1, sizeof(**values)));
}

static void walk_column(struct walk *walk, struct host_collector *collector, struct column **place)
{
	struct column *column = *place =
		*place ?: column_new(&(struct column){.collector = collector}, NULL);

	walk_text(walk, &column->path);
	walk_text(walk, &column->instance);
	walk_text(walk, &column->name);
	walk_text(walk, &column->unit);
	WALK_CHOICE(column->kind, KIND_TOTAL);
	WALK_CHOICE(column->role, COLUMN_OWN);
	WALK_CHOICE(column->own, OWN_COLUMNS - 1);
	WALK_CHOICE(column->is_label, true);
	WALK_CHOICE(column->has_values, true);
	WALK_CHOICE(column->was_zero, true);
	WALK_CHOICE(column->starts_at_zero, true);
	WALK(column->before);
	WALK(column->before_ns);
	walk_values(walk, &column->values);
	walk_values_or_null(walk, &column->windows_s);
	walk_values_or_null(walk, &column->edges);
}

static void walk_omissions(struct walk *walk, struct omissions *omissions)
{
	WALK_ITEMS(omission, *omissions)
	{
		WALK_CHOICE(omission->weight, OMISSION_DOUBT);
		WALK(omission->count);
		walk_text(walk, &omission->runs);
		walk_text(walk, &omission->subject);
		walk_text(walk, &omission->noun);
		walk_text(walk, &omission->text);
	}
}

static void walk_collector(struct walk *walk, struct host_collector *collector)
{
	walk_text_or_null(walk, &collector->declaration);
	WALK(collector->every);
	WALK_CHOICE(collector->is_poll, true);
	WALK_CHOICE(collector->is_passive, true);
	for (int i = 0; i < SAMPLE_FIELDS; i++)
		walk_values(walk, &collector->fields[i]);
	for (int i = 0; i < EDGE_FIELDS; i++)
		walk_values(walk, &collector->edge_fields[i]);
	WALK_ITEMS(column, collector->columns)
	walk_column(walk, collector, column);
	WALK_ITEMS(figure, collector->processes.figures)
	walk_column(walk, collector, figure);
	WALK_ITEMS(process, collector->processes.processes)
	{
		walk_text(walk, &process->instance);
		WALK(process->last_row);
	}
	walk_values(walk, &collector->processes.rows);
	walk_values(walk, &collector->processes.ids);
	WALK_ITEMS(result, collector->results)
	{
		walk_text(walk, &result->path);
		walk_text(walk, &result->instance);
		walk_text(walk, &result->name);
		walk_text(walk, &result->unit);
		WALK(result->value);
	}
	walk_omissions(walk, &collector->omissions);
	collector->is_loaded = true;
}

static void walk_marks(struct walk *walk, struct host *host)
{
	WALK_ITEMS(names, host->names)
	{
		WALK(names->row);
		walk_text(walk, &names->phase);
		walk_text(walk, &names->marks);
	}
	WALK_ITEMS(mark, host->marks)
	{
		walk_text(walk, &mark->name);
		walk_text_or_null(walk, &mark->path);
		walk_text_or_null(walk, &mark->fields);
		WALK(mark->depth);
		WALK(mark->begin_ns);
		WALK(mark->end_ns);
		WALK(mark->span);
		WALK_CHOICE(mark->never_ended, true);
	}
	WALK_ITEMS(edge, host->edges)
	WALK(*edge);
	WALK_ITEMS(notice, host->notices)
	{
		WALK(notice->time_ns);
		walk_text(walk, &notice->text);
	}
}

static void walk_steps(struct walk *walk, struct path_steps *steps)
{
	WALK_ITEMS(step, *steps)
	{
		walk_bytes(walk, step, offsetof(struct path_step, state));
		WALK_CHOICE(step->state, THREAD_OTHER);
		walk_bytes(walk, step->call, sizeof(step->call) - 1);
	}
}

static void walk_accounts(struct walk *walk, struct accounts *accounts)
{
	WALK_ITEMS(account, *accounts)
	{
		walk_bytes(walk, account->name, sizeof(account->name) - 1);
		WALK_CHOICE(account->owner, OWNER_OTHER);
		WALK_CHOICE(account->has_processes, true);
	}
	WALK(accounts->begin_ns);
	WALK(accounts->end_ns);
	WALK(accounts->cost_ns);
	WALK_CHOICE(accounts->has_stacks, true);
	walk_steps(walk, &accounts->path);
	walk_steps(walk, &accounts->branches);
	walk_values(walk, &accounts->keys);
	walk_values(walk, &accounts->amounts);
	walk_values(walk, &accounts->processes);
	WALK_ITEMS(arguments, accounts->arguments)
	walk_text(walk, arguments);
}

static void walk_rows(struct walk *walk, struct host *host)
{
	AUTO_FREE char *manifest = json_dumps(host->manifest, JSON_COMPACT);

	walk_text(walk, &manifest);
	host->manifest = host->manifest ?: json_loads(manifest, 0, NULL);
	walk_text(walk, &host->name);
	walk_text_or_null(walk, &host->command);
	WALK(host->workload_pid);
	WALK(host->workload);
	WALK_CHOICE(host->has_workload_column, true);
	WALK(host->period_ns);
	WALK(host->offset_ns);
	WALK(host->late_ns);
	WALK(host->early_ns);
	WALK(host->origin_ns);
	WALK(host->origin_wall_ns);
	for (int i = 0; i < ROW_FIELDS; i++)
		walk_values(walk, &host->fields[i]);
	host->stored_rows = host->fields[ROW_BARRIER].count;
	walk_marks(walk, host);
	walk_accounts(walk, &host->accounts);
	walk_omissions(walk, &host->omissions);
	for (size_t i = 0, count = walk_count(walk, host->collectors.count); i < count; i++) {
		struct host_collector *collector =
			walk->is_reading ? host_add_collector(host, 0, "") : host->collectors.at[i];

		collector->index =
			(int)walk_choice(walk, (unsigned)collector->index, COLLECTORS_MAX - 1);
		walk_text(walk, &collector->name);
		WALK(collector->bytes);
	}
}

static void walk_part(struct walk *walk, struct host *host, int part)
{
	if (part == PART_ROWS) {
		walk_rows(walk, host);
	} else if (part == PART_STATES) {
		WALK_ITEMS(states, host->states)
		{
			*states = *states ?: xcalloc(1, sizeof(**states));
			WALK((*states)->collector);
			WALK_CHOICE((*states)->kind, EPISODE_UNLOCKED);
			walk_values(walk, &(*states)->edges);
		}
	} else {
		walk_collector(walk, host_collector_at(host, part));
	}
}

bool cache_open(struct cache *cache, struct host *host, int part)
{
	*cache = (struct cache){host, part,
				.store = part == PART_ROWS ? &host->store
					 : part == PART_STATES
						 ? &host->states_store
						 : &host_collector_at(host, part)->store};
	snprintf(cache->name, sizeof(cache->name),
		 part == PART_ROWS     ? "barriers"
		 : part == PART_STATES ? "states"
				       : "columns-%d",
		 part);
	/* A tool's stamps in local time are read in the reader's zone. */
	index_file_open(&cache->file, host->path, cache->name, getenv("TZ") ?: "");
	return cache->file.run >= 0;
}

/* The note is first read into a host that is thrown away, so that a bad one leaves no trace. */
bool cache_load(struct cache *cache)
{
	struct walk walk = {.is_reading = true, .store = cache->store};
	struct block_store *blocks = index_file_load(&cache->file, &walk.note);
	struct host *scratch = host_new("");

	host_add_collector(scratch, cache->part, "");
	if (blocks)
		walk_part(&walk, scratch, cache->part);
	host_free(scratch);
	if (blocks && !walk.is_bad) {
		walk.used = 0;
		walk_part(&walk, cache->host, cache->part);
		cache->store->blocks = blocks;
	} else {
		block_store_free(blocks);
	}
	buffer_free(&walk.note);
	return cache->store->blocks;
}

void cache_begin(struct cache *cache)
{
	cache->store->blocks = index_file_begin(&cache->file);
	cache->store->has_file = cache->store->blocks;
}

void cache_save(struct cache *cache)
{
	struct walk walk = {.store = cache->store};

	if (cache->file.directory < 0 || !cache->store->blocks)
		return;
	walk_part(&walk, cache->host, cache->part);
	index_file_save(&cache->file, cache->store->blocks, &walk.note);
	buffer_free(&walk.note);
}

void cache_close(struct cache *cache)
{
	index_file_close(&cache->file);
}
