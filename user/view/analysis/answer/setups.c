#include "view/analysis/answer/setups.h"

#include "base/text.h"
#include "base/units.h"
#include "view/analysis/quantity.h"

#define NOT_SET "(none)"
/* The key that marks a set-up as whole. */
#define IS_WHOLE ""

json_t *setup_of_run(const struct analysis_run *run)
{
	json_t *setup = run->info.setup ? json_copy(run->info.setup) : json_object();
	AUTO_FREE char *cpus = xasprintf("%.0f", member_number(run->summary, "cpus"));
	AUTO_BUFFER struct buffer collectors = {0};

	for (int i = 0; i < COLLECTORS_MAX; i++)
		if (run->collectors[i])
			buffer_printf(&collectors, "%s%s", collectors.size > 0 ? " " : "",
				      run->collectors[i]->name);
	json_object_update_missing_new(
		setup, json_pack("{so so ss so ss}", "host", text_json(run->host), "kernel.release",
				 text_json(member_text(run->summary, "kernel")), "cpu.online", cpus,
				 "lockstep.collectors", text_json(buffer_text(&collectors)),
				 "lockstep.interval",
				 units_duration(json_integer_value(json_object_get(run->summary,
										   "interval_ns")))
					 .text));
	if (run->info.setup)
		json_object_set_new(setup, IS_WHOLE, json_true());
	return setup;
}

/* A run of format 1 may record only a few settings; the others are unknown, not different. */
static void list_values(const json_t *setups, const char *name, struct strings *values)
{
	const json_t *setup;
	size_t i;

	json_array_foreach (setups, i, setup) {
		const char *value = json_string_value(json_object_get(setup, name))
					    ?: json_object_get(setup, IS_WHOLE) ? NOT_SET
										: NULL;

		if (value && strings_find(values, value) < 0)
			strings_add(values, value);
	}
}

json_t *setups_compare(const json_t *base, const json_t *other)
{
	json_auto_t *names = json_object();
	json_t *differences = json_array(), *each;
	const char *name;
	size_t i;

	json_array_foreach (base, i, each)
		json_object_update(names, each);
	json_array_foreach (other, i, each)
		json_object_update(names, each);
	json_object_foreach (names, name, each) {
		AUTO_STRINGS struct strings ones = {0}, others = {0};

		list_values(base, name, &ones);
		list_values(other, name, &others);
		if (ones.count > 1 || others.count > 1 ||
		    (ones.count + others.count == 2 && strcmp(ones.items[0], others.items[0]) != 0))
			json_array_append_new(differences, json_pack("{ss so so}", "name", name,
								     "base", texts_json(&ones),
								     "other", texts_json(&others)));
	}
	return differences;
}
