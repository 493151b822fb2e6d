/*
 * ticker CALL INTERVAL_MS [COUNT]: a collector that prints its own wall clock, with one write,
 * writev or sendfile a line. With read or readv, it reads /proc/stat, and prints the time of that
 * 50 ms later, or after a shorter interval; read-process reads /proc/1/stat. After COUNT lines it
 * stays alive, and silent.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

static struct timespec after_read = {0, 50000000};

static ssize_t read_counters(const char *call)
{
	int fd = open(strcmp(call, "read-process") == 0 ? "/proc/1/stat" : "/proc/stat", O_RDONLY);
	char text[100];
	ssize_t got = strcmp(call, "readv") == 0 ? readv(fd, &(struct iovec){text, sizeof(text)}, 1)
						 : read(fd, text, sizeof(text));

	close(fd);
	nanosleep(&after_read, NULL);
	return got;
}

static ssize_t put(const char *call, char *line, size_t size, int scratch)
{
	struct iovec halves[] = {{line, size / 2}, {line + size / 2, size - size / 2}};
	off_t from = 0;

	if (strncmp(call, "read", 4) == 0 && read_counters(call) < 0)
		return -1;
	if (strcmp(call, "write") == 0 || strncmp(call, "read", 4) == 0)
		return write(STDOUT_FILENO, line, size);
	if (strcmp(call, "writev") == 0)
		return writev(STDOUT_FILENO, halves, 2);
	if (strcmp(call, "sendfile") != 0 || pwrite(scratch, line, size, 0) < 0)
		return -1;
	return sendfile(STDOUT_FILENO, scratch, &from, size);
}

int main(int argc, char **argv)
{
	long interval_ms = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	long count = argc > 3 ? strtol(argv[3], NULL, 10) : -1;
	struct timespec interval = {interval_ms / 1000, interval_ms % 1000 * 1000000};
	int scratch = memfd_create("line", MFD_CLOEXEC);

	if (interval_ms <= 0) {
		fputs("usage: ticker write|writev|sendfile|read|readv|read-process INTERVAL_MS "
		      "[COUNT]\n",
		      stderr);
		return 2;
	}
	if (interval_ms < 50)
		after_read = interval;
	for (long done = 0; done != count; done++) {
		struct timespec now;
		char line[64];
		int size;

		clock_gettime(CLOCK_REALTIME, &now);
		size = snprintf(line, sizeof(line), "at=%ld.%06ld\n", now.tv_sec,
				now.tv_nsec / 1000);
		if (put(argv[1], line, (size_t)size, scratch) != size) {
			perror(argv[1]);
			return 1;
		}
		nanosleep(&interval, NULL);
	}
	return pause();
}
