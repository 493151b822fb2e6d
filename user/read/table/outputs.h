/*
 * A collector's output since its last sample, and the parsers that read it: one, or one for each
 * file if it writes several. Internal to the table.
 */
#pragma once

#include "event/event.h"
#include "parse/parser.h"

/* Past this many files, the one that was written longest ago loses its parser. */
#define OUTPUT_FILES_MAX 64

enum output_end {
	END_OF_SAMPLE,
	END_OF_POLL,
	END_OF_BURST, /* a passive source's, which may be anywhere */
};

struct outputs;

/* The setup is only lent, and must outlive the streams. */
struct outputs *outputs_new(const struct parser_setup *setup);
void outputs_free(struct outputs *outputs);
/* The output starts afresh. */
void outputs_restart(struct outputs *outputs);
/* Keeps the bytes of an EVENT_OUTPUT. */
void outputs_add(struct outputs *outputs, const struct event *output);
/* Shows an EVENT_HEADINGS to the parser, unless its tool's header does not change. */
void outputs_add_headings(struct outputs *outputs, const struct event *headings);
/* How many bytes were added since the last sample. */
int64_t outputs_size(const struct outputs *outputs);
/* Parses the next file's part of a sample. Returns false when there is none left. */
bool outputs_parse_next(struct outputs *outputs, enum output_end end, bool is_cut);
void outputs_discard(struct outputs *outputs);
/* Sets the kept bytes aside while a checkpoint restates the past, or takes them up again. */
void outputs_set_aside(struct outputs *outputs, bool aside);
/* Lets the parsers say what they only know at the end. */
void outputs_finish(struct outputs *outputs);
