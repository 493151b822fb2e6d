#include "view/table/totals.h"

#include "analysis/compare/figures.h"
#include "analysis/summary/cost.h"
#include "base/log.h"
#include "quantity/cell.h"
#include "view/table/trial_cells.h"

void totals_start_line(struct buffer *line, bool is_json, const struct trial *trial)
{
	buffer_resize(line, 0);
	trial_cells_put(line, is_json, trial);
}

int totals_write_results(const struct dataset *dataset, bool is_json, FILE *out)
{
	bool has_trials = dataset->has_trials;
	AUTO_BUFFER struct buffer line = {0};

	if (!is_json) {
		trial_cells_write_headings(trial_cells_any(dataset), out);
		fputs("host,collector,name,value,unit\n", out);
	}
	ARRAY_EACH (host, dataset->hosts) {
		ARRAY_EACH (collector, (*host)->collectors) {
			ARRAY_EACH (result, (*collector)->results) {
				totals_start_line(&line, is_json,
						  has_trials ? (*host)->trial : NULL);
				cell_put_text(&line, is_json, "host", (*host)->name);
				cell_put_text(&line, is_json, "collector", (*collector)->name);
				cell_put_text(&line, is_json, "name",
					      result->path + strlen((*collector)->name) + 1);
				cell_put_number(&line, is_json, "value", result->value);
				cell_put_text(&line, is_json, "unit", result->unit);
				cell_write_line(&line, is_json, out);
			}
		}
	}
	if (line.size == 0)
		log_line("there are no results: no collector printed a line that its preset calls "
			 "one");
	fflush(out);
	return cell_check_output(out);
}

/* The figures of all the trials, by name. */
struct trial_figures {
	struct strings names;
	struct map places;
	struct numbers *rows, *row;
};

static void set_figure(struct trial_figures *all, const char *name, double value)
{
	size_t place = map_place(&all->places, name, all->names.count);

	if (place == all->names.count)
		strings_add(&all->names, name);
	while (all->row->count <= place)
		ARRAY_ADD(*all->row, NAN);
	/* A result comes before the column of its name. */
	if (isnan(all->row->at[place]))
		all->row->at[place] = value;
}

static void take_figure(void *all, const struct figure *figure)
{
	if (figure->is_result || (figure->group == FIGURE_COST && !figure->phase &&
				  strcmp(figure->unit, "J") == 0 && !figure->collector))
		set_figure(all, figure->column, figure->value);
}

static void write_trial(const struct trial_figures *all, const struct trial *trial, bool is_json,
			FILE *out)
{
	AUTO_FREE char *why = trial->failed ? outcome_why(&trial->failed->outcome) : NULL;
	AUTO_BUFFER struct buffer line = {0};

	totals_start_line(&line, is_json, trial);
	cell_put_text(&line, is_json, "run", trial->hosts.at[0]->path);
	cell_put_text(&line, is_json, "failure", why ?: "");
	for (size_t i = 0; i < all->names.count; i++)
		cell_put_number(&line, is_json, all->names.items[i],
				i < all->row->count ? all->row->at[i] : NAN);
	cell_write_line(&line, is_json, out);
}

int totals_write_trials(struct dataset *dataset, bool is_json, FILE *out)
{
	static const enum cost_figure order[] = {COST_WALL,   COST_CPU,  COST_USER, COST_SYSTEM,
						 COST_MEMORY, COST_READ, COST_WRITE};
	struct trial_figures all = {.rows = xcalloc(dataset->trials.count, sizeof(*all.rows))};
	AUTO_BUFFER struct buffer header = {0};

	for (size_t i = 0; i < dataset->trials.count; i++) {
		struct cost cost = cost_of_trial(dataset, dataset->trials.at[i]);

		all.row = &all.rows[i];
		set_figure(&all, "status", cost.status == NO_STATUS ? NAN : (double)cost.status);
		for (size_t j = 0; j < COST_FIGURES; j++)
			set_figure(&all, cost_names[order[j]], cost.figures[order[j]]);
		set_figure(&all, dataset->goal.column,
			   figures_goal_of(dataset, dataset->trials.at[i]));
		figures_of_trial(dataset, dataset->trials.at[i], take_figure, &all);
	}
	buffer_add_text(&header, ",run,failure");
	for (size_t i = 0; i < all.names.count; i++)
		cell_put_text(&header, false, "", all.names.items[i]);
	if (!is_json) {
		trial_cells_write_headings(dataset->trials.at[0], out);
		cell_write_line(&header, false, out);
	}
	for (size_t i = 0; i < dataset->trials.count; i++) {
		all.row = &all.rows[i];
		write_trial(&all, dataset->trials.at[i], is_json, out);
		free(all.row->at);
	}
	strings_free(&all.names);
	map_free(&all.places);
	free(all.rows);
	fflush(out);
	return cell_check_output(out);
}
