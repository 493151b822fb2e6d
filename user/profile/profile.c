#include "profile/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "event/notice.h"
#include "profile/naming.h"

/* A prime, so that it does not keep step with the workload's timers. */
#define RATE 997
/* With more CPUs the default is lower, so that all together give no more. */
#define ALL_RATE_MAX 16000
/* A process that lives this long is met while its files can still be opened through /proc. */
#define READ_NS (50 * MS)
#define SEND_NS SECOND
#define DEFERRED_BYTES_MAX (64 << 20)
#define SPARED_BYTES_MAX (64 << 20)
#define HELD_BYTES_MAX (64 << 20)
#define MODULES_BYTES_MAX (1 << 20)
/* Far enough below the million that a stack_writer can hold. */
#define NAMES_KEPT_MAX 100000
/* lockstep's fork, until it has become the workload. */
#define OWN_PREFIX "lstep-"

struct profile {
	struct profile_setup setup;
	int64_t period_ns;
	struct rings rings;
	struct stack_writer writer;
	struct code_files files;
	struct spaces spaces;
	struct naming naming;
	char *modules;  /* as they were when the kernel's names were read */
	bool has_asked; /* for the servers, in this reading of the rings */
	int64_t lost, sent_ns;
	pthread_t thread;
	bool has_begun, has_thread;
	int stop;
};

static void send_stacks(struct profile *profile)
{
	AUTO_BUFFER struct buffer data = {0};
	struct event event = stack_writer_take(&profile->writer, &data);

	event.stacks.lost = profile->lost;
	event.stacks.period_ns = profile->period_ns;
	event.stacks.has_kernel = profile->rings.has_kernel;
	event_send_now(profile->setup.output, event);
	profile->lost = 0;
}

static void add_sample(void *context, const struct stack_sample *sample)
{
	struct profile *profile = context;

	stack_writer_add(&profile->writer, sample);
	if (stack_writer_is_full(&profile->writer))
		send_stacks(profile);
}

static void end_space(void *context, struct space *space)
{
	struct profile *profile = context;

	naming_end_spared(&profile->naming, space);
	naming_release(&profile->naming, space);
}

static void take_server(void *context, pid_t pid)
{
	struct profile *profile = context;
	struct space *space = spaces_meet(&profile->spaces, pid);

	space->owner = OWNER_SERVER;
	profile->lost += space->strange_samples - naming_end_spared(&profile->naming, space);
	space->strange_samples = 0;
}

/* Once is enough for all the records that are older than this reading of the rings. */
static void ask_for_servers(struct profile *profile)
{
	if (!profile->has_asked)
		tasks_list_servers(profile->setup.tasks, take_server, profile);
	profile->has_asked = true;
}

static void spare(struct profile *profile, struct space *space, const struct ring_sample *sample)
{
	struct space *busiest = space;

	/* The longer a stranger has worked with no reply, the less likely it is a server. */
	if (profile->naming.spared_bytes > SPARED_BYTES_MAX) {
		NUMBER_TABLE_EACH (struct space, each, profile->spaces.all)
			busiest = each->spared.size > busiest->spared.size ? each : busiest;
		naming_end_spared(&profile->naming, busiest);
	}
	naming_spare(&profile->naming, space, sample);
	space->strange_samples++;
}

static void take_sample(struct profile *profile, const struct perf_event_header *record)
{
	struct ring_sample sample = ring_sample_of(record);
	struct space *space = sample.pid > 0 ? spaces_meet(&profile->spaces, sample.pid) : NULL;

	if (!space)
		return;
	if (space->owner == OWNER_OTHER)
		ask_for_servers(profile);
	if (space->ended_ns)
		space->ended_ns = sample.time_ns;
	if (space->owner == OWNER_OTHER && profile->setup.tasks && profile->setup.owned.workload)
		spare(profile, space, &sample);
	else if (owner_is_followed(space->owner) && !text_starts_with(space->name, OWN_PREFIX))
		naming_take(&profile->naming, space, &sample);
	while (profile->naming.deferred_bytes > DEFERRED_BYTES_MAX)
		naming_retry(&profile->naming);
}

static void take_record(void *context, const struct perf_event_header *record, int64_t time_ns)
{
	struct profile *profile = context;

	if (record->type == PERF_RECORD_SAMPLE) {
		take_sample(profile, record);
		return;
	}
	/* The kernel does not say how many samples it skipped while it throttled them. */
	profile->lost += record->type == PERF_RECORD_LOST ? ((const int64_t *)(record + 1))[1]
							  : record->type == PERF_RECORD_THROTTLE;
	spaces_take(&profile->spaces, record, time_ns);
}

static void read_rings(struct profile *profile)
{
	int64_t now_ns = clock_now_ns();
	bool is_due = now_ns - profile->sent_ns >= SEND_NS;

	profile->has_asked = false;
	rings_read(&profile->rings, take_record, profile);
	if (profile->naming.spared_bytes > 0)
		ask_for_servers(profile);
	/* The rings are read again before they fill, even if the helper is slow. */
	while (naming_retry(&profile->naming) && clock_now_ns() < now_ns + READ_NS)
		continue;
	if (profile->naming.held_bytes > (is_due && profile->setup.is_prompt ? 0 : HELD_BYTES_MAX))
		NUMBER_TABLE_EACH (struct space, space, profile->spaces.all)
			naming_release(&profile->naming, space);
	if (!is_due)
		return;
	spaces_sweep(&profile->spaces, now_ns - SEND_NS);
	if (profile->writer.samples > 0 || profile->lost > 0)
		send_stacks(profile);
	profile->sent_ns = now_ns;
}

static void *follow(void *context)
{
	struct profile *profile = context;
	size_t count = profile->rings.each.count + 1;
	AUTO_FREE struct pollfd *sources = xcalloc(count, sizeof(*sources));

	pthread_setname_np(pthread_self(), "profile");
	setpriority(PRIO_PROCESS, 0, PROFILE_NICE);
	sources[0] = (struct pollfd){.fd = profile->stop, .events = POLLIN};
	rings_watch(&profile->rings, sources + 1);
	while (poll(sources, count, profile->naming.deferred_bytes > 0 ? 0 : READ_NS / MS),
	       !sources[0].revents) {
		/* An event that follows a process hangs up when that has ended. */
		for (size_t i = 1; i < count; i++)
			sources[i].fd = sources[i].revents & POLLHUP ? -1 : sources[i].fd;
		read_rings(profile);
	}
	return NULL;
}

static void explain(int error, const struct rings *rings, struct buffer *note)
{
	char level[16] = "";

	file_read_small("/proc/sys/kernel/perf_event_paranoid", level, sizeof(level));
	if (error == -EACCES || error == -EPERM)
		buffer_add_text(note, "no stacks are sampled");
	else if (error < 0)
		buffer_printf(note, "no stacks are sampled: %s", strerror(-error));
	else if (!rings->has_all)
		buffer_printf(note, "only the command's own processes are sampled%s",
			      rings->has_kernel ? "" : ", and not their time in the kernel");
	if (error == -EACCES || error == -EPERM || (error == 0 && !rings->has_all))
		buffer_printf(note, ", since perf_event_paranoid is %s; use sudo",
			      text_trim(level));
}

static void clear_files(struct profile *profile)
{
	profile->files = (struct code_files){&profile->writer, .helper.socket = -1};
}

struct profile *profile_new(void)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	clear_files(profile);
	profile->stop = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return profile;
}

void profile_close_files(struct profile *profile)
{
	if (!profile)
		return;
	code_files_free(&profile->files);
	clear_files(profile);
}

pid_t profile_helper(const struct profile *profile)
{
	return profile ? profile->files.helper.pid : 0;
}

/* The names of one run serve the next, unless a module has come or gone, or they are too many. */
static void prepare_names(struct profile *profile)
{
	AUTO_BUFFER struct buffer modules = {0};

	file_read(AT_FDCWD, "/proc/modules", MODULES_BYTES_MAX, &modules);
	if (profile->naming.spaces && profile->writer.names.count < NAMES_KEPT_MAX &&
	    strcmp(buffer_text(&modules), profile->modules) == 0)
		return;
	free(profile->modules);
	profile->modules = xstrdup(buffer_text(&modules));
	profile_close_files(profile);
	naming_free(&profile->naming);
	stack_writer_free(&profile->writer);
	profile->writer = (struct stack_writer){0};
	profile->naming =
		(struct naming){&profile->spaces, &profile->writer, add_sample, .context = profile};
}

bool profile_prepare(struct profile *profile, const struct profile_setup *setup,
		     struct buffer *note)
{
	int error = 0;

	profile->setup = *setup;
	profile->period_ns = SECOND / (setup->rate ?: min64(RATE, ALL_RATE_MAX / get_nprocs() | 1));
	profile->has_begun = false;
	profile->spaces =
		(struct spaces){&profile->files, setup->owned, end_space, .context = profile};
	prepare_names(profile);
	if (profile->files.helper.pid <= 0)
		error = helper_start(&profile->files.helper);
	/* Rings that follow one workload are of no use for the next. */
	if (!profile->rings.has_all)
		rings_close(&profile->rings);
	if (error == 0 && profile->rings.each.count == 0)
		error = rings_open(&profile->rings, profile->period_ns, setup->owned.workload);
	explain(error, &profile->rings, note);
	if (error < 0) {
		profile_close_files(profile);
		return false;
	}
	tasks_keep_servers(setup->tasks);
	if (profile->rings.has_kernel && !profile->naming.kernel_names)
		naming_read_kernel(&profile->naming);
	return true;
}

int profile_begin(struct profile *profile)
{
	int error;

	if (!profile || profile->has_begun)
		return 0;
	profile->has_begun = true;
	profile->sent_ns = clock_now_ns();
	/* It may be gone before its first record is read. */
	if (profile->setup.owned.workload)
		spaces_meet(&profile->spaces, profile->setup.owned.workload);
	error = -pthread_create(&profile->thread, NULL, follow, profile);
	profile->has_thread = error == 0;
	rings_switch(&profile->rings, profile->has_thread);
	return error;
}

void profile_stop(struct profile *profile)
{
	if (profile)
		rings_switch(&profile->rings, false);
}

void profile_end(struct profile *profile)
{
	if (!profile || !profile->has_thread)
		return;
	eventfd_write(profile->stop, 1);
	pthread_join(profile->thread, NULL);
	eventfd_read(profile->stop, &(eventfd_t){0});
	profile->has_thread = false;
	read_rings(profile);
	spaces_free(&profile->spaces);
	profile->spaces = (struct spaces){0};
	send_stacks(profile);
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	rings_close(&profile->rings);
	spaces_free(&profile->spaces);
	naming_free(&profile->naming);
	code_files_free(&profile->files);
	stack_writer_free(&profile->writer);
	close_fd(&profile->stop);
	FREE_ALL(profile->modules, profile);
}
