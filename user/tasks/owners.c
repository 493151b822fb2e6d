#include "tasks/owners.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/proc.h"
#include "base/text.h"
#include "mask/mask.h"
#include "tasks/processes.h"

#define ENVIRONMENT_BYTES_MAX (1 << 20)

/* By which Open MPI, MPICH's Hydra, PMIx and Slurm tell a process its rank, and its job. */
static const char *const rank_names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
					 "SLURM_PROCID"};
static const char *const job_names[] = {"OMPI_COMM_WORLD_SIZE", "OMPI_MCA_ess_base_jobid",
					"PMIX_NAMESPACE",       "PMI_SIZE",
					"SLURM_JOB_ID",         "SLURM_STEP_ID"};

static const char *value_in(const struct buffer *environment, const char *name)
{
	for (const char *at = buffer_text(environment);
	     at < buffer_text(environment) + environment->size; at += strlen(at) + 1)
		if (text_starts_with(at, name) && at[strlen(name)] == '=')
			return at + strlen(name) + 1;
	return NULL;
}

static bool is_other_rank(pid_t pid)
{
	AUTO_BUFFER struct buffer environment = {0};
	AUTO_FREE char *path = NULL;
	AUTO_CLOSE int fd = -1;
	const char *name = NULL, *rank;

	for (size_t i = 0; i < COUNT_OF(rank_names) && !name; i++)
		name = getenv(rank_names[i]) ? rank_names[i] : NULL;
	if (!name)
		return false;
	path = xasprintf("/proc/%d/environ", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || file_read_all(fd, ENVIRONMENT_BYTES_MAX, &environment) < 0)
		return false;
	for (size_t i = 0; i < COUNT_OF(job_names); i++)
		if (strcmp(getenv(job_names[i]) ?: "",
			   value_in(&environment, job_names[i]) ?: "") != 0)
			return false;
	rank = value_in(&environment, name);
	return rank && strcmp(rank, getenv(name) ?: "") != 0;
}

static bool is_below(pid_t pid, pid_t root)
{
	return root && (pid == root || proc_descends_from(pid, root) > 0);
}

enum owner owner_find(const struct owned *owned, pid_t pid)
{
	if (is_below(pid, owned->workload))
		return OWNER_WORKLOAD;
	if (is_below(pid, getpid()) || pid == owned->service)
		return OWNER_LOCKSTEP;
	if (is_below(pid, owned->service))
		return OWNER_SERVER;
	return is_below(pid, owned->pid) || (owned->workload && is_other_rank(pid)) ? OWNER_WORKLOAD
										    : OWNER_OTHER;
}

char *owner_service_arguments(const struct owned *owned, pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/cmdline", pid);
	char bytes[TASKS_ARGUMENTS_SIZE];
	ssize_t size =
		is_below(pid, owned->service) ? file_read_small(path, bytes, sizeof(bytes)) : 0;

	/* A server that has given itself a title leaves one word with spaces, and padding. */
	while (size > 0 && !bytes[size - 1])
		size--;
	if (size > 0 && !memchr(bytes, '\0', (size_t)size))
		return mask_line(bytes);
	return size > 0 ? processes_mask_arguments(bytes, (size_t)size) : NULL;
}

int64_t owner_peak_bytes(pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/status", pid);
	char text[4096];
	const char *line =
		file_read_small(path, text, sizeof(text)) > 0 ? strstr(text, "\nVmHWM:") : NULL;

	return line ? 1024 * strtoll(line + strlen("\nVmHWM:"), NULL, 10) : 0;
}
