#include "world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpus.h"
#include "event/schema.h"

#define PENDING 8192
#define STEPS_WITHOUT_TIME_MAX 100000
#define UNHEARD_MAX 65536
/* The timing thread has a CPU for this long at a shared reading. */
#define SHARED_READING_NS (150 * US)
#define ATTACH_NS (300 * US)

/* What has been reported for a barrier that has not ended yet. */
struct pending {
	int64_t samples, misses, least_ns, most_ns;
};

/* An action of a tool's that the method has not been told of yet. */
struct news {
	int index;
	enum deed deed;
	int64_t time_ns, until_ns;
	struct truth truth;
};

static struct world {
	const struct scenario *scenario;
	uint64_t first_seed, seed;
	struct sync *sync;
	int64_t now_ns; /* from the start of the run */
	int64_t base_ns, wall_offset_ns;
	int64_t last_barrier, last_epoch;
	int64_t finish_ns; /* when the workload ended, or NEVER */
	bool measuring;
	int cpus;
	int64_t shared_ns;     /* the latest shared reading */
	int64_t spot_check_ns; /* since when one has been attached, or NEVER */
	int spot_checks;
	int64_t deaf_until_ns; /* while lockstep is stopped; or 0 */
	bool is_suspended;
	size_t unheard_count;
	struct truth telling; /* behind the action that the method is being told of */
	struct tool tools[TOOLS_MAX];
	struct outcome outcome;
	struct pending pending[PENDING];
	struct {
		int64_t last_barrier, last_epoch;
		struct truth first, last; /* at the open sample's first write, and at its latest */
		struct event_reading reading;
	} seen[TOOLS_MAX];
} world;

static struct news unheard[UNHEARD_MAX];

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

static void serve(struct tool *tool)
{
	EXPECT(tool->state == READING, ==, false);
	tool->copies_ns = world.shared_ns;
	tool->copies_are_new = true;
}

static int64_t obey(void *context, int collector, enum order order)
{
	(void)context;
	if (log_file)
		fprintf(log_file, "%" PRId64 " %d order %d\n", world.now_ns, collector, order);
	if (order == ORDER_READ)
		world.shared_ns = world.now_ns;
	if (order == ORDER_SERVE)
		serve(&world.tools[collector]);
	if (order == ORDER_SPOT_CHECK || order == ORDER_END_SPOT_CHECK) {
		world.outcome.spot_checked_ns +=
			world.measuring ? max64(world.now_ns - world.spot_check_ns, 0) : 0;
		world.spot_check_ns = order == ORDER_SPOT_CHECK ? world.now_ns + ATTACH_NS : NEVER;
		if (order == ORDER_SPOT_CHECK &&
		    world.spot_checks++ < world.scenario->late_spot_checks)
			world.spot_check_ns += 10 * MS;
	}
	return tool_obey(&world.tools[collector], order, world.now_ns, &world.seed)
		       ? world.base_ns + world.now_ns
		       : -1;
}

static struct activity look(void *context, int collector)
{
	const struct model *model = &world.tools[collector].model;
	struct activity activity = model->holds_open;

	(void)context;
	activity.cpu_ns = world.now_ns / 100 * model->busy_percent;
	return activity;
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
	const struct truth *first = &world.seen[event->collector].first;
	const struct truth *last = &world.seen[event->collector].last;
	const struct event_reading *reading = &world.seen[event->collector].reading;
	const struct model *model = &world.tools[event->collector].model;
	int64_t instant_ns = sample->align == ALIGN_WAKE   ? first->woke_ns
			     : sample->align == ALIGN_READ ? last->data_ns
							   : first->first_write_ns;
	int64_t barrier_ns = sample->barrier * outcome->period_ns + outcome->offset_ns -
			     world.base_ns - world.wall_offset_ns;
	bool is_early =
		world.scenario->setup.has_short_rows && barrier_ns - world.finish_ns >= 5 * MS;
	int64_t error_ns = instant_ns - (is_early ? world.finish_ns : barrier_ns);
	int64_t tenth = world.scenario->setup.measure_count / 10;
	struct pending *pending;

	account->extra += sample->role == ROLE_EXTRA && sample->measured;
	account->passive += sample->role == ROLE_PASSIVE && sample->measured;
	account->stale += reading->stale && sample->measured;
	if (sample->role != ROLE_BARRIER)
		return;
	/* A row must never come from old copies, or from another reading than the one reported. */
	if (sample->damage == DAMAGE_NONE && last->data_ns) {
		EXPECT(last->is_old, ==, false);
		if (model->setup.copies)
			EXPECT(sample->instant_ns, ==, last->data_ns + world.base_ns);
	}
	pending = settle(event, sample->barrier, sample->epoch);
	pending->least_ns = pending->samples ? min64(pending->least_ns, error_ns) : error_ns;
	pending->most_ns = pending->samples++ ? max64(pending->most_ns, error_ns) : error_ns;
	if (!sample->measured)
		return;
	/* A reading that is not marked as estimated must match the truth. */
	if (sample->align != ALIGN_WAKE && !reading->estimated &&
	    !world.scenario->mishaps[0].what && !model->changes_ns)
		EXPECT(sample->error_ns, ==, error_ns);
	account->samples++;
	account->doubled += last->number != first->number;
	account->estimated += reading->estimated;
	account->misjudged_ns = max64(account->misjudged_ns, abs64(sample->error_ns - error_ns));
	account->reading = *reading;
	account->latest_write_ns =
		max64(account->latest_write_ns, error_ns + first->first_write_ns - instant_ns);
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
	outcome->covered_ns +=
		barrier->measured * (outcome->period_ns - barrier->late_ns - barrier->early_ns);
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
		world.seen[event->collector].first = world.telling;
		break;
	case EVENT_READING:
		world.seen[event->collector].reading = event->reading;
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
		outcome->measuring_ns = min64(outcome->measuring_ns, world.now_ns);
		for (int i = 0; i < world.scenario->count; i++)
			outcome->accounts[i].true_samples =
				world.tools[i].latest.number - outcome->accounts[i].true_samples;
		break;
	case EVENT_NOTICE:
		*(event->collector == NO_COLLECTOR ? &outcome->notices : &account->notices) |=
			1U << event->notice.code;
		if (event->collector != NO_COLLECTOR)
			account->last_notice = *event;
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
	world.finish_ns = world.outcome.lock_ns = world.outcome.measuring_ns = world.spot_check_ns =
		NEVER;
	world.shared_ns = -SHARED_READING_NS;
	world.cpus = setup.cpus = setup.cpus ?: 2;
	for (int i = 0; i < scenario->count; i++) {
		struct tool *tool = &world.tools[i];

		tool->model = scenario->models[i];
		tool->due_ns = tool->model.start_ns + random_between(&world.seed, 0, 5 * MS);
		if (tool->model.setup.drive == &drive_in_process.traits)
			tool->due_ns = 0;

		collectors[i] = tool->model.setup;
		collectors[i].every = max64(collectors[i].every, 1);
		collectors[i].tolerance_ns =
			collectors[i].tolerance_ns ? collectors[i].tolerance_ns : MS;
		collectors[i].drive = collectors[i].drive          ? collectors[i].drive
				      : tool->model.kind == POLLED ? &drive_poll.traits
				      : tool->model.kind == KICKED ? &drive_kick.traits
								   : &drive_signal.traits;
		setup.assumed_ns =
			max64(setup.assumed_ns, collectors[i].nominal_ns / collectors[i].every);
	}
	setup.collectors = collectors;
	setup.count = scenario->count;
	world.sync = sync_new(&setup, &(struct sync_output){NULL, obey, take_event, look},
			      world.base_ns, world.wall_offset_ns);
}

static void tell_read(const struct news *news)
{
	const struct sync_collector_setup *setup = &world.tools[news->index].model.setup;
	unsigned hidden = setup->live_files & ~world.scenario->setup.visible_files;
	unsigned plain = setup->copies ?: setup->live_files & ~hidden;
	/* It reads the system-wide files first. An unknown tool reads /proc/stat. */
	unsigned file = (news->deed == DID_FIRST_READ ? plain ?: hidden : hidden ?: plain) ?: COUNTER_STAT;
	struct sync_read read = {world.base_ns + news->time_ns, file,
				 .is_copy = file == setup->copies};

	if (world.scenario->unseen_in_eight) {
		if (news->truth.number % 8 >= 8 - world.scenario->unseen_in_eight)
			return;
		sync_was_blind(world.sync, read.time_ns);
	}
	read.by_spot_check = !read.is_copy && !(file & world.scenario->setup.visible_files);
	if (!read.by_spot_check || world.spot_check_ns <= news->time_ns)
		sync_has_read(world.sync, news->index, &read);
}

static void tell(const struct news *news)
{
	int64_t time_ns = world.base_ns + news->time_ns;

	world.telling = news->truth;
	switch (news->deed) {
	case DID_LAUNCH:
		sync_launched(world.sync, news->index);
		break;
	case DID_FIRST_READ:
	case DID_LAST_READ:
		tell_read(news);
		break;
	case DID_WRITE:
		sync_wrote(world.sync, news->index, time_ns, 1, 1);
		world.seen[news->index].last = news->truth;
		break;
	case DID_SLEEP:
		if (world.scenario->setup.visible_files)
			sync_slept(world.sync, news->index, time_ns + 2 * US,
				   world.base_ns + news->until_ns);
		break;
	case DID_PARK:
		sync_parked(world.sync, news->index);
		break;
	case DID_EXIT:
		sync_exited(world.sync, news->index, world.tools[news->index].model.kind != POLLED);
		break;
	default:
		break;
	}
}

static void spread(int index, enum deed deed)
{
	const struct tool *tool = &world.tools[index];
	struct news news = {index, deed, world.now_ns, tool->sleeps_until_ns, tool->latest};

	if (!world.deaf_until_ns)
		tell(&news);
	else if (deed != DID_NOTHING)
		unheard[world.unheard_count++] = news;
	EXPECT(world.unheard_count, <, UNHEARD_MAX);
}

static void step_tools(void)
{
	for (int i = 0; i < world.scenario->count; i++) {
		if (tool_due_ns(&world.tools[i]) <= world.now_ns)
			spread(i, tool_step(&world.tools[i], world.now_ns, &world.seed));
		if (world.tools[i].sleeps_until_ns)
			spread(i, DID_SLEEP);
		world.tools[i].sleeps_until_ns = 0;
	}
}

static void expect_all_free(void)
{
	for (int i = 0; i < world.scenario->count; i++)
		EXPECT(world.tools[i].stopped || world.tools[i].boosted, ==, false);
}

static void wake_method(void)
{
	if (world.deaf_until_ns > world.now_ns)
		return;
	sync_wake(world.sync, world.base_ns + world.now_ns, world.wall_offset_ns);
	sync_spot_check_began(world.sync, world.spot_check_ns <= world.now_ns
						  ? world.base_ns + world.spot_check_ns
						  : NEVER);
	world.deaf_until_ns = 0;
	for (size_t i = 0; i < world.unheard_count; i++)
		tell(&unheard[i]);
	world.unheard_count = 0;
	if (world.is_suspended)
		sync_pause(world.sync, false);
	world.is_suspended = false;
}

static void suffer(enum mishap what, int64_t length_ns)
{
	if (what == CLOCK_STEP)
		world.wall_offset_ns += length_ns;
	if (what == WORKLOAD_ENDS) {
		world.finish_ns = world.now_ns;
		sync_wake(world.sync, world.base_ns + world.now_ns, world.wall_offset_ns);
		sync_finish(world.sync, world.base_ns + world.now_ns);
	}
	if (what == CTRL_C)
		sync_interrupt(world.sync);
	if (what == CTRL_Z || what == SUSPENSION) {
		sync_pause(world.sync, true);
		expect_all_free();
		world.is_suspended = true;
	}
	if (what == MACHINE_PAUSE || what == CTRL_Z)
		world.now_ns += length_ns;
	if (what == STALL || what == SUSPENSION)
		world.deaf_until_ns = world.now_ns + length_ns + 1;
}

/* Moves on to the next moment at which anything happens. */
static void pass_time(int64_t until_ns)
{
	int64_t reading_ends_ns = world.shared_ns + SHARED_READING_NS;
	bool is_reading = world.now_ns < reading_ends_ns;
	int count = world.scenario->count;

	cpus_assign(world.tools, count, world.cpus - is_reading);
	if (is_reading)
		until_ns = min64(until_ns, reading_ends_ns);
	for (int i = 0; i < count; i++)
		until_ns = min64(until_ns,
				 world.tools[i].sleeps_until_ns ? 0 : tool_due_ns(&world.tools[i]));
	EXPECT(until_ns, <, NEVER / 2);
	until_ns = max64(until_ns, world.now_ns);
	cpus_pass_time(world.tools, count, until_ns - world.now_ns);
	world.now_ns = until_ns;
}

const struct outcome *world_run(const struct scenario *scenario, uint64_t seed)
{
	struct outcome *outcome = &world.outcome;
	int64_t sync_ns = 0;
	size_t mishap = 0;
	int standing = 0;

	begin(scenario, seed);
	while (sync_state(world.sync) < SYNC_DONE) {
		bool has_mishap = mishap < COUNT_OF(scenario->mishaps) &&
				  scenario->mishaps[mishap].what && !world.deaf_until_ns;
		int64_t mishap_ns = has_mishap ? scenario->mishaps[mishap].at_ns : NEVER;
		int64_t before_ns = world.now_ns;

		pass_time(world.deaf_until_ns ?: min64(sync_ns, mishap_ns));
		standing = world.now_ns > before_ns ? 0 : standing + 1;
		EXPECT(standing, <, STEPS_WITHOUT_TIME_MAX);
		if (mishap_ns <= world.now_ns) {
			suffer(scenario->mishaps[mishap].what, scenario->mishaps[mishap].length_ns);
			mishap++;
		}
		wake_method();
		step_tools();
		if (!world.deaf_until_ns)
			sync_ns = sync_act(world.sync) - world.base_ns +
				  random_between(&world.seed, 0, 10 * US);
	}
	expect_all_free();
	EXPECT(world.spot_check_ns, ==, NEVER);
	for (int i = 0; i < scenario->count; i++)
		outcome->accounts[i].tool = world.tools[i];
	outcome->state = sync_state(world.sync);
	outcome->ended_ns = world.now_ns;
	sync_free(world.sync);
	return outcome;
}
