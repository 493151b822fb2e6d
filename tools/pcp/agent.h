/* The PCP agent's answers to pmcd, or to a client in a local context. */
#pragma once

#include "values.h"

struct agent_settings {
	char *source;
	char *key;
	int64_t depth;
};

/* Takes an interface from pmdaDaemon() or pmdaDSO(). A failure is logged, and set in its status. */
void agent_start(pmdaInterface *interface, const struct agent_settings *settings);
/* The shared object's entry. Its settings are $LOCKSTEP_RUN and $LOCKSTEP_KEY. */
void lockstep_init(pmdaInterface *interface) __attribute__((visibility("default")));
