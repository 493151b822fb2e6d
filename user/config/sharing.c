#include "config/sharing.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/shell.h"

/* Why this collector can't take the shared reading; NULL if it can. */
static const char *find_unfitness(const struct recognition *found,
				  const struct collector_spec *spec)
{
	const struct preset *tool = found->tool;
	const struct drive_traits *drive = &spec->first.drive->traits;

	if (spec->source)
		return spec->source->uses_http ? "its data comes from a server" : NULL;
	if (!tool || !tool->copies)
		return "it is not a preset that reads the system-wide files";
	if (drive->is_passive)
		return "it is passive";
	if (spec->pid)
		return "an attached process keeps its own view of /proc";
	if (!found->is_simple || found->workload_runner || spec->leader_only)
		return "the other commands that it runs must see the real /proc";
	if (drive->ends_by_exiting &&
	    (spec->first.nominal_ns || tool->live_files & COUNTER_PROCESS))
		return "it reads more than once for each sample";
	if (drive->has_own_timer && !spec->first.nominal_ns)
		return "its command gives no interval";
	if (spec->kick.is_users && !spec->kick.target)
		return "it samples by its own timer too, beside the kicks";
	return NULL;
}

/* The option that leaves some barriers unheld; NULL if there is none. */
static const char *find_policy(const struct config *config, const struct collector_spec *spec)
{
	if (config->control.hold == HOLD_NONE)
		return "--hold none";
	if (!spec->first.drive->traits.has_own_timer)
		return NULL;
	if (config->sync.resync_every > 1 || config->sync.resync_drift_ns)
		return "--resync";
	return config->sync.max_delay_ns ? "--max-delay" : NULL;
}

static void add_paths(struct mount_needs *needs, const char *list)
{
	AUTO_FREE char *copy = xstrdup(list ?: "");
	char *rest = copy;

	for (const char *path; (path = strsep(&rest, ":"));)
		if (*path)
			mount_needs_add(needs, path);
}

/* Any word may be a program that a wrapper runs, or hold the name of a file. */
static void find_mount_needs(const struct preset *tool, struct collector_spec *spec)
{
	struct mount_needs *needs = &spec->mount_needs;

	mount_needs_add(needs, ".");
	add_paths(needs, getenv("LD_LIBRARY_PATH"));
	for (size_t i = 0; i < spec->first.argv.count; i++) {
		const char *word = spec->first.argv.items[i];
		AUTO_FREE char *program = shell_which(word);

		mount_needs_add(needs, program ?: strchr(word, '=') ? strchr(word, '=') + 1 : word);
	}
	for (size_t i = 0; i < spec->environment.count; i++)
		add_paths(needs, strchr(spec->environment.items[i], '/'));
	needs->sees_all =
		tool->mount_options && argv_find(&spec->first.tool_argv, " ", tool->mount_options);
}

static unsigned files_named(const struct collector_spec *spec)
{
	unsigned files = 0;

	for (size_t i = 0; i < spec->first.argv.count; i++)
		files |= share_kind_of(spec->first.argv.items[i]);
	return files;
}

int sharing_decide(const struct config *config, const struct collector_config *asked,
		   const struct recognition *found, struct collector_spec *spec, bool *told,
		   struct buffer *why)
{
	enum share_choice choice =
		(enum share_choice)(asked->share == UNSET ? config->share : asked->share);
	const char *unfitness = find_unfitness(found, spec);
	const char *policy = find_policy(config, spec);
	bool aligns_reads = spec->align == ALIGN_AUTO || spec->align == ALIGN_READ;

	spec->share = SHARE_NEVER;
	if (choice == SHARE_NEVER || (unfitness && asked->share != SHARE_ALWAYS))
		return 0;
	if (!unfitness && !policy && aligns_reads) {
		spec->share = choice;
		spec->shared_files = spec->source ? files_named(spec) : found->tool->copies;
		if (!spec->source)
			find_mount_needs(found->tool, spec);
		return 0;
	}
	if (choice == SHARE_AUTO) {
		if (aligns_reads && !*told && config->control.hold != HOLD_NONE)
			log_line("%s leaves barriers unheld, so held tools share no reading",
				 policy);
		*told |= aligns_reads;
		return 0;
	}
	buffer_printf(why, "%s can't share a reading: ", found->program);
	if (unfitness)
		buffer_add_text(why, unfitness);
	else if (policy)
		buffer_printf(why, "%s leaves barriers unheld", policy);
	else
		buffer_add_text(why, "that needs --align auto or read");
	buffer_add_text(why, "; leave share at auto");
	return -EINVAL;
}
