#include "view/analysis/pairs.h"

#include "base/memory.h"
#include "view/analysis/subjects.h"

#define ROWS_LEAST 8
/* Two idle columns that share one blip have an r of 1, and it means nothing. */
#define MOVES_LEAST 3
#define PARTNERS 5
#define R_LEAST 0.5
/* Columns of one host that are this alike, and whose means are this near, count the same thing. */
#define R_SAME 0.99
#define MEANS_SAME 0.02
#define COLUMNS_MAX 1500
/* Pairs times rows: a few seconds' work. */
#define WORK_MAX 3e9
#define BLOCK_ROWS 1024

struct column {
	const struct analysis_run *run;
	const struct series *series;
	size_t moves; /* rows in which it differs from the one before */
	double mean;
	int subject;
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

	/* The sums by name stand for the processes. */
	if (series->role == SERIES_OWN || series->role == SERIES_PROCESS)
		return NULL;
	for (size_t i = 0; i < series->values.count; i++) {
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

static bool are_of_one_host(const struct column *one, const struct column *other)
{
	return strcmp(one->run->host, other->run->host) == 0;
}

/* Of one collector's columns, only those that are known to count different things. */
static bool is_worth_trying(const struct column *one, const struct column *other,
			    bool is_one_collector)
{
	const struct column *both[] = {one, other};

	if (one->subject != NO_SUBJECT && other->subject != NO_SUBJECT)
		return one->subject != other->subject || !are_of_one_host(one, other);
	/* A user's measure may be made of any column. */
	for (int i = 0; i < 2; i++)
		if (both[i]->series->role == SERIES_MEASURE && both[i]->subject == NO_SUBJECT)
			return false;
	return is_one_collector || one->series->collector != other->series->collector;
}

/* For tools that subjects.ini does not know. */
static bool are_the_same(const struct column *one, const struct column *other, double r)
{
	return are_of_one_host(one, other) && r >= R_SAME &&
	       fabs(one->mean - other->mean) <= MEANS_SAME * fabs(one->mean);
}

/*
 * Columns that count the same thing share a topic. Any other column is its own topic, across all
 * hosts.
 */
static char *topic_of(const struct column *column)
{
	return column->subject != NO_SUBJECT ? xasprintf("%d", column->subject)
					     : xasprintf(".%s", column->series->path);
}

/* Whether it is the first pair of its two topics, and they differ. */
static bool is_news(struct map *told, const struct column *one, const struct column *other)
{
	AUTO_FREE char *first = topic_of(one), *second = topic_of(other);
	int order = strcmp(first, second);
	AUTO_FREE char *key =
		xasprintf("%s\n%s", order < 0 ? first : second, order < 0 ? second : first);

	if (order == 0 || map_get(told, key) >= 0)
		return false;
	map_set(told, key, 0);
	return true;
}

static void keep_closest(struct column **columns, size_t count, const struct sums *sums,
			 json_t *json)
{
	AUTO_FREE size_t *kept = xcalloc(count + 1, sizeof(*kept));
	ARRAY(struct pair) pairs = {0};
	struct map told = {0};

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < i; j++, sums++)
			if (sums->n > 0 && fabs(pearson(sums)) >= R_LEAST &&
			    !are_the_same(columns[j], columns[i], pearson(sums)))
				ARRAY_ADD(pairs, {j, i, pearson(sums), sums->n});
	if (pairs.count > 0)
		qsort(pairs.at, pairs.count, sizeof(*pairs.at), by_strength);
	ARRAY_EACH (pair, pairs) {
		const struct column *one = columns[pair->one], *other = columns[pair->other];
		bool leads = is_news(&told, one, other);

		if (kept[pair->one] >= PARTNERS && kept[pair->other] >= PARTNERS &&
		    !(leads && one->subject != NO_SUBJECT && other->subject != NO_SUBJECT))
			continue;
		kept[pair->one]++;
		kept[pair->other]++;
		json_array_append_new(json, json_pack("[IIfIb]", (json_int_t)one->series->id,
						      (json_int_t)other->series->id, pair->r,
						      (json_int_t)pair->rows, leads));
	}
	map_free(&told);
	free(pairs.at);
}

static void try_pairs(struct column **columns, size_t count, size_t places, json_t *json)
{
	AUTO_FREE struct sums *sums = xcalloc(count * count / 2 + 1, sizeof(*sums));
	const struct analysis_collector *only = NULL;
	bool is_one_collector = true;

	for (size_t i = 0; i < count; i++) {
		if (columns[i]->series->role == SERIES_MEASURE)
			continue;
		only = only ?: columns[i]->series->collector;
		is_one_collector &= columns[i]->series->collector == only;
	}
	for (size_t from = 0; from < places; from += BLOCK_ROWS) {
		size_t rows = places - from < BLOCK_ROWS ? places - from : BLOCK_ROWS;
		struct sums *pair = sums;

		for (size_t i = 0; i < count; i++)
			fill_block(columns[i], from, rows);
		for (size_t i = 0; i < count; i++)
			for (size_t j = 0; j < i; j++, pair++)
				if (is_worth_trying(columns[j], columns[i], is_one_collector))
					add_block(pair, columns[j], columns[i], rows);
	}
	keep_closest(columns, count, sums, json);
}

json_t *pairs_of_side(struct analysis *analysis, size_t side)
{
	AUTO_FREE struct column **columns = xcalloc(analysis->series_count + 1, sizeof(*columns));
	struct subjects subjects = subjects_load();
	size_t count = 0, places = 0, tried;
	json_t *json = json_array();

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
	for (size_t i = 0; i < tried; i++) {
		columns[i]->all = values_read(&columns[i]->series->values);
		columns[i]->subject = subjects_find(&subjects, columns[i]->series);
	}
	try_pairs(columns, tried, places, json);
	for (size_t i = 0; i < count; i++) {
		free(columns[i]->all);
		free(columns[i]);
	}
	subjects_free(&subjects);
	return json;
}
