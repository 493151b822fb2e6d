#include "read/index/time_index.h"

#include <fcntl.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/safe_open.h"
#include "event/codec.h"
#include "read/index/index_file.h"
#include "read/index/row_check.h"
#include "read/source/stream_merge.h"
#include "trace/packet.h"

#define SPACING_BYTES (512 << 10)
/*
 * Points are at least this many checkpoint sizes apart, which keeps the index much smaller than the
 * trace.
 */
#define SPACING_FACTOR 16
/* A checkpoint may cut a barrier in two, and the next row's phase depends on marks before it. */
#define SETTLING_PERIODS 3
/* A rate from a file that its tool reads once a second needs two such reads. */
#define SETTLING_LEAST_NS (3 * SECOND)
#define ROWS_CHECKED_LEAST 4

/* A block of the index is one of these, and then its checkpoint. */
struct point {
	int64_t offset;
	int64_t shift_ns;
};

struct note {
	struct grid grid;
	int64_t is_usable;
};

struct builder {
	struct block_store *store;
	struct checkpoint *past;
	struct row_check *check; /* NULL for SEEK_EVENTS */
	struct note note;
	struct moment latest;
	struct buffer block; /* of the last point, until the next */
	struct moment start;
	off_t offset;
	off_t due; /* the earliest offset for the next point */
};

static void add_encoded(void *block, const struct event *event)
{
	event_encode(event, block);
}

static void store_point(struct builder *builder)
{
	if (builder->block.size == 0)
		return;
	if (builder->check) {
		struct row_check_result result = row_check_result(builder->check);

		if (result.rows == 0)
			return;
		((struct point *)builder->block.data)->shift_ns = result.shift_ns;
	}
	block_store_add(builder->store, builder->start, &builder->block);
}

static void add_point(struct builder *builder)
{
	int64_t settling_ns =
		builder->check
			? max64(SETTLING_PERIODS * builder->note.grid.period_ns, SETTLING_LEAST_NS)
			: 0;

	if (builder->check && builder->block.size > 0 &&
	    row_check_result(builder->check).rows < ROWS_CHECKED_LEAST)
		return;
	store_point(builder);
	buffer_resize(&builder->block, 0);
	buffer_add(&builder->block, &(struct point){builder->offset, 0}, sizeof(struct point));
	checkpoint_restate(builder->past, add_encoded, &builder->block);
	builder->start = (struct moment){min64(builder->latest.time_ns, NEVER) + settling_ns,
					 min64(builder->latest.wall_ns, NEVER) + settling_ns};
	builder->due =
		builder->offset + max64(SPACING_BYTES, SPACING_FACTOR * (off_t)builder->block.size);
	if (builder->check)
		row_check_resume(builder->check, builder->past,
				 builder->start.time_ns - settling_ns / 4);
}

/* A trace whose events a reader has to sort can't be entered in the middle. */
static bool take_event(struct builder *builder, const struct event *event)
{
	if (event->time_ns < builder->latest.time_ns)
		return false;
	builder->latest = moment_latest(builder->latest, moment_of(event));
	grid_feed(&builder->note.grid, event);
	checkpoint_absorb(builder->past, event);
	if (builder->check)
		row_check_feed(builder->check, event);
	return !builder->check || row_check_result(builder->check).agrees;
}

static void walk(struct builder *builder, int stream)
{
	AUTO_TRACE_READER struct trace_reader reader = {.fd = stream};
	struct event event;

	while (builder->note.is_usable && trace_reader_next(&reader, &event) > 0) {
		bool begins_packet = reader.used == reader.encoded_size;

		builder->offset = reader.offset - (off_t)reader.packet.size;
		if (begins_packet && builder->offset >= builder->due)
			add_point(builder);
		builder->note.is_usable = take_event(builder, &event);
	}
	store_point(builder);
}

static bool is_finished(const char *where)
{
	struct stream_merge *merge = NULL;
	bool is = stream_merge_open(where, &(struct source_options){0}, &merge) == 0 &&
		  !stream_merge_has_writer(merge);

	stream_merge_close(merge);
	return is;
}

static struct block_store *build(struct index_file *file, enum seek_purpose purpose,
				 struct buffer *note)
{
	AUTO_CLOSE int stream = safe_open(file->run, TRACE_STREAM, O_RDONLY, &(uid_t){OWN_RIGHTS});
	struct builder builder = {index_file_begin(file), .note.is_usable = true,
				  .due = SPACING_BYTES};

	if (!builder.store)
		return NULL;
	builder.past = checkpoint_new();
	builder.check = purpose == SEEK_ROWS ? row_check_new() : NULL;
	walk(&builder, stream);
	buffer_resize(note, 0);
	buffer_add(note, &builder.note, sizeof(builder.note));
	index_file_save(file, builder.store, note);
	checkpoint_free(builder.past);
	row_check_free(builder.check);
	buffer_free(&builder.block);
	return builder.store;
}

/* Returns false if the index is damaged. */
static bool look_up(struct seek_point *seek, const struct block_store *store,
		    const struct buffer *bytes, struct bound from)
{
	struct point point;
	struct when before;
	struct note note;
	size_t index;

	if (!store || bytes->size != sizeof(note))
		return false;
	memcpy(&note, bytes->data, sizeof(note));
	if (!note.is_usable || block_store_count(store) == 0 ||
	    !grid_before(&note.grid, from, &before))
		return true;
	index = block_store_find(store, before);
	if (moment_is_after(block_store_start(store, index), before))
		return true;
	if (block_store_read(store, index, &seek->preface) < 0 ||
	    seek->preface.size < sizeof(point))
		return false;
	memcpy(&point, seek->preface.data, sizeof(point));
	buffer_consume(&seek->preface, sizeof(point));
	seek->offset = point.offset;
	seek->shift_ns = point.shift_ns;
	seek->grid =
		(struct grid){.origin_ns = note.grid.origin_ns, .has_origin = note.grid.has_origin};
	return true;
}

void time_index_find(struct seek_point *seek, const char *where, struct bound from,
		     enum seek_purpose purpose, struct source_options *options)
{
	AUTO_BUFFER struct buffer note = {0};
	struct block_store *store;
	struct index_file file;

	if (from.kind == BOUND_NONE)
		return;
	index_file_open(&file, where, purpose == SEEK_ROWS ? "rows" : "events", "");
	store = index_file_load(&file, &note);
	if (!look_up(seek, store, &note, from) && file.run >= 0 && file.streams == 1 &&
	    is_finished(where)) {
		block_store_free(store);
		store = build(&file, purpose, &note);
		look_up(seek, store, &note, from);
	}
	block_store_free(store);
	index_file_close(&file);
	options->offset = seek->offset;
	options->preface = seek->offset > 0 ? &seek->preface : NULL;
}

void seek_point_free(struct seek_point *seek)
{
	buffer_free(&seek->preface);
}
