/* One collector, with everything that the user left open decided. */
#pragma once

#include "base/user.h"
#include "event/event.h"
#include "preset/preset.h"

/* One way to start a collector. */
struct invocation {
	enum drive drive;
	struct strings argv;      /* what is executed */
	char *line;               /* as the user would write it, with passwords masked */
	struct strings tool_argv; /* the recognised tool's own words, masked likewise */
	int64_t nominal_ns;       /* the interval that the tool is given, or 0 */
};

struct collector_spec {
	char *name;
	const struct preset *preset; /* that parses its output, or NULL */
	struct invocation first;
	/* For an exact period that a hold can't fit. Its drive is DRIVE_HOLD if there is none. */
	struct invocation fallback;
	struct strings environment; /* NAME=VALUE */
	struct user user;
	pid_t pid; /* to attach to, or 0 */
	struct strings watch;
	int64_t every;
	int64_t timeout_ns;
	int64_t tolerance_ns;
	enum align align;
	int kick_signal;
	const char *kick_target; /* the name of the process that takes it, or NULL */
	bool kick_is_users;      /* so it is sent even to a process that shows no handler */
	bool restart;
	bool leader_only;
	const char *leader_name; /* see struct process_tree */
	bool samples_on_stdout;
	bool samples_on_stderr;
};

void collector_spec_free(struct collector_spec *spec);
