#include "view/top/keys.h"

#include <curses.h>
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "event/filter.h"

#define ESCAPE 27
#define DELETE 127
#define CONTROL(letter) ((letter)&0x1f)
#define ZOOM_OUT_MOST (-8)
#define ZOOM_IN_MOST 14
#define SCROLL_MOST 100000
#define MANY 10

static const char *const prompts[PROMPTS] = {"", "filter: ", "trigger: ", "columns: ", "go to: "};

void session_free(struct session *session)
{
	monitor_close(&session->monitor);
	strings_free(&session->choices.columns);
	strings_free(&session->choices.charted);
	strings_free(&session->choices.toggled);
	expr_free(session->choices.filter);
	for (size_t i = 0; i < PROMPTS; i++)
		buffer_free(&session->answers[i]);
	buffer_free(&session->typed);
	buffer_free(&session->message);
}

static int set_filter(struct session *session, const char *text)
{
	struct expr *filter = NULL;

	if (*text && event_filter_parse(text, &filter, &session->message) < 0)
		return -EINVAL;
	expr_free(session->choices.filter);
	session->choices.filter = filter;
	session->choices.scroll[VIEW_EVENTS] = 0;
	return 0;
}

static void set_columns(struct choices *choices, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);

	strings_free(&choices->columns);
	strings_free(&choices->charted);
	for (char *rest = copy, *glob; (glob = strsep(&rest, ","));)
		if (*(glob = text_trim(glob)))
			strings_add(&choices->columns, glob);
}

static int go_to(struct session *session, const char *text)
{
	struct monitor *monitor = &session->monitor;
	struct bound bound;
	struct when when;

	if (!*text)
		return 0;
	if (bound_parse(text, &bound) < 0 ||
	    !grid_last_of(&model_context(monitor->model)->grid, bound, &when)) {
		buffer_add_text(&session->message,
				"give a time such as 2026-01-31T14:05:00Z or, once there is a "
				"first row, a duration such as 90s");
		return -EINVAL;
	}
	if (!monitor_go_to(monitor, when))
		buffer_add_text(&session->message,
				"that time is not among those kept; this is the nearest");
	return 0;
}

int session_answer(struct session *session, enum prompt prompt, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	int error = 0;

	text = text_trim(copy);
	if (prompt == PROMPT_TIME)
		return go_to(session, text);
	if (prompt == PROMPT_FILTER)
		error = set_filter(session, text);
	else if (prompt == PROMPT_TRIGGER)
		error = monitor_set_trigger(&session->monitor, text, &session->message);
	else
		set_columns(&session->choices, text);
	if (error == 0) {
		buffer_resize(&session->answers[prompt], 0);
		buffer_add_text(&session->answers[prompt], text);
	}
	return error;
}

static void ask(struct session *session, enum prompt prompt)
{
	const struct strings *columns = &session->choices.columns;

	session->prompt = prompt;
	buffer_resize(&session->typed, 0);
	if (prompt != PROMPT_COLUMNS)
		buffer_add_text(&session->typed, buffer_text(&session->answers[prompt]));
	for (size_t i = 0; prompt == PROMPT_COLUMNS && i < columns->count; i++)
		buffer_printf(&session->typed, "%s%s", i ? "," : "", columns->items[i]);
	if (prompt == PROMPT_FILTER || prompt == PROMPT_COLUMNS)
		session->choices.view = prompt == PROMPT_FILTER ? VIEW_EVENTS : VIEW_CHARTS;
}

static void type(struct session *session, int key)
{
	struct buffer *typed = &session->typed;
	size_t size = typed->size;

	if (key == ESCAPE) {
		session->prompt = PROMPT_NONE;
	} else if (key == '\n' || key == KEY_ENTER) {
		if (session_answer(session, session->prompt, buffer_text(typed)) == 0)
			session->prompt = PROMPT_NONE;
	} else if (key == KEY_BACKSPACE || key == DELETE || key == CONTROL('h')) {
		while (size > 0 && (typed->data[--size] & 0xc0) == 0x80)
			;
		buffer_resize(typed, size);
	} else if (key == CONTROL('u')) {
		buffer_resize(typed, 0);
	} else if (key >= ' ' && key <= UINT8_MAX && size < EXPR_LENGTH_MAX) {
		buffer_add(typed, &(char){(char)key}, 1);
	}
}

static void move_in_time(struct session *session, int key)
{
	struct monitor *monitor = &session->monitor;

	if (key == KEY_LEFT || key == KEY_RIGHT)
		monitor_step(monitor, key == KEY_LEFT ? -1 : 1);
	else if (key == '<' || key == '>')
		monitor_step(monitor, key == '<' ? -MANY : MANY);
	else if (key == KEY_HOME)
		monitor_pin(monitor, 0);
	else if (key == ' ' && monitor->pinned_ns == NEVER)
		monitor_pin(monitor, NEVER);
	else if (key == ' ' || key == 'l' || key == KEY_END)
		monitor_unpin(monitor);
	else if (key == 'n')
		session_answer(session, PROMPT_TRIGGER,
			       buffer_text(&session->answers[PROMPT_TRIGGER]));
	else
		return;
	session->choices.scroll[VIEW_EVENTS] = 0;
}

static void move_in_view(struct choices *choices, int key)
{
	int *scroll = &choices->scroll[choices->view];
	int lines = (key == KEY_DOWN) - (key == KEY_UP) +
		    MANY * ((key == KEY_NPAGE) - (key == KEY_PPAGE));
	int zoom = choices->zoom + (key == '+' || key == '=') - (key == '-');

	*scroll = (int)clamp64(*scroll + lines, -SCROLL_MOST, SCROLL_MOST);
	choices->zoom = key == '0' ? 0 : (int)clamp64(zoom, ZOOM_OUT_MOST, ZOOM_IN_MOST);
	choices->wants_toggle |= choices->view == VIEW_STATE && (key == '\n' || key == KEY_ENTER);
}

static void choose_view(struct session *session, int key)
{
	enum view *view = &session->choices.view;

	if (key >= '1' && key < '1' + VIEW_HELP) {
		*view = (enum view)(key - '1');
	} else if (key == '\t' || key == KEY_BTAB) {
		*view = (*view + (key == '\t' ? 1 : VIEW_HELP - 1)) % VIEW_HELP;
	} else if (*view == VIEW_HELP && (key == '?' || key == 'h' || key == ESCAPE)) {
		*view = session->view_before_help;
	} else if (key == '?' || key == 'h') {
		session->view_before_help = *view;
		*view = VIEW_HELP;
	}
}

void session_press(struct session *session, int key)
{
	if (key == KEY_RESIZE)
		return;
	buffer_resize(&session->message, 0);
	if (session->prompt != PROMPT_NONE) {
		type(session, key);
	} else if (key == '/' || key == 't') {
		ask(session, key == '/' ? PROMPT_FILTER : PROMPT_TRIGGER);
	} else if (key == 'c' || key == 'g') {
		ask(session, key == 'c' ? PROMPT_COLUMNS : PROMPT_TIME);
	} else {
		session->is_over |= key == 'q';
		choose_view(session, key);
		move_in_time(session, key);
		move_in_view(&session->choices, key);
	}
}

void session_draw(struct session *session)
{
	const struct monitor *monitor = &session->monitor;
	const char *unknown = formula_unknown_column(monitor->trigger);
	AUTO_FREE char *doubt =
		unknown ? xasprintf("no row has had the trigger's column %s", unknown) : NULL;

	top_draw(monitor, &session->choices,
		 &(struct footer){
			 .filter = buffer_text(&session->answers[PROMPT_FILTER]),
			 .trigger = buffer_text(&session->answers[PROMPT_TRIGGER]),
			 .message = session->message.size || !doubt ? buffer_text(&session->message)
								    : doubt,
			 .prompt = prompts[session->prompt],
			 .typed = buffer_text(&session->typed),
		 });
}
