/* The output of perf stat -I: plain, separated by any character, or JSON. */
#pragma once

#include "parse/format.h"

extern const struct format format_perf;
