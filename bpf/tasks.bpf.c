/*
 * Follows the scheduler. Time is cut into ticks, and a thread reports a stretch of running or
 * waiting only if it crosses one, so the reports are bounded however often threads switch. Each
 * points to the stretch that led to it. docs/tasks.md describes the method.
 *
 * Hooks: sched_switch, sched_waking, sched_wakeup_new, sched_process_exec, signal_generate, and
 * those of cpus.h.
 */
#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "cpus.h"
#include "task_fields.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

#define SERVICE_DEPTH_MAX 16

struct thread {
	__u64 since_ns;
	__u64 latest; /* the id of the stretch that led to the one it is in */
	/* The same two of the thread that last sent it a signal, and that signal. */
	__u64 signalled_ns, signaller;
	__u32 generation; /* of the run in which it was met */
	__u32 exec_id;    /* the kernel's count of its execs, when its name was last reported */
	__u8 signal;
	__u8 state;
	__u8 is_workload;
	__u8 was_woken; /* while it ran, and so perhaps on its way to sleep */
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, TASKS_THREADS_MAX);
	__type(key, __u64);
	__type(value, struct thread);
} lockstep_thread SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 22);
} lockstep_tasks SEC(".maps");

/* Set by user space. A mask of 0 switches all off. */
__u64 tick_mask;
__u64 wake_bytes; /* user space is woken once the ring holds so much */
__u32 generation; /* what the map has from another is stale */
__u32 workload_pid, service_pid;
__u32 wants_arguments;
__u64 peeked[TASKS_PEEKS], peeked_ns;

/* Reports that did not fit the ring, and times that a thread did not fit the map. */
__u64 ring_drops, map_drops;
__u64 calibrated_ns;

static __always_inline void *reserve(__u64 size)
{
	void *record = bpf_ringbuf_reserve(&lockstep_tasks, size, 0);

	if (!record)
		__sync_fetch_and_add(&ring_drops, 1);
	return record;
}

static __always_inline void submit(void *record)
{
	__u64 waiting = bpf_ringbuf_query(&lockstep_tasks, BPF_RB_AVAIL_DATA);

	/* Only on the way past the mark, or each later report would interrupt its CPU. */
	bpf_ringbuf_submit(record, waiting % wake_bytes < 2048 && waiting >= wake_bytes
					   ? BPF_RB_FORCE_WAKEUP
					   : BPF_RB_NO_WAKEUP);
}

static __always_inline struct thread *add_thread(struct task_struct *task, struct thread *fresh,
						 __u8 kind)
{
	struct tasks_identity *identity = reserve(sizeof(*identity));
	__u64 key = (__u64)task;

	if (!identity)
		return NULL;
	identify(identity, task, kind);
	fresh->generation = generation;
	fresh->exec_id = (__u32)BPF_CORE_READ(task, self_exec_id) - is_in_exec(task);
	fresh->is_workload |= identity->pid && identity->pid == workload_pid;
	if (bpf_map_update_elem(&lockstep_thread, &key, fresh, BPF_ANY)) {
		bpf_ringbuf_discard(identity, BPF_RB_NO_WAKEUP);
		__sync_fetch_and_add(&map_drops, 1);
		return NULL;
	}
	submit(identity);
	return bpf_map_lookup_elem(&lockstep_thread, &key);
}

static __always_inline struct thread *find_thread(struct task_struct *task)
{
	__u64 key = (__u64)task;
	struct thread *thread = bpf_map_lookup_elem(&lockstep_thread, &key);

	return thread && thread->generation == generation ? thread : NULL;
}

static __always_inline struct thread *meet_thread(struct task_struct *task, __u64 now_ns,
						  __u8 state)
{
	struct thread *thread = find_thread(task), fresh;

	if (thread)
		return thread;
	__builtin_memset(&fresh, 0, sizeof(fresh));
	fresh.since_ns = now_ns;
	fresh.state = state;
	return add_thread(task, &fresh, TASKS_SEEN);
}

static __always_inline struct tasks_stretch *
describe(struct task_struct *task, const struct thread *thread, __u64 now_ns, __u8 kind)
{
	struct tasks_stretch *stretch = reserve(sizeof(*stretch));
	__u32 state;

	if (!stretch)
		return NULL;
	__builtin_memset(stretch, 0, sizeof(*stretch));
	stretch->kind = kind;
	stretch->state = thread->state;
	stretch->cpu = (__u16)bpf_get_smp_processor_id();
	if (thread->state == TASKS_RUNNABLE)
		stretch->cpus_allowed = (__u16)BPF_CORE_READ_BITFIELD_PROBED(task, nr_cpus_allowed);
	stretch->task = (__u64)task;
	stretch->previous = thread->latest;
	stretch->begin_ns = thread->since_ns;
	stretch->end_ns = now_ns;
	read_counters(task, &stretch->counters);
	if (stretch->state != TASKS_BLOCKED && kind != TASKS_DEAD)
		return stretch;
	state = sleep_state_of(task);
	stretch->call = call_of(task);
	stretch->flags = (BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait) ? TASKS_IOWAIT : 0) |
			 (state & TASK_UNINTERRUPTIBLE ? TASKS_UNINTERRUPTIBLE : 0) |
			 (state & TASK_HELD ? TASKS_STOPPED : 0);
	return stretch;
}

/* A stretch that was dropped leaves a gap after the one before it, which user space sees. */
static __always_inline void report(struct tasks_stretch *stretch, struct thread *thread,
				   struct cpu *cpu, __u64 now_ns)
{
	thread->since_ns = now_ns;
	if (!stretch)
		return;
	thread->latest = stretch->id = (__u64)stretch->cpu << 48 | ++cpu->count;
	submit(stretch);
}

static __always_inline void end_stretch(struct task_struct *task, struct thread *thread,
					struct cpu *cpu, __u64 now_ns)
{
	if (now_ns > thread->since_ns)
		report(describe(task, thread, now_ns, TASKS_STRETCH), thread, cpu, now_ns);
}

/* If the switch to it went unseen, it has still had the CPU only since the last that was seen. */
static __always_inline void end_running(struct task_struct *task, struct thread *thread,
					struct cpu *cpu, __u64 now_ns)
{
	if (thread->state == TASKS_RUNNABLE || thread->state == TASKS_THROTTLED) {
		end_stretch(task, thread, cpu, cpu->switched_ns);
		thread->state = TASKS_RUNNING;
	}
	end_stretch(task, thread, cpu, now_ns);
}

/* Only at its last switch is a thread's time complete. */
static __always_inline void bury(struct task_struct *task, struct thread *thread, struct cpu *cpu,
				 __u64 now_ns)
{
	struct tasks_stretch *stretch = describe(task, thread, now_ns, TASKS_DEAD);
	__u64 key = (__u64)task;

	if (stretch) {
		stretch->exit_code = (__u32)(BPF_CORE_READ(task, signal, group_exit_code)
						     ?: BPF_CORE_READ(task, exit_code));
		stretch->peak_pages = BPF_CORE_READ(task, signal, maxrss);
	}
	report(stretch, thread, cpu, now_ns);
	bpf_map_delete_elem(&lockstep_thread, &key);
}

static __always_inline void report_name(struct task_struct *task)
{
	struct tasks_identity *identity = reserve(sizeof(*identity));

	if (!identity)
		return;
	identify(identity, task, TASKS_EXEC);
	submit(identity);
}

/* Both of exec's programs can be blind, as spare.h describes; the scheduler's never are. */
static __always_inline void catch_up_name(struct task_struct *task, struct thread *thread)
{
	__u32 exec_id = (__u32)BPF_CORE_READ(task, self_exec_id);

	if (thread->exec_id == exec_id || is_in_exec(task))
		return;
	thread->exec_id = exec_id;
	report_name(task);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(lockstep_switch, _Bool is_preempted, struct task_struct *prev,
	     struct task_struct *next)
{
	__u64 exact_ns = bpf_ktime_get_ns(), now_ns = exact_ns & tick_mask;
	struct cpu *cpu = this_cpu();
	struct thread *thread;

	if (!cpu || !now_ns) {
		__u64 key = (__u64)prev;

		/* Or the map would fill with those that ended between two runs. */
		if (sleep_state_of(prev) == TASK_DEAD)
			bpf_map_delete_elem(&lockstep_thread, &key);
		return 0;
	}
	cpu->switches++;
	cpu->in_timer = cpu->in_interrupt = cpu->softirq = cpu->has_sent = 0;
	if (prev->pid && (thread = meet_thread(prev, now_ns, TASKS_RUNNING))) {
		__u32 state = is_preempted ? 0
			      : bpf_core_field_exists(prev->__state)
				      ? prev->__state
				      : (__u32)((struct task_struct___old *)prev)->state;

		if (thread->state == TASKS_BLOCKED)
			thread->state = TASKS_UNSEEN;
		if (now_ns > thread->since_ns || state == TASK_DEAD)
			catch_up_name(prev, thread);
		end_running(prev, thread, cpu, now_ns);
		if (state == TASK_DEAD)
			bury(prev, thread, cpu, exact_ns);
		else
			thread->state = state && state != TASK_WAKING ? TASKS_BLOCKED
								      : state_of_runnable(prev);
	}
	if (next->pid && (thread = meet_thread(next, now_ns, TASKS_RUNNABLE))) {
		/* Its wake-up overtook the switch that put it to sleep. */
		if (thread->state == TASKS_BLOCKED && thread->was_woken)
			thread->state = TASKS_RUNNABLE;
		else if (thread->state == TASKS_RUNNING)
			thread->state = TASKS_UNSEEN;
		thread->was_woken = 0;
		end_stretch(next, thread, cpu, now_ns);
		thread->state = TASKS_RUNNING;
	}
	cpu->switched_ns = now_ns;
	return 0;
}

/* A process that is killed ends when it does because of its killer, as under timeout(1). */
static __always_inline struct thread *bring_up_to_date(struct cpu *cpu, __u64 now_ns)
{
	struct task_struct *task = current_task();
	struct thread *thread = find_thread(task);

	if (!thread)
		return NULL;
	if (now_ns > thread->since_ns)
		catch_up_name(task, thread);
	end_running(task, thread, cpu, now_ns);
	thread->state = TASKS_RUNNING;
	if (thread->signal && thread->signal == (BPF_CORE_READ(task, exit_code) & 0x7f)) {
		thread->signal = 0;
		thread->latest = thread->signaller;
		thread->since_ns = thread->signalled_ns;
		end_stretch(task, thread, cpu, now_ns);
	}
	return thread;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(lockstep_waking, struct task_struct *task)
{
	struct thread *thread = find_thread(task), *waker = NULL;
	struct tasks_stretch *stretch;
	struct cpu *cpu = this_cpu();
	__u64 now_ns;
	__u8 cause;

	if (!cpu || !thread || !tick_mask)
		return 0;
	thread->was_woken = thread->state == TASKS_RUNNING;
	if (thread->state != TASKS_BLOCKED)
		return 0;
	now_ns = bpf_ktime_get_ns() & tick_mask;
	if (now_ns > thread->since_ns || thread->is_workload) {
		cause = cause_on(cpu);
		waker = cause == TASKS_BY_TASK ? bring_up_to_date(cpu, now_ns) : NULL;
		if (now_ns > thread->since_ns) {
			stretch = describe(task, thread, now_ns, TASKS_STRETCH);
			if (stretch)
				stretch->cause = cause;
			if (stretch && waker) {
				stretch->waker_call = call_of(current_task());
				stretch->waker_task = (__u64)current_task();
				stretch->waker = waker->latest;
			}
			report(stretch, thread, cpu, now_ns);
		} else if (waker && waker->is_workload && waker->latest) {
			/* However short the wait, the path goes on from the waker's. */
			thread->latest = waker->latest;
		}
	}
	thread->state = state_of_runnable(task);
	return 0;
}

/* Unlike sched_process_fork, this can't be preempted; spare.h says why that matters. */
SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(lockstep_fork, struct task_struct *child)
{
	__u64 now_ns = bpf_ktime_get_ns() & tick_mask;
	struct task_struct *parent = current_task();
	struct cpu *cpu = this_cpu();
	struct thread *thread, fresh;

	if (!cpu || !now_ns)
		return 0;
	__builtin_memset(&fresh, 0, sizeof(fresh));
	fresh.since_ns = now_ns;
	fresh.state = TASKS_RUNNABLE;
	thread = meet_thread(parent, now_ns, TASKS_RUNNING);
	if (thread) {
		end_running(parent, thread, cpu, now_ns);
		fresh.latest = thread->latest;
		fresh.is_workload = thread->is_workload;
	}
	add_thread(child, &fresh, TASKS_FORK);
	return 0;
}

/* The service's keeper adopts its orphans, so it is above them all. */
static __always_inline int is_of_service(struct task_struct *task)
{
	for (int i = 0; i < SERVICE_DEPTH_MAX && service_pid; i++) {
		task = BPF_CORE_READ(task, real_parent);
		if (pid_of(task) == service_pid)
			return 1;
	}
	return 0;
}

static __always_inline int report_exec(struct task_struct *task, struct thread *thread,
				       __u64 now_ns)
{
	struct cpu *cpu = this_cpu();
	struct tasks_exec *exec;
	__u64 size;

	if (!cpu || !thread || thread->exec_id == (__u32)task->self_exec_id)
		return 0;
	thread->exec_id = (__u32)task->self_exec_id;
	end_running(task, thread, cpu, now_ns);
	if (!wants_arguments || !(thread->is_workload || is_of_service(task))) {
		report_name(task);
		return 0;
	}
	exec = reserve(sizeof(*exec));
	if (!exec)
		return 0;
	identify(&exec->identity, task, TASKS_EXEC);
	size = task->mm->arg_end - task->mm->arg_start;
	size = size < TASKS_ARGUMENTS_SIZE ? size : TASKS_ARGUMENTS_SIZE - 1;
	/* Or else the compiler drops the mask, and the verifier sees no bound. */
	__asm__ volatile("" : "+r"(size));
	if (bpf_probe_read_user(exec->arguments, size & (TASKS_ARGUMENTS_SIZE - 1),
				(void *)task->mm->arg_start) == 0)
		exec->identity.arguments_size = (__u32)size;
	submit(exec);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(lockstep_exec, struct task_struct *task)
{
	__u64 now_ns = bpf_ktime_get_ns() & tick_mask;

	return now_ns ? report_exec(task, meet_thread(task, now_ns, TASKS_RUNNING), now_ns) : 0;
}

/* For when the kernel skips the first, as spare.h describes. A switch meets a new thread. */
SEC("tp_btf/sched_process_exec")
int BPF_PROG(lockstep_exec_spare, struct task_struct *task)
{
	__u64 now_ns = bpf_ktime_get_ns() & tick_mask;

	return now_ns ? report_exec(task, find_thread(task), now_ns) : 0;
}

SEC("tp_btf/signal_generate")
int BPF_PROG(lockstep_signal, int signal, void *info, struct task_struct *task)
{
	struct thread *target = find_thread(task), *sender;
	struct cpu *cpu = this_cpu();

	/* A shell and timeout(1) send SIGCONT after the signal that kills. */
	if (!cpu || !tick_mask || !target || !target->is_workload || signal == SIGCHLD ||
	    signal == SIGCONT || cause_on(cpu) != TASKS_BY_TASK)
		return 0;
	sender = bring_up_to_date(cpu, bpf_ktime_get_ns() & tick_mask);
	if (!sender || sender == target || !sender->is_workload)
		return 0;
	target->signaller = sender->latest;
	target->signalled_ns = sender->since_ns;
	target->signal = (__u8)signal;
	return 0;
}

/* A thread that was running before the start may not switch for long, so the first tick meets it.
 */
SEC("raw_tp/hrtimer_expire_entry")
int lockstep_timer(void *context)
{
	struct cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	cpu->in_timer = 1;
	if (cpu->generation == generation || !tick_mask)
		return 0;
	cpu->generation = generation;
	if ((__u32)bpf_get_current_pid_tgid())
		meet_thread(current_task(), bpf_ktime_get_ns() & tick_mask, TASKS_RUNNING);
	return 0;
}

/* These two are never attached: user space runs them, as Linux 5.8 allows for a socket filter. */
SEC("socket")
int lockstep_peek(void *packet)
{
	__u64 now_ns = peeked_ns;

	for (int i = 0; i < TASKS_PEEKS; i++) {
		struct task_struct *task = (struct task_struct *)peeked[i];
		struct thread *thread = find_thread(task);
		struct tasks_stretch *stretch =
			thread ? describe(task, thread, now_ns, TASKS_OPEN) : NULL;

		if (!stretch)
			continue;
		/* Kernels differ in this field's size, which only the read of a bit field allows
		 * for. */
		if (stretch->state == TASKS_RUNNING && bpf_core_field_exists(task->on_cpu) &&
		    !BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu))
			stretch->state = TASKS_UNSEEN;
		bpf_ringbuf_submit(stretch, BPF_RB_NO_WAKEUP);
	}
	return 0;
}

/*
 * A task's registers are near the top of its stack, whose size depends on how the kernel was built.
 * So look there for the very call that runs this program.
 */
SEC("socket")
int lockstep_set_up(void *packet)
{
	void *stack = BPF_CORE_READ(current_task(), stack);

	find_pid_namespace();
	calibrated_ns = bpf_ktime_get_ns();
	for (__u64 i = 0; i < 3 * 32; i++) {
		__u64 offset = (16384ULL << i / 32) - 8 * (i % 32 + 1), words[2] = {};

		bpf_probe_read_kernel(words, sizeof(words), stack + offset - 8);
		if (words[0] == BPF_PROG_TEST_RUN && (__u32)words[1] == SYS_BPF) {
			call_offset = offset;
			break;
		}
	}
	return 0;
}
