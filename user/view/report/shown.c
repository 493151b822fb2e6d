#include "view/report/shown.h"

#include "analysis/statistics/pooled.h"
#include "base/number.h"

/* Beside those that lead in a phase, so many of a trial's busiest programs have columns. */
#define PROGRAMS_SHOWN 100

static bool is_among(const struct program_uses *uses, const char *name)
{
	ARRAY_EACH (use, *uses)
		if (strcmp(use->name, name) == 0)
			return true;
	return false;
}

static bool leads(const struct summary *summary, const char *program)
{
	ARRAY_EACH (phase, summary->phases)
		if (is_among(&phase->programs, program))
			return true;
	return is_among(&summary->working.programs, program);
}

/* A pid means nothing in another trial. */
static void choose_of_host(const struct case_summary *summary, const struct host *host,
			   bool *is_shown)
{
	ARRAY_EACH (each, host->columns)
		is_shown[(*each)->id] =
			(*each)->role == COLUMN_OWN ||
			((*each)->has_values &&
			 ((*each)->role != COLUMN_PROCESS || summary->counted.trials.count == 1));
	for (size_t i = PROGRAMS_SHOWN; i < host->programs.count; i++) {
		const struct program *program = &host->programs.at[i];
		bool is_leader = leads(&summary->middle, program->name);

		for (enum resource resource = 0; resource < RESOURCES; resource++)
			if (program->used[resource])
				is_shown[program->used[resource]->id] &= is_leader;
	}
}

static struct column *stand_in_for(const struct column *like, struct host *host)
{
	struct column *column = column_new(like, &host->derived);

	column->collector = &host->own;
	ARRAY_EACH (collector, host->collectors)
		if (strcmp((*collector)->name, like->collector->name) == 0)
			column->collector = *collector;
	column->has_values = column->was_zero = column->starts_at_zero = false;
	column->watts = like->watts;
	column->measured = like->measured;
	return column;
}

/* `paths` has those that the host shows so far. */
static void add_stand_ins(struct dataset *dataset, struct shown *shown, struct host *host,
			  const struct host *other, const bool *is_shown, struct map *paths)
{
	ARRAY_EACH (each, other->columns) {
		const struct column *own = host_find_like(host, *each);

		if (!is_shown[(*each)->id] || (*each)->role == COLUMN_OWN ||
		    map_get(paths, (*each)->path) >= 0)
			continue;
		map_set(paths, (*each)->path, 0);
		if (!own) {
			struct column *added =
				*ARRAY_ADD(shown->stand_ins, stand_in_for(*each, host));

			added->id = dataset->column_count++;
			own = added;
		}
		ARRAY_ADD(*shown, own);
		shown->values += host->rows;
	}
}

static void add_host(struct dataset *dataset, struct shown *shown,
		     const struct case_summary *summary, struct host *host, bool *is_shown)
{
	struct map paths = {0};

	choose_of_host(summary, host, is_shown);
	ARRAY_EACH (each, host->columns) {
		if (!is_shown[(*each)->id])
			continue;
		ARRAY_ADD(*shown, *each);
		map_set(&paths, (*each)->path, 0);
		shown->values += (size_t)min64((int64_t)(*each)->values.count, (int64_t)host->rows);
	}
	ARRAY_EACH (trial, summary->counted.trials) {
		const struct host *other = trial_find_host(*trial, host);

		if (!other || other == host)
			continue;
		choose_of_host(summary, other, is_shown);
		add_stand_ins(dataset, shown, host, other, is_shown, &paths);
	}
	map_free(&paths);
	if (host->programs.count > PROGRAMS_SHOWN)
		omissions_say(&dataset->notes, OMISSION_NOTE, "",
			      "of the %zu programs in %s, only the busiest have columns",
			      host->programs.count, host->path);
}

struct shown shown_choose(struct dataset *dataset, const struct case_summary *summary,
			  bool *is_shown)
{
	struct shown shown = {0};

	ARRAY_EACH (host, summary->middle.trial->hosts)
		add_host(dataset, &shown, summary, *host, is_shown);
	return shown;
}

void shown_free(struct shown *shown)
{
	ARRAY_EACH (column, shown->stand_ins)
		column_free(*column);
	FREE_ALL(shown->at, shown->stand_ins.at);
}
