#include "analysis/statistics/stats.h"

#include "base/number.h"
#include "dataset/edges.h"
#include "dataset/phases.h"

/* A window that is this near to a whole number of periods is taken to span just those. */
#define WINDOW_SLACK 0.1
/* The share of a period that may lack a sample: a span's mark is never exactly on a barrier. */
#define GAP_SLACK 0.01
/* A figure is a blend if more than this share of it may be of other times. */
#define BLEND_SHARE 0.1

struct tally {
	double seconds, covered_s, rows;
	double foreign_s;      /* the part of those seconds whose value is really of other times */
	double integral;       /* of the value over those seconds; for a count, its sum */
	double min[2], max[2]; /* by whether the row lies mostly inside */
	double peak;
	struct numbers *kept, at_edges;
};

static bool is_per_second(const struct column *column)
{
	const char *slash = strrchr(column->unit, '/');

	return column->kind == KIND_RATE && slash && strcmp(slash, "/s") == 0;
}

char *stats_total_unit(const struct column *column)
{
	return xstrndup(column->unit,
			strlen(column->unit) - (is_per_second(column) ? strlen("/s") : 0));
}

/*
 * In its first or last sample, a program existed at only one end of the window, so the phase at
 * that end gets all of it.
 */
static struct piece placed_piece(const struct series *series, size_t row)
{
	struct piece piece = series_piece(series, row);

	if (series->column->begins_late && row == series->first)
		piece.begin_ns = piece.end_ns - 1;
	else if (series->column->ends_early && row + 1 == series->end)
		piece.end_ns = piece.begin_ns + 1;
	return piece;
}

static double foreign_seconds(int64_t inside_ns, int64_t length_ns)
{
	return seconds_of(inside_ns) * (1 - (double)inside_ns / (double)length_ns);
}

/*
 * Gives the piece of a row the value that it had inside a stretch, by the readings at the edges.
 * Returns the seconds for which that is not known.
 */
static double narrow(const struct series *series, size_t row, struct stretch stretch,
		     struct piece *piece)
{
	const struct host *host = series->host;
	struct stretch own = {piece->begin_ns, piece->end_ns};
	int64_t inside_ns = stretch_overlap_ns(own, stretch), length_ns = own.end_ns - own.begin_ns;
	double share = (double)inside_ns / (double)length_ns;
	double rate = piece->value / (series->kind == KIND_COUNT ? piece->window_s : 1);
	double amount = 0, seconds = 0, foreign_s = 0;

	if (!series->parts || inside_ns == length_ns ||
	    own.begin_ns != row_stretch(host, row).begin_ns)
		return foreign_seconds(inside_ns, length_ns);
	for (size_t i = part_after(host, max64(own.begin_ns, stretch.begin_ns));
	     i < host->parts.count && host->parts.at[i].row == row &&
	     series->parts[i].begin_ns < stretch.end_ns;
	     i++) {
		const struct piece *part = &series->parts[i];
		int64_t in_ns = stretch_overlap_ns(host->parts.at[i].stretch, stretch);
		int64_t part_ns = part->end_ns - part->begin_ns;
		double own_s = isnan(part->value)
				       ? seconds_of(in_ns)
				       : part->window_s * (double)in_ns / (double)part_ns;

		amount += own_s * (isnan(part->value) ? rate : part->value);
		seconds += own_s;
		foreign_s += isnan(part->value) ? seconds_of(in_ns) * (1 - share)
						: foreign_seconds(in_ns, part_ns);
	}
	if (!(seconds > 0))
		return foreign_seconds(inside_ns, length_ns);
	piece->value = amount / (series->kind == KIND_COUNT ? share : seconds);
	piece->window_s = seconds / share;
	return foreign_s;
}

static double covered_seconds(const struct series *series, const struct piece *piece,
			      int64_t inside_ns)
{
	double length_s = seconds_of(piece->end_ns - piece->begin_ns);
	double slack_s =
		WINDOW_SLACK *
		(series->parts ? fmax(length_s, seconds_of(series->host->period_ns)) : length_s);

	return seconds_of(inside_ns) *
	       (piece->window_s > length_s - slack_s ? 1 : piece->window_s / length_s);
}

static void add_piece(struct tally *tally, const struct piece *piece, int64_t inside_ns,
		      enum kind kind)
{
	int64_t length_ns = piece->end_ns - piece->begin_ns;
	double share = inside_ns == length_ns ? 1 : (double)inside_ns / (double)length_ns;
	double seconds = share * piece->window_s;
	bool is_mostly = share > 0.5;

	tally->seconds += seconds;
	tally->rows += share;
	tally->integral += piece->value * (kind == KIND_COUNT ? share : seconds);
	if (piece->value < tally->min[is_mostly])
		tally->min[is_mostly] = piece->value;
	if (piece->value > tally->max[is_mostly])
		tally->max[is_mostly] = piece->value;
	if (tally->kept && is_mostly)
		ARRAY_ADD(*tally->kept, piece->value);
	else if (tally->kept)
		ARRAY_ADD(tally->at_edges, piece->value);
}

static void add_stretch(struct tally *tally, const struct series *series, struct stretch stretch)
{
	size_t from = row_after(series->host, stretch.begin_ns);
	double last_inside = NAN;

	for (size_t row = from > series->first ? from : series->first; row < series->end; row++) {
		struct piece piece = placed_piece(series, row);
		int64_t inside_ns = min64(piece.end_ns, stretch.end_ns) -
				    max64(piece.begin_ns, stretch.begin_ns);
		bool is_past = piece.end_ns > stretch.end_ns;

		if (isnan(piece.value) && !sample_at(series->column->collector, (ssize_t)row))
			continue;
		/* A high-water mark still shows what was reached just before the end. */
		if (series->column->is_peak && inside_ns > 0)
			tally->peak = fmax(tally->peak, piece.value);
		/* Any other level that is read after the end is of what came next. */
		if (series->kind == KIND_GAUGE && is_past && !isnan(last_inside))
			piece.value = last_inside;
		last_inside = is_past ? NAN : piece.value;
		if (inside_ns > 0 && !isnan(piece.value)) {
			tally->covered_s += covered_seconds(series, &piece, inside_ns);
			tally->foreign_s += narrow(series, row, stretch, &piece);
			add_piece(tally, &piece, inside_ns, series->kind);
		}
		/* After a gap, the next rate may still reach back. */
		if (is_past && (series->kind == KIND_GAUGE || !isnan(piece.value)))
			return;
	}
}

/*
 * A program is known only while it is seen, a process only while it lives, and a total has no rate
 * in its first row.
 */
static double seconds_expected(const struct series *series, const struct extent *extent)
{
	const struct host *host = series->host;
	struct stretch life = {-NEVER, NEVER};
	double seconds = 0;
	size_t first = 0;

	if (series->column->role == COLUMN_PROGRAM)
		return 0;
	while (first + 1 < host->rows && !sample_at(series->column->collector, (ssize_t)first))
		first++;
	if (series->column->role == COLUMN_PROCESS)
		life = (struct stretch){series_piece(series, series->first).begin_ns,
					row_stretch(host, series->end - 1).end_ns};
	else if (series->column->kind == KIND_TOTAL && extent->count == 1 &&
		 extent->at[0].begin_ns == host->whole.at[0].begin_ns)
		life.begin_ns = row_stretch(host, first).end_ns;
	ARRAY_EACH (stretch, *extent)
		seconds += seconds_of(max64(0, min64(stretch->end_ns, life.end_ns) -
						       max64(stretch->begin_ns, life.begin_ns)));
	return seconds;
}

static void finish(struct stats *stats, const struct tally *tally, const struct series *series)
{
	double least = fmin(tally->min[false], tally->min[true]),
	       most = fmax(tally->max[false], tally->max[true]);
	double mean = tally->integral / (series->kind == KIND_COUNT ? tally->rows : tally->seconds);
	double rounding = 1e-12 * fabs(mean);
	bool is_inner = mean >= tally->min[true] - rounding && mean <= tally->max[true] + rounding;

	stats->seconds = tally->seconds;
	stats->min = is_inner ? tally->min[true] : least;
	stats->max = is_inner ? tally->max[true] : most;
	/* Rounding must not make a constant differ from run to run. */
	stats->mean = fmin(fmax(mean, stats->min), stats->max);
	stats->level = series->kind == KIND_COUNT ? tally->integral / tally->seconds : stats->mean;
	if (series->column->is_peak)
		stats->level = stats->max = fmax(tally->peak, stats->max);
	if (series->kind == KIND_COUNT || series->column->kind == KIND_TOTAL ||
	    is_per_second(series->column))
		stats->total = tally->integral;
	if (series->column->watts > 0)
		stats->joules = tally->integral * series->column->watts;
	for (size_t i = 0; !is_inner && i < tally->at_edges.count; i++)
		ARRAY_ADD(*tally->kept, tally->at_edges.at[i]);
}

struct stats stats_over(const struct series *series, const struct extent *extent,
			struct numbers *rows)
{
	struct tally tally = {.min = {INFINITY, INFINITY},
			      .max = {-INFINITY, -INFINITY},
			      .peak = NAN,
			      .kept = rows};
	struct stats stats = {0, NAN, NAN, NAN, NAN, NAN, NAN, .is_partial = true};

	ARRAY_EACH (stretch, *extent)
		add_stretch(&tally, series, *stretch);
	if (tally.seconds > 0) {
		finish(&stats, &tally, series);
		stats.foreign = (tally.foreign_s +
				 (double)extent->count * seconds_of(series->column->step_ns)) /
				tally.covered_s;
		stats.is_blend = stats.foreign > BLEND_SHARE;
		stats.is_partial = seconds_expected(series, extent) - tally.covered_s >
				   GAP_SLACK * seconds_of(series->host->period_ns);
	}
	/* What a total gained just before it began again is lost. */
	ARRAY_EACH (stretch, *extent)
		stats.is_partial |= max64(stretch->begin_ns, series->restarts.begin_ns) <
				    min64(stretch->end_ns, series->restarts.end_ns);
	free(tally.at_edges.at);
	return stats;
}

double stats_use_over(const struct series *series, const struct extent *extent)
{
	struct stats stats = stats_over(series, extent, NULL);

	return fmax(series->kind == KIND_GAUGE ? stats.max : stats.total, 0);
}
