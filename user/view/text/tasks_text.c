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
		paragraph_print(out, 2, "The threads together lost about %s%s to %s.",
				quantity(path->hindered_s, "s").text,
				path->disturbed_s >= SHARE_LEAST * path->seconds ? " more" : "",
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

static bool is_own(const struct program_use *use)
{
	return !use->is_accounted || owner_is_followed(use->owner);
}

/* A tool also lists processes that only hold memory. */
static bool is_idle(const struct program_use *use)
{
	return use->amounts[RESOURCE_CPU] == 0 && !(use->amounts[RESOURCE_READ] > 0) &&
	       !(use->amounts[RESOURCE_WRITE] > 0);
}

static int by_cpu_time(const void *a, const void *b)
{
	const struct program_use *one = *(const struct program_use *const *)a,
				 *other = *(const struct program_use *const *)b;
	double excess = other->amounts[RESOURCE_CPU] - one->amounts[RESOURCE_CPU];

	return is_own(other) - is_own(one) ?: (excess > 0) - (excess < 0) ?: (one > other) - (one < other);
}

/* They are chosen by all that they used, so that a writer is among them, and listed by CPU time. */
void programs_print(const struct program_uses *programs, const char *note, struct buffer *out)
{
	bool is_accounted = programs->at[0].is_accounted;
	const char *const headings[] = {
		"name", "owner",  "count", "CPU time", is_accounted ? "largest" : "peak memory",
		"read", "written"};
	struct text_table table = {.alignments = is_accounted ? "llrrrrr" : "lrrrrr"};
	double least_s =
		fmax(STRANGER_SHARE * programs->at[0].amounts[RESOURCE_CPU], STRANGER_LEAST_S);
	const struct program_use *shown[PROGRAMS_SHOWN + STRANGERS_SHOWN];
	size_t own = 0, strangers = 0, count = 0;

	ARRAY_EACH (use, *programs)
		if (is_own(use) ? !is_idle(use) && own++ < PROGRAMS_SHOWN
				: use->amounts[RESOURCE_CPU] >= least_s &&
					  strangers++ < STRANGERS_SHOWN)
			shown[count++] = use;
	qsort(shown, count, sizeof(*shown), by_cpu_time);
	if (count > 0 || note)
		buffer_add_text(out, "\nBusiest processes, summed by name\n");
	for (size_t i = 0; i < COUNT_OF(headings) && count > 0; i++)
		if (i != 1 || is_accounted)
			text_table_add(&table, "%s", headings[i]);
	for (size_t i = 0; i < count; i++)
		add_program(&table, shown[i]);
	text_table_print(&table, out);
	if (note)
		paragraph_print(out, 2, "%s", note);
}
