/* What each CPU is doing: the edges of interrupts and timers, and netif_rx, tell who ends a wait.
 */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "tasks.h"

struct cpu {
	__u64 switches; /* user space reads this first member */
	__u64 count;    /* of the stretches that it has reported */
	__u64 switched_ns;
	__u32 generation; /* of the run in which its timer last looked at it */
	__u8 in_timer, in_interrupt;
	__u8 softirq;  /* the enum tasks_cause of what it wakes, or 0 */
	__u8 has_sent; /* the running task has handed a packet to this machine */
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu);
} lockstep_cpus SEC(".maps");

static __always_inline struct cpu *this_cpu(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&lockstep_cpus, &zero);
}

/* In an interrupt, the current task has nothing to do with what is woken. */
static __always_inline __u8 cause_on(const struct cpu *cpu)
{
	if (cpu->in_timer || cpu->in_interrupt)
		return cpu->in_timer ? TASKS_BY_TIMER : TASKS_BY_INTERRUPT;
	return cpu->softirq
		       ?: (__u32)bpf_get_current_pid_tgid() ? TASKS_BY_TASK
							    : TASKS_BY_INTERRUPT;
}

#define NOTE(point, name, member, value)      \
	SEC("raw_tp/" #point)                 \
	int name(void *context)               \
	{                                     \
		struct cpu *cpu = this_cpu(); \
                                              \
		if (cpu)                      \
			cpu->member = value;  \
		return 0;                     \
	}

NOTE(hrtimer_expire_exit, lockstep_timed, in_timer, 0)
NOTE(irq_handler_entry, lockstep_irq, in_interrupt, 1)
NOTE(irq_handler_exit, lockstep_irqend, in_interrupt, 0)
NOTE(softirq_exit, lockstep_softend, softirq, 0)
NOTE(netif_rx, lockstep_sent, has_sent, 1)

/* What a task sends over loopback or a veth pair is delivered at once, on its own CPU. */
SEC("raw_tp/softirq_entry")
int BPF_PROG(lockstep_soft, unsigned int vector)
{
	struct cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	if (vector != NET_RX_SOFTIRQ) {
		cpu->softirq = vector == TIMER_SOFTIRQ ? TASKS_BY_TIMER : TASKS_BY_INTERRUPT;
		return 0;
	}
	cpu->softirq = cpu->has_sent ? 0 : TASKS_BY_PACKET;
	cpu->has_sent = 0;
	return 0;
}
