#include "control/process/memory_lock.h"

#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include "base/log.h"

#define STACK_USED_BYTES (64 << 10)

/*
 * The program itself has an empty name. Large libraries that the timing thread never calls, such as
 * TLS, are left out.
 */
static bool is_used_in_timing(const char *path)
{
	return !*path || strstr(path, "/libc.so") || strstr(path, "/libbpf.so") ||
	       strstr(path, "/libseccomp.so");
}

/* Returns an errno. */
static int lock_object(struct dl_phdr_info *object, size_t size, void *context)
{
	(void)size, (void)context;
	for (int i = 0; is_used_in_timing(object->dlpi_name) && i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    mlock((void *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz) < 0)
			return errno;
	}
	return 0;
}

void memory_lock(void)
{
	/* Without MCL_ONFAULT, this would fill every thread's stack. */
	int error = mlockall(MCL_CURRENT | MCL_ONFAULT) < 0 ? errno : 0;

	error = dl_iterate_phdr(lock_object, NULL) ?: error;
	if (error)
		log_line("can't lock lockstep's memory: %s; a shortage of memory will add skew, "
			 "unless ulimit -l is raised",
			 strerror(error));
}

void memory_lock_stack(void)
{
	char used[STACK_USED_BYTES];

	/* If locking fails here, memory_lock() has failed too, and has warned already. */
	explicit_bzero(used, sizeof(used));
	mlock(used, sizeof(used));
}
