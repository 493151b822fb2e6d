#include "read/source/selection.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"

void selection_init(struct selection *selection, const struct strings *lists)
{
	struct strings *globs = &selection->globs;

	for (size_t i = 0; i < lists->count; i++) {
		const char *at = lists->items[i];

		do {
			size_t length = 0;

			while (at[length] && at[length] != ',')
				length += at[length] == '\\' && at[length + 1] ? 2 : 1;
			strings_adopt(globs, xstrndup(at, length));
			at += length;
		} while (*at++);
	}
	selection->matched = xcalloc(globs->count, sizeof(*selection->matched));
}

void selection_free(struct selection *selection)
{
	strings_free(&selection->globs);
	free(selection->matched);
}

/* A name matches itself, whatever brackets it has. */
bool selection_has(struct selection *selection, const char *name, const char *path)
{
	const struct strings *globs = &selection->globs;
	bool chosen = globs->count == 0;

	for (size_t i = 0; i < globs->count; i++) {
		const char *glob = globs->items[i];

		if (strcmp(glob, name) == 0 || strcmp(glob, path) == 0 ||
		    fnmatch(glob, name, 0) == 0 || fnmatch(glob, path, 0) == 0)
			chosen = selection->matched[i] = true;
	}
	return chosen;
}

static bool may_begin_with(const char *glob, const char *collector)
{
	size_t plain = strcspn(glob, "*?[\\"), length = strlen(collector);

	return plain > length ? !strncmp(glob, collector, length) && glob[length] == '.'
			      : glob[plain] && !strncmp(glob, collector, plain);
}

bool selection_may_have(const struct selection *selection, const char *host, const char *collector)
{
	size_t host_length = strcspn(host, ".%");

	for (size_t i = 0; i < selection->globs.count; i++) {
		const char *glob = selection->globs.items[i];
		size_t plain = strcspn(glob, "*?[\\");

		/* It may begin with the host's prefix, which is HOST, HOST-2 or an encoded HOST. */
		if (may_begin_with(glob, collector) ||
		    (!strncmp(glob, host, plain < host_length ? plain : host_length) &&
		     (plain <= host_length || strchr(".-%", glob[host_length]))))
			return true;
	}
	return selection->globs.count == 0;
}

int selection_check(const struct selection *selection)
{
	bool has_match = selection->globs.count == 0;

	for (size_t i = 0; i < selection->globs.count; i++) {
		has_match |= selection->matched[i];
		if (!selection->matched[i])
			log_line("no column matches '%s'; names are like vmstat.cs and "
				 "iostat.vda.w/s, as in the header of lockstep table, and * is any "
				 "text",
				 selection->globs.items[i]);
	}
	return has_match ? 0 : -ENOENT;
}
