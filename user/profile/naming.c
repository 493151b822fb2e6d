#include "profile/naming.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "profile/demangle.h"

#define KALLSYMS_BYTES_MAX (256 << 20)
#define KERNEL_FRAMES_MAX (STACK_FRAMES_MAX - STACK_DEPTH_MAX - 1)

struct kernel_name {
	uint32_t number;
	bool is_known;
	bool replaces_memory; /* it is a part of exit or exec, where the user's stack goes */
};

struct walk_up {
	struct naming *naming;
	struct space *space;
	uint32_t frames[STACK_FRAMES_MAX];
	uint64_t addresses[STACK_FRAMES_MAX]; /* of those that have no name */
	size_t depth;
	bool lacks_name, needs_helper;
};

static uint32_t name_of(const struct naming *naming, const char *text)
{
	return stack_writer_name(naming->writer, text, strcspn(text, "\n"));
}

void naming_read_kernel(struct naming *naming)
{
	file_read(AT_FDCWD, "/proc/kallsyms", KALLSYMS_BYTES_MAX, &naming->kallsyms);
	symbols_read_kallsyms(&naming->kernel, buffer_text(&naming->kallsyms));
	naming->kernel_names = xcalloc(naming->kernel.count + 1, sizeof(*naming->kernel_names));
}

static struct kernel_name name_in_kernel(struct naming *naming, uint64_t address)
{
	struct kernel_name *name;
	size_t before;

	before = symbols_count_before(&naming->kernel, address);
	name = &naming->kernel_names[before];
	if (!name->is_known) {
		const char *symbol = before > 0 ? naming->kernel.at[before - 1].name : "[unknown]";
		AUTO_FREE char *text =
			xasprintf("%.*s" KERNEL_SUFFIX, (int)plain_length(symbol), symbol);

		*name = (struct kernel_name){name_of(naming, text), true,
					     strstr(text, "sys_execve") ||
						     strcmp(text, "do_exit" KERNEL_SUFFIX) == 0};
	}
	return *name;
}

/* Returns whether the kernel was ending the program, or starting another in its place. */
static bool add_kernel_frames(struct walk_up *walk, const struct ring_sample *sample)
{
	bool replaces_memory = false;

	for (size_t i = 0; i < sample->kernel_count && walk->depth < KERNEL_FRAMES_MAX; i++) {
		struct kernel_name name;

		if (sample->kernel[i] >= PERF_CONTEXT_MAX)
			continue;
		name = name_in_kernel(walk->naming, sample->kernel[i] - (walk->depth > 0));
		walk->frames[walk->depth++] = name.number;
		replaces_memory |= name.replaces_memory;
	}
	return replaces_memory;
}

static void visit_jit_frame(struct walk_up *walk, uint64_t address, struct frame_rule *rule)
{
	struct relatives relatives = spaces_relatives(walk->naming->spaces, walk->space);
	const char *name;

	jit_map_read(&walk->space->jit, &relatives, false);
	name = jit_map_find(&walk->space->jit, address);
	walk->addresses[walk->depth] = address;
	walk->frames[walk->depth++] = name ? name_of(walk->naming, name) : NO_NAME;
	walk->lacks_name |= !name;
#if defined(__x86_64__)
	/* Python's trampolines push one word, and before 3.13 that is no frame pointer. */
	if (name && text_starts_with(name, "py::"))
		*rule = (struct frame_rule){{PLACE_VALUE, REGISTER_SP, .offset = 16},
					    {PLACE_AT, REGISTER_CFA, .offset = -8},
					    {PLACE_AT, REGISTER_CFA, .offset = -16},
					    .spare = {PLACE_VALUE, .base = REGISTER_SPARE}};
#else
	(void)rule;
#endif
}

static bool visit_frame(void *context, uint64_t address, struct frame_rule *rule)
{
	struct walk_up *walk = context;
	struct spaces *spaces = walk->naming->spaces;
	const struct mapping *mapping = spaces_find_mapping(spaces, walk->space, address);

	if (mapping && mapping->file) {
		walk->frames[walk->depth] =
			code_files_describe(spaces->files, mapping, address, rule);
		walk->needs_helper = walk->frames[walk->depth++] == NO_NAME;
	} else if (mapping) {
		visit_jit_frame(walk, address, rule);
	}
	return mapping;
}

static void hold(struct walk_up *walk, const struct stack_sample *sample)
{
	struct buffer *held = &walk->space->held;

	walk->naming->held_bytes -= held->size;
	buffer_add(held, sample, sizeof(*sample));
	buffer_add(held, walk->frames, walk->depth * sizeof(*walk->frames));
	for (size_t i = 0; i < walk->depth; i++)
		if (walk->frames[i] == NO_NAME)
			buffer_add(held, &walk->addresses[i], sizeof(*walk->addresses));
	walk->naming->held_bytes += held->size;
}

/* Returns false if the helper must be asked first. */
static bool try_sample(struct naming *naming, struct space *space, const struct ring_sample *sample)
{
	struct walk_up walk;
	struct stack_sample named = {sample->time_ns,
				     sample->pid,
				     sample->tid,
				     space->owner,
				     .program = name_of(naming, space->name),
				     .frames = walk.frames};
	size_t kernel_depth;
	bool replaces_memory;

	walk.naming = naming;
	walk.space = space;
	walk.depth = 0;
	walk.lacks_name = walk.needs_helper = false;
	replaces_memory = add_kernel_frames(&walk, sample);
	kernel_depth = walk.depth;
	named.is_whole =
		sample->has_user ? unwind(&sample->user, visit_frame, &walk) : walk.depth > 0;
	if (walk.needs_helper)
		return false;
	/* The stack that made the call is gone, so the kernel's is all that there is. */
	if (!named.is_whole && replaces_memory && walk.depth <= kernel_depth + 1) {
		walk.depth = kernel_depth;
		named.is_whole = true;
	}
	if (walk.depth == 0)
		walk.frames[walk.depth++] = name_of(naming, "[unknown]");
	named.depth = walk.depth;
	if (walk.lacks_name)
		hold(&walk, &named);
	else
		naming->add(naming->context, &named);
	return true;
}

static size_t size_of(const struct ring_sample *sample)
{
	return sizeof(*sample) +
	       (sample->kernel_count + (sample->user.size + 7) / 8) * sizeof(uint64_t);
}

static size_t copy_sample(struct buffer *samples, const struct ring_sample *sample)
{
	size_t end = samples->size + size_of(sample);

	buffer_reserve(samples, size_of(sample));
	buffer_add(samples, sample, sizeof(*sample));
	buffer_add(samples, sample->kernel, sample->kernel_count * sizeof(uint64_t));
	buffer_add(samples, sample->user.bytes, sample->user.size);
	buffer_resize(samples, end);
	return size_of(sample);
}

/* Moves `at` past it. */
static struct ring_sample *next_copy(const struct buffer *samples, size_t *at)
{
	struct ring_sample *sample = (void *)(samples->data + *at);

	sample->kernel = (const void *)(sample + 1);
	sample->user.bytes = (const void *)(sample->kernel + sample->kernel_count);
	*at += size_of(sample);
	return sample;
}

void naming_take(struct naming *naming, struct space *space, const struct ring_sample *sample)
{
	if (try_sample(naming, space, sample))
		return;
	if (space->deferred.size == 0)
		ARRAY_ADD(naming->deferring, space);
	naming->deferred_bytes += copy_sample(&space->deferred, sample);
}

void naming_spare(struct naming *naming, struct space *space, const struct ring_sample *sample)
{
	naming->spared_bytes += copy_sample(&space->spared, sample);
}

int64_t naming_end_spared(struct naming *naming, struct space *space)
{
	int64_t count = 0;

	for (size_t at = 0; owner_is_followed(space->owner) && at < space->spared.size; count++)
		naming_take(naming, space, next_copy(&space->spared, &at));
	naming->spared_bytes -= space->spared.size;
	buffer_free(&space->spared);
	return count;
}

/* One that is done stays where it is, with no pid, until all are. Returns whether they are. */
static bool retry_space(struct naming *naming, struct space *space)
{
	bool is_done = true;

	for (size_t at = 0; at < space->deferred.size;) {
		struct ring_sample *sample = next_copy(&space->deferred, &at);

		if (naming->spaces->files->wishes.count == HELPER_PLACES_MAX)
			return false;
		if (sample->pid && try_sample(naming, space, sample))
			sample->pid = 0;
		is_done &= !sample->pid;
	}
	return is_done;
}

bool naming_retry(struct naming *naming)
{
	size_t kept = 0;

	code_files_fetch(naming->spaces->files);
	ARRAY_EACH (space, naming->deferring) {
		if (!retry_space(naming, *space)) {
			naming->deferring.at[kept++] = *space;
			continue;
		}
		naming->deferred_bytes -= (*space)->deferred.size;
		buffer_free(&(*space)->deferred);
	}
	naming->deferring.count = kept;
	return kept > 0;
}

static const char *take_bytes(const char *at, void *out, size_t size)
{
	memcpy(out, at, size);
	return at + size;
}

void naming_release(struct naming *naming, struct space *space)
{
	struct relatives relatives = spaces_relatives(naming->spaces, space);
	uint32_t frames[STACK_FRAMES_MAX];
	struct stack_sample sample;
	uint64_t address;

	while (space->deferred.size > 0)
		naming_retry(naming);
	if (space->held.size == 0)
		return;
	jit_map_read(&space->jit, &relatives, true);
	for (const char *at = space->held.data; at < space->held.data + space->held.size;) {
		at = take_bytes(at, &sample, sizeof(sample));
		at = take_bytes(at, frames, sample.depth * sizeof(*frames));
		for (size_t i = 0; i < sample.depth; i++) {
			if (frames[i] != NO_NAME)
				continue;
			at = take_bytes(at, &address, sizeof(address));
			frames[i] = name_of(naming, jit_map_find(&space->jit, address) ?: "[jit]");
		}
		sample.frames = frames;
		naming->add(naming->context, &sample);
	}
	naming->held_bytes -= space->held.size;
	buffer_free(&space->held);
}

void naming_free(struct naming *naming)
{
	buffer_free(&naming->kallsyms);
	FREE_ALL(naming->deferring.at, naming->kernel.at, naming->kernel_names);
}
