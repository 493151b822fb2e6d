#include "control/guardian/held_record.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/proc.h"
#include "base/text.h"

#define DRAFT "." HELD_RECORD_FILE ".new"

struct identity identity_of(pid_t pid)
{
	struct proc_stat stat;

	return proc_stat(pid, &stat) < 0 ? (struct identity){0}
					 : (struct identity){pid, stat.started};
}

/* Pids and start times mean something only in one boot and one pid namespace. */
static char *describe_world(void)
{
	char boot[64], space[64] = "";

	file_read_small("/proc/sys/kernel/random/boot_id", boot, sizeof(boot));
	(void)!readlink("/proc/self/ns/pid", space, sizeof(space) - 1);
	return xasprintf("%s %s", text_trim(boot), space);
}

static json_t *pack_identity(struct identity identity)
{
	return json_pack("[iI]", identity.pid, (json_int_t)identity.started);
}

static json_t *pack_settings(const struct own_settings *settings)
{
	json_t *threads = settings ? json_array() : NULL;

	for (int i = 0; settings && i < settings->count; i++)
		json_array_append_new(threads, json_pack("[iIb]", settings->threads[i].tid,
							 (json_int_t)settings->threads[i].slack_ns,
							 settings->threads[i].resets_on_fork));
	return threads;
}

static json_t *pack(const struct held_record *held)
{
	AUTO_FREE char *world = describe_world();
	json_t *items = json_array();
	json_t *pins = json_array();

	for (const struct held_collector *collector = held->collectors;
	     collector < held->collectors + held->count; collector++)
		json_array_append_new(
			items, json_pack("{sosbsbsbsbss*so*}", "process",
					 pack_identity(collector->process), "attached",
					 collector->attached, "leader_only", collector->leader_only,
					 "never_stopped", collector->never_stopped, "never_boosted",
					 collector->never_boosted, "cgroup", collector->cgroup,
					 "threads", pack_settings(collector->settings)));
	for (size_t i = 0; i < held->pins.count; i++)
		json_array_append_new(pins, json_string(held->pins.items[i]));
	return json_pack("{sssssosososososs*}", "world", world, "id", held->id, "owner",
			 pack_identity(held->owner), "guardian", pack_identity(held->guardian),
			 "collectors", items, "pins", pins, "cgroups", texts_json(&held->cgroups),
			 "cgroup_home", held->cgroup_home);
}

/*
 * The file keeps its writer as owner, even in a user's directory, because root acts on its content.
 */
int held_record_save(const struct held_record *held, int directory)
{
	json_auto_t *json = pack(held);
	AUTO_FREE char *text = json_dumps(json, JSON_COMPACT);
	AUTO_CLOSE int fd = -1;

	unlinkat(directory, DRAFT, 0);
	fd = openat(directory, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd < 0 || !text || file_write_all(fd, text, strlen(text)) < 0 ||
	    renameat(directory, DRAFT, directory, HELD_RECORD_FILE) < 0) {
		int error = -errno;

		unlinkat(directory, DRAFT, 0);
		return error;
	}
	return 0;
}

static bool unpack_identity(json_t *json, struct identity *identity)
{
	json_int_t started = 0;
	bool valid = json_unpack(json, "[iI]", &identity->pid, &started) == 0 && identity->pid >= 0;

	identity->started = started;
	return valid;
}

static struct own_settings *unpack_settings(json_t *threads)
{
	struct own_settings *settings = threads ? xcalloc(1, sizeof(*settings)) : NULL;
	json_t *thread;
	size_t i;

	json_array_foreach (threads, i, thread) {
		json_int_t slack_ns;
		int tid, resets_on_fork;

		if (settings && i < TREE_THREADS_MAX &&
		    json_unpack(thread, "[iIb]", &tid, &slack_ns, &resets_on_fork) == 0)
			settings->threads[settings->count++] =
				(struct thread_settings){tid, resets_on_fork, slack_ns};
	}
	return settings;
}

static bool unpack_collector(json_t *json, struct held_collector *collector)
{
	const char *cgroup = json_string_value(json_object_get(json, "cgroup"));

	collector->attached = json_is_true(json_object_get(json, "attached"));
	collector->leader_only = json_is_true(json_object_get(json, "leader_only"));
	collector->never_stopped = json_is_true(json_object_get(json, "never_stopped"));
	collector->never_boosted = json_is_true(json_object_get(json, "never_boosted"));
	collector->settings = unpack_settings(json_object_get(json, "threads"));
	collector->cgroup = cgroup ? xstrdup(cgroup) : NULL;
	return unpack_identity(json_object_get(json, "process"), &collector->process) &&
	       (!cgroup || text_starts_with(basename(cgroup), "lockstep-"));
}

static bool unpack(json_t *json, struct held_record *held)
{
	const char *id = json_string_value(json_object_get(json, "id"));
	const char *home = json_string_value(json_object_get(json, "cgroup_home"));
	json_t *items = json_object_get(json, "collectors");
	bool valid = id && strlen(id) == sizeof(held->id) - 1;
	json_t *value;
	size_t i;

	snprintf(held->id, sizeof(held->id), "%s", valid ? id : "");
	held->cgroup_home = home ? xstrdup(home) : NULL;
	held->count = json_array_size(items);
	held->collectors = xcalloc(held->count, sizeof(struct held_collector));
	json_array_foreach (items, i, value)
		valid &= unpack_collector(value, &held->collectors[i]);
	json_array_foreach (json_object_get(json, "pins"), i, value)
		if (json_is_string(value))
			strings_add(&held->pins, json_string_value(value));
	json_array_foreach (json_object_get(json, "cgroups"), i, value) {
		strings_add(&held->cgroups, json_string_value(value) ?: "");
		valid &= text_starts_with(basename(held->cgroups.items[i]), "lockstep-");
	}
	return valid && unpack_identity(json_object_get(json, "owner"), &held->owner) &&
	       unpack_identity(json_object_get(json, "guardian"), &held->guardian);
}

int held_record_load(struct held_record *held, int directory)
{
	AUTO_CLOSE int fd =
		openat(directory, HELD_RECORD_FILE, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	AUTO_FREE char *world = describe_world();
	json_auto_t *json = NULL;
	const char *recorded;
	struct stat status;

	*held = (struct held_record){0};
	if (fd < 0 && errno == ENOENT)
		return -ENOENT;
	if (fd < 0 || fstat(fd, &status) < 0)
		return log_fail(-errno, "can't read " HELD_RECORD_FILE ": %s", strerror(errno));
	if (status.st_uid != geteuid())
		return log_fail(-EPERM,
				HELD_RECORD_FILE " belongs to user %d; run recover as that user",
				status.st_uid);
	json = json_loadfd(fd, 0, NULL);
	recorded = json_string_value(json_object_get(json, "world"));
	if (recorded && strcmp(recorded, world) != 0)
		return -ENOENT;
	if (!recorded || !unpack(json, held))
		return log_fail(-EBADMSG,
				HELD_RECORD_FILE " is damaged; remove it to mend the trace alone");
	return 0;
}

void held_record_free(struct held_record *held)
{
	for (size_t i = 0; i < held->count; i++) {
		free(held->collectors[i].cgroup);
		free(held->collectors[i].settings);
	}
	if (held->link) {
		close(held->link->timer);
		munmap(held->link, sizeof(*held->link));
	}
	free(held->collectors);
	strings_free(&held->cgroups);
	free(held->cgroup_home);
	strings_free(&held->pins);
	*held = (struct held_record){0};
}
