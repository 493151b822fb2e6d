#include "run/crew.h"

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

static void make_id(char *id)
{
	unsigned char bytes[16] = {0};

	(void)!getrandom(bytes, sizeof(bytes), 0);
	for (size_t i = 0; i < sizeof(bytes); i++)
		sprintf(id + 2 * i, "%02x", bytes[i]);
}

static int open_observer(struct crew *crew)
{
	const struct config *config = crew->config;
	enum observe_method method =
		config->pin ? OBSERVE_EBPF : (enum observe_method)config->observe;
	AUTO_STRINGS struct strings names = {0};
	AUTO_BUFFER struct buffer why = {0};
	int error;

	for (int i = 0; i < crew->count; i++)
		strings_add(&names, crew->hands[i].spec->name);
	error = observer_open(method, (enum hook)config->hook, &names, &why, &crew->observer);
	if (error < 0)
		return log_fail(error, "%s; %s", why.data,
				geteuid() != 0 ? "run lockstep with sudo, or use --observe inotify"
					       : "lockstep check shows what this machine allows");
	/* libbpf has read and freed the kernel's BTF, some megabytes for each hook that it tried.
	 */
	malloc_trim(0);
	if (why.size > 0)
		log_line("%s, so timestamps come from inotify", why.data);
	return 0;
}

static int observe(struct crew *crew, struct hand *hand)
{
	int index = (int)(hand - crew->hands);
	int fd = hand->spec->pid ? hand->attachment.output : hand->channels.writers[STREAM_SAMPLES];
	int handle;

	if (hand->spec->watch.count > 0)
		return watch_open(&hand->spec->watch, crew->observer, index, &hand->watch);
	handle = observer_add(crew->observer, index, fd, NULL);
	if (handle < 0)
		return log_fail(handle, "can't observe %s: %s", hand->spec->name,
				handle == -EBUSY ? "it writes where another collector does"
						 : strerror(-handle));
	return 0;
}

static int plan_holding(const struct crew *crew, const struct collector_spec *spec,
			struct held_collector *holding)
{
	holding->attached = spec->pid != 0;
	holding->leader_only = spec->leader_only;
	holding->never_stopped = crew->config->hold == HOLD_NONE ||
				 spec->first.drive != DRIVE_HOLD ||
				 (crew->config->hold == HOLD_FREEZER && !spec->leader_only);
	holding->never_boosted = crew->config->no_realtime || (crew->config->hold == HOLD_NONE &&
							       spec->first.drive == DRIVE_HOLD);
	if (spec->pid)
		holding->process = identity_of(spec->pid);
	if (crew->config->hold != HOLD_FREEZER || spec->first.drive != DRIVE_HOLD)
		return 0;
	if (spec->leader_only) {
		log_line("%s is held by signals, since a freezer would hold its children too",
			 spec->name);
		return 0;
	}
	holding->cgroup = freezer_path(spec->pid ? spec->pid : getpid(), spec->name);
	return holding->cgroup ? 0 : -EPERM;
}

static int plan_pins(struct crew *crew)
{
	const char *directory = crew->config->pin;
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
	strings_extend(&crew->held.pins, &pins);
	if (!exists)
		strings_add(&crew->held.pins, path);
	return 0;
}

static void warn_of_systemd(const struct crew *crew)
{
	int version;
	AUTO_FREE char *own =
		crew->config->hold == HOLD_FREEZER ? cgroup_of(getpid(), &version) : NULL;

	if (own && version == 2 && cgroup_is_systemds(own))
		log_line("systemd has not delegated this cgroup, and may disturb the freezer; "
			 "start lockstep "
			 "with systemd-run --scope -p Delegate=yes");
}

int crew_open(struct crew *crew, const struct config *config, struct collector_specs *specs)
{
	int error = 0;

	*crew = (struct crew){
		.config = config, .count = specs->count, .guardian = -1, .run_directory = -1};
	getrlimit(RLIMIT_NOFILE, &crew->open_files);
	setrlimit(RLIMIT_NOFILE,
		  &(struct rlimit){crew->open_files.rlim_max, crew->open_files.rlim_max});
	crew->hands = xcalloc((size_t)specs->count, sizeof(struct hand));
	crew->held.collectors = xcalloc((size_t)specs->count, sizeof(struct held_collector));
	crew->held.count = (size_t)specs->count;
	crew->held.owner = identity_of(getpid());
	make_id(crew->held.id);
	for (int i = 0; i < crew->count; i++)
		crew->hands[i] =
			(struct hand){&specs->at[i], CHANNELS_NONE, {-1, -1}, NULL, {-1, 0}};

	for (int i = 0; i < crew->count && error == 0; i++) {
		if (specs->at[i].pid)
			error = attach_open(&crew->hands[i].attachment, &specs->at[i]);
		if (error == 0)
			error = plan_holding(crew, &specs->at[i], &crew->held.collectors[i]);
	}
	if (error == 0 && config->pin)
		error = plan_pins(crew);
	if (error == 0)
		error = open_observer(crew);
	for (struct hand *hand = crew->hands; hand < crew->hands + crew->count && error == 0;
	     hand++) {
		error = channels_open(&hand->channels, hand->spec);
		if (error == 0)
			error = observe(crew, hand);
	}
	if (error == 0)
		warn_of_systemd(crew);
	return error;
}

static bool guardian_keeps(const void *context, int fd)
{
	const struct crew *crew = context;

	for (const struct hand *hand = crew->hands; hand < crew->hands + crew->count; hand++)
		if (fd == hand->channels.writers[STREAM_SAMPLES] ||
		    fd == hand->channels.writers[STREAM_MESSAGES] || fd == hand->channels.starter)
			return true;
	return false;
}

static pid_t guardian_launches(void *context, int collector, bool fallback, int *listener)
{
	const struct crew *crew = context;
	const struct hand *hand = &crew->hands[collector];
	struct launch launch = {
		.spec = hand->spec,
		.invocation = fallback ? &hand->spec->fallback : &hand->spec->first,
		.channels = &hand->channels,
		.cgroup = crew->held.collectors[collector].cgroup,
		.run_id = crew->held.id,
		.run_path = crew->run_path,
		.open_files = crew->open_files,
	};

	return launch_collector(&launch, listener);
}

static int start_guardian(struct crew *crew)
{
	AUTO_FREE enum relaunch *relaunch = xcalloc((size_t)crew->count, sizeof(*relaunch));
	struct guardian_setup setup = {
		.held = &crew->held,
		.relaunch = relaunch,
		.realtime = !crew->config->no_realtime,
		.context = crew,
		.keeps_fd = guardian_keeps,
		.launch = guardian_launches,
	};

	for (int i = 0; i < crew->count; i++) {
		const struct collector_spec *spec = crew->hands[i].spec;

		relaunch[i] = spec->first.drive == DRIVE_POLL ? RELAUNCH_AT_ONCE
			      : spec->restart                 ? RELAUNCH_BACKING_OFF
							      : RELAUNCH_NEVER;
	}
	crew->guardian = guardian_start(&setup);
	if (crew->guardian < 0)
		return log_fail(crew->guardian, "can't start the guardian: %s",
				strerror(-crew->guardian));
	return 0;
}

static int make_cgroup(struct hand *hand, const char *path)
{
	struct process_tree tree = {.leader = hand->spec->pid};
	int error = freezer_create(&hand->freezer, path);

	return error < 0 || !hand->spec->pid ? error : freezer_adopt(path, &tree);
}

int crew_guard(struct crew *crew, int run_directory, const char *run_path)
{
	int error;

	crew->run_directory = run_directory;
	crew->run_path = run_path;
	error = start_guardian(crew);
	if (error < 0)
		return error;
	crew_save(crew);
	for (int i = 0; i < crew->count && error == 0; i++)
		if (crew->held.collectors[i].cgroup)
			error = make_cgroup(&crew->hands[i], crew->held.collectors[i].cgroup);
	if (error < 0 || !crew->config->pin)
		return error;
	mkdir(crew->config->pin, 0700);
	error = observer_pin(crew->observer, crew->config->pin);
	return error < 0 ? log_fail(error, "can't pin the maps in %s: %s", crew->config->pin,
				    strerror(-error))
			 : 0;
}

void crew_note_launch(struct crew *crew, int collector, pid_t pid)
{
	struct proc_stat stat;

	/* The news may be old, and the pid another's by now. */
	if (proc_stat(pid, &stat) == 0 && stat.parent == crew->held.guardian.pid)
		crew->held.collectors[collector].process = (struct identity){pid, stat.started};
}

void crew_save(const struct crew *crew)
{
	if (crew->run_directory >= 0)
		held_record_save(&crew->held, crew->run_directory);
}

void crew_dismiss(struct crew *crew)
{
	if (crew->guardian < 0)
		return;
	guardian_finish(take_fd(&crew->guardian), &crew->held);
	if (crew->run_directory >= 0)
		unlinkat(crew->run_directory, HELD_RECORD_FILE, 0);
}

void crew_close(struct crew *crew)
{
	for (struct hand *hand = crew->hands; hand < crew->hands + crew->count; hand++) {
		watch_close(hand->watch);
		channels_close(&hand->channels);
		attach_close(&hand->attachment);
		close_fd(&hand->freezer.fd);
	}
	observer_close(crew->observer);
	held_record_free(&crew->held);
	free(crew->hands);
}
