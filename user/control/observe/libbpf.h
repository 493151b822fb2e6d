/* What both of lockstep's eBPF programs need of libbpf. */
#pragma once

#include <bpf/libbpf.h>

/* Its messages are then shown only under LOCKSTEP_DEBUG_BPF. */
void ebpf_quieten(void);
/* Whether this process may load tracing programs, and the kernel has what they rest on. */
bool ebpf_can_trace(void);
/* Runs a socket filter that is never attached, which is how Linux 5.8 lets user space call one. */
int ebpf_run(const struct bpf_program *program);
/* Call it before the rest: detaching the first of a tracepoint's two programs waits for RCU. */
void ebpf_detach_spare(struct bpf_link **link);
