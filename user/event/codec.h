/* An event as bytes: the same on disk, where CTF metadata describes them, and on a socket. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "event/event.h"

void event_encode(const struct event *event, struct buffer *out);
/*
 * Returns the bytes used, 0 if the event is not all there yet, or -EBADMSG. The event's text and
 * data point into `bytes`, are never NULL, and the data is not NUL-terminated.
 */
ssize_t event_decode(const char *bytes, size_t size, struct event *event);
