#include "unit/fake_run.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/shell.h"
#include "preset/preset.h"

#define VMSTAT_HEADER                                                                        \
	"procs -----------memory---------- ---swap-- -----io---- -system-- ------cpu-----\n" \
	" r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st\n"

static int64_t barrier_time(const struct fake_run *fake)
{
	return fake->barrier * fake->period_ns - fake->wall_offset_ns;
}

void fake_run_event(struct fake_run *fake, struct event event)
{
	event.time_ns = fake->now_ns += fake->tick_ns;
	event.wall_ns = fake->now_ns + fake->wall_offset_ns;
	if (event.data && !event.size)
		event.size = strlen(event.data);
	fake->events++;
	fake->tell(fake->context, &event);
}

static void tell_of_run(struct fake_run *fake, struct event event)
{
	event.collector = NO_COLLECTOR;
	fake_run_event(fake, event);
}

void fake_run_begin(struct fake_run *fake, const char *host)
{
	json_auto_t *about = json_pack("{si ss sI}", "format", 1, "host", host, "boot_offset_ns",
				       (json_int_t)FAKE_RUN_BOOT_OFFSET_NS);
	AUTO_FREE char *data = NULL;

	json_object_update_new(about, json_loads(fake->facts ?: "{}", 0, NULL));
	data = json_dumps(about, 0);
	fake->barrier = FAKE_RUN_WALL * SECOND / fake->period_ns + 1;
	fake->now_ns = 1000 * SECOND;
	fake->wall_offset_ns = (fake->barrier - 1) * fake->period_ns - fake->now_ns;
	fake->measured = true;
	fake_run_event(fake,
		       (struct event){.type = EVENT_RUN, .collector = NO_COLLECTOR, .data = data});
	fake_run_event(fake, (struct event){.type = EVENT_PERIOD,
					    .collector = NO_COLLECTOR,
					    .period = {fake->period_ns, fake->period_ns, 0}});
}

void fake_run_collector(struct fake_run *fake, int index, const char *name, const char *command,
			enum drive_kind drive, const char *version)
{
	json_auto_t *about =
		json_pack("{ss ss ss*}", "command", command, "locale", "C", "version", version);
	AUTO_STRINGS struct strings argv = {0};
	AUTO_FREE char *data = NULL;
	const struct preset *preset;
	struct command_match match;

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
	fake_run_event(fake, (struct event){.type = EVENT_COLLECTOR,
					    .collector = index,
					    .text = name,
					    .data = data,
					    .declared = {drive, 1, match.nominal_ns}});
	if (drive != DRIVE_POLL)
		fake_run_launch(fake, index);
}

void fake_run_launch(struct fake_run *fake, int index)
{
	fake->last_ns[index] = 0;
	fake_run_event(fake, (struct event){.type = EVENT_LAUNCH,
					    .collector = index,
					    .launch.pid = 100 + index});
}

void fake_run_output(struct fake_run *fake, int index, const char *file, const char *text)
{
	fake_run_event(fake, (struct event){.type = EVENT_OUTPUT,
					    .collector = index,
					    .text = file,
					    .data = text});
}

static struct event sample_at(struct fake_run *fake, int index, int64_t instant_ns, size_t bytes)
{
	struct event event = {.type = EVENT_SAMPLE, .collector = index};

	event.sample = (struct event_sample){
		.role = ROLE_STARTUP,
		.barrier = NO_BARRIER,
		.epoch = fake->epoch,
		.instant_ns = instant_ns,
		.window_ns = fake->last_ns[index] ? instant_ns - fake->last_ns[index] : NO_DURATION,
		.align = ALIGN_WRITE,
		.writes = 1,
		.bytes = (int64_t)bytes,
	};
	fake->last_ns[index] = instant_ns;
	fake->now_ns = max64(fake->now_ns, instant_ns);
	return event;
}

struct event fake_run_sample_event(struct fake_run *fake, int index, int64_t error_ns, size_t bytes)
{
	struct event event = sample_at(fake, index, barrier_time(fake) + error_ns, bytes);

	event.sample.role = ROLE_BARRIER;
	event.sample.barrier = fake->barrier;
	event.sample.measured = fake->measured;
	event.sample.error_ns = error_ns;
	return event;
}

void fake_run_sample(struct fake_run *fake, int index, int64_t error_ns, const char *text)
{
	struct event sample = fake_run_sample_event(fake, index, error_ns, strlen(text));

	fake_run_output(fake, index, NULL, text);
	fake_run_event(fake, sample);
}

void fake_run_read_sample(struct fake_run *fake, int index, int64_t error_ns, const char *text,
			  const struct event_reading *reading)
{
	struct event sample = fake_run_sample_event(fake, index, error_ns, strlen(text));

	sample.sample.align = reading->basis >= BASIS_READ ? ALIGN_READ : ALIGN_WRITE;
	fake_run_output(fake, index, NULL, text);
	fake_run_event(
		fake,
		(struct event){.type = EVENT_READING, .collector = index, .reading = *reading});
	fake_run_event(fake, sample);
}

void fake_run_startup(struct fake_run *fake, int index, const char *text)
{
	fake_run_output(fake, index, NULL, text);
	fake_run_event(fake, sample_at(fake, index, fake->now_ns, strlen(text)));
}

void fake_run_miss(struct fake_run *fake, int index, enum miss reason)
{
	fake_run_event(
		fake, (struct event){.type = EVENT_MISS,
				     .collector = index,
				     .miss = {fake->barrier, fake->epoch, fake->measured, reason}});
}

void fake_run_pass(struct fake_run *fake, int percent)
{
	fake->now_ns =
		max64(fake->now_ns, barrier_time(fake) - fake->period_ns * (100 - percent) / 100);
}

void fake_run_mark(struct fake_run *fake, int percent, enum edge edge, const char *name)
{
	fake_run_pass(fake, percent);
	fake_run_event(fake, (struct event){.type = EVENT_MARK,
					    .collector = NO_COLLECTOR,
					    .text = name,
					    .data = "{}",
					    .mark.edge = edge});
}

void fake_run_checkpoint(struct fake_run *fake, enum edge edge)
{
	fake_run_event(fake, (struct event){.type = EVENT_CHECKPOINT,
					    .collector = NO_COLLECTOR,
					    .checkpoint.edge = edge});
}

void fake_run_barrier(struct fake_run *fake, int64_t skew_ns)
{
	struct event event = {.type = EVENT_BARRIER, .collector = NO_COLLECTOR};

	event.barrier = (struct event_barrier){
		.barrier = fake->barrier,
		.epoch = fake->epoch,
		.measured = fake->measured,
		.at_ns = fake->barrier * fake->period_ns,
		.skew_ns = skew_ns,
		.held = true,
		.locked = true,
	};
	fake->now_ns = max64(fake->now_ns, barrier_time(fake));
	fake->barrier++;
	fake_run_event(fake, event);
}

static void vmstat_sample(struct fake_run *fake, int collector, const char *header, enum role role)
{
	AUTO_FREE char *counts = xasprintf("  100 %" PRId64 "  1  1 98  0  0\n", fake->barrier);
	const char *parts[] = {header, " 1  0  0 5000 600 700  0  0  8  9", counts};
	struct event sample = {.type = EVENT_SAMPLE, .collector = collector};

	fake_run_event(fake, (struct event){.type = EVENT_WRITE, .collector = collector});
	for (size_t i = !header; i < 3; i++) {
		fake_run_event(fake, (struct event){.type = EVENT_OUTPUT,
						    .collector = collector,
						    .data = parts[i]});
		sample.sample.bytes += (int64_t)strlen(parts[i]);
	}
	sample.sample.role = role;
	sample.sample.barrier = role == ROLE_BARRIER ? fake->barrier : NO_BARRIER;
	sample.sample.measured = role == ROLE_BARRIER;
	sample.sample.window_ns = role == ROLE_BARRIER ? SECOND : NO_DURATION;
	sample.sample.align = ALIGN_WRITE;
	fake_run_event(fake, sample);
}

void fake_vmstats_begin(struct fake_run *fake)
{
	AUTO_FREE char *about = xasprintf("{\"format\":1,\"id\":\"%s\",\"host\":\"node\"}",
					  fake->id ? fake->id : "tale");

	fake->barrier = FAKE_VMSTATS_FIRST_BARRIER;
	fake->wall_offset_ns = (FAKE_VMSTATS_FIRST_BARRIER - 2) * SECOND;
	fake->period_ns = SECOND;
	fake->tick_ns = US;
	tell_of_run(fake, (struct event){.type = EVENT_RUN, .data = about});
	for (int i = 0; i < FAKE_VMSTATS; i++) {
		fake_run_event(
			fake, (struct event){
				      .type = EVENT_COLLECTOR,
				      .collector = i,
				      .declared = {DRIVE_HOLD, 1, SECOND},
				      .text = i ? "other" : "vmstat",
				      .data = "{\"preset\":\"vmstat\",\"command\":\"vmstat -n 1\"}",
			      });
		fake_run_event(fake, (struct event){.type = EVENT_LAUNCH, .collector = i});
		vmstat_sample(fake, i, VMSTAT_HEADER, ROLE_STARTUP);
	}
	tell_of_run(fake, (struct event){.type = EVENT_PERIOD, .period = {SECOND, SECOND, 0}});
	tell_of_run(fake, (struct event){.type = EVENT_LOCK, .lock = {true, fake->barrier - 1}});
	tell_of_run(fake,
		    (struct event){.type = EVENT_MEASURE, .measure = {EDGE_BEGIN, fake->barrier}});
}

void fake_vmstats_barrier(struct fake_run *fake)
{
	fake->now_ns = fake->barrier * SECOND - fake->wall_offset_ns;
	for (int i = 0; i < FAKE_VMSTATS; i++)
		vmstat_sample(fake, i, NULL, ROLE_BARRIER);
	tell_of_run(fake, (struct event){.type = EVENT_BARRIER,
					 .barrier = {.barrier = fake->barrier,
						     .measured = true,
						     .at_ns = fake->barrier * SECOND,
						     .due = FAKE_VMSTATS,
						     .sampled = FAKE_VMSTATS,
						     .skew_ns = 20 * US,
						     .locked = true}});
	fake->barrier++;
}

void fake_run_end(struct fake_run *fake)
{
	tell_of_run(fake, (struct event){.type = EVENT_END});
}
