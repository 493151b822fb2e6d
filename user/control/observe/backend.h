/* What the two observers share. Nothing outside the folder includes this. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "control/observe/extra_hooks.h"
#include "control/observe/observer.h"

#define TARGETS_MAX 4096

/*
 * A target is filled in first and then published by setting `watch`, so the draining thread needs
 * no lock.
 */
struct target {
	atomic_int watch; /* inotify's descriptor for it; 0 while the slot is free */
	int collector;
	int fd;
	char *pattern;   /* NULL for a file */
	bool has_copies; /* it is the directory of a collector's copies */
};

struct observer {
	const struct backend *backend;
	enum hook hook;
	/* eBPF needs its watches too: the kernel calls fsnotify only for watched files. */
	int inotify;
	struct hearing *hearing; /* inotify.c's */
	int ready_fd;
	int epoll; /* of the draining thread, and the token that it is told */
	uint32_t token;
	bool has_backup; /* inotify wakes that thread beside eBPF */
	atomic_int used; /* no slot from here on has ever been taken */
	struct target targets[TARGETS_MAX];
	unsigned visible_files;
	struct extra_hooks *extra; /* NULL under inotify */
	void *state;               /* ebpf.c's */
};

struct backend {
	const char *name;
	void (*close)(struct observer *observer); /* or NULL */
	int (*add)(struct observer *observer, const struct target *target, int watch);
	void (*remove)(struct observer *observer, const struct target *target);
	int64_t (*drain)(struct observer *observer, observer_visit *visit, void *context);
	int64_t (*take_drops)(struct observer *observer, int collector);
	/* NULL if it must hear of writes at once. */
	void (*mute)(struct observer *observer, bool muted);
	/* NULL if it can't tell whose a read is. */
	void (*follow)(struct observer *observer, int collector, pid_t pid, bool with_children,
		       bool wakes_on_read);
};

int ebpf_open(struct observer *observer, enum observe_method method, enum hook hook,
	      const struct strings *names, struct buffer *why);
void inotify_open(struct observer *observer);
/* For the caller to free. */
struct hearing *inotify_hearing_new(void);
int64_t inotify_drain(struct observer *observer, observer_visit *visit, void *context);
void observer_wake_on(const struct observer *observer, int fd);

/* The target that a write belongs to, or NULL. `name` is NULL unless it was in a directory. */
struct target *target_find(struct observer *observer, int watch, const char *name);
/* Adds or changes the inotify watch on an open file. */
int target_watch(const struct observer *observer, int fd, uint32_t mask);
