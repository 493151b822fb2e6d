/*
 * A sender's run in the receiver's directory. Its trace holds exactly the events that were sent,
 * so after any failure it is closed, and opened again to learn how many are safe. Logs nothing.
 */
#pragma once

#include "event/event.h"

struct store;

/* One path component, whatever the sender's words. The caller frees it. */
char *store_name(const char *host, int64_t began_ns, const char *id, int64_t part);
/* Takes up the run if it exists; -EEXIST if another has its name. Creates it at the first event. */
int store_open(int parent, const char *name, const char *id, struct store **out);
void store_close(struct store *store);
/* -EPROTO for a first event that is no EVENT_RUN, or for one after the end. */
int store_write(struct store *store, const struct event *event);
/* Makes the events visible to readers, and with `durably` safe from a power cut. */
int store_flush(struct store *store, bool durably);
int64_t store_count(const struct store *store);
bool store_has_ended(const struct store *store);
