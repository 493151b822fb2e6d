#include "run/trials/process.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/proc.h"
#include "base/shell.h"
#include "control/collector/launch.h"
#include "control/guardian/terminate.h"
#include "run/inheritance.h"
#include "run/pipelines/pipelines.h"
#include "run/run.h"
#include "run/trials/plan.h"

void trial_runner_begin(struct trial_runner *runner)
{
	struct sigaction hangup;

	sigemptyset(&runner->signals);
	for (const int *number = (const int[]){SIGINT, SIGQUIT, SIGTERM, SIGCHLD, 0}; *number;
	     number++)
		sigaddset(&runner->signals, *number);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&runner->signals, SIGHUP);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
	sigprocmask(SIG_BLOCK, &runner->signals, &runner->signal_mask);
	runner->told = log_memory_new();
}

void trial_runner_end(struct trial_runner *runner)
{
	trial_take_signals(runner);
	if (!runner->ended_by)
		sigprocmask(SIG_SETMASK, &runner->signal_mask, NULL);
}

void trial_signal_alone(pid_t pid, int signal)
{
	kill(pid, signal);
}

void trial_pass_signal(struct trial_runner *runner, pid_t child,
		       void (*pass_on)(pid_t pid, int signal))
{
	siginfo_t info;

	if (sigwaitinfo(&runner->signals, &info) < 0 || info.si_signo == SIGCHLD)
		return;
	runner->ended_by = info.si_signo;
	/* The terminal sends its signals to the child too, if that is in the same group. */
	if (info.si_code != SI_KERNEL || info.si_signo == SIGHUP || getpgid(child) != getpgrp())
		pass_on(child, info.si_signo);
}

int trial_await(struct trial_runner *runner, pid_t child, void (*pass_on)(pid_t pid, int signal))
{
	int status = 0;

	while (child > 0 && waitpid(child, &status, WNOHANG) == 0)
		trial_pass_signal(runner, child, pass_on);
	return child > 0 ? proc_shell_status(status) : EXIT_RUN_FAILED;
}

void trial_take_signals(struct trial_runner *runner)
{
	for (int number;
	     (number = sigtimedwait(&runner->signals, NULL, &(struct timespec){0})) > 0;)
		if (number != SIGCHLD)
			runner->ended_by = number;
}

pid_t trial_fork(struct trial_runner *runner)
{
	pid_t pid;

	trial_take_signals(runner);
	if (runner->ended_by)
		return -1;
	runner->has_forked = true;
	pid = fork();
	return pid < 0 ? log_fail(-1, "can't start a process: %s", strerror(errno)) : pid;
}

pid_t trial_fork_tied(struct trial_runner *runner)
{
	pid_t parent = getpid(), child = trial_fork(runner);

	if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != parent))
		_exit(EXIT_RUN_FAILED);
	return child;
}

void trial_set_variables(const struct planned_trial *trial)
{
	AUTO_FREE char *number = xasprintf("%" PRId64, trial->number);

	setenv("LOCKSTEP_CASE", trial->of->name, 1);
	setenv("LOCKSTEP_TRIAL", number, 1);
}

void trial_enter_child(const struct trial_runner *runner, const struct planned_trial *trial)
{
	close(runner->lock);
	trial_set_variables(trial);
}

void trial_use_shell(const char *line, struct strings *argv)
{
	strings_free(argv);
	strings_add(argv, PIPELINES_SHELL);
	strings_add(argv, "-c");
	strings_add(argv, line);
}

void trial_split_command(const struct trial_runner *runner, const char *line, struct strings *argv)
{
	AUTO_FREE char *program = NULL;

	strings_free(argv);
	if (trial_plan_is_simple(line, argv))
		program = inheritance_which(runner->user, argv->items[0]);
	if (!program)
		trial_use_shell(line, argv);
}

void trial_exec(const struct trial_runner *runner, const char *line, int death_signal)
{
	struct strings argv = {0};

	trial_split_command(runner, line, &argv);
	if (inheritance_restore(runner->user) < 0)
		_exit(126);
	/* A change of user would clear it. */
	if (death_signal)
		prctl(PR_SET_PDEATHSIG, death_signal);
	launch_exec(&argv);
}

/* Stays as the command's parent, to end its whole tree if the trials are killed. */
static int supervise_prepare(struct trial_runner *runner, const struct planned_trial *trial)
{
	pid_t child = trial_fork(runner);

	if (child != 0)
		return trial_await(runner, child, terminate_signal_tree);
	trial_input_give(&runner->trials->input, false);
	trial_exec(runner, trial->of->steps[STEP_PREPARE], 0);
}

int trial_prepare(struct trial_runner *runner, const struct planned_trial *trial)
{
	pid_t child;
	int status;

	if (!trial->of->steps[STEP_PREPARE])
		return 0;
	child = trial_fork_tied(runner);
	if (child == 0) {
		trial_enter_child(runner, trial);
		_exit(supervise_prepare(runner, trial));
	}
	status = trial_await(runner, child, trial_signal_alone);
	trial_take_signals(runner);
	return status;
}
