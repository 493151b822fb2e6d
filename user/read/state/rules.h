/* Rules that say how steps change the state; docs/live.md defines the language. */
#pragma once

#include "read/state/formula.h"

#define RULES_BYTES_MAX (1 << 20)

enum verb {
	VERB_SET,
	VERB_ADD,
	VERB_PUSH,
	VERB_POP,
	VERB_REMOVE,
	VERBS
};

struct action {
	struct action *next;
	char *place; /* FILE:LINE */
	enum verb verb;
	struct pattern *path;
	struct formula *value; /* NULL if it has none */
	/* The model's: how often it failed, and why it did at first. */
	int64_t failures;
	int error;
};

struct rule {
	struct rule *next;
	char *place;
	uint64_t types;
	struct formula *condition; /* NULL for always */
	struct action *actions[2]; /* for when it is false, and true */
};

/* A zeroed struct has none. They serve one model at a time. */
struct rules {
	struct rule *first;
	struct buffer text; /* all that they were read from */
};

/* The text of the built-in model, and of that part of it which makes the timeline. */
extern const char rules_builtin[], rules_timeline[];

/* Adds the rules in a text. On failure, returns -EINVAL and adds the place and reason to `why`. */
int rules_parse(struct rules *rules, const char *name, const char *text, struct buffer *why);
/* Adds the built-in model, and then the files, which may be NULL. Logs why it fails. */
int rules_load(struct rules *rules, const struct strings *files);
void rules_free(struct rules *rules);

#define AUTO_RULES __attribute__((cleanup(rules_free)))
