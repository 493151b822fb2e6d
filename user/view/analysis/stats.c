#include "view/analysis/stats.h"

#include "base/number.h"
#include "view/analysis/phases.h"

/* A window that is this near to a whole number of periods is taken to span just those. */
#define WINDOW_SLACK 0.1
/* The share of a period that may lack a sample: a span's mark is never exactly on a barrier. */
#define GAP_SLACK 0.01

/* A value, and the time that it stands for. */
struct piece {
	double value;
	int64_t begin_ns, end_ns;
	double window_s; /* the real length of that time, or the part of it that was sampled */
};

struct tally {
	double seconds, covered_s, rows;
	double integral;       /* of the value over those seconds; for a count, its sum */
	double min[2], max[2]; /* by whether the row lies mostly inside */
	struct numbers *kept, at_edges;
};

double series_watts(const struct series *series)
{
	static const struct {
		const char *unit;
		bool is_count;
		double factor;
	} units[] = {
		{"W", false, 1},     {"Watts", false, 1}, {"kW", false, 1e3},
		{"mW", false, 1e-3}, {"uW", false, 1e-6}, {"J/s", false, 1},
		{"J", true, 1},      {"Joules", true, 1}, {"uJ/s", false, 1e-6},
	};
	/* These are settings, in watts that nothing draws. */
	static const char *const limits[] = {"limit", "cap", "tdp", "max"};

	if (series->role != SERIES_TOOL)
		return 0;
	for (size_t i = 0; i < COUNT_OF(limits); i++)
		if (strcasestr(series->name, limits[i]))
			return 0;
	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (strcasecmp(series->unit, units[i].unit) == 0 && series->unit[0] != 'M' &&
		    units[i].is_count == (series->kind == KIND_COUNT))
			return units[i].factor;
	return 0;
}

double numbers_percentile(struct numbers *numbers, int percent)
{
	ssize_t rank = (ssize_t)ceil_div((int64_t)numbers->count * percent, 100) - 1;
	ssize_t low = 0, high = (ssize_t)numbers->count - 1;
	double *at = numbers->at;

	while (low < high) {
		/* A pivot from a fixed place is slow on values that rise and then fall. */
		double pivot = at[low + random() % (high - low + 1)];
		ssize_t i = low, j = high;

		while (i <= j) {
			while (at[i] < pivot)
				i++;
			while (at[j] > pivot)
				j--;
			if (i <= j) {
				double kept = at[i];

				at[i++] = at[j];
				at[j--] = kept;
			}
		}
		if (j < rank)
			low = i;
		if (rank < i)
			high = j;
	}
	return at[rank];
}

/* The place of the "/s" in an amount per second, or NULL. */
static const char *per_second(const struct series *series)
{
	const char *slash = strrchr(series->unit, '/');

	return series->kind == KIND_RATE && slash && strcmp(slash, "/s") == 0 ? slash : NULL;
}

char *series_level_unit(const struct series *series)
{
	return xasprintf("%s%s", series->unit, series->kind == KIND_COUNT ? "/s" : "");
}

char *series_total_unit(const struct series *series)
{
	return xstrndup(series->unit, per_second(series)
					      ? (size_t)(per_second(series) - series->unit)
					      : strlen(series->unit));
}

struct opened series_open(const struct analysis_run *run, const struct series *series)
{
	return (struct opened){run, series, values_read(&series->values),
			       values_read(&series->windows_s)};
}

void series_close(struct opened *opened)
{
	free(opened->values);
	free(opened->windows_s);
}

/* A rate after a gap is a mean over the gap too. A level says nothing of it. */
static struct piece piece_at(const struct opened *opened, size_t index)
{
	const struct series *series = opened->series;
	const struct analysis_sample *sample =
		&series->collector->samples.at[series->first + index];
	double period_s = seconds_of(opened->run->period_ns),
	       periods = (double)series->collector->every;
	struct piece piece = {opened->values[index],
			      .end_ns = opened->run->rows.at[sample->row].elapsed_ns,
			      .window_s = sample->window_s};

	if (index < series->windows_s.count && !isnan(opened->windows_s[index]))
		piece.window_s = opened->windows_s[index];
	if (series->kind == KIND_GAUGE || isnan(piece.window_s))
		piece.window_s = periods * period_s;
	else
		periods = fmax(1, floor(piece.window_s / period_s + 0.5));
	piece.begin_ns = piece.end_ns - (int64_t)fmin(periods * (double)opened->run->period_ns,
						      (double)INT64_MAX / 4);
	return piece;
}

/*
 * In its first or last sample, a program existed at only one end of the window, so the phase at
 * that end gets all of it.
 */
static struct piece placed_piece_at(const struct opened *opened, size_t index)
{
	const struct series *series = opened->series;
	struct piece piece = piece_at(opened, index);

	if (series->begins_late && index == 0)
		piece.begin_ns = piece.end_ns - 1;
	else if (series->ends_early && index + 1 == series->values.count)
		piece.end_ns = piece.begin_ns + 1;
	return piece;
}

static void add_piece(struct tally *tally, const struct piece *piece, int64_t inside_ns,
		      enum kind kind)
{
	double length_s = seconds_of(piece->end_ns - piece->begin_ns);
	double share = seconds_of(inside_ns) / length_s, seconds = share * piece->window_s;
	bool is_mostly = share > 0.5;

	tally->seconds += seconds;
	tally->covered_s +=
		piece->window_s > (1 - WINDOW_SLACK) * length_s ? seconds_of(inside_ns) : seconds;
	tally->rows += share;
	tally->integral += piece->value * (kind == KIND_COUNT ? share : seconds);
	if (!(tally->min[is_mostly] <= piece->value))
		tally->min[is_mostly] = piece->value;
	if (!(tally->max[is_mostly] >= piece->value))
		tally->max[is_mostly] = piece->value;
	if (tally->kept && is_mostly)
		ARRAY_ADD(*tally->kept, piece->value);
	else if (tally->kept)
		ARRAY_ADD(tally->at_edges, piece->value);
}

static void add_stretch(struct tally *tally, const struct opened *opened, struct stretch stretch)
{
	const struct series *series = opened->series;
	size_t from = sample_after(opened->run, series->collector, stretch.begin_ns);
	double last_inside = NAN;

	for (size_t i = from > series->first ? from - series->first : 0; i < series->values.count;
	     i++) {
		struct piece piece = placed_piece_at(opened, i);
		int64_t inside_ns = min64(piece.end_ns, stretch.end_ns) -
				    max64(piece.begin_ns, stretch.begin_ns);
		bool is_past = piece.end_ns > stretch.end_ns;

		/* A level that is read after the end is of what came next. */
		if (series->kind == KIND_GAUGE && is_past && !isnan(last_inside))
			piece.value = last_inside;
		last_inside = is_past ? NAN : piece.value;
		if (inside_ns > 0 && !isnan(piece.value))
			add_piece(tally, &piece, inside_ns, series->kind);
		/* After a gap, the next rate may still reach back. */
		if (is_past && (series->kind == KIND_GAUGE || !isnan(piece.value)))
			return;
	}
}

/*
 * A program is known only while it is seen, a process only while it lives, and a total has no rate
 * in its first row.
 */
static double seconds_expected(const struct opened *opened, const struct extent *extent)
{
	const struct series *series = opened->series;
	struct stretch life = {-NEVER, NEVER};
	double seconds = 0;

	if (series->role == SERIES_PROGRAM)
		return 0;
	if (series->role == SERIES_PROCESS)
		life = (struct stretch){piece_at(opened, 0).begin_ns,
					piece_at(opened, series->values.count - 1).end_ns};
	else if (series->was_total && extent->count == 1 &&
		 extent->at[0].begin_ns == opened->run->whole.at[0].begin_ns)
		life.begin_ns =
			opened->run->rows.at[series->collector->samples.at[0].row].elapsed_ns;
	ARRAY_EACH (stretch, *extent)
		seconds += seconds_of(max64(0, min64(stretch->end_ns, life.end_ns) -
						       max64(stretch->begin_ns, life.begin_ns)));
	return seconds;
}

struct stats stats_over(const struct opened *opened, const struct extent *extent,
			struct numbers *rows)
{
	const struct series *series = opened->series;
	struct tally tally = {.min = {NAN, NAN}, .max = {NAN, NAN}, .kept = rows};
	struct stats stats = {0, NAN, NAN, NAN, NAN, NAN, NAN, .is_partial = true};
	bool has_inner;

	ARRAY_EACH (stretch, *extent)
		add_stretch(&tally, opened, *stretch);
	has_inner = !isnan(tally.min[true]);
	for (size_t i = 0; rows && !has_inner && i < tally.at_edges.count; i++)
		ARRAY_ADD(*rows, tally.at_edges.at[i]);
	free(tally.at_edges.at);
	if (tally.seconds == 0)
		return stats;
	stats.seconds = tally.seconds;
	stats.min = tally.min[has_inner];
	stats.max = tally.max[has_inner];
	stats.level = tally.integral / tally.seconds;
	/* Rounding must not make a constant differ from run to run. */
	if (series->kind != KIND_COUNT)
		stats.level = fmin(fmax(stats.level, fmin(tally.min[false], tally.min[true])),
				   fmax(tally.max[false], tally.max[true]));
	stats.mean = series->kind == KIND_COUNT ? tally.integral / tally.rows : stats.level;
	if (series->kind == KIND_COUNT || per_second(series))
		stats.total = tally.integral;
	if (series_watts(series) > 0)
		stats.joules = tally.integral * series_watts(series);
	stats.is_partial = seconds_expected(opened, extent) - tally.covered_s >
			   GAP_SLACK * seconds_of(opened->run->period_ns);
	return stats;
}

double *series_by_row(const struct analysis_run *run, const struct series *series)
{
	AUTO_OPENED struct opened opened = series_open(run, series);
	double *rows = xreallocarray(NULL, run->rows.count, sizeof(*rows));

	for (size_t row = 0; row < run->rows.count; row++)
		rows[row] = NAN;
	for (size_t i = 0; i < series->values.count; i++) {
		struct piece piece = piece_at(&opened, i);
		size_t row = series->collector->samples.at[series->first + i].row + 1;

		while (!isnan(piece.value) && row-- > 0 && isnan(rows[row]) &&
		       run->rows.at[row].elapsed_ns > piece.begin_ns + run->period_ns / 2)
			rows[row] = series->kind == KIND_COUNT ? piece.value / piece.window_s
							       : piece.value;
	}
	return rows;
}
