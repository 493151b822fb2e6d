/* The unit of the protocol in docs/formats.md: a kind, a size, and a message or an event. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "event/event.h"

#define PROTOCOL_VERSION 1
#define MESSAGE_BYTES_MAX (64 << 10)
#define FRAME_MESSAGE 'M'
#define FRAME_EVENT 'E'

struct frame {
	json_t *message; /* NULL in a frame that holds an event. The frame's own reference */
	const char *op;  /* the message's, or "" */
	struct event event;
};

/* Takes over the reference. */
void frame_add_message(struct buffer *out, json_t *message);
void frame_add_event(struct buffer *out, const char *encoded, size_t size);
/*
 * Returns the bytes used, 0 if the frame is not all there yet, -EMSGSIZE or -EBADMSG. What the
 * frame held before is released. An event's text and data point into `bytes`.
 */
ssize_t frame_decode(const char *bytes, size_t size, struct frame *frame);
void frame_clear(struct frame *frame);
bool frame_is(const struct frame *frame, const char *op);
/* A key of the message; `otherwise` if it is absent or has another type. */
const char *frame_text(const struct frame *frame, const char *key, const char *otherwise);
int64_t frame_integer(const struct frame *frame, const char *key, int64_t otherwise);

/* These return new references. */
json_t *message_hello(const char *role);
json_t *message_error(const char *code, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* The answer to a connection's first frame: a hello, or an error if `*accepted` is false. */
json_t *message_greet(const struct frame *first, const char *role, bool *accepted);
