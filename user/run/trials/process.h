/*
 * The child processes of the trials. Signals that would end the trials are passed on to them, and
 * they are sent SIGTERM if the trials are killed.
 */
#pragma once

#include <signal.h>

#include "base/log.h"
#include "base/user.h"
#include "run/trials/trials.h"

struct trial_runner {
	struct trials *trials;
	const struct user *user; /* the workload's */
	int lock;                /* a descriptor that no child may keep */
	/* The rest starts zeroed. */
	sigset_t signals, signal_mask;
	struct log_memory *told;
	bool has_forked; /* since the last trial began */
	int ended_by;    /* the signal that asked for the end, or 0 */
};

/* These take over the signals, and give them back. */
void trial_runner_begin(struct trial_runner *runner);
void trial_runner_end(struct trial_runner *runner);
/* Returns an exit status as a shell gives it, and starts nothing once `ended_by` is set. */
int trial_prepare(struct trial_runner *runner, const struct planned_trial *trial);

/* For the other children of the trials. Both return -1, and fork nothing, once `ended_by` is set.
 */
pid_t trial_fork(struct trial_runner *runner);
/* The child is sent SIGTERM when its parent dies. */
pid_t trial_fork_tied(struct trial_runner *runner);
/* Returns its exit status as a shell gives it. */
int trial_await(struct trial_runner *runner, pid_t child, void (*pass_on)(pid_t pid, int signal));
/* Waits for one signal, as trial_await() does. */
void trial_pass_signal(struct trial_runner *runner, pid_t child,
		       void (*pass_on)(pid_t pid, int signal));
void trial_signal_alone(pid_t pid, int signal);
/* Notes in `ended_by` those that are pending. */
void trial_take_signals(struct trial_runner *runner);
void trial_set_variables(const struct planned_trial *trial);
/* Both replace `argv`. A simple command gets no shell above it, which would count in its cost. */
void trial_split_command(const struct trial_runner *runner, const char *line, struct strings *argv);
void trial_use_shell(const char *line, struct strings *argv);
/* In a child: lets go of the lock, and sets the trial's variables. */
void trial_enter_child(const struct trial_runner *runner, const struct planned_trial *trial);
/*
 * In a child: becomes a command that is not measured, as the workload's user. Unless it is 0, the
 * signal comes when the parent dies.
 */
void trial_exec(const struct trial_runner *runner, const char *line, int death_signal)
	__attribute__((noreturn));
