#include "view/top/screen.h"

#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <string.h>
#include <wchar.h>

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"

#define ESCAPE_DELAY_MS 25

static bool has_utf8;
static bool has_colour;
static SCREEN *screen;
static int clip_row = INT16_MAX;

int screen_open(void)
{
	static const short colours[] = {
		[STYLE_GOOD] = COLOR_GREEN, [STYLE_WARNING] = COLOR_YELLOW, [STYLE_BAD] = COLOR_RED,
		[STYLE_DATA] = COLOR_CYAN,  [STYLE_MARK] = COLOR_MAGENTA,
	};
	const char *refusal = getenv("NO_COLOR"), *type = getenv("TERM");

	/* Only the character set: numbers are still read and written as everywhere else. */
	setlocale(LC_CTYPE, "");
	has_utf8 = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
	screen = newterm(NULL, stdout, stdin);
	if (!screen || !tigetstr("cup")) {
		screen_close();
		return log_fail(-ENOTTY,
				"can't draw on a terminal of type '%s'; set TERM, to xterm for one",
				type ? type : "");
	}
	has_colour = has_colors() && !(refusal && *refusal) && start_color() == OK &&
		     use_default_colors() == OK;
	for (short style = STYLE_GOOD; has_colour && style <= STYLE_MARK; style++)
		init_pair(style, colours[style], -1);
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	return 0;
}

void screen_close(void)
{
	if (!screen)
		return;
	endwin();
	delscreen(screen);
	screen = NULL;
}

void screen_clip(int y)
{
	clip_row = y;
}

const char *screen_glyph(enum glyph glyph)
{
	static const char *const glyphs[][2] = {
		[GLYPH_LIGHT_ON] = {"*", "●"},  [GLYPH_LIGHT_HALF] = {"?", "◐"},
		[GLYPH_LIGHT_OFF] = {"x", "○"}, [GLYPH_LINE] = {"-", "─"},
		[GLYPH_CROSS] = {"+", "┼"},     [GLYPH_AXIS] = {"|", "│"},
		[GLYPH_NEEDLE] = {"O", "◆"},    [GLYPH_RUNNING] = {"-", "─"},
		[GLYPH_HELD] = {"=", "▒"},      [GLYPH_SAMPLING] = {"#", "█"},
		[GLYPH_DOT] = {".", "·"},       [GLYPH_SPAN] = {"=", "━"},
		[GLYPH_FOLDED] = {"+", "▸"},    [GLYPH_UNFOLDED] = {"-", "▾"},
	};

	return glyphs[glyph][has_utf8];
}

const char *screen_eighths(int eighths)
{
	static const char *const cells[][8] = {{"_", "_", ".", ".", ":", ":", "#", "#"},
					       {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};

	return cells[has_utf8][eighths - 1];
}

static void take_up(enum style style)
{
	if (style == STYLE_FAINT || style == STYLE_STRONG || style == STYLE_CHOSEN)
		attrset(style == STYLE_FAINT ? A_DIM : style == STYLE_STRONG ? A_BOLD : A_REVERSE);
	else
		attrset(has_colour           ? COLOR_PAIR((int)style)
			: style == STYLE_BAD ? A_BOLD
					     : A_NORMAL);
}

int screen_text(int y, int x, int width, enum style style, const char *text)
{
	int end = x + width < COLS ? x + width : COLS;
	AUTO_BUFFER struct buffer safe = {0};
	const char *at;

	/* Enough for any screen, where a collector's output may be a megabyte. */
	text_add_printable(&safe, text, strnlen(text, 4 * (size_t)COLS + 4));
	take_up(style);
	for (at = buffer_text(&safe); *at && x >= 0 && y < clip_row;) {
		wchar_t wide = 0;
		size_t size = mbrtowc(&wide, at, strnlen(at, 4), &(mbstate_t){0});
		/* A zero-width character could join, hide or reverse its neighbours. */
		int columns = size <= 4 ? wcwidth(wide) : 0;

		if (x + (columns > 0 ? columns : 1) > end)
			break;
		mvaddnstr(y, x, columns > 0 ? at : "?", columns > 0 ? (int)size : 1);
		x += columns > 0 ? columns : 1;
		at += size <= 4 ? size : 1;
	}
	return x;
}

int screen_print(int y, int x, int width, enum style style, const char *format, ...)
{
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return screen_text(y, x, width, style, text);
}

void screen_fill(int y, int x, int width, enum style style, const char *glyph)
{
	take_up(style);
	for (int i = 0; i < width && x + i < COLS && y < clip_row; i++)
		mvaddstr(y, x + i, glyph);
}

struct shown screen_number(double value)
{
	static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
	size_t i = 0;
	struct shown shown;

	for (; i + 1 < COUNT_OF(prefixes) && fabs(value) >= (i ? 999.5 : 9999.5); i++)
		value /= 1000;
	snprintf(shown.text, sizeof(shown.text), "%.*g%s", fabs(value) >= 999.5 ? 4 : 3, value,
		 prefixes[i]);
	return shown;
}

struct shown screen_clock(int64_t wall_ns, int decimals)
{
	struct shown instant = units_instant(wall_ns), shown;
	const char *day_end = strchr(instant.text, 'T');

	snprintf(shown.text, sizeof(shown.text), "%.*s", 9 + decimals, day_end ? day_end + 1 : "");
	return shown;
}
