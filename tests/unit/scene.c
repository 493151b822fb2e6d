#include "scene.h"

#include <jansson.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/shell.h"
#include "preset/preset.h"

static int64_t barrier_time(const struct scene *scene)
{
	return scene->barrier * scene->period_ns - scene->wall_offset_ns;
}

void scene_event(struct scene *scene, struct event event)
{
	event.time_ns = scene->now_ns;
	event.wall_ns = scene->now_ns + scene->wall_offset_ns;
	if (event.data && !event.size)
		event.size = strlen(event.data);
	scene->tell(scene->context, &event);
}

void scene_begin(struct scene *scene, const char *host)
{
	json_auto_t *about = json_pack("{si ss}", "format", 1, "host", host);
	AUTO_FREE char *data = json_dumps(about, 0);

	scene->barrier = SCENE_WALL * SECOND / scene->period_ns + 1;
	scene->now_ns = 1000 * SECOND;
	scene->wall_offset_ns = (scene->barrier - 1) * scene->period_ns - scene->now_ns;
	scene->measured = true;
	scene_event(scene,
		    (struct event){.type = EVENT_RUN, .collector = NO_COLLECTOR, .data = data});
	scene_event(scene, (struct event){.type = EVENT_PERIOD,
					  .collector = NO_COLLECTOR,
					  .period = {scene->period_ns, scene->period_ns, 0}});
}

void scene_collector(struct scene *scene, int index, const char *name, const char *command,
		     enum drive drive, const char *version)
{
	json_auto_t *about =
		json_pack("{ss ss ss*}", "command", command, "locale", "C", "version", version);
	AUTO_STRINGS struct strings argv = {0};
	AUTO_FREE char *data = NULL;
	const struct preset *preset;
	struct preset_match match;

	shell_split(command, &argv);
	preset = preset_recognise(&argv, &match);
	if (preset) {
		json_object_set_new(about, "preset", json_string(preset->name));
		json_object_set_new(about, "argv", json_array());
		for (size_t i = 0; i < argv.count; i++)
			json_array_append_new(json_object_get(about, "argv"),
					      json_string(argv.items[i]));
	}
	data = json_dumps(about, 0);
	scene_event(scene, (struct event){.type = EVENT_COLLECTOR,
					  .collector = index,
					  .text = name,
					  .data = data,
					  .declared = {drive, 1, match.nominal_ns}});
	if (drive != DRIVE_POLL)
		scene_launch(scene, index);
}

void scene_launch(struct scene *scene, int index)
{
	scene->last_ns[index] = 0;
	scene_event(scene, (struct event){.type = EVENT_LAUNCH,
					  .collector = index,
					  .launch.pid = 100 + index});
}

void scene_output(struct scene *scene, int index, const char *file, const char *text)
{
	scene_event(scene,
		    (struct event){
			    .type = EVENT_OUTPUT, .collector = index, .text = file, .data = text});
}

static struct event sample_at(struct scene *scene, int index, int64_t instant_ns, size_t bytes)
{
	struct event event = {.type = EVENT_SAMPLE, .collector = index};

	event.sample = (struct event_sample){
		.role = ROLE_STARTUP,
		.barrier = NO_BARRIER,
		.epoch = scene->epoch,
		.instant_ns = instant_ns,
		.window_ns =
			scene->last_ns[index] ? instant_ns - scene->last_ns[index] : NO_DURATION,
		.align = ALIGN_WRITE,
		.writes = 1,
		.bytes = (int64_t)bytes,
	};
	scene->last_ns[index] = instant_ns;
	scene->now_ns = max64(scene->now_ns, instant_ns);
	return event;
}

struct event scene_sample_event(struct scene *scene, int index, int64_t error_ns, size_t bytes)
{
	struct event event = sample_at(scene, index, barrier_time(scene) + error_ns, bytes);

	event.sample.role = ROLE_BARRIER;
	event.sample.barrier = scene->barrier;
	event.sample.measured = scene->measured;
	event.sample.error_ns = error_ns;
	return event;
}

void scene_sample(struct scene *scene, int index, int64_t error_ns, const char *text)
{
	struct event sample = scene_sample_event(scene, index, error_ns, strlen(text));

	scene_output(scene, index, NULL, text);
	scene_event(scene, sample);
}

void scene_startup(struct scene *scene, int index, const char *text)
{
	scene_output(scene, index, NULL, text);
	scene_event(scene, sample_at(scene, index, scene->now_ns, strlen(text)));
}

void scene_miss(struct scene *scene, int index, enum miss reason)
{
	scene_event(scene, (struct event){.type = EVENT_MISS,
					  .collector = index,
					  .miss = {scene->barrier, scene->epoch, scene->measured,
						   reason}});
}

void scene_mark(struct scene *scene, int percent, enum edge edge, const char *name)
{
	scene->now_ns = max64(scene->now_ns,
			      barrier_time(scene) - scene->period_ns * (100 - percent) / 100);
	scene_event(scene, (struct event){.type = EVENT_MARK,
					  .collector = NO_COLLECTOR,
					  .text = name,
					  .data = "{}",
					  .mark.edge = edge});
}

void scene_checkpoint(struct scene *scene, enum edge edge)
{
	scene_event(scene, (struct event){.type = EVENT_CHECKPOINT,
					  .collector = NO_COLLECTOR,
					  .checkpoint.edge = edge});
}

void scene_barrier(struct scene *scene, int64_t skew_ns)
{
	struct event event = {.type = EVENT_BARRIER, .collector = NO_COLLECTOR};

	event.barrier = (struct event_barrier){
		.barrier = scene->barrier,
		.epoch = scene->epoch,
		.measured = scene->measured,
		.at_ns = scene->barrier * scene->period_ns,
		.skew_ns = skew_ns,
		.held = true,
		.locked = true,
	};
	scene->now_ns = max64(scene->now_ns, barrier_time(scene));
	scene->barrier++;
	scene_event(scene, event);
}
