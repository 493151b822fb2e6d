#include "control/observe/observer.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/memory.h"
#include "control/observe/backend.h"

int observer_open(enum observe_method method, enum hook hook, const struct strings *names,
		  struct buffer *why, struct observer **out)
{
	int inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	struct observer *observer;
	int error = inotify < 0 ? -errno : -ENOTSUP;

	if (inotify < 0) {
		buffer_printf(why,
			      "inotify gives '%s'; see the sysctl fs.inotify.max_user_instances",
			      strerror(-error));
		return error;
	}
	observer = xcalloc(1, sizeof(*observer));
	observer->inotify = inotify;
	observer->hearing = inotify_hearing_new();
	if (method != OBSERVE_INOTIFY)
		error = ebpf_open(observer, method, hook, names, why);
	if (error < 0 && (method == OBSERVE_EBPF || hook != HOOK_AUTO)) {
		close(inotify);
		FREE_ALL(observer->hearing, observer);
		return error;
	}
	if (error < 0)
		inotify_open(observer);
	*out = observer;
	return 0;
}

void observer_close(struct observer *observer)
{
	if (!observer)
		return;
	if (observer->backend->close)
		observer->backend->close(observer);
	for (int i = 0; i < observer->used; i++) {
		if (observer->targets[i].watch)
			close(observer->targets[i].fd);
		free(observer->targets[i].pattern);
	}
	close(observer->inotify);
	FREE_ALL(observer->hearing, observer);
}

/* One that can be switched shows its mode only in debugfs. */
static bool kernel_may_preempt(void)
{
	struct utsname kernel;
	char modes[64];

	if (uname(&kernel) == 0 && !strstr(kernel.version, "PREEMPT"))
		return false;
	return file_read_small("/sys/kernel/debug/sched/preempt", modes, sizeof(modes)) < 0 ||
	       !(strstr(modes, "(none)") || strstr(modes, "(voluntary)"));
}

/* fentry costs a little less, but two preempted threads can blind it: see bpf/spare.h. */
const enum hook *hooks_best_first(void)
{
	static const enum hook orders[][HOOKS] = {
		{HOOK_FENTRY, HOOK_KPROBE, HOOK_FSNOTIFY, HOOK_SYSCALL, HOOK_AUTO},
		{HOOK_KPROBE, HOOK_FENTRY, HOOK_FSNOTIFY, HOOK_SYSCALL, HOOK_AUTO},
	};

	return orders[kernel_may_preempt()];
}

const char *hook_name(enum hook hook)
{
	static const char *const names[HOOKS] = {"auto", "fentry", "kprobe", "fsnotify", "syscall"};

	return names[hook];
}

const char *observer_method_name(const struct observer *observer)
{
	return observer->backend->name;
}

const char *observer_hook_name(const struct observer *observer)
{
	return observer->hook == HOOK_AUTO ? NULL : hook_name(observer->hook);
}

int target_watch(const struct observer *observer, int fd, uint32_t mask)
{
	char path[32];
	int watch;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	watch = inotify_add_watch(observer->inotify, path, mask);
	return watch < 0 ? -errno : watch;
}

struct target *target_find(struct observer *observer, int watch, const char *name)
{
	for (int i = 0, used = observer->used; i < used; i++) {
		struct target *target = &observer->targets[i];

		if (target->watch == watch &&
		    (target->has_copies ? name != NULL
		     : target->pattern  ? name && fnmatch(target->pattern, name, FNM_PERIOD) == 0
					: !name))
			return target;
	}
	return NULL;
}

static int add_target(struct observer *observer, int collector, int fd, const char *pattern,
		      bool has_copies)
{
	int watch = target_watch(observer, fd, has_copies ? IN_ACCESS : IN_MODIFY);
	int slot = observer->used;
	struct target *target;
	int error;

	if (watch < 0)
		return watch;
	for (int i = 0; i < observer->used; i++) {
		target = &observer->targets[i];
		if (target->watch == watch && (!pattern || strcmp(pattern, target->pattern) == 0))
			return target->collector == collector ? i : -EBUSY;
		if (!target->watch)
			slot = i;
	}
	if (slot == TARGETS_MAX)
		return -ENOSPC;
	target = &observer->targets[slot];
	target->collector = collector;
	target->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (target->fd < 0)
		return -errno;
	target->pattern = pattern ? xstrdup(pattern) : NULL;
	target->has_copies = has_copies;
	target->watch = watch;
	observer->used += slot == observer->used;
	error = observer->backend->add ? observer->backend->add(observer, target, watch) : 0;
	return error < 0 ? error : slot;
}

int observer_add(struct observer *observer, int collector, int fd, const char *pattern)
{
	return add_target(observer, collector, fd, pattern, false);
}

int observer_add_copies(struct observer *observer, int collector, int directory)
{
	return add_target(observer, collector, directory, NULL, true);
}

char observer_copy_initial(enum counter_file file)
{
	return (char)('a' + __builtin_ctz(file));
}

unsigned observer_visible_files(const struct observer *observer)
{
	return observer->visible_files;
}

void observer_follow(struct observer *observer, int collector, pid_t pid, bool with_children,
		     bool wakes_on_read)
{
	if (observer->backend->follow)
		observer->backend->follow(observer, collector, pid, with_children, wakes_on_read);
}

/* A directory's pattern may be in use by the draining thread, so only files are removed. */
void observer_remove(struct observer *observer, int handle)
{
	struct target *target = &observer->targets[handle];
	int watch = target->watch;

	if (!watch || target->pattern)
		return;
	if (observer->backend->remove)
		observer->backend->remove(observer, target);
	target->watch = 0;
	inotify_rm_watch(observer->inotify, watch);
	close(target->fd);
}

void observer_wake_on(const struct observer *observer, int fd)
{
	epoll_ctl(observer->epoll, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){EPOLLIN | EPOLLET, {.u32 = observer->token}});
}

void observer_listen(struct observer *observer, int epoll, uint32_t token)
{
	observer->epoll = epoll;
	observer->token = token;
	observer_wake_on(observer, observer->ready_fd);
	if (observer->has_backup)
		observer_wake_on(observer, observer->inotify);
}

int64_t observer_drain(struct observer *observer, observer_visit *visit, void *context)
{
	return observer->backend->drain(observer, visit, context);
}

bool observer_mute(struct observer *observer, bool muted)
{
	if (observer->backend->mute)
		observer->backend->mute(observer, muted);
	return muted && observer->backend->mute;
}

int64_t observer_take_drops(struct observer *observer, int collector)
{
	return observer->backend->take_drops(observer, collector);
}
