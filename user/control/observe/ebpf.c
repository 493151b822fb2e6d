/* The observer that takes its timestamps in the kernel, with bpf/lockstep.bpf.c. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "control/observe/backend.h"
#include "lockstep.h"
#include "lockstep.skel.h"

#define WRITES_A_DRAIN 16384

static const char *const pinned_maps[] = {"lockstep_stats", "lockstep_files", "lockstep_writes"};

struct state {
	struct lockstep_bpf *skeleton;
	struct ring_buffer *ring;
	struct lockstep_stats *stats; /* the kernel's own array, mapped */
	size_t count;
	__u64 *drops_taken;
	observer_visit *visit;
	void *context;
	int budget;
};

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level != LIBBPF_DEBUG && getenv("LOCKSTEP_DEBUG_BPF")
		       ? vfprintf(stderr, format, arguments)
		       : 0;
}

static void choose_programs(struct lockstep_bpf *skeleton, enum hook hook)
{
	bpf_program__set_autoload(skeleton->progs.lockstep_fentry, hook == HOOK_FENTRY);
	bpf_program__set_autoload(skeleton->progs.lockstep_fentryv, hook == HOOK_FENTRY);
	bpf_program__set_autoload(skeleton->progs.lockstep_fentryn, hook == HOOK_FENTRY);
	bpf_program__set_autoload(skeleton->progs.lockstep_kprobe, hook == HOOK_KPROBE);
	bpf_program__set_autoload(skeleton->progs.lockstep_kprobev, hook == HOOK_KPROBE);
	bpf_program__set_autoload(skeleton->progs.lockstep_kproben, hook == HOOK_KPROBE);
	bpf_program__set_autoload(skeleton->progs.lockstep_notify, hook == HOOK_FSNOTIFY);
	bpf_program__set_autoload(skeleton->progs.lockstep_syscall, hook == HOOK_SYSCALL);
}

/* Kernels load programs that they will not attach, so only attaching tells. */
static int attach(struct state *state, enum hook hook)
{
	struct lockstep_bpf *skeleton = lockstep_bpf__open();
	int error;

	if (!skeleton)
		return -errno;
	choose_programs(skeleton, hook);
	bpf_map__set_max_entries(skeleton->maps.lockstep_stats, (__u32)state->count);
	error = lockstep_bpf__load(skeleton);
	if (error == 0)
		error = lockstep_bpf__attach(skeleton);
	if (error < 0)
		lockstep_bpf__destroy(skeleton);
	else
		state->skeleton = skeleton;
	return error;
}

static bool may_use_bpf(void)
{
	AUTO_CLOSE int map = bpf_map_create(BPF_MAP_TYPE_LRU_HASH, NULL, 4, 4, 1, NULL);

	return map != -EPERM;
}

static void explain(enum hook hook, int error, struct buffer *why)
{
	if (!may_use_bpf())
		buffer_add_text(why, "eBPF needs root");
	else if (access("/sys/kernel/btf/vmlinux", R_OK) < 0)
		buffer_add_text(why, "the kernel has no BTF");
	else if (hook == HOOK_AUTO)
		buffer_printf(why, "no eBPF hook attaches (%s)", strerror(-error));
	else if (error == -EPERM || error == -EACCES)
		buffer_printf(why, "the kernel refuses the %s hook", hook_name(hook));
	else
		buffer_printf(why, "the kernel has no %s hook that attaches", hook_name(hook));
}

static int receive(void *context, void *record, size_t size)
{
	struct observer *observer = context;
	struct state *state = observer->state;
	const struct lockstep_named_write *named = record;
	const struct lockstep_write *write = record;
	struct observed_write seen = {(int)write->collector, (int64_t)write->time_ns, write->pid,
				      write->size};

	if (size >= sizeof(*named)) {
		const struct target *target = target_find(observer, write->watch, named->name);

		if (!target)
			return --state->budget > 0 ? 0 : -EAGAIN;
		seen.collector = target->collector;
		state->stats[seen.collector].last_ns = write->time_ns;
		__atomic_fetch_add(&state->stats[seen.collector].writes, 1, __ATOMIC_RELAXED);
	}
	state->visit(state->context, &seen);
	return --state->budget > 0 ? 0 : -EAGAIN;
}

static int64_t drain(struct observer *observer, observer_visit *visit, void *context)
{
	struct state *state = observer->state;

	state->visit = visit;
	state->context = context;
	state->budget = WRITES_A_DRAIN;
	return ring_buffer__consume(state->ring) == -EAGAIN ? 0 : NEVER;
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

static int identify(const struct state *state, const struct target *target,
		    struct lockstep_inode *key)
{
	char packet[ETH_ZLEN] = {0};
	struct bpf_test_run_opts run = {sizeof(run), .data_in = packet,
					.data_size_in = sizeof(packet)};
	int error;

	state->skeleton->bss->locate_fd = (__u32)target->fd;
	error = bpf_prog_test_run_opts(bpf_program__fd(state->skeleton->progs.lockstep_locate),
				       &run);
	*key = (struct lockstep_inode){state->skeleton->bss->locate_address,
				       target->pattern != NULL};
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

static void close_ebpf(struct observer *observer)
{
	struct state *state = observer->state;

	if (state->stats != MAP_FAILED)
		munmap(state->stats, state->count * sizeof(*state->stats));
	ring_buffer__free(state->ring);
	lockstep_bpf__destroy(state->skeleton);
	free(state->drops_taken);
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
	return 0;
}

int ebpf_open(struct observer *observer, enum hook hook, const struct strings *names,
	      struct buffer *why)
{
	static const struct backend backend = {"ebpf", close_ebpf, add, remove_target,
					       drain,  take_drops, mute};
	struct state *state = xcalloc(1, sizeof(*state));
	int error = -EPERM;

	state->count = names->count;
	state->drops_taken = xcalloc(names->count, sizeof(__u64));
	state->stats = MAP_FAILED;
	observer->state = state;
	libbpf_set_print(print_libbpf);
	/* libbpf lifts RLIMIT_MEMLOCK itself on the kernels that charge maps to it. */
	for (enum hook next = HOOK_FENTRY; next < HOOKS && error < 0; next++) {
		if (hook == HOOK_AUTO || hook == next) {
			error = attach(state, next);
			observer->hook = next;
		}
	}
	if (error == 0)
		error = map_buffers(observer, names);
	if (error < 0) {
		explain(hook, error, why);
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
