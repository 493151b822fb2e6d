/* Processes' ids, as lockstep's pid namespace has them. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

/* That namespace, and its depth. */
__u64 pid_namespace;
__u32 pid_level;

static __always_inline struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

static __always_inline struct upid *number_at(struct pid *pid, __u32 level)
{
	return (void *)pid + bpf_core_field_offset(pid->numbers) +
	       (__u64)level * bpf_core_type_size(struct upid);
}

/* For a program that lockstep itself runs. */
static __always_inline void find_pid_namespace(void)
{
	struct pid *pid = BPF_CORE_READ(current_task(), thread_pid);

	pid_level = BPF_CORE_READ(pid, level);
	pid_namespace = (__u64)BPF_CORE_READ(number_at(pid, pid_level), ns);
}

/* Both give 0 for a process that lockstep can't see. */
static __always_inline __u32 tid_of(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *number = number_at(pid, pid_level);

	if (BPF_CORE_READ(pid, level) < pid_level ||
	    (__u64)BPF_CORE_READ(number, ns) != pid_namespace)
		return 0;
	return BPF_CORE_READ(number, nr);
}

static __always_inline __u32 pid_of(struct task_struct *task)
{
	return tid_of(BPF_CORE_READ(task, group_leader));
}
