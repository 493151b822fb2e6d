#include "view/analysis/pairs.h"

#include "base/memory.h"

#define ROWS_LEAST 8
/* Two idle columns that share one blip have an r of 1, and it means nothing. */
#define MOVES_LEAST 3
#define PARTNERS 5
#define R_LEAST 0.5
#define COLUMNS_MAX 1500
/* Pairs times rows: a few seconds' work. */
#define WORK_MAX 3e9
#define BLOCK_ROWS 1024

struct column {
	const struct analysis_run *run;
	const struct series *series;
	size_t moves; /* rows in which it differs from the one before */
	double mean;
	double *all; /* its values, while it is tried */
	size_t next; /* of its values, the first that no block has taken */
	/* One block of its side's rows: the value less the mean, and 1; or 0 and 0 if missing. */
	double values[BLOCK_ROWS];
	double present[BLOCK_ROWS];
};

struct sums {
	double n, x, y, xx, yy, xy;
};

struct pair {
	size_t one, other;
	double r, rows;
};

static struct column *describe(const struct analysis_run *run, const struct series *series)
{
	size_t moves = 0, count = 0;
	AUTO_FREE double *values = values_read(&series->values);
	double last = NAN, sum = 0;
	struct column *column;

	for (size_t i = 0; i < series->values.count &&
			   (series->role == SERIES_TOOL || series->role == SERIES_PROCESS);
	     i++) {
		if (!isfinite(values[i]))
			continue;
		moves += count++ > 0 && values[i] != last;
		last = values[i];
		sum += last;
	}
	if (count < ROWS_LEAST || moves < MOVES_LEAST)
		return NULL;
	/* The blocks of a column that is not tried are never touched. */
	column = xreallocarray(NULL, 1, sizeof(*column));
	column->run = run;
	column->series = series;
	column->moves = moves;
	column->mean = sum / (double)count;
	column->all = NULL;
	column->next = 0;
	return column;
}

static int by_moves(const void *a, const void *b)
{
	const struct column *one = *(struct column *const *)a, *other = *(struct column *const *)b;

	if (one->moves != other->moves)
		return one->moves > other->moves ? -1 : 1;
	return one->series->id < other->series->id ? -1 : 1;
}

static int by_strength(const void *a, const void *b)
{
	const struct pair *one = a, *other = b;

	if (fabs(one->r) != fabs(other->r))
		return fabs(one->r) > fabs(other->r) ? -1 : 1;
	if (one->one != other->one)
		return one->one < other->one ? -1 : 1;
	return one->other < other->other ? -1 : 1;
}

static void fill_block(struct column *column, size_t from, size_t rows)
{
	const struct series *series = column->series;

	for (size_t i = 0; i < rows; i++)
		column->values[i] = column->present[i] = 0;
	for (; column->next < series->values.count; column->next++) {
		size_t row = series->collector->samples.at[series->first + column->next].row;
		size_t place = column->run->rows.at[row].place - from;

		if (place >= rows)
			return;
		if (!isfinite(column->all[column->next]))
			continue;
		column->values[place] = column->all[column->next] - column->mean;
		column->present[place] = 1;
	}
}

static void add_block(struct sums *total, const struct column *one, const struct column *other,
		      size_t rows)
{
	struct sums sums = *total;

	for (size_t i = 0; i < rows; i++) {
		double x = one->values[i] * other->present[i];
		double y = other->values[i] * one->present[i];

		sums.n += one->present[i] * other->present[i];
		sums.x += x;
		sums.y += y;
		sums.xx += x * x;
		sums.yy += y * y;
		sums.xy += x * y;
	}
	*total = sums;
}

static double pearson(const struct sums *sums)
{
	double xx = sums->xx - sums->x * sums->x / sums->n;
	double yy = sums->yy - sums->y * sums->y / sums->n;

	/* One that is constant in the shared rows leaves only rounding here. */
	if (sums->n < ROWS_LEAST || !(xx > sums->xx * 1e-9) || !(yy > sums->yy * 1e-9))
		return 0;
	return fmax(-1, fmin(1, (sums->xy - sums->x * sums->y / sums->n) / sqrt(xx) / sqrt(yy)));
}

static void keep_closest(struct column **columns, size_t count, const struct sums *sums,
			 json_t *json)
{
	AUTO_FREE size_t *kept = xcalloc(count + 1, sizeof(*kept));
	ARRAY(struct pair) pairs = {0};

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < i; j++, sums++)
			if (sums->n > 0 && fabs(pearson(sums)) >= R_LEAST)
				ARRAY_ADD(pairs, {j, i, pearson(sums), sums->n});
	if (pairs.count > 0)
		qsort(pairs.at, pairs.count, sizeof(*pairs.at), by_strength);
	ARRAY_EACH (pair, pairs) {

		if (kept[pair->one] >= PARTNERS && kept[pair->other] >= PARTNERS)
			continue;
		kept[pair->one]++;
		kept[pair->other]++;
		json_array_append_new(json, json_pack("[IIfI]",
						      (json_int_t)columns[pair->one]->series->id,
						      (json_int_t)columns[pair->other]->series->id,
						      pair->r, (json_int_t)pair->rows));
	}
	free(pairs.at);
}

static void try_pairs(struct column **columns, size_t count, size_t places, json_t *json)
{
	AUTO_FREE struct sums *sums = xcalloc(count * count / 2 + 1, sizeof(*sums));
	bool is_one_collector = true;

	for (size_t i = 1; i < count; i++)
		is_one_collector &= columns[i]->series->collector == columns[0]->series->collector;
	for (size_t from = 0; from < places; from += BLOCK_ROWS) {
		size_t rows = places - from < BLOCK_ROWS ? places - from : BLOCK_ROWS;
		struct sums *pair = sums;

		for (size_t i = 0; i < count; i++)
			fill_block(columns[i], from, rows);
		for (size_t i = 0; i < count; i++)
			for (size_t j = 0; j < i; j++, pair++)
				if (is_one_collector ||
				    columns[i]->series->collector != columns[j]->series->collector)
					add_block(pair, columns[j], columns[i], rows);
	}
	keep_closest(columns, count, sums, json);
}

static void pair_side(struct analysis *analysis, size_t side, json_t *json)
{
	AUTO_FREE struct column **columns = xcalloc(analysis->series_count + 1, sizeof(*columns));
	size_t count = 0, places = 0, tried;

	ARRAY_EACH (run, analysis->runs) {
		if (run->side != side)
			continue;
		if (run->rows.at[run->rows.count - 1].place >= places)
			places = run->rows.at[run->rows.count - 1].place + 1;
		for (size_t i = 0; i < run->series.count; i++)
			if ((columns[count] = describe(run, run->series.at[i])))
				count++;
	}
	qsort(columns, count, sizeof(*columns), by_moves);
	tried = (size_t)fmin(fmin((double)count, COLUMNS_MAX), sqrt(2 * WORK_MAX / (double)places));
	if (tried < count)
		strings_adopt(
			&analysis->notes,
			xasprintf("of %zu columns that change, the %zu that change most often "
				  "were tried for moving together; --columns chooses others",
				  count, tried));
	for (size_t i = 0; i < tried; i++)
		columns[i]->all = values_read(&columns[i]->series->values);
	try_pairs(columns, tried, places, json);
	for (size_t i = 0; i < count; i++) {
		free(columns[i]->all);
		free(columns[i]);
	}
}

json_t *analysis_pairs(struct analysis *analysis)
{
	json_t *json = json_array();

	for (size_t side = 0; side < analysis->side_count; side++)
		pair_side(analysis, side, json);
	return json;
}
