#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "preset/preset.h"

#define VALUED                                                                              \
	" d delay E scale-summary-mem e scale-task-mem n iterations o sort-override p pid " \
	"U filter-any-user u filter-only-euser "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "top -b -i -w 512 -d");
	/* It reads every process before it sleeps: 6 ms for a hundred of them. */
	argv_add_seconds(argv,
			 argv_faster_ns(interval_ns, clamp64(interval_ns / 5, 20 * MS, SECOND)));
	strings_extend(argv, args);
}

static bool recognise(const struct strings *argv, struct command_match *match)
{
	struct argv_scan scan = {.argv = argv, .valued = VALUED};

	while (argv_next(&scan))
		if (argv_is(&scan, " d delay "))
			argv_take_interval(&scan, "s", match);
	return argv_find(argv, VALUED, " b batch-mode ") != NULL;
}

static const struct meaning meanings[] = {
	{"us|sy|ni|id|wa|hi|si|st|%CPU", "%", KIND_RATE, 0},
	{"%*", "%", KIND_GAUGE, 0},
	{"VIRT|RES|SHR|SWAP|CODE|DATA|USED|RS??|PS??|PSS|RSS|USS", "KiB", KIND_GAUGE, 0},
	{"io?", "B", KIND_TOTAL, 0},
	{"nMaj|nMin|nFLT|io?op", "", KIND_TOTAL, TRAIT_RELATIVE},
	{"vMj|vMn", "", KIND_COUNT, TRAIT_RELATIVE},
	{"nDRT", "pages", KIND_GAUGE, TRAIT_RELATIVE},
	{"TIME|TIME+|CTIME|CTIME+", "s", KIND_TOTAL, 0},
	{"ELAPSED", "s", KIND_GAUGE, 0},
	{"STARTED", "s", KIND_GAUGE, TRAIT_LABEL},
	{"PR|NI|P|#C|NU|*ID|PGRP|AGNI|OOMa|ns[A-Z]*", "", KIND_GAUGE, TRAIT_LABEL},
	{0},
};

/* A process's instance starts with its pid. */
#define ORIGINS(share_traits)                                                                   \
	{                                                                                       \
		{" load*", COUNTER_LOADAVG, 0}, {"[0-9]* %CPU", COUNTER_PROCESS, share_traits}, \
			{"Tasks running|Threads running", COUNTER_PROCESS, TRAIT_RUN_QUEUE},    \
			{"[0-9]*|Tasks *|Threads *", COUNTER_PROCESS, 0},                       \
			{"* us|* sy|* ni|* id|* wa|* hi|* si|* st", COUNTER_STAT, 0}, {0},      \
	}

static const struct origin origins[] = ORIGINS(0);
/* Later versions take the time from the clock. */
static const struct origin origins_by_uptime[] = ORIGINS(TRAIT_BY_UPTIME);
static const struct origin memory_origin[] = {{NULL, COUNTER_MEMINFO, TRAIT_CACHED_LONGER}};

/* How far top's time may be from that of a date line before it. */
#define DATE_SLACK_NS (60 * SECOND)
/* Every time zone's offset from UTC is a multiple of 15 minutes. */
#define ZONE_STEP_NS (900 * SECOND)

struct top {
	int64_t count;        /* of a run's frames, by the command line; or 0 */
	int64_t frames;       /* of this run */
	bool has_blank_lines; /* the last frame had one over its header */
	int64_t gap_lines;    /* the blank ones between two frames of a run; 0 until it is known */
	struct calendar clock;
	int64_t last_ns;    /* by that clock */
	struct stamp shift; /* from that clock to a date line's, if there has been one */
};

static void start(struct parser *parser)
{
	const char *version = parser->setup.version;
	const char *count = argv_find(parser->setup.argv, VALUED, " n iterations ");
	struct top *top = parser->state;

	top->count = count ? strtol(count, NULL, 10) : 0;
	if (version && (strstr(version, " 3.") || fnmatch("* 4.0.[0-3]", version, 0) == 0))
		parser->origins = origins_by_uptime;
	parser->next_is_since_boot = true;
}

/*
 * top prints one blank line fewer after its last frame than between two frames, so a narrower gap
 * means that another run was appended.
 */
static bool starts_run(struct parser *parser, struct stamp stamp)
{
	struct top *top = parser->state;

	if (top->frames == top->count || added_stamps_fresh_date(parser).base != STAMP_NONE ||
	    stamp.ns < top->last_ns)
		return true;
	if (top->has_blank_lines && parser->blank_lines < max64(top->gap_lines, 1))
		return true;
	top->gap_lines = top->gap_lines ?: min64(parser->blank_lines, 2);
	return false;
}

/* top prints only the time of day. A date line gives the day and the zone. */
static struct stamp add_date(struct parser *parser, struct stamp stamp)
{
	struct stamp date = added_stamps_fresh_date(parser);
	struct top *top = parser->state;

	if (date.base >= STAMP_LOCAL) {
		int64_t apart_ns = date.ns - stamp.ns;

		top->shift.ns = llround((double)apart_ns / ZONE_STEP_NS) * ZONE_STEP_NS;
		top->shift.base =
			abs64(apart_ns - top->shift.ns) <= DATE_SLACK_NS ? date.base : STAMP_NONE;
	}
	if (top->shift.base != STAMP_NONE)
		stamp = (struct stamp){.base = top->shift.base, .ns = stamp.ns + top->shift.ns};
	return stamp;
}

/* top - 06:03:46 up 30 min,  0 user,  load average: 0.28, 0.67, 0.60 */
static bool read_first_line(struct parser *parser, int64_t time_ns)
{
	static const char *const names[] = {"load1", "load5", "load15"};
	const struct words *words = &parser->words;
	struct top *top = parser->state;
	struct stamp stamp = calendar_stamp(&top->clock, time_ns);

	parser_end_record(parser);
	if (parser->setup.is_saved && starts_run(parser, stamp)) {
		parser_begin_run(parser, true);
		top->frames = 0;
	}
	top->frames++;
	top->has_blank_lines = false;
	parser->header.count = 0;
	top->last_ns = stamp.ns;
	parser->line_stamp = add_date(parser, stamp);
	if (parser->line_is_open || words->count < 7 ||
	    words->at[words->count - 4][strlen(words->at[words->count - 4]) - 1] != ':')
		return false;
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		char *word = words->at[words->count - COUNT_OF(names) + i];

		if (word[strlen(word) - 1] == ',')
			word[strlen(word) - 1] = '\0';
		if (!parser_put(parser, "", names[i], word))
			return false;
	}
	return true;
}

/* "%Cpu(s)" gives no instance, "%Cpu0" Cpu0, and "MiB Mem" Mem with a unit. */
static void read_label(char *label, const char **instance, const char **unit)
{
	char *space;

	*instance = label = text_trim(label);
	*unit = NULL;
	space = strchr(label, ' ');
	if (*label == '%') {
		*instance = strchr(label, '(') ? "" : label + 1;
	} else if (strcmp(label, "Cpu(s)") == 0) {
		*instance = "";
	} else if (space == label + 3 && label[2] == 'B') {
		*space = '\0';
		*unit = label;
		*instance = text_trim(space + 1);
	}
}

static bool put_figure(struct parser *parser, const char *instance, const char *name,
		       const char *unit, const char *number)
{
	struct field *field =
		parser_field(parser, instance, name, unit ? &(struct meaning){.unit = unit} : NULL);
	char amount[48];

	/* The total is true however long ago it was read. */
	if (field && unit && !field->files && strcmp(name, "total") != 0)
		field_trace(field, memory_origin, instance, name);
	if (!number)
		return parser_put_unfit(parser, field);
	/* The column keeps its first unit, but top -M and appended runs may change theirs. */
	snprintf(amount, sizeof(amount), "%s%s", number, unit ?: "");
	return parser_put_word(parser, field, amount);
}

/*
 * Reads a number and its name. There may be no space in `us,100.0`, and a number that was too wide
 * ends in a plus sign. Before procps 3.3 they were `1.0%us` and `8000k total`. Returns what
 * follows, or NULL.
 */
static const char *read_figure(struct parser *parser, const char *at, const char *instance,
			       const char *unit)
{
	static const char letters[] = "kMGT";
	static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
	size_t length = strspn(at, "0123456789.,");
	bool is_cut = at[length] == '+';
	char number[32], name[32];

	snprintf(number, sizeof(number), "%.*s", (int)length, at);
	at += length;
	if (*at && strchr(letters, *at) && at[1] == ' ')
		unit = units[strchr(letters, *at++) - letters];
	at += strspn(at, "+% ");
	/* A translated name may have several words, up to a comma. */
	length = strcspn(at, ",:0123456789");
	if (at[length] != ',')
		length = strcspn(at, " ,.");
	snprintf(name, sizeof(name), "%.*s", (int)length, at);
	if (!isalpha((unsigned char)*name) && !(*name & 0x80))
		return NULL;
	return put_figure(parser, instance, name, unit, is_cut ? NULL : number) ? at + length
										: NULL;
}

/* One or two labels, each followed by numbers with their names. */
static bool read_summary(struct parser *parser, const char *at)
{
	const char *instance = "", *unit = NULL;
	char label[64];

	while (at && *(at += strspn(at, " \t,."))) {
		size_t words = strcspn(at, ":");

		if (isdigit((unsigned char)*at)) {
			at = read_figure(parser, at, instance, unit);
		} else if (at[words]) {
			snprintf(label, sizeof(label), "%.*s", (int)words, at);
			read_label(label, &instance, &unit);
			at += words + 1;
		} else {
			/* The last name may have two words: avail Mem. */
			at = strpbrk(at, "0123456789") ? NULL : "";
		}
	}
	return at && parser->record.count > parser->line_start;
}

/* Minutes, seconds and perhaps hundredths. The forms for longer times are too coarse to use. */
static bool put_time(struct parser *parser, const char *instance, const char *name,
		     const char *word)
{
	/* A translated name is known by its plus sign. */
	struct field *field = parser_field(
		parser, instance, name, meaning_find(meanings, strchr(name, '+') ? "TIME+" : name));
	struct numerals plain = {.style = NUMERALS_PLAIN};
	struct numeral minutes, seconds;

	if (numeral_read(&plain, word, &minutes) < 0 || *minutes.rest != ':' ||
	    numeral_read(&plain, minutes.rest + 1, &seconds) < 0 || *seconds.rest)
		return parser_put_unfit(parser, field);
	return parser_put_value(parser, field,
				(60 * minutes.digits * seconds.divisor + seconds.digits) /
					seconds.divisor);
}

static bool read_process(struct parser *parser, const char *line)
{
	const struct words *words = &parser->words, *header = &parser->header;
	size_t last = header->count - 1;
	bool ends_in_command = word_in(header->at[last], " COMMAND BEFEHL ") ||
			       (words->count > last && !numeral_is(words->at[last]) &&
				!strchr(header->at[last], '+'));
	const char *command =
		ends_in_command && words->count > last ? line + words_offset(words, last) : "";
	char instance[FIELD_NAME_MAX];

	if (words->count < header->count || (words->count > header->count && !ends_in_command) ||
	    !numeral_is(words->at[words_find(header, "PID")]))
		return false;
	format_process(instance, words->at[words_find(header, "PID")], command, strlen(command));
	for (size_t i = 0; i < header->count - ends_in_command; i++) {
		const char *name = header->at[i], *word = words->at[i];
		bool understood;

		if (word_in(name, " PID S TTY USER RUSER SUSER GROUP SUPGIDS Flags WCHAN COMMAND "))
			continue;
		if (word_in(name, " TIME CTIME ELAPSED STARTED ") || name[strlen(name) - 1] == '+')
			understood = put_time(parser, instance, name, word);
		else if (word_in(word, " rt RT "))
			understood = parser_put(parser, instance, name, "");
		else if (word[strlen(word) - 1] == '+' && strchr("-0123456789", *word))
			understood = parser_put_unfit(parser,
						      parser_field(parser, instance, name, NULL));
		else
			understood = !strchr("-0123456789", *word) ||
				     parser_put(parser, instance, name, word);
		if (!understood)
			return false;
	}
	return true;
}

static bool read_line(struct parser *parser, const char *line)
{
	const struct words *words = &parser->words;
	int64_t time_ns;

	if (words->count >= 3 && strcmp(words->at[1], "-") == 0 &&
	    stamp_read_time(words->at[2], NULL, &time_ns))
		return read_first_line(parser, time_ns);
	if (words_find(words, "PID") >= 0 && !words_have_number(words, 0)) {
		/* A configuration file can switch the summary off. */
		if (parser->header.count > 0)
			parser_end_record(parser);
		words_split(&parser->header, line);
		((struct top *)parser->state)->has_blank_lines = parser->blank_lines > 0;
		return true;
	}
	if (parser->header.count > 0)
		return read_process(parser, line);
	return parser->record_is_open && strchr(line, ':') && read_summary(parser, line);
}

static const struct format format = {
	.state_size = sizeof(struct top),
	.meanings = meanings,
	.origins = origins,
	.is_aligned = true,
	.ends_in_names = true,
	.ends_lines_late = true,
	.marks_records = true,
	.start = start,
	.line = read_line,
};

const struct preset preset_top = {
	.name = "top",
	.program = "top",
	.package = "procps",
	.summary = "load, CPU, memory and the busy processes",
	.version_flag = "-V",
	.pacing = PACING_COUNTDOWN,
	.copies = COUNTER_STAT | COUNTER_UPTIME | COUNTER_MEMINFO | COUNTER_LOADAVG,
	.live_files = COUNTER_PROCESS,
	.command = command,
	.recognise = recognise,
	.format = &format,
};
