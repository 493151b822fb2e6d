#include "read/table/phases.h"

#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"

#define NAME_BYTES_MAX 256
#define PATH_BYTES_MAX 4096

/* An instant is a span of no length. Its times are on CLOCK_MONOTONIC. */
struct span {
	int64_t id;
	char *name;
	char *path;
	int depth;
	int64_t begin_ns;
	int64_t end_ns; /* NEVER while it is open */
	int64_t begin_wall_ns;
	bool is_doubtful; /* a checkpoint has begun, and has not restated it yet */
	bool is_shown;
};

struct phases {
	const struct table_handlers *handlers;
	struct span *spans; /* in the order in which they began */
	size_t count;
	int64_t ids;
	bool in_checkpoint;
	int64_t dropped;
	int64_t unmatched;
	struct buffer phase;
	struct buffer marks;
};

struct phases *phases_new(const struct table_handlers *handlers)
{
	struct phases *phases = xcalloc(1, sizeof(*phases));

	phases->handlers = handlers;
	phases->spans = xcalloc(PHASES_MARKS_MAX, sizeof(*phases->spans));
	return phases;
}

static void forget_ended(struct phases *phases, int64_t until_ns)
{
	size_t kept = 0;

	for (size_t i = 0; i < phases->count; i++) {
		if (phases->spans[i].end_ns > until_ns) {
			phases->spans[kept++] = phases->spans[i];
			continue;
		}
		free(phases->spans[i].name);
		free(phases->spans[i].path);
	}
	phases->count = kept;
}

void phases_free(struct phases *phases)
{
	forget_ended(phases, INT64_MAX);
	buffer_free(&phases->phase);
	buffer_free(&phases->marks);
	free(phases->spans);
	free(phases);
}

/* `event` is NULL for the end of a span that has none of its own. */
static void report(const struct phases *phases, const struct span *span, enum edge edge,
		   const struct event *event, int64_t wall_ns)
{
	AUTO_FREE char *fields = event && event->size ? xstrndup(event->data, event->size) : NULL;
	struct table_mark mark = {
		.edge = edge,
		.id = span->id,
		.name = span->name,
		.path = span->path,
		.depth = span->depth,
		.fields = fields ? fields : "{}",
		.begin_ns = span->begin_wall_ns,
		.end_ns = edge == EDGE_BEGIN ? NO_TIME : wall_ns,
		.never_ended = !event,
	};

	if (phases->handlers->mark)
		phases->handlers->mark(phases->handlers->context, &mark);
}

/* The innermost open span of that name; of any, for "". */
static struct span *find_open(struct phases *phases, const char *name)
{
	for (size_t i = phases->count; i-- > 0;)
		if (phases->spans[i].end_ns == NEVER &&
		    (!*name || strncmp(phases->spans[i].name, name, NAME_BYTES_MAX) == 0))
			return &phases->spans[i];
	return NULL;
}

static bool confirm(struct phases *phases, const char *name)
{
	for (size_t i = 0; i < phases->count; i++) {
		if (phases->spans[i].is_doubtful &&
		    strncmp(phases->spans[i].name, name, NAME_BYTES_MAX) == 0) {
			phases->spans[i].is_doubtful = false;
			return true;
		}
	}
	return false;
}

static void begin(struct phases *phases, const struct event *event, const char *name)
{
	const struct span *parent = find_open(phases, "");
	enum edge edge = event->mark.edge == EDGE_BEGIN ? EDGE_BEGIN : EDGE_INSTANT;
	struct span span = {
		.id = phases->ids++,
		.name = xstrndup(name, NAME_BYTES_MAX),
		.depth = parent ? parent->depth + 1 : 0,
		.begin_ns = phases->in_checkpoint ? 0 : event->time_ns,
		.end_ns = edge == EDGE_BEGIN ? NEVER : event->time_ns,
		.begin_wall_ns = event->wall_ns,
	};

	span.path = xasprintf("%.*s%s%s", PATH_BYTES_MAX, parent ? parent->path : "",
			      parent ? "/" : "", span.name);
	/* A flood of instants leaves room for spans. */
	if (phases->count < (edge == EDGE_BEGIN ? PHASES_MARKS_MAX : PHASES_MARKS_MAX / 2)) {
		phases->spans[phases->count++] = span;
		report(phases, &span, edge, event, event->wall_ns);
		return;
	}
	if (edge == EDGE_INSTANT)
		report(phases, &span, edge, event, event->wall_ns);
	phases->dropped++;
	free(span.name);
	free(span.path);
}

static void cross_checkpoint(struct phases *phases, const struct event *event)
{
	phases->in_checkpoint = event->checkpoint.edge == EDGE_BEGIN;
	for (size_t i = phases->count; i-- > 0;) {
		struct span *span = &phases->spans[i];

		/* Its end was in a part of the stream that is lost. */
		if (!phases->in_checkpoint && span->is_doubtful) {
			span->end_ns = event->time_ns;
			report(phases, span, EDGE_END, NULL, event->wall_ns);
		}
		span->is_doubtful = phases->in_checkpoint && span->end_ns == NEVER;
	}
}

void phases_feed(struct phases *phases, const struct event *event)
{
	const char *name = event->text ? event->text : "";
	struct span *span;

	if (event->type == EVENT_CHECKPOINT) {
		cross_checkpoint(phases, event);
	} else if (event->mark.edge != EDGE_END) {
		if (!phases->in_checkpoint || !confirm(phases, name))
			begin(phases, event, name);
	} else if ((span = find_open(phases, name))) {
		span->end_ns = event->time_ns;
		span->is_doubtful = false;
		report(phases, span, EDGE_END, event, event->wall_ns);
	} else {
		phases->unmatched++;
	}
}

static void add_name(struct buffer *list, const char *separator, const char *name)
{
	if (list->size < PATH_BYTES_MAX)
		buffer_printf(list, "%s%s", list->size > 0 ? separator : "", name);
}

void phases_name(struct phases *phases, struct table_row *row)
{
	int64_t from_ns = row->time_ns - row->period_ns;
	const struct span *longest = NULL;

	buffer_resize(&phases->phase, 0);
	buffer_resize(&phases->marks, 0);
	for (size_t i = 0; i < phases->count; i++) {
		struct span *span = &phases->spans[i];
		int64_t covered_ns =
			min64(span->end_ns, row->time_ns) - max64(span->begin_ns, from_ns);

		if (covered_ns > row->period_ns / 2) {
			add_name(&phases->phase, "/", span->name);
			span->is_shown = true;
		} else if (span->end_ns <= row->time_ns && !span->is_shown) {
			add_name(&phases->marks, ";", span->name);
			if (!longest ||
			    span->end_ns - span->begin_ns > longest->end_ns - longest->begin_ns)
				longest = span;
		}
	}
	if (phases->phase.size == 0 && longest)
		add_name(&phases->phase, "", longest->path);
	row->phase = buffer_text(&phases->phase);
	row->marks = buffer_text(&phases->marks);
	forget_ended(phases, row->time_ns);
}

void phases_finish(struct phases *phases, int64_t wall_ns)
{
	for (struct span *span; (span = find_open(phases, ""));) {
		span->end_ns = NEVER - 1;
		report(phases, span, EDGE_END, NULL, wall_ns);
	}
}

void phases_warnings(const struct phases *phases, struct strings *sentences)
{
	if (phases->dropped > 0)
		strings_adopt(sentences, xasprintf("marks left out, being too many in one row or "
						   "open at once: %" PRId64,
						   phases->dropped));
	if (phases->unmatched > 0)
		strings_adopt(sentences,
			      xasprintf("marks that end a span which had not begun: %" PRId64,
					phases->unmatched));
}
