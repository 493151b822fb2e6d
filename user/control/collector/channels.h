/* The descriptors between lockstep and a launched collector. They last across its relaunches. */
#pragma once

#include "control/collector/spec.h"

/* One that is not used is -1. */
struct channels {
	/* A raw pty, so that the collector flushes by line. Indexed by enum stream. */
	int readers[STREAM_MESSAGES + 1];
	int writers[STREAM_MESSAGES + 1];
};

#define CHANNELS_NONE ((struct channels){{-1, -1}, {-1, -1}})

/* Logs why it fails. */
int channels_open(struct channels *channels, const struct collector_spec *spec);
void channels_close(struct channels *channels);
