#include "parse/rerun.h"

#include <math.h>
#include <string.h>

/* No terminal is so low that a page has fewer rows. */
#define PAGE_ROWS_LEAST 5
/* Averages since boot move slowly. Whole numbers may be off by one through rounding. */
#define DRIFT_SHARE 0.05
#define DRIFT_LEAST 1

void rerun_header(struct parser *parser, struct rerun *rerun)
{
	if (!parser->setup.is_saved)
		return;
	parser_end_record(parser);
	if (rerun->rows == 0 || parser->next_starts_run || rerun->has_no_pages ||
	    rerun->rows == rerun->count || added_stamps_fresh_date(parser).base != STAMP_NONE)
		parser_begin_run(parser, rerun->has_boot_row);
	else
		rerun->is_in_doubt = rerun->has_boot_row;
}

static size_t find_rates(const struct record *record, double rates[static RERUN_RATES_MAX])
{
	size_t count = 0;

	for (size_t i = 0; i < record->count && count < RERUN_RATES_MAX; i++)
		if (record->values[i].field->kind == KIND_RATE)
			rates[count++] = record->values[i].value;
	return count;
}

static bool is_like_boot(const struct rerun *rerun, const double *rates, size_t count)
{
	for (size_t i = 0; i < count && i < rerun->boot_count; i++)
		if (fabs(rates[i] - rerun->boot[i]) >
		    fmax(DRIFT_LEAST, DRIFT_SHARE * rerun->boot[i]))
			return false;
	return true;
}

static bool fills_page(const struct rerun *rerun)
{
	/* Into a file or a pipe, procps 4 prints pages of 21 rows, and procps 3 of 21 or 22. */
	return rerun->page_rows ? rerun->rows_under_header == rerun->page_rows
				: rerun->rows_under_header == 21 || rerun->rows_under_header == 22;
}

static bool starts_run(struct parser *parser, struct rerun *rerun, bool like_boot)
{
	/* On a steady machine, every row is like the one since boot. */
	if (fills_page(rerun))
		return like_boot && (!rerun->last_was_like_boot || rerun->rows == rerun->run_rows);
	if (like_boot || rerun->rows == rerun->run_rows || rerun->page_rows ||
	    rerun->rows_under_header < PAGE_ROWS_LEAST)
		return true;
	parser_note(parser, "its header comes again, and is taken for a new page; if runs were "
			    "appended, give --as the command line with its count, so that each "
			    "one's averages since boot are dropped");
	return false;
}

/* With no header to go by, at least two rates must be close to theirs since boot. */
static bool repeats_boot(const struct rerun *rerun, const double *rates, size_t count)
{
	size_t moving = 0;

	for (size_t i = 0; i < count && count == rerun->boot_count; i++) {
		if (fabs(rates[i] - rerun->boot[i]) > DRIFT_SHARE * rerun->boot[i])
			return false;
		moving += rates[i] > 0;
	}
	return moving >= 2 && !rerun->last_was_like_boot;
}

void rerun_end_record(struct parser *parser, struct rerun *rerun)
{
	struct record *record = &parser->record;
	double rates[RERUN_RATES_MAX];
	size_t count;
	bool like_boot;

	if (!parser->setup.is_saved)
		return;
	count = find_rates(record, rates);
	like_boot = is_like_boot(rerun, rates, count);
	if (rerun->has_no_header && repeats_boot(rerun, rates, count))
		record->since_boot = record->starts_run = true;
	/* Other columns mean another command line. */
	if (rerun->is_in_doubt && ((count != rerun->boot_count && !parser->line_is_open) ||
				   starts_run(parser, rerun, like_boot)))
		record->since_boot = record->starts_run = true;
	else if (rerun->is_in_doubt)
		rerun->page_rows = rerun->rows_under_header;
	if (rerun->is_in_doubt || record->starts_run)
		rerun->rows_under_header = 0;
	if (record->starts_run) {
		rerun->run_rows = rerun->rows;
		rerun->rows = 0;
		rerun->boot_count = count;
		memcpy(rerun->boot, rates, count * sizeof(*rates));
	}
	rerun->is_in_doubt = false;
	rerun->last_was_like_boot = like_boot && !record->since_boot;
	rerun->rows++;
	rerun->rows_under_header++;
}
