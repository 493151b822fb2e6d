/* Charts of attributes over the barriers up to the instant. */
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "read/state/path.h"
#include "view/top/views.h"

#define AXIS_COLUMNS 10
#define CHART_ROWS_LEAST 5
#define CHARTS_MAX 256
#define METRICS "metrics/"

/* A cell for each stretch of time, with the greatest value that the attribute had in it. */
struct series {
	const char *path;
	double *values;
	int count;
	int64_t start_ns;
	int64_t cell_ns;
	int64_t end_ns;
};

static bool is_series(void *context, const char *path)
{
	return strcmp(((const struct series *)context)->path, path) == 0;
}

static bool plot(void *context, const struct interval *interval)
{
	const struct series *series = context;
	struct value value = interval->value;
	double number = value.kind == VALUE_REAL ? value.real : (double)value.integer;
	int64_t last_ns = interval->is_open ? series->end_ns : interval->end.time_ns - 1;
	int64_t first = max64(interval->begin.time_ns - series->start_ns, 0) / series->cell_ns;
	int64_t last =
		min64(floor_div(last_ns - series->start_ns, series->cell_ns), series->count - 1);

	for (int64_t i = first; i <= last && value.kind != VALUE_TEXT; i++)
		series->values[i] = fmax(series->values[i], number);
	return true;
}

/* Cells begin at barriers, so that each has one row's value, and they keep still as time passes. */
static void read_series(const struct drawing *drawing, struct series *series, int barriers)
{
	const struct attribute *barrier = attributes_find(drawing->state, "sync/barrier");
	int64_t last_ns = barrier ? barrier->since.time_ns : drawing->time_ns;
	int64_t cell_ns = barriers * drawing->period_ns;

	last_ns -= barrier ? floor_mod(barrier->value.integer, barriers) * drawing->period_ns : 0;
	series->cell_ns = cell_ns;
	series->end_ns = drawing->time_ns;
	series->start_ns = last_ns - (series->count - 1) * cell_ns;
	for (int i = 0; i < series->count; i++)
		series->values[i] = NAN;
	history_ask(drawing->monitor->history,
		    &(struct history_query){
			    {false, max64(series->start_ns, monitor_oldest_ns(drawing->monitor))},
			    {false, drawing->time_ns},
			    is_series,
			    plot,
			    series});
}

static bool is_duration(const char *path)
{
	size_t length = strlen(path);

	return length > 3 && strcmp(path + length - 3, "_ns") == 0;
}

static struct shown show(const char *path, double value)
{
	return is_duration(path) && fabs(value) < 1e18 ? units_measured((int64_t)value)
						       : screen_number(value);
}

void top_add_value(struct buffer *out, const char *path, struct value value)
{
	if (value.kind == VALUE_INTEGER && is_duration(path))
		buffer_add_text(out, show(path, (double)value.integer).text);
	else
		value_add_text(out, value);
}

static void draw_bars(const struct series *series, struct area area, int cell_width, double least,
		      double most)
{
	for (int i = 0; i < series->count; i++) {
		double share = (series->values[i] / 2 - least / 2) / (most / 2 - least / 2);
		/* Even the least value shows, so that a blank means that there was none. */
		int eighths = isnan(series->values[i]) ? 0
			      : most > least           ? (int)fmax(share * 8 * area.height + 0.5, 1)
						       : 1;

		for (int row = area.height - 1; row >= 0 && eighths > 0; row--, eighths -= 8)
			screen_fill(area.top + row, area.width - (series->count - i) * cell_width,
				    cell_width, STYLE_DATA, screen_eighths((int)min64(eighths, 8)));
	}
}

void top_draw_chart(const struct drawing *drawing, struct area area, const char *path,
		    const char *title)
{
	int zoom = drawing->choices->zoom;
	int cell_width = 1 << clamp64(zoom, 0, 3), barriers = 1 << max64(-zoom, 0);
	struct series series = {path,
				.count = (int)max64((area.width - AXIS_COLUMNS) / cell_width, 1)};
	AUTO_FREE double *values = series.values = xcalloc((size_t)series.count, sizeof(double));
	struct area bars = {area.top + 1, area.height - 1, area.width};
	AUTO_BUFFER struct buffer now = {0};
	double least = 0, most = NAN;
	char span[80];
	int x;

	if (bars.height < 1)
		return;
	read_series(drawing, &series, barriers);
	for (int i = 0; i < series.count; i++) {
		least = fmin(least, values[i]);
		most = fmax(most, values[i]);
	}
	top_add_value(&now, path, attributes_get(drawing->state, path));
	snprintf(span, sizeof(span), "%s%s across", barriers > 1 ? "peaks, " : "",
		 units_measured(series.count * series.cell_ns).text);
	x = screen_text(area.top, 1, area.width / 2, STYLE_STRONG, title);
	x = screen_text(area.top, x + 2, 24, STYLE_PLAIN, now.size ? now.data : "-");
	if (x < area.width - (int)strlen(span))
		screen_text(area.top, area.width - (int)strlen(span), area.width, STYLE_FAINT,
			    span);
	for (int y = bars.top; y < bars.top + bars.height; y++)
		screen_fill(y, AXIS_COLUMNS - 1, 1, STYLE_FAINT, screen_glyph(GLYPH_AXIS));
	if (isnan(most))
		return;
	screen_print(bars.top + bars.height - 1, 0, AXIS_COLUMNS - 1, STYLE_FAINT, "%9s",
		     show(path, least).text);
	if (most > least)
		screen_print(bars.top, 0, AXIS_COLUMNS - 1, STYLE_FAINT, "%9s",
			     show(path, most).text);
	draw_bars(&series, bars, cell_width, least, most);
}

/* The wide table's name for a metric: metrics/iostat/vda/w%2Fs is iostat.vda.w/s. */
static char *column_of(const char *path)
{
	const char *last = strrchr(path, '/');
	struct buffer name = {0};

	if (!path_is_within(path, "metrics") || !last)
		return xstrdup(path);
	for (const char *at = path + strlen(METRICS); *at; at++) {
		if (at < last && *at == '.') {
			buffer_add_text(&name, "%2E");
		} else if (strncmp(at, "%2F", 3) == 0 ||
			   (at > last && strncmp(at, "%25", 3) == 0)) {
			buffer_add_text(&name, at[2] == 'F' ? "/" : "%");
			at += 2;
		} else {
			buffer_add(&name, *at == '/' ? "." : at, 1);
		}
	}
	return buffer_take(&name);
}

static bool is_chosen(const char *glob, const char *path)
{
	AUTO_FREE char *column = column_of(path);

	return strcmp(glob, column) == 0 || path_matches(glob, path) ||
	       (path_is_within(path, "metrics") && fnmatch(glob, column, 0) == 0);
}

/* Without a choice, each collector's first column that is not zero; or else its first. */
static void choose_defaults(const struct attributes *state, const struct strings *collectors,
			    struct strings *paths)
{
	for (size_t i = 0; i < collectors->count; i++) {
		AUTO_FREE char *top = xasprintf(METRICS "%s", collectors->items[i]);
		const struct attribute *each, *best = NULL;

		for (size_t at = attributes_seek(state, top);
		     (each = attributes_at(state, at)) && path_is_within(each->path, top); at++)
			if (!word_in(basename(each->path), " window_ms span_ms estimated ") &&
			    (!best || (!value_is_true(best->value) && value_is_true(each->value))))
				best = each;
		for (size_t j = 0; j < paths->count; j++)
			best = path_is_within(paths->items[j], top) ? NULL : best;
		if (best)
			strings_add(paths, best->path);
	}
}

/* The charts stay as they are while a collector misses a sample, or the time is moved. */
static void choose(const struct drawing *drawing, struct strings *paths)
{
	const struct strings *globs = &drawing->choices->columns;
	const struct attribute *each;

	if (globs->count == 0)
		choose_defaults(drawing->state, &drawing->collectors, paths);
	for (size_t i = 0; i < globs->count; i++)
		for (size_t j = 0;
		     paths->count < CHARTS_MAX && (each = attributes_at(drawing->state, j)); j++)
			if (each->value.kind != VALUE_TEXT &&
			    is_chosen(globs->items[i], each->path) &&
			    strings_find(paths, each->path) < 0)
				strings_add(paths, each->path);
}

void top_draw_charts(const struct drawing *drawing, struct area area)
{
	const struct strings *globs = &drawing->choices->columns;
	struct strings paths;
	int room, first;

	choose(drawing, &drawing->choices->charted);
	paths = drawing->choices->charted;
	if (paths.count == 0) {
		screen_text(area.top + 1, 3, area.width, STYLE_PLAIN,
			    globs->count
				    ? "No column matches. Press c to choose others."
				    : "There are no rows yet: they begin with the measured part.");
		return;
	}
	room = (int)clamp64((area.height - 1) / CHART_ROWS_LEAST, 1, (int64_t)paths.count);
	first = top_scroll(drawing, (int)paths.count, room);
	if (room < (int)paths.count)
		screen_print(area.top + --area.height, 3, area.width, STYLE_FAINT,
			     "%d to %d of %zu; up and down scroll", first + 1, first + room,
			     paths.count);
	for (int i = 0; i < room; i++) {
		AUTO_FREE char *title = column_of(paths.items[first + i]);
		int top = area.height * i / room, next = area.height * (i + 1) / room;

		top_draw_chart(drawing, (struct area){area.top + top, next - top, area.width},
			       paths.items[first + i], title);
	}
}
