/* Removes part of a run directory. */
#pragma once

/* Removes a file, or a directory and all that is in it, as far as it can. Follows no link. */
void remove_tree(int directory, const char *path);
