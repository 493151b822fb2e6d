/*
 * Replays the run's trace to a subscriber. The disk is its queue, so it loses nothing however slow
 * it is, and it never gets an event that the trace lacks.
 */
#pragma once

#include "base/buffer.h"
#include "expr/expr.h"

enum replay_result {
	REPLAY_EVENT,
	REPLAY_WAIT,  /* for the trace to grow */
	REPLAY_PAUSE, /* it has more, but others have waited long enough */
	REPLAY_DONE,
};

struct replay;

/* The stream file is only lent. */
struct replay *replay_new(int stream);
void replay_free(struct replay *replay);
/*
 * Adds the next event that passes the filter to `out`, encoded. After those that were stored when
 * it began comes an EVENT_CHECKPOINT with EDGE_INSTANT.
 */
enum replay_result replay_fetch(struct replay *replay, const struct expr *filter,
				struct buffer *out);
