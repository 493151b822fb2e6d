/* The CTF 1.8 description of a trace, for other people's readers. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* The offset is the wall clock minus CLOCK_MONOTONIC as the trace begins. */
void metadata_describe(int64_t wall_offset_ns, struct buffer *out);
