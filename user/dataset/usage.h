/* What each account, and each owner, used in each phase. */
#pragma once

#include "dataset/dataset.h"

#define BUSY_SHARE_LEAST 0.005

struct usage {
	/* Threads' seconds, and bytes. Over the whole run, the bytes are exact. */
	double amounts[AMOUNTS];
	/* Over the whole run it is exact, and in a phase it is the time spent running. */
	double cpu_s;
	/* Of the processes that lived then. These two are their whole lives'. */
	size_t processes;
	double system_s, peak_bytes;
};

/* An `other` process that used at least BUSY_SHARE_LEAST of a CPU over the whole run. */
struct busy_other {
	pid_t pid;
	const char *name;
	double cpu_s;
};

struct phase_usage {
	double seconds;  /* of the phase, in which the tasks were followed */
	bool is_whole;   /* that is all the time in which they were, and no process is missing */
	bool has_elders; /* processes of the workload that were there before it, such as ranks */
	struct usage owners[OWNERS];
	ARRAY(struct usage *) accounts;       /* NULL for one that did nothing */
	ARRAY(struct busy_other) busy_others; /* only for PHASE_WHOLE */
};

/* Once the phases are known. */
void usage_find(struct dataset *dataset, struct host *host);
/* PHASE_WHOLE is the whole run, whatever --from and --to say. NULL if nothing was followed then. */
const struct phase_usage *usage_in(const struct host *host, int phase);
