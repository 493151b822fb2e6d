#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/command.h"
#include "net/wire/client.h"

/* Long enough to save a ring of gigabytes to a slow disk. */
#define PATIENCE_NS (600 * SECOND)

static int snapshot(const struct arguments *arguments)
{
	const char *run = arguments->operands.items[0];
	AUTO_CLIENT struct client client = {0};
	const struct frame *answer;

	if (client_is_remote(run))
		return log_fail(EXIT_USAGE, "a run takes a snapshot request only on its own host");
	if (client_open(&client, run, NULL) < 0 ||
	    client_ask(&client, json_pack("{ss}", "op", "snapshot"), PATIENCE_NS, &answer) < 0)
		return EXIT_FAILURE;
	printf("%s%s%s\n", run, run[strlen(run) - 1] == '/' ? "" : "/",
	       frame_text(answer, "path", ""));
	return EXIT_SUCCESS;
}

static const struct command command = {
	.name = "snapshot",
	.order = 90,
	.usage = "RUN",
	.summary = "save what a flight recorder holds now",
	.description = "Saves the ring of a run that has --ring-size or --ring-time as a run "
		       "directory under RUN/snapshots, and prints its path once it is complete. "
		       "Recording goes on.",
	.examples = "lockstep table \"$(lockstep snapshot week1)\"",
	.operands_least = 1,
	.operands_most = 1,
	.main = snapshot,
};
COMMAND(command);
