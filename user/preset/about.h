/*
 * What columns mean, each in a line. The files of about/ have the lines of the built-in presets,
 * and a preset from a file has its own.
 */
#pragma once

#include "base/array.h"
#include "base/ini.h"
#include "preset/preset.h"

struct about {
	char *columns; /* globs for NAME or INSTANCE.NAME, separated by | */
	char *text;
};

/* A zeroed struct is empty. */
struct abouts {
	ARRAY_MEMBERS(struct about);
};

/* Takes the value of an `about` key: "COLUMNS: TEXT". On failure, the reason is in `ini`. */
int abouts_add(struct abouts *abouts, struct ini *ini, char *value);
void abouts_free(struct abouts *abouts);
/* Lent by the preset, which may be NULL. NULL if it does not say. Only for the main thread. */
const char *about_column(const struct preset *preset, const char *instance, const char *name);
