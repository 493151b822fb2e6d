/*
 * usage: bursts SECONDS
 *
 * A load that comes and goes: two processes hand a byte back and forth for 50 to 500 ms, and then
 * rest for as long. Two tools agree on its context switches only if their windows are the same.
 */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static double now_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	double end_s = now_s() + (argc == 2 ? strtod(argv[1], NULL) : 0);
	int there[2], back[2];
	char byte = 0;

	if (argc != 2 || pipe(there) < 0 || pipe(back) < 0)
		return 2;
	if (fork() == 0) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			;
		return 0;
	}
	while (now_s() < end_s) {
		double until_s = now_s() + 0.05 + 0.45 * drand48();

		while (now_s() < until_s)
			if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
				return 1;
		usleep((useconds_t)(50000 + 450000 * drand48()));
	}
	return 0;
}
