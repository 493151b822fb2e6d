/* A light and a gauge for each collector, and the skew over time. */
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "view/top_views.h"

#define NAME_COLUMNS 12
/* All of a line but its gauge. */
#define OTHER_COLUMNS 59
#define CHART_ROWS_LEAST 5

static struct value get(const struct sight *sight, const char *collector, const char *name)
{
	AUTO_FREE char *path = xasprintf("collectors/%s/%s", collector, name);

	return tree_get(sight->state, path);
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

/* The tolerance is half way to each end. */
static void draw_gauge(int y, int x, int width, struct value error, int64_t tolerance_ns)
{
	int half = (width - 1) / 2;
	double place = (double)error.integer / (double)tolerance_ns * half / 2;
	bool is_within = error.integer >= -tolerance_ns && error.integer <= tolerance_ns;

	screen_fill(y, x, 2 * half + 1, INK_FAINT, screen_sign(SIGN_DOT));
	screen_fill(y, x + half - half / 2, 2 * (half / 2) + 1, INK_PLAIN, screen_sign(SIGN_LINE));
	screen_fill(y, x + half, 1, INK_PLAIN, screen_sign(SIGN_CROSS));
	if (error.kind != VALUE_INTEGER)
		return;
	if (place < -half || place > half)
		screen_fill(y, place < 0 ? x : x + 2 * half, 1, INK_BAD, place < 0 ? "<" : ">");
	else
		screen_fill(y, x + (int)(half + place + 0.5), 1, is_within ? INK_GOOD : INK_BAD,
			    screen_sign(SIGN_NEEDLE));
}

static void draw_collector(const struct sight *sight, int y, int gauge_width, const char *name)
{
	const char *status = text_of(get(sight, name, "status"));
	const char *missing = text_of(get(sight, name, "missing"));
	struct value error = get(sight, name, "error_ns");
	int64_t tolerance_ns = clamp64(get(sight, name, "tolerance_ns").integer ?: MS, 1, NEVER);
	bool is_live = strcmp(status, "live") == 0;
	bool is_good = is_live && !*missing && error.integer >= -tolerance_ns &&
		       error.integer <= tolerance_ns;
	bool is_down = !is_live && strcmp(status, "learning") != 0;
	enum ink ink = is_good ? INK_GOOD : is_down ? INK_BAD : INK_WARNING;
	int x = 3 + NAME_COLUMNS;

	screen_text(y, 1, 1, ink,
		    screen_sign(is_good   ? SIGN_LIGHT_ON
				: is_down ? SIGN_LIGHT_OFF
					  : SIGN_LIGHT_HALF));
	screen_text(y, 3, NAME_COLUMNS - 1, INK_STRONG, name);
	screen_text(y, x, 8, ink, is_live && *missing ? missing : status);
	draw_gauge(y, x + 9, gauge_width, error, tolerance_ns);
	screen_print(y, x + 9 + gauge_width, OTHER_COLUMNS, INK_PLAIN,
		     "%10s%10s%8" PRId64 "%7" PRId64, duration_of(error).text,
		     duration_of(get(sight, name, "lead_ns")).text,
		     get(sight, name, "samples").integer, get(sight, name, "missed").integer);
}

void top_draw_collectors(const struct sight *sight, struct area area)
{
	int gauge_width = (int)clamp64(area.width - OTHER_COLUMNS, 5, 61);
	int count = (int)sight->collectors.count;
	int room = (int)clamp64(area.height - 2 - CHART_ROWS_LEAST, 1, max64(count, 1));
	int first = top_scroll(sight, count, room);
	int gauge = 12 + NAME_COLUMNS, chart = area.top + room + 2;

	gauge_width -= gauge_width % 2 == 0;
	screen_print(area.top, 3, area.width, INK_FAINT, "%-*s%s", NAME_COLUMNS, "collector",
		     "status");
	screen_text(area.top, gauge, gauge_width > 9 ? gauge_width : 0, INK_FAINT, "early");
	screen_print(area.top, gauge + gauge_width - 4, area.width, INK_FAINT, "late%10s%10s%8s%7s",
		     "error", "lead", "samples", "missed");
	for (int i = first; i < count && i < first + room; i++)
		draw_collector(sight, area.top + 1 + i - first, gauge_width,
			       sight->collectors.items[i]);
	if (count > room)
		screen_print(chart - 1, 3, area.width, INK_FAINT,
			     "%d to %d of %d; up and down scroll", first + 1, first + room, count);
	top_draw_chart(sight, (struct area){chart, area.top + area.height - chart, area.width},
		       "sync/skew_ns", "skew");
}
