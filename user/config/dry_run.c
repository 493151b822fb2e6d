/* --dry-run. */
#include <signal.h>
#include <string.h>

#include "base/memory.h"
#include "base/proc.h"
#include "base/text.h"
#include "config/resolve.h"
#include "event/schema.h"
#include "mask/mask.h"

static void print_line(const char *key, const char *value)
{
	AUTO_BUFFER struct buffer printable = {0};

	text_add_printable(&printable, value, strlen(value));
	printf("%s = %s\n", key, buffer_text(&printable));
}

/* `mask` is for what may hold a password. */
static void print_options(option_tables tables, const void *target, bool mask)
{
	for (; *tables; tables++) {
		for (const struct option_spec *spec = *tables; spec->name; spec++) {
			AUTO_BUFFER struct buffer value = {0};
			AUTO_FREE char *masked = NULL;

			if (!strcmp(spec->name, "config") || !strcmp(spec->name, "dry-run") ||
			    !option_show(spec, target, &value))
				continue;
			masked = mask ? mask_line(value.data) : NULL;
			print_line(spec->name, masked ? masked : value.data);
		}
	}
}

void collector_specs_print(const struct config *config, const struct collector_specs *specs)
{
	puts("[run]");
	print_options(run_options, config, false);
	if (config->workload.count > 0) {
		AUTO_FREE char *workload = mask_words(&config->workload);

		print_line("# workload", workload);
	}
	for (int i = 0; i < specs->count; i++) {
		const struct collector_spec *spec = &specs->at[i];
		struct collector_config shown = config->collectors.at[i];

		/*
		 * Print the command with its args, since masking a password needs the program's
		 * name.
		 */
		if (spec->is_capture)
			continue;
		if (!spec->pid && !spec->has_no_process && !spec->source)
			*(spec->first.drive->traits.ends_by_exiting ? &shown.poll
								    : &shown.command) =
				spec->first.line;
		if (!spec->source)
			shown.args = NULL;
		if (spec->first.drive->traits.ends_by_exiting)
			shown.command = NULL;
		if (spec->first.drive == &drive_kick && !shown.kick)
			shown.kick = (char *)proc_signal_name(spec->kick.signal);
		if (spec->first.drive == &drive_gate)
			shown.gate = true;
		shown.preset = spec->preset ? (char *)spec->preset->name : NULL;
		shown.scope = spec->leader_only;
		printf("\n[collector %s]\n", spec->name);
		print_options(collector_options, &shown, true);
		if (spec->fallback)
			printf("# by a %s, if a hold can't fit it to the period\n",
			       event_label(drive_labels, spec->fallback->drive->traits.kind));
	}
}
