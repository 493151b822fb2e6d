#include "read/table/join.h"

#include "read/table/hosts.h"

struct run {
	struct join *join;
	size_t index;
	struct table *table;
	struct source *source;
	struct table_row row; /* its pointers hold until the table is fed again */
	bool has_row;
	bool is_read; /* to its end, but it may have rows left */
	bool has_ended;
	int64_t first_ns;
};

struct join {
	const struct strings *names;
	struct join_handlers handlers;
	struct run *runs;
	size_t count;
	size_t wanted;
	const struct table_row **rows;
	struct strings prefixes;
	int64_t first_ns;
	struct buffer phase;
	struct buffer marks;
};

static bool pass_forget(void *context, struct table_column *column)
{
	const struct run *run = context;
	const struct join_handlers *handlers = &run->join->handlers;

	return handlers->forget && handlers->forget(handlers->context, column);
}

static void hold_row(void *context, const struct table_row *row)
{
	struct run *run = context;

	run->row = *row;
	run->has_row = true;
	if (run->first_ns == NO_TIME)
		run->first_ns = row->at_ns;
}

struct join *join_new(const struct strings *names, const struct join_handlers *handlers, bool raw)
{
	struct join *join = xcalloc(1, sizeof(*join));

	join->names = names;
	join->handlers = *handlers;
	join->count = names->count;
	join->runs = xcalloc(join->count, sizeof(*join->runs));
	join->rows = xcalloc(join->count, sizeof(*join->rows));
	for (size_t i = 0; i < join->count; i++) {
		struct run *run = &join->runs[i];
		struct table_handlers own = {run, .row = hold_row, .forget = pass_forget};

		*run = (struct run){.join = join,
				    .index = i,
				    .table = table_new(&own, raw),
				    .first_ns = NO_TIME};
		table_give_on_request(run->table);
		table_add_tasks(run->table, handlers->list_servers, names->items[i]);
	}
	return join;
}

void join_free(struct join *join)
{
	if (!join)
		return;
	for (size_t i = 0; i < join->count; i++) {
		table_free(join->runs[i].table);
		source_close(join->runs[i].source);
	}
	strings_free(&join->prefixes);
	buffer_free(&join->phase);
	buffer_free(&join->marks);
	free(join->rows);
	free(join->runs);
	free(join);
}

static struct joined_run *describe_runs(const struct join *join)
{
	struct joined_run *runs = xcalloc(join->count, sizeof(*runs));

	for (size_t i = 0; i < join->count; i++) {
		const struct run *run = &join->runs[i];
		const struct stream_context *context = table_context(run->table);

		runs[i] = (struct joined_run){join->names->items[i], context->host,
					      .period_ns = run->row.period_ns,
					      .offset_ns = run->row.offset_ns,
					      .clock_error_ns = context_clock_error_ns(context)};
		for (int j = 0; j < context->collector_count; j++)
			if (table_collector(run->table, j))
				strings_add(&runs[i].collectors,
					    table_collector(run->table, j)->name);
	}
	return runs;
}

/* Every run has its first row by now, or has ended. */
static int start(struct join *join)
{
	struct joined_run *runs = describe_runs(join);
	int error = hosts_check_barriers(runs, join->count);

	join->first_ns = NEVER;
	for (const struct run *run = join->runs; run < join->runs + join->count; run++)
		if (run->has_row)
			join->first_ns = min64(join->first_ns, run->first_ns);
	hosts_choose_prefixes(runs, join->count, &join->prefixes);
	hosts_free(runs, join->count);
	return error;
}

static int64_t joint_skew(const struct join *join)
{
	int64_t least = NEVER, most = -NEVER, own_ns = 0;
	size_t present = 0;

	for (size_t i = 0; i < join->count; i++) {
		const struct table_row *row = join->rows[i];

		if (!row)
			continue;
		if (row->skew_ns == NO_DURATION)
			return NO_DURATION;
		present++;
		own_ns = max64(own_ns, row->skew_ns);
		for (size_t j = 0; j < row->sample_count; j++) {
			if (row->samples[j].is_passive)
				continue;
			least = min64(least, row->samples[j].error_ns);
			most = max64(most, row->samples[j].error_ns);
		}
	}
	return present > 1 && most > least ? max64(most - least, own_ns) : own_ns;
}

static void gather_names(struct join *join)
{
	buffer_resize(&join->phase, 0);
	buffer_resize(&join->marks, 0);
	for (size_t i = 0; i < join->count; i++) {
		hosts_add_name(&join->phase, join->rows[i] ? join->rows[i]->phase : "", true);
		hosts_add_name(&join->marks, join->rows[i] ? join->rows[i]->marks : "", false);
	}
}

/* Emits the earliest of the runs' current rows, joined with those that have the same barrier. */
static int put_out(struct join *join)
{
	const struct run *lead = NULL;
	struct join_row row;

	for (const struct run *run = join->runs; run < join->runs + join->count; run++)
		if (run->has_row && (!lead || run->row.barrier < lead->row.barrier))
			lead = run;
	if (!lead)
		return 0;
	for (size_t i = 0; i < join->count; i++) {
		struct run *run = &join->runs[i];

		join->rows[i] =
			run->has_row && run->row.barrier == lead->row.barrier ? &run->row : NULL;
		run->has_row &= !join->rows[i];
	}
	gather_names(join);
	row = (struct join_row){
		.barrier = lead->row.barrier,
		.at_ns = lead->row.at_ns,
		.elapsed_ns = lead->first_ns - join->first_ns + lead->row.elapsed_ns,
		.skew_ns = joint_skew(join),
		.phase = buffer_text(&join->phase),
		.marks = buffer_text(&join->marks),
		.rows = join->rows,
		.prefixes = (const char *const *)join->prefixes.items,
		.count = join->count,
	};
	return join->handlers.row ? join->handlers.row(join->handlers.context, &row) : 0;
}

static void find_wanted(struct join *join)
{
	for (join->wanted = 0; join->wanted < join->count; join->wanted++)
		if (!join->runs[join->wanted].has_row && !join->runs[join->wanted].has_ended)
			return;
}

/* The wanted run has its next row, or has ended. */
static int move_on(struct join *join)
{
	int result = 0;

	find_wanted(join);
	if (join->wanted < join->count)
		return 0;
	if (join->prefixes.count == 0)
		result = start(join);
	if (result == 0)
		result = put_out(join);
	if (result == 0)
		find_wanted(join);
	return result;
}

int join_read(struct join *join, const struct source_options *options, FILE *out)
{
	int result = 0, failure = 0;

	for (size_t i = 0; i < join->count && result == 0; i++)
		result = source_open_with(join->names->items[i], options, &join->runs[i].source);
	while (result == 0 && join->wanted < join->count) {
		struct run *run = &join->runs[join->wanted];
		struct event event;
		int got;

		if (table_give_row(run->table) || run->is_read) {
			run->has_ended = !run->has_row;
			result = move_on(join);
			continue;
		}
		got = source_await(run->source, &event, out);
		/* A run that is damaged or breaks off ends there, and the others go on. */
		failure = got < 0 ? got : failure;
		run->is_read = got != SOURCE_EVENT;
		if (run->is_read)
			table_finish(run->table);
		else
			table_feed(run->table, &event);
	}
	return result < 0 || failure == 0 ? result : failure;
}

void join_tell(const struct join *join, struct omissions *omissions, bool names_runs)
{
	struct joined_run *runs = describe_runs(join);

	hosts_tell_clocks(runs, join->count, omissions);
	hosts_free(runs, join->count);
	for (size_t i = 0; i < join->count; i++) {
		AUTO_OMISSIONS struct omissions own = {0};

		table_tell(join->runs[i].table, &own);
		omissions_merge(omissions, &own,
				names_runs || join->count > 1 ? join->names->items[i] : NULL);
	}
}
