#include "run/clone.h"

#include <errno.h>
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
static pid_t call_clone3(const struct clone3_request *request, void (*work)(void))
{
#if defined(__x86_64__)
	long result = SYS_clone3;

	__asm__ volatile("syscall; test %%eax, %%eax; jnz 1f; call *%[work]; 1:"
			 : "+a"(result)
			 : "D"(request), "S"(sizeof(*request)), [work] "d"(work)
			 : "rcx", "r11", "memory");
#elif defined(__aarch64__)
	register long number __asm__("x8") = SYS_clone3, result __asm__("x0") = (long)request,
			     size __asm__("x1") = sizeof(*request);

	__asm__ volatile("svc 0; cbnz x0, 1f; blr %[work]; 1:"
			 : "+&r"(result)
			 : "r"(number), "r"(size), [work] "r"(work)
			 : "memory");
#else
	long result = -ENOSYS;

	(void)request, (void)work;
#endif
	return (pid_t)result;
}

static int call_work(void *work)
{
	((void (*)(void))work)();
	return 0;
}

pid_t clone_sibling(void (*work)(void), char *stack, size_t size, int cgroup)
{
	pid_t pid;

	/* A sibling takes over the caller's exit signal, and clone3 refuses to be given one. */
	if (cgroup >= 0)
		return call_clone3(&(struct clone3_request){CLONE_VM | CLONE_PARENT | INTO_CGROUP,
							    .stack = (uintptr_t)stack,
							    .stack_size = size,
							    .cgroup = (uint64_t)cgroup},
				   work);
	pid = clone(call_work, stack + size, CLONE_VM | CLONE_PARENT | SIGCHLD, (void *)work);
	return pid < 0 ? -errno : pid;
}
