#include "source/lanes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/strings.h"
#include "base/text.h"
#include "event/codec.h"
#include "trace/packet.h"

struct lane {
	int fd;
	off_t offset; /* of the next packet */
	off_t end_offset;
	int64_t last_ns;
	struct buffer events;
	size_t used;
	struct event head;
	bool has_head;
	bool is_dry; /* it is not asked again until another has moved on to a new packet */
};

struct lanes {
	DIR *directory;
	struct strings names;
	struct lane all[LANES_MAX];
};

static int add_lane(struct lanes *lanes, const char *name)
{
	/* Opening a FIFO would wait for a writer. */
	AUTO_CLOSE int fd =
		openat(dirfd(lanes->directory), name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	size_t count = lanes->names.count;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EBADMSG;
	if (count == LANES_MAX)
		return -EMFILE;
	lanes->all[count] = (struct lane){.fd = take_fd(&fd)};
	strings_add(&lanes->names, name);
	return 0;
}

static bool is_stream(const char *name)
{
	const char *number = name + strlen("stream_");

	return text_starts_with(name, "stream_") && *number &&
	       !number[strspn(number, "0123456789")];
}

int lanes_scan(struct lanes *lanes)
{
	int error = 0;

	rewinddir(lanes->directory);
	for (struct dirent *entry; error == 0 && (entry = readdir(lanes->directory));)
		if (is_stream(entry->d_name) && strings_find(&lanes->names, entry->d_name) < 0)
			error = add_lane(lanes, entry->d_name);
	return error;
}

int lanes_open(const char *run, const struct source_options *options, struct lanes **out)
{
	AUTO_FREE char *path = xasprintf("%s/trace", run);
	DIR *directory = opendir(path);
	struct lanes *lanes;
	int error;

	if (!directory)
		return -errno;
	lanes = xcalloc(1, sizeof(*lanes));
	lanes->directory = directory;
	error = add_lane(lanes, basename(TRACE_STREAM));
	if (error == 0) {
		lanes->all[0].offset = options->offset;
		lanes->all[0].end_offset = options->end_offset;
		error = lanes_scan(lanes);
	}
	if (error < 0)
		lanes_close(lanes);
	else
		*out = lanes;
	return error;
}

void lanes_close(struct lanes *lanes)
{
	if (!lanes)
		return;
	for (size_t i = 0; i < lanes->names.count; i++) {
		close(lanes->all[i].fd);
		buffer_free(&lanes->all[i].events);
	}
	cleanup_closedir(&lanes->directory);
	strings_free(&lanes->names);
	free(lanes);
}

size_t lanes_count(const struct lanes *lanes)
{
	return lanes->names.count;
}

static void wet_all(struct lanes *lanes)
{
	for (size_t i = 0; i < lanes->names.count; i++)
		lanes->all[i].is_dry = false;
}

static int load_packet(struct lanes *lanes, struct lane *lane)
{
	struct packet_extent extent;
	int got = packet_read(lane->fd, lane->offset, &lane->events, &extent);

	/* A writer whose disk is full takes a packet back, and may write another in its place. */
	if (got == -EBADMSG)
		got = packet_read(lane->fd, lane->offset, &lane->events, &extent);
	lane->used = 0;
	lane->is_dry = got == 0;
	if (got > 0) {
		lane->offset += (off_t)extent.size;
		lane->last_ns = extent.last_ns;
		wet_all(lanes);
	}
	return got;
}

static int find_head(struct lanes *lanes, struct lane *lane)
{
	ssize_t used;

	if (lane->used == lane->events.size) {
		bool is_over = lane->end_offset > 0 && lane->offset >= lane->end_offset;
		int got = lane->is_dry || is_over ? 0 : load_packet(lanes, lane);

		if (got <= 0)
			return got;
	}
	used = event_decode(lane->events.data + lane->used, lane->events.size - lane->used,
			    &lane->head);
	if (used <= 0)
		return -EBADMSG;
	lane->used += (size_t)used;
	lane->has_head = true;
	return 0;
}

/* Equal times go by the files' names, so that the order does not depend on who was seen first. */
static bool precedes(const struct lanes *lanes, size_t one, size_t other)
{
	int64_t one_ns = lanes->all[one].head.time_ns, other_ns = lanes->all[other].head.time_ns;

	if (one_ns != other_ns)
		return one_ns < other_ns;
	return strverscmp(lanes->names.items[one], lanes->names.items[other]) < 0;
}

int lanes_read(struct lanes *lanes, struct event *event)
{
	size_t count = lanes->names.count, earliest = count;

	for (size_t i = 0; i < count; i++) {
		int error = lanes->all[i].has_head ? 0 : find_head(lanes, &lanes->all[i]);

		if (error < 0)
			return error;
		if (lanes->all[i].has_head && (earliest == count || precedes(lanes, i, earliest)))
			earliest = i;
	}
	if (earliest == count) {
		wet_all(lanes);
		return 0;
	}
	*event = lanes->all[earliest].head;
	lanes->all[earliest].has_head = false;
	return 1;
}

bool lanes_have_writer(const struct lanes *lanes)
{
	for (size_t i = 0; i < lanes->names.count; i++) {
		if (flock(lanes->all[i].fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK)
			return true;
		flock(lanes->all[i].fd, LOCK_UN);
	}
	return false;
}

struct source_place lanes_place(const struct lanes *lanes)
{
	return (struct source_place){lanes->all[0].offset, lanes->all[0].last_ns};
}
