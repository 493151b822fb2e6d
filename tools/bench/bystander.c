/*
 * usage: bystander SECONDS
 *
 * A busy process that finds out what others cost it, whatever the speed of the host. It takes short
 * turns at arithmetic, at a system call that does nothing, and at reading and writing a byte.
 * Prints JSON: the share of the time for which it waited for its CPU, in percent; each call's mean
 * time; and that time in steps of the arithmetic, which the host slows as much.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define STEPS 20000
#define CALLS 100
/* A turn that takes this many times the running mean was interrupted, and is left out. */
#define INTERRUPTED 4

struct tally {
	double total_ns, turns;
};

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double waited_ns(void)
{
	FILE *file = fopen("/proc/self/schedstat", "re");
	char line[128], *rest;

	if (!file || !fgets(line, sizeof(line), file)) {
		perror("/proc/self/schedstat");
		exit(1);
	}
	fclose(file);
	strtod(line, &rest);
	return strtod(rest, NULL);
}

/* Returns the current time, which is when the next turn begins. */
static double end_turn(struct tally *tally, double began_ns)
{
	double ended_ns = now_ns(), took_ns = ended_ns - began_ns;

	if (took_ns * tally->turns <= INTERRUPTED * tally->total_ns) {
		tally->total_ns += took_ns;
		tally->turns++;
	}
	return ended_ns;
}

static double mean_ns(const struct tally *tally, int each)
{
	return tally->total_ns / tally->turns / each;
}

int main(int argc, char **argv)
{
	struct tally steps = {0}, calls = {0}, bytes = {0};
	double began_ns = now_ns(), at_ns = began_ns, waited_before_ns = waited_ns();
	double length_ns = argc == 2 ? strtod(argv[1], NULL) * 1e9 : 0;
	int file = memfd_create("bystander", 0);
	volatile uint64_t number = 1;
	char byte = 0;

	if (length_ns <= 0 || file < 0)
		return 2;
	while (at_ns < began_ns + length_ns) {
		uint64_t value = number;

		for (int i = 0; i < STEPS; i++)
			value = (value ^ value >> 7) * 0x9e3779b97f4a7c15;
		number = value;
		at_ns = end_turn(&steps, at_ns);
		for (int i = 0; i < CALLS; i++)
			syscall(SYS_getppid);
		at_ns = end_turn(&calls, at_ns);
		for (int i = 0; i < CALLS / 2; i++)
			if (pwrite(file, &byte, 1, 0) != 1 || pread(file, &byte, 1, 0) != 1)
				return 1;
		at_ns = end_turn(&bytes, at_ns);
	}
	printf("{\"waited\": %.4f, \"call_ns\": %.1f, \"call_steps\": %.3f, \"byte_ns\": %.1f, "
	       "\"byte_steps\": %.3f}\n",
	       100 * (waited_ns() - waited_before_ns) / (at_ns - began_ns), mean_ns(&calls, CALLS),
	       mean_ns(&calls, CALLS) / mean_ns(&steps, STEPS), mean_ns(&bytes, CALLS),
	       mean_ns(&bytes, CALLS) / mean_ns(&steps, STEPS));
	return 0;
}
