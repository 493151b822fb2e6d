#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cli/command.h"
#include "event/filter.h"
#include "net/hub.h"
#include "source/source.h"

struct settings {
	struct source_options source;
	bool json;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec options[] = {
	{"follow", 'f', OPTION_SWITCH, NULL, FIELD(source.follow),
	 .help = "go on with a live run's events until it ends"},
	{"filter", 0, OPTION_TEXT, "EXPR", FIELD(source.filter),
	 .help = "only the events for which the expression is true"},
	{"depth", 0, OPTION_INTEGER, "N", FIELD(source.depth),
	 .help = "skip a live run's past, and let it drop what is more than N events behind",
	 .least = 1, .most = DEPTH_MAX},
	{"json", 0, OPTION_SWITCH, NULL, FIELD(json), .help = "one JSON object a line"},
	{"key", 0, OPTION_TEXT, "FILE", FIELD(source.key), .help = "the key of a tcp:// source"},
	{0},
};

static const struct option_spec *const tables[] = {options, NULL};

static void print_event(struct event_view *view, bool as_json)
{
	AUTO_BUFFER struct buffer line = {0};

	if (as_json) {
		json_auto_t *json = event_view_json(view);
		AUTO_FREE char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15));

		puts(text ? text : "{}");
	} else {
		event_view_print(view, &line);
		puts(line.data);
	}
}

static int print_events(struct source *source, const struct expr *filter, bool as_json)
{
	struct event_view *view = event_view_new();
	struct event event;
	int got;

	while ((got = source_await(source, &event, stdout)) > SOURCE_END && !ferror(stdout)) {
		bool is_own_loss = event.type == EVENT_LOST && event.lost.where == LOSS_SUBSCRIBER;
		if (is_own_loss)
			log_line("this reader was too slow, and missed %" PRId64
				 " events; raise --depth or narrow --filter",
				 event.lost.events);
		event_view_show(view, &event);
		if (is_own_loss || event_filter_matches(filter, view))
			print_event(view, as_json);
	}
	event_view_free(view);
	return got < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int read_events(const char *where, const struct settings *settings)
{
	AUTO_BUFFER struct buffer why = {0};
	struct expr *filter = NULL;
	int status = EXIT_FAILURE;
	struct source *source;

	if (settings->source.filter &&
	    event_filter_parse(settings->source.filter, &filter, &why) < 0)
		return log_fail(EXIT_USAGE, "--filter: %s", why.data);
	if (source_open_with(where, &settings->source, &source) == 0) {
		status = print_events(source, filter, settings->json);
		source_close(source);
	}
	expr_free(filter);
	return status;
}

static int events(const struct arguments *arguments)
{
	struct settings settings = {0};
	int status;

	options_init(tables, &settings);
	status = arguments_apply(arguments, &settings);
	settings.source.skip_past = settings.source.depth > 0;
	status = status < 0 ? EXIT_USAGE : read_events(arguments->operands.items[0], &settings);
	options_free(tables, &settings);
	return status;
}

static const struct command command = {
	.name = "events",
	.order = 60,
	.usage = "SOURCE [--follow] [--filter EXPR] [--depth N] [--json]",
	.summary = "print a run's events, stored or live",
	.description = "Prints one event a line. A SOURCE is a run directory, or tcp://HOST:PORT "
		       "for a run that has --listen.",
	.examples = "lockstep events build1 --filter 'type == \"barrier\" && skew_ns > 1ms'\n"
		    "lockstep events tcp://node7:7411 --key cluster.key --follow --json",
	.options = tables,
	.operands_least = 1,
	.operands_most = 1,
	.main = events,
};
COMMAND(command);
