/* extract_read() for a log that was saved without lockstep. */
#pragma once

#include "view/extract/extract.h"

int extract_saved(const char *path, struct extract_selection *selection,
		  const struct extract_handlers *handlers, struct strings *warnings);
