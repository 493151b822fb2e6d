#include "preset/sysfs.h"

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"

const char *sysfs_directory(const struct strings *argv, const char *usual, struct buffer *why)
{
	if (argv->count <= 2)
		return argv->count == 2 ? argv->items[1] : usual;
	buffer_printf(why, "args has several words; give one directory, in place of %s", usual);
	return NULL;
}

static int by_version(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

void sysfs_find(const char *directory, const char *pattern, struct strings *paths)
{
	AUTO_BUFFER struct buffer whole = {0};
	glob_t found = {0};

	for (const char *at = directory; *at; at++)
		buffer_printf(&whole, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
	buffer_printf(&whole, "/%s", pattern);
	if (glob(whole.data, GLOB_NOSORT, NULL, &found) == 0)
		qsort(found.gl_pathv, found.gl_pathc, sizeof(*found.gl_pathv), by_version);
	for (size_t i = 0; i < found.gl_pathc; i++)
		strings_add(paths, found.gl_pathv[i]);
	globfree(&found);
}

char *sysfs_text(const struct source_io *io, const char *directory, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", directory, name);
	AUTO_BUFFER struct buffer text = {0}, why = {0};
	size_t length;

	if (io->read(io->context, path, &text, &why) < 0)
		return NULL;
	length = strcspn(buffer_text(&text), "\n");
	return length > 0 ? xstrndup(text.data, length) : NULL;
}

double sysfs_number(const struct source_io *io, const char *directory, const char *name,
		    struct buffer *why)
{
	AUTO_FREE char *path = xasprintf("%s/%s", directory, name);
	AUTO_BUFFER struct buffer text = {0}, unwanted = {0};
	long long number;
	char *end;

	why = why ?: &unwanted;
	if (io->read(io->context, path, &text, why) < 0)
		return NAN;
	errno = 0;
	number = strtoll(buffer_text(&text), &end, 10);
	if (errno == 0 && end != buffer_text(&text) && !end[strspn(end, " \r\n")])
		return (double)number;
	buffer_printf(why, "%s does not hold a whole number", path);
	return NAN;
}
