#include "view/extract/group.h"

#include <stdbool.h>
#include <string.h>

#include "base/memory.h"

static bool is_run(const char *path)
{
	AUTO_FREE char *trace = xasprintf("%s/trace", path),
		       *summary = xasprintf("%s/run.json", path);

	return access(trace, F_OK) == 0 || access(summary, F_OK) == 0;
}

void group_list(const char *where, struct strings *runs)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = is_run(where) ? 0 : scandir(where, &entries, NULL, versionsort);
	size_t before = runs->count;

	for (int i = 0; i < count; i++) {
		AUTO_FREE char *path =
			xasprintf("%s%s%s", where, where[strlen(where) - 1] == '/' ? "" : "/",
				  entries[i]->d_name);

		if (entries[i]->d_name[0] != '.' && is_run(path))
			strings_add(runs, path);
		free(entries[i]);
	}
	if (runs->count == before)
		strings_add(runs, where);
}
