#include "view/report/times.h"

#include "dataset/phases.h"

static json_t *extent_json(const struct host *host, const struct extent *extent)
{
	json_t *json = json_array();

	ARRAY_EACH (stretch, *extent)
		json_array_append_new(
			json, json_pack("[ff]", seconds_of(stretch->begin_ns + host->shift_ns),
					seconds_of(stretch->end_ns + host->shift_ns)));
	return json;
}

json_t *extents_json(const struct dataset *dataset, const struct host *host)
{
	json_t *json = json_pack("{so}", "work", extent_json(host, &host->working));

	for (size_t phase = 0; phase < dataset->phases.count; phase++) {
		AUTO_FREE char *key = xasprintf("%zu", phase);

		json_object_set_new(json, key, extent_json(host, phase_extent(host, (int)phase)));
	}
	return json;
}
