#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "event/schema.h"
#include "quantity/cell.h"
#include "view/export/export.h"

#define DEPTHS_MAX 64
#define FIRST_TASK_ID 1000000000

/* Slices on one track must nest, so whatever may overlap has a track of its own. */
enum track {
	TRACK_SAMPLES,
	TRACK_HOLDS,
	TRACK_STATUS,
	TRACK_GAPS,
	TRACK_READINGS,
	TRACKS
};

enum thread {
	THREAD_WORKLOAD,
	THREAD_SPANS, /* one for each depth */
	THREAD_INSTANTS = THREAD_SPANS + DEPTHS_MAX,
	THREAD_LOCK,
	THREAD_PATH,
	THREAD_COLLECTORS,                                    /* TRACKS for each */
	THREADS = THREAD_COLLECTORS + TRACKS * COLLECTORS_MAX /* the tasks follow */
};

struct process {
	FILE *out;
	int pid;
	bool has_clock;
	bool was_stepped;
	bool has_readings;
	/* To the wall clock as it was at the start, so that a step does not fold the timeline. */
	int64_t wall_offset_ns;
	struct stream_context stream;
	bool is_named[THREADS];
	int *tasks;              /* how many have had a track, over all the sources */
	struct strings counters; /* each column's event, up to its value */
	struct buffer text;
};

static void begin_event(struct process *process, char type)
{
	buffer_printf(&process->text, ",\n{\"ph\":\"%c\",\"pid\":%d", type, process->pid);
}

/* Takes over `args`, which may be NULL. */
static void end_event(struct process *process, const char *name, json_t *args)
{
	AUTO_FREE char *text =
		args ? json_dumps(args, JSON_COMPACT | JSON_REAL_PRECISION(15)) : NULL;

	buffer_add_text(&process->text, ",\"name\":");
	cell_add_json(&process->text, name);
	buffer_printf(&process->text, ",\"args\":%s}", text ? text : "{}");
	json_decref(args);
}

/* Readers keep a time in a double, which at today's dates holds whole microseconds and no more. */
static void add_time(struct process *process, int64_t wall_ns)
{
	buffer_add_text(&process->text, ",\"ts\":");
	cell_add_duration(&process->text, max64(wall_ns, 0) / US, 1);
}

static int thread_id(const struct process *process, int thread)
{
	return thread < THREADS ? (process->pid + 1) * 10000 + thread : FIRST_TASK_ID + thread;
}

static void name_thread(struct process *process, int thread, const char *name)
{
	if (thread < THREADS && process->is_named[thread])
		return;
	if (thread < THREADS)
		process->is_named[thread] = true;
	begin_event(process, 'M');
	buffer_printf(&process->text, ",\"tid\":%d", thread_id(process, thread));
	end_event(process, "thread_name", json_pack("{so}", "name", text_json(name)));
}

static int collector_thread(struct process *process, int collector, enum track track)
{
	static const char *const tracks[TRACKS] = {"samples", "holds", "status", "gaps",
						   "readings"};
	int thread = THREAD_COLLECTORS + TRACKS * collector + (int)track;
	char name[NAME_BYTES_MAX + 16];

	snprintf(name, sizeof(name), "%s %s", process->stream.names[collector] ?: "?",
		 tracks[track]);
	name_thread(process, thread, name);
	return thread;
}

/* An end of NO_TIME makes an instant. */
static void add_slice(struct process *process, int thread, const char *name, int64_t begin_ns,
		      int64_t end_ns, json_t *args)
{
	begin_event(process, end_ns == NO_TIME ? 'i' : 'X');
	buffer_printf(&process->text, ",\"tid\":%d", thread_id(process, thread));
	add_time(process, begin_ns);
	if (end_ns == NO_TIME)
		buffer_add_text(&process->text, ",\"s\":\"t\"");
	else
		buffer_printf(&process->text, ",\"dur\":%" PRId64,
			      max64(end_ns, 0) / US - max64(begin_ns, 0) / US);
	end_event(process, name, args);
}

static int flush(struct process *process)
{
	fwrite(buffer_text(&process->text), 1, process->text.size, process->out);
	buffer_resize(&process->text, 0);
	return ferror(process->out) ? log_fail(-EIO, "can't write the trace: %s", strerror(errno))
				    : 0;
}

static int take_event(void *context, const struct event *event)
{
	struct process *process = context;

	if (!process->has_clock)
		process->wall_offset_ns =
			clamp64(event->wall_ns, 0, NEVER) - clamp64(event->time_ns, 0, NEVER / 4);
	process->was_stepped |= event->type == EVENT_CLOCK && event->clock.step_ns != 0;
	process->has_clock = true;
	process->has_readings |= event->type == EVENT_READING;
	context_feed(&process->stream, event);
	if (event->type == EVENT_RUN) {
		begin_event(process, 'M');
		end_event(process, "process_name",
			  json_pack("{so}", "name", text_json(process->stream.host)));
	}
	return 0;
}

static char *counter_text(struct process *process, const char *path, const char *unit)
{
	struct buffer text = {0};

	buffer_add_text(&text, ",\"name\":");
	cell_add_json(&text, path);
	buffer_add_text(&text, ",\"args\":{");
	cell_add_json(&text, *unit ? unit : "value");
	buffer_add_text(&text, ":");
	strings_adopt(&process->counters, buffer_take(&text));
	return process->counters.items[process->counters.count - 1];
}

static void take_column(void *context, struct table_column *column)
{
	column->user = counter_text(context, column->path, column->unit);
}

static void add_counter(struct process *process, const char *text, int64_t wall_ns, double value)
{
	if (!text || !isfinite(value))
		return;
	begin_event(process, 'C');
	add_time(process, wall_ns);
	buffer_add_text(&process->text, text);
	cell_add_number(&process->text, value);
	buffer_add_text(&process->text, "}}");
}

/* A reading whose span was not seen has no length. */
static void add_reading(struct process *process, const struct table_sample *sample, int64_t barrier,
			int64_t at_ns)
{
	const struct table_reading *reading = &sample->reading;
	int64_t instant_ns = table_sample_instant_ns(sample, sane_ns(at_ns));
	json_t *args = json_pack("{sI ss sf sb sb}", "barrier", (json_int_t)barrier, "basis",
				 event_label(basis_labels, reading->basis), "error_us",
				 (double)sample->error_ns / US, "estimated", reading->is_estimated,
				 "span_estimated", reading->span_is_estimated);

	if (reading->span_ns >= 0)
		json_object_set_new(args, "span_us", json_real((double)reading->span_ns / US));
	add_slice(process, collector_thread(process, sample->collector->index, TRACK_READINGS),
		  reading->is_estimated || reading->span_is_estimated ? "reading (estimated)"
								      : "reading",
		  instant_ns, reading->span_ns < 0 ? NO_TIME : instant_ns + reading->span_ns, args);
}

/* A counter shows a value from its time on, so one that covers a window is put at the start. */
static void add_sample(struct process *process, const struct table_row *row,
		       const struct table_sample *sample, int64_t at_ns)
{
	static const char *const outcomes[] = {[TABLE_DAMAGED] = "damaged",
					       [TABLE_SINCE_BOOT] = "since boot",
					       [TABLE_UNREAD] = "unread",
					       [TABLE_STALE] = "stale"};
	int64_t period_ns = clamp64(row->period_ns, 1, NEVER / 8), end_ns = at_ns - row->early_ns;
	int64_t every = clamp64(sample->collector->every, 1, NEVER / 8 / period_ns);
	int64_t periods =
		sample->window_ns > 0 ? (sample->window_ns + period_ns / 2) / period_ns : every;

	if (sample->outcome != TABLE_SAMPLED)
		add_slice(process, collector_thread(process, sample->collector->index, TRACK_GAPS),
			  "no value", at_ns - every * period_ns + row->late_ns, end_ns,
			  json_pack("{ss}", "reason",
				    sample->outcome == TABLE_MISSED
					    ? event_label(miss_labels, sample->miss)
					    : outcomes[sample->outcome]));
	for (const struct table_cell *cell = sample->cells;
	     cell < sample->cells + sample->cell_count; cell++) {
		bool is_windowed = kind_has_window(cell->column->kind);
		int64_t own = cell->window_ns > 0 ? (cell->window_ns + period_ns / 2) / period_ns
						  : periods;

		add_counter(process, cell->column->user,
			    is_windowed ? at_ns - max64(own, 1) * period_ns + row->late_ns : end_ns,
			    cell->value);
	}
}

static int take_row(void *context, const struct table_row *row)
{
	struct process *process = context;
	int64_t at_ns = process->was_stepped ? row->time_ns + process->wall_offset_ns : row->at_ns;
	int64_t span_ns = table_row_span_ns(row);

	if (row->skew_ns != NO_DURATION)
		add_counter(process, process->counters.items[0], at_ns - row->early_ns,
			    (double)row->skew_ns / US);
	if (span_ns != NO_DURATION)
		add_counter(process, process->counters.items[1], at_ns - row->early_ns,
			    (double)span_ns / US);
	for (size_t i = 0; i < row->sample_count; i++) {
		add_sample(process, row, &row->samples[i], at_ns);
		if (process->has_readings && table_sample_has_instant(&row->samples[i]))
			add_reading(process, &row->samples[i], row->barrier, at_ns);
	}
	return flush(process);
}

static int find_thread(struct process *process, const struct episode *episode)
{
	static const char *const names[THREAD_COLLECTORS] = {[THREAD_WORKLOAD] = "workload",
							     [THREAD_INSTANTS] = "marks",
							     [THREAD_LOCK] = "lock"};
	char spans[32];
	int thread;

	if (episode->collector != NO_COLLECTOR)
		return collector_thread(process, episode->collector,
					episode->kind == EPISODE_SAMPLING ? TRACK_SAMPLES
					: episode->kind == EPISODE_HELD   ? TRACK_HOLDS
									  : TRACK_STATUS);
	if (episode->mark && episode->kind == EPISODE_SPAN)
		thread = THREAD_SPANS + (int)min64(episode->mark->depth, DEPTHS_MAX - 1);
	else
		thread = episode->kind == EPISODE_INSTANT    ? THREAD_INSTANTS
			 : episode->kind == EPISODE_WORKLOAD ? THREAD_WORKLOAD
							     : THREAD_LOCK;
	snprintf(spans, sizeof(spans), thread == THREAD_SPANS ? "phases" : "phases, level %d",
		 thread - THREAD_SPANS + 1);
	name_thread(process, thread, names[thread] ?: spans);
	return thread;
}

static int take_episode(void *context, const struct episode *episode)
{
	struct process *process = context;
	const struct event_sample *sample = episode->sample;
	const char *name = episode->mark                       ? episode->mark->name
			   : episode->kind == EPISODE_WORKLOAD ? episode->command
							       : episode_name(episode->kind);
	json_t *args = json_copy(episode->fields);

	if (sample && sample->role == ROLE_BARRIER)
		args = json_pack("{sI sf}", "barrier", (json_int_t)sample->barrier, "error_us",
				 (double)sample->error_ns / US);
	if (episode->mark && episode->mark->never_ended)
		json_object_set_new(args, "never_ended", json_true());
	add_slice(process, find_thread(process, episode), name,
		  episode->begin_ns + process->wall_offset_ns,
		  episode->kind == EPISODE_INSTANT ? NO_TIME
						   : episode->end_ns + process->wall_offset_ns,
		  args);
	return flush(process);
}

static int take_task(void *context, const struct task_span *span)
{
	struct process *process = context;
	int thread = span->pid ? THREADS + (*process->tasks)++ : THREAD_PATH;
	AUTO_FREE char *name = span->pid ? xasprintf("%s %" PRId64, span->name, span->pid)
					 : xstrdup("critical path");

	name_thread(process, thread, name);
	add_slice(process, thread, span->name, span->begin_ns + process->wall_offset_ns,
		  span->end_ns + process->wall_offset_ns, json_incref(span->fields));
	return flush(process);
}

static int add_process(const char *source, int pid, int *tasks, struct dataset_options *options,
		       FILE *out)
{
	AUTO_FREE struct process *process = xcalloc(1, sizeof(*process));
	struct extract_handlers handlers = {
		process,          take_event, take_column, take_row, .episode = take_episode,
		.task = take_task};
	int result;

	process->out = out;
	process->pid = pid;
	process->tasks = tasks;
	fprintf(out,
		"%s\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_sort_index\","
		"\"args\":{\"sort_index\":%d}}",
		pid > 1 ? "," : "", pid, pid);
	counter_text(process, "skew_us", "us");
	counter_text(process, "span_us", "us");
	result = extract_read(source, options, &handlers, true);
	if (result == 0)
		result = flush(process);
	context_free(&process->stream);
	strings_free(&process->counters);
	buffer_free(&process->text);
	return result;
}

int export_perfetto(const struct strings *sources, struct dataset_options *options, FILE *out)
{
	int result = 0, tasks = 0;

	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
	for (size_t i = 0; i < sources->count && result == 0; i++)
		result = add_process(sources->items[i], (int)i + 1, &tasks, options, out);
	if (result < 0)
		return result;
	fputs("\n]}\n", out);
	return selection_check(&options->chosen);
}
