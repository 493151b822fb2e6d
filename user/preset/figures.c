#include "preset/figures.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/text.h"

#define HEADING "instance\tname\tvalue\tunit\tkind"
#define NOTE "# "
#define MISSING "n/a"

enum cell {
	CELL_INSTANCE,
	CELL_NAME,
	CELL_VALUE,
	CELL_UNIT,
	CELL_KIND,
	CELLS
};

/* A device's text may contain a tab or a newline, or begin like a note. */
static void add_cell(struct buffer *out, const char *text)
{
	AUTO_BUFFER struct buffer cell = {0};

	if (*text == *NOTE) {
		buffer_printf(&cell, "\\x%02x", *text);
		text++;
	}
	text_add_printable(&cell, text, strlen(text));
	buffer_printf(out, "%s\t", format_fit(&cell));
}

void figures_begin(struct buffer *out)
{
	buffer_add_text(out, HEADING "\n");
}

void figures_add(struct buffer *out, struct figure figure, double value)
{
	add_cell(out, figure.instance);
	add_cell(out, figure.name);
	if (isfinite(value))
		buffer_printf(out, "%.15g\t", value);
	else
		buffer_add_text(out, MISSING "\t");
	add_cell(out, figure.unit);
	buffer_printf(out, "%s\n", kind_name(figure.kind));
}

void figures_note(struct buffer *out, const char *format, ...)
{
	char note[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	note[strcspn(note, "\n")] = '\0';
	buffer_add_text(out, NOTE);
	text_add_printable(out, note, strlen(note));
	buffer_add_text(out, "\n");
}

bool figures_recognise(const struct strings *argv, struct command_match *match)
{
	(void)argv, (void)match;
	return false;
}

static bool put(struct parser *parser, char *const cells[CELLS], enum kind kind)
{
	struct field *field =
		parser_field(parser, cells[CELL_INSTANCE], cells[CELL_NAME],
			     &(struct meaning){"", cells[CELL_UNIT], kind, TRAIT_DECLARED_UNIT});

	if (strcmp(cells[CELL_VALUE], MISSING) == 0)
		return parser_put_value(parser, field, NAN);
	return parser_put_word(parser, field, cells[CELL_VALUE]);
}

static bool read_line(struct parser *parser, const char *line)
{
	AUTO_FREE char *copy = xstrdup(line);
	char *rest = copy, *cells[CELLS];

	for (size_t end = strlen(copy); end > 0 && strchr(" \t", copy[end - 1]);)
		copy[--end] = '\0';
	if (strcmp(copy, HEADING) == 0) {
		parser_end_record(parser);
		return true;
	}
	if (text_starts_with(copy, NOTE)) {
		parser_note(parser, copy + strlen(NOTE));
		return true;
	}
	for (int i = 0; i < CELLS; i++)
		cells[i] = strsep(&rest, "\t");
	for (enum kind kind = KIND_GAUGE; cells[CELL_KIND] && !rest && kind <= KIND_TOTAL; kind++)
		if (strcmp(cells[CELL_KIND], kind_name(kind)) == 0)
			return put(parser, cells, kind);
	return false;
}

const struct format format_figures = {
	.meanings = (const struct meaning[]){{0}},
	.numerals = NUMERALS_POINT,
	.ends_in_names = true,
	.marks_records = true,
	.line = read_line,
};
