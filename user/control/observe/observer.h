/*
 * Tells when collectors write and read, by eBPF or by inotify. One thread adds and removes targets
 * while another drains; draining allocates nothing and never waits.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/strings.h"
#include "event/counter_file.h"

#define OBSERVE_METHODS "auto|ebpf|inotify"
#define OBSERVE_HOOKS "auto|fentry|kprobe|fsnotify|syscall"

enum observe_method {
	OBSERVE_AUTO,
	OBSERVE_EBPF,
	OBSERVE_INOTIFY,
	OBSERVE_GENTLY /* as auto, but without the hook that slows every system call */
};
enum hook {
	HOOK_AUTO,
	HOOK_FENTRY,
	HOOK_KPROBE,
	HOOK_FSNOTIFY,
	HOOK_SYSCALL,
	HOOKS
};

struct observer;

struct observation {
	enum {
		OBSERVED_WRITE,
		OBSERVED_READ, /* of several that are close together, only the first and the last */
		OBSERVED_SLEEP,
		OBSERVED_BLINDNESS /* reads may go unseen around this time; it has no collector */
	} kind;
	int collector;
	int64_t time_ns;
	bool is_hearsay; /* the time is when inotify reported the write, not when it happened */
	int64_t pid;     /* of a write; -1 where the method does not have it */
	int64_t size;    /* likewise */
	unsigned file;   /* of a read: an enum counter_file */
	bool is_copy;
	bool by_spot_check;
	bool is_merged;   /* the last of several reads, reported only at the next write */
	int64_t until_ns; /* of a sleep */
};

typedef void observer_visit(void *context, const struct observation *seen);

/*
 * `names` are the collectors'. On failure, and when `auto` falls back to inotify, the reason is
 * added to `why`; a gentle choice of inotify needs none. Logs nothing.
 */
int observer_open(enum observe_method method, enum hook hook, const struct strings *names,
		  struct buffer *why, struct observer **out);
/* The list ends with HOOK_AUTO. */
const enum hook *hooks_best_first(void);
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
/* Watches the reads of a collector's copies, which are all in this directory. */
int observer_add_copies(struct observer *observer, int collector, int directory);
/* What the name of a copy of this file must start with. */
char observer_copy_initial(enum counter_file file);

/* The counter files whose live reads are always seen. */
unsigned observer_visible_files(const struct observer *observer);
/*
 * Attributes this process's reads and sleeps to a collector, replacing its previous process; 0
 * means none. This and the next three are for the draining thread.
 */
void observer_follow(struct observer *observer, int collector, pid_t pid, bool with_children,
		     bool wakes_on_read);

/* Hooks that slow the whole machine down, and so are attached only while they are needed. */
enum extra_hook {
	EXTRA_READS, /* a spot check: it sees the reads of every counter file */
	EXTRA_SLEEPS,
	EXTRA_HOOKS
};

bool observer_has_extra(const struct observer *observer, enum extra_hook hook);
/* Returns at once: another thread attaches it, or detaches it. */
void observer_set_extra(struct observer *observer, enum extra_hook hook, bool attached);
/* When it was attached; NEVER while it is not. */
int64_t observer_extra_since_ns(const struct observer *observer, enum extra_hook hook);
/* Starts that thread, and attaches EXTRA_SLEEPS first if `sleeps`. Call it after the last fork. */
void observer_start(struct observer *observer, bool sleeps, bool realtime);

/* Makes `epoll` give the token at the first write of a burst, and maybe at no others. */
void observer_listen(struct observer *observer, int epoll, uint32_t token);
/*
 * Passes on what has been observed so far. Returns when to drain again even without a signal, or
 * NEVER.
 */
int64_t observer_drain(struct observer *observer, observer_visit *visit, void *context);
/*
 * While muted, writes are timed but wake nobody, so drain once more afterwards. Returns whether it
 * is now muted. inotify never is, since it times a write by waking.
 */
bool observer_mute(struct observer *observer, bool muted);
/* How many of a collector's writes were lost since the last call. */
int64_t observer_take_drops(struct observer *observer, int collector);
