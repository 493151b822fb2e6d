/* Takes each sample in a thread of lockstep. sync/ and the readers of a run treat it as a poll. */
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
