#include "config/config.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/proc.h"
#include "base/text.h"
#include "base/units.h"
#include "config/default_set.h"
#include "event/event.h"

void config_init(struct config *config)
{
	*config = (struct config){0};
	options_init(run_options, config);
}

void config_free(struct config *config)
{
	for (size_t i = 0; i < config->collectors.count; i++) {
		options_free(collector_options, &config->collectors.at[i]);
		free(config->collectors.at[i].name);
		free(config->collectors.at[i].origin);
	}
	free(config->collectors.at);
	options_free(run_options, config);
	strings_free(&config->workload);
}

struct collector_config *config_add_collector(struct config *config)
{
	struct collector_config *collector;

	if (config->collectors.count == COLLECTORS_MAX) {
		log_line("a run takes at most %d collectors; split them over runs with the same "
			 "--exact period",
			 COLLECTORS_MAX);
		return NULL;
	}
	collector = ARRAY_ADD(
		config->collectors,
		{.gate = UNSET, .passive = UNSET, .align = UNSET, .share = UNSET, .scope = UNSET});
	options_init(collector_options, collector);
	return collector;
}

int config_add_spec(struct config *config, const char *spec)
{
	struct collector_config *collector = config_add_collector(config);
	size_t length = strspn(spec, "abcdefghijklmnopqrstuvwxyz0123456789_-");

	if (!collector)
		return -E2BIG;
	/* An upper-case word before = is a variable for the command's environment. */
	if (length > 0 && spec[length] == '=') {
		collector->name = xstrndup(spec, length);
		spec += length + 1;
	}
	if (text_starts_with(spec, "passive:")) {
		collector->passive = true;
		spec += strlen("passive:");
	}
	if (text_starts_with(spec, "poll:"))
		collector->poll = xstrdup(spec + strlen("poll:"));
	else if (text_starts_with(spec, "scrape:"))
		collector->scrape = xstrdup(spec + strlen("scrape:"));
	else if (text_starts_with(spec, "cmd:"))
		collector->command = xstrdup(spec + strlen("cmd:"));
	else if (strpbrk(spec, " \t\n/") || !*spec)
		collector->command = xstrdup(spec);
	else
		collector->preset = xstrdup(spec);
	return 0;
}

static int check_resync(struct config *config)
{
	const char *text = config->resync;

	if (strncasecmp(text, "drift:", strlen("drift:")) == 0) {
		if (units_parse_duration(text + strlen("drift:"), &config->sync.resync_drift_ns) ==
			    0 &&
		    config->sync.resync_drift_ns > 0)
			return 0;
	} else if (units_parse_integer(text, &config->sync.resync_every) == 0 &&
		   config->sync.resync_every > 0) {
		return 0;
	}
	return log_fail(-EINVAL,
			"--resync: '%s' is neither a count, such as 10, nor a drift with a unit, "
			"such as drift:5ms",
			text);
}

static bool read_cpu(const char **at, long *cpu)
{
	char *end;

	if (!isdigit((unsigned char)**at))
		return false;
	*cpu = strtol(*at, &end, 10);
	*at = end;
	return *cpu < CPU_SETSIZE;
}

static int check_cpus(struct config *config)
{
	const char *at = config->cpus;
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	do {
		long first = 0, last;
		bool valid = read_cpu(&at, &first);

		last = first;
		if (valid && *at == '-') {
			at++;
			valid = read_cpu(&at, &last);
		}
		if (!valid || last < first || (*at && *at != ','))
			return log_fail(-EINVAL, "--cpus: '%s' is not a list such as 0-1,6",
					config->cpus);
		for (size_t cpu = (size_t)first; cpu <= (size_t)last; cpu++) {
			if (!CPU_ISSET(cpu, &allowed))
				return log_fail(-EINVAL,
						"--cpus: CPU %zu is not one of the %d that "
						"lockstep may use here",
						cpu, CPU_COUNT(&allowed));
			CPU_SET(cpu, &config->cpu_set);
		}
	} while (*at++);
	return 0;
}

static const char *find_contradiction(const struct config *config)
{
	if (config->control.observe == OBSERVE_INOTIFY &&
	    (config->control.hook != HOOK_AUTO || config->control.pin))
		return "--hook and --pin are for eBPF, so they can't go with --observe inotify";
	if (config->control.hold == HOLD_NONE && config->sync.require_lock)
		return "--hold none only watches and never locks, so it can't go with "
		       "--require-lock";
	if (config->workload.count == 0 && config->capture)
		return "--capture is for a workload; give one after --";
	if (config->workload.count == 0 && (config->before_ns || config->after_ns || config->user))
		return "--before, --after and --user are for a workload; give one after --";
	return NULL;
}

static int add_capture(struct config *config)
{
	struct collector_config *collector = config_add_collector(config);

	if (!collector)
		return -E2BIG;
	collector->name = xstrdup(CAPTURED_NAME);
	collector->preset = xstrdup(config->capture);
	collector->is_capture = true;
	return 0;
}

bool config_has_workload_or_pid(const struct config *config)
{
	return config->workload.count > 0 || config->pid;
}

bool config_wants_tasks(const struct config *config)
{
	return config->tasks == TASKS_AUTO ? config_has_workload_or_pid(config)
					   : config->tasks == TASKS_ALWAYS;
}

bool config_starts_at_once(const struct config *config)
{
	return (config->workload.count > 0 || config->is_preview) && !config->sync.require_lock;
}

bool config_allows_short_rows(const struct config *config)
{
	const struct sync_setup *sync = &config->sync;

	return config->workload.count > 0 && !sync->require_lock && !sync->watch_only &&
	       !sync->measure_count && !sync->measure_ns && !sync->first_barrier_ns;
}

int config_check(struct config *config)
{
	const char *contradiction = find_contradiction(config);

	if (!proc_has_pidfds())
		return log_fail(-ENOSYS,
				"this kernel, or a container's seccomp filter, refuses pidfd_open, "
				"without which lockstep can't hold processes safely; use a kernel "
				"that has it, such as Linux 5.8 or RHEL 9's");
	if (contradiction)
		return log_fail(-EINVAL, "%s", contradiction);
	config->sync.watch_only = config->control.hold == HOLD_NONE;
	if (check_resync(config) < 0 || (config->cpus && check_cpus(config) < 0) ||
	    stream_config_check(&config->stream) < 0 ||
	    (config->collectors.count == 0 && default_set_add(config) < 0))
		return -EINVAL;
	return config->capture ? add_capture(config) : 0;
}
