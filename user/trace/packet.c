#include "trace/packet.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "event/codec.h"

#define CTF_MAGIC 0xc1fc1fc1
#define FULL_BYTES (256 << 10)
#define PACKET_BYTES_MAX (4 << 20)

/* As trace/metadata.c declares it. CTF counts sizes in bits. */
struct header {
	uint32_t magic;
	uint32_t stream_id;
	int64_t first_ns;
	int64_t last_ns;
	uint64_t content_bits;
	uint64_t packet_bits;
	int64_t discarded;
	uint32_t checksum;
} __attribute__((packed));

static uint32_t checksum(const struct header *header, const char *events, size_t size)
{
	uLong sum = crc32_z(0, (const Bytef *)header, offsetof(struct header, checksum));

	return (uint32_t)crc32_z(sum, (const Bytef *)events, size);
}

void packet_add(struct packet *packet, const struct event *event)
{
	if (packet->events++ == 0) {
		buffer_add(&packet->bytes, &(struct header){0}, sizeof(struct header));
		packet->first_ns = event->time_ns;
	}
	packet->last_ns = event->time_ns;
	event_encode(event, &packet->bytes);
}

bool packet_is_full(const struct packet *packet)
{
	return packet->bytes.size >= FULL_BYTES;
}

static int write_at(int fd, const char *data, size_t size, off_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = pwrite(fd, data + done, size - done, offset + (off_t)done);

		if (written < 0 && errno != EINTR)
			return -errno;
		done += written > 0 ? (size_t)written : 0;
	}
	return 0;
}

ssize_t packet_write(struct packet *packet, int fd, off_t offset, int64_t discarded)
{
	size_t size = packet->bytes.size;
	struct header header = {
		.magic = CTF_MAGIC,
		.first_ns = packet->first_ns,
		.last_ns = packet->last_ns,
		.content_bits = 8 * size,
		.packet_bits = 8 * size,
		.discarded = discarded,
	};
	int error;

	if (packet->events == 0)
		return 0;
	header.checksum =
		checksum(&header, packet->bytes.data + sizeof(header), size - sizeof(header));
	memcpy(packet->bytes.data, &header, sizeof(header));
	error = write_at(fd, packet->bytes.data, size, offset);
	/* babeltrace2 shows nothing of a trace that ends in part of a packet. */
	if (error < 0)
		(void)!ftruncate(fd, offset);
	return error < 0 ? error : (ssize_t)size;
}

void packet_drain(struct packet *packet, event_visitor *visit, void *context)
{
	struct event event;

	for (size_t at = sizeof(struct header); at < packet->bytes.size;) {
		ssize_t size =
			event_decode(packet->bytes.data + at, packet->bytes.size - at, &event);

		if (size <= 0)
			break;
		visit(context, &event);
		at += (size_t)size;
	}
	packet->events = 0;
	buffer_resize(&packet->bytes, 0);
}

/*
 * Reads the encoded events of the packet at `offset`. Returns 1, 0 if the file ends before the
 * packet does, or a negative errno.
 */
static int packet_read(int fd, off_t offset, struct buffer *events, struct packet_extent *extent)
{
	struct header header;
	ssize_t got = pread(fd, &header, sizeof(header), offset);
	size_t size;

	buffer_resize(events, 0);
	if (got < (ssize_t)sizeof(header))
		return got < 0 ? -errno : 0;
	size = header.packet_bits / 8;
	if (header.magic != CTF_MAGIC || size <= sizeof(header) || size > PACKET_BYTES_MAX)
		return -EBADMSG;
	*extent = (struct packet_extent){header.first_ns, header.last_ns, header.discarded, size};
	size -= sizeof(header);
	got = pread(fd, buffer_reserve(events, size), size, offset + (off_t)sizeof(header));
	if (got < (ssize_t)size)
		return got < 0 ? -errno : 0;
	if (checksum(&header, events->data, size) != header.checksum)
		return -EBADMSG;
	buffer_resize(events, size);
	return 1;
}

static int load_packet(struct trace_reader *reader)
{
	struct packet_extent extent = {0};
	int got = packet_read(reader->fd, reader->offset, &reader->events, &extent);

	/* A writer whose disk is full takes a packet back, and may write another in its place. */
	if (got == -EBADMSG)
		got = packet_read(reader->fd, reader->offset, &reader->events, &extent);
	reader->used = 0;
	reader->damaged_bytes = got < 0 ? extent.size : 0;
	if (got > 0) {
		reader->packet = extent;
		reader->offset += (off_t)extent.size;
	}
	return got;
}

int trace_reader_next(struct trace_reader *reader, struct event *event)
{
	int got = trace_reader_is_between(reader) ? load_packet(reader) : 1;
	ssize_t size;

	if (got <= 0)
		return got;
	reader->encoded = reader->events.data + reader->used;
	size = event_decode(reader->encoded, reader->events.size - reader->used, event);
	if (size <= 0)
		return -EBADMSG;
	reader->encoded_size = (size_t)size;
	reader->used += (size_t)size;
	return 1;
}

bool trace_reader_is_between(const struct trace_reader *reader)
{
	return reader->used == reader->events.size;
}

void trace_reader_free(struct trace_reader *reader)
{
	buffer_free(&reader->events);
}
