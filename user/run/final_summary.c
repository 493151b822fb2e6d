#include "run/final_summary.h"

#include <string.h>

#include "analysis/analysis.h"
#include "base/buffer.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "control/drive/drive.h"
#include "event/schema.h"
#include "quantity/quantity.h"
#include "view/text/collectors_text.h"
#include "view/text/summary_text.h"

/* Reading a run back takes some seconds for this many, during which lockstep takes no signal. */
#define BARRIERS_SUMMED_UP 100000

static void print_collectors(const json_t *manifest)
{
	AUTO_BUFFER struct buffer text = {0};

	collectors_print(manifest, &text);
	file_write_all(STDERR_FILENO, text.data, text.size);
}

static void print_answer(const char *where)
{
	struct analysis analysis = {0};
	AUTO_STRINGS struct strings sources = {0};
	AUTO_BUFFER struct buffer text = {0};

	strings_add(&sources, where);
	if (analysis_read_options(&analysis) == 0 && analysis_open(&analysis, &sources) == 0) {
		struct summary summary = summary_of_trial(&analysis.dataset, &analysis.rules,
							  analysis.dataset.trials.at[0]);

		buffer_add_text(&text, "\n");
		summary_print(&summary, &text);
		buffer_add_text(&text, "\n");
		file_write_all(STDERR_FILENO, text.data, text.size);
	}
	analysis_free(&analysis);
}

/* A scan of every process is no instant, so the longest span stands beside the skew. */
static void describe_skew(const json_t *manifest, struct buffer *line)
{
	const json_t *skew = json_object_get(manifest, "skew_ns");
	const json_t *collector, *longest = NULL;
	long long longest_ns = 0;
	size_t i;

	json_array_foreach (json_object_get(manifest, "collectors"), i, collector) {
		long long span_ns = member_count(json_object_get(collector, "span_ns"), "p50");

		longest = span_ns > longest_ns ? collector : longest;
		longest_ns = max64(longest_ns, span_ns);
	}
	buffer_printf(line, "; skew p50 %s, max %s", member_duration(skew, "p50").text,
		      member_duration(skew, "max").text);
	if (longest)
		buffer_printf(line, "; longest reading %s (%s)", collector_span(longest).text,
			      member_text(longest, "name"));
}

static bool are_all_passive(const json_t *collectors)
{
	const json_t *collector;
	size_t i;

	json_array_foreach (collectors, i, collector) {
		const struct drive_ops *drive = drive_find(member_text(collector, "drive"));

		if (!drive || !drive->traits.is_passive)
			return false;
	}
	return true;
}

static void describe_alignment(const json_t *manifest, struct buffer *line)
{
	struct shown period = units_duration(member_count(manifest, "period_ns"));
	const char *awake = member_text(manifest, "stay_awake");

	if (are_all_passive(json_object_get(manifest, "collectors"))) {
		buffer_printf(
			line,
			"%lld barriers, %s apart; every source is passive, so nothing was aligned",
			member_count(manifest, "barriers"), period.text);
		return;
	}
	buffer_printf(line, "%lld of %lld barriers complete, %s apart",
		      member_count(manifest, "complete_barriers"),
		      member_count(manifest, "barriers"), period.text);
	if (member_count(manifest, "absent_barriers") > 0)
		buffer_printf(line, "; %lld have no row, being skipped in a pause or lost",
			      member_count(manifest, "absent_barriers"));
	if (!json_is_true(json_object_get(manifest, "locked")))
		buffer_add_text(line, strcmp(member_text(manifest, "hold"), "none") == 0
					      ? "; only watched"
					      : "; never locked");
	if (member_count(manifest, "complete_barriers") > 0)
		describe_skew(manifest, line);
	if (word_in(awake, " always barrier "))
		buffer_printf(line, "; CPUs had to stay awake%s",
			      *awake == 'b' ? " around each barrier" : "");
	if (json_is_false(json_object_get(manifest, "realtime")) &&
	    !json_object_get(json_object_get(manifest, "config"), "no-realtime"))
		buffer_add_text(line, "; real-time priority is not allowed, so load adds skew");
}

static bool went_wrong(const json_t *manifest)
{
	const json_t *collector;
	size_t i;

	json_array_foreach (json_object_get(manifest, "collectors"), i, collector)
		if (member_count(collector, "restarts") + member_count(collector, "damaged") > 0 ||
		    strcmp(member_text(collector, "status"), "dead") == 0 ||
		    member_count(json_object_get(manifest, "skew_ns"), "max") >
			    member_count(collector, "tolerance_ns"))
			return true;
	return member_count(manifest, "complete_barriers") < member_count(manifest, "barriers");
}

bool final_summary_shows_loss(const json_t *manifest)
{
	const json_t *places = json_object_get(manifest, "lost");

	return member_count(manifest, "lost_events") >
	       member_count(places, loss_labels[LOSS_OBSERVER]) +
		       member_count(places, loss_labels[LOSS_OUTPUT]);
}

void final_summary_print(const json_t *manifest, const char *where, bool has_named_tools)
{
	AUTO_BUFFER struct buffer line = {0};

	if (where && member_count(manifest, "measured_barriers") > BARRIERS_SUMMED_UP)
		log_line("the run is long, so its summary is left to: lockstep summary %s", where);
	else if (where && (member_count(manifest, "measured_barriers") > 0 ||
			   json_object_get(manifest, "workload")))
		print_answer(where);
	if (member_count(manifest, "barriers") > 0 && (has_named_tools || went_wrong(manifest)))
		print_collectors(manifest);
	if (member_count(manifest, "lost_events") > 0)
		log_line("%lld events were lost, with %lld bytes%s; run.json says where",
			 member_count(manifest, "lost_events"),
			 member_count(manifest, "lost_bytes"),
			 final_summary_shows_loss(manifest) ? ", so the run is not stored whole"
							    : "");
	if (member_count(manifest, "barriers") > 0)
		describe_alignment(manifest, &line);
	else if (json_object_get(manifest, "ending") && !final_summary_shows_loss(manifest))
		buffer_add_text(&line, "the run ended before it measured a barrier");
	if (where)
		buffer_printf(&line, "%sthe run is in %s", line.size > 0 ? "; " : "", where);
	if (line.size > 0)
		log_line("%s", line.data);
}
