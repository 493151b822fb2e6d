#include "run/trials/worker.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "run/equipment.h"
#include "run/run.h"
#include "run/trials/leftovers.h"

/* The worker is a fork, so the pointer holds there too. */
struct request {
	struct planned_trial trial;
	pid_t service;
	bool follows_other_work;
	char directory[PATH_MAX];
};

struct work {
	struct trial_runner *runner;
	struct stream_config stream; /* as the user gave it */
	struct equipment equipment;
	struct collector_specs specs;
	bool had_leftovers;
};

/* Of collectors that stay open, only the source of --capture changes, with the case's command. */
static int resolve(struct work *work, const struct config *config)
{
	struct collector_specs *specs = &work->specs, fresh;
	int error;

	if (!work->equipment.collecting) {
		collector_specs_free(specs);
		return collector_specs_resolve(specs, config);
	}
	if (!config->capture)
		return 0;
	error = collector_specs_resolve(&fresh, config);
	if (error == 0) {
		struct invocation old = specs->at[specs->count - 1].first;

		specs->at[specs->count - 1].first = fresh.at[fresh.count - 1].first;
		fresh.at[fresh.count - 1].first = old;
	}
	collector_specs_free(&fresh);
	return error;
}

static int record(struct work *work, const struct request *request)
{
	struct trials *trials = work->runner->trials;
	struct config *config = &trials->config;
	const char *command = request->trial.of->command;
	AUTO_BUFFER struct buffer pattern = {0};

	for (const char *at = request->directory; *at; at++)
		buffer_printf(&pattern, "%s%c", *at == '%' ? "%" : "", *at);
	/* A warm-up is no result, so it is neither sent nor served. */
	config->stream = request->trial.number ? work->stream : (struct stream_config){0};
	config->stream.output = pattern.data;
	log_skip_repeats(work->runner->told);
	trial_set_variables(&request->trial);
	trial_input_give(&trials->input, true);
	equipment_review(&work->equipment, request->follows_other_work || work->had_leftovers);
	/* --capture reads the command's own words, so the shell comes afterwards. */
	trial_split_command(work->runner, command, &config->workload);
	if (resolve(work, config) < 0)
		return EXIT_RUN_FAILED;
	if (trials->shares_shell)
		trial_use_shell(command, &config->workload);
	return run_with(&work->equipment, &work->specs, request->service);
}

/* Returns false once there are no more trials, or a signal has ended them. */
static bool await_request(const struct work *work, int socket, struct request *request)
{
	struct pollfd sources[] = {{.fd = socket, .events = POLLIN},
				   {.fd = work->equipment.signals, .events = POLLIN}};
	struct signalfd_siginfo info;

	while (poll(sources, 2, -1) < 0 || sources[1].revents)
		if (read(sources[1].fd, &info, sizeof(info)) > 0 && info.ssi_signo != SIGTSTP &&
		    info.ssi_signo != SIGUSR1)
			return false;
	return recv(socket, request, sizeof(*request), 0) == sizeof(*request);
}

/* It adopts what a trial leaves, even a daemon, and nothing of the commands around the trial. */
static int serve(struct trial_runner *runner, int socket)
{
	struct trials *trials = runner->trials;
	struct work work = {runner, trials->config.stream,
			    .equipment = {&trials->config, .series = SERIES_PLAIN}};
	struct request request;
	int status;

	for (enum step step = 0; step < STEPS; step++)
		if (trials->steps[step])
			work.equipment.series = SERIES_WITH_COMMANDS;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	sigprocmask(SIG_SETMASK, &runner->signal_mask, NULL);
	trial_input_give(&trials->input, true);
	status = equipment_open(&work.equipment) < 0 ? EXIT_RUN_FAILED : 0;
	while (status == 0 && await_request(&work, socket, &request)) {
		int of_run = record(&work, &request);
		pid_t spared[EQUIPMENT_CHILDREN];

		equipment_list_children(&work.equipment, spared);
		work.had_leftovers = leftovers_end(request.trial.of->name, spared);
		send(socket, &of_run, sizeof(of_run), MSG_NOSIGNAL);
	}
	equipment_close(&work.equipment);
	return status;
}

static int stay_above(struct trial_runner *runner, int socket)
{
	pid_t child;
	int status;

	close(runner->lock);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	child = trial_fork_tied(runner);
	if (child == 0)
		_exit(serve(runner, socket));
	close(socket);
	status = trial_await(runner, child, trial_signal_alone);
	leftovers_end(NULL, NULL);
	return status;
}

static bool start(struct worker *worker, struct trial_runner *runner)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return log_fail(false, "can't start the trials: %s", strerror(errno));
	pid = trial_fork_tied(runner);
	if (pid == 0) {
		close(ends[0]);
		_exit(stay_above(runner, ends[1]));
	}
	close(ends[1]);
	if (pid > 0)
		*worker =
			(struct worker){pid, ends[0], signalfd(-1, &runner->signals, SFD_CLOEXEC)};
	else
		close(ends[0]);
	return pid > 0;
}

/* Returns the status with which it has ended. */
static int finish(struct worker *worker, struct trial_runner *runner)
{
	int status;

	/* Other children may have a copy of the descriptor. */
	shutdown(worker->socket, SHUT_RDWR);
	status = trial_await(runner, worker->pid, trial_signal_alone);
	close(worker->socket);
	close_fd(&worker->signals);
	worker->pid = 0;
	return status;
}

int worker_run(struct worker *worker, struct trial_runner *runner,
	       const struct planned_trial *trial, const char *directory, pid_t service)
{
	struct request request = {*trial, .service = service};
	struct pollfd sources[] = {{.events = POLLIN}, {.events = POLLIN}};
	int status;

	trial_take_signals(runner);
	if (strlen(directory) >= sizeof(request.directory))
		return log_fail(EXIT_RUN_FAILED, "%s: %s", directory, strerror(ENAMETOOLONG));
	if (runner->ended_by || (!worker->pid && !start(worker, runner)))
		return EXIT_RUN_FAILED;
	request.follows_other_work = runner->has_forked;
	runner->has_forked = false;
	memcpy(request.directory, directory, strlen(directory));
	send(worker->socket, &request, sizeof(request), MSG_NOSIGNAL);
	sources[0].fd = worker->socket;
	sources[1].fd = worker->signals;
	while (poll(sources, 2, -1) < 0 || !sources[0].revents)
		if (sources[1].revents)
			trial_pass_signal(runner, worker->pid, trial_signal_alone);
	if (recv(worker->socket, &status, sizeof(status), 0) != sizeof(status))
		status = finish(worker, runner);
	trial_take_signals(runner);
	return status;
}

void worker_end(struct worker *worker, struct trial_runner *runner)
{
	if (worker->pid)
		finish(worker, runner);
}
