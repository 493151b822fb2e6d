#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"
#include "net/serve/marks.h"
#include "net/wire/client.h"

#define PATIENCE_NS (10 * SECOND)

struct settings {
	char *run;
	bool begin;
	bool end;
};

static const struct option_spec options[] = {
	{"run", 0, OPTION_TEXT, "RUN", offsetof(struct settings, run),
	 .help = "the run directory (default: $LOCKSTEP_RUN, which a workload is given)"},
	{"begin", 0, OPTION_SWITCH, NULL, offsetof(struct settings, begin),
	 .help = "begin a phase"},
	{"end", 0, OPTION_SWITCH, NULL, offsetof(struct settings, end),
	 .help = "end the innermost open phase of this name; this script's own, if it has one"},
	{0},
};

static const struct option_spec *const tables[] = {options, NULL};

/* A number only if it reads back as typed: 007, 1.10 and a long serial number stay text. */
static json_t *field_value(const char *text)
{
	json_t *number = json_loads(text, JSON_DECODE_ANY, NULL);
	AUTO_FREE char *again = json_dumps(number, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));

	if (json_is_number(number) && again && strcmp(again, text) == 0)
		return number;
	json_decref(number);
	return text_json(text);
}

static int add_fields(const struct strings *operands, json_t *fields)
{
	for (size_t i = 1; i < operands->count; i++) {
		const char *word = operands->items[i];
		size_t length = strcspn(word, "=");
		json_auto_t *key = text_to_json(word, length);

		if (length == 0 || !word[length])
			return log_fail(-EINVAL,
					"'%s' is not KEY=VALUE; put a name with spaces in quotes",
					word);
		if (json_object_get(fields, json_string_value(key)))
			return log_fail(-EINVAL, "the field %s is given twice",
					json_string_value(key));
		json_object_set_new(fields, json_string_value(key), field_value(word + length + 1));
	}
	if (json_dumpb(fields, NULL, 0, JSON_COMPACT | JSON_REAL_PRECISION(15)) >
	    MARK_FIELDS_BYTES_MAX)
		return log_fail(-EINVAL, "a mark's fields have at most %d bytes",
				MARK_FIELDS_BYTES_MAX);
	return 0;
}

/* make passes its options on to its recipes, with -j as a word of its own: "ks -j8".
 */
static bool is_in_parallel_make(void)
{
	AUTO_FREE char *flags = xasprintf(" %s ", getenv("MAKEFLAGS") ?: "");

	return strstr(flags, " -j") && !strstr(flags, " -j1 ");
}

static int send_mark(const struct arguments *arguments)
{
	const struct settings *settings = arguments->settings;
	int64_t wall_ns = clock_read_ns(CLOCK_REALTIME);
	const struct strings *operands = &arguments->operands;
	const char *run = settings->run ? settings->run : getenv("LOCKSTEP_RUN");
	const char *edge = settings->begin ? "begin" : settings->end ? "end" : "instant";
	const char *name = operands->items[0];
	AUTO_CLIENT struct client client = {0};
	json_auto_t *fields = json_object();
	const struct frame *answer;

	if (settings->begin && settings->end)
		return log_fail(EXIT_USAGE, "give --begin or --end, not both");
	if (!*name || strlen(name) > NAME_BYTES_MAX)
		return log_fail(EXIT_USAGE, "a mark's name has 1 to %d bytes", NAME_BYTES_MAX);
	if (add_fields(operands, fields) < 0)
		return EXIT_USAGE;
	if (!run || !*run)
		return log_fail(EXIT_USAGE,
				"there is no run to mark: $LOCKSTEP_RUN is set only for "
				"a workload; name the run directory with --run");
	if (client_is_remote(run))
		return log_fail(EXIT_USAGE, "a run takes a mark only on its own host");
	if (client_open(&client, run, NULL) < 0 ||
	    client_ask(&client,
		       json_pack("{ss so ss sO sI si sb sb}", "op", "mark", "name", text_json(name),
				 "edge", edge, "fields", fields, "wall_ns", (json_int_t)wall_ns,
				 "pid", getppid(), "parallel_make", is_in_parallel_make(), "waits",
				 true),
		       PATIENCE_NS, &answer) < 0)
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

static const struct command command = {
	.name = "mark",
	.order = 80,
	.usage = "[--run RUN] [--begin|--end] NAME [KEY=VALUE...]",
	.summary = "note an instant or a phase in a run that is in progress",
	.description =
		"Records an instant, or the beginning or end of a phase. A phase nests in one that "
		"its own script has open, and those of parallel jobs stand side by side. They "
		"fill the table's phase column. The workload may call it as its own "
		"user, and so may root "
		"and the run's owner from another shell.",
	.examples = "lockstep mark --begin compile jobs=8\n"
		    "lockstep mark --end compile\n"
		    "lockstep mark --run build1 'cache dropped'",
	.options = tables,
	.settings_size = sizeof(struct settings),
	.operands_least = 1,
	.operands_most = SIZE_MAX,
	.main = send_mark,
};
COMMAND(command);
