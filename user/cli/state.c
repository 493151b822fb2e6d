#include <errno.h>

#include "base/log.h"
#include "base/units.h"
#include "cli/command.h"
#include "read/source/source.h"
#include "read/state/listing.h"
#include "read/state/source_history.h"

struct settings {
	char *at;
	char *from;
	char *to;
	struct strings rules;
	bool follow;
	bool json;
	bool show_rules;
	char *key;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec options[] = {
	{"at", 0, OPTION_TEXT, "T", FIELD(at),
	 .help = "the instant, instead of the end: a time in ISO 8601, or a duration from the "
		 "first row"},
	{"from", 0, OPTION_TEXT, "T", FIELD(from),
	 .help = "list every value from this time on, with its interval"},
	{"to", 0, OPTION_TEXT, "T", FIELD(to), .help = "the same, up to this time"},
	{"follow", 'f', OPTION_SWITCH, NULL, FIELD(follow),
	 .help = "list every change, and go on with a live run until it ends"},
	{"rules", 0, OPTION_LIST, "FILE", FIELD(rules), .help = "add these rules to the model"},
	{"show-rules", 0, OPTION_SWITCH, NULL, FIELD(show_rules),
	 .help = "print the built-in model's rules"},
	{"json", 0, OPTION_SWITCH, NULL, FIELD(json), .help = "one JSON object a line"},
	{"key", 0, OPTION_TEXT, "FILE", FIELD(key), .help = "the key of a tcp:// source"},
	{0},
};

static const struct option_spec *const tables[] = {options, NULL};

static int follow(const struct source_history_request *request, struct listing *listing)
{
	struct source_options source_options = {.key = request->key, .follow = true};
	AUTO_STRINGS struct strings warnings = {0};
	struct source *source;
	struct model *model;
	struct event event;
	struct attributes *attributes;
	int got = source_open_with(request->where, &source_options, &source);

	if (got < 0)
		return got;
	source_stop_on_signals();
	attributes = attributes_new(listing_print_change, listing);
	model = model_new(request->rules, attributes, NULL, NULL);
	while ((got = source_await(source, &event, stdout)) == SOURCE_EVENT && !ferror(stdout))
		model_feed(model, &event);
	model_finish(model);
	model_warnings(model, &warnings);
	log_lines(NULL, &warnings);
	model_free(model);
	attributes_free(attributes);
	source_close(source);
	return got;
}

/* Refuses an instant outside the run, since the nearest state would be mistaken for its state. */
static int check_reach(const struct source_history *loaded, const char *option, struct when first,
		       struct when last)
{
	struct moment begin = loaded->extent.first, end = loaded->extent.last;
	int64_t origin_ns = loaded->extent.grid.origin_ns;

	if (moment_is_after(begin, last))
		return log_fail(-ERANGE, "%s is before what the run holds, which begins at %s",
				option, units_instant(begin.wall_ns).text);
	if (moment_is_after(end, first))
		return 0;
	return log_fail(-ERANGE, "%s is after the run, which %s %s%s%s%s", option,
			loaded->extent.is_growing ? "so far reaches" : "ends at",
			units_instant(end.wall_ns).text, first.is_wall ? "" : ", ",
			first.is_wall ? "" : units_measured(end.time_ns - origin_ns).text,
			first.is_wall ? "" : " after its first row");
}

static int answer(const struct source_history *loaded, const struct source_history_request *request,
		  struct listing *listing)
{
	const struct grid *grid = &loaded->extent.grid;
	struct history_query query = {
		.wants = listing_wants, .visit = listing_print_interval, .context = listing};
	struct when before;

	if (!grid_before(grid, request->from, &before) ||
	    !grid_last_of(grid, request->from, &query.from) ||
	    !grid_last_of(grid, request->to, &query.to))
		return log_fail(-ENODATA,
				"the run has no row to count a duration from; give a time "
				"in ISO 8601");
	if (check_reach(loaded, listing->has_times ? "the range" : "--at", before, query.to) < 0)
		return -ERANGE;
	if (moment_is_after(loaded->extent.first, query.from))
		query.from = (struct when){false, loaded->extent.first.time_ns};
	if (history_ask(loaded->history, &query) < 0)
		return log_fail(-EIO, "can't read the history of %s back from the disk",
				request->where);
	return listing_check(listing);
}

static int ask(struct source_history_request *request, struct listing *listing)
{
	AUTO_SOURCE_HISTORY struct source_history loaded = {0};
	int error;

	/* 1970 is before any run. */
	if (listing->has_times && request->from.kind == BOUND_NONE)
		request->from = (struct bound){BOUND_WALL, 0};
	error = source_history_open(&loaded, request);
	if (error < 0)
		return error;
	if (loaded.extent.last.time_ns == 0)
		return loaded.error ?: log_fail(-ENODATA, "%s has no events yet", request->where);
	error = answer(&loaded, request, listing);
	log_lines(NULL, &loaded.warnings);
	return loaded.error ?: error;
}

static int read_times(const struct settings *settings, struct source_history_request *request)
{
	struct bound range[2];

	if (!!settings->at + (settings->from || settings->to) + settings->follow > 1)
		return log_fail(-EINVAL, "choose one of --at, --follow, and --from or --to");
	if (bound_read_range(settings->from, settings->to, &range[0], &range[1]) < 0 ||
	    bound_read("--at", settings->at, &request->to) < 0)
		return -EINVAL;
	request->from = settings->at ? request->to : range[0];
	request->to = settings->at ? request->to : range[1];
	return 0;
}

static int show_state(const struct arguments *arguments)
{
	const struct settings *settings = arguments->settings;
	const struct strings *operands = &arguments->operands;
	AUTO_RULES struct rules rules = {0};
	struct source_history_request request = {.key = settings->key, .rules = &rules};
	struct listing listing = {.is_json = settings->json,
				  .has_times = settings->from || settings->to};
	int error;

	if (settings->show_rules)
		return fputs(rules_builtin, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
	if (operands->count == 0)
		return log_fail(EXIT_USAGE, "state needs a SOURCE; see lockstep state --help");
	if (read_times(settings, &request) < 0 || rules_load(&rules, &settings->rules) < 0)
		return EXIT_USAGE;
	request.where = operands->items[0];
	request.has_own_rules = settings->rules.count > 0;
	for (size_t i = 1; i < operands->count; i++)
		listing_add_glob(&listing, operands->items[i]);
	error = settings->follow ? follow(&request, &listing) : ask(&request, &listing);
	listing_free(&listing);
	return error < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct command command = {
	.name = "state",
	.order = 62,
	.usage = "SOURCE [--at T] [--rules FILE] [PATH...]\n"
		 "SOURCE [--from T] [--to T] [--rules FILE] [PATH...]\n--show-rules",
	.summary = "print what state everything was in at an instant",
	.description = "Prints the attributes that rules derive from a run's events. A PATH is a "
		       "glob, and includes everything below it.",
	.examples = "lockstep state build1 --at 90s collectors marks/open\n"
		    "lockstep state build1 --from 0s 'collectors/*/status'\n"
		    "lockstep state build1 --rules io-bound.rules --follow io/bound",
	.options = tables,
	.settings_size = sizeof(struct settings),
	.operands_most = 1024,
	.main = show_state,
};
COMMAND(command);
