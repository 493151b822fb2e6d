#include "run/progress.h"

#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "control/drive/drive.h"
#include "event/notice.h"
#include "event/schema.h"
#include "mask/mask.h"

#define SAID_BYTES 400
#define REDRAW_NS (100 * MS)
#define PLAIN_LINE_NS (60 * SECOND)
/* A message that can recur is shown this many times for each collector. */
#define REPEATS_TOLD 5

struct collector_progress {
	struct buffer said; /* the end of its output since its last sample on a barrier */
	char *first_said;   /* in this silence, while a different complaint is still to be told */
	int64_t cycle_ns;
	int64_t status;
	bool is_uneven;
	bool has_been_held;
	bool was_silent;
	int told;
};

struct progress {
	const struct config *config;
	const struct collector_specs *specs;
	bool on_terminal;
	bool status_allowed;
	bool failed;
	bool has_told_lock, locked, measuring;
	uint32_t losses_told;
	int64_t began_ns, drawn_ns, plain_ns;
	int64_t period_ns, skew_ns, barriers, total;
	int learned;
	struct collector_progress shown[];
};

struct progress *progress_new(const struct config *config, const struct collector_specs *specs)
{
	struct progress *progress = xcalloc(
		1, sizeof(*progress) + (size_t)specs->count * sizeof(struct collector_progress));
	const char *terminal = getenv("TERM");

	progress->config = config;
	progress->specs = specs;
	progress->on_terminal =
		isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
	progress->status_allowed = !config->is_trial && !specs->has_short_rows;
	progress->skew_ns = NO_DURATION;
	/* A workload may start before the run's first event has come through. */
	progress->began_ns = clock_now_ns();
	return progress;
}

void progress_free(struct progress *progress)
{
	for (int i = 0; i < progress->specs->count; i++) {
		buffer_free(&progress->shown[i].said);
		free(progress->shown[i].first_said);
	}
	free(progress);
}

static void describe_state(const struct progress *progress, struct buffer *line)
{
	if (!progress->period_ns) {
		buffer_printf(line, "learning: %d of %d collectors", progress->learned,
			      progress->specs->count);
		return;
	}
	buffer_add_text(line, progress->config->control.hold == HOLD_NONE ? "watching"
			      : progress->locked                          ? "locked"
			      : progress->measuring                       ? "not locked"
									  : "aligning");
	buffer_printf(line, ", skew %s",
		      progress->skew_ns == NO_DURATION ? "unknown"
						       : units_measured(progress->skew_ns).text);
	if (progress->measuring)
		buffer_printf(line, ", barrier %" PRId64, progress->barriers);
	if (progress->measuring && progress->total < NEVER)
		buffer_printf(line, " of %" PRId64, progress->total);
}

static void draw(struct progress *progress)
{
	AUTO_BUFFER struct buffer line = {0};
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	struct winsize window = {0};

	if (!progress->on_terminal)
		return;
	if (progress->status_allowed && (foreground < 0 || foreground == getpgrp()))
		describe_state(progress, &line);
	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 &&
	    line.size >= window.ws_col)
		buffer_resize(&line, window.ws_col - 1U);
	log_status(buffer_text(&line));
}

void progress_end_status(struct progress *progress)
{
	progress->status_allowed = false;
	draw(progress);
}

/* As one line, for the caller to free. A tool may well repeat its own command line. */
static char *quote_said(struct collector_progress *shown)
{
	AUTO_BUFFER struct buffer line = {0};
	char *rest = shown->said.data;

	for (char *part; (part = strsep(&rest, "\r\n"));)
		if (*text_trim(part))
			buffer_printf(&line, "%s%s",
				      line.size ? " | " : "; it said: ", text_trim(part));
	buffer_resize(&shown->said, 0);
	return mask_line(buffer_text(&line));
}

static bool tell_exit(struct progress *progress, const struct event *event)
{
	const struct collector_spec *spec = &progress->specs->at[event->collector];
	struct collector_progress *shown = &progress->shown[event->collector];
	bool cant_run = event->exit.status == 126 || event->exit.status == 127;
	bool is_default = progress->config->has_default_set;
	bool at_once = !is_default && !progress->period_ns && !shown->has_been_held &&
		       (!spec->restart || cant_run);
	AUTO_FREE char *said = quote_said(shown);
	AUTO_FREE char *status = event->exit.status == NO_STATUS
					 ? xstrdup("")
					 : xasprintf(" with status %" PRId64, event->exit.status);

	if (at_once)
		log_line("%s exited at once%s%s%s", spec->name, status, said,
			 event->exit.status == 0
				 ? "; if it samples once and ends, make it a poll with poll:"
				 : "");
	else if (is_default)
		log_line("%s exited%s%s; the run goes on without it", spec->name, status, said);
	else if (shown->told++ < REPEATS_TOLD)
		log_line("%s exited%s%s%s%s", spec->name, status,
			 event->exit.while_held ? " right after a hold (if it runs a command of "
						  "yours, set scope = leader)"
						: "",
			 said,
			 spec->restart ? "; starting it again"
			 : spec->pid   ? ""
				       : "; restart = yes would start it again");
	return at_once;
}

static void tell_status(struct progress *progress, const struct event *event)
{
	const struct collector_spec *spec = &progress->specs->at[event->collector];
	struct collector_progress *shown = &progress->shown[event->collector];
	int64_t before = shown->status;

	shown->status = event->status.status;
	if (before == STATUS_LIVE && shown->status == STATUS_SILENT &&
	    !spec->first.drive->traits.ends_by_exiting) {
		shown->was_silent = true;
		if (shown->told++ < REPEATS_TOLD)
			log_line("%s has gone silent; its rows are empty until it samples again",
				 spec->name);
	} else if (shown->was_silent && shown->status == STATUS_LIVE) {
		shown->was_silent = false;
		if (shown->told <= REPEATS_TOLD)
			log_line("%s is sampling again", spec->name);
	}
}

static void tell_miss(struct progress *progress, const struct event *event)
{
	const struct collector_spec *spec = &progress->specs->at[event->collector];
	struct collector_progress *shown = &progress->shown[event->collector];
	int64_t reason = event->miss.reason;
	AUTO_FREE char *said = NULL;

	if (!spec->first.drive->traits.ends_by_exiting || shown->status != STATUS_SILENT ||
	    (shown->was_silent && !shown->first_said))
		return;
	said = quote_said(shown);
	if (shown->was_silent && (!*said || strcmp(said, shown->first_said) == 0))
		return;
	free(shown->first_said);
	/* A server may be slow at first, and only then show its real fault. */
	shown->first_said = spec->source && !shown->was_silent ? xstrdup(said) : NULL;
	shown->was_silent = true;
	if (shown->told++ < REPEATS_TOLD)
		log_line("the poll %s %s%s; its rows are empty until it answers", spec->name,
			 reason == MISS_TIMEOUT  ? "timed out"
			 : reason == MISS_FAILED ? "failed"
						 : "wrote nothing",
			 said);
}

static void tell_period(struct progress *progress, const struct event *event)
{
	const struct config *config = progress->config;
	int64_t period_ns = progress->period_ns = event->period.period_ns;

	progress->total = min64(
		config->sync.measure_count ? config->sync.measure_count : NEVER,
		config->sync.measure_ns ? ceil_div(config->sync.measure_ns, period_ns) : NEVER);
	if (config->is_trial || config->has_default_set || progress->specs->has_short_rows ||
	    period_ns == event->period.interval_ns)
		return;
	if (event->collector == NO_COLLECTOR)
		log_line("the period is %s", units_duration(period_ns).text);
	else
		log_line(
			"the period is %s, since %s needs %s%s a sample and a hold can only delay; "
			"--exact would keep %s",
			units_duration(period_ns).text, progress->specs->at[event->collector].name,
			progress->shown[event->collector].is_uneven ? "an estimated worst of " : "",
			units_measured(progress->shown[event->collector].cycle_ns).text,
			units_duration(event->period.interval_ns).text);
}

static void tell_loss(struct progress *progress, const struct event *event)
{
	const char *name = event->collector == NO_COLLECTOR
				   ? "a collector"
				   : progress->specs->at[event->collector].name;
	uint32_t bit = 1U << (event->lost.where & 31);

	if (progress->losses_told & bit)
		return;
	progress->losses_told |= bit;
	if (event->lost.where == LOSS_OUTPUT)
		log_line("%s wrote more than the limit of %d MiB in one sample, or than lockstep "
			 "could take; the rest is dropped, and counted",
			 name, SAMPLE_BYTES_MAX >> 20);
	else if (event->lost.where == LOSS_OBSERVER)
		log_line("some of %s's reads or writes could not be timed; they are counted", name);
	else
		log_line("the %s queue is full; what it drops is counted",
			 event_label(loss_labels, event->lost.where));
}

static void note_barrier(struct progress *progress, const struct event *event)
{
	AUTO_BUFFER struct buffer line = {0};

	progress->skew_ns = event->barrier.skew_ns;
	progress->barriers += event->barrier.measured;
	if (progress->on_terminal || !progress->status_allowed ||
	    event->time_ns - progress->plain_ns < PLAIN_LINE_NS)
		return;
	progress->plain_ns = event->time_ns;
	describe_state(progress, &line);
	log_line("%s", line.data);
}

static void note_output(struct collector_progress *shown, const struct event *event)
{
	for (size_t i = 0; i < event->size; i++)
		if (event->data[i])
			buffer_add(&shown->said, &event->data[i], 1);
	/* Of a usage message, the start says what was wrong; of anything later, the end does. */
	if (shown->said.size > SAID_BYTES && shown->cycle_ns == 0)
		buffer_resize(&shown->said, SAID_BYTES);
	else if (shown->said.size > SAID_BYTES)
		buffer_consume(&shown->said, shown->said.size - SAID_BYTES);
}

/* Scripts wait for the lock before they start a load of their own. */
static void tell_lock(struct progress *progress, int64_t time_ns)
{
	const struct config *config = progress->config;

	if (!progress->has_told_lock && !config->is_trial &&
	    (!config->has_default_set || config->workload.count == 0))
		log_line("locked after %s", units_measured(time_ns - progress->began_ns).text);
	progress->has_told_lock = true;
}

void progress_yield_to_workload(struct progress *progress)
{
	/* Quick sources are aligned from the start, and their lock is known only at a later
	 * barrier. */
	if (progress->specs->has_short_rows)
		tell_lock(progress, clock_now_ns());
	progress_end_status(progress);
}

static void show(struct progress *progress, const struct event *event)
{
	struct collector_progress *shown = &progress->shown[max64(event->collector, 0)];

	switch (event->type) {
	case EVENT_RUN:
		progress->began_ns = progress->plain_ns = event->time_ns;
		break;
	case EVENT_CLOCK:
		if (event->clock.step_ns != 0)
			log_line("the wall clock was stepped by %s; the barriers follow it",
				 units_measured(event->clock.step_ns).text);
		break;
	case EVENT_OUTPUT:
		note_output(shown, event);
		break;
	case EVENT_SAMPLE:
		if (event->sample.role == ROLE_BARRIER ||
		    (event->sample.role == ROLE_PASSIVE && progress->period_ns))
			buffer_resize(&shown->said, 0);
		break;
	case EVENT_HOLD:
		shown->has_been_held = true;
		break;
	case EVENT_LEARNED:
		progress->learned += shown->cycle_ns == 0;
		shown->cycle_ns = event->learned.longest_ns;
		shown->is_uneven = event->learned.longest_ns > event->learned.cycle_ns * 101 / 100;
		break;
	case EVENT_EXIT:
		progress->failed = tell_exit(progress, event);
		break;
	case EVENT_STATUS:
		tell_status(progress, event);
		break;
	case EVENT_MISS:
		tell_miss(progress, event);
		break;
	case EVENT_PERIOD:
		tell_period(progress, event);
		break;
	case EVENT_LOCK:
		if (event->lock.locked)
			tell_lock(progress, event->time_ns);
		progress->locked = event->lock.locked;
		break;
	case EVENT_MEASURE:
		progress->measuring = true;
		break;
	case EVENT_BARRIER:
		note_barrier(progress, event);
		break;
	case EVENT_LOST:
		tell_loss(progress, event);
		break;
	case EVENT_NOTICE:
		/* Before there is a period, the exit that follows says it better. */
		if (event->notice.code == NOTICE_ALL_ENDED && !progress->period_ns)
			break;
		if ((event->notice.code != NOTICE_HOLD_FAILED &&
		     event->notice.code != NOTICE_SHARE_FAILED) ||
		    shown->told++ < REPEATS_TOLD)
			log_line("%s", event->text);
		break;
	default:
		break;
	}
}

bool progress_show(struct progress *progress, const struct event *event)
{
	bool changes_line = event->type == EVENT_RUN || event->type == EVENT_LEARNED ||
			    event->type == EVENT_PERIOD;

	if (progress->failed)
		return false;
	show(progress, event);
	if (changes_line ||
	    (event->type == EVENT_BARRIER && event->time_ns - progress->drawn_ns >= REDRAW_NS)) {
		progress->drawn_ns = event->time_ns;
		draw(progress);
	}
	return progress->failed;
}
