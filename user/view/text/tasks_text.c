#include "view/text/tasks_text.h"

#include "quantity/quantity.h"
#include "view/text/layout.h"

#define SHARES_SHOWN 8
#define SHARES_IN_LINE 3
#define SHARE_LEAST 0.01
#define WORKED_SHARE_LEAST 0.05
#define PROGRAMS_SHOWN 6
#define STRANGERS_SHOWN 3
/* A stranger is shown if it used this share of the CPU time of the busiest program. */
#define STRANGER_SHARE 0.05
#define STRANGER_LEAST_S 0.05

static void add_row(struct text_table *table, const struct path *path, double seconds,
		    const char *what)
{
	text_table_add(table, "%s", quantity(seconds, "s").text);
	text_table_add(table, "%.0f%%", 100 * seconds / path->seconds);
	text_table_add(table, "%s", what);
}

void path_print(struct dataset *dataset, const struct path *path, struct buffer *out)
{
	struct text_table table = {.alignments = "rrl"};
	double rest_s = path->seconds;

	if (path->shares.count == 0)
		return;
	buffer_add_text(out, "\nWhere the wall time went, along the critical path\n");
	for (size_t i = 0; i < path->shares.count && i < SHARES_SHOWN &&
			   path->shares.at[i].seconds >= SHARE_LEAST * path->seconds;
	     i++) {
		AUTO_BUFFER struct buffer what = {0};

		path_share_describe(&path->shares.at[i], &what);
		add_row(&table, path, path->shares.at[i].seconds, what.data);
		rest_s -= path->shares.at[i].seconds;
	}
	if (rest_s >= SHARE_LEAST / 2 * path->seconds)
		add_row(&table, path, rest_s, "smaller parts, which --json has");
	text_table_print(&table, out);
	if (path->worked_s >= WORKED_SHARE_LEAST * path->seconds)
		paragraph_print(out, 2,
				"During up to %s of the sleep, other threads were at work, as with "
				"a deadline or a polling loop.",
				quantity(path->worked_s, "s").text);
	if (path->disturbed_s >= SHARE_LEAST * path->seconds)
		paragraph_print(out, 2, "Of the waits for a CPU, %s were lost to %s.",
				quantity(path->disturbed_s, "s").text,
				disturbers_name(dataset, &path->disturbers));
	if (path->hindered_s >= SHARE_LEAST * path->seconds)
		paragraph_print(out, 2, "The work during the sleep lost %s to %s.",
				quantity(path->hindered_s, "s").text,
				disturbers_name(dataset, &path->hinderers));
}

void path_print_line(const struct path *path, struct buffer *out)
{
	AUTO_BUFFER struct buffer line = {0};

	for (size_t i = 0;
	     i < path->shares.count && i < SHARES_IN_LINE &&
	     (i == 0 || path->shares.at[i].seconds >= 5 * SHARE_LEAST * path->seconds);
	     i++) {
		buffer_printf(&line, "%s%.0f%% ", i > 0 ? "; " : "",
			      100 * path->shares.at[i].seconds / path->seconds);
		path_share_describe(&path->shares.at[i], &line);
	}
	if (line.size > 0)
		paragraph_print(out, 4, "%s", line.data);
}

static void add_program(struct text_table *table, const struct program_use *use)
{
	text_table_add(table, "%.40s", use->name);
	if (use->is_accounted)
		text_table_add(table, "%s", owner_labels[use->owner]);
	text_table_add(table, "%zu", use->processes);
	for (enum resource resource = 0; resource < RESOURCES; resource++)
		text_table_add(
			table, "%s%s",
			resource == RESOURCE_MEMORY && !use->is_accounted && use->processes > 1 &&
					use->amounts[resource] > 0
				? "at most "
				: "",
			quantity(use->amounts[resource], resource == RESOURCE_CPU ? "s" : "B")
				.text);
}

void programs_print(const struct program_uses *programs, const char *note, struct buffer *out)
{
	bool is_accounted = programs->at[0].is_accounted;
	const char *const headings[] = {
		"name", "owner",  "count", "CPU time", is_accounted ? "largest" : "peak memory",
		"read", "written"};
	struct text_table table = {.alignments = is_accounted ? "llrrrrr" : "lrrrrr"};
	double least_s =
		fmax(STRANGER_SHARE * programs->at[0].amounts[RESOURCE_CPU], STRANGER_LEAST_S);
	size_t own = 0, strangers = 0;

	buffer_add_text(out, "\nBusiest processes, summed by name\n");
	for (size_t i = 0; i < COUNT_OF(headings); i++)
		if (i != 1 || is_accounted)
			text_table_add(&table, "%s", headings[i]);
	ARRAY_EACH (use, *programs)
		if (!is_accounted || owner_is_followed(use->owner)
			    ? own++ < PROGRAMS_SHOWN
			    : use->amounts[RESOURCE_CPU] >= least_s &&
				      strangers++ < STRANGERS_SHOWN)
			add_program(&table, use);
	text_table_print(&table, out);
	if (note)
		paragraph_print(out, 2, "%s", note);
}
