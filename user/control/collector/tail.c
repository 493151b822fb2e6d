#include "control/collector/tail.h"

#include <string.h>

#include "base/memory.h"
#include "base/number.h"

/* Enough for vmstat's two lines of header and its row of averages since boot. */
#define HEADER_LINES 3

static void read_marks(const struct tail *tail, char *head, char *last)
{
	int64_t size = min64(tail->offset, TAIL_MARK_BYTES);

	memset(head, 0, TAIL_MARK_BYTES);
	memset(last, 0, TAIL_MARK_BYTES);
	(void)!pread(tail->fd, head, (size_t)size, 0);
	(void)!pread(tail->fd, last, (size_t)size, tail->offset - size);
}

void tail_open(struct tail *tail, int fd, const char *name, bool from_end)
{
	*tail = (struct tail){.fd = fd, .name = xstrdup(name)};
	fstat(fd, &tail->status);
	tail->offset = from_end ? tail->status.st_size : 0;
	read_marks(tail, tail->head, tail->last);
}

void tail_close(struct tail *tail)
{
	close_fd(&tail->fd);
	free(tail->name);
}

static bool was_written_anew(const struct tail *tail, const struct stat *now)
{
	char head[TAIL_MARK_BYTES], last[TAIL_MARK_BYTES];
	bool touched = memcmp(&now->st_mtim, &tail->status.st_mtim, sizeof(now->st_mtim)) != 0;

	read_marks(tail, head, last);
	return now->st_size < tail->offset || (now->st_size == tail->offset && touched) ||
	       memcmp(head, tail->head, sizeof(head)) != 0 ||
	       memcmp(last, tail->last, sizeof(last)) != 0;
}

bool tail_read(struct tail *tail, tail_visit *visit, void *context)
{
	bool at_start, any = false;
	char data[65536];
	struct stat now;
	ssize_t size;

	if (fstat(tail->fd, &now) < 0)
		return false;
	if (was_written_anew(tail, &now))
		tail->offset = 0;
	/*
	 * After a truncation, a writer without O_APPEND keeps its offset and leaves a hole of NULs.
	 */
	at_start = tail->offset == 0;
	if (at_start)
		tail->offset = max64(lseek(tail->fd, 0, SEEK_DATA), 0);
	while (tail->offset < now.st_size &&
	       (size = pread(tail->fd, data,
			     (size_t)min64(sizeof(data), now.st_size - tail->offset),
			     tail->offset)) > 0) {
		ssize_t padding = 0;

		while (at_start && padding < size && data[padding] == '\0')
			padding++;
		tail->offset += size;
		if (padding == size)
			continue;
		visit(context, tail->name, data + padding, (size_t)(size - padding));
		at_start = false;
		any = true;
	}
	tail->status = now;
	read_marks(tail, tail->head, tail->last);
	return any;
}

void tail_read_header(const struct tail *tail, tail_visit *visit, void *context)
{
	char data[4096];
	ssize_t size = pread(tail->fd, data, (size_t)min64(sizeof(data), tail->offset), 0);
	size_t whole = 0;

	for (ssize_t i = 0, lines = 0; i < size && data[i] && lines < HEADER_LINES; i++) {
		if (data[i] == '\n') {
			whole = (size_t)i + 1;
			lines++;
		}
	}
	if (whole > 0)
		visit(context, tail->name, data, whole);
}
