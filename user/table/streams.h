/*
 * A collector's output since its last sample, and the parsers that read it: one, or one for each
 * file if it writes several. For the table's own use.
 */
#pragma once

#include "event/event.h"
#include "preset/parser.h"

/* Past this many files, the one that was written longest ago loses its parser. */
#define STREAMS_MAX 64

struct streams;

/* The setup is only lent, and must outlive the streams. */
struct streams *streams_new(const struct parser_setup *setup);
void streams_free(struct streams *streams);
/* The output starts afresh. */
void streams_restart(struct streams *streams);
/* Keeps the bytes of an EVENT_OUTPUT. */
void streams_add(struct streams *streams, const struct event *output);
/* How many bytes were added since the last sample. */
int64_t streams_size(const struct streams *streams);
/* Parses the next file's part of a sample. Returns false when there is none left. */
bool streams_parse_next(struct streams *streams, bool is_poll, bool is_cut);
void streams_discard(struct streams *streams);
/* Sets the kept bytes aside while a checkpoint restates the past, or takes them up again. */
void streams_set_aside(struct streams *streams, bool aside);
/* Lets the parsers say what they only know at the end. */
void streams_finish(struct streams *streams);
