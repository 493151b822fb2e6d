/*
 * The page's data. The model, and each column's values, are blocks of their own, gzipped and in
 * base64: the page unpacks only what it shows, and no user's text is ever markup.
 */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/buffer.h"

/* Start from {.out}. Several threads may write to one file, each with its own. */
struct blocks {
	FILE *out;
	struct libdeflate_compressor *zip;
	struct buffer text; /* of the next block */
	size_t count;       /* of those that blocks_end_next() has numbered */
};

void blocks_add_number(struct blocks *blocks, double value);
/* Takes it over. */
void blocks_add_json(struct blocks *blocks, json_t *json);
/* Writes what was added. Returns the block's id, which is made of the two, as a new reference. */
json_t *blocks_end(struct blocks *blocks, const char *kind, size_t number);
/* The same, with the next number. Only one of a file's writers may use it. */
json_t *blocks_end_next(struct blocks *blocks);
void blocks_free(struct blocks *blocks);
