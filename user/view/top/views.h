/* The views of `top`. Each draws the instant that the monitor shows. */
#pragma once

#include "base/strings.h"
#include "view/top/monitor.h"
#include "view/top/screen.h"

enum view {
	VIEW_COLLECTORS,
	VIEW_CHARTS,
	VIEW_TIMELINE,
	VIEW_EVENTS,
	VIEW_STATE,
	VIEW_HELP,
	VIEWS
};

/* What the user has chosen. A view brings its own part back within bounds as it draws. */
struct choices {
	enum view view;
	int scroll[VIEWS];      /* in the state, the line that is chosen */
	int zoom;               /* each step halves the time across a view */
	struct strings columns; /* globs */
	struct strings charted; /* the paths that they have matched so far */
	struct expr *filter;
	struct strings toggled; /* the branches of the state that are not as they start */
	bool wants_toggle;      /* of the chosen line in the state */
};

struct drawing {
	const struct monitor *monitor;
	struct choices *choices;
	const struct attributes *state;
	int64_t time_ns;
	int64_t wall_ns;
	int64_t period_ns; /* a second while it is not known */
	struct strings collectors;
};

typedef void view_painter(const struct drawing *drawing, struct area area);

view_painter top_draw_collectors, top_draw_charts, top_draw_timeline, top_draw_events,
	top_draw_state, top_draw_help;

/* A chart of one attribute up to the instant, under its title. */
void top_draw_chart(const struct drawing *drawing, struct area area, const char *path,
		    const char *title);
/* A value as it is shown: a path that ends in _ns has a duration. */
void top_add_value(struct buffer *out, const char *path, struct value value);
/* Brings a view's scroll within a list of `count`, of which `room` fit, and returns it. */
int top_scroll(const struct drawing *drawing, int count, int room);
