#include "analysis/findings/findings.h"

#include "analysis/findings/dips.h"
#include "analysis/findings/measures.h"
#include "analysis/findings/names.h"
#include "analysis/findings/traced.h"
#include "analysis/statistics/stats.h"
#include "base/number.h"
#include "base/text.h"
#include "dataset/phases.h"
#include "dataset/programs.h"
#include "quantity/percentile.h"

#define PEERS "peers."
#define EVIDENCE_MOST 6
/* In a shorter phase, a path has too few ticks. */
#define PATH_LEAST_S 0.01

/* One rule, tried on one phase. */
struct attempt {
	struct dataset *dataset;
	const struct names *names;
	const struct finding_rule *rule;
	int phase;
	const struct traced *traced;
	const struct findings *found; /* so far */
	bool machine_holds;
	struct extent held; /* the time in which its condition was true */
	struct finding finding;
};

/* A name's mean over some time. `extent` is the phase's, or a part of it. */
static double mean_of(const struct names *names, const char *name, int phase,
		      const struct extent *extent)
{
	const struct column *column = names_column(names, name);

	if (column) {
		AUTO_SERIES struct series series = series_open(column);

		return stats_over(&series, extent, NULL).level;
	}
	if (strcmp(name, "duration_s") == 0 && extent_seconds(phase_extent(names->host, phase)) > 0)
		return extent_seconds(phase_extent(names->host, phase));
	return names_constant(names, name);
}

static double median_of_peers(const struct names *names, const char *name, int phase)
{
	AUTO_FREE double *means = xcalloc(names->host->trial->hosts.count, sizeof(*means));
	size_t count = 0;

	ARRAY_EACH (host, names->host->trial->hosts) {
		struct names peer = {names->dataset, .host = *host};

		means[count] = *host == names->host
				       ? NAN
				       : mean_of(&peer, name, phase, phase_extent(*host, phase));
		count += isnan(means[count]) ? 0 : 1;
	}
	return count > 0 ? percentile(means, count, 50) : NAN;
}

static double value_over(const struct attempt *attempt, const char *name,
			 const struct extent *extent)
{
	if (traced_is_name(name))
		return traced_value(attempt->traced, name);
	return text_starts_with(name, PEERS)
		       ? median_of_peers(attempt->names, name + strlen(PEERS), attempt->phase)
		       : mean_of(attempt->names, name, attempt->phase, extent);
}

static struct value get_overall(void *context, const char *name)
{
	const struct attempt *attempt = context;

	return value_real(
		value_over(attempt, name, phase_extent(attempt->names->host, attempt->phase)));
}

/* What was found in a phase counts for the whole too, of which it is not said again. */
static bool was_found(const struct attempt *attempt, const char *id)
{
	const struct host *host = attempt->names->host;

	ARRAY_EACH (finding, *attempt->found)
		if (finding->host == host && strcmp(finding->id, id) == 0 &&
		    (attempt->phase == PHASE_WORKING ||
		     finding->phase == phase_name(attempt->dataset, host, attempt->phase)))
			return true;
	return false;
}

static struct value get_on_path(void *context, const char *name)
{
	const struct attempt *attempt = context;

	if (strcmp(name, "machine") == 0)
		return value_real(attempt->machine_holds);
	ARRAY_EACH (truth, attempt->names->truths)
		if (strcmp(truth->id, name) == 0)
			return value_real(was_found(attempt, name));
	return get_overall(context, name);
}

/* Fills in `held`. Returns the share of the phase's rows, by time, or 0 if that is not enough. */
static double try_rows(struct attempt *attempt, const bool *holds)
{
	const struct host *host = attempt->names->host;
	struct row_list rows =
		extent_rows(host, phase_extent(host, attempt->phase), FINDING_ROW_SHARE);
	struct stretch *last = NULL;
	int64_t longest_ns = 0;
	double held_ns = 0, all_ns = 0, share;

	ARRAY_EACH (row, rows) {
		struct stretch own = row_stretch(host, *row);

		all_ns += (double)(own.end_ns - own.begin_ns);
		if (!holds[*row])
			continue;
		if (!last || own.begin_ns - last->end_ns > host->period_ns / 2)
			last = ARRAY_ADD(attempt->held, own);
		last->end_ns = own.end_ns;
		longest_ns = max64(longest_ns, own.end_ns - last->begin_ns);
		held_ns += (double)(own.end_ns - own.begin_ns);
	}
	share = held_ns > 0 ? held_ns / all_ns : 0;
	free(rows.at);
	return 100 * share >= (double)attempt->rule->share ||
			       longest_ns >= attempt->rule->lasting_ns
		       ? share
		       : 0;
}

/* The instance that was most often the greatest in that time. */
static const char *leader_of(const struct host *host, const struct measured *measured,
			     const struct extent *extent)
{
	AUTO_FREE size_t *counts = xcalloc(measured->instances.count, sizeof(*counts));
	struct row_list rows = extent_rows(host, extent, 0.5);
	size_t best = 0;

	ARRAY_EACH (row, rows)
		if (++counts[measured->leaders[*row]] > counts[best])
			best = measured->leaders[*row];
	free(rows.at);
	return measured->instances.at[best];
}

static void add_evidence(struct attempt *attempt, const char *name)
{
	bool is_of_peers = text_starts_with(name, PEERS);
	const char *bare = is_of_peers ? name + strlen(PEERS) : name;
	const struct column *column = names_column(attempt->names, bare);
	const struct measured *measured = column ? column->measured : NULL;
	bool is_duration = strcmp(bare, "duration_s") == 0;
	AUTO_FREE char *unit = column ? column_level_unit(column) : xstrdup(is_duration ? "s" : "");
	struct evidence evidence = {column && !is_of_peers ? column->path : name, bare,
				    value_over(attempt, name, &attempt->held), .unit = unit};

	if (traced_is_name(name)) {
		traced_add_evidence(attempt->traced, &attempt->finding, name);
		return;
	}
	if (is_of_peers)
		evidence.label = "the others' median";
	else if (measured)
		evidence.label = measured->measure->about;
	else if (column || is_duration)
		evidence.label = column ? column->path : "it took";
	if (measured && measured->leaders && !is_of_peers)
		evidence.instance = leader_of(attempt->names->host, measured, &attempt->held);
	/* A built-in rule lists every sign of its bottleneck, so leave out those that are zero. */
	if (evidence.value != 0 || attempt->rule->origin)
		finding_add_evidence(attempt->dataset, &attempt->finding, evidence);
}

/* A rule that names no evidence shows what its conditions name. */
static void add_names_as_evidence(struct attempt *attempt, const struct expr *expr)
{
	AUTO_STRINGS struct strings shown = {0};
	const struct expr_use *use;

	for (size_t i = 0; expr && (use = expr_use(expr, i)); i++) {
		ARRAY_EACH (column, attempt->names->host->columns)
			if (names_glob_matches(use, *column))
				strings_add(&shown, (*column)->path);
		if (!use->is_glob && strings_find(&shown, use->name) < 0)
			strings_add(&shown, use->name);
	}
	for (size_t i = 0; i < shown.count && i < EVIDENCE_MOST; i++)
		add_evidence(attempt, shown.items[i]);
}

static double use_of(const struct column *column, const struct extent *extent)
{
	AUTO_SERIES struct series series = column ? series_open(column) : (struct series){0};

	return column ? stats_use_over(&series, extent) : 0;
}

static void add_culprit(struct attempt *attempt)
{
	struct culprit_search search = culprit_search_start(attempt->rule->culprit);
	double seconds = extent_seconds(&attempt->held);

	ARRAY_EACH (program, attempt->names->host->programs)
		for (enum resource resource = search.first; resource <= search.last; resource++)
			culprit_search_add(&search, program->name, resource,
					   use_of(program->used[resource], &attempt->held));
	/* Short-lived processes may not be seen, and may have done most of the work. */
	if (search.first == RESOURCE_CPU)
		search.all = fmax(search.all, mean_of(attempt->names, "cpus_used", attempt->phase,
						      &attempt->held) *
						      seconds);
	culprit_search_finish(&search, attempt->dataset, &attempt->finding, seconds);
}

static void describe(struct attempt *attempt, double share, bool is_on_path)
{
	const struct finding_rule *rule = attempt->rule;

	attempt->finding = finding_start(attempt->dataset, attempt->names->host, attempt->phase,
					 rule->id, (is_on_path ? rule->path_text : NULL) ?: rule->text ?: rule->id);
	attempt->finding.advice = (is_on_path ? rule->path_advice : NULL) ?: rule->advice;
	attempt->finding.is_of_workload =
		is_on_path || (!rule->when && attempt->traced->usage && rule->path);
	attempt->finding.share = share;
	attempt->finding.stretch = (struct stretch){
		attempt->held.at[0].begin_ns, attempt->held.at[attempt->held.count - 1].end_ns};
	for (size_t i = 0; i < rule->evidence.count; i++)
		add_evidence(attempt, rule->evidence.items[i]);
	if (rule->evidence.count == 0) {
		add_names_as_evidence(attempt, rule->when);
		add_names_as_evidence(attempt, rule->overall);
		add_names_as_evidence(attempt, rule->path);
	}
	if (rule->culprit != CULPRIT_NONE && is_on_path)
		traced_add_culprit(attempt->traced, &attempt->finding, rule->culprit);
	else if (rule->culprit != CULPRIT_NONE)
		add_culprit(attempt);
}

static double hold_throughout(struct attempt *attempt)
{
	attempt->held.count = 0;
	ARRAY_EACH (stretch, *phase_extent(attempt->names->host, attempt->phase))
		ARRAY_ADD(attempt->held, *stretch);
	return 1;
}

/* These two return the share of the phase, or 0. `holds` is NULL for a rule with no `when`. */
static double try_machine(struct attempt *attempt, const bool *holds)
{
	const struct expr *overall = attempt->rule->overall;
	double share = holds ? try_rows(attempt, holds) : overall ? hold_throughout(attempt) : 0;

	return share > 0 && (!overall ||
			     value_is_true(expr_evaluate(
				     overall, &(struct expr_scope){get_overall, NULL, attempt})))
		       ? share
		       : 0;
}

static double try_path(struct attempt *attempt, double machine_share)
{
	struct expr_scope scope = {get_on_path, NULL, attempt};

	if (attempt->traced->path.seconds < PATH_LEAST_S)
		return 0;
	if (value_is_true(expr_evaluate(attempt->rule->path, &scope)))
		return hold_throughout(attempt);
	attempt->machine_holds = true;
	return value_is_true(expr_evaluate(attempt->rule->path, &scope)) ? machine_share : 0;
}

static void try_phase(struct attempt attempt, const bool *holds, struct findings *findings)
{
	bool is_on_path = attempt.rule->path && attempt.traced->path.seconds > 0;
	double share = try_machine(&attempt, holds);

	share = is_on_path ? try_path(&attempt, share) : share;
	if (share > 0 && attempt.held.count > 0) {
		describe(&attempt, share, is_on_path);
		findings_add(attempt.dataset, findings, attempt.finding);
	}
	free(attempt.held.at);
}

static void note_unknown_names(const struct attempt *attempt, const struct rulebook *rules,
			       const struct expr *expr)
{
	const struct finding_rule *rule = attempt->rule;
	AUTO_OMISSIONS struct omissions notes = {0};
	const struct expr_use *use;

	for (size_t i = 0; rule->origin && expr && (use = expr_use(expr, i)); i++)
		if (!names_know(attempt->names, use) && !rulebook_find_measure(rules, use->name) &&
		    !traced_is_name(use->name) && !word_in(use->name, " duration_s machine ") &&
		    !text_starts_with(use->name, PEERS))
			omissions_say(&notes, OMISSION_NOTE, "",
				      "%s: the finding %s names %s, which %s has no values of",
				      rule->origin, rule->id, use->name,
				      attempt->names->host->path);
	omissions_merge(&attempt->dataset->notes, &notes, NULL);
}

static bool *find_truths(const struct names *names, const struct expr *condition)
{
	AUTO_FREE double *values = names_evaluate(names, condition);
	bool *truths = xcalloc(names->host->rows, sizeof(*truths));

	for (size_t row = 0; row < names->host->rows; row++)
		truths[row] = values[row] > 0;
	return truths;
}

static void add_disagreements(struct dataset *dataset, const struct column *column,
			      struct findings *findings)
{
	const struct measured *measured = column->measured;

	ARRAY_EACH (each, measured->disagreements) {
		struct finding finding = finding_start(dataset, column->collector->host,
						       PHASE_WHOLE, "tools-disagree", each->what);

		finding.advice = "They may count different things, or one is wrong.";
		for (int i = 0; i < 2; i++)
			finding_add_evidence(
				dataset, &finding,
				(struct evidence){column->path, i ? each->other : measured->source,
						  each->means[i], .unit = column->unit});
		findings_add(dataset, findings, finding);
	}
}

void findings_find(struct dataset *dataset, const struct rulebook *rules, const struct host *host,
		   struct findings *findings)
{
	struct names names = {dataset, .host = host};
	size_t phases = dataset->phases.count;
	AUTO_FREE struct traced *traced = xcalloc(phases + 1, sizeof(*traced));

	for (size_t i = 0; i <= phases; i++)
		traced[i] = traced_in(dataset, host, i < phases ? (int)i : PHASE_WORKING);
	ARRAY_EACH (rule, rules->findings) {
		struct attempt attempt = {dataset, &names, rule, .found = findings};
		bool *holds = rule->when ? find_truths(&names, rule->when) : NULL;
		size_t before = findings->count;

		note_unknown_names(&attempt, rules, rule->when);
		note_unknown_names(&attempt, rules, rule->overall);
		note_unknown_names(&attempt, rules, rule->path);
		/* What is found in a phase is not said again of the whole. */
		for (size_t i = 0; i < phases || (i == phases && findings->count == before); i++) {
			attempt.phase = i < phases ? (int)i : PHASE_WORKING;
			attempt.traced = &traced[i];
			try_phase(attempt, holds, findings);
		}
		if (holds || rule->path)
			ARRAY_ADD(names.truths, {rule->id, holds});
	}
	dips_find(dataset, host, findings);
	ARRAY_EACH (column, host->columns)
		if ((*column)->measured)
			add_disagreements(dataset, *column, findings);
	ARRAY_EACH (truth, names.truths)
		free(truth->rows);
	free(names.truths.at);
}
