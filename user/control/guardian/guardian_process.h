/* What guardian.c and guardian_process.c, the guardian's own side, share. */
#pragma once

#include "control/guardian/guardian.h"

/* A request is a collector to redrive, or this. */
#define REQUEST_LAUNCH_ALL (-1)

/* The guardian's life, from just after the fork. */
void guardian_serve(const struct guardian_setup *setup, int socket) __attribute__((noreturn));
