/* The hooks through which collectors are seen. User space loads one hook's programs. */
#include "writes.h"

#include <bpf/bpf_tracing.h>

/* The kernel lends its tracing helpers only to programs that declare a GPL-compatible licence. */
char LICENSE[] SEC("license") = "Dual BSD/GPL";

/* The input and the results of lockstep_locate, which user space runs. */
__u32 locate_fd;
__u64 locate_address;
__u64 locate_ns;

static __always_inline struct file *file_of(__u32 fd)
{
	struct fdtable *table = BPF_CORE_READ(current_task(), files, fdt);
	struct file *file = NULL;

	if (fd < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + fd);
	return file;
}

static __always_inline __u64 read_register(const void *saved)
{
	__u64 value = 0;

	bpf_probe_read_kernel(&value, sizeof(value), saved);
	return value;
}

static __always_inline int report_read_call(const struct pt_regs *regs, enum sight sight)
{
	struct file *file = file_of((__u32)read_register(&regs->SYSCALL_FIRST));

	return file ? report_read(BPF_CORE_READ(file, f_path.dentry), sight) : 0;
}

static __always_inline int is_read_call(const struct pt_regs *regs, long number)
{
	return (number == SYS_READ || number == SYS_PREAD || number == SYS_READV ||
		number == SYS_PREADV) &&
	       IS_NATIVE(read_register(&regs->SYSCALL_MODE));
}

/* fsnotify passes a path for a write or a read, but not for a truncation. */
static __always_inline int has_path(int data_type)
{
	return data_type == (int)bpf_core_enum_value(enum fsnotify_data_type, FSNOTIFY_EVENT_PATH);
}

static __always_inline int is_write(__u32 mask, int data_type)
{
	return (mask & FS_MODIFY) && has_path(data_type);
}

static __always_inline int on_vfs_write(const __u64 *arguments, enum turn turn)
{
	struct file *file = (void *)arguments[0];
	__s64 count = (__s64)arguments[2];

	return count != 0
		       ? report_write(BPF_CORE_READ(file, f_path.dentry), count, PASS_ENTRY, turn)
		       : 0;
}

/* vfs_write does not see writev, which is how musl's stdio writes. */
static __always_inline int on_writev(const __u64 *arguments, enum turn turn)
{
	const struct pt_regs *regs = (void *)arguments[0];
	struct file *file = file_of((__u32)read_register(&regs->SYSCALL_FIRST));

	return file ? report_write(BPF_CORE_READ(file, f_path.dentry), NO_SIZE, PASS_ENTRY, turn)
		    : 0;
}

/* This sees every other way to write, such as sendfile, though not to a pipe that has no name. */
static __always_inline int on_fsnotify_parent(const __u64 *arguments, enum turn turn)
{
	return is_write((__u32)arguments[1], (int)arguments[3])
		       ? report_write((void *)arguments[0], NO_SIZE, PASS_NOTIFY, turn)
		       : 0;
}

static __always_inline int on_vfs_read(const __u64 *arguments, enum turn turn)
{
	struct file *file = (void *)arguments[0];

	return report_read(BPF_CORE_READ(file, f_path.dentry), SEE_ALL);
}

static __always_inline int on_readv(const __u64 *arguments, enum turn turn)
{
	return report_read_call((void *)arguments[0], SEE_ALL);
}

WITH_SPARE("fentry/vfs_write", lockstep_fentry, on_vfs_write)
WITH_SPARE("fentry/" SYSCALL_PREFIX "writev", lockstep_fentryv, on_writev)
WITH_SPARE("fentry/__fsnotify_parent", lockstep_fentryn, on_fsnotify_parent)
WITH_SPARE("fentry/vfs_read", lockstep_fread, on_vfs_read)
WITH_SPARE("fentry/" SYSCALL_PREFIX "readv", lockstep_freadv, on_readv)

/* A kprobe's program can't be preempted. */
#define KPROBE(function, name, work)                                               \
	SEC("kprobe/" function)                                                    \
	int BPF_KPROBE(name, __u64 first, __u64 second, __u64 third, __u64 fourth) \
	{                                                                          \
		work((const __u64[]){first, second, third, fourth}, TURN_FIRST);   \
		return wake();                                                     \
	}

KPROBE("vfs_write", lockstep_kprobe, on_vfs_write)
KPROBE(SYSCALL_PREFIX "writev", lockstep_kprobev, on_writev)
KPROBE("__fsnotify_parent", lockstep_kproben, on_fsnotify_parent)
KPROBE("vfs_read", lockstep_kread, on_vfs_read)
KPROBE(SYSCALL_PREFIX "readv", lockstep_kreadv, on_readv)

static __always_inline int on_fsnotify(const __u64 *arguments, enum turn turn)
{
	__u32 mask = (__u32)arguments[0];
	const struct path *path = (void *)arguments[1];
	int data_type = (int)arguments[2];

	if ((mask & FS_ACCESS) && has_path(data_type))
		return report_read(BPF_CORE_READ(path, dentry), SEE_WATCHED);
	return is_write(mask, data_type)
		       ? report_write(BPF_CORE_READ(path, dentry), NO_SIZE, PASS_ONLY, turn)
		       : 0;
}

WITH_SPARE("tp_btf/fsnotify", lockstep_notify, on_fsnotify)

/*
 * For the reads that fsnotify can't see. It slows every system call, so it is seldom attached. It
 * leaves the waking to fsnotify's spare.
 */
SEC("raw_tp/sys_enter")
int BPF_PROG(lockstep_spot, const struct pt_regs *regs, long number)
{
	return is_read_call(regs, number) ? report_read_call(regs, SEE_UNWATCHED) : 0;
}

static __always_inline int on_sys_enter(const __u64 *arguments, enum turn turn)
{
	const struct pt_regs *regs = (void *)arguments[0];
	long number = (long)arguments[1];
	int has_size = number == SYS_WRITE || number == SYS_PWRITE;
	struct file *file;
	__u64 third;

	if (is_read_call(regs, number))
		return report_read_call(regs, SEE_ALL);
	if (!has_size && number != SYS_WRITEV && number != SYS_PWRITEV && number != SYS_PWRITEV2 &&
	    number != SYS_SENDFILE && number != SYS_SPLICE)
		return 0;
	third = read_register(&regs->SYSCALL_THIRD);
	if (!IS_NATIVE(read_register(&regs->SYSCALL_MODE)) || (has_size && third == 0))
		return 0;
	file = file_of((__u32)(number == SYS_SPLICE ? third : read_register(&regs->SYSCALL_FIRST)));
	if (!file)
		return 0;
	return report_write(BPF_CORE_READ(file, f_path.dentry), has_size ? (__s64)third : NO_SIZE,
			    PASS_ONLY, turn);
}

WITH_SPARE("raw_tp/sys_enter", lockstep_syscall, on_sys_enter)

/* A sleeping task's hrtimer is followed in memory by the task's address; a kernel timer is not. */
SEC("raw_tp/hrtimer_start")
int BPF_PROG(lockstep_sleep, struct hrtimer_sleeper *sleeper)
{
	struct lockstep_sleep sleep = {};
	struct lockstep_stats *stats;
	struct lockstep_tree *tree;

	if (BPF_CORE_READ(sleeper, task) != current_task())
		return 0;
	sleep.time_ns = now();
	tree = current_tree();
	if (!tree)
		return 0;
	sleep.collector = tree->collector;
	sleep.until_ns = BPF_CORE_READ(sleeper, timer._softexpires) -
			 BPF_CORE_READ(sleeper, timer.base, offset) + clock_offset_ns;
	stats = bpf_map_lookup_elem(&lockstep_stats, &sleep.collector);
	if (stats && sleep.until_ns - (__s64)sleep.time_ns >= LOCKSTEP_SLEEP_LEAST_NS)
		send(&sleep, sizeof(sleep), 1, stats);
	return wake();
}

/* Never attached: user space runs it, as Linux 5.8 allows for a socket filter but not a tracer. */
SEC("socket")
int lockstep_locate(void *packet)
{
	struct file *file = file_of(locate_fd);

	find_pid_namespace();
	locate_ns = bpf_ktime_get_ns();
	locate_address = (__u64)BPF_CORE_READ(file, f_path.dentry, d_inode);
	return 0;
}
