#include "profile/rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "base/clock.h"
#include "base/number.h"

/* With 8 KiB, one stack of a compiler's in twelve is cut. */
#define STACK_BYTES 32768
#define RING_BYTES_MOST (8 << 20)
/* What a user may lock for each CPU, unless perf_event_mlock_kb was changed. */
#define RING_BYTES_LEAST (512 << 10)
#define ALL_BYTES_MOST (64 << 20)

/* DWARF's number of each register, in the order in which the kernel gives them. */
#if defined(__aarch64__)
#define REGISTER_MASK ((UINT64_C(1) << REGISTERS) - 1)
#define DWARF_NUMBER(place) (place)
#else
#define REGISTER_MASK 0xff01ff
#define DWARF_NUMBER(place) \
	((const uint8_t[]){0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15}[place])
#endif

struct ring {
	int fd;
	struct perf_event_mmap_page *page;
	size_t size; /* of the data, which follows that page */
	uint64_t head, tail;
	int64_t next_ns; /* the time of the record at the tail, or NEVER */
};

static size_t page_bytes(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static int add_ring(struct rings *rings, struct perf_event_attr *attr, pid_t pid, int cpu,
		    size_t size)
{
	AUTO_CLOSE int fd =
		(int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	void *page;

	/* A CPU that is offline. */
	if (fd < 0)
		return errno == ENODEV ? 0 : -errno;
	page = mmap(NULL, page_bytes() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return -ENOMEM;
	ARRAY_ADD(rings->each, {take_fd(&fd), page, .size = size});
	return 0;
}

static int open_all(struct rings *rings, int64_t period_ns, pid_t workload, size_t size)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = (uint64_t)period_ns,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |
			       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.disabled = 1,
		.inherit = !rings->has_all,
		.exclude_kernel = !rings->has_kernel,
		.exclude_hv = 1,
		.exclude_idle = 1,
		.mmap = 1,
		.comm = 1,
		.task = 1,
		.watermark = 1,
		.sample_id_all = 1,
		.exclude_callchain_kernel = !rings->has_kernel,
		.exclude_callchain_user = 1,
		.mmap2 = 1,
		.comm_exec = 1,
		.use_clockid = 1,
		.wakeup_watermark = (uint32_t)(size / 4),
		.sample_regs_user = REGISTER_MASK,
		.sample_stack_user = STACK_BYTES,
		.clockid = CLOCK_MONOTONIC,
	};
	int error = 0;

	for (int cpu = 0; cpu < get_nprocs_conf() && error == 0; cpu++)
		error = add_ring(rings, &attr, rings->has_all ? -1 : workload, cpu, size);
	error = error ?: rings->each.count == 0 ? -ENODEV : 0;
	if (error < 0)
		rings_close(rings);
	return error;
}

/*
 * An event for each CPU costs nothing at a switch, and also meets the processes that live for less
 * than a period. One that follows the workload needs fewer rights.
 */
int rings_open(struct rings *rings, int64_t period_ns, pid_t workload)
{
	size_t size = RING_BYTES_MOST;

	*rings = (struct rings){.has_kernel = true, .has_all = true};
	while (size > RING_BYTES_LEAST && size * (size_t)get_nprocs() > ALL_BYTES_MOST)
		size /= 2;
	for (;;) {
		int error = open_all(rings, period_ns, workload, size);
		bool is_refused = error == -EACCES || error == -EPERM;

		if (error == -ENOMEM && size > RING_BYTES_LEAST)
			size /= 2;
		else if (is_refused && rings->has_all && workload)
			rings->has_all = false;
		else if (is_refused && rings->has_kernel && workload)
			rings->has_kernel = false;
		else
			return error;
	}
}

void rings_switch(const struct rings *rings, bool is_on)
{
	ARRAY_EACH (ring, rings->each)
		ioctl(ring->fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void rings_watch(const struct rings *rings, struct pollfd *sources)
{
	ARRAY_EACH (ring, rings->each)
		*sources++ = (struct pollfd){.fd = ring->fd, .events = POLLIN};
}

static const void *data_at(const struct ring *ring, uint64_t offset)
{
	return (const char *)ring->page + ring->page->data_offset + (offset & (ring->size - 1));
}

static void look_ahead(struct ring *ring)
{
	const struct perf_event_header *record = data_at(ring, ring->tail);

	ring->next_ns =
		ring->tail == ring->head
			? NEVER
			: *(const int64_t *)data_at(
				  ring, ring->tail + (record->type == PERF_RECORD_SAMPLE
							      ? 2 * sizeof(uint64_t)
							      : record->size - sizeof(uint64_t)));
}

/* Whatever led to a record was written before it, on whichever CPU. */
void rings_read(struct rings *rings,
		void (*take)(void *context, const struct perf_event_header *record,
			     int64_t time_ns),
		void *context)
{
	static _Thread_local uint64_t whole[(UINT16_MAX + 1) / sizeof(uint64_t)];
	int64_t until_ns = clock_now_ns();

	ARRAY_EACH (ring, rings->each) {
		ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
		look_ahead(ring);
	}
	while (rings->each.count > 0) {
		struct ring *first = rings->each.at;
		const struct perf_event_header *record;
		size_t room;

		ARRAY_EACH (ring, rings->each)
			first = ring->next_ns < first->next_ns ? ring : first;
		if (first->next_ns > until_ns)
			return;
		record = data_at(first, first->tail);
		room = first->size - (first->tail & (first->size - 1));
		if (record->size > room) {
			memcpy(mempcpy(whole, record, room), data_at(first, 0),
			       record->size - room);
			record = (const void *)whole;
		}
		take(context, record, first->next_ns);
		first->tail += record->size;
		__atomic_store_n(&first->page->data_tail, first->tail, __ATOMIC_RELEASE);
		look_ahead(first);
	}
}

struct ring_sample ring_sample_of(const struct perf_event_header *record)
{
	const uint64_t *at = (const uint64_t *)(record + 1);
	struct ring_sample sample = {(pid_t)(uint32_t)at[0], (pid_t)(at[0] >> 32), (int64_t)at[1],
				     at + 3, .kernel_count = at[2]};
	uint64_t abi;

	at = sample.kernel + sample.kernel_count;
	abi = *at++;
	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return sample;
	for (int i = 0; i < REGISTERS; i++)
		sample.user.registers[DWARF_NUMBER(i)] = *at++;
	sample.has_user = true;
	sample.user.bytes = (const char *)(at + 1);
	/* The stack of a 32-bit program has other words. */
	if (*at > 0 && abi == PERF_SAMPLE_REGS_ABI_64)
		sample.user.size = at[1 + *at / sizeof(uint64_t)];
	return sample;
}

void rings_close(struct rings *rings)
{
	ARRAY_EACH (ring, rings->each) {
		munmap(ring->page, page_bytes() + ring->size);
		close(ring->fd);
	}
	free(rings->each.at);
	memset(&rings->each, 0, sizeof(rings->each));
}
