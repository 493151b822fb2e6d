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

static long long number(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key)
{
	const char *value = json_string_value(json_object_get(object, key));

	return value ? value : "";
}

static struct shown duration(const json_t *object, const char *key)
{
	return json_is_integer(json_object_get(object, key)) ? units_measured(number(object, key))
							     : (struct shown){"-"};
}

static void describe_basis(const json_t *collector, struct buffer *out)
{
	static const char *const words[] = {
		[BASIS_WRITE] = "by its first write",
		[BASIS_RELEASE] = "by its release: wake-aligned (unverified)",
		[BASIS_READ] = "by its first read",
		[BASIS_SHARED] = "by the shared reading",
	};

	for (size_t basis = 0; basis < COUNT_OF(words); basis++)
		if (strcmp(text(collector, "basis"), basis_labels[basis]) == 0)
			buffer_printf(out, ", %s", words[basis]);
	if (number(collector, "estimated_instants") > 0)
		buffer_printf(out, " (%lld estimated)", number(collector, "estimated_instants"));
}

/* The median, with a ~ if most of the spans are estimates. */
static struct shown span(const json_t *collector)
{
	struct shown median = duration(json_object_get(collector, "span_ns"), "p50");
	struct shown shown;

	snprintf(shown.text, sizeof(shown.text), "%s%.20s",
		 2 * number(collector, "estimated_spans") > number(collector, "samples") ? "~" : "",
		 median.text);
	return shown;
}

static void describe_driving(const json_t *collector, struct buffer *out)
{
	const struct drive_ops *drive = drive_find(text(collector, "drive"));
	const char *status = text(collector, "status");

	if (json_is_true(json_object_get(collector, "in_process")))
		buffer_add_text(out, "read by lockstep");
	else if (drive && !drive->traits.has_own_timer)
		buffer_add_text(out, drive->participle);
	else if (strcmp(text(collector, "timer"), "unknown") != 0)
		buffer_printf(out, "%s timer", text(collector, "timer"));
	else
		buffer_add_text(out, "not held");
	describe_basis(collector, out);
	if (number(collector, "every") > 1)
		buffer_printf(out, ", every %lld", number(collector, "every"));
	if (number(collector, "restarts") > 0)
		buffer_printf(out, ", %lld restarts", number(collector, "restarts"));
	if (number(collector, "damaged") > 0)
		buffer_printf(out, ", %lld damaged", number(collector, "damaged"));
	if (strcmp(status, "dead") == 0 || strcmp(status, "silent") == 0)
		buffer_printf(out, ", %s at the end", status);
}

static void print_collectors(const json_t *collectors)
{
	AUTO_BUFFER struct buffer out = {0};
	int width = (int)strlen("collector");
	const json_t *collector;
	size_t i;

	json_array_foreach (collectors, i, collector)
		width = (int)max64(width, (int64_t)strlen(text(collector, "name")));
	buffer_printf(
		&out,
		"  %-*s samples missed  extra  holds error p50       p99       max      span\n",
		width, "collector");
	json_array_foreach (collectors, i, collector) {
		const json_t *errors = json_object_get(collector, "error_ns");

		buffer_printf(&out, "  %-*s %7lld %6lld %6lld %6lld %9s %9s %9s %9s  ", width,
			      text(collector, "name"), number(collector, "samples"),
			      number(collector, "missed"), number(collector, "extra"),
			      number(collector, "holds"), duration(errors, "p50").text,
			      duration(errors, "p99").text, duration(errors, "max").text,
			      span(collector).text);
		describe_driving(collector, &out);
		buffer_add_text(&out, "\n");
	}
	file_write_all(STDERR_FILENO, out.data, out.size);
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
		long long span_ns = number(json_object_get(collector, "span_ns"), "p50");

		longest = span_ns > longest_ns ? collector : longest;
		longest_ns = max64(longest_ns, span_ns);
	}
	if (longest)
		buffer_printf(&spans, "; the longest reading, of %s, spans %s",
			      text(longest, "name"), span(longest).text);
	log_line("skew p50 %s, p99 %s, max %s%s", duration(skew, "p50").text,
		 duration(skew, "p99").text, duration(skew, "max").text, buffer_text(&spans));
}

static bool are_all_passive(const json_t *collectors)
{
	const json_t *collector;
	size_t i;

	json_array_foreach (collectors, i, collector) {
		const struct drive_ops *drive = drive_find(text(collector, "drive"));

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
			 number(summary, "barriers"),
			 units_duration(number(summary, "period_ns")).text);
		print_collectors(json_object_get(summary, "collectors"));
		return;
	}
	if (json_is_true(json_object_get(summary, "locked")))
		lock = xasprintf("locked after %s", duration(summary, "time_to_lock_ns").text);
	else
		lock = xstrdup(strcmp(text(summary, "hold"), "none") == 0 ? "only watched"
									  : "never locked");
	log_line("%lld of %lld barriers complete, %s apart; %s",
		 number(summary, "complete_barriers"), number(summary, "barriers"),
		 units_duration(number(summary, "period_ns")).text, lock);
	if (number(summary, "absent_barriers") > 0)
		log_line("%lld of them have no row: they were skipped in a pause, or lost",
			 number(summary, "absent_barriers"));
	if (number(summary, "complete_barriers") > 0)
		print_skew(summary);
	print_collectors(json_object_get(summary, "collectors"));
}

bool final_summary_shows_loss(const json_t *summary)
{
	const json_t *places = json_object_get(summary, "lost");

	return number(summary, "lost_events") > number(places, loss_labels[LOSS_OBSERVER]) +
							number(places, loss_labels[LOSS_OUTPUT]);
}

void final_summary_print(const json_t *summary, const char *where)
{
	if (number(summary, "barriers") > 0)
		print_barriers(summary);
	else if (json_object_get(summary, "ending") && !final_summary_shows_loss(summary))
		log_line("the run ended before it measured a barrier");
	if (number(summary, "lost_events") > 0)
		log_line("%lld events were lost, with %lld bytes%s; run.json says where",
			 number(summary, "lost_events"), number(summary, "lost_bytes"),
			 final_summary_shows_loss(summary) ? ", so the run is not stored whole"
							   : "");
	if (where)
		log_line("the run is in %s", where);
}
