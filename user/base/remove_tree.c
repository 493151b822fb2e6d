#include "base/remove_tree.h"

#include <fcntl.h>
#include <string.h>

#include "base/memory.h"
#include "base/safe_open.h"

/* Works by descriptors and follows no link, since root may be cleaning a user's directory. */
static void remove_entry(int parent, const char *name)
{
	AUTO_CLOSEDIR DIR *entries = NULL;
	int fd;

	if (unlinkat(parent, name, 0) == 0)
		return;
	fd = safe_open_beneath(parent, name, O_DIRECTORY);
	entries = fd < 0 ? NULL : fdopendir(fd);
	for (struct dirent *entry; entries && (entry = readdir(entries));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			remove_entry(fd, entry->d_name);
	unlinkat(parent, name, AT_REMOVEDIR);
}

void remove_tree(int directory, const char *path)
{
	AUTO_FREE char *above = xasprintf("%.*s.", (int)(basename(path) - path), path);
	AUTO_CLOSE int parent = safe_open_beneath(directory, above, O_PATH | O_DIRECTORY);

	if (parent >= 0)
		remove_entry(parent, basename(path));
}
