#include "view/text/summary_text.h"

#include "quantity/quantity.h"
#include "view/text/functions_text.h"
#include "view/text/layout.h"
#include "view/text/tasks_text.h"

#define PHASES_SHOWN 12
#define FINDINGS_SHOWN 12
#define SENSORS_SHOWN 4
#define RESULTS_SHOWN 8
#define COMMAND_WIDTH 200
#define BLEND "blended with the time around it"

static void add_energy(struct text_table *table, const struct phase_summary *phase,
		       const char *label)
{
	ARRAY_EACH (energy, phase->energies) {
		text_table_add(table, "%s", energy == phase->energies.at ? label : "");
		if (energy - phase->energies.at == SENSORS_SHOWN) {
			text_table_add(table, "and %zu more sensors, which --json has",
				       phase->energies.count - SENSORS_SHOWN);
			return;
		}
		text_table_add(table, "%s%s by %s%s%s", energy->is_partial ? "at least " : "",
			       quantity(energy->joules, "J").text, energy->column,
			       energy->is_partial ? ", which lacks a sample" : "",
			       energy->is_blend ? ", " BLEND : "");
	}
}

static void add_cost(struct text_table *table, const struct cost *cost, size_t hosts)
{
	const double *figures = cost->figures;

	text_table_add(table, "wall time");
	text_table_add(table, "%s%s", quantity(figures[COST_WALL], "s").text,
		       hosts > 1 ? " on the slowest host" : "");
	if (isnan(figures[COST_CPU]))
		return;
	text_table_add(table, "CPU time");
	text_table_add(table, "%s (%s user, %s system), or %.2f CPUs",
		       quantity(figures[COST_CPU], "s").text,
		       quantity(figures[COST_USER], "s").text,
		       quantity(figures[COST_SYSTEM], "s").text,
		       figures[COST_CPU] / fmax(figures[COST_WALL], 1e-9));
	text_table_add(table, "peak memory");
	text_table_add(table, "%s%s in its largest process",
		       cost->memory_is_bound ? "at most " : "",
		       quantity(figures[COST_MEMORY], "B").text);
	text_table_add(table, "disk");
	text_table_add(table, "%s read, %s written", quantity(figures[COST_READ], "B").text,
		       quantity(figures[COST_WRITE], "B").text);
}

static void add_servers(struct text_table *table, const struct cost *servers)
{
	text_table_add(table, "its server");
	text_table_add(table, "%.40s: %s of CPU time, %s read, %s written", servers->command ?: "",
		       quantity(servers->figures[COST_CPU], "s").text,
		       quantity(servers->figures[COST_READ], "B").text,
		       quantity(servers->figures[COST_WRITE], "B").text);
}

static void print_cost(const struct summary *summary, struct buffer *out)
{
	const struct cost *cost = &summary->cost;
	struct text_table table = {.alignments = "ll"};
	size_t hosts = summary->trial->hosts.count;
	AUTO_FREE char *where = hosts > 1 ? xasprintf(", on %zu hosts", hosts) : xstrdup("");
	const char *command = cost->command ?: "";

	if (cost->has_workload) {
		paragraph_print(out, 0, "%.*s%s%s", COMMAND_WIDTH, command,
				strlen(command) > COMMAND_WIDTH ? "..." : "", where);
		add_cost(&table, cost, hosts);
		if (summary->servers.has_workload)
			add_servers(&table, &summary->servers);
		add_energy(&table, &summary->working, "energy");
	} else {
		paragraph_print(out, 0, "%s%s", summary->trial->hosts.at[0]->path, where);
	}
	ARRAY_EACH (result, summary->results) {
		text_table_add(&table, "%s", result == summary->results.at ? "results" : "");
		if (result - summary->results.at == RESULTS_SHOWN) {
			text_table_add(&table, "and %zu more, which --json has",
				       summary->results.count - RESULTS_SHOWN);
			break;
		}
		text_table_add(&table, "%s %s", result->column,
			       quantity(result->value, result->unit).text);
	}
	text_table_print(&table, out);
	if (cost->has_workload && cost->note)
		paragraph_print(out, 2, "Note: %s.", cost->note);
	if (summary->dataset->is_part)
		paragraph_print(out, 2, "Note: what follows is of the chosen part of the run.");
}

/* One scale for all phases, from zero. Noise in a column that is idle stays low. */
static double chart_top(const struct summary *summary, const struct chart *chart)
{
	double top = 10 * chart->least;

	ARRAY_EACH (phase, summary->phases)
		ARRAY_EACH (other, phase->charts)
			for (size_t i = 0;
			     strcmp(other->column, chart->column) == 0 && i < other->count; i++)
				top = fmax(top, other->points[i]);
	return strcmp(chart->unit, "%") == 0 ? fmax(top, 100) : top;
}

static void add_chart(struct text_table *table, const struct chart *chart, double top)
{
	static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	AUTO_BUFFER struct buffer line = {0};

	for (size_t i = 0; i < chart->count; i++)
		buffer_add_text(&line, isfinite(chart->points[i])
					       ? bars[lround(fmax(chart->points[i] / top, 0) * 7)]
					       : " ");
	text_table_add(table, "  %s", chart->label);
	text_table_add(table, "%s", buffer_text(&line));
	text_table_add(table, "%s", quantity(chart->mean, chart->unit).text);
	text_table_add(table, "%s", chart->is_blend ? "a blend" : "");
}

static bool is_workload(const struct summary *summary)
{
	return summary->phases.count == 1 && strcmp(summary->phases.at[0].name, "workload") == 0;
}

static void print_phase(const struct summary *summary, const struct phase_summary *phase,
			struct buffer *out)
{
	struct text_table charts = {.alignments = "llrl"}, energy = {.alignments = "ll"};
	AUTO_FREE char *often =
		phase->times > 1 ? xasprintf(" in %zu spans", phase->times) : xstrdup("");
	bool is_untold = phase->is_brief;

	ARRAY_EACH (chart, phase->charts)
		is_untold &= chart->is_blend;
	ARRAY_EACH (sensor, phase->energies)
		is_untold &= sensor->is_blend;
	paragraph_print(out, 2, "%s, %s%s%s", phase->name, quantity(phase->duration_s, "s").text,
			often, is_untold ? ", which is too short for the interval" : "");
	if (!is_workload(summary)) {
		path_print_line(&phase->path, out);
		functions_print_line("hottest", &phase->functions, 4, out);
	}
	ARRAY_EACH (chart, phase->charts)
		if (!phase->is_brief || !chart->is_blend)
			add_chart(&charts, chart, chart_top(summary, chart));
	text_table_print(&charts, out);
	if (!summary->cost.has_workload || strcmp(phase->name, "workload") != 0)
		add_energy(&energy, phase, "  energy");
	text_table_print(&energy, out);
}

static void print_phases(const struct summary *summary, struct buffer *out)
{
	size_t count = summary->phases.count;
	bool has_blend = false;

	buffer_printf(out, "\n%s, with the means of %s\n", count > 1 ? "Phases" : "Over time",
		      summary->trial->hosts.count > 1 ? "the hosts" : "the whole machine");
	ARRAY_EACH (phase, summary->phases) {
		size_t rank = 0;

		ARRAY_EACH (other, summary->phases)
			rank += other->duration_s > phase->duration_s ||
				(other->duration_s == phase->duration_s && other < phase);
		if (rank < PHASES_SHOWN)
			print_phase(summary, phase, out);
		ARRAY_EACH (chart, phase->charts)
			has_blend |= chart->is_blend && !phase->is_brief && rank < PHASES_SHOWN;
	}
	if (count > PHASES_SHOWN)
		paragraph_print(out, 2, "and %zu shorter phases, which --json has",
				count - PHASES_SHOWN);
	if (has_blend)
		paragraph_print(out, 2,
				"A blend is partly of the time around its phase, which is shorter "
				"than its source can tell apart.");
}

static bool is_same(const struct finding *one, const struct finding *other)
{
	return one->host == other->host && strcmp(one->id, other->id) == 0 &&
	       strcmp(one->what, other->what) == 0;
}

/* With the phases in which it was found, and the evidence of the longest. Returns false for a
 * repeat. */
static bool describe_finding(const struct findings *findings, const struct finding *first,
			     struct buffer *text)
{
	const struct finding *longest = first;
	size_t count = 0, named = 0;

	ARRAY_EACH (each, *findings) {
		if (!is_same(each, first))
			continue;
		if (each < first)
			return false;
		count++;
		if (each->stretch.end_ns - each->stretch.begin_ns >
		    longest->stretch.end_ns - longest->stretch.begin_ns)
			longest = each;
	}
	buffer_printf(text, "[%s] In %s%s%s, %s.%s%s", longest->id,
		      strcmp(longest->phase, "all") == 0 ? "the run" : longest->phase,
		      *longest->host->label ? " on " : "", longest->host->label, longest->text,
		      longest->advice ? " " : "", longest->advice ?: "");
	ARRAY_EACH (each, *findings)
		if (each != longest && is_same(each, first) && named++ < PHASES_SHOWN)
			buffer_printf(text, "%s%s",
				      named == 1           ? " Also in "
				      : named + 1 == count ? " and "
							   : ", ",
				      each->phase);
	if (named > PHASES_SHOWN)
		buffer_printf(text, " and %zu more", named - PHASES_SHOWN);
	buffer_add_text(text, named > 0 ? "." : "");
	return true;
}

static void print_findings(const struct summary *summary, struct buffer *out)
{
	size_t count = 0;

	buffer_add_text(out, "\nFindings\n");
	ARRAY_EACH (finding, summary->findings) {
		AUTO_BUFFER struct buffer text = {0};

		if (describe_finding(&summary->findings, finding, &text) &&
		    count++ < FINDINGS_SHOWN)
			paragraph_print(out, 2, "%s", text.data);
	}
	if (count == 0)
		paragraph_print(out, 2, "%s", summary->no_findings);
	if (count > FINDINGS_SHOWN)
		paragraph_print(out, 2, "and %zu more, which --json has", count - FINDINGS_SHOWN);
	if (summary->no_path)
		paragraph_print(
			out, 2,
			"Note: its own waits and its short processes are not known, since %s.",
			summary->no_path);
}

void summary_print(const struct summary *summary, struct buffer *out)
{
	const struct phase_summary *first = summary->phases.at;
	const struct program_uses *programs = &summary->working.programs;

	print_cost(summary, out);
	path_print(summary->dataset, &summary->working.path, out);
	if (trial_has_stacks(summary->trial))
		functions_print(&summary->hot, out);
	if (first && (!is_workload(summary) || (!first->is_brief && first->charts.count > 0)))
		print_phases(summary, out);
	if (programs->count > 0 &&
	    (programs->at[0].is_accounted || !first || !is_workload(summary) || !first->is_brief))
		programs_print(programs, summary->programs_note, out);
	print_findings(summary, out);
	buffer_add_text(out, "\n");
	paragraph_print(out, 0, "%s", summary->trust.text);
	if (summary->own_cost)
		paragraph_print(out, 0, "%s", summary->own_cost);
}
