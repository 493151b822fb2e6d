#include "preset/sysstat.h"

#include <string.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "preset/preset.h"

const struct meaning sysstat_meanings[] = {
	{"%mem*|%MEM|%commit|%swp*|%hugused|%*fsused|%Iused|%temp|%in|%cap", "%", KIND_GAUGE, 0},
	{"%*-10|%*-60|%*-300", "%", KIND_GAUGE, 0},
	{"%*", "%", KIND_RATE, 0},
	/* JSON's names for the same. */
	{"user|usr|nice|system|sys|iowait|irq|soft|steal|guest|gnice|idle|util|?rqm", "%",
	 KIND_RATE, 0},
	{"wait|cpu", "%", KIND_RATE, 0},
	{"MEM", "%", KIND_GAUGE, 0},
	/* pidstat prints -1 for a process that it may not look into. */
	{"kB_rd/s|kB_wr/s|kB_ccwr/s", "kB/s", KIND_RATE, TRAIT_NO_NEGATIVE},
	{"*kB*/s|pgpgin/s|pgpgout/s", "kB/s", KIND_RATE, 0},
	{"?xbyt/s", "B/s", KIND_RATE, 0},
	{"*MB*/s", "MB/s", KIND_RATE, 0},
	{"Blk_*/s|*sec/s|bread/s|bwrtn/s|bdscd/s", "sectors/s", KIND_RATE, 0},
	{"*/s|*/s#2|*tps|intr|all|CPU[0-9]*", "/s", KIND_RATE, 0},
	{"kB_*", "kB", KIND_COUNT, 0},
	{"MB_*", "MB", KIND_COUNT, 0},
	{"Blk_*", "sectors", KIND_COUNT, 0},
	{"*await|svctm", "ms", KIND_RATE, 0},
	{"*areq-sz", "kB", KIND_RATE, 0},
	{"avgrq-sz", "sectors", KIND_RATE, 0},
	{"aqu-sz|avgqu-sz", "", KIND_RATE, 0},
	{"kb*|VSZ|RSS|StkSize|StkRef", "kB", KIND_GAUGE, 0},
	{"MBfs*", "MB", KIND_GAUGE, 0},
	{"*-ms", "ms", KIND_COUNT, 0},
	{"m??flt-nr", "", KIND_COUNT, 0},
	{"iodelay", "ticks", KIND_COUNT, 0},
	{"fd-nr", "", KIND_GAUGE, TRAIT_NO_NEGATIVE},
	{"CPU|cpu_nr|prio", "", KIND_GAUGE, TRAIT_LABEL},
	{"cap/min", "%/min", KIND_RATE, 0},
	{"wghMHz", "MHz", KIND_RATE, 0},
	{"*MHz", "MHz", KIND_GAUGE, 0},
	{"*rpm", "RPM", KIND_GAUGE, 0},
	{"degC", "degrees C", KIND_GAUGE, 0},
	{"inV", "V", KIND_GAUGE, 0},
	{0},
};

void sysstat_start_timed(struct parser *parser)
{
	struct sysstat *sysstat = parser->state;
	struct command_match match;

	sysstat->is_timed = true;
	sysstat->since_boot = preset_recognise(parser->setup.argv, &match) && !match.nominal_ns;
	parser->next_is_since_boot = sysstat->since_boot;
	parser->own_stamps = OWN_STAMPS_IN_HEADERS;
}

static void reject_wrapped(struct parser *parser)
{
	struct sysstat *sysstat = parser->state;

	if (*sysstat->wrapped)
		parser_reject(parser, sysstat->wrapped);
	*sysstat->wrapped = '\0';
}

void sysstat_pause(struct parser *parser, bool is_last)
{
	const struct sysstat *sysstat = parser->state;

	reject_wrapped(parser);
	if (is_last && sysstat->is_timed && parser->setup.argv->count == 0 &&
	    !sysstat->has_header_time && !sysstat->has_history && sysstat->banners > 0 &&
	    parser->records + parser->record_is_open == sysstat->banners)
		parser_note(parser, "each run has one report, which is an average since boot if it "
				    "was given no interval; give --as the command line");
}

void sysstat_skip(struct parser *parser)
{
	struct sysstat *sysstat = parser->state;

	*sysstat->wrapped = '\0';
	sysstat->json.depth = 0;
	sysstat->json.in_process = false;
	buffer_resize(&sysstat->json.pairs, 0);
}

void sysstat_stop(struct parser *parser)
{
	struct sysstat *sysstat = parser->state;

	buffer_free(&sysstat->roles);
	buffer_free(&sysstat->json.pairs);
}

/* NFS and TCP both have a retrans/s. In history they are in different records until those are
 * joined. */
static const char *own_name(struct sysstat *sysstat, const char *name)
{
	if (*name != 'r' || strcmp(name, "retrans/s") != 0)
		return name;
	sysstat->retrans_table = sysstat->retrans_table ?: sysstat->table;
	return sysstat->retrans_table == sysstat->table ? name : "retrans/s#2";
}

bool sysstat_put(struct parser *parser, const char *instance, const char *name, const char *word)
{
	struct sysstat *sysstat = parser->state;
	struct field *field = parser_field(parser, instance, own_name(sysstat, name), NULL);

	if (field && sysstat->hides_zeros && *instance && field->kind != KIND_GAUGE)
		field->traits |= TRAIT_ZERO_HIDDEN;
	return parser_put_word(parser, field, word);
}

void sysstat_note_host(struct parser *parser, const char *host)
{
	struct sysstat *sysstat = parser->state;

	if (*sysstat->host && strncmp(sysstat->host, host, sizeof(sysstat->host) - 1) != 0)
		parser_note(parser, "it has the output of several hosts, whose values share the "
				    "columns; split it by host");
	snprintf(sysstat->host, sizeof(sysstat->host), "%s", host);
}

/* Some locales part it by spaces, or name the month: Tuesday 17 March 2026. */
void sysstat_read_date(struct parser *parser, const char *date)
{
	char joined[64] = "", midnight[80];
	struct stamp_text text;

	for (size_t from = 0, to = 0; date[from] && to + 1 < sizeof(joined); from++)
		if (date[from] != ' ')
			joined[to++] = date[from];
	if (parser_date(parser, joined))
		return;
	snprintf(midnight, sizeof(midnight), "%s 00:00:00", date);
	if (stamp_text_read_line(midnight, &text) && text.year)
		parser_read_stamp(parser, &parser->calendar, &text);
	else if (parser->setup.is_saved)
		parser_note(parser,
			    "its date is not understood, so time may be empty; run the tool with "
			    "S_TIME_FORMAT=ISO");
}

/* Linux 6.1.0 (host) 12/25/26 _x86_64_ (2 CPU) */
static bool read_banner(struct parser *parser, const char *line)
{
	struct sysstat *sysstat = parser->state;
	const struct words *words = &parser->words;
	const char *from = line + words_offset(words, 3), *cpus = strrchr(from, '(');
	char date[64];

	parser_begin_run(parser, sysstat->since_boot);
	parser->header.count = 0;
	sysstat->after_banner = true;
	sysstat->is_sadf = false;
	sysstat->banners++;
	sysstat->sections = (struct sections){0};
	sysstat->cpus = cpus ? clamp64(strtol(cpus + 1, NULL, 10), 0, INT16_MAX) : 0;
	sysstat_note_host(parser, words->at[2]);
	snprintf(date, sizeof(date), "%.*s", (int)strcspn(from, "\t_("), from);
	if (!parser_date(parser, words->at[3]))
		sysstat_read_date(parser, text_trim(date));
	return true;
}

/* Returns how many words the time takes. pidstat -H gives it in seconds since 1970. */
static size_t read_stamp(struct parser *parser, int64_t *time_ns, bool *is_epoch)
{
	const struct words *words = &parser->words;
	int64_t seconds;
	size_t used;

	*is_epoch = strlen(words->at[0]) == 10 &&
		    units_parse_integer(words->at[0], &seconds) == 0 && seconds > 0 &&
		    seconds < NEVER / SECOND;
	if (*is_epoch) {
		*time_ns = seconds * SECOND;
		return 1;
	}
	used = (size_t)stamp_read_time(words->at[0], words->count > 1 ? words->at[1] : NULL,
				       time_ns);
	/* Some locales, such as India's, have the zone in each time. */
	if (used == 0 || used == words->count || strlen(words->at[used]) < 3 ||
	    *words->at[used] == '-' || !zone_is(words->at[used]))
		return used;
	parser_zone(parser, words->at[used]);
	return used + 1;
}

static char role_of(const struct sysstat *sysstat, const struct words *header, size_t index)
{
	const char *name = header->at[index];
	bool is_edge = index == 0 || index + 1 == header->count;

	if (!sysstat->is_timed)
		return is_edge && !strpbrk(name, "/%_-") && strcmp(name, "tps") != 0 ? COLUMN_NAME
										     : COLUMN_VALUE;
	if (words_find(header, "idvendor") >= 0)
		return index + 1 == header->count ? COLUMN_NAME : COLUMN_IGNORED;
	if (strpbrk(name, "/%"))
		return COLUMN_VALUE;
	if (word_in(name, " PID TGID TID "))
		return COLUMN_PROCESS;
	if (word_in(name, " CORE SOCK NODE "))
		return index == 0 ? COLUMN_NODE : COLUMN_TOPOLOGY;
	if (word_in(name, " UID USER policy status "))
		return COLUMN_IGNORED;
	if (word_in(name, " Command DEV IFACE INTR TTY FILESYSTEM MOUNTPOINT FAN TEMP IN BAT "
			  "DEVICE FCHOST "))
		return COLUMN_NAME;
	return (index == 0 || sysstat->is_sadf) && strcmp(name, "CPU") == 0 ? COLUMN_NAME
									    : COLUMN_VALUE;
}

/* Notes that the record holds the current table. Returns whether it did already. */
static bool enter_table(struct parser *parser)
{
	struct sysstat *sysstat = parser->state;

	if (sysstat->tables_record != parser->records)
		sysstat->table_count = 0;
	sysstat->tables_record = parser->records;
	for (size_t i = 0; i < sysstat->table_count; i++)
		if (sysstat->tables[i] == sysstat->table)
			return true;
	if (sysstat->table_count < SYSSTAT_TABLES_MAX)
		sysstat->tables[sysstat->table_count++] = sysstat->table;
	return false;
}

void sysstat_set_table(struct parser *parser)
{
	struct sysstat *sysstat = parser->state;
	const struct words *header = &parser->header;

	buffer_resize(&sysstat->roles, 0);
	sysstat->table = 0;
	for (size_t i = 0; i < header->count; i++) {
		char role = role_of(sysstat, header, i);

		buffer_add(&sysstat->roles, &role, 1);
		sysstat->table = crc32_z(sysstat->table, (const Bytef *)header->at[i],
					 strlen(header->at[i]) + 1);
	}
}

static bool read_header(struct parser *parser, const char *names, bool is_first)
{
	struct sysstat *sysstat = parser->state;

	if (!sysstat->is_timed && !is_first && !strstr(names, "/s"))
		return false;
	words_split(&parser->header, names);
	sysstat_set_table(parser);
	sysstat->after_header = true;
	if (enter_table(parser) || (is_first && sysstat->table_count > 1))
		parser_end_record(parser);
	enter_table(parser);
	parser_open_record(parser);
	parser->record.omits_idle = sysstat->hides_zeros;
	return true;
}

/* Whether a row lacks the columns of mpstat -T. */
static bool is_for_all(const struct parser *parser, size_t at)
{
	return strcmp(parser->words.at[at], "all") == 0 &&
	       parser->words.count - at < parser->header.count;
}

/* Finds a row's instance. Returns false if its words do not fit the header. */
static bool name_row(struct parser *parser, const char *line, size_t at, char *instance)
{
	const struct sysstat *sysstat = parser->state;
	const struct words *words = &parser->words;
	bool for_all = is_for_all(parser, at);
	const char *pid = NULL;

	for (const char *role = sysstat->roles.data; *role; role++) {
		if (*role == COLUMN_TOPOLOGY && for_all)
			continue;
		if (at == words->count)
			return false;
		if (*role == COLUMN_PROCESS && strcmp(words->at[at], "-") != 0)
			pid = words->at[at];
		if (*role == COLUMN_NAME && !role[1] && pid) {
			line += words_offset(words, at);
			format_process(instance, pid, line, strlen(line));
			return true;
		}
		if (*role == COLUMN_NAME && !role[1] && sysstat->is_timed) {
			if (!*instance)
				snprintf(instance, FIELD_NAME_MAX, "%s",
					 line + words_offset(words, at));
			text_trim(instance);
			return true;
		}
		if (*role == COLUMN_NAME || *role == COLUMN_NODE)
			snprintf(instance, FIELD_NAME_MAX, "%s%s",
				 *role == COLUMN_NODE ? "node-" : "", words->at[at]);
		at++;
	}
	return at == words->count;
}

static bool read_row(struct parser *parser, const char *line, size_t at)
{
	const struct sysstat *sysstat = parser->state;
	const struct words *header = &parser->header;
	char instance[FIELD_NAME_MAX] = "";
	bool for_all = is_for_all(parser, at);

	if (header->count == 0 || !name_row(parser, line, at, instance))
		return false;
	for (size_t i = 0; i < header->count; i++) {
		char role = sysstat->roles.data[i];

		if (role == COLUMN_TOPOLOGY && for_all)
			continue;
		/* A name at the end of the line may be vda1 cut to vda. */
		if (role == COLUMN_VALUE && parser->line_is_open &&
		    sysstat->roles.data[header->count - 1] == COLUMN_NAME &&
		    (parser_has(parser, instance, header->at[i]) ||
		     !parser_knows(parser, instance, header->at[i])))
			return false;
		if (role == COLUMN_VALUE &&
		    !sysstat_put(parser, instance, header->at[i], parser->words.at[at]))
			return false;
		at++;
	}
	enter_table(parser);
	return true;
}

/* Average: and Summary:, in any language. */
static bool is_summary(const struct words *words)
{
	for (size_t i = 0; i < words->count && i < 2; i++)
		if (words->at[i][strlen(words->at[i]) - 1] == ':' &&
		    !strpbrk(words->at[0], "0123456789"))
			return words->count > i + 1 &&
			       !word_in(words->at[0], " sar: mpstat: pidstat: ");
	return false;
}

static bool read_timed_header(struct parser *parser, const char *names, int64_t time_ns,
			      bool is_epoch)
{
	struct sysstat *sysstat = parser->state;

	/* A date line has set the calendar, which the tables must not put back. */
	if (added_stamps_fresh_date(parser).base != STAMP_NONE && !parser->record_is_open)
		sysstat->sections = (struct sections){0};
	if (parser->line_is_open || !read_header(parser, names, false))
		return false;
	sysstat->has_header_time = true;
	if (is_epoch)
		sysstat->sections.last = (struct stamp){.base = STAMP_UTC, .ns = time_ns};
	else
		sections_enter(&sysstat->sections, &parser->calendar, sysstat->table, time_ns);
	return true;
}

/* Two mounts of one file system have one name, and are not two samples. */
static bool may_repeat_names(const struct parser *parser)
{
	const struct words *header = &parser->header;

	return header->count > 0 &&
	       (word_in(header->at[header->count - 1], " FILESYSTEM MOUNTPOINT DEV IFACE ") ||
		word_in(header->at[0], " DEV IFACE "));
}

static bool read_timed_row(struct parser *parser, const char *line, size_t at, struct stamp stamp)
{
	struct sysstat *sysstat = parser->state;
	struct record *record = &parser->record;
	bool is_first = sysstat->after_header && sysstat->has_header_time && parser->setup.is_saved;
	/* An interval is at least a second, so a report at its header's time had none. */
	bool is_since_boot =
		stamp_between(sysstat->sections.last, stamp) == 0 && !parser->setup.nominal_ns;

	parser_stamp(parser, stamp);
	is_first &= record->count == 0;
	parser->marks_records = sysstat->after_header || may_repeat_names(parser);
	if (!read_row(parser, line, at))
		return false;
	sections_add_row(&sysstat->sections, stamp);
	sysstat->after_header = false;
	if (parser->setup.is_saved && sysstat->has_header_time)
		record->began = sysstat->sections.began;
	if (is_first)
		record->since_boot = is_since_boot;
	return true;
}

static bool read_timed(struct parser *parser, const char *line)
{
	struct sysstat *sysstat = parser->state;
	const struct words *words = &parser->words;
	int64_t time_ns;
	bool is_epoch;
	size_t at = read_stamp(parser, &time_ns, &is_epoch);

	if (words->count > 2 && strcmp(words->at[0], "#") == 0 &&
	    strcmp(words->at[1], "Time") == 0) {
		sysstat->has_header_time = false;
		return read_header(parser, line + words_offset(words, 2), false);
	}
	if (at == 0 || at == words->count) {
		sysstat->sections.after_averages |= is_summary(words);
		return is_summary(words);
	}
	if (word_in(words->at[at], " LINUX COM ")) {
		sysstat->sections.after_restart |= strcmp(words->at[at], "LINUX") == 0;
		/* The banner's day may end between this line and the first header. */
		if (!is_epoch && sysstat->sections.count == 0)
			calendar_stamp(&parser->calendar, time_ns);
		return true;
	}
	if (!words_have_number(words, at))
		return read_timed_header(parser, line + words_offset(words, at), time_ns, is_epoch);
	return read_timed_row(parser, line, at,
			      is_epoch ? (struct stamp){.base = STAMP_UTC, .ns = time_ns}
				       : calendar_stamp(&parser->calendar, time_ns));
}

/* iostat -t or -U. In a saved log, the parser has taken it already. */
static bool read_date_line(struct parser *parser, const char *line)
{
	struct stamp_text text;

	if (!stamp_text_read_line(line, &text))
		return false;
	parser_end_record(parser);
	parser_stamp(parser, parser_read_stamp(parser, &parser->calendar, &text));
	return true;
}

/* Old versions put a long name on a line of its own. */
static bool read_device(struct parser *parser, const char *line)
{
	struct sysstat *sysstat = parser->state;
	AUTO_FREE char *joined = NULL;

	if (!*sysstat->wrapped || parser->words.count + 1 != parser->header.count ||
	    !numeral_is(parser->words.at[0])) {
		reject_wrapped(parser);
		return read_row(parser, line, 0);
	}
	joined = xasprintf("%s %s", sysstat->wrapped, line);
	*sysstat->wrapped = '\0';
	words_split(&parser->words, joined);
	parser->line_length = strlen(joined);
	return read_row(parser, joined, 0);
}

static bool read_untimed(struct parser *parser, const char *line)
{
	struct sysstat *sysstat = parser->state;
	const struct words *words = &parser->words;

	/* With -y, versions before 12.7.7 print the blank line that would end the report since
	 * boot. */
	if (sysstat->after_banner && parser->setup.argv->count == 0 && parser->blank_lines == 2) {
		parser->next_is_since_boot = false;
		parser_note(parser, "it starts as iostat -y does, so its first report is kept");
	}
	sysstat->after_banner = false;
	if (read_date_line(parser, line))
		return true;
	if (words_have_number(words, 0))
		return read_device(parser, line);
	reject_wrapped(parser);
	if (words->count == 1 && parser->header.count > 0 && *sysstat->roles.data == COLUMN_NAME &&
	    parser->blank_lines == 0 && !parser->line_is_open) {
		snprintf(sysstat->wrapped, sizeof(sysstat->wrapped), "%s", words->at[0]);
		return true;
	}
	if (words->count > 1 && strcmp(words->at[0], "avg-cpu:") == 0)
		return read_header(parser, line + words_offset(words, 1), true);
	return read_header(parser, line, false);
}

bool sysstat_line(struct parser *parser, const char *line)
{
	struct sysstat *sysstat = parser->state;
	const struct words *words = &parser->words;

	if (sysstat->has_history && sysstat_is_other_sadf(line)) {
		parser_note(parser, "of sadf's forms, only -d is read; use the output of sadf -d, "
				    "or of sar -f");
		return false;
	}
	if (sysstat->json.is_on || words->at[0][0] == '{')
		return sysstat_json_line(parser, line);
	if (words->count >= 4 && strcmp(words->at[0], "Linux") == 0 && words->at[2][0] == '(')
		return read_banner(parser, line);
	if (sysstat->is_sadf || (sysstat->has_history && sysstat_is_sadf(line)))
		return sysstat_sadf_line(parser, line);
	return sysstat->is_timed ? read_timed(parser, line) : read_untimed(parser, line);
}
