#include "read/table/passive.h"

#include "base/clock.h"
#include "base/number.h"

/* The most that can lie between two parts of one record, where the interval is not known. */
#define PART_GAP_NS (100 * MS)

void passive_feed(struct passive *passive, const struct event *event)
{
	if (event->type == EVENT_COLLECTOR && event->declared.nominal_ns > 0) {
		passive->nominal_ns = sane_ns(event->declared.nominal_ns);
	} else if (event->type == EVENT_WRITE) {
		passive->open_ns = sane_time_ns(event->time_ns);
	} else if (event->type == EVENT_SAMPLE) {
		/* Track every collector, since any may be made passive later. */
		passive->last_ns = passive->burst_ns = sane_time_ns(event->sample.instant_ns);
		passive->open_ns = 0;
	} else if (event->type == EVENT_EXIT) {
		passive->has_exited = true;
	} else if (event->type == EVENT_LAUNCH) {
		passive->launched_ns = sane_time_ns(event->time_ns);
		passive->has_exited = passive->first_is_open = false;
		passive->last_ns = passive->burst_ns = passive->open_ns = 0;
	}
}

void passive_add(struct passive *passive, struct columns *columns, const struct record *record)
{
	struct passive_record *added = ARRAY_ADD(
		passive->burst, {
					.serial = columns->serial + 1,
					.stamp = record->stamp,
					.window_ns = clamp64(record->window_ns, 0, NEVER / 8),
					.since_boot = record->since_boot,
					.is_whole = record->is_whole,
				});

	if (record->since_boot)
		return;
	columns_take(columns, record, &added->cells);
	if (record->is_whole)
		columns_fill_hidden(columns, added->serial, &added->cells);
}

static int64_t likely_interval_ns(const struct passive *passive)
{
	return passive->nominal_ns ?: passive->interval_ns;
}

/* The time of a record with no usable stamp. The burst's last record gets the time of its write. */
static int64_t time_by_writes(const struct passive *passive, size_t index,
			      const struct event_sample *sample)
{
	const struct passive_record *record = &passive->burst.at[index];
	const struct passive_record *last = &passive->burst.at[passive->burst.count - 1];
	int64_t after = last - record, first_ns = sane_time_ns(sample->instant_ns);
	int64_t end_ns = first_ns + clamp64(sample->length_ns, 0, 2 * SECOND);
	int64_t ahead_ns = sane_time_ns(last->stamp.ns) - sane_time_ns(record->stamp.ns);

	if (passive->burst.count == 1)
		return first_ns;
	if (record->stamp.base && last->stamp.base == record->stamp.base && ahead_ns > 0 &&
	    end_ns - ahead_ns > passive->last_ns)
		return end_ns - ahead_ns;
	if (passive->last_ns)
		return passive->last_ns + (end_ns - passive->last_ns) / (after + 1);
	return end_ns -
	       after * min64(likely_interval_ns(passive) ?: (end_ns - first_ns) / (after + 1),
			     end_ns / (after + 1));
}

static int64_t find_time_ns(struct passive *passive, size_t index, const struct event *sample,
			    int64_t run_began_ns)
{
	struct stamp stamp = passive->burst.at[index].stamp;

	if (stamp.base >= STAMP_LOCAL && !passive->doubts_stamps) {
		int64_t now_ns = sane_time_ns(sample->time_ns);
		int64_t time_ns = now_ns - (sane_time_ns(sample->wall_ns) -
					    sane_time_ns(stamp_wall_ns(stamp)));

		if (time_ns >= run_began_ns && time_ns <= now_ns && time_ns > passive->last_ns)
			return time_ns;
		passive->doubts_stamps = time_ns >= run_began_ns && time_ns <= now_ns;
	}
	return max64(time_by_writes(passive, index, &sample->sample), passive->last_ns + 1);
}

/* Returns 0 if nothing tells. */
static int64_t find_window_ns(const struct passive *passive, const struct passive_record *record,
			      int64_t time_ns)
{
	int64_t gap_ns = time_ns - passive->last_ns;

	if (passive->last_ns)
		return record->window_ns && gap_ns > record->window_ns * 3 / 2 ? record->window_ns
									       : gap_ns;
	if (record->window_ns || passive->nominal_ns)
		return record->window_ns ?: passive->nominal_ns;
	/* One that counts from the tool's start, and is no time of day. */
	return record->stamp.base == STAMP_RELATIVE && passive->launched_ns &&
			       record->stamp.ns <= time_ns - passive->launched_ns
		       ? max64(record->stamp.ns, 0)
		       : 0;
}

/* A guessed window that reached back too far would lose a part of its counts before the first row.
 */
static int64_t find_begin_ns(const struct passive *passive, int64_t end_ns, int64_t window_ns)
{
	return min64(max64(end_ns - window_ns, passive->earliest_ns ?: INT64_MIN), end_ns - 1);
}

static void place(struct passive *passive, const struct passive_record *record, int64_t time_ns)
{
	int64_t window_ns = find_window_ns(passive, record, time_ns);
	struct blend_piece *piece;

	if (passive->first_is_open && passive->blend.pieces.count == 1) {
		piece = passive->blend.pieces.at;
		piece->begin_ns = find_begin_ns(passive, piece->end_ns, window_ns);
		piece->covered_ns = piece->end_ns - piece->begin_ns;
	}
	passive->first_is_open = window_ns == 0;
	passive->interval_ns = window_ns;
	piece = blend_add(&passive->blend, find_begin_ns(passive, time_ns, window_ns), time_ns,
			  &record->cells);
	piece->serial = record->serial;
	piece->is_flawed = !record->is_whole;
	passive->has_values = true;
	ARRAY_EACH (cell, record->cells)
		passive->has_windows |= kind_has_window(cell->column->kind);
}

/* Whether this continues the last record, which a pause in the output split in two. */
static bool joins_last(struct passive *passive, const struct event_sample *sample)
{
	int64_t gap_ns = likely_interval_ns(passive) / 4 ?: PART_GAP_NS;

	return passive->burst_ns && sane_time_ns(sample->instant_ns) - passive->burst_ns < gap_ns &&
	       blend_extend(&passive->blend, &passive->burst.at[0].cells);
}

void passive_end_burst(struct passive *passive, const struct event *event, int64_t run_began_ns,
		       bool is_sound)
{
	const struct event_sample *sample = &event->sample;
	int64_t instant_ns = sane_time_ns(sample->instant_ns);
	int64_t previous_ns = instant_ns - clamp64(sample->window_ns, 0, instant_ns);

	/* The record of the burst before this one is lost. */
	if (sample->window_ns > 0 && passive->burst_ns && previous_ns > passive->burst_ns) {
		passive->last_ns = max64(passive->last_ns, previous_ns);
		passive->first_is_open = false;
	}
	for (size_t i = 0; i < passive->burst.count && is_sound; i++) {
		const struct passive_record *record = &passive->burst.at[i];
		int64_t time_ns;

		if (!record->since_boot &&
		    (record->cells.count == 0 || (i == 0 && joins_last(passive, sample))))
			continue;
		time_ns = find_time_ns(passive, i, event, run_began_ns);
		if (!record->since_boot)
			place(passive, record, time_ns);
		passive->last_ns = time_ns;
	}
	if (!is_sound) {
		passive->last_ns = max64(passive->last_ns, instant_ns);
		passive->first_is_open = false;
	}
	ARRAY_EACH (record, passive->burst)
		free(record->cells.at);
	passive->burst.count = 0;
	passive->burst_ns = max64(passive->burst_ns, instant_ns);
	passive->open_ns = 0;
}

bool passive_is_ready(struct passive *passive, int64_t end_ns, int64_t now_ns)
{
	int64_t limit_ns =
		max64(3 * min64(likely_interval_ns(passive), NEVER / 8), PASSIVE_WAIT_NS);
	bool lacks_end;

	passive->first_row_ns = passive->first_row_ns ?: end_ns;
	if (now_ns - end_ns > limit_ns)
		return true;
	if (passive->open_ns && passive->open_ns <= end_ns)
		return false;
	/* A source that has never given values delays only the first rows. */
	lacks_end = passive->has_values ? passive->has_windows && (passive->last_ns < end_ns ||
								   passive->first_is_open)
					: now_ns - passive->first_row_ns <= limit_ns;
	return !lacks_end || passive->blend.keeps_latest ||
	       (passive->has_exited && !passive->open_ns);
}

bool passive_take(struct passive *passive, struct columns *columns, const struct table_row *row,
		  bool is_measured, struct table_sample *sample, struct cells *cells)
{
	int64_t begin_ns = table_row_begin_ns(row), end_ns = table_row_end_ns(row);
	bool follows = passive->row_ns && abs64(begin_ns - passive->row_ns) < row->period_ns / 2;
	size_t first = cells->count;
	struct blend_result result;
	int64_t cut = blend_trim(&passive->blend, follows ? passive->row_ns : begin_ns);

	passive->late += follows ? cut : 0;
	passive->row_ns = is_measured ? end_ns : 0;
	result = blend_take(&passive->blend, end_ns, cells);
	if (cells->count == first)
		return false;
	*sample = (struct table_sample){
		.collector = columns->collector,
		.is_passive = true,
		.window_ns = passive->has_windows ? result.covered_ns : NO_DURATION,
		.align = ALIGN_WRITE,
		.reading = {.basis = BASIS_WRITE, .span_ns = NO_DURATION},
		.is_whole = !result.is_flawed,
	};
	columns_take_window(columns, sample->window_ns, cells);
	columns_take_age(columns,
			 result.latest_ns == NO_TIME ? NO_DURATION : end_ns - result.latest_ns,
			 cells);
	sample->cell_count = cells->count - first;
	return true;
}

void passive_tell(const struct passive *passive, const char *name, struct omissions *omissions)
{
	omissions_count(omissions, OMISSION_DOUBT, name, passive->damaged, "burst",
			"some of it is lost");
	omissions_count(omissions, OMISSION_DOUBT, name, passive->late, "late sample",
			"only the part in rows that had stopped waiting for it");
}

void passive_free(struct passive *passive)
{
	ARRAY_EACH (record, passive->burst)
		free(record->cells.at);
	free(passive->burst.at);
	blend_free(&passive->blend);
}
