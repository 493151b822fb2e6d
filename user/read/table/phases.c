#include "read/table/phases.h"

#include <inttypes.h>

static void add_name(struct buffer *list, const char *separator, const char *name)
{
	if (list->size < SPAN_PATH_BYTES_MAX)
		buffer_printf(list, "%s%s", list->size > 0 ? separator : "", name);
}

static bool covers(const struct span *span, const struct table_row *row)
{
	int64_t begin_ns = table_row_begin_ns(row), end_ns = table_row_end_ns(row);

	return min64(span->end_ns, end_ns) - max64(span->begin_ns, begin_ns) >
	       (end_ns - begin_ns) / 2;
}

static bool is_named_by_another(const struct spans *spans, const struct span *span,
				const struct table_row *row)
{
	for (const struct span *later = span + 1; later < spans->all.at + spans->all.count; later++)
		if ((later->begin->mark.parent == span->begin->mark.span ||
		     strcmp(later->path, span->path) == 0) &&
		    covers(later, row))
			return true;
	return false;
}

/* The span's path, from the outermost of its ancestors that covers the row. */
static const char *path_in_row(const struct spans *spans, const struct span *span,
			       const struct table_row *row)
{
	const struct span *outermost = span, *parent;
	size_t length, name_length;

	while ((parent = spans_find(spans, outermost->begin->mark.parent)) && parent < outermost &&
	       covers(parent, row))
		outermost = parent;
	length = strlen(outermost->path);
	name_length = strlen(outermost->begin->text);
	return span->path + min64((int64_t)(length - name_length), (int64_t)strlen(span->path));
}

/* Phases that stand side by side are listed with a semicolon: build/cc;build/docs. */
static void name_covering(struct spans *spans, const struct table_row *row, struct buffer *phase)
{
	ARRAY_EACH (span, spans->all) {
		if (!covers(span, row))
			continue;
		span->is_shown = true;
		/* Older marks have no numbers, and all nest. */
		if (!span->begin->mark.span)
			add_name(phase, "/", span->begin->text);
		else if (phase->size < SPAN_PATH_BYTES_MAX &&
			 !is_named_by_another(spans, span, row))
			add_name(phase, ";", path_in_row(spans, span, row));
	}
}

void phases_name(struct spans *spans, struct table_row *row, struct buffer *phase,
		 struct buffer *marks)
{
	int64_t from_ns = row->time_ns - row->period_ns;
	const struct span *longest = NULL;

	buffer_resize(phase, 0);
	buffer_resize(marks, 0);
	name_covering(spans, row, phase);
	ARRAY_EACH (span, spans->all) {
		if (span->end_ns <= row->time_ns && !span->is_shown) {
			add_name(marks, ";", span->begin->text);
			/*
			 * A span that lies in missing rows is listed under marks, but is not this
			 * row's phase.
			 */
			if (span->end_ns >= from_ns &&
			    span->begin_ns >= from_ns - row->period_ns / 2 &&
			    (!longest ||
			     span->end_ns - span->begin_ns > longest->end_ns - longest->begin_ns))
				longest = span;
		}
	}
	if (phase->size == 0 && longest)
		add_name(phase, "", longest->path);
	row->phase = buffer_text(phase);
	row->marks = buffer_text(marks);
	spans_forget(spans, row->time_ns);
}

void phases_tell(const struct spans *spans, struct omissions *omissions)
{
	omissions_count(omissions, OMISSION_DOUBT, "", spans->dropped, "mark",
			"too many spans were open at once");
	if (spans->forgotten > 0)
		omissions_say(omissions, OMISSION_NOTE, "",
			      "the column marks lacks %" PRId64
			      " names, being too many in one row; the phases' times have them all",
			      spans->forgotten);
	if (spans->unmatched > 0)
		omissions_say(omissions, OMISSION_DOUBT, "",
			      "marks that end a span which had not begun: %" PRId64,
			      spans->unmatched);
}
