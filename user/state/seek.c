#include "state/seek.h"

#include <fcntl.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "event/codec.h"
#include "source/lanes.h"
#include "state/audit.h"
#include "state/cache.h"
#include "trace/packet.h"

#define SPACING_BYTES (512 << 10)
/* Times a checkpoint's size, which keeps the index a small part of the trace. */
#define SPACING_FACTOR 16
/* A checkpoint may cut a barrier in two, and the next row's phase depends on marks before it. */
#define SETTLING_PERIODS 3
#define ROWS_AUDITED_LEAST 4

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
	struct shelf *shelf;
	struct checkpoint *past;
	struct audit *audit; /* NULL for SEEK_EVENTS */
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

static void shelve_point(struct builder *builder)
{
	if (builder->block.size == 0)
		return;
	if (builder->audit) {
		struct audit_result result = audit_result(builder->audit);

		if (result.rows == 0)
			return;
		((struct point *)builder->block.data)->shift_ns = result.shift_ns;
	}
	shelf_add(builder->shelf, builder->start, &builder->block);
}

static void add_point(struct builder *builder)
{
	int64_t settling_ns = builder->audit ? SETTLING_PERIODS * builder->note.grid.period_ns : 0;

	if (builder->audit && builder->block.size > 0 &&
	    audit_result(builder->audit).rows < ROWS_AUDITED_LEAST)
		return;
	shelve_point(builder);
	buffer_resize(&builder->block, 0);
	buffer_add(&builder->block, &(struct point){builder->offset, 0}, sizeof(struct point));
	checkpoint_restate(builder->past, add_encoded, &builder->block);
	builder->start = (struct moment){min64(builder->latest.time_ns, NEVER) + settling_ns,
					 min64(builder->latest.wall_ns, NEVER) + settling_ns};
	builder->due =
		builder->offset + max64(SPACING_BYTES, SPACING_FACTOR * (off_t)builder->block.size);
	if (builder->audit)
		audit_resume(builder->audit, builder->past,
			     builder->start.time_ns - settling_ns / 4);
}

/* A trace whose events a reader has to sort can't be entered in the middle. */
static bool take_packet(struct builder *builder, const struct buffer *events)
{
	struct event event;
	ssize_t used;

	for (size_t at = 0; at < events->size; at += (size_t)used) {
		used = event_decode(events->data + at, events->size - at, &event);
		if (used <= 0 || event.time_ns < builder->latest.time_ns)
			return false;
		builder->latest = moment_latest(builder->latest, moment_of(&event));
		grid_feed(&builder->note.grid, &event);
		checkpoint_absorb(builder->past, &event);
		if (builder->audit)
			audit_feed(builder->audit, &event);
	}
	return !builder->audit || audit_result(builder->audit).agrees;
}

static void walk(struct builder *builder, int stream)
{
	AUTO_BUFFER struct buffer events = {0};
	struct packet_extent extent;

	while (builder->note.is_usable &&
	       packet_read(stream, builder->offset, &events, &extent) > 0) {
		if (builder->offset >= builder->due)
			add_point(builder);
		builder->note.is_usable = take_packet(builder, &events);
		builder->offset += (off_t)extent.size;
	}
	shelve_point(builder);
}

static bool is_finished(const char *where)
{
	struct lanes *lanes = NULL;
	bool is = lanes_open(where, &(struct source_options){0}, &lanes) == 0 &&
		  !lanes_have_writer(lanes);

	lanes_close(lanes);
	return is;
}

static struct shelf *build(struct cache *cache, enum seek_purpose purpose, struct buffer *note)
{
	AUTO_CLOSE int stream = openat(cache->run, TRACE_STREAM, O_RDONLY | O_CLOEXEC);
	struct builder builder = {cache_begin(cache), .note.is_usable = true, .due = SPACING_BYTES};

	if (!builder.shelf)
		return NULL;
	builder.past = checkpoint_new();
	builder.audit = purpose == SEEK_ROWS ? audit_new() : NULL;
	walk(&builder, stream);
	buffer_resize(note, 0);
	buffer_add(note, &builder.note, sizeof(builder.note));
	cache_save(cache, builder.shelf, note);
	checkpoint_free(builder.past);
	audit_free(builder.audit);
	buffer_free(&builder.block);
	return builder.shelf;
}

/* Returns false if the index is damaged. */
static bool look_up(struct seek *seek, const struct shelf *shelf, const struct buffer *bytes,
		    struct bound from)
{
	struct point point;
	struct when before;
	struct note note;
	size_t index;

	if (!shelf || bytes->size != sizeof(note))
		return false;
	memcpy(&note, bytes->data, sizeof(note));
	if (!note.is_usable || shelf_count(shelf) == 0 || !grid_before(&note.grid, from, &before))
		return true;
	index = shelf_find(shelf, before);
	if (moment_is_after(shelf_start(shelf, index), before))
		return true;
	if (shelf_read(shelf, index, &seek->preface) < 0 || seek->preface.size < sizeof(point))
		return false;
	memcpy(&point, seek->preface.data, sizeof(point));
	buffer_consume(&seek->preface, sizeof(point));
	seek->offset = point.offset;
	seek->shift_ns = point.shift_ns;
	seek->grid =
		(struct grid){.origin_ns = note.grid.origin_ns, .has_origin = note.grid.has_origin};
	return true;
}

void seek_find(struct seek *seek, const char *where, struct bound from, enum seek_purpose purpose,
	       struct source_options *options)
{
	AUTO_BUFFER struct buffer note = {0};
	struct shelf *shelf;
	struct cache cache;

	if (from.kind == BOUND_NONE)
		return;
	cache_open(&cache, where, purpose == SEEK_ROWS ? "rows" : "events", "");
	shelf = cache_load(&cache, &note);
	if (!look_up(seek, shelf, &note, from) && cache.run >= 0 && cache.streams == 1 &&
	    is_finished(where)) {
		shelf_free(shelf);
		shelf = build(&cache, purpose, &note);
		look_up(seek, shelf, &note, from);
	}
	shelf_free(shelf);
	cache_close(&cache);
	options->offset = seek->offset;
	options->preface = seek->offset > 0 ? &seek->preface : NULL;
}

void seek_free(struct seek *seek)
{
	buffer_free(&seek->preface);
}
