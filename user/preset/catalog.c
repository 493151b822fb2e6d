#include "preset/catalog.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/embed.h"
#include "base/file.h"
#include "base/log.h"
#include "base/safe_open.h"
#include "base/text.h"
#include "base/user.h"
#include "preset/definition.h"

#define SYSTEM_DIRECTORY "/etc/lockstep/presets"
#define DEFINITIONS_MAX 4096

/* The files of shipped/, one after another. */
EMBED(catalog_shipped, EMBEDDED_FILE(SHIPPED_PRESETS));

static ARRAY(struct definition *) definitions;

const struct preset *catalog_at(size_t index)
{
	return index < definitions.count ? &definitions.at[index]->preset : NULL;
}

/* Takes over the definition. */
static int add(struct definition *definition, const struct ini *ini, struct strings *names)
{
	const struct preset *other = preset_find(definition->name);
	int error = 0;

	if (strcmp(definition->name, "generic") == 0 || (other && !other->definition))
		error = log_fail(-EEXIST, "%s: %s is built in; give this preset another name",
				 definition->origin, definition->name);
	else if (strings_find(names, definition->name) >= 0)
		error = log_fail(-EEXIST, "%s: %s has two presets called %s", definition->origin,
				 ini->path, definition->name);
	else if (definitions.count == DEFINITIONS_MAX)
		error = log_fail(-E2BIG, "%s: there are more than %d presets", definition->origin,
				 DEFINITIONS_MAX);
	if (error < 0) {
		definition_free(definition);
		return error;
	}
	strings_add(names, definition->name);
	for (size_t i = 0; other && i < definitions.count; i++) {
		if (&definitions.at[i]->preset == other) {
			definition_free(definitions.at[i]);
			definitions.at[i] = definition;
			return 0;
		}
	}
	ARRAY_ADD(definitions, definition);
	return 0;
}

/* It keeps only its way of reading output. */
static void distrust(struct definition *definition)
{
	definition->is_distrusted = true;
	definition->preset.scrape = NULL;
	definition->preset.is_poll = false;
	regex_free(definition->recognise);
	definition->recognise = NULL;
}

static int read_sections(struct ini *ini, bool is_trusted)
{
	AUTO_STRINGS struct strings names = {0};
	int next = ini_next(ini);

	while (next > 0) {
		struct definition *definition = NULL;

		if (strcmp(ini->section, "preset") == 0)
			next = definition_read(ini, &definition);
		else if (word_in(ini->section, " run collector "))
			next = ini_next(ini);
		else
			next = ini_refuse(ini, "there is no section [%.60s]; write [preset NAME]",
					  ini->section);
		if (definition && !is_trusted)
			distrust(definition);
		if (definition && add(definition, ini, &names) < 0)
			return -EINVAL;
	}
	return next < 0 ? log_fail(next, "%s", ini->why.data) : 0;
}

static int load_named(const char *path)
{
	AUTO_INI struct ini ini = {.path = path};

	return ini_load(&ini) < 0 ? log_fail(-EINVAL, "%s", ini.why.data)
				  : read_sections(&ini, true);
}

static bool only_root_can_change(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_uid == 0 &&
	       !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* `rights` are those with which its directory was reached. */
static int load_found(int directory, const char *path, uid_t rights, bool is_trusted)
{
	AUTO_CLOSE int fd = safe_open(directory, basename(path), O_RDONLY | O_NONBLOCK, &rights);
	AUTO_INI struct ini ini = {.path = path};
	struct stat status;
	int error = fd;

	if (fd >= 0 && (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode)))
		return log_fail(-EINVAL, "%s is not a regular file; move it out of the presets",
				path);
	if (fd >= 0)
		error = file_read_all(fd, INI_BYTES_MAX, &ini.text);
	if (error < 0)
		return log_fail(error, "can't read the presets in %s: %s", path,
				error == -EFBIG ? "it is over 4 MiB" : strerror(-error));
	if (ini_start(&ini) < 0)
		return log_fail(-EINVAL, "%s", ini.why.data);
	return read_sections(&ini, geteuid() != 0 || (is_trusted && rights == OWN_RIGHTS &&
						      only_root_can_change(directory) &&
						      only_root_can_change(fd)));
}

static int is_ini(const struct dirent *entry)
{
	return *entry->d_name != '.' && strcmp(strrchr(entry->d_name, '.') ?: "", ".ini") == 0;
}

static int load_directory(const char *path, bool is_trusted)
{
	uid_t rights = OWN_RIGHTS;
	AUTO_CLOSE int directory = safe_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, &rights);
	AUTO_FREE struct dirent **entries = NULL;
	int count = directory < 0 ? 0 : scandirat(directory, ".", &entries, is_ini, alphasort);
	int error = 0;

	for (int i = 0; i < count; i++) {
		AUTO_FREE char *file = xasprintf("%s/%s", path, entries[i]->d_name);

		if (error == 0)
			error = load_found(directory, file, rights, is_trusted);
		free(entries[i]);
	}
	return error;
}

static int load_users(void)
{
	const char *chosen = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
	AUTO_FREE char *path = NULL;
	struct user caller = {0};
	bool is_sudo = user_behind_sudo(&caller);

	if (chosen && *chosen == '/')
		path = xasprintf("%s/lockstep/presets", chosen);
	else if (is_sudo || (home && *home == '/'))
		path = xasprintf("%s/.config/lockstep/presets", is_sudo ? caller.home : home);
	user_free(&caller);
	return path ? load_directory(path, !is_sudo) : 0;
}

void catalog_load_shipped(void)
{
	AUTO_INI struct ini ini = {.path = "shipped"};
	int error;

	buffer_add_text(&ini.text, catalog_shipped);
	ini_start(&ini);
	error = read_sections(&ini, true);
	assert(error == 0);
}

int catalog_load(const char *config, const struct strings *files)
{
	catalog_load_shipped();
	if (load_directory(SYSTEM_DIRECTORY, true) < 0 || load_users() < 0 ||
	    (config && load_named(config) < 0))
		return -EINVAL;
	for (size_t i = 0; files && i < files->count; i++)
		if (load_named(files->items[i]) < 0)
			return -EINVAL;
	return 0;
}
