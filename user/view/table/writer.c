#include "view/table/writer.h"

#include <errno.h>
#include <math.h>

#include "base/log.h"
#include "base/map.h"
#include "event/schema.h"
#include "quantity/cell.h"
#include "view/table/wide.h"

#define LONG_HEADER "barrier,time,host,collector,instance,column,value,unit\n"
#define READINGS_HEADER \
	"barrier,time,host,collector,basis,error_us,span_us,estimated,span_estimated\n"

/* What is worked out once for a column. */
struct known {
	struct known *next, **link;
	bool is_chosen;
	size_t place;                /* in the wide table */
	struct buffer before, after; /* its value in the long table */
};

struct writer {
	const struct writer_options *options;
	FILE *out;
	struct wide wide;
	struct map names;
	struct known *known;
	bool has_asked_for_workload;
	int64_t rows, rows_seen, rows_untimed;
	struct buffer line;
};

struct writer *writer_new(const struct writer_options *options, FILE *out)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	*writer = (struct writer){options, out, .wide.is_json = options->is_json};
	return writer;
}

static void free_known(struct known *known)
{
	*known->link = known->next;
	if (known->next)
		known->next->link = known->link;
	buffer_free(&known->before);
	buffer_free(&known->after);
	free(known);
}

void writer_free(struct writer *writer)
{
	for (struct known *known = writer->known, *next; known; known = next) {
		next = known->next;
		free_known(known);
	}
	wide_free(&writer->wide);
	map_free(&writer->names);
	buffer_free(&writer->line);
	free(writer);
}

static void describe_long(bool is_json, const char *host, const struct table_column *column,
			  struct known *known)
{
	cell_put_text(&known->before, is_json, "host", host);
	cell_put_text(&known->before, is_json, "collector", column->collector->name);
	cell_put_text(&known->before, is_json, "instance", column->instance);
	cell_put_text(&known->before, is_json, "column", column->name);
	cell_put_text(&known->after, is_json, "unit", column->unit);
	if (is_json)
		cell_put_text(&known->after, is_json, "kind",
			      column->is_label ? "label" : kind_name(column->kind));
}

static struct known *learn(struct writer *writer, const struct join_row *row, size_t run,
			   struct table_column *column)
{
	AUTO_FREE char *name = xasprintf("%s%s", row->prefixes[run], column->path);
	struct known *known = xcalloc(1, sizeof(*known));

	known->next = writer->known;
	known->link = &writer->known;
	if (known->next)
		known->next->link = &known->next;
	column->user = writer->known = known;
	known->is_chosen = selection_has(writer->options->selection, name, column->path);
	if (known->is_chosen && writer->options->form == FORM_WIDE)
		known->place =
			wide_add_column(&writer->wide, map_claim(&writer->names, name, '#'),
					wide_order(run, column->collector->index, column->own));
	else if (known->is_chosen)
		describe_long(writer->options->is_json, row->rows[run]->host, column, known);
	return known;
}

static bool forget(void *context, struct table_column *column)
{
	const struct writer *writer = context;
	struct known *known = column->user;

	if (known && known->is_chosen && writer->options->form == FORM_WIDE)
		return false;
	if (known)
		free_known(known);
	return true;
}

static void put_flag(struct buffer *line, bool is_json, const char *key, bool is_set)
{
	cell_put_key(line, is_json, key);
	buffer_add_text(line, is_json ? is_set ? "true" : "false" : is_set ? "1" : "0");
}

/* The line has the row's start, as it has when these two return. */
static void write_readings(struct writer *writer, const struct table_row *row)
{
	struct buffer *line = &writer->line;
	bool is_json = writer->options->is_json;
	size_t start_size = line->size;

	for (const struct table_sample *sample = row->samples;
	     sample < row->samples + row->sample_count; sample++) {
		if (!table_sample_has_instant(sample))
			continue;
		cell_put_text(line, is_json, "host", row->host);
		cell_put_text(line, is_json, "collector", sample->collector->name);
		cell_put_text(line, is_json, "basis",
			      event_label(basis_labels, sample->reading.basis));
		cell_put_number(line, is_json, "error_us", (double)sample->error_ns / US);
		cell_put_duration(line, is_json, "span_us", sample->reading.span_ns, US);
		put_flag(line, is_json, "estimated", sample->reading.is_estimated);
		put_flag(line, is_json, "span_estimated", sample->reading.span_is_estimated);
		cell_write_line(line, is_json, writer->out);
		buffer_resize(line, start_size);
	}
}

static void take_cells(struct writer *writer, const struct join_row *row, size_t run)
{
	struct buffer *line = &writer->line;
	size_t start_size = line->size;

	for (size_t i = 0; i < row->rows[run]->cell_count; i++) {
		const struct table_cell *cell = &row->rows[run]->cells[i];
		const struct known *known =
			cell->column->user ?: learn(writer, row, run, cell->column);

		if (known->is_chosen && writer->options->form == FORM_WIDE) {
			writer->wide.values.at[known->place] = cell->value;
		} else if (known->is_chosen) {
			buffer_add(line, known->before.data, known->before.size);
			cell_put_number(line, writer->options->is_json, "value", cell->value);
			buffer_add(line, known->after.data, known->after.size);
			cell_write_line(line, writer->options->is_json, writer->out);
			buffer_resize(line, start_size);
		}
	}
}

static void write_first_header(struct writer *writer)
{
	const struct writer_options *options = writer->options;

	if (writer->rows > 0 || options->form == FORM_WIDE || options->is_json)
		return;
	trial_cells_write_headings(options->trial, writer->out);
	fputs(options->form == FORM_READINGS ? READINGS_HEADER : LONG_HEADER, writer->out);
}

static int write_row(struct writer *writer, const struct join_row *row)
{
	const struct writer_options *options = writer->options;
	struct row_start start = {options->trial, row->barrier, row->at_ns, row->elapsed_ns,
				  row->skew_ns,   row->phase,   row->marks, NAN};

	write_first_header(writer);
	writer->rows++;
	buffer_resize(&writer->line, 0);
	row_start_write(&start, options->is_json, &writer->line);
	for (size_t run = 0; run < row->count; run++) {
		if (row->rows[run] && row->rows[run]->has_workload)
			start.in_workload = fmax(start.in_workload, row->rows[run]->in_workload);
		if (row->rows[run] && options->form == FORM_READINGS)
			write_readings(writer, row->rows[run]);
		else if (row->rows[run])
			take_cells(writer, row, run);
	}
	if (options->form == FORM_WIDE) {
		if (!isnan(start.in_workload) && !writer->has_asked_for_workload)
			writer->wide.has_workload =
				selection_has(options->selection, "in_workload", "in_workload");
		writer->has_asked_for_workload |= !isnan(start.in_workload);
		writer->wide.has_marks |= *row->marks != '\0';
		wide_write_row(&writer->wide, &start, writer->out);
	}
	return cell_check_output(writer->out);
}

static int take_row(void *context, const struct join_row *given)
{
	struct writer *writer = context;
	struct join_row shifted = *given, *row = &shifted;
	const struct bound *from = &writer->options->from, *to = &writer->options->to;

	shifted.elapsed_ns += writer->options->skipped_ns;
	writer->rows_seen++;
	if (!bound_can_judge(from, row->elapsed_ns, row->at_ns) ||
	    !bound_can_judge(to, row->elapsed_ns, row->at_ns)) {
		writer->rows_untimed++;
		return 0;
	}
	/* The wall clock may yet be stepped back. */
	if (bound_compare(to, row->elapsed_ns, row->at_ns) > 0)
		return to->kind == BOUND_ELAPSED ? WRITER_DONE : 0;
	return bound_compare(from, row->elapsed_ns, row->at_ns) < 0 ? 0 : write_row(writer, row);
}

struct join_handlers writer_handlers(struct writer *writer)
{
	return (struct join_handlers){.context = writer, .row = take_row, .forget = forget};
}

int writer_finish(struct writer *writer)
{
	int error = writer->rows > 0 ? selection_check(writer->options->selection)
				     : bound_tell_no_rows(writer->rows_seen, writer->rows_untimed);

	if (error < 0)
		return error;
	if (writer->options->form == FORM_WIDE)
		wide_write_header(&writer->wide, writer->out);
	write_first_header(writer);
	fflush(writer->out);
	return cell_check_output(writer->out);
}
