#include "read/table/columns.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"

#define SWEEP_FROM 4096
#define UNANNOUNCED SIZE_MAX

struct column {
	struct table_column public;
	int64_t serial; /* of the last record that had it */
	bool is_hidden;
	char path[];
};

void columns_add_encoded(struct buffer *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '.' || *text == '%')
			buffer_printf(out, "%%%02X", *text);
		else
			buffer_add(out, text, 1);
	}
}

static struct column *new_column(const struct columns *columns, const char *instance,
				 const char *name, const char *suffix)
{
	AUTO_BUFFER struct buffer path = {0};
	struct column *column;
	size_t name_at;

	buffer_printf(&path, "%s.", columns->collector->name);
	columns_add_encoded(&path, instance);
	name_at = path.size + (*instance != '\0');
	buffer_printf(&path, "%s%s%s", *instance ? "." : "", name, suffix);
	column = xcalloc(1, sizeof(*column) + path.size + 1);
	memcpy(column->path, path.data, path.size);
	column->public = (struct table_column){
		.index = UNANNOUNCED,
		.collector = columns->collector,
		.instance = instance,
		.name = column->path + name_at,
		.path = column->path,
	};
	return column;
}

static struct column *column_of(struct columns *columns, struct field *field)
{
	struct column *column = field->owner;

	if (!column) {
		bool is_taken = !*field->instance && strcmp(field->name, "window_ms") == 0;

		column = new_column(columns, field->instance, field->name, is_taken ? "#2" : "");
		column->public.unit = field->unit;
		column->public.kind = field->kind;
		column->public.was_zero = field->traits & TRAIT_ZERO_HIDDEN;
		field->owner = column;
	}
	if (column->public.was_zero && !column->is_hidden) {
		ARRAY_ADD(columns->hidden, field);
		column->is_hidden = true;
	}
	return column;
}

void columns_take(struct columns *columns, const struct record *record, double rescale,
		  struct cells *cells)
{
	columns->serial++;
	for (size_t i = 0; i < record->count; i++) {
		struct field *field = record->values[i].field;
		struct column *column = column_of(columns, field);
		double value = record->values[i].value;

		/* More decimals would claim a precision that the tool's own rounding has lost. */
		if (field->traits & TRAIT_NOMINAL && rescale != 1)
			value = round(value * rescale * 1000) / 1000;
		column->serial = columns->serial;
		ARRAY_ADD(*cells, {&column->public, isinf(value) ? NAN : value});
	}
}

void columns_fill_hidden(struct columns *columns, int64_t first_serial, struct cells *cells)
{
	for (size_t i = 0; i < columns->hidden.count; i++) {
		struct column *column = columns->hidden.at[i]->owner;

		if (column->serial < first_serial)
			ARRAY_ADD(*cells, {&column->public, 0});
	}
}

void columns_take_window(struct columns *columns, int64_t window_ns, struct cells *cells)
{
	if (!columns->window) {
		columns->window = &new_column(columns, "", "window_ms", "")->public;
		columns->window->unit = "ms";
		columns->window->is_window = true;
	}
	ARRAY_ADD(*cells,
		  {columns->window, window_ns < 0 ? NAN : round((double)window_ns / 1e3) / 1e3});
}

void columns_announce(const struct cells *cells, const struct table_handlers *handlers,
		      size_t *count)
{
	for (size_t i = 0; i < cells->count; i++) {
		struct table_column *column = cells->at[i].column;

		if (column->index != UNANNOUNCED)
			continue;
		column->index = (*count)++;
		if (handlers->column)
			handlers->column(handlers->context, column);
	}
}

struct sweep {
	const struct table_handlers *handlers; /* NULL frees all */
	int64_t keep_serial;
};

static bool release(void *context, struct field *field)
{
	const struct sweep *sweep = context;
	const struct table_handlers *handlers = sweep->handlers;
	struct column *column = field->owner;

	if (column && handlers) {
		if (column->is_hidden || column->serial >= sweep->keep_serial)
			return false;
		if (column->public.index != UNANNOUNCED &&
		    !(handlers->forget && handlers->forget(handlers->context, &column->public)))
			return false;
	}
	free(column);
	return true;
}

void columns_sweep(struct columns *columns, const struct table_handlers *handlers,
		   int64_t keep_serial)
{
	if (columns->fields.count < columns->sweep_size + columns->sweep_size / 2 + SWEEP_FROM)
		return;
	fields_sweep(&columns->fields, release, &(struct sweep){handlers, keep_serial});
	columns->sweep_size = columns->fields.count;
}

void columns_free(struct columns *columns)
{
	fields_sweep(&columns->fields, release, &(struct sweep){0});
	fields_free(&columns->fields);
	free(columns->hidden.at);
	free(columns->window);
}

void columns_tell_left_out(struct strings *sentences, const char *subject, int64_t count,
			   const char *noun, const char *why)
{
	if (count > 0)
		strings_adopt(sentences, xasprintf("%s: %" PRId64 " %s%s left out: %s", subject,
						   count, noun, count == 1 ? "" : "s", why));
}

void columns_tell_warnings(const struct warnings *warnings, const char *subject,
			   struct strings *sentences)
{
	int64_t others = warnings->lines - warnings->locale_lines - warnings->cut_lines -
			 warnings->crowded_lines;

	columns_tell_left_out(sentences, subject, others, "line", "not understood");
	columns_tell_left_out(sentences, subject, warnings->locale_lines, "line",
			      "the locale makes a number ambiguous; run the tool with LC_ALL=C");
	columns_tell_left_out(sentences, subject, warnings->cut_lines, "line", "cut short");
	columns_tell_left_out(
		sentences, subject, warnings->crowded_lines, "line",
		"more than 131072 columns; use --long, or choose some with --columns");
	if (warnings->lines > 0)
		strings_adopt(sentences, xasprintf("%s: the first is line %" PRId64 ": %s", subject,
						   warnings->example_line, warnings->example));
	for (size_t i = 0; i < warnings->notes.count; i++)
		strings_adopt(sentences, xasprintf("%s: %s", subject, warnings->notes.items[i]));
}
