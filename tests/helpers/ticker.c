/*
 * A collector for tests, which prints its own wall clock as `t=NANOSECONDS`. That makes it a
 * witness of its own alignment.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define USAGE                                                                                    \
	"usage: ticker [OPTIONS] SLEEP_MS\n"                                                     \
	"  -k KIND  sleep (default), deadline, select, cont (samples on SIGCONT), eintr (exits " \
	"on it),\n"                                                                              \
	"           kick (samples on SIGUSR1), floor (wakes itself on the wall clock's grid),\n" \
	"           hidden (waits on a descriptor, where a gate can't see it)\n"                 \
	"  -s MS    start this late           -n N     exit after this many samples\n"           \
	"  -w MS    work before each sample   -j MS    and up to this much more\n"               \
	"  -p MS    pause inside each sample  -c MS    burn CPU after each sample\n"             \
	"  -z N     pad each sample to N bytes\n"                                                \
	"  -o FILE  append to a file, opened anew for each sample (-O: truncate it)\n"           \
	"  -v       write by writev           -b       write through stdio, and never flush\n"   \
	"  -i       ignore SIGINT, SIGTERM, SIGHUP and SIGPIPE\n"                                \
	"  -r FILE  read it before the work, and print that time; first write a blank line\n"    \
	"  -P       also print its scheduling policy\n"

struct options {
	const char *kind, *file, *source;
	int file_flags;
	int64_t sleep_ns, start_ns, work_ns, jitter_ns, pause_ns, burn_ns, count, size;
	bool by_writev, buffered, shows_policy;
};

static int64_t now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static struct timespec as_timespec(int64_t time_ns)
{
	return (struct timespec){time_ns / 1000000000, time_ns % 1000000000};
}

static int sleep_on(clockid_t clock, int flags, int64_t time_ns)
{
	struct timespec time = as_timespec(time_ns);

	return time_ns > 0 ? clock_nanosleep(clock, flags, &time, NULL) : 0;
}

static void put(const struct options *options, char *text, size_t size)
{
	int fd = options->file ? open(options->file, O_WRONLY | O_CREAT | options->file_flags, 0644)
			       : STDOUT_FILENO;

	if (options->buffered)
		fwrite(text, 1, size, stdout);
	for (ssize_t done = 0; !options->buffered && size > 0 && done >= 0;
	     text += done, size -= (size_t)done)
		done = options->by_writev ? writev(fd, &(struct iovec){text, size}, 1)
					  : write(fd, text, size);
	if (options->file)
		close(fd);
}

/*
 * Reads a counter file, as iostat does. Returns the time of the read, or 0 if there is nothing to
 * read.
 */
static int64_t take_reading(const struct options *options, char *text)
{
	int fd = options->source ? open(options->source, O_RDONLY) : -1;
	int64_t read_ns;

	if (fd < 0)
		return 0;
	put(options, "\n", 1);
	sleep_on(CLOCK_MONOTONIC, 0, options->work_ns / 4);
	read_ns = now_ns(CLOCK_REALTIME);
	if (read(fd, text, 200) < 0)
		exit(4);
	close(fd);
	return read_ns;
}

static void sample(const struct options *options, int64_t number, char *text)
{
	int64_t woke_ns = options->work_ns ? now_ns(CLOCK_REALTIME) : 0;
	int policy = options->shows_policy ? sched_getscheduler(0) & ~SCHED_RESET_ON_FORK : 0;
	int64_t read_ns = take_reading(options, text);
	int64_t until_ns;
	int size;

	sleep_on(CLOCK_MONOTONIC, 0,
		 options->work_ns + (options->jitter_ns ? random() % options->jitter_ns : 0));
	size = sprintf(text, "t=%" PRId64 " n=%" PRId64, read_ns ?: now_ns(CLOCK_REALTIME), number);
	if (woke_ns)
		size += sprintf(text + size, " woke=%" PRId64, woke_ns);
	if (options->shows_policy)
		size += sprintf(text + size, " policy=%d", policy);
	text[size++] = '\n';
	for (; size < options->size; size++)
		text[size] = size % 80 == 0 || size == options->size - 1 ? '\n' : '.';
	put(options, text, (size_t)size);
	if (options->pause_ns) {
		sleep_on(CLOCK_MONOTONIC, 0, options->pause_ns);
		put(options, text, (size_t)sprintf(text, "end=%" PRId64 "\n", number));
	}
	until_ns = options->burn_ns ? now_ns(CLOCK_THREAD_CPUTIME_ID) + options->burn_ns : 0;
	while (until_ns && now_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns)
		;
}

static void rest(const struct options *options, int64_t *deadline_ns)
{
	struct timeval left = {options->sleep_ns / 1000000000,
			       options->sleep_ns % 1000000000 / 1000};
	const char *kind = options->kind;
	fd_set none;

	FD_ZERO(&none);
	if (strcmp(kind, "deadline") == 0)
		sleep_on(CLOCK_MONOTONIC, TIMER_ABSTIME, *deadline_ns += options->sleep_ns);
	else if (strcmp(kind, "floor") == 0)
		sleep_on(CLOCK_REALTIME, TIMER_ABSTIME,
			 (now_ns(CLOCK_REALTIME) / options->sleep_ns + 1) * options->sleep_ns);
	else if (strcmp(kind, "select") == 0 || strcmp(kind, "hidden") == 0)
		select(strcmp(kind, "hidden") == 0, &none, NULL, NULL, &left);
	else if (strcmp(kind, "kick") == 0)
		pause();
	else if (sleep_on(CLOCK_MONOTONIC, 0, options->sleep_ns) == EINTR &&
		 strcmp(kind, "eintr") == 0)
		exit(3);
}

static void do_nothing(int number)
{
	(void)number;
}

static int64_t from_ms(const char *text)
{
	return (int64_t)(strtod(text, NULL) * 1e6);
}

static bool parse(int argc, char **argv, struct options *options)
{
	for (int letter; (letter = getopt(argc, argv, "k:s:n:w:j:p:c:z:o:O:r:vbiP")) != -1;) {
		int64_t *duration_ns = letter == 's'   ? &options->start_ns
				       : letter == 'w' ? &options->work_ns
				       : letter == 'j' ? &options->jitter_ns
				       : letter == 'p' ? &options->pause_ns
				       : letter == 'c' ? &options->burn_ns
						       : NULL;

		if (letter == '?')
			return false;
		if (duration_ns)
			*duration_ns = from_ms(optarg);
		if (letter == 'n' || letter == 'z')
			*(letter == 'n' ? &options->count : &options->size) =
				strtoll(optarg, NULL, 10);
		if (letter == 'r')
			options->source = optarg;
		if (letter == 'k')
			options->kind = optarg;
		if (letter == 'o' || letter == 'O') {
			options->file = optarg;
			options->file_flags = letter == 'o' ? O_APPEND : O_TRUNC;
		}
		for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, SIGPIPE, 0};
		     letter == 'i' && *number; number++)
			signal(*number, SIG_IGN);
		options->by_writev |= letter == 'v';
		options->buffered |= letter == 'b';
		options->shows_policy |= letter == 'P';
	}
	options->sleep_ns = optind == argc - 1 ? from_ms(argv[optind]) : -1;
	return options->sleep_ns >= 0;
}

int main(int argc, char **argv)
{
	struct options options = {.kind = "sleep", .count = -1};
	int64_t deadline_ns;
	char *text;

	if (!parse(argc, argv, &options)) {
		fputs(USAGE, stderr);
		return 2;
	}
	if (strcmp(options.kind, "cont") == 0 || strcmp(options.kind, "eintr") == 0)
		sigaction(SIGCONT, &(struct sigaction){.sa_handler = do_nothing}, NULL);
	if (strcmp(options.kind, "kick") == 0)
		sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
	sigprocmask(SIG_SETMASK, &(sigset_t){{0}}, NULL);
	text = malloc((size_t)options.size + 256);
	sleep_on(CLOCK_MONOTONIC, 0, options.start_ns);
	deadline_ns = now_ns(CLOCK_MONOTONIC);
	for (int64_t number = 1; text; number++) {
		sample(&options, number, text);
		if (number == options.count)
			break;
		rest(&options, &deadline_ns);
	}
	free(text);
	return 0;
}
