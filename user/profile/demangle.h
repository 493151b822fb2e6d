/* A symbol's name as people write it. */
#pragma once

#include <stddef.h>

#include "profile/frame.h"

/*
 * It has no parameters, no version, and none of the suffixes such as .isra.0 that a compiler gives
 * its copies, so that it is the same in the next build. A long one is cut.
 */
void demangle(const char *symbol, char name[static FUNCTION_NAME_BYTES]);
/* The length of a name without those suffixes. It ends at a NUL, a tab or a newline. */
size_t plain_length(const char *symbol);
