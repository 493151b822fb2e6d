/* raw/NAME.log and raw/NAME.err: each collector's samples and its messages, byte for byte. */
#pragma once

#include "event/event.h"

struct rawlog;

/* Takes over the descriptor of raw/. */
struct rawlog *rawlog_new(int directory);
void rawlog_free(struct rawlog *raw);
/* Learns a collector's name from an event, and writes nothing. */
void rawlog_declare(struct rawlog *raw, const struct event *event);
/* Takes any event. Returns a negative errno if output could not be stored. */
int rawlog_write(struct rawlog *raw, const struct event *event);
