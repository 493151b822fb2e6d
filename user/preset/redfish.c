/* A BMC's sensors: follows its links once, and then asks for the resources that have readings. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"
#include "preset/redfish_sensors.h"

#define LINKS                                                                                \
	" Chassis Power Thermal PowerSubsystem ThermalSubsystem EnvironmentMetrics Sensors " \
	"ThermalMetrics Fans PowerSupplies Metrics "
#define CHASSIS "/redfish/v1/Chassis/"
/* These two bound a server whose links, or whose names, never end. */
#define RESOURCES_MAX 2000
#define SENSORS_MAX 20000
/* A sensor is called slow after this many changes, if it takes this many samples for each. */
#define CHANGES_TO_JUDGE 3
#define SLOW_SAMPLES 1.5

struct resource {
	char *path;
	bool was_read;
	bool is_done; /* it has no readings, or does not exist */
};

struct history {
	double value;
	int64_t changes, first_change_ns, last_change_ns;
	int64_t samples; /* since the first change */
	bool was_called_slow;
};

struct redfish {
	char *origin; /* scheme, host and port */
	ARRAY(struct resource) resources;
	struct map paths;
	ARRAY(struct history) histories;
	struct map sensors;
	struct buffer *out;
};

/* The credentials go with each request, so only a path on the same host is taken. */
static void follow(struct redfish *redfish, const char *link)
{
	AUTO_FREE char *path = NULL;

	if (!link)
		return;
	link += text_starts_with(link, redfish->origin) ? strlen(redfish->origin) : 0;
	path = xstrndup(link, strcspn(link, "#"));
	if (path[0] != '/' || path[1] == '/')
		figures_note(redfish->out, "the link to %s leaves the BMC, and is not followed",
			     path);
	else if (redfish->resources.count >= RESOURCES_MAX)
		figures_note(redfish->out, "only the BMC's first %d resources are read",
			     RESOURCES_MAX);
	else if (map_get(&redfish->paths, path) < 0) {
		map_set(&redfish->paths, path, redfish->resources.count);
		ARRAY_ADD(redfish->resources, (struct resource){.path = xstrdup(path)});
	}
}

static const char *link_of(json_t *object)
{
	return json_string_value(json_object_get(object, "@odata.id"));
}

static void follow_links(struct redfish *redfish, json_t *resource)
{
	/* Power and Thermal need two requests, while Sensors needs one for each sensor. */
	bool has_old = link_of(json_object_get(resource, "Power")) &&
		       link_of(json_object_get(resource, "Thermal"));
	const char *key;
	json_t *value;
	size_t i;

	json_object_foreach (resource, key, value)
		if (word_in(key, LINKS) && !(has_old && strcmp(key, "Sensors") == 0))
			follow(redfish, link_of(value));
	json_array_foreach (json_object_get(resource, "Members"), i, value)
		follow(redfish, link_of(value));
	follow(redfish, json_string_value(json_object_get(resource, "Members@odata.nextLink")));
}

static struct history *history_of(struct redfish *redfish, struct figure figure)
{
	AUTO_FREE char *key = xasprintf("%s\t%s", figure.instance, figure.name);
	ssize_t index = map_get(&redfish->sensors, key);

	if (index >= 0)
		return &redfish->histories.at[index];
	if (redfish->histories.count >= SENSORS_MAX)
		return NULL;
	map_set(&redfish->sensors, key, redfish->histories.count);
	return ARRAY_ADD(redfish->histories, (struct history){.value = NAN});
}

/* Returns whether the value is a change. */
static bool remember(struct history *history, double value)
{
	bool has_changed = islessgreater(value, history->value);

	history->samples += history->changes > 0;
	if (!isnan(value))
		history->value = value;
	if (!has_changed)
		return false;
	history->last_change_ns = clock_now_ns();
	if (history->changes++ == 0)
		history->first_change_ns = history->last_change_ns;
	return true;
}

static void add_sensor(void *context, struct figure figure, double value)
{
	struct redfish *redfish = context;
	struct history *history = history_of(redfish, figure);
	AUTO_FREE char *name = xasprintf("%s:changes_every", figure.name);
	double gaps, every_s = NAN;
	bool has_changed;

	if (!history) {
		figures_note(redfish->out, "only the BMC's first %d sensors are read", SENSORS_MAX);
		return;
	}
	has_changed = remember(history, value);
	gaps = (double)(history->changes - 1);
	if (gaps > 0)
		every_s = round((double)(history->last_change_ns - history->first_change_ns) / MS /
				gaps) /
			  1000;
	figures_add(redfish->out, figure, value);
	figures_add(redfish->out, (struct figure){figure.instance, name, "s", KIND_GAUGE}, every_s);
	if (has_changed && history->changes >= CHANGES_TO_JUDGE && !history->was_called_slow &&
	    (double)history->samples >= SLOW_SAMPLES * gaps) {
		figures_note(
			redfish->out,
			"%s.%s changes only about every %.2g s, and the rows between repeat it",
			figure.instance, figure.name, every_s);
		history->was_called_slow = true;
	}
}

/* Returns how many sensors it has, or a negative errno. */
static ssize_t read_resource(struct redfish *redfish, size_t index, const struct source_io *io,
			     struct buffer *why)
{
	struct resource *resource = &redfish->resources.at[index];
	const char *path = resource->path;
	AUTO_FREE char *url = xasprintf("%s%s", redfish->origin, path);
	AUTO_FREE char *name =
		xstrdup(path + (text_starts_with(path, CHASSIS) ? strlen(CHASSIS) : 1));
	AUTO_BUFFER struct buffer reply = {0};
	int error = io->get(io->context, url, &reply, why);
	json_auto_t *json =
		json_loadb(buffer_text(&reply), reply.size, JSON_DECODE_INT_AS_REAL, NULL);
	size_t found;

	resource->is_done = error == -ENOENT && !resource->was_read && index > 0;
	if (error < 0)
		return error;
	if (!json_is_object(json)) {
		buffer_add_text(why, "the reply is not a JSON object");
		return -EBADMSG;
	}
	if (*name && name[strlen(name) - 1] == '/')
		name[strlen(name) - 1] = '\0';
	found = redfish_find_sensors(json, name, &(struct sensor_visitor){add_sensor, redfish});
	if (!resource->was_read) {
		resource->was_read = true;
		resource->is_done = found == 0;
		follow_links(redfish, json);
	}
	return (ssize_t)found;
}

/* A sample that runs out of time keeps the links that it has found, for the next to go on from. */
static int sample(void *state, const struct strings *argv, const struct source_io *io,
		  struct buffer *out, struct buffer *why)
{
	struct redfish *redfish = state;
	AUTO_BUFFER struct buffer first_failure = {0};
	bool has_sensors = false;

	(void)argv;
	redfish->out = out;
	figures_begin(out);
	for (size_t i = 0; i < redfish->resources.count; i++) {
		AUTO_BUFFER struct buffer failure = {0};
		ssize_t found;

		if (redfish->resources.at[i].is_done)
			continue;
		buffer_printf(&failure, "%s: ", redfish->resources.at[i].path);
		found = read_resource(redfish, i, io, &failure);
		has_sensors |= found > 0;
		if (found < 0)
			figures_note(out, "%s", failure.data);
		if (found < 0 && first_failure.size == 0)
			text_add_printable(&first_failure, failure.data, failure.size);
	}
	if (has_sensors)
		return 0;
	buffer_add_text(
		why, first_failure.size > 0
			     ? first_failure.data
			     : "the BMC has no power or thermal readings; check the URL in args");
	return -EIO;
}

static int open_service(void *state, const struct strings *argv, const struct source_io *io,
			struct buffer *why)
{
	const char *url = argv->count == 2 ? argv->items[1] : "", *path;
	struct redfish *redfish = state;

	(void)io;
	if (!text_starts_with(url, "http://") && !text_starts_with(url, "https://")) {
		buffer_add_text(why, "it needs the BMC's URL; in its section of a config file, "
				     "write args = https://HOST");
		return -EINVAL;
	}
	path = strchrnul(strchr(url, '/') + 2, '/');
	redfish->origin = xstrndup(url, (size_t)(path - url));
	path = strlen(path) > 1 ? path : "/redfish/v1/";
	map_set(&redfish->paths, path, 0);
	ARRAY_ADD(redfish->resources, (struct resource){.path = xstrdup(path)});
	return 0;
}

static void close_service(void *state)
{
	struct redfish *redfish = state;

	ARRAY_EACH (resource, redfish->resources)
		free(resource->path);
	free(redfish->resources.at);
	free(redfish->histories.at);
	free(redfish->origin);
	map_free(&redfish->paths);
	map_free(&redfish->sensors);
}

static const struct own_source source = {
	.state_size = sizeof(struct redfish),
	.uses_http = true,
	.open = open_service,
	.sample = sample,
	.close = close_service,
};

FIGURES_COMMAND("redfish")

const struct preset preset_redfish = {
	.name = "redfish",
	.summary = "a BMC's power and thermal sensors, at the URL in args",
	.untried = "a real BMC",
	.is_poll = true,
	.reads_power = true,
	.command = command,
	.recognise = figures_recognise,
	.format = &format_figures,
	.source = &source,
};
