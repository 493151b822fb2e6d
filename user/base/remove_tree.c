#include "base/remove_tree.h"

#include <fcntl.h>
#include <string.h>

#include "base/memory.h"

/* By descriptors and never through a link: the directory is a user's, and this may be root. */
void remove_tree(int parent, const char *name)
{
	AUTO_CLOSEDIR DIR *entries = NULL;
	int fd;

	if (unlinkat(parent, name, 0) == 0)
		return;
	fd = openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	entries = fd < 0 ? NULL : fdopendir(fd);
	for (struct dirent *entry; entries && (entry = readdir(entries));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			remove_tree(fd, entry->d_name);
	unlinkat(parent, name, AT_REMOVEDIR);
}
