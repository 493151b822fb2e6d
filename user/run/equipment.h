/*
 * What is set up once for a series of runs, such as trials: the starter, the eBPF program, the
 * profile, the machine's description, and where that is sound the collectors.
 */
#pragma once

#include <jansson.h>

#include "config/resolve.h"
#include "control/timing/stay_awake.h"
#include "profile/profile.h"
#include "run/first_values.h"
#include "run/progress.h"
#include "run/starter.h"

struct equipment {
	const struct config *config;
	bool is_for_series;
	bool has_commands_between; /* such as --prepare, which may change the machine */
	/* The rest is set by the functions below. */
	struct user caller, workload_user;
	int signals; /* a signalfd */
	struct starter starter;
	cpu_set_t cpus; /* as they were before --cpus */
	bool realtime;
	enum stay_awake awake;
	int awake_fd;
	json_t *machine, *devices;
	int64_t described_ns;
	struct probe *probe;
	struct buffer no_tasks; /* why there is none */
	struct profile *profile;

	struct collector_specs *specs; /* of the open collectors, or NULL */
	struct collectors collectors;
	struct progress *progress;
	struct first_values *first_values;
	bool is_memory_locked;
	int scope_fd; /* keeps the workload's scope, if it has one */
};

/* Takes over the signals. Like all below, it logs why it fails. Close it either way. */
int equipment_open(struct equipment *equipment);
/* Before a run's collectors are resolved: lets go of whatever no longer suits the machine. */
void equipment_review(struct equipment *equipment);

/* A run calls these in this order. Each does only what is not done yet. */
int equipment_open_collectors(struct equipment *equipment, struct collector_specs *specs);
/* Takes on --cpus, starts the guardian, and lists in the run's directory what is held. */
int equipment_guard(struct equipment *equipment, int directory, const char *path);
int equipment_load_tasks(struct equipment *equipment);
/* After a run that went well: whether its collectors can serve the next. */
bool equipment_can_keep_collectors(const struct equipment *equipment);
/* Ends their processes and threads. Their last output can still be read. */
void equipment_end_collectors(struct equipment *equipment);
/* Returns false, and frees nothing, if a thread of theirs is stuck. */
bool equipment_close_collectors(struct equipment *equipment);

/* Lists lockstep's children that last from one run to the next. The list ends with a 0. */
#define EQUIPMENT_CHILDREN 4
void equipment_list_children(const struct equipment *equipment,
			     pid_t children[static EQUIPMENT_CHILDREN]);
void equipment_close(struct equipment *equipment);
