#include "event/backfill.h"

#include "base/buffer.h"
#include "event/headings.h"

#define MARK_BYTES_MAX (256 << 10)
#define HEADINGS_MAX 256
#define HEADING_BYTES_MAX 8192

/* Returns false if there is no room. A span that lies wholly in the gap takes none. */
static bool keep_mark(struct backfill *backfill, struct drops *drops, const struct event *mark)
{
	struct event *last =
		backfill->marks.count ? backfill->marks.at[backfill->marks.count - 1] : NULL;

	if (last && last->mark.edge == EDGE_BEGIN && mark->mark.edge == EDGE_END &&
	    (!mark->text || !*mark->text || strcmp(mark->text, last->text) == 0)) {
		drops_add(drops, last, true);
		backfill->mark_bytes -= event_footprint(last);
		backfill->marks.count--;
		free(last);
		return false;
	}
	if (backfill->mark_bytes + event_footprint(mark) > MARK_BYTES_MAX)
		return false;
	backfill->mark_bytes += event_footprint(*ARRAY_ADD(backfill->marks, event_clone(mark)));
	drops->latest = moment_of(mark);
	return true;
}

/* `line` ends in its newline. It goes last, and is there only once. */
static void add_line(struct buffer *lines, const char *line, size_t size)
{
	for (size_t at = 0, length; at < lines->size; at += length) {
		length = (size_t)((char *)rawmemchr(lines->data + at, '\n') + 1 - lines->data) - at;
		if (length == size && memcmp(lines->data + at, line, size) == 0) {
			memmove(lines->data + at, lines->data + at + size, lines->size - at - size);
			buffer_resize(lines, lines->size - size);
			break;
		}
	}
	buffer_add(lines, line, size);
	while (lines->size > HEADING_BYTES_MAX)
		buffer_consume(lines,
			       (size_t)((char *)rawmemchr(lines->data, '\n') + 1 - lines->data));
}

static size_t find_headings(const struct backfill *backfill, const struct event *output)
{
	size_t index = 0;

	while (index < backfill->headings.count &&
	       (backfill->headings.at[index]->collector != output->collector ||
		strcmp(backfill->headings.at[index]->text, output->text ?: "") != 0))
		index++;
	return index;
}

static void keep_headings(struct backfill *backfill, const struct event *output)
{
	const char *at = output->data, *end = at + output->size, *newline;
	size_t index = find_headings(backfill, output);
	AUTO_BUFFER struct buffer lines = {0};
	struct event **kept;

	for (; (newline = memchr(at, '\n', (size_t)(end - at))); at = newline + 1) {
		if (!headings_is_text(at, (size_t)(newline - at)))
			continue;
		if (lines.size == 0 && index < backfill->headings.count)
			buffer_add(&lines, backfill->headings.at[index]->data,
				   backfill->headings.at[index]->size);
		add_line(&lines, at, (size_t)(newline + 1 - at));
	}
	if (lines.size == 0 || index == HEADINGS_MAX)
		return;
	kept = ARRAY_REACH(backfill->headings, index);
	free(*kept);
	*kept = event_clone(&(struct event){.type = EVENT_HEADINGS,
					    .collector = output->collector,
					    .text = output->text,
					    .data = lines.data,
					    .size = lines.size});
}

void backfill_drop(struct backfill *backfill, struct drops *drops, const struct event *event)
{
	if (event->size > 0 &&
	    (event->type == EVENT_HEADINGS ||
	     (event->type == EVENT_OUTPUT && event->output.stream == STREAM_SAMPLES)))
		keep_headings(backfill, event);
	if (event->type == EVENT_HEADINGS)
		drops->latest = moment_of(event);
	else if (!backfill_keeps(event) || !keep_mark(backfill, drops, event))
		drops_add(drops, event, true);
}

int64_t backfill_give(struct backfill *backfill, struct drops *drops, const struct event *at,
		      event_visitor *visit, void *context)
{
	struct event lost;

	ARRAY_EACH (mark, backfill->marks)
		visit(context, *mark);
	if (drops_take(drops, at, &lost))
		visit(context, &lost);
	ARRAY_EACH (headings, backfill->headings) {
		(*headings)->time_ns = lost.time_ns;
		(*headings)->wall_ns = lost.wall_ns;
		visit(context, *headings);
	}
	backfill_free(backfill);
	return lost.lost.events;
}

void backfill_free(struct backfill *backfill)
{
	ARRAY_EACH (mark, backfill->marks)
		free(*mark);
	ARRAY_EACH (headings, backfill->headings)
		free(*headings);
	free(backfill->marks.at);
	free(backfill->headings.at);
	*backfill = (struct backfill){0};
}
