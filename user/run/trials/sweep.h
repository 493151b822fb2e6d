/* --param: makes a case for each combination of the values, and fills them into its commands. */
#pragma once

#include "run/trials/trials.h"

/* Replaces the cases. With no parameter, it only gives each its steps. Logs why it fails. */
int sweep_expand(struct trials *trials);
