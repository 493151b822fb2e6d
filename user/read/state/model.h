/*
 * Events in, changes of attributes out, as rules say. Only the stream counts, so a run gives
 * the same changes whether it is followed or read afterwards. It logs nothing.
 */
#pragma once

#include "read/state/rules.h"

struct model;

/* Called for each step, once the rules have had it. */
typedef void model_observer(void *context, const struct facts *facts);

/* The rules and the attributes are lent. The observer may be NULL, and sees rows if a rule does. */
struct model *model_new(struct rules *rules, struct attributes *attributes, model_observer *observe,
			void *context);
void model_free(struct model *model);
/* Takes every event, in order. */
void model_feed(struct model *model, const struct event *event);
/* For a stream that stops without its end: applies what waits for a barrier to close. */
void model_finish(struct model *model);
/* The instant that the attributes show. Zero before the first step. */
struct moment model_now(const struct model *model);
const struct stream_context *model_context(const struct model *model);
/* Adds a sentence for each rule that could not be carried out, and for events that were lost. */
void model_warnings(const struct model *model, struct strings *sentences);
