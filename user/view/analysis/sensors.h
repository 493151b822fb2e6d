/* The energy of a sensor that several hosts have, added up over them. */
#pragma once

#include "view/analysis/stats.h"

struct sensor_sum {
	char *name; /* "ipmi.Pwr Consumption, all hosts" */
	ARRAY(struct opened) parts;
};

struct sensor_sums {
	ARRAY_MEMBERS(struct sensor_sum);
};

struct energy {
	double joules;
	double watts;   /* over the time that samples cover */
	double seconds; /* that samples cover, on the host that has the least */
	bool is_partial;
};

/* A sensor that two runs of one host have is left out, since its energy would count twice. */
struct sensor_sums sensor_sums_find(const struct analysis *analysis, size_t side);
void sensor_sums_free(struct sensor_sums *sums);
/* `phase` is as for phase_extent(). The joules are NAN if no host has a sample in it. */
struct energy sensor_sum_over(const struct sensor_sum *sum, int phase);
