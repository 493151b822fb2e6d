#include "event/checkpoint.h"

#include <string.h>

#include "event/headings.h"
#include "event/spans.h"

/* A tool's header may come a sample or two after its title line. */
#define FIRST_SAMPLES 3
#define SAMPLE_BYTES_KEPT (1 << 20)
#define FILES_KEPT 64
#define FILE_BYTES_KEPT (64 << 10)
#define HEADINGS_KEPT 16

struct kept {
	struct event *event;
	int64_t position;
};

struct list {
	ARRAY_MEMBERS(struct kept);
	size_t bytes;
};

/* A sample with lines of text, which may be the header of all that follow. */
struct headed {
	struct list sample;
	uint64_t checksum;
	bool fits_rows;
};

struct collector_past {
	struct list state; /* the first declaration, and the latest event of each type */
	struct list first;
	/* For each watched file, the first sample that included it, which has its header. */
	struct list files[FILES_KEPT];
	size_t next_file;
	struct headings headings;
	ARRAY(struct headed) headed; /* the latest with each text, oldest first */
	struct list latest;
	struct list unclaimed; /* output and a reading whose sample is still to come */
	bool overflowed;       /* some of that was too much to keep */
	int samples;
};

struct checkpoint {
	struct list state;
	struct spans spans; /* which also counts the events */
	struct collector_past *collectors[COLLECTORS_MAX];
	struct event last;
	int64_t epoch, barrier; /* the latest that has a sample or a miss in the past */
};

static void append(struct list *list, struct kept kept)
{
	ARRAY_ADD(*list, kept);
	list->bytes += event_footprint(kept.event);
}

static void remove_at(struct list *list, size_t index)
{
	list->bytes -= event_footprint(list->at[index].event);
	free(list->at[index].event);
	ARRAY_REMOVE(*list, index);
}

static void clear(struct list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->at[i].event);
	free(list->at);
	*list = (struct list){0};
}

/* The events are lent to `to`. */
static void extend(struct list *to, const struct list *from)
{
	for (size_t i = 0; i < from->count; i++)
		append(to, from->at[i]);
}

static struct event *keep(struct checkpoint *checkpoint, struct list *list,
			  const struct event *event)
{
	struct event *clone = event_clone(event);

	append(list, (struct kept){clone, checkpoint->spans.position});
	return clone;
}

/* Replaces the event of the same type, once `spared` older ones have been passed over. */
static void keep_latest(struct checkpoint *checkpoint, struct list *list, const struct event *event,
			int spared)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->at[i].event->type == event->type && spared-- == 0) {
			remove_at(list, i);
			break;
		}
	}
	keep(checkpoint, list, event);
}

struct checkpoint *checkpoint_new(void)
{
	struct checkpoint *checkpoint = xcalloc(1, sizeof(*checkpoint));

	checkpoint->epoch = -1;
	return checkpoint;
}

static void forget_output(struct collector_past *past)
{
	clear(&past->first);
	for (size_t i = 0; i < FILES_KEPT; i++)
		clear(&past->files[i]);
	ARRAY_EACH (headed, past->headed)
		clear(&headed->sample);
	free(past->headed.at);
	memset(&past->headed, 0, sizeof(past->headed));
	past->headings = (struct headings){0};
	clear(&past->latest);
	clear(&past->unclaimed);
	past->overflowed = false;
	past->samples = 0;
}

void checkpoint_free(struct checkpoint *checkpoint)
{
	if (!checkpoint)
		return;
	for (size_t i = 0; i < COLLECTORS_MAX; i++) {
		if (!checkpoint->collectors[i])
			continue;
		forget_output(checkpoint->collectors[i]);
		clear(&checkpoint->collectors[i]->state);
		free(checkpoint->collectors[i]);
	}
	clear(&checkpoint->state);
	spans_free(&checkpoint->spans);
	free(checkpoint);
}

static bool is_past(const struct checkpoint *checkpoint, int64_t epoch, int64_t barrier)
{
	return epoch != checkpoint->epoch ? epoch < checkpoint->epoch
					  : barrier <= checkpoint->barrier;
}

static void pass_barrier(struct checkpoint *checkpoint, int64_t epoch, int64_t barrier)
{
	if (!is_past(checkpoint, epoch, barrier)) {
		checkpoint->epoch = epoch;
		checkpoint->barrier = barrier;
	}
}

static void demote(struct event_sample *sample)
{
	if (sample->role != ROLE_BARRIER && sample->role != ROLE_EXTRA)
		return;
	sample->role = ROLE_STARTUP;
	sample->barrier = NO_BARRIER;
	sample->measured = false;
}

static bool mentions(const struct list *list, const char *file)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->at[i].event->text, file) == 0)
			return true;
	return false;
}

static bool brings_new_file(const struct collector_past *past)
{
	const char *known = "";

	for (size_t i = 0; i < past->unclaimed.count; i++) {
		const char *file = past->unclaimed.at[i].event->text;
		bool is_known = !*file || strcmp(file, known) == 0 || mentions(&past->first, file);

		for (size_t j = 0; j < FILES_KEPT && !is_known; j++)
			is_known = mentions(&past->files[j], file);
		if (!is_known)
			return true;
		known = file;
	}
	return false;
}

static void forget_headed(struct collector_past *past, size_t index)
{
	clear(&past->headed.at[index].sample);
	ARRAY_REMOVE(past->headed, index);
}

/*
 * A flood of messages must not push out a header, so first drop text that no row of numbers has
 * matched.
 */
static struct list *place_headed(struct collector_past *past, struct headings_seen seen)
{
	size_t bytes = past->unclaimed.bytes;

	for (size_t i = past->headed.count; i-- > 0;) {
		if (past->headed.at[i].checksum == seen.checksum)
			forget_headed(past, i);
		else
			bytes += past->headed.at[i].sample.bytes;
	}
	while (past->headed.count >= HEADINGS_KEPT ||
	       (past->headed.count > 1 && bytes > 4 * SAMPLE_BYTES_KEPT)) {
		size_t index = 0;

		while (index < past->headed.count && past->headed.at[index].fits_rows)
			index++;
		index %= past->headed.count;
		bytes -= past->headed.at[index].sample.bytes;
		forget_headed(past, index);
	}
	return &ARRAY_ADD(past->headed, {{0}, seen.checksum, seen.fits_rows})->sample;
}

static struct list *place_sample(struct collector_past *past)
{
	struct list *oldest = &past->files[past->next_file];
	struct headings_seen seen = headings_take(&past->headings);

	if (seen.earlier_fits_rows && past->headed.count > 0)
		past->headed.at[past->headed.count - 1].fits_rows = true;
	if (past->samples < FIRST_SAMPLES)
		return &past->first;
	if (past->unclaimed.bytes > FILE_BYTES_KEPT || !brings_new_file(past))
		return seen.checksum ? place_headed(past, seen) : &past->latest;
	past->next_file = (past->next_file + 1) % FILES_KEPT;
	clear(oldest);
	return oldest;
}

static void absorb_sample(struct checkpoint *checkpoint, struct collector_past *past,
			  const struct event *event)
{
	struct list *list = place_sample(past);
	struct event_sample *sample = &keep(checkpoint, &past->unclaimed, event)->sample;

	if (sample->role == ROLE_BARRIER)
		pass_barrier(checkpoint, sample->epoch, sample->barrier);
	demote(sample);
	if (past->overflowed)
		sample->damage = DAMAGE_CUT;
	past->overflowed = false;
	past->samples += past->samples < FIRST_SAMPLES;
	clear(&past->latest);
	extend(list, &past->unclaimed);
	past->unclaimed.count = 0;
	past->unclaimed.bytes = 0;
}

static void absorb_of_collector(struct checkpoint *checkpoint, const struct event *event)
{
	struct collector_past **slot = &checkpoint->collectors[event->collector];
	struct collector_past *past = *slot ? *slot : (*slot = xcalloc(1, sizeof(**slot)));

	switch (event->type) {
	case EVENT_LAUNCH:
		forget_output(past);
		/* fall through */
	case EVENT_EXIT:
	case EVENT_LEARNED:
	case EVENT_STATUS:
	case EVENT_COLLECTOR:
		keep_latest(checkpoint, &past->state, event, event->type == EVENT_COLLECTOR);
		break;
	case EVENT_OUTPUT:
		if (event->output.stream != STREAM_SAMPLES)
			break;
		headings_feed(&past->headings, event->data, event->size);
		past->overflowed |= past->unclaimed.bytes > SAMPLE_BYTES_KEPT;
		if (!past->overflowed)
			keep(checkpoint, &past->unclaimed, event);
		break;
	case EVENT_HEADINGS:
		headings_feed(&past->headings, event->data, event->size);
		keep_latest(checkpoint, &past->unclaimed, event, 0);
		break;
	case EVENT_READING:
		keep_latest(checkpoint, &past->unclaimed, event, 0);
		break;
	case EVENT_SAMPLE:
		absorb_sample(checkpoint, past, event);
		break;
	case EVENT_MISS:
		pass_barrier(checkpoint, event->miss.epoch, event->miss.barrier);
		break;
	default:
		break;
	}
}

void checkpoint_absorb(struct checkpoint *checkpoint, const struct event *event)
{
	spans_feed(&checkpoint->spans, event);
	checkpoint->last.time_ns = event->time_ns;
	checkpoint->last.wall_ns = event->wall_ns;
	switch (event->type) {
	case EVENT_RUN:
	case EVENT_CLOCK:
	case EVENT_PERIOD:
	case EVENT_COST:
		keep_latest(checkpoint, &checkpoint->state, event, 0);
		break;
	/* The first of these says when lock, the measured part or the workload began. */
	case EVENT_LOCK:
	case EVENT_MEASURE:
	case EVENT_WORKLOAD:
		keep_latest(checkpoint, &checkpoint->state, event, 1);
		break;
	default:
		if (event->collector != NO_COLLECTOR)
			absorb_of_collector(checkpoint, event);
	}
}

static int by_position(const void *a, const void *b)
{
	int64_t first = ((const struct kept *)a)->position;
	int64_t second = ((const struct kept *)b)->position;

	return (first > second) - (first < second);
}

static void visit_edge(enum edge edge, const struct event *when, event_visitor *visit,
		       void *context)
{
	visit(context, &(struct event){.time_ns = when->time_ns,
				       .wall_ns = when->wall_ns,
				       .type = EVENT_CHECKPOINT,
				       .collector = NO_COLLECTOR,
				       .checkpoint.edge = edge});
}

static void visit_unclaimed(const struct checkpoint *checkpoint, event_visitor *visit,
			    void *context)
{
	for (size_t i = 0; i < COLLECTORS_MAX; i++) {
		const struct collector_past *past = checkpoint->collectors[i];

		for (size_t j = 0; past && j < past->unclaimed.count; j++) {
			struct event output = *past->unclaimed.at[j].event;

			output.time_ns = checkpoint->last.time_ns;
			output.wall_ns = checkpoint->last.wall_ns;
			visit(context, &output);
		}
	}
}

void checkpoint_restate(const struct checkpoint *checkpoint, event_visitor *visit, void *context)
{
	struct list all = {0};
	size_t next = 0;

	extend(&all, &checkpoint->state);
	ARRAY_EACH (span, checkpoint->spans.all)
		append(&all, (struct kept){span->begin, span->position});
	for (size_t i = 0; i < COLLECTORS_MAX; i++) {
		const struct collector_past *past = checkpoint->collectors[i];

		if (!past)
			continue;
		extend(&all, &past->state);
		extend(&all, &past->first);
		for (size_t j = 0; j < FILES_KEPT; j++)
			extend(&all, &past->files[j]);
		ARRAY_EACH (headed, past->headed)
			extend(&all, &headed->sample);
		extend(&all, &past->latest);
	}
	if (all.count == 0)
		return;
	qsort(all.at, all.count, sizeof(*all.at), by_position);
	if (all.at[0].event->type == EVENT_RUN)
		visit(context, all.at[next++].event);
	visit_edge(EDGE_BEGIN, all.at[0].event, visit, context);
	for (; next < all.count; next++)
		visit(context, all.at[next].event);
	visit_edge(EDGE_END, &checkpoint->last, visit, context);
	free(all.at);
	visit_unclaimed(checkpoint, visit, context);
}

bool checkpoint_look_ahead(struct checkpoint *checkpoint, const struct event *event)
{
	/* Times on the two sides of a step can't be compared. */
	if (event->type != EVENT_BARRIER)
		return event->type != EVENT_CLOCK || event->clock.step_ns == 0;
	if (event->barrier.at_ns >= checkpoint->last.wall_ns)
		return false;
	pass_barrier(checkpoint, event->barrier.epoch, event->barrier.barrier);
	return true;
}

bool checkpoint_admit(const struct checkpoint *checkpoint, struct event *event)
{
	if (event->type == EVENT_BARRIER)
		return !is_past(checkpoint, event->barrier.epoch, event->barrier.barrier);
	if (event->type == EVENT_MISS)
		return !is_past(checkpoint, event->miss.epoch, event->miss.barrier);
	if (event->type == EVENT_SAMPLE && event->sample.role == ROLE_BARRIER &&
	    is_past(checkpoint, event->sample.epoch, event->sample.barrier))
		demote(&event->sample);
	return true;
}
