#include "analysis/summary/summary.h"

#include "analysis/statistics/stats.h"
#include "dataset/edges.h"
#include "dataset/goal.h"
#include "dataset/phases.h"
#include "quantity/quantity.h"

/* A phase is brief if it is shorter than this share of a period. */
#define BRIEF_SHARE 0.5
/* Every process loses its last moments, so a smaller share is not worth a note. */
#define UNSEEN_SHARE_LEAST 0.2
#define STRANGERS_LEAST_S 0.1
#define OWN_COST_SHARE 0.005
/* A short run's first reports alone would pass that share. */
#define OWN_COST_LEAST_NS (5 * MS)

struct summing {
	struct dataset *dataset;
	const struct trial *trial;
	/* One for each of the dataset's phases, and then the workload's time. */
	struct phase_summary *phases;
	size_t count;
};

static int phase_at(const struct summing *summing, size_t index)
{
	return index + 1 < summing->count ? (int)index : PHASE_WORKING;
}

/* Over several hosts, the one that spent longest in the phase represents it. */
static struct phase_summary start_phase(const struct summing *summing, int phase)
{
	const struct host *host = summing->trial->hosts.at[0];
	const struct extent *extent;

	ARRAY_EACH (each, summing->trial->hosts)
		if (extent_seconds(phase_extent(*each, phase)) >
		    extent_seconds(phase_extent(host, phase)))
			host = *each;
	extent = phase_extent(host, phase);
	return (struct phase_summary){
		phase_name(summing->dataset, host, phase),
		extent_seconds(extent),
		extent->count > 0 ? seconds_of(extent->at[0].begin_ns + host->shift_ns) : NAN,
		extent->count,
		.is_brief = extent_seconds(extent) < BRIEF_SHARE * seconds_of(host->period_ns),
		.path = path_in(summing->dataset, host, phase)};
}

static void add_energy(const struct summing *summing, const struct column *column)
{
	AUTO_SERIES struct series series = series_open(column);
	const char *name = KEPT_TEXT(summing->dataset, "%s%s", series.host->prefix, column->path);

	for (size_t i = 0; i < summing->count; i++) {
		struct stats stats =
			stats_over(&series, phase_extent(series.host, phase_at(summing, i)), NULL);

		if (!isnan(stats.joules))
			ARRAY_ADD(summing->phases[i].energies,
				  {name, stats.joules, stats.is_partial, stats.is_blend});
	}
}

/* The sums of a chart's points, over the hosts; the last is of the whole phase. */
struct chart_sums {
	double sums[CHART_POINTS + 1], counts[CHART_POINTS + 1];
	size_t points;
	bool is_blend;
};

/* A row that edges cut counts by those of its parts that lie inside. */
static double value_inside(const struct series *series, size_t row, const struct extent *extent,
			   const double *values)
{
	const struct host *host = series->host;
	double sum = 0, weight = 0;

	for (size_t i = part_after(host, row_stretch(host, row).begin_ns);
	     series->parts && i < host->parts.count && host->parts.at[i].row == row; i++) {
		const struct piece *part = &series->parts[i];
		double inside = (double)extent_overlap_ns(extent, part->begin_ns, part->end_ns);

		sum += inside * (isnan(part->value) ? values[row] : part->value);
		weight += inside;
	}
	return weight > 0 ? sum / weight : values[row];
}

static void add_to_chart(struct chart_sums *chart, const struct series *series,
			 const double *values, const struct extent *extent)
{
	struct row_list rows = extent_rows(series->host, extent, 0.5);
	struct stats stats = stats_over(series, extent, NULL);

	chart->is_blend |= stats.is_blend;
	if (rows.count == 0)
		rows = extent_rows(series->host, extent, 0);
	chart->points = chart->points ?: rows.count < CHART_POINTS ? rows.count : CHART_POINTS;
	for (size_t i = 0; i <= rows.count; i++) {
		size_t point = i < rows.count ? i * chart->points / rows.count : CHART_POINTS;
		double value = i < rows.count ? value_inside(series, rows.at[i], extent, values)
					      : stats.level;

		chart->sums[point] += isnan(value) ? 0 : value;
		chart->counts[point] += !isnan(value);
	}
	free(rows.at);
}

static void add_charts(const struct summing *summing, const char *label, const char *path,
		       double least, bool is_rare)
{
	AUTO_FREE struct chart_sums *all = xcalloc(summing->count, sizeof(*all));
	struct chart chart = {label, .least = least};

	ARRAY_EACH (host, summing->trial->hosts) {
		const struct column *column = host_find_column(*host, path);
		AUTO_FREE double *values = column ? column_by_row(column) : NULL;
		AUTO_SERIES struct series series =
			column ? series_open(column) : (struct series){0};

		if (!column)
			continue;
		chart.column = column->path;
		chart.unit = dataset_keep(summing->dataset, column_level_unit(column));
		for (size_t i = 0; i < summing->count; i++)
			add_to_chart(&all[i], &series, values,
				     phase_extent(*host, phase_at(summing, i)));
	}
	for (size_t i = 0; i < summing->count; i++) {
		chart.mean = all[i].sums[CHART_POINTS] / all[i].counts[CHART_POINTS];
		chart.is_blend = all[i].is_blend;
		for (chart.count = 0; chart.count < all[i].points; chart.count++)
			chart.points[chart.count] =
				all[i].sums[chart.count] / all[i].counts[chart.count];
		if (all[i].counts[CHART_POINTS] > 0 && !(is_rare && chart.mean < least))
			ARRAY_ADD(summing->phases[i].charts, chart);
	}
}

static void sum_up_phases(struct summary *summary, const struct rulebook *rules,
			  const struct program_uses *programs)
{
	struct dataset *dataset = summary->dataset;
	AUTO_FREE struct phase_summary *phases =
		xcalloc(dataset->phases.count + 1, sizeof(*phases));
	struct summing summing = {dataset, summary->trial, phases, dataset->phases.count + 1};

	for (size_t i = 0; i < summing.count; i++) {
		phases[i] = start_phase(&summing, phase_at(&summing, i));
		phases[i].programs = programs[i];
		phases[i].functions =
			i + 1 < summing.count ? summary->hot.phases[i] : summary->hot.all;
	}
	ARRAY_EACH (host, summary->trial->hosts)
		ARRAY_EACH (column, (*host)->columns)
			if ((*column)->watts > 0)
				add_energy(&summing, *column);
	add_charts(&summing, dataset->goal.column, dataset->goal.column, 0, false);
	ARRAY_EACH (measure, rules->measures)
		if (measure->chart)
			add_charts(&summing, measure->chart, measure->name, measure->least,
				   measure->is_rare);
	for (size_t i = 0; i < summing.count; i++) {
		dataset_keep(dataset, phases[i].energies.at);
		dataset_keep(dataset, phases[i].charts.at);
		if (i + 1 < summing.count ? phases[i].times > 0
					  : summary->phases.count == 0 &&
						    !summary->trial->hosts.at[0]->has_no_rows)
			ARRAY_ADD(summary->phases, phases[i]);
	}
	summary->working = phases[summing.count - 1];
	dataset_keep(dataset, summary->phases.at);
}

static void list_results(struct summary *summary, int rank)
{
	ARRAY_EACH (host, summary->trial->hosts) {
		const struct result *goal = host_find_result(*host, summary->dataset->goal.column);

		ARRAY_EACH (collector, (*host)->collectors)
			ARRAY_EACH (result, (*collector)->results)
				if ((result == goal ? 0 : result->more_is_better ? 1 : 2) == rank)
					ARRAY_ADD(summary->results,
						  {KEPT_TEXT(summary->dataset, "%s%s",
							     (*host)->prefix, result->path),
						   result->unit, result->value});
	}
}

static const char *note_own_cost(const struct summary *summary)
{
	double most = 0;

	ARRAY_EACH (host, summary->trial->hosts) {
		const struct accounts *accounts = &(*host)->accounts;

		if (accounts->cost_ns > OWN_COST_LEAST_NS)
			most = fmax(most, (double)accounts->cost_ns /
						  (double)(accounts->end_ns - accounts->begin_ns) /
						  (*host)->cpus);
	}
	return most > OWN_COST_SHARE ? KEPT_TEXT(summary->dataset,
						 "Following every wait took about %.1f%% of the "
						 "CPUs' time; --tasks never does without that.",
						 100 * most)
				     : NULL;
}

static const char *why_no_path(const struct summary *summary)
{
	const struct host *host = summary->trial->hosts.at[0];

	return host_has_workload(host) && summary->working.path.seconds == 0
		       ? json_string_value(json_object_get(host->manifest, "no_tasks"))
		       : NULL;
}

/* Strangers may have used any of the CPU time that was seen, so it proves nothing when they are
 * busy. */
static const char *note_on_programs(const struct summary *summary, double seen_cpu_s)
{
	double cpu_s = summary->cost.figures[COST_CPU];
	struct buffer note = {0};
	size_t with_io = 0;

	if (cpu_s - seen_cpu_s > UNSEEN_SHARE_LEAST * cpu_s)
		buffer_printf(
			&note,
			"This list misses at least %s of the workload's CPU time, since a process "
			"is seen only if it is alive at a sample. A shorter --interval shows more.",
			quantity(cpu_s - seen_cpu_s, "s").text);
	else if (seen_cpu_s - cpu_s > UNSEEN_SHARE_LEAST * cpu_s + STRANGERS_LEAST_S)
		buffer_add_text(
			&note,
			"This list has other processes too, and may miss the workload's short "
			"ones, since a process is seen only if it is alive at a sample.");
	ARRAY_EACH (use, summary->working.programs)
		with_io += !use->is_accounted &&
			   use->amounts[RESOURCE_READ] + use->amounts[RESOURCE_WRITE] > 0;
	if (with_io > 1)
		buffer_printf(&note,
			      "%sLinux adds a finished child's I/O to its parent's, so one line "
			      "may repeat another's.",
			      note.size > 0 ? " " : "");
	return note.size > 0 ? dataset_keep(summary->dataset, buffer_take(&note)) : NULL;
}

static const char *why_no_findings(const struct summary *summary)
{
	const struct trial *trial = summary->trial;
	bool has_measures = false, has_whole_row = false;

	if (summary->working.path.seconds > 0)
		return "No one thing held it back.";
	ARRAY_EACH (host, trial->hosts) {
		struct row_list rows = extent_rows(*host, &(*host)->working, FINDING_ROW_SHARE);

		ARRAY_EACH (column, (*host)->columns) {
			has_measures |= (*column)->role == COLUMN_MEASURE;
			has_whole_row |= (*column)->role == COLUMN_MEASURE && rows.count > 0;
		}
		free(rows.at);
	}
	return has_whole_row ? "Nothing that was recorded of the machine held it back."
	       : has_measures
		       ? "It was too short to tell what held it back; try a shorter --interval."
		       : "These collectors can't tell what held it back; add procfs, or vmstat and "
			 "iostat.";
}

struct summary summary_of_trial(struct dataset *dataset, const struct rulebook *rules,
				const struct trial *trial)
{
	struct summary summary = {dataset, trial, cost_of_trial(dataset, trial),
				  cost_of_servers(dataset, trial),
				  .trust = trust_of_trials(dataset, &trial, 1)};
	double seen_cpu_s;

	for (int rank = 0; rank < 3; rank++)
		list_results(&summary, rank);
	dataset_keep(dataset, summary.results.at);
	summary.hot = functions_find(dataset, trial, true);
	sum_up_phases(&summary, rules, busiest_programs(dataset, trial, &seen_cpu_s));
	summary.programs_note = note_on_programs(&summary, seen_cpu_s);
	summary.own_cost = note_own_cost(&summary);
	summary.no_path = why_no_path(&summary);
	ARRAY_EACH (host, trial->hosts)
		findings_find(dataset, rules, *host, &summary.findings);
	dataset_keep(dataset, summary.findings.at);
	summary.no_findings = summary.findings.count == 0 ? why_no_findings(&summary) : NULL;
	return summary;
}
