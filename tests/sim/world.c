#include "world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/schema.h"

#define PENDING 8192
#define STEPS_WITHOUT_TIME_MAX 100000

const struct model vmstat = {SLEEPS,      SECOND,         .work_ns = {180 * US, 260 * US},
			     .writes = 1, .banner = true, .setup.nominal_ns = SECOND};
const struct model iostat = {ALARMS,       SECOND,         .work_ns = {120 * US, 200 * US},
			     .writes = 60, .banner = true, .setup.nominal_ns = SECOND};
const struct model mpstat = {ALARMS,       SECOND,         .work_ns = {100 * US, 160 * US},
			     .writes = 12, .banner = true, .setup.nominal_ns = SECOND};
const struct model perf = {SLEEPS,
			   1001500 * US,
			   .start_ns = 40 * MS,
			   .work_ns = {200 * US, 300 * US},
			   .writes = 20,
			   .setup.nominal_ns = SECOND};

struct model script(int64_t sleep_ns)
{
	return (struct model){SLEEPS, sleep_ns, .work_ns = {600 * US, 800 * US}, .writes = 1,
			      .banner = true};
}

/* What has been reported for a barrier that has not itself been. */
struct pending {
	int64_t samples, misses, least_ns, most_ns;
};

static struct world {
	const struct scenario *scenario;
	uint64_t first_seed, seed;
	struct sync *sync;
	int64_t now_ns; /* from the start of the run */
	int64_t base_ns, wall_offset_ns;
	int64_t last_barrier, last_epoch;
	bool measuring;
	struct outcome outcome;
	struct pending pending[PENDING];
	struct {
		int64_t last_barrier, last_epoch;
		int64_t first_write_ns, woke_ns, samples; /* the truth, as the open sample began */
	} seen[TOOLS_MAX];
} world;

void world_check(bool holds, const char *what, int64_t value, const char *file, int line)
{
	if (holds)
		return;
	print_error("# %s:%d: not %s; it is %" PRId64 " (seed %" PRIu64 ", at %" PRId64 " ms)\n",
		    file, line, what, value, world.first_seed, world.now_ns / MS);
	fail();
}

/* With SIM_LOG=FILE, every order and event goes there, so that two builds can be compared. */
static FILE *log_file;

static void log_event(const struct event *event)
{
	const struct event_schema *schema = event_schema(event->type);

	fprintf(log_file, "%" PRId64 " %" PRId64 " %d %s", event->time_ns, event->wall_ns,
		event->collector, schema->name);
	for (int i = 0; schema->fields[i].name; i++)
		fprintf(log_file, " %" PRId64, event->values[i]);
	if (event->type == EVENT_NOTICE)
		fprintf(log_file, " %" PRId64 " %" PRId64, event->notice.a, event->notice.b);
	fputc('\n', log_file);
}

static int64_t obey(void *context, int collector, enum order order)
{
	(void)context;
	if (log_file)
		fprintf(log_file, "%" PRId64 " %d order %d\n", world.now_ns, collector, order);
	return tool_obey(&world.outcome.accounts[collector].tool, order, world.now_ns, &world.seed)
		       ? world.base_ns + world.now_ns
		       : -1;
}

static struct pending *settle(const struct event *event, int64_t barrier, int64_t epoch)
{
	int64_t every = max64(world.scenario->models[event->collector].setup.every, 1);
	bool is_new_epoch = epoch > world.seen[event->collector].last_epoch;

	EXPECT(barrier % every, ==, 0);
	EXPECT(is_new_epoch || barrier > world.seen[event->collector].last_barrier, ==, true);
	world.seen[event->collector].last_barrier = barrier;
	world.seen[event->collector].last_epoch = epoch;
	return &world.pending[barrier % PENDING];
}

static void take_sample(const struct event *event, struct account *account)
{
	const struct event_sample *sample = &event->sample;
	const struct outcome *outcome = &world.outcome;
	int64_t instant_ns = sample->align == ALIGN_WAKE
				     ? world.seen[event->collector].woke_ns
				     : world.seen[event->collector].first_write_ns;
	int64_t error_ns = instant_ns + world.base_ns + world.wall_offset_ns -
			   sample->barrier * outcome->period_ns - outcome->offset_ns;
	int64_t tenth = world.scenario->setup.measure_count / 10;
	struct pending *pending;

	account->extra += sample->role == ROLE_EXTRA && sample->measured;
	if (sample->role != ROLE_BARRIER)
		return;
	pending = settle(event, sample->barrier, sample->epoch);
	pending->least_ns = pending->samples ? min64(pending->least_ns, error_ns) : error_ns;
	pending->most_ns = pending->samples++ ? max64(pending->most_ns, error_ns) : error_ns;
	if (!sample->measured)
		return;
	/* An aligned write is verified: what is reported must be the truth. */
	if (sample->align == ALIGN_WRITE && !world.scenario->mishaps[0].what &&
	    !account->tool.model.changes_ns)
		EXPECT(sample->error_ns, ==, error_ns);
	account->samples++;
	account->doubled += account->tool.samples != world.seen[event->collector].samples;
	account->damaged += sample->damage != DAMAGE_NONE;
	account->align = (enum align)sample->align;
	account->worst_ns = max64(account->worst_ns, abs64(error_ns));
	account->early_sum_ns += outcome->barriers < tenth ? error_ns : 0;
	account->late_sum_ns += outcome->barriers >= 9 * tenth ? error_ns : 0;
}

static void take_barrier(const struct event_barrier *barrier)
{
	struct pending *pending = &world.pending[barrier->barrier % PENDING];
	struct outcome *outcome = &world.outcome;

	EXPECT(barrier->epoch > world.last_epoch || barrier->barrier > world.last_barrier, ==,
	       true);
	EXPECT(pending->samples, ==, barrier->sampled);
	EXPECT(pending->samples + pending->misses, ==, barrier->due);
	EXPECT(barrier->skew_ns != NO_DURATION, ==, barrier->due > 0 && pending->misses == 0);
	if (!world.last_barrier)
		outcome->first_barrier_ns = barrier->at_ns - world.wall_offset_ns - world.base_ns;
	world.last_barrier = barrier->barrier;
	outcome->epochs = (world.last_epoch = barrier->epoch) + 1;
	outcome->locked_streak = barrier->locked ? outcome->locked_streak + 1 : 0;
	outcome->barriers += barrier->measured;
	if (barrier->measured && barrier->skew_ns != NO_DURATION) {
		outcome->complete++;
		histogram_add(&outcome->skews, pending->most_ns - pending->least_ns);
	}
	*pending = (struct pending){0};
}

static void take_event(void *context, const struct event *event)
{
	struct outcome *outcome = &world.outcome;
	struct account *account = &outcome->accounts[max64(event->collector, 0)];

	(void)context;
	if (log_file)
		log_event(event);
	switch (event->type) {
	case EVENT_WRITE:
		world.seen[event->collector].first_write_ns = account->tool.first_write_ns;
		world.seen[event->collector].woke_ns = account->tool.woke_ns;
		world.seen[event->collector].samples = account->tool.samples;
		break;
	case EVENT_SAMPLE:
		take_sample(event, account);
		break;
	case EVENT_MISS:
		settle(event, event->miss.barrier, event->miss.epoch)->misses++;
		account->missed += event->miss.measured;
		break;
	case EVENT_BARRIER:
		take_barrier(&event->barrier);
		break;
	case EVENT_HOLD:
		account->holds += world.measuring;
		break;
	case EVENT_LEARNED:
		account->timer = (enum timer_kind)event->learned.timer;
		break;
	case EVENT_STATUS:
		account->status = (enum status)event->status.status;
		break;
	case EVENT_PERIOD:
		outcome->period_ns = event->period.period_ns;
		outcome->offset_ns = event->period.offset_ns;
		outcome->cause = event->collector;
		break;
	case EVENT_LOCK:
		outcome->lock_ns = min64(outcome->lock_ns, world.now_ns);
		break;
	case EVENT_CLOCK:
		outcome->clock_steps++;
		memset(world.pending, 0,
		       abs64(event->clock.step_ns) > outcome->period_ns / 4 ? sizeof(world.pending)
									    : 0);
		break;
	case EVENT_MEASURE:
		world.measuring = event->measure.edge == EDGE_BEGIN;
		for (int i = 0; i < world.scenario->count; i++)
			outcome->accounts[i].true_samples = outcome->accounts[i].tool.samples -
							    outcome->accounts[i].true_samples;
		break;
	case EVENT_NOTICE:
		*(event->collector == NO_COLLECTOR ? &outcome->notices : &account->notices) |=
			1U << event->notice.code;
		break;
	default:
		break;
	}
}

static void begin(const struct scenario *scenario, uint64_t seed)
{
	struct sync_collector_setup collectors[TOOLS_MAX];
	struct sync_setup setup = scenario->setup;

	if (!log_file && getenv("SIM_LOG"))
		assert_non_null(log_file = fopen(getenv("SIM_LOG"), "we"));
	if (log_file)
		fprintf(log_file, "seed %" PRIu64 "\n", seed);
	memset(&world, 0, sizeof(world));
	world.scenario = scenario;
	world.first_seed = world.seed = seed;
	world.base_ns = random_between(&world.seed, 100 * SECOND, 1000000 * SECOND);
	world.wall_offset_ns =
		random_between(&world.seed, 1700000000 * SECOND, 1800000000 * SECOND);
	world.outcome.lock_ns = NEVER;
	for (int i = 0; i < scenario->count; i++) {
		struct tool *tool = &world.outcome.accounts[i].tool;

		tool->model = scenario->models[i];
		tool->due_ns = tool->model.start_ns + random_between(&world.seed, 0, 5 * MS);

		collectors[i] = tool->model.setup;
		collectors[i].every = max64(collectors[i].every, 1);
		collectors[i].tolerance_ns =
			collectors[i].tolerance_ns ? collectors[i].tolerance_ns : MS;
		collectors[i].drive = tool->model.kind == POLLED   ? &drive_poll.traits
				      : tool->model.kind == KICKED ? &drive_kick.traits
								   : &drive_signal.traits;
		setup.assumed_ns =
			max64(setup.assumed_ns, collectors[i].nominal_ns / collectors[i].every);
	}
	setup.collectors = collectors;
	setup.count = scenario->count;
	setup.cpus = 2;
	world.sync = sync_new(&setup, &(struct sync_output){NULL, obey, take_event}, world.base_ns,
			      world.wall_offset_ns);
}

static void step_tool(int index)
{
	struct tool *tool = &world.outcome.accounts[index].tool;

	switch (tool_step(tool, world.now_ns, &world.seed)) {
	case DID_LAUNCH:
		sync_launched(world.sync, index);
		break;
	case DID_WRITE:
		sync_wrote(world.sync, index, world.base_ns + world.now_ns, 1, 1);
		break;
	case DID_PARK:
		sync_parked(world.sync, index);
		break;
	case DID_EXIT:
		sync_exited(world.sync, index, tool->model.kind == POLLED ? 0 : 1);
		break;
	default:
		break;
	}
}

static void suffer(enum mishap what, int64_t length_ns)
{
	if (what == CLOCK_STEP)
		world.wall_offset_ns += length_ns;
	if (what == CTRL_C)
		sync_interrupt(world.sync);
	if (what == CTRL_Z) {
		sync_pause(world.sync, true);
		for (int i = 0; i < world.scenario->count; i++)
			EXPECT(world.outcome.accounts[i].tool.stopped ||
				       world.outcome.accounts[i].tool.boosted,
			       ==, false);
	}
	if (what == MACHINE_PAUSE || what == CTRL_Z)
		world.now_ns += length_ns;
	sync_wake(world.sync, world.base_ns + world.now_ns, world.wall_offset_ns);
	if (what == CTRL_Z)
		sync_pause(world.sync, false);
}

const struct outcome *world_run(const struct scenario *scenario, uint64_t seed)
{
	struct outcome *outcome = &world.outcome;
	int64_t sync_ns = 0;
	size_t mishap = 0;
	int standing = 0;

	begin(scenario, seed);
	while (sync_state(world.sync) < SYNC_DONE) {
		bool has_mishap =
			mishap < COUNT_OF(scenario->mishaps) && scenario->mishaps[mishap].what;
		int64_t next_ns =
			has_mishap ? min64(sync_ns, scenario->mishaps[mishap].at_ns) : sync_ns;

		for (int i = 0; i < scenario->count; i++)
			next_ns = min64(next_ns, tool_due_ns(&outcome->accounts[i].tool));
		EXPECT(next_ns, <, NEVER / 2);
		standing = next_ns > world.now_ns ? 0 : standing + 1;
		EXPECT(standing, <, STEPS_WITHOUT_TIME_MAX);
		world.now_ns = max64(world.now_ns, next_ns);
		if (has_mishap && scenario->mishaps[mishap].at_ns <= world.now_ns) {
			suffer(scenario->mishaps[mishap].what, scenario->mishaps[mishap].length_ns);
			mishap++;
		}
		sync_wake(world.sync, world.base_ns + world.now_ns, world.wall_offset_ns);
		for (int i = 0; i < scenario->count; i++)
			if (tool_due_ns(&outcome->accounts[i].tool) <= world.now_ns)
				step_tool(i);
		sync_ns = sync_act(world.sync) - world.base_ns +
			  random_between(&world.seed, 0, 10 * US);
	}
	for (int i = 0; i < scenario->count; i++)
		EXPECT(outcome->accounts[i].tool.stopped || outcome->accounts[i].tool.boosted, ==,
		       false);
	outcome->state = sync_state(world.sync);
	outcome->ended_ns = world.now_ns;
	sync_free(world.sync);
	return outcome;
}
