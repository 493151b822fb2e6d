/*
 * The one language of filters, triggers and rules; docs/live.md defines it. This module
 * knows no names: the caller checks those that an expression uses, and gives their values.
 */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

#define EXPR_LENGTH_MAX 4096
#define EXPR_NESTING_MAX 64

enum value_kind {
	VALUE_MISSING,
	VALUE_BOOLEAN, /* in `integer`, as 0 or 1 */
	VALUE_INTEGER,
	VALUE_REAL, /* always finite */
	VALUE_TEXT, /* lent by the expression or the scope, and not NUL-terminated */
};

/* A zeroed struct is missing. It is small enough to be passed in registers. */
struct value {
	enum value_kind kind;
	uint32_t size; /* of a text */
	union {
		int64_t integer;
		double real;
		const char *text;
	};
};

static inline struct value value_boolean(bool truth)
{
	return (struct value){.kind = VALUE_BOOLEAN, .integer = truth};
}

static inline struct value value_integer(int64_t integer)
{
	return (struct value){.kind = VALUE_INTEGER, .integer = integer};
}

/* Missing unless it is finite. */
static inline struct value value_real(double real)
{
	return isfinite(real) ? (struct value){.kind = VALUE_REAL, .real = real}
			      : (struct value){0};
}

/* Missing for NULL. */
struct value value_text(const char *text);
/* NAN unless it is a number or a truth. */
double value_number(struct value value);
/* Neither missing, zero nor empty. */
bool value_is_true(struct value value);

struct expr_scope {
	struct value (*get)(void *context, const char *name);
	/* For names with a glob: each name and value in turn, then NULL. May be NULL itself. */
	const char *(*list)(void *context, size_t index, struct value *value);
	void *context;
};

/* One place where an expression uses a name. */
struct expr_use {
	char *name;
	bool is_glob;
	size_t at;
	const char *equals; /* the quoted text that == or != compares it with, or NULL */
};

struct expr;

/* On failure, returns -EINVAL and adds the reason and the place to `why`. */
int expr_parse(const char *text, struct expr **out, struct buffer *why);
void expr_free(struct expr *expr);
struct value expr_evaluate(const struct expr *expr, const struct expr_scope *scope);
/* NULL past the last. */
const struct expr_use *expr_use(const struct expr *expr, size_t index);
/* Adds the place to a reason that is in `why` already, and returns -EINVAL. */
int expr_point_at(const struct expr *expr, size_t at, struct buffer *why);
/* Explains a name that the caller does not know. `nearest` may be NULL. Returns -EINVAL. */
int expr_refuse_name(const struct expr *expr, const struct expr_use *use, const char *noun,
		     const char *nearest, struct buffer *why);
