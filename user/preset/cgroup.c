/* What a cgroup has used: the workload's, a process's, or one that is named. */
#include "base/cgroup.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/number.h"
#include "base/proc.h"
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
	char *directory, *path;
	bool is_enclosing;
};

struct cgroup {
	const char *subject; /* as it was given, or NULL for the workload */
	pid_t pid;
	bool is_directory;
	ARRAY(struct column) columns;
	struct strings notes;
	struct strings directories; /* with their places: only while the columns are being found */
	struct map places;
	struct map family,
		present;   /* the pid and its descendants: at the last sample, and at this */
	bool has_stranger; /* in the cgroup that is being searched */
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
	if (!cgroup->pid) {
		AUTO_FREE char *beside = cgroup_scope_beside(home);

		return cgroup_for_workload(access(beside, F_OK) == 0 ? beside : home);
	}
	root = cgroup_named("/", controller);
	return root && strcmp(root, home) == 0 ? NULL : xstrdup(home);
}

/* The same. Finding one reads the table of mounts, and many counters share it. */
static char *known_directory(struct cgroup *cgroup, const char *controller, enum scope scope)
{
	AUTO_FREE char *key = xasprintf("%d %s", scope, controller ?: "");
	size_t place = map_place(&cgroup->places, key, cgroup->directories.count);

	if (place == cgroup->directories.count)
		strings_adopt(&cgroup->directories,
			      directory_of(cgroup, controller, scope) ?: xstrdup(""));
	return *cgroup->directories.items[place] ? xstrdup(cgroup->directories.items[place]) : NULL;
}

/* In CPUs; INFINITY if there is none. */
static double cpu_limit(const struct source_io *io, const char *directory)
{
	AUTO_FREE char *most = sysfs_text(io, directory, "cpu.max");
	char *period = NULL;
	double quota = most ? strtod(most, &period)
			    : sysfs_number(io, directory, "cpu.cfs_quota_us", NULL);

	if (!(quota > 0))
		return INFINITY;
	return quota / (most ? strtod(period, NULL)
			     : sysfs_number(io, directory, "cpu.cfs_period_us", NULL));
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
 * A limit applies to all below it, but only its own cgroup counts what it does, so this climbs to
 * the tightest. Of equal memory limits the outermost is hit first, since that cgroup holds the
 * most.
 */
static bool climb_to_limit(const struct source_io *io, char *directory, enum cgroup_limit kind)
{
	AUTO_FREE char *above = xstrdup(directory);
	double tightest = INFINITY;

	for (char *slash; (slash = strrchr(above, '/')); *slash = '\0') {
		double limit = (kind == OF_CPU_LIMIT ? cpu_limit : memory_limit)(io, above);

		if (limit < tightest ||
		    (kind == OF_MEMORY_LIMIT && isfinite(limit) && limit == tightest)) {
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
		file->name
			? known_directory(cgroup, version == 2 ? NULL : counter->controller, scope)
			: NULL;
	AUTO_BUFFER struct buffer text = {0}, why = {0};
	AUTO_FREE char *path = NULL;
	bool is_enclosing = scope == SCOPE_ENCLOSING;

	if (!directory)
		return false;
	if (counter->limit == OF_MEMORY_LIMIT) {
		if (access(directory, F_OK) < 0 || !climb_to_limit(io, directory, OF_MEMORY_LIMIT))
			return false;
		is_enclosing = false;
	} else if (counter->limit == OF_CPU_LIMIT) {
		if (access(directory, F_OK) < 0 ||
		    (!climb_to_limit(io, directory, OF_CPU_LIMIT) && is_enclosing))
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
	ARRAY_ADD(cgroup->columns, ((struct column){counter, file, xstrdup(directory),
						    xstrdup(path), is_enclosing}));
	return true;
}

static void note_lack_of_io(struct cgroup *cgroup)
{
	ARRAY_EACH (column, cgroup->columns)
		if (strcmp(column->counter->figure.instance, "io") == 0)
			return;
	strings_add(&cgroup->notes,
		    "there are no io columns, since the kernel counts no I/O for this "
		    "cgroup; under systemd, IOAccounting=yes switches that on");
}

static int find_columns(struct cgroup *cgroup, const struct source_io *io, struct buffer *why)
{
	for (const struct cgroup_counter *each = cgroup_counters; each->figure.name; each++)
		for (enum scope scope = SCOPE_OWN; scope <= SCOPE_ENCLOSING; scope++)
			if (try_column(cgroup, io, each, 2, scope) ||
			    try_column(cgroup, io, each, 1, scope))
				break;
	strings_free(&cgroup->directories);
	map_free(&cgroup->places);
	if (cgroup->columns.count > 0) {
		note_lack_of_io(cgroup);
		return 0;
	}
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

/* A descendant is remembered, since it can't be told from a stranger once its parent has ended. */
static void meet(void *context, pid_t pid)
{
	struct cgroup *cgroup = context;
	char key[16];
	int is_family;

	snprintf(key, sizeof(key), "%d", pid);
	if (cgroup->has_stranger)
		return;
	is_family = map_get(&cgroup->family, key) >= 0 ? 1 : proc_descends_from(pid, cgroup->pid);
	cgroup->has_stranger = is_family == 0;
	if (is_family > 0)
		map_set(&cgroup->present, key, 0);
}

static void meet_all(struct cgroup *cgroup, const char *directory)
{
	AUTO_STRINGS struct strings queue = {0};

	strings_add(&queue, directory);
	for (size_t i = 0; i < queue.count && !cgroup->has_stranger; i++) {
		AUTO_FREE char *next = xstrdup(queue.items[i]);
		AUTO_CLOSEDIR DIR *entries = opendir(next);

		cgroup_for_each(next, meet, cgroup);
		for (const struct dirent *each; entries && (each = readdir(entries));)
			if (each->d_type == DT_DIR && !word_in(each->d_name, " . .. "))
				strings_adopt(&queue, xasprintf("%s/%s", next, each->d_name));
	}
}

/* From the first sample at which a pid's cgroup holds another process, its figures say so. */
static void look_for_strangers(struct cgroup *cgroup)
{
	const char *searched = "";

	ARRAY_EACH (column, cgroup->columns) {
		if (column->is_enclosing || column->counter->limit != OF_NO_LIMIT)
			continue;
		if (strcmp(searched, column->directory) != 0) {
			searched = column->directory;
			cgroup->has_stranger = false;
			meet_all(cgroup, searched);
		}
		column->is_enclosing = cgroup->has_stranger;
		if (column->is_enclosing)
			note_enclosing(cgroup, column->counter->figure.instance, searched);
	}
	map_free(&cgroup->family);
	cgroup->family = cgroup->present;
	cgroup->present = (struct map){0};
}

static void add_cpu_share(struct cgroup *cgroup, const struct source_io *io, const char *instance,
			  double cpu_s, struct buffer *out)
{
	double cpus =
		(cpu_s - cgroup->last_cpu_s) * SECOND / (double)(io->now_ns - cgroup->last_ns);

	figures_add(out, (struct figure){instance, "%CPU", "%", KIND_RATE},
		    cgroup->last_ns && cpus >= 0 ? round(cpus * 1e4) / 100 : NAN);
	if (io->is_edge)
		return;
	cgroup->last_cpu_s = cpu_s;
	cgroup->last_ns = io->now_ns;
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
	if (cgroup->pid)
		look_for_strangers(cgroup);
	figures_begin(out);
	for (size_t i = 0; i < cgroup->notes.count; i++)
		figures_note(out, "%s", cgroup->notes.items[i]);
	ARRAY_EACH (column, cgroup->columns) {
		struct figure figure = column->counter->figure;
		AUTO_FREE char *instance =
			xasprintf("%s%s", column->is_enclosing ? ENCLOSING : "", figure.instance);
		double value;

		if (strcmp(path, column->path) != 0) {
			path = column->path;
			buffer_resize(&text, 0);
			if (io->read(io->context, path, &text, why) < 0)
				return -EIO;
		}
		value = cgroup_file_value(column->file, buffer_text(&text));
		figure.instance = instance;
		if (column->counter == cgroup_counters)
			add_cpu_share(cgroup, io, instance, value, out);
		figures_add(out, figure, value);
	}
	return 0;
}

static void close_cgroup(void *state)
{
	struct cgroup *cgroup = state;

	ARRAY_EACH (column, cgroup->columns) {
		free(column->path);
		free(column->directory);
	}
	free(cgroup->columns.at);
	strings_free(&cgroup->notes);
	map_free(&cgroup->family);
}

static const struct own_source source = {
	.state_size = sizeof(struct cgroup),
	.is_quick = true,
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
