#include "view/table/trial_cells.h"

#include "analysis/summary/cost.h"
#include "base/text.h"
#include "quantity/cell.h"

/* The columns without a dot that some form of the table has, beside the cost's. */
#define OWN_NAMES                                                                              \
	" case trial barrier time elapsed_s phase skew_us in_workload marks host collector "   \
	"instance column name value unit basis error_us span_us estimated span_estimated run " \
	"failure status pid parent owner begin_s end_s arguments "

static char *column_of(const struct param *param)
{
	bool is_taken = word_in(param->name, OWN_NAMES);

	for (size_t i = 0; i < COST_FIGURES; i++)
		is_taken |= strcmp(param->name, cost_names[i]) == 0;
	return xasprintf("%s%s", is_taken ? "param." : "", param->name);
}

void trial_cells_write_headings(const struct trial *trial, FILE *out)
{
	AUTO_BUFFER struct buffer line = {0};

	if (!trial)
		return;
	ARRAY_EACH (param, trial->of->params) {
		AUTO_FREE char *column = column_of(param);

		cell_add_csv(&line, column);
		buffer_add_text(&line, ",");
	}
	fprintf(out, "case,trial,%s", buffer_text(&line));
}

void trial_cells_put(struct buffer *line, bool is_json, const struct trial *trial)
{
	if (!trial)
		return;
	cell_put_text(line, is_json, "case", trial->case_name);
	cell_put_number(line, is_json, "trial", (double)trial->number);
	ARRAY_EACH (param, trial->of->params) {
		AUTO_FREE char *column = column_of(param);

		cell_put_text(line, is_json, column, param->value ?: "");
	}
}
