#include "dataset/stacks.h"

#include "base/number.h"
#include "dataset/phases.h"
#include "read/source/source.h"

#define FUNCTIONS_MAX 2000000

struct reading {
	struct dataset *dataset;
	const struct host *host;
	stack_taker *take;
	void *context;
	double seconds;
	struct stack_totals totals;
};

static uint32_t number_name(void *context, const char *text)
{
	struct dataset *dataset = ((struct reading *)context)->dataset;
	size_t place;

	if (dataset->functions.count >= FUNCTIONS_MAX &&
	    map_get(&dataset->function_places, text) < 0)
		text = "[unknown]";
	place = map_place(&dataset->function_places, text, dataset->functions.count);
	if (place == dataset->functions.count)
		ARRAY_ADD(dataset->functions, KEPT_TEXT(dataset, "%s", text));
	return (uint32_t)place;
}

static void take_sample(void *context, const struct stack_sample *sample)
{
	struct reading *reading = context;
	int64_t elapsed_ns = sample->time_ns - reading->host->origin_ns;

	if (reading->dataset->is_part &&
	    extent_overlap_ns(&reading->host->whole, elapsed_ns, elapsed_ns + 1) == 0)
		return;
	reading->totals.samples++;
	reading->totals.whole += sample->is_whole;
	reading->take(reading->context, sample, reading->seconds);
}

static bool is_stacks(void *context, const struct event *event)
{
	(void)context;
	return event->type == EVENT_STACKS;
}

struct stack_totals stacks_each(struct dataset *dataset, const struct host *host, stack_taker *take,
				void *context)
{
	struct reading reading = {dataset, host, take, .context = context};
	struct stack_reader reader = {&reading, number_name, take_sample};
	struct source_options options = {.is_reread = true, .is_wanted = is_stacks};
	struct source *source;
	struct event event;

	if (!host_has_stacks(host) || source_open_with(host->path, &options, &source) < 0)
		return reading.totals;
	while (source_read(source, &event) == SOURCE_EVENT) {
		if (event.type != EVENT_STACKS)
			continue;
		reading.seconds = seconds_of(clamp64(event.stacks.period_ns, 0, SECOND));
		reading.totals.lacks_kernel |= !event.stacks.has_kernel;
		sane_add(&reading.totals.lost, event.stacks.lost);
		sane_add(&reading.totals.lost, clamp64(event.stacks.samples, 0, INT32_MAX) -
						       stacks_read(&event, &reader));
	}
	source_close(source);
	return reading.totals;
}
