/*
 * The config file. No INI library reads it as it is meant: a section may have no keys, and a ; or
 * a # in a shell command starts no comment.
 */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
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

struct reader {
	struct config *config;
	const char *path;
	int line;
	enum {
		SECTION_NONE,
		SECTION_RUN,
		SECTION_COLLECTOR
	} section;
	struct strings run_keys; /* that have been set */
	struct strings collector_keys;
};

#define refuse(reader, format, ...) \
	log_fail(-EINVAL, "%s:%d: " format, (reader)->path, (reader)->line, ##__VA_ARGS__)

static char *cut_comment(char *text)
{
	for (char *at = text; *at; at++)
		if (strchr(";#", *at) && (at == text || isspace((unsigned char)at[-1])))
			*at = '\0';
	return text_trim(text);
}

static int begin_section(struct reader *reader, char *line)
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
		return 0;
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
	return 0;
}

static int refuse_key(struct reader *reader, const char *key)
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

static int set_key(struct reader *reader, const char *key, char *value)
{
	struct config *config = reader->config;
	bool in_run = reader->section == SECTION_RUN;
	const struct option_spec *spec =
		options_find(in_run ? run_options : collector_options, key);
	struct strings *keys = in_run ? &reader->run_keys : &reader->collector_keys;
	AUTO_BUFFER struct buffer why = {0};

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
	if (option_set(spec,
		       in_run ? (void *)config
			      : &config->collectors.at[config->collectors.count - 1],
		       clean_value(spec, value), &why) < 0)
		return refuse(reader, "%s: %s", spec->name, why.data);
	return 0;
}

static int read_line(struct reader *reader, char *line)
{
	char *separator = strpbrk(line, "=:");

	if (strchr("[;#", *line))
		return *line == '[' ? begin_section(reader, line) : 0;
	if (strstr(line, NO_BREAK_SPACE))
		return refuse(
			reader,
			"the line has a no-break space, which parts no words; type a plain one");
	if (strlen(line) > LINE_BYTES_MAX)
		return refuse(reader,
			      "the line is longer than %d bytes; put a long command in a script",
			      LINE_BYTES_MAX);
	if (!separator)
		return refuse(reader, "a line is KEY = VALUE, a [section] or a comment");
	*separator = '\0';
	return set_key(reader, text_trim(line), text_trim(separator + 1));
}

int config_read_file(struct config *config, const char *path)
{
	AUTO_BUFFER struct buffer text = {0};
	struct reader reader = {.config = config, .path = path};
	int error = file_read(AT_FDCWD, path, FILE_BYTES_MAX, &text);
	char *rest;

	if (error < 0)
		return log_fail(error, "can't read the config file %s: %s", path,
				error == -EFBIG ? "it is over 4 MiB" : strerror(-error));
	if (strlen(text.data) != text.size)
		return log_fail(-EINVAL, "%s is not plain text; if it is UTF-16, save it as UTF-8",
				path);
	rest = text.data +
	       (text_starts_with(text.data, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
	while (rest && error == 0) {
		bool ends_in_crlf = text_starts_with(rest + strcspn(rest, "\r\n"), "\r\n");

		reader.line++;
		error = read_line(&reader, text_trim(strsep(&rest, "\r\n")));
		rest = ends_in_crlf ? rest + 1 : rest;
	}
	strings_free(&reader.run_keys);
	strings_free(&reader.collector_keys);
	return error;
}
