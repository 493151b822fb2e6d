#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "preset/preset.h"

#define VALUED " s seconds c count "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "free -s");
	argv_add_seconds(argv, argv_faster_ns(interval_ns, 0));
	strings_extend(argv, args);
}

static bool recognise(const struct strings *argv, struct command_match *match)
{
	struct argv_scan scan = {.argv = argv, .valued = VALUED};

	if (argv_find(argv, VALUED, " c count "))
		match->nominal_ns = SECOND;
	while (argv_next(&scan))
		if (argv_is(&scan, " s seconds "))
			argv_take_interval(&scan, "s", match);
	return true;
}

/* Swap and the like have only total, used and free. */
#define SHORT_ROW 3

struct memory {
	const char *unit; /* of a number with no suffix; "" if it is not known */
	unsigned traits;  /* of one with a suffix */
};

static const struct origin origins[] = {{NULL, COUNTER_MEMINFO, TRAIT_CACHED_A_SECOND}};
static const struct origin origins_of_procps_3[] = {{NULL, COUNTER_MEMINFO, 0}};

static void start(struct parser *parser)
{
	static const struct {
		const char *options, *unit, *decimal_unit;
	} units[] = {
		{" b bytes ", "B", "B"},          {" k kibi ", "KiB", "1000 B"},
		{" m mebi ", "MiB", "1000000 B"}, {" g gibi ", "GiB", "1e9 B"},
		{" tebi ", "TiB", "1e12 B"},      {" pebi ", "PiB", "1e15 B"},
		{" kilo ", "1000 B", "1000 B"},   {" mega ", "1000000 B", "1000000 B"},
		{" giga ", "1e9 B", "1e9 B"},     {" tera ", "1e12 B", "1e12 B"},
		{" peta ", "1e15 B", "1e15 B"},
	};
	const struct strings *argv = parser->setup.argv;
	bool is_decimal = argv_find(argv, VALUED, " si kilo mega giga tera peta ");
	struct memory *memory = parser->state;

	if (parser->setup.version && strstr(parser->setup.version, " 3."))
		parser->origins = origins_of_procps_3;
	memory->traits = is_decimal ? TRAIT_THOUSANDS : 0;
	memory->unit = argv->count == 0 ? "" : is_decimal ? "1000 B" : "KiB";
	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (argv_find(argv, VALUED, units[i].options))
			memory->unit = is_decimal ? units[i].decimal_unit : units[i].unit;
}

static bool read_row(struct parser *parser, const char *label, const char *numbers)
{
	const struct memory *memory = parser->state;
	const struct words *words = &parser->words;
	size_t first = 0;

	while (first < words->count && words_offset(words, first) < (size_t)(numbers - label))
		first++;
	if (words->count - first != parser->header.count && words->count - first != SHORT_ROW)
		return false;
	for (size_t i = first; i < words->count; i++) {
		const char *word = words->at[i];
		bool is_human = isalpha((unsigned char)word[strlen(word) - 1]);
		struct meaning meaning = {.unit = is_human ? "B" : memory->unit,
					  .traits = memory->traits};
		char instance[FIELD_NAME_MAX];

		if (parser->setup.argv->count == 0 && !is_human)
			parser_note(parser,
				    "the unit is KiB unless an option chose another, which only "
				    "the command line tells: --as 'free -m'");
		else if (parser->setup.argv->count == 0 && !strpbrk(word, "iB"))
			parser_note(
				parser,
				"suffixes are read as powers of 1024; if --si was used, say so: "
				"--as 'free -h --si'");
		snprintf(instance, sizeof(instance), "%.*s", (int)(numbers - label - 1), label);
		if (!parser_put_word(parser,
				     parser_field(parser, text_trim(instance),
						  parser->header.at[i - first], &meaning),
				     word))
			return false;
	}
	return true;
}

static bool read_line(struct parser *parser, const char *line)
{
	const char *colon = strchr(line, ':');
	const struct words *words = &parser->words;

	if (colon)
		return parser->header.count >= SHORT_ROW && isspace((unsigned char)colon[1]) &&
		       read_row(parser, line, colon + 1);
	/* A header is indented past the rows' labels. Any other line is more likely a title. */
	if (words->count < 5 || words_have_number(words, 0) || parser->line_is_open ||
	    (!isspace((unsigned char)*line) && strcmp(words->at[0], "total") != 0))
		return false;
	parser_end_record(parser);
	words_split(&parser->header, line);
	return true;
}

static const struct format format = {
	.state_size = sizeof(struct memory),
	.origins = origins,
	.is_aligned = true,
	.start = start,
	.line = read_line,
};

const struct preset preset_free = {
	.name = "free",
	.program = "free",
	.package = "procps",
	.summary = "memory and swap",
	.version_flag = "--version",
	/* With -s, it prints the same numbers until the clock's second changes. */
	.prefers_polling = true,
	.pacing = PACING_SLEEP,
	.copies = COUNTER_MEMINFO,
	.command = command,
	.recognise = recognise,
	.format = &format,
};
