#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/number.h"
#include "cli/command.h"
#include "view/top/loop.h"

struct settings {
	struct strings columns;
	char *filter;
	char *trigger;
	struct strings rules;
	char *keep;
	char *key;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec options[] = {
	{"columns", 0, OPTION_LIST, "GLOB", FIELD(columns),
	 .help = "the columns to chart; repeat it, or separate globs with commas"},
	{"filter", 0, OPTION_TEXT, "EXPR", FIELD(filter), .help = "the events to list"},
	{"trigger", 0, OPTION_TEXT, "EXPR", FIELD(trigger),
	 .help = "pin the time when the expression becomes true"},
	{"rules", 0, OPTION_LIST, "FILE", FIELD(rules), .help = "add these rules to the model"},
	{"keep", 0, OPTION_TEXT, "D|all", FIELD(keep),
	 .help = "how far back it can go; unless given, 1h of a live run and all of a finished "
		 "one"},
	{"key", 0, OPTION_TEXT, "FILE", FIELD(key), .help = "the key of a tcp:// source"},
	{0},
};

static const struct option_spec *const tables[] = {options, NULL};

static int read_keep(const char *text, int64_t *keep_ns)
{
	if (text && strcmp(text, "all") == 0)
		*keep_ns = NEVER;
	else if (text && (units_parse_duration(text, keep_ns) < 0 || *keep_ns <= 0))
		return log_fail(-EINVAL, "--keep: '%s' is neither a duration, such as 10m, nor all",
				text);
	*keep_ns = min64(*keep_ns, NEVER);
	return 0;
}

static int preset(struct session *session, const struct settings *settings)
{
	AUTO_BUFFER struct buffer columns = {0};

	for (size_t i = 0; i < settings->columns.count; i++)
		buffer_printf(&columns, "%s,", settings->columns.items[i]);
	session_answer(session, PROMPT_COLUMNS, buffer_text(&columns));
	if (settings->filter && session_answer(session, PROMPT_FILTER, settings->filter) < 0)
		return log_fail(-EINVAL, "--filter: %s", session->message.data);
	if (settings->trigger && session_answer(session, PROMPT_TRIGGER, settings->trigger) < 0)
		return log_fail(-EINVAL, "--trigger: %s", session->message.data);
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return log_fail(-ENOTTY, "top needs a terminal; without one, use lockstep state or "
					 "lockstep events, with --follow");
	return 0;
}

static int watch(const struct arguments *arguments)
{
	const struct settings *settings = arguments->settings;
	const char *where = arguments->operands.items[0];
	AUTO_RULES struct rules rules = {0};
	struct monitor_setup setup = {where, settings->key, &rules, 0};
	AUTO_STRINGS struct strings warnings = {0};
	struct session session = {0};
	int status = EXIT_USAGE;

	if (read_keep(settings->keep, &setup.keep_ns) < 0 ||
	    rules_load(&rules, &settings->rules) < 0)
		return EXIT_USAGE;
	if (monitor_open(&session.monitor, &setup) < 0)
		return EXIT_FAILURE;
	if (preset(&session, settings) == 0)
		status = top_run(&session) < 0 || session.monitor.status < 0 ? EXIT_FAILURE
									     : EXIT_SUCCESS;
	model_warnings(session.monitor.model, &warnings);
	log_lines(NULL, &warnings);
	session_free(&session);
	return status;
}

static const struct command command = {
	.name = "top",
	.order = 64,
	.usage = "SOURCE [OPTIONS]",
	.summary = "watch a run on the terminal, and go back in it",
	.description =
		"Shows the collectors, charts, a timeline, the events and the state of a live "
		"or finished run, all at one instant. Press ? for the keys.",
	.examples = "lockstep top build1 --columns 'vmstat.cs,iostat.*.%util'\n"
		    "lockstep top tcp://node7:7411 --key cluster.key --trigger 'skew_us > 500'",
	.options = tables,
	.settings_size = sizeof(struct settings),
	.operands_least = 1,
	.operands_most = 1,
	.main = watch,
};
COMMAND(command);
