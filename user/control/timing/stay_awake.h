/* Keeps the CPUs out of deep idle states, from which they wake late. */
#pragma once

#include <stdbool.h>

/* Returns a descriptor, or a negative errno. Closing it, or dying, withdraws the request. */
int stay_awake_open(void);
void stay_awake_set(int fd, bool awake);
