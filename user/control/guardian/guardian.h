/*
 * The guardian is a process of its own, and the parent of every launched collector. When lockstep
 * ends, however it ends, the guardian releases everything and ends all its own descendants.
 */
#pragma once

#include "control/guardian/held_record.h"

/* The callbacks run in the guardian. */
struct guardian_setup {
	struct held_record *held;
	bool realtime;
	void *context;
	bool (*keeps_fd)(const void *context, int fd);
	/*
	 * Forks a leader of a process group and returns it. `*fd` is its drive's, or -1. The child
	 * reads the eventfd `told` before it execs, so that no sample comes before the news of it.
	 */
	pid_t (*launch)(void *context, int collector, bool fallback, int told, int *fd);
	/* See struct drive_ops. */
	void (*after_interrupt)(void *context, int collector, bool fallback, int fd,
				int64_t until_ns);
};

struct guardian_message {
	enum {
		COLLECTOR_LAUNCHED,
		COLLECTOR_EXITED
	} kind;
	int collector;
	pid_t pid;
	int status;          /* as a shell gives it */
	int fd;              /* the receiver's to close; or -1 */
	int64_t launched_ns; /* before the process could write anything */
};

/* Forks it, notes it in the record, and returns the socket to it. No thread may run yet. */
int guardian_start(const struct guardian_setup *setup);
int guardian_launch_all(int socket);
/* Ends a collector, and launches it with its fallback drive. */
int guardian_redrive(int socket, int collector);
/* Never waits. Returns 1, 0 if there is no message, or -EPIPE if the guardian has died. */
int guardian_read(int socket, struct guardian_message *message);
/*
 * Call this once for each COLLECTOR_EXITED, when its pid is no longer used. Until then the process
 * stays a zombie, so that the pid can't be reused.
 */
void guardian_confirm_exit(const struct held_record *held);
/*
 * Call the first before a process is held or boosted, and the second once none is. In between, and
 * once more, the guardian checks every quarter of a second that lockstep is not stopped.
 */
void guardian_ask_patrol(const struct held_record *held);
void guardian_end_patrol(const struct held_record *held);
/* Releases and ends all collectors, through the guardian if it is alive, and closes the socket. */
void guardian_finish(int socket, const struct held_record *held);
