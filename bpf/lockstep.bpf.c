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
#define NEVER (-1ULL)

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

struct call {
	__u64 address;
	__u64 serial;
	__u64 until_ns;
};

/* Each thread's latest write, which __fsnotify_parent may be about to see again. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, __u64);
	__type(value, struct call);
} lockstep_inside SEC(".maps");

/* The question that user space puts to lockstep_locate, and the answer. */
__u32 locate_fd;
__u64 locate_address;

/* Set while the reader will look anyway. A wake-up is an interrupt on a CPU that collectors need.
 */
volatile __u32 muted;

enum pass {
	PASS_ONLY,
	PASS_ENTRY,
	PASS_NOTIFY
};

static __always_inline struct file *file_of(__u32 fd)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	struct file *file = NULL;

	if (fd < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + fd);
	return file;
}

static __always_inline struct lockstep_target *find(struct dentry *dentry, __u64 is_directory,
						    __u64 *address)
{
	struct lockstep_inode key = {(__u64)BPF_CORE_READ(dentry, d_inode), is_directory};

	*address = key.address;
	return bpf_map_lookup_elem(&lockstep_files, &key);
}

/* The kernel counts a thread's write, writev and sendfile calls as each ends. */
static __always_inline __u64 calls_ended(void)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();

	return bpf_core_field_exists(task->ioac.syscw) ? BPF_CORE_READ(task, ioac.syscw) : 0;
}

/*
 * One call may be seen at its entry, and then notified twice: by sendfile, or on overlayfs. It may
 * block for any time before the first notification, but not between the two.
 */
static __always_inline int is_repeat(enum pass pass, __u64 address, __u64 now_ns)
{
	struct call call = {address, 0, pass == PASS_ENTRY ? NEVER : now_ns + WAKE_AFTER_NS};
	struct call *last;
	__u64 thread;

	if (pass == PASS_ONLY)
		return 0;
	thread = bpf_get_current_pid_tgid();
	call.serial = calls_ended();
	last = bpf_map_lookup_elem(&lockstep_inside, &thread);
	if (pass == PASS_NOTIFY && last && last->address == address &&
	    last->serial == call.serial && now_ns < last->until_ns) {
		if (last->until_ns == NEVER)
			last->until_ns = call.until_ns;
		return 1;
	}
	if (last)
		*last = call;
	else
		bpf_map_update_elem(&lockstep_inside, &thread, &call, BPF_ANY);
	return 0;
}

/* Half the ring is kept for writes that begin a burst, so a flood can't crowd out other samples. */
static __always_inline void send(void *record, __u64 size, int begins_burst,
				 struct lockstep_stats *stats)
{
	__u64 used = bpf_ringbuf_query(&lockstep_writes, BPF_RB_AVAIL_DATA);
	int wakes = (begins_burst && !muted) || used > RING_BYTES / 8;
	__u64 flags = wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;

	if ((!begins_burst && used > RING_BYTES / 2) ||
	    bpf_ringbuf_output(&lockstep_writes, record, size, flags) != 0)
		__sync_fetch_and_add(&stats->drops, 1);
}

static __always_inline int report(struct dentry *dentry, __s64 size, enum pass pass)
{
	struct lockstep_named_write named;
	struct lockstep_target *target;
	struct lockstep_stats *stats;
	__u64 address, parent, quiet_ns;
	int in_directory = 0;

	target = find(dentry, 0, &address);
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
	if (!stats || is_repeat(pass, address, named.write.time_ns))
		return 0;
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

static __always_inline int report_vfs_write(struct file *file, __u64 count)
{
	return count > 0 ? report(BPF_CORE_READ(file, f_path.dentry), (__s64)count, PASS_ENTRY) : 0;
}

static __always_inline __u64 read_register(const void *saved)
{
	__u64 value = 0;

	bpf_probe_read_kernel(&value, sizeof(value), saved);
	return value;
}

static __always_inline int report_writev(const struct pt_regs *regs)
{
	struct file *file = file_of((__u32)read_register(&regs->SYSCALL_FIRST));

	return file ? report(BPF_CORE_READ(file, f_path.dentry), NO_SIZE, PASS_ENTRY) : 0;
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
SEC("fentry/" SYSCALL_PREFIX "writev")
int BPF_PROG(lockstep_fentryv, const struct pt_regs *regs)
{
	return report_writev(regs);
}

/* This sees every other way to write, such as sendfile, though not to a pipe that has no name. */
SEC("fentry/__fsnotify_parent")
int BPF_PROG(lockstep_fentryn, struct dentry *dentry, __u32 mask, const void *data, int data_type)
{
	return is_write(mask, data_type) ? report(dentry, NO_SIZE, PASS_NOTIFY) : 0;
}

SEC("kprobe/vfs_write")
int BPF_KPROBE(lockstep_kprobe, struct file *file, const char *data, __u64 count)
{
	return report_vfs_write(file, count);
}

SEC("kprobe/" SYSCALL_PREFIX "writev")
int BPF_KPROBE(lockstep_kprobev, const struct pt_regs *regs)
{
	return report_writev(regs);
}

SEC("kprobe/__fsnotify_parent")
int BPF_KPROBE(lockstep_kproben, struct dentry *dentry, __u32 mask, const void *data, int data_type)
{
	return is_write(mask, data_type) ? report(dentry, NO_SIZE, PASS_NOTIFY) : 0;
}

SEC("tp_btf/fsnotify")
int BPF_PROG(lockstep_notify, __u32 mask, const struct path *path, int data_type)
{
	return is_write(mask, data_type) ? report(BPF_CORE_READ(path, dentry), NO_SIZE, PASS_ONLY)
					 : 0;
}

SEC("raw_tp/sys_enter")
int BPF_PROG(lockstep_syscall, const struct pt_regs *regs, long number)
{
	int has_size = number == SYS_WRITE || number == SYS_PWRITE;
	struct file *file;
	__u64 third;

	if (!has_size && number != SYS_WRITEV && number != SYS_PWRITEV && number != SYS_PWRITEV2 &&
	    number != SYS_SENDFILE && number != SYS_SPLICE)
		return 0;
	third = read_register(&regs->SYSCALL_THIRD);
	if (!IS_NATIVE(read_register(&regs->SYSCALL_MODE)) || (has_size && third == 0))
		return 0;
	file = file_of((__u32)(number == SYS_SPLICE ? third : read_register(&regs->SYSCALL_FIRST)));
	if (!file)
		return 0;
	return report(BPF_CORE_READ(file, f_path.dentry), has_size ? (__s64)third : NO_SIZE,
		      PASS_ONLY);
}

/* Never attached: user space runs it, as Linux 5.8 allows for a socket filter but not a tracer. */
SEC("socket")
int lockstep_locate(void *packet)
{
	struct file *file = file_of(locate_fd);

	locate_address = (__u64)BPF_CORE_READ(file, f_path.dentry, d_inode);
	return 0;
}
