/*
 * Runs the method against modelled collectors in virtual time. Whatever the scenario, it fails the
 * test if the events contradict each other or the truth, or if anything is left held.
 */
#pragma once

#include "base/clock.h"
#include "base/number.h"
#include "event/notice.h"
#include "models.h"
#include "quantity/histogram.h"
#include "unit/unit.h"

#define TOOLS_MAX 256
/* Each scenario runs with this many seeds. */
#define SEEDS 20

enum mishap {
	NO_MISHAP,
	CLOCK_STEP,
	MACHINE_PAUSE,
	CTRL_Z, /* so long that what the tools do meanwhile is not reported */
	CTRL_C,
	STALL,      /* of lockstep alone, with whatever it holds */
	SUSPENSION, /* Ctrl-Z, with the tools running on */
	WORKLOAD_ENDS,
};

struct scenario {
	struct sync_setup setup; /* with two CPUs, unless it says otherwise */
	int count;
	struct model models[TOOLS_MAX];
	struct scheduled_mishap {
		enum mishap what;
		int64_t at_ns;
		int64_t length_ns;
	} mishaps[4];
	int late_spot_checks; /* so many of the first are attached only after the sample */
	int unseen_in_eight;  /* the reads of so many samples in a row are missed */
};

/* One collector's results in the measured part. */
struct account {
	struct tool tool;
	int64_t samples, missed, extra, holds, damaged, stale, estimated, passive;
	int64_t true_samples;
	int64_t doubled; /* samples that were really two */
	enum timer_kind timer;
	enum align align;
	enum status status;
	struct event_reading reading; /* of its last row */
	int64_t misjudged_ns;         /* the most that a reported error was off */
	int64_t latest_write_ns;      /* the most that a first write came after its barrier */
	uint32_t notices;
	struct event last_notice;
	int64_t worst_ns; /* the largest true error */
	/* Sums of the true errors in the first and the last tenth of the measured part. */
	int64_t early_sum_ns, late_sum_ns;
};

struct outcome {
	enum sync_state state;
	int64_t period_ns, offset_ns;
	int cause;
	int64_t lock_ns; /* NEVER if it did not */
	int64_t first_barrier_ns, measuring_ns, ended_ns;
	int64_t covered_ns;      /* by the measured rows */
	int64_t spot_checked_ns; /* of the measured part */
	int64_t barriers, complete, epochs, clock_steps;
	int64_t locked_streak; /* at the end */
	uint32_t notices;
	struct histogram skews; /* true ones */
	struct account accounts[TOOLS_MAX];
};

/* The outcome is lent until the next call. */
const struct outcome *world_run(const struct scenario *scenario, uint64_t seed);
/* Names the seed if an assertion fails. */
void world_check(bool holds, const char *what, int64_t value, const char *file, int line);

#define FOR_EACH_SEED(outcome, scenario) \
	for (uint64_t seed = 1; seed <= SEEDS && ((outcome) = world_run(scenario, seed)); seed++)
#define EXPECT(value, relation, limit)                                                         \
	world_check((value)relation(limit), #value " " #relation " " #limit, (int64_t)(value), \
		    __FILE__, __LINE__)
#define NOTICED(notices, code) ((notices) >> (code)&1)
