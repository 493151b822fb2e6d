/*
 * Attaches and detaches the extra hooks in a separate thread. Both take locks that a tracer may
 * hold for a long time, and the timing thread must not wait for those.
 */
#pragma once

#include "control/observe/observer.h"

struct bpf_program;
struct extra_hooks;

/* The programs are lent, by enum extra_hook. One that is not loaded is NULL. */
struct extra_hooks *extra_hooks_new(struct bpf_program *const programs[EXTRA_HOOKS]);
void extra_hooks_free(struct extra_hooks *hooks);
