/*
 * The event stream as PCP's event records: a bounded queue, a filter and a count of missed events
 * for each client. A client is one of pmcd's contexts. The caller holds the lock.
 */
#pragma once

#include <pcp/pmapi.h>

#include "event/event.h"

/* The PMIDs of a record's parameters. */
struct parameters {
	pmID type, collector, barrier, fields;
};

struct clients;

struct clients *clients_new(struct parameters parameters, size_t depth);
void clients_publish(struct clients *clients, const struct event *event);
/* What has happened since the client's last call. Its first call starts its queue. */
int clients_fetch(struct clients *clients, int context, pmAtomValue *atom);
/* "" for all events. Logs why it fails. */
int clients_set_filter(struct clients *clients, int context, const char *text);
int64_t clients_missed(struct clients *clients, int context);
int64_t clients_count(const struct clients *clients);
void clients_end(struct clients *clients, int context);
