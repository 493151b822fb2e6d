#include "tasks/processes.h"

#include "base/number.h"
#include "base/text.h"
#include "mask/mask.h"

/* Past this many, the programs of an owner share one name. */
#define PROGRAMS_MAX 4096
#define OTHER_PROGRAMS "other programs"
/* lockstep's fork, until it has become the workload. */
#define OWN_PREFIX "lstep-"
#define BEFORE_EXEC "(exec)"
#define OUTSIDE "(outside this container)"

/* A kernel thread is named after its CPU or its device, as in kworker/3:1. */
static void write_name(char name[static TASK_NAME_BYTES], const struct task_process *process)
{
	size_t length = strnlen(process->name, sizeof(process->name));
	AUTO_BUFFER struct buffer text = {0};

	if (process->told.owner == OWNER_KERNEL && memchr(process->name, '/', length))
		length = strcspn(process->name, "/");
	text_add_printable(&text, process->name, length);
	snprintf(name, TASK_NAME_BYTES, "%s",
		 process->told.pid || process->told.owner != OWNER_OTHER ? text.data ?: "?"
									 : OUTSIDE);
	for (char *tab = name; (tab = strpbrk(tab, "\t\n"));)
		*tab = ' ';
}

static void find_program(struct task_processes *processes, struct task_process *process)
{
	struct threads_line line = {.owner = (enum owner)process->told.owner};
	char key[TASK_NAME_BYTES + 1];
	size_t place;

	write_name(line.name, process);
	if (line.owner == OWNER_WORKLOAD && text_starts_with(line.name, OWN_PREFIX))
		snprintf(line.name, sizeof(line.name), "%s", BEFORE_EXEC);
	snprintf(key, sizeof(key), "%c%s", '0' + line.owner, line.name);
	if (processes->programs.count >= PROGRAMS_MAX && map_get(&processes->places, key) < 0) {
		snprintf(line.name, sizeof(line.name), "%s", OTHER_PROGRAMS);
		snprintf(key + 1, sizeof(key) - 1, "%s", OTHER_PROGRAMS);
	}
	place = map_place(&processes->places, key, processes->programs.count);
	if (place == processes->programs.count)
		**ARRAY_ADD(processes->programs, xcalloc(1, sizeof(struct task_program))) =
			(struct task_program){line, .index = place};
	process->program = *ARRAY_REACH(processes->programs, place);
	if (line.owner == OWNER_SERVER && process->told.pid && processes->view->note_server)
		processes->view->note_server(processes->view->context, (pid_t)process->told.pid);
}

static struct task_process *add_process(struct task_processes *processes, uint32_t number,
					uint32_t pid, const char *name)
{
	struct task_process *process = number_table_add(&processes->all, number, sizeof(*process));

	process->told = (struct event_process){pid, .owner = OWNER_OTHER, NO_DURATION, NO_DURATION,
					       NO_STATUS};
	memcpy(process->name, name, sizeof(process->name));
	return process;
}

static enum owner ask_owner(const struct task_processes *processes,
			    const struct task_process *process)
{
	return process->told.pid ? processes->view->owner_of(processes->view->context,
							     (pid_t)process->told.pid)
				 : OWNER_OTHER;
}

static bool is_above(const struct task_processes *processes, const struct task_process *process)
{
	return process->told.pid == 1 || process->entry.number == 1 ||
	       (process->told.pid &&
		processes->view->is_above(processes->view->context, (pid_t)process->told.pid));
}

/* A parent that has not run yet is known only from its child. */
static struct task_process *find_parent(struct task_processes *processes,
					const struct tasks_identity *identity)
{
	struct task_process *parent = number_table_find(&processes->all, identity->parent);

	if (parent || identity->is_kernel || identity->parent == identity->process)
		return parent;
	parent = add_process(processes, identity->parent, identity->parent_pid,
			     identity->parent_name);
	parent->told.owner = ask_owner(processes, parent);
	find_program(processes, parent);
	return parent;
}

static struct task_process *add_newcomer(struct task_processes *processes,
					 const struct tasks_identity *identity)
{
	const struct task_process *parent = find_parent(processes, identity);
	struct task_process *process =
		add_process(processes, identity->process, identity->pid, identity->name);
	enum owner inherited = parent ? (enum owner)parent->told.owner : OWNER_OTHER;

	process->has_been_forked = identity->kind == TASKS_FORK;
	process->told.begin_ns =
		process->has_been_forked ? (int64_t)identity->time_ns : NO_DURATION;
	if (identity->is_kernel)
		process->told.owner = OWNER_KERNEL;
	else if (!process->has_been_forked)
		process->told.owner = ask_owner(processes, process);
	if (process->told.owner == OWNER_OTHER &&
	    (inherited == OWNER_SERVER ? !is_above(processes, parent) : process->has_been_forked))
		process->told.owner = inherited;
	return process;
}

/* Arguments that were cut may end within a secret, which is masked all the same. */
char *processes_mask_arguments(const char *bytes, size_t size)
{
	AUTO_STRINGS struct strings words = {0};

	for (size_t at = 0; at < size; at += strnlen(bytes + at, size - at) + 1)
		strings_adopt(&words, xstrndup(bytes + at, strnlen(bytes + at, size - at)));
	return mask_words(&words);
}

static void take_arguments(struct task_process *process, const struct tasks_exec *exec)
{
	free(process->arguments);
	process->arguments = processes_mask_arguments(
		exec->arguments,
		(size_t)min64(exec->identity.arguments_size, sizeof(exec->arguments)));
}

struct task_process *processes_meet(struct task_processes *processes,
				    const struct tasks_identity *identity)
{
	struct task_process *process = number_table_find(&processes->all, identity->process);

	/* One that ended before it was seen to run has left its number to this one. */
	if (process && process->threads == 0 && process->told.pid != identity->pid) {
		processes_end(processes, process);
		process = NULL;
	}
	if (process && process->parent && identity->kind != TASKS_EXEC)
		return process;
	process = process ?: add_newcomer(processes, identity);
	if (!process->parent) {
		process->parent = identity->parent;
		process->told.parent = identity->parent_pid;
	}
	memcpy(process->name, identity->name, sizeof(process->name));
	/* A launcher gives a rank its environment only now. */
	if (identity->kind == TASKS_EXEC && process->told.owner == OWNER_OTHER)
		process->told.owner = ask_owner(processes, process);
	if (identity->arguments_size > 0)
		take_arguments(process, (const struct tasks_exec *)identity);
	else if (identity->kind == TASKS_SEEN && process->told.owner == OWNER_SERVER &&
		 !process->arguments && processes->view->arguments_of)
		process->arguments = processes->view->arguments_of(processes->view->context,
								   (pid_t)process->told.pid);
	find_program(processes, process);
	return process;
}

static void set_server(struct task_processes *processes, struct task_process *process)
{
	process->told.owner = OWNER_SERVER;
	find_program(processes, process);
}

void processes_make_server(struct task_processes *processes, struct task_process *process)
{
	struct task_process *parent = number_table_find(&processes->all, process->parent);

	set_server(processes, process);
	if (is_above(processes, process))
		return;
	if (parent && parent->told.owner == OWNER_OTHER &&
	    strncmp(parent->name, process->name, sizeof(process->name)) == 0 &&
	    !is_above(processes, parent))
		set_server(processes, parent);
	/* A parent is always met before its children. */
	NUMBER_TABLE_EACH (struct task_process, each, processes->all) {
		parent = each->told.owner == OWNER_OTHER
				 ? number_table_find(&processes->all, each->parent)
				 : NULL;
		if (parent && parent->told.owner == OWNER_SERVER && !is_above(processes, parent))
			set_server(processes, each);
	}
}

static void send_process(const struct task_processes *processes, const struct event_process *told,
			 const char *name, const char *arguments)
{
	processes->view->send(processes->view->context,
			      &(struct event){.type = EVENT_PROCESS,
					      .collector = NO_COLLECTOR,
					      .process = *told,
					      .text = name,
					      .data = arguments,
					      .size = arguments ? strlen(arguments) : 0});
}

/* The kernel counts a thread's time exactly, and splits it by the ticks that it happened to get. */
void processes_end(struct task_processes *processes, struct task_process *process)
{
	const struct tasks_counters *used = &process->used;
	struct event_process *told = &process->told, *outside = &processes->outside;
	double ticked_ns = (double)used->user_ns + (double)used->system_ns;

	told->system_ns =
		ticked_ns > 0
			? (int64_t)((double)used->cpu_ns * (double)used->system_ns / ticked_ns)
			: 0;
	told->user_ns = (int64_t)used->cpu_ns - told->system_ns;
	told->read_bytes = (int64_t)used->read_bytes;
	told->write_bytes = (int64_t)used->write_bytes;
	if (told->owner == OWNER_OTHER) {
		told->begin_ns = told->end_ns = NO_DURATION;
		told->status = NO_STATUS;
		told->parent = 0;
	}
	if (told->owner == OWNER_OTHER && !told->pid) {
		outside->user_ns += told->user_ns;
		outside->system_ns += told->system_ns;
		outside->read_bytes += told->read_bytes;
		outside->write_bytes += told->write_bytes;
	} else if (used->cpu_ns > 0 || process->has_been_forked) {
		send_process(processes, told, process->program->line.name, process->arguments);
	}
	number_table_remove(&processes->all, process);
	FREE_ALL(process->arguments, process);
}

void processes_finish(struct task_processes *processes)
{
	struct event_process *outside = &processes->outside;

	NUMBER_TABLE_EACH (struct task_process, process, processes->all) {
		if (process->used.cpu_ns > 0 && process->told.pid &&
		    process->told.owner != OWNER_KERNEL)
			process->told.max_rss_bytes =
				max64(process->told.max_rss_bytes,
				      processes->view->peak_bytes_of(processes->view->context,
								     (pid_t)process->told.pid));
		processes_end(processes, process);
	}
	outside->owner = OWNER_OTHER;
	outside->begin_ns = outside->end_ns = NO_DURATION;
	outside->status = NO_STATUS;
	if (outside->user_ns + outside->system_ns > 0)
		send_process(processes, outside, OUTSIDE, NULL);
}

void processes_free(struct task_processes *processes)
{
	ARRAY_EACH (program, processes->programs)
		free(*program);
	free(processes->programs.at);
	map_free(&processes->places);
}
