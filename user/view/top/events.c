/* The events up to the instant that pass the filter, newest last. */
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "event/filter.h"
#include "event/schema.h"
#include "view/top/views.h"

/* So that a filter which passes little does not freeze the screen in a long run. */
#define SEARCH_NS (250 * MS)
#define LINE_BYTES_MAX 1024
#define FIELDS_COLUMN 38

struct search {
	const struct drawing *drawing;
	struct event_view *view;
	ARRAY(struct event *) found; /* in the page */
};

static void consider(void *context, const struct event *event)
{
	struct search *search = context;

	if (event->time_ns > search->drawing->time_ns)
		return;
	event_view_show(search->view, event);
	if (!event_filter_matches(search->drawing->choices->filter, search->view))
		return;
	ARRAY_ADD(search->found, event_clone(event));
}

static enum style style_of(const struct event *event)
{
	if (event->type == EVENT_MISS || event->type == EVENT_LOST || event->type == EVENT_EXIT)
		return STYLE_BAD;
	if (event->type == EVENT_NOTICE)
		return STYLE_WARNING;
	return event->type == EVENT_MARK      ? STYLE_MARK
	       : event->type == EVENT_BARRIER ? STYLE_DATA
					      : STYLE_PLAIN;
}

/* A line has room for few fields, so the words come first, and the barrier's long number last. */
static void add_fields(struct event_view *view, const struct event *event, struct buffer *out)
{
	const struct event_schema *schema = event_schema(event->type);

	if (!schema)
		return;
	buffer_printf(out, "%.*s%s", LINE_BYTES_MAX, event->text, *event->text ? " " : "");
	if (event->type == EVENT_OUTPUT) {
		size_t size =
			event->size - (event->size > 0 && event->data[event->size - 1] == '\n');

		text_add_printable(out, event->data, (size_t)min64((int64_t)size, LINE_BYTES_MAX));
		return;
	}
	for (int pass = 0; pass < 2; pass++) {
		for (const struct field_schema *field = schema->fields; field->name; field++) {
			struct value value = event_view_get(view, field->name);
			bool is_dull = strstr(" barrier epoch measured at_ns instant_ns code ",
					      field->name);

			if (value.kind == VALUE_MISSING || is_dull != pass)
				continue;
			buffer_printf(
				out, "%.*s=",
				(int)(strstr(field->name, "_ns") ? strlen(field->name) - 3 : 99),
				field->name);
			top_add_value(out, is_dull ? "" : field->name, value);
			buffer_add_text(out, " ");
		}
		if (pass == 0 && event->size > 2)
			buffer_printf(out, "%.*s ",
				      (int)min64((int64_t)event->size, LINE_BYTES_MAX),
				      event->data);
	}
}

static void draw_event(struct event_view *view, const struct event *event, int y, int width)
{
	AUTO_BUFFER struct buffer fields = {0};
	struct value collector;

	event_view_show(view, event);
	collector = event_view_get(view, "collector");
	add_fields(view, event, &fields);
	screen_text(y, 1, 15, STYLE_PLAIN, screen_clock(event->wall_ns, 6).text);
	screen_text(y, 17, 10, style_of(event), event_view_get(view, "type").text);
	screen_text(y, 27, 10, STYLE_STRONG, collector.text ? collector.text : "");
	screen_text(y, FIELDS_COLUMN, width, STYLE_PLAIN, buffer_text(&fields));
}

/* Fills `newest` from the instant backwards. Returns false if it gave up before it was done. */
static bool find_newest(struct search *search, struct event **newest, int wanted, int *count)
{
	const struct journal *journal = search->drawing->monitor->journal;
	int64_t deadline_ns = clock_now_ns() + SEARCH_NS;
	size_t page = journal_find(journal, search->drawing->time_ns) + 1;

	while (page > 0 && *count < wanted && clock_now_ns() < deadline_ns) {
		journal_read(journal, --page, consider, search);
		while (search->found.count > 0) {
			struct event *event = search->found.at[--search->found.count];

			if (*count < wanted)
				newest[(*count)++] = event;
			else
				free(event);
		}
	}
	free(search->found.at);
	return page == 0 || *count == wanted;
}

void top_draw_events(const struct drawing *drawing, struct area area)
{
	/* It scrolls up from the newest, so its scroll is negative. */
	int *scroll = &drawing->choices->scroll[VIEW_EVENTS];
	int room = area.height - 1, wanted = room + (int)max64(-*scroll, 0), count = 0;
	AUTO_FREE struct event **newest = xcalloc((size_t)wanted, sizeof(*newest));
	struct search search = {drawing, .view = event_view_new()};
	const struct stream_context *context = model_context(drawing->monitor->model);
	bool is_whole;
	int shown;

	/* The search starts long after the collectors were declared. */
	for (int i = 0; i < context->collector_count; i++)
		event_view_show(search.view, &(struct event){.type = EVENT_COLLECTOR,
							     .collector = i,
							     .text = context->names[i]});
	is_whole = find_newest(&search, newest, wanted, &count);
	shown = (int)min64(count, room);
	*scroll = shown - count;
	screen_print(area.top, 1, area.width, STYLE_FAINT, "%-16s%-10s%-11s%s", "time", "type",
		     "collector", is_whole ? "fields" : "(the search stopped short of the start)");
	for (int i = 0; i < shown; i++)
		draw_event(search.view, newest[count - 1 - i], area.top + 1 + i, area.width);
	if (count == 0)
		screen_text(area.top + 2, 3, area.width, STYLE_PLAIN,
			    "No event up to this instant passes the filter.");
	for (int i = 0; i < count; i++)
		free(newest[i]);
	event_view_free(search.view);
}
