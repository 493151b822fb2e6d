/* A connection on which a fuzzer's input has arrived. */
#pragma once

#include <string.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "net/wire/link.h"

/*
 * Sizes are hard for a fuzzer to keep right, so each line of the input becomes a frame: a message
 * if it starts with {, an event if with E (which gets its size put in), or else the bytes as they
 * are. The other end goes to `peer`, with nothing more to send.
 */
static inline struct link *wire_open(const uint8_t *data, size_t size, int *peer)
{
	AUTO_BUFFER struct buffer bytes = {0};
	int ends[2];

	for (size_t at = 0, length; at < size; at += length + 1) {
		const char *line = (const char *)data + at;
		const char *end = memchr(line, '\n', size - at);
		uint32_t payload;

		length = end ? (size_t)(end - line) : size - at;
		payload = (uint32_t)length - (*line == FRAME_EVENT);
		if (*line == '{' || *line == FRAME_EVENT) {
			buffer_add_text(&bytes, *line == '{' ? "M" : "E");
			buffer_add(&bytes, &payload, sizeof(payload));
		}
		buffer_add(&bytes, line + (*line == FRAME_EVENT), payload);
		if (*line == FRAME_EVENT && payload >= 14)
			memcpy(bytes.data + bytes.size - payload + 10, &payload, sizeof(payload));
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) < 0)
		abort();
	send(ends[1], buffer_text(&bytes), bytes.size, 0);
	shutdown(ends[1], SHUT_WR);
	*peer = ends[1];
	return link_new(ends[0], NULL, true);
}
