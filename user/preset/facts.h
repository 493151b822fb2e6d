/*
 * What a tool's columns mean. The files of facts/ have the lines of the built-in presets, and a
 * preset from a file has its own. docs/presets.md describes the keys.
 */
#pragma once

#include "base/array.h"
#include "base/ini.h"
#include "preset/preset.h"

enum fact_kind {
	/* COLUMNS: TEXT */
	FACT_ABOUT,
	FACT_SUBJECT,  /* columns with one subject count the same thing, or a part of it */
	FACT_PROCESS,  /* the resource of a process that it gives, and any factor */
	FACT_NAME,     /* the usual name of a column that another form of the tool spells so */
	FACT_INSTANCE, /* the same for an instance */
	FACT_MEASURE,  /* in place of COLUMNS, the measure that the expression gives */
	/* Only COLUMNS. */
	FACT_GOAL,
	FACT_HIGHER,
	FACT_LOWER,
	FACT_PEAK,
	FACT_SUM,
	FACT_OPERATIONS,
	FACT_FAILURES,
	FACT_KINDS
};

struct fact {
	char *columns; /* globs for NAME or INSTANCE.NAME, separated by | */
	char *text;
};

/* A zeroed struct is empty. */
struct tool_facts {
	ARRAY(struct fact) of[FACT_KINDS];
};

extern const char *const fact_keys[FACT_KINDS];

/* Takes the value of a key. On failure, the reason is in `ini`. */
int facts_add(struct tool_facts *facts, enum fact_kind kind, struct ini *ini, char *value);
void facts_free(struct tool_facts *facts);
/* These lend what they return. The preset may be NULL. */
const struct fact *facts_at(const struct preset *preset, enum fact_kind kind, size_t index);
/* The text of the first line that names the column, or NULL. */
const char *facts_find(const struct preset *preset, enum fact_kind kind, const char *instance,
		       const char *name);
/* Whether it is reduced over time by its greatest value, as a high-water mark is. */
bool facts_is_peak(const struct preset *preset, const char *instance, const char *name);
/* What follows the pid in a tool's "42:make" or "42/make"; NULL if the instance is no process. */
const char *facts_process_name(const struct preset *preset, const char *instance);
