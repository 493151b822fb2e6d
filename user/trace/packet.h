/* The unit in which a trace is written and read: a CTF packet of whole events, with a checksum. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "event/context.h"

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
/* Writes the packet at `offset`. Returns its size; on failure none of it stays. */
ssize_t packet_write(struct packet *packet, int fd, off_t offset, int64_t discarded);
/* Empties the packet, and shows each event that it held to `visit`. */
void packet_drain(struct packet *packet, event_visitor *visit, void *context);

/* Gives the events of a stream file, packet by packet. Set `fd`, which is lent, and `offset`. */
struct trace_reader {
	int fd;
	off_t offset;                /* of the next packet */
	struct packet_extent packet; /* the last whole one, or the damage that was stepped over */
	const char *encoded;         /* the last event, as it is stored */
	size_t encoded_size;
	struct buffer events;
	size_t used;
	struct moment latest;
};

/*
 * Returns 1 with an event that is lent until the next call, 0 if the file ends before the next
 * packet does, -EBADMSG for damage that no whole packet follows, or another negative errno. It can
 * be called again after each. Other damage is stepped over, and gives an EVENT_LOST of LOSS_DAMAGE.
 */
int trace_reader_next(struct trace_reader *reader, struct event *event);
/* Whether the next call reads another packet. */
bool trace_reader_is_between(const struct trace_reader *reader);
/*
 * Once the reader has ended: the bytes that are left, and whether they are what an interrupted
 * write leaves. If not, they were written whole and damaged later.
 */
off_t trace_reader_rest(const struct trace_reader *reader, bool *is_torn);
void trace_reader_free(struct trace_reader *reader);

#define AUTO_TRACE_READER __attribute__((cleanup(trace_reader_free)))
