#include "run/trials/pace.h"

#include <inttypes.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "base/units.h"

#define BAR_WIDTH 20

struct case_pace *pace_of(struct pace *pace, const struct planned_trial *trial)
{
	return ARRAY_REACH(pace->cases, (size_t)(trial->of - pace->trials->cases.at));
}

/* 0 unless standard error is a terminal, and lockstep is in its foreground. */
static int terminal_width(void)
{
	const char *kind = getenv("TERM");
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	struct winsize window;

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) < 0 || (kind && strcmp(kind, "dumb") == 0) ||
	    (foreground >= 0 && foreground != getpgrp()))
		return 0;
	return window.ws_col ?: 80;
}

/* A case that has not run yet is taken to be like the latest. */
static int64_t find_ms_left(const struct pace *pace)
{
	int64_t left_ms = 0;

	ARRAY_EACH (each, pace->cases)
		left_ms += (each->timed ? each->spent_ns / each->timed : pace->latest_ns) / MS *
			   each->left;
	return pace->total ? left_ms
			   : max64(left_ms, (pace->trials->budget_ns - pace->spent_ns) / MS);
}

static void add_time_left(const struct pace *pace, struct buffer *line)
{
	const char *how = pace->total ? "about" : "up to";
	int64_t left_s = ceil_div(find_ms_left(pace), 1000);

	if (left_s >= 2 * 3600)
		buffer_printf(line, "; %s %.1f h left", how, (double)left_s / 3600);
	else if (left_s >= 2 * 60)
		buffer_printf(line, "; %s %" PRId64 " min left", how, (left_s + 30) / 60);
	else if (left_s > 0)
		buffer_printf(line, "; %s %" PRId64 " s left", how, left_s);
}

static void add_trial(const struct pace *pace, const struct planned_trial *trial, const char *place,
		      struct buffer *line)
{
	if (trial->number == 0) {
		buffer_printf(line, "warm-up: %s", trial->of->name);
		return;
	}
	buffer_printf(line, "trial %" PRId64, pace->finished + 1);
	if (pace->total)
		buffer_printf(line, " of %" PRId64, pace->total);
	buffer_printf(line, ": %s", place);
}

/*
 * The bar fills its line, and the cursor stays in the last column. Whatever a trial prints then
 * wraps to the next line, and a carriage return still leads back to the bar.
 */
void pace_begin_trial(struct pace *pace, const struct planned_trial *trial, const char *place)
{
	int64_t spent_ms = pace->spent_ns / MS;
	int64_t filled = pace->latest_ns
				 ? BAR_WIDTH * spent_ms / max64(spent_ms + find_ms_left(pace), 1)
				 : 0;
	AUTO_BUFFER struct buffer line = {0}, out = {0};
	int width = terminal_width();

	if (width == 0)
		return;
	buffer_add_text(&line, "[");
	for (int i = 0; i < BAR_WIDTH; i++)
		buffer_add_text(&line, i < filled ? "#" : "-");
	buffer_add_text(&line, "] ");
	add_trial(pace, trial, place, &line);
	add_time_left(pace, &line);
	buffer_printf(&out, "\r%-*.*s", width, width, line.data);
	file_write_all(STDERR_FILENO, out.data, out.size);
	pace->has_bar = true;
}

void pace_erase_bar(struct pace *pace)
{
	if (pace->has_bar && terminal_width() > 0)
		file_write_all(STDERR_FILENO, "\r\033[K", 4);
	pace->has_bar = false;
}

void pace_end_trial(struct pace *pace, const struct planned_trial *trial, const char *place,
		    const struct trial_outcome *outcome, int64_t took_ns)
{
	struct case_pace *own = pace_of(pace, trial);
	AUTO_BUFFER struct buffer line = {0};

	*own = (struct case_pace){own->spent_ns + took_ns, own->timed + 1, own->left - 1};
	add_trial(pace, trial, place, &line);
	pace->finished += trial->number > 0;
	pace->spent_ns += took_ns;
	pace->latest_ns = took_ns;
	if (outcome->state == TRIAL_PASSED && pace->has_bar)
		return;
	if (outcome->ran_out)
		buffer_add_text(&line, " failed: it had not finished when -d or -n ran out");
	else if (outcome->state == TRIAL_FAILED)
		buffer_printf(&line, " failed with status %" PRId64, outcome->status);
	else
		buffer_printf(&line, " took %.3f s", (double)outcome->wall_ns / SECOND);
	add_time_left(pace, &line);
	pace_erase_bar(pace);
	log_line("%s", line.data);
}
