#include "view/export/extract.h"

#include <errno.h>

#include "base/clock.h"
#include "base/memory.h"
#include "dataset/load.h"
#include "read/source/source.h"
#include "read/table/columns.h"

struct extract {
	struct dataset_options *options;
	const struct extract_handlers *handlers;
	struct table *table;
	struct episodes *episodes;
	struct task_spans tasks;
	int64_t first_ns; /* of the run's first row, on CLOCK_MONOTONIC; NEVER before it */
	int64_t period_ns;
	int error;
};

static void offer_column(void *context, struct table_column *column)
{
	const struct extract *extract = context;
	AUTO_BUFFER struct buffer name = {0};

	columns_add_encoded(&name, table_context(extract->table)->host);
	buffer_printf(&name, ".%s", column->path);
	if (selection_has(&extract->options->chosen, name.data, column->path) &&
	    extract->handlers->column)
		extract->handlers->column(extract->handlers->context, column);
}

static void offer_row(void *context, const struct table_row *row)
{
	struct extract *extract = context;

	if (extract->first_ns == NEVER)
		extract->first_ns = row->time_ns;
	extract->period_ns = row->period_ns;
	if (extract->error == 0 && extract->handlers->row &&
	    bound_compare(&extract->options->earliest, row->elapsed_ns, row->at_ns) >= 0 &&
	    bound_compare(&extract->options->latest, row->elapsed_ns, row->at_ns) <= 0)
		extract->error = extract->handlers->row(extract->handlers->context, row);
}

static int compare_moment(const struct extract *extract, const struct bound *bound, int64_t time_ns)
{
	return bound_compare(bound, sane_ns(time_ns) - extract->first_ns,
			     sane_ns(time_ns) + table_context(extract->table)->wall_offset_ns);
}

/* The earliest row covers the period before it, and the latest one's samples may be a bit late. */
static bool is_chosen(const struct extract *extract, int64_t begin_ns, int64_t end_ns)
{
	int64_t period_ns = extract->period_ns < NEVER / 8 ? extract->period_ns : 0;

	return compare_moment(extract, &extract->options->earliest, end_ns + period_ns) >= 0 &&
	       compare_moment(extract, &extract->options->latest, begin_ns - period_ns / 4) <= 0;
}

static void offer_episode(void *context, const struct episode *episode)
{
	struct extract *extract = context;

	if (extract->error == 0 && extract->handlers->episode &&
	    is_chosen(extract, episode->begin_ns, episode->end_ns))
		extract->error = extract->handlers->episode(extract->handlers->context, episode);
}

static void offer_task(void *context, const struct task_span *span)
{
	struct extract *extract = context;

	if (extract->error == 0 && is_chosen(extract, span->begin_ns, span->end_ns))
		extract->error = extract->handlers->task(extract->handlers->context, span);
}

static void pass_mark(void *context, const struct table_mark *mark)
{
	episodes_mark(((struct extract *)context)->episodes, mark);
}

static int feed(struct extract *extract, struct source *source)
{
	struct event event;
	int got;

	while ((got = source_read(source, &event)) == SOURCE_EVENT) {
		if (extract->handlers->event)
			extract->error =
				extract->handlers->event(extract->handlers->context, &event);
		if (!extract->handlers->skips_states || event.collector == NO_COLLECTOR)
			episodes_feed(extract->episodes, &event);
		table_feed(extract->table, &event);
		if (extract->handlers->task)
			task_spans_feed(&extract->tasks, &event, offer_task, extract);
		if (extract->error < 0)
			return extract->error;
	}
	table_finish(extract->table);
	episodes_finish(extract->episodes);
	/* What is left of a damaged trace is still worth having. */
	return got < 0 && got != -EILSEQ ? got : extract->error;
}

int extract_read(const char *where, struct dataset_options *options,
		 const struct extract_handlers *handlers, bool names_run)
{
	struct extract extract = {.options = options, .handlers = handlers, .first_ns = NEVER};
	struct table_handlers own = {.context = &extract,
				     .column = offer_column,
				     .row = offer_row,
				     .mark = pass_mark,
				     .forget = table_forget_unused};
	AUTO_OMISSIONS struct omissions own_omissions = {0}, omissions = {0};
	struct source *source;
	int result;

	result = saved_check_is_run(where);
	if (result < 0)
		return result;
	result = source_open_with(where, &options->source, &source);
	if (result < 0)
		return result;
	extract.table = table_new(&own, false);
	table_add_tasks(extract.table, run_list_servers, where);
	extract.episodes = episodes_new(offer_episode, &extract);
	result = feed(&extract, source);
	table_tell(extract.table, &own_omissions);
	omissions_merge(&omissions, &own_omissions, names_run ? where : NULL);
	omissions_log(&omissions);
	episodes_free(extract.episodes);
	table_free(extract.table);
	source_close(source);
	return result;
}
