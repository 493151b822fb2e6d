/* Finds the readings in a Redfish resource, whether of the old schemas or of the new. */
#pragma once

#include <jansson.h>

#include "preset/figures.h"

struct sensor_visitor {
	/* The value is NAN for a sensor that is absent or has no reading. */
	void (*visit)(void *context, struct figure figure, double value);
	void *context;
};

/* Each instance begins with `name`. Returns how many it has found. */
size_t redfish_find_sensors(json_t *resource, const char *name,
			    const struct sensor_visitor *visitor);
