/* The tree of attributes at the instant, with branches that fold. */
#include <string.h>

#include "base/array.h"
#include "base/number.h"
#include "read/state/path.h"
#include "view/top/views.h"

#define VALUE_COLUMN 30
#define SINCE_COLUMNS 14

/* A branch, an attribute, or both. Its path is the start of that attribute's. */
struct line {
	const struct attribute *attribute;
	size_t length;
	int depth;
	bool is_branch;
	bool is_open;
};

struct lines {
	ARRAY_MEMBERS(struct line);
};

/* Those at the top start open. */
static bool is_open(const struct choices *choices, const char *path, int depth)
{

	return (depth == 0) != (strings_find(&choices->toggled, path) >= 0);
}

/* Adds the lines for all that lies below `above`, from `*index` on. */
static void add_lines(const struct drawing *drawing, size_t *index, const char *above, int depth,
		      struct lines *lines)
{
	size_t skipped = depth > 0 ? strlen(above) + 1 : 0;
	const struct attribute *each, *next;

	while ((each = attributes_at(drawing->state, *index)) &&
	       (depth == 0 || path_is_within(each->path, above))) {
		size_t length = skipped + strcspn(each->path + skipped, "/");
		AUTO_FREE char *path = xstrndup(each->path, length);
		struct line line = {each, length, depth,
				    .is_open = is_open(drawing->choices, path, depth)};

		*index += !each->path[length];
		next = attributes_at(drawing->state, *index);
		line.is_branch = next && path_is_within(next->path, path);
		ARRAY_ADD(*lines, line);
		if (line.is_open)
			add_lines(drawing, index, path, depth + 1, lines);
		while ((next = attributes_at(drawing->state, *index)) &&
		       path_is_within(next->path, path))
			(*index)++;
	}
}

static void toggle(struct strings *list, const char *text)
{
	struct strings rest = {0};

	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) != 0)
			strings_add(&rest, list->items[i]);
	if (rest.count == list->count)
		strings_add(&rest, text);
	strings_free(list);
	*list = rest;
}

/* A branch folds or unfolds, and a number gets a chart or loses it. */
static void act_on(struct choices *choices, const struct line *line)
{
	AUTO_FREE char *path = xstrndup(line->attribute->path, line->length);

	if (line->is_branch) {
		toggle(&choices->toggled, path);
	} else if (line->attribute->value.kind != VALUE_TEXT) {
		toggle(&choices->columns, path);
		strings_free(&choices->charted);
	}
}

/* Its last name, as a user would type it: %util. */
static char *name_of(const char *path)
{
	char *name = xstrdup(basename(path));

	for (char *at = name; (at = strstr(at, "%25")); at++)
		memmove(at + 1, at + 3, strlen(at + 3) + 1);
	return name;
}

static void draw_line(const struct drawing *drawing, const struct line *line, int y, int width,
		      bool is_chosen)
{
	AUTO_FREE char *path = xstrndup(line->attribute->path, line->length);
	AUTO_FREE char *name = name_of(path);
	AUTO_BUFFER struct buffer value = {0};
	enum style style = is_chosen ? STYLE_CHOSEN : STYLE_PLAIN;
	int x = 1 + 2 * line->depth;

	screen_fill(y, 0, width, style, " ");
	if (line->is_branch)
		screen_text(y, x, 1, style,
			    screen_glyph(line->is_open ? GLYPH_UNFOLDED : GLYPH_FOLDED));
	x = screen_text(y, x + 2, width / 2, line->is_branch && !is_chosen ? STYLE_STRONG : style,
			name);
	if (line->attribute->path[line->length])
		return;
	if (strings_find(&drawing->choices->columns, path) >= 0)
		x = screen_text(y, x, 8, style, " (chart)");
	x = (int)max64(x + 1, VALUE_COLUMN);
	top_add_value(&value, path, line->attribute->value);
	screen_text(y, x, width - SINCE_COLUMNS - x, style, buffer_text(&value));
	screen_text(y, width - SINCE_COLUMNS + 1, SINCE_COLUMNS, is_chosen ? style : STYLE_FAINT,
		    screen_clock(line->attribute->since.wall_ns, 3).text);
}

void top_draw_state(const struct drawing *drawing, struct area area)
{
	struct choices *choices = drawing->choices;
	int room = area.height - 1, chosen, first;
	struct lines lines = {0};

	add_lines(drawing, &(size_t){0}, "", 0, &lines);
	chosen = top_scroll(drawing, (int)lines.count, 1);
	if (choices->wants_toggle && lines.count > 0) {
		act_on(choices, &lines.at[chosen]);
		lines.count = 0;
		add_lines(drawing, &(size_t){0}, "", 0, &lines);
	}
	choices->wants_toggle = false;
	first = (int)clamp64(chosen - room / 2, 0, max64((int)lines.count - room, 0));
	screen_print(area.top, 1, area.width, STYLE_FAINT, "%-*svalue", VALUE_COLUMN - 1,
		     "attribute");
	screen_text(area.top, area.width - SINCE_COLUMNS + 1, SINCE_COLUMNS, STYLE_FAINT, "since");
	for (int i = first; i < (int)lines.count && i < first + room; i++)
		draw_line(drawing, &lines.at[i], area.top + 1 + i - first, area.width, i == chosen);
	free(lines.at);
}
