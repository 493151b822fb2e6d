#include "analysis/summary/trust.h"

#include <inttypes.h>

#include "analysis/findings/measures.h"
#include "analysis/statistics/path.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "dataset/goal.h"
#include "dataset/phases.h"
#include "quantity/quantity.h"

#define DOUBTS_IN_SENTENCE 2
#define HOSTS_NAMED 3
/* A total's rate is doubted if the moment of its reading may move by this share of the window. */
#define SPAN_SHARE 0.1

struct alignment {
	int64_t rows, within; /* those that have an instant, and those with all of them in time */
	int64_t worst_ns;
};

struct judging {
	struct dataset *dataset;
	struct trust trust;
	struct alignment all;
	bool is_unaligned, has_omissions;
	const struct host *host;
	const char *lead; /* tells the host from the others, or is "" */
};

static void add_doubt(struct judging *judging, char *text)
{
	dataset_keep(judging->dataset, text);
	ARRAY_ADD(judging->trust.doubts, {judging->host->path, text,
					  KEPT_TEXT(judging->dataset, "%s%s%s", judging->lead,
						    *judging->lead ? ": " : "", text)});
}

#define DOUBT(judging, ...) add_doubt(judging, xasprintf(__VA_ARGS__))

static void judge_alignment(struct judging *judging)
{
	const struct host *host = judging->host;
	AUTO_FREE double *least_ns = values_copy(&host->fields[ROW_LEAST_ERROR_NS], host->rows);
	AUTO_FREE double *most_ns = values_copy(&host->fields[ROW_MOST_ERROR_NS], host->rows);
	struct alignment own = {0}, *all = &judging->all;

	for (size_t row = 0; row < host->rows; row++) {
		if (!(most_ns[row] - least_ns[row] < (double)NEVER))
			continue;
		own.rows++;
		own.within += most_ns[row] - least_ns[row] <= (double)host->tolerance_ns;
		own.worst_ns = max64(own.worst_ns, (int64_t)(most_ns[row] - least_ns[row]));
	}
	if (2 * own.within < own.rows)
		DOUBT(judging,
		      "in %" PRId64 " of %" PRId64
		      " rows the tools read further apart than the tolerance of %s, by up to %s",
		      own.rows - own.within, own.rows,
		      quantity(seconds_of(host->tolerance_ns), "s").text,
		      units_measured(own.worst_ns).text);
	*all = (struct alignment){all->rows + own.rows, all->within + own.within,
				  max64(all->worst_ns, own.worst_ns)};
}

static void judge_samples(struct judging *judging, const struct host_collector *collector)
{
	int64_t outcomes[SAMPLE_OUTCOME + 1] = {0}, due = 0, flawed = 0, stale = 0, lacking;

	for (ssize_t row = 0; row < (ssize_t)judging->host->rows && !judging->host->has_no_rows;
	     row++) {
		unsigned flags = sample_at(collector, row);

		due += flags != 0;
		outcomes[flags & SAMPLE_OUTCOME] += flags != 0;
		if (flags & SAMPLE_AFTER_STALE && (flags & SAMPLE_OUTCOME) == TABLE_SAMPLED)
			stale++;
		else
			flawed += flags && !(flags & SAMPLE_COMPLETE);
	}
	lacking = due - outcomes[TABLE_SAMPLED];
	if (outcomes[TABLE_MISSED] > 0)
		DOUBT(judging, "%s missed %" PRId64 " of %" PRId64 " rows", collector->name,
		      outcomes[TABLE_MISSED], due);
	/* A first sample of averages since boot is left out by design. */
	if (lacking > outcomes[TABLE_MISSED] + (outcomes[TABLE_SINCE_BOOT] > 0))
		DOUBT(judging, "%" PRId64 " of %s's samples could not be used",
		      lacking - outcomes[TABLE_MISSED], collector->name);
	if (stale > 0)
		DOUBT(judging,
		      "%" PRId64
		      " of %s's samples have no rates, since the reading before was stale or lost",
		      stale, collector->name);
	if (flawed > lacking && !collector->is_passive)
		DOUBT(judging, "%" PRId64 " of %s's samples have lines that were not understood",
		      flawed - lacking, collector->name);
}

/* A server reads its totals at some moment before it replies, and does not say when. */
static void judge_spans(struct judging *judging, const struct host_collector *collector)
{
	const struct host *host = judging->host;
	double limit_ns = fmax(SPAN_SHARE * (double)collector->every * (double)host->period_ns,
			       (double)host->tolerance_ns);
	AUTO_FREE double *spans_ns = NULL;
	double last_ns = NAN, worst_ns = 0;
	int64_t count = 0;

	ARRAY_EACH (column, collector->columns)
		if (!spans_ns && (*column)->kind == KIND_TOTAL && (*column)->has_values)
			spans_ns = values_copy(&collector->fields[SAMPLE_SPAN_NS], host->rows);
	for (size_t row = 0; spans_ns && row < host->rows; row++) {
		count += fabs(spans_ns[row] - last_ns) > limit_ns;
		worst_ns = fmax(worst_ns, spans_ns[row]);
		last_ns = isnan(spans_ns[row]) ? last_ns : spans_ns[row];
	}
	if (count > 0)
		DOUBT(judging,
		      "%s took up to %s to answer, and not always as long, so its rates in %" PRId64
		      " of %zu rows may be too high or too low",
		      collector->name, quantity(worst_ns / SECOND, "s").text, count, host->rows);
}

static void judge_neighbours(struct judging *judging)
{
	struct path path = path_in(judging->dataset, judging->host, PHASE_WORKING);

	if (path_is_disturbed(&path))
		DOUBT(judging, "%.0f%% of the wall time was lost to other processes (%s)",
		      100 * path_lost_s(&path) / path.seconds,
		      path_name_disturbers(judging->dataset, &path));
}

static void judge_run(struct judging *judging)
{
	const struct host *host = judging->host;

	if (host->outcome.cost.outlasted)
		DOUBT(judging, "the workload went on after the last row");
	if (host->outcome.is_cut_short)
		DOUBT(judging, "every collector ended before the run did");
	judge_neighbours(judging);
	judge_alignment(judging);
	if (member_count(host->manifest, "absent_barriers") > 0)
		DOUBT(judging, "%lld rows are missing",
		      member_count(host->manifest, "absent_barriers"));
	if (member_count(host->manifest, "clock_steps") > 0)
		DOUBT(judging, "the clock was stepped, so later times of day are off");
	ARRAY_EACH (column, host->columns)
		if ((*column)->measured && (*column)->measured->disagreements.count > 0)
			DOUBT(judging, "%s", (*column)->measured->disagreements.at[0].what);
	ARRAY_EACH (collector, host->collectors) {
		if (!(*collector)->is_chosen)
			continue;
		judge_samples(judging, *collector);
		judge_spans(judging, *collector);
	}
}

static void judge_losses(struct judging *judging)
{
	AUTO_FREE char *why = outcome_why(&judging->host->outcome);
	AUTO_OMISSIONS struct omissions omissions = {0};
	double failed = host_failed_share(judging->host);

	if (why)
		DOUBT(judging, "the %s", why);
	if (failed > FAILED_SHARE_LEAST)
		DOUBT(judging, "%.0f%% of the benchmark's operations failed", 100 * failed);
	host_tell(judging->host, &omissions);
	ARRAY_EACH (omission, omissions) {
		judging->has_omissions |= omission->weight == OMISSION_BENIGN;
		if (omission->weight == OMISSION_DOUBT)
			add_doubt(judging, omission_text(omission));
	}
	if (judging->host->error < 0)
		DOUBT(judging, "some of it could not be read");
}

static void judge_clocks(struct judging *judging, const struct trial *trial)
{
	AUTO_BUFFER struct buffer loose = {0};
	bool has_machines = false;
	int count = 0;

	ARRAY_EACH (host, trial->hosts) {
		has_machines |= strcmp(trial->hosts.at[0]->name, (*host)->name) != 0;
		if (isnan(member_number((*host)->manifest, "clock_error_ns")) &&
		    count++ < HOSTS_NAMED)
			buffer_printf(&loose, "%s%s", loose.size > 0 ? ", " : "", (*host)->name);
	}
	if (count > HOSTS_NAMED)
		buffer_printf(&loose, " and %d more", count - HOSTS_NAMED);
	if (has_machines && loose.size > 0)
		DOUBT(judging,
		      "the clock is not synchronized on %s, so the hosts may be further apart than "
		      "their skew says",
		      loose.data);
}

static char *describe(const struct judging *judging)
{
	const struct alignment *all = &judging->all;
	struct quantity tolerance = quantity(seconds_of(judging->trust.tolerance_ns), "s");
	size_t count = judging->trust.doubts.count;
	struct buffer text = {0};

	for (size_t i = 0; i < count && i < DOUBTS_IN_SENTENCE; i++)
		buffer_printf(&text, "%s%s", i > 0 ? "; " : "Take these numbers with care: ",
			      judging->trust.doubts.at[i].led);
	if (count > DOUBTS_IN_SENTENCE)
		buffer_printf(&text, "; and %zu more", count - DOUBTS_IN_SENTENCE);
	if (count == 0 && judging->is_unaligned) {
		buffer_add_text(
			&text,
			"These numbers are from a saved log, so their times are the tool's own");
	} else if (count == 0 && all->rows == 0) {
		buffer_printf(&text, "%s, and there were no samples to align",
			      judging->has_omissions ? "Some values were left out"
						     : "Nothing was lost");
	} else if (count == 0) {
		buffer_printf(&text, "These numbers can be trusted: %s, and in ",
			      judging->has_omissions ? "what was left out is in none of them"
						     : "nothing was lost");
		if (all->within == all->rows)
			buffer_printf(
				&text,
				"every row the tools read within the tolerance of %s of each other",
				tolerance.text);
		else
			buffer_printf(&text,
				      "%" PRId64 " of %" PRId64
				      " rows the tools read within the tolerance of %s of each "
				      "other, and at worst %s apart",
				      all->within, all->rows, tolerance.text,
				      units_measured(all->worst_ns).text);
	}
	buffer_add_text(&text, ".");
	return buffer_take(&text);
}

struct trust trust_of_trials(struct dataset *dataset, const struct trial *const *trials,
			     size_t count)
{
	struct judging judging = {dataset, .trust.tolerance_ns = 0};

	for (size_t i = 0; i < count; i++) {
		judging.host = trials[i]->hosts.at[0];
		judging.lead = "";
		judge_clocks(&judging, trials[i]);
		ARRAY_EACH (host, trials[i]->hosts) {
			judging.host = *host;
			judging.lead = count > 1 ? (*host)->path : (*host)->label;
			judging.trust.tolerance_ns =
				max64(judging.trust.tolerance_ns, (*host)->tolerance_ns ?: MS);
			judging.is_unaligned |= (*host)->tolerance_ns == 0;
			judge_losses(&judging);
			if ((*host)->tolerance_ns > 0)
				judge_run(&judging);
		}
	}
	judging.trust.text = dataset_keep(dataset, describe(&judging));
	dataset_keep(dataset, judging.trust.doubts.at);
	return judging.trust;
}
