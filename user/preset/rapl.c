/* Power from the energy counters of the kernel's powercap zones. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "base/number.h"
#include "preset/figures.h"
#include "preset/sysfs.h"

/* More than any processor draws. */
#define WATTS_MAX 2000.0
/* At that power, even the smallest counter range (65 kJ) takes this long to wrap. */
#define SHORTEST_WRAP_S 30.0
/* A burst may go this far above a zone's stated maximum, or the most that it has drawn. */
#define BURST_FACTOR 2.0
#define MICRO 1e-6

struct zone {
	char *directory;
	char *name;
	double range_uj;
	double peak_watts;
	struct energy {
		double uj;
		int64_t read_ns; /* 0 if it has not been read */
	} last, now;
};

struct rapl {
	ARRAY_MEMBERS(struct zone);
};

static const struct zone *find_zone(const struct rapl *rapl, const char *id, size_t length)
{
	ARRAY_EACH (zone, *rapl)
		if (strlen(basename(zone->directory)) == length &&
		    strncmp(basename(zone->directory), id, length) == 0)
			return zone;
	return NULL;
}

/* AMD has a counter for each core, and the kernel's driver reads only the package's first CPU's. */
static bool counts_one_core(void)
{
	char start[256];

	return file_read_small("/proc/cpuinfo", start, sizeof(start)) > 0 &&
	       (strstr(start, "AuthenticAMD") || strstr(start, "HygonGenuine"));
}

/* intel-rapl:0:1 lies in intel-rapl:0. NULL for a zone that is there already. */
static char *name_zone(const struct rapl *rapl, const struct source_io *io, const char *directory,
		       struct map *names)
{
	const char *id = basename(directory);
	const struct zone *parent = find_zone(rapl, id, (size_t)(strrchr(id, ':') - id));
	AUTO_FREE char *own = sysfs_text(io, directory, "name");
	bool is_one_core = own && strcmp(own, "core") == 0 && counts_one_core();
	AUTO_FREE char *name = xasprintf("%s%s%s", parent ? parent->name : "", parent ? "/" : "",
					 is_one_core ? "one-core" : own ?: id);

	return find_zone(rapl, id, strlen(id)) ? NULL : map_claim(names, name, '#');
}

static double stated_watts(const struct source_io *io, const char *directory)
{
	return MICRO * fmax(fmax(sysfs_number(io, directory, "max_power_range_uw", NULL), 0),
			    sysfs_number(io, directory, "constraint_0_max_power_uw", NULL));
}

static void find_zones(struct rapl *rapl, const struct source_io *io, const char *root)
{
	static const char *const patterns[] = {"*:*/energy_uj", "*/*:*/energy_uj",
					       "*/*:*/*:*/energy_uj"};
	AUTO_STRINGS struct strings paths = {0};
	struct map names = {0};
	bool has_registers = false;

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		sysfs_find(root, patterns[i], &paths);
	for (size_t i = 0; i < paths.count; i++) {
		*strrchr(paths.items[i], '/') = '\0';
		has_registers |= strstr(basename(paths.items[i]), "intel-rapl:") != NULL;
	}
	for (size_t i = 0; i < paths.count; i++) {
		const char *path = paths.items[i];
		/* The memory-mapped zones count the same energy again. */
		char *name = has_registers && strstr(basename(path), "intel-rapl-mmio:")
				     ? NULL
				     : name_zone(rapl, io, path, &names);

		if (name)
			ARRAY_ADD(*rapl,
				  ((struct zone){xstrdup(path), name,
						 .range_uj = sysfs_number(
							 io, path, "max_energy_range_uj", NULL),
						 .peak_watts = stated_watts(io, path)}));
	}
	map_free(&names);
}

static int read_counters(struct rapl *rapl, const struct source_io *io, struct buffer *why)
{
	ARRAY_EACH (zone, *rapl) {
		zone->now.uj = sysfs_number(io, zone->directory, "energy_uj", why);
		zone->now.read_ns = io->now_ns;
		if (isnan(zone->now.uj))
			return -EIO;
	}
	return 0;
}

static int open_zones(void *state, const struct strings *argv, const struct source_io *io,
		      struct buffer *why)
{
	const char *root = sysfs_directory(argv, "/sys/class/powercap", why);
	struct rapl *rapl = state;

	if (!root)
		return -EINVAL;
	find_zones(rapl, io, root);
	if (rapl->count == 0) {
		buffer_printf(why,
			      "%s has no zone with an energy counter; load the module "
			      "intel_rapl_msr, or in a virtual machine, measure on its host",
			      root);
		return -ENOENT;
	}
	if (read_counters(rapl, io, why) == 0)
		return 0;
	if (geteuid() != 0)
		buffer_add_text(why, "; only root may read energy counters, so use sudo");
	return -EIO;
}

/* Returns why the power since the last reading is not known, or NULL. */
static const char *find_watts(const struct zone *zone, double *watts)
{
	double window_s = (double)(zone->now.read_ns - zone->last.read_ns) / SECOND;
	bool fell = zone->now.uj < zone->last.uj;
	double used_uj = zone->now.uj - zone->last.uj + (fell ? zone->range_uj : 0);
	double mean = used_uj * MICRO / window_s;
	double with_another_wrap = (used_uj + zone->range_uj) * MICRO / window_s;
	double burst = BURST_FACTOR * zone->peak_watts;

	if (zone->now.uj == 0 && zone->last.uj == 0)
		return "its counter stays at 0, so this machine does not measure it";
	if (fell && !(mean >= 0 && mean <= fmax(WATTS_MAX, burst)))
		return "its counter fell, and a wrap does not explain that";
	if (with_another_wrap <= fmax(window_s > SHORTEST_WRAP_S ? WATTS_MAX : 0, burst))
		return "its counter may have wrapped unseen; use a shorter interval";
	*watts = round(mean * 1000) / 1000;
	return NULL;
}

static int sample(void *state, const struct strings *argv, const struct source_io *io,
		  struct buffer *out, struct buffer *why)
{
	struct rapl *rapl = state;

	(void)argv;
	if (read_counters(rapl, io, why) < 0)
		return -EIO;
	figures_begin(out);
	ARRAY_EACH (zone, *rapl) {
		double watts = NAN;
		const char *doubt = zone->last.read_ns ? find_watts(zone, &watts) : NULL;

		if (doubt)
			figures_note(out, "%s has empty cells: %s", zone->name, doubt);
		figures_add(out, (struct figure){zone->name, "power", "W", KIND_RATE}, watts);
		if (io->is_edge)
			continue;
		zone->peak_watts = fmax(zone->peak_watts, watts <= WATTS_MAX ? watts : 0);
		zone->last = zone->now;
	}
	return 0;
}

static void close_zones(void *state)
{
	struct rapl *rapl = state;

	ARRAY_EACH (zone, *rapl) {
		free(zone->directory);
		free(zone->name);
	}
	free(rapl->at);
}

static const struct own_source source = {
	.state_size = sizeof(struct rapl),
	.is_quick = true,
	.open = open_zones,
	.sample = sample,
	.close = close_zones,
};

FIGURES_COMMAND("rapl")

const struct preset preset_rapl = {
	.name = "rapl",
	.summary = "the power of processors and memory, from /sys/class/powercap",
	.untried = "a processor with energy counters",
	.is_poll = true,
	.command = command,
	.recognise = figures_recognise,
	.format = &format_figures,
	.source = &source,
};
