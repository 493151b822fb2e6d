/* Times the writes that go to collectors' files. */
#pragma once

#include "reads.h"
#include "spare.h"

#define NO_SIZE (-1)
#define NEVER (-1ULL)

enum pass {
	PASS_ONLY,
	PASS_ENTRY,
	PASS_NOTIFY
};

struct call {
	__u64 address;
	__u64 serial;
	__u64 until_ns;
	__u32 sleeps;
	enum pass pass;
};

/* Each thread's latest write, which __fsnotify_parent or a spare may be about to see again. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, __u64);
	__type(value, struct call);
} lockstep_inside SEC(".maps");

/* The kernel counts a thread's write, writev and sendfile calls when each one returns. */
static __always_inline __u64 calls_ended(void)
{
	struct task_struct *task = current_task();

	return bpf_core_field_exists(task->ioac.syscw) ? BPF_CORE_READ(task, ioac.syscw) : 0;
}

/*
 * One call may be seen at its entry and then notified twice, by sendfile or on overlayfs. It can
 * block for any time before the first notification, but not between the two. Between a program and
 * its spare it can be preempted for any time, but does not sleep.
 */
static __always_inline int is_repeat(enum pass pass, enum turn turn, __u64 address, __u64 now_ns)
{
	struct call call = {address, calls_ended(),
			    pass == PASS_ENTRY ? NEVER : now_ns + WAKE_AFTER_NS,
			    (__u32)BPF_CORE_READ(current_task(), nvcsw), pass};
	__u64 thread = bpf_get_current_pid_tgid();
	struct call *last = bpf_map_lookup_elem(&lockstep_inside, &thread);
	int repeats = 0;

	if (!last) {
		bpf_map_update_elem(&lockstep_inside, &thread, &call, BPF_ANY);
		return 0;
	}
	if (last->address == address && last->serial == call.serial) {
		if (turn == TURN_SPARE && last->pass == pass && last->sleeps == call.sleeps)
			return 1;
		repeats = pass == PASS_NOTIFY && now_ns < last->until_ns;
	}
	if (repeats && last->until_ns != NEVER)
		call.until_ns = last->until_ns;
	*last = call;
	return repeats;
}

static __always_inline int report_write(struct dentry *dentry, __s64 size, enum pass pass,
					enum turn turn)
{
	struct lockstep_named_write named;
	struct lockstep_target *target;
	struct lockstep_stats *stats;
	__u64 address, parent, quiet_ns;
	int in_directory = 0;

	target = find(dentry, LOCKSTEP_FILE, &address);
	if (!target) {
		target = find(BPF_CORE_READ(dentry, d_parent), LOCKSTEP_DIRECTORY, &parent);
		in_directory = 1;
	}
	if (!target)
		return 0;
	named.write = (struct lockstep_write){
		.time_ns = now(),
		.collector = target->collector,
		.watch = target->watch,
		.pid = pid_of(current_task()),
		.size = size > 0x7fffffff ? 0x7fffffff : (__s32)size,
	};
	stats = bpf_map_lookup_elem(&lockstep_stats, &named.write.collector);
	if (!stats || is_repeat(pass, turn, address, named.write.time_ns))
		return 0;
	send_merged_read(named.write.collector, stats);
	if (!in_directory) {
		quiet_ns = named.write.time_ns - stats->last_ns;
		stats->last_ns = named.write.time_ns;
		__sync_fetch_and_add(&stats->writes, 1);
		send(&named.write, sizeof(named.write), quiet_ns > WAKE_AFTER_NS, stats);
		return 0;
	}
	quiet_ns = target->last_address == address ? named.write.time_ns - target->last_ns : NEVER;
	target->last_ns = named.write.time_ns;
	target->last_address = address;
	__builtin_memset(named.name, 0, sizeof(named.name));
	bpf_probe_read_kernel_str(named.name, sizeof(named.name),
				  BPF_CORE_READ(dentry, d_name.name));
	send(&named, sizeof(named), quiet_ns > WAKE_AFTER_NS, stats);
	return 0;
}
