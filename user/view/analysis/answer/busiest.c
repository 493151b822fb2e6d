#include "view/analysis/answer/busiest.h"

#include "base/text.h"
#include "view/analysis/phases.h"
#include "view/analysis/programs.h"
#include "view/analysis/quantity.h"

#define LEADERS_EACH 8
/* Every process loses its last moments, so a smaller share is not worth a note. */
#define UNSEEN_SHARE_LEAST 0.2

/* For ranking programs, these amounts weigh the same: one CPU second, and so many bytes. */
static const double weights[RESOURCES] = {1, 1e9, 1e8, 1e8};

struct use {
	const char *name;
	size_t processes;
	double amounts[RESOURCES];
	bool leads;
};

struct uses {
	ARRAY_MEMBERS(struct use);
};

const char *resource_key(enum resource resource)
{
	static const char *const keys[] = {"cpu_s", "max_rss_bytes", "read_bytes", "write_bytes"};

	return keys[resource];
}

static void add_program(const struct analysis *analysis, const struct analysis_run *run,
			const struct program *program, size_t index, struct uses *phases)
{
	for (size_t phase = 0; phase <= analysis->shown.count; phase++) {
		struct use *use = ARRAY_REACH(phases[phase], index);

		use->name = program->name;
		use->processes += program->processes;
	}
	for (enum resource resource = 0; resource < RESOURCES; resource++) {
		AUTO_OPENED struct opened opened = {0};

		if (!program->used[resource])
			continue;
		opened = series_open(run, program->used[resource]);
		for (size_t phase = 0; phase <= analysis->shown.count; phase++) {
			double *amount = &phases[phase].at[index].amounts[resource];
			double more = program_use_of(&opened,
						     phase_extent(run, phase < analysis->shown.count
									       ? (int)phase
									       : PHASE_WORKING));

			*amount =
				resource == RESOURCE_MEMORY ? fmax(*amount, more) : *amount + more;
		}
	}
}

/* By one resource, or with RESOURCES by all. */
static double weigh(const struct use *use, enum resource by)
{
	double weight = 0;

	for (enum resource resource = 0; resource < RESOURCES; resource++)
		if (by == resource || by == RESOURCES)
			weight += use->amounts[resource] / weights[resource];
	return weight;
}

static int by_weight(const void *a, const void *b, void *resource)
{
	const struct use *one = a, *other = b;
	double excess =
		weigh(other, *(enum resource *)resource) - weigh(one, *(enum resource *)resource);

	return excess != 0 ? (excess > 0) - (excess < 0) : strcmp(one->name, other->name);
}

static json_t *leaders_json(struct uses *uses, const bool *is_known)
{
	json_t *json = json_array();

	for (enum resource by = 0; by <= RESOURCES && uses->count > 0; by++) {
		qsort_r(uses->at, uses->count, sizeof(*uses->at), by_weight, &by);
		for (size_t i = 0; i < uses->count && i < LEADERS_EACH; i++)
			uses->at[i].leads |= weigh(&uses->at[i], by) > 0;
	}
	ARRAY_EACH (use, *uses) {
		json_t *one;

		if (!use->leads)
			continue;
		one = json_pack("{so sI}", "name", text_json(use->name), "processes",
				(json_int_t)use->processes);
		for (enum resource resource = 0; resource < RESOURCES; resource++)
			json_object_set_new(one, resource_key(resource),
					    number_json(!is_known[resource] ? NAN
							: resource == RESOURCE_CPU
								? use->amounts[resource]
								: round(use->amounts[resource])));
		json_array_append_new(json, one);
	}
	return json;
}

json_t *busiest_programs(const struct analysis *analysis, size_t side, double *seen_cpu_s)
{
	AUTO_FREE struct uses *phases = xcalloc(analysis->shown.count + 1, sizeof(*phases));
	bool is_known[RESOURCES] = {0};
	json_t *json = json_array();
	struct map places = {0};

	*seen_cpu_s = analysis->is_part ? NAN : 0;
	SIDE_EACH (run, analysis, side) {
		if (!run->has_resource[RESOURCE_CPU])
			*seen_cpu_s = NAN;
		for (enum resource resource = 0; resource < RESOURCES; resource++)
			is_known[resource] |= run->has_resource[resource];
		ARRAY_EACH (program, run->programs) {
			if (map_get(&places, program->name) < 0)
				map_set(&places, program->name, phases[0].count);
			add_program(analysis, run, program, (size_t)map_get(&places, program->name),
				    phases);
		}
	}
	ARRAY_EACH (use, phases[analysis->shown.count])
		*seen_cpu_s += use->amounts[RESOURCE_CPU];
	for (size_t phase = 0; phase <= analysis->shown.count; phase++) {
		json_array_append_new(json, leaders_json(&phases[phase], is_known));
		free(phases[phase].at);
	}
	map_free(&places);
	return json;
}

json_t *busiest_note_unseen(double cpu_s, double seen_cpu_s)
{
	AUTO_FREE char *note = NULL;
	double unseen_s = cpu_s - seen_cpu_s;

	if (!(unseen_s > UNSEEN_SHARE_LEAST * cpu_s))
		return NULL;
	note = xasprintf(
		"This list misses at least %s of the workload's CPU time, since a process is seen "
		"only if it is alive at a sample. A shorter --interval shows more.",
		quantity(unseen_s, "s").text);
	return text_json(note);
}
