#include "view/top/frame.h"

#include <curses.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "read/state/path.h"

/* Keeps the widest view within what an int64_t counts. */
#define PERIOD_SHOWN_MAX_NS (100000 * SECOND)
#define HELP_KEY_COLUMNS 16

static const struct {
	const char *name;
	view_painter *draw;
	const char *keys;
} views[VIEWS] = {
	{"collectors", top_draw_collectors, "+ - zoom"},
	{"charts", top_draw_charts, "c columns  + - zoom"},
	{"timeline", top_draw_timeline, "+ - zoom"},
	{"events", top_draw_events, "/ filter"},
	{"state", top_draw_state, "Enter fold, chart"},
	{"help", top_draw_help, "Esc back"},
};

static const char *const help[][2] = {
	{"1 to 5, Tab", "choose a view"},
	{"Space", "pin the time, or let it go; every view shows the pinned instant"},
	{"Left Right", "pin the barrier before, or after; with < and >, ten barriers"},
	{"Home", "pin the earliest instant that is kept"},
	{"l, End", "return to live, or to the end of the run"},
	{"g", "go to a time: 90s from the first row, or 2026-01-31T14:05:00Z"},
	{"t", "pin the time when an expression becomes true, such as"},
	{"", "  skew_us > 500      type == \"miss\"      not `/sync/locked`"},
	{"n", "wait for the trigger again, or find it next in a finished run"},
	{"c", "choose the charts' columns: vmstat.cs,iostat.*.%util"},
	{"/", "filter the events: collector == \"perf\" && type == \"sample\""},
	{"+ -", "zoom the charts and the timeline; 0 undoes it"},
	{"Up Down", "scroll; PgUp and PgDn by ten"},
	{"Enter", "in the state: fold a branch, or chart a number"},
	{"q", "quit; the run goes on"},
	{"", ""},
	{"Lights", "full: within the tolerance. Half: learning, off the barrier or"},
	{"", "missing a sample. Empty: silent or dead"},
	{"Gauges", "the last sample's error; the solid part is the tolerance"},
	{"Span", "how long the reading took; ~ marks an estimate"},
};

int top_scroll(const struct drawing *drawing, int count, int room)
{
	int *scroll = &drawing->choices->scroll[drawing->choices->view];

	return *scroll = (int)clamp64(*scroll, 0, max64(count - room, 0));
}

void top_draw_help(const struct drawing *drawing, struct area area)
{
	int first = top_scroll(drawing, COUNT_OF(help), area.height);

	for (int i = first; i < (int)COUNT_OF(help) && i < first + area.height; i++) {
		screen_text(area.top + i - first, 1, HELP_KEY_COLUMNS, STYLE_STRONG, help[i][0]);
		screen_text(area.top + i - first, HELP_KEY_COLUMNS - 2, area.width, STYLE_PLAIN,
			    help[i][1]);
	}
}

static void list_collectors(const struct attributes *state, struct strings *names)
{
	const struct attribute *each;

	for (size_t i = attributes_seek(state, "collectors");
	     (each = attributes_at(state, i)) && path_is_within(each->path, "collectors"); i++) {
		const char *name = each->path + strlen("collectors/");

		if (path_matches("collectors/*/drive", each->path))
			strings_adopt(names, xstrndup(name, strcspn(name, "/")));
	}
}

/* By the clocks as they were at the instant: the wall clock may have been stepped since. */
static int64_t find_wall_ns(const struct attributes *state, int64_t time_ns)
{
	const struct attribute *latest =
		attributes_find(state, "sync/barrier") ?: attributes_at(state, 0);

	return latest ? clamp64(latest->since.wall_ns, 0, NEVER) + (time_ns - latest->since.time_ns)
		      : 0;
}

static const char *mode_of(const struct monitor *monitor)
{
	if (monitor->pinned_ns != NEVER)
		return monitor->has_fired ? "TRIGGERED" : "PINNED";
	if (monitor->status <= SOURCE_END)
		return monitor->status < 0 ? "CUT OFF" : "ENDED";
	return source_status(monitor->source).is_current ? "LIVE" : "READING";
}

static void draw_header(const struct drawing *drawing, int width)
{
	const struct monitor *monitor = drawing->monitor;
	const struct grid *grid = &model_context(monitor->model)->grid;
	struct value spans = attributes_get(drawing->state, "marks/open");
	const struct attribute *lost =
		attributes_at(drawing->state, attributes_seek(drawing->state, "run/lost"));
	bool is_locked = value_is_true(attributes_get(drawing->state, "sync/locked"));
	AUTO_BUFFER struct buffer right = {0};
	int x;

	screen_fill(0, 0, width, STYLE_CHOSEN, " ");
	if (drawing->wall_ns > 0)
		buffer_printf(&right, "%sZ  ", screen_clock(drawing->wall_ns, 3).text);
	if (grid->has_origin)
		buffer_printf(&right, "%+.3fs  ",
			      (double)(drawing->time_ns - grid->origin_ns) / 1e9);
	buffer_printf(&right, "%s ", mode_of(monitor));
	screen_print(0, 1, width - (int)right.size - 2, STYLE_CHOSEN, "lockstep  %s",
		     monitor->setup.where);
	screen_text(0, (int)max64(width - (int)right.size, 0), width, STYLE_CHOSEN, right.data);

	x = screen_text(1, 1, width, is_locked ? STYLE_GOOD : STYLE_WARNING,
			is_locked ? "locked" : "not locked");
	if (attributes_find(drawing->state, "sync/period_ns"))
		x = screen_print(1, x, width, STYLE_PLAIN,
				 "  period %s  %" PRId64 " of %" PRId64 " barriers complete",
				 units_duration(drawing->period_ns).text,
				 attributes_get(drawing->state, "sync/complete_barriers").integer,
				 attributes_get(drawing->state, "sync/barriers").integer);
	if (lost && path_is_within(lost->path, "run/lost"))
		x = screen_text(1, x, width, STYLE_BAD, "  events lost");
	if (spans.kind == VALUE_TEXT)
		screen_print(1, x, width, STYLE_MARK, "  %s", spans.text);
}

static void draw_tabs(enum view chosen, int width)
{
	int x = 1;

	screen_fill(2, 0, width, STYLE_FAINT, screen_glyph(GLYPH_LINE));
	for (enum view view = 0; view < VIEWS; view++)
		x = screen_print(2, x, width, view == chosen ? STYLE_CHOSEN : STYLE_PLAIN,
				 view == chosen ? "[%c %s]" : " %c %s ",
				 view == VIEW_HELP ? '?' : '1' + (int)view, views[view].name);
}

/* Returns the rows that it takes. An error may be long, and says at its end where it is. */
static int draw_footer(const struct drawing *drawing, const struct footer *footer, int bottom,
		       int width)
{
	enum view view = drawing->choices->view;
	size_t typed = strlen(footer->typed), room = (size_t)width - strlen(footer->prompt) - 3;
	int rows = (int)min64(ceil_div((int64_t)strlen(footer->message), width - 2), 3), x = 1;

	for (int i = 0; i < rows; i++)
		screen_print(bottom - rows + i, 1, width, STYLE_BAD, "%.*s", width - 2,
			     footer->message + i * (width - 2));
	if (*footer->prompt) {
		x = screen_text(bottom, 1, width, STYLE_STRONG, footer->prompt);
		x = screen_text(bottom, x, width, STYLE_PLAIN,
				footer->typed + (typed > room ? typed - room : 0));
		screen_fill(bottom, x, 1, STYLE_CHOSEN, " ");
		return rows + 1;
	}
	if (view == VIEW_EVENTS && *footer->filter)
		x = screen_print(bottom, x, width / 2, STYLE_DATA, "filter: %s  ", footer->filter);
	if (*footer->trigger)
		x = screen_print(bottom, x, width / 2, STYLE_MARK, "trigger: %s  ",
				 footer->trigger);
	screen_print(bottom, x, width, STYLE_FAINT,
		     "%s  Space pin  Left Right step  l live  t trigger  q quit", views[view].keys);
	return rows + 1;
}

void top_draw(const struct monitor *monitor, struct choices *choices, const struct footer *footer)
{
	struct drawing drawing = {monitor, choices, .time_ns = monitor_shown_ns(monitor)};
	struct attributes *state =
		history_attributes_at(monitor->history, (struct when){false, drawing.time_ns});
	int64_t period_ns = attributes_get(state, "sync/period_ns").integer;

	drawing.state = state;
	drawing.wall_ns = find_wall_ns(state, drawing.time_ns);
	drawing.period_ns = period_ns > 0 ? min64(period_ns, PERIOD_SHOWN_MAX_NS) : SECOND;
	list_collectors(state, &drawing.collectors);
	erase();
	if (COLS < TOP_COLUMNS_LEAST || LINES < TOP_ROWS_LEAST) {
		screen_print(0, 0, COLS, STYLE_PLAIN, "needs %dx%d", TOP_COLUMNS_LEAST,
			     TOP_ROWS_LEAST);
	} else {
		struct area area = {3, LINES - 3 - draw_footer(&drawing, footer, LINES - 1, COLS),
				    COLS};

		draw_header(&drawing, COLS);
		draw_tabs(choices->view, COLS);
		screen_clip(area.top + area.height);
		views[choices->view].draw(&drawing, area);
		screen_clip(INT16_MAX);
	}
	refresh();
	strings_free(&drawing.collectors);
	attributes_free(state);
}
