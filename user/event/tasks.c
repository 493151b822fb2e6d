#include "event/tasks.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"

const char *const owner_labels[] = {"workload", "server", "kernel", "lockstep", "other", NULL};
const char *const thread_state_labels[] = {"running", "cpu",   "throttled", "disk",  "network",
					   "sleep",   "lock",  "pipe",      "child", "input",
					   "stopped", "other", NULL};

const char *const thread_state_words[] = {"running",
					  "waiting for a CPU",
					  "throttled",
					  "waiting for the disk",
					  "waiting for the network",
					  "sleeping",
					  "waiting for a lock",
					  "waiting on a pipe",
					  "waiting for a child",
					  "waiting for input",
					  "stopped",
					  "in other waits"};

/* Times are stored in microseconds. */
static int64_t unit_of(int amount)
{
	return amount_is_bytes(amount) ? 1 : US;
}

void threads_line_write(const struct threads_line *line, struct buffer *out)
{
	int count = AMOUNTS;

	while (count > 0 && line->amounts[count - 1] == 0)
		count--;
	buffer_printf(out, "%s\t%d", line->name, line->owner);
	for (int i = 0; i < count; i++)
		buffer_printf(out, "\t%.0" PRId64,
			      (line->amounts[i] + unit_of(i) / 2) / unit_of(i));
	buffer_add_text(out, "\n");
}

void path_line_write(const struct path_line *line, struct buffer *out)
{
	buffer_printf(
		out, "%s\t%s\t%s\t%d\t%d\t%d\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%d\t%d\n",
		line->name, line->call, line->by, line->owner, line->by_owner, line->state,
		line->begin_ns, line->end_ns - line->begin_ns, line->own_ns, line->pid, line->tid);
}

struct cursor {
	const char *at, *end; /* of the line */
};

static bool next_line(const struct event *event, size_t *at, struct cursor *cursor)
{
	*cursor = (struct cursor){*at < event->size ? event->data + *at : NULL, NULL};
	cursor->end = cursor->at ? memchr(cursor->at, '\n', event->size - *at) : NULL;
	if (cursor->end)
		*at = (size_t)(cursor->end + 1 - event->data);
	return cursor->end;
}

static void read_text(struct cursor *cursor, char text[static TASK_NAME_BYTES])
{
	size_t length = 0;

	for (; cursor->at < cursor->end && *cursor->at != '\t'; cursor->at++)
		if (length + 1 < TASK_NAME_BYTES)
			text[length++] = *cursor->at;
	text[length] = '\0';
	cursor->at += cursor->at < cursor->end;
}

/* An empty field, and one past the last, is 0. */
static int64_t read_number(struct cursor *cursor, int64_t most)
{
	int64_t number = 0;

	for (; cursor->at < cursor->end && *cursor->at != '\t'; cursor->at++)
		number = min64(number, INT64_MAX / 16) * 10 + (*cursor->at & 15);
	cursor->at += cursor->at < cursor->end;
	return min64(number, most);
}

bool threads_line_read(const struct event *event, size_t *at, struct threads_line *line)
{
	struct cursor cursor;

	if (!next_line(event, at, &cursor))
		return false;
	read_text(&cursor, line->name);
	line->owner = (enum owner)read_number(&cursor, OWNER_OTHER);
	for (int i = 0; i < AMOUNTS; i++)
		line->amounts[i] = read_number(&cursor, INT64_MAX / US) * unit_of(i);
	return true;
}

bool path_line_read(const struct event *event, size_t *at, struct path_line *line)
{
	struct cursor cursor;

	if (!next_line(event, at, &cursor))
		return false;
	read_text(&cursor, line->name);
	read_text(&cursor, line->call);
	read_text(&cursor, line->by);
	line->owner = (enum owner)read_number(&cursor, OWNER_OTHER);
	line->by_owner = (enum owner)read_number(&cursor, OWNER_OTHER);
	line->state = (enum thread_state)read_number(&cursor, THREAD_OTHER);
	line->begin_ns = read_number(&cursor, NEVER / 4);
	line->end_ns = line->begin_ns + max64(read_number(&cursor, NEVER / 4), 1);
	line->own_ns = read_number(&cursor, line->end_ns - line->begin_ns);
	line->pid = (int32_t)read_number(&cursor, INT32_MAX);
	line->tid = (int32_t)read_number(&cursor, INT32_MAX);
	return true;
}
