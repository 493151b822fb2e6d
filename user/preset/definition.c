#include "preset/definition.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/option.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/units.h"
#include "parse/generic.h"
#include "parse/influx.h"
#include "parse/prometheus.h"
#include "preset/fio.h"

#define NAME_BYTES 31
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"
#define PATTERNS_MAX 256
#define DECLARED_MAX 1024
/* Of the text that a run stores, which must fit in an event even when JSON escapes all of it. */
#define READING_BYTES_MAX (64 << 10)

enum key_type {
	KEY_LINE, /* shell text, which stays as it is */
	KEY_TEXT,
	KEY_PASSIVE,
	KEY_RECOGNISE,
	/* From here on they say how to read the output. */
	KEY_PARSER,
	KEY_SWITCH,
	/* From here on they may be repeated. */
	KEY_PATTERN,
	KEY_FACT,
	KEY_KIND,
	KEY_LABEL,
};

struct key {
	const char *name;
	enum key_type type;
	size_t detail; /* the offset of its field, its role or its kind */
};

#define FIELD(name) offsetof(struct definition, name)

static const struct key keys[] = {
	{"command", KEY_LINE, FIELD(command)},
	{"poll", KEY_LINE, FIELD(poll)},
	{"scrape", KEY_TEXT, FIELD(scrape)},
	{"summary", KEY_TEXT, FIELD(summary)},
	{"package", KEY_TEXT, FIELD(package)},
	{"untried", KEY_TEXT, FIELD(untried)},
	{"passive", KEY_PASSIVE, 0},
	{"recognise", KEY_RECOGNISE, 0},
	{"parser", KEY_PARSER, 0},
	{"nominal", KEY_SWITCH, FIELD(matcher.is_nominal)},
	{"decimal", KEY_SWITCH, FIELD(matcher.is_decimal)},
	{"skip-first", KEY_SWITCH, FIELD(matcher.starts_since_boot)},
	{"match", KEY_PATTERN, LINE_MATCH},
	{"each", KEY_PATTERN, LINE_EACH},
	{"heading", KEY_PATTERN, LINE_HEADING},
	{"begin", KEY_PATTERN, LINE_BEGIN},
	{"ignore", KEY_PATTERN, LINE_IGNORE},
	{"result", KEY_PATTERN, LINE_RESULT},
	{"gauge", KEY_KIND, KIND_GAUGE},
	{"rate", KEY_KIND, KIND_RATE},
	{"count", KEY_KIND, KIND_COUNT},
	{"total", KEY_KIND, KIND_TOTAL},
	{"label", KEY_LABEL, KIND_GAUGE},
	{"about", KEY_FACT, FACT_ABOUT},
	{"subject", KEY_FACT, FACT_SUBJECT},
	{"process", KEY_FACT, FACT_PROCESS},
	{"measure", KEY_FACT, FACT_MEASURE},
	{"goal", KEY_FACT, FACT_GOAL},
	{"higher", KEY_FACT, FACT_HIGHER},
	{"lower", KEY_FACT, FACT_LOWER},
	{"peak", KEY_FACT, FACT_PEAK},
	{"sum", KEY_FACT, FACT_SUM},
	{"operations", KEY_FACT, FACT_OPERATIONS},
	{"failures", KEY_FACT, FACT_FAILURES},
};

struct reader {
	struct ini *ini;
	struct definition *definition;
	int first_line;
	bool is_set[COUNT_OF(keys)];
	bool says_passive; /* whether yes or no */
	bool says_parser;
	ARRAY(int) declared_lines;
};

static int set_switch(struct ini *ini, const struct key *key, bool *field, const char *value)
{
	AUTO_BUFFER struct buffer why = {0};

	if (option_set(&(struct option_spec){.name = key->name, .kind = OPTION_SWITCH}, field,
		       value, &why) < 0)
		return ini_refuse(ini, "%s: %s", key->name, why.data);
	return 0;
}

static int set_parser(struct reader *reader, const char *value)
{
	static const struct {
		const char *name;
		const struct format *format;
	} parsers[] = {{"generic", &format_generic}, {"prometheus", &format_prometheus},
		       {"influx", &format_influx},   {"json", &format_json},
		       {"fio", &format_fio},         {"none", NULL}};

	for (size_t i = 0; i < COUNT_OF(parsers); i++) {
		if (strcasecmp(value, parsers[i].name) == 0) {
			reader->definition->matcher.base = parsers[i].format;
			reader->says_parser = true;
			return 0;
		}
	}
	return ini_refuse(
		reader->ini,
		"parser: '%.60s' is not one of generic, prometheus, influx, json, fio and none",
		value);
}

static int add_pattern(struct reader *reader, const struct key *key, const char *value)
{
	struct matcher *matcher = &reader->definition->matcher;
	AUTO_BUFFER struct buffer why = {0};
	struct regex *pattern = regex_new(value, &why);

	if (!pattern)
		return ini_refuse(reader->ini, "%s: %s", key->name, why.data);
	if (key->type == KEY_RECOGNISE) {
		reader->definition->recognise = pattern;
		return 0;
	}
	ARRAY_ADD(matcher->patterns[key->detail], pattern);
	if (matcher->patterns[key->detail].count > PATTERNS_MAX)
		return ini_refuse(reader->ini, "a preset takes '%s' at most %d times", key->name,
				  PATTERNS_MAX);
	if (word_in(key->name, " match each result ") && !matcher_has_values(pattern))
		return ini_refuse(reader->ini,
				  "%s: the pattern has no named group to be a column; write one as "
				  "(?<NAME>[\\d.]+)",
				  key->name);
	if (strchr("'\"", *value) && value[1] == '^')
		return ini_refuse(
			reader->ini,
			"%s: quotes are part of a pattern, so this one can't match; leave them out",
			key->name);
	return 0;
}

/* A Prometheus name may have colons, so the unit follows the last. */
static int declare_column(struct reader *reader, const struct key *key, char *item)
{
	struct matcher *matcher = &reader->definition->matcher;
	char *unit = strrchr(item, ':');

	if (unit)
		*unit++ = '\0';
	if (!*item)
		return ini_refuse(reader->ini,
				  "%s: write COLUMN:UNIT, with no space before the colon",
				  key->name);
	if (unit && strlen(unit) >= sizeof(((struct field *)0)->unit))
		return ini_refuse(reader->ini, "%s: the unit '%.60s' is too long", key->name, unit);
	if (matcher->declared.count == DECLARED_MAX)
		return ini_refuse(reader->ini, "a preset lists at most %d columns; use globs",
				  DECLARED_MAX);
	ARRAY_EACH (other, matcher->declared)
		if (strcmp(other->names, item) == 0)
			return ini_refuse(reader->ini, "%s: '%.60s' is listed twice", key->name,
					  item);
	ARRAY_ADD(matcher->declared,
		  {xstrdup(item), unit ? xstrdup(unit) : NULL, (enum kind)key->detail,
		   key->type == KEY_LABEL ? TRAIT_LABEL : 0});
	ARRAY_ADD(reader->declared_lines, reader->ini->line);
	return 0;
}

static int declare_columns(struct reader *reader, const struct key *key, const char *value)
{
	AUTO_STRINGS struct strings items = {0};
	int error = ini_split_list(reader->ini, value, &items);

	for (size_t i = 0; i < items.count && error == 0; i++)
		error = declare_column(reader, key, items.items[i]);
	return error;
}

static int set_value(struct reader *reader, const struct key *key, char *value)
{
	void *field = (char *)reader->definition + key->detail;

	if (key->type != KEY_LINE && key->type != KEY_PATTERN && key->type != KEY_RECOGNISE)
		value = ini_cut_comment(value);
	if (!*value)
		return ini_refuse(reader->ini, "'%s' has no value", key->name);
	if (key->type == KEY_LINE && ini_check_command(reader->ini, key->name, value) < 0)
		return -EINVAL;
	switch (key->type) {
	case KEY_LINE:
	case KEY_TEXT:
		*(char **)field = xstrdup(key->type == KEY_TEXT ? ini_unquote(value) : value);
		return 0;
	case KEY_PASSIVE:
		reader->says_passive = true;
		return set_switch(reader->ini, key, &reader->definition->preset.is_passive,
				  ini_unquote(value));
	case KEY_SWITCH:
		return set_switch(reader->ini, key, field, ini_unquote(value));
	case KEY_PARSER:
		return set_parser(reader, ini_unquote(value));
	case KEY_RECOGNISE:
	case KEY_PATTERN:
		return add_pattern(reader, key, value);
	case KEY_FACT:
		return facts_add(&reader->definition->facts, (enum fact_kind)key->detail,
				 reader->ini, value);
	default:
		return declare_columns(reader, key, value);
	}
}

static int read_key(struct reader *reader)
{
	struct ini *ini = reader->ini;
	struct buffer *reading = &reader->definition->reading;
	AUTO_FREE char *name = xstrdup(ini->key);
	struct nearest search = {.word = name};

	for (char *at = name; *at; at++)
		*at = (char)(strchr("_ ", *at) ? '-' : tolower((unsigned char)*at));
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		if (!text_offer_nearest(&search, keys[i].name))
			continue;
		if (reader->is_set[i] && keys[i].type < KEY_PATTERN)
			return ini_refuse(ini, "'%s' is set twice", name);
		reader->is_set[i] = true;
		if (keys[i].type >= KEY_PARSER)
			buffer_printf(reading, "%s=%s\n", name, ini->value);
		if (reading->size > READING_BYTES_MAX)
			return ini_refuse(ini, "the preset is longer than 64 KiB");
		return set_value(reader, &keys[i], ini->value);
	}
	if (search.best)
		return ini_refuse(ini, "a preset has no key '%.60s'; did you mean '%s'?", ini->key,
				  search.best);
	return ini_refuse(ini, "a preset has no key '%.60s'; see docs/presets.md", ini->key);
}

/* In a pipeline, it is the last that prints. */
static char *find_program(const char *line)
{
	AUTO_STRINGS struct strings words = {0};
	const char *program = "";

	shell_split(line ?: "", &words);
	for (size_t i = 0; i < words.count; i++)
		if (strcmp(words.items[i], "|") == 0)
			program = "";
		else if (!*program && !shell_is_assignment(words.items[i]))
			program = words.items[i];
	return xstrdup(program);
}

/* What only the whole section shows. */
static int finish(struct reader *reader)
{
	struct definition *definition = reader->definition;
	struct matcher *matcher = &definition->matcher;
	struct ini *ini = reader->ini;
	int line = ini->line;

	ini->line = reader->first_line;
	if (!!definition->command + !!definition->poll + !!definition->scrape > 1)
		return ini_refuse(ini, "command, poll and scrape exclude each other");
	if (definition->preset.is_passive && (definition->poll || definition->scrape))
		return ini_refuse(
			ini,
			"a poll or a scrape is started at each barrier, so it can't be passive");
	if (!reader->says_parser &&
	    matcher->patterns[LINE_MATCH].count + matcher->patterns[LINE_EACH].count == 0)
		matcher->base = definition->scrape ? &format_prometheus : &format_generic;
	if (definition->scrape && matcher->base == &format_prometheus && !reader->says_parser)
		buffer_add_text(&definition->reading, "parser=prometheus\n");
	for (size_t i = 0; i < reader->declared_lines.count; i++) {
		ini->line = reader->declared_lines.at[i];
		if (!matcher_may_give(matcher, matcher->declared.at[i].names))
			return ini_refuse(ini, "no pattern has a group that '%.60s' names",
					  matcher->declared.at[i].names);
	}
	ini->line = line;
	matcher_finish(matcher);
	definition->program = find_program(definition->command ?: definition->poll);
	definition->preset = (struct preset){
		.name = definition->name,
		.program = definition->program,
		.package = definition->package,
		.summary = definition->summary ?: definition->origin,
		.untried = definition->untried,
		.is_poll = definition->poll != NULL,
		.is_passive = definition->preset.is_passive,
		.is_never_passive = reader->says_passive && !definition->preset.is_passive,
		.scrape = definition->scrape,
		.format = &matcher->format,
		.definition = definition,
	};
	return 0;
}

static int read_section(struct reader *reader)
{
	const char *name = reader->definition->name;
	int next;

	if (!*name || *name == '-' || strlen(name) > NAME_BYTES || name[strspn(name, NAME_LETTERS)])
		return ini_refuse(
			reader->ini,
			"write [preset NAME], where a name is up to %d letters, digits, _ and -",
			NAME_BYTES);
	while ((next = ini_next(reader->ini)) > 0 && reader->ini->key)
		if (read_key(reader) < 0)
			return -EINVAL;
	return next < 0 || finish(reader) < 0 ? -EINVAL : next;
}

int definition_read(struct ini *ini, struct definition **out)
{
	struct definition *definition = xcalloc(1, sizeof(*definition));
	struct reader reader = {.ini = ini, .definition = definition, .first_line = ini->line};
	int next;

	definition->name = xstrdup(ini->name);
	definition->origin = xasprintf("%s:%d", ini->path, ini->line);
	buffer_printf(&definition->reading, "[preset %s]\n", ini->name);
	next = read_section(&reader);
	free(reader.declared_lines.at);
	if (next < 0)
		definition_free(definition);
	*out = next < 0 ? NULL : definition;
	return next;
}

struct definition *definition_from_text(const char *text, struct buffer *why)
{
	AUTO_INI struct ini ini = {.path = "its stored preset"};
	struct definition *definition = NULL;

	buffer_add_text(&ini.text, text);
	if (ini_start(&ini) == 0 && ini_next(&ini) > 0)
		definition_read(&ini, &definition);
	if (!definition)
		buffer_add_text(why,
				ini.why.size > 0 ? ini.why.data : "its stored preset is empty");
	return definition;
}

void definition_free(struct definition *definition)
{
	if (!definition)
		return;
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (keys[i].type == KEY_LINE || keys[i].type == KEY_TEXT)
			free(*(char **)((char *)definition + keys[i].detail));
	free(definition->name);
	free(definition->origin);
	free(definition->program);
	regex_free(definition->recognise);
	matcher_free(&definition->matcher);
	facts_free(&definition->facts);
	buffer_free(&definition->reading);
	free(definition);
}

static bool take_prefix(const char **at, const char *prefix)
{
	bool found = text_starts_with(*at, prefix);

	*at += found ? strlen(prefix) : 0;
	return found;
}

char *definition_line(const struct definition *definition, int64_t interval_ns, const char *args,
		      int64_t *nominal_ns)
{
	const char *template = definition->command ?: definition->poll;
	struct buffer line = {0};

	if (!template)
		return NULL;
	for (const char *at = template; *at;) {
		if (take_prefix(&at, "{seconds}")) {
			*nominal_ns = interval_ns;
			buffer_printf(&line, "%.15g", (double)interval_ns / SECOND);
		} else if (take_prefix(&at, "{whole-seconds}")) {
			*nominal_ns = max64(interval_ns / SECOND, 1) * SECOND;
			buffer_printf(&line, "%" PRId64, *nominal_ns / SECOND);
		} else if (take_prefix(&at, "{ms}")) {
			*nominal_ns = max64(interval_ns / MS, 1) * MS;
			buffer_printf(&line, "%" PRId64, *nominal_ns / MS);
		} else if (take_prefix(&at, "{args}")) {
			buffer_add_text(&line, args ?: "");
		} else {
			buffer_add(&line, at++, 1);
		}
	}
	if (args && !strstr(template, "{args}"))
		buffer_printf(&line, " %s", args);
	return buffer_take(&line);
}

bool definition_recognise(const struct definition *definition, const struct strings *argv,
			  struct command_match *match)
{
	AUTO_BUFFER struct buffer line = {0}, interval = {0};

	if (!definition->recognise)
		return false;
	buffer_add_text(&line, basename(argv->items[0]));
	for (size_t i = 1; i < argv->count; i++)
		buffer_printf(&line, " %s", argv->items[i]);
	if (regex_find(definition->recognise, line.data, line.size, &(size_t){0}) <= 0)
		return false;
	if (regex_add_named(definition->recognise, "seconds", &interval))
		buffer_add_text(&interval, "s");
	else if (regex_add_named(definition->recognise, "ms", &interval))
		buffer_add_text(&interval, "ms");
	if (units_parse_duration(buffer_text(&interval), &match->nominal_ns) < 0 ||
	    match->nominal_ns < 0)
		match->nominal_ns = 0;
	return true;
}
