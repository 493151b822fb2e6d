/* One collector's settings, with every default resolved. */
#pragma once

#include "base/user.h"
#include "control/drive/drive.h"
#include "control/share/copies.h"
#include "preset/preset.h"

/* One way to start a collector. */
struct invocation {
	const struct drive_ops *drive;
	struct strings argv;      /* what is executed */
	char *line;               /* as the user would write it, with passwords masked */
	struct strings tool_argv; /* the recognised tool's own words, masked likewise */
	int64_t nominal_ns;       /* the interval that the tool is given, or 0 */
};

struct collector_spec {
	char *name;
	const struct preset *preset; /* that parses its output, or NULL */
	const struct preset *tool;   /* that its command is known to be, or NULL */
	char *version;               /* the tool's, once the run has asked it; or NULL */
	struct invocation first;
	struct invocation *fallback; /* for a period that a hold can't keep; or NULL */
	const struct drive_ops
		/*
		 * How to run it if it must not or can't be paused; NULL if the user insists on
		 * holding it.
		 */
		*passive;
	struct strings environment; /* NAME=VALUE */
	struct user user;
	pid_t pid; /* to attach to, or 0 */
	struct strings watch;
	int64_t every;
	int64_t timeout_ns;
	int64_t tolerance_ns;
	enum align align;
	enum share_choice share; /* SHARE_NEVER if it can't take the shared reading */
	unsigned shared_files;   /* a set of enum counter_file */
	struct mount_needs mount_needs;
	const struct own_source *source; /* if lockstep reads it by itself; or NULL */
	struct http_options http;        /* its texts are lent */
	struct kick kick;
	bool has_no_process; /* it is only a watch, or the workload's output */
	bool is_capture;     /* it is the workload's output */
	bool restart;
	bool leader_only;
	const char *leader_name; /* see struct process_tree */
	bool samples_on_stdout;
	bool samples_on_stderr;
};

void invocation_free(struct invocation *invocation);
void collector_spec_free(struct collector_spec *spec);
