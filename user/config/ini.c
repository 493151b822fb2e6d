/* The config file's [run] and [collector NAME] sections. preset/catalog.c reads its presets. */
#include "base/ini.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "config/config.h"

struct reader {
	struct config *config;
	struct ini ini;
	struct strings run_keys; /* that have been set */
	struct strings collector_keys;
};

#define refuse(reader, ...) ini_refuse(&(reader)->ini, __VA_ARGS__)

static bool is_in(const struct reader *reader, const char *section)
{
	return strcmp(reader->ini.section, section) == 0;
}

static int begin_section(struct reader *reader)
{
	const struct ini *ini = &reader->ini;
	struct collector_config *collector;

	if (is_in(reader, "preset") || (is_in(reader, "run") && !*ini->name))
		return 0;
	if (!is_in(reader, "collector") || !*ini->name)
		return refuse(reader,
			      "there is no section [%.60s%s%.60s]; write [run], [collector NAME] "
			      "or [preset NAME]",
			      ini->section, *ini->name ? " " : "", ini->name);
	collector = config_add_collector(reader->config);
	if (!collector)
		return refuse(reader, "this is one collector too many");
	collector->name = xstrdup(ini->name);
	collector->origin = xasprintf("%s:%d", ini->path, ini->line);
	strings_free(&reader->collector_keys);
	return 0;
}

static int refuse_key(struct reader *reader, const char *key)
{
	bool in_run = is_in(reader, "run");
	const char *nearest = options_nearest(in_run ? run_options : collector_options, key);

	if (options_find(in_run ? collector_options : run_options, key))
		return refuse(reader, "'%s' belongs in %s", key,
			      in_run ? "a [collector NAME] section" : "the [run] section");
	if (nearest)
		return refuse(reader, "there is no key '%.60s'; did you mean '%s'?", key, nearest);
	return refuse(reader, "there is no key '%.60s'; see %s", key,
		      in_run ? "lockstep run --help" : "man lockstep-config");
}

static bool is_shell_text(const struct option_spec *spec)
{
	return !strcmp(spec->name, "command") || !strcmp(spec->name, "poll") ||
	       !strcmp(spec->name, "args");
}

/* Shell text stays as it is, and a list's quotes part its words. */
static const char *clean_value(const struct option_spec *spec, char *value)
{
	if (is_shell_text(spec))
		return value;
	value = ini_cut_comment(value);
	return spec->kind == OPTION_LIST ? value : ini_unquote(value);
}

static int set_key(struct reader *reader, const char *key, char *value)
{
	struct config *config = reader->config;
	bool in_run = is_in(reader, "run");
	const struct option_spec *spec =
		options_find(in_run ? run_options : collector_options, key);
	struct strings *keys = in_run ? &reader->run_keys : &reader->collector_keys;
	AUTO_BUFFER struct buffer why = {0};

	if (!spec)
		return refuse_key(reader, key);
	if (strcmp(spec->name, "config") == 0)
		return refuse(reader, "one config file can't name another");
	if (spec->kind != OPTION_LIST && strings_find(keys, spec->name) >= 0)
		return refuse(reader, "'%s' is set twice", spec->name);
	if (is_shell_text(spec) && strcmp(spec->name, "args") != 0 &&
	    ini_check_command(&reader->ini, spec->name, value) < 0)
		return -EINVAL;
	strings_add(keys, spec->name);
	if (option_set(spec,
		       in_run ? (void *)config
			      : &config->collectors.at[config->collectors.count - 1],
		       clean_value(spec, value), &why) < 0)
		return refuse(reader, "%s: %s", spec->name, why.data);
	return 0;
}

int config_read_file(struct config *config, const char *path)
{
	struct reader reader = {.config = config, .ini.path = path};
	int error = ini_load(&reader.ini);

	while (error == 0 && (error = ini_next(&reader.ini)) > 0) {
		if (!reader.ini.key)
			error = begin_section(&reader);
		else
			error = is_in(&reader, "preset")
					? 0
					: set_key(&reader, reader.ini.key, reader.ini.value);
	}
	if (error < 0)
		log_line("%s", reader.ini.why.data);
	ini_free(&reader.ini);
	strings_free(&reader.run_keys);
	strings_free(&reader.collector_keys);
	return error;
}
