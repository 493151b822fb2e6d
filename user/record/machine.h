/* The machine's set-up: what stays the same from run to run, until somebody changes it. */
#pragma once

#include <jansson.h>

/*
 * A new object of texts, with the names that docs/formats.md gives. The limits are those of the
 * calling process. `root` is put before /proc and /sys, and is "" but in tests.
 */
json_t *machine_setup(const char *root);
