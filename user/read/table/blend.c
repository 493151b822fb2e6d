#include "read/table/blend.h"

#include <math.h>

/* Beyond either limit, the waiting pieces are merged into one. */
#define PIECES_MAX 4096
#define CELLS_MAX (1 << 20)

/* One column on its way into the row. */
struct sum {
	double amount;    /* a count, or a rate times its weight */
	double weight_ns; /* the time that the amount covers */
	size_t pieces;    /* that have it */
	bool is_lacking;  /* a piece says that it has no value */
	bool has_own_window;
};

static bool is_windowed(const struct blend *blend, const struct table_column *column)
{
	return !blend->keeps_latest && kind_has_window(column->kind);
}

static void add_cell(struct table_cell *total, struct sum *sum, const struct table_cell *cell,
		     double share, int64_t covered_ns)
{
	double weight_ns = share * (double)(cell->window_ns > 0 ? cell->window_ns : covered_ns);

	sum->pieces++;
	sum->has_own_window |= cell->window_ns != 0;
	/* The tool did not read this column's file, so a later window will cover the time. */
	if (cell->window_ns < 0)
		return;
	sum->is_lacking |= isnan(cell->value);
	sum->amount += cell->value * (cell->column->kind == KIND_RATE ? weight_ns : share);
	sum->weight_ns += weight_ns;
	total->value = cell->value;
}

static void finish_cell(struct blend *blend, struct table_cell *cell, const struct sum *sum,
			size_t pieces)
{
	double value = sum->amount / (cell->column->kind == KIND_RATE ? sum->weight_ns : 1);

	if (sum->weight_ns == 0) {
		cell->window_ns = sum->has_own_window ? NO_DURATION : 0;
	} else if (is_windowed(blend, cell->column) && (sum->is_lacking || sum->pieces < pieces)) {
		blend->partial_cells += !isnan(cell->value);
		cell->value = NAN;
	} else if (is_windowed(blend, cell->column)) {
		/* Nine digits hide the sum's own rounding. */
		double scale = value == 0 ? 1 : pow(10, fmax(8 - floor(log10(fabs(value))), 3));

		cell->value = isfinite(value * scale) ? round(value * scale) / scale : NAN;
		cell->window_ns =
			sum->has_own_window ? llround(fmin(sum->weight_ns, (double)NEVER)) : 0;
	}
}

/* What is left of a piece once `share` of it has gone to a row that ends inside it. */
static void cut_piece(struct blend_piece *piece, int64_t end_ns, double share, int64_t taken_ns)
{
	piece->begin_ns = end_ns;
	piece->covered_ns -= taken_ns;
	ARRAY_EACH (cell, piece->cells) {
		if (cell->column->kind == KIND_COUNT)
			cell->value *= 1 - share;
		if (cell->window_ns > 0)
			cell->window_ns = max64(llround((double)cell->window_ns * (1 - share)), 1);
	}
}

static void drop_pieces(struct blend *blend, size_t count)
{
	if (count == 0)
		return;
	for (size_t i = 0; i < count; i++) {
		blend->cell_count -= blend->pieces.at[i].cells.count;
		free(blend->pieces.at[i].cells.at);
	}
	blend->pieces.count -= count;
	memmove(blend->pieces.at, blend->pieces.at + count,
		blend->pieces.count * sizeof(*blend->pieces.at));
}

/* Finds a column's place among the cells from `first` on, and adds it if it is new. */
static size_t place_of(struct table_column *column, struct cells *cells, size_t first)
{
	size_t *place = columns_scratch(column);

	if (*place < first || *place >= cells->count || cells->at[*place].column != column) {
		*place = cells->count;
		ARRAY_ADD(*cells, {column, NAN, 0});
	}
	return *place;
}

struct blend_result blend_take(struct blend *blend, int64_t end_ns, struct cells *cells)
{
	struct blend_result result = {0, NO_TIME, false};
	size_t first = cells->count, used = 0, ended = 0, covering = 0;
	ARRAY(struct sum) sums = {0};

	for (; used < blend->pieces.count && blend->pieces.at[used].begin_ns < end_ns; used++) {
		struct blend_piece *piece = &blend->pieces.at[used];
		bool has_ended = piece->end_ns <= end_ns;
		double share = has_ended ? 1
					 : (double)(end_ns - piece->begin_ns) /
						   (double)(piece->end_ns - piece->begin_ns);
		int64_t taken_ns = llround(share * (double)piece->covered_ns);

		ARRAY_EACH (cell, piece->cells) {
			size_t place;

			if (!has_ended && !is_windowed(blend, cell->column))
				continue;
			place = place_of(cell->column, cells, first);
			add_cell(&cells->at[place], ARRAY_REACH(sums, place - first), cell, share,
				 piece->covered_ns);
		}
		result.covered_ns = sane_ns(result.covered_ns + taken_ns);
		result.latest_ns = has_ended ? piece->end_ns : result.latest_ns;
		result.is_flawed |= piece->is_flawed;
		ended += has_ended;
		covering += piece->covered_ns > 0;
		if (!has_ended && !blend->keeps_latest)
			cut_piece(piece, end_ns, share, taken_ns);
	}
	for (size_t i = 0; i < sums.count; i++)
		finish_cell(blend, &cells->at[first + i], &sums.at[i], covering);
	drop_pieces(blend, ended);
	free(sums.at);
	return result;
}

int64_t blend_trim(struct blend *blend, int64_t begin_ns)
{
	int64_t losers = 0;

	ARRAY_EACH (piece, blend->pieces) {
		size_t levels = 0;

		if (piece->begin_ns >= begin_ns || blend->keeps_latest)
			break;
		ARRAY_EACH (cell, piece->cells)
			levels += !is_windowed(blend, cell->column);
		losers += levels < piece->cells.count;
		if (piece->end_ns > begin_ns) {
			double share = (double)(begin_ns - piece->begin_ns) /
				       (double)(piece->end_ns - piece->begin_ns);

			cut_piece(piece, begin_ns, share,
				  llround(share * (double)piece->covered_ns));
			continue;
		}
		blend->cell_count -= piece->cells.count - levels;
		levels = 0;
		ARRAY_EACH (cell, piece->cells)
			if (!is_windowed(blend, cell->column))
				piece->cells.at[levels++] = *cell;
		piece->cells.count = levels;
		piece->covered_ns = 0;
	}
	return losers;
}

bool blend_extend(struct blend *blend, const struct cells *cells)
{
	struct cells *last;

	if (blend->pieces.count == 0)
		return false;
	last = &blend->pieces.at[blend->pieces.count - 1].cells;
	for (size_t i = 0; i < last->count; i++)
		*columns_scratch(last->at[i].column) = i;
	ARRAY_EACH (cell, *cells) {
		size_t place = *columns_scratch(cell->column);

		if (place < last->count && last->at[place].column == cell->column)
			return false;
	}
	ARRAY_EACH (cell, *cells)
		ARRAY_ADD(*last, *cell);
	blend->cell_count += cells->count;
	return true;
}

static struct blend_piece *add_piece(struct blend *blend, struct blend_piece piece)
{
	blend->cell_count += piece.cells.count;
	return ARRAY_ADD(blend->pieces, piece);
}

struct blend_piece *blend_add(struct blend *blend, int64_t begin_ns, int64_t end_ns,
			      const struct cells *cells)
{
	struct blend_piece piece = {begin_ns, end_ns, .covered_ns = end_ns - begin_ns};

	if (blend->pieces.count > 1 &&
	    (blend->pieces.count >= PIECES_MAX || blend->cell_count > CELLS_MAX)) {
		struct blend_piece folded = {.begin_ns = blend->pieces.at[0].begin_ns,
					     .serial = blend->pieces.at[0].serial};
		struct blend_result result = blend_take(blend, NEVER, &folded.cells);

		folded.end_ns = result.latest_ns;
		folded.covered_ns = result.covered_ns;
		folded.is_flawed = result.is_flawed;
		add_piece(blend, folded);
	}
	ARRAY_RESERVE(piece.cells, cells->count);
	ARRAY_EACH (cell, *cells)
		ARRAY_ADD(piece.cells, *cell);
	return add_piece(blend, piece);
}

void blend_clear(struct blend *blend)
{
	drop_pieces(blend, blend->pieces.count);
}

void blend_free(struct blend *blend)
{
	blend_clear(blend);
	free(blend->pieces.at);
}
