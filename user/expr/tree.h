/* A parsed expression, as the files of this folder share it. */
#pragma once

#include "base/array.h"
#include "expr/expr.h"

enum operation {
	OP_CONSTANT,
	OP_NAME,
	OP_OR,
	OP_AND,
	OP_NOT,
	OP_EQUAL,
	OP_UNEQUAL,
	OP_LESS,
	OP_AT_MOST,
	OP_MORE,
	OP_AT_LEAST,
	OP_MATCH,
	OP_MISMATCH,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_NEGATE,
	OP_ABS,
	OP_HAS,
	/* These take a list: `left` is its first item, and `next` leads on from there. */
	OP_MIN,
	OP_MAX,
	OP_SUM,
	OP_AVG,
	OP_COUNT,
};

struct node {
	enum operation operation;
	struct node *left, *right, *next;
	struct value constant;
	char *text;          /* of a quoted constant */
	struct expr_use use; /* `at` is set in every node */
	bool has_duration;   /* in the arithmetic at and below this node */
	bool has_ns_name;
	bool has_other_name;
	struct node *made_before;
};

struct expr {
	char *text;
	struct node *root;
	struct node *made_last;
	ARRAY(struct expr_use *) uses;
};

/* Each reads one word at `*at` into the node and moves past it, or returns what is wrong. */
const char *scan_number(const char **at, struct node *node);
const char *scan_quoted(const char **at, char **text);
void scan_name(const char **at, struct node *node);
bool scan_is_name_start(char first);
