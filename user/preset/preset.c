#include "preset/preset.h"

#include <string.h>

#include "base/number.h"
#include "base/shell.h"
#include "base/text.h"
#include "parse/words.h"
#include "preset/catalog.h"
#include "preset/definition.h"

/* These programs run a command on this host, and leave its timing and its output alone. */
#define WRAPPERS                                                                            \
	" chrt env exec ionice nice nohup numactl python3 setsid stdbuf sudo taskset time " \
	"timeout unbuffer "

extern const struct preset preset_vmstat, preset_free, preset_top, preset_iostat, preset_mpstat,
	preset_pidstat, preset_sar, preset_perf, preset_dstat, preset_atop, preset_collectl,
	preset_ipmi, preset_nvidia_smi, preset_turbostat, preset_procfs, preset_cgroup, preset_rapl,
	preset_hwmon, preset_redfish, preset_counters;

const struct preset *const presets[] = {
	&preset_vmstat,     &preset_free,      &preset_top,
	&preset_iostat,     &preset_mpstat,    &preset_pidstat,
	&preset_sar,        &preset_perf,      &preset_dstat,
	&preset_atop,       &preset_collectl,  &preset_ipmi,
	&preset_nvidia_smi, &preset_turbostat, &preset_procfs,
	&preset_cgroup,     &preset_rapl,      &preset_hwmon,
	&preset_redfish,    &preset_counters,  NULL,
};

const struct preset *preset_at(size_t index)
{
	static const struct preset *const parsers[] = {&preset_prometheus, &preset_influx};
	size_t tools = COUNT_OF(presets) - 1;

	if (index < tools)
		return presets[index];
	index -= tools;
	return index < COUNT_OF(parsers) ? parsers[index] : catalog_at(index - COUNT_OF(parsers));
}

const struct preset *preset_find(const char *name)
{
	for (size_t i = 0; preset_at(i); i++)
		if (strcmp(preset_at(i)->name, name) == 0)
			return preset_at(i);
	return NULL;
}

bool preset_command(const struct preset *preset, int64_t interval_ns, const struct strings *args,
		    struct strings *argv)
{
	struct command_match match = {0};

	if (preset->prefers_polling) {
		strings_add(argv, preset->program);
		strings_extend(argv, args);
		preset->recognise(argv, &match);
		if (!match.nominal_ns)
			return true;
		strings_free(argv);
	}
	preset->command(interval_ns, args, argv);
	return preset->is_poll;
}

const struct format *preset_format(const struct preset *preset)
{
	return preset ? preset->format : NULL;
}

const struct preset *preset_recognise(const struct strings *argv, struct command_match *match)
{
	for (const struct preset *const *each = presets; *each && argv->count > 0; each++) {
		*match = (struct command_match){0};
		if ((*each)->program && strcmp((*each)->program, basename(argv->items[0])) == 0 &&
		    (*each)->recognise(argv, match))
			return *each;
	}
	*match = (struct command_match){0};
	for (size_t i = 0; catalog_at(i) && argv->count > 0; i++)
		if (definition_recognise(catalog_at(i)->definition, argv, match))
			return catalog_at(i);
	return NULL;
}

bool preset_is_wrapper(const char *program)
{
	return word_in(basename(program), WRAPPERS);
}

const struct preset *preset_recognise_line(const char *line, struct strings *argv,
					   struct command_match *match)
{
	AUTO_STRINGS struct strings words = {0};
	bool is_wrapped = false;

	if (shell_split(line, &words) < 0)
		return NULL;
	for (size_t i = 0; i < words.count; i++)
		if (shell_is_operator(words.items[i]))
			return NULL;
	for (size_t i = 0; i < words.count; i++) {
		const struct strings rest = {.items = words.items + i, .count = words.count - i};
		const struct preset *preset = preset_recognise(&rest, match);
		const char *word = words.items[i];

		if (preset) {
			strings_extend(argv, &rest);
			return preset;
		}
		/* A wrapper's own arguments are options and numbers. */
		if (preset_is_wrapper(word))
			is_wrapped = true;
		else if (!shell_is_assignment(word) &&
			 !(is_wrapped && strchr("-0123456789", *word)))
			return NULL;
	}
	return NULL;
}
