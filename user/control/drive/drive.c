#include "control/drive/drive.h"

#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "event/schema.h"

static const struct drive_ops *const drives[] = {&drive_signal, &drive_freezer, &drive_poll,
						 &drive_kick,   &drive_gate,    &drive_passive};

const struct drive_ops *drive_find(const char *label)
{
	for (size_t i = 0; i < COUNT_OF(drives); i++)
		if (strcmp(event_label(drive_labels, drives[i]->traits.kind), label) == 0)
			return drives[i];
	return NULL;
}

int drive_open(struct drive *drive)
{
	drive->launch_fd = drive->fd = -1;
	drive->state = xcalloc(1, drive->ops->state_size);
	return drive->ops->open ? drive->ops->open(drive) : 0;
}

void drive_close(struct drive *drive)
{
	if (!drive->state)
		return;
	if (drive->ops->close)
		drive->ops->close(drive);
	close_fd(&drive->launch_fd);
	close_fd(&drive->fd);
	free(drive->state);
}
