/*
 * Tells when collectors write, by eBPF or by inotify. One thread adds and removes targets while
 * another drains; draining allocates nothing and never waits.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/strings.h"

#define OBSERVE_METHODS "auto|ebpf|inotify"
#define OBSERVE_HOOKS "auto|fentry|kprobe|fsnotify|syscall"

enum observe_method {
	OBSERVE_AUTO,
	OBSERVE_EBPF,
	OBSERVE_INOTIFY
};
/* Best first. */
enum hook {
	HOOK_AUTO,
	HOOK_FENTRY,
	HOOK_KPROBE,
	HOOK_FSNOTIFY,
	HOOK_SYSCALL,
	HOOKS
};

struct observer;

struct observed_write {
	int collector;
	int64_t time_ns;
	int64_t pid;  /* -1 where the method does not have it */
	int64_t size; /* likewise */
};

typedef void observer_visit(void *context, const struct observed_write *write);

/*
 * `names` are the collectors'. On failure, and when `auto` falls back to inotify, the reason is
 * added to `why`. Logs nothing.
 */
int observer_open(enum observe_method method, enum hook hook, const struct strings *names,
		  struct buffer *why, struct observer **out);
void observer_close(struct observer *observer);
const char *observer_method_name(const struct observer *observer);
/* NULL for inotify. */
const char *observer_hook_name(const struct observer *observer);
const char *hook_name(enum hook hook);

/* The paths that observer_pin() would create in a directory. */
void observer_pin_paths(const char *directory, struct strings *paths);
int observer_pin(struct observer *observer, const char *directory);

/*
 * Watches a file, or with a `pattern` the files in a directory that match it. The descriptor is
 * only lent. Returns a handle; -EBUSY if the file is another collector's.
 */
int observer_add(struct observer *observer, int collector, int fd, const char *pattern);
void observer_remove(struct observer *observer, int handle);

/* To be polled edge-triggered: it signals the first write of a burst, and maybe no others. */
int observer_fd(const struct observer *observer);
/* Shows the writes so far, and returns when to drain again even without a signal, or NEVER. */
int64_t observer_drain(struct observer *observer, observer_visit *visit, void *context);
/*
 * While muted, writes are timed but not signalled: drain once more afterwards. Returns whether it
 * is now muted, which an observer that times a write by hearing of it never is.
 */
bool observer_mute(struct observer *observer, bool muted);
/* How many of a collector's writes were lost since the last call. */
int64_t observer_take_drops(struct observer *observer, int collector);
