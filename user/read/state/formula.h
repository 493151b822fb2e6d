/* The expressions and paths in rules: checked against their steps, and worked out. */
#pragma once

#include "base/strings.h"
#include "event/view.h"
#include "read/state/attributes.h"
#include "read/state/steps.h"

/* Sets of step types. */
#define STEP_BIT(type) (UINT64_C(1) << (type))
#define STEPS_OF_EVENTS (STEP_BIT(STEP_QUIET) - 1)

/* What names are looked up in. */
struct facts {
	const struct step *step;
	struct event_view *view; /* of the step's event */
	const struct attributes *attributes;
};

struct formula;
struct pattern;

const char *step_type_name(int type);
/* On failure, these return -EINVAL and add the reason to `why`. */
int formula_parse(const char *text, uint64_t types, struct formula **out, struct buffer *why);
/* A path, with expressions in braces. */
int pattern_parse(const char *text, uint64_t types, struct pattern **out, struct buffer *why);
void formula_free(struct formula *formula);
void pattern_free(struct pattern *pattern);
/* Text is lent until an attribute or the step changes. */
struct value formula_value(struct formula *formula, const struct facts *facts);
/* Replaces `out`. An empty name is left out. Returns false if one is missing, or all are empty. */
bool pattern_fill(struct pattern *pattern, const struct facts *facts, struct buffer *out);
/* A column that the formula has asked rows for and never found, or NULL. */
const char *formula_unknown_column(const struct formula *formula);
