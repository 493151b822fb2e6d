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
/* Takes one call from a listener that is readable. Returns true if it parked a long sleep. */
bool gate_receive(struct gate *gate, int64_t long_sleep_ns);
/* Ends the parked sleep as if its time had passed. */
int gate_open(struct gate *gate);
