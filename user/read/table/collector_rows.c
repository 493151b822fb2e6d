#include "read/table/collector_rows.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "preset/declared.h"
#include "read/table/blend.h"
#include "read/table/outputs.h"
#include "read/table/passive.h"
#include "read/table/shape.h"
#include "read/table/waiting.h"

#define RESULTS_PAUSE_NS (500 * MS)

/* The sample that is being parsed. */
struct parse {
	struct cells cells;
	int64_t serial; /* of its first record */
	int64_t window_ns;
	int64_t before_ns; /* its instant, if it comes before the measured part; or 0 */
	int64_t records;   /* in the current file */
	int64_t most_records;
	bool is_wanted; /* for a row */
	bool is_damaged;
	bool is_tail; /* the rest of the sample before, after a pause */
	bool is_whole;
	bool lost_a_line; /* one that may have had values, which a title has not */
	bool since_boot;
	bool has_only_levels; /* a poll printed nothing but a report since boot */
	bool has_record;
};

struct collector_rows {
	struct table_collector collector;
	struct declared declared;
	bool is_poll;
	struct parser_setup setup;
	struct outputs *outputs;
	struct columns columns;
	struct parse parse;
	struct readings readings;
	struct shape shape;
	struct blend blend; /* of the extra samples since the last row */
	int64_t extras, extras_serial;
	bool extras_are_whole;
	bool spans_loss;   /* the output that waits for its sample */
	bool has_sampled;  /* since its launch */
	int64_t unread_ns; /* from its last record to its last sample */
	struct waiting_list waiting;
	bool is_passive;
	struct passive passive;
	struct results *results;
	int64_t pauses; /* in a passive source's output, which end a round of results */

	struct warnings warnings;
	int64_t outcomes[TABLE_OUTCOMES];
	int64_t snapshots; /* samples that had only levels */
	int64_t surplus;
	int64_t extras_dropped;
};

static void take_result(void *context, const struct field *field, double value)
{
	struct collector_rows *rows = context;

	results_add(rows->results, &rows->collector, field, value,
		    rows->columns.serial + rows->pauses);
}

static void take_sampled_record(struct collector_rows *rows, const struct record *record)
{
	struct parse *parse = &rows->parse;
	enum shape_fit fit = rows->is_poll || parse->is_damaged ? SHAPE_WHOLE
								: shape_judge(&rows->shape, record);
	size_t first;

	parse->is_tail |= fit == SHAPE_TAIL && !parse->has_record;
	parse->has_record = true;
	parse->since_boot |= record->since_boot;
	/* Keep the first record, which is the one that the sample's instant and window describe. */
	if ((!record->since_boot && parse->records++ > 0) || parse->is_damaged || parse->is_tail)
		return;
	readings_look(&rows->readings, record);
	if (parse->before_ns && !rows->readings.is_stale)
		columns_note_before(record, parse->before_ns);
	if (!parse->is_wanted || (record->since_boot && (!rows->is_poll || parse->records > 0 ||
							 !record_has_levels(record))))
		return;
	first = parse->cells.count = parse->has_only_levels ? 0 : parse->cells.count;
	parse->has_only_levels = record->since_boot;
	parse->lost_a_line |= !record->is_whole;
	parse->is_whole &= record->is_whole && (fit != SHAPE_HEAD || record->ends_in_blank);
	columns_take(&rows->columns, record, &parse->cells);
	if (!rows->setup.raw && !rows->readings.is_stale && record->count > 0)
		readings_correct(&rows->readings, record, parse->cells.at + first);
	if (record->since_boot)
		columns_keep_levels(&parse->cells);
}

static void take_record(void *context, const struct record *record)
{
	struct collector_rows *rows = context;

	if (!rows->is_passive)
		take_sampled_record(rows, record);
	else if (!rows->parse.is_damaged)
		passive_add(&rows->passive, &rows->columns, record);
}

struct collector_rows *collector_rows_new(int index, const struct run_facts *facts,
					  struct results *results)
{
	struct collector_rows *rows = xcalloc(1, sizeof(*rows));

	rows->collector.index = index;
	rows->columns.collector = &rows->collector;
	rows->readings.facts = facts;
	rows->passive.blend.keeps_latest = facts->raw;
	rows->results = results;
	rows->setup = (struct parser_setup){
		.argv = &rows->declared.argv,
		.raw = facts->raw,
		.fields = &rows->columns.fields,
		.warnings = &rows->warnings,
		.record = take_record,
		.result = take_result,
		.context = rows,
	};
	rows->outputs = outputs_new(&rows->setup);
	return rows;
}

void collector_rows_free(struct collector_rows *rows)
{
	if (!rows)
		return;
	waiting_free(&rows->waiting);
	outputs_free(rows->outputs);
	declared_free(&rows->declared);
	blend_free(&rows->blend);
	passive_free(&rows->passive);
	shape_free(&rows->shape);
	free(rows->parse.cells.at);
	columns_free(&rows->columns);
	strings_free(&rows->warnings.notes);
	free((char *)rows->collector.name);
	free(rows);
}

const struct table_collector *collector_rows_collector(const struct collector_rows *rows)
{
	return &rows->collector;
}

static void declare(struct collector_rows *rows, const struct event *event)
{
	struct declared *declared = &rows->declared;

	if (!rows->collector.name)
		rows->collector.name = xstrndup(event->text ? event->text : "", 64);
	rows->collector.every = event->declared.every;
	rows->readings.is_poll = rows->is_poll = event_declares_poll(event);
	rows->is_passive |= event_declares_passive(event);
	if (declared_differs(declared, event))
		outputs_restart(rows->outputs);
	declared_update(declared, event, rows->setup.raw, &rows->warnings.notes);
	rows->readings.nominal_ns = declared->nominal_ns;
	rows->setup.locale = declared->locale;
	rows->setup.version = declared->version;
	rows->setup.format = preset_format(declared->preset);
	rows->collector.command = declared->command;
	rows->collector.described_by = declared->preset;
	rows->collector.preset = declared->preset ? declared->preset->name : NULL;
}

static void finish_waiting(struct collector_rows *rows, struct waiting *waiting,
			   enum table_outcome outcome)
{
	waiting->sample.outcome = outcome;
	rows->outcomes[outcome] += outcome != TABLE_UNREAD || !rows->parse.is_tail;
	/* Also for a gap, so that a collector which never samples has a column. */
	columns_take_window(&rows->columns, waiting->sample.window_ns, &waiting->cells);
	if (rows->readings.has_span)
		columns_take_reading(&rows->columns, &waiting->sample.reading, &waiting->cells);
	waiting->sample.collector = &rows->collector;
	waiting_add(&rows->waiting, waiting);
}

static void keep_miss(struct collector_rows *rows, const struct event *event)
{
	struct waiting *waiting =
		waiting_new(&rows->waiting, event->miss.barrier, event->miss.epoch);

	waiting->sample.miss = (enum miss)event->miss.reason;
	finish_waiting(rows, waiting, TABLE_MISSED);
}

static void drop_extras(struct collector_rows *rows)
{
	rows->extras_dropped += rows->extras;
	rows->extras = 0;
	blend_clear(&rows->blend);
}

/* A row's own sample ends the window that the extra ones since the last row lie in. */
static void take_values(struct collector_rows *rows, const struct event_sample *sample,
			struct waiting *waiting)
{
	struct parse *parse = &rows->parse;
	struct cells spare = waiting->cells;
	int64_t instant_ns = sane_time_ns(sample->instant_ns);

	waiting->sample.is_whole = parse->is_whole;
	waiting->sample.follows_stale = rows->readings.follows_stale;
	waiting->sample.seems_whole =
		!parse->lost_a_line && !rows->readings.follows_stale && rows->extras == 0;
	if (rows->extras > 0 && parse->window_ns > 0) {
		blend_add(&rows->blend, instant_ns - parse->window_ns, instant_ns, &parse->cells);
		waiting->serial = rows->extras_serial;
		waiting->sample.window_ns =
			blend_take(&rows->blend, NEVER, &waiting->cells).covered_ns;
		waiting->sample.is_whole &= rows->extras_are_whole;
		rows->extras = 0;
		return;
	}
	waiting->serial = parse->serial;
	waiting->sample.window_ns = parse->window_ns;
	waiting->cells = parse->cells;
	parse->cells = spare;
}

static void keep_sample(struct collector_rows *rows, const struct event_sample *sample,
			enum table_outcome outcome)
{
	struct waiting *waiting = waiting_new(&rows->waiting, sample->barrier, sample->epoch);

	waiting->time_ns = sane_ns(sample->instant_ns) - sane_ns(sample->error_ns);
	waiting->sample.error_ns = sane_ns(sample->error_ns);
	waiting->sample.align = (enum align)sample->align;
	waiting->sample.reading = readings_describe(&rows->readings);
	if (outcome == TABLE_SAMPLED)
		take_values(rows, sample, waiting);
	finish_waiting(rows, waiting, outcome);
}

static void keep_extra(struct collector_rows *rows, const struct event_sample *sample,
		       enum table_outcome outcome)
{
	const struct parse *parse = &rows->parse;
	int64_t instant_ns = sane_time_ns(sample->instant_ns);

	if (outcome != TABLE_SAMPLED || parse->window_ns <= 0 || rows->readings.follows_stale) {
		/* A header alone holds nothing to lose, and a stale sample has its miss. */
		rows->extras_dropped += sample->measured && !rows->readings.now.stale &&
					!parse->is_tail &&
					(parse->has_record || outcome == TABLE_DAMAGED);
		return;
	}
	if (rows->extras++ == 0) {
		rows->extras_serial = parse->serial;
		rows->extras_are_whole = true;
	}
	rows->extras_are_whole &= parse->is_whole;
	blend_add(&rows->blend, instant_ns - parse->window_ns, instant_ns, &parse->cells);
}

static enum table_outcome judge(const struct collector_rows *rows,
				const struct event_sample *sample)
{
	const struct parse *parse = &rows->parse;

	if (parse->is_damaged)
		return TABLE_DAMAGED;
	if (rows->readings.is_stale && !rows->setup.raw)
		return TABLE_STALE;
	if (parse->has_only_levels)
		return TABLE_SAMPLED;
	if (parse->since_boot && (!rows->is_poll || parse->most_records == 0))
		return TABLE_SINCE_BOOT;
	/* More records than writes means that they sat in a buffer, so the first is old. */
	if (parse->is_tail || parse->most_records == 0 ||
	    (!rows->is_poll && parse->most_records > max64(sample->writes, 1)))
		return TABLE_UNREAD;
	return TABLE_SAMPLED;
}

/* Returns whether every line was understood. What is restated or damaged is not counted again. */
static bool parse_sample(struct collector_rows *rows, bool is_cut, bool is_counted)
{
	struct parse *parse = &rows->parse;
	struct warnings before = rows->warnings;
	enum output_end end = rows->is_passive ? END_OF_BURST
			      : rows->is_poll  ? END_OF_POLL
					       : END_OF_SAMPLE;
	bool understood;

	while (outputs_parse_next(rows->outputs, end, is_cut)) {
		parse->most_records = max64(parse->most_records, parse->records);
		parse->records = 0;
	}
	understood = rows->warnings.lines == before.lines;
	parse->lost_a_line |= rows->warnings.lines - before.lines >
			      rows->warnings.title_lines - before.title_lines;
	if (!is_counted) {
		before.notes = rows->warnings.notes;
		rows->warnings = before;
	}
	return understood;
}

/* Finds where the tool's next window starts. Returns whether that is at this sample. */
static bool start_next_window(struct collector_rows *rows, const struct event_sample *sample,
			      bool understood, bool in_checkpoint)
{
	const struct parse *parse = &rows->parse;
	/*
	 * A lone header or blank line doesn't start a new window, nor does the tail of a split
	 * sample.
	 */
	bool goes_on = rows->has_sampled && !rows->is_poll && !parse->is_damaged &&
		       (parse->is_tail || (!parse->has_record && understood && !in_checkpoint));

	rows->has_sampled |= parse->has_record;
	if (goes_on && parse->window_ns >= 0)
		rows->unread_ns = parse->window_ns;
	else if (!goes_on)
		rows->unread_ns = 0;
	/* Of several records, the last starts it, at about the last write. */
	if (parse->most_records > 1 && !rows->is_poll) {
		rows->unread_ns = -clamp64(sample->length_ns, 0, SECOND);
		return true;
	}
	return !goes_on;
}

static void place_sample(struct collector_rows *rows, const struct event_sample *sample,
			 bool in_checkpoint)
{
	struct parse *parse = &rows->parse;
	enum table_outcome outcome = judge(rows, sample);

	if (outcome == TABLE_SAMPLED && parse->is_wanted) {
		rows->snapshots += parse->has_only_levels;
		rows->surplus += max64(parse->most_records - 1, 0);
		if (parse->is_whole && !parse->has_only_levels)
			columns_fill_hidden(&rows->columns, parse->serial, &parse->cells);
	}
	rows->collector.tails += parse->is_tail && sample->measured && !in_checkpoint;
	if (outcome == TABLE_STALE || rows->readings.follows_stale)
		drop_extras(rows);
	if (sample->role == ROLE_EXTRA && parse->is_wanted) {
		keep_extra(rows, sample, outcome);
		return;
	}
	if (parse->is_wanted)
		keep_sample(rows, sample, outcome);
	/* The extra samples around a tail are whole, and go to the next row. */
	if (!parse->is_tail || !parse->is_wanted)
		drop_extras(rows);
}

static void read_burst(struct collector_rows *rows, const struct event *event, bool is_cut,
		       bool in_checkpoint)
{
	bool is_sound = !is_cut && !in_checkpoint;

	rows->pauses += event->sample.window_ns > RESULTS_PAUSE_NS;
	rows->parse.is_damaged = !is_sound;
	rows->passive.damaged += is_cut && !in_checkpoint;
	parse_sample(rows, is_cut, is_sound);
	if (strcmp(rows->collector.name, CAPTURED_NAME) == 0)
		rows->passive.earliest_ns = rows->readings.facts->workload_began_ns;
	passive_end_burst(&rows->passive, event, rows->readings.facts->began_ns, is_sound);
}

static void read_sample(struct collector_rows *rows, const struct event *event, bool in_checkpoint)
{
	const struct event_sample *sample = &event->sample;
	struct parse *parse = &rows->parse;
	/* With no bytes at all, it was written to a file that was truncated before it was read. */
	bool is_cut = sample->damage == DAMAGE_CUT || rows->spans_loss ||
		      sample->bytes != outputs_size(rows->outputs) ||
		      (sample->bytes == 0 && !rows->is_poll && !rows->is_passive);
	bool understood;

	rows->spans_loss = false;
	if (rows->is_passive) {
		read_burst(rows, event, is_cut, in_checkpoint);
		return;
	}
	if (sample->role == ROLE_FAILED || sample->role == ROLE_PARTING) {
		outputs_discard(rows->outputs);
		return;
	}
	if (readings_follow_gap(&rows->readings, sample)) {
		rows->unread_ns = 0;
		shape_interrupt(&rows->shape);
		drop_extras(rows);
	}
	*parse = (struct parse){
		.cells = {parse->cells.at, 0, parse->cells.capacity},
		.serial = rows->columns.serial + 1,
		.window_ns = sample->window_ns < 0
				     ? NO_DURATION
				     : sane_ns(sane_ns(sample->window_ns) + rows->unread_ns),
		.before_ns = rows->is_poll && !sample->measured && !in_checkpoint
				     ? sane_time_ns(sample->instant_ns)
				     : 0,
		.is_wanted = sample->measured && !in_checkpoint &&
			     (sample->role == ROLE_BARRIER ||
			      (sample->role == ROLE_EXTRA && !rows->setup.raw)),
		.is_damaged = is_cut || sample->damage != DAMAGE_NONE,
		/* sync/ marks the tail of a split sample by giving it no window. */
		.is_tail = sample->role == ROLE_EXTRA && sample->window_ns < 0 &&
			   rows->has_sampled && !rows->readings.follows_stale,
		.is_whole = true,
	};
	readings_begin(&rows->readings, event, parse->window_ns);
	understood = parse_sample(rows, is_cut, !parse->is_damaged && !in_checkpoint);
	parse->is_whole &= understood && !rows->readings.follows_stale;
	if (parse->is_damaged)
		shape_interrupt(&rows->shape);
	if (parse->is_damaged || parse->most_records > 1)
		readings_pass_over(&rows->readings);
	place_sample(rows, sample, in_checkpoint);
	readings_end(&rows->readings, start_next_window(rows, sample, understood, in_checkpoint));
}

static void take_headings(struct collector_rows *rows, const struct event *event)
{
	struct warnings before = rows->warnings;

	rows->parse.is_damaged = true;
	rows->spans_loss |= outputs_size(rows->outputs) > 0;
	outputs_add_headings(rows->outputs, event);
	before.notes = rows->warnings.notes;
	rows->warnings = before;
}

static void restart(struct collector_rows *rows)
{
	outputs_restart(rows->outputs);
	readings_restart(&rows->readings);
	shape_interrupt(&rows->shape);
	rows->has_sampled = false;
	rows->unread_ns = 0;
}

void collector_rows_feed(struct collector_rows *rows, const struct event *event, bool in_checkpoint)
{
	rows->is_passive |= event->type == EVENT_SAMPLE && event->sample.role == ROLE_PASSIVE;
	if (event->type != EVENT_SAMPLE || !rows->is_passive)
		passive_feed(&rows->passive, event);
	readings_feed(&rows->readings, event);
	if (event->type == EVENT_COLLECTOR)
		declare(rows, event);
	else if (event->type == EVENT_CHECKPOINT)
		outputs_set_aside(rows->outputs, event->checkpoint.edge == EDGE_BEGIN);
	else if (event->type == EVENT_LAUNCH)
		restart(rows);
	else if (event->type == EVENT_OUTPUT && event->output.stream == STREAM_SAMPLES)
		outputs_add(rows->outputs, event);
	else if (event->type == EVENT_HEADINGS && !rows->is_poll)
		take_headings(rows, event);
	else if (event->type == EVENT_SAMPLE)
		read_sample(rows, event, in_checkpoint);
	else if (event->type == EVENT_LOST && event->collector == NO_COLLECTOR)
		rows->spans_loss = outputs_size(rows->outputs) > 0;
	else if (event->type == EVENT_MISS && event->miss.measured && !in_checkpoint)
		keep_miss(rows, event);
}

bool collector_rows_is_ready(struct collector_rows *rows, int64_t end_ns, int64_t now_ns)
{
	return !rows->is_passive || passive_is_ready(&rows->passive, end_ns, now_ns);
}

bool collector_rows_is_filling(const struct collector_rows *rows)
{
	return waiting_is_filling(&rows->waiting);
}

bool collector_rows_take(struct collector_rows *rows, const struct event_barrier *barrier,
			 const struct table_row *row, struct table_sample *sample,
			 struct cells *cells)
{
	struct waiting *found = waiting_find(&rows->waiting, barrier);

	if (!found)
		return rows->is_passive && passive_take(&rows->passive, &rows->columns, row,
							barrier->measured, sample, cells);
	*sample = found->sample;
	sample->cell_count = found->cells.count;
	for (size_t i = 0; i < found->cells.count; i++)
		ARRAY_ADD(*cells, found->cells.at[i]);
	if (found == rows->waiting.first)
		waiting_drop_first(&rows->waiting);
	return true;
}

int64_t collector_rows_barrier_time(const struct collector_rows *rows,
				    const struct event_barrier *barrier)
{
	for (const struct waiting *each = rows->waiting.first; each; each = each->next)
		if (each->barrier == barrier->barrier && each->epoch == barrier->epoch)
			return each->time_ns;
	return NO_TIME;
}

void collector_rows_sweep(struct collector_rows *rows, const struct table_handlers *handlers)
{
	int64_t keep_serial = rows->extras > 0 ? rows->extras_serial : NEVER;

	if (rows->passive.blend.pieces.count > 0)
		keep_serial = min64(keep_serial, rows->passive.blend.pieces.at[0].serial);
	for (const struct waiting *each = rows->waiting.first; each; each = each->next)
		keep_serial = each->serial > 0 ? min64(keep_serial, each->serial) : keep_serial;
	columns_sweep(&rows->columns, handlers, keep_serial);
}

void collector_rows_finish(struct collector_rows *rows)
{
	outputs_finish(rows->outputs);
}

void collector_rows_tell(const struct collector_rows *rows, struct omissions *omissions)
{
	const char *name = rows->collector.name;

	if (rows->outcomes[TABLE_MISSED] > 0)
		omissions_say(omissions, OMISSION_BENIGN, name,
			      "no sample in %" PRId64 " of the rows", rows->outcomes[TABLE_MISSED]);
	omissions_count(omissions, OMISSION_BENIGN, name, rows->outcomes[TABLE_DAMAGED], "sample",
			"cut, or mixed with another");
	omissions_count(omissions, OMISSION_NOTE, name, rows->outcomes[TABLE_SINCE_BOOT], "sample",
			"averages since boot");
	omissions_count(omissions, OMISSION_BENIGN, name, rows->snapshots, "sample",
			"only the rates, which are averages since boot; for those, let the "
			"tool run on, and do not poll it");
	omissions_count(omissions, OMISSION_BENIGN, name, rows->outcomes[TABLE_UNREAD], "sample",
			"no record in it, or several that were buffered");
	omissions_count(omissions, OMISSION_BENIGN, name, rows->outcomes[TABLE_STALE], "sample",
			"nothing shows that its copies of the kernel's files were fresh");
	omissions_count(omissions, OMISSION_DOUBT, name, rows->collector.tails, "piece",
			"the end of a sample, written after a pause and too late for its row");
	omissions_count(omissions, OMISSION_DOUBT, name, rows->extras_dropped, "extra sample",
			"unreadable, or before a row that has no values");
	omissions_count(omissions, OMISSION_DOUBT, name,
			rows->blend.partial_cells + rows->passive.blend.partial_cells, "value",
			"missing from some of the samples that make up its row");
	readings_tell(&rows->readings, name, omissions);
	passive_tell(&rows->passive, name, omissions);
	omissions_count(omissions, OMISSION_DOUBT, name, rows->surplus, "record",
			"not the first of its sample");
	omissions_count(omissions, OMISSION_DOUBT, name, rows->waiting.overflowed, "sample",
			"too far ahead of the slowest collector");
	columns_tell_warnings(&rows->warnings, name, omissions);
}

void collector_rows_tell_limits(const struct collector_rows *rows, struct omissions *omissions)
{
	omissions_count(omissions, OMISSION_DOUBT, rows->collector.name,
			rows->warnings.crowded_lines, "line", "too many columns");
	omissions_count(omissions, OMISSION_DOUBT, rows->collector.name, rows->waiting.overflowed,
			"sample", "too far ahead of the slowest collector");
}
