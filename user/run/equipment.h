/*
 * What is set up once for a series of runs, such as trials: the starter, the eBPF program, the
 * profile, the machine's description, and where that is sound the collectors.
 */
#pragma once

#include <jansson.h>

#include "profile/profile.h"
#include "run/collecting.h"
#include "run/starter.h"

struct equipment {
	const struct config *config;
	enum series series;
	/* The rest is set by the functions below. */
	struct user caller, workload_user;
	int signals; /* a signalfd */
	struct starter starter;
	cpu_set_t cpus; /* as they were before --cpus */
	bool realtime;
	json_t *machine, *devices;
	int64_t described_ns;
	struct probe *probe;
	struct buffer no_tasks; /* why there is none */
	struct profile *profile;
	struct collecting *collecting; /* or NULL */
};

/* Takes over the signals. Like all below, it logs why it fails. Close it either way. */
int equipment_open(struct equipment *equipment);
/*
 * Before a run's collectors are resolved: lets go of whatever is no longer fit for use. Other work
 * is anything but the storing of the run before.
 */
void equipment_review(struct equipment *equipment, bool follows_other_work);
/* Takes on --cpus, until the next review. */
int equipment_limit_cpus(const struct equipment *equipment);
/* Does nothing the second time. */
int equipment_load_tasks(struct equipment *equipment);
/* Returns false if a thread of theirs is stuck. */
bool equipment_drop_collectors(struct equipment *equipment);

/* Lists lockstep's children that last from one run to the next. The list ends with a 0. */
#define EQUIPMENT_CHILDREN 4
void equipment_list_children(const struct equipment *equipment,
			     pid_t children[static EQUIPMENT_CHILDREN]);
void equipment_close(struct equipment *equipment);
