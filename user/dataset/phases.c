#include "dataset/phases.h"

#include <assert.h>

#include "base/number.h"
#include "dataset/edges.h"

/* A short row needs this much, as well as its share: ten steps of /proc/stat. */
#define TELLING_NS (100 * MS)

static int64_t last_row_ns(const struct host *host)
{
	return row_stretch(host, host->rows - 1).end_ns;
}

static int64_t first_window_ns(const struct host *host)
{
	return row_stretch(host, 0).begin_ns;
}

static bool has_spans(const struct host *host)
{
	ARRAY_EACH (mark, host->marks)
		if (mark->path)
			return true;
	return false;
}

/* The first host of the trial that marks spans, or NULL. */
static const struct host *find_marker(const struct trial *trial)
{
	ARRAY_EACH (host, trial->hosts) {
		assert(*host);
		if (has_spans(*host))
			return *host;
	}
	return NULL;
}

/* Where no host marks a span, the workload is a phase itself, between the baselines. */
static void name_workload(struct host *host)
{
	static const char *const names[] = {"before", "workload", "after"};
	const json_t *config = json_object_get(host->manifest, "config");
	int64_t edges[] = {host->origin_ns + first_window_ns(host), host->workload.begin_ns,
			   host->workload.end_ns, host->origin_ns + last_row_ns(host)};

	/* The row that ends as the workload starts is no baseline that was asked for. */
	for (int part = 0; part < 3; part++)
		if (part == 1 || (edges[part + 1] - edges[part] > host->period_ns / 2 &&
				  json_object_get(config, names[part])))
			ARRAY_ADD(host->marks,
				  {xstrdup(names[part]), xstrdup(names[part]),
				   .begin_ns = edges[part], .end_ns = edges[part + 1]});
}

struct candidate {
	int phase;
	double length_ns;
	size_t trial; /* where it first appears */
	int64_t first_ns;
	const char *path;
};

struct candidates {
	ARRAY_MEMBERS(struct candidate);
	struct map places;
};

static int by_length(const void *a, const void *b)
{
	const struct candidate *one = a, *other = b;

	if (one->length_ns != other->length_ns)
		return one->length_ns > other->length_ns ? -1 : 1;
	return one->phase - other->phase;
}

static int by_appearance(const void *a, const void *b)
{
	const struct candidate *one = a, *other = b;

	if (one->trial != other->trial)
		return one->trial < other->trial ? -1 : 1;
	if (one->first_ns != other->first_ns)
		return one->first_ns < other->first_ns ? -1 : 1;
	return (strlen(one->path) > strlen(other->path)) -
	       (strlen(one->path) < strlen(other->path));
}

/* For now, a mark's phase is the index of its candidate. */
static void weigh(struct host *host, size_t trial, struct candidates *candidates)
{
	ARRAY_EACH (mark, host->marks) {
		int64_t first_ns = mark->begin_ns - host->origin_ns + host->shift_ns;
		struct candidate *candidate;

		mark->phase = mark->path ? (int)map_place(&candidates->places, mark->path,
							  candidates->count)
					 : NO_PHASE;
		if (mark->phase == NO_PHASE)
			continue;
		if ((size_t)mark->phase == candidates->count)
			ARRAY_ADD(*candidates, {mark->phase, 0, trial, first_ns, mark->path});
		candidate = &candidates->at[mark->phase];
		candidate->length_ns += (double)(mark->end_ns - mark->begin_ns) + 1;
		if (trial == candidate->trial)
			candidate->first_ns = min64(candidate->first_ns, first_ns);
	}
}

static void choose_phases(struct dataset *dataset)
{
	struct candidates candidates = {0};
	AUTO_FREE int *places = NULL;

	ARRAY_EACH (trial, dataset->trials)
		ARRAY_EACH (host, (*trial)->hosts)
			weigh(*host, (size_t)(trial - dataset->trials.at), &candidates);
	places = xcalloc(candidates.count + 1, sizeof(*places));
	ARRAY_SORT(candidates, by_length);
	if (candidates.count > PHASES_MAX) {
		omissions_say(&dataset->notes, OMISSION_NOTE, "",
			      "only the %d longest of %zu phases have statistics", PHASES_MAX,
			      candidates.count);
		candidates.count = PHASES_MAX;
	}
	ARRAY_SORT(candidates, by_appearance);
	ARRAY_EACH (candidate, candidates) {
		ARRAY_ADD(dataset->phases, candidate->path);
		places[candidate->phase] = (int)dataset->phases.count;
	}
	ARRAY_EACH (host, dataset->hosts)
		ARRAY_EACH (mark, (*host)->marks)
			mark->phase = mark->phase == NO_PHASE ? NO_PHASE : places[mark->phase] - 1;
	map_free(&candidates.places);
	free(candidates.at);
}

/* What the rows don't reach stays in, so that a total over it is known to be incomplete. */
static void add_stretch(const struct dataset *dataset, const struct host *host,
			struct extent *extent, const struct mark *mark, int64_t origin_ns)
{
	struct stretch stretch = {mark->begin_ns - origin_ns, mark->end_ns - origin_ns};

	if (dataset->is_part)
		stretch.begin_ns = max64(stretch.begin_ns, first_window_ns(host));
	if (dataset->is_part || mark->never_ended)
		stretch.end_ns = min64(stretch.end_ns, last_row_ns(host));
	if (stretch.end_ns >= stretch.begin_ns)
		ARRAY_ADD(*extent, stretch);
}

static int by_begin(const void *a, const void *b)
{
	const struct stretch *one = a, *other = b;

	return (one->begin_ns > other->begin_ns) - (one->begin_ns < other->begin_ns);
}

void extent_merge(struct extent *extent)
{
	size_t last = 0;

	if (extent->count == 0)
		return;
	ARRAY_SORT(*extent, by_begin);
	for (size_t i = 1; i < extent->count; i++) {
		if (extent->at[i].begin_ns < extent->at[last].end_ns)
			extent->at[last].end_ns =
				max64(extent->at[last].end_ns, extent->at[i].end_ns);
		else
			extent->at[++last] = extent->at[i];
	}
	extent->count = last + 1;
}

/* Often one rank marks the phases for a whole job. */
static void find_extents(struct dataset *dataset, struct host *host)
{
	const struct host *marker = has_spans(host) ? host : find_marker(host->trial) ?: host;

	edges_cut_rows(host);
	ARRAY_ADD(host->whole, {first_window_ns(host), last_row_ns(host)});
	if (host_has_workload(host))
		add_stretch(dataset, host, &host->working,
			    &(struct mark){.begin_ns = host->workload.begin_ns,
					   .end_ns = host->workload.end_ns},
			    host->origin_ns);
	else
		ARRAY_ADD(host->working, host->whole.at[0]);
	host->phases =
		dataset_keep(dataset, xcalloc(dataset->phases.count + 1, sizeof(*host->phases)));
	ARRAY_EACH (mark, marker->marks)
		if (mark->phase != NO_PHASE)
			add_stretch(dataset, host, &host->phases[mark->phase], mark,
				    marker->origin_ns - marker->shift_ns + host->shift_ns);
	for (size_t i = 0; i < dataset->phases.count; i++) {
		extent_merge(&host->phases[i]);
		dataset_keep(dataset, host->phases[i].at);
	}
}

void phases_find(struct dataset *dataset)
{
	ARRAY_EACH (trial, dataset->trials) {
		if (find_marker(*trial))
			continue;
		ARRAY_EACH (host, (*trial)->hosts)
			if (host_has_workload(*host))
				name_workload(*host);
	}
	choose_phases(dataset);
	ARRAY_EACH (host, dataset->hosts)
		find_extents(dataset, *host);
}

const struct extent *phase_extent(const struct host *host, int phase)
{
	return phase == PHASE_WHOLE     ? &host->whole
	       : phase == PHASE_WORKING ? &host->working
					: &host->phases[phase];
}

const char *phase_name(const struct dataset *dataset, const struct host *host, int phase)
{
	if (phase >= 0)
		return dataset->phases.at[phase];
	return phase == PHASE_WORKING && host_has_workload(host) ? "workload" : "all";
}

double extent_seconds(const struct extent *extent)
{
	double seconds = 0;

	ARRAY_EACH (stretch, *extent)
		seconds += seconds_of(stretch->end_ns - stretch->begin_ns);
	return seconds;
}

int64_t extent_overlap_ns(const struct extent *extent, int64_t begin_ns, int64_t end_ns)
{
	size_t low = FIRST_WHERE(i, extent->count, extent->at[i].end_ns > begin_ns);
	int64_t inside_ns = 0;

	for (; low < extent->count && extent->at[low].begin_ns < end_ns; low++)
		inside_ns += min64(end_ns, extent->at[low].end_ns) -
			     max64(begin_ns, extent->at[low].begin_ns);
	return inside_ns;
}

size_t row_after(const struct host *host, int64_t elapsed_ns)
{
	return FIRST_WHERE(i, host->rows, host->elapsed_ns[i] > elapsed_ns);
}

struct row_list extent_rows(const struct host *host, const struct extent *extent,
			    double least_share)
{
	struct row_list rows = {0};

	ARRAY_EACH (stretch, *extent) {
		for (size_t row = row_after(host, stretch->begin_ns); row < host->rows; row++) {
			struct stretch own = row_stretch(host, row);
			int64_t inside_ns = stretch_overlap_ns(own, *stretch);
			int64_t length_ns = max64(own.end_ns - own.begin_ns,
						  min64(host->period_ns, TELLING_NS));

			if (inside_ns <= 0)
				break;
			if ((double)inside_ns >= least_share * (double)length_ns &&
			    (rows.count == 0 || rows.at[rows.count - 1] < row))
				ARRAY_ADD(rows, row);
		}
	}
	return rows;
}
