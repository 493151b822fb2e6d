/* Has a thread of lockstep's own take each sample. To the method and to readers, that is a poll. */
#include "control/drive/drive.h"

static int release(struct drive *drive)
{
	fetcher_begin(drive->fetcher);
	return 0;
}

const struct drive_ops drive_in_process = {
	.traits = {DRIVE_POLL, .must_park = true, .ends_by_exiting = true, .is_in_process = true},
	.participle = "read by lockstep",
	.release = release,
};
