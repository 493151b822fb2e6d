/* The config file. inih parses it, from lines that are checked first for what it would cut. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <ini.h>
#include <stdarg.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "config/config.h"

#define FILE_BYTES_MAX (4 << 20)
#define LINE_BYTES_MAX 8192
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
/* inih takes " ;" for the start of a comment, also in a shell command. It sees this instead. */
#define HIDDEN_SEMICOLON '\x01'

/* Debian's inih can be told to take longer lines. Any other keeps its own limit. */
extern int ini_max_line __attribute__((weak));

struct reader {
	struct config *config;
	const char *path;
	char *rest; /* of the file */
	int line;
	enum {
		SECTION_NONE,
		SECTION_RUN,
		SECTION_COLLECTOR
	} section;
	struct strings run_keys; /* that have been set */
	struct strings collector_keys;
	int failed_line;
	char failure[1024];
};

static bool __attribute__((format(printf, 2, 3)))
refuse(struct reader *reader, const char *format, ...)
{
	va_list arguments;

	if (reader->failed_line)
		return false;
	reader->failed_line = reader->line;
	va_start(arguments, format);
	vsnprintf(reader->failure, sizeof(reader->failure), format, arguments);
	va_end(arguments);
	return false;
}

static char *cut_comment(char *text)
{
	for (char *at = text; *at; at++)
		if (strchr(";#", *at) && (at == text || isspace((unsigned char)at[-1])))
			*at = '\0';
	return text_trim(text);
}

/* Here and not in inih, which says nothing of a section that has no keys. */
static bool begin_section(struct reader *reader, char *line)
{
	char *end = strchr(line, ']');
	size_t length = strlen("collector");
	struct collector_config *collector;
	char *title;

	if (!end || *cut_comment(end + 1))
		return refuse(
			reader,
			"a section's line is [run] or [collector NAME], with nothing after it");
	*end = '\0';
	title = text_trim(line + 1);
	for (char *at = title; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	if (strcmp(title, "run") == 0) {
		reader->section = SECTION_RUN;
		return true;
	}
	if (!text_starts_with(title, "collector") || !isspace((unsigned char)title[length]))
		return refuse(reader,
			      "there is no section [%.60s]; write [run] or [collector NAME]",
			      title);
	collector = config_add_collector(reader->config);
	if (!collector)
		return refuse(reader, "this is one collector too many");
	collector->name = xstrdup(text_trim(title + length));
	collector->origin = xasprintf("%s:%d", reader->path, reader->line);
	reader->section = SECTION_COLLECTOR;
	strings_free(&reader->collector_keys);
	return true;
}

static char *next_line(char *out, int room, void *context)
{
	struct reader *reader = context;
	char *line;

	if (!reader->rest || reader->failed_line)
		return NULL;
	reader->line++;
	line = reader->rest;
	reader->rest = strpbrk(line, "\r\n");
	if (reader->rest) {
		bool is_crlf = reader->rest[0] == '\r' && reader->rest[1] == '\n';

		*reader->rest = '\0';
		reader->rest += 1 + is_crlf;
	}
	/* inih would take an indented line for more of the value above. */
	line = text_trim(line);
	if (*line == '[' && !begin_section(reader, line))
		return NULL;
	if (strchr("[;#", *line))
		*line = '\0';
	if (strstr(line, NO_BREAK_SPACE)) {
		refuse(reader,
		       "the line has a no-break space, which parts no words; type a plain one");
		return NULL;
	}
	if (strlen(line) + 3 > (size_t)room) {
		refuse(reader, "the line is longer than %d bytes; put a long command in a script",
		       room - 3);
		return NULL;
	}
	for (char *at = line; (at = strchr(at, ';'));)
		*at = HIDDEN_SEMICOLON;
	snprintf(out, (size_t)room, "%s\n", line);
	return out;
}

static bool refuse_key(struct reader *reader, const char *key)
{
	bool in_run = reader->section == SECTION_RUN;
	const char *nearest = options_nearest(in_run ? run_options : collector_options, key);

	if (options_find(in_run ? collector_options : run_options, key))
		return refuse(reader, "'%s' belongs in %s", key,
			      in_run ? "a [collector NAME] section" : "the [run] section");
	if (nearest)
		return refuse(reader, "there is no key '%.60s'; did you mean '%s'?", key, nearest);
	return refuse(reader, "there is no key '%.60s'; see %s", key,
		      in_run ? "lockstep run --help" : "docs/config.md");
}

static bool is_shell_text(const struct option_spec *spec)
{
	return !strcmp(spec->name, "command") || !strcmp(spec->name, "poll") ||
	       !strcmp(spec->name, "args");
}

/* Shell text stays as it is, and a list's quotes part its words. */
static const char *clean_value(const struct option_spec *spec, char *value)
{
	size_t length;

	if (is_shell_text(spec))
		return value;
	value = cut_comment(value);
	length = strlen(value);
	if (spec->kind == OPTION_LIST || length < 2 || !strchr("'\"", *value) ||
	    value[length - 1] != *value)
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

static int set_key(void *context, const char *section, const char *key, const char *given)
{
	struct reader *reader = context;
	struct config *config = reader->config;
	bool in_run = reader->section == SECTION_RUN;
	const struct option_spec *spec =
		options_find(in_run ? run_options : collector_options, key);
	struct strings *keys = in_run ? &reader->run_keys : &reader->collector_keys;
	AUTO_FREE char *value = xstrdup(given ? given : "");
	AUTO_BUFFER struct buffer why = {0};

	(void)section;
	if (reader->section == SECTION_NONE)
		return refuse(
			reader,
			"'%.60s' comes before any section; start with [run] or [collector NAME]",
			key);
	if (!spec)
		return refuse_key(reader, key);
	if (strcmp(spec->name, "config") == 0)
		return refuse(reader, "one config file can't name another");
	if (spec->kind != OPTION_LIST && strings_find(keys, spec->name) >= 0)
		return refuse(reader, "'%s' is set twice", spec->name);
	strings_add(keys, spec->name);
	for (char *at = value; (at = strchr(at, HIDDEN_SEMICOLON));)
		*at = ';';
	if (option_set(spec,
		       in_run ? (void *)config : &config->collectors[config->collector_count - 1],
		       clean_value(spec, value), &why) < 0)
		return refuse(reader, "%s: %s", spec->name, why.data);
	return true;
}

int config_read_file(struct config *config, const char *path)
{
	AUTO_BUFFER struct buffer text = {0};
	struct reader reader = {.config = config, .path = path};
	int error = file_read(AT_FDCWD, path, FILE_BYTES_MAX, &text);
	int bad_line;

	if (error < 0)
		return log_fail(error, "can't read the config file %s: %s", path,
				error == -EFBIG ? "it is over 4 MiB" : strerror(-error));
	if (strlen(text.data) != text.size || strchr(text.data, HIDDEN_SEMICOLON))
		return log_fail(-EINVAL, "%s is not plain text; if it is UTF-16, save it as UTF-8",
				path);
	reader.rest = text.data +
		      (text_starts_with(text.data, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
	if (&ini_max_line)
		ini_max_line = LINE_BYTES_MAX + 3;
	bad_line = ini_parse_stream(next_line, &reader, set_key, &reader);
	strings_free(&reader.run_keys);
	strings_free(&reader.collector_keys);
	if (bad_line != 0 && (!reader.failed_line || bad_line < reader.failed_line))
		return log_fail(-EINVAL, "%s:%d: a line is KEY = VALUE, a [section] or a comment",
				path, bad_line);
	if (reader.failed_line)
		return log_fail(-EINVAL, "%s:%d: %s", path, reader.failed_line, reader.failure);
	return 0;
}
