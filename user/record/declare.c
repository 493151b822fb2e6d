#include "record/declare.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "event/notice.h"
#include "mask/mask.h"
#include "preset/definition.h"
#include "trace/packet.h"

#define VERSION_PATIENCE_MS 1000

static void set_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, text_json(text));
}

static json_t *config_json(const struct config *config)
{
	json_t *json = json_object();

	for (option_tables table = run_options; *table; table++) {
		for (const struct option_spec *spec = *table; spec->name; spec++) {
			AUTO_BUFFER struct buffer value = {0};

			if (option_show(spec, config, &value))
				set_text(json, spec->name, value.data);
		}
	}
	if (config->workload.count > 0) {
		AUTO_FREE char *workload = mask_words(&config->workload);

		set_text(json, "workload", workload);
	}
	return json;
}

static json_t *pids_json(const struct collectors *collectors, pid_t relay)
{
	json_t *json = json_pack("{sisi}", "lockstep", getpid(), "guardian",
				 collectors->held.guardian.pid);

	if (relay)
		json_object_set_new(json, "relay", json_integer(relay));
	return json;
}

void declare_run(struct event_queue *queue, const struct config *config,
		 const struct collectors *collectors, const struct run_conditions *conditions)
{
	json_auto_t *json = json_pack("{sissss}", "format", TRACE_FORMAT, "version",
				      LOCKSTEP_VERSION, "id", collectors->run_id);
	AUTO_BUFFER struct buffer hold = {0};
	AUTO_FREE char *text = NULL;
	struct utsname system;

	uname(&system);
	set_text(json, "host", system.nodename);
	set_text(json, "kernel", system.release);
	set_text(json, "machine", system.machine);
	json_object_set_new(json, "cpus", json_integer(sysconf(_SC_NPROCESSORS_ONLN)));
	set_text(json, "observe", observer_method_name(collectors->observer));
	set_text(json, "hook", observer_hook_name(collectors->observer));
	option_show(options_find(run_options, "hold"), config, &hold);
	set_text(json, "hold", hold.data);
	json_object_set_new(json, "realtime", json_boolean(conditions->realtime));
	set_text(json, "no_tasks", conditions->no_tasks);
	set_text(json, "stay_awake", conditions->awake);
	json_object_set_new(json, "boot_offset_ns",
			    json_integer(clock_read_ns(CLOCK_BOOTTIME) - clock_now_ns()));
	json_object_set_new(json, "config", config_json(config));
	json_object_set_new(json, "pids", pids_json(collectors, conditions->relay));
	json_object_set_new(json, "page_bytes", json_integer(sysconf(_SC_PAGESIZE)));
	json_object_set(json, "devices", conditions->devices);
	json_object_set(json, "setup", conditions->setup);
	text = json_dumps(json, JSON_COMPACT);
	event_send_now(queue, (struct event){.type = EVENT_RUN,
					     .collector = NO_COLLECTOR,
					     .data = text,
					     .size = strlen(text)});
	event_send_now(queue, (struct event){
				      .type = EVENT_CLOCK,
				      .collector = NO_COLLECTOR,
				      .clock = {clock_wall_offset_ns(), 0, 0, clock_error_ns()},
			      });
}

/* For the caller to free; NULL if it is not known. */
static char *ask_version(const struct collector_spec *spec)
{
	const struct preset *preset = spec->preset;
	posix_spawn_file_actions_t actions;
	char line[256] = "";
	int ends[2];
	pid_t pid;

	if (!preset || !preset->version_flag || spec->first.tool_argv.count == 0 || spec->pid ||
	    strcmp(basename(spec->first.tool_argv.items[0]), preset->program) != 0 ||
	    spec->user.name || pipe2(ends, O_CLOEXEC) < 0)
		return NULL;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	if (posix_spawnp(
		    &pid, spec->first.tool_argv.items[0], &actions, NULL,
		    (char *[]){spec->first.tool_argv.items[0], (char *)preset->version_flag, NULL},
		    environ) != 0)
		pid = 0;
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	while (pid && !strchr(line, '\n') &&
	       poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, VERSION_PATIENCE_MS) > 0)
		if (read(ends[0], line + strlen(line), sizeof(line) - 1 - strlen(line)) <= 0)
			break;
	close(ends[0]);
	if (pid) {
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	line[strcspn(line, "\n")] = '\0';
	return line[0] ? xstrdup(line) : NULL;
}

static const char *find_setting(const struct collector_spec *spec, const char *name)
{
	size_t length = strlen(name);

	for (size_t i = spec->environment.count; i > 0; i--)
		if (strncmp(spec->environment.items[i - 1], name, length) == 0 &&
		    spec->environment.items[i - 1][length] == '=')
			return spec->environment.items[i - 1] + length + 1;
	return getenv(name);
}

static const char *find_locale(const struct collector_spec *spec)
{
	for (const char *const *name = (const char *const[]){"LC_ALL", "LC_NUMERIC", "LANG", NULL};
	     *name; name++) {
		const char *value = find_setting(spec, *name);

		if (value && *value)
			return value;
	}
	return "C";
}

struct event *declaration_of(const struct collector_spec *spec, int index,
			     const struct invocation *invocation)
{
	json_auto_t *json = json_object();
	AUTO_FREE char *text = NULL;

	set_text(json, "name", spec->name);
	set_text(json, "command", invocation->line);
	if (spec->preset) {
		set_text(json, "preset", spec->preset->name);
		json_object_set_new(json, "argv", texts_json(&invocation->tool_argv));
	}
	if (spec->preset && spec->preset->definition)
		set_text(json, "definition", spec->preset->definition->reading.data);
	if (spec->version)
		set_text(json, "version", spec->version);
	if (spec->pid)
		json_object_set_new(json, "pid", json_integer(spec->pid));
	else
		set_text(json, "locale", find_locale(spec));
	if (spec->source)
		json_object_set_new(json, "in_process", json_true());
	if (spec->watch.count > 0)
		json_object_set_new(json, "watch", texts_json(&spec->watch));
	json_object_set_new(json, "tolerance_ns", json_integer(spec->tolerance_ns));
	text = json_dumps(json, JSON_COMPACT);
	return event_clone(&(struct event){
		.type = EVENT_COLLECTOR,
		.collector = index,
		.declared = {invocation->drive->traits.kind, spec->every, invocation->nominal_ns},
		.text = spec->name,
		.data = text,
		.size = strlen(text),
	});
}

void declare_collectors(struct event_queue *queue, struct collector_specs *specs)
{
	for (struct collector_spec *spec = specs->at; spec < specs->at + specs->count; spec++) {
		AUTO_FREE struct event *declared = NULL;

		/* Collectors that run one program share one look at its version. */
		if (spec == specs->at || strcmp(spec->first.line, spec[-1].first.line) != 0)
			spec->version = ask_version(spec);
		else if (spec[-1].version)
			spec->version = xstrdup(spec[-1].version);
		declared = declaration_of(spec, (int)(spec - specs->at), &spec->first);
		event_send_now(queue, *declared);
	}
}
