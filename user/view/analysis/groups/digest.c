#include "view/analysis/groups/digest.h"

#include "base/text.h"
#include "view/analysis/answer/answer.h"
#include "view/analysis/answer/comparison.h"
#include "view/analysis/answer/trust.h"
#include "view/analysis/quantity.h"

/* A finding keeps the numbers of the first trial that has it. */
static void add_findings(json_t *all, const json_t *answer, const struct group_trial *trial)
{
	json_t *finding;
	size_t i;

	json_array_foreach (json_object_get(answer, "findings"), i, finding) {
		AUTO_FREE char *key =
			xasprintf("%s\n%s\n%s\n%s", member_text(finding, "id"),
				  member_text(finding, "phase"), member_text(finding, "host"),
				  /* Tools may disagree on several things at once. */
				  strcmp(member_text(finding, "id"), "tools-disagree") == 0
					  ? member_text(finding, "what")
					  : "");
		json_t *known = json_object_get(all, key);

		if (!known) {
			json_object_set(all, key, known = finding);
			json_object_set_new(known, "run", text_json(trial->first->name));
		}
		json_object_set_new(known, "trials",
				    json_integer(member_count(known, "trials") + 1));
	}
}

static json_t *findings_json(struct analysis *analysis, const struct trial_group *group,
			     struct goal goal, const json_t *middle)
{
	json_auto_t *all = json_object();
	json_t *list = json_array(), *finding;
	const char *key;

	ARRAY_EACH (trial, group->trials)
		if (trial->side == group->middle)
			add_findings(all, middle, trial);
	ARRAY_EACH (trial, group->trials) {
		json_auto_t *answer = trial->side == group->middle
					      ? NULL
					      : answer_of_side(analysis, trial->side, goal);

		add_findings(all, answer, trial);
	}
	json_object_foreach (all, key, finding)
		json_array_append(list, finding);
	return list;
}

static json_t *trust_json(const struct analysis *analysis, const struct trial_group *group)
{
	AUTO_FREE size_t *sides = xcalloc(group->trials.count, sizeof(*sides));

	for (size_t i = 0; i < group->trials.count; i++)
		sides[i] = group->trials.at[i].side;
	return trust_of_sides(analysis, sides, group->trials.count);
}

static json_t *trials_json(const struct trial_group *group)
{
	json_t *json = json_array();

	ARRAY_EACH (trial, group->trials)
		json_array_append_new(json,
				      json_pack("{so so}", "name", text_json(trial->first->name),
						"goal", number_json(trial->goal)));
	return json;
}

static json_t *compare_with_first(const struct analysis *analysis, const struct groups *groups,
				  size_t index)
{
	const struct trial_group *both[] = {&groups->at[0], &groups->at[index]};
	struct comparison *comparison = comparison_new(both[0]->name, both[1]->name, groups->goal);
	json_t *json;

	for (enum group which = 0; which < GROUPS; which++)
		ARRAY_EACH (trial, both[which]->trials)
			comparison_add(comparison, which, analysis, trial->side);
	json = comparison_json(comparison);
	comparison_free(comparison);
	return json;
}

json_t *digest_of_group(struct analysis *analysis, const struct groups *groups, size_t index)
{
	const struct trial_group *group = &groups->at[index];
	json_t *answer = answer_of_side(analysis, group->middle, groups->goal);

	return json_pack("{so sO so so so so so*}", "name", text_json(group->name), "left_out",
			 group->left_out, "trials", trials_json(group), "answer", answer,
			 "findings", findings_json(analysis, group, groups->goal, answer), "trust",
			 trust_json(analysis, group), "comparison",
			 index > 0 ? compare_with_first(analysis, groups, index) : NULL);
}
