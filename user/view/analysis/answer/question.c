#include "view/analysis/answer/question.h"

#include <errno.h>

#include "base/log.h"
#include "view/analysis/findings/measures.h"
#include "view/analysis/load.h"
#include "view/analysis/phases.h"
#include "view/analysis/programs.h"
#include "view/analysis/sides.h"

const struct option_spec question_options[] = {
	{"goal", 0, OPTION_TEXT, "[min:|max:]COLUMN", offsetof(struct question, goal_text),
	 .help = "the column that matters, and whether less or more is better"},
	{"rules", 0, OPTION_LIST, "FILE", offsetof(struct question, rule_files),
	 .help = "findings and measures of your own"},
	{0},
};

int question_read(struct question *question)
{
	question->goal = goal_read(question->goal_text);
	if (question->goal.column && !*question->goal.column)
		return log_fail(-EINVAL, "--goal needs a column, such as max:workload.tps");
	if (extract_selection_read(&question->selection) < 0)
		return -EINVAL;
	return rulebook_load(&question->rules, &question->rule_files);
}

void question_free(struct question *question)
{
	selection_free(&question->selection.chosen);
	rulebook_free(&question->rules);
}

int question_analyse(struct question *question, char *const *sources, size_t count,
		     bool keeps_apart, struct analysis *analysis)
{
	int error = 0;

	analysis->rules = &question->rules;
	for (size_t i = 0; i < count && error == 0; i++)
		error = analysis_load(analysis, sources[i], &question->selection);
	if (error == 0)
		error = extract_selection_check(&question->selection);
	if (error == 0)
		error = analysis_find_sides(analysis, keeps_apart || question->selection.saved.as);
	if (error < 0)
		return error;
	analysis_find_phases(analysis);
	ARRAY_EACH (run, analysis->runs) {
		programs_find(analysis, run);
		measures_find(analysis, run);
	}
	return 0;
}
