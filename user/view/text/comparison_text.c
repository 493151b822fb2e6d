#include "view/text/comparison_text.h"

#include "analysis/compare/wording.h"
#include "analysis/statistics/functions.h"
#include "analysis/statistics/student.h"
#include "quantity/quantity.h"
#include "view/text/layout.h"

#define LINES_SHOWN 20
#define COLUMN_LINES_SHOWN 5
#define SETUP_WIDTH 300
#define CAUSES_SHOWN 6
/* Of the largest. */
#define CAUSE_SHARE_LEAST 0.05

struct printer {
	const struct comparison *comparison;
	bool is_markdown;
	struct buffer *out;
	struct map *said; /* the notes that a sweep has printed */
};

static void print_text(const struct printer *printer, const char *text, bool is_strong)
{
	if (printer->out->size > 0)
		buffer_add_text(printer->out, "\n");
	if (!printer->is_markdown) {
		paragraph_print(printer->out, 0, "%s", text);
		return;
	}
	buffer_add_text(printer->out, is_strong ? "**" : "");
	markdown_add_text(printer->out, text);
	buffer_add_text(printer->out, is_strong ? "**\n" : "\n");
}

static void print_table(const struct printer *printer, struct text_table *table)
{
	buffer_add_text(printer->out, "\n");
	(printer->is_markdown ? text_table_print_markdown : text_table_print)(table, printer->out);
}

static void start_shifts(const struct printer *printer, struct text_table *table, const char *first,
			 double alpha, const char *last)
{
	*table = (struct text_table){.alignments = "lrrrll"};
	text_table_add(table, "%s", first);
	text_table_add(table, "%s", printer->comparison->labels[BASE]);
	text_table_add(table, "%s", printer->comparison->labels[OTHER]);
	text_table_add(table, "change");
	if (printer->comparison->changes.are_tested)
		text_table_add(table, "%.*g%% interval", alpha < 0.001 ? 6 : 3, 100 * (1 - alpha));
	else
		text_table_add(table, "%s", "");
	text_table_add(table, "%s", last);
}

static void add_shift(struct text_table *table, const struct figure *figure, const char *kind,
		      const struct shift *shift, struct interval interval)
{
	AUTO_FREE char *range = wording_interval(shift, interval, figure->unit);
	double share = shift_share(shift);

	text_table_add(table, "%s%s%s%s", figure->column, figure->phase ? " in " : "",
		       figure->phase ?: "", kind);
	text_table_add(table, "%s", quantity(shift->centres[BASE], figure->unit).text);
	text_table_add(table, "%s", quantity(shift->centres[OTHER], figure->unit).text);
	text_table_add(table, "%s", isinf(share) ? "from 0" : quantity_change(share).text);
	text_table_add(table, "%s", range);
}

static void add_cause(struct text_table *table, const struct cause *cause, const char *what)
{
	AUTO_FREE char *range = wording_interval(&(struct shift){0}, cause->interval, "s");

	text_table_add(table, "%s%s", cause->what.seconds < 0 ? "-" : "+",
		       quantity(fabs(cause->what.seconds), "s").text);
	text_table_add(table, "%s", range);
	text_table_add(table, "%s", what);
}

static void print_causes(const struct printer *printer)
{
	const struct causes *causes = &printer->comparison->causes;
	struct text_table table = {.alignments = "rll"};

	if (causes->count == 0 || !comparison_has_change(printer->comparison))
		return;
	text_table_add(&table, "change");
	text_table_add(&table, "interval");
	text_table_add(&table, "cause, in %s%s",
		       causes->are_of_threads ? "threads' time" : "wall time",
		       !causes->throughput ? ""
		       : unit_parse(causes->throughput->unit).dimension == DIMENSION_BYTES
			       ? " for each byte"
			       : " for each operation");
	for (size_t i = 0; i < causes->count && i < CAUSES_SHOWN &&
			   fabs(causes->at[i].what.seconds) >=
				   CAUSE_SHARE_LEAST * fabs(causes->at[0].what.seconds);
	     i++) {
		AUTO_FREE char *what = wording_cause(&causes->at[i]);

		add_cause(&table, &causes->at[i], what);
	}
	if (!causes->are_of_threads)
		add_cause(&table, &causes->whole, "in all");
	print_table(printer, &table);
}

static void print_functions(const struct printer *printer)
{
	const struct causes *causes = &printer->comparison->causes;
	struct text_table table = {.alignments = "rll"};
	size_t shown = 0;

	if (!comparison_has_change(printer->comparison))
		return;
	if (!causes->functions.has_stacks && causes->count > 0 &&
	    causes->at[0].what.state == THREAD_RUNNING)
		print_text(printer, "To name the function, run the trials with --profile.", false);
	if (causes->awaits_function)
		print_text(printer, "To name the function, run more rounds.", false);
	ARRAY_EACH (change, causes->functions) {
		AUTO_BUFFER struct buffer what = {0};

		if (!change->has_changed || shown++ >= CAUSES_SHOWN)
			continue;
		if (shown == 1) {
			text_table_add(&table, "change");
			text_table_add(&table, "interval");
			text_table_add(&table, "function, in its own CPU time");
		}
		buffer_printf(&what, "%s: ", change->program);
		function_describe(change->name, &what);
		add_cause(&table,
			  &(struct cause){.what.seconds = change->shift.estimate,
					  .interval = change->interval},
			  what.data);
	}
	if (shown > 0)
		print_table(printer, &table);
}

static void print_goals(const struct printer *printer)
{
	const struct comparison *comparison = printer->comparison;
	struct text_table table;

	ARRAY_EACH (goal, comparison->goals)
		print_text(printer, goal->text, true);
	print_causes(printer);
	print_functions(printer);
	start_shifts(printer, &table, "goal", comparison->goals.at[0].standard.alpha, "aim");
	ARRAY_EACH (goal, comparison->goals) {
		add_shift(&table, goal->figure, goal->is_corrected ? ", corrected" : "",
			  &goal->judgement.shift, goal->judgement.interval);
		text_table_add(&table, "%s", goal->figure->more_is_better ? "higher" : "lower");
		if (!goal->is_corrected)
			continue;
		add_shift(&table, goal->figure, ", raw", &goal->raw.shift, goal->raw.interval);
		text_table_add(&table, "%s", "");
	}
	print_table(printer, &table);
	ARRAY_EACH (goal, comparison->goals)
		if (goal->gate_text)
			print_text(printer, goal->gate_text, false);
}

static void print_trials(const struct printer *printer, const struct judged_goal *goal, int of)
{
	const struct counted_case *counted = printer->comparison->cases[of];
	AUTO_BUFFER struct buffer text = {0};

	if (counted->trials.count < 2 || isnan(goal->values[of][0]))
		return;
	buffer_printf(&text, "%s%s in each run of %s", goal->figure->column,
		      goal->is_corrected ? ", corrected," : "", printer->comparison->labels[of]);
	for (size_t i = 0; i < counted->trials.count; i++)
		buffer_printf(&text, "%s %s", i > 0 ? "," : ":",
			      quantity(goal->values[of][i], goal->figure->unit).text);
	print_text(printer, text.data, false);
}

static void add_change(struct text_table *table, const struct change *change)
{
	const struct texts *echoes = &change->echoes;

	add_shift(table, &change->figure, "", &change->shift, change->interval);
	if (echoes->count > 1)
		text_table_add(table, "%s and %zu more", echoes->at[0], echoes->count - 1);
	else
		text_table_add(table, "%s", echoes->count > 0 ? echoes->at[0] : "");
}

static char *introduce_changes(const struct changes *changes, bool has_notable)
{
	if (!has_notable)
		return xasprintf("Nothing else changed %s, of %zu figures.",
				 changes->are_tested ? "by more than chance explains" : "much",
				 changes->count);
	if (changes->are_tested)
		return xasprintf(
			"What else changed, of %zu figures, at a false discovery rate of 5%%:",
			changes->count);
	return xstrdup("The largest other differences, any of which may be chance:");
}

/* The tools' own columns are many, so they follow the rest, and only the first few. */
static void print_changes(const struct printer *printer)
{
	const struct changes *changes = &printer->comparison->changes;
	AUTO_FREE char *text = introduce_changes(changes, changes->at[0].is_notable);
	size_t unshown = 0, counts[2] = {0, 0};
	struct text_table table;

	if (changes->hosts_differ)
		print_text(printer,
			   "The runs were not on the same hosts, so the means of their hosts are "
			   "compared.",
			   false);
	print_text(printer, text, false);
	if (!changes->at[0].is_notable)
		return;
	start_shifts(printer, &table, "what", SIGNIFICANCE, "also seen in");
	ARRAY_EACH (change, *changes) {
		bool is_raw = change->figure.group == FIGURE_COLUMN;

		if (!change->is_notable || change->repeats)
			continue;
		if (counts[is_raw]++ < (is_raw ? COLUMN_LINES_SHOWN : LINES_SHOWN))
			add_change(&table, change);
		else
			unshown++;
	}
	print_table(printer, &table);
	if (unshown > 0) {
		AUTO_FREE char *more = xasprintf("--json has %zu more.", unshown);

		print_text(printer, more, false);
	}
}

static void add_values(struct text_table *table, const struct texts *values, const char *between)
{
	AUTO_BUFFER struct buffer text = {0};

	ARRAY_EACH (value, *values)
		buffer_printf(&text, "%s%s", value > values->at ? between : "", *value);
	text_table_add(table, "%.*s", SETUP_WIDTH, buffer_text(&text));
}

static void print_setup(const struct printer *printer)
{
	const struct comparison *comparison = printer->comparison;
	struct text_table table = {.alignments = "lll"};

	print_text(printer,
		   comparison->setups.count > 0 ? "The machine's set-up differs:"
						: "The machine's set-up was the same in every run.",
		   false);
	if (comparison->setups.count == 0)
		return;
	text_table_add(&table, "setting");
	text_table_add(&table, "%s", comparison->labels[BASE]);
	text_table_add(&table, "%s", comparison->labels[OTHER]);
	ARRAY_EACH (difference, comparison->setups) {
		text_table_add(&table, "%s", difference->name);
		add_values(&table, &difference->values[BASE], " or ");
		add_values(&table, &difference->values[OTHER], " or ");
	}
	print_table(printer, &table);
}

static void print_comparison(const struct printer *printer, bool is_brief)
{
	const struct comparison *comparison = printer->comparison;

	print_goals(printer);
	ARRAY_EACH (note, comparison->notes) {
		if (!is_brief || map_get(printer->said, *note) < 0)
			print_text(printer, *note, false);
		map_set(printer->said, *note, 0);
	}
	ARRAY_EACH (goal, comparison->goals)
		for (int of = BASE; of <= OTHER && !is_brief; of++)
			print_trials(printer, goal, of);
	if (comparison->changes.count > 0 && !is_brief)
		print_changes(printer);
	if (comparison->changes.count > 0 && (!is_brief || comparison->setups.count > 0))
		print_setup(printer);
}

static void start_ranking(struct text_table *table, const struct rankings *rankings,
			  struct buffer *alignments)
{
	const struct params *params = &rankings->at[0].at[0].counted->params;

	buffer_add_text(alignments, "rl");
	text_table_add(table, "rank");
	text_table_add(table, "case");
	ARRAY_EACH (param, *params) {
		buffer_add_text(alignments, "r");
		text_table_add(table, "%s", param->name);
	}
	ARRAY_EACH (ranking, *rankings) {
		buffer_add_text(alignments, ranking == rankings->at ? "r" : "rr");
		text_table_add(table, "%s%s", ranking->goal->column,
			       ranking->is_corrected ? ", corrected" : "");
		if (ranking > rankings->at)
			text_table_add(table, "its rank");
	}
	buffer_add_text(alignments, "rl");
	text_table_add(table, "left out");
	text_table_add(table, "better than");
	table->alignments = alignments->data;
}

static void add_ranked(struct text_table *table, const struct rankings *rankings,
		       const struct ranked_case *ranked)
{
	text_table_add(table, "%.0zu", ranked->rank);
	text_table_add(table, "%s", ranked->label);
	ARRAY_EACH (param, ranked->counted->params)
		text_table_add(table, "%s", param->value ?: "");
	ARRAY_EACH (ranking, *rankings) {
		const struct ranked_case *own = ranking_find(ranking, ranked->counted);

		text_table_add(table, "%s", quantity(own->median, ranking->goal->unit).text);
		if (ranking > rankings->at)
			text_table_add(table, "%.0zu", own->rank);
	}
	text_table_add(table, "%zu", ranked->counted->left_out.count);
	if (ranked->counted->params.count > 0 && ranked->beaten.count > 1)
		text_table_add(table, "%s and %zu more", ranked->beaten.at[0],
			       ranked->beaten.count - 1);
	else
		add_values(table, &ranked->beaten, ", ");
}

static void print_ranking(const struct printer *printer, const struct rankings *rankings)
{
	const struct figure *goal = rankings->at[0].goal;
	AUTO_FREE char *text = xasprintf("The cases by %s, where %s is better:", goal->column,
					 goal->more_is_better ? "higher" : "lower");
	AUTO_BUFFER struct buffer alignments = {0};
	struct text_table table = {0};

	print_text(printer, text, true);
	start_ranking(&table, rankings, &alignments);
	ARRAY_EACH (ranked, rankings->at[0])
		add_ranked(&table, rankings, ranked);
	print_table(printer, &table);
	print_text(printer,
		   "The values are medians. Cases that can't be told apart share a rank. The "
		   "intervals below are widened, so that those of all the pairs hold together with "
		   "95% confidence.",
		   false);
}

void comparisons_print(const struct comparisons *comparisons, bool is_markdown, struct buffer *out)
{
	bool is_sweep = comparisons->count > 0 && comparisons->at[0].cases[BASE]->params.count > 0;
	bool is_brief = is_sweep && comparisons->count > 1;
	struct map said = {0};
	struct printer printer = {NULL, is_markdown, out, &said};

	if (comparisons->count > 1 || is_sweep)
		print_ranking(&printer, &comparisons->rankings);
	ARRAY_EACH (comparison, *comparisons) {
		printer.comparison = comparison;
		print_comparison(&printer, is_brief);
	}
	if (is_brief)
		print_text(&printer,
			   "To see each run and all else that changed, compare two of the cases.",
			   false);
	map_free(&said);
}
