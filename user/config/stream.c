#include "config/stream.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "config/config.h"
#include "expr/expr.h"
#include "net/wire/tcp.h"

#define FIELD(name) offsetof(struct config, stream.name)

const struct option_spec stream_options[] = {
	{"output", 'o', OPTION_TEXT, "DIR", FIELD(output),
	 .help = "the run directory, where %h is the host name; it never overwrites a run "
		 "(default: lockstep-DATE-TIME)"},
	{"ring-size", 0, OPTION_SIZE, "SIZE", FIELD(ring_bytes),
	 .help = "keep only this much of the newest events, in memory, until a snapshot saves "
		 "them (64M with --ring-time)",
	 .least = 16 << 10},
	{"ring-time", 0, OPTION_DURATION, "D", FIELD(ring_ns),
	 .help = "keep only events that are younger than this, in memory", .least = MS},
	{"snapshot-on", 0, OPTION_TEXT, "EXPR", FIELD(snapshot_on),
	 .help = "save the ring when an expression over the table's columns, or over an event's "
		 "fields, becomes true"},
	{"snapshot-after", 0, OPTION_DURATION, "D", FIELD(snapshot_after_ns),
	 .help = "how long such a snapshot goes on after its trigger (default: 3 periods)",
	 .least = 1},
	{"snapshot-gap", 0, OPTION_DURATION, "D", FIELD(snapshot_gap_ns),
	 .help = "the least time between two such snapshots (default: 1m)", .least = 1},
	{"send", 0, OPTION_TEXT, "HOST:PORT", FIELD(send),
	 .help = "stream the run to lockstep receive; without -o, it needs no disk"},
	{"send-buffer", 0, OPTION_SIZE, "SIZE", FIELD(send_buffer_bytes),
	 .help = "how much is kept for a receiver that is away (default: 64M)", .least = 64 << 10},
	{"send-wait", 0, OPTION_DURATION, "D", FIELD(send_wait_ns),
	 .help = "how long the run's end waits for such a receiver (default: 10s)", .least = MS},
	{"listen", 0, OPTION_TEXT, "ADDR", FIELD(listen),
	 .help = "serve subscribers on HOST:PORT; or PORT for loopback, or :PORT for every "
		 "interface"},
	{"key", 0, OPTION_TEXT, "FILE", FIELD(key),
	 .help = "the shared key of --send and --listen, which is required beyond loopback"},
	{0},
};

bool stream_config_has_ring(const struct stream_config *config)
{
	return config->ring_bytes > 0 || config->ring_ns > 0;
}

static int check_address(const char *address, bool is_listener, bool has_key)
{
	AUTO_BUFFER struct buffer why = {0};
	int error = address ? tcp_check(address, is_listener, has_key, &why) : 0;

	/*
	 * A sender treats an unreachable name server like any other outage, and tries again later.
	 */
	if (error == 0 || (error == -EAGAIN && !is_listener && has_key))
		return 0;
	return log_fail(-EINVAL, "--%s %s: %s", is_listener ? "listen" : "send", address, why.data);
}

static int check_syntax(const char *condition)
{
	AUTO_BUFFER struct buffer why = {0};
	struct expr *expr = NULL;

	if (condition && expr_parse(condition, &expr, &why) < 0)
		return log_fail(-EINVAL, "--snapshot-on: %s", why.data);
	expr_free(expr);
	return 0;
}

int stream_config_check(const struct stream_config *config)
{
	if (config->output && strcmp(config->output, "-") == 0)
		return log_fail(-EINVAL,
				"--output takes a directory; a run can't go to standard output");
	if (config->snapshot_on && !stream_config_has_ring(config))
		return log_fail(-EINVAL,
				"--snapshot-on needs a ring; add --ring-time or --ring-size");
	if (!config->snapshot_on && (config->snapshot_after_ns || config->snapshot_gap_ns))
		return log_fail(-EINVAL, "--snapshot-after and --snapshot-gap need --snapshot-on");
	if (!config->send && (config->send_buffer_bytes || config->send_wait_ns))
		return log_fail(-EINVAL, "--send-buffer and --send-wait need --send");
	if (config->key && !config->send && !config->listen)
		return log_fail(-EINVAL, "--key needs --send or --listen");
	if (check_syntax(config->snapshot_on) < 0 ||
	    check_address(config->send, false, config->key != NULL) < 0)
		return -EINVAL;
	return check_address(config->listen, true, config->key != NULL);
}
