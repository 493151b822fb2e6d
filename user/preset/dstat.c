#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "preset/preset.h"

#define VALUED " C D I N S M o output "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "dstat --noupdate --nocolor --noheaders -cdngy");
	strings_extend(argv, args);
	argv_add_whole_seconds(argv, interval_ns);
}

static bool recognise(const struct strings *argv, struct command_match *match)
{
	match->nominal_ns = SECOND;
	argv_find_interval(argv, VALUED, match);
	return true;
}

#define TITLE_MAX 64

struct dstat {
	bool uses_real_time; /* PCP's dstat does */
	int64_t interval_ns;
	bool after_titles;
	struct buffer header; /* as printed, with its bars */
	struct buffer line;
};

/* By a group's title, cut as dstat cuts it, and a column's name. */
static const struct meaning meanings[] = {
	{"*cpu*us* *|total-usage *", "%", KIND_RATE, 0},
	{"dsk/* read|dsk/* writ|net/* recv|net/* send|paging *", "B/s", KIND_RATE, TRAIT_NOMINAL},
	{"system int|system csw|inter* *|io/* *|procs new|advanced-virtual* *|pkt/* *", "/s",
	 KIND_RATE, TRAIT_NOMINAL},
	{"virtual-mem* *", "/s", KIND_RATE, TRAIT_NOMINAL},
	{"*memory-usage *|swap *|swp/* *|total used|total free", "B", KIND_GAUGE, 0},
	{"load-avg *|procs *|*sock* *|udp *|raw *|sysv-ipc *|file* *|async *", "", KIND_GAUGE, 0},
	{"zones* *", "pages", KIND_GAUGE, 0},
	{"epoch *", "s", KIND_GAUGE, TRAIT_LABEL},
	{0},
};

static const struct origin origins[] = {
	{"procs run", COUNTER_STAT, TRAIT_RUN_QUEUE},
	{"*cpu*us* *|total-usage *|system int|system csw|procs *", COUNTER_STAT, 0},
	{"dsk/* *|io/* *", COUNTER_DISKSTATS, 0},
	{"net/* *|pkt/* *", COUNTER_NET, 0},
	{"paging *|*virtual-mem* *", COUNTER_VMSTAT, 0},
	{"*memory-usage *", COUNTER_MEMINFO, 0},
	{"load-avg *", COUNTER_LOADAVG, 0},
	{0},
};

static void start(struct parser *parser)
{
	struct dstat *dstat = parser->state;
	const char *version = parser->setup.version;
	struct command_match match = {0};

	recognise(parser->setup.argv, &match);
	dstat->interval_ns = match.nominal_ns;
	parser->next_is_since_boot = true;
	dstat->uses_real_time = version && strcasestr(version, "pcp");
}

static void read_title(const struct parser *parser, size_t from, size_t to,
		       char title[static TITLE_MAX])
{
	const char *titles = buffer_text(&parser->titles);

	to = to < parser->titles.size ? to : parser->titles.size;
	while (from < to && strchr("- ", titles[from]))
		from++;
	while (to > from && strchr("- ", titles[to - 1]))
		to--;
	snprintf(title, TITLE_MAX, "%.*s", from < to ? (int)(to - from) : 0,
		 from < to ? titles + from : "");
}

static const struct meaning *find_meaning(struct parser *parser, const char *title,
					  const char *name, struct meaning *meaning)
{
	const struct dstat *dstat = parser->state;
	char key[TITLE_MAX + FIELD_NAME_MAX];

	snprintf(key, sizeof(key), "%s %.200s", title, name);
	*meaning = *meaning_find(meanings, key);
	if (!meaning->names)
		parser_note(parser,
			    "it has a plugin that lockstep does not know, whose rates are not "
			    "rescaled and whose k is read as 1000");
	else if (*meaning->unit == 'B' && strchr(title, '/') && meaning->kind == KIND_RATE &&
		 argv_find(parser->setup.argv, VALUED, " bits "))
		meaning->unit = "bit/s";
	if (dstat->uses_real_time)
		meaning->traits = 0;
	return meaning;
}

static bool put_cell(struct parser *parser, const char *title, const char *name, char *word)
{
	size_t length = strlen(word);
	struct meaning meaning;
	struct field *field = parser_field(parser, title, name,
					   parser_knows(parser, title, name)
						   ? NULL
						   : find_meaning(parser, title, name, &meaning));

	if (field && length > 0 && word[length - 1] == 'b' && strcmp(field->unit, "bit/s") == 0)
		word[length - 1] = '\0';
	return parser_put_word(parser, field, word);
}

/* The header's words from `*next` on, and the row's, that lie before the offset `to`. */
static bool read_group(struct parser *parser, const char *title, size_t to, size_t next[2])
{
	const struct words *header = &parser->header, *words = &parser->words;
	size_t name = next[0], word = next[1];

	while (next[0] < header->count && words_offset(header, next[0]) < to)
		next[0]++;
	while (next[1] < words->count && words_offset(words, next[1]) < to)
		next[1]++;
	if (name < next[0] && strcmp(header->at[name], "time") == 0) {
		if (next[1] > word)
			parser_stamp_words(parser, NULL, words->at[next[1] - 1]);
		return true;
	}
	/* These are about one process, and mostly text. */
	if (text_starts_with(title, "most-") || text_starts_with(title, "highest-"))
		return true;
	/* PCP's dstat leaves a group blank until it has two samples. */
	if (next[1] - word != next[0] - name && (next[1] > word || parser->line_is_open))
		return false;
	for (; name < next[0]; name++)
		if (!put_cell(parser, title, header->at[name],
			      word < next[1] ? words->at[word++] : (char[]){""}))
			return false;
	return true;
}

/* The line with spaces where the header has the bars and colons that part its groups. */
static bool split_at_bars(struct parser *parser, const char *line, struct words *words)
{
	struct dstat *dstat = parser->state;
	const char *bars = dstat->header.data;
	struct buffer *copy = &dstat->line;

	buffer_resize(copy, 0);
	buffer_add_text(copy, line);
	for (const char *bar = strpbrk(bars, "|:"); bar; bar = strpbrk(bar + 1, "|:")) {
		size_t at = (size_t)(bar - bars);

		if (at >= copy->size || !strchr("|: ", copy->data[at]))
			return false;
		copy->data[at] = ' ';
	}
	words_split(words, copy->data);
	return true;
}

static bool read_row(struct parser *parser, const char *line)
{
	const struct dstat *dstat = parser->state;
	const char *bars = dstat->header.data;
	size_t next[2] = {0};

	if (!split_at_bars(parser, line, &parser->words))
		return false;
	/* dstat appends "missed 2 ticks". */
	if (parser->words.count >= 3 &&
	    strcmp(parser->words.at[parser->words.count - 1], "ticks") == 0)
		parser->words.count -= 3;
	for (size_t from = 0, to; from < dstat->header.size; from = to + 1) {
		char title[TITLE_MAX];

		to = from + strcspn(bars + from, "|:");
		read_title(parser, from, to, title);
		if (!read_group(parser, title, bars[to] ? to : SIZE_MAX, next))
			return false;
	}
	return true;
}

static bool read_line(struct parser *parser, const char *line)
{
	struct dstat *dstat = parser->state;
	bool after_titles = dstat->after_titles;

	dstat->after_titles = false;
	if (text_starts_with(line, "You did not select any stats"))
		return true;
	if (after_titles) {
		buffer_resize(&dstat->header, 0);
		buffer_add_text(&dstat->header, line);
		return split_at_bars(parser, line, &parser->header);
	}
	if (strpbrk(line, "-/") && !strpbrk(line, "|:") && !words_have_number(&parser->words, 0) &&
	    strpbrk(line, "abcdefghijklmnopqrstuvwxyz") &&
	    (line[0] == '-' || strstr(line, "--") || strstr(line, "/total"))) {
		parser_keep_titles(parser, line);
		dstat->uses_real_time |= strstr(line, "-total-usage-") != NULL;
		return dstat->after_titles = true;
	}
	if (parser->line_was_redrawn && !parser->setup.is_saved && dstat->interval_ns > SECOND) {
		parser_note(parser,
			    "on a terminal it redraws its row every second; add --noupdate");
		return false;
	}
	/* A row is redrawn until it is final, and only then gets its newline. */
	if (parser->line_was_redrawn && parser->line_is_open)
		return false;
	return dstat->header.size > 0 && read_row(parser, line);
}

static void stop(struct parser *parser)
{
	struct dstat *dstat = parser->state;

	buffer_free(&dstat->header);
	buffer_free(&dstat->line);
}

static const struct format format = {
	.state_size = sizeof(struct dstat),
	.meanings = meanings,
	.origins = origins,
	.ends_lines_late = true,
	.start = start,
	.line = read_line,
	.stop = stop,
};

const struct preset preset_dstat = {
	.name = "dstat",
	.program = "dstat",
	.package = "dstat",
	.summary = "CPU, disk, network, paging and interrupts",
	.version_flag = "--version",
	.environment = (const char *const[]){"PYTHONUNBUFFERED=1", "PYTHONWARNINGS=ignore", NULL},
	.command = command,
	.recognise = recognise,
	.format = &format,
};
