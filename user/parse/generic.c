/* For a collector that no preset covers: finds out what form each line has. */
#include "parse/generic.h"

#include <string.h>

#include "base/text.h"
#include "parse/influx.h"

static const struct meaning meanings[] = {
	{"*/s|*/sec|*_per_s|*_per_sec|*_per_second", "/s", KIND_RATE, 0},
	{"%*|*%|*_pct|*_percent", "%", KIND_GAUGE, 0},
	{"*_total", "", KIND_TOTAL, 0},
	{"pid|ppid|tid|tgid|uid|gid|*_pid|PID|PPID|TID|TGID|LWP|SPID|UID|GID|PSR|PRI|NI", "",
	 KIND_GAUGE, TRAIT_LABEL},
	{0},
};

static bool read_plain(struct parser *parser, const char *line)
{
	const struct words *words = &parser->words;
	const char *equals = strchr(line, '=');

	if (words->at[0][0] == '{' || strcmp(words->at[0], "[") == 0 ||
	    text_starts_with(words->at[0], "[{"))
		return generic_json_line(parser, line);
	if (!line[strspn(line, "-=+|_* \t")] && (strstr(line, "---") || strstr(line, "===")))
		return true;
	if (generic_is_empty_row(parser, line))
		return true;
	if (equals && equals > line && equals[-1] != ' ')
		return generic_pairs_line(parser, line);
	return generic_table_line(parser, line);
}

/* A line that clearly belongs to a known format is read in that format, whatever the collector. */
static bool read_line(struct parser *parser, const char *line)
{
	struct generic *generic = parser->state;
	int found;

	if (generic->depth > 0)
		return generic_json_line(parser, line);
	generic->is_prometheus = generic->is_prometheus || prometheus_is_sure(line);
	if (generic->is_prometheus)
		return prometheus_line(parser, &generic->prometheus, line);
	generic->is_influx = generic->is_influx || (strchr(line, '=') && influx_is_sure(line));
	if (generic->is_influx)
		return influx_line(parser, line);
	found = bpf_output_line(parser, &generic->bpf, line);
	return found == 0 ? read_plain(parser, line) : found > 0;
}

static void start(struct parser *parser)
{
	parser->refuses_repeats = true;
}

static void take_pause(struct parser *parser, bool is_last)
{
	struct generic *generic = parser->state;

	if (generic->depth > 0)
		parser_reject(parser, buffer_text(&generic->json));
	generic->depth = 0;
	if (is_last)
		generic_drop_header(parser);
}

static void stop(struct parser *parser)
{
	struct generic *generic = parser->state;

	generic_units_free(&generic->units);
	buffer_free(&generic->former);
	buffer_free(&generic->json);
	prometheus_reset(&generic->prometheus);
	bpf_output_free(&generic->bpf);
}

const struct format format_generic = {
	.state_size = sizeof(struct generic),
	.meanings = meanings,
	.own_stamps = OWN_STAMPS_IN_ROWS,
	.needs_headings = true,
	.start = start,
	.line = read_line,
	.pause = take_pause,
	.stop = stop,
};

const struct format format_json = {
	.state_size = sizeof(struct generic),
	.meanings = meanings,
	.line = generic_json_line,
	.pause = take_pause,
	.stop = stop,
};
