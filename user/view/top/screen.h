/* Drawing for `top`: clipped and harmless text, and glyphs that need neither colour nor UTF-8. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/units.h"

enum style {
	STYLE_PLAIN,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD,
	STYLE_DATA,
	STYLE_MARK,
	STYLE_FAINT,
	STYLE_STRONG,
	STYLE_CHOSEN,
};

enum glyph {
	GLYPH_LIGHT_ON,
	GLYPH_LIGHT_HALF,
	GLYPH_LIGHT_OFF,
	GLYPH_LINE,
	GLYPH_CROSS,
	GLYPH_AXIS,
	GLYPH_NEEDLE,
	GLYPH_RUNNING,
	GLYPH_HELD,
	GLYPH_SAMPLING,
	GLYPH_DOT,
	GLYPH_SPAN,
	GLYPH_FOLDED,
	GLYPH_UNFOLDED,
};

/* Rows of the screen, in its whole width. */
struct area {
	int top;
	int height;
	int width;
};

/* Takes over the terminal. Logs why it fails. */
int screen_open(void);
void screen_close(void);
/* Nothing is drawn from this row down. */
void screen_clip(int y);
const char *screen_glyph(enum glyph glyph);
/* A cell of a bar, filled from the bottom by 1 to 8 eighths. */
const char *screen_eighths(int eighths);
/* Writes any text in at most `width` columns, and returns the column after it. */
int screen_text(int y, int x, int width, enum style style, const char *text);
int screen_print(int y, int x, int width, enum style style, const char *format, ...)
	__attribute__((format(printf, 5, 6)));
void screen_fill(int y, int x, int width, enum style style, const char *glyph);
/* A number in few characters: 12.3k. */
struct shown screen_number(double value);
/* The time of day in UTC, with 3 or 6 decimals. */
struct shown screen_clock(int64_t wall_ns, int decimals);
