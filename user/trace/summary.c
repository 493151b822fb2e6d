#include "trace/summary.h"

#include <string.h>

#include "base/file.h"
#include "base/histogram.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "event/context.h"
#include "event/schema.h"
#include "trace/completeness.h"
#include "trace/packet.h"

/* A run that locks is judged by its measured part, and one that never does by all its barriers. */
enum scope {
	SCOPE_ALL,
	SCOPE_MEASURED,
	SCOPES
};

struct tally {
	int64_t missed, extra, holds, damaged;
	int64_t passive, estimated, spans_estimated;
	struct histogram errors, spans;
};

struct collector_summary {
	json_t *about;
	int64_t drive, every, timer, cycle_ns, align, status, restarts, lead_ns;
	struct event_reading reading; /* of the sample that is about to come */
	bool has_reading;
	int64_t basis;
	struct tally tallies[SCOPES];
};

struct summary {
	struct stream_context context;
	struct completeness *completeness;
	json_t *about;
	json_t *workload_status, *cost;
	struct collector_summary *collectors[COLLECTORS_MAX];
	int64_t began_ns, began_wall_ns, interval_ns, lock_ns, clock_steps;
	int stretched_by;
	int64_t barriers[SCOPES], absent[SCOPES];
	int64_t first_measured;
	struct histogram skews[SCOPES];
	int64_t lost[LOSSES], lost_bytes;
	int64_t ending;
	bool measuring;
};

struct summary *summary_new(void)
{
	struct summary *summary = xcalloc(1, sizeof(*summary));

	summary->completeness = completeness_new();
	summary->lock_ns = NO_DURATION;
	summary->stretched_by = NO_COLLECTOR;
	summary->ending = -1;
	return summary;
}

void summary_free(struct summary *summary)
{
	if (!summary)
		return;
	for (int i = 0; i < summary->context.collector_count; i++) {
		if (summary->collectors[i])
			json_decref(summary->collectors[i]->about);
		free(summary->collectors[i]);
	}
	context_free(&summary->context);
	completeness_free(summary->completeness);
	json_decref(summary->about);
	json_decref(summary->workload_status);
	json_decref(summary->cost);
	free(summary);
}

static void replace_about(json_t **about, const struct event *event)
{
	json_decref(*about);
	*about = json_loadb(event->size ? event->data : "", event->size, 0, NULL);
	if (!json_is_object(*about)) {
		json_decref(*about);
		*about = json_object();
	}
}

static void declare(struct summary *summary, const struct event *event)
{
	struct collector_summary **collector = &summary->collectors[event->collector];
	const char *name = event->text ? event->text : "";

	if (!*collector)
		*collector = xcalloc(1, sizeof(**collector));
	replace_about(&(*collector)->about, event);
	json_object_set_new((*collector)->about, "name", text_json(name));
	(*collector)->drive = event->declared.drive;
	(*collector)->every = event->declared.every;
	if (event_declares_passive(event))
		(*collector)->align = ALIGN_AUTO;
}

static void add_reading(struct tally *tally, const struct event_reading *reading)
{
	tally->estimated += reading->estimated != 0;
	tally->spans_estimated += reading->span_estimated != 0;
	if (reading->span_ns >= 0)
		histogram_add(&tally->spans, reading->span_ns);
}

/* A run of an earlier release has no readings. */
static int64_t basis_of(const struct event_sample *sample, const struct event_reading *reading)
{
	if (reading)
		return reading->basis;
	return sample->align == ALIGN_READ   ? BASIS_READ
	       : sample->align == ALIGN_WAKE ? BASIS_RELEASE
					     : BASIS_WRITE;
}

static void add_to_tally(struct tally *tally, const struct event *event, bool is_damaged,
			 const struct event_reading *reading)
{
	if (event->type == EVENT_MISS)
		sane_add(&tally->missed, 1);
	if (event->type == EVENT_HOLD)
		tally->holds++;
	if (event->type != EVENT_SAMPLE)
		return;
	if (event->sample.role == ROLE_PASSIVE)
		tally->passive++;
	if (event->sample.role == ROLE_EXTRA)
		tally->extra++;
	if (event->sample.role == ROLE_BARRIER) {
		histogram_add(&tally->errors, event->sample.error_ns);
		tally->damaged += is_damaged;
		if (reading)
			add_reading(tally, reading);
	}
}

static void add_collector_event(struct summary *summary, const struct event *event, bool is_damaged)
{
	struct collector_summary *collector = summary->collectors[event->collector];
	const struct event_reading *reading = collector->has_reading ? &collector->reading : NULL;
	bool measured = summary->measuring;

	switch (event->type) {
	case EVENT_LEARNED:
		collector->timer = event->learned.timer;
		collector->cycle_ns = event->learned.cycle_ns;
		return;
	case EVENT_STATUS:
		collector->status = event->status.status;
		return;
	case EVENT_LAUNCH:
		collector->restarts = event->launch.restarts;
		return;
	case EVENT_RELEASE:
		collector->lead_ns = event->release.lead_ns;
		return;
	case EVENT_READING:
		collector->reading = event->reading;
		collector->has_reading = true;
		return;
	case EVENT_MISS:
		measured = event->miss.measured;
		break;
	case EVENT_HOLD:
		/* A hold that probes a collector's timer belongs to no barrier. */
		if (event->hold.barrier == NO_BARRIER)
			return;
		break;
	case EVENT_SAMPLE:
		measured = event->sample.measured;
		collector->has_reading = false;
		if (event->sample.role != ROLE_BARRIER)
			break;
		collector->align = event->sample.align;
		collector->basis = basis_of(&event->sample, reading);
		break;
	default:
		return;
	}
	if (summary->context.grid.in_checkpoint)
		return;
	add_to_tally(&collector->tallies[SCOPE_ALL], event, is_damaged, reading);
	if (measured)
		add_to_tally(&collector->tallies[SCOPE_MEASURED], event, is_damaged, reading);
}

static void add_barrier(struct summary *summary, const struct event_barrier *barrier,
			bool is_complete)
{
	for (int scope = 0; scope <= (barrier->measured ? SCOPE_MEASURED : SCOPE_ALL); scope++) {
		summary->barriers[scope]++;
		if (is_complete)
			histogram_add(&summary->skews[scope], barrier->skew_ns);
	}
}

/* Each collector has missed those of them at which it was due. */
static void add_absent(struct summary *summary, enum scope scope, int64_t end, int64_t count)
{
	sane_add(&summary->absent[scope], count);
	for (int i = 0; count > 0 && i < summary->context.collector_count; i++) {
		struct collector_summary *collector = summary->collectors[i];
		int64_t every = collector ? max64(sane_ns(collector->every), 1) : 0;

		if (collector)
			sane_add(&collector->tallies[scope].missed,
				 ceil_div(end, every) - ceil_div(end - count, every));
	}
}

void summary_add(struct summary *summary, const struct event *event)
{
	struct barrier_finding finding;

	context_feed(&summary->context, event);
	finding = completeness_feed(summary->completeness, &summary->context.grid, event);
	add_absent(summary, SCOPE_ALL, finding.absent.end, finding.absent.count);
	add_absent(summary, SCOPE_MEASURED, finding.absent.end, finding.absent.measured);
	if (event->collector != NO_COLLECTOR && event->type == EVENT_COLLECTOR)
		declare(summary, event);
	if (event->collector != NO_COLLECTOR && summary->collectors[event->collector])
		add_collector_event(summary, event, finding.is_damaged);

	switch (event->type) {
	case EVENT_RUN:
		replace_about(&summary->about, event);
		summary->began_ns = event->time_ns;
		summary->began_wall_ns = event->wall_ns;
		break;
	case EVENT_CLOCK:
		summary->clock_steps +=
			event->clock.step_ns != 0 && !summary->context.grid.in_checkpoint;
		break;
	case EVENT_PERIOD:
		summary->interval_ns = event->period.interval_ns;
		summary->stretched_by = event->collector;
		break;
	case EVENT_LOCK:
		if (event->lock.locked && summary->lock_ns == NO_DURATION)
			summary->lock_ns = max64(event->time_ns - summary->began_ns, 0);
		break;
	case EVENT_MEASURE:
		summary->measuring = event->measure.edge == EDGE_BEGIN;
		break;
	case EVENT_BARRIER:
		if (summary->first_measured == 0 && event->barrier.measured &&
		    !summary->context.grid.in_checkpoint)
			summary->first_measured = event->barrier.barrier;
		if (!summary->context.grid.in_checkpoint)
			add_barrier(summary, &event->barrier, finding.is_complete);
		break;
	case EVENT_WORKLOAD:
		if (event->workload.edge == EDGE_END && !summary->workload_status)
			summary->workload_status = json_integer(event->workload.status);
		break;
	case EVENT_COST:
		replace_about(&summary->cost, event);
		break;
	case EVENT_LOST:
		sane_add(&summary->lost[clamp64(event->lost.where, 0, LOSSES - 1)],
			 event->lost.events);
		sane_add(&summary->lost_bytes, event->lost.bytes);
		break;
	case EVENT_END:
		summary->ending = event->end.reason;
		break;
	default:
		break;
	}
}

static void set_integer(json_t *object, const char *key, int64_t value)
{
	json_object_set_new(object, key, json_integer(value));
}

/* What was not measured is null, never zero. */
static void set_if(json_t *object, const char *key, bool known, int64_t value)
{
	json_object_set_new(object, key, known ? json_integer(value) : json_null());
}

static void set_label(json_t *object, const char *key, const char *const *labels, int64_t value)
{
	json_object_set_new(object, key, json_string(event_label(labels, value)));
}

static json_t *spread_json(const struct histogram *histogram)
{
	json_t *spread = json_object();

	set_if(spread, "p50", histogram->count > 0, histogram_percentile(histogram, 50));
	set_if(spread, "p90", histogram->count > 0, histogram_percentile(histogram, 90));
	set_if(spread, "p99", histogram->count > 0, histogram_percentile(histogram, 99));
	set_if(spread, "max", histogram->count > 0, histogram->max);
	return spread;
}

static json_t *collector_json(const struct collector_summary *collector, enum scope scope)
{
	const struct tally *tally = &collector->tallies[scope];
	json_t *json = json_deep_copy(collector->about);

	set_label(json, "drive", drive_labels, collector->drive);
	set_integer(json, "every", collector->every);
	set_label(json, "timer", timer_labels, collector->timer);
	set_if(json, "cycle_ns", collector->cycle_ns > 0, collector->cycle_ns);
	set_label(json, "align", align_labels, collector->align);
	json_object_set_new(
		json, "verified",
		json_boolean(collector->align == ALIGN_WRITE || collector->align == ALIGN_READ));
	json_object_set_new(json, "basis",
			    collector->align == ALIGN_AUTO
				    ? json_null()
				    : json_string(event_label(basis_labels, collector->basis)));
	json_object_set_new(json, "shared", json_boolean(collector->basis == BASIS_SHARED));
	set_integer(json, "lead_ns", collector->lead_ns);
	set_label(json, "status", status_labels, collector->status);
	set_integer(json, "restarts", collector->restarts);
	set_integer(json, "samples", tally->errors.count + tally->passive);
	set_integer(json, "missed", tally->missed);
	set_integer(json, "extra", tally->extra);
	set_integer(json, "damaged", tally->damaged);
	set_integer(json, "holds", tally->holds);
	json_object_set_new(json, "error_ns", spread_json(&tally->errors));
	json_object_set_new(json, "span_ns", spread_json(&tally->spans));
	set_integer(json, "estimated_instants", tally->estimated);
	set_integer(json, "estimated_spans", tally->spans_estimated);
	return json;
}

static void set_losses(const struct summary *summary, json_t *json)
{
	json_t *places = json_object();
	int64_t total = 0;

	for (int where = 0; where < LOSSES; where++) {
		if (summary->lost[where] != 0)
			set_integer(places, loss_labels[where], summary->lost[where]);
		sane_add(&total, summary->lost[where]);
	}
	set_integer(json, "lost_events", total);
	set_integer(json, "lost_bytes", summary->lost_bytes);
	json_object_set_new(json, "lost", places);
}

json_t *summary_json(const struct summary *summary)
{
	const struct grid *grid = &summary->context.grid;
	int64_t error_ns = context_clock_error_ns(&summary->context);
	bool locked = summary->lock_ns != NO_DURATION;
	enum scope scope = locked ? SCOPE_MEASURED : SCOPE_ALL;
	json_t *json = json_pack("{si}", "format", TRACE_FORMAT);
	json_t *collectors = json_array();
	const struct collector_summary *cause =
		summary->stretched_by == NO_COLLECTOR ? NULL
						      : summary->collectors[summary->stretched_by];

	json_object_update_missing(json, summary->about);
	json_object_set_new(json, "began", json_string(units_instant(summary->began_wall_ns).text));
	if (summary->ending >= 0) {
		json_object_set_new(
			json, "ended",
			json_string(units_instant(summary->context.latest.wall_ns).text));
		set_label(json, "ending", ending_labels, summary->ending);
	}
	if (summary->workload_status)
		json_object_set(json, "workload_status", summary->workload_status);
	if (summary->cost)
		json_object_set(json, "workload", summary->cost);
	set_if(json, "period_ns", grid->period_ns > 0, grid->period_ns);
	set_if(json, "interval_ns", grid->period_ns > 0, summary->interval_ns);
	set_integer(json, "offset_ns", grid->offset_ns);
	if (cause)
		json_object_set(json, "stretched_by", json_object_get(cause->about, "name"));
	json_object_set_new(json, "locked", json_boolean(locked));
	set_if(json, "time_to_lock_ns", locked, summary->lock_ns);
	set_integer(json, "barriers", summary->barriers[scope] + summary->absent[scope]);
	set_integer(json, "absent_barriers", summary->absent[scope]);
	set_integer(json, "complete_barriers", summary->skews[scope].count);
	set_integer(json, "measured_barriers", summary->barriers[SCOPE_MEASURED]);
	set_if(json, "first_measured_barrier", summary->barriers[SCOPE_MEASURED] > 0,
	       summary->first_measured);
	json_object_set_new(json, "skew_ns", spread_json(&summary->skews[scope]));
	set_integer(json, "clock_steps", summary->clock_steps);
	set_if(json, "clock_error_ns", error_ns >= 0, error_ns);
	set_losses(summary, json);
	for (int i = 0; i < summary->context.collector_count; i++)
		if (summary->collectors[i])
			json_array_append_new(collectors,
					      collector_json(summary->collectors[i], scope));
	json_object_set_new(json, "collectors", collectors);
	return json;
}

int summary_save(const json_t *json, int directory)
{
	AUTO_FREE char *dumped = json_dumps(json, JSON_INDENT(2));
	AUTO_FREE char *text = xasprintf("%s\n", dumped ? dumped : "{}");

	return file_replace_in(directory, "run.json", text, strlen(text));
}
