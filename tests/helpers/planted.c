/*
 * usage: planted run FAULT COUNT      does COUNT operations
 *        planted serve FAULT          does one for each request on ./socket
 *        planted ask COUNT            sends the requests, and prints their rate
 *        planted spin SEED            spins for 50 to 500 ms, and rests for as long
 *
 * A workload with a known regression. An operation is a fixed loop, and then the FAULT: none,
 * fsync, sleep, process or loop; or two threads' work, which is `parallel` or under one `lock`. It
 * times the fault itself, and adds "CASE SECONDS" to ./truth, so that it is a witness.
 */
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Of an operation's loop, which takes a few milliseconds. */
#define STEPS 2000000

static const struct sockaddr_un address = {AF_UNIX, "socket"};
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t start;
static double locked_out_s; /* under the mutex */

static double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void check(bool holds, const char *what)
{
	if (holds)
		return;
	perror(what);
	exit(1);
}

/* Each step needs the one before, so a shared core or cache hardly slows it. */
static void work(void)
{
	uint64_t state = 1;

	for (int i = 0; i < STEPS; i++) {
		state *= state | 3;
		__asm__ volatile("" : "+r"(state));
	}
}

static void *work_in_thread(void *lock)
{
	double began_s;

	/* Otherwise the first may take the CPU of the thread that is to start the second. */
	pthread_barrier_wait(&start);
	began_s = seconds_on(CLOCK_MONOTONIC);
	if (lock) {
		pthread_mutex_lock(lock);
		locked_out_s += seconds_on(CLOCK_MONOTONIC) - began_s;
	}
	for (int i = 0; i < 3; i++)
		work();
	if (lock)
		pthread_mutex_unlock(lock);
	return NULL;
}

/*
 * Each gets a CPU of its own, since the scheduler may leave two new threads on one. Returns
 * how long they waited for the lock.
 */
static double work_in_two(pthread_mutex_t *lock)
{
	pthread_t threads[2];
	cpu_set_t allowed, own;

	locked_out_s = 0;
	pthread_barrier_init(&start, NULL, 2);
	check(sched_getaffinity(0, sizeof(allowed), &allowed) == 0, "CPUs");
	for (size_t i = 0, cpu = 0; i < 2; i++, cpu++) {
		pthread_attr_t attributes;

		while (!CPU_ISSET(cpu % CPU_SETSIZE, &allowed))
			cpu++;
		CPU_ZERO(&own);
		CPU_SET(cpu % CPU_SETSIZE, &own);
		pthread_attr_init(&attributes);
		pthread_attr_setaffinity_np(&attributes, sizeof(own), &own);
		check(pthread_create(&threads[i], &attributes, work_in_thread, lock) == 0,
		      "thread");
		pthread_attr_destroy(&attributes);
	}
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&start);
	return locked_out_s;
}

/* Returns its CPU time. */
static double run_process(void)
{
	char *words[] = {"awk", "BEGIN { for (i = 0; i < 200000; i++) n += i }", NULL};
	struct rusage usage;
	pid_t child;

	check(posix_spawnp(&child, words[0], NULL, NULL, words, environ) == 0, "awk");
	wait4(child, NULL, 0, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static void write_through(void)
{
	static const char block[4096];
	int fd = open("synced", O_WRONLY | O_CREAT, 0644);

	for (int i = 0; i < 20; i++)
		check(write(fd, block, sizeof(block)) > 0 && fsync(fd) == 0, "synced");
	close(fd);
}

/* Returns the time of the fault: on a CPU if it is work, and off it if it is a wait. */
static double operate(const char *fault)
{
	double began_s, cpu_s;

	work();
	began_s = seconds_on(CLOCK_MONOTONIC);
	cpu_s = seconds_on(CLOCK_THREAD_CPUTIME_ID);
	if (strcmp(fault, "process") == 0)
		return run_process();
	if (strcmp(fault, "loop") == 0) {
		work();
		return seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_s;
	}
	if (strcmp(fault, "fsync") == 0)
		write_through();
	else if (strcmp(fault, "sleep") == 0)
		usleep(3000);
	else if (strcmp(fault, "none") != 0)
		return work_in_two(strcmp(fault, "lock") == 0 ? &mutex : NULL);
	return seconds_on(CLOCK_MONOTONIC) - began_s -
	       (seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_s);
}

static void testify(double seconds)
{
	FILE *truth = fopen("truth", "a");

	check(truth, "truth");
	fprintf(truth, "%s %f\n", getenv("LOCKSTEP_CASE") ?: "-", seconds);
	fclose(truth);
}

static int run(const char *fault, long count)
{
	double seconds = 0;

	while (count-- > 0)
		seconds += operate(fault);
	testify(seconds);
	return 0;
}

/* The last request is a 0, which is answered once the truth is written. */
static int serve(const char *fault)
{
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	unlink(address.sun_path);
	check(bind(listener, (const struct sockaddr *)&address, sizeof(address)) == 0 &&
		      listen(listener, 1) == 0,
	      "socket");
	for (int peer; (peer = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(peer)) {
		double seconds = 0;

		for (char request; read(peer, &request, 1) == 1; send(peer, "", 1, MSG_NOSIGNAL))
			if (request)
				seconds += operate(fault);
			else if (seconds > 0)
				testify(seconds);
	}
	return 1;
}

static int ask(long count)
{
	int server = socket(AF_UNIX, SOCK_STREAM, 0);
	double began_s = seconds_on(CLOCK_MONOTONIC);

	check(connect(server, (const struct sockaddr *)&address, sizeof(address)) == 0, "socket");
	for (long left = count; left >= 0; left--) {
		char request = (char)(left > 0);

		check(write(server, &request, 1) == 1 && read(server, &request, 1) == 1, "request");
	}
	printf("tps = %f (without initial connection time)\n",
	       (double)count / (seconds_on(CLOCK_MONOTONIC) - began_s));
	return 0;
}

static void __attribute__((noreturn)) spin(long seed)
{
	for (srand48(seed);; usleep((useconds_t)(50000 + 450000 * drand48())))
		for (double until_s = seconds_on(CLOCK_MONOTONIC) + 0.05 + 0.45 * drand48();
		     seconds_on(CLOCK_MONOTONIC) < until_s;)
			continue;
}

int main(int argc, char **argv)
{
	if (argc == 4 && strcmp(argv[1], "run") == 0)
		return run(argv[2], strtol(argv[3], NULL, 10));
	if (argc == 3 && strcmp(argv[1], "serve") == 0)
		return serve(argv[2]);
	if (argc == 3 && strcmp(argv[1], "ask") == 0)
		return ask(strtol(argv[2], NULL, 10));
	if (argc == 3 && strcmp(argv[1], "spin") == 0)
		spin(strtol(argv[2], NULL, 10));
	return 2;
}
