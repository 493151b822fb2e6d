/* The collectors for a run that names none: those of a fixed list that work on this machine. */
#pragma once

#include "config/config.h"

/* Adds them, and logs what it took, what it left out and why. No thread may run yet. */
int default_set_add(struct config *config);
