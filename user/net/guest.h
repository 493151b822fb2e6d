/* One connection to a run's server: its requests, and the events that it has subscribed to. */
#pragma once

#include <poll.h>

#include "base/strings.h"
#include "net/hub.h"
#include "net/link.h"
#include "net/server.h"

/* What the guests of one server share. */
struct host {
	struct server_setup setup;
	struct hub *hub;
	struct strings open_spans;
	bool has_ended;
};

struct guest;

/* Takes over the link. Only a local guest may mark and snapshot. */
struct guest *guest_new(struct host *host, struct link *link, bool is_local);
void guest_free(struct guest *guest);
bool guest_is_local(const struct guest *guest);
/* Says what it waits for, and returns the time at which it stops waiting. */
int64_t guest_wait_for(const struct guest *guest, struct pollfd *ready);
/* Answers its requests, if `is_ready`, and sends it events. Returns false once it is done. */
bool guest_serve(struct guest *guest, bool is_ready);
/* Sends it events if the next one would not fit in its queue. */
void guest_make_room(struct guest *guest);
/* For one that is still behind when the server stops: tells it what it missed, and the end. */
void guest_dismiss(struct guest *guest);
