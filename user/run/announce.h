/* The line with which a run begins. */
#pragma once

#include "config/resolve.h"
#include "control/collector/collectors.h"
#include "control/timing/stay_awake.h"

struct announcement {
	const struct config *config;
	const struct collector_specs *specs;
	const struct collectors *collectors;
	enum stay_awake awake;
	bool realtime;
};

void announce(const struct announcement *run, struct event_queue *output);
