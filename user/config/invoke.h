/* Turns a preset, a typed command, a URL or a pid into the way in which a collector is started. */
#pragma once

#include "base/buffer.h"
#include "control/collector/spec.h"

/* What the command turned out to be. */
struct recognition {
	const struct preset *tool; /* of its first command, even in a pipeline; or NULL */
	struct command_match match;
	bool is_simple;   /* it runs without a shell, so match.interval_word indexes its argv */
	bool is_pipeline; /* so its output is not the tool's own */
	const char *workload_runner; /* the tool, anywhere in it, that wraps a workload; or NULL */
	char *program;               /* to name it after */
};

/* Each fills in spec->first and spec->environment. On failure, the reason is added to `why`. */
int invoke_preset(struct collector_spec *spec, const struct preset *preset, const char *args,
		  int64_t interval_ns, struct recognition *found, struct buffer *why);
int invoke_line(struct collector_spec *spec, const char *line, struct recognition *found,
		struct buffer *why);
int invoke_scrape(struct collector_spec *spec, const char *url, struct recognition *found,
		  struct buffer *why);
int invoke_pid(struct collector_spec *spec, struct recognition *found, struct buffer *why);
/*
 * The same command under another drive. For a kick, the tool's interval becomes too long to expire.
 */
void invoke_redriven(const struct invocation *first, const struct drive_ops *drive,
		     const struct recognition *found, struct invocation *out);
