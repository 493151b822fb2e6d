#include "dataset/trials.h"

#include <libgen.h>

#include "base/log.h"
#include "base/number.h"
#include "base/units.h"
#include "quantity/quantity.h"
#include "read/table/hosts.h"

/* Over all the experiments of a dataset. */
#define PARAMS_MAX 1024

static int64_t last_row_ns(const struct host *host)
{
	return host->origin_wall_ns +
	       (host->rows > 0 ? sane_ns(host->elapsed_ns[host->rows - 1]) : 0);
}

/* Short runs that follow each other on one machine can share a barrier. The times sort as text. */
static bool precedes(const struct host *one, const struct host *other)
{
	return *member_text(one->manifest, "ended") &&
	       strcmp(member_text(one->manifest, "host"), member_text(other->manifest, "host")) ==
		       0 &&
	       strcmp(member_text(one->manifest, "ended"), member_text(other->manifest, "began")) <
		       0;
}

static bool overlap(const struct host *one, const struct host *other)
{
	return one->origin_wall_ns <= last_row_ns(other) &&
	       other->origin_wall_ns <= last_row_ns(one) && !precedes(one, other) &&
	       !precedes(other, one);
}

/* Adds all the hosts that are tied to the first, in the order in which they were named. */
static void gather(struct dataset *dataset, struct trial *trial, size_t first,
		   const struct source_case *const *sources)
{
	enum joining joining = dataset->options->saved.as ? JOIN_NONE : dataset->options->joining;
	struct host **hosts = dataset->hosts.at;

	hosts[first]->trial = trial;
	ARRAY_ADD(trial->hosts, hosts[first]);
	for (size_t i = 0;
	     i < trial->hosts.count && joining != JOIN_NONE && !sources[first]->is_planned; i++)
		for (size_t j = first + 1; j < dataset->hosts.count; j++)
			if (!hosts[j]->trial && !sources[j]->is_planned &&
			    (joining == JOIN_ALL || sources[j] == sources[first]) &&
			    overlap(trial->hosts.at[i], hosts[j]))
				(*ARRAY_ADD(trial->hosts, hosts[j]))->trial = trial;
	trial->hosts.count = 0;
	for (size_t i = first; i < dataset->hosts.count; i++)
		if (hosts[i]->trial == trial)
			ARRAY_ADD(trial->hosts, hosts[i]);
}

static struct joined_run *describe_hosts(const struct trial *trial)
{
	struct joined_run *runs = xcalloc(trial->hosts.count, sizeof(*runs));

	for (size_t i = 0; i < trial->hosts.count; i++) {
		const struct host *host = trial->hosts.at[i];
		double error_ns = member_number(host->manifest, "clock_error_ns");

		runs[i] = (struct joined_run){host->path,
					      host->name,
					      {0},
					      host->rows > 0 ? host->period_ns : 0,
					      host->offset_ns,
					      isnan(error_ns) ? -1 : (int64_t)error_ns};
		ARRAY_EACH (collector, host->collectors)
			strings_add(&runs[i].collectors, (*collector)->name);
	}
	return runs;
}

static int join_hosts(struct dataset *dataset, struct trial *trial)
{
	struct joined_run *runs = describe_hosts(trial);
	AUTO_STRINGS struct strings prefixes = {0};
	AUTO_OMISSIONS struct omissions clocks = {0};
	int error = hosts_check_barriers(runs, trial->hosts.count);
	int64_t first_ns = INT64_MAX;

	hosts_choose_prefixes(runs, trial->hosts.count, &prefixes);
	if (dataset->options->purpose == FOR_TABLE)
		hosts_tell_clocks(runs, trial->hosts.count, &clocks);
	omissions_merge(&dataset->notes, &clocks, NULL);
	hosts_free(runs, trial->hosts.count);
	ARRAY_EACH (host, trial->hosts)
		first_ns = min64(first_ns, (*host)->origin_wall_ns);
	for (size_t i = 0; i < trial->hosts.count; i++) {
		struct host *host = trial->hosts.at[i];
		size_t length = strlen(prefixes.items[i]);

		host->prefix = xstrdup(prefixes.items[i]);
		host->label = strpbrk(host->name, ".%") && length
				      ? xstrdup(host->name)
				      : xstrndup(host->prefix, length - (length > 0));
		host->shift_ns = host->origin_wall_ns - first_ns;
	}
	return error;
}

/* Joined runs that were named one by one go by their directory, or else by their number. */
static char *name_case(const struct trial *trial)
{
	const char *path = trial->hosts.at[0]->path;
	AUTO_FREE char *directory = xstrdup(path);

	if (trial->hosts.count == 1)
		return xstrdup(path);
	return strcmp(dirname(directory), ".") != 0 && !strstr(path, "://")
		       ? xstrdup(directory)
		       : xasprintf("%s and %zu more", path, trial->hosts.count - 1);
}

/* exp/on/3 is trial 3 of the case on, however it was named. */
static void label_trial(struct trial *trial, const struct source_case *source)
{
	AUTO_FREE char *whole =
		source->is_planned ? realpath(trial->hosts.at[0]->path, NULL) : NULL;

	if (whole && units_parse_integer(basename(whole), &trial->number) == 0) {
		trial->case_name = path_last_part(dirname(whole));
		trial->experiment = xstrdup(dirname(whole));
		return;
	}
	trial->case_name = path_last_part(trial->of->path);
	trial->number = (int64_t)trial->of->trials.count;
}

static void add_params(struct dataset *dataset, struct trial_case *of, json_t *params,
		       struct map *places, struct texts *names)
{
	const char *name;
	json_t *value;

	json_object_foreach (params, name, value) {
		size_t place;

		if (!json_is_string(value) || !trial_param_is_name(name) ||
		    names->count >= PARAMS_MAX)
			continue;
		place = map_place(places, name, names->count);
		if (place == names->count)
			ARRAY_ADD(*names, KEPT_TEXT(dataset, "%s", name));
		ARRAY_REACH(of->params, place)->value =
			KEPT_TEXT(dataset, "%s", json_string_value(value));
	}
}

/* The parameters and the design come from the plans of the experiments. */
static void read_plans(struct dataset *dataset)
{
	json_auto_t *plans = json_object();
	struct texts names = {0};
	struct map places = {0};

	ARRAY_EACH (each, dataset->cases) {
		const struct trial *first = (*each)->trials.at[0];
		json_t *plan = first->experiment ? json_object_get(plans, first->experiment) : NULL;
		double alpha;

		if (!plan && first->experiment) {
			plan = sources_load_plan(first->experiment) ?: json_null();
			if (!json_is_object(plan))
				log_line("can't read %s/" TRIAL_PLAN_FILE
					 ", so its parameters are missing, and no "
					 "interval allows for an early stop",
					 first->experiment);
			json_object_set_new_nocheck(plans, first->experiment, plan);
		}
		alpha = member_number(json_object_get(plan, "design"), "alpha");
		if (alpha > 0 && (dataset->alpha == 0 || alpha < dataset->alpha))
			dataset->alpha = alpha;
		add_params(dataset, *each,
			   json_object_get(json_object_get(plan, "params"), first->case_name),
			   &places, &names);
	}
	ARRAY_EACH (each, dataset->cases)
		for (size_t i = 0; i < names.count; i++)
			ARRAY_REACH((*each)->params, i)->name = names.at[i];
	map_free(&places);
	free(names.at);
}

int trials_find(struct dataset *dataset, const struct source_case *const *sources)
{
	/* With nothing else to compare them with, the runs of one directory are compared. */
	bool splits = dataset->options->joining == JOIN_NONE &&
		      sources[0] == sources[dataset->hosts.count - 1];
	const struct source_case *last = NULL;
	int error = 0;

	for (size_t i = 0; i < dataset->hosts.count && error == 0; i++) {
		struct trial *trial;

		if (dataset->hosts.at[i]->trial)
			continue;
		trial = *ARRAY_ADD(dataset->trials, xcalloc(1, sizeof(*trial)));
		gather(dataset, trial, i, sources);
		if (sources[i] != last || splits)
			(*ARRAY_ADD(dataset->cases, xcalloc(1, sizeof(struct trial_case))))->path =
				sources[i]->is_directory && !splits ? xstrdup(sources[i]->path)
								    : name_case(trial);
		last = sources[i];
		trial->of = dataset->cases.at[dataset->cases.count - 1];
		ARRAY_ADD(trial->of->trials, trial);
		label_trial(trial, sources[i]);
		dataset->has_trials |=
			dataset->trials.count > 1 || (last->is_planned && last->is_directory);
		error = join_hosts(dataset, trial);
	}
	read_plans(dataset);
	return error;
}

/* One host's rows, on their way into the trial's. */
struct line {
	struct host *host;
	double *fields[ROW_FIELDS];
	size_t next;
};

static int64_t next_barrier(const struct line *line)
{
	return line->next < line->host->rows
		       ? (union bits){.real = line->fields[ROW_BARRIER][line->next]}.integer
		       : INT64_MAX;
}

/* Returns the skew across the hosts that have the barrier. */
static double take_barrier(struct line *lines, size_t count, int64_t barrier, size_t place)
{
	double least_ns = NAN, most_ns = NAN, own_ns = 0;
	size_t present = 0;

	for (struct line *line = lines; line < lines + count; line++) {
		if (line->next == line->host->rows || next_barrier(line) != barrier)
			continue;
		least_ns = fmin(least_ns, line->fields[ROW_LEAST_ERROR_NS][line->next]);
		most_ns = fmax(most_ns, line->fields[ROW_MOST_ERROR_NS][line->next]);
		if (!(line->fields[ROW_SKEW_NS][line->next] <= own_ns) && !isnan(own_ns))
			own_ns = line->fields[ROW_SKEW_NS][line->next];
		line->host->places[line->next++] = (uint32_t)place;
		present++;
	}
	return present > 1 && most_ns - least_ns > own_ns ? most_ns - least_ns : own_ns;
}

void trial_line_up(struct trial *trial)
{
	static const enum row_field needed[] = {ROW_BARRIER, ROW_SKEW_NS, ROW_LEAST_ERROR_NS,
						ROW_MOST_ERROR_NS};
	size_t count = trial->hosts.count, left = 0;
	AUTO_FREE struct line *lines = xcalloc(count, sizeof(*lines));

	trial->skews_ns.store = &trial->hosts.at[0]->derived;
	trial->rows = count == 1 ? trial->hosts.at[0]->rows : 0;
	for (size_t i = 0; i < count && count > 1; i++) {
		struct host *host = lines[i].host = trial->hosts.at[i];

		host->places = xcalloc(host->rows + 1, sizeof(*host->places));
		for (size_t j = 0; j < COUNT_OF(needed); j++)
			lines[i].fields[needed[j]] =
				values_copy(&host->fields[needed[j]], host->rows);
		left += host->rows;
	}
	for (; left > 0; trial->rows++) {
		int64_t barrier = INT64_MAX;

		for (size_t i = 0; i < count; i++)
			barrier = min64(barrier, next_barrier(&lines[i]));
		values_add(&trial->skews_ns, take_barrier(lines, count, barrier, trial->rows));
		left = 0;
		for (size_t i = 0; i < count; i++)
			left += lines[i].host->rows - lines[i].next;
	}
	store_flush(trial->skews_ns.store);
	for (size_t i = 0; i < count * ROW_FIELDS; i++)
		free(lines[i / ROW_FIELDS].fields[i % ROW_FIELDS]);
}
