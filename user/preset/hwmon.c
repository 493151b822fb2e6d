/* The sensors of the kernel's hardware monitors. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/map.h"
#include "base/number.h"
#include "preset/figures.h"
#include "preset/sysfs.h"

static const struct quantity {
	const char *pattern;
	const char *unit;
	double steps; /* of the kernel's, in one unit */
	enum kind kind;
} quantities[] = {
	{"temp[0-9]*_input", "degrees C", 1e3, KIND_GAUGE},
	{"in[0-9]*_input", "V", 1e3, KIND_GAUGE},
	{"curr[0-9]*_input", "A", 1e3, KIND_GAUGE},
	{"power[0-9]*_input", "W", 1e6, KIND_GAUGE},
	{"power[0-9]*_average", "W", 1e6, KIND_GAUGE},
	{"energy[0-9]*_input", "J", 1e6, KIND_TOTAL},
	{"fan[0-9]*_input", "RPM", 1, KIND_GAUGE},
	{"humidity[0-9]*_input", "%", 1e3, KIND_GAUGE},
	{"freq[0-9]*_input", "Hz", 1, KIND_GAUGE},
};

struct sensor {
	const struct quantity *quantity;
	char *directory, *chip, *name;
	char *value, *fault, *enable; /* attributes */
};

struct hwmon {
	ARRAY_MEMBERS(struct sensor);
};

static void add_sensor(struct hwmon *hwmon, const struct source_io *io, struct sensor sensor,
		       const char *attribute, struct map *names)
{
	AUTO_FREE char *channel = xstrndup(attribute, strcspn(attribute, "_"));
	AUTO_FREE char *label_file = xasprintf("%s_label", channel);
	AUTO_FREE char *label = sysfs_text(io, sensor.directory, label_file);
	const char *wanted = label ?: channel;
	AUTO_FREE char *longer = xasprintf("%s:%s", wanted, attribute);

	sensor.name = map_claim(names, map_get(names, wanted) < 0 ? wanted : longer, '#');
	sensor.directory = xstrdup(sensor.directory);
	sensor.chip = xstrdup(sensor.chip);
	sensor.value = xstrdup(attribute);
	sensor.fault = xasprintf("%s_fault", channel);
	sensor.enable = xasprintf("%s_enable", channel);
	ARRAY_ADD(*hwmon, sensor);
}

static void add_chip(struct hwmon *hwmon, const struct source_io *io, char *directory,
		     struct map *chips)
{
	AUTO_FREE char *driver = sysfs_text(io, directory, "name");
	AUTO_FREE char *chip = map_claim(chips, driver ?: basename(directory), '#');
	struct map names = {0};

	for (const struct quantity *each = quantities; each < quantities + COUNT_OF(quantities);
	     each++) {
		AUTO_STRINGS struct strings paths = {0};

		sysfs_find(directory, each->pattern, &paths);
		for (size_t i = 0; i < paths.count; i++)
			add_sensor(hwmon, io,
				   (struct sensor){each, .directory = directory, .chip = chip},
				   basename(paths.items[i]), &names);
	}
	map_free(&names);
}

static int open_sensors(void *state, const struct strings *argv, const struct source_io *io,
			struct buffer *why)
{
	const char *root = sysfs_directory(argv, "/sys/class/hwmon", why);
	AUTO_STRINGS struct strings directories = {0};
	struct hwmon *hwmon = state;
	struct map chips = {0};

	if (!root)
		return -EINVAL;
	sysfs_find(root, "hwmon[0-9]*", &directories);
	if (directories.count == 0)
		strings_add(&directories, root);
	for (size_t i = 0; i < directories.count; i++) {
		AUTO_FREE char *name = sysfs_text(io, directories.items[i], "name");
		/* Old drivers keep their attributes with the device. */
		AUTO_FREE char *path =
			xasprintf("%s%s", directories.items[i], name ? "" : "/device");

		add_chip(hwmon, io, path, &chips);
	}
	map_free(&chips);
	if (hwmon->count > 0)
		return 0;
	buffer_printf(why, "%s has no sensors; sensors-detect finds the modules to load", root);
	return -ENOENT;
}

static double read_sensor(const struct sensor *sensor, const struct source_io *io,
			  struct buffer *why)
{
	if (sysfs_number(io, sensor->directory, sensor->fault, NULL) > 0)
		buffer_add_text(why, "it reports a fault");
	else if (sysfs_number(io, sensor->directory, sensor->enable, NULL) == 0)
		buffer_add_text(why, "it is switched off");
	else
		return sysfs_number(io, sensor->directory, sensor->value, why) /
		       sensor->quantity->steps;
	return NAN;
}

static int sample(void *state, const struct strings *argv, const struct source_io *io,
		  struct buffer *out, struct buffer *why)
{
	const struct hwmon *hwmon = state;

	(void)argv, (void)why;
	figures_begin(out);
	ARRAY_EACH (sensor, *hwmon) {
		AUTO_BUFFER struct buffer failure = {0};

		figures_add(out,
			    (struct figure){sensor->chip, sensor->name, sensor->quantity->unit,
					    sensor->quantity->kind},
			    read_sensor(sensor, io, &failure));
		if (failure.size > 0)
			figures_note(out, "%s.%s has empty cells: %s", sensor->chip, sensor->name,
				     failure.data);
	}
	return 0;
}

static void close_sensors(void *state)
{
	struct hwmon *hwmon = state;

	ARRAY_EACH (sensor, *hwmon) {
		free(sensor->directory);
		free(sensor->chip);
		free(sensor->name);
		free(sensor->value);
		free(sensor->fault);
		free(sensor->enable);
	}
	free(hwmon->at);
}

static const struct own_source source = {
	.state_size = sizeof(struct hwmon),
	.open = open_sensors,
	.sample = sample,
	.close = close_sensors,
};

FIGURES_COMMAND("hwmon")

const struct preset preset_hwmon = {
	.name = "hwmon",
	.summary = "temperatures, fans, voltages and power, from /sys/class/hwmon",
	.untried = "real sensors",
	.is_poll = true,
	.reads_power = true,
	.command = command,
	.recognise = figures_recognise,
	.format = &format_figures,
	.source = &source,
};
