#include "run/final_summary.h"

#include <string.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/units.h"
#include "control/drive/drive.h"
#include "event/schema.h"
#include "view/analysis/answer/answer.h"
#include "view/analysis/answer/question.h"
#include "view/analysis/quantity.h"
#include "view/text/answer_text.h"
#include "view/text/collectors_text.h"

/* Reading a run back takes some seconds for this many, during which lockstep takes no signal. */
#define BARRIERS_SUMMED_UP 100000

static void print_collectors(const json_t *summary)
{
	AUTO_BUFFER struct buffer text = {0};

	collectors_print(summary, &text);
	file_write_all(STDERR_FILENO, text.data, text.size);
}

static void print_answer(const char *where)
{
	struct question question = {0};
	struct analysis analysis = {0};
	AUTO_BUFFER struct buffer text = {0};
	json_auto_t *answer = NULL;

	if (question_read(&question) == 0 &&
	    question_analyse(&question, (char *const *)&where, 1, true, &analysis) == 0) {
		answer = answer_of_side(&analysis, 0, question.goal);
		buffer_add_text(&text, "\n");
		answer_print(answer, &text);
		buffer_add_text(&text, "\n");
		file_write_all(STDERR_FILENO, text.data, text.size);
	}
	analysis_free(&analysis);
	question_free(&question);
}

/* A scan of every process is no instant, so the longest span stands beside the skew. */
static void print_skew(const json_t *summary)
{
	const json_t *skew = json_object_get(summary, "skew_ns");
	const json_t *collector, *longest = NULL;
	AUTO_BUFFER struct buffer spans = {0};
	long long longest_ns = 0;
	size_t i;

	json_array_foreach (json_object_get(summary, "collectors"), i, collector) {
		long long span_ns = member_count(json_object_get(collector, "span_ns"), "p50");

		longest = span_ns > longest_ns ? collector : longest;
		longest_ns = max64(longest_ns, span_ns);
	}
	if (longest)
		buffer_printf(&spans, "; the longest reading, of %s, spans %s",
			      member_text(longest, "name"), collector_span(longest).text);
	log_line("skew p50 %s, p99 %s, max %s%s", member_duration(skew, "p50").text,
		 member_duration(skew, "p99").text, member_duration(skew, "max").text,
		 buffer_text(&spans));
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

static void print_barriers(const json_t *summary)
{
	AUTO_FREE char *lock = NULL;

	if (are_all_passive(json_object_get(summary, "collectors"))) {
		log_line("%lld barriers, %s apart; every source is passive, so nothing was aligned",
			 member_count(summary, "barriers"),
			 units_duration(member_count(summary, "period_ns")).text);
		print_collectors(summary);
		return;
	}
	if (json_is_true(json_object_get(summary, "locked")))
		lock = xasprintf("locked after %s",
				 member_duration(summary, "time_to_lock_ns").text);
	else
		lock = xstrdup(strcmp(member_text(summary, "hold"), "none") == 0 ? "only watched"
										 : "never locked");
	log_line("%lld of %lld barriers complete, %s apart; %s",
		 member_count(summary, "complete_barriers"), member_count(summary, "barriers"),
		 units_duration(member_count(summary, "period_ns")).text, lock);
	if (member_count(summary, "absent_barriers") > 0)
		log_line("%lld of them have no row: they were skipped in a pause, or lost",
			 member_count(summary, "absent_barriers"));
	if (member_count(summary, "complete_barriers") > 0)
		print_skew(summary);
	print_collectors(summary);
}

bool final_summary_shows_loss(const json_t *summary)
{
	const json_t *places = json_object_get(summary, "lost");

	return member_count(summary, "lost_events") >
	       member_count(places, loss_labels[LOSS_OBSERVER]) +
		       member_count(places, loss_labels[LOSS_OUTPUT]);
}

void final_summary_print(const json_t *summary, const char *where)
{
	if (where && member_count(summary, "measured_barriers") > BARRIERS_SUMMED_UP)
		log_line("the run is long, so its summary is left to: lockstep summary %s", where);
	else if (where && (member_count(summary, "measured_barriers") > 0 ||
			   json_object_get(summary, "workload")))
		print_answer(where);
	if (member_count(summary, "barriers") > 0)
		print_barriers(summary);
	else if (json_object_get(summary, "ending") && !final_summary_shows_loss(summary))
		log_line("the run ended before it measured a barrier");
	if (member_count(summary, "lost_events") > 0)
		log_line("%lld events were lost, with %lld bytes%s; run.json says where",
			 member_count(summary, "lost_events"), member_count(summary, "lost_bytes"),
			 final_summary_shows_loss(summary) ? ", so the run is not stored whole"
							   : "");
	if (where)
		log_line("the run is in %s", where);
}
