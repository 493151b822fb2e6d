#include "net/serve/marks.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "event/checkpoint.h"

#define STAMP_AGE_MAX_NS (10 * SECOND)

/* The caller's stamp is on the wall clock, since a container may have its own monotonic clock. */
static void stamp(struct event *event, int64_t wall_ns)
{
	int64_t offset_ns = clock_wall_offset_ns();
	int64_t now_ns = clock_now_ns();
	bool is_plausible =
		wall_ns <= now_ns + offset_ns && wall_ns >= now_ns + offset_ns - STAMP_AGE_MAX_NS;

	event->time_ns = is_plausible ? wall_ns - offset_ns : now_ns;
	event->wall_ns = event->time_ns + offset_ns;
}

static bool end_span(struct strings *spans, const char *name)
{
	for (size_t i = spans->count; i > 0; i--) {
		if (strcmp(spans->items[i - 1], name) != 0)
			continue;
		free(spans->items[i - 1]);
		/* The list's closing NULL moves too. */
		memmove(spans->items + i - 1, spans->items + i,
			(spans->count - i + 1) * sizeof(char *));
		spans->count--;
		return true;
	}
	return false;
}

static json_t *check_span(struct strings *spans, const struct event *mark)
{
	if (mark->mark.edge == EDGE_END && !end_span(spans, mark->text))
		return message_error("request", "no span called '%s' is open%s%s%s", mark->text,
				     spans->count ? "; the innermost is '" : "",
				     spans->count ? spans->items[spans->count - 1] : "",
				     spans->count ? "'" : "; start one with --begin");
	if (mark->mark.edge == EDGE_BEGIN && spans->count == OPEN_MARKS_MAX)
		return message_error("limit", "%d spans are open, which is the most; end some",
				     OPEN_MARKS_MAX);
	if (mark->mark.edge == EDGE_BEGIN)
		strings_add(spans, mark->text);
	return NULL;
}

json_t *marks_take(struct strings *open_spans, const struct frame *request,
		   struct event_queue *input)
{
	const char *edge = frame_text(request, "edge", "instant");
	const json_t *fields = json_object_get(request->message, "fields");
	AUTO_FREE char *data =
		fields ? json_dumps(fields, JSON_COMPACT | JSON_REAL_PRECISION(15)) : xstrdup("{}");
	struct event mark = {
		.type = EVENT_MARK,
		.collector = NO_COLLECTOR,
		.text = frame_text(request, "name", ""),
		.data = data,
		.size = data ? strlen(data) : 0,
	};
	json_t *refusal;

	mark.mark.pid = frame_integer(request, "pid", 0);
	mark.mark.edge = !strcmp(edge, "begin") ? EDGE_BEGIN
			 : !strcmp(edge, "end") ? EDGE_END
						: EDGE_INSTANT;
	if (mark.mark.edge == EDGE_INSTANT && strcmp(edge, "instant") != 0)
		return message_error("request", "a mark's edge is begin, end or instant");
	if (!*mark.text || strlen(mark.text) > MARK_NAME_MAX)
		return message_error("request", "a mark's name has 1 to %d bytes", MARK_NAME_MAX);
	if (!data || *data != '{' || mark.size > MARK_FIELDS_BYTES_MAX)
		return message_error("request", "a mark's fields are an object of at most %d bytes",
				     MARK_FIELDS_BYTES_MAX);
	refusal = check_span(open_spans, &mark);
	if (refusal)
		return refusal;
	stamp(&mark, frame_integer(request, "wall_ns", 0));
	event_queue_push(input, &mark);
	return json_pack("{ss sI}", "op", "marked", "wall_ns", (json_int_t)mark.wall_ns);
}
