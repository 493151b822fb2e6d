/* The maps that every hook uses, and the ring buffer to user space. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "lockstep.h"

#define RING_BYTES (1 << 19)
/*
 * User space is woken only for the first write or read after this much quiet; it fetches the rest
 * later.
 */
#define WAKE_AFTER_NS 250000
#define WAKES_MAX 4

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, LOCKSTEP_TARGETS_MAX);
	__type(key, struct lockstep_inode);
	__type(value, struct lockstep_target);
} lockstep_files SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1); /* user space sets one for each collector */
	__type(key, __u32);
	__type(value, struct lockstep_stats);
} lockstep_stats SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_BYTES);
} lockstep_writes SEC(".maps");

/*
 * Set while user space is going to look anyway. Waking it would interrupt a CPU that collectors
 * need.
 */
volatile __u32 muted;
/* Set by send(), and cleared by wake(). */
volatile __u32 wants_wake;
/* How far lockstep's monotonic clock is ahead of the kernel's, in a time namespace. */
__s64 clock_offset_ns;

static __always_inline __u64 now(void)
{
	return bpf_ktime_get_ns() + clock_offset_ns;
}

static __always_inline struct lockstep_target *find(struct dentry *dentry, __u64 kind,
						    __u64 *address)
{
	struct lockstep_inode key = {(__u64)BPF_CORE_READ(dentry, d_inode), kind};

	*address = key.address;
	return bpf_map_lookup_elem(&lockstep_files, &key);
}

/*
 * Half the ring is kept for records that begin a burst, so a flood can't crowd out other samples.
 */
static __always_inline void send(void *record, __u64 size, int begins_burst,
				 struct lockstep_stats *stats)
{
	__u64 used = bpf_ringbuf_query(&lockstep_writes, BPF_RB_AVAIL_DATA);

	if ((!begins_burst && used > RING_BYTES / 2) ||
	    bpf_ringbuf_output(&lockstep_writes, record, size, BPF_RB_NO_WAKEUP) != 0)
		__sync_fetch_and_add(&stats->drops, 1);
	/* A wake-up takes room in the ring, so a flood asks only on its way past the mark. */
	if ((begins_burst && !muted) || (used > RING_BYTES / 8 && used < RING_BYTES / 8 + 2048))
		wants_wake = 1;
}

/* User space preempts the thread that wakes it, and others may have sent more when that goes on. */
static __always_inline int wake(void)
{
	for (int i = 0; i < WAKES_MAX && wants_wake; i++) {
		void *nothing;

		wants_wake = 0;
		nothing = bpf_ringbuf_reserve(&lockstep_writes, 1, 0);
		if (nothing)
			bpf_ringbuf_discard(nothing, BPF_RB_FORCE_WAKEUP);
	}
	return 0;
}
