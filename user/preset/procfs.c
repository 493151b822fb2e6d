#include <ctype.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/shell.h"
#include "base/text.h"
#include "preset/preset.h"

/* Prints each file whole, under its name. */
#define READER "tail -v -n +1 --"
#define READER_WORDS 5

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	(void)interval_ns;
	argv_add(argv, READER);
	if (args->count == 0)
		argv_add(argv, "/proc/stat /proc/loadavg /proc/meminfo /proc/net/dev");
	for (size_t i = 0; i < args->count; i++) {
		glob_t found = {0};

		glob(args->items[i], GLOB_NOCHECK, NULL, &found);
		for (size_t j = 0; j < found.gl_pathc; j++)
			strings_add(argv, found.gl_pathv[j]);
		globfree(&found);
	}
}

static bool recognise(const struct strings *argv, struct command_match *match)
{
	AUTO_FREE char *line = shell_join(argv);

	(void)match;
	return strstr(line, READER " ") != NULL;
}

#define CPU_TIMES "user nice system idle iowait irq softirq steal guest guest_nice"
#define INTERFACE_TOTALS                                                                   \
	"rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast " \
	"tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed"
#define DISK_TOTALS                                                                              \
	"reads reads_merged read_sectors read_ms writes writes_merged written_sectors write_ms " \
	"in_flight busy_ms queue_ms discards discards_merged discarded_sectors discard_ms "      \
	"flushes flush_ms"

struct procfs {
	char path[FIELD_NAME_MAX]; /* of the file being read, without /proc/ or /sys/ */
	char first[FIELD_NAME_MAX];
	unsigned long rows; /* of that file */
};

/* By the file's path and a column's name. */
static const struct meaning meanings[] = {
	{"stat btime|*/status *[Pp]id|*/status *gid|*/status NSsid|*/status *_allowed*", "",
	 KIND_GAUGE, TRAIT_LABEL},
	{"net/snmp Forwarding|net/snmp DefaultTTL|net/snmp RtoAlgorithm", "", KIND_GAUGE,
	 TRAIT_LABEL},
	{"*vmstat nr_dirtied|*vmstat nr_*written|*vmstat nr_vmscan_*|*vmstat nr_foll_*|"
	 "vmstat nr_tlb_*",
	 "", KIND_TOTAL, 0},
	{"stat procs_*|* in_flight|*vmstat nr_*|* workingset_nodes", "", KIND_GAUGE, 0},
	{"net/* *CurrEstab|net/snmp MaxConn|*cgroup.events *|net/softnet_stat backlog", "",
	 KIND_GAUGE, 0},
	{"net/snmp RtoM*", "ms", KIND_GAUGE, 0},
	{"vmstat pgpg*", "kB", KIND_TOTAL, 0},
	{"*memory.stat *pg*|*memory.stat workingset_*|*memory.stat thp_*|*memory.stat *swp[iow]*|"
	 "*memory.stat numa_*",
	 "", KIND_TOTAL, 0},
	{"*io.stat *bytes", "B", KIND_TOTAL, 0},
	{"*numastat *|*.events *|*.events.local *|*/vmstat *|*io.stat *ios|net/softnet_stat *", "",
	 KIND_TOTAL, 0},
	{"stat ctxt|stat intr|stat processes|stat softirqs", "", KIND_TOTAL, 0},
	{"stat *", "ticks", KIND_TOTAL, 0},
	{"uptime *", "s", KIND_TOTAL, 0},
	{"*pressure* *_avg*", "%", KIND_GAUGE, 0},
	{"*pressure* *_total|* *_usec", "us", KIND_TOTAL, 0},
	{"* ?x_bytes|*/io *bytes|*/io ?char", "B", KIND_TOTAL, 0},
	{"* *_sectors", "sectors", KIND_TOTAL, 0},
	{"*stat *_ms|diskstats *_ms", "ms", KIND_TOTAL, 0},
	{"* energy_uj|* energy*_input", "uJ", KIND_TOTAL, 0},
	{"* power*_input|* power*_average|* power_now", "uW", KIND_GAUGE, 0},
	{"* temp*_input|*thermal* temp", "millidegrees C", KIND_GAUGE, 0},
	{"* in*_input", "mV", KIND_GAUGE, 0},
	{"* fan*_input", "RPM", KIND_GAUGE, 0},
	{"*cpufreq* *_freq", "kHz", KIND_GAUGE, 0},
	{"* memory.current|* memory.peak|* memory.swap.current", "B", KIND_GAUGE, 0},
	{"vmstat *|diskstats *|*block/*/stat *|net/dev *|net/snmp* *|net/netstat *|*/io *", "",
	 KIND_TOTAL, 0},
	{"*/statistics/* *|interrupts *|softirqs *|* *ctxt_switches|*cpu.stat *", "", KIND_TOTAL,
	 0},
	{0},
};

static const struct origin origins[] = {
	{"stat procs_running", COUNTER_STAT, TRAIT_RUN_QUEUE},
	{"loadavg running", COUNTER_LOADAVG, TRAIT_RUN_QUEUE},
	{"stat *|cpu *|cpu[0-9]* *", COUNTER_STAT, 0},
	{"loadavg *", COUNTER_LOADAVG, 0},
	{"uptime *", COUNTER_UPTIME, 0},
	{"vmstat *", COUNTER_VMSTAT, 0},
	{"meminfo *", COUNTER_MEMINFO, 0},
	{"pressure/* *", COUNTER_PRESSURE, 0},
	{0},
};

static bool put(struct parser *parser, const char *instance, const char *name, const char *word,
		const char *unit)
{
	const struct procfs *procfs = parser->state;
	struct meaning meaning = {.unit = unit};
	char key[2 * FIELD_NAME_MAX];

	if (!unit && !parser_knows(parser, instance, name)) {
		snprintf(key, sizeof(key), "%s %.200s", procfs->path, name);
		meaning = *meaning_find(meanings, key);
	}
	return parser_put_word(parser, parser_field(parser, instance, name, &meaning), word);
}

/* Words that a later kernel adds at the end are passed over. */
static bool put_named(struct parser *parser, const char *instance, const char *names, size_t at)
{
	const struct words *words = &parser->words;

	words_split(&parser->header, names);
	for (size_t i = 0; i < parser->header.count && at + i < words->count; i++)
		if (!put(parser, instance, parser->header.at[i], words->at[at + i], NULL))
			return false;
	return at < words->count;
}

/* Rewrites the line with spaces for some other separators. */
static void split_also_at(struct parser *parser, const char *line, const char *separators)
{
	parser_keep_titles(parser, line);
	for (char *at = parser->titles.data; (at = strpbrk(at, separators));)
		*at = ' ';
	words_split(&parser->words, parser->titles.data);
}

/* some avg10=0.46 avg60=0.47 avg300=0.17 total=5518768 */
static bool read_pairs(struct parser *parser, const char *path)
{
	const struct words *words = &parser->words;

	for (size_t i = 1; i < words->count; i++) {
		const char *equals = strchr(words->at[i], '=');
		char name[FIELD_NAME_MAX];

		if (!equals)
			return false;
		snprintf(name, sizeof(name), "%.60s_%.*s", words->at[0],
			 (int)(equals - words->at[i]), words->at[i]);
		if (!put(parser, path, name, equals + 1, NULL))
			return false;
	}
	return true;
}

/* net/snmp has a line of names before each of values; interrupts has one for all of them. */
static bool read_under_header(struct parser *parser, const char *line, const char *path)
{
	const struct words *words = &parser->words, *header = &parser->header;
	size_t is_paired = text_starts_with(path, "net/");
	char instance[2 * FIELD_NAME_MAX];

	split_also_at(parser, line, ":");
	if (words->count == 0)
		return false;
	if (!words_have_number(words, 1)) {
		words_split(&parser->header, parser->titles.data);
		return true;
	}
	if (header->count == 0 || (is_paired && words->count != header->count))
		return false;
	snprintf(instance, sizeof(instance), "%s/%.60s", path, words->at[0]);
	for (size_t i = is_paired; i < header->count && i + !is_paired < words->count; i++)
		if (!put(parser, instance, header->at[i], words->at[i + !is_paired], NULL))
			return false;
	return true;
}

/* A line for each online CPU, in hexadecimal. Only newer kernels say which CPU, in word 13. */
static bool read_softnet(struct parser *parser, const char *path)
{
	static const char *const names[] = {"processed",          "dropped",    "time_squeeze",
					    [9] = "received_rps", "flow_limit", "backlog"};
	struct procfs *procfs = parser->state;
	const struct words *words = &parser->words;
	char instance[2 * FIELD_NAME_MAX], number[32], *end;

	if (words->count > COUNT_OF(names))
		procfs->rows = strtoul(words->at[COUNT_OF(names)], NULL, 16);
	snprintf(instance, sizeof(instance), "%s/cpu%lu", path, procfs->rows++);
	for (size_t i = 0; i < COUNT_OF(names) && i < words->count; i++) {
		snprintf(number, sizeof(number), "%lu", strtoul(words->at[i], &end, 16));
		if (*end || end - words->at[i] != 8 ||
		    (names[i] && !put(parser, instance, names[i], number, NULL)))
			return false;
	}
	return true;
}

/* The kernel pads with zeros what is in hexadecimal or octal, such as masks. */
static bool is_padded(const char *word)
{
	return word[0] == '0' && isxdigit((unsigned char)word[1]);
}

/* A file of numbers alone is a column of its directory. */
static bool read_numbers(struct parser *parser, const char *path)
{
	const struct words *words = &parser->words;
	const char *name = basename(path);
	char directory[FIELD_NAME_MAX];

	snprintf(directory, sizeof(directory), "%.*s", name > path ? (int)(name - path - 1) : 0,
		 path);
	for (size_t i = 0; i < words->count; i++)
		if (is_padded(words->at[i]))
			return false;
	if (words->count == 1)
		return put(parser, directory, name, words->at[0], NULL);
	for (size_t i = 0; i < words->count; i++) {
		char place[32];

		snprintf(place, sizeof(place), "column%zu", i + 1);
		if (numeral_is(words->at[i]) && !put(parser, path, place, words->at[i], NULL))
			return false;
	}
	return true;
}

/* "MemFree:  123 kB", "Node 0 MemFree:  123 kB" and "pgfault 123". Text is passed over. */
static bool read_named(struct parser *parser, const char *line, const char *path)
{
	const struct words *words = &parser->words;
	size_t at = 0;
	char *name;

	while (strchr(line, ':') && at + 1 < words->count && !strchr(words->at[at], ':'))
		at++;
	name = words->at[at];
	name[strcspn(name, ":")] = '\0';
	if (words->count - at < 2 || words->count - at > 3 || !numeral_is(words->at[at + 1]) ||
	    (words->count - at == 3 && strcmp(words->at[at + 2], "kB") != 0))
		return strchr(line, ':');
	if (is_padded(words->at[at + 1]))
		return true;
	return put(parser, path, name, words->at[at + 1], words->count - at == 3 ? "kB" : NULL);
}

static bool read_content(struct parser *parser, const char *line, const char *path)
{
	const struct words *words = &parser->words;

	if (strcmp(path, "stat") == 0 && text_starts_with(words->at[0], "cpu"))
		return put_named(parser, words->at[0], CPU_TIMES, 1);
	if (strcmp(path, "stat") == 0)
		return put_named(parser, path,
				 strcmp(words->at[0], "softirq") == 0 ? "softirqs" : words->at[0],
				 1);
	if (strcmp(path, "loadavg") == 0) {
		split_also_at(parser, line, "/");
		return put_named(parser, path, "load1 load5 load15 running threads", 0);
	}
	if (strcmp(path, "uptime") == 0)
		return put_named(parser, path, "up idle", 0);
	if (strcmp(path, "net/dev") == 0) {
		split_also_at(parser, line, ":");
		return strchr(line, '|') ||
		       (words->count > 0 && put_named(parser, words->at[0], INTERFACE_TOTALS, 1));
	}
	if (strcmp(path, "diskstats") == 0)
		return words->count > 3 && put_named(parser, words->at[2], DISK_TOTALS, 3);
	if (fnmatch("*block/*/stat", path, 0) == 0)
		return put_named(parser, path, DISK_TOTALS, 0);
	if (strcmp(path, "net/softnet_stat") == 0)
		return read_softnet(parser, path);
	if (word_in(path, " net/snmp net/netstat interrupts softirqs "))
		return read_under_header(parser, line, path);
	if (words->count > 1 && strchr(words->at[1], '='))
		return read_pairs(parser, path);
	return numeral_is(words->at[0]) ? read_numbers(parser, path)
					: read_named(parser, line, path);
}

static void open_file(struct parser *parser, const char *path, size_t length)
{
	struct procfs *procfs = parser->state;
	size_t root = text_starts_with(path, "/proc/")  ? 6
		      : text_starts_with(path, "/sys/") ? 5
							: 0;

	snprintf(procfs->path, sizeof(procfs->path), "%.*s",
		 length > root ? (int)(length - root) : 0, path + root);
	parser->header.count = procfs->rows = 0;
	if (!*procfs->first)
		memcpy(procfs->first, procfs->path, sizeof(procfs->first));
	else if (parser->setup.is_saved && strcmp(procfs->first, procfs->path) == 0)
		parser_end_record(parser);
}

static bool read_line(struct parser *parser, const char *line)
{
	const struct procfs *procfs = parser->state;
	const char *end = strstr(line, " <==");

	if (text_starts_with(line, "==> ") && end && end > line + 4) {
		open_file(parser, line + 4, (size_t)(end - line - 4));
		return true;
	}
	return *procfs->path && read_content(parser, line, procfs->path);
}

static const struct format format = {
	.state_size = sizeof(struct procfs),
	.meanings = meanings,
	.origins = origins,
	.own_stamps = OWN_STAMPS_IN_ROWS,
	.numerals = NUMERALS_POINT,
	.ends_in_names = true,
	.marks_records = true,
	.line = read_line,
};

/* Writes what the command would. */
static int sample(void *state, const struct strings *argv, const struct source_io *io,
		  struct buffer *out, struct buffer *why)
{
	int error = 0;

	(void)state;
	for (size_t i = READER_WORDS; i < argv->count && error == 0; i++) {
		buffer_printf(out, "%s==> %s <==\n", i > READER_WORDS ? "\n" : "", argv->items[i]);
		error = io->read(io->context, argv->items[i], out, why);
	}
	return error;
}

static const struct own_source source = {.is_quick = true, .sample = sample};

const struct preset preset_procfs = {
	.name = "procfs",
	.program = "tail",
	.package = "coreutils",
	.summary = "files of /proc and /sys, chosen with args",
	.is_poll = true,
	.copies = COUNTER_STAT | COUNTER_UPTIME | COUNTER_VMSTAT | COUNTER_MEMINFO |
		  COUNTER_LOADAVG | COUNTER_DISKSTATS | COUNTER_PRESSURE,
	.live_files = COUNTER_NET,
	.command = command,
	.recognise = recognise,
	.format = &format,
	.source = &source,
};
