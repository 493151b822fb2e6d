#include "config/resolve.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/proc.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/units.h"
#include "config/invoke.h"
#include "config/sharing.h"
#include "control/drive/drive.h"
#include "control/rhythm/period.h"
#include "mask/mask.h"
#include "trace/rundir.h"

#define NAME_STEM_MAX 26
#define REPLY_BYTES_DEFAULT (16 << 20)
/* Below this, a workload does not wait long for the tools' own timers. */
#define SLOW_START_NS (400 * MS)

/* One collector while its settings are being resolved. */
struct resolution {
	const struct config *config;
	const struct collector_config *asked;
	struct collector_spec *spec;
	struct recognition found;
	struct buffer why;
	bool *policy_is_told; /* the same for all */
};

static int refuse(struct resolution *resolution, const char *reason)
{
	buffer_add_text(&resolution->why, reason);
	return -EINVAL;
}

static bool runs_preset(const struct collector_config *asked)
{
	return !asked->command && !asked->poll && !asked->scrape && !asked->pid;
}

/* Whether the section has nothing to run, not even a preset with its name. */
static bool runs_nothing(const struct collector_config *asked)
{
	return asked->is_capture || (runs_preset(asked) && asked->watch.count > 0 &&
				     !asked->preset && !preset_find(asked->name));
}

static int find_preset(struct resolution *resolution)
{
	const struct collector_config *asked = resolution->asked;
	/* A section with nothing to run, such as [collector vmstat], names a preset. */
	AUTO_FREE char *name = xstrdup(asked->preset ? asked->preset : asked->name);
	struct nearest search = {.word = name};

	for (char *at = name; *at && asked->origin; at++)
		*at = (char)tolower((unsigned char)*at);
	resolution->spec->preset = preset_find(name);
	if (resolution->spec->preset)
		return 0;
	if (!asked->preset)
		return refuse(resolution, "give it a command, a preset, a poll or a pid");
	for (size_t i = 0; preset_at(i); i++)
		text_offer_nearest(&search, preset_at(i)->name);
	buffer_printf(&resolution->why, "there is no preset '%s'; ", name);
	if (search.best)
		buffer_printf(&resolution->why, "did you mean '%s'? ", search.best);
	buffer_printf(&resolution->why, "%see lockstep presets, or ", search.best ? "S" : "s");
	if (asked->is_capture)
		buffer_add_text(&resolution->why,
				"try --capture generic, or write a preset for it");
	else
		buffer_printf(&resolution->why, "write cmd:%s for a command", name);
	return -ENOENT;
}

static int parse_signal(struct resolution *resolution)
{
	const char *text = resolution->asked->kick;
	int64_t number = 0;

	if (strncasecmp(text, "SIG", 3) == 0)
		text += 3;
	units_parse_integer(text, &number);
	for (int each = 1; each < NSIG; each++)
		if (proc_signal_name(each) && strcasecmp(proc_signal_name(each), text) == 0)
			number = each;
	if (number < 1 || number >= NSIG || number == SIGKILL || number == SIGSTOP ||
	    number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) {
		buffer_printf(&resolution->why,
			      "kick: '%s' is not a signal that a tool can sample on; name one such "
			      "as SIGALRM or USR1",
			      resolution->asked->kick);
		return -EINVAL;
	}
	resolution->spec->kick.signal = (int)number;
	resolution->spec->kick.is_users = true;
	return 0;
}

static int check_keys(struct resolution *resolution)
{
	const struct collector_config *asked = resolution->asked;

	if (!!asked->command + !!asked->poll + !!asked->pid > 1)
		return refuse(resolution, "command, poll and pid exclude each other");
	if (asked->scrape && (asked->command || asked->poll || asked->pid))
		return refuse(resolution, "scrape can't go with a command, a poll or a pid");
	if (asked->args && !runs_preset(asked))
		return refuse(resolution,
			      "args is for a preset; put the arguments in the command itself");
	if (asked->pid && (asked->restart || asked->gate == true || asked->user))
		return refuse(resolution,
			      "restart, gate and user are for a collector that lockstep "
			      "launches, not for a pid");
	if (asked->kick && asked->gate == true)
		return refuse(resolution, "kick and gate exclude each other");
	if (asked->gate == true && !gate_is_supported())
		return refuse(resolution, "this kernel's seccomp can't notify, which a gate needs");
	if (asked->user && user_find(asked->user, &resolution->spec->user) < 0) {
		buffer_printf(&resolution->why, "there is no user '%s'", asked->user);
		return -ENOENT;
	}
	if (asked->user && geteuid() != 0 && resolution->spec->user.uid != geteuid())
		return refuse(resolution,
			      "only root can run a collector as another user; use sudo");
	for (size_t i = 0; i < asked->watch.count; i++)
		if (shell_split(asked->watch.items[i], &resolution->spec->watch) < 0)
			return refuse(resolution, "watch has a quote that is not closed");
	return asked->kick ? parse_signal(resolution) : 0;
}

static int take_source_keys(struct resolution *resolution)
{
	const struct collector_config *asked = resolution->asked;
	const struct http_options *http = &asked->http;
	struct collector_spec *spec = resolution->spec;

	if (!(spec->source && spec->source->uses_http) &&
	    (http->password_file || http->token_file || http->ca_file || http->insecure ||
	     http->reply_bytes_max))
		return refuse(resolution, "password-file, token-file, ca-file, insecure and "
					  "max-reply are for a scrape");
	if (!spec->source)
		return 0;
	if (http->password_file && http->token_file)
		return refuse(resolution, "password-file and token-file exclude each other");
	if (asked->user || asked->watch.count > 0)
		return refuse(
			resolution,
			"lockstep reads this source by itself, so user and watch do not apply");
	spec->http = *http;
	spec->http.reply_bytes_max = http->reply_bytes_max ?: REPLY_BYTES_DEFAULT;
	spec->preset = spec->preset ?: &preset_prometheus;
	spec->first.drive = &drive_in_process;
	return 0;
}

static int invoke(struct resolution *resolution, int64_t interval_ns)
{
	const struct collector_config *asked = resolution->asked;
	struct collector_spec *spec = resolution->spec;
	int error = asked->preset || runs_preset(asked) ? find_preset(resolution) : 0;

	if (error < 0)
		return error;
	strings_add(&spec->environment, "TERM=dumb");
	strings_add(&spec->environment, "S_COLORS=never");
	spec->pid = (pid_t)asked->pid;
	spec->first.drive = asked->poll ? &drive_poll : &drive_signal;
	/* `user` and `watch` need a real process. */
	if (runs_preset(asked) &&
	    (!spec->preset->program || !(asked->user || asked->watch.count > 0)))
		spec->source = spec->preset->source;
	if (asked->scrape)
		error = invoke_scrape(spec, asked->scrape, &resolution->found, &resolution->why);
	else if (runs_preset(asked))
		error = invoke_preset(spec, spec->preset, asked->args, interval_ns * asked->every,
				      &resolution->found, &resolution->why);
	else if (asked->pid)
		error = invoke_pid(spec, &resolution->found, &resolution->why);
	else
		error = invoke_line(spec, asked->poll ? asked->poll : asked->command,
				    &resolution->found, &resolution->why);
	if (!spec->preset && !resolution->found.is_pipeline)
		spec->preset = resolution->found.tool;
	/* `ipmitool sdr` prints once, however it was asked for. */
	if (resolution->found.tool && resolution->found.tool->is_poll &&
	    resolution->found.is_simple && !spec->first.nominal_ns)
		spec->first.drive = &drive_poll;
	return error < 0 ? error : take_source_keys(resolution);
}

/* For the workload's output, or a file that somebody else writes. */
static int invoke_nothing(struct resolution *resolution)
{
	const struct collector_config *asked = resolution->asked;
	struct collector_spec *spec = resolution->spec;
	int error;

	spec->has_no_process = true;
	spec->is_capture = asked->is_capture;
	spec->first.drive = &drive_passive;
	spec->first.line =
		asked->is_capture ? mask_words(&resolution->config->workload) : xstrdup("");
	if (asked->is_capture)
		shell_split(spec->first.line, &spec->first.tool_argv);
	resolution->found.program = xstrdup(asked->name);
	if (asked->passive == false || asked->restart || asked->args || asked->user)
		return refuse(resolution, "a watch by itself has no process to hold, restart or "
					  "start; give it a command or a pid");
	if (!asked->preset || strcmp(asked->preset, "generic") == 0)
		return 0;
	error = find_preset(resolution);
	if (error == 0 && asked->is_capture &&
	    preset_recognise(&spec->first.tool_argv, &resolution->found.match) == spec->preset)
		spec->first.nominal_ns = resolution->found.match.nominal_ns;
	return error;
}

static void switch_drive(struct resolution *resolution, const struct drive_ops *drive)
{
	struct collector_spec *spec = resolution->spec;
	struct invocation replaced = spec->first;

	invoke_redriven(&replaced, drive, &resolution->found, &spec->first);
	invocation_free(&replaced);
}

static bool takes_own_kick(const struct resolution *resolution)
{
	const struct recognition *found = &resolution->found;

	return found->tool && found->tool->kick_signal && found->is_simple &&
	       found->match.interval_word &&
	       (!resolution->spec->kick.is_users ||
		resolution->spec->kick.signal == found->tool->kick_signal);
}

static bool is_passive(const struct resolution *resolution)
{
	const struct collector_config *asked = resolution->asked;
	const struct collector_spec *spec = resolution->spec;

	if (asked->passive == UNSET && spec->preset && !spec->first.drive->traits.ends_by_exiting)
		return spec->preset->is_passive || spec->has_no_process;
	return asked->passive == true || spec->has_no_process;
}

static int choose_passive(struct resolution *resolution)
{
	const struct collector_config *asked = resolution->asked;

	if (resolution->spec->first.drive->traits.ends_by_exiting)
		return refuse(resolution,
			      "a poll samples only when it is started, so it can't be passive");
	if (asked->kick || asked->gate == true || asked->timeout_ns || asked->every > 1)
		return refuse(resolution, "a passive source is left to itself, so kick, gate, "
					  "timeout and every do not apply");
	resolution->spec->first.drive = &drive_passive;
	return 0;
}

static int choose_drive(struct resolution *resolution)
{
	const struct collector_config *asked = resolution->asked;
	struct collector_spec *spec = resolution->spec;

	if (is_passive(resolution))
		return choose_passive(resolution);
	spec->passive = asked->passive == UNSET && !(spec->preset && spec->preset->is_never_passive)
				? &drive_passive
				: NULL;
	/* A polled preset already does what restart, kick and gate ask for. */
	if (spec->first.drive->traits.ends_by_exiting && runs_preset(asked) &&
	    spec->preset->prefers_polling) {
		spec->restart = false;
		return 0;
	}
	if (spec->first.drive->traits.ends_by_exiting &&
	    (asked->kick || asked->gate == true || asked->restart))
		return refuse(resolution,
			      "a poll is started at each barrier, so kick, gate and restart "
			      "do not apply");
	if (!spec->first.drive->traits.ends_by_exiting && asked->timeout_ns)
		return refuse(resolution, "timeout is for a poll");
	if (asked->gate == true && spec->leader_only)
		return refuse(resolution,
			      "a gate also applies to a tool's children, so it can't go "
			      "with a workload or scope = leader");
	if (takes_own_kick(resolution)) {
		spec->kick.signal = resolution->found.tool->kick_signal;
		/* By name, since a wrapper such as timeout has a handler for SIGALRM too. */
		spec->kick.target = resolution->found.tool->kick_target
					    ? resolution->found.tool->kick_target
					    : resolution->found.tool->program;
	}
	if (asked->gate == true)
		spec->first.drive = &drive_gate;
	else if (asked->kick && takes_own_kick(resolution))
		switch_drive(resolution, &drive_kick);
	else if (asked->kick)
		spec->first.drive = &drive_kick;
	/* A freezer would hold a leader's children too. */
	else if (spec->first.drive == &drive_signal && !spec->leader_only &&
		 resolution->config->control.hold == HOLD_FREEZER)
		spec->first.drive = &drive_freezer;
	return 0;
}

/* The drive that can make a held tool sample early, or NULL. */
static const struct drive_ops *early_drive(const struct resolution *resolution)
{
	const struct collector_spec *spec = resolution->spec;

	if (!spec->first.drive->traits.has_own_timer || spec->pid)
		return NULL;
	if (takes_own_kick(resolution))
		return &drive_kick;
	return resolution->asked->gate != false && !spec->leader_only && gate_is_supported()
		       ? &drive_gate
		       : NULL;
}

static void add_fallback(struct resolution *resolution, const struct drive_ops *drive)
{
	struct collector_spec *spec = resolution->spec;

	spec->fallback = xcalloc(1, sizeof(*spec->fallback));
	invoke_redriven(&spec->first, drive, &resolution->found, spec->fallback);
}

/* The least period to which a hold can fit a tool whose interval is known; or 0. */
static int64_t needed_ns(const struct collector_spec *spec)
{
	return ceil_div(spec->first.nominal_ns + period_spare_ns(spec->first.nominal_ns),
			spec->every);
}

static int resolve_one(struct resolution *resolution, int64_t interval_ns)
{
	const struct collector_config *asked = resolution->asked;
	struct collector_spec *spec = resolution->spec;
	const struct preset *tool;
	int error = check_keys(resolution);

	if (error == 0)
		error = runs_nothing(asked) ? invoke_nothing(resolution)
					    : invoke(resolution, interval_ns);
	if (error < 0)
		return error;
	/* Only a built-in tool is known to sample on one stream. */
	tool = resolution->found.is_pipeline || (spec->preset && !spec->preset->command)
		       ? NULL
		       : spec->preset;
	spec->every = asked->every;
	spec->timeout_ns = asked->timeout_ns;
	spec->restart = asked->restart;
	spec->align =
		(enum align)(asked->align == UNSET ? resolution->config->align : asked->align);
	spec->tolerance_ns =
		asked->tolerance_ns ? asked->tolerance_ns : resolution->config->tolerance_ns;
	spec->leader_only =
		asked->scope == UNSET ? resolution->found.workload_runner != NULL : asked->scope;
	spec->leader_name = resolution->found.workload_runner;
	/*
	 * An unknown tool may print its samples on either stream, and a shell may redirect one to
	 * the other.
	 */
	spec->samples_on_stdout = spec->watch.count == 0 &&
				  !(tool && tool->samples_on_stderr && resolution->found.is_simple);
	spec->samples_on_stderr =
		spec->watch.count == 0 &&
		(tool ? tool->samples_on_stderr : !spec->first.drive->traits.ends_by_exiting);
	if (spec->is_capture)
		spec->samples_on_stdout = spec->samples_on_stderr = true;
	spec->tool = resolution->found.tool;
	error = choose_drive(resolution);
	return error < 0 ? error
			 : sharing_decide(resolution->config, asked, &resolution->found, spec,
					  resolution->policy_is_told, &resolution->why);
}

static bool is_taken(const struct config *config, const struct collector_specs *specs,
		     const char *name)
{
	for (int i = 0; i < specs->count; i++) {
		const char *other =
			specs->at[i].name ? specs->at[i].name : config->collectors.at[i].name;

		if (other && strcmp(other, name) == 0)
			return true;
	}
	return false;
}

static char *name_after(const struct config *config, const struct collector_specs *specs,
			const char *program)
{
	const char *start = program + strspn(program, ".-");
	AUTO_FREE char *stem = xstrndup(*start ? start : "tool", NAME_STEM_MAX);

	stem[strcspn(stem, ".")] = '\0';
	for (char *at = stem; *at; at++)
		*at = (char)(isalnum((unsigned char)*at) || *at == '-' ? tolower((unsigned char)*at)
								       : '_');
	for (int number = 1;; number++) {
		char *name = number == 1 ? xstrdup(stem) : xasprintf("%s-%d", stem, number);

		if (!is_taken(config, specs, name))
			return name;
		free(name);
	}
}

static int check_name(struct resolution *resolution)
{
	const struct collector_config *asked = resolution->asked;

	if (asked->name && !rundir_is_name(asked->name))
		return refuse(resolution, "a name is up to 31 lower-case letters, digits, _ and -");
	for (const struct collector_config *other = resolution->config->collectors.at;
	     other < asked; other++) {
		if (asked->name && other->name && strcmp(asked->name, other->name) == 0)
			return refuse(resolution, "two collectors have this name");
		if (asked->pid && asked->pid == other->pid)
			return refuse(resolution, "two collectors have this pid");
	}
	return 0;
}

static int complain(const struct resolution *resolution)
{
	const struct collector_config *asked = resolution->asked;

	return log_fail(-EINVAL, "%s%s%.60s%s%s", asked->origin ? asked->origin : "",
			asked->origin ? ": " : "", asked->name ? asked->name : "",
			asked->name ? ": " : "", resolution->why.data);
}

/* Typed commands go first: with no --interval, the presets take theirs. */
static int resolve_all(struct collector_specs *specs, const struct config *config,
		       struct resolution *resolutions)
{
	for (int presets_turn = 0; presets_turn <= 1; presets_turn++) {
		int64_t interval_ns = config->sync.interval_ns ? config->sync.interval_ns
							       : max64(specs->assumed_ns, SECOND);

		for (struct resolution *resolution = resolutions;
		     resolution < resolutions + specs->count; resolution++) {
			if (runs_preset(resolution->asked) != presets_turn)
				continue;
			if (check_name(resolution) < 0 || resolve_one(resolution, interval_ns) < 0)
				return complain(resolution);
			specs->assumed_ns =
				max64(specs->assumed_ns,
				      presets_turn ? interval_ns
				      : resolution->asked->kick || is_passive(resolution)
					      ? 0
					      : resolution->spec->first.nominal_ns /
							resolution->spec->every);
		}
	}
	return 0;
}

/* A built-in preset, whose command lockstep has chosen, and whose way of waiting it knows. */
static bool may_redrive_unasked(const struct resolution *resolution)
{
	const struct preset *tool = resolution->found.tool;

	return runs_preset(resolution->asked) && tool &&
	       (tool->pacing == PACING_SLEEP || tool->pacing == PACING_ALARM) &&
	       early_drive(resolution);
}

/* A gate would cost a plain user's perf its capabilities, and arguments may change how a tool
 * sleeps. */
static bool is_sure_of_gate(const struct resolution *resolution)
{
	return geteuid() == 0 && !resolution->asked->user && !resolution->asked->args;
}

/*
 * A hold can only delay. Presets get a kick or a gate instead if that keeps a period which holds
 * would stretch far, or if it saves a workload the wait for their timers.
 */
static void choose_early_drives(struct collector_specs *specs, const struct config *config,
				struct resolution *resolutions)
{
	const struct sync_setup *sync = &config->sync;
	int64_t interval_ns = sync->interval_ns ?: specs->assumed_ns, most_ns = 0;
	bool holds_always =
		sync->resync_every <= 1 && !sync->resync_drift_ns && !sync->max_delay_ns;
	bool can_keep = holds_always && sync->interval_ns, is_foreseen = true;
	bool starts_sooner = holds_always && config_starts_at_once(config) &&
			     config->control.hold == HOLD_SIGNAL && interval_ns >= SLOW_START_NS;
	struct resolution *end = resolutions + specs->count;
	bool keeps;

	for (const struct resolution *each = resolutions; each < end; each++) {
		if (!each->spec->first.drive->traits.has_own_timer)
			continue;
		most_ns = max64(most_ns, needed_ns(each->spec));
		starts_sooner &= early_drive(each) != &drive_gate || is_sure_of_gate(each);
		if (may_redrive_unasked(each))
			continue;
		starts_sooner = false;
		is_foreseen &= each->spec->first.nominal_ns > 0;
		can_keep &= !period_is_overstretched(interval_ns, needed_ns(each->spec));
	}
	keeps = can_keep && period_is_overstretched(interval_ns, most_ns);
	/* It must be the period of a host that has no workload. */
	specs->needed_ns = starts_sooner && !keeps && !sync->exact ? most_ns : 0;
	for (struct resolution *each = resolutions; each < end; each++) {
		const struct drive_ops *drive = early_drive(each);
		bool is_slow = needed_ns(each->spec) > interval_ns;
		bool is_known = may_redrive_unasked(each);

		/* Any other is watched first, since the period that it has to fit is not known. */
		if ((is_known &&
		     (starts_sooner || (keeps && is_slow && is_foreseen && !sync->exact))) ||
		    (sync->exact && is_slow && drive == &drive_kick))
			switch_drive(each, drive);
		else if (drive && (sync->exact || (is_known && can_keep)))
			add_fallback(each, drive);
	}
}

/* The workload does not wait for what the user has not asked for. */
static bool are_quick(const struct collector_specs *specs, const struct config *config)
{
	bool any = false;

	for (const struct collector_spec *spec = specs->at; spec < specs->at + specs->count;
	     spec++) {
		bool is_quick = spec->source && spec->source->is_quick && spec->every == 1;

		if (!is_quick && !spec->is_capture && !config->has_default_set)
			return false;
		any |= is_quick;
	}
	return any;
}

int collector_specs_resolve(struct collector_specs *specs, const struct config *config)
{
	AUTO_FREE struct resolution *resolutions =
		xcalloc(config->collectors.count, sizeof(*resolutions));
	bool policy_is_told = false;
	int error;

	*specs = (struct collector_specs){xcalloc(config->collectors.count, sizeof(*specs->at)),
					  .count = (int)config->collectors.count};
	for (int i = 0; i < specs->count; i++)
		resolutions[i] = (struct resolution){.config = config,
						     .asked = &config->collectors.at[i],
						     .spec = &specs->at[i],
						     .policy_is_told = &policy_is_told};
	error = resolve_all(specs, config, resolutions);
	if (error == 0 && config->control.hold != HOLD_NONE)
		choose_early_drives(specs, config, resolutions);
	for (struct resolution *resolution = resolutions; resolution < resolutions + specs->count;
	     resolution++) {
		if (error == 0)
			resolution->spec->name =
				resolution->asked->name
					? xstrdup(resolution->asked->name)
					: name_after(config, specs, resolution->found.program);
		free(resolution->found.program);
		buffer_free(&resolution->why);
	}
	specs->has_short_rows =
		error == 0 && config_allows_short_rows(config) && are_quick(specs, config);
	return error;
}

void collector_specs_free(struct collector_specs *specs)
{
	for (int i = 0; i < specs->count; i++)
		collector_spec_free(&specs->at[i]);
	free(specs->at);
}
