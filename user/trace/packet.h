/* The unit in which a trace is written and read: a CTF packet of whole events, with a checksum. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "event/event.h"

/* The version of the run directory and of everything in it. */
#define TRACE_FORMAT 1
#define TRACE_STREAM "trace/stream_0"

/* Events being gathered. A zeroed struct is empty. */
struct packet {
	struct buffer bytes;
	int64_t events;
	int64_t first_ns;
	int64_t last_ns;
};

/* Where a packet that was read lies in time and in its file. */
struct packet_extent {
	int64_t first_ns;
	int64_t last_ns;
	int64_t discarded; /* events lost since the run began */
	size_t size;       /* on disk */
};

void packet_add(struct packet *packet, const struct event *event);
bool packet_is_full(const struct packet *packet);
/* Writes the packet at `offset` and empties it. Returns its size; on failure none of it stays. */
ssize_t packet_write(struct packet *packet, int fd, off_t offset, int64_t discarded);
/*
 * Reads the encoded events of the packet at `offset`, for event_decode(). Returns 1, 0 if the file
 * ends before the packet does, -EBADMSG if it is damaged, or another negative errno.
 */
int packet_read(int fd, off_t offset, struct buffer *events, struct packet_extent *extent);
