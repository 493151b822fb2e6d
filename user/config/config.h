/* What the user asked of `run`, from the command line and the config file. */
#pragma once

#include <sched.h>

#include "base/array.h"
#include "base/option.h"
#include "base/strings.h"
#include "config/stream.h"
#include "control/collector/collectors.h"

enum stay_awake {
	AWAKE_AUTO,
	AWAKE_ALWAYS,
	AWAKE_BARRIER,
	AWAKE_NEVER,
};

enum tasks_choice {
	TASKS_AUTO,
	TASKS_ALWAYS,
	TASKS_NEVER,
};

/* For a choice that a collector leaves to the run. */
#define UNSET (-1)

struct collector_config {
	char *name;
	char *origin; /* FILE:LINE of its section, or NULL if it came from the command line */
	char *command;
	char *preset;
	char *args;
	char *poll;
	char *scrape;
	struct http_options http;
	int64_t pid;
	struct strings watch;
	int64_t every;
	int64_t timeout_ns;
	char *kick;
	int gate;    /* UNSET, 0 or 1 */
	int passive; /* UNSET, 0 or 1 */
	bool is_capture;
	bool restart;
	int align; /* UNSET, or an enum align */
	int share; /* UNSET, or an enum share_choice */
	int64_t tolerance_ns;
	int scope; /* UNSET, or whether only the leader is held */
	char *user;
};

/* A duration or a count of zero was not given. */
struct config {
	struct stream_config stream;
	struct control_options control;
	struct sync_setup sync; /* except what depends on the collectors */
	int64_t tolerance_ns;
	int64_t before_ns;
	int64_t after_ns;
	char *user;
	char *capture;
	int tasks; /* enum tasks_choice */
	bool arguments;
	bool profile;
	int64_t profile_rate;
	int64_t pid;
	int align; /* enum align */
	int share; /* enum share_choice */
	char *resync;
	char *cpus;
	int stay_awake; /* enum stay_awake */
	char *file;
	struct strings presets; /* files */
	bool dry_run;

	bool has_default_set; /* the user named no collector */
	bool is_preview;      /* the run is thrown away, so it needs no closing summary */
	bool is_trial;        /* one of many runs, so it reports only what goes wrong */
	cpu_set_t cpu_set;    /* from `cpus` */

	ARRAY(struct collector_config) collectors;
	struct strings workload;
};

extern const struct option_spec stream_options[], timing_options[];
extern const struct option_spec *const run_options[];
extern const struct option_spec *const collector_options[];

void config_init(struct config *config);
void config_free(struct config *config);
/* The result is valid until the next call. Logs why it returns NULL. */
struct collector_config *config_add_collector(struct config *config);
/* Adds a COLLECTOR of the command line. Logs why it fails. */
int config_add_spec(struct config *config, const char *spec);
/* Logs why it fails, with the file and the line. */
int config_read_file(struct config *config, const char *path);
bool config_has_workload_or_pid(const struct config *config);
/* Whether the processes are to be followed, if eBPF works. */
bool config_wants_tasks(const struct config *config);
/* Whether measuring begins at the first barrier that the collectors meet, and not at the lock. */
bool config_starts_at_once(const struct config *config);
/* Whether nothing that the user asked for, but the collectors, needs whole rows. */
bool config_allows_short_rows(const struct config *config);
/* Checks what the option tables can't, and fills in the derived fields. Logs why it fails. */
int config_check(struct config *config);
