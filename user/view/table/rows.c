#include "view/table/rows.h"

#include "base/number.h"
#include "dataset/series.h"
#include "dataset/trials.h"
#include "quantity/cell.h"
#include "read/table/hosts.h"
#include "view/table/wide.h"

/* The most values that are in memory at once, and the most rows. */
#define BLOCK_VALUES (1 << 22)
#define BLOCK_ROWS 4096

struct placed_column {
	struct column_reader reader;
	size_t place;
	bool is_rate; /* that the table computes */
};

/* One host's rows, a block at a time. */
struct host_rows {
	const struct host *host;
	ARRAY(struct placed_column) columns;
	size_t row, from, end; /* the next one, and those of the block */
	size_t name;           /* the index of its phase and marks */
	double *block;         /* the row's fields and then the columns, each with `room` values */
	size_t room;
};

struct writing {
	struct wide wide;
	struct map places;
	struct rate_counts counts;
	struct buffer phase, marks;
	FILE *out;
};

static void place_columns(struct writing *writing, const struct trial *trial, struct host_rows *all,
			  bool as_rates)
{
	struct map claimed = {0};

	for (size_t i = 0; i < trial->hosts.count; i++) {
		const struct host *host = all[i].host = trial->hosts.at[i];

		ARRAY_EACH (each, host->columns) {
			const struct column *column = *each;
			AUTO_FREE char *wanted = xasprintf("%s%s", host->prefix, column->path),
				       *name = NULL;
			size_t place;

			/* A column that has a cell only in rows that were left out is not there. */
			if (host->rows == 0 ||
			    (!column->was_zero && (column->values.first >= (ssize_t)host->rows ||
						   values_end(&column->values) <= 0)))
				continue;
			name = map_claim(&claimed, wanted, '#');
			place = map_place(&writing->places, name, writing->wide.columns.count);
			if (place == writing->wide.columns.count)
				wide_add_column(
					&writing->wide, xstrdup(name),
					wide_order(i, column->collector->index, column->own));
			ARRAY_ADD(all[i].columns,
				  {{column, .rates = as_rates ? &writing->counts : NULL},
				   place,
				   as_rates && (column->kind == KIND_TOTAL ||
						column->kind == KIND_COUNT)});
		}
		writing->wide.has_workload |= host->has_workload_column && host->rows > 0;
		for (size_t j = 0; j < host->names.count; j++)
			writing->wide.has_marks |=
				*host->names.at[j].marks &&
				host->names.at[j].row < host->skipped_rows + host->rows &&
				(j + 1 == host->names.count ||
				 host->names.at[j + 1].row > host->skipped_rows);
	}
	map_free(&claimed);
}

static void read_block(struct host_rows *rows, size_t hosts)
{
	size_t count;

	if (!rows->block) {
		rows->room = (size_t)clamp64(
			BLOCK_VALUES / (int64_t)(hosts * (rows->columns.count + ROW_FIELDS)), 1,
			BLOCK_ROWS);
		rows->block = xreallocarray(NULL, rows->room * (rows->columns.count + ROW_FIELDS),
					    sizeof(double));
	}
	count = (size_t)min64((int64_t)rows->room, (int64_t)(rows->host->rows - rows->row));
	rows->from = rows->row;
	rows->end = rows->row + count;
	for (size_t i = 0; i < ROW_FIELDS; i++)
		values_read(&rows->host->fields[i], (ssize_t)rows->row, count,
			    rows->block + i * rows->room);
	for (size_t i = 0; i < rows->columns.count; i++)
		column_read(&rows->columns.at[i].reader, count,
			    rows->block + (ROW_FIELDS + i) * rows->room, NULL);
}

static void take_row(struct writing *writing, struct host_rows *rows, struct row_start *start)
{
	const struct host *host = rows->host;
	const double *value = rows->block + rows->row - rows->from;
	const union bits *fields = (const union bits *)value;

	if (!start->phase) {
		start->barrier = fields[ROW_BARRIER * rows->room].integer;
		start->at_ns = fields[ROW_AT_NS * rows->room].integer;
		start->elapsed_ns = host->elapsed_ns[rows->row] < 0
					    ? NO_DURATION
					    : host->elapsed_ns[rows->row] + host->shift_ns;
		start->skew_ns = isnan(value[ROW_SKEW_NS * rows->room])
					 ? NO_DURATION
					 : (int64_t)value[ROW_SKEW_NS * rows->room];
	}
	start->in_workload = fmax(start->in_workload, value[ROW_IN_WORKLOAD * rows->room]);
	while (rows->name + 1 < host->names.count &&
	       host->names.at[rows->name + 1].row <= host->skipped_rows + rows->row)
		rows->name++;
	hosts_add_name(&writing->phase, host->names.at[rows->name].phase, true);
	hosts_add_name(&writing->marks, host->names.at[rows->name].marks, false);
	start->phase = buffer_text(&writing->phase);
	start->marks = buffer_text(&writing->marks);
	value += ROW_FIELDS * rows->room;
	ARRAY_EACH (column, rows->columns) {
		writing->wide.values.at[column->place] =
			column->is_rate ? rate_rounded(*value) : *value;
		value += rows->room;
	}
	rows->row++;
}

static int write_trial(struct writing *writing, const struct trial *trial, struct host_rows *all)
{
	size_t count = trial->hosts.count;
	AUTO_FREE double *skews_ns = count > 1 ? values_copy(&trial->skews_ns, trial->rows) : NULL;
	int error = 0;

	for (size_t place = 0; place < trial->rows && error == 0; place++) {
		struct row_start start = {writing->wide.any_trial ? trial : NULL,
					  .in_workload = NAN};

		buffer_resize(&writing->phase, 0);
		buffer_resize(&writing->marks, 0);
		for (struct host_rows *rows = all; rows < all + count; rows++) {
			if (rows->row == rows->host->rows ||
			    host_place(rows->host, rows->row) != place)
				continue;
			if (rows->row == rows->end)
				read_block(rows, count);
			take_row(writing, rows, &start);
		}
		if (skews_ns)
			start.skew_ns =
				isnan(skews_ns[place]) ? NO_DURATION : (int64_t)skews_ns[place];
		wide_write_row(&writing->wide, &start, writing->out);
		error = cell_check_output(writing->out);
	}
	return error;
}

int rows_write(struct dataset *dataset, bool as_rates, bool is_json, FILE *out)
{
	struct writing writing = {.wide = {is_json, trial_cells_any(dataset)}, .out = out};
	AUTO_FREE struct host_rows *all = xcalloc(dataset->hosts.count, sizeof(*all));
	struct host_rows *rows = all;
	int error = 0;

	ARRAY_EACH (trial, dataset->trials) {
		place_columns(&writing, *trial, rows, as_rates);
		rows += (*trial)->hosts.count;
	}
	wide_write_header(&writing.wide, out);
	rows = all;
	ARRAY_EACH (trial, dataset->trials) {
		error = error ?: write_trial(&writing, *trial, rows);
		for (size_t i = 0; i < (*trial)->hosts.count; i++, rows++)
			FREE_ALL(rows->columns.at, rows->block);
	}
	rate_counts_tell(&writing.counts, &dataset->notes);
	wide_free(&writing.wide);
	map_free(&writing.places);
	buffer_free(&writing.phase);
	buffer_free(&writing.marks);
	fflush(out);
	return error ?: cell_check_output(out);
}
