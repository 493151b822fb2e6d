/* Times collectors' reads of counter files, and of the copies that the shared reading serves. */
#pragma once

#include "tree.h"

/* A scan of all processes makes thousands of reads, so report each kind of file only this often. */
#define READS_MERGE_NS 1000000

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, LOCKSTEP_COUNTERS_MAX);
	__type(key, struct lockstep_name);
	__type(value, struct lockstep_counter);
} lockstep_names SEC(".maps");

/* A process that reads its own /proc entry is not sampling: runtimes do that as they start. */
static __always_inline int is_about_reader(struct dentry *dentry)
{
	struct proc_inode *inode = (void *)BPF_CORE_READ(dentry, d_inode) -
				   bpf_core_field_offset(((struct proc_inode *)0)->vfs_inode);

	return BPF_CORE_READ(inode, pid) == BPF_CORE_READ(current_task(), group_leader, thread_pid);
}

static __always_inline struct lockstep_counter *find_counter(struct dentry *dentry, __u32 place)
{
	struct dentry *parent = BPF_CORE_READ(dentry, d_parent);
	struct lockstep_name name = {.place = place};
	struct lockstep_name directory = {.place = place | LOCKSTEP_ANY_IN};
	struct lockstep_counter *counter;

	if (place == LOCKSTEP_BELOW_PROC && parent == BPF_CORE_READ(parent, d_parent))
		name.place = LOCKSTEP_PROC;
	bpf_probe_read_kernel_str(name.name, sizeof(name.name), BPF_CORE_READ(dentry, d_name.name));
	bpf_probe_read_kernel_str(directory.name, LOCKSTEP_DIRECTORY_SIZE,
				  BPF_CORE_READ(parent, d_name.name));
	counter = bpf_map_lookup_elem(&lockstep_names, &directory);
	if (counter)
		return counter;
	counter = bpf_map_lookup_elem(&lockstep_names, &name);
	return counter && name.place == LOCKSTEP_BELOW_PROC && is_about_reader(dentry) ? NULL
										       : counter;
}

/* Called before a write. Reports the latest unreported read, which may be the sample's last. */
static __always_inline void send_merged_read(__u32 collector, struct lockstep_stats *stats)
{
	struct lockstep_read read = {stats->last_read_ns, collector, stats->merged};

	if (!read.source)
		return;
	stats->merged = 0;
	send(&read, sizeof(read), 0, stats);
}

static __always_inline void send_read(__u32 collector, __u32 source, int may_wake)
{
	struct lockstep_stats *stats = bpf_map_lookup_elem(&lockstep_stats, &collector);
	struct lockstep_read read = {now(), collector, source};
	int begins_burst;

	if (!stats)
		return;
	__sync_fetch_and_add(&stats->reads, 1);
	begins_burst = read.time_ns - stats->last_read_ns > WAKE_AFTER_NS;
	if (begins_burst || read.time_ns - stats->sent_since_ns > READS_MERGE_NS) {
		stats->sent_since_ns = read.time_ns;
		stats->sent = 0;
	}
	if ((stats->sent & source) == source) {
		stats->merged = source | LOCKSTEP_MERGED;
		stats->last_read_ns = read.time_ns;
		return;
	}
	stats->merged = 0;
	stats->sent |= source;
	stats->last_read_ns = read.time_ns;
	send(&read, sizeof(read), begins_burst && may_wake, stats);
}

static __always_inline void report_copy(struct dentry *dentry)
{
	__u64 address;
	struct lockstep_target *copies =
		find(BPF_CORE_READ(dentry, d_parent), LOCKSTEP_COPIES, &address);
	char initial = 0;

	if (!copies)
		return;
	bpf_probe_read_kernel(&initial, 1, BPF_CORE_READ(dentry, d_name.name));
	send_read(copies->collector, LOCKSTEP_COPY | LOCKSTEP_FILE_OF_COPY(initial), 0);
}

/* Which reads a hook reports. */
enum sight {
	SEE_ALL,
	SEE_WATCHED, /* those of the files that have an inotify watch */
	SEE_UNWATCHED
};

static __always_inline int report_read(struct dentry *dentry, enum sight sight)
{
	unsigned long magic = BPF_CORE_READ(dentry, d_sb, s_magic);
	__u32 place = magic == PROC_SUPER_MAGIC      ? LOCKSTEP_BELOW_PROC
		      : magic == SYSFS_MAGIC         ? LOCKSTEP_SYS
		      : magic == ANON_INODE_FS_MAGIC ? LOCKSTEP_ANONYMOUS
		      : magic == CGROUP_SUPER_MAGIC || magic == CGROUP2_SUPER_MAGIC
			      ? LOCKSTEP_CGROUP
			      : 0;
	struct lockstep_counter *counter;
	struct lockstep_tree *tree;

	if (magic == TMPFS_MAGIC && sight != SEE_UNWATCHED)
		report_copy(dentry);
	if (!place)
		return 0;
	counter = find_counter(dentry, place);
	if (!counter || sight == (counter->is_watched ? SEE_UNWATCHED : SEE_WATCHED))
		return 0;
	tree = current_tree();
	if (tree)
		send_read(tree->collector,
			  counter->file | (sight == SEE_UNWATCHED ? LOCKSTEP_SPOT_CHECK : 0),
			  tree->wakes_on_read);
	return 0;
}
