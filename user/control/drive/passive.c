/* Does nothing to a collector: it is only watched. */
#include <errno.h>

#include "control/drive/drive.h"

static int release(struct drive *drive)
{
	(void)drive;
	return -ENOTSUP;
}

const struct drive_ops drive_passive = {
	.traits = {DRIVE_PASSIVE, .is_passive = true},
	.participle = "passive",
	.release = release,
};
