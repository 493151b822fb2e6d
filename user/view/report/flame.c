#include "view/report/flame.h"

#include "analysis/statistics/functions.h"
#include "base/number_table.h"
#include "base/text.h"
#include "view/report/times.h"

/* For all the cases together. Past the first, the page gets a random choice of the samples. */
#define SAMPLES_MAX 300000
#define FRAMES_MAX 500000
#define ROOT (-1)

/* The names that are no function's. */
enum {
	NAME_CUT,
	NAME_MORE,
};

/* Its number is made of its parent's index and its name. */
struct frame {
	struct numbered entry;
	int64_t index;
};

struct writing {
	struct blocks *blocks;
	const struct dataset *dataset;
	const struct host *host;
	int64_t samples, every, last_us;
	unsigned short random[3];
	struct number_table frames;
	struct numbers tree; /* each frame's parent and name */
	json_t *names;
	ARRAY(uint32_t) places; /* among those, by the dataset's number; 0 if not there yet */
};

static uint32_t place_name(struct writing *own, uint32_t function)
{
	uint32_t *place = ARRAY_REACH(own->places, function);

	if (!*place) {
		*place = (uint32_t)json_array_size(own->names);
		json_array_append_new(own->names, text_json(own->dataset->functions.at[function]));
	}
	return *place;
}

static uint64_t number_of(int64_t parent, uint32_t name)
{
	return (uint64_t)(parent - ROOT) << 32 | name;
}

static int64_t reach(struct writing *own, int64_t parent, uint32_t name)
{
	struct frame *frame = number_table_find(&own->frames, number_of(parent, name));

	if (!frame) {
		frame = number_table_add(&own->frames, number_of(parent, name), sizeof(*frame));
		frame->index = (int64_t)own->tree.count / 2;
		ARRAY_ADD(own->tree, (double)parent);
		ARRAY_ADD(own->tree, (double)name);
	}
	return frame->index;
}

static int64_t reach_stack(struct writing *own, const struct stack_sample *sample)
{
	int64_t frame = reach(own, ROOT, place_name(own, sample->program));
	bool is_full = own->tree.count / 2 * own->dataset->cases.count >= FRAMES_MAX;

	if (!sample->is_whole)
		frame = reach(own, frame, NAME_CUT);
	for (size_t i = sample->depth; i-- > 0;) {
		uint32_t name = place_name(own, sample->frames[i]);

		if (is_full && !number_table_find(&own->frames, number_of(frame, name)))
			return reach(own, frame, NAME_MORE);
		frame = reach(own, frame, name);
	}
	return frame;
}

/* A regular choice would fall in step with the CPUs, which take turns. */
static void write_sample(void *context, const struct stack_sample *sample, double seconds)
{
	struct writing *own = context;
	int64_t time_us = llround(page_seconds(own->host, sample->time_ns) * 1e6);

	if (nrand48(own->random) % own->every != 0)
		return;
	blocks_add_number(own->blocks, (double)(time_us - own->last_us));
	blocks_add_number(own->blocks, (double)reach_stack(own, sample));
	blocks_add_number(own->blocks, round(seconds * 1e6) * (double)own->every);
	own->last_us = time_us;
}

static void pass_over(void *context, const struct stack_sample *sample, double seconds)
{
	(void)context, (void)sample, (void)seconds;
}

static json_t *write_trial(struct writing *own, struct dataset *dataset, const struct trial *trial)
{
	json_t *hosts = json_array();

	ARRAY_EACH (host, trial->hosts) {
		own->host = *host;
		own->last_us = 0;
		stacks_each(dataset, *host, write_sample, own);
		json_array_append_new(hosts,
				      json_pack("{so so}", "samples", blocks_end_next(own->blocks),
						"extents", extents_json(dataset, *host)));
	}
	return hosts;
}

json_t *flame_write(struct blocks *blocks, struct dataset *dataset, const struct counted_case *of)
{
	struct writing own = {blocks, dataset, .names = json_pack("[ss]", "[cut]", "[more]")};
	json_auto_t *trials = json_array(), *names = own.names;
	json_t *json;

	ARRAY_EACH (trial, of->trials)
		ARRAY_EACH (host, (*trial)->hosts)
			own.samples += stacks_each(dataset, *host, pass_over, NULL).samples;
	if (own.samples == 0)
		return NULL;
	own.every = (own.samples * (int64_t)dataset->cases.count - 1) / SAMPLES_MAX + 1;
	ARRAY_EACH (trial, of->trials)
		if (trial_has_stacks(*trial))
			json_array_append_new(trials, write_trial(&own, dataset, *trial));
	ARRAY_EACH (number, own.tree)
		blocks_add_number(blocks, *number);
	json = json_pack("{sO sI sI so}", "trials", trials, "samples", (json_int_t)own.samples,
			 "every", (json_int_t)own.every, "tree", blocks_end_next(blocks));
	blocks_add_json(blocks, json_incref(names));
	json_object_set_new(json, "names", blocks_end_next(blocks));
	NUMBER_TABLE_EACH (struct frame, frame, own.frames) {
		number_table_remove(&own.frames, frame);
		free(frame);
	}
	FREE_ALL(own.tree.at, own.places.at);
	return json;
}
