#include "view/extract/extract.h"

#include <errno.h>

#include "base/clock.h"
#include "base/memory.h"
#include "read/source/source.h"
#include "read/table/selection.h"
#include "view/extract/saved_log.h"

struct extract {
	struct extract_selection *selection;
	const struct extract_handlers *handlers;
	struct table *table;
	struct episodes *episodes;
	int64_t first_ns; /* of the run's first row, on CLOCK_MONOTONIC; NEVER before it */
	int64_t period_ns;
	int error;
};

#define FIELD(name) offsetof(struct extract_selection, name)

const struct option_spec extract_options[] = {
	{"from", 0, OPTION_TEXT, "T", FIELD(from),
	 .help = "the earliest row: a time in ISO 8601, or a duration from each run's first row"},
	{"to", 0, OPTION_TEXT, "T", FIELD(to), .help = "the latest row"},
	{"columns", 0, OPTION_LIST, "GLOB", FIELD(columns),
	 .help = "only these columns; repeat it, or separate globs with commas"},
	{"key", 0, OPTION_TEXT, "FILE", FIELD(key), .help = "the key of a tcp:// source"},
	{0},
};

const struct option_spec extract_saved_options[] = {SAVED_OPTIONS(FIELD(saved)), {0}};

int extract_selection_read(struct extract_selection *selection)
{
	if (bound_read_range(selection->from, selection->to, &selection->earliest,
			     &selection->latest) < 0 ||
	    saved_options_load(&selection->saved) < 0)
		return -EINVAL;
	selection_init(&selection->chosen, &selection->columns);
	return 0;
}

int extract_selection_check(const struct extract_selection *selection)
{
	return selection_check(&selection->chosen, "the header of lockstep table names them");
}

static void offer_column(void *context, struct table_column *column)
{
	const struct extract *extract = context;
	AUTO_FREE char *name =
		xasprintf("%s.%s", table_context(extract->table)->host, column->path);
	bool is_chosen = selection_has(&extract->selection->chosen, name, column->path);

	if (is_chosen && extract->handlers->column)
		extract->handlers->column(extract->handlers->context, column);
}

static void offer_row(void *context, const struct table_row *row)
{
	struct extract *extract = context;

	if (extract->first_ns == NEVER)
		extract->first_ns = row->time_ns;
	extract->period_ns = row->period_ns;
	if (extract->error == 0 && extract->handlers->row &&
	    bound_compare(&extract->selection->earliest, row->elapsed_ns, row->at_ns) >= 0 &&
	    bound_compare(&extract->selection->latest, row->elapsed_ns, row->at_ns) <= 0)
		extract->error = extract->handlers->row(extract->handlers->context, row);
}

static int compare_moment(const struct extract *extract, const struct bound *bound, int64_t time_ns)
{
	return bound_compare(bound, sane_ns(time_ns) - extract->first_ns,
			     sane_ns(time_ns) + table_context(extract->table)->wall_offset_ns);
}

/* The earliest row covers the period before it, and the latest one's samples may be a bit late. */
static void offer_episode(void *context, const struct episode *episode)
{
	struct extract *extract = context;
	int64_t period_ns = extract->period_ns < NEVER / 8 ? extract->period_ns : 0;

	if (extract->error == 0 && extract->handlers->episode &&
	    compare_moment(extract, &extract->selection->earliest, episode->end_ns + period_ns) >=
		    0 &&
	    compare_moment(extract, &extract->selection->latest,
			   episode->begin_ns - period_ns / 4) <= 0)
		extract->error = extract->handlers->episode(extract->handlers->context, episode);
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
		if (extract->error < 0)
			return extract->error;
	}
	table_finish(extract->table);
	episodes_finish(extract->episodes);
	for (size_t i = 0; extract->handlers->result && table_result(extract->table, i); i++)
		extract->handlers->result(extract->handlers->context,
					  table_result(extract->table, i));
	/* What is left of a damaged trace is still worth having. */
	return got < 0 && got != -EILSEQ ? got : extract->error;
}

int extract_read(const char *where, struct extract_selection *selection,
		 const struct extract_handlers *handlers, struct strings *warnings)
{
	struct extract extract = {.selection = selection, .handlers = handlers, .first_ns = NEVER};
	struct table_handlers own = {.context = &extract,
				     .column = offer_column,
				     .row = offer_row,
				     .mark = pass_mark,
				     .forget = table_forget_unused};
	struct source *source;
	int result;

	if (selection->saved.as)
		return extract_saved(where, selection, handlers, warnings);
	result = saved_check_is_run(where);
	if (result < 0)
		return result;
	result = source_open_with(where, &(struct source_options){.key = selection->key}, &source);
	if (result < 0)
		return result;
	extract.table = table_new(&own, false);
	extract.episodes = episodes_new(offer_episode, &extract);
	result = feed(&extract, source);
	table_warnings(extract.table, warnings);
	episodes_free(extract.episodes);
	table_free(extract.table);
	source_close(source);
	return result;
}
