/*
 * JSON a token at a time, for what jansson would refuse: iostat's is one document that never ends,
 * and perf's has decimal commas.
 */
#pragma once

#include "parse/field.h"

struct token {
	enum {
		TOKEN_END,
		TOKEN_BROKEN,
		TOKEN_BRACKET,
		TOKEN_KEY,
		TOKEN_VALUE,
	} type;
	char text[FIELD_NAME_MAX]; /* without quotes, and cut to fit */
};

/* Reads the token at `*at`, and moves past it. Returns whether it is neither broken nor the end. */
bool token_next(const char **at, struct token *token);
