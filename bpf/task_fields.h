/* What tasks.bpf.c reads of a task, in whichever fields the running kernel has it. */
#pragma once

#include "pids.h"
#include "tasks.h"

/* From a task's stack to its system call's number, which follows the call's first argument. */
__u64 call_offset;

static __always_inline __u32 sleep_state_of(struct task_struct *task)
{
	if (bpf_core_field_exists(task->__state))
		return BPF_CORE_READ(task, __state);
	return (__u32)BPF_CORE_READ((struct task_struct___old *)task, state);
}

static __always_inline __u32 is_in_exec(struct task_struct *task)
{
	return (__u32)BPF_CORE_READ_BITFIELD_PROBED(task, in_execve);
}

static __always_inline void read_counters(struct task_struct *task, struct tasks_counters *counters)
{
	*counters = (struct tasks_counters){BPF_CORE_READ(task, se.sum_exec_runtime),
					    BPF_CORE_READ(task, utime), BPF_CORE_READ(task, stime),
					    0, 0};
	if (!bpf_core_field_exists(task->ioac.read_bytes))
		return;
	counters->read_bytes = BPF_CORE_READ(task, ioac.read_bytes);
	counters->write_bytes = BPF_CORE_READ(task, ioac.write_bytes);
}

static __always_inline struct tasks_call call_of(struct task_struct *task)
{
	struct tasks_call call = {TASKS_NO_CALL, 0};
	struct fdtable *files = BPF_CORE_READ(task, files, fdt);
	struct saved_call saved = {};
	struct file *file = NULL;

	if (!call_offset || BPF_CORE_READ(task, flags) & PF_KTHREAD ||
	    bpf_probe_read_kernel(&saved, sizeof(saved),
				  BPF_CORE_READ(task, stack) + call_offset -
					  __builtin_offsetof(struct saved_call, number)) ||
	    !IS_NATIVE(saved.mode) || saved.number > 1023)
		return call;
	call.number = (__s16)saved.number;
	if ((__u32)saved.first < BPF_CORE_READ(files, max_fds))
		bpf_probe_read_kernel(&file, sizeof(void *),
				      BPF_CORE_READ(files, fd) + (__u32)saved.first);
	if (file)
		call.mode = BPF_CORE_READ(file, f_inode, i_mode);
	return call;
}

static __always_inline void identify(struct tasks_identity *identity, struct task_struct *task,
				     __u8 kind)
{
	struct task_struct *parent = BPF_CORE_READ(task, real_parent, group_leader);
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);

	identity->kind = kind;
	identity->is_kernel = (BPF_CORE_READ(task, flags) & PF_KTHREAD) != 0;
	identity->process = (__u32)BPF_CORE_READ(task, tgid);
	identity->parent = (__u32)BPF_CORE_READ(parent, tgid);
	identity->pid = pid_of(task);
	identity->tid = tid_of(task);
	identity->parent_pid = pid_of(parent);
	identity->arguments_size = 0;
	identity->task = (__u64)task;
	identity->time_ns = bpf_ktime_get_ns();
	BPF_CORE_READ_INTO(&identity->name, leader, comm);
	BPF_CORE_READ_INTO(&identity->parent_name, parent, comm);
	read_counters(task, &identity->counters);
}

/* Since Linux 6.18 a quota throttles each task, and before that its cgroup's queue. */
static __always_inline __u8 state_of_runnable(struct task_struct *task)
{
	if (bpf_core_field_exists(task->throttled))
		return task->throttled ? TASKS_THROTTLED : TASKS_RUNNABLE;
	if (bpf_core_field_exists(task->se.cfs_rq) &&
	    bpf_core_field_exists(task->se.cfs_rq->throttle_count))
		return task->se.cfs_rq->throttle_count ? TASKS_THROTTLED : TASKS_RUNNABLE;
	return TASKS_RUNNABLE;
}
