/*
 * Every attribute's past, as intervals. Each block begins with all the attributes and continues
 * with changes, so one block can answer for an instant, and old blocks can be dropped.
 */
#pragma once

#include "read/index/block_store.h"
#include "read/state/attributes.h"

/* A value, from when it was set until just before the next was. */
struct interval {
	const char *path;
	struct value value;
	struct moment begin;
	struct moment end;
	bool is_open; /* it lasts past the end of the query, and `end` means nothing */
};

/* Both bounds are included. The same for both asks for the state at an instant. */
struct history_query {
	struct when from;
	struct when to;
	bool (*wants)(void *context, const char *path); /* NULL for all */
	/* In the order in which they end, and then the open ones by path. False ends the query. */
	bool (*visit)(void *context, const struct interval *interval);
	void *context;
};

struct history;

/* Takes over the store, which is empty unless the history is only to be asked. */
struct history *history_new(struct block_store *store);
void history_free(struct history *history);
/* The present state, for the caller to change. It lasts as long as the history. */
struct attributes *history_attributes(const struct history *history);
/* Puts the last changes in the store, and lends that. No change may follow. */
struct block_store *history_finish(struct history *history);
/* Drops blocks that are over before `time_ns`, and more until the rest fit in `bytes`. */
void history_trim(struct history *history, int64_t time_ns, size_t bytes);
/* The earliest time for which it still has the answer. */
int64_t history_oldest_ns(const struct history *history);
/* Whether the blocks that a query needs are sound. */
bool history_is_sound(const struct history *history, struct when from, struct when to);
/* Returns -EBADMSG for a damaged block. */
int history_ask(const struct history *history, const struct history_query *query);
/* The state at an instant, for the caller to free. */
struct attributes *history_attributes_at(const struct history *history, struct when when);
