#include "read/table/collector_rows.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/shell.h"
#include "preset/preset.h"
#include "read/table/outputs.h"

#define WAITING_CELLS_MAX (4 << 20)
/* Records for which a column that is no longer used is kept. */
#define RECORDS_REMEMBERED 16

struct waiting {
	struct waiting *next;
	int64_t barrier;
	int64_t epoch;
	int64_t time_ns;
	int64_t serial; /* of its first record */
	struct table_sample sample;
	struct cells cells;
};

/* The sample that is being parsed. */
struct parse {
	struct waiting *target; /* NULL if it gives no row */
	double rescale;
	int64_t records; /* in the current file */
	int64_t most_records;
	bool since_boot;
	bool has_record;
};

struct collector_rows {
	struct table_collector collector;
	json_t *about;
	const struct preset *preset;
	struct strings argv;
	bool is_poll;
	int64_t nominal_ns;
	struct parser_setup setup;
	struct outputs *outputs;
	struct columns columns;
	struct parse parse;
	bool spans_loss;   /* the output that waits for its sample */
	bool has_sampled;  /* since its launch */
	int64_t unread_ns; /* from its last record to its last sample */
	struct waiting *first, *last;
	size_t waiting_count;
	size_t waiting_cells;
	size_t last_cell_count;
	int64_t taken_ns;

	struct warnings warnings;
	int64_t outcomes[TABLE_UNREAD + 1];
	int64_t surplus;
	int64_t overflowed;
};

static void take_record(void *context, const struct record *record)
{
	struct collector_rows *rows = context;
	struct parse *parse = &rows->parse;

	parse->has_record = true;
	parse->since_boot |= record->since_boot;
	/* The first is the one that the sample's instant and window describe. */
	if (record->since_boot || parse->records++ > 0 || !parse->target)
		return;
	parse->target->sample.is_whole &= record->is_whole;
	columns_take(&rows->columns, record, parse->rescale, &parse->target->cells);
}

struct collector_rows *collector_rows_new(int index, bool raw)
{
	struct collector_rows *rows = xcalloc(1, sizeof(*rows));

	rows->collector.index = index;
	rows->columns.collector = &rows->collector;
	rows->setup = (struct parser_setup){
		.argv = &rows->argv,
		.raw = raw,
		.fields = &rows->columns.fields,
		.warnings = &rows->warnings,
		.record = take_record,
		.context = rows,
	};
	rows->outputs = outputs_new(&rows->setup);
	return rows;
}

static void drop_first(struct collector_rows *rows)
{
	struct waiting *first = rows->first;

	rows->first = first->next;
	rows->waiting_count--;
	rows->waiting_cells -= first->cells.count;
	free(first->cells.at);
	free(first);
}

void collector_rows_free(struct collector_rows *rows)
{
	if (!rows)
		return;
	while (rows->first)
		drop_first(rows);
	outputs_free(rows->outputs);
	columns_free(&rows->columns);
	strings_free(&rows->argv);
	strings_free(&rows->warnings.notes);
	json_decref(rows->about);
	free((char *)rows->collector.name);
	free(rows);
}

const struct table_collector *collector_rows_collector(const struct collector_rows *rows)
{
	return &rows->collector;
}

static const char *about_text(const struct collector_rows *rows, const char *key)
{
	return json_string_value(json_object_get(rows->about, key));
}

/* For a command that was not recognised when it ran. */
static void look_closer(struct collector_rows *rows)
{
	static const char note[] = "rates that come from vmstat or dstat through another program "
				   "are not rescaled to the window; run the tool on its own";
	const char *command = rows->collector.command;
	AUTO_STRINGS struct strings words = {0};
	struct command_match match;

	rows->preset = preset_recognise_line(command, &rows->argv, &match);
	if (rows->preset) {
		rows->nominal_ns = match.nominal_ns;
		/* It is the wrapper's. */
		rows->setup.version = NULL;
		return;
	}
	shell_split(command, &words);
	if (!rows->is_poll && strings_find(&rows->warnings.notes, note) < 0 &&
	    (strings_find(&words, "vmstat") >= 0 || strings_find(&words, "dstat") >= 0))
		strings_add(&rows->warnings.notes, note);
}

static void declare(struct collector_rows *rows, const struct event *event)
{
	json_auto_t *about = json_loadb(event->data ? event->data : "", event->size, 0, NULL);
	json_t *word;
	size_t index;

	if (!rows->collector.name)
		rows->collector.name = xstrndup(event->text ? event->text : "", 64);
	rows->collector.every = event->declared.every;
	rows->is_poll = event_declares_poll(event);
	if (event->declared.nominal_ns > 0)
		rows->nominal_ns = event->declared.nominal_ns;
	if (json_equal(about, rows->about))
		return;
	outputs_restart(rows->outputs);
	json_decref(rows->about);
	rows->about = json_incref(about);
	strings_free(&rows->argv);
	json_array_foreach (json_object_get(about, "argv"), index, word)
		strings_add(&rows->argv, json_string_value(word) ?: "");
	rows->preset = preset_find(about_text(rows, "preset") ?: "");
	rows->setup.locale = about_text(rows, "locale");
	rows->setup.version = about_text(rows, "version");
	rows->collector.command = about_text(rows, "command") ?: "";
	if (!rows->preset && rows->argv.count == 0)
		look_closer(rows);
	rows->setup.format = preset_format(rows->preset);
	rows->collector.preset = rows->preset ? rows->preset->name : NULL;
}

static void keep(struct collector_rows *rows, struct waiting *waiting)
{
	waiting->sample.collector = &rows->collector;
	*(rows->first ? &rows->last->next : &rows->first) = waiting;
	rows->last = waiting;
	rows->waiting_count++;
	rows->waiting_cells += waiting->cells.count;
	rows->last_cell_count = waiting->cells.count;
	while (rows->waiting_count > WAITING_SAMPLES_MAX ||
	       rows->waiting_cells > WAITING_CELLS_MAX) {
		drop_first(rows);
		rows->overflowed++;
	}
}

static struct waiting *start_waiting(const struct collector_rows *rows,
				     const struct event_sample *sample, int64_t window_ns)
{
	struct waiting *waiting = xcalloc(1, sizeof(*waiting));

	waiting->barrier = sample->barrier;
	waiting->epoch = sample->epoch;
	ARRAY_RESERVE(waiting->cells, rows->last_cell_count + 1);
	waiting->time_ns = sane_ns(sample->instant_ns) - sane_ns(sample->error_ns);
	waiting->serial = rows->columns.serial + 1;
	waiting->sample = (struct table_sample){
		.error_ns = sane_ns(sample->error_ns),
		.window_ns = window_ns,
		.align = (enum align)sample->align,
		.is_whole = true,
	};
	return waiting;
}

static double find_rescale(const struct collector_rows *rows, int64_t window_ns)
{
	/* A poll's interval, if it has one, passes unheld inside each run of it. */
	if (rows->setup.raw || rows->is_poll)
		return 1;
	if (window_ns <= 0 || rows->nominal_ns <= 0)
		return NAN;
	return (double)rows->nominal_ns / (double)window_ns;
}

static enum table_outcome judge(const struct collector_rows *rows,
				const struct event_sample *sample)
{
	const struct parse *parse = &rows->parse;

	if (parse->since_boot && (!rows->is_poll || parse->most_records == 0))
		return TABLE_SINCE_BOOT;
	/* More records than writes: they sat in a buffer, and the first is old. */
	if (parse->most_records == 0 ||
	    (!rows->is_poll && parse->most_records > max64(sample->writes, 1)))
		return TABLE_UNREAD;
	return TABLE_SAMPLED;
}

static void finish_waiting(struct collector_rows *rows, struct waiting *waiting,
			   enum table_outcome outcome)
{
	waiting->sample.outcome = outcome;
	waiting->sample.is_whole &= outcome == TABLE_SAMPLED;
	rows->outcomes[outcome]++;
	if (outcome != TABLE_SAMPLED) {
		waiting->cells.count = 0;
		waiting->sample.window_ns = NO_DURATION;
	} else {
		rows->surplus += rows->parse.most_records - 1;
		if (waiting->sample.is_whole)
			columns_fill_hidden(&rows->columns, waiting->serial, &waiting->cells);
	}
	/* Also for a gap, so that a collector which never samples has a column. */
	columns_take_window(&rows->columns, waiting->sample.window_ns, &waiting->cells);
	keep(rows, waiting);
}

static void keep_miss(struct collector_rows *rows, const struct event *event)
{
	struct waiting *waiting = xcalloc(1, sizeof(*waiting));

	waiting->barrier = event->miss.barrier;
	waiting->epoch = event->miss.epoch;
	waiting->time_ns = NO_TIME;
	waiting->sample.miss = (enum miss)event->miss.reason;
	finish_waiting(rows, waiting, TABLE_MISSED);
}

/* Returns whether every line was understood. What is restated or damaged is not counted again. */
static bool parse_sample(struct collector_rows *rows, bool is_cut, bool is_counted)
{
	struct parse *parse = &rows->parse;
	struct warnings before = rows->warnings;
	bool understood;

	while (outputs_parse_next(rows->outputs, rows->is_poll, is_cut)) {
		parse->most_records = max64(parse->most_records, parse->records);
		parse->records = 0;
	}
	understood = rows->warnings.lines == before.lines;
	if (!is_counted) {
		before.notes = rows->warnings.notes;
		rows->warnings = before;
	}
	return understood;
}

static void read_sample(struct collector_rows *rows, const struct event_sample *sample,
			bool in_checkpoint)
{
	bool is_cut = sample->damage == DAMAGE_CUT || rows->spans_loss ||
		      sample->bytes != outputs_size(rows->outputs);
	bool is_damaged = is_cut || sample->damage != DAMAGE_NONE;
	int64_t window_ns = sample->window_ns < 0
				    ? NO_DURATION
				    : sane_ns(sane_ns(sample->window_ns) + rows->unread_ns);
	struct waiting *waiting = NULL;
	bool understood;

	if (sample->role == ROLE_FAILED || sample->role == ROLE_PARTING) {
		outputs_discard(rows->outputs);
		return;
	}
	if (sample->role == ROLE_BARRIER && sample->measured && !in_checkpoint)
		waiting = start_waiting(rows, sample, window_ns);
	rows->parse = (struct parse){.target = is_damaged ? NULL : waiting,
				     .rescale = find_rescale(rows, window_ns)};
	understood = parse_sample(rows, is_cut, !is_damaged && !in_checkpoint);
	/* A header or a blank line on its own does not start the tool's window anew. */
	rows->has_sampled |= rows->parse.has_record;
	/* Of several records, the last starts the next window, at about the last write. */
	rows->unread_ns = rows->parse.most_records > 1 && !rows->is_poll
				  ? -clamp64(sample->length_ns, 0, SECOND)
				  : 0;
	if (rows->has_sampled && !rows->parse.has_record && understood && !is_damaged &&
	    !in_checkpoint && !rows->is_poll)
		rows->unread_ns = max64(window_ns, 0);
	if (waiting) {
		waiting->sample.is_whole &= understood;
		finish_waiting(rows, waiting, is_damaged ? TABLE_DAMAGED : judge(rows, sample));
	}
	rows->parse.target = NULL;
}

void collector_rows_feed(struct collector_rows *rows, const struct event *event, bool in_checkpoint)
{
	if (event->type == EVENT_COLLECTOR) {
		declare(rows, event);
	} else if (event->type == EVENT_CHECKPOINT) {
		outputs_set_aside(rows->outputs, event->checkpoint.edge == EDGE_BEGIN);
	} else if (event->type == EVENT_LAUNCH) {
		outputs_restart(rows->outputs);
		rows->has_sampled = false;
		rows->unread_ns = 0;
	} else if (event->type == EVENT_OUTPUT && event->output.stream == STREAM_SAMPLES) {
		outputs_add(rows->outputs, event);
	} else if (event->type == EVENT_SAMPLE) {
		read_sample(rows, &event->sample, in_checkpoint);
		rows->spans_loss = false;
	} else if (event->type == EVENT_LOST && event->collector == NO_COLLECTOR) {
		rows->spans_loss = outputs_size(rows->outputs) > 0;
	} else if (event->type == EVENT_MISS && event->miss.measured && !in_checkpoint) {
		keep_miss(rows, event);
	}
}

static int compare(const struct waiting *waiting, const struct event_barrier *barrier)
{
	if (waiting->epoch != barrier->epoch)
		return waiting->epoch < barrier->epoch ? -1 : 1;
	return (waiting->barrier > barrier->barrier) - (waiting->barrier < barrier->barrier);
}

bool collector_rows_take(struct collector_rows *rows, const struct event_barrier *barrier,
			 struct table_sample *sample, struct cells *cells)
{
	struct waiting **link = &rows->first, *found;

	/* The events of their barriers were lost. */
	while (rows->first && compare(rows->first, barrier) < 0)
		drop_first(rows);
	/* A poll that is quick may overtake the timeout of the one before. */
	while (*link && compare(*link, barrier) != 0)
		link = &(*link)->next;
	found = *link;
	if (!found)
		return false;
	*sample = found->sample;
	sample->cell_count = found->cells.count;
	rows->taken_ns = found->time_ns;
	for (size_t i = 0; i < found->cells.count; i++)
		ARRAY_ADD(*cells, found->cells.at[i]);
	if (found == rows->first)
		drop_first(rows);
	return true;
}

int64_t collector_rows_barrier_time(const struct collector_rows *rows)
{
	return rows->taken_ns;
}

void collector_rows_sweep(struct collector_rows *rows, const struct table_handlers *handlers)
{
	int64_t keep_serial = rows->columns.serial - RECORDS_REMEMBERED;

	for (const struct waiting *each = rows->first; each; each = each->next)
		keep_serial = each->serial > 0 ? min64(keep_serial, each->serial) : keep_serial;
	columns_sweep(&rows->columns, handlers, keep_serial);
}

void collector_rows_finish(struct collector_rows *rows)
{
	outputs_finish(rows->outputs);
}

void collector_rows_warnings(const struct collector_rows *rows, struct strings *sentences)
{
	const char *name = rows->collector.name;

	if (rows->outcomes[TABLE_MISSED] > 0)
		strings_adopt(sentences, xasprintf("%s: no sample in %" PRId64 " of the rows", name,
						   rows->outcomes[TABLE_MISSED]));
	columns_tell_left_out(sentences, name, rows->outcomes[TABLE_DAMAGED], "sample",
			      "cut, or mixed with another");
	columns_tell_left_out(sentences, name, rows->outcomes[TABLE_SINCE_BOOT], "sample",
			      "averages since boot");
	columns_tell_left_out(sentences, name, rows->outcomes[TABLE_UNREAD], "sample",
			      "no record in it, or several that were buffered");
	columns_tell_left_out(sentences, name, rows->surplus, "record",
			      "not the first of its sample");
	columns_tell_left_out(sentences, name, rows->overflowed, "sample",
			      "too far ahead of the slowest collector");
	columns_tell_warnings(&rows->warnings, name, sentences);
}
