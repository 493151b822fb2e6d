#include "control/timing/stay_awake.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

int stay_awake_open(void)
{
	int fd = open("/dev/cpu_dma_latency", O_WRONLY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

void stay_awake_set(int fd, bool awake)
{
	/* The wake-up latency that is allowed, in microseconds; -1 is the kernel's default. */
	int32_t latency_us = awake ? 0 : -1;

	(void)!write(fd, &latency_us, sizeof(latency_us));
}
