#include <fnmatch.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "parse/rerun.h"
#include "preset/preset.h"

#define VALUED " S unit p partition "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "vmstat -n");
	strings_extend(argv, args);
	argv_add_whole_seconds(argv, interval_ns);
}

static bool recognise(const struct strings *argv, struct command_match *match)
{
	argv_find_interval(argv, VALUED, match);
	return true;
}

#define MEMORY_COLUMNS 4
#define FIRST_MEMORY 2
#define COLUMNS_MAX 64

struct vmstat {
	enum {
		SYSTEM,
		DISKS,     /* -d */
		PARTITION, /* -p */
		SLABS,     /* -m */
	} table;
	char unit[16]; /* of memory; "" if the command line is not known */
	char rate_unit[24];
	struct meaning meanings[COLUMNS_MAX];
	bool has_zone; /* that of this header has been looked up */
	bool hides_memory;
	bool memory_moved;
	char memory[MEMORY_COLUMNS][24];
	int64_t rows;
	struct rerun rerun;
};

/* Translated names are known by their places. */
static const char *const usual[] = {"r",  "b",  "swpd", "free", "buff", "cache", "si", "so", "bi",
				    "bo", "in", "cs",   "us",   "sy",   "id",    "wa", "st"};

static const char *const usual_disk[] = {
	"reads_total",   "reads_merged",   "reads_sectors", "reads_ms", "writes_total",
	"writes_merged", "writes_sectors", "writes_ms",     "cur",      "sec"};

static const struct meaning meanings[] = {
	{"bi|bo", "KiB/s", KIND_RATE, TRAIT_NOMINAL},
	{"in|cs", "/s", KIND_RATE, TRAIT_NOMINAL},
	{"us|sy|id|wa|st|gu", "%", KIND_RATE, 0},
	{"*sectors|requested_writes", "sectors", KIND_TOTAL, 0},
	{"*_ms", "ms", KIND_TOTAL, 0},
	{"sec", "s", KIND_TOTAL, 0},
	{"*_total|*_merged|reads|writes", "", KIND_TOTAL, 0},
	{"Size", "B", KIND_GAUGE, 0},
	{0},
};

#define ORIGINS(paging_traits)                                                                   \
	{                                                                                        \
		{" r", COUNTER_STAT, TRAIT_RUN_QUEUE},                                           \
			{" b| in| cs| us| sy| id| wa| st| gu", COUNTER_STAT, 0},                 \
			{" si| so| bi| bo", COUNTER_VMSTAT, paging_traits},                      \
			{" swpd| free| buff| cache| inact| active", COUNTER_MEMINFO, 0},         \
			{"* Num|* Total|* Size|* Pages| *", 0, 0}, {NULL, COUNTER_DISKSTATS, 0}, \
	}

static const struct origin origins[] = ORIGINS(TRAIT_CACHED_A_SECOND);
static const struct origin origins_of_procps_3[] = ORIGINS(0);

static void start(struct parser *parser)
{
	static const char letters[] = "KMkm";
	static const char *const units[] = {"KiB", "MiB", "1000 B", "1000000 B"};
	const struct parser_setup *setup = &parser->setup;
	const char *unit = argv_find(setup->argv, VALUED, " S unit ");
	const char *letter = unit && *unit ? strchr(letters, *unit) : letters;
	struct vmstat *vmstat = parser->state;

	if (setup->argv->count > 0 && letter) {
		snprintf(vmstat->unit, sizeof(vmstat->unit), "%s", units[letter - letters]);
		snprintf(vmstat->rate_unit, sizeof(vmstat->rate_unit), "%s/s",
			 units[letter - letters]);
	}
	parser->next_is_since_boot = !argv_find(setup->argv, VALUED, " y no-first ");
	vmstat->rerun = (struct rerun){
		.has_boot_row = parser->next_is_since_boot,
		.has_no_pages = argv_find(setup->argv, VALUED, " n one-header "),
		.count = setup->argv->count > 0 ? argv_find_count(setup->argv, VALUED) : 0,
	};
	if (setup->version && strstr(setup->version, " 3."))
		parser->origins = origins_of_procps_3;
	vmstat->hides_memory =
		!setup->raw && setup->version && fnmatch("* 4.0.[012]", setup->version, 0) == 0;
}

static void describe_system(struct parser *parser)
{
	struct vmstat *vmstat = parser->state;
	const struct words *header = &parser->header;

	for (size_t i = 0; i < header->count; i++) {
		const char *name = header->at[i];

		if (i < COUNT_OF(usual) && words_find(header, usual[i]) < 0)
			name = usual[i];
		if (word_in(name, " swpd free buff cache inact active "))
			vmstat->meanings[i] = (struct meaning){.names = name, .unit = vmstat->unit};
		else if (word_in(name, " si so "))
			vmstat->meanings[i] =
				(struct meaning){name, vmstat->rate_unit, KIND_RATE, TRAIT_NOMINAL};
		else
			vmstat->meanings[i] = *meaning_find(meanings, name);
	}
}

static bool read_header(struct parser *parser, const char *line)
{
	struct vmstat *vmstat = parser->state;
	const struct words *words = &parser->words;

	if (words->count >= COUNT_OF(usual) - 1 && words->count <= COLUMNS_MAX &&
	    strlen(words->at[0]) <= 2) {
		vmstat->table = SYSTEM;
	} else if (words->count >= 10 && text_starts_with(buffer_text(&parser->titles), "dis") &&
		   words_find(words, words->at[4]) == 0) {
		vmstat->table = DISKS;
	} else if (strstr(line, "requested writes") && words->count == 7) {
		vmstat->table = PARTITION;
	} else if (words->count == 5 && strcmp(words->at[0], "Cache") == 0) {
		vmstat->table = SLABS;
	} else {
		return false;
	}
	if (vmstat->table == SYSTEM)
		rerun_header(parser, &vmstat->rerun);
	parser->next_is_since_boot &= vmstat->table == SYSTEM;
	words_split(&parser->header, line);
	if (vmstat->table == SYSTEM)
		describe_system(parser);
	vmstat->has_zone = false;
	/* The number of a partition's reads may look like seconds since 1970. */
	parser->own_stamps = vmstat->table == PARTITION ? OWN_STAMPS_IN_ROWS : OWN_STAMPS_NONE;
	return true;
}

/* With -t, the header's last word is a time zone, over a date and a time. */
static size_t read_stamp(struct parser *parser)
{
	const struct words *words = &parser->words, *header = &parser->header;
	struct vmstat *vmstat = parser->state;
	int64_t time_ns;

	if (words->count < 3 || !stamp_read_time(words->at[words->count - 1], NULL, &time_ns) ||
	    !parser_date(parser, words->at[words->count - 2]))
		return 0;
	if (!vmstat->has_zone)
		parser_zone(parser, header->at[header->count - 1]);
	vmstat->has_zone = true;
	parser->line_stamp = calendar_stamp(&parser->calendar, time_ns);
	return 1;
}

static void watch_memory(struct parser *parser)
{
	struct vmstat *vmstat = parser->state;

	for (size_t i = 0; i < MEMORY_COLUMNS; i++) {
		const char *word = parser->words.at[FIRST_MEMORY + i];

		vmstat->memory_moved |= vmstat->rows > 0 && strcmp(word, vmstat->memory[i]) != 0;
		snprintf(vmstat->memory[i], sizeof(vmstat->memory[i]), "%s", word);
	}
	vmstat->rows++;
}

static bool read_system(struct parser *parser, size_t count)
{
	const struct vmstat *vmstat = parser->state;
	/* It has just read its memory, whatever the version. */
	bool is_first = vmstat->rows == 0 && parser->next_is_since_boot;

	watch_memory(parser);
	for (size_t i = 0; i < count; i++) {
		const struct meaning *meaning = &vmstat->meanings[i];
		struct field *field;

		if (meaning->unit == vmstat->unit && vmstat->hides_memory &&
		    !vmstat->memory_moved && !is_first) {
			parser_note(parser,
				    "this vmstat (procps 4.0.0 to 4.0.2) never updates its memory "
				    "columns, so they are left out; add the preset free, or see "
				    "them with --raw");
			continue;
		}
		field = parser_field(parser, "", parser->header.at[i], meaning);
		/* Under a translated name. */
		if (field && !field->files && i < COUNT_OF(usual))
			field_trace(field, parser->origins, "", usual[i]);
		if (!parser_put_word(parser, field, parser->words.at[i]))
			return false;
	}
	return true;
}

static bool read_row(struct parser *parser)
{
	static const char *const partition[] = {"reads", "read_sectors", "writes",
						"requested_writes"};
	const struct words *words = &parser->words, *header = &parser->header;
	const struct vmstat *vmstat = parser->state;
	size_t stamped = read_stamp(parser);
	size_t count = header->count - stamped;
	size_t labelled = vmstat->table == DISKS;
	char name[FIELD_NAME_MAX];
	bool understood = true;

	if (vmstat->table == PARTITION) {
		for (size_t i = 0; words->count == COUNT_OF(partition) && i < words->count; i++)
			understood = understood &&
				     parser_put(parser, header->at[0], partition[i], words->at[i]);
		return understood && words->count == COUNT_OF(partition);
	}
	if (words->count != labelled + count + 2 * stamped)
		return false;
	if (vmstat->table == SYSTEM)
		return read_system(parser, count);
	for (size_t i = !labelled; i < count && understood; i++) {
		const char *column =
			words_qualify(header, i, buffer_text(&parser->titles), name, sizeof(name));
		const struct meaning *meaning = labelled && count == COUNT_OF(usual_disk)
							? meaning_find(meanings, usual_disk[i])
							: NULL;

		understood =
			parser_put_word(parser, parser_field(parser, words->at[0], column, meaning),
					words->at[labelled + i]);
	}
	return understood;
}

static bool read_line(struct parser *parser, const char *line)
{
	const struct words *words = &parser->words;
	/* A zone may be called +08. */
	bool ends_in_zone = zone_is(words->at[words->count - 1]) && !numeral_is(words->at[0]) &&
			    words->count > 4 && !numeral_is(words->at[words->count - 2]);

	if (words_have_number(words, 0) && !ends_in_zone) {
		if (parser->header.count == 0 && words->count >= COUNT_OF(usual) - 1)
			parser_note(parser,
				    "it has rows before any header, and only a header tells "
				    "their columns; keep the two lines that vmstat begins with");
		if (strstr(line, " total memory") || strstr(line, " merged reads"))
			parser_note(parser, "the summaries of vmstat -s and -D are not read; use "
					    "vmstat with an interval, or vmstat -d");
		return parser->header.count > 0 && read_row(parser);
	}
	if (!strstr(line, "---") || parser->words.count < 4)
		return read_header(parser, line);
	parser_keep_titles(parser, line);
	return true;
}

static void end_record(struct parser *parser)
{
	struct vmstat *vmstat = parser->state;

	if (vmstat->table == SYSTEM)
		rerun_end_record(parser, &vmstat->rerun);
}

static void take_pause(struct parser *parser, bool is_last)
{
	const struct vmstat *vmstat = parser->state;

	if (!is_last || vmstat->rows == 0 || vmstat->hides_memory)
		return;
	if (vmstat->rows >= 3 && !vmstat->memory_moved && !parser->setup.version)
		parser_note(parser, "its memory columns never change, and may be stale: vmstat of "
				    "procps 4.0.0 to 4.0.2 does not update them");
	if (!vmstat->unit[0])
		parser_note(parser, "the unit of memory is KiB unless -S was used, which only the "
				    "command line tells: --as 'vmstat -S M 1'");
}

static const struct format format = {
	.state_size = sizeof(struct vmstat),
	.meanings = meanings,
	.origins = origins,
	.numerals = NUMERALS_WHOLE,
	.is_aligned = true,
	.start = start,
	.line = read_line,
	.end = end_record,
	.pause = take_pause,
};

const struct preset preset_vmstat = {
	.name = "vmstat",
	.program = "vmstat",
	.package = "procps",
	.summary = "processes, memory, paging, interrupts and CPU",
	.version_flag = "--version",
	.pacing = PACING_SLEEP,
	.copies = COUNTER_STAT | COUNTER_UPTIME | COUNTER_VMSTAT | COUNTER_MEMINFO |
		  COUNTER_DISKSTATS,
	.command = command,
	.recognise = recognise,
	.format = &format,
};
