/*
 * The kernel types that the program reads, with only the fields that it reads. CO-RE finds their
 * real places in the running kernel's BTF.
 */
#pragma once

typedef signed char __s8;
typedef unsigned char __u8;
typedef short __s16;
typedef unsigned short __u16;
typedef int __s32;
typedef unsigned int __u32;
typedef long long __s64;
typedef unsigned long long __u64;
typedef __u16 __be16;
typedef __u32 __be32;
typedef __u32 __wsum;

/* libbpf's headers use the kernel's names for registers when this is defined. */
#define __VMLINUX_H__

/* Part of the kernel's ABI, so the same in every version. */
enum {
	BPF_MAP_TYPE_HASH = 1,
	BPF_MAP_TYPE_ARRAY = 2,
	BPF_MAP_TYPE_PERCPU_ARRAY = 6,
	BPF_MAP_TYPE_LRU_HASH = 9,
	BPF_MAP_TYPE_RINGBUF = 27,
	BPF_ANY = 0,
	BPF_F_MMAPABLE = 1 << 10,
	BPF_RB_NO_WAKEUP = 1,
	BPF_RB_FORCE_WAKEUP = 2,
	BPF_RB_AVAIL_DATA = 0,
	BPF_PROG_TEST_RUN = 10,
	SIGCHLD = 17,
	SIGCONT = 18,
	FS_ACCESS = 1,
	FS_MODIFY = 2,
	PROC_SUPER_MAGIC = 0x9fa0,
	SYSFS_MAGIC = 0x62656572,
	CGROUP_SUPER_MAGIC = 0x27e0eb,
	CGROUP2_SUPER_MAGIC = 0x63677270,
	ANON_INODE_FS_MAGIC = 0x09041934,
	TMPFS_MAGIC = 0x01021994,
};

/* No ABI, but the same in every version since 5.8. */
enum {
	PF_KTHREAD = 0x200000,
	TASK_UNINTERRUPTIBLE = 2,
	TASK_HELD = 4 | 8 | 0x8000, /* stopped, traced or frozen */
	TASK_DEAD = 0x80,
	TASK_WAKING = 0x200,
	TIMER_SOFTIRQ = 1,
	NET_RX_SOFTIRQ = 3,
};

/* These numbers do change between versions. */
enum fsnotify_data_type {
	FSNOTIFY_EVENT_NONE,
	FSNOTIFY_EVENT_PATH,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct inode {
	unsigned short i_mode;
	unsigned long i_ino;
};

struct super_block {
	unsigned long s_magic;
};

struct pid_namespace;

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct proc_inode {
	struct pid *pid;
	struct inode vfs_inode;
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	struct super_block *d_sb;
};

struct path {
	struct dentry *dentry;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct task_io_accounting {
	__u64 syscw;
	__u64 read_bytes, write_bytes;
};

struct cfs_rq {
	int throttle_count;
};

struct sched_entity {
	__u64 sum_exec_runtime;
	struct cfs_rq *cfs_rq;
};

struct signal_struct {
	int group_exit_code;
	unsigned long maxrss;
};

struct mm_struct {
	unsigned long arg_start, arg_end;
};

/* Before Linux 5.14. */
struct task_struct___old {
	long state;
};

struct task_struct {
	unsigned int __state, flags;
	unsigned int in_execve : 1, in_iowait : 1;
	_Bool throttled;
	void *stack;
	int pid, tgid, exit_code, on_cpu, nr_cpus_allowed;
	char comm[16];
	__u64 utime, stime, self_exec_id;
	unsigned long nvcsw;
	struct sched_entity se;
	struct mm_struct *mm;
	struct signal_struct *signal;
	struct files_struct *files;
	struct task_io_accounting ioac;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
};

struct hrtimer_clock_base {
	__s64 offset;
};

struct hrtimer {
	__s64 _softexpires;
	struct hrtimer_clock_base *base;
};

struct hrtimer_sleeper {
	struct hrtimer timer;
	struct task_struct *task;
};

#pragma clang attribute pop

#if defined(__TARGET_ARCH_arm64)
#include "arm64.h"
#else
#include "x86.h"
#endif
