#include "table/track.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/shell.h"
#include "table/streams.h"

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

struct track {
	struct table_collector collector;
	json_t *about;
	struct strings argv;
	bool is_poll;
	int64_t nominal_ns;
	struct parser_setup setup;
	struct streams *streams;
	struct columns columns;
	struct parse parse;
	bool has_sampled;  /* since its launch */
	int64_t unread_ns; /* from its last record to its last sample */
	struct waiting *first, *last;
	size_t waiting_count;
	size_t waiting_cells;
	size_t last_cell_count;
	int64_t taken_ns;

	struct troubles troubles;
	int64_t outcomes[TABLE_UNREAD + 1];
	int64_t surplus;
	int64_t overflowed;
};

static void take_record(void *context, const struct record *record)
{
	struct track *track = context;
	struct parse *parse = &track->parse;

	parse->has_record = true;
	parse->since_boot |= record->since_boot;
	/* The first is the one that the sample's instant and window describe. */
	if (record->since_boot || parse->records++ > 0 || !parse->target)
		return;
	parse->target->sample.is_whole &= record->is_whole;
	columns_take(&track->columns, record, parse->rescale, &parse->target->cells);
}

struct track *track_new(int index, bool raw)
{
	struct track *track = xcalloc(1, sizeof(*track));

	track->collector.index = index;
	track->columns.collector = &track->collector;
	track->setup = (struct parser_setup){
		.argv = &track->argv,
		.raw = raw,
		.fields = &track->columns.fields,
		.troubles = &track->troubles,
		.record = take_record,
		.context = track,
	};
	track->streams = streams_new(&track->setup);
	return track;
}

static void drop_first(struct track *track)
{
	struct waiting *first = track->first;

	track->first = first->next;
	track->waiting_count--;
	track->waiting_cells -= first->cells.count;
	free(first->cells.at);
	free(first);
}

void track_free(struct track *track)
{
	if (!track)
		return;
	while (track->first)
		drop_first(track);
	streams_free(track->streams);
	columns_free(&track->columns);
	strings_free(&track->argv);
	strings_free(&track->troubles.notes);
	json_decref(track->about);
	free((char *)track->collector.name);
	free(track);
}

const struct table_collector *track_collector(const struct track *track)
{
	return &track->collector;
}

static const char *about_text(const struct track *track, const char *key)
{
	return json_string_value(json_object_get(track->about, key));
}

/* For a command that was not recognised when it ran. */
static void look_closer(struct track *track)
{
	static const char note[] = "rates that come from vmstat or dstat through another program "
				   "are not rescaled to the window; run the tool on its own";
	const char *command = track->collector.command;
	AUTO_STRINGS struct strings words = {0};
	struct preset_match match;

	track->setup.preset = preset_recognise_line(command, &track->argv, &match);
	if (track->setup.preset) {
		track->nominal_ns = match.nominal_ns;
		/* It is the wrapper's. */
		track->setup.version = NULL;
		return;
	}
	shell_split(command, &words);
	if (!track->is_poll && strings_find(&track->troubles.notes, note) < 0 &&
	    (strings_find(&words, "vmstat") >= 0 || strings_find(&words, "dstat") >= 0))
		strings_add(&track->troubles.notes, note);
}

static void declare(struct track *track, const struct event *event)
{
	json_auto_t *about = json_loadb(event->data ? event->data : "", event->size, 0, NULL);
	json_t *word;
	size_t index;

	if (!track->collector.name)
		track->collector.name = xstrndup(event->text ? event->text : "", 64);
	track->collector.every = event->declared.every;
	track->is_poll = event->declared.drive == DRIVE_POLL;
	if (event->declared.nominal_ns > 0)
		track->nominal_ns = event->declared.nominal_ns;
	if (json_equal(about, track->about))
		return;
	streams_restart(track->streams);
	json_decref(track->about);
	track->about = json_incref(about);
	strings_free(&track->argv);
	json_array_foreach (json_object_get(about, "argv"), index, word)
		strings_add(&track->argv, json_string_value(word) ?: "");
	track->setup.preset = preset_find(about_text(track, "preset") ?: "");
	track->setup.locale = about_text(track, "locale");
	track->setup.version = about_text(track, "version");
	track->collector.command = about_text(track, "command") ?: "";
	if (!track->setup.preset && track->argv.count == 0)
		look_closer(track);
	track->collector.preset = track->setup.preset ? track->setup.preset->name : NULL;
}

static void keep(struct track *track, struct waiting *waiting)
{
	waiting->sample.collector = &track->collector;
	*(track->first ? &track->last->next : &track->first) = waiting;
	track->last = waiting;
	track->waiting_count++;
	track->waiting_cells += waiting->cells.count;
	track->last_cell_count = waiting->cells.count;
	while (track->waiting_count > TRACK_WAITING_MAX ||
	       track->waiting_cells > WAITING_CELLS_MAX) {
		drop_first(track);
		track->overflowed++;
	}
}

static int64_t sane(int64_t time_ns)
{
	return clamp64(time_ns, -NEVER / 2, NEVER / 2);
}

static struct waiting *start_waiting(const struct track *track, const struct event_sample *sample,
				     int64_t window_ns)
{
	struct waiting *waiting = xcalloc(1, sizeof(*waiting));

	waiting->barrier = sample->barrier;
	waiting->epoch = sample->epoch;
	waiting->cells.capacity = track->last_cell_count + 1;
	waiting->cells.at =
		xreallocarray(NULL, waiting->cells.capacity, sizeof(*waiting->cells.at));
	waiting->time_ns = sane(sample->instant_ns) - sane(sample->error_ns);
	waiting->serial = track->columns.serial + 1;
	waiting->sample = (struct table_sample){
		.error_ns = sane(sample->error_ns),
		.window_ns = window_ns,
		.align = (enum align)sample->align,
		.is_whole = true,
	};
	return waiting;
}

static double find_rescale(const struct track *track, int64_t window_ns)
{
	/* A poll's interval, if it has one, passes unheld inside each run of it. */
	if (track->setup.raw || track->is_poll)
		return 1;
	if (window_ns <= 0 || track->nominal_ns <= 0)
		return NAN;
	return (double)track->nominal_ns / (double)window_ns;
}

static enum table_outcome judge(const struct track *track, const struct event_sample *sample)
{
	const struct parse *parse = &track->parse;

	if (parse->since_boot && (!track->is_poll || parse->most_records == 0))
		return TABLE_SINCE_BOOT;
	/* More records than writes: they sat in a buffer, and the first is old. */
	if (parse->most_records == 0 ||
	    (!track->is_poll && parse->most_records > max64(sample->writes, 1)))
		return TABLE_UNREAD;
	return TABLE_SAMPLED;
}

static void finish_waiting(struct track *track, struct waiting *waiting, enum table_outcome outcome)
{
	waiting->sample.outcome = outcome;
	waiting->sample.is_whole &= outcome == TABLE_SAMPLED;
	track->outcomes[outcome]++;
	if (outcome != TABLE_SAMPLED) {
		waiting->cells.count = 0;
		waiting->sample.window_ns = NO_DURATION;
	} else {
		track->surplus += track->parse.most_records - 1;
		if (waiting->sample.is_whole)
			columns_fill_hidden(&track->columns, waiting->serial, &waiting->cells);
	}
	/* Also for a gap, so that a collector which never samples has a column. */
	columns_take_window(&track->columns, waiting->sample.window_ns, &waiting->cells);
	keep(track, waiting);
}

static void keep_miss(struct track *track, const struct event *event)
{
	struct waiting *waiting = xcalloc(1, sizeof(*waiting));

	waiting->barrier = event->miss.barrier;
	waiting->epoch = event->miss.epoch;
	waiting->time_ns = NO_TIME;
	waiting->sample.miss = (enum miss)event->miss.reason;
	finish_waiting(track, waiting, TABLE_MISSED);
}

/* Returns whether every line was understood. What is restated or damaged is not counted again. */
static bool parse_sample(struct track *track, bool is_cut, bool is_counted)
{
	struct parse *parse = &track->parse;
	struct troubles before = track->troubles;
	bool understood;

	while (streams_parse_next(track->streams, track->is_poll, is_cut)) {
		parse->most_records = max64(parse->most_records, parse->records);
		parse->records = 0;
	}
	understood = track->troubles.lines == before.lines;
	if (!is_counted) {
		before.notes = track->troubles.notes;
		track->troubles = before;
	}
	return understood;
}

static void read_sample(struct track *track, const struct event_sample *sample, bool in_checkpoint)
{
	bool is_cut = sample->damage == DAMAGE_CUT || sample->bytes != streams_size(track->streams);
	bool is_damaged = is_cut || sample->damage != DAMAGE_NONE;
	int64_t window_ns = sample->window_ns < 0
				    ? NO_DURATION
				    : sane(sane(sample->window_ns) + track->unread_ns);
	struct waiting *waiting = NULL;
	bool understood;

	if (sample->role == ROLE_FAILED || sample->role == ROLE_PARTING) {
		streams_discard(track->streams);
		return;
	}
	if (sample->role == ROLE_BARRIER && sample->measured && !in_checkpoint)
		waiting = start_waiting(track, sample, window_ns);
	track->parse = (struct parse){.target = is_damaged ? NULL : waiting,
				      .rescale = find_rescale(track, window_ns)};
	understood = parse_sample(track, is_cut, !is_damaged && !in_checkpoint);
	/* A header or a blank line on its own does not start the tool's window anew. */
	track->has_sampled |= track->parse.has_record;
	/* Of several records, the last starts the next window, at about the last write. */
	track->unread_ns = track->parse.most_records > 1 && !track->is_poll
				   ? -clamp64(sample->length_ns, 0, SECOND)
				   : 0;
	if (track->has_sampled && !track->parse.has_record && understood && !is_damaged &&
	    !in_checkpoint && !track->is_poll)
		track->unread_ns = max64(window_ns, 0);
	if (waiting) {
		waiting->sample.is_whole &= understood;
		finish_waiting(track, waiting, is_damaged ? TABLE_DAMAGED : judge(track, sample));
	}
	track->parse.target = NULL;
}

void track_feed(struct track *track, const struct event *event, bool in_checkpoint)
{
	if (event->type == EVENT_COLLECTOR) {
		declare(track, event);
	} else if (event->type == EVENT_CHECKPOINT) {
		streams_set_aside(track->streams, event->checkpoint.edge == EDGE_BEGIN);
	} else if (event->type == EVENT_LAUNCH) {
		streams_restart(track->streams);
		track->has_sampled = false;
		track->unread_ns = 0;
	} else if (event->type == EVENT_OUTPUT && event->output.stream == STREAM_SAMPLES) {
		streams_add(track->streams, event);
	} else if (event->type == EVENT_SAMPLE) {
		read_sample(track, &event->sample, in_checkpoint);
	} else if (event->type == EVENT_MISS && event->miss.measured && !in_checkpoint) {
		keep_miss(track, event);
	}
}

static int compare(const struct waiting *waiting, const struct event_barrier *barrier)
{
	if (waiting->epoch != barrier->epoch)
		return waiting->epoch < barrier->epoch ? -1 : 1;
	return (waiting->barrier > barrier->barrier) - (waiting->barrier < barrier->barrier);
}

bool track_take(struct track *track, const struct event_barrier *barrier,
		struct table_sample *sample, struct cells *cells)
{
	struct waiting **link = &track->first, *found;

	/* The events of their barriers were lost. */
	while (track->first && compare(track->first, barrier) < 0)
		drop_first(track);
	/* A poll that is quick may overtake the timeout of the one before. */
	while (*link && compare(*link, barrier) != 0)
		link = &(*link)->next;
	found = *link;
	if (!found)
		return false;
	*sample = found->sample;
	sample->cell_count = found->cells.count;
	track->taken_ns = found->time_ns;
	for (size_t i = 0; i < found->cells.count; i++)
		cells_add(cells, found->cells.at[i].column, found->cells.at[i].value);
	if (found == track->first)
		drop_first(track);
	return true;
}

int64_t track_barrier_time(const struct track *track)
{
	return track->taken_ns;
}

void track_sweep(struct track *track, const struct table_handlers *handlers)
{
	int64_t keep_serial = track->columns.serial - RECORDS_REMEMBERED;

	for (const struct waiting *each = track->first; each; each = each->next)
		keep_serial = each->serial > 0 ? min64(keep_serial, each->serial) : keep_serial;
	columns_sweep(&track->columns, handlers, keep_serial);
}

void track_finish(struct track *track)
{
	streams_finish(track->streams);
}

static void tell(const struct track *track, int64_t count, const char *noun, const char *why,
		 struct strings *sentences)
{
	if (count > 0)
		strings_adopt(sentences,
			      xasprintf("%s: %" PRId64 " %s%s left out: %s", track->collector.name,
					count, noun, count == 1 ? "" : "s", why));
}

void track_troubles(const struct track *track, struct strings *sentences)
{
	if (track->outcomes[TABLE_MISSED] > 0)
		strings_adopt(sentences,
			      xasprintf("%s: no sample in %" PRId64 " of the rows",
					track->collector.name, track->outcomes[TABLE_MISSED]));
	tell(track, track->outcomes[TABLE_DAMAGED], "sample", "cut, or mixed with another",
	     sentences);
	tell(track, track->outcomes[TABLE_SINCE_BOOT], "sample", "averages since boot", sentences);
	tell(track, track->outcomes[TABLE_UNREAD], "sample",
	     "no record in it, or several that were buffered", sentences);
	tell(track, track->surplus, "record", "not the first of its sample", sentences);
	tell(track, track->overflowed, "sample", "too far ahead of the slowest collector",
	     sentences);
	columns_tell_troubles(&track->troubles, track->collector.name, sentences);
}
