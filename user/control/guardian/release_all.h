/* Releases everything that a run holds, from outside the timing thread. */
#pragma once

#include "control/guardian/held_record.h"

/* Thaws, resumes and unboosts. */
void release_all(const struct held_record *held);
/* Kills the launched collectors without the help of their parent. Returns how many it found. */
int release_by_killing(const struct held_record *held);
/* Removes the cgroups, having put attached processes back, and the pinned maps. */
int release_cgroups_and_pins(const struct held_record *held);
