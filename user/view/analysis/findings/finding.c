#include "view/analysis/findings/finding.h"

#include "base/text.h"
#include "view/analysis/phases.h"
#include "view/analysis/quantity.h"

/* A finding that holds for less of its phase says so. */
#define SHARE_UNSAID 0.9

/* The sentence is made anew from its parts, whenever one is added. */
static void compose(json_t *finding)
{
	AUTO_BUFFER struct buffer text = {0};
	double share = member_number(finding, "share");
	const json_t *evidence;
	size_t i;

	buffer_add_text(&text, member_text(finding, "what"));
	if (share < SHARE_UNSAID)
		buffer_printf(&text, ", for %.0f%% of the time", fmax(100 * share, 1));
	json_array_foreach (json_object_get(finding, "evidence"), i, evidence)
		buffer_printf(&text, "%s%s", i == 0 ? ": " : "; ", member_text(evidence, "text"));
	json_object_set_new(finding, "text", text_json(buffer_text(&text)));
}

json_t *finding_new(const struct analysis *analysis, const struct analysis_run *run, const char *id,
		    int phase, const char *what, const char *advice)
{
	const struct extent *extent = phase_extent(run, phase);
	json_t *finding =
		json_pack("{ss so so s[] so so}", "id", id, "phase",
			  text_json(phase_name(analysis, run, phase)), "text", json_null(),
			  "evidence", "what", text_json(what), "advice", text_json(advice));

	if (*run->prefix)
		json_object_set_new(finding, "host",
				    text_to_json(run->prefix, strlen(run->prefix) - 1));
	finding_set_time(
		finding, run, 1,
		(struct stretch){extent->at[0].begin_ns, extent->at[extent->count - 1].end_ns});
	return finding;
}

void finding_set_time(json_t *finding, const struct analysis_run *run, double share,
		      struct stretch stretch)
{
	json_object_update_new(finding,
			       json_pack("{sf sf sf}", "share", share, "begin_s",
					 seconds_of(stretch.begin_ns + run->shift_ns), "end_s",
					 seconds_of(stretch.end_ns + run->shift_ns)));
	compose(finding);
}

void finding_add_evidence(json_t *finding, struct evidence evidence)
{
	AUTO_BUFFER struct buffer text = {0};
	json_t *json;

	if (!isfinite(evidence.value))
		return;
	buffer_printf(&text, "%s %s", evidence.label, quantity(evidence.value, evidence.unit).text);
	if (evidence.instance)
		buffer_printf(&text, " (%s)", evidence.instance);
	if (evidence.has_usual)
		buffer_printf(&text, " against %s", quantity(evidence.usual, evidence.unit).text);
	json = json_pack("{so so so so}", "column", text_json(evidence.column), "value",
			 number_json(evidence.value), "unit", text_json(evidence.unit), "text",
			 text_json(text.data));
	if (evidence.instance)
		json_object_set_new(json, "instance", text_json(evidence.instance));
	if (evidence.has_usual)
		json_object_set_new(json, "usual", number_json(evidence.usual));
	json_array_append_new(json_object_get(finding, "evidence"), json);
	compose(finding);
}
