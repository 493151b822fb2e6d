/* What the keys of `top` do, and the line that the user types at its bottom. */
#pragma once

#include "view/top/frame.h"

enum prompt {
	PROMPT_NONE,
	PROMPT_FILTER,
	PROMPT_TRIGGER,
	PROMPT_COLUMNS,
	PROMPT_TIME,
	PROMPTS
};

/* Open the monitor, and leave the rest zero. */
struct session {
	struct monitor monitor;
	struct choices choices;
	enum view view_before_help;
	enum prompt prompt;
	struct buffer typed;
	struct buffer answers[PROMPTS]; /* those in force */
	struct buffer message;          /* until the next key */
	bool is_over;
};

void session_free(struct session *session);
/* As if the user had typed it. On failure, returns -EINVAL with the reason in `message`. */
int session_answer(struct session *session, enum prompt prompt, const char *text);
/* Takes a key from getch(). */
void session_press(struct session *session, int key);
void session_draw(struct session *session);
