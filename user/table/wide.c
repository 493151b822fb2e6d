#include "table/wide.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <search.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "table/cell.h"

#define FIXED_COLUMNS "barrier,time,elapsed_s,phase,skew_us"

struct column {
	char *name;
	size_t place;   /* in the order in which the columns came */
	uint32_t owner; /* its run and its collector */
	bool is_window;
	bool was_zero;
	char *lead; /* a comma, and in JSON its name */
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
};

struct wide {
	bool is_json;
	struct column **columns;
	double *values;
	size_t count;
	size_t capacity;
	void *by_name;
	bool has_marks;
	FILE *file;
	struct buffer bytes;
};

struct wide *wide_new(bool is_json)
{
	struct wide *wide = xcalloc(1, sizeof(*wide));

	wide->is_json = is_json;
	return wide;
}

static void free_column(void *column)
{
	free(((struct column *)column)->name);
	free(((struct column *)column)->lead);
	free(column);
}

void wide_free(struct wide *wide)
{
	if (!wide)
		return;
	tdestroy(wide->by_name, free_column);
	cleanup_fclose(&wide->file);
	buffer_free(&wide->bytes);
	free(wide->columns);
	free(wide->values);
	free(wide);
}

static uint32_t owner_of(size_t run, const struct table_collector *collector)
{
	return (uint32_t)run * COLLECTORS_MAX + (uint32_t)collector->index;
}

static int compare_names(const void *one, const void *other)
{
	return strcmp(((const struct column *)one)->name, ((const struct column *)other)->name);
}

size_t wide_column(struct wide *wide, size_t run, const struct table_column *column,
		   const char *name)
{
	struct column *added = xcalloc(1, sizeof(*added));

	*added = (struct column){
		xstrdup(name),     wide->count,      owner_of(run, column->collector),
		column->is_window, column->was_zero, NULL};
	/* A column `a.b` and the column `b` of an instance `a` must stay two. */
	for (int number = 2; tfind(added, &wide->by_name, compare_names); number++) {
		free(added->name);
		added->name = xasprintf("%s#%d", name, number);
	}
	if (!tsearch(added, &wide->by_name, compare_names))
		abort();
	if (wide->count == wide->capacity) {
		wide->capacity = 2 * wide->capacity + 64;
		wide->columns =
			xreallocarray(wide->columns, wide->capacity, sizeof(*wide->columns));
		wide->values = xreallocarray(wide->values, wide->capacity, sizeof(*wide->values));
	}
	wide->columns[wide->count] = added;
	wide->values[wide->count] = NAN;
	return wide->count++;
}

void wide_set(struct wide *wide, size_t place, double value)
{
	wide->values[place] = value;
}

/* Not /tmp unless it must be, since that is often memory. */
static const char *temporary_directory(void)
{
	const char *chosen = getenv("TMPDIR");

	if (chosen && *chosen)
		return chosen;
	return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

static int refuse_file(int error)
{
	return log_fail(-error, "can't keep the rows in %s: %s; set TMPDIR, or use --long",
			temporary_directory(), strerror(error));
}

static int open_file(struct wide *wide)
{
	AUTO_FREE char *path = xasprintf("%s/lockstep-XXXXXX", temporary_directory());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return refuse_file(errno);
	unlink(path);
	wide->file = fdopen(fd, "w+");
	return wide->file ? 0 : refuse_file(errno);
}

static void add_text(const struct wide *wide, struct buffer *out, const char *text)
{
	(wide->is_json ? cell_add_json : cell_add_csv)(out, text);
}

int wide_add_row(struct wide *wide, const struct join_row *row, const char *start)
{
	struct waiting waiting = {.start_size = (uint32_t)strlen(start)};
	struct buffer *bytes = &wide->bytes;
	int error = wide->file ? 0 : open_file(wide);
	size_t numbers_at;

	if (error < 0)
		return error;
	buffer_resize(bytes, 0);
	buffer_add_text(bytes, start);
	if (*row->marks)
		add_text(wide, bytes, row->marks);
	wide->has_marks |= *row->marks != '\0';
	waiting.marks_size = (uint32_t)bytes->size - waiting.start_size;
	for (size_t run = 0; run < row->count; run++) {
		for (size_t i = 0; row->rows[run] && i < row->rows[run]->sample_count; i++) {
			const struct table_sample *sample = &row->rows[run]->samples[i];

			if (sample->is_whole)
				buffer_add(bytes, &(uint32_t){owner_of(run, sample->collector)},
					   sizeof(uint32_t));
			waiting.whole_count += sample->is_whole;
		}
	}
	numbers_at = bytes->size;
	for (size_t i = 0; i < wide->count; i++) {
		size_t length_at = bytes->size;

		buffer_add(bytes, "", 1);
		cell_add_number(bytes, wide->values[i]);
		bytes->data[length_at] = (char)(bytes->size - length_at - 1);
		wide->values[i] = NAN;
	}
	waiting.numbers_size = (uint32_t)(bytes->size - numbers_at);
	if (fwrite(&waiting, sizeof(waiting), 1, wide->file) != 1 ||
	    fwrite(bytes->data, bytes->size, 1, wide->file) != 1)
		return refuse_file(errno);
	return 0;
}

/* By run and collector, with the window last. */
static int compare_order(const void *first, const void *second)
{
	const struct column *one = *(struct column *const *)first,
			    *other = *(struct column *const *)second;

	if (one->owner != other->owner)
		return one->owner < other->owner ? -1 : 1;
	if (one->is_window != other->is_window)
		return one->is_window ? 1 : -1;
	return (one->place > other->place) - (one->place < other->place);
}

/* Sets what goes before each column's value, and returns the header for CSV. */
static char *make_leads(const struct wide *wide)
{
	struct buffer header = {0};

	buffer_add_text(&header, FIXED_COLUMNS);
	for (size_t i = 0; i < wide->count; i++) {
		size_t at = header.size;

		buffer_add_text(&header, ",");
		add_text(wide, &header, wide->columns[i]->name);
		wide->columns[i]->lead =
			wide->is_json ? xasprintf("%s:", header.data + at) : xstrdup(",");
	}
	buffer_add_text(&header, wide->has_marks ? ",marks" : "");
	return buffer_take(&header);
}

static void format_row(const struct wide *wide, const struct waiting *waiting, const char **numbers,
		       struct buffer *line)
{
	const char *marks = wide->bytes.data + waiting->start_size;
	const char *whole = marks + waiting->marks_size;
	const char *at = whole + waiting->whole_count * sizeof(uint32_t);
	const char *end = at + waiting->numbers_size;
	size_t known = 0;

	for (; at < end; at += 1 + *at)
		numbers[known++] = at;
	buffer_add(line, wide->bytes.data, waiting->start_size);
	for (size_t i = 0; i < wide->count; i++) {
		const struct column *column = wide->columns[i];
		const char *number = column->place < known ? numbers[column->place] : "";

		for (size_t j = 0;
		     column->place >= known && column->was_zero && j < waiting->whole_count; j++)
			if (memcmp(whole + j * sizeof(uint32_t), &column->owner,
				   sizeof(uint32_t)) == 0)
				number = "\0010";
		buffer_add_text(line, column->lead);
		if (*number)
			buffer_add(line, number + 1, (size_t)*number);
		else if (wide->is_json)
			buffer_add_text(line, "null");
	}
	if (wide->has_marks)
		buffer_printf(line, "%s%.*s%s", wide->is_json ? ",\"marks\":" : ",",
			      (int)waiting->marks_size, marks,
			      wide->is_json && waiting->marks_size == 0 ? "\"\"" : "");
	buffer_add_text(line, wide->is_json ? "}\n" : "\n");
}

int wide_write(struct wide *wide, FILE *out)
{
	AUTO_FREE const char **numbers = xcalloc(wide->count + 1, sizeof(*numbers));
	AUTO_BUFFER struct buffer line = {0};
	AUTO_FREE char *header = NULL;
	struct waiting waiting;

	if (wide->file && (fflush(wide->file) != 0 || fseek(wide->file, 0, SEEK_SET) != 0))
		return refuse_file(errno);
	if (wide->count > 0)
		qsort(wide->columns, wide->count, sizeof(*wide->columns), compare_order);
	header = make_leads(wide);
	if (!wide->is_json)
		fprintf(out, "%s\n", header);
	while (wide->file && !ferror(out) && fread(&waiting, sizeof(waiting), 1, wide->file) == 1) {
		size_t size = (size_t)waiting.start_size + waiting.marks_size +
			      waiting.numbers_size + waiting.whole_count * sizeof(uint32_t);

		buffer_resize(&wide->bytes, 0);
		if (fread(buffer_reserve(&wide->bytes, size), size, 1, wide->file) != 1)
			return refuse_file(EIO);
		buffer_resize(&line, 0);
		format_row(wide, &waiting, numbers, &line);
		fwrite(line.data, 1, line.size, out);
	}
	return wide->file && ferror(wide->file) ? refuse_file(EIO) : 0;
}
