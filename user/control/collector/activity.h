/* Looks at what a collector's processes do, to tell whether a hold would harm them. */
#pragma once

#include "control/process/process_tree.h"
#include "control/sync/sync.h"

/* Examines the processes that the tree's last scan found. It does not allocate. */
struct activity activity_of(const struct process_tree *tree);
