/* What other processes took from the trials, and whether a verdict may leave that out. */
#pragma once

#include "analysis/compare/verdict.h"
#include "analysis/statistics/path.h"

struct counted_case;
struct counted_cases;
struct figure;

/* One trial's. */
struct disturbance {
	struct path path; /* empty unless it has one host, whose tasks were followed */
	double wall_s, quiet_s;
	double share; /* of its time, lost to other processes; NAN if that is not known */
};

/* Why quiet_s can't stand for the wall time on a quiet machine. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_NO_PATH,
	OBSTACLE_FEW_RUNS,
	OBSTACLE_DEADLINE,
	OBSTACLE_COMPETED,
	OBSTACLE_THROTTLED,
	OBSTACLE_FOLLOWS, /* in rounds, another process works more in one case: the case causes it
			   */
	OBSTACLE_UNEVEN,  /* the same outside rounds, where it may as well be a neighbour */
};

/* One for all the cases, so that their values can be ranked. */
struct correction {
	bool is_applied; /* the values of the goal wall_s are those of quiet_s */
	/* The load was too steady to show that the work does not run to a deadline. */
	bool is_unproven;
	enum obstacle obstacle;
	const char *follower; /* for the last two obstacles: the program */
};

struct disturbance disturbance_of(struct dataset *dataset, const struct trial *trial);
struct correction correction_choose(const struct dataset *dataset,
				    const struct counted_cases *cases);
/* Whether a wait for a CPU changes it: a time or a throughput, but not CPU time or memory. */
bool disturbance_bears_on(const struct figure *goal);
/* What is not known counts as 0. */
double disturbance_mean_share(const struct counted_case *counted);
/* Whether the path is a timer, during which the workload's threads do the work. */
bool disturbance_path_is_timer(const struct path *path);
/* Whether the two cases lost shares of their time that chance does not explain. */
bool disturbance_differs(const struct counted_case *const cases[2]);
/* Whether a program wants the CPUs more in one case. The values are its runnable threads. */
bool disturbance_follows(const struct samples *demands, size_t comparisons);
