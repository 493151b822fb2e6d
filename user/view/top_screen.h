/* Drawing for `top`: text that is clipped and harmless, and signs that need neither colour nor
 * UTF-8. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/units.h"

enum ink {
	INK_PLAIN,
	INK_GOOD,
	INK_WARNING,
	INK_BAD,
	INK_DATA,
	INK_MARK,
	INK_FAINT,
	INK_STRONG,
	INK_CHOSEN,
};

enum sign {
	SIGN_LIGHT_ON,
	SIGN_LIGHT_HALF,
	SIGN_LIGHT_OFF,
	SIGN_LINE,
	SIGN_CROSS,
	SIGN_AXIS,
	SIGN_NEEDLE,
	SIGN_RUNNING,
	SIGN_HELD,
	SIGN_SAMPLING,
	SIGN_DOT,
	SIGN_SPAN,
	SIGN_FOLDED,
	SIGN_UNFOLDED,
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
const char *screen_sign(enum sign sign);
/* A cell of a bar, filled from the bottom by 1 to 8 eighths. */
const char *screen_eighths(int eighths);
/* Writes any text in at most `width` columns, and returns the column after it. */
int screen_text(int y, int x, int width, enum ink ink, const char *text);
int screen_print(int y, int x, int width, enum ink ink, const char *format, ...)
	__attribute__((format(printf, 5, 6)));
void screen_fill(int y, int x, int width, enum ink ink, const char *sign);
/* A number in few characters: 12.3k. */
struct shown screen_number(double value);
/* The time of day in UTC, with 3 or 6 decimals. */
struct shown screen_clock(int64_t wall_ns, int decimals);
