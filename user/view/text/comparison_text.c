#include "view/text/comparison_text.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "view/analysis/quantity.h"
#include "view/text/layout.h"

#define LINES_SHOWN 20
#define COLUMN_LINES_SHOWN 10
#define SETUP_WIDTH 300

struct printer {
	const json_t *comparison;
	const char *names[2];
	bool is_markdown;
	struct buffer *out;
};

static void print_text(const struct printer *printer, const char *text, bool is_strong)
{
	if (printer->out->size > 0)
		buffer_add_text(printer->out, "\n");
	if (!printer->is_markdown) {
		paragraph_print(printer->out, 0, "%s", text);
		return;
	}
	buffer_add_text(printer->out, is_strong ? "**" : "");
	markdown_add_text(printer->out, text);
	buffer_add_text(printer->out, is_strong ? "**\n" : "\n");
}

static void print_table(const struct printer *printer, struct text_table *table)
{
	buffer_add_text(printer->out, "\n");
	(printer->is_markdown ? text_table_print_markdown : text_table_print)(table, printer->out);
}

static void start_changes(const struct printer *printer, struct text_table *table,
			  const char *first)
{
	*table = (struct text_table){.alignments = "lrrrl"};
	text_table_add(table, "%s", first);
	text_table_add(table, "%s", printer->names[0]);
	text_table_add(table, "%s", printer->names[1]);
	text_table_add(table, "change");
	text_table_add(table, "%s",
		       json_is_true(json_object_get(printer->comparison, "tested")) ? "95% interval"
										    : "");
}

static void add_change(struct text_table *table, const json_t *column)
{
	const char *unit = member_text(column, "unit"), *phase = member_text(column, "phase");
	double change = member_number(column, "change"), low = member_number(column, "low");

	text_table_add(table, "%s%s%s", member_text(column, "column"), *phase ? " in " : "", phase);
	text_table_add(table, "%s", quantity(member_number(column, "base"), unit).text);
	text_table_add(table, "%s", quantity(member_number(column, "other"), unit).text);
	text_table_add(table, "%s", isnan(change) ? "from 0" : quantity_change(change).text);
	if (isnan(low))
		text_table_add(table, "%s", "");
	else
		text_table_add(table, "%s to %s", quantity_change(low).text,
			       quantity_change(member_number(column, "high")).text);
}

/* The tools' own columns are many, so they follow the rest, and only the first few. */
static void print_changes(const struct printer *printer)
{
	bool is_tested = json_is_true(json_object_get(printer->comparison, "tested"));
	const json_t *columns = json_object_get(printer->comparison, "columns"), *column;
	size_t i, notable = 0, counts[2] = {0, 0};
	AUTO_FREE char *text = NULL;
	struct text_table table;

	start_changes(printer, &table, "what");
	json_array_foreach (columns, i, column) {
		bool is_raw = strcmp(member_text(column, "group"), "column") == 0;

		if (!json_is_true(json_object_get(column, "notable")))
			break;
		notable++;
		if (counts[is_raw] < (is_raw ? COLUMN_LINES_SHOWN : LINES_SHOWN)) {
			counts[is_raw]++;
			add_change(&table, column);
		}
	}
	if (notable == 0)
		text = xasprintf("Nothing else changed %s, of %zu figures.",
				 is_tested ? "by more than chance explains" : "much",
				 json_array_size(columns));
	else if (is_tested)
		text = xasprintf(
			"What else changed, of %zu figures, at a false discovery rate of 5%%:",
			json_array_size(columns));
	else
		text = xstrdup("The largest other differences, any of which may be chance:");
	print_text(printer, text, false);
	if (notable > 0)
		print_table(printer, &table);
	strings_free(&table.cells);
	if (notable > counts[0] + counts[1]) {
		AUTO_FREE char *more =
			xasprintf("--json has %zu more.", notable - counts[0] - counts[1]);

		print_text(printer, more, false);
	}
}

static void add_values(struct text_table *table, const json_t *values)
{
	AUTO_BUFFER struct buffer text = {0};
	const json_t *value;
	size_t i;

	json_array_foreach (values, i, value)
		buffer_printf(&text, "%s%s", i > 0 ? " or " : "", json_string_value(value));
	text_table_add(table, "%.*s", SETUP_WIDTH, buffer_text(&text));
}

static void print_setup(const struct printer *printer)
{
	const json_t *differences = json_object_get(printer->comparison, "setup"), *difference;
	struct text_table table = {.alignments = "lll"};
	size_t i;

	print_text(printer,
		   json_array_size(differences) > 0
			   ? "The machine's set-up differs:"
			   : "The machine's set-up was the same in every run.",
		   false);
	if (json_array_size(differences) == 0)
		return;
	text_table_add(&table, "setting");
	text_table_add(&table, "%s", printer->names[0]);
	text_table_add(&table, "%s", printer->names[1]);
	json_array_foreach (differences, i, difference) {
		text_table_add(&table, "%s", member_text(difference, "name"));
		add_values(&table, json_object_get(difference, "base"));
		add_values(&table, json_object_get(difference, "other"));
	}
	print_table(printer, &table);
}

void comparison_print(const json_t *comparison, bool is_markdown, struct buffer *out)
{
	struct printer printer = {comparison,
				  {member_text(json_object_get(comparison, "base"), "label"),
				   member_text(json_object_get(comparison, "other"), "label")},
				  is_markdown,
				  out};
	const json_t *note;
	struct text_table table;
	size_t i;

	print_text(&printer, member_text(comparison, "text"), true);
	start_changes(&printer, &table, "goal");
	add_change(&table, json_object_get(comparison, "goal"));
	print_table(&printer, &table);
	json_array_foreach (json_object_get(comparison, "notes"), i, note)
		print_text(&printer, json_string_value(note), false);
	print_changes(&printer);
	print_setup(&printer);
}
