#include "view/json/summary_json.h"

#include "base/text.h"
#include "quantity/quantity.h"

#define FUNCTIONS_MAX 200

static json_t *cost_json(const struct cost *cost)
{
	json_t *json;

	if (!cost->has_workload)
		return NULL;
	json = json_pack("{so so sb s[o*]}", "command", text_json(cost->command), "status",
			 number_json(cost->status == NO_STATUS ? NAN : (double)cost->status),
			 "max_rss_is_bound", cost->memory_is_bound, "notes",
			 cost->note ? text_json(cost->note) : NULL);
	for (int i = 0; i < COST_FIGURES; i++)
		json_object_set_new(json, cost_names[i], number_json(cost->figures[i]));
	json_object_set_new(json, "quiet_s", number_json(cost->quiet_s));
	return json;
}

static json_t *with_energy(json_t *json, const struct phase_summary *phase)
{
	json_t *joules = json_object(), *incomplete = json_array(), *blends = json_array();

	ARRAY_EACH (energy, phase->energies) {
		json_auto_t *name = text_json(energy->column);

		json_object_set_new(joules, json_string_value(name), number_json(energy->joules));
		if (energy->is_partial)
			json_array_append(incomplete, name);
		if (energy->is_blend)
			json_array_append(blends, name);
	}
	json_object_set_new(json, "joules", joules);
	json_object_set_new(json, "incomplete", incomplete);
	json_object_set_new(json, "blends", blends);
	return json;
}

static json_t *chart_json(const struct chart *chart)
{
	json_t *points = json_array();

	for (size_t i = 0; i < chart->count; i++)
		json_array_append_new(points, number_json(chart->points[i]));
	return json_pack("{so so so so so so sb}", "label", text_json(chart->label), "column",
			 text_json(chart->column), "unit", text_json(chart->unit), "mean",
			 number_json(chart->mean), "least", number_json(chart->least), "points",
			 points, "blend", chart->is_blend);
}

static json_t *program_json(const struct program_use *use)
{
	json_t *json = json_pack("{so sI}", "name", text_json(use->name), "processes",
				 (json_int_t)use->processes);
	json_auto_t *waits = json_object();

	for (enum resource resource = 0; resource < RESOURCES; resource++)
		json_object_set_new(json, cost_names[resource],
				    number_json(use->amounts[resource]));
	json_object_set_new(json, "max_rss_is_bound",
			    json_boolean(!use->is_accounted && use->processes > 1));
	json_object_set_new(json, "owner",
			    text_json(use->is_accounted ? owner_labels[use->owner] : NULL));
	for (int state = THREAD_CPU; state < THREAD_STATES; state++)
		if (use->waits_s[state] > 0)
			json_object_set_new(waits, thread_state_labels[state],
					    number_json(use->waits_s[state]));
	json_object_set(json, "waits", use->is_accounted ? waits : json_null());
	return json;
}

static json_t *share_json(const struct path_share *share)
{
	AUTO_BUFFER struct buffer text = {0};

	path_share_describe(share, &text);
	return json_pack("{so so ss ss so so sf}", "text", text_json(text.data), "program",
			 text_json(*share->program ? share->program : NULL), "owner",
			 owner_labels[share->owner], "state", thread_state_labels[share->state],
			 "call", text_json(*share->call ? share->call : NULL), "by",
			 text_json(*share->by ? share->by : NULL), "s", share->seconds);
}

static json_t *disturber_json(const struct disturber *disturber)
{
	return json_pack("{so sf}", "name", text_json(disturber->name), "s", disturber->seconds);
}

static json_t *with_path(json_t *json, const struct path *path)
{
	json_object_set_new(json, "path", ARRAY_JSON(path->shares, share_json));
	json_object_set_new(json, "disturbance",
			    path->seconds > 0
				    ? json_pack("{sf so s{sf so}}", "s", path->disturbed_s, "by",
						ARRAY_JSON(path->disturbers, disturber_json),
						"hindered", "s", path->hindered_s, "by",
						ARRAY_JSON(path->hinderers, disturber_json))
				    : json_null());
	return json;
}

static json_t *function_json(const struct function_time *function)
{
	return json_pack("{so so ss sf sf}", "name", text_json(function->name), "program",
			 text_json(function->program), "owner", owner_labels[function->owner],
			 "self_s", function->self_s, "total_s", function->total_s);
}

/* The first so many by their own time, and any other that has a hundredth with what it called. */
static json_t *functions_json(const struct function_times *times)
{
	json_t *json = json_array();

	ARRAY_EACH (function, *times)
		if ((function < times->at + FUNCTIONS_MAX && function->self_s > 0) ||
		    100 * function->total_s >= times->seconds)
			json_array_append_new(json, function_json(function));
	return json;
}

static json_t *stacks_json(const struct stack_totals *totals)
{
	return json_pack("{sI sI sI sb}", "samples", (json_int_t)totals->samples, "whole",
			 (json_int_t)totals->whole, "lost", (json_int_t)totals->lost, "has_kernel",
			 !totals->lacks_kernel);
}

static json_t *phase_json(const struct phase_summary *phase)
{
	return with_path(
		with_energy(json_pack("{so so sf so sI so so sb}", "name", text_json(phase->name),
				      "functions", functions_json(&phase->functions), "duration_s",
				      phase->duration_s, "begin_s", number_json(phase->begin_s),
				      "times", (json_int_t)phase->times, "charts",
				      ARRAY_JSON(phase->charts, chart_json), "processes",
				      ARRAY_JSON(phase->programs, program_json), "is_brief",
				      phase->is_brief),
			    phase),
		&phase->path);
}

static json_t *evidence_json(const struct evidence *evidence)
{
	return json_pack("{so so so so so* so*}", "column", text_json(evidence->column), "value",
			 number_json(evidence->value), "unit", text_json(evidence->unit), "text",
			 text_json(evidence->text), "instance",
			 evidence->instance ? text_json(evidence->instance) : NULL, "usual",
			 evidence->has_usual ? number_json(evidence->usual) : NULL);
}

json_t *finding_json(const struct finding *finding)
{
	const struct host *host = finding->host;

	return json_pack("{ss ss so so so so so so* sf sf sf}", "id", finding->id, "about",
			 finding->is_of_workload ? "workload" : "machine", "phase",
			 text_json(finding->phase), "text", text_json(finding->text), "evidence",
			 ARRAY_JSON(finding->evidence, evidence_json), "what",
			 text_json(finding->what), "advice", text_json(finding->advice), "host",
			 *host->label ? text_json(host->label) : NULL, "share", finding->share,
			 "begin_s", seconds_of(finding->stretch.begin_ns + host->shift_ns), "end_s",
			 seconds_of(finding->stretch.end_ns + host->shift_ns));
}

static json_t *doubt_json(const struct doubt *doubt)
{
	return text_json(doubt->led);
}

json_t *trust_json(const struct trust *trust)
{
	return json_pack("{sb sf so so}", "ok", trust->doubts.count == 0, "tolerance_s",
			 seconds_of(trust->tolerance_ns), "text", text_json(trust->text), "doubts",
			 ARRAY_JSON(trust->doubts, doubt_json));
}

static void add_hosts(const struct summary *summary, json_t *json)
{
	json_t *runs = json_array(), *results = json_array();

	ARRAY_EACH (each, summary->trial->hosts) {
		const struct host *host = *each;
		struct cost cost = cost_of_host(summary->dataset, host);

		json_array_append_new(
			runs,
			json_pack("{so so so? sf sI sO?}", "name", text_json(host->path), "host",
				  text_json(host->name), "workload", cost_json(&cost), "period_s",
				  seconds_of(host->period_ns), "rows", (json_int_t)host->rows,
				  "setup", json_object_get(host->manifest, "setup")));
	}
	ARRAY_EACH (result, summary->results)
		json_array_append_new(results,
				      json_pack("{so so so}", "column", text_json(result->column),
						"value", number_json(result->value), "unit",
						text_json(result->unit)));
	json_object_set_new(json, "runs", runs);
	json_object_set_new(json, "results", results);
}

json_t *summary_json(const struct summary *summary)
{
	const struct goal *goal = &summary->dataset->goal;
	json_t *json = json_pack(
		"{so? so so so sb s{so ss} so so so* so sI}", "workload",
		with_energy(cost_json(&summary->cost), &summary->working), "phases",
		ARRAY_JSON(summary->phases, phase_json), "processes",
		ARRAY_JSON(summary->working.programs, program_json), "trust",
		trust_json(&summary->trust), "is_part", summary->dataset->is_part, "goal", "column",
		text_json(goal->column), "better", goal->is_max ? "max" : "min", "processes_note",
		text_json(summary->programs_note), "findings",
		ARRAY_JSON(summary->findings, finding_json), "no_findings",
		summary->no_findings ? text_json(summary->no_findings) : NULL, "case",
		text_json(summary->trial->case_name), "trial", (json_int_t)summary->trial->number);

	add_hosts(summary, json);
	json_object_set_new(json, "server", cost_json(&summary->servers) ?: json_null());
	json_object_set_new(json, "functions", functions_json(&summary->hot.all));
	json_object_set_new(json, "path_functions", functions_json(&summary->hot.on_path));
	json_object_set_new(json, "stacks",
			    trial_has_stacks(summary->trial) ? stacks_json(&summary->hot.totals)
							     : json_null());
	json_object_set_new(json, "own_cost", text_json(summary->own_cost));
	json_object_set_new(json, "no_path", text_json(summary->no_path));
	return with_path(json, &summary->working.path);
}
