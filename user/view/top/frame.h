/* The whole screen of `top`: the lines above and below, and the view between them. */
#pragma once

#include "view/top/views.h"

#define TOP_COLUMNS_LEAST 40
#define TOP_ROWS_LEAST 12

/* What the last lines say. Any may be "". */
struct footer {
	const char *filter;
	const char *trigger;
	const char *message;
	const char *prompt;
	const char *typed;
};

void top_draw(const struct monitor *monitor, struct choices *choices, const struct footer *footer);
