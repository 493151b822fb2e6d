#include "preset/redfish_sensors.h"

#include <math.h>
#include <string.h>

#include "base/map.h"
#include "base/number.h"
#include "base/text.h"

/* The properties of the members of Power's and Thermal's arrays, and of a Sensor. */
#define PLAIN_READINGS                                                               \
	" PowerConsumedWatts PowerInputWatts PowerOutputWatts LastPowerOutputWatts " \
	"LineInputVoltage ReadingVolts ReadingCelsius ReadingRPM Reading "
#define OLD_ARRAYS " PowerControl PowerSupplies Voltages Temperatures Fans "

struct search {
	const struct sensor_visitor *visitor;
	size_t found;
};

static const char *text_of(json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text && *text ? text : NULL;
}

/* By the end of a property's name, or by what ReadingUnits says. NULL if it is not known. */
static const char *unit_of(const char *word)
{
	static const char *const endings[][2] = {
		{"Watts", "W"},   {"Celsius", "degrees C"}, {"Cel", "degrees C"}, {"Volts", "V"},
		{"Voltage", "V"}, {"Voltages", "V"},        {"Amps", "A"},        {"kWh", "kWh"},
		{"kW.h", "kWh"},  {"Joules", "J"},          {"Percent", "%"},     {"Hz", "Hz"},
		{"RPM", "RPM"},   {"{rev}/min", "RPM"},
	};
	size_t length = strlen(word);

	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (length >= strlen(endings[i][0]) &&
		    strcmp(word + length - strlen(endings[i][0]), endings[i][0]) == 0)
			return endings[i][1];
	return NULL;
}

/* Some BMCs give 0 for a part that is not there. */
static bool is_absent(json_t *part)
{
	return word_in(text_of(json_object_get(part, "Status"), "State") ?: "Enabled",
		       " Absent Disabled UnavailableOffline ");
}

static void report(struct search *search, struct figure figure, json_t *reading, bool is_off)
{
	if (!json_is_number(reading) && !json_is_null(reading))
		return;
	if (*figure.unit && word_in(figure.unit, " kWh J W.h "))
		figure.kind = KIND_TOTAL;
	search->found++;
	search->visitor->visit(search->visitor->context, figure,
			       json_is_null(reading) || is_off ? NAN : json_number_value(reading));
}

static void take_plain(struct search *search, const char *instance, json_t *part)
{
	const char *stated = text_of(part, "ReadingUnits") ?: "", *key;
	json_t *value;

	json_object_foreach (part, key, value)
		if (word_in(key, PLAIN_READINGS))
			report(search,
			       (struct figure){instance, key,
					       unit_of(key) ?: unit_of(stated) ?: stated, KIND_GAUGE},
			       value, is_absent(part));
}

/* The new schemas quote a Sensor, under a name that ends in its unit. */
static void take_excerpt(struct search *search, const char *instance, const char *key,
			 json_t *excerpt, bool is_off)
{
	if (!unit_of(key) || strstr(key, "Limit"))
		return;
	report(search, (struct figure){instance, key, unit_of(key), KIND_GAUGE},
	       json_object_get(excerpt, "Reading"), is_off);
	report(search, (struct figure){instance, "SpeedRPM", "RPM", KIND_GAUGE},
	       json_object_get(excerpt, "SpeedRPM"), is_off);
}

static const char *name_of(json_t *member)
{
	const char *source = text_of(member, "DataSourceUri");

	if (source && *basename(source))
		return basename(source);
	return text_of(member, "Name")
		       ?: text_of(member, "FanName")
		       ?: text_of(member, "DeviceName") ?: text_of(member, "MemberId");
}

static void take_array(struct search *search, const char *name, const char *key, json_t *array,
		       bool is_off)
{
	struct map taken = {0};
	json_t *member;
	size_t i;

	json_array_foreach (array, i, member) {
		AUTO_FREE char *wanted = xasprintf("%s/%s", name, name_of(member) ?: key);
		AUTO_FREE char *instance = map_claim(&taken, wanted, '#');

		if (word_in(key, OLD_ARRAYS))
			take_plain(search, instance, member);
		else
			take_excerpt(search, instance, key, member, is_off);
	}
	map_free(&taken);
}

size_t redfish_find_sensors(json_t *resource, const char *name,
			    const struct sensor_visitor *visitor)
{
	struct search search = {.visitor = visitor};
	const char *key;
	json_t *value;

	take_plain(&search, name, resource);
	json_object_foreach (resource, key, value) {
		if (json_is_array(value))
			take_array(&search, name, key, value, is_absent(resource));
		else
			take_excerpt(&search, name, key, value, is_absent(resource));
	}
	return search.found;
}
