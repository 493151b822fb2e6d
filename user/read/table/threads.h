/*
 * The columns tasks.OWNER.STATE for a table that streams, as those of one more passive source.
 * Internal to the table.
 */
#pragma once

#include "event/tasks.h"
#include "read/table/columns.h"

struct threads;

/* NULL unless the run's description says that its tasks are followed. */
struct threads *threads_new(const json_t *about, server_lister *list_servers, const char *run);
/* All the others take NULL. */
void threads_feed(struct threads *threads, const struct event *event);
/* Whether the row's time has been told of, or can no longer be expected. */
bool threads_are_ready(const struct threads *threads, const struct table_row *row, int64_t now_ns);
/* Returns false if it has nothing for the row. `workload_ns` is when that began, or NEVER. */
bool threads_take(struct threads *threads, const struct table_row *row, int64_t workload_ns,
		  struct table_sample *sample, struct cells *cells);
void threads_free(struct threads *threads);
