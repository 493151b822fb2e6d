#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/proc.h"
#include "cli/command.h"
#include "net/ship/receiver.h"
#include "net/wire/tcp.h"
#include "record/directory.h"

struct settings {
	char *listen;
	char *output;
	char *key;
	struct receiver_setup setup;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec options[] = {
	{"listen", 0, OPTION_TEXT, "ADDR", FIELD(listen),
	 .help = "HOST:PORT; or PORT for loopback, or :PORT for every interface"},
	{"output", 'o', OPTION_TEXT, "DIR", FIELD(output),
	 .help = "where each sender's run gets a directory"},
	{"key", 0, OPTION_TEXT, "FILE", FIELD(key),
	 .help = "the senders' key, which is required beyond loopback"},
	{"count", 'n', OPTION_INTEGER, "N", FIELD(setup.count),
	 .help = "exit once N runs are complete (default: until interrupted)", .least = 1},
	{"quota", 0, OPTION_SIZE, "SIZE", FIELD(setup.quota_bytes),
	 .help = "store nothing more once DIR holds this much (default: once its disk is nearly "
		 "full)",
	 .least = 1 << 20},
	{"max-connections", 0, OPTION_INTEGER, "N", FIELD(setup.connections_max),
	 .help = "refuse connections beyond N", .initial = "1024", .least = 1, .most = 16384},
	{"idle-timeout", 0, OPTION_DURATION, "D", FIELD(setup.idle_ns),
	 .help = "close a connection that is silent for this long; a sender sends something every "
		 "second",
	 .initial = "60s", .least = 2 * SECOND},
	{0},
};

static const struct option_spec *const tables[] = {options, NULL};

static int watch_signals(void)
{
	sigset_t stopping;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigemptyset(&stopping);
	sigaddset(&stopping, SIGINT);
	sigaddset(&stopping, SIGTERM);
	sigprocmask(SIG_BLOCK, &stopping, NULL);
	return signalfd(-1, &stopping, SFD_CLOEXEC);
}

static int serve(struct settings *settings, const struct key *key)
{
	AUTO_BUFFER struct buffer why = {0};
	AUTO_CLOSE int listener = tcp_listen(settings->listen, key != NULL, &why);
	AUTO_CLOSE int stop = watch_signals();
	struct directory directory;

	if (listener < 0)
		return log_fail(EXIT_FAILURE, "can't listen on %s: %s", settings->listen, why.data);
	if (directory_share(&directory, settings->output, (uid_t)-1, (gid_t)-1) < 0)
		return EXIT_FAILURE;
	/* Each run that is being received keeps a few files open, and one for each collector. */
	proc_raise_file_limit();
	settings->setup.listener = listener;
	settings->setup.key = key;
	settings->setup.directory = directory.fd;
	settings->setup.directory_name = directory.name;
	settings->setup.stop = stop;
	log_line("listening on %s", tcp_own_name(listener).text);
	receiver_serve(&settings->setup);
	directory_close(&directory, false);
	return EXIT_SUCCESS;
}

static int check_and_serve(const struct arguments *arguments)
{
	struct settings *settings = arguments->settings;
	AUTO_BUFFER struct buffer why = {0};
	struct key *key;
	int status;

	if (!settings->listen || !settings->output)
		return log_fail(EXIT_USAGE, "receive needs both --listen ADDR and -o DIR");
	if (tcp_check(settings->listen, true, settings->key != NULL, &why) < 0)
		return log_fail(EXIT_USAGE, "--listen %s: %s", settings->listen, why.data);
	if (key_load(settings->key, &key) < 0)
		return EXIT_FAILURE;
	status = serve(settings, key);
	key_free(key);
	return status;
}

static const struct command command = {
	.name = "receive",
	.order = 100,
	.usage = "--listen ADDR -o DIR [--key FILE]",
	.summary = "store the runs that other hosts send",
	.description = "Stores each run that has --send as an ordinary run directory, named "
		       "HOST-TIME-ID. It may start late, or be restarted with the same DIR: the "
		       "senders go on from where they were.",
	.examples = "lockstep receive --listen :7410 --key cluster.key -o job1\n"
		    "lockstep table job1/*",
	.options = tables,
	.settings_size = sizeof(struct settings),
	.main = check_and_serve,
};
COMMAND(command);
