#include "run/users.h"

#include <errno.h>
#include <unistd.h>

#include "base/log.h"

int run_find_users(const struct config *config, struct user *caller, struct user *workload_user)
{
	const char *name = config->user;

	*caller = *workload_user = (struct user){.uid = geteuid(), .gid = getegid()};
	user_behind_sudo(caller);
	if (!name)
		user_behind_sudo(workload_user);
	else if (user_find(name, workload_user) < 0)
		return log_fail(-ENOENT, "--user: there is no user '%s'", name);
	if (geteuid() != 0 && workload_user->uid != geteuid())
		return log_fail(-EPERM,
				"--user: only root can run the workload as another user; use sudo");
	return 0;
}
