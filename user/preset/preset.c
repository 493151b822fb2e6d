#include "preset/preset.h"

#include <string.h>

extern const struct preset preset_vmstat, preset_free, preset_top, preset_iostat, preset_mpstat,
	preset_pidstat, preset_sar, preset_perf, preset_dstat, preset_atop, preset_collectl,
	preset_ipmi, preset_nvidia_smi, preset_turbostat, preset_procfs;

const struct preset *const presets[] = {
	&preset_vmstat,     &preset_free,      &preset_top,      &preset_iostat,
	&preset_mpstat,     &preset_pidstat,   &preset_sar,      &preset_perf,
	&preset_dstat,      &preset_atop,      &preset_collectl, &preset_ipmi,
	&preset_nvidia_smi, &preset_turbostat, &preset_procfs,   NULL,
};

const struct preset *preset_find(const char *name)
{
	for (const struct preset *const *each = presets; *each; each++)
		if (strcmp((*each)->name, name) == 0)
			return *each;
	return NULL;
}

const struct preset *preset_recognise(const struct strings *argv, struct preset_match *match)
{
	for (const struct preset *const *each = presets; *each && argv->count > 0; each++) {
		*match = (struct preset_match){0};
		if (strcmp((*each)->program, basename(argv->items[0])) == 0 &&
		    (*each)->recognise(argv, match))
			return *each;
	}
	*match = (struct preset_match){0};
	return NULL;
}
