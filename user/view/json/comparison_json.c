#include "view/json/comparison_json.h"

#include "analysis/compare/wording.h"
#include "analysis/statistics/student.h"
#include "base/text.h"
#include "quantity/quantity.h"
#include "view/json/summary_json.h"

json_t *kept_text_json(const char *const *text)
{
	return text_json(*text);
}

json_t *left_out_json(const struct left_out *left_out)
{
	return json_pack("{so so}", "run", text_json(left_out->run), "why",
			 text_json(left_out->why));
}

static json_t *shift_json(const struct shift *shift, struct interval interval)
{
	struct interval none = {NAN, NAN};
	struct interval shares = shift->is_ratio ? interval : none;
	struct interval amounts = shift->is_ratio ? none : interval;

	return json_pack("{so so so so so so so so so sb}", "base",
			 number_json(shift->centres[BASE]), "other",
			 number_json(shift->centres[OTHER]), "difference",
			 number_json(shift->centres[OTHER] - shift->centres[BASE]), "change",
			 number_json(shift_share(shift)), "low", number_json(shares.low), "high",
			 number_json(shares.high), "difference_low", number_json(amounts.low),
			 "difference_high", number_json(amounts.high), "p",
			 number_json(shift_p(shift)), "paired", shift->is_paired);
}

static json_t *change_json(const struct change *change)
{
	static const char *const groups[] = {"cost", "measure", "process", "column"};
	const struct figure *figure = &change->figure;
	json_t *json = json_pack(
		"{so so so so ss so ss ss sb so sb}", "column", text_json(figure->column), "phase",
		text_json(figure->phase), "unit", text_json(figure->unit), "about",
		text_json(figure->about), "group", groups[figure->group], "q",
		number_json(change->q), "verdict", verdict_names[change->verdict], "better",
		figure->more_is_better ? "max" : "min", "notable", change->is_notable, "repeats",
		text_json(change->repeats), "joint", figure->is_joint);

	json_object_update_new(json, shift_json(&change->shift, change->interval));
	return json;
}

static json_t *value_json(const double *value)
{
	return number_json(*value);
}

static json_t *values_json(const struct comparison *comparison, const struct judged_goal *goal,
			   int of)
{
	struct numbers values = {goal->values[of], comparison->cases[of]->trials.count, 0};

	return ARRAY_JSON(values, value_json);
}

static json_t *wall_times_json(const struct counted_case *counted)
{
	json_t *json = json_array();

	for (size_t i = 0; i < counted->trials.count; i++)
		json_array_append_new(json, number_json(counted->disturbances[i].wall_s));
	return json;
}

static json_t *raw_json(const struct comparison *comparison, const struct judged_goal *goal)
{
	json_t *json =
		goal->is_corrected ? shift_json(&goal->raw.shift, goal->raw.interval) : json_null();

	if (goal->is_corrected)
		json_object_update_new(json, json_pack("{so so}", "base_values",
						       wall_times_json(comparison->cases[BASE]),
						       "other_values",
						       wall_times_json(comparison->cases[OTHER])));
	return json;
}

static json_t *gate_json(const struct judged_goal *goal)
{
	if (goal->judgement.gate == GATE_NONE)
		return json_null();
	return json_pack("{so ss so}", "threshold", number_json(goal->standard.threshold),
			 "outcome", gate_names[goal->judgement.gate], "text",
			 text_json(goal->gate_text));
}

static json_t *goal_json(const struct comparison *comparison, const struct judged_goal *goal)
{
	const struct judgement *judgement = &goal->judgement;
	double p = shift_p(&judgement->shift);
	json_t *json = change_json(
		&(struct change){*goal->figure, judgement->shift, judgement->interval,
				 isnan(p) ? p : fmin(p * (SIGNIFICANCE / goal->standard.alpha), 1),
				 judgement->verdict,
				 .is_notable = judgement->verdict == VERDICT_BETTER ||
					       judgement->verdict == VERDICT_WORSE});

	json_object_update_new(
		json,
		json_pack("{so so so so so so so so}", "base_values",
			  values_json(comparison, goal, BASE), "other_values",
			  values_json(comparison, goal, OTHER), "level",
			  number_json(1 - goal->standard.alpha), "margin",
			  number_json(goal->standard.margin), "gate", gate_json(goal),
			  "runs_needed",
			  number_json(goal->runs_needed > 0 ? (double)goal->runs_needed : NAN),
			  "change_sought",
			  number_json(goal->runs_needed > 0 ? goal->change_sought : NAN), "text",
			  text_json(goal->text)));
	json_object_update_new(json,
			       json_pack("{sb sb sb so}", "blended", goal->is_blended, "corrected",
					 goal->is_corrected, "confounded", goal->is_confounded,
					 "raw", raw_json(comparison, goal)));
	return json;
}

static json_t *seconds_json(const struct cause *cause)
{
	return json_pack("{so so so}", "difference_s", number_json(cause->what.seconds), "low_s",
			 number_json(cause->interval.low), "high_s",
			 number_json(cause->interval.high));
}

static json_t *cause_json(const struct cause *cause)
{
	const struct path_share *what = &cause->what;
	AUTO_FREE char *text = wording_cause(cause);
	json_t *json = json_pack("{so so ss ss so so so}", "program",
				 text_json(*what->program ? what->program : NULL), "base_program",
				 text_json(cause->base_program), "owner", owner_labels[what->owner],
				 "state", thread_state_labels[what->state], "call",
				 text_json(*what->call ? what->call : NULL), "function",
				 text_json(cause->function ? cause->function->name : NULL), "text",
				 text_json(text));

	json_object_update_new(json, seconds_json(cause));
	return json;
}

static json_t *function_json(const struct function_change *change)
{
	return json_pack(
		"{so so ss so so so so so so sb}", "name", text_json(change->name), "program",
		text_json(change->program), "owner", owner_labels[change->owner], "base_s",
		number_json(change->shift.centres[BASE]), "other_s",
		number_json(change->shift.centres[OTHER]), "difference_s",
		number_json(change->shift.estimate), "low_s", number_json(change->interval.low),
		"high_s", number_json(change->interval.high), "q", number_json(change->q),
		"has_changed", change->has_changed);
}

static json_t *explained_json(const struct causes *causes)
{
	json_t *json = causes->count > 0 ? seconds_json(&causes->whole) : json_null();

	if (causes->count > 0)
		json_object_update_new(
			json, json_pack("{so sb ss}", "column",
					text_json(causes->throughput ? causes->throughput->column
								     : "wall_s"),
					"per_operation", causes->throughput != NULL, "from",
					causes->are_of_threads ? "threads" : "path"));
	return json;
}

static json_t *disturbed_json(const struct comparison *comparison)
{
	json_t *json = json_array();

	for (int of = BASE; of <= OTHER; of++) {
		const struct counted_case *counted = comparison->cases[of];

		for (size_t i = 0; i < counted->trials.count; i++)
			if (path_is_disturbed(&counted->disturbances[i].path))
				json_array_append_new(
					json,
					json_pack(
						"{so sf}", "run",
						text_json(counted->trials.at[i]->hosts.at[0]->path),
						"share", counted->disturbances[i].share));
	}
	return json;
}

static json_t *setup_json(const struct setup_difference *difference)
{
	return json_pack("{ss so so}", "name", difference->name, "base",
			 ARRAY_JSON(difference->values[BASE], kept_text_json), "other",
			 ARRAY_JSON(difference->values[OTHER], kept_text_json));
}

static json_t *trial_json(const struct trial *const *trial)
{
	return text_json((*trial)->hosts.at[0]->path);
}

static json_t *case_json(const struct comparison *comparison, int of)
{
	const struct counted_case *counted = comparison->cases[of];

	return json_pack("{so so so so}", "name", text_json(counted->name), "runs",
			 ARRAY_JSON(counted->trials, trial_json), "left_out",
			 ARRAY_JSON(counted->left_out, left_out_json), "label",
			 text_json(comparison->labels[of]));
}

static json_t *doubt_json(const struct doubt *doubt)
{
	return json_pack("{so so}", "run", text_json(doubt->run), "text", text_json(doubt->text));
}

static json_t *outlier_json(const struct outlier *outlier)
{
	return json_pack("{so so so so}", "run", text_json(outlier->run), "column",
			 text_json(outlier->goal->column), "value", number_json(outlier->value),
			 "median", number_json(outlier->median));
}

static json_t *place_json(const struct ranked_case *ranked)
{
	return json_pack("{so so so}", "value", number_json(ranked->median), "rank",
			 number_json(ranked->rank > 0 ? (double)ranked->rank : NAN), "better_than",
			 ARRAY_JSON(ranked->beaten, kept_text_json));
}

static json_t *ranked_json(const struct ranked_case *ranked, const struct rankings *rankings)
{
	json_t *params = json_object(), *goals = json_array();
	json_t *json = json_pack("{so so so}", "name", text_json(ranked->label), "params", params,
				 "goals", goals);

	ARRAY_EACH (param, ranked->counted->params)
		if (param->value)
			json_object_set_new(params, param->name, text_json(param->value));
	ARRAY_EACH (ranking, *rankings) {
		json_t *place = place_json(ranking_find(ranking, ranked->counted));

		json_object_set_new(place, "column", text_json(ranking->goal->column));
		json_array_append_new(goals, place);
	}
	json_object_update_new(json, place_json(ranked));
	return json;
}

json_t *comparison_json(const struct comparison *comparison, const struct rankings *rankings)
{
	const struct judged_goal *first = comparison->goals.at;
	json_t *goals = json_array(), *cases = json_array();

	ARRAY_EACH (ranked, rankings->at[0])
		json_array_append_new(cases, ranked_json(ranked, rankings));
	ARRAY_EACH (goal, comparison->goals)
		json_array_append_new(goals, goal_json(comparison, goal));
	return json_pack(
		"{sO? so ss? so so so so so so so sb sb so so so so so so}", "goal",
		goal_is_compared(first) ? json_array_get(goals, 0) : NULL, "goals", goals, "gate",
		gate_names[comparison->gate], "cases", cases, "causes",
		ARRAY_JSON(comparison->causes, cause_json), "functions",
		ARRAY_JSON(comparison->causes.functions, function_json), "explained",
		explained_json(&comparison->causes), "disturbed", disturbed_json(comparison),
		"outliers", ARRAY_JSON(comparison->outliers, outlier_json), "columns",
		ARRAY_JSON(comparison->changes, change_json), "tested",
		comparison->changes.are_tested, "hosts_differ", comparison->changes.hosts_differ,
		"setup", ARRAY_JSON(comparison->setups, setup_json), "base",
		case_json(comparison, BASE), "other", case_json(comparison, OTHER), "doubts",
		ARRAY_JSON(comparison->trust.doubts, doubt_json), "text", text_json(first->text),
		"notes", ARRAY_JSON(comparison->notes, kept_text_json));
}
