#include "view/analysis/answer/cost.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "view/analysis/quantity.h"

static const struct {
	const char *name;
	size_t offset;
	double factor;
	bool is_summed;
} figures[] = {
	{"wall_s", offsetof(struct workload_cost, wall_ns), 1e9, false},
	{"user_s", offsetof(struct workload_cost, user_ns), 1e9, true},
	{"system_s", offsetof(struct workload_cost, system_ns), 1e9, true},
	{"max_rss_bytes", offsetof(struct workload_cost, max_rss_bytes), 1, false},
	{"read_bytes", offsetof(struct workload_cost, read_bytes), 1, true},
	{"write_bytes", offsetof(struct workload_cost, write_bytes), 1, true},
};

static json_t *notes_on(const struct analysis_run *run)
{
	const struct workload_cost *cost = &run->info.cost;
	AUTO_STRINGS struct strings notes = {0};

	if (!run->info.has_cost)
		strings_add(&notes,
			    json_object_get(run->summary, "workload_status")
				    ? "the release that made this run recorded only its time"
				    : "its end was not recorded, so this is its time so far");
	if (cost->orphans > 0)
		strings_adopt(
			&notes,
			xasprintf("it did not wait for %" PRId64
				  " of its processes, which are in none of these figures: %" PRId64
				  " ran on, and the others used %s of CPU time",
				  cost->orphans, cost->orphans_running,
				  quantity(seconds_of(cost->orphans_cpu_ns), "s").text));
	return texts_json(&notes);
}

static void add_cpu_time(json_t *json)
{
	json_object_set_new(
		json, "cpu_s",
		number_json(member_number(json, "user_s") + member_number(json, "system_s")));
}

json_t *cost_of_run(const struct analysis_run *run)
{
	const struct run_info *info = &run->info;
	json_t *json;

	if (!info->has_cost && !run_has_workload(run))
		return NULL;
	json = json_pack("{so sO?}", "command", text_json(info->command), "status",
			 json_object_get(run->summary, "workload_status"));
	for (size_t i = 0; i < COUNT_OF(figures); i++) {
		int64_t value = *(const int64_t *)((const char *)&info->cost + figures[i].offset);

		json_object_set_new(
			json, figures[i].name,
			number_json(info->has_cost ? (double)value / figures[i].factor : NAN));
	}
	if (!info->has_cost)
		json_object_set_new(
			json, "wall_s",
			number_json(seconds_of(run->workload.end_ns - run->workload.begin_ns)));
	add_cpu_time(json);
	json_object_set_new(json, "max_rss_is_bound", json_boolean(info->cost.max_rss_is_bound));
	json_object_set_new(json, "notes", notes_on(run));
	return json;
}

static void add_host(json_t *all, const json_t *one)
{
	for (size_t i = 0; i < COUNT_OF(figures); i++) {
		double a = member_number(all, figures[i].name),
		       b = member_number(one, figures[i].name);

		json_object_set_new(
			all, figures[i].name,
			number_json(figures[i].is_summed || isnan(a + b) ? a + b : fmax(a, b)));
	}
	add_cpu_time(all);
	if (member_number(one, "status") != 0)
		json_object_set(all, "status", json_object_get(one, "status"));
	if (json_array_size(json_object_get(all, "notes")) == 0)
		json_object_set(all, "notes", json_object_get(one, "notes"));
}

json_t *cost_of_side(const struct analysis *analysis, size_t side)
{
	json_t *all = NULL;

	SIDE_EACH (run, analysis, side) {
		json_auto_t *one = cost_of_run(run);

		if (one && all)
			add_host(all, one);
		else if (one)
			all = json_incref(one);
	}
	return all;
}
