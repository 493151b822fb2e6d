#include "dataset/dataset.h"

#include <errno.h>

#include "base/log.h"
#include "base/proc.h"
#include "dataset/columns.h"
#include "dataset/devices.h"
#include "dataset/goal.h"
#include "dataset/load.h"
#include "dataset/phases.h"
#include "dataset/programs.h"
#include "dataset/trials.h"
#include "dataset/usage.h"

struct unread {
	const struct source_case *source;
	struct left_out left_out;
};

struct opening {
	struct dataset *dataset;
	ARRAY(const struct source_case *) sources; /* beside the dataset's hosts */
	ARRAY(struct unread) unread;
};

static bool needs_rows(const struct dataset *dataset)
{
	return dataset->options->purpose < FOR_TABLE;
}

/* A workload's cost, and the results in a benchmark's log, are known without any row. */
static int stand_in_for_rows(const struct dataset *dataset, struct host *host)
{
	bool has_results = host->collectors.count > 0 && host->collectors.at[0]->results.count > 0;

	if (dataset->is_part ||
	    (host_has_workload(host) ? dataset->options->purpose == FOR_PAGE : !has_results))
		return log_fail(-ENODATA, "%s has no rows%s", host->path,
				dataset->is_part ? " between --from and --to"
						 : ": its measured part had no barrier; lockstep "
						   "events shows what happened");
	host->has_no_rows = true;
	host->rows = 1;
	host->elapsed_ns[0] = 0;
	if (host_has_workload(host))
		host->period_ns = host->workload.end_ns - host->workload.begin_ns;
	return 0;
}

static int load_host(struct opening *opening, const struct source_case *source, const char *path)
{
	struct dataset *dataset = opening->dataset;
	struct host *host = host_new(path);
	int error = (dataset->options->saved.as ? load_log : load_run)(host, dataset->options);

	if (error == 0)
		host_settle(host);
	/* Only lockstep's own runs are aligned, and can be known to have ended in order. */
	if (dataset->options->saved.as) {
		host->outcome = (struct outcome){.status = NO_STATUS};
		host->tolerance_ns = 0;
	}
	if (error == 0 && host->rows == 0 && needs_rows(dataset))
		error = stand_in_for_rows(dataset, host);
	if (error == 0) {
		ARRAY_ADD(dataset->hosts, host);
		ARRAY_ADD(opening->sources, source);
		return 0;
	}
	ARRAY_ADD(opening->unread, {source,
				    {dataset_keep(dataset, xstrdup(path)),
				     error == -ENODATA ? "it has no rows" : "it can't be read"}});
	host_free(host);
	return error;
}

/* An interrupted trial, or a host that died at the start, must not cost the others. */
static int load_case(struct opening *opening, const struct source_case *source)
{
	size_t before = opening->sources.count;
	int error = 0;

	for (size_t i = 0; i < source->runs.count; i++)
		error = load_host(opening, source, source->runs.items[i]) ?: error;
	return opening->sources.count > before ? 0 : error;
}

/* Each goes to the case of the first host that came from its source. */
static void file_unread(const struct opening *opening)
{
	ARRAY_EACH (unread, opening->unread) {
		size_t host = 0;

		while (opening->sources.at[host] != unread->source)
			host++;
		ARRAY_ADD(opening->dataset->hosts.at[host]->trial->of->unread, unread->left_out);
	}
}

/* The wall clock may have been stepped back, so the last row in range is searched from the end. */
static size_t crop(const struct dataset_options *options, struct host *host, int64_t *untimed)
{
	AUTO_FREE union bits *times =
		(union bits *)values_copy(&host->fields[ROW_AT_NS], host->rows);
	size_t from = SIZE_MAX, until = 0;

	for (size_t row = 0; row < host->rows; row++) {
		int64_t elapsed_ns = host->elapsed_ns[row] < 0
					     ? NO_DURATION
					     : host->elapsed_ns[row] + host->shift_ns;
		int64_t at_ns = times[row].integer;

		if (!bound_can_judge(&options->earliest, elapsed_ns, at_ns) ||
		    !bound_can_judge(&options->latest, elapsed_ns, at_ns)) {
			++*untimed;
		} else if (bound_compare(&options->earliest, elapsed_ns, at_ns) >= 0 &&
			   bound_compare(&options->latest, elapsed_ns, at_ns) <= 0) {
			from = from < row ? from : row;
			until = row + 1;
		}
	}
	host_crop(host, until > 0 ? from : 0, until);
	return host->rows;
}

#define KEEP_IF(array, each, condition)                       \
	({                                                    \
		size_t kept = 0;                              \
		ARRAY_EACH (each, array)                      \
			if (condition)                        \
				(array).at[kept++] = *(each); \
		(array).count = kept;                         \
	})

static void free_trial(struct trial *trial)
{
	values_free(&trial->skews_ns);
	FREE_ALL(trial->case_name, trial->experiment, trial->hosts.at, trial);
}

/* Logs why, and fails, if that leaves a case with nothing. */
static int drop_hosts_without_rows(struct dataset *dataset)
{
	int error = 0;

	ARRAY_EACH (trial, dataset->trials)
		KEEP_IF((*trial)->hosts, host, (*host)->rows > 0);
	ARRAY_EACH (host, dataset->hosts)
		if ((*host)->rows == 0)
			ARRAY_ADD(
				(*host)->trial->of->unread,
				{dataset_keep(dataset, xstrdup((*host)->path)), "it has no rows"});
	ARRAY_EACH (each, dataset->cases) {
		KEEP_IF((*each)->trials, trial, (*trial)->hosts.count > 0);
		if ((*each)->trials.count == 0)
			error = log_fail(-ENODATA, "%s has no rows between --from and --to",
					 (*each)->path);
	}
	KEEP_IF(dataset->trials, trial, (*trial)->hosts.count > 0 || (free_trial(*trial), false));
	ARRAY_EACH (trial, dataset->trials) {
		(*trial)->failed = NULL;
		ARRAY_EACH (host, (*trial)->hosts)
			(*trial)->failed = (*trial)->failed
						   ?: (*host)->outcome.failure ? *host
									       : NULL;
	}
	KEEP_IF(dataset->hosts, host, (*host)->rows > 0 || (host_free(*host), false));
	return error;
}

static int choose_rows(struct dataset *dataset)
{
	int64_t seen = 0, untimed = 0, left = 0;

	ARRAY_EACH (host, dataset->hosts) {
		seen += (int64_t)(*host)->rows;
		left += (int64_t)(dataset->is_part ? crop(dataset->options, *host, &untimed)
						   : (*host)->rows);
	}
	if (needs_rows(dataset))
		return drop_hosts_without_rows(dataset);
	return left == 0 && dataset->options->purpose == FOR_TABLE
		       ? bound_tell_no_rows(seen, untimed)
		       : 0;
}

static int find_trials(struct dataset *dataset, const struct strings *sources)
{
	AUTO_SOURCES struct source_cases cases = {0};
	struct opening opening = {.dataset = dataset};
	int error = 0;

	sources_list(sources, &cases);
	dataset->lacks_case = cases.unrun > 0;
	omissions_count(&dataset->notes, OMISSION_DOUBT, "", (int64_t)cases.unrun, "case",
			"trials has made no run of it");
	ARRAY_EACH (source, cases)
		error = error ?: load_case(&opening, source);
	error = error ?: trials_find(dataset, opening.sources.at);
	if (error == 0)
		file_unread(&opening);
	FREE_ALL(opening.sources.at, opening.unread.at);
	return error;
}

int dataset_open(struct dataset *dataset, const struct strings *sources,
		 struct dataset_options *options)
{
	int error;

	*dataset = (struct dataset){options, .is_part = options->from || options->to};
	/* Each large run keeps a file open for each of its collectors. */
	proc_raise_file_limit();
	error = find_trials(dataset, sources);
	if (error < 0 || options->purpose > FOR_TABLE)
		return error;
	error = choose_rows(dataset);
	if (error < 0)
		return error;
	ARRAY_EACH (trial, dataset->trials)
		trial_line_up(*trial);
	error = dataset_choose_columns(dataset, options);
	if (error < 0 || !needs_rows(dataset))
		return error;
	phases_find(dataset);
	ARRAY_EACH (host, dataset->hosts) {
		if (options->saved.as)
			log_tell_page_size(*host);
		usage_find(dataset, *host);
		programs_find(*host);
	}
	goal_choose(dataset);
	return 0;
}

void dataset_number_columns(struct dataset *dataset)
{
	ARRAY_EACH (host, dataset->hosts)
		ARRAY_EACH (column, (*host)->columns)
			(*column)->id = dataset->column_count++;
}

void *dataset_keep(struct dataset *dataset, void *memory)
{
	return memory ? *ARRAY_ADD(dataset->kept, memory) : NULL;
}

void host_tell(const struct host *host, struct omissions *omissions)
{
	omissions_merge(omissions, &host->omissions, NULL);
	ARRAY_EACH (collector, host->collectors)
		if ((*collector)->is_chosen || host->columns.count == 0)
			omissions_merge(omissions, &(*collector)->omissions, NULL);
}

void dataset_tell(const struct dataset *dataset, struct omissions *omissions, bool names_runs)
{
	AUTO_OMISSIONS struct omissions probe = {0}, everywhere = {0};

	omissions_say(&probe, OMISSION_NOTE, "", "true of each run");
	ARRAY_EACH (host, dataset->hosts) {
		AUTO_OMISSIONS struct omissions own = {0};

		omissions_merge(&everywhere, &probe, (*host)->path);
		host_tell(*host, &own);
		omissions_merge(omissions, &own,
				names_runs || dataset->hosts.count > 1 ? (*host)->path : NULL);
	}
	ARRAY_EACH (omission, *omissions) {
		if (dataset->hosts.count > 2 && everywhere.at &&
		    strcmp(omission->runs, everywhere.at->runs) == 0) {
			free(omission->runs);
			omission->runs = xstrdup("every run");
		}
	}
	omissions_merge(omissions, &dataset->notes, NULL);
}

bool dataset_has_errors(const struct dataset *dataset)
{
	ARRAY_EACH (host, dataset->hosts)
		if ((*host)->error < 0 || (*host)->trial->of->unread.count > 0)
			return true;
	return false;
}

void dataset_free(struct dataset *dataset)
{
	ARRAY_EACH (trial, dataset->trials)
		free_trial(*trial);
	ARRAY_EACH (host, dataset->hosts)
		host_free(*host);
	ARRAY_EACH (each, dataset->cases)
		FREE_ALL((*each)->path, (*each)->trials.at, (*each)->unread.at, (*each)->params.at,
			 *each);
	ARRAY_EACH (memory, dataset->kept)
		free(*memory);
	omissions_free(&dataset->notes);
	map_free(&dataset->function_places);
	FREE_ALL(dataset->cases.at, dataset->trials.at, dataset->hosts.at, dataset->phases.at,
		 dataset->goals.at, dataset->functions.at, dataset->kept.at);
}
