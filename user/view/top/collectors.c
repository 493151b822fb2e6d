/* A light and a gauge for each collector, and the skew over time. */
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "event/schema.h"
#include "view/top/views.h"

#define NAME_COLUMNS 12
/* All of a line but its gauge. */
#define OTHER_COLUMNS 67
#define CHART_ROWS_LEAST 5

static struct value get(const struct drawing *drawing, const char *collector, const char *name)
{
	AUTO_FREE char *path = xasprintf("collectors/%s/%s", collector, name);

	return attributes_get(drawing->state, path);
}

static const char *text_of(struct value value)
{
	return value.kind == VALUE_TEXT ? value.text : "";
}

static struct shown duration_of(struct value value)
{
	return value.kind == VALUE_INTEGER ? units_measured(clamp64(value.integer, -NEVER, NEVER))
					   : (struct shown){"-"};
}

/* A tilde leads what is estimated. */
static struct shown marked(const struct drawing *drawing, const char *collector, const char *name,
			   const char *flag)
{
	struct value value = get(drawing, collector, name);
	bool is_estimated =
		value.kind == VALUE_INTEGER && value_is_true(get(drawing, collector, flag));
	struct shown shown;

	snprintf(shown.text, sizeof(shown.text), "%s%.20s", is_estimated ? "~" : "",
		 duration_of(value).text);
	return shown;
}

/* The longest span, and the collectors by what their instants rest on. */
static void describe_readings(const struct drawing *drawing, struct buffer *line)
{
	const struct strings *names = &drawing->collectors;
	const char *longest = NULL;

	for (size_t i = 0; i < names->count; i++) {
		struct value span = get(drawing, names->items[i], "span_ns");

		if (span.kind == VALUE_INTEGER &&
		    (!longest || span.integer > get(drawing, longest, "span_ns").integer))
			longest = names->items[i];
	}
	if (longest)
		buffer_printf(line, "span  %s",
			      marked(drawing, longest, "span_ns", "span_estimated").text);
	for (int basis = BASIS_SHARED; basis >= BASIS_WRITE; basis--) {
		const char *label = basis_labels[basis];

		for (size_t i = 0, found = 0; i < names->count; i++) {
			if (strcmp(text_of(get(drawing, names->items[i], "basis")), label) != 0)
				continue;
			if (found++ == 0)
				buffer_printf(line, "%s%s:", line->size ? "   " : "", label);
			buffer_printf(line, " %s", names->items[i]);
		}
	}
}

/* The tolerance is half way to each end. */
static void draw_gauge(int y, int x, int width, struct value error, int64_t tolerance_ns)
{
	int half = (width - 1) / 2;
	double place = (double)error.integer / (double)tolerance_ns * half / 2;
	bool is_within = error.integer >= -tolerance_ns && error.integer <= tolerance_ns;

	screen_fill(y, x, 2 * half + 1, STYLE_FAINT, screen_glyph(GLYPH_DOT));
	screen_fill(y, x + half - half / 2, 2 * (half / 2) + 1, STYLE_PLAIN,
		    screen_glyph(GLYPH_LINE));
	screen_fill(y, x + half, 1, STYLE_PLAIN, screen_glyph(GLYPH_CROSS));
	if (error.kind != VALUE_INTEGER)
		return;
	if (place < -half || place > half)
		screen_fill(y, place < 0 ? x : x + 2 * half, 1, STYLE_BAD, place < 0 ? "<" : ">");
	else
		screen_fill(y, x + (int)(half + place + 0.5), 1, is_within ? STYLE_GOOD : STYLE_BAD,
			    screen_glyph(GLYPH_NEEDLE));
}

static void draw_collector(const struct drawing *drawing, int y, int gauge_width, const char *name)
{
	const char *status = text_of(get(drawing, name, "status"));
	const char *missing = text_of(get(drawing, name, "missing"));
	struct value error = get(drawing, name, "error_ns");
	int64_t tolerance_ns = clamp64(get(drawing, name, "tolerance_ns").integer ?: MS, 1, NEVER);
	bool is_live = strcmp(status, "live") == 0;
	bool is_good = is_live && !*missing && error.integer >= -tolerance_ns &&
		       error.integer <= tolerance_ns;
	bool is_down = !is_live && strcmp(status, "learning") != 0;
	enum style style = is_good ? STYLE_GOOD : is_down ? STYLE_BAD : STYLE_WARNING;
	int x = 3 + NAME_COLUMNS;

	screen_text(y, 1, 1, style,
		    screen_glyph(is_good   ? GLYPH_LIGHT_ON
				 : is_down ? GLYPH_LIGHT_OFF
					   : GLYPH_LIGHT_HALF));
	screen_text(y, 3, NAME_COLUMNS - 1, STYLE_STRONG, name);
	screen_text(y, x, 8, style, is_live && *missing ? missing : status);
	draw_gauge(y, x + 9, gauge_width, error, tolerance_ns);
	screen_print(y, x + 9 + gauge_width, OTHER_COLUMNS, STYLE_PLAIN,
		     "%9s%10s%9s%8" PRId64 "%7" PRId64,
		     marked(drawing, name, "error_ns", "estimated").text,
		     marked(drawing, name, "span_ns", "span_estimated").text,
		     duration_of(get(drawing, name, "lead_ns")).text,
		     get(drawing, name, "samples").integer, get(drawing, name, "missed").integer);
}

void top_draw_collectors(const struct drawing *drawing, struct area area)
{
	int gauge_width = (int)clamp64(area.width - OTHER_COLUMNS, 5, 61);
	int count = (int)drawing->collectors.count;
	int room = (int)clamp64(area.height - 3 - CHART_ROWS_LEAST, 1, max64(count, 1));
	int first = top_scroll(drawing, count, room);
	int gauge = 12 + NAME_COLUMNS, chart = area.top + room + 2;
	AUTO_BUFFER struct buffer readings = {0};

	gauge_width -= gauge_width % 2 == 0;
	screen_print(area.top, 3, area.width, STYLE_FAINT, "%-*s%s", NAME_COLUMNS, "collector",
		     "status");
	screen_text(area.top, gauge, gauge_width > 9 ? gauge_width : 0, STYLE_FAINT, "early");
	screen_print(area.top, gauge + gauge_width - 4, area.width, STYLE_FAINT,
		     "late%9s%10s%9s%8s%7s", "error", "span", "lead", "samples", "missed");
	for (int i = first; i < count && i < first + room; i++)
		draw_collector(drawing, area.top + 1 + i - first, gauge_width,
			       drawing->collectors.items[i]);
	if (count > room)
		screen_print(chart - 1, 3, area.width, STYLE_FAINT,
			     "%d to %d of %d; up and down scroll", first + 1, first + room, count);
	describe_readings(drawing, &readings);
	if (readings.size > 0)
		screen_text(chart++, 1, area.width - 1, STYLE_PLAIN, readings.data);
	top_draw_chart(drawing, (struct area){chart, area.top + area.height - chart, area.width},
		       "sync/skew_ns", "skew");
}
