/*
 * A sender's run in the receiver's directory. Its trace holds exactly the events that were sent,
 * so after any failure it is closed, and opened again to learn how many are safe. Logs nothing.
 */
#pragma once

#include "event/event.h"

struct received_run;

/* A single path component, whatever text the sender gave. The caller frees it. */
char *received_run_name(const char *host, int64_t began_ns, const char *id, int64_t part);
/*
 * Reopens the run if it exists; -EEXIST if a different run has its name. Otherwise the first event
 * creates it.
 */
int received_run_open(int parent, const char *name, const char *id, struct received_run **out);
void received_run_close(struct received_run *store);
/* -EPROTO for a first event that is no EVENT_RUN, or for one after the end. */
int received_run_write(struct received_run *store, const struct event *event);
/* Makes the events visible to readers, and with `durably` safe from a power cut. */
int received_run_flush(struct received_run *store, bool durably);
int64_t received_run_count(const struct received_run *store);
/*
 * A damaged run is left as it is, and reported as ended with 0 events, so its sender begins a new
 * part.
 */
bool received_run_is_damaged(const struct received_run *store);
bool received_run_has_ended(const struct received_run *store);
