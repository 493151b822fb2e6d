#include "view/text/layout.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

#define LINE_WIDTH 80
#define TEXT_BYTES_MAX 4096

/* In characters: UTF-8 continuation bytes don't count. */
static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

__attribute__((format(printf, 1, 0))) static char *format_printable(const char *format,
								    va_list arguments)
{
	struct buffer printable = {0};
	char text[TEXT_BYTES_MAX];

	vsnprintf(text, sizeof(text), format, arguments);
	text_add_printable(&printable, text, strlen(text));
	return buffer_take(&printable);
}

void text_table_add(struct text_table *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	strings_adopt(&table->cells, format_printable(format, arguments));
	va_end(arguments);
}

void text_table_print(struct text_table *table, struct buffer *out)
{
	size_t columns = strlen(table->alignments);
	AUTO_FREE int *widths = xcalloc(columns, sizeof(*widths));

	for (size_t i = 0; i < table->cells.count; i++)
		widths[i % columns] =
			(int)max64(widths[i % columns], width_of(table->cells.items[i]));
	for (size_t i = 0; i < table->cells.count; i++) {
		int spare = widths[i % columns] - width_of(table->cells.items[i]);
		int before = table->alignments[i % columns] == 'r' ? spare : 0;

		if (widths[i % columns] > 0)
			buffer_printf(out, "  %*s%s%*s", before, "", table->cells.items[i],
				      spare - before, "");
		if ((i + 1) % columns > 0 && i + 1 < table->cells.count)
			continue;
		while (out->size > 0 && out->data[out->size - 1] == ' ')
			buffer_resize(out, out->size - 1);
		buffer_add_text(out, "\n");
	}
	strings_free(&table->cells);
}

/* An _ inside a word means nothing to Markdown. An @ or a # would notify someone, or link. */
void markdown_add_text(struct buffer *out, const char *text)
{
	AUTO_BUFFER struct buffer printable = {0};

	text_add_printable(&printable, text, strlen(text));
	for (const char *start = buffer_text(&printable), *at = start; *at; at++) {
		bool is_inside = at > start && isalnum((unsigned char)at[-1]) &&
				 isalnum((unsigned char)at[1]);

		if (strchr("\\`*[]<>|~&$!", *at) || (*at == '_' && !is_inside))
			buffer_add_text(out, "\\");
		buffer_add(out, at, 1);
		if (*at == '@' || *at == '#')
			buffer_add_text(out, "&#8203;");
	}
}

void text_table_print_markdown(struct text_table *table, struct buffer *out)
{
	size_t columns = strlen(table->alignments);

	for (size_t i = 0; i < table->cells.count; i++) {
		buffer_add_text(out, "| ");
		markdown_add_text(out, table->cells.items[i]);
		buffer_add_text(out, (i + 1) % columns > 0 ? " " : " |\n");
		for (size_t j = 0; i + 1 == columns && j < columns; j++)
			buffer_printf(out, "|%s%s", table->alignments[j] == 'r' ? "--:" : "---",
				      j + 1 == columns ? "|\n" : "");
	}
	strings_free(&table->cells);
}

/* A number stays on one line with the unit after it. */
static char *next_word(char **rest)
{
	char *word = *rest, *end = word;

	while (end && (end = strchr(end, ' ')) && end > word && isdigit((unsigned char)end[-1]))
		end++;
	if (end)
		*end = '\0';
	*rest = end ? end + 1 : NULL;
	return word;
}

void paragraph_print(struct buffer *out, int indent, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list arguments;
	int column = 0;

	va_start(arguments, format);
	text = format_printable(format, arguments);
	va_end(arguments);
	for (char *rest = text, *word; (word = next_word(&rest));) {
		bool is_full = column > 0 && column + 1 + width_of(word) > LINE_WIDTH;
		int gap = column == 0 ? indent : is_full ? indent + (indent > 0 ? 2 : 0) : 1;

		buffer_printf(out, "%s%*s%s", is_full ? "\n" : "", gap, "", word);
		column = (is_full ? 0 : column) + gap + width_of(word);
	}
	buffer_add_text(out, "\n");
}
