/* What a cgroup has used: the workload's, a process's, or one that is named. */
#include "base/cgroup.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "preset/cgroup_files.h"
#include "preset/sysfs.h"

/* Leads the instance of a figure that counts others too. */
#define ENCLOSING "enclosing/"

enum scope {
	SCOPE_OWN,
	SCOPE_ENCLOSING,
};

struct column {
	const struct cgroup_counter *counter;
	const struct cgroup_file *file;
	char *path;
	char *instance;
};

struct cgroup {
	const char *subject; /* as it was given, or NULL for the workload */
	pid_t pid;
	bool is_directory;
	ARRAY(struct column) columns;
	struct strings notes;
	double last_cpu_s;
	int64_t last_ns; /* 0 before the first sample */
};

/* In the hierarchy of a controller of version 1, or in version 2's for NULL. */
static char *directory_of(const struct cgroup *cgroup, const char *controller, enum scope scope)
{
	AUTO_FREE char *home = NULL;
	AUTO_FREE char *root = NULL;

	if (cgroup->subject && !cgroup->pid) {
		if (scope != SCOPE_OWN)
			return NULL;
		return cgroup->is_directory ? xstrdup(cgroup->subject)
					    : cgroup_named(cgroup->subject, controller);
	}
	home = cgroup_in(cgroup->pid ?: getpid(), controller);
	if (!home)
		return NULL;
	if (scope == SCOPE_ENCLOSING)
		return xstrdup(home);
	if (!cgroup->pid)
		return cgroup_for_workload(home);
	root = cgroup_named("/", controller);
	return root && strcmp(root, home) == 0 ? NULL : xstrdup(home);
}

static bool has_quota(const struct source_io *io, const char *directory)
{
	AUTO_FREE char *most = sysfs_text(io, directory, "cpu.max");

	return most ? !text_starts_with(most, "max")
		    : sysfs_number(io, directory, "cpu.cfs_quota_us", NULL) > 0;
}

/* A quota throttles all that is below it, but only its own cgroup counts that. */
static bool climb_to_quota(const struct source_io *io, char *directory)
{
	AUTO_FREE char *above = xstrdup(directory);

	for (char *slash; !has_quota(io, above); *slash = '\0') {
		slash = strrchr(above, '/');
		if (!slash)
			return false;
	}
	directory[strlen(above)] = '\0';
	return true;
}

/* In bytes; INFINITY if there is none. Version 1 shows that as a number near the largest. */
static double memory_limit(const struct source_io *io, const char *directory)
{
	static const char *const files[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
	double least = INFINITY;

	for (size_t i = 0; i < COUNT_OF(files); i++)
		least = fmin(least, sysfs_number(io, directory, files[i], NULL));
	return least < 0x1p62 ? least : INFINITY;
}

/*
 * Climbs to the cgroup with the tightest limit. Of equal limits the outermost is hit first, since
 * that cgroup holds the most.
 */
static bool climb_to_memory_limit(const struct source_io *io, char *directory)
{
	AUTO_FREE char *above = xstrdup(directory);
	double tightest = INFINITY;

	for (char *slash; (slash = strrchr(above, '/')); *slash = '\0') {
		double limit = memory_limit(io, above);

		if (isfinite(limit) && limit <= tightest) {
			tightest = limit;
			directory[strlen(above)] = '\0';
		}
	}
	return isfinite(tightest);
}

static void note_enclosing(struct cgroup *cgroup, const char *instance, const char *directory)
{
	AUTO_FREE char *note = xasprintf(
		"%s has no %s figures of its own, so " ENCLOSING "%s is of all that runs in %s",
		cgroup->pid ? "the process" : "the workload", instance, instance, directory);

	if (strings_find(&cgroup->notes, note) < 0)
		strings_add(&cgroup->notes, note);
}

static bool try_column(struct cgroup *cgroup, const struct source_io *io,
		       const struct cgroup_counter *counter, int version, enum scope scope)
{
	const struct cgroup_file *file = version == 2 ? &counter->v2 : &counter->v1;
	AUTO_FREE char *directory =
		file->name ? directory_of(cgroup, version == 2 ? NULL : counter->controller, scope)
			   : NULL;
	AUTO_BUFFER struct buffer text = {0}, why = {0};
	AUTO_FREE char *path = NULL;
	bool is_enclosing = scope == SCOPE_ENCLOSING;

	if (!directory)
		return false;
	if (counter->limit == OF_MEMORY_LIMIT) {
		if (access(directory, F_OK) < 0 || !climb_to_memory_limit(io, directory))
			return false;
		is_enclosing = false;
	} else if (counter->limit == OF_CPU_LIMIT) {
		if (access(directory, F_OK) < 0 || (!climb_to_quota(io, directory) && is_enclosing))
			return false;
		is_enclosing = false;
	}
	path = xasprintf("%s/%s", directory, file->name);
	/* A device is listed only after its first request. */
	if (io->read(io->context, path, &text, &why) < 0 ||
	    (isnan(cgroup_file_value(file, buffer_text(&text))) &&
	     strcmp(counter->figure.instance, "io") != 0))
		return false;
	if (is_enclosing)
		note_enclosing(cgroup, counter->figure.instance, directory);
	ARRAY_ADD(cgroup->columns, ((struct column){counter, file, xstrdup(path),
						    xasprintf("%s%s", is_enclosing ? ENCLOSING : "",
							      counter->figure.instance)}));
	return true;
}

static int find_columns(struct cgroup *cgroup, const struct source_io *io, struct buffer *why)
{
	for (const struct cgroup_counter *each = cgroup_counters; each->figure.name; each++)
		for (enum scope scope = SCOPE_OWN; scope <= SCOPE_ENCLOSING; scope++)
			if (try_column(cgroup, io, each, 2, scope) ||
			    try_column(cgroup, io, each, 1, scope))
				break;
	if (cgroup->columns.count > 0)
		return 0;
	if (cgroup->subject && !cgroup->pid)
		buffer_printf(why,
			      "%s is no cgroup with counters; give its directory, its name as in "
			      "/proc/PID/cgroup, or a pid",
			      cgroup->subject);
	else
		buffer_add_text(why, "no cgroup with counters is mounted; see /sys/fs/cgroup");
	return -ENOENT;
}

static int open_cgroup(void *state, const struct strings *argv, const struct source_io *io,
		       struct buffer *why)
{
	struct cgroup *cgroup = state;
	const char *subject = argv->count == 2 ? argv->items[1] : NULL;
	AUTO_FREE char *file = NULL;

	if (argv->count > 2) {
		buffer_add_text(why, "args has several words; give one cgroup or pid, and use "
				     "another collector for each further one");
		return -EINVAL;
	}
	/* The workload's cgroups do not exist yet. */
	if (!subject)
		return 0;
	cgroup->subject = subject;
	if (subject[strspn(subject, "0123456789")]) {
		AUTO_STRINGS struct strings files = {0};

		sysfs_find(subject, "cgroup.procs", &files);
		sysfs_find(subject, "*.stat", &files);
		cgroup->is_directory = files.count > 0;
		return find_columns(cgroup, io, why);
	}
	file = xasprintf("/proc/%s/cgroup", subject);
	if (access(file, R_OK) < 0) {
		buffer_printf(why, "there is no process %s; give a pid or a cgroup in args",
			      subject);
		return -ESRCH;
	}
	cgroup->pid = (pid_t)strtol(subject, NULL, 10);
	return find_columns(cgroup, io, why);
}

static void add_cpu_share(struct cgroup *cgroup, const char *instance, double cpu_s,
			  struct buffer *out)
{
	int64_t now_ns = clock_now_ns();
	double cpus = (cpu_s - cgroup->last_cpu_s) * SECOND / (double)(now_ns - cgroup->last_ns);

	figures_add(out, (struct figure){instance, "%CPU", "%", KIND_RATE},
		    cgroup->last_ns && cpus >= 0 ? round(cpus * 1e4) / 100 : NAN);
	cgroup->last_cpu_s = cpu_s;
	cgroup->last_ns = now_ns;
}

static int sample(void *state, const struct strings *argv, const struct source_io *io,
		  struct buffer *out, struct buffer *why)
{
	struct cgroup *cgroup = state;
	AUTO_BUFFER struct buffer text = {0};
	const char *path = "";

	(void)argv;
	if (cgroup->columns.count == 0 && find_columns(cgroup, io, why) < 0)
		return -ENOENT;
	figures_begin(out);
	for (size_t i = 0; i < cgroup->notes.count; i++)
		figures_note(out, "%s", cgroup->notes.items[i]);
	ARRAY_EACH (column, cgroup->columns) {
		struct figure figure = column->counter->figure;
		double value;

		if (strcmp(path, column->path) != 0) {
			path = column->path;
			buffer_resize(&text, 0);
			if (io->read(io->context, path, &text, why) < 0)
				return -EIO;
		}
		value = cgroup_file_value(column->file, buffer_text(&text));
		figure.instance = column->instance;
		if (column->counter == cgroup_counters)
			add_cpu_share(cgroup, column->instance, value, out);
		figures_add(out, figure, value);
	}
	return 0;
}

static void close_cgroup(void *state)
{
	struct cgroup *cgroup = state;

	ARRAY_EACH (column, cgroup->columns) {
		free(column->path);
		free(column->instance);
	}
	free(cgroup->columns.at);
	strings_free(&cgroup->notes);
}

static const struct own_source source = {
	.state_size = sizeof(struct cgroup),
	.wants_workload_cgroup = true,
	.open = open_cgroup,
	.sample = sample,
	.close = close_cgroup,
};

FIGURES_COMMAND("cgroup")

const struct preset preset_cgroup = {
	.name = "cgroup",
	.summary = "CPU, memory, I/O and pressure of the workload, or of a cgroup or pid in args",
	.is_poll = true,
	.command = command,
	.recognise = figures_recognise,
	.format = &format_figures,
	.source = &source,
};
