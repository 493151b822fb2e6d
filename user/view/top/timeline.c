/* What each collector was doing around the instant, with the barriers and the marks. */
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "read/state/path.h"
#include "view/top/views.h"

#define NAME_COLUMNS 12
#define PERIODS_ACROSS 4
#define SPAN_ROWS 3
/* The barriers, the spans, the instants, the cursor and the legend. */
#define OTHER_ROWS (SPAN_ROWS + 5)

/* Within a cell, a later entry hides an earlier one; otherwise a 200 us sample would never show. */
static const struct {
	const char *name;
	enum glyph glyph;
	enum style style;
} activities[] = {
	{"idle", GLYPH_DOT, STYLE_FAINT},         {"running", GLYPH_RUNNING, STYLE_PLAIN},
	{"dead", GLYPH_LIGHT_OFF, STYLE_BAD},     {"held", GLYPH_HELD, STYLE_WARNING},
	{"sampling", GLYPH_SAMPLING, STYLE_GOOD},
};

/* The span that is being drawn at one depth. */
struct span {
	char *name;
	int first;
	int last;
};

struct timeline {
	const struct drawing *drawing;
	struct area area;
	int first_collector;
	int rows; /* of collectors */
	int cells;
	int64_t start_ns;
	int64_t cell_ns;
	int64_t end_ns;
	unsigned char *activity; /* for each row and cell, an index plus one */
	struct span spans[SPAN_ROWS];
};

static int cell_of(const struct timeline *timeline, int64_t time_ns)
{
	return (int)clamp64((time_ns - timeline->start_ns) / timeline->cell_ns, 0,
			    timeline->cells - 1);
}

static bool is_drawn(void *context, const char *path)
{
	(void)context;
	return strcmp(path, "sync/barrier") == 0 || path_is_within(path, "marks") ||
	       path_matches("collectors/*/activity", path);
}

static void note_activity(struct timeline *timeline, const struct interval *interval, int first,
			  int last)
{
	const char *name = interval->path + strlen("collectors/");
	AUTO_FREE char *collector = xstrndup(name, strcspn(name, "/"));
	int row =
		strings_find(&timeline->drawing->collectors, collector) - timeline->first_collector;

	if (row < 0 || row >= timeline->rows || interval->value.kind != VALUE_TEXT)
		return;
	for (size_t rank = 1; rank <= COUNT_OF(activities); rank++) {
		unsigned char *cells = timeline->activity + row * timeline->cells;

		if (strcmp(interval->value.text, activities[rank - 1].name) != 0)
			continue;
		for (int i = first; i <= last; i++)
			cells[i] = rank > cells[i] ? (unsigned char)rank : cells[i];
	}
}

static void draw_span(struct timeline *timeline, int depth)
{
	struct span *span = &timeline->spans[depth];
	int y = timeline->area.top + 1 + timeline->rows + depth;
	int width = span->last - span->first + 1;

	if (!span->name)
		return;
	screen_fill(y, NAME_COLUMNS + span->first, width, STYLE_MARK, screen_glyph(GLYPH_SPAN));
	screen_print(y, NAME_COLUMNS + span->first, width, STYLE_MARK, "[%s", span->name);
	free(span->name);
	span->name = NULL;
}

static void note_spans(struct timeline *timeline, const char *stack, int first, int last)
{
	bool is_new = false;

	for (int depth = 0; depth < SPAN_ROWS; depth++) {
		struct span *span = &timeline->spans[depth];
		size_t length = strcspn(stack, "/");

		is_new |= !span->name || span->last < first - 1 || strlen(span->name) != length ||
			  strncmp(span->name, stack, length) != 0;
		if (is_new)
			draw_span(timeline, depth);
		if (is_new && length > 0)
			*span = (struct span){xstrndup(stack, length), first, last};
		span->last = last;
		stack += length + (stack[length] == '/');
	}
}

static void draw_instant(const struct timeline *timeline, const struct interval *interval, int cell)
{
	struct attributes *then = history_attributes_at(
		timeline->drawing->monitor->history, (struct when){false, interval->begin.time_ns});
	struct value name = attributes_get(then, "marks/last");

	screen_print(timeline->area.top + 1 + timeline->rows + SPAN_ROWS, NAME_COLUMNS + cell,
		     timeline->cells - cell, STYLE_MARK, "^%s",
		     name.kind == VALUE_TEXT ? name.text : "");
	attributes_free(then);
}

static bool take_interval(void *context, const struct interval *interval)
{
	struct timeline *timeline = context;
	int first = cell_of(timeline, interval->begin.time_ns);
	int last =
		cell_of(timeline, interval->is_open ? timeline->end_ns : interval->end.time_ns - 1);
	bool begins_here = interval->begin.time_ns >= timeline->start_ns;
	bool is_text = interval->value.kind == VALUE_TEXT;

	if (begins_here && strcmp(interval->path, "sync/barrier") == 0)
		screen_fill(timeline->area.top, NAME_COLUMNS + first, 1, STYLE_PLAIN,
			    screen_glyph(GLYPH_AXIS));
	else if (begins_here && (interval->is_open || last > first) &&
		 strcmp(interval->path, "marks/instants") == 0)
		draw_instant(timeline, interval, first);
	else if (is_text && strcmp(interval->path, "marks/open") == 0)
		note_spans(timeline, interval->value.text, first, last);
	else if (is_text && path_is_within(interval->path, "collectors"))
		note_activity(timeline, interval, first, last);
	return true;
}

static void draw_rows(const struct timeline *timeline)
{
	int top = timeline->area.top;

	screen_text(top, 1, NAME_COLUMNS - 2, STYLE_FAINT, "barriers");
	screen_text(top + 1 + timeline->rows, 1, NAME_COLUMNS - 2, STYLE_FAINT, "spans");
	screen_text(top + 1 + timeline->rows + SPAN_ROWS, 1, NAME_COLUMNS - 2, STYLE_FAINT,
		    "marks");
	for (int row = 0; row < timeline->rows; row++) {
		screen_text(top + 1 + row, 1, NAME_COLUMNS - 2, STYLE_STRONG,
			    timeline->drawing->collectors.items[timeline->first_collector + row]);
		for (int i = 0; i < timeline->cells; i++) {
			int rank = timeline->activity[row * timeline->cells + i];

			if (rank > 0)
				screen_fill(top + 1 + row, NAME_COLUMNS + i, 1,
					    activities[rank - 1].style,
					    screen_glyph(activities[rank - 1].glyph));
		}
	}
}

static void draw_legend(const struct timeline *timeline)
{
	const struct drawing *drawing = timeline->drawing;
	int y = timeline->area.top + timeline->rows + SPAN_ROWS + 2, x = 1;
	int cursor = NAME_COLUMNS + cell_of(timeline, drawing->time_ns);
	struct shown time = screen_clock(drawing->wall_ns, 6);

	screen_print(y, cursor - (int)strlen(time.text) - 1, timeline->area.width, STYLE_STRONG,
		     "%s ^", time.text);
	if (timeline->rows < (int)drawing->collectors.count)
		screen_print(y + 1, 1, timeline->area.width, STYLE_FAINT,
			     "collectors %d to %d of %zu; up and down scroll",
			     timeline->first_collector + 1,
			     timeline->first_collector + timeline->rows, drawing->collectors.count);
	for (size_t i = 0; i < COUNT_OF(activities); i++) {
		x = screen_text(y + 2, x, 1, activities[i].style,
				screen_glyph(activities[i].glyph));
		x = screen_print(y + 2, x, 20, STYLE_FAINT, " %s  ", activities[i].name);
	}
	screen_print(y + 2, x + 2, timeline->area.width, STYLE_FAINT, "a cell is %s",
		     units_measured(timeline->cell_ns).text);
}

void top_draw_timeline(const struct drawing *drawing, struct area area)
{
	int zoom = drawing->choices->zoom, count = (int)drawing->collectors.count;
	int64_t across_ns = PERIODS_ACROSS * drawing->period_ns;
	struct timeline timeline = {
		.drawing = drawing,
		.area = area,
		.rows = (int)min64(max64(area.height - OTHER_ROWS, 1), count),
		.cells = area.width - NAME_COLUMNS - 1,
	};
	AUTO_FREE unsigned char *activity = timeline.activity =
		xcalloc((size_t)timeline.rows + 1, (size_t)timeline.cells);
	/* A pinned instant goes in the middle, so that what followed it shows too. */
	int cursor = drawing->monitor->pinned_ns == NEVER ? timeline.cells - 1 : timeline.cells / 2;

	timeline.first_collector = top_scroll(drawing, count, timeline.rows);
	timeline.cell_ns =
		max64((zoom < 0 ? across_ns << -zoom : across_ns >> zoom) / timeline.cells, US);
	timeline.start_ns = drawing->time_ns - cursor * timeline.cell_ns - timeline.cell_ns / 2;
	timeline.end_ns = min64(timeline.start_ns + timeline.cells * timeline.cell_ns - 1,
				monitor_latest_ns(drawing->monitor));
	history_ask(drawing->monitor->history,
		    &(struct history_query){
			    {false, max64(timeline.start_ns, monitor_oldest_ns(drawing->monitor))},
			    {false, timeline.end_ns},
			    is_drawn,
			    take_interval,
			    &timeline});
	for (int depth = 0; depth < SPAN_ROWS; depth++)
		draw_span(&timeline, depth);
	draw_rows(&timeline);
	draw_legend(&timeline);
}
