#include "trace/completeness.h"

#include "base/memory.h"
#include "event/drops.h"

/* As many as a run can have open at once. */
#define OPEN_BARRIERS 4096
/* A count that no sample can claim. */
#define UNTRUSTED_BYTES (NEVER / 2)

struct completeness {
	/* Since each collector's last sample: in the stream itself, and in a checkpoint. */
	int64_t bytes[COLLECTORS_MAX];
	int64_t restated_bytes[COLLECTORS_MAX];
	struct open_barrier {
		int64_t barrier, sound, damaged;
	} open[OPEN_BARRIERS];
	bool has_previous;
	int64_t previous_ns; /* the instant of the last barrier that is accounted for */
	bool was_measured;
	int64_t first_measured; /* as announced, or NEVER */
};

struct completeness *completeness_new(void)
{
	struct completeness *completeness = xcalloc(1, sizeof(*completeness));

	completeness->first_measured = NEVER;
	return completeness;
}

void completeness_free(struct completeness *completeness)
{
	free(completeness);
}

static struct open_barrier *open_barrier(struct completeness *completeness, int64_t barrier)
{
	struct open_barrier *open = &completeness->open[(uint64_t)barrier % OPEN_BARRIERS];

	if (open->barrier != barrier)
		*open = (struct open_barrier){.barrier = barrier};
	return open;
}

/* Returns whether it is a sample that lacks some of its output. */
static bool count_output(int64_t *counts, const struct event *event)
{
	bool is_cut;

	for (int i = 0; loss_may_join_samples(event) && i < COLLECTORS_MAX; i++)
		counts[i] = counts[i] > 0 ? UNTRUSTED_BYTES : 0;
	if (event->collector == NO_COLLECTOR)
		return false;
	if (event->type == EVENT_OUTPUT && event->output.stream == STREAM_SAMPLES)
		counts[event->collector] += (int64_t)event->size;
	if (event->type != EVENT_SAMPLE)
		return false;
	is_cut = counts[event->collector] != event->sample.bytes;
	counts[event->collector] = 0;
	return is_cut;
}

/* A checkpoint may restate the start of a sample that ends after it. */
static void leave_checkpoint(struct completeness *completeness)
{
	for (int i = 0; i < COLLECTORS_MAX; i++) {
		completeness->bytes[i] = completeness->restated_bytes[i] ?: completeness->bytes[i];
		completeness->restated_bytes[i] = 0;
	}
}

/*
 * Uses the monotonic clock, since a step of the wall clock skips barrier numbers without any time
 * passing.
 */
static struct absent_barriers find_absent(struct completeness *completeness,
					  const struct grid *grid, struct event_barrier next)
{
	struct absent_barriers absent = {0};
	struct moment instant;

	if (!grid_barrier_of(grid, &(struct event){.type = EVENT_BARRIER, .barrier = next},
			     &instant))
		return absent;
	if (completeness->has_previous) {
		int64_t apart_ns = sane_ns(instant.time_ns - completeness->previous_ns);

		absent.count = clamp64((apart_ns + grid->period_ns / 4) / grid->period_ns - 1, 0,
				       next.barrier);
	}
	absent.end = next.barrier;
	if (next.measured)
		absent.measured = completeness->was_measured
					  ? absent.count
					  : clamp64(next.barrier - completeness->first_measured, 0,
						    absent.count);
	completeness->has_previous = true;
	completeness->previous_ns = instant.time_ns;
	completeness->was_measured = next.measured;
	return absent;
}

/* If every earlier barrier was lost, the absent ones are counted from here. */
static void begin_measuring(struct completeness *completeness, const struct grid *grid,
			    int64_t first)
{
	completeness->first_measured = first;
	if (!completeness->has_previous)
		find_absent(completeness, grid,
			    (struct event_barrier){first - 1, grid->epoch, .measured = false});
}

static struct barrier_finding judge_barrier(struct completeness *completeness,
					    const struct grid *grid,
					    const struct event_barrier *barrier)
{
	struct open_barrier *open = open_barrier(completeness, barrier->barrier);
	bool is_complete = barrier->skew_ns != NO_DURATION && open->damaged == 0 &&
			   open->sound >= barrier->sampled;

	open->sound = open->damaged = 0;
	return (struct barrier_finding){.is_complete = is_complete,
					.absent = find_absent(completeness, grid, *barrier)};
}

struct barrier_finding completeness_feed(struct completeness *completeness, const struct grid *grid,
					 const struct event *event)
{
	bool is_cut = count_output(
		grid->in_checkpoint ? completeness->restated_bytes : completeness->bytes, event);
	struct barrier_finding finding = {0};

	if (grid->in_checkpoint)
		return finding;
	if (event->type == EVENT_CHECKPOINT) {
		leave_checkpoint(completeness);
	} else if (event->type == EVENT_SAMPLE && event->sample.role == ROLE_BARRIER) {
		struct open_barrier *open = open_barrier(completeness, event->sample.barrier);

		finding.is_damaged = is_cut || event->sample.damage != DAMAGE_NONE;
		*(finding.is_damaged ? &open->damaged : &open->sound) += 1;
	} else if (event->type == EVENT_BARRIER) {
		finding = judge_barrier(completeness, grid, &event->barrier);
	} else if (event->type == EVENT_MEASURE && event->measure.edge == EDGE_BEGIN) {
		begin_measuring(completeness, grid, sane_time_ns(event->measure.barrier));
	} else if (event->type == EVENT_MEASURE) {
		finding.absent =
			find_absent(completeness, grid,
				    (struct event_barrier){sane_ns(event->measure.barrier) + 1,
							   grid->epoch, .measured = true});
	}
	return finding;
}
