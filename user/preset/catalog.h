/*
 * The presets that come from files. Load them before any thread starts; preset_find() and the
 * related functions then know them. A command that only reads runs loads none, since a run stores
 * its own.
 */
#pragma once

#include "preset/preset.h"

/*
 * Loads the shipped ones, those under /etc, the user's, the [preset] sections of `config`, and then
 * `files`. Those two may be NULL. A later preset replaces an earlier one. Logs why it fails.
 */
int catalog_load(const char *config, const struct strings *files);
/* Only the shipped ones, which are the same on every machine. */
void catalog_load_shipped(void);
/* NULL past the last. */
const struct preset *catalog_at(size_t index);
