/*
 * A gate catches a collector's own long sleep through seccomp, and ends it when told to. The filter
 * can't be removed, and once nobody holds its listener every such sleep fails at once.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gate {
	int listener; /* -1 for none */
	bool parked;
	uint64_t call; /* the sleep that is parked */
};

bool gate_is_supported(void);
/* In a child that is about to exec. Returns the listener, or a negative errno. */
int gate_install(void);
/* A rival is a second long sleep beside the parked one. It goes through. */
enum gate_call {
	GATE_PASSED,
	GATE_PARKED,
	GATE_RIVAL
};

/* Takes one call from a listener that is readable. A sleep within the bounds is a long one. */
enum gate_call gate_receive(struct gate *gate, int64_t least_ns, int64_t most_ns);
/* Ends the parked sleep as if its time had passed. */
int gate_open(struct gate *gate);
