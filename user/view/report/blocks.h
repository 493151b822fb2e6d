/*
 * The page's data. The model, and each column's values, are blocks of their own, gzipped and in
 * base64: the page unpacks only what it shows, and no user's text is ever markup.
 */
#pragma once

#include <jansson.h>
#include <stdio.h>
#include <zlib.h>

#include "base/buffer.h"

/* It must not move. */
struct blocks {
	FILE *out;
	z_stream zip;
	struct buffer text; /* of the next block */
	int count;
};

void blocks_start(struct blocks *blocks, FILE *out);
void blocks_add_number(struct blocks *blocks, double value);
/* Writes the numbers that were added. Returns the id of their block, as a new reference. */
json_t *blocks_end_numbers(struct blocks *blocks);
/* Writes the model, which names the other blocks. */
void blocks_finish(struct blocks *blocks, const json_t *model);
