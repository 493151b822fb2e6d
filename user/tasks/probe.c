#include "tasks/probe.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/sysinfo.h>

#include "base/number.h"
#include "control/observe/libbpf.h"
#include "tasks.skel.h"

/* With up to four CPUs, the first tick is 66 us, which explains a command of a few ms. */
#define FIRST_TICK_SHIFT 16
#define LAST_TICK_SHIFT 23
/* The tick grows, so that there are about so many since the start, up to 8 ms. */
#define TICKS_WANTED 4096
/* It grows sooner if a CPU reports more than so many stretches a second: quickly up to 1 ms. */
#define QUICK_RECORDS_A_CPU_SECOND 3000
#define QUICK_TICK_SHIFT 20
#define RECORDS_A_CPU_SECOND 10000
#define BUSY_TICK_SHIFT 27
/* Until then, the ring is read as soon as it has so many records. */
#define RECORDS_JUDGED 1000
#define RING_BYTES_A_CPU (1 << 20)
#define RING_BYTES_LEAST (4 << 20)
#define RING_BYTES_MOST (64 << 20)
/* What the hooks add to a switch and its wake-up: between the two figures of docs/performance.md.
 */
#define SWITCH_COST_NS 300

struct probe {
	struct tasks_bpf *skeleton;
	struct ring_buffer *ring;
	struct tracker *tracker;
	struct task_list active;
	int64_t offset_ns; /* of lockstep's time namespace */
	int64_t began_ns, flushed_ns;
	int64_t read_ns;          /* the CPU time of all the flushes */
	int64_t earlier_switches; /* in the runs before this one */
	bool is_attached;
	int shift;
	int64_t records; /* since the last flush */
};

static int receive(void *context, void *record, size_t size)
{
	struct probe *probe = context;
	union {
		struct tasks_stretch stretch;
		struct tasks_exec exec;
	} own;

	memcpy(&own, record, size < sizeof(own) ? size : sizeof(own));
	if (own.stretch.kind >= TASKS_SEEN) {
		own.exec.identity.time_ns += (uint64_t)probe->offset_ns;
	} else {
		own.stretch.begin_ns += (uint64_t)probe->offset_ns;
		own.stretch.end_ns += (uint64_t)probe->offset_ns;
	}
	if (probe->tracker)
		tracker_take(probe->tracker, &own);
	/* A ring that fills as fast as it is read must not hold up the flush. */
	return ++probe->records % (RING_BYTES_MOST / (int)sizeof(own.stretch)) == 0 ? -EAGAIN : 0;
}

static int load(struct probe *probe)
{
	__u32 bytes = RING_BYTES_LEAST;
	int64_t before_ns, kernel_ns;
	int error;

	while (bytes < RING_BYTES_MOST && bytes / RING_BYTES_A_CPU < (unsigned)get_nprocs())
		bytes *= 2;
	bpf_map__set_max_entries(probe->skeleton->maps.lockstep_tasks, bytes);
	error = tasks_bpf__load(probe->skeleton);
	before_ns = clock_now_ns();
	error = error ?: ebpf_run(probe->skeleton->progs.lockstep_set_up);
	if (error < 0)
		return error;
	kernel_ns = (int64_t)probe->skeleton->bss->calibrated_ns;
	if (kernel_ns < before_ns || kernel_ns > clock_now_ns())
		probe->offset_ns = (before_ns + clock_now_ns()) / 2 - kernel_ns;
	probe->ring = ring_buffer__new(bpf_map__fd(probe->skeleton->maps.lockstep_tasks), receive,
				       probe, NULL);
	return probe->ring ? 0 : -errno;
}

struct probe *probe_load(bool wants_arguments, struct buffer *why)
{
	struct probe *probe = xcalloc(1, sizeof(*probe));
	int error;

	ebpf_quieten();
	probe->skeleton = tasks_bpf__open();
	error = probe->skeleton ? load(probe) : -errno;
	if (error == 0 && probe->skeleton) {
		probe->skeleton->bss->wants_arguments = wants_arguments;
		return probe;
	}
	if (access("/sys/kernel/btf/vmlinux", R_OK) < 0)
		buffer_add_text(why, "the kernel has no BTF");
	else if (error == -EPERM)
		buffer_add_text(why, "eBPF needs root");
	else
		buffer_printf(why, "the kernel refuses the eBPF program (%s)", strerror(-error));
	probe_free(probe);
	return NULL;
}

static void set_shift(struct probe *probe, int shift)
{
	probe->shift = shift;
	probe->skeleton->bss->wake_bytes =
		shift < QUICK_TICK_SHIFT
			? RECORDS_JUDGED * (sizeof(struct tasks_stretch) + 32)
			: bpf_map__max_entries(probe->skeleton->maps.lockstep_tasks) / 8;
	/* It switches the hooks on, so they must see all that was set before it. */
	__atomic_store_n(&probe->skeleton->bss->tick_mask, ~UINT64_C(0) << shift, __ATOMIC_RELEASE);
}

static int64_t count_switches(const struct probe *probe)
{
	const struct bpf_map *map = probe->skeleton->maps.lockstep_cpus;
	size_t words = bpf_map__value_size(map) / sizeof(int64_t),
	       cpus = (size_t)max64(libbpf_num_possible_cpus(), 0);
	AUTO_FREE int64_t *values = xcalloc(cpus * words + 1, sizeof(*values));
	int64_t switches = 0;

	if (cpus > 0 && bpf_map_lookup_elem(bpf_map__fd(map), &(uint32_t){0}, values) == 0)
		for (size_t cpu = 0; cpu < cpus; cpu++)
			switches += values[cpu * words];
	return switches;
}

int probe_begin(struct probe *probe, const struct owned *owned, struct tracker *tracker)
{
	struct tasks_bpf__bss *shared = probe->skeleton->bss;
	int error = probe->is_attached ? 0 : tasks_bpf__attach(probe->skeleton);
	int shift = FIRST_TICK_SHIFT;

	probe->is_attached = error == 0;
	for (int cpus = get_nprocs(); cpus > 4; cpus /= 4)
		shift++;
	/* With no tracker, this drops what came after the last run's end. */
	while (ring_buffer__consume(probe->ring) == -EAGAIN)
		continue;
	probe->tracker = tracker;
	probe->earlier_switches = count_switches(probe);
	probe->read_ns = probe->records = 0;
	shared->ring_drops = shared->map_drops = 0;
	shared->workload_pid = (__u32)owned->workload;
	shared->service_pid = (__u32)owned->service;
	shared->generation++;
	probe->began_ns = probe->flushed_ns = clock_now_ns();
	/* Only now that every hook is there, or a thread's state would miss some of its changes. */
	if (error == 0)
		set_shift(probe, shift);
	return error;
}

void probe_stop(struct probe *probe)
{
	probe->skeleton->bss->tick_mask = 0;
	probe->tracker = NULL;
}

int probe_fd(const struct probe *probe)
{
	return ring_buffer__epoll_fd(probe->ring);
}

static void peek(struct probe *probe)
{
	struct tasks_bpf__bss *shared = probe->skeleton->bss;

	tracker_list_active(probe->tracker, &probe->active);
	for (size_t done = 0; done < probe->active.count; done += TASKS_PEEKS) {
		for (size_t i = 0; i < TASKS_PEEKS; i++)
			shared->peeked[i] =
				done + i < probe->active.count ? probe->active.at[done + i] : 0;
		ebpf_run(probe->skeleton->progs.lockstep_peek);
	}
}

/* The tick only grows: a stretch must never seem to end before it began. */
static void suit_tick(struct probe *probe, int64_t now_ns)
{
	double rate = probe->records < RECORDS_JUDGED
			      ? 0
			      : (double)probe->records * SECOND / get_nprocs() /
					(double)(now_ns - probe->flushed_ns);
	int shift = probe->shift;

	while (shift < LAST_TICK_SHIFT && (now_ns - probe->began_ns) >> shift > TICKS_WANTED)
		shift++;
	if (shift < QUICK_TICK_SHIFT && rate > QUICK_RECORDS_A_CPU_SECOND)
		shift = (int)min64(shift + 2, QUICK_TICK_SHIFT);
	else if (shift == probe->shift && shift < BUSY_TICK_SHIFT && rate > RECORDS_A_CPU_SECOND &&
		 probe->records > RECORDS_A_CPU_SECOND / 4)
		shift++;
	set_shift(probe, shift);
	probe->records = 0;
	probe->flushed_ns = now_ns;
}

void probe_catch_up(struct probe *probe)
{
	ring_buffer__consume(probe->ring);
}

void probe_flush(struct probe *probe, bool cuts)
{
	struct tasks_bpf__bss *shared = probe->skeleton->bss;
	int64_t now_ns = clock_now_ns(), tick_ns,
		before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	shared->peeked_ns = (uint64_t)(now_ns - probe->offset_ns) & shared->tick_mask;
	tick_ns = (int64_t)shared->peeked_ns + probe->offset_ns;
	if (cuts)
		tracker_cut(probe->tracker, tick_ns);
	ring_buffer__consume(probe->ring);
	peek(probe);
	ring_buffer__consume(probe->ring);
	tracker_flush(
		probe->tracker, tick_ns,
		(struct probe_totals){(int64_t)(shared->ring_drops + shared->map_drops),
				      probe->read_ns + SWITCH_COST_NS * (count_switches(probe) -
									 probe->earlier_switches)});
	probe->read_ns += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
	suit_tick(probe, now_ns);
}

void probe_free(struct probe *probe)
{
	if (!probe)
		return;
	ring_buffer__free(probe->ring);
	if (probe->skeleton)
		ebpf_detach_spare(&probe->skeleton->links.lockstep_exec_spare);
	tasks_bpf__destroy(probe->skeleton);
	FREE_ALL(probe->active.at, probe);
}
