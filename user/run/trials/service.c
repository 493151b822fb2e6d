#include "run/trials/service.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "base/proc.h"
#include "base/text.h"
#include "base/units.h"
#include "control/guardian/terminate.h"
#include "run/trials/leftovers.h"

/* It ends the service, but unlike the user's signals not the cleanup. */
#define END_SIGNAL SIGUSR1
#define PAUSE_LEAST_NS (5 * MS)
#define PAUSE_MOST_NS (200 * MS)
/* A service gets five seconds to end, and then its cleanup runs. */
#define PREDECESSOR_PATIENCE_NS (30 * SECOND)
#define OUTPUT_SHOWN 300

struct keeper {
	struct trial_runner *runner;
	const struct planned_case *of;
	pid_t service, check; /* 0 once they are reaped */
	int service_status, check_status;
	bool has_children, must_end;
};

static pid_t start_step(const struct keeper *keeper, enum step step, int output)
{
	pid_t child = fork();
	int nothing;

	if (child != 0)
		return child > 0 ? child
				 : log_fail(-1, "can't start --%s: %s", step_names[step],
					    strerror(errno));
	nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	setpgid(0, 0);
	dup2(nothing, STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	trial_exec(keeper->runner, keeper->of->steps[step], SIGTERM);
}

/* Until a child ends, a signal comes, or the time is up. */
static void watch(struct keeper *keeper, int64_t timeout_ns)
{
	sigset_t signals = keeper->runner->signals;
	struct timespec timeout = {timeout_ns / SECOND, timeout_ns % SECOND};
	int number, status;
	pid_t reaped;

	sigaddset(&signals, END_SIGNAL);
	number = sigtimedwait(&signals, NULL, &timeout);
	keeper->must_end |= number > 0 && number != SIGCHLD;
	while ((reaped = waitpid(-1, &status, WNOHANG)) > 0) {
		if (reaped == keeper->service) {
			keeper->service = 0;
			keeper->service_status = proc_shell_status(status);
		} else if (reaped == keeper->check) {
			keeper->check = 0;
			keeper->check_status = proc_shell_status(status);
		}
	}
	keeper->has_children = reaped == 0;
}

static bool goes_on(const struct keeper *keeper)
{
	return !keeper->must_end && keeper->service_status == 0;
}

static void watch_until(struct keeper *keeper, int64_t until_ns, const pid_t *awaited)
{
	while (goes_on(keeper) && (!awaited || *awaited > 0) && clock_now_ns() < until_ns)
		watch(keeper, max64(until_ns - clock_now_ns(), 0));
}

static void tell_unready(const struct keeper *keeper, int output, bool has_ended)
{
	AUTO_BUFFER struct buffer why = {0};
	char said[OUTPUT_SHOWN + 1] = "";

	(void)!pread(output, said, OUTPUT_SHOWN,
		     max64(lseek(output, 0, SEEK_END) - OUTPUT_SHOWN, 0));
	if (keeper->check > 0)
		buffer_add_text(&why, "--ready was still running");
	else
		buffer_printf(&why, "--ready failed with status %d", keeper->check_status);
	if (*text_trim(said))
		buffer_printf(&why, ", and said: %s", text_trim(said));
	if (has_ended)
		log_line("the service of %s ended before it was ready, and left no process; %s",
			 keeper->of->name, why.data);
	else
		log_line("the service of %s was not ready within the --ready-timeout of %s; %s",
			 keeper->of->name,
			 units_duration(keeper->runner->trials->ready_timeout_ns).text, why.data);
}

static bool await_ready(struct keeper *keeper)
{
	int64_t until_ns = clock_now_ns() + keeper->runner->trials->ready_timeout_ns;

	for (int64_t pause_ns = PAUSE_LEAST_NS; goes_on(keeper);
	     pause_ns = min64(2 * pause_ns, PAUSE_MOST_NS)) {
		AUTO_CLOSE int output = memfd_create("ready", MFD_CLOEXEC);
		bool has_ended = keeper->of->steps[STEP_SERVICE] && !keeper->has_children;

		keeper->check = start_step(keeper, STEP_READY, output);
		if (keeper->check < 0)
			return false;
		watch_until(keeper, until_ns, &keeper->check);
		if (keeper->check == 0 && keeper->check_status == 0)
			return goes_on(keeper);
		if (!has_ended)
			watch_until(keeper, min64(clock_now_ns() + pause_ns, until_ns), NULL);
		if (goes_on(keeper) && (has_ended || clock_now_ns() >= until_ns)) {
			tell_unready(keeper, output, has_ended);
			break;
		}
	}
	return false;
}

/* The keeper of a lockstep that was killed may still be ending its service. Each holds this lock.
 */
static void succeed_predecessor(struct keeper *keeper, int directory)
{
	int64_t until_ns = clock_now_ns() + PREDECESSOR_PATIENCE_NS;

	for (struct flock lock = {.l_type = F_WRLCK};
	     fcntl(directory, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK &&
	     goes_on(keeper) && clock_now_ns() < until_ns;
	     lock = (struct flock){.l_type = F_WRLCK})
		watch(keeper, PAUSE_LEAST_NS);
	fcntl(directory, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
}

static bool clean_up(struct keeper *keeper)
{
	int status;

	if (!keeper->of->steps[STEP_CLEANUP])
		return true;
	trial_take_signals(keeper->runner);
	status = trial_await(keeper->runner, start_step(keeper, STEP_CLEANUP, STDERR_FILENO),
			     terminate_signal_tree);
	return status == 0 || log_fail(false, "--cleanup failed with status %d after %s", status,
				       keeper->of->name);
}

static enum service_end keep(struct keeper *keeper, int ready)
{
	bool is_ready;

	if (keeper->of->steps[STEP_SERVICE] && goes_on(keeper))
		keeper->service = start_step(keeper, STEP_SERVICE, STDERR_FILENO);
	keeper->has_children = keeper->service > 0;
	is_ready = keeper->service >= 0 && (!keeper->of->steps[STEP_READY] || await_ready(keeper));
	if (is_ready)
		(void)!write(ready, "", 1);
	close(ready);
	while (is_ready && !keeper->must_end)
		watch(keeper, 3600 * SECOND);
	if (keeper->service_status != 0)
		log_line("the service of %s ended with status %d before %s", keeper->of->name,
			 keeper->service_status, is_ready ? "its trial did" : "it was ready");
	leftovers_end(NULL, NULL);
	if (!clean_up(keeper) && is_ready && keeper->service_status == 0)
		return SERVICE_NOT_CLEANED;
	return is_ready && keeper->service_status == 0 ? SERVICE_ENDED : SERVICE_FAILED;
}

/* In a process group of its own, it outlives a SIGKILL that is sent to lockstep's. */
static void __attribute__((noreturn))
become_keeper(struct trial_runner *runner, const struct planned_trial *trial, pid_t parent,
	      int ready)
{
	struct keeper keeper = {runner, .of = trial->of};
	int directory = openat(runner->lock, ".", O_DIRECTORY | O_CLOEXEC);
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setpgid(0, 0);
	prctl(PR_SET_NAME, "lstep-service");
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, END_SIGNAL);
	keeper.must_end = getppid() != parent;
	trial_enter_child(runner, trial);
	succeed_predecessor(&keeper, directory);
	_exit((int)keep(&keeper, ready));
}

struct service service_start(struct trial_runner *runner, const struct planned_trial *trial)
{
	char *const *steps = trial->of->steps, byte;
	struct service service = {-1, false};
	pid_t parent = getpid();
	int ends[2];

	if (!steps[STEP_SERVICE] && !steps[STEP_READY] && !steps[STEP_CLEANUP])
		return (struct service){0, true};
	if (pipe2(ends, O_CLOEXEC) < 0) {
		log_line("can't start the service: %s", strerror(errno));
		return service;
	}
	service.keeper = trial_fork(runner);
	if (service.keeper == 0)
		become_keeper(runner, trial, parent, ends[1]);
	close(ends[1]);
	while (!runner->ended_by && poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 20) <= 0)
		trial_take_signals(runner);
	service.is_ready = !runner->ended_by && read(ends[0], &byte, 1) == 1;
	close(ends[0]);
	return service;
}

enum service_end service_end(struct trial_runner *runner, const struct service *service)
{
	int status;

	if (service->keeper <= 0)
		return service->keeper == 0 ? SERVICE_ENDED : SERVICE_FAILED;
	kill(service->keeper, END_SIGNAL);
	status = trial_await(runner, service->keeper, trial_signal_alone);
	if (status > SERVICE_FAILED && !runner->ended_by)
		log_line("the process that keeps the service ended with status %d", status);
	return status > SERVICE_FAILED ? SERVICE_FAILED : (enum service_end)status;
}
