#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "preset/preset.h"

#define VALUED " P J L w b e "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "atop -P CPU,CPL,MEM,SWP,PAG,PSI,DSK,NET");
	strings_extend(argv, args);
	argv_add_fewer_seconds(argv, interval_ns);
}

static bool recognise(const struct strings *argv, struct command_match *match)
{
	argv_find_interval(argv, VALUED, match);
	return argv_find(argv, VALUED, " P ") != NULL;
}

/* The label, the host, the time in three forms and the interval. */
#define COMMON_WORDS 6
#define COMMAND_MAX 15
#define DISK_FIELDS                                                                       \
	"@ busy_ms reads read_sectors writes written_sectors discards discarded_sectors " \
	"in_flight queue"

/*
 * The output has no header, so these follow the manual's PARSEABLE OUTPUT, and fields that a later
 * version adds at the end are passed over. `-` is left out, `@` names the instance, `?` says y
 * for a process and not a thread, `!` says y if what follows is measured, and `=` is a TGID.
 */
static const struct label {
	const char *name;
	const char *instance; /* leads what `@` gives */
	const char *fields;
} labels[] = {
	{"CPU", "CPU",
	 "hertz cpus sys user nice idle wait irq softirq steal guest frequency %frequency "
	 "instructions cycles"},
	{"cpu", "cpu",
	 "- @ sys user nice idle wait irq softirq steal guest frequency %frequency instructions "
	 "cycles"},
	{"CPL", "CPL", "cpus load1 load5 load15 csw intr"},
	{"MEM", "MEM",
	 "page_size total free cache buffers slab dirty slab_reclaimable balloon shared "
	 "shared_resident shared_swapped huge_page_size huge_total huge_free zfs_arc ksm_sharing "
	 "ksm_shared tcp_memory udp_memory page_tables"},
	{"SWP", "SWP",
	 "page_size total free cache committed commit_limit - zswap_stored zswap_pool"},
	{"PAG", "PAG",
	 "page_size scans stalls - swapins swapouts oom_kills compaction_stalls migrated "
	 "numa_migrated pageins pageouts"},
	{"PSI", "PSI",
	 "! cpu_some10 cpu_some60 cpu_some300 cpu_some_us memory_some10 memory_some60 "
	 "memory_some300 memory_some_us memory_full10 memory_full60 memory_full300 memory_full_us "
	 "io_some10 io_some60 io_some300 io_some_us io_full10 io_full60 io_full300 io_full_us"},
	{"DSK", "", DISK_FIELDS},
	{"LVM", "", DISK_FIELDS},
	{"MDD", "", DISK_FIELDS},
	{"NET", "", "@ rx_packets rx_bytes tx_packets tx_bytes speed"},
	{"upper", "NET",
	 "- tcp_in tcp_out udp_in udp_out ip_in ip_out ip_delivered ip_forwarded udp_errors "
	 "udp_no_port tcp_active_opens tcp_passive_opens tcp_established tcp_retransmits "
	 "tcp_errors tcp_resets"},
	{"IFB", "", "@ @ lanes speed rx_bytes tx_bytes rx_packets tx_packets"},
	{"NFC", "NFC", "rpcs reads writes retransmits refreshes"},
	{"NFS", "NFS",
	 "rpcs reads writes read_bytes written_bytes bad_format bad_auth bad_client requests "
	 "tcp_requests udp_requests tcp_connections cache_hits cache_misses uncached"},
	{"NFM", "",
	 "@ read_bytes written_bytes normal_read_bytes normal_written_bytes direct_read_bytes "
	 "direct_written_bytes mapped_reads mapped_writes"},
	{"NUM", "node",
	 "@ page_size %fragmented total free active inactive cache dirty slab slab_reclaimable "
	 "shared huge_total"},
	{"NUC", "node", "@ cpus sys user nice idle wait irq softirq steal guest"},
	{"LLC", "", "@ %occupied memory_bytes local_bytes"},
	{"GPU", "gpu", "@ - - %busy %memory_busy total_kib used_kib"},
	{"PRG", NULL, "- - - = threads"},
	{"PRC", NULL,
	 "- - user sys niceness priority rt_priority policy processor - - ? run_delay_ns"},
	{"PRM", NULL,
	 "- - virtual_kib resident_kib text_kib virtual_growth resident_growth minor_faults "
	 "major_faults library_kib data_kib stack_kib swap_kib - ?"},
	{"PRD", NULL, "- - ! - read_sectors - written_sectors cancelled_sectors - - ?"},
	{"PRN", NULL,
	 "- ! tcp_out tcp_out_bytes tcp_in tcp_in_bytes udp_out udp_out_bytes udp_in udp_in_bytes "
	 "- - - ?"},
	{"PRE", NULL, "- - gpus - %busy %memory_busy used_kib"},
};

static const struct meaning meanings[] = {
	{"sys|user|nice|idle|wait|irq|softirq|steal|guest", "ticks", KIND_COUNT, 0},
	{"hertz", "ticks/s", KIND_GAUGE, 0},
	{"frequency", "MHz", KIND_GAUGE, 0},
	{"%busy|%memory_busy", "%", KIND_RATE, TRAIT_NO_NEGATIVE},
	{"%*|*_some*0|*_full*0", "%", KIND_GAUGE, TRAIT_NO_NEGATIVE},
	{"*page_size", "B", KIND_GAUGE, 0},
	{"huge_*", "huge pages", KIND_GAUGE, 0},
	{"total|free|cache|buffers|slab*|dirty|balloon|shared*|zfs_arc|ksm_*|*_memory|page_tables|"
	 "commit*|zswap_*|*active",
	 "pages", KIND_GAUGE, TRAIT_NO_NEGATIVE},
	{"*_kib", "KiB", KIND_GAUGE, 0},
	{"*_growth", "KiB", KIND_COUNT, 0},
	{"speed", "Mbit/s", KIND_GAUGE, 0},
	{"cpus|gpus|load*|lanes|threads|in_flight|tcp_established", "", KIND_GAUGE, 0},
	{"niceness|*priority|policy", "", KIND_GAUGE, TRAIT_LABEL},
	{"processor", "", KIND_GAUGE, TRAIT_LABEL | TRAIT_NO_NEGATIVE},
	{"scans|swapins|swapouts|pageins|pageouts|*migrated|mapped_*", "pages", KIND_COUNT,
	 TRAIT_NO_NEGATIVE},
	{"queue", "", KIND_RATE, 0},
	{"*_bytes", "B", KIND_COUNT, 0},
	{"*_sectors", "sectors", KIND_COUNT, TRAIT_NO_NEGATIVE},
	{"*_ns", "ns", KIND_COUNT, 0},
	{"*_us", "us", KIND_COUNT, 0},
	{"*_ms", "ms", KIND_COUNT, 0},
	{NULL, "", KIND_COUNT, TRAIT_NO_NEGATIVE},
};

static const struct origin origins[] = {
	{"[0-9]*:*", COUNTER_PROCESS, 0},
	{"* *frequency|* instructions|* cycles|node*|gpu*|NF? *", 0, 0},
	{"CPL load*", COUNTER_LOADAVG, 0},
	{"CPU *|cpu[0-9]*|CPL *", COUNTER_STAT, 0},
	{"MEM *|SWP *", COUNTER_MEMINFO, 0},
	{"PAG *", COUNTER_VMSTAT, 0},
	{"PSI *", COUNTER_PRESSURE, 0},
	{"NET *|* ?x_*", COUNTER_NET, 0},
	{"* busy_ms|* reads|* writes|* discards|* *_sectors|* in_flight|* queue", COUNTER_DISKSTATS,
	 0},
	{0},
};

static const struct label *find_label(const struct words *words)
{
	const char *name = words->at[0];

	if (strcmp(name, "NET") == 0 && strcmp(words->at[COMMON_WORDS], "upper") == 0)
		name = "upper";
	for (size_t i = 0; i < COUNT_OF(labels); i++)
		if (strcmp(labels[i].name, name) == 0)
			return &labels[i];
	return NULL;
}

/* A name may hold brackets, so it ends at the last one that a state could follow. */
static size_t name_process(const struct words *words, const char *line, char *instance)
{
	size_t at = COMMON_WORDS + 1;
	const char *name, *end = NULL;

	if (at >= words->count)
		return 0;
	name = line + words_offset(words, at);
	if (*name != '(') {
		format_process(instance, words->at[COMMON_WORDS], name, strlen(words->at[at]));
		return at + 1;
	}
	for (const char *each = ++name; (each = strstr(each, ") ")); each++)
		if (isalpha((unsigned char)each[2]) && each[3] == ' ' &&
		    (!end || each - name <= COMMAND_MAX))
			end = each;
	if (!end)
		return 0;
	format_process(instance, words->at[COMMON_WORDS], name, (size_t)(end - name));
	while (at < words->count && line + words_offset(words, at) <= end)
		at++;
	return at;
}

static bool read_fields(struct parser *parser, size_t at, char *instance)
{
	const struct words *words = &parser->words, *names = &parser->header;
	size_t length = strlen(instance);

	for (size_t i = 0; i < names->count && at + i < words->count; i++) {
		const char *name = names->at[i], *word = words->at[at + i];

		if ((strchr("?!", *name) && strcmp(word, "y") != 0) ||
		    (*name == '=' && (strcmp(word, words->at[COMMON_WORDS]) != 0 ||
				      parser_has(parser, instance, "threads")))) {
			parser_undo_line(parser);
			return true;
		}
		/* atop prints 0 for what it can't measure. */
		if (strcmp(word, "0") == 0 &&
		    word_in(name, " instructions cycles frequency speed "))
			word = "";
		if (*name == '@')
			snprintf(instance + strlen(instance), FIELD_NAME_MAX - strlen(instance),
				 "%s%s", strlen(instance) > length ? "/" : "", word);
		else if (!strchr("-?!=", *name) && !parser_put(parser, instance, name, word))
			return false;
	}
	return at < words->count;
}

static bool read_line(struct parser *parser, const char *line)
{
	const struct words *words = &parser->words;
	char instance[FIELD_NAME_MAX];
	const struct label *label;
	size_t at = COMMON_WORDS;
	int64_t seconds;

	if (words->count == 1 && word_in(words->at[0], " RESET SEP ")) {
		parser_end_record(parser);
		if (words->at[0][0] == 'R')
			parser_begin_run(parser, true);
		return true;
	}
	/* A last line with no SEP after it may be cut anywhere: its length is not known. */
	if (words->count <= COMMON_WORDS || !(label = find_label(words)) || parser->line_is_open ||
	    units_parse_integer(words->at[2], &seconds) < 0 || seconds < 0 ||
	    seconds > NEVER / SECOND)
		return false;
	parser->line_stamp = (struct stamp){.base = STAMP_UTC, .ns = seconds * SECOND};
	if (label->instance)
		snprintf(instance, sizeof(instance), "%s", label->instance);
	else
		at = name_process(words, line, instance);
	words_split(&parser->header, label->fields);
	return at > 0 && read_fields(parser, at, instance);
}

static const struct format format = {
	.meanings = meanings,
	.origins = origins,
	.numerals = NUMERALS_POINT,
	.marks_records = true,
	.line = read_line,
};

const struct preset preset_atop = {
	.name = "atop",
	.program = "atop",
	.package = "atop",
	.summary = "CPU, load, memory, paging, pressure, disks and network",
	.version_flag = "-V",
	.kick_signal = SIGALRM,
	/* Or it would switch on process accounting for the whole machine. */
	.environment = (const char *const[]){"ATOPACCT=", NULL},
	.pacing = PACING_ALARM,
	.copies = COUNTER_STAT | COUNTER_UPTIME | COUNTER_VMSTAT | COUNTER_MEMINFO |
		  COUNTER_LOADAVG | COUNTER_DISKSTATS | COUNTER_PRESSURE,
	.live_files = COUNTER_NET | COUNTER_PROCESS,
	.command = command,
	.recognise = recognise,
	.format = &format,
};
