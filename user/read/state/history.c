#include "read/state/history.h"

#include <errno.h>

#include "base/array.h"
#include "read/state/changes.h"

#define BLOCK_BYTES (32 << 10)
/*
 * A block is this many times the size of its restated attributes, so that restating stays a small
 * part.
 */
#define BLOCK_FACTOR 4

struct history {
	struct block_store *store;
	struct attributes *attributes;
	struct changes block; /* the one being written */
	struct moment block_start;
	size_t past_bytes;
	struct moment latest;
};

struct scan {
	const struct history_query *query;
	struct attributes *attributes;
	ARRAY(const char *) paths; /* by label; NULL for one that is not wanted */
	bool is_first_block;
	bool has_begun;
	bool is_over;
	bool is_refused;
};

static void begin_block(struct history *history)
{
	struct changes *block = &history->block;
	struct attribute *attribute;

	buffer_resize(&block->bytes, 0);
	*block = (struct changes){.bytes = block->bytes};
	for (size_t i = 0; (attribute = attributes_at(history->attributes, i)); i++) {
		attribute->label = 0;
		if (attribute->value.kind != VALUE_MISSING)
			changes_add(block, attribute, attribute->value, attribute->since);
	}
	changes_end_past(block);
	history->block_start = history->latest;
	history->past_bytes = block->bytes.size;
}

static void record(void *context, struct attribute *attribute, struct value next,
		   struct moment moment)
{
	struct history *history = context;

	if (history->block.bytes.size > BLOCK_BYTES + BLOCK_FACTOR * history->past_bytes) {
		block_store_add(history->store, history->block_start, &history->block.bytes);
		begin_block(history);
	}
	changes_add(&history->block, attribute, next, moment);
	history->latest = moment_latest(history->latest, moment);
}

struct history *history_new(struct block_store *store)
{
	struct history *history = xcalloc(1, sizeof(*history));

	history->store = store;
	history->attributes = attributes_new(record, history);
	history->latest = (struct moment){INT64_MIN, INT64_MIN};
	if (block_store_count(store) == 0)
		begin_block(history);
	return history;
}

void history_free(struct history *history)
{
	if (!history)
		return;
	block_store_free(history->store);
	attributes_free(history->attributes);
	buffer_free(&history->block.bytes);
	free(history);
}

struct attributes *history_attributes(const struct history *history)
{
	return history->attributes;
}

struct block_store *history_finish(struct history *history)
{
	if (history->block.bytes.size > 0)
		block_store_add(history->store, history->block_start, &history->block.bytes);
	buffer_free(&history->block.bytes);
	return history->store;
}

/* The block being written comes after those in the store. */
static size_t count_blocks(const struct history *history)
{
	return block_store_count(history->store) + (history->block.bytes.size > 0);
}

static struct moment start_of(const struct history *history, size_t index)
{
	return index < block_store_count(history->store) ? block_store_start(history->store, index)
							 : history->block_start;
}

static size_t find_block(const struct history *history, struct when when)
{
	size_t last = count_blocks(history) - 1;

	return moment_is_after(start_of(history, last), when)
		       ? block_store_find(history->store, when)
		       : last;
}

void history_trim(struct history *history, int64_t time_ns, size_t bytes)
{
	while (count_blocks(history) > 1 && (start_of(history, 1).time_ns <= time_ns ||
					     block_store_bytes(history->store) > bytes))
		block_store_drop_first(history->store);
}

int64_t history_oldest_ns(const struct history *history)
{
	return start_of(history, 0).time_ns;
}

bool history_is_sound(const struct history *history, struct when from, struct when to)
{
	size_t first = find_block(history, from), last = find_block(history, to);
	AUTO_BUFFER struct buffer bytes = {0};

	for (size_t i = first; (i == first || i <= last) && i < block_store_count(history->store);
	     i++)
		if (block_store_read(history->store, i, &bytes) < 0)
			return false;
	return true;
}

static void tell(struct scan *scan, const struct attribute *attribute, const struct moment *end)
{
	struct interval interval = {attribute->path, attribute->value, attribute->since,
				    end ? *end : attribute->since, !end};

	if (!scan->is_refused && !scan->query->visit(scan->query->context, &interval))
		scan->is_over = scan->is_refused = true;
}

static void end_interval(void *context, struct attribute *attribute, struct value next,
			 struct moment moment)
{
	struct scan *scan = context;
	bool has_length = attribute->since.time_ns != moment.time_ns ||
			  attribute->since.wall_ns != moment.wall_ns;

	(void)next;
	if (scan->has_begun && has_length && attribute->value.kind != VALUE_MISSING)
		tell(scan, attribute, &moment);
}

static void learn_path(struct scan *scan, const struct change *change)
{
	const struct history_query *query = scan->query;

	*ARRAY_REACH(scan->paths, change->label) =
		!query->wants || query->wants(query->context, change->path) ? change->path : NULL;
}

static int scan_block(struct scan *scan, const struct buffer *bytes)
{
	struct change_reader reader = {.at = buffer_text(bytes),
				       .end = buffer_text(bytes) + bytes->size};
	struct change change;
	int got = 0;

	while (!scan->is_over && (got = change_read(&reader, &change)) > 0) {
		const char *path;

		if (change.path)
			learn_path(scan, &change);
		path = change.label < scan->paths.count ? scan->paths.at[change.label] : NULL;
		if (!reader.is_past_over) {
			if (path && scan->is_first_block)
				attributes_restore(scan->attributes, path, change.value,
						   reader.moment);
			continue;
		}
		scan->has_begun |= moment_is_after(reader.moment, scan->query->from);
		scan->is_over = moment_is_after(reader.moment, scan->query->to);
		if (path && !scan->is_over &&
		    attributes_set(scan->attributes, path, change.value, reader.moment) < 0)
			return -EBADMSG;
	}
	return got < 0 ? got : 0;
}

/* Leaves the state at the query's end in the scan's attributes. */
static int scan_blocks(const struct history *history, struct scan *scan)
{
	size_t first = find_block(history, scan->query->from);
	AUTO_BUFFER struct buffer bytes = {0};
	int error = 0;

	for (size_t i = first; i < count_blocks(history) && !scan->is_over && error == 0; i++) {
		bool is_stored = i < block_store_count(history->store);

		scan->is_first_block = i == first;
		error = is_stored ? block_store_read(history->store, i, &bytes) : 0;
		if (error == 0)
			error = scan_block(scan, is_stored ? &bytes : &history->block.bytes);
	}
	free(scan->paths.at);
	return error;
}

int history_ask(const struct history *history, const struct history_query *query)
{
	struct scan scan = {.query = query};
	const struct attribute *attribute;
	int error;

	scan.attributes = attributes_new(end_interval, &scan);
	error = scan_blocks(history, &scan);
	for (size_t i = 0; error == 0 && (attribute = attributes_at(scan.attributes, i)); i++)
		tell(&scan, attribute, NULL);
	attributes_free(scan.attributes);
	return error;
}

struct attributes *history_attributes_at(const struct history *history, struct when when)
{
	struct scan scan = {.query = &(struct history_query){.from = when, .to = when},
			    .attributes = attributes_new(NULL, NULL)};

	scan_blocks(history, &scan);
	return scan.attributes;
}
