#include "read/table/wide.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/file.h"
#include "base/log.h"
#include "base/map.h"
#include "read/table/cell.h"

#define FIXED_COLUMNS "barrier,time,elapsed_s,phase,skew_us"

struct column {
	char *name;
	size_t place;   /* in the order in which the columns came */
	uint32_t owner; /* its run and its collector */
	enum own_column own;
	bool was_zero;
	char *key; /* what leads its value in JSON */
};

/*
 * A row in the file: this, its start, its marks, the owners whose samples are whole, and its
 * numbers in the order of their places, each after a byte that gives its length.
 */
struct waiting {
	uint32_t start_size;
	uint32_t marks_size;
	uint32_t whole_count;
	uint32_t numbers_size;
	double in_workload;
};

struct wide {
	bool is_json;
	ARRAY(struct column) columns;
	ARRAY(double) values; /* of the next row, by place */
	struct map names;
	bool has_marks;
	bool has_workload, header_has_workload;
	size_t leads_size; /* room for a row's commas and keys */
	FILE *file;
	char file_buffer[1 << 16];
	struct buffer bytes;  /* a row, as it is in the file */
	size_t shown;         /* the columns in the last header */
	const char **numbers; /* of that row, by place; NULL until there has been a header */
	struct buffer line;
};

struct wide *wide_new(bool is_json)
{
	struct wide *wide = xcalloc(1, sizeof(*wide));

	wide->is_json = is_json;
	return wide;
}

void wide_free(struct wide *wide)
{
	if (!wide)
		return;
	ARRAY_EACH (column, wide->columns) {
		free(column->name);
		free(column->key);
	}
	map_free(&wide->names);
	cleanup_fclose(&wide->file);
	buffer_free(&wide->bytes);
	buffer_free(&wide->line);
	free(wide->numbers);
	free(wide->columns.at);
	free(wide->values.at);
	free(wide);
}

static uint32_t owner_of(size_t run, const struct table_collector *collector)
{
	return (uint32_t)run * COLLECTORS_MAX + (uint32_t)collector->index;
}

size_t wide_column(struct wide *wide, size_t run, const struct table_column *column,
		   const char *name)
{
	/* A column `a.b` and the column `b` of an instance `a` must stay two. */
	ARRAY_ADD(wide->columns,
		  {map_claim(&wide->names, name, '#'), wide->columns.count,
		   owner_of(run, column->collector), column->own, column->was_zero, NULL});
	ARRAY_ADD(wide->values, NAN);
	return wide->columns.count - 1;
}

void wide_show_workload(struct wide *wide)
{
	wide->has_workload = true;
}

void wide_set(struct wide *wide, size_t place, double value)
{
	wide->values.at[place] = value;
}

static int refuse_file(int error)
{
	return log_fail(-error, "can't keep the rows in %s: %s; set TMPDIR, or use --long",
			file_temporary_directory(), strerror(error));
}

static int open_file(struct wide *wide)
{
	int fd = file_create_temporary();

	if (fd < 0)
		return refuse_file(-fd);
	wide->file = fdopen(fd, "w+");
	if (!wide->file)
		return refuse_file(errno);
	setvbuf(wide->file, wide->file_buffer, _IOFBF, sizeof(wide->file_buffer));
	return 0;
}

static void add_text(const struct wide *wide, struct buffer *out, const char *text)
{
	(wide->is_json ? cell_add_json : cell_add_csv)(out, text);
}

static struct waiting pack_row(struct wide *wide, const struct join_row *row, const char *start)
{
	struct waiting waiting = {.start_size = (uint32_t)strlen(start), .in_workload = NAN};
	struct buffer *bytes = &wide->bytes;
	char *numbers, *at;

	buffer_resize(bytes, 0);
	buffer_add_text(bytes, start);
	if (*row->marks)
		add_text(wide, bytes, row->marks);
	wide->has_marks |= *row->marks != '\0';
	waiting.marks_size = (uint32_t)bytes->size - waiting.start_size;
	for (size_t run = 0; run < row->count; run++) {
		if (row->rows[run] && row->rows[run]->has_workload)
			waiting.in_workload =
				fmax(waiting.in_workload, row->rows[run]->in_workload);
		for (size_t i = 0; row->rows[run] && i < row->rows[run]->sample_count; i++) {
			const struct table_sample *sample = &row->rows[run]->samples[i];

			if (sample->is_whole)
				buffer_add(bytes, &(uint32_t){owner_of(run, sample->collector)},
					   sizeof(uint32_t));
			waiting.whole_count += sample->is_whole;
		}
	}
	at = numbers = buffer_reserve(bytes, wide->columns.count * (CELL_NUMBER_MAX + 1));
	for (size_t i = 0; i < wide->columns.count; i++, at += 1 + *at) {
		*at = (char)cell_write_number(at + 1, wide->values.at[i]);
		wide->values.at[i] = NAN;
	}
	waiting.numbers_size = (uint32_t)(at - numbers);
	buffer_resize(bytes, bytes->size + waiting.numbers_size);
	return waiting;
}

/* By run and collector, with lockstep's own last. */
static int compare_order(const void *first, const void *second)
{
	const struct column *one = first, *other = second;

	if (one->owner != other->owner)
		return one->owner < other->owner ? -1 : 1;
	if (one->own != other->own)
		return one->own > other->own ? 1 : -1;
	return (one->place > other->place) - (one->place < other->place);
}

/* Columns that an earlier header showed keep their places. */
static void write_header(struct wide *wide, FILE *out)
{
	AUTO_BUFFER struct buffer header = {0};

	if (wide->columns.count > wide->shown)
		qsort(wide->columns.at + wide->shown, wide->columns.count - wide->shown,
		      sizeof(*wide->columns.at), compare_order);
	wide->shown = wide->columns.count;
	wide->numbers =
		xreallocarray(wide->numbers, wide->columns.count + 1, sizeof(*wide->numbers));

	for (size_t i = 0; i < wide->columns.count; i++) {
		size_t at = header.size + 1;

		buffer_add_text(&header, ",");
		add_text(wide, &header, wide->columns.at[i].name);
		if (wide->is_json && !wide->columns.at[i].key)
			wide->columns.at[i].key = xasprintf("%s:", header.data + at);
	}
	wide->leads_size = header.size + wide->columns.count;
	wide->header_has_workload = wide->has_workload;
	if (!wide->is_json)
		fprintf(out, FIXED_COLUMNS "%s%s%s\n", buffer_text(&header),
			wide->has_workload ? ",in_workload" : "", wide->has_marks ? ",marks" : "");
}

static bool is_whole(const struct waiting *waiting, const char *whole, uint32_t owner)
{
	for (size_t i = 0; i < waiting->whole_count; i++)
		if (memcmp(whole + i * sizeof(owner), &owner, sizeof(owner)) == 0)
			return true;
	return false;
}

static void format_row(const struct wide *wide, const struct waiting *waiting, const char **numbers,
		       struct buffer *line)
{
	const char *marks = wide->bytes.data + waiting->start_size;
	const char *whole = marks + waiting->marks_size;
	const char *at = whole + waiting->whole_count * sizeof(uint32_t);
	const char *end = at + waiting->numbers_size;
	const char *missing = wide->is_json ? "\4null" : "";
	size_t known = 0;
	char *out;

	for (; at < end; at += 1 + *at)
		numbers[known++] = *at ? at : missing;
	buffer_add(line, wide->bytes.data, waiting->start_size);
	out = buffer_reserve(line, wide->leads_size + wide->columns.count * CELL_NUMBER_MAX);
	for (size_t i = 0; i < wide->columns.count; i++) {
		const struct column *column = &wide->columns.at[i];
		const char *number = column->place < known ? numbers[column->place] : missing;

		if (column->place >= known && column->was_zero &&
		    is_whole(waiting, whole, column->owner))
			number = "\0010";
		*out++ = ',';
		if (column->key)
			out = stpcpy(out, column->key);
		out = mempcpy(out, number + 1, (size_t)*number);
	}
	buffer_resize(line, (size_t)(out - line->data));
	if (wide->has_workload) {
		buffer_add_text(line, wide->is_json ? ",\"in_workload\":" : ",");
		buffer_add_text(line, wide->is_json && isnan(waiting->in_workload) ? "null" : "");
		cell_add_number(line, waiting->in_workload);
	}
	if (wide->has_marks)
		buffer_printf(line, "%s%.*s%s", wide->is_json ? ",\"marks\":" : ",",
			      (int)waiting->marks_size, marks,
			      wide->is_json && waiting->marks_size == 0 ? "\"\"" : "");
	buffer_add_text(line, wide->is_json ? "}\n" : "\n");
}

static void write_row(struct wide *wide, const struct waiting *waiting, FILE *out)
{
	buffer_resize(&wide->line, 0);
	format_row(wide, waiting, wide->numbers, &wide->line);
	fwrite(wide->line.data, 1, wide->line.size, out);
}

void wide_write_row(struct wide *wide, const struct join_row *row, const char *start, FILE *out)
{
	bool had_marks = wide->has_marks;
	struct waiting waiting = pack_row(wide, row, start);

	if (!wide->numbers || wide->shown < wide->columns.count || had_marks != wide->has_marks ||
	    wide->header_has_workload != wide->has_workload)
		write_header(wide, out);
	write_row(wide, &waiting, out);
}

int wide_add_row(struct wide *wide, const struct join_row *row, const char *start)
{
	struct waiting waiting = pack_row(wide, row, start);
	int error = wide->file ? 0 : open_file(wide);

	if (error == 0 && (fwrite(&waiting, sizeof(waiting), 1, wide->file) != 1 ||
			   fwrite(wide->bytes.data, wide->bytes.size, 1, wide->file) != 1))
		return refuse_file(errno);
	return error;
}

int wide_write(struct wide *wide, FILE *out)
{
	struct waiting waiting;

	if (wide->file && (fflush(wide->file) != 0 || fseek(wide->file, 0, SEEK_SET) != 0))
		return refuse_file(errno);
	if (!wide->numbers)
		write_header(wide, out);
	while (wide->file && !ferror(out) && fread(&waiting, sizeof(waiting), 1, wide->file) == 1) {
		size_t size = (size_t)waiting.start_size + waiting.marks_size +
			      waiting.numbers_size + waiting.whole_count * sizeof(uint32_t);

		buffer_resize(&wide->bytes, 0);
		if (fread(buffer_reserve(&wide->bytes, size), size, 1, wide->file) != 1)
			return refuse_file(EIO);
		write_row(wide, &waiting, out);
	}
	return wide->file && ferror(wide->file) ? refuse_file(EIO) : 0;
}
