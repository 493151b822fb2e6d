/* Which disks and interfaces count their traffic once, so that they can be added up. */
#pragma once

#include "dataset/host.h"

enum device_class {
	DEVICES_ANY,
	DEVICES_DISKS,
	DEVICES_LINKS,
};

/*
 * `others` are all that the collector names. Goes by what the run recorded of the device, and
 * otherwise by its name.
 */
bool device_counts_once(const struct host *host, enum device_class class, const char *name,
			const struct strings *others);
/* The size of a page of memory. A run that did not record it is judged by its counters and its
 * machine. */
double host_page_bytes(const struct host *host);
/* A saved log names no machine, so this notes where that size is a guess that matters. */
void log_tell_page_size(struct host *host);
