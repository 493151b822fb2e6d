#include "net/serve/marks.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "mask/mask.h"
#include "net/serve/lineage.h"

#define STAMP_AGE_MAX_NS (10 * SECOND)
/* An older stamp is backdated, unless the caller says that it has done nothing since. */
#define FRESH_NS MS
#define FRESH_IF_WAITING_NS (100 * MS)

struct open_span {
	char name[NAME_BYTES_MAX + 1];
	int64_t number, parent;
	struct lineage opener;
};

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

/* The latest span of the nearest owner. */
static int64_t find_parent(const struct marks *marks, const struct lineage *maker)
{
	size_t nearest = UNRELATED;
	int64_t parent = 0;

	for (size_t i = marks->open.count; i-- > 0 && nearest > 0;) {
		struct kinship kinship = lineage_relate(maker, &marks->open.at[i]->opener);

		if (kinship.began_later && kinship.distance < nearest) {
			nearest = kinship.distance;
			parent = marks->open.at[i]->number;
		}
	}
	return parent;
}

static json_t *begin(struct marks *marks, const struct lineage *maker, struct event *mark)
{
	struct open_span *span;

	if (mark->mark.edge == EDGE_BEGIN && marks->open.count == SPANS_OPEN_MAX)
		return message_error("limit", "%d spans are open, which is the most; end some",
				     SPANS_OPEN_MAX);
	mark->mark.span = ++marks->numbered;
	mark->mark.parent = find_parent(marks, maker);
	if (mark->mark.edge == EDGE_INSTANT)
		return NULL;
	span = *ARRAY_ADD(marks->open, xcalloc(1, sizeof(*span)));
	*span = (struct open_span){"", mark->mark.span, mark->mark.parent, *maker};
	snprintf(span->name, sizeof(span->name), "%s", mark->text);
	return NULL;
}

/* Parallel jobs may use one name, so each ends its own span. Failing that, anyone may end one. */
static size_t find_ended(const struct marks *marks, const struct lineage *maker, const char *name)
{
	size_t nearest = UNRELATED + 1, found = SIZE_MAX;

	for (size_t i = marks->open.count; i-- > 0 && nearest > 0;) {
		size_t distance;

		if (strcmp(marks->open.at[i]->name, name) != 0)
			continue;
		distance = lineage_relate(maker, &marks->open.at[i]->opener).distance;
		if (distance < nearest) {
			nearest = distance;
			found = i;
		}
	}
	return found;
}

static json_t *end(struct marks *marks, const struct lineage *maker, struct event *mark)
{
	size_t index = find_ended(marks, maker, mark->text), count = marks->open.count;

	if (index == SIZE_MAX)
		return message_error("request", "no span called '%s' is open%s%s%s", mark->text,
				     count ? "; the innermost is '" : "",
				     count ? marks->open.at[count - 1]->name : "",
				     count ? "'" : "; start one with --begin");
	mark->mark.span = marks->open.at[index]->number;
	mark->mark.parent = marks->open.at[index]->parent;
	free(marks->open.at[index]);
	ARRAY_REMOVE(marks->open, index);
	return NULL;
}

static char *masked_fields(const json_t *fields)
{
	json_auto_t *masked = fields ? json_deep_copy(fields) : json_object();

	mask_json(masked);
	return json_dumps(masked, JSON_COMPACT | JSON_REAL_PRECISION(15));
}

json_t *marks_take(struct marks *marks, const struct frame *request, pid_t sender,
		   struct event_queue *input)
{
	int64_t taken_ns = clock_now_ns();
	const char *edge = frame_text(request, "edge", "instant");
	AUTO_FREE char *name = mask_line(frame_text(request, "name", ""));
	AUTO_FREE char *data = masked_fields(json_object_get(request->message, "fields"));
	struct event mark = {
		.type = EVENT_MARK,
		.collector = NO_COLLECTOR,
		.text = name,
		.data = data,
		.size = data ? strlen(data) : 0,
	};
	struct lineage maker;
	json_t *refusal;

	mark.mark.pid = frame_integer(request, "pid", 0);
	mark.mark.sender = sender;
	mark.mark.edge = !strcmp(edge, "begin") ? EDGE_BEGIN
			 : !strcmp(edge, "end") ? EDGE_END
						: EDGE_INSTANT;
	if (mark.mark.edge == EDGE_INSTANT && strcmp(edge, "instant") != 0)
		return message_error("request", "a mark's edge is begin, end or instant");
	if (!*mark.text || strlen(mark.text) > NAME_BYTES_MAX)
		return message_error("request", "a mark's name has 1 to %d bytes", NAME_BYTES_MAX);
	if (!data || *data != '{' || mark.size > MARK_FIELDS_BYTES_MAX)
		return message_error("request", "a mark's fields are an object of at most %d bytes",
				     MARK_FIELDS_BYTES_MAX);
	lineage_read(sender, json_is_true(json_object_get(request->message, "parallel_make")),
		     &maker);
	refusal = mark.mark.edge == EDGE_END ? end(marks, &maker, &mark)
					     : begin(marks, &maker, &mark);
	if (refusal)
		return refusal;
	stamp(&mark, frame_integer(request, "wall_ns", 0));
	event_queue_push(input, &mark);
	if (marks->hook.call && mark.mark.edge != EDGE_INSTANT &&
	    taken_ns - mark.time_ns <= (json_is_true(json_object_get(request->message, "waits"))
						? FRESH_IF_WAITING_NS
						: FRESH_NS))
		marks->hook.call(marks->hook.context, mark.time_ns);
	return json_pack("{ss sI}", "op", "marked", "wall_ns", (json_int_t)mark.wall_ns);
}

void marks_free(struct marks *marks)
{
	ARRAY_EACH (span, marks->open)
		free(*span);
	free(marks->open.at);
}
