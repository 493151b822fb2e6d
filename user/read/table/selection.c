#include "read/table/selection.h"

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

int selection_check(const struct selection *selection, const char *hint)
{
	bool has_match = selection->globs.count == 0;

	for (size_t i = 0; i < selection->globs.count; i++) {
		has_match |= selection->matched[i];
		if (!selection->matched[i])
			log_line("no column matches '%s'; %s", selection->globs.items[i], hint);
	}
	return has_match ? 0 : -ENOENT;
}
