#include "view/analysis/answer/trust.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "view/analysis/quantity.h"

#define DOUBTS_IN_SENTENCE 2
#define HOSTS_NAMED 3

struct alignment {
	int64_t rows, within; /* those that have an instant, and those with all of them in time */
	int64_t tolerance_ns, worst_ns;
};

struct doubts {
	struct strings all;
	const struct analysis_run *run;
	const char *lead; /* tells the run from the others: "node1: ", or "" */
};

#define DOUBT(doubts, format, ...) \
	strings_adopt(&(doubts)->all, xasprintf("%s" format, (doubts)->lead, ##__VA_ARGS__))

static int64_t tolerance_of(const struct analysis_run *run)
{
	const json_t *collector;
	int64_t tolerance_ns = 0;
	size_t i;

	json_array_foreach (json_object_get(run->summary, "collectors"), i, collector)
		tolerance_ns =
			max64(tolerance_ns,
			      json_integer_value(json_object_get(collector, "tolerance_ns")));
	return tolerance_ns ?: MS;
}

static struct alignment align_run(const struct analysis_run *run)
{
	struct alignment alignment = {.tolerance_ns = tolerance_of(run)};

	ARRAY_EACH (row, run->rows) {
		if (row->most_error_ns < row->least_error_ns)
			continue;
		alignment.rows++;
		alignment.within +=
			row->most_error_ns - row->least_error_ns <= alignment.tolerance_ns;
		alignment.worst_ns =
			max64(alignment.worst_ns, row->most_error_ns - row->least_error_ns);
	}
	return alignment;
}

static void doubt_collector(struct doubts *doubts, const struct analysis_collector *collector)
{
	int64_t due = (int64_t)collector->samples.count, flawed = 0;
	int64_t lacking = due - collector->outcomes[TABLE_SAMPLED];

	ARRAY_EACH (sample, collector->samples)
		flawed += !sample->is_whole;
	if (collector->outcomes[TABLE_MISSED] > 0)
		DOUBT(doubts, "%s missed %" PRId64 " of %" PRId64 " rows", collector->name,
		      collector->outcomes[TABLE_MISSED], due);
	/* A first sample of averages since boot is left out by design. */
	if (lacking >
	    collector->outcomes[TABLE_MISSED] + (collector->outcomes[TABLE_SINCE_BOOT] > 0))
		DOUBT(doubts, "%" PRId64 " of %s's samples could not be used",
		      lacking - collector->outcomes[TABLE_MISSED], collector->name);
	if (flawed > lacking && !collector->is_passive)
		DOUBT(doubts, "%" PRId64 " of %s's samples have lines that were not understood",
		      flawed - lacking, collector->name);
}

static void doubt_ending(struct doubts *doubts)
{
	const struct analysis_run *run = doubts->run;
	const char *ending = member_text(run->summary, "ending");
	double status = member_number(run->summary, "workload_status");

	if (run->info.cost.interrupted)
		DOUBT(doubts, "the workload was ended before it had finished");
	else if (status > 0)
		DOUBT(doubts, "the workload failed, with status %.0f", status);
	if (run->info.cost.outlasted)
		DOUBT(doubts, "the workload went on after the last row");
	if (strcmp(ending, "failed") == 0 || strcmp(ending, "recovered") == 0)
		DOUBT(doubts, "the run did not end in order");
	if (strcmp(ending, "cut_short") == 0)
		DOUBT(doubts, "every collector ended before the run did");
	if (!*ending)
		DOUBT(doubts, "the run has not ended, or its end is missing");
}

static void doubt_run(struct doubts *doubts, struct alignment alignment)
{
	const json_t *summary = doubts->run->summary;

	doubt_ending(doubts);
	if (2 * alignment.within < alignment.rows)
		DOUBT(doubts,
		      "in %" PRId64 " of %" PRId64
		      " rows the tools read further apart than the tolerance of %s, by up to %s",
		      alignment.rows - alignment.within, alignment.rows,
		      quantity(seconds_of(alignment.tolerance_ns), "s").text,
		      units_measured(alignment.worst_ns).text);
	if (member_number(summary, "lost_events") > 0)
		DOUBT(doubts, "%.0f events were lost, so rows or values may be missing",
		      member_number(summary, "lost_events"));
	if (member_number(summary, "absent_barriers") > 0)
		DOUBT(doubts, "%.0f rows are missing", member_number(summary, "absent_barriers"));
	if (member_number(summary, "clock_steps") > 0)
		DOUBT(doubts, "the clock was stepped, so later times of day are off");
	if (json_array_size(doubts->run->disagreements) > 0)
		DOUBT(doubts, "%s",
		      member_text(json_array_get(doubts->run->disagreements, 0), "what"));
	for (int i = 0; i < COLLECTORS_MAX; i++)
		if (doubts->run->collectors[i])
			doubt_collector(doubts, doubts->run->collectors[i]);
}

static void doubt_clocks(const struct analysis *analysis, size_t side, struct strings *doubts)
{
	AUTO_BUFFER struct buffer loose = {0};
	const char *first = NULL;
	bool has_hosts = false;
	int count = 0;

	SIDE_EACH (run, analysis, side) {
		first = first ?: run->host;
		has_hosts |= strcmp(first, run->host) != 0;
		if (isnan(member_number(run->summary, "clock_error_ns")) && count++ < HOSTS_NAMED)
			buffer_printf(&loose, "%s%s", loose.size > 0 ? ", " : "", run->host);
	}
	if (count > HOSTS_NAMED)
		buffer_printf(&loose, " and %d more", count - HOSTS_NAMED);
	if (has_hosts && loose.size > 0)
		strings_adopt(doubts, xasprintf("the clock is not synchronized on %s, so the hosts "
						"may be further apart than their skew says",
						loose.data));
}

static void describe(const struct alignment *alignment, const struct strings *doubts, bool is_saved,
		     struct buffer *out)
{
	struct quantity tolerance = quantity(seconds_of(alignment->tolerance_ns), "s");

	if (doubts->count > 0) {
		buffer_add_text(out, "Take these numbers with care: ");
		for (size_t i = 0; i < doubts->count && i < DOUBTS_IN_SENTENCE; i++)
			buffer_printf(out, "%s%s", i > 0 ? "; " : "", doubts->items[i]);
		if (doubts->count > DOUBTS_IN_SENTENCE)
			buffer_printf(out, "; and %zu more", doubts->count - DOUBTS_IN_SENTENCE);
	} else if (is_saved) {
		buffer_add_text(
			out,
			"These numbers are from a saved log, so their times are the tool's own");
	} else if (alignment->rows == 0) {
		buffer_add_text(out, "Nothing was lost, and there were no samples to align");
	} else if (alignment->within == alignment->rows) {
		buffer_printf(out,
			      "These numbers can be trusted: nothing was lost, and in every row "
			      "the tools read within the tolerance of %s of each other",
			      tolerance.text);
	} else {
		buffer_printf(out,
			      "These numbers can be trusted: nothing was lost, and in %" PRId64
			      " of %" PRId64 " rows the tools read within the tolerance of %s of "
			      "each other, and at worst %s apart",
			      alignment->within, alignment->rows, tolerance.text,
			      units_measured(alignment->worst_ns).text);
	}
	buffer_add_text(out, ".");
}

static char *lead_of(const struct analysis_run *run, bool has_trials)
{
	if (has_trials)
		return xasprintf("%s: ", run->name);
	return xasprintf("%.*s%s", (int)strlen(run->prefix) - !!*run->prefix, run->prefix,
			 *run->prefix ? ": " : "");
}

json_t *trust_of_sides(const struct analysis *analysis, const size_t *sides, size_t count)
{
	struct alignment all = {0};
	struct doubts doubts = {0};
	AUTO_BUFFER struct buffer text = {0};
	bool is_saved = false;
	json_t *json;

	for (size_t i = 0; i < count; i++) {
		doubt_clocks(analysis, sides[i], &doubts.all);
		SIDE_EACH (run, analysis, sides[i]) {
			struct alignment one = align_run(run);
			AUTO_FREE char *lead = lead_of(run, count > 1);

			doubts.run = run;
			doubts.lead = lead;
			is_saved |= run->is_saved;
			if (!run->is_saved)
				doubt_run(&doubts, one);
			all = (struct alignment){all.rows + one.rows, all.within + one.within,
						 max64(all.tolerance_ns, one.tolerance_ns),
						 max64(all.worst_ns, one.worst_ns)};
		}
	}
	describe(&all, &doubts.all, is_saved, &text);
	json = json_pack("{sb sf so so}", "ok", doubts.all.count == 0, "tolerance_s",
			 seconds_of(all.tolerance_ns), "text", text_json(text.data), "doubts",
			 texts_json(&doubts.all));
	strings_free(&doubts.all);
	return json;
}
