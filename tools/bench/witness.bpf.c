/* Reports the reads and writes of one process tree, as they enter the kernel. */
#include <linux/bpf.h>
#include <linux/magic.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "witness.h"

#define KERNEL_TYPE __attribute__((preserve_access_index))

#ifdef __TARGET_ARCH_arm64
enum {
	READ = 63,
	WRITE = 64,
	WRITEV = 66,
	PREAD = 67
};
struct pt_regs {
	unsigned long regs[31];
} KERNEL_TYPE;
#define DESCRIPTOR regs[0]
#define SIZE regs[2]
#define OFFSET regs[3]
#else
enum {
	READ = 0,
	WRITE = 1,
	PREAD = 17,
	WRITEV = 20
};
struct pt_regs {
	unsigned long di, dx, r10;
} KERNEL_TYPE;
#define DESCRIPTOR di
#define SIZE dx
#define OFFSET r10
#endif

struct super_block {
	unsigned long s_magic;
	struct dentry *s_root;
} KERNEL_TYPE;
struct qstr {
	const unsigned char *name;
} KERNEL_TYPE;
struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
	struct super_block *d_sb;
} KERNEL_TYPE;
struct vfsmount {
	struct dentry *mnt_root;
} KERNEL_TYPE;
struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
} KERNEL_TYPE;
struct file {
	struct path f_path;
	long long f_pos;
} KERNEL_TYPE;
struct fdtable {
	unsigned int max_fds;
	struct file **fd;
} KERNEL_TYPE;
struct files_struct {
	struct fdtable *fdt;
} KERNEL_TYPE;
struct task_struct {
	int tgid;
	struct files_struct *files;
} KERNEL_TYPE;

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 32 << 20);
} calls SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 65536);
	__type(key, int);
	__type(value, int);
} watched SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, int);
	__type(value, struct witness_state);
} state SEC(".maps");

static struct file *file_of(unsigned int fd)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	struct file *file = NULL;

	if (fd < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + fd);
	return file;
}

static __always_inline int starts(const char *text, const char *start, int size)
{
	for (int i = 0; i < size; i++)
		if (text[i] != start[i])
			return 0;
	return 1;
}

/* Returns -1 for a read of anything but a counter. */
static __always_inline int classify(struct pt_regs *regs, long number, const char *program)
{
	struct file *file = file_of((unsigned int)BPF_CORE_READ(regs, DESCRIPTOR));
	struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
	unsigned long magic = BPF_CORE_READ(dentry, d_sb, s_magic);
	char name[8] = {0};

	if (magic == TMPFS_MAGIC)
		return BPF_CORE_READ(file, f_path.mnt, mnt_root) == dentry ? CALL_READ_COPY : -1;
	bpf_probe_read_kernel_str(name, sizeof(name), BPF_CORE_READ(dentry, d_name.name));
	if (magic == ANON_INODE_FS_MAGIC)
		return starts(name, "[perf_", 6) ? CALL_READ : -1;
	if (magic != PROC_SUPER_MAGIC && magic != SYSFS_MAGIC && magic != CGROUP_SUPER_MAGIC &&
	    magic != CGROUP2_SUPER_MAGIC)
		return -1;
	if (!starts(program, "timing", 7))
		return CALL_READ;
	/* Leave out /proc/PID/stat, which is read to see whether a process sleeps. */
	if (magic == PROC_SUPER_MAGIC &&
	    BPF_CORE_READ(dentry, d_parent) == BPF_CORE_READ(dentry, d_sb, s_root) &&
	    starts(name, "stat", 5) &&
	    (number == PREAD ? BPF_CORE_READ(regs, OFFSET) : BPF_CORE_READ(file, f_pos)) == 0)
		return CALL_SHARE_STAT;
	return CALL_SHARE;
}

SEC("raw_tp/sys_enter")
int on_call(struct bpf_raw_tracepoint_args *context)
{
	struct pt_regs *regs = (struct pt_regs *)context->args[0];
	long number = (long)context->args[1];
	struct witness_state *shared;
	struct call call = {0};
	int process, zero = 0, kind;

	if (number != READ && number != PREAD && number != WRITE && number != WRITEV)
		return 0;
	process = (int)(bpf_get_current_pid_tgid() >> 32);
	shared = bpf_map_lookup_elem(&state, &zero);
	if (!shared)
		return 0;
	if (!bpf_map_lookup_elem(&watched, &process)) {
		if (number == READ && BPF_CORE_READ(regs, SIZE) == shared->token)
			bpf_map_update_elem(&watched, &process, &zero, BPF_ANY);
		return 0;
	}
	call.time_ns = bpf_ktime_get_ns();
	bpf_get_current_comm(call.program, sizeof(call.program));
	if (number == READ || number == PREAD)
		kind = classify(regs, number, call.program);
	else
		kind = (unsigned int)BPF_CORE_READ(regs, DESCRIPTOR) <= 3 ? CALL_WRITE : -1;
	call.kind = (unsigned)kind;
	/* The loader polls, so that no system call pays for waking it. */
	if (kind >= 0 && bpf_ringbuf_output(&calls, &call, sizeof(call), BPF_RB_NO_WAKEUP) < 0)
		__sync_fetch_and_add(&shared->dropped, 1);
	return 0;
}

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *parent = (struct task_struct *)context->args[0];
	struct task_struct *child = (struct task_struct *)context->args[1];
	int from = BPF_CORE_READ(parent, tgid), to = BPF_CORE_READ(child, tgid), zero = 0;

	/* The pid may have belonged to a watched process before. */
	if (bpf_map_lookup_elem(&watched, &from))
		bpf_map_update_elem(&watched, &to, &zero, BPF_ANY);
	else
		bpf_map_delete_elem(&watched, &to);
	return 0;
}
