#include "view/text/functions_text.h"

#include <inttypes.h>

#include "base/number.h"
#include "quantity/quantity.h"
#include "view/text/layout.h"

#define FUNCTIONS_SHOWN 8
#define FUNCTIONS_IN_LINE 3
#define SHARE_LEAST 0.005
/* The path has a line of its own if it leaves out this share of the CPU time. */
#define OFF_PATH_SHARE 0.1

void functions_print_line(const char *lead, const struct function_times *times, int indent,
			  struct buffer *out)
{
	AUTO_BUFFER struct buffer line = {0};

	for (size_t i = 0; i < times->count && i < FUNCTIONS_IN_LINE &&
			   times->at[i].self_s > SHARE_LEAST * times->seconds;
	     i++) {
		buffer_printf(&line, "%s%.0f%% ", i > 0 ? "; " : "",
			      100 * times->at[i].self_s / times->seconds);
		function_describe(times->at[i].name, &line);
	}
	if (line.size > 0)
		paragraph_print(out, indent, "%s: %s", lead, line.data);
}

static void print_totals(const struct stack_totals *totals, struct buffer *out)
{
	AUTO_BUFFER struct buffer text = {0};

	buffer_printf(&text, "%" PRId64 " samples", totals->samples);
	if (totals->samples > 0)
		buffer_printf(&text, ", of which %.1f%% have their whole stack",
			      floor(1000 * (double)totals->whole / (double)totals->samples) / 10);
	if (totals->lost > 0)
		buffer_printf(&text, "; up to %" PRId64 " more were lost", totals->lost);
	paragraph_print(out, 2, "%s.%s", text.data,
			totals->lacks_kernel ? " The time in the kernel was not sampled." : "");
}

void functions_print(const struct hot_functions *hot, struct buffer *out)
{
	static const char *const headings[] = {"own", "", "with calls", "program", "function"};
	struct text_table table = {.alignments = "rrrll"};
	const struct function_times *all = &hot->all;

	buffer_add_text(out, "\nHottest functions, by CPU time\n");
	for (size_t i = 0; i < COUNT_OF(headings) && all->count > 0; i++)
		text_table_add(&table, "%s", headings[i]);
	for (size_t i = 0; i < all->count && i < FUNCTIONS_SHOWN &&
			   (i == 0 || all->at[i].self_s > SHARE_LEAST * all->seconds);
	     i++) {
		AUTO_BUFFER struct buffer name = {0};

		function_describe(all->at[i].name, &name);
		text_table_add(&table, "%s", quantity(all->at[i].self_s, "s").text);
		text_table_add(&table, "%.0f%%", 100 * all->at[i].self_s / all->seconds);
		text_table_add(&table, "%s", quantity(all->at[i].total_s, "s").text);
		text_table_add(&table, "%s", all->at[i].program);
		text_table_add(&table, "%s", buffer_text(&name));
	}
	text_table_print(&table, out);
	if (hot->on_path.seconds < (1 - OFF_PATH_SHARE) * all->seconds)
		functions_print_line("Of the running on the critical path", &hot->on_path, 2, out);
	print_totals(&hot->totals, out);
}
