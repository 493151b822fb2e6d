#include "read/table/readings.h"

#include <math.h>

#define NO_FILE COUNTER_FILES
#define EVERY_FILE (COUNTERS_ALL | 1U << NO_FILE)
/* /proc/uptime is read within this of an instant that is a read, and of a release. */
#define UPTIME_READ_NS (300 * US)
#define UPTIME_RELEASE_NS MS
/* Where no read was seen, a window is too rough to correct a rate by less than this share. */
#define ROUGH_WINDOW 0.01

void readings_feed(struct readings *readings, const struct event *event)
{
	if (event->type == EVENT_READING) {
		readings->pending = (struct pending_reading){event->reading, event->time_ns, true};
		readings->has_any = true;
		readings->has_span |= event->reading.span_ns >= 0 || event->reading.estimated;
	} else if (event->type == EVENT_CHECKPOINT && event->checkpoint.edge == EDGE_BEGIN) {
		readings->aside = readings->pending;
		readings->pending.is_there = false;
	} else if (event->type == EVENT_CHECKPOINT) {
		readings->pending = readings->aside;
	}
}

static void set_behind(struct readings *readings, unsigned files, int64_t behind_ns)
{
	for (int file = 0; file <= NO_FILE; file++)
		if (files & 1U << file)
			readings->behind_ns[file] = behind_ns;
}

void readings_restart(struct readings *readings)
{
	set_behind(readings, EVERY_FILE, 0);
	readings->cache = (struct cache){0};
	readings->before = (struct read_times){0};
	readings->carried = 0;
}

/* Returns false if the sample has no reading. One from before its window is a lost sample's. */
static bool take_pending(struct readings *readings, const struct event_sample *sample)
{
	bool is_there = readings->pending.is_there &&
			readings->pending.time_ns >= sane_time_ns(sample->instant_ns) -
							     sane_time_ns(sample->window_ns) / 2;

	readings->pending.is_there = false;
	readings->now = is_there ? readings->pending.reading
				 : (struct event_reading){
					   .basis = sample->align == ALIGN_WAKE   ? BASIS_RELEASE
						    : sample->align != ALIGN_READ ? BASIS_WRITE
						    : readings->copies            ? BASIS_SHARED
										  : BASIS_READ,
					   .span_ns = NO_DURATION,
					   .copies = readings->copies,
					   .live_ns = NO_DURATION,
					   .copy_runnable = readings->has_any ? NO_COUNT : 0,
					   .live_runnable = readings->has_any ? NO_COUNT : 0,
				   };
	if ((uint64_t)readings->now.basis > BASIS_SHARED)
		readings->now.basis = BASIS_WRITE;
	return is_there;
}

static bool rests_on_read(const struct event_reading *reading)
{
	return reading->basis == BASIS_SHARED ||
	       (reading->basis == BASIS_READ && !reading->estimated);
}

static struct read_times find_times(const struct readings *readings,
				    const struct event_sample *sample)
{
	struct read_times times = {.live_ns = sane_ns(readings->now.live_ns)};
	int64_t read_ns;

	/* A tool reads as soon as it is released, and may write much later. */
	if (readings->now.basis == BASIS_WRITE)
		times.lead_ns = sample->lag_ns < 0 ? NO_DURATION : min64(sample->lag_ns, SECOND);
	read_ns = sane_time_ns(sane_time_ns(sample->instant_ns) + readings->facts->boot_offset_ns) -
		  times.lead_ns;
	if (readings->facts->knows_boot_clock && times.lead_ns >= 0)
		times.uptime = rests_on_read(&readings->now)
				       ? (struct uptime_read){read_ns - UPTIME_READ_NS / 4,
							      read_ns + UPTIME_READ_NS}
				       : (struct uptime_read){read_ns - UPTIME_READ_NS,
							      read_ns + UPTIME_RELEASE_NS};
	return times;
}

/* Samples are missing from the stream here, and with them what they read. */
static void cross_gap(struct readings *readings)
{
	set_behind(readings, readings->copies ? EVERY_FILE : readings->skipped, NO_DURATION);
	readings->follows_stale |= readings->copies != 0;
	readings->cache.follows_last = false;
	readings->before = (struct read_times){.live_ns = NO_DURATION};
}

bool readings_follow_gap(const struct readings *readings, const struct event_sample *sample)
{
	return sample->window_ns >= 0 &&
	       sane_time_ns(sample->instant_ns) - sane_ns(sample->window_ns) !=
		       readings->last_instant_ns;
}

void readings_begin(struct readings *readings, const struct event *event, int64_t window_ns)
{
	const struct event_sample *sample = &event->sample;
	const struct event_reading *now = &readings->now;
	int64_t instant_ns = sane_time_ns(sample->instant_ns);
	bool was_shared = readings->copies != 0;
	bool has_reading = take_pending(readings, sample);
	unsigned files = ((unsigned)now->files | readings->carried) & COUNTERS_ALL;

	readings->copies = (unsigned)now->copies & COUNTERS_ALL;
	readings->is_stale = has_reading ? now->stale
					 : readings->copies || (sample->align == ALIGN_READ &&
								!readings->has_any);
	/* The first reading was lost, so treat it as stale. */
	if (readings_follow_gap(readings, sample) ||
	    (sample->window_ns >= 0 && readings->copies && !was_shared))
		cross_gap(readings);
	if (sample->window_ns >= 0 || sample->role != ROLE_EXTRA)
		readings->last_instant_ns = instant_ns;
	readings->window_ns = window_ns;
	readings->wall_ns = sane_time_ns(sane_time_ns(event->wall_ns) -
					 (sane_time_ns(event->time_ns) - instant_ns));
	readings->times = find_times(readings, sample);
	readings->seen |= files;
	readings->ever_visible |= (unsigned)now->visible & COUNTERS_ALL;
	readings->unread = (unsigned)now->visible & readings->seen & ~files;
	readings->doubtful = 0;
}

/* True of a script with the tool's name, or of a tool on another host. */
static bool never_reads(const struct readings *readings, unsigned files)
{
	return files & readings->ever_visible && !(files & readings->seen);
}

static bool is_unread(const struct readings *readings, unsigned files)
{
	return files & readings->unread && !(files & readings->seen & ~readings->unread);
}

static void judge_cache(struct readings *readings, const struct record *record, unsigned file)
{
	enum cache_verdict verdict =
		cache_judge(&readings->cache, record, readings->wall_ns, readings->window_ns);

	/*
	 * A collector that reads other counters is the real tool, and its first read may just have
	 * gone unseen.
	 */
	if (readings->now.visible & file ? readings->seen & file || !readings->seen
					 : never_reads(readings, file) && !readings->seen)
		return;
	readings->unread |= verdict == CACHE_OLD ? file : 0;
	readings->doubtful |= verdict == CACHE_FRESH_BY_NOW ? file : 0;
}

void readings_look(struct readings *readings, const struct record *record)
{
	unsigned cached = readings->is_poll ? 0 : cache_file(record);

	if (cached)
		judge_cache(readings, record, cached);
	/* Cached values would be zero here, so the tool must have made a read that wasn't seen. */
	for (size_t i = 0; i < record->count && readings->unread; i++) {
		const struct field *field = record->values[i].field;

		if (field->traits & (TRAIT_NOMINAL | TRAIT_BY_UPTIME) &&
		    record->values[i].value > 0)
			readings->doubtful |= field->files & readings->unread;
	}
}

static double correct_run_queue(struct readings *readings, const struct field *field, double value)
{
	int64_t others = field->files & readings->copies ? readings->now.copy_runnable
							 : readings->now.live_runnable;

	if (never_reads(readings, field->files) || isnan(value))
		return value;
	readings->run_queue_cells += others < 0;
	return others < 0 ? NAN : fmax(value - (double)others, 0);
}

/* Since the previous read of the field's own file, by the samples' instants; or NO_DURATION. */
static int64_t find_behind_ns(const struct readings *readings, unsigned files)
{
	unsigned read = files & readings->seen & ~readings->unread ?: files;

	return readings->behind_ns[read ? __builtin_ctz(read) : NO_FILE];
}

/* How much later than in the last sample the field's file was read, relative to the instant. */
static int64_t find_drift_ns(const struct readings *readings, const struct field *field)
{
	const struct read_times *before = &readings->before, *now = &readings->times;

	if (readings->copies && !(field->files & readings->copies) && before->live_ns >= 0 &&
	    now->live_ns >= 0)
		return clamp64(now->live_ns - before->live_ns, -NEVER / 4, NEVER / 4);
	return 0;
}

/* Between the reads, which for a tool that is aligned by its writes is not quite the window. */
static int64_t between_reads_ns(const struct readings *readings, int64_t window_ns)
{
	return window_ns - readings->times.lead_ns + readings->before.lead_ns;
}

/* What the record's tool divided by: 0 to leave its values alone, or NO_DURATION if not known. */
static int64_t find_uptime_ns(const struct readings *readings, const struct record *record)
{
	int64_t window_ns = between_reads_ns(readings, readings->window_ns), interval_ns;

	if (readings->window_ns <= 0 || window_ns <= 0 || readings->times.lead_ns < 0 ||
	    readings->before.lead_ns < 0 || never_reads(readings, COUNTER_UPTIME))
		return 0;
	interval_ns = uptime_interval_ns(record, min64(window_ns, NEVER / 2),
					 readings->before.uptime, readings->times.uptime);
	if (interval_ns > 0 && !rests_on_read(&readings->now) &&
	    (double)abs64(interval_ns - window_ns) < fmax(ROUGH_WINDOW * (double)window_ns, MS))
		return 0;
	return interval_ns;
}

/* More decimals would claim a precision that the tool's own rounding has lost. */
static double rescale(double value, int64_t divisor_ns, int64_t window_ns)
{
	if (divisor_ns <= 0 || window_ns <= 0)
		return NAN;
	if (divisor_ns != window_ns)
		value = round(value * ((double)divisor_ns / (double)window_ns) * 1000) / 1000;
	return isinf(value) ? NAN : value;
}

/* `uptime_ns` is worked out at its first use, and is NEVER until then. */
static void correct_windowed(struct readings *readings, const struct record *record,
			     const struct field *field, struct table_cell *cell, int64_t *uptime_ns)
{
	int64_t behind_ns = find_behind_ns(readings, field->files);
	int64_t window_ns = sane_ns(readings->window_ns + behind_ns);

	if (behind_ns < 0) {
		readings->unbased_cells += !isnan(cell->value);
		cell->value = NAN;
		return;
	}
	cell->window_ns = behind_ns > 0 && readings->window_ns > 0 ? window_ns : 0;
	if (field->traits & TRAIT_NOMINAL) {
		cell->value = rescale(cell->value, readings->nominal_ns,
				      readings->window_ns <= 0 ? NO_DURATION : window_ns);
	} else if (field->traits & TRAIT_BY_UPTIME && cell->value > 0) {
		if (*uptime_ns == NEVER)
			*uptime_ns = find_uptime_ns(readings, record);
		if (*uptime_ns == 0)
			return;
		cell->value = rescale(cell->value, *uptime_ns,
				      between_reads_ns(readings, window_ns) +
					      find_drift_ns(readings, field));
		readings->uptime_cells += isnan(cell->value);
	}
}

void readings_correct(struct readings *readings, const struct record *record,
		      struct table_cell *cells)
{
	int64_t uptime_ns = NEVER;

	for (size_t i = 0; i < record->count; i++) {
		const struct field *field = record->values[i].field;

		if (is_unread(readings, field->files)) {
			readings->old_cells += !isnan(cells[i].value);
			cells[i] = (struct table_cell){cells[i].column, NAN, NO_DURATION};
		} else if (field->traits & TRAIT_RUN_QUEUE) {
			cells[i].value = correct_run_queue(readings, field, cells[i].value);
		} else if (kind_has_window(field->kind) && !readings->is_poll) {
			/*
			 * A poll is never held, so its own interval, if it has one, is the true
			 * window.
			 */
			correct_windowed(readings, record, field, &cells[i], &uptime_ns);
		} else if (kind_has_window(field->kind)) {
			cells[i].window_ns = sane_time_ns(readings->now.window_ns);
		}
	}
}

struct table_reading readings_describe(const struct readings *readings)
{
	const struct event_reading *now = &readings->now;

	return (struct table_reading){
		.basis = (enum basis)now->basis,
		.span_ns = now->span_ns < 0 ? NO_DURATION : sane_ns(now->span_ns),
		.is_estimated = now->estimated,
		.span_is_estimated = now->span_estimated && now->span_ns >= 0,
	};
}

void readings_pass_over(struct readings *readings)
{
	readings->cache.follows_last = false;
}

void readings_end(struct readings *readings, bool ends_window)
{
	if (!ends_window) {
		readings->carried |= (unsigned)readings->now.files;
	} else {
		for (int file = 0; file <= NO_FILE; file++) {
			int64_t *behind_ns = &readings->behind_ns[file];

			if (!(readings->unread & 1U << file))
				*behind_ns = 0;
			else if (*behind_ns >= 0 && readings->window_ns >= 0)
				*behind_ns = sane_ns(*behind_ns + readings->window_ns);
			else
				*behind_ns = NO_DURATION;
		}
		set_behind(readings, readings->doubtful, NO_DURATION);
		readings->skipped |= readings->unread;
		readings->before = readings->times;
		readings->carried = 0;
		readings->follows_stale = false;
	}
	if (readings->is_stale && !readings->facts->raw) {
		set_behind(readings, EVERY_FILE, NO_DURATION);
		readings->follows_stale = true;
	}
}

void readings_tell(const struct readings *readings, const char *name, struct omissions *omissions)
{
	omissions_count(omissions, OMISSION_BENIGN, name, readings->old_cells, "value",
			"the tool printed them from its cache, without reading them again");
	omissions_count(omissions, OMISSION_DOUBT, name, readings->unbased_cells, "value",
			"measured from a reading that was stale or is lost");
	omissions_count(omissions, OMISSION_BENIGN, name, readings->uptime_cells, "value",
			"the tool times itself in steps of 10 ms; use a period of whole steps");
	omissions_count(omissions, OMISSION_BENIGN, name, readings->run_queue_cells,
			"run-queue value",
			readings->copies ? "it counts tasks live, while other collectors run; "
					   "vmstat.r has them from the shared reading"
					 : "it may have counted the other collectors; to get them, "
					   "run vmstat, sar or procfs as root, with --share auto");
}
