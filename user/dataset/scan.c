#include "dataset/scan.h"

#include <inttypes.h>

#include "base/number.h"
#include "dataset/edges.h"
#include "trace/manifest.h"

#define NOTICES_MAX 200
#define COLLECTOR_NAME_BYTES 64

void scan_add_collector(struct scan *scan, struct host_collector *collector)
{
	free(scan->fills[collector->index]);
	scan->fills[collector->index] = xcalloc(1, sizeof(struct collector_fill));
	scan->fills[collector->index]->collector = collector;
}

struct host_collector *scan_note_collector(struct host *host, const struct event *event)
{
	struct host_collector *collector;
	AUTO_FREE char *name = NULL;

	if (event->collector == NO_COLLECTOR ||
	    (event->type != EVENT_COLLECTOR && event->type != EVENT_OUTPUT))
		return NULL;
	collector = host_collector_at(host, event->collector);
	if (collector)
		collector->bytes += (int64_t)event->size;
	if (collector || event->type != EVENT_COLLECTOR)
		return NULL;
	name = xstrndup(event->text ?: "", COLLECTOR_NAME_BYTES);
	return host_add_collector(host, event->collector, name);
}

static void take_column(void *context, struct table_column *column)
{
	struct collector_fill *fill = ((struct scan *)context)->fills[column->collector->index];

	if (fill)
		fill_column(fill, column);
}

static void take_row(void *context, const struct table_row *row)
{
	struct scan *scan = context;

	if (scan->reads_rows)
		fill_row(scan->host, row);
	for (const struct table_sample *sample = row->samples;
	     sample < row->samples + row->sample_count; sample++)
		if (scan->fills[sample->collector->index])
			fill_sample(scan->fills[sample->collector->index], scan->rows, sample);
	scan->rows++;
}

static void take_mark(void *context, const struct table_mark *mark)
{
	fill_mark(((struct scan *)context)->host, mark);
}

static void take_episode(void *context, const struct episode *episode)
{
	struct host *host = context;
	struct states *states = NULL;

	if (episode->kind > EPISODE_UNLOCKED)
		return;
	ARRAY_EACH (each, host->states)
		if ((*each)->collector == episode->collector && (*each)->kind == episode->kind)
			states = *each;
	if (!states) {
		states = *ARRAY_ADD(host->states, xcalloc(1, sizeof(*states)));
		*states = (struct states){
			episode->collector, episode->kind, {.store = &host->states_store}};
	}
	values_add(&states->edges, round((double)episode->begin_ns / US));
	values_add(&states->edges, round((double)episode->end_ns / US));
}

static void follow_workload(struct host *host, const struct event *event)
{
	if (!host->command) {
		host->command = xstrdup(event->text ?: "");
		host->workload_pid = (pid_t)clamp64(event->workload.pid, 0, INT32_MAX);
		host->workload.begin_ns = sane_time_ns(event->time_ns);
	}
	if (event->workload.edge == EDGE_END && !host->workload.end_ns)
		host->workload.end_ns = sane_time_ns(event->time_ns);
}

static void follow_run(struct scan *scan, const struct event *event)
{
	struct host *host = scan->host;
	struct host_collector *added = scan_note_collector(host, event);

	manifest_add(scan->manifest, event);
	accounts_feed(&host->accounts, event);
	if (added) {
		host->name = host->name ?: xstrdup(table_context(scan->table)->host);
		if (scan->wants_new && scan->wants_new(scan->context, host, added->name))
			scan_add_collector(scan, added);
	}
	if (event->type == EVENT_WORKLOAD)
		follow_workload(host, event);
	if (event->type == EVENT_NOTICE && scan->notices++ < NOTICES_MAX)
		ARRAY_ADD(host->notices, {event->time_ns, xstrdup(event->text ?: "")});
}

/* Rows wait for a passive source, so its output is parsed even if it is another scan's. */
static bool is_for_table(struct scan *scan, const struct event *event)
{
	struct collector_fill *fill;

	if (event->collector == NO_COLLECTOR)
		return true;
	fill = scan->fills[event->collector];
	if (event->type == EVENT_COLLECTOR && fill) {
		free(fill->collector->declaration);
		fill->collector->declaration = xstrndup(event->data ?: "", event->size);
		fill->collector->every = event->declared.every;
		fill->collector->is_poll = event_declares_poll(event);
	}
	scan->is_passive[event->collector] |=
		event->type == EVENT_COLLECTOR
			? event_declares_passive(event)
			: event->type == EVENT_SAMPLE && event->sample.role == ROLE_PASSIVE;
	scan->has_passive |= scan->is_passive[event->collector];
	if (event->type == EVENT_OUTPUT || event->type == EVENT_HEADINGS)
		return fill || scan->is_passive[event->collector];
	if (scan->has_passive)
		return true;
	/* A row takes its time from its samples, whoever reads their values. */
	if (!fill)
		return event->type == EVENT_COLLECTOR || event->type == EVENT_LOST ||
		       (event->type == EVENT_SAMPLE && scan->reads_rows);
	return event->type != EVENT_HOLD && event->type != EVENT_RELEASE &&
	       event->type != EVENT_WRITE;
}

bool scan_needs(void *context, const struct event *event)
{
	struct scan *scan = context;

	return scan->reads_rows || scan->reads_states || is_for_table(scan, event);
}

static void take_edge(struct scan *scan, const struct event *event)
{
	ssize_t index = edges_count(&scan->edges, event);

	if (index >= 0 && event->collector != NO_COLLECTOR && scan->fills[event->collector])
		edges_fill(scan->fills[event->collector], (size_t)index, event);
}

static void finish_rows(struct scan *scan)
{
	const struct stream_context *context = table_context(scan->table);
	struct host *host = scan->host;

	host->name = host->name ?: xstrdup(context->host);
	host->manifest = manifest_json(scan->manifest);
	host->edges = scan->edges;
	scan->edges = (struct edge_list){0};
	if (host->command && !host->workload.end_ns)
		host->workload.end_ns = sane_time_ns(context->latest.time_ns);
	if (scan->rows == 0) {
		host->origin_ns = host->workload.end_ns;
		host->origin_wall_ns = host->origin_ns + context->wall_offset_ns;
	}
	table_tell_of(scan->table, NO_COLLECTOR, &host->omissions);
	omissions_count(&host->omissions, OMISSION_DOUBT, "tasks", host->accounts.lost, "report",
			"the kernel made them faster than they were read, so some time counts as "
			"other, and processes may be missing");
	if (scan->notices > NOTICES_MAX)
		omissions_say(&host->omissions, OMISSION_NOTE, "",
			      "%" PRId64 " later messages are in lockstep events",
			      scan->notices - NOTICES_MAX);
	store_flush(&host->store);
}

static void finish(struct scan *scan)
{
	const struct table_result *result;

	table_finish(scan->table);
	for (size_t i = 0; (result = table_result(scan->table, i)); i++)
		if (scan->fills[result->collector->index])
			fill_result(scan->fills[result->collector->index], result);
	for (int i = 0; i < COLLECTORS_MAX; i++) {
		if (!scan->fills[i])
			continue;
		table_tell_of(scan->table, i, &scan->fills[i]->collector->omissions);
		fill_finish(scan->fills[i]);
		free(scan->fills[i]);
	}
	if (scan->reads_rows)
		finish_rows(scan);
	if (scan->reads_states) {
		episodes_finish(scan->episodes);
		episodes_free(scan->episodes);
		store_flush(&scan->host->states_store);
	}
}

void scan_run(struct scan *scan)
{
	struct table_handlers handlers = {scan, take_column, take_row,
					  scan->reads_rows ? take_mark : NULL, fill_may_forget};
	struct event event;
	int got = SOURCE_END;

	scan->table = table_new(&handlers, scan->raw);
	scan->manifest = manifest_new();
	scan->episodes = scan->reads_states ? episodes_new(take_episode, scan->host) : NULL;
	while (scan->source && (got = source_await(scan->source, &event, NULL)) == SOURCE_EVENT) {
		scan->is_whole = event.type == EVENT_END;
		if (scan->reads_rows)
			follow_run(scan, &event);
		if (scan->reads_states)
			episodes_feed(scan->episodes, &event);
		if (event.type == EVENT_EDGE)
			take_edge(scan, &event);
		if (is_for_table(scan, &event))
			table_feed(scan->table, &event);
	}
	scan->error = got;
	finish(scan);
	free(scan->edges.at);
	manifest_free(scan->manifest);
	table_free(scan->table);
	source_close(scan->source);
}
