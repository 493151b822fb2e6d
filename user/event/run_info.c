#include "event/run_info.h"

#include "event/context.h"

/* Bounds a reader's memory when a collector keeps restarting for weeks. */
#define OWN_PIDS_MAX (4 * COLLECTORS_MAX)

struct member {
	const char *name;
	size_t offset;
};

/* clang-format off */
#define MEMBER(name) {#name, offsetof(struct workload_cost, name)}

static const struct member numbers[] = {
	MEMBER(status), MEMBER(signal), MEMBER(wall_ns), MEMBER(user_ns), MEMBER(system_ns),
	MEMBER(max_rss_bytes), MEMBER(read_bytes), MEMBER(write_bytes), MEMBER(major_faults),
	MEMBER(voluntary_switches), MEMBER(involuntary_switches), MEMBER(orphans),
	MEMBER(orphans_running), MEMBER(orphans_cpu_ns),
};
static const struct member flags[] = {
	MEMBER(max_rss_is_bound), MEMBER(interrupted), MEMBER(outlasted),
};
/* clang-format on */

json_t *workload_cost_json(const struct workload_cost *cost, pid_t pid)
{
	json_t *json = json_pack("{si}", "pid", pid);
	const char *base = (const char *)cost;

	for (const struct member *each = numbers; each < numbers + COUNT_OF(numbers); each++)
		json_object_set_new(json, each->name,
				    json_integer(*(const int64_t *)(base + each->offset)));
	for (const struct member *each = flags; each < flags + COUNT_OF(flags); each++)
		json_object_set_new(json, each->name,
				    json_boolean(*(const bool *)(base + each->offset)));
	return json;
}

/* A figure that is missing must not read as zero, so it makes the whole cost unknown. */
static bool read_cost(const json_t *json, struct workload_cost *cost)
{
	char *base = (char *)cost;

	for (const struct member *each = numbers; each < numbers + COUNT_OF(numbers); each++) {
		const json_t *value = json_object_get(json, each->name);

		if (!json_is_integer(value))
			return false;
		*(int64_t *)(base + each->offset) = sane_time_ns(json_integer_value(value));
	}
	for (const struct member *each = flags; each < flags + COUNT_OF(flags); each++)
		*(bool *)(base + each->offset) = json_is_true(json_object_get(json, each->name));
	return true;
}

static void add_own_pid(struct run_info *info, int64_t pid)
{
	if (pid > 0 && pid <= INT32_MAX && info->own_pids.count < OWN_PIDS_MAX &&
	    !run_info_is_own(info, (pid_t)pid))
		ARRAY_ADD(info->own_pids, (pid_t)pid);
}

static void read_run(struct run_info *info, json_t *about)
{
	json_t *setup = json_object_get(about, "setup"), *pid;
	const char *role;

	json_decref(info->setup);
	info->setup = json_is_object(setup) ? json_incref(setup) : NULL;
	json_object_foreach (json_object_get(about, "pids"), role, pid)
		add_own_pid(info, json_integer_value(pid));
}

void run_info_feed(struct run_info *info, const struct event *event)
{
	json_auto_t *about = event->type == EVENT_RUN || event->type == EVENT_COST
				     ? json_loadb(event->data ?: "", event->size, 0, NULL)
				     : NULL;

	if (event->type == EVENT_RUN) {
		read_run(info, about);
	} else if (event->type == EVENT_COST) {
		info->has_cost = read_cost(about, &info->cost);
	} else if (event->type == EVENT_LAUNCH) {
		add_own_pid(info, event->launch.pid);
	} else if (event->type == EVENT_WORKLOAD && !info->command) {
		info->command = xstrdup(event->text ?: "");
		info->workload_pid = (pid_t)clamp64(event->workload.pid, 0, INT32_MAX);
	}
}

void run_info_free(struct run_info *info)
{
	json_decref(info->setup);
	free(info->command);
	free(info->own_pids.at);
	*info = (struct run_info){0};
}

const char *run_info_setup(const struct run_info *info, const char *name)
{
	return json_string_value(json_object_get(info->setup, name));
}

bool run_info_is_own(const struct run_info *info, pid_t pid)
{
	ARRAY_EACH (own, info->own_pids)
		if (*own == pid)
			return true;
	return false;
}
