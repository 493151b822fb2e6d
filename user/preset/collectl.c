#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "preset/preset.h"

#define VALUED " c count f filename i interval o options p playback s subsys R runtime sep "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "collectl -P -scdmn -i");
	/* Its schedule is absolute: one that ran faster would slip against the barriers. */
	argv_add_seconds(argv, interval_ns);
	strings_extend(argv, args);
}

static bool recognise(const struct strings *argv, struct command_match *match)
{
	struct argv_scan scan = {.argv = argv, .valued = VALUED};

	match->nominal_ns = SECOND;
	while (argv_next(&scan)) {
		/* Intervals for processes and sensors may follow, after colons. */
		AUTO_FREE char *first = xstrndup(scan.value, strcspn(scan.value, ":"));
		struct argv_scan part = {.value = first};

		if (argv_is(&scan, " i interval "))
			argv_take_interval(&part, "s", match);
	}
	return true;
}

static const struct meaning meanings[] = {
	{"PPID|CP|Node|?BUD?Node", "", KIND_GAUGE, TRAIT_LABEL},
	{"?INODE?*%|MaxPct", "%", KIND_GAUGE, 0},
	{"?SLAB?*B", "B", KIND_GAUGE, 0},
	{"?SOCK?*|?INODE?*|?SLAB?*|?BUD?*|?CLTR?Pend", "", KIND_GAUGE, 0},
	{"?NUMA?Hits", "%", KIND_RATE, 0},
	{"?NUMA?*|Vm*", "KB", KIND_GAUGE, 0},
	{"?ENV?Speed", "RPM", KIND_GAUGE, 0},
	{"?ENV?Temp", "degrees C", KIND_GAUGE, 0},
	{"?ENV?Watts", "W", KIND_GAUGE, 0},
	{"?MEM?PageIn|?MEM?PageOut|Paging_In|Paging_Out|Cncl", "KB/s", KIND_RATE, TRAIT_RELATIVE},
	{"*%|cpu|sys|User|Nice|Sys|Wait|IRQ|Soft|Steal|Guest|NiceG|Idle|*Util", "%", KIND_RATE, 0},
	{"Pct", "%", KIND_RATE, 0},
	{"SysT|UsrT", "s", KIND_COUNT, 0},
	{"MajF|MinF|Cpu[0-9]*|TCP_*|IP|Icmp|Meta|Comm", "/s", KIND_RATE, 0},
	{"VSZ|RSS", "KB", KIND_GAUGE, 0},
	{"*KB*|*Kb*", "KB/s", KIND_RATE, TRAIT_RELATIVE},
	{"*/sec|*Intrpt|inter|ctxsw|Intr|Ctxsw|Proc|*Reads|*Writes|*Pkt*|*Merge*|*IOs", "/s",
	 KIND_RATE, 0},
	{"?MEM?Swap[IO]*|?MEM?Page*|Fault|MajFt|*_In|*_Out", "/s", KIND_RATE, 0},
	{"?MEM?Huge*", "pages", KIND_GAUGE, 0},
	{"?MEM?*", "KB", KIND_GAUGE, 0},
	{"Free|Buff|Cach|Cached|Inac|Inact|Slab|Map|Mapped|Anon|AnonH|Commit|Locked|*Total|*Used|*_"
	 "Free",
	 "KB", KIND_GAUGE, 0},
	{"*_Wait|?DSK?Wait*|*SvcTim", "ms", KIND_RATE, 0},
	{"*_Size|RWSize|?DSK?Request", "KB", KIND_RATE, TRAIT_RELATIVE},
	{"Size[IO]*", "B", KIND_RATE, TRAIT_THOUSANDS},
	{"QLen|?DSK?QueLen", "", KIND_RATE, 0},
	{"?DSK?*|?NET?*|?TCP?*|?NFS?*|?CLT*|?MDS?*|?OST*|RSys|WSys|Mult?|Cmp?|Errs?", "/s",
	 KIND_RATE, 0},
	{0},
};

static const struct origin origins[] = {
	{" ?CPU?ProcRun| Run", COUNTER_LOADAVG, TRAIT_RUN_QUEUE},
	{" ?CPU?RunTot| RunT", COUNTER_STAT, TRAIT_RUN_QUEUE},
	{" ?CPU?ProcQue| ?CPU?L-Avg*| RunQ| Avg*", COUNTER_LOADAVG, 0},
	{"* ?CPU?*%| ?CPU?*/sec| ?CPU?BlkTot| cpu| sys| inter| ctxsw", COUNTER_STAT, 0},
	{" ?MEM?Swap[IO]*| ?MEM?Page*", COUNTER_VMSTAT, 0},
	{" ?MEM?*", COUNTER_MEMINFO, 0},
	{"* ?DSK?*", COUNTER_DISKSTATS, 0},
	{"* ?NET?*", COUNTER_NET, 0},
	{0},
};

/* --sep chooses another separator for -P. */
static void split(struct words *words, const char *line)
{
	const char *separator = strpbrk(line, ",;|");

	if (separator && !strchr(line + 1, ' '))
		words_split_cells(words, line, *separator);
	else
		words_split(words, line);
}

static bool read_comment(struct parser *parser, const char *line)
{
	const struct words *words = &parser->words;
	int64_t seconds;
	const char *bracket = strchr(line, '(');

	if (words->count > 2 && strcmp(words->at[1], "RECORD") == 0) {
		parser_end_record(parser);
		parser->marks_records = true;
		seconds = bracket ? strtoll(bracket + 1, NULL, 10) : 0;
		if (seconds > 0 && seconds < NEVER / SECOND)
			parser->line_stamp =
				(struct stamp){.base = STAMP_UTC, .ns = seconds * SECOND};
	} else if (strstr(line, "<-")) {
		parser_keep_titles(parser, line);
	} else if (strstr(line, "SUMMARY") || strstr(line, "STATISTICS")) {
		parser_keep_titles(parser, "");
	} else if (!strstr(line, ": ") && line[strspn(line, "# ")] && !parser->line_is_open) {
		/* The words keep their offsets, to be matched with the titles. */
		AUTO_FREE char *names = xstrdup(line);

		*strchr(names, '#') = ' ';
		split(&parser->header, names);
	}
	return true;
}

/* [DSK:vda]Reads is the column [DSK]Reads of vda. */
static bool put_value(struct parser *parser, const char *instance, const char *name,
		      const char *word)
{
	const char *colon = strchr(name, ':'), *bracket = strchr(name, ']');
	char own[FIELD_NAME_MAX], plain[FIELD_NAME_MAX];

	if (*name != '[' || !colon || bracket < colon)
		return parser_put(parser, instance, name, word);
	if (strcmp(bracket, "]Name") == 0)
		return true;
	snprintf(own, sizeof(own), "%.*s", (int)(bracket - colon - 1), colon + 1);
	snprintf(plain, sizeof(plain), "%.*s%s", (int)(colon - name), name, bracket);
	return parser_put(parser, own, plain, word);
}

static bool read_row(struct parser *parser, const char *line)
{
	const struct words *words = &parser->words, *header = &parser->header;
	int pid = words_find(header, "PID");
	const char *instance = "", *date = NULL;
	char name[FIELD_NAME_MAX], process[FIELD_NAME_MAX];

	split(&parser->words, line);
	if (pid >= 0 && words->count >= header->count && !parser->line_is_open &&
	    strcmp(header->at[header->count - 1], "Command") == 0) {
		line += words_offset(words, header->count - 1);
		format_process(process, words->at[pid], line, strlen(line));
		instance = process;
	} else if (words->count != header->count) {
		return false;
	}
	for (size_t i = 0; i < header->count; i++)
		if (word_in(header->at[i], " Name Cpu "))
			instance = words->at[i];
	for (size_t i = 0; i < header->count; i++) {
		const char *plain = header->at[i];

		if (strcmp(plain, "Date") == 0)
			date = words->at[i];
		else if (strcmp(plain, "Time") == 0)
			parser_stamp_words(parser, date, words->at[i]);
		else if (!word_in(plain, pid >= 0 ? " PID User PR S AccuTime "
						  : " Name Cpu Num Fragments ") &&
			 (instance != process || i + 1 < header->count) &&
			 !put_value(parser, instance,
				    parser->titles.size
					    ? words_qualify(header, i, parser->titles.data, name,
							    sizeof(name))
					    : plain,
				    words->at[i]))
			return false;
	}
	return true;
}

static bool read_line(struct parser *parser, const char *line)
{
	if (parser->words.at[0][0] == '#')
		return read_comment(parser, line);
	return text_starts_with(line, "waiting for ") || text_starts_with(line, "Ouch!") ||
	       read_row(parser, line);
}

static const struct format format = {
	.meanings = meanings,
	.origins = origins,
	.own_stamps = OWN_STAMPS_IN_ROWS,
	.line = read_line,
};

const struct preset preset_collectl = {
	.name = "collectl",
	.program = "collectl",
	.package = "collectl",
	.summary = "CPU, disk, memory and network totals",
	.version_flag = "-v",
	.command = command,
	.recognise = recognise,
	.format = &format,
};
