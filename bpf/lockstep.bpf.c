/* Timestamps the writes that go to collectors' files. User space loads one hook's programs. */
#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "lockstep.h"

#define RING_BYTES (1 << 19)
/* The reader is woken for the first write after this much quiet. It fetches the rest later. */
#define WAKE_AFTER_NS 250000
#define NO_SIZE (-1)

/* The kernel lends its tracing helpers only to programs that declare a GPL-compatible licence. */
char LICENSE[] SEC("license") = "Dual BSD/GPL";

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

/* Threads whose write vfs_write has reported, and __fsnotify_parent is about to see again. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, __u64);
	__type(value, __u32);
} lockstep_inside SEC(".maps");

enum pass {
	PASS_ONLY,
	PASS_FIRST,
	PASS_SECOND
};

static __always_inline struct lockstep_target *find(struct dentry *dentry, __u32 is_directory,
						    __u64 *number)
{
	struct inode *inode = BPF_CORE_READ(dentry, d_inode);
	struct lockstep_inode key = {
		.inode = BPF_CORE_READ(inode, i_ino),
		.device = BPF_CORE_READ(inode, i_sb, s_dev),
		.is_directory = is_directory,
	};

	*number = key.inode;
	return bpf_map_lookup_elem(&lockstep_files, &key);
}

static __always_inline int is_repeat(enum pass pass)
{
	__u64 thread = bpf_get_current_pid_tgid();
	__u32 yes = 1;

	if (pass == PASS_FIRST)
		bpf_map_update_elem(&lockstep_inside, &thread, &yes, BPF_ANY);
	return pass == PASS_SECOND && bpf_map_delete_elem(&lockstep_inside, &thread) == 0;
}

/* Half the ring is kept for writes that begin a burst, so a flood can't crowd out other samples. */
static __always_inline void send(void *record, __u64 size, int begins_burst,
				 struct lockstep_stats *stats)
{
	__u64 used = bpf_ringbuf_query(&lockstep_writes, BPF_RB_AVAIL_DATA);
	__u64 flags =
		begins_burst || used > RING_BYTES / 8 ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;

	if ((!begins_burst && used > RING_BYTES / 2) ||
	    bpf_ringbuf_output(&lockstep_writes, record, size, flags) != 0)
		__sync_fetch_and_add(&stats->drops, 1);
}

static __always_inline int report(struct dentry *dentry, __s64 size, enum pass pass)
{
	struct lockstep_named_write named;
	struct lockstep_target *target;
	struct lockstep_stats *stats;
	__u64 inode, parent, quiet_ns;
	int in_directory = 0;

	target = find(dentry, 0, &inode);
	if (!target) {
		target = find(BPF_CORE_READ(dentry, d_parent), 1, &parent);
		in_directory = 1;
	}
	if (!target)
		return 0;
	named.write = (struct lockstep_write){
		.time_ns = bpf_ktime_get_ns(),
		.collector = target->collector,
		.watch = target->watch,
		.pid = bpf_get_current_pid_tgid() >> 32,
		.size = size > 0x7fffffff ? 0x7fffffff : (__s32)size,
	};
	stats = bpf_map_lookup_elem(&lockstep_stats, &named.write.collector);
	if (!stats || is_repeat(pass))
		return 0;
	if (!in_directory) {
		quiet_ns = named.write.time_ns - stats->last_ns;
		stats->last_ns = named.write.time_ns;
		__sync_fetch_and_add(&stats->writes, 1);
		send(&named.write, sizeof(named.write), quiet_ns > WAKE_AFTER_NS, stats);
		return 0;
	}
	quiet_ns = target->last_inode == inode ? named.write.time_ns - target->last_ns : -1ULL;
	target->last_ns = named.write.time_ns;
	target->last_inode = inode;
	__builtin_memset(named.name, 0, sizeof(named.name));
	bpf_probe_read_kernel_str(named.name, sizeof(named.name),
				  BPF_CORE_READ(dentry, d_name.name));
	send(&named, sizeof(named), quiet_ns > WAKE_AFTER_NS, stats);
	return 0;
}

static __always_inline int report_vfs_write(struct file *file, __u64 count)
{
	return count > 0 ? report(BPF_CORE_READ(file, f_path.dentry), (__s64)count, PASS_FIRST) : 0;
}

/* A write gives its path. A truncation, which is a modification too, does not. */
static __always_inline int is_write(__u32 mask, int data_type)
{
	return (mask & FS_MODIFY) &&
	       data_type == (int)bpf_core_enum_value(enum fsnotify_data_type, FSNOTIFY_EVENT_PATH);
}

SEC("fentry/vfs_write")
int BPF_PROG(lockstep_fentry, struct file *file, const char *data, __u64 count)
{
	return report_vfs_write(file, count);
}

/* vfs_write does not see writev, which is how musl's stdio writes. */
SEC("fentry/__fsnotify_parent")
int BPF_PROG(lockstep_fentryv, struct dentry *dentry, __u32 mask, const void *data, int data_type)
{
	return is_write(mask, data_type) ? report(dentry, NO_SIZE, PASS_SECOND) : 0;
}

SEC("kprobe/vfs_write")
int BPF_KPROBE(lockstep_kprobe, struct file *file, const char *data, __u64 count)
{
	return report_vfs_write(file, count);
}

SEC("kprobe/__fsnotify_parent")
int BPF_KPROBE(lockstep_kprobev, struct dentry *dentry, __u32 mask, const void *data, int data_type)
{
	return is_write(mask, data_type) ? report(dentry, NO_SIZE, PASS_SECOND) : 0;
}

SEC("tp_btf/fsnotify")
int BPF_PROG(lockstep_notify, __u32 mask, const struct path *path, int data_type)
{
	return is_write(mask, data_type) ? report(BPF_CORE_READ(path, dentry), NO_SIZE, PASS_ONLY)
					 : 0;
}

static __always_inline __u64 read_register(const void *saved)
{
	__u64 value = 0;

	bpf_probe_read_kernel(&value, sizeof(value), saved);
	return value;
}

SEC("raw_tp/sys_enter")
int BPF_PROG(lockstep_syscall, const struct pt_regs *regs, long number)
{
	int has_size = number == SYS_WRITE || number == SYS_PWRITE;
	struct task_struct *task;
	struct fdtable *table;
	struct file *file;
	__u64 third;
	__u32 fd;

	if (!has_size && number != SYS_WRITEV && number != SYS_PWRITEV && number != SYS_PWRITEV2 &&
	    number != SYS_SENDFILE && number != SYS_SPLICE)
		return 0;
	third = read_register(&regs->SYSCALL_THIRD);
	if (!IS_NATIVE(read_register(&regs->SYSCALL_MODE)) || (has_size && third == 0))
		return 0;
	fd = (__u32)(number == SYS_SPLICE ? third : read_register(&regs->SYSCALL_FIRST));
	task = (struct task_struct *)bpf_get_current_task();
	table = BPF_CORE_READ(task, files, fdt);
	if (fd >= BPF_CORE_READ(table, max_fds) ||
	    bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + fd) != 0 || !file)
		return 0;
	return report(BPF_CORE_READ(file, f_path.dentry), has_size ? (__s64)third : NO_SIZE,
		      PASS_ONLY);
}
