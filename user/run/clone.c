#include "run/clone.h"

#include <sched.h>
#include <signal.h>
#include <stdint.h>

#include "base/compat.h"

#define INTO_CGROUP (UINT64_C(1) << 33)

/* The kernel's struct clone_args, as of Linux 5.7. */
struct clone3_request {
	uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls, set_tid,
		set_tid_size, cgroup;
};

/* glibc has no clone3(), and a child on a new stack could not return from syscall(). */
static pid_t call_clone(long call, uintptr_t first, uintptr_t second, void (*work)(void))
{
#if defined(__aarch64__)
	register long number __asm__("x8") = call;
	register uintptr_t result __asm__("x0") = first, other __asm__("x1") = second;

	__asm__ volatile("svc 0; cbnz x0, 1f; blr %[work]; 1:"
			 : "+&r"(result)
			 : "r"(number), "r"(other), [work] "r"(work)
			 : "memory");
#else
	long result = call;

	__asm__ volatile("syscall; test %%eax, %%eax; jnz 1f; call *%[work]; 1:"
			 : "+a"(result)
			 : "D"(first), "S"(second), [work] "d"(work)
			 : "rcx", "r11", "memory");
#endif
	return (pid_t)result;
}

pid_t clone_sibling(void (*work)(void), void *stack, size_t size, int cgroup)
{
	/* A sibling takes over the caller's exit signal, and clone3 refuses to be given one. */
	struct clone3_request request = {CLONE_VM | CLONE_PARENT | INTO_CGROUP,
					 .stack = (uintptr_t)stack, .stack_size = size,
					 .cgroup = (uint64_t)cgroup};

	if (cgroup >= 0)
		return call_clone(SYS_clone3, (uintptr_t)&request, sizeof(request), work);
	/* A container's seccomp filter may refuse clone3. */
	return call_clone(SYS_clone, CLONE_VM | CLONE_PARENT | SIGCHLD, (uintptr_t)stack + size,
			  work);
}
