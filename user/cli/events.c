#include <inttypes.h>

#include "base/log.h"
#include "base/memory.h"
#include "cli/command.h"
#include "event/filter.h"
#include "event/spans.h"
#include "net/serve/subscribers.h"
#include "read/index/time_index.h"

struct settings {
	struct source_options source;
	char *from;
	char *to;
	bool json;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec options[] = {
	{"follow", 'f', OPTION_SWITCH, NULL, FIELD(source.follow),
	 .help = "after what is stored, go on with a live run until it ends"},
	{"filter", 0, OPTION_TEXT, "EXPR", FIELD(source.filter),
	 .help = "only the events for which the expression is true"},
	{"from", 0, OPTION_TEXT, "T", FIELD(from),
	 .help = "start at a time in ISO 8601, or a duration from the first row, with the marks of "
		 "the phases that are open then"},
	{"to", 0, OPTION_TEXT, "T", FIELD(to), .help = "end at this time"},
	{"depth", 0, OPTION_INTEGER, "N", FIELD(source.depth),
	 .help = "skip a live run's past, and drop events if this reader falls more than N behind",
	 .least = 1, .most = DEPTH_MAX},
	{"json", 0, OPTION_SWITCH, NULL, FIELD(json), .help = "one JSON object a line"},
	{"key", 0, OPTION_TEXT, "FILE", FIELD(source.key), .help = "the key of a tcp:// source"},
	{0},
};

static const struct option_spec *const tables[] = {options, NULL};

struct listing {
	struct expr *filter;
	bool as_json;
	struct bound from, to;
	struct event_view *view;
	struct grid grid;
	bool has_begun;
	struct spans spans; /* until the range has begun */
};

static void print_event(struct listing *listing, const struct event *event)
{
	bool is_own_loss = event->type == EVENT_LOST && event->lost.where == LOSS_SUBSCRIBER;
	AUTO_BUFFER struct buffer line = {0};

	if (is_own_loss)
		log_line("this reader was too slow, and missed %" PRId64
			 " events; raise --depth or narrow --filter",
			 event->lost.events);
	if (event->type == EVENT_LOST && event->lost.where == LOSS_READER)
		log_line("left out an event that is too far out of order");
	event_view_show(listing->view, event);
	if (!is_own_loss && !event_filter_matches(listing->filter, listing->view))
		return;
	if (listing->as_json) {
		json_auto_t *json = event_view_json(listing->view);
		AUTO_FREE char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15));

		puts(text ? text : "{}");
	} else {
		event_view_print(listing->view, &line);
		puts(line.data);
	}
}

/* Returns false once the range is over. */
static bool take_event(struct listing *listing, const struct event *event)
{
	struct when before, last;

	grid_feed(&listing->grid, event);
	if (!listing->has_begun && grid_before(&listing->grid, listing->from, &before) &&
	    moment_is_after(moment_of(event), before)) {
		ARRAY_EACH (span, listing->spans.all)
			print_event(listing, span->begin);
		listing->has_begun = true;
	}
	if (grid_last_of(&listing->grid, listing->to, &last) &&
	    moment_is_after(moment_of(event), last))
		return false;
	if (listing->has_begun) {
		print_event(listing, event);
	} else {
		spans_feed(&listing->spans, event);
		event_view_show(listing->view, event);
	}
	return true;
}

static int list_events(struct listing *listing, struct source *source)
{
	struct event event;
	int got;

	listing->view = event_view_new();
	while ((got = source_await(source, &event, stdout)) == SOURCE_EVENT && !ferror(stdout) &&
	       take_event(listing, &event))
		;
	if (!listing->has_begun && listing->from.kind != BOUND_NONE && got >= 0)
		log_line(listing->from.kind == BOUND_ELAPSED && !listing->grid.has_origin
				 ? "the run has no row for --from to count from; give it a time"
				 : "no event lies at or after --from");
	spans_free(&listing->spans);
	event_view_free(listing->view);
	return got < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int read_events(const struct arguments *arguments)
{
	const struct settings *settings = arguments->settings;
	const char *where = arguments->operands.items[0];
	struct listing listing = {.as_json = settings->json};
	struct source_options source_options = settings->source;
	AUTO_BUFFER struct buffer why = {0};
	AUTO_SEEK_POINT struct seek_point seek = {0};
	int status = EXIT_FAILURE;
	struct source *source;

	if (bound_read_range(settings->from, settings->to, &listing.from, &listing.to) < 0)
		return EXIT_USAGE;
	if (source_options.filter &&
	    event_filter_parse(source_options.filter, &listing.filter, &why) < 0)
		return log_fail(EXIT_USAGE, "--filter: %s", why.data);
	/* Finding the range takes events that the filter may not pass. */
	if (settings->from || settings->to)
		source_options.filter = NULL;
	source_options.skip_past = source_options.depth > 0;
	time_index_find(&seek, where, listing.from, SEEK_EVENTS, &source_options);
	listing.grid = seek.grid;
	if (source_open_with(where, &source_options, &source) == 0) {
		if (source_options.follow)
			source_stop_on_signals();
		status = list_events(&listing, source);
		source_close(source);
	}
	expr_free(listing.filter);
	return status;
}

static const struct command command = {
	.name = "events",
	.order = 60,
	.usage = "SOURCE [--follow] [--filter EXPR] [--from T] [--to T] [--json]",
	.summary = "print a run's events, stored or live",
	.description = "Prints one event a line. A SOURCE is a run directory, or tcp://HOST:PORT "
		       "for a run that has --listen.",
	.examples = "lockstep events build1 --filter 'type == \"barrier\" && skew_ns > 1ms'\n"
		    "lockstep events build1 --from 90s --to 92s\n"
		    "lockstep events tcp://node7:7411 --key cluster.key --follow --json",
	.options = tables,
	.settings_size = sizeof(struct settings),
	.operands_least = 1,
	.operands_most = 1,
	.main = read_events,
};
COMMAND(command);
