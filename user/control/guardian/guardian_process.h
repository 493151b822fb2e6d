/* What guardian.c and guardian_process.c, the guardian's own side, share. */
#pragma once

#include "control/guardian/guardian.h"

/* A request is either this or the index of a collector to restart with its fallback drive. */
#define PATROL_NS (250 * MS)
#define REQUEST_LAUNCH_ALL (-1)

/* The guardian's main function, called just after the fork. */
void guardian_serve(const struct guardian_setup *setup, int socket) __attribute__((noreturn));
