#include "read/table/join.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/units.h"

#include "read/table/columns.h"
#include "read/table/sentences.h"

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

static bool share_a_name(const struct table *one, const struct table *other)
{
	for (int i = 0; i < COLLECTORS_MAX; i++)
		for (int j = 0; j < COLLECTORS_MAX && table_collector(one, i); j++)
			if (table_collector(other, j) &&
			    strcmp(table_collector(one, i)->name,
				   table_collector(other, j)->name) == 0)
				return true;
	return false;
}

/* Runs of one host need no prefix unless their collectors' names clash: then HOST., HOST-2. */
static void choose_prefixes(struct join *join)
{
	bool are_needed = false;

	for (size_t i = 0; i < join->count; i++)
		for (size_t j = 0; j < i && !are_needed; j++)
			are_needed = strcmp(table_context(join->runs[i].table)->host,
					    table_context(join->runs[j].table)->host) != 0 ||
				     share_a_name(join->runs[i].table, join->runs[j].table);
	for (size_t i = 0; i < join->count; i++) {
		AUTO_BUFFER struct buffer host = {0};
		char *prefix = NULL;
		bool is_taken = true;

		columns_add_encoded(&host, table_context(join->runs[i].table)->host);
		for (int number = 1; are_needed && is_taken; number++) {
			free(prefix);
			prefix = number == 1 ? xasprintf("%s.", buffer_text(&host))
					     : xasprintf("%s-%d.", buffer_text(&host), number);
			is_taken = false;
			for (size_t j = 0; j < i; j++)
				is_taken |= strcmp(join->prefixes.items[j], prefix) == 0 &&
					    share_a_name(join->runs[i].table, join->runs[j].table);
		}
		strings_adopt(&join->prefixes, prefix ? prefix : xstrdup(""));
	}
}

/* Every run has its first row by now, or has ended. */
static int start(struct join *join)
{
	const struct run *first = NULL;

	join->first_ns = NEVER;
	for (const struct run *run = join->runs; run < join->runs + join->count; run++) {
		const char *one, *other = join->names->items[run->index];

		if (!run->has_row)
			continue;
		first = first ? first : run;
		one = join->names->items[first->index];
		join->first_ns = min64(join->first_ns, run->first_ns);
		if (run->row.period_ns != first->row.period_ns)
			return log_fail(
				-EINVAL,
				"%s has a period of %s and %s one of %s, so they share no "
				"barriers; record them with the same --interval and --exact",
				one, units_duration(first->row.period_ns).text, other,
				units_duration(run->row.period_ns).text);
		if (run->row.offset_ns != first->row.offset_ns)
			return log_fail(-EINVAL,
					"%s has an offset of %s and %s one of %s, so they share no "
					"barriers; record them with the same --offset",
					one, units_duration(first->row.offset_ns).text, other,
					units_duration(run->row.offset_ns).text);
	}
	choose_prefixes(join);
	return 0;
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

static void add_part(struct buffer *list, const char *part)
{
	if (*part)
		buffer_printf(list, "%s%s", list->size > 0 ? ";" : "", part);
}

static void gather_names(struct join *join)
{
	buffer_resize(&join->phase, 0);
	buffer_resize(&join->marks, 0);
	for (size_t i = 0; i < join->count; i++) {
		bool is_new = join->rows[i];

		for (size_t j = 0; j < i && is_new; j++)
			is_new = !join->rows[j] ||
				 strcmp(join->rows[j]->phase, join->rows[i]->phase) != 0;
		add_part(&join->phase, is_new ? join->rows[i]->phase : "");
		add_part(&join->marks, join->rows[i] ? join->rows[i]->marks : "");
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

const struct table *join_table(const struct join *join, size_t run)
{
	return join->runs[run].table;
}

/* Errors are measured by each host's own clock, so the skew can't show how far those differ. */
static void tell_clocks(const struct join *join, struct strings *sentences)
{
	AUTO_BUFFER struct buffer clocks = {0};
	bool differ = false;

	for (size_t i = 0; i < join->count; i++) {
		const struct table *table = join->runs[i].table;
		int64_t error_ns = context_clock_error_ns(table_context(table));

		differ |= strcmp(table_context(table)->host,
				 table_context(join->runs[0].table)->host) != 0;
		buffer_printf(&clocks, "%s%s %s", i ? ", " : "", table_context(table)->host,
			      error_ns < 0 ? "not synchronized" : units_measured(error_ns).text);
	}
	if (differ)
		strings_adopt(sentences,
			      xasprintf("skew_us leaves out the error of each host's clock: %s",
					clocks.data));
}

void join_warnings(const struct join *join, struct strings *sentences)
{
	AUTO_STRINGS struct strings led = {0};

	tell_clocks(join, sentences);
	for (size_t i = 0; i < join->count; i++) {
		AUTO_STRINGS struct strings own = {0};

		table_warnings(join->runs[i].table, join->count > 1 ? &own : sentences);
		for (size_t j = 0; j < own.count; j++)
			strings_adopt(&led,
				      xasprintf("%s: %s", join->names->items[i], own.items[j]));
	}
	sentences_add_merged(sentences, &led);
}
