/* The tables of text that iostat, mpstat, pidstat and sar print. */
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "preset/sysstat.h"

void sysstat_reject_wrapped(struct parser *parser)
{
	struct sysstat *sysstat = parser->state;

	if (*sysstat->wrapped)
		parser_reject(parser, sysstat->wrapped);
	*sysstat->wrapped = '\0';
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
		if (*role == COLUMN_NODE)
			snprintf(instance, FIELD_NAME_MAX, "node-%s", words->at[at]);
		else if (*role == COLUMN_NAME)
			*stpncpy(instance, words->at[at],
				 strnlen(words->at[at], FIELD_NAME_MAX - 1)) = '\0';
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

	/* A date line has set the calendar, so the tables' saved calendars are out of date. */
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
	/* A header has the time of the sample before. A row with that time is since boot. */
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

	/* Most lines are rows, and trying each form of date on them is slow. */
	if ((parser->words.count > 2 && !strchr(line, ':')) || text_starts_with(line, "avg-cpu:") ||
	    !stamp_text_read_line(line, &text))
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
		sysstat_reject_wrapped(parser);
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

	/* Under -y, versions before 12.7.7 print two blank lines after the banner, not one. */
	if (sysstat->after_banner && parser->setup.argv->count == 0 && parser->blank_lines == 2) {
		parser->next_is_since_boot = false;
		parser_note(parser, "it starts as iostat -y does, so its first report is kept");
	}
	sysstat->after_banner = false;
	if (read_date_line(parser, line))
		return true;
	if (words_have_number(words, 0))
		return read_device(parser, line);
	sysstat_reject_wrapped(parser);
	if (words->count == 1 && parser->header.count > 0 && *sysstat->roles.data == COLUMN_NAME &&
	    parser->blank_lines == 0 && !parser->line_is_open) {
		snprintf(sysstat->wrapped, sizeof(sysstat->wrapped), "%s", words->at[0]);
		return true;
	}
	if (words->count > 1 && strcmp(words->at[0], "avg-cpu:") == 0)
		return read_header(parser, line + words_offset(words, 1), true);
	return read_header(parser, line, false);
}

bool sysstat_text_line(struct parser *parser, const char *line)
{
	const struct sysstat *sysstat = parser->state;

	return sysstat->is_timed ? read_timed(parser, line) : read_untimed(parser, line);
}
