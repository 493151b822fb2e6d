/* Tells which collector a process belongs to. */
#pragma once

#include "ring.h"

/* A tool below a few shells and wrappers is still found. */
#define ANCESTORS_MAX 8

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, LOCKSTEP_TARGETS_MAX);
	__type(key, __u32); /* the pid of a collector's leader */
	__type(value, struct lockstep_tree);
} lockstep_trees SEC(".maps");

/* lockstep's pid namespace, and its depth. */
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

/* The process's id as lockstep knows it; 0 for one that it can't see. */
static __always_inline __u32 pid_of(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, group_leader, thread_pid);
	struct upid *number = number_at(pid, pid_level);

	if (BPF_CORE_READ(pid, level) < pid_level ||
	    (__u64)BPF_CORE_READ(number, ns) != pid_namespace)
		return 0;
	return BPF_CORE_READ(number, nr);
}

static __always_inline struct lockstep_tree *current_tree(void)
{
	struct task_struct *task = current_task();

	for (int i = 0; i < ANCESTORS_MAX; i++) {
		__u32 pid = pid_of(task);
		struct lockstep_tree *tree = bpf_map_lookup_elem(&lockstep_trees, &pid);

		if (tree)
			return i == 0 || tree->has_children ? tree : NULL;
		if (pid <= 1)
			break;
		task = BPF_CORE_READ(task, real_parent);
	}
	return NULL;
}
