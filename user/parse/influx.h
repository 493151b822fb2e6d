/*
 * InfluxDB's line protocol. A field is a column, and its instance is the measurement with its tags:
 * mem,host=a.
 */
#pragma once

#include "parse/format.h"

extern const struct format format_influx;

/* Whether a line is in it, and has a tag or a timestamp to tell it from `name key=value`. */
bool influx_is_sure(const char *line);
bool influx_line(struct parser *parser, const char *line);
