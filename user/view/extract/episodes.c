#include "view/extract/episodes.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"

struct going {
	bool is_on;
	enum episode_kind kind;
	int64_t begin_ns;
};

struct episodes {
	void (*tell)(void *context, const struct episode *episode);
	void *context;
	int64_t now_ns;
	int64_t wall_offset_ns;
	bool in_checkpoint;
	bool has_barrier;
	bool is_declared[COLLECTORS_MAX];
	struct going holds[COLLECTORS_MAX];
	struct going statuses[COLLECTORS_MAX];
	struct going unlocked;
	struct going workload;
	char *command;
	json_t *spans; /* those that are open, by id: [begin_ns, fields] */
};

const char *episode_name(enum episode_kind kind)
{
	static const char *const names[EPISODE_KINDS] = {
		"held",     "sampling", "learning", "silent",  "dead",
		"unlocked", "workload", "span",     "instant",
	};

	return names[kind];
}

struct episodes *episodes_new(void (*tell)(void *context, const struct episode *episode),
			      void *context)
{
	struct episodes *episodes = xcalloc(1, sizeof(*episodes));

	episodes->tell = tell;
	episodes->context = context;
	episodes->spans = json_object();
	return episodes;
}

void episodes_free(struct episodes *episodes)
{
	json_decref(episodes->spans);
	free(episodes->command);
	free(episodes);
}

/* So that sums of a few times from a damaged stream do not overflow. */
static int64_t sane(int64_t time_ns)
{
	return clamp64(time_ns, -NEVER / 4, NEVER / 4);
}

static int64_t sane_wall(int64_t wall_ns)
{
	return clamp64(wall_ns, 0, NEVER);
}

static void stop(struct episodes *episodes, struct going *going, int collector)
{
	struct episode episode = {
		.kind = going->kind,
		.collector = collector,
		.begin_ns = going->begin_ns,
		.end_ns = max64(episodes->now_ns, going->begin_ns),
		.command = episodes->command,
	};

	/* A stream that starts in the middle has no record of the time that it restates. */
	if (going->is_on && (episodes->has_barrier || !episodes->in_checkpoint))
		episodes->tell(episodes->context, &episode);
	going->is_on = false;
}

static void start(struct episodes *episodes, struct going *going, enum episode_kind kind)
{
	if (!going->is_on)
		*going = (struct going){true, kind, episodes->now_ns};
}

static void change_status(struct episodes *episodes, int collector, int64_t status)
{
	struct going *going = &episodes->statuses[collector];
	enum episode_kind kind = status == STATUS_LEARNING ? EPISODE_LEARNING
				 : status == STATUS_SILENT ? EPISODE_SILENT
							   : EPISODE_DEAD;

	if (status == STATUS_LIVE || going->kind != kind)
		stop(episodes, going, collector);
	if (status != STATUS_LIVE)
		start(episodes, going, kind);
}

static void tell_sample(const struct episodes *episodes, const struct event *event)
{
	const struct event_sample *sample = &event->sample;
	int64_t begin_ns = sane(sample->instant_ns);

	if (sample->align == ALIGN_WAKE && sample->lag_ns > 0)
		begin_ns = sane(begin_ns + sane(sample->lag_ns));
	episodes->tell(episodes->context,
		       &(struct episode){
			       .kind = EPISODE_SAMPLING,
			       .collector = event->collector,
			       .begin_ns = begin_ns,
			       .end_ns = begin_ns + max64(sane(sample->length_ns), 0),
			       .sample = sample,
		       });
}

static void feed_collector(struct episodes *episodes, const struct event *event)
{
	struct going *hold = &episodes->holds[event->collector];

	/* A collector starts out learning, with no event to say so. */
	if (event->type == EVENT_COLLECTOR && !episodes->is_declared[event->collector]) {
		episodes->is_declared[event->collector] = true;
		change_status(episodes, event->collector, STATUS_LEARNING);
	}
	if (event->type == EVENT_SAMPLE && event->sample.role == ROLE_BARRIER &&
	    episodes->statuses[event->collector].kind == EPISODE_LEARNING)
		change_status(episodes, event->collector, STATUS_LIVE);

	if (event->type == EVENT_STATUS)
		change_status(episodes, event->collector, event->status.status);
	else if (event->type == EVENT_HOLD)
		start(episodes, hold, EPISODE_HELD);
	else if (event->type == EVENT_RELEASE || event->type == EVENT_EXIT)
		stop(episodes, hold, event->collector);
	else if (event->type == EVENT_SAMPLE && !episodes->in_checkpoint)
		tell_sample(episodes, event);
}

static void cross_checkpoint(struct episodes *episodes, const struct event *event)
{
	episodes->in_checkpoint = event->checkpoint.edge == EDGE_BEGIN;
	if (episodes->in_checkpoint || episodes->has_barrier)
		return;
	episodes->unlocked.begin_ns = episodes->now_ns;
	for (int i = 0; i < COLLECTORS_MAX; i++)
		episodes->statuses[i].begin_ns = episodes->holds[i].begin_ns = episodes->now_ns;
}

void episodes_feed(struct episodes *episodes, const struct event *event)
{
	episodes->now_ns = sane(event->time_ns);
	/* A mark that came late keeps its own wall time. */
	if (event->type != EVENT_MARK)
		episodes->wall_offset_ns = sane_wall(event->wall_ns) - episodes->now_ns;
	if (event->collector >= 0 && event->collector < COLLECTORS_MAX)
		feed_collector(episodes, event);

	if (event->type == EVENT_CHECKPOINT) {
		cross_checkpoint(episodes, event);
	} else if (event->type == EVENT_BARRIER) {
		episodes->has_barrier |= !episodes->in_checkpoint;
	} else if (event->type == EVENT_RUN || (event->type == EVENT_LOCK && !event->lock.locked)) {
		start(episodes, &episodes->unlocked, EPISODE_UNLOCKED);
	} else if (event->type == EVENT_LOCK) {
		stop(episodes, &episodes->unlocked, NO_COLLECTOR);
	} else if (event->type == EVENT_WORKLOAD && event->workload.edge == EDGE_BEGIN) {
		free(episodes->command);
		episodes->command = xstrdup(event->text ? event->text : "");
		start(episodes, &episodes->workload, EPISODE_WORKLOAD);
	} else if (event->type == EVENT_WORKLOAD) {
		stop(episodes, &episodes->workload, NO_COLLECTOR);
	}
}

void episodes_mark(struct episodes *episodes, const struct table_mark *mark)
{
	int64_t at_ns = sane(sane_wall(mark->edge == EDGE_END ? mark->end_ns : mark->begin_ns) -
			     episodes->wall_offset_ns);
	json_auto_t *fields = json_loads(mark->fields, 0, NULL);
	struct episode episode = {.kind = EPISODE_INSTANT,
				  .collector = NO_COLLECTOR,
				  .begin_ns = at_ns,
				  .end_ns = at_ns,
				  .mark = mark};
	char id[24];

	snprintf(id, sizeof(id), "%" PRId64, mark->id);
	if (!json_is_object(fields)) {
		json_decref(fields);
		fields = json_object();
	}
	if (mark->edge == EDGE_BEGIN) {
		json_object_set_new(episodes->spans, id,
				    json_pack("[IO]", (json_int_t)at_ns, fields));
		return;
	}
	if (mark->edge == EDGE_END) {
		json_t *open = json_object_get(episodes->spans, id);

		episode.kind = EPISODE_SPAN;
		episode.begin_ns = min64(json_integer_value(json_array_get(open, 0)), at_ns);
		json_object_update_missing(fields, json_array_get(open, 1));
		json_object_del(episodes->spans, id);
	}
	episode.fields = fields;
	episodes->tell(episodes->context, &episode);
}

void episodes_finish(struct episodes *episodes)
{
	for (int i = 0; i < COLLECTORS_MAX; i++) {
		stop(episodes, &episodes->holds[i], i);
		stop(episodes, &episodes->statuses[i], i);
	}
	stop(episodes, &episodes->unlocked, NO_COLLECTOR);
	stop(episodes, &episodes->workload, NO_COLLECTOR);
}

int64_t episodes_wall_offset_ns(const struct episodes *episodes)
{
	return episodes->wall_offset_ns;
}
