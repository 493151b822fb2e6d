/* The processes that have run: who owns each, and what it has cost. */
#pragma once

#include "base/map.h"
#include "base/number_table.h"
#include "tasks/slices.h"
#include "tasks/waits.h"

/* What only the machine can tell, by pid. */
struct machine_view {
	void *context;
	enum owner (*owner_of)(void *context, pid_t pid);
	/* Whether lockstep descends from it. */
	bool (*is_above)(void *context, pid_t pid);
	int64_t (*peak_bytes_of)(void *context, pid_t pid);
	void (*send)(void *context, const struct event *event);
	int64_t page_bytes;
	void (*note_server)(void *context, pid_t pid); /* may be NULL */
	/* Masked, and for the caller to free; NULL if they are not to be stored. May be NULL. */
	char *(*arguments_of)(void *context, pid_t pid);
};

struct task_process {
	struct numbered entry;
	uint64_t parent; /* its number */
	char name[TASKS_NAME_SIZE];
	struct task_program *program;
	struct event_process told;
	struct tasks_counters used;
	char *arguments;
	size_t threads;
	bool has_been_forked; /* while it was watched, so that all its threads are known */
};

/* Start from {.view}. */
struct task_processes {
	const struct machine_view *view;
	struct number_table all;
	ARRAY(struct task_program *) programs;
	struct map places;            /* of those */
	struct event_process outside; /* the sum of those that lockstep can't see */
};

/* Makes a masked line of words that end with NULs, for the caller to free. */
char *processes_mask_arguments(const char *bytes, size_t size);
/* Finds or adds the thread's process, and takes its new name. */
struct task_process *processes_meet(struct task_processes *processes,
				    const struct tasks_identity *identity);
/* With its children, and with the parent that started it if that is the same program. */
void processes_make_server(struct task_processes *processes, struct task_process *process);
/* Sends its event, and forgets it. */
void processes_end(struct task_processes *processes, struct task_process *process);
/* The same for all that still run. */
void processes_finish(struct task_processes *processes);
void processes_free(struct task_processes *processes);
