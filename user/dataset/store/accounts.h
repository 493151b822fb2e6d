/* What the kernel told of a host's processes and threads. Times are on CLOCK_MONOTONIC. */
#pragma once

#include "base/map.h"
#include "base/strings.h"
#include "dataset/store/values.h"
#include "event/tasks.h"

#define NO_ACCOUNT UINT32_MAX
#define CALL_NAME_BYTES 24

/* The processes of one name and owner. Without a name, it is for all that did little. */
struct account {
	char name[TASK_NAME_BYTES];
	enum owner owner;
	bool has_processes;
	uint32_t counts_as; /* itself; or the server that it turned out to be */
};

struct path_step {
	int64_t begin_ns, end_ns, own_ns; /* as in a path_line */
	uint32_t account, by;
	int64_t span;   /* the number of a branch's */
	pid_t pid, tid; /* as in a path_line */
	enum thread_state state;
	char call[CALL_NAME_BYTES];
	/* usage_find() sets these, as in a struct path. */
	double worked_s, hindered_s;
};

struct path_steps {
	ARRAY_MEMBERS(struct path_step);
};

/* A zeroed struct is empty. It must not move. */
struct accounts {
	ARRAY_MEMBERS(struct account);
	int64_t begin_ns, end_ns; /* both 0 if nothing was followed */
	int64_t lost, cost_ns;    /* as in the last EVENT_THREADS */
	bool has_stacks;
	struct path_steps path;
	struct path_steps
		branches; /* the paths of the spans that are not on it, by their numbers */
	struct values keys, amounts; /* of the slices: see accounts.c */
	struct values processes;     /* each one's members, in turn */
	ARRAY(char *) arguments;
	struct map places;
};

struct account_amount {
	uint32_t account;
	int what;      /* a thread's state, or an AMOUNT_ */
	double amount; /* in seconds, or in bytes */
};

struct account_slice {
	int64_t begin_ns, end_ns;
	ARRAY(struct account_amount) amounts;
};

struct account_process {
	struct event_process told;
	int64_t account;
	int64_t arguments; /* their index, or -1 */
};

/* Whether it is a wait for a CPU that an `other` process had. */
static inline bool step_is_disturbed(const struct accounts *accounts, const struct path_step *step)
{
	return step->state == THREAD_CPU && step->by != NO_ACCOUNT &&
	       accounts->at[step->by].owner == OWNER_OTHER;
}

/* Whether it is a wait for a CPU that the workload or its server had. */
static inline bool step_competed(const struct accounts *accounts, const struct path_step *step)
{
	return step->state == THREAD_CPU && step->by != NO_ACCOUNT &&
	       owner_is_followed(accounts->at[step->by].owner);
}

void accounts_start(struct accounts *accounts, struct store *store);
/* Passes over the events that are not about tasks. */
void accounts_feed(struct accounts *accounts, const struct event *event);
/* Once they are loaded, from a trace or from a cache that may be anyone's. */
void accounts_settle(struct accounts *accounts);
/* Adds the names of the servers, except those that an `other` process has too. */
void accounts_list_servers(const struct accounts *accounts, struct strings *names);
/* A span's own path, lent; it is empty if the critical path leads through the span. */
struct path_steps accounts_branch(const struct accounts *accounts, int64_t span);
/* Both give accounts as they count. */
void accounts_each_slice(const struct accounts *accounts,
			 void (*take)(void *context, const struct account_slice *slice),
			 void *context);
void accounts_each_process(const struct accounts *accounts,
			   void (*take)(void *context, const struct account_process *process),
			   void *context);
void accounts_free(struct accounts *accounts);
