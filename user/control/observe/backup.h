/*
 * Threads that are preempted in an eBPF program and in its spare blind both (bpf/spare.h). inotify
 * then still hears of writes, and of reads of copies. This tells which of its events eBPF missed.
 */
#pragma once

#include "control/observe/observer.h"

struct backup;
struct lockstep_stats;

/* `stats` is the program's array, with `count` entries. It is only lent. */
struct backup *backup_new(const struct lockstep_stats *stats, size_t count);
void backup_free(struct backup *backup);
/* Throws away what inotify has queued so far. */
void backup_begin(struct backup *backup, int inotify);
bool backup_is_news(struct backup *backup, const struct observation *heard);
