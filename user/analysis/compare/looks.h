/*
 * The group-sequential design of `trials --repeat auto`. The rounds are judged at planned looks,
 * and each look spends a part of the 5% chance of an error. The parts add up to no more than that,
 * so the intervals of all the looks hold together, whichever of them ends the experiment.
 */
#pragma once

#include <stdint.h>

#define LOOK_ROUNDS_LEAST 5
#define LOOK_ROUNDS_MOST 450

/* What the look after so many rounds spends, if more rounds may follow; 0 if none is planned. */
double look_alpha(int64_t rounds);
/* What the looks before that round have left for the last, whose time the results do not choose. */
double look_alpha_left(int64_t rounds);
