#include "control/collector/collectors.h"

#include <errno.h>
#include <libgen.h>
#include <linux/magic.h>
#include <malloc.h>
#include <string.h>
#include <sys/random.h>
#include <sys/vfs.h>

#include "base/cgroup.h"
#include "base/log.h"
#include "base/memory.h"
#include "control/collector/launch.h"
#include "control/guardian/guardian.h"
#include "control/guardian/release_all.h"

static void make_id(char *id)
{
	unsigned char bytes[16] = {0};

	(void)!getrandom(bytes, sizeof(bytes), 0);
	for (size_t i = 0; i < sizeof(bytes); i++)
		sprintf(id + 2 * i, "%02x", bytes[i]);
}

bool collectors_need_observer(const struct collectors *collectors)
{
	for (int i = 0; i < collectors->count; i++)
		if (!collectors->at[i].spec->source)
			return true;
	return false;
}

static int open_observer(struct collectors *collectors, bool has_workload)
{
	const struct control_options *options = collectors->options;
	enum observe_method method =
		options->pin ? OBSERVE_EBPF : (enum observe_method)options->observe;
	AUTO_STRINGS struct strings names = {0};
	AUTO_BUFFER struct buffer why = {0};
	int error;

	/* Loading eBPF takes long, and lockstep needs no help to time its own readings. */
	if (method == OBSERVE_AUTO && options->hook == HOOK_AUTO)
		method = !collectors_need_observer(collectors) ? OBSERVE_INOTIFY
			 : has_workload                        ? OBSERVE_GENTLY
							       : OBSERVE_AUTO;
	for (int i = 0; i < collectors->count; i++)
		strings_add(&names, collectors->at[i].spec->name);
	error = observer_open(method, (enum hook)options->hook, &names, &why,
			      &collectors->observer);
	if (error < 0)
		return log_fail(error, "%s; %s", why.data,
				geteuid() != 0 ? "run lockstep with sudo, or use --observe inotify"
					       : "lockstep check shows what this machine allows");
	/* libbpf has read and freed the kernel's BTF: megabytes for each hook that it tried. */
	if (method != OBSERVE_INOTIFY)
		malloc_trim(0);
	if (why.size > 0)
		log_line("%s, so timestamps come from inotify", why.data);
	return 0;
}

static int make_copies(struct collectors *collectors)
{
	AUTO_FREE char *told = NULL;
	unsigned kinds = 0;

	for (int i = 0; i < collectors->count; i++)
		if (collectors->at[i].spec->share != SHARE_NEVER)
			kinds |= collectors->at[i].spec->shared_files;
	share_open(&collectors->share, kinds);
	for (int i = 0; i < collectors->count; i++) {
		const struct collector_spec *spec = collectors->at[i].spec;
		AUTO_BUFFER struct buffer why = {0};

		if (spec->share == SHARE_NEVER)
			continue;
		collectors->at[i].copies =
			spec->source ? copies_new_in_memory(&collectors->share, spec->shared_files)
				     : copies_new(&collectors->share, spec->shared_files,
						  &spec->mount_needs, &why);
		if (collectors->at[i].copies || (told && strcmp(told, buffer_text(&why)) == 0))
			continue;
		if (spec->share == SHARE_ALWAYS)
			return log_fail(-EPERM, "%s can't share a reading: %s; use --share auto",
					spec->name, why.data);
		if (spec->mount_needs.sees_all && geteuid() == 0)
			log_line("%s, so %s takes its own reading", why.data, spec->name);
		else
			log_line("%s, so each tool takes its own reading", why.data);
		free(told);
		told = buffer_take(&why);
	}
	return 0;
}

static int plan_pins(struct collectors *collectors)
{
	const char *directory = collectors->options->pin;
	AUTO_FREE char *copy = xstrdup(directory);
	bool exists = access(directory, F_OK) == 0;
	AUTO_FREE char *real = realpath(exists ? directory : dirname(copy), NULL);
	AUTO_FREE char *name = xstrdup(directory);
	AUTO_FREE char *path = NULL;
	AUTO_STRINGS struct strings pins = {0};
	struct statfs system;

	if (!real || statfs(real, &system) < 0 || system.f_type != BPF_FS_MAGIC)
		return log_fail(-EINVAL,
				"--pin: %s is not on a BPF file system; mount one with: mount -t "
				"bpf bpf /sys/fs/bpf",
				directory);
	path = exists ? xstrdup(real) : xasprintf("%s/%s", real, basename(name));
	observer_pin_paths(path, &pins);
	for (size_t i = 0; i < pins.count; i++)
		if (access(pins.items[i], F_OK) == 0)
			return log_fail(-EEXIST,
					"--pin: %s exists; give each run a directory of its own",
					pins.items[i]);
	strings_extend(&collectors->held.pins, &pins);
	if (!exists)
		strings_add(&collectors->held.pins, path);
	return 0;
}

static void warn_of_systemd(const struct collectors *collectors)
{
	int version;
	AUTO_FREE char *own =
		collectors->options->hold == HOLD_FREEZER ? cgroup_of(getpid(), &version) : NULL;

	if (own && version == 2 && cgroup_is_systemds(own))
		log_line("systemd has not delegated this cgroup, and may disturb the freezer; "
			 "start lockstep with systemd-run --scope -p Delegate=yes");
}

int collectors_open(struct collectors *collectors, const struct control_options *options,
		    struct collector_spec *specs, int count, bool has_workload)
{
	int error = 0;

	*collectors = (struct collectors){
		.options = options,
		.at = xcalloc((size_t)count, sizeof(struct collector)),
		.count = count,
		.held = {.owner = identity_of(getpid()),
			 .collectors = xcalloc((size_t)count, sizeof(struct held_collector)),
			 .count = (size_t)count},
		.guardian = -1,
		.run_directory = -1,
		.open_files = proc_raise_file_limit(),
	};
	make_id(collectors->held.id);
	make_id(collectors->run_id);
	for (int i = 0; i < count; i++)
		collector_init(&collectors->at[i], &specs[i], i, &collectors->held.collectors[i]);
	for (int i = 0; i < count && error == 0; i++)
		error = collector_open(&collectors->at[i], (enum hold_method)options->hold,
				       !options->no_realtime);
	if (error == 0 && options->pin)
		error = plan_pins(collectors);
	if (error == 0)
		error = open_observer(collectors, has_workload);
	if (error == 0)
		error = make_copies(collectors);
	for (int i = 0; i < count && error == 0; i++)
		error = collector_observe(&collectors->at[i], collectors->observer);
	if (error == 0)
		warn_of_systemd(collectors);
	return error;
}

static bool guardian_keeps(const void *context, int fd)
{
	const struct collectors *collectors = context;

	for (const struct collector *each = collectors->at;
	     each < collectors->at + collectors->count; each++)
		if (fd == each->channels.writers[STREAM_SAMPLES] ||
		    fd == each->channels.writers[STREAM_MESSAGES] || fd == each->first.launch_fd ||
		    (each->spec->fallback && fd == each->fallback.launch_fd) ||
		    copies_need_fd(each->copies, fd))
			return true;
	return false;
}

static void after_interrupt(void *context, int index, bool fallback, int fd, int64_t until_ns)
{
	const struct collector *collector = &((struct collectors *)context)->at[index];
	const struct drive_ops *ops = fallback ? collector->fallback.ops : collector->first.ops;

	if (ops->after_interrupt)
		ops->after_interrupt(fd, until_ns);
}

static int start_guardian(struct collectors *collectors)
{
	struct guardian_setup setup = {
		.held = &collectors->held,

		.realtime = !collectors->options->no_realtime,
		.context = collectors,
		.keeps_fd = guardian_keeps,
		.launch = launch_collector,
		.after_interrupt = after_interrupt,
	};

	collectors->guardian = guardian_start(&setup);
	if (collectors->guardian < 0)
		return log_fail(collectors->guardian, "can't start the guardian: %s",
				strerror(-collectors->guardian));
	return 0;
}

static void remove_record(struct collectors *collectors)
{
	if (collectors->run_directory >= 0)
		unlinkat(collectors->run_directory, HELD_RECORD_FILE, 0);
	collectors->run_directory = -1;
}

bool collectors_are_at_rest(const struct collectors *collectors)
{
	for (int i = 0; i < collectors->count; i++)
		if (collectors->at[i].fetcher ? !fetcher_is_idle(collectors->at[i].fetcher)
					      : !collectors->at[i].spec->is_capture)
			return false;
	return true;
}

void collectors_leave_run(struct collectors *collectors)
{
	release_cgroups_and_pins(&collectors->held);
	remove_record(collectors);
}

void collectors_serve_next(struct collectors *collectors, int run_directory)
{
	make_id(collectors->run_id);
	collectors->run_directory = run_directory;
	collectors_save(collectors);
}

int collectors_guard(struct collectors *collectors, int run_directory, const char *run_path)
{
	int error;

	collectors->run_directory = run_directory;
	collectors->run_path = run_path;
	error = start_guardian(collectors);
	if (error < 0)
		return error;
	collectors_save(collectors);
	for (int i = 0; i < collectors->count && error == 0; i++)
		if (collectors->at[i].first.ops->create)
			error = collectors->at[i].first.ops->create(&collectors->at[i].first);
	if (error < 0 || !collectors->options->pin)
		return error;
	mkdir(collectors->options->pin, 0700);
	error = observer_pin(collectors->observer, collectors->options->pin);
	return error < 0 ? log_fail(error, "can't pin the maps in %s: %s", collectors->options->pin,
				    strerror(-error))
			 : 0;
}

void collectors_note_launch(struct collectors *collectors, int index, pid_t pid)
{
	struct proc_stat stat;

	/* The message may be old, and the pid reused by now. */
	if (proc_stat(pid, &stat) == 0 && stat.parent == collectors->held.guardian.pid)
		collectors->at[index].held->process = (struct identity){pid, stat.started};
}

void collectors_save(const struct collectors *collectors)
{
	if (collectors->run_directory >= 0)
		held_record_save(&collectors->held, collectors->run_directory);
}

int collectors_start_threads(struct collectors *collectors)
{
	for (struct collector *each = collectors->at; each < collectors->at + collectors->count;
	     each++) {
		int error = each->fetcher ? fetcher_start(each->fetcher, each->copies) : 0;

		if (error < 0)
			return log_fail(error, "can't start a thread for %s: %s", each->spec->name,
					strerror(-error));
	}
	return 0;
}

bool collectors_have_stuck_thread(const struct collectors *collectors)
{
	for (int i = 0; i < collectors->count; i++)
		if (fetcher_thread(collectors->at[i].fetcher))
			return true;
	return false;
}

void collectors_end(struct collectors *collectors)
{
	for (int i = 0; i < collectors->count; i++)
		fetcher_stop(collectors->at[i].fetcher);
	if (collectors->guardian < 0)
		return;
	guardian_finish(take_fd(&collectors->guardian), &collectors->held);
	remove_record(collectors);
}

void collectors_close(struct collectors *collectors)
{
	for (int i = 0; i < collectors->count; i++)
		collector_close(&collectors->at[i]);
	observer_close(collectors->observer);
	share_close(&collectors->share);
	held_record_free(&collectors->held);
	free(collectors->at);
	setrlimit(RLIMIT_NOFILE, &collectors->open_files);
}
