/* The observer that takes its timestamps in the kernel, with bpf/lockstep.bpf.c. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "control/observe/backend.h"
#include "control/observe/backup.h"
#include "control/observe/counter_names.h"
#include "control/observe/libbpf.h"
#include "lockstep.h"
#include "lockstep.skel.h"

#define RECORDS_A_DRAIN 16384
#define CLOCK_COMPARISONS 8

static const char *const pinned_maps[] = {"lockstep_stats", "lockstep_files", "lockstep_writes"};

struct state {
	struct lockstep_bpf *skeleton;
	struct ring_buffer *ring;
	struct lockstep_stats *stats; /* the kernel's own array, mapped */
	size_t count;
	__u64 *drops_taken;
	pid_t *followed;     /* by collector */
	int counter_watches; /* an inotify that nobody reads, or -1 */
	struct backup *backup;
	observer_visit *visit;
	void *context;
	int budget;
};

#define PROGRAM(hook, name)                                       \
	{                                                         \
		hook, skeleton->progs.name, &skeleton->links.name \
	}
/* A tracepoint runs its programs in the order of attaching, and fentry in reverse. */
#define TRACEPOINT(hook, name) PROGRAM(hook, name), PROGRAM(hook, name##_spare)
#define FENTRY(name) PROGRAM(HOOK_FENTRY, name##_spare), PROGRAM(HOOK_FENTRY, name)

static int load_and_attach(struct lockstep_bpf *skeleton, enum hook hook)
{
	const struct {
		enum hook hook;
		struct bpf_program *program;
		struct bpf_link **link;
	} programs[] = {
		FENTRY(lockstep_fentry),
		FENTRY(lockstep_fentryv),
		FENTRY(lockstep_fentryn),
		FENTRY(lockstep_fread),
		FENTRY(lockstep_freadv),
		PROGRAM(HOOK_KPROBE, lockstep_kprobe),
		PROGRAM(HOOK_KPROBE, lockstep_kprobev),
		PROGRAM(HOOK_KPROBE, lockstep_kproben),
		PROGRAM(HOOK_KPROBE, lockstep_kread),
		PROGRAM(HOOK_KPROBE, lockstep_kreadv),
		TRACEPOINT(HOOK_FSNOTIFY, lockstep_notify),
		TRACEPOINT(HOOK_SYSCALL, lockstep_syscall),
	};
	int error;

	for (size_t i = 0; i < COUNT_OF(programs); i++)
		bpf_program__set_autoload(programs[i].program, programs[i].hook == hook);
	bpf_program__set_autoload(skeleton->progs.lockstep_spot, hook == HOOK_FSNOTIFY);
	error = lockstep_bpf__load(skeleton);
	for (size_t i = 0; i < COUNT_OF(programs) && error == 0; i++) {
		if (programs[i].hook != hook)
			continue;
		*programs[i].link = bpf_program__attach(programs[i].program);
		error = *programs[i].link ? 0 : -errno;
	}
	/* For a moment, a spare was attached alone. */
	if (error == 0)
		skeleton->bss->stood_in_ns = 0;
	return error;
}

/* A kernel may load a program and still refuse to attach it, so only attaching is a real test. */
static int attach(struct state *state, enum hook hook)
{
	struct lockstep_bpf *skeleton = lockstep_bpf__open();
	int error;

	if (!skeleton)
		return -errno;
	bpf_map__set_max_entries(skeleton->maps.lockstep_stats, (__u32)state->count);
	error = load_and_attach(skeleton, hook);
	if (error < 0)
		lockstep_bpf__destroy(skeleton);
	else
		state->skeleton = skeleton;
	return error;
}

static int attach_best(struct observer *observer, enum observe_method method, enum hook wanted)
{
	int error = -EPERM;

	for (const enum hook *hook = hooks_best_first(); *hook != HOOK_AUTO && error < 0; hook++) {
		if (wanted == HOOK_AUTO ? method != OBSERVE_GENTLY || *hook != HOOK_SYSCALL
					: wanted == *hook) {
			error = attach(observer->state, *hook);
			observer->hook = *hook;
		}
	}
	return error;
}

static bool may_use_bpf(void)
{
	AUTO_CLOSE int map = bpf_map_create(BPF_MAP_TYPE_LRU_HASH, NULL, 4, 4, 1, NULL);

	return map != -EPERM;
}

static void explain(enum observe_method method, enum hook hook, int error, struct buffer *why)
{
	if (!may_use_bpf())
		buffer_add_text(why, "eBPF needs root");
	else if (access("/sys/kernel/btf/vmlinux", R_OK) < 0)
		buffer_add_text(why, "the kernel has no BTF");
	else if (method == OBSERVE_GENTLY)
		return;
	else if (hook == HOOK_AUTO)
		buffer_printf(why, "no eBPF hook attaches (%s)", strerror(-error));
	else if (error == -EPERM || error == -EACCES)
		buffer_printf(why, "the kernel refuses the %s hook", hook_name(hook));
	else
		buffer_printf(why, "the kernel has no %s hook that attaches", hook_name(hook));
}

static void take_write(struct observer *observer, const struct lockstep_write *write, size_t size)
{
	const struct state *state = observer->state;
	struct observation seen = {OBSERVED_WRITE, (int)write->collector, (int64_t)write->time_ns,
				   .pid = write->pid, .size = write->size};

	if (size >= sizeof(struct lockstep_named_write)) {
		const struct target *target = target_find(
			observer, write->watch, ((const struct lockstep_named_write *)write)->name);

		if (!target)
			return;
		seen.collector = target->collector;
		state->stats[seen.collector].last_ns = write->time_ns;
		__atomic_fetch_add(&state->stats[seen.collector].writes, 1, __ATOMIC_RELAXED);
	}
	state->visit(state->context, &seen);
}

static int receive(void *context, void *record, size_t size)
{
	struct observer *observer = context;
	struct state *state = observer->state;
	const struct lockstep_read *read = record;
	const struct lockstep_sleep *sleep = record;

	if (size == sizeof(*read))
		state->visit(state->context,
			     &(struct observation){
				     OBSERVED_READ, (int)read->collector, (int64_t)read->time_ns,
				     .file = read->source & COUNTERS_ALL,
				     .is_copy = read->source & LOCKSTEP_COPY,
				     .by_spot_check = read->source & LOCKSTEP_SPOT_CHECK,
				     .is_merged = read->source & LOCKSTEP_MERGED});
	else if (size == sizeof(*sleep))
		state->visit(state->context,
			     &(struct observation){OBSERVED_SLEEP, (int)sleep->collector,
						   (int64_t)sleep->time_ns,
						   .until_ns = sleep->until_ns});
	else
		take_write(observer, record, size);
	return --state->budget > 0 ? 0 : -EAGAIN;
}

/* Returns whether the ring is empty. */
static bool consume(const struct state *state)
{
	return state->budget > 0 && ring_buffer__consume(state->ring) != -EAGAIN;
}

/* What eBPF saw came first, and a write in a directory is counted only as it is taken. */
static void take_heard(void *context, const struct observation *heard)
{
	const struct state *state = context;

	if (consume(state) && backup_is_news(state->backup, heard))
		state->visit(state->context, heard);
}

static int64_t drain_backup(struct observer *observer, int64_t stood_in_ns)
{
	struct state *state = observer->state;

	if (!observer->has_backup) {
		observer->has_backup = true;
		backup_begin(state->backup, observer->inotify);
		observer_wake_on(observer, observer->inotify);
	}
	state->visit(state->context,
		     &(struct observation){OBSERVED_BLINDNESS, .time_ns = stood_in_ns});
	return inotify_drain(observer, take_heard, state);
}

static int64_t drain(struct observer *observer, observer_visit *visit, void *context)
{
	struct state *state = observer->state;
	int64_t stood_in_ns = (int64_t)state->skeleton->bss->stood_in_ns, again_ns;

	state->visit = visit;
	state->context = context;
	state->budget = RECORDS_A_DRAIN;
	again_ns = stood_in_ns ? drain_backup(observer, stood_in_ns) : NEVER;
	return consume(state) ? again_ns : 0;
}

static void mute(struct observer *observer, bool muted)
{
	const struct state *state = observer->state;

	__atomic_store_n(&state->skeleton->bss->muted, muted, __ATOMIC_SEQ_CST);
}

static int64_t take_drops(struct observer *observer, int collector)
{
	struct state *state = observer->state;
	__u64 before = state->drops_taken[collector];

	state->drops_taken[collector] =
		__atomic_load_n(&state->stats[collector].drops, __ATOMIC_RELAXED);
	return (int64_t)(state->drops_taken[collector] - before);
}

/* This also tells the program which pid namespace lockstep is in. */
static int locate(const struct state *state, int fd)
{
	state->skeleton->bss->locate_fd = (__u32)fd;
	return ebpf_run(state->skeleton->progs.lockstep_locate);
}

/*
 * In a time namespace, the kernel's time does not fall between two of ours. The closest pair of
 * readings gives the best offset.
 */
static int compare_clocks(const struct state *state)
{
	int64_t closest_ns = NEVER;

	for (int i = 0; i < CLOCK_COMPARISONS; i++) {
		int64_t before_ns = clock_now_ns();
		int error = locate(state, STDIN_FILENO);
		int64_t apart_ns = clock_now_ns() - before_ns;
		int64_t into_ns = (int64_t)state->skeleton->bss->locate_ns - before_ns;

		if (error < 0)
			return error;
		if (apart_ns < closest_ns)
			state->skeleton->bss->clock_offset_ns =
				into_ns >= 0 && into_ns <= apart_ns ? 0 : apart_ns / 2 - into_ns;
		closest_ns = min64(closest_ns, apart_ns);
	}
	return 0;
}

static int identify(const struct state *state, const struct target *target,
		    struct lockstep_inode *key)
{
	int error = locate(state, target->fd);

	*key = (struct lockstep_inode){state->skeleton->bss->locate_address,
				       target->has_copies ? LOCKSTEP_COPIES
				       : target->pattern  ? LOCKSTEP_DIRECTORY
							  : LOCKSTEP_FILE};
	return error < 0 ? error : key->address ? 0 : -EFAULT;
}

static int add(struct observer *observer, const struct target *target, int watch)
{
	const struct state *state = observer->state;
	struct lockstep_target value = {.collector = (__u32)target->collector, .watch = watch};
	struct lockstep_inode key;
	struct stat status;
	int error = identify(state, target, &key);

	if (error < 0)
		return error;
	if (fstat(target->fd, &status) == 0)
		value.inode = status.st_ino;
	return bpf_map_update_elem(bpf_map__fd(state->skeleton->maps.lockstep_files), &key, &value,
				   BPF_ANY);
}

static void remove_target(struct observer *observer, const struct target *target)
{
	const struct state *state = observer->state;
	struct lockstep_inode key;

	if (identify(state, target, &key) == 0)
		bpf_map_delete_elem(bpf_map__fd(state->skeleton->maps.lockstep_files), &key);
}

static void follow(struct observer *observer, int collector, pid_t pid, bool with_children,
		   bool wakes_on_read)
{
	const struct state *state = observer->state;
	struct lockstep_tree tree = {(__u32)collector, with_children, wakes_on_read};
	int map = bpf_map__fd(state->skeleton->maps.lockstep_trees);

	if (pid == state->followed[collector])
		return;
	if (state->followed[collector])
		bpf_map_delete_elem(map, &state->followed[collector]);
	state->followed[collector] = pid;
	if (pid)
		bpf_map_update_elem(map, &pid, &tree, BPF_ANY);
}

static int see_reads(struct observer *observer)
{
	struct state *state = observer->state;
	bool needs_watches = observer->hook == HOOK_FSNOTIFY;
	int error = counter_names_store(bpf_map__fd(state->skeleton->maps.lockstep_names));

	if (error < 0)
		return error;
	if (needs_watches) {
		state->counter_watches = inotify_init1(IN_CLOEXEC);
		if (state->counter_watches < 0)
			return -errno;
		counter_names_watch(state->counter_watches);
	}
	observer->visible_files = needs_watches ? COUNTERS_WATCHED : COUNTERS_ALL;
	observer->extra = extra_hooks_new((struct bpf_program *[EXTRA_HOOKS]){
		[EXTRA_READS] = needs_watches ? state->skeleton->progs.lockstep_spot : NULL,
		[EXTRA_SLEEPS] = state->skeleton->progs.lockstep_sleep,
	});
	return 0;
}

static void close_ebpf(struct observer *observer)
{
	struct state *state = observer->state;

	extra_hooks_free(observer->extra);
	backup_free(state->backup);
	close_fd(&state->counter_watches);
	if (state->stats != MAP_FAILED)
		munmap(state->stats, state->count * sizeof(*state->stats));
	ring_buffer__free(state->ring);
	if (state->skeleton) {
		ebpf_detach_spare(&state->skeleton->links.lockstep_notify_spare);
		ebpf_detach_spare(&state->skeleton->links.lockstep_syscall_spare);
	}
	lockstep_bpf__destroy(state->skeleton);
	free(state->drops_taken);
	free(state->followed);
	free(state);
}

static int map_buffers(struct observer *observer, const struct strings *names)
{
	struct state *state = observer->state;

	observer->ready_fd = bpf_map__fd(state->skeleton->maps.lockstep_writes);
	state->ring = ring_buffer__new(observer->ready_fd, receive, observer, NULL);
	if (state->ring)
		state->stats =
			mmap(NULL, state->count * sizeof(*state->stats), PROT_READ | PROT_WRITE,
			     MAP_SHARED, bpf_map__fd(state->skeleton->maps.lockstep_stats), 0);
	if (state->stats == MAP_FAILED)
		return -errno;
	for (size_t i = 0; i < state->count; i++)
		snprintf(state->stats[i].name, LOCKSTEP_NAME_SIZE, "%s", names->items[i]);
	state->backup = backup_new(state->stats, state->count);
	return 0;
}

int ebpf_open(struct observer *observer, enum observe_method method, enum hook hook,
	      const struct strings *names, struct buffer *why)
{
	static const struct backend backend = {"ebpf", close_ebpf, add,  remove_target,
					       drain,  take_drops, mute, follow};
	struct state *state = xcalloc(1, sizeof(*state));
	int error;

	state->count = names->count;
	state->drops_taken = xcalloc(names->count, sizeof(__u64));
	state->followed = xcalloc(names->count, sizeof(pid_t));
	state->stats = MAP_FAILED;
	state->counter_watches = -1;
	observer->state = state;
	ebpf_quieten();
	/* libbpf lifts RLIMIT_MEMLOCK itself on the kernels that charge maps to it. */
	error = attach_best(observer, method, hook);
	if (error == 0)
		error = map_buffers(observer, names);
	if (error == 0)
		error = compare_clocks(state);
	if (error == 0)
		error = see_reads(observer);
	if (error < 0) {
		explain(method, hook, error, why);
		close_ebpf(observer);
		observer->hook = HOOK_AUTO;
		return error;
	}
	observer->backend = &backend;
	return 0;
}

void observer_pin_paths(const char *directory, struct strings *paths)
{
	for (size_t i = 0; i < COUNT_OF(pinned_maps); i++)
		strings_adopt(paths, xasprintf("%s/%s", directory, pinned_maps[i]));
}

int observer_pin(struct observer *observer, const char *directory)
{
	const struct state *state = observer->state;
	AUTO_STRINGS struct strings paths = {0};
	int error = 0;

	if (observer->hook == HOOK_AUTO)
		return -ENOTSUP;
	observer_pin_paths(directory, &paths);
	for (size_t i = 0; i < COUNT_OF(pinned_maps) && error == 0; i++)
		error = bpf_obj_pin(
			bpf_object__find_map_fd_by_name(state->skeleton->obj, pinned_maps[i]),
			paths.items[i]);
	return error;
}
