#include "preset/sysstat.h"

#include <string.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "preset/preset.h"

/* What a column of a table is for. */
enum {
	VALUE = 'v',
	LABEL = 'l', /* names the row; as the last column, it may hold spaces */
	NODE = 'n',
	PROCESS = 'p',
	TOPOLOGY = 't', /* blank in the row for all CPUs */
	IGNORED = 'i',
};

const struct meaning sysstat_meanings[] = {
	{"%mem*|%MEM|%commit|%swp*|%hugused|%*fsused|%Iused|%temp|%in|%cap", "%", KIND_GAUGE, 0},
	{"%*-10|%*-60|%*-300", "%", KIND_GAUGE, 0},
	{"%*", "%", KIND_RATE, 0},
	/* JSON's names for the same. */
	{"user|usr|nice|system|sys|iowait|irq|soft|steal|guest|gnice|idle|util|?rqm", "%",
	 KIND_RATE, 0},
	/* pidstat prints -1 for a process that it may not look into. */
	{"kB_rd/s|kB_wr/s|kB_ccwr/s", "kB/s", KIND_RATE, TRAIT_NO_NEGATIVE},
	{"*kB*/s|pgpgin/s|pgpgout/s", "kB/s", KIND_RATE, 0},
	{"?xbyt/s", "B/s", KIND_RATE, 0},
	{"*MB*/s", "MB/s", KIND_RATE, 0},
	{"Blk_*/s|*sec/s|bread/s|bwrtn/s|bdscd/s", "sectors/s", KIND_RATE, 0},
	{"*/s|*tps|intr|all|CPU[0-9]*", "/s", KIND_RATE, 0},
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
	{"CPU|prio", "", KIND_GAUGE, TRAIT_LABEL},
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
	sysstat->since_boot = preset_recognise(parser->setup.argv, &match) && !match.nominal_ns &&
			      strings_find(parser->setup.argv, "-f") < 0;
	parser->next_is_since_boot = sysstat->since_boot;
}

void sysstat_skip(struct parser *parser)
{
	struct sysstat *sysstat = parser->state;

	sysstat->json.depth = 0;
	buffer_resize(&sysstat->json.pairs, 0);
}

void sysstat_stop(struct parser *parser)
{
	struct sysstat *sysstat = parser->state;

	buffer_free(&sysstat->roles);
	buffer_free(&sysstat->json.pairs);
}

bool sysstat_put(struct parser *parser, const char *instance, const char *name, const char *word)
{
	const struct sysstat *sysstat = parser->state;
	struct field *field = parser_field(parser, instance, name, NULL);

	if (field && sysstat->hides_zeros && *instance && field->kind != KIND_GAUGE)
		field->traits |= TRAIT_ZERO_HIDDEN;
	return parser_put_word(parser, field, word);
}

static bool read_banner(struct parser *parser)
{
	struct sysstat *sysstat = parser->state;

	parser_end_record(parser);
	parser->next_is_since_boot = sysstat->since_boot;
	parser->header.count = 0;
	sysstat->after_banner = true;
	parser_date(parser, parser->words.at[3]);
	return true;
}

/* Returns how many words the time takes. pidstat -H gives it in seconds since 1970. */
static size_t read_stamp(struct parser *parser, size_t at, int64_t *time_ns, bool *is_epoch)
{
	const struct words *words = &parser->words;
	const char *half = at + 1 < words->count ? words->at[at + 1] : NULL;
	int64_t seconds;

	*is_epoch = strlen(words->at[at]) == 10 &&
		    units_parse_integer(words->at[at], &seconds) == 0 && seconds > 0 &&
		    seconds < NEVER / SECOND;
	if (*is_epoch)
		*time_ns = seconds * SECOND;
	return *is_epoch ? 1 : (size_t)stamp_read_time(words->at[at], half, time_ns);
}

static char role_of(const struct sysstat *sysstat, const struct words *header, size_t index)
{
	const char *name = header->at[index];
	bool is_edge = index == 0 || index + 1 == header->count;

	if (!sysstat->is_timed)
		return is_edge && !strpbrk(name, "/%_-") && strcmp(name, "tps") != 0 ? LABEL
										     : VALUE;
	if (strpbrk(name, "/%"))
		return VALUE;
	if (word_in(name, " PID TGID TID "))
		return PROCESS;
	if (word_in(name, " CORE SOCK NODE "))
		return index == 0 ? NODE : TOPOLOGY;
	if (word_in(name, " UID USER policy "))
		return IGNORED;
	if (word_in(name, " Command DEV IFACE INTR TTY FILESYSTEM MOUNTPOINT FAN TEMP IN BAT "
			  "DEVICE FCHOST "))
		return LABEL;
	return index == 0 && strcmp(name, "CPU") == 0 ? LABEL : VALUE;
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

static bool read_header(struct parser *parser, const char *names, bool is_first)
{
	struct sysstat *sysstat = parser->state;
	struct words *header = &parser->header;

	if (!sysstat->is_timed && !is_first && !strstr(names, "/s"))
		return false;
	words_split(header, names);
	buffer_resize(&sysstat->roles, 0);
	for (size_t i = 0; i < header->count; i++) {
		char role = role_of(sysstat, header, i);

		buffer_add(&sysstat->roles, &role, 1);
	}
	sysstat->table = crc32_z(0, (const Bytef *)header->text.data, header->text.size);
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
		if (*role == TOPOLOGY && for_all)
			continue;
		if (at == words->count)
			return false;
		if (*role == PROCESS && strcmp(words->at[at], "-") != 0)
			pid = words->at[at];
		if (*role == LABEL && !role[1] && pid) {
			line += words_offset(words, at);
			format_process(instance, pid, line, strlen(line));
			return true;
		}
		if (*role == LABEL && !role[1] && sysstat->is_timed) {
			if (!*instance)
				snprintf(instance, FIELD_NAME_MAX, "%s",
					 line + words_offset(words, at));
			text_trim(instance);
			return true;
		}
		if (*role == LABEL || *role == NODE)
			snprintf(instance, FIELD_NAME_MAX, "%s%s", *role == NODE ? "node-" : "",
				 words->at[at]);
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

		if (role == TOPOLOGY && for_all)
			continue;
		/* A name at the end of the line may be vda1 cut to vda. */
		if (role == VALUE && parser->line_is_open &&
		    sysstat->roles.data[header->count - 1] == LABEL &&
		    (parser_has(parser, instance, header->at[i]) ||
		     !parser_knows(parser, instance, header->at[i])))
			return false;
		if (role == VALUE &&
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

static bool read_timed(struct parser *parser, const char *line)
{
	const struct words *words = &parser->words;
	int64_t time_ns;
	bool is_epoch;
	size_t at = read_stamp(parser, 0, &time_ns, &is_epoch);

	if (words->count > 2 && strcmp(words->at[0], "#") == 0 && strcmp(words->at[1], "Time") == 0)
		return read_header(parser, line + words_offset(words, 2), false);
	if (at == 0 || at == words->count)
		return is_summary(words);
	if (strstr(line, "LINUX RESTART"))
		return true;
	if (!words_have_number(words, at)) {
		/* It bears the time of the sample before, which may be the banner's day's last. */
		if (!is_epoch && parser->calendar.time_of_day_ns == 0)
			calendar_stamp(&parser->calendar, time_ns);
		return !parser->line_is_open &&
		       read_header(parser, line + words_offset(words, at), false);
	}
	parser_stamp(parser, is_epoch ? (struct stamp){.base = STAMP_UTC, .ns = time_ns}
				      : calendar_stamp(&parser->calendar, time_ns));
	return read_row(parser, line, at);
}

/* iostat -t: a date and a time, or one word in ISO 8601. */
static bool read_date_line(struct parser *parser)
{
	const struct words *words = &parser->words;
	struct stamp stamp = {.base = STAMP_UTC, .ns = 0};
	int64_t time_ns;
	bool is_epoch;

	if (words->count > 3)
		return false;
	if (words->count > 1 && read_stamp(parser, 1, &time_ns, &is_epoch) > 0 && !is_epoch &&
	    parser_date(parser, words->at[0]))
		stamp = calendar_stamp(&parser->calendar, time_ns);
	else if (words->count > 1 || stamp_read_iso(words->at[0], &stamp) < 0)
		return false;
	parser_end_record(parser);
	parser_stamp(parser, stamp);
	return true;
}

static bool read_untimed(struct parser *parser, const char *line)
{
	struct sysstat *sysstat = parser->state;
	const struct words *words = &parser->words;

	/* With -y, the blank line that would end the report since boot is still printed. */
	if (sysstat->after_banner && parser->setup.argv->count == 0 && parser->blank_lines == 2) {
		parser->next_is_since_boot = false;
		parser_note(parser, "it starts as iostat -y does, so its first report is kept");
	}
	sysstat->after_banner = false;
	if (read_date_line(parser))
		return true;
	if (words_have_number(words, 0))
		return read_row(parser, line, 0);
	if (words->count > 1 && strcmp(words->at[0], "avg-cpu:") == 0)
		return read_header(parser, line + words_offset(words, 1), true);
	return read_header(parser, line, false);
}

bool sysstat_line(struct parser *parser, const char *line)
{
	struct sysstat *sysstat = parser->state;
	const struct words *words = &parser->words;

	if (sysstat->json.is_on || words->at[0][0] == '{')
		return sysstat_json_line(parser, line);
	if (words->count >= 4 && strcmp(words->at[0], "Linux") == 0 && words->at[2][0] == '(')
		return read_banner(parser);
	return sysstat->is_timed ? read_timed(parser, line) : read_untimed(parser, line);
}
