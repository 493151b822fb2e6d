#include "run/meter.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "base/proc.h"

#define BLOCK_BYTES 512
/* What the fork may still touch between its baseline and its exec. */
#define RSS_SLACK_KIB 384

struct baseline {
	int64_t time_ns;
	struct rusage usage;
};

struct meter {
	pid_t workload, guardian;
	ARRAY(pid_t) others; /* lockstep's children that are no orphans of the workload */
	pthread_t thread;
	bool has_thread;
	int was_subreaper;
	int64_t ended_ns;
	int64_t orphans, orphans_running, orphans_cpu_ns;
};

static int64_t ns_of(struct timeval time)
{
	return time.tv_sec * SECOND + time.tv_usec * US;
}

/* Linux carries a process's peak memory over an exec, so make it as low as it can be. */
void meter_forget_memory(void)
{
	malloc_trim(0);
	file_write_small("/proc/self/clear_refs", "5");
}

void meter_send_baseline(int socket)
{
	struct baseline baseline;

	/* This brings the CPU time of a running process up to date. */
	clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	getrusage(RUSAGE_SELF, &baseline.usage);
	baseline.time_ns = clock_now_ns();
	send(socket, &baseline, sizeof(baseline), MSG_NOSIGNAL);
}

static bool is_orphan(const struct meter *meter, pid_t pid)
{
	ARRAY_EACH (other, meter->others)
		if (*other == pid)
			return false;
	return true;
}

/* Returns whether it had ended. */
static bool reap(struct meter *meter, pid_t pid)
{
	struct rusage usage;

	if (wait4(pid, NULL, WNOHANG, &usage) != pid)
		return false;
	if (is_orphan(meter, pid)) {
		meter->orphans++;
		meter->orphans_cpu_ns += ns_of(usage.ru_utime) + ns_of(usage.ru_stime);
	}
	return true;
}

static enum walk note_other(void *context, pid_t pid)
{
	struct meter *meter = context;

	if (pid == getpid())
		return WALK_CHILDREN;
	ARRAY_ADD(meter->others, pid);
	return WALK_SKIP;
}

static enum walk count_orphan(void *context, pid_t pid)
{
	struct meter *meter = context;

	if (pid == getpid())
		return WALK_CHILDREN;
	if (is_orphan(meter, pid) && !reap(meter, pid)) {
		meter->orphans++;
		meter->orphans_running++;
	}
	return WALK_SKIP;
}

static void *await_end(void *context)
{
	struct meter *meter = context;
	siginfo_t child;

	while (waitid(P_ALL, 0, &child, WEXITED | WNOWAIT) == 0 &&
	       child.si_pid != meter->workload && child.si_pid != meter->guardian &&
	       reap(meter, child.si_pid))
		continue;
	waitid(P_PID, (id_t)meter->workload, &child, WEXITED | WNOWAIT);
	meter->ended_ns = clock_now_ns();
	return NULL;
}

struct meter *meter_start(pid_t workload, pid_t guardian)
{
	struct meter *meter = xcalloc(1, sizeof(*meter));

	meter->workload = workload;
	meter->guardian = guardian;
	prctl(PR_GET_CHILD_SUBREAPER, &meter->was_subreaper);
	proc_walk(getpid(), &(struct proc_walker){note_other, NULL, meter});
	meter->has_thread = pthread_create(&meter->thread, NULL, await_end, meter) == 0;
	if (meter->has_thread) {
		pthread_setname_np(meter->thread, "meter");
		prctl(PR_SET_CHILD_SUBREAPER, 1);
	}
	return meter;
}

void meter_wait(struct meter *meter)
{
	if (meter->has_thread)
		pthread_join(meter->thread, NULL);
	prctl(PR_SET_CHILD_SUBREAPER, meter->was_subreaper);
	proc_walk(getpid(), &(struct proc_walker){count_orphan, NULL, meter});
}

/* Linux splits a process's exact CPU time into user and system by ticks, afresh at each query. */
static void subtract_cpu(const struct rusage *usage, const struct rusage *before,
			 struct workload_cost *cost)
{
	int64_t user_ns = ns_of(usage->ru_utime) - ns_of(before->ru_utime);
	int64_t total_ns = max64(user_ns + ns_of(usage->ru_stime) - ns_of(before->ru_stime), 0);

	cost->user_ns = clamp64(user_ns, 0, total_ns);
	cost->system_ns = total_ns - cost->user_ns;
}

bool meter_finish(struct meter *meter, int socket, const struct rusage *usage,
		  struct workload_cost *cost)
{
	struct baseline baseline = {0};
	const struct rusage *before = &baseline.usage;
	bool is_known = meter->has_thread &&
			recv(socket, &baseline, sizeof(baseline), MSG_DONTWAIT) == sizeof(baseline);

	subtract_cpu(usage, before, cost);
	cost->wall_ns = meter->ended_ns - baseline.time_ns;
	cost->max_rss_bytes = usage->ru_maxrss * 1024;
	cost->max_rss_is_bound = usage->ru_maxrss <= before->ru_maxrss + RSS_SLACK_KIB;
	cost->read_bytes = (usage->ru_inblock - before->ru_inblock) * BLOCK_BYTES;
	cost->write_bytes = (usage->ru_oublock - before->ru_oublock) * BLOCK_BYTES;
	cost->major_faults = usage->ru_majflt - before->ru_majflt;
	cost->voluntary_switches = usage->ru_nvcsw - before->ru_nvcsw;
	cost->involuntary_switches = usage->ru_nivcsw - before->ru_nivcsw;
	cost->orphans = meter->orphans;
	cost->orphans_running = meter->orphans_running;
	cost->orphans_cpu_ns = meter->orphans_cpu_ns;
	free(meter->others.at);
	free(meter);
	return is_known;
}
