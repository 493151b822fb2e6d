#include "view/analysis/findings/findings.h"

#include "base/number.h"
#include "base/text.h"
#include "view/analysis/findings/dips.h"
#include "view/analysis/findings/finding.h"
#include "view/analysis/findings/measures.h"
#include "view/analysis/findings/names.h"
#include "view/analysis/phases.h"
#include "view/analysis/programs.h"
#include "view/analysis/quantity.h"

#define PEERS "peers."
#define EVIDENCE_MOST 6
/* A process is named as the busiest only if it has this share of what all used. */
#define CULPRIT_SHARE 0.3
/* If unseen children did this share of the I/O, the busiest may have done more than it shows. */
#define UNSEEN_SHARE 0.1

/* One rule, tried on one phase. */
struct trial {
	struct names *names;
	const struct finding_rule *rule;
	int phase;
	struct extent held; /* the time in which its condition was true */
};

/* A name's mean over some time. `extent` is the phase's, or a part of it. */
static double mean_of(const struct names *names, const char *name, int phase,
		      const struct extent *extent)
{
	const struct series *series = names_series(names, name);

	if (series) {
		AUTO_OPENED struct opened opened = series_open(names->run, series);

		return stats_over(&opened, extent, NULL).level;
	}
	if (strcmp(name, "duration_s") == 0) {
		double seconds = extent_seconds(phase_extent(names->run, phase));

		return seconds != 0 ? seconds : NAN;
	}
	return names_constant(names, name);
}

static double median_of_peers(const struct names *names, const char *name, int phase)
{
	struct numbers means = {0};
	double median;

	SIDE_EACH (run, names->analysis, names->run->side) {
		struct names peer = {names->analysis, run, .goal = names->goal};
		double mean = run == names->run
				      ? NAN
				      : mean_of(&peer, name, phase, phase_extent(run, phase));

		if (!isnan(mean))
			ARRAY_ADD(means, mean);
	}
	median = means.count > 0 ? numbers_percentile(&means, 50) : NAN;
	free(means.at);
	return median;
}

static double value_over(const struct trial *trial, const char *name, const struct extent *extent)
{
	return text_starts_with(name, PEERS)
		       ? median_of_peers(trial->names, name + strlen(PEERS), trial->phase)
		       : mean_of(trial->names, name, trial->phase, extent);
}

static struct value get_overall(void *context, const char *name)
{
	const struct trial *trial = context;

	return value_real(value_over(trial, name, phase_extent(trial->names->run, trial->phase)));
}

/* Fills in `held`. Returns the share of the phase's rows, or 0 if that is not enough. */
static double try_rows(struct trial *trial, const double *holds)
{
	const struct analysis_run *run = trial->names->run;
	struct row_list rows = extent_rows(run, phase_extent(run, trial->phase), FINDING_ROW_SHARE);
	int64_t longest_ns = 0;
	double count = 0, share;

	ARRAY_EACH (row, rows) {
		int64_t end_ns = run->rows.at[*row].elapsed_ns;
		struct stretch *last =
			trial->held.count > 0 ? &trial->held.at[trial->held.count - 1] : NULL;

		if (!(holds[*row] > 0))
			continue;
		if (!last || end_ns - last->end_ns > run->period_ns * 3 / 2)
			last = ARRAY_ADD(trial->held, {.begin_ns = end_ns - run->period_ns});
		last->end_ns = end_ns;
		longest_ns = max64(longest_ns, end_ns - last->begin_ns);
		count++;
	}
	share = count > 0 ? count / (double)rows.count : 0;
	free(rows.at);
	return 100 * share >= (double)trial->rule->share || longest_ns >= trial->rule->lasting_ns
		       ? share
		       : 0;
}

/* The instance that was most often the greatest in that time, or NULL. */
static const char *leader_of(const struct analysis_run *run, const struct measured *measured,
			     const struct extent *extent)
{
	AUTO_FREE double *leaders = values_read(&measured->leaders);
	AUTO_FREE size_t *counts = xcalloc(measured->instances.count + 1, sizeof(*counts));
	struct row_list rows = extent_rows(run, extent, 0.5);
	size_t best = 0;

	for (size_t i = 0; measured->instances.count > 0 && i < rows.count; i++)
		if (++counts[(size_t)leaders[rows.at[i]]] > counts[best])
			best = (size_t)leaders[rows.at[i]];
	free(rows.at);
	return measured->instances.count > 0 ? measured->instances.items[best] : NULL;
}

static void add_evidence(const struct trial *trial, const char *name, json_t *finding)
{
	bool is_of_peers = text_starts_with(name, PEERS);
	const char *bare = is_of_peers ? name + strlen(PEERS) : name;
	const struct series *series = names_series(trial->names, bare);
	const struct measured *measured = measures_get(trial->names->run, bare);
	bool is_duration = strcmp(bare, "duration_s") == 0;
	AUTO_FREE char *unit = series ? series_level_unit(series) : xstrdup(is_duration ? "s" : "");
	struct evidence evidence = {series && !is_of_peers ? series->path : name, bare,
				    value_over(trial, name, &trial->held), .unit = unit};

	if (is_of_peers)
		evidence.label = "the others' median";
	else if (measured)
		evidence.label = measured->measure->about;
	else if (series || is_duration)
		evidence.label = series ? series->path : "it took";
	if (measured && !is_of_peers)
		evidence.instance = leader_of(trial->names->run, measured, &trial->held);
	/* A built-in rule lists every sign of its bottleneck, so leave out those that are zero. */
	if (evidence.value != 0 || trial->rule->origin)
		finding_add_evidence(finding, evidence);
}

/* A rule that names no evidence shows what its conditions name. */
static void add_names_as_evidence(const struct trial *trial, const struct expr *expr,
				  json_t *finding)
{
	AUTO_STRINGS struct strings shown = {0};
	const struct expr_use *use;

	for (size_t i = 0; expr && (use = expr_use(expr, i)); i++) {
		for (size_t j = 0; use->is_glob && j < trial->names->run->series.count; j++)
			if (names_glob_matches(use, trial->names->run->series.at[j]))
				strings_add(&shown, trial->names->run->series.at[j]->path);
		if (!use->is_glob && strings_find(&shown, use->name) < 0)
			strings_add(&shown, use->name);
	}
	for (size_t i = 0; i < shown.count && i < EVIDENCE_MOST; i++)
		add_evidence(trial, shown.items[i], finding);
}

static void add_culprit(const struct trial *trial, json_t *finding)
{
	static const enum resource resources[][2] = {
		[CULPRIT_CPU] = {RESOURCE_CPU, RESOURCE_CPU},
		[CULPRIT_MEMORY] = {RESOURCE_MEMORY, RESOURCE_MEMORY},
		[CULPRIT_DISK] = {RESOURCE_READ, RESOURCE_WRITE},
	};
	const enum resource *range = resources[trial->rule->culprit];
	const struct series *busiest = NULL;
	double most = 0, all = 0, unseen = 0;

	ARRAY_EACH (program, trial->names->run->programs) {
		for (enum resource resource = range[0]; resource <= range[1]; resource++) {
			double use =
				program_use(trial->names->run, program, resource, &trial->held);

			all += use;
			unseen += text_starts_with(program->name, UNSEEN_CHILDREN) ? use : 0;
			busiest = use > most ? program->used[resource] : busiest;
			most = fmax(most, use);
		}
	}
	/* Short-lived processes are not seen, and may have done most of the work. */
	if (range[0] == RESOURCE_CPU)
		all = fmax(all, mean_of(trial->names, "cpus_used", trial->phase, &trial->held) *
					extent_seconds(&trial->held));
	if (busiest && most >= CULPRIT_SHARE * all) {
		AUTO_FREE char *label = xasprintf("%s %s%s", busiest->instance,
						  range[0] != RESOURCE_READ            ? "used"
						  : strcmp(busiest->name, "read") == 0 ? "read"
										       : "wrote",
						  unseen > UNSEEN_SHARE * all ? " at least" : "");

		finding_add_evidence(
			finding,
			(struct evidence){busiest->path, label,
					  range[0] == RESOURCE_CPU
						  ? most / extent_seconds(&trial->held)
						  : most,
					  .unit = range[0] == RESOURCE_CPU ? "CPUs" : "B"});
	}
}

static json_t *describe(const struct trial *trial, double share)
{
	const struct finding_rule *rule = trial->rule;
	const struct names *names = trial->names;
	json_t *finding = finding_new(names->analysis, names->run, rule->id, trial->phase,
				      rule->text ?: rule->id, rule->advice);

	finding_set_time(finding, names->run, share,
			 (struct stretch){trial->held.at[0].begin_ns,
					  trial->held.at[trial->held.count - 1].end_ns});
	for (size_t i = 0; i < rule->evidence.count; i++)
		add_evidence(trial, rule->evidence.items[i], finding);
	if (rule->evidence.count == 0) {
		add_names_as_evidence(trial, rule->when, finding);
		add_names_as_evidence(trial, rule->overall, finding);
	}
	if (rule->culprit != CULPRIT_NONE)
		add_culprit(trial, finding);
	return finding;
}

/* `holds` is NULL for a rule with no `when`. Returns whether it found something. */
static bool try_phase(struct trial trial, const double *holds, json_t *findings)
{
	const struct extent *extent = phase_extent(trial.names->run, trial.phase);
	struct expr_scope scope = {get_overall, NULL, &trial};
	double share = holds ? try_rows(&trial, holds) : 1;
	bool is_found;

	for (size_t i = 0; !holds && i < extent->count; i++)
		ARRAY_ADD(trial.held, extent->at[i]);
	is_found =
		share > 0 && trial.held.count > 0 &&
		(!trial.rule->overall || value_is_true(expr_evaluate(trial.rule->overall, &scope)));
	if (is_found)
		json_array_append_new(findings, describe(&trial, share));
	free(trial.held.at);
	return is_found;
}

static bool is_defined(const struct rulebook *book, const char *name)
{
	ARRAY_EACH (measure, book->measures)
		if (strcmp(measure->name, name) == 0)
			return true;
	return strcmp(name, "duration_s") == 0;
}

static void note_unknown_names(struct analysis *analysis, const struct names *names,
			       const struct finding_rule *rule, const struct expr *expr)
{
	const struct expr_use *use;

	for (size_t i = 0; rule->origin && expr && (use = expr_use(expr, i)); i++) {
		AUTO_FREE char *note =
			xasprintf("%s: the finding %s names %s, which %s has no values of",
				  rule->origin, rule->id, use->name, names->run->name);

		if (!names_know(names, use) && !is_defined(analysis->rules, use->name) &&
		    !text_starts_with(use->name, PEERS) && strings_find(&analysis->notes, note) < 0)
			strings_add(&analysis->notes, note);
	}
}

/* What is found in a phase is not said again of the whole. */
static void apply_rule(struct names *names, const struct finding_rule *rule, json_t *findings)
{
	double *holds = rule->when ? names_evaluate(names, rule->when) : NULL;
	struct trial trial = {.names = names, .rule = rule};
	bool is_found = false;

	for (; (size_t)trial.phase < names->analysis->shown.count; trial.phase++)
		is_found |= try_phase(trial, holds, findings);
	trial.phase = PHASE_WORKING;
	if (!is_found)
		try_phase(trial, holds, findings);
	if (holds)
		ARRAY_ADD(names->truths, {rule->id, holds});
}

void findings_find(struct analysis *analysis, const struct analysis_run *run, struct goal goal,
		   json_t *findings)
{
	struct names names = {analysis, run, .goal = goal};

	ARRAY_EACH (rule, analysis->rules->findings) {
		note_unknown_names(analysis, &names, rule, rule->when);
		note_unknown_names(analysis, &names, rule, rule->overall);
		apply_rule(&names, rule, findings);
	}
	dips_find(analysis, run, goal, findings);
	json_array_extend(findings, run->disagreements);
	ARRAY_EACH (truth, names.truths)
		free(truth->rows);
	free(names.truths.at);
}
