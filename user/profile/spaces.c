#include "profile/spaces.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/number.h"
#include "base/proc.h"

/* As many as the kernel allows by default. */
#define MAPPINGS_MAX 65536

/* These three follow a record's header. */
struct task_record {
	uint32_t pid, parent, tid, parent_tid;
};

struct name_record {
	uint32_t pid, tid;
	char name[];
};

struct mapping_record {
	uint32_t pid, tid;
	uint64_t begin, length, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

static void end_contents(struct spaces *spaces, struct space *space, int64_t time_ns)
{
	spaces->end(spaces->context, space);
	jit_map_free(&space->jit);
	space->jit = (struct jit_map){.began_ns = time_ns};
	space->mappings.count = 0;
}

static void remove_space(struct spaces *spaces, struct space *space)
{
	end_contents(spaces, space, 0);
	number_table_remove(&spaces->all, space);
	FREE_ALL(space->mappings.at, space);
}

struct space *spaces_meet(struct spaces *spaces, pid_t pid)
{
	struct space *space = number_table_find(&spaces->all, (uint64_t)pid);
	struct proc_stat stat = {.name = "?"};

	if (space)
		return space;
	space = number_table_add(&spaces->all, (uint64_t)pid, sizeof(*space));
	if (proc_stat(pid, &stat) < 0)
		space->ended_ns = clock_now_ns();
	space->parent = stat.parent;
	space->owner = stat.is_kernel_thread ? OWNER_KERNEL : owner_find(&spaces->owned, pid);
	space->jit.began_ns = stat.started * (SECOND / sysconf(_SC_CLK_TCK)) -
			      clock_read_ns(CLOCK_BOOTTIME) + clock_now_ns();
	memcpy(space->name, stat.name, sizeof(space->name));
	return space;
}

/* How many end at or before the address. */
static size_t count_before(const struct space *space, uint64_t address)
{
	return FIRST_WHERE(i, space->mappings.count, space->mappings.at[i].end > address);
}

/* It replaces what it overlaps. */
static void add_mapping(struct space *space, struct mapping added)
{
	size_t first = count_before(space, added.begin), last = first, count = 0;
	struct mapping pieces[3];

	while (last < space->mappings.count && space->mappings.at[last].begin < added.end)
		last++;
	if (first < last && space->mappings.at[first].begin < added.begin) {
		pieces[count] = space->mappings.at[first];
		pieces[count++].end = added.begin;
	}
	pieces[count++] = added;
	if (first < last && space->mappings.at[last - 1].end > added.end) {
		pieces[count] = space->mappings.at[last - 1];
		pieces[count].offset += added.end - pieces[count].begin;
		pieces[count++].begin = added.end;
	}
	if (added.end <= added.begin || space->mappings.count - (last - first) > MAPPINGS_MAX)
		return;
	ARRAY_RESERVE(space->mappings, space->mappings.count + COUNT_OF(pieces));
	memmove(space->mappings.at + first + count, space->mappings.at + last,
		(space->mappings.count - last) * sizeof(added));
	memcpy(space->mappings.at + first, pieces, count * sizeof(added));
	space->mappings.count += count - (last - first);
}

static void read_mappings(struct spaces *spaces, struct space *space)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", (int)space->entry.number), *line = NULL;
	AUTO_FCLOSE FILE *file = fopen(path, "re");
	size_t size = 0;

	space->has_mappings = true;
	while (file && getline(&line, &size, file) > 0) {
		struct mapping mapping = {.mapped_ns = clock_now_ns()};
		struct file_origin origin = {0};
		int used = 0;

		line[strcspn(line, "\n")] = '\0';
		if (!memchr(line, 'x', strnlen(line, strcspn(line, " ") + strlen(" rwx"))))
			continue;
		// NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %x:%x %" SCNu64 " %n",
			   &mapping.begin, &mapping.end, &mapping.offset, &origin.major,
			   &origin.minor, &origin.inode, &used) < 6)
			continue;
		origin.path = line + used;
		mapping.file = code_files_find(spaces->files, &origin);
		mapping.offset = *origin.path == '/' ? mapping.offset : 0;
		add_mapping(space, mapping);
	}
}

static void take_fork(struct spaces *spaces, const struct task_record *record, int64_t time_ns)
{
	struct space *child = number_table_find(&spaces->all, record->pid);
	struct space *parent = record->parent ? spaces_meet(spaces, (pid_t)record->parent) : NULL;
	/* It was called a server before its record was read. */
	bool is_server = child && !child->ended_ns && child->owner == OWNER_SERVER;

	if (child)
		remove_space(spaces, child);
	if (!parent)
		return;
	if (!parent->has_mappings && parent->owner != OWNER_KERNEL)
		read_mappings(spaces, parent);
	child = number_table_add(&spaces->all, record->pid, sizeof(*child));
	child->parent = (pid_t)record->parent;
	/* Only the tasks say which children of a server are its own. */
	child->owner = is_server                       ? OWNER_SERVER
		       : parent->owner == OWNER_SERVER ? OWNER_OTHER
						       : parent->owner;
	child->jit.began_ns = time_ns;
	child->has_mappings = true;
	memcpy(child->name, parent->name, sizeof(child->name));
	ARRAY_EACH (mapping, parent->mappings)
		ARRAY_ADD(child->mappings, *mapping);
}

static void take_name(struct spaces *spaces, const struct name_record *record, bool is_exec,
		      int64_t time_ns)
{
	struct space *space = spaces_meet(spaces, (pid_t)record->pid);

	if (is_exec) {
		end_contents(spaces, space, time_ns);
		space->has_mappings = true;
		space->ended_ns = 0;
	}
	/* A launcher gives a rank its environment only now. */
	if (is_exec && space->owner == OWNER_OTHER)
		space->owner = owner_find(&spaces->owned, (pid_t)record->pid);
	snprintf(space->name, sizeof(space->name), "%.15s", record->name);
}

static void take_mapping(struct spaces *spaces, const struct mapping_record *record,
			 int64_t time_ns)
{
	struct space *space = number_table_find(&spaces->all, record->pid);
	struct file_origin origin = {record->major, record->minor, record->inode,
				     record->generation, record->path};
	size_t place = space ? count_before(space, record->begin) : 0;

	/* A deferred sample may be of the library that was there. */
	if (space && space->deferred.size > 0 && place < space->mappings.count &&
	    space->mappings.at[place].file &&
	    space->mappings.at[place].begin < record->begin + record->length)
		spaces->end(spaces->context, space);
	if (space && space->has_mappings)
		add_mapping(space,
			    (struct mapping){record->begin, record->begin + record->length,
					     *record->path == '/' ? record->offset : 0, time_ns,
					     .file = code_files_find(spaces->files, &origin)});
}

/* Any of the lost records may have been an exec, after which old mappings give wrong names. */
static void distrust_mappings(struct spaces *spaces)
{
	NUMBER_TABLE_EACH (struct space, space, spaces->all) {
		struct proc_stat stat;

		if (space->deferred.size > 0)
			spaces->end(spaces->context, space);
		if (space->has_mappings && proc_stat((pid_t)space->entry.number, &stat) == 0)
			memcpy(space->name, stat.name, sizeof(space->name));
		else if (space->has_mappings)
			space->ended_ns = space->ended_ns ?: clock_now_ns();
		space->mappings.count = 0;
		space->has_mappings = false;
	}
}

void spaces_take(struct spaces *spaces, const struct perf_event_header *record, int64_t time_ns)
{
	const struct task_record *task = (const void *)(record + 1);
	const struct name_record *name = (const void *)(record + 1);
	struct space *space;

	if (record->type == PERF_RECORD_LOST)
		distrust_mappings(spaces);
	/* A process outside lockstep's namespace has no pid. */
	else if ((int32_t)task->pid <= 0)
		return;
	else if (record->type == PERF_RECORD_FORK && task->pid == task->tid)
		take_fork(spaces, task, time_ns);
	else if (record->type == PERF_RECORD_COMM && name->pid == name->tid)
		take_name(spaces, name, record->misc & PERF_RECORD_MISC_COMM_EXEC, time_ns);
	else if (record->type == PERF_RECORD_MMAP2)
		take_mapping(spaces, (const void *)(record + 1), time_ns);
	else if (record->type == PERF_RECORD_EXIT && task->pid == task->tid &&
		 (space = number_table_find(&spaces->all, task->pid)))
		space->ended_ns = time_ns;
}

struct relatives spaces_relatives(const struct spaces *spaces, const struct space *space)
{
	struct relatives relatives = {{(pid_t)space->entry.number}};

	for (size_t i = 1; i < RELATIVES_MAX && space; i++) {
		relatives.pids[i] = space->parent;
		space = number_table_find(&spaces->all, (uint64_t)space->parent);
	}
	return relatives;
}

struct mapping *spaces_find_mapping(struct spaces *spaces, struct space *space, uint64_t address)
{
	struct mapping *mapping;
	size_t place;

	if (!space->has_mappings)
		read_mappings(spaces, space);
	place = count_before(space, address);
	if (place == space->mappings.count || space->mappings.at[place].begin > address)
		return NULL;
	mapping = &space->mappings.at[place];
	if (mapping->file && !mapping->is_checked) {
		struct relatives relatives = spaces_relatives(spaces, space);

		code_files_check(spaces->files, mapping, &relatives);
	}
	return mapping;
}

void spaces_sweep(struct spaces *spaces, int64_t time_ns)
{
	NUMBER_TABLE_EACH (struct space, space, spaces->all)
		if (space->ended_ns && space->ended_ns <= time_ns)
			remove_space(spaces, space);
}

void spaces_free(struct spaces *spaces)
{
	NUMBER_TABLE_EACH (struct space, space, spaces->all)
		remove_space(spaces, space);
}
