#include "tool.h"

#include "base/clock.h"
#include "base/number.h"
#include "unit/unit.h"

#define WRITE_SPACING_NS (8 * US)
#define RESTART_NS (100 * MS)

int64_t tool_due_ns(const struct tool *tool)
{
	int64_t due_ns = tool->stopped || tool->is_starved ? NEVER : tool->due_ns;

	return tool->model.dies_ns ? min64(due_ns, tool->model.dies_ns) : due_ns;
}

static bool is_working(const struct tool *tool)
{
	return tool->state >= WAKING && tool->state <= WORKING;
}

int tool_priority(const struct tool *tool)
{
	bool scans = tool->model.setup.live_files & COUNTER_PROCESS;

	if (tool->stopped || tool->is_blocked || !(is_working(tool) || tool->state == WRITING))
		return 0;
	return !tool->boosted ? 1 : !tool->eased ? 4 : scans ? 2 : 3;
}

static bool has_changed(const struct tool *tool, int64_t now_ns)
{
	return tool->model.changes_ns && now_ns >= tool->model.changes_ns;
}

static int64_t draw(const int64_t bounds_ns[2], uint64_t *seed)
{
	return random_between(seed, bounds_ns[0], bounds_ns[1]);
}

static void wake(struct tool *tool, int64_t now_ns, uint64_t *seed)
{
	const struct model *model = &tool->model;
	bool reads = model->prelude_ns[1] > 0;

	tool->state = !reads ? WORKING : model->writes_first ? WAKING : ABOUT_TO_READ;
	tool->latest = (struct truth){tool->latest.number, .woke_ns = now_ns};
	tool->due_ns = now_ns + 20 * US + draw(reads ? model->prelude_ns : model->work_ns, seed);
	tool->is_blocked = model->kind == POLLED && model->work_ns[0] > 10 * MS;
	if (model->late_one_in && random_between(seed, 1, model->late_one_in) == 1) {
		tool->due_ns += model->late_ns;
		tool->is_blocked = true;
	}
	if (now_ns >= model->silent_ns[0] && now_ns < model->silent_ns[1]) {
		tool->due_ns = model->silent_ns[1];
		tool->is_blocked = true;
	}
}

static enum deed rest(struct tool *tool, int64_t now_ns, uint64_t *seed)
{
	const struct model *model = &tool->model;
	int64_t sleep_ns = has_changed(tool, now_ns) && model->later_sleep_ns
				   ? model->later_sleep_ns
				   : model->sleep_ns;

	if (model->kind == POLLED) {
		tool->state = UNBORN;
		tool->due_ns =
			now_ns + (model->setup.drive == &drive_in_process.traits ? 0 : 2 * MS);
		return DID_EXIT;
	}
	if (model->kind == KICKED || (tool->gated && !model->sleep_is_hidden)) {
		tool->state = WAITING;
		tool->due_ns = NEVER;
		return tool->gated ? DID_PARK : DID_NOTHING;
	}
	tool->state = ASLEEP;
	tool->tick_ns += sleep_ns;
	tool->due_ns = model->kind == DEADLINES ? tool->tick_ns
		       : model->kind == ALARMS  ? tool->latest.woke_ns + sleep_ns
						: now_ns + sleep_ns;
	tool->sleeps_until_ns = model->kind == ALARMS ? 0 : tool->due_ns;
	tool->due_ns = max64(tool->due_ns, now_ns) + random_between(seed, 50 * US, 90 * US);
	return DID_NOTHING;
}

static enum deed launch(struct tool *tool, int64_t now_ns)
{
	tool->tick_ns = tool->latest.woke_ns = now_ns;
	if (tool->model.kind == POLLED) {
		tool->state = WAITING;
		tool->due_ns = NEVER;
		return DID_PARK;
	}
	/* A tool that shares takes a first reading as it starts. */
	tool->state = tool->model.setup.copies ? ABOUT_TO_READ : WRITING;
	tool->is_blocked = true;
	tool->writes_left = tool->model.banner;
	tool->due_ns = now_ns + 3 * MS;
	return DID_LAUNCH;
}

static enum deed begin_reading(struct tool *tool, int64_t now_ns, uint64_t *seed)
{
	bool shares = tool->model.setup.copies;

	tool->state = READING;
	tool->is_blocked = false;
	tool->latest.data_ns = shares ? tool->copies_ns : now_ns;
	tool->latest.is_old = shares && !tool->copies_are_new;
	tool->copies_are_new = false;
	tool->due_ns = now_ns + draw(tool->model.work_ns, seed);
	return DID_FIRST_READ;
}

static enum deed begin_writing(struct tool *tool, int64_t now_ns, uint64_t *seed)
{
	const struct model *model = &tool->model;

	tool->state = WRITING;
	if (!tool->latest.first_write_ns || !model->writes_first) {
		tool->latest.number++;
		tool->latest.first_write_ns = now_ns;
	}
	tool->writes_left = (int)max64(model->writes - 1, model->pause_ns[1] > 0);
	tool->due_ns = now_ns + WRITE_SPACING_NS + draw(model->pause_ns, seed);
	if (has_changed(tool, now_ns) && model->later_pause_ns)
		tool->due_ns = now_ns + model->later_pause_ns;
	tool->is_blocked = tool->due_ns > now_ns + WRITE_SPACING_NS;
	return DID_WRITE;
}

enum deed tool_step(struct tool *tool, int64_t now_ns, uint64_t *seed)
{
	struct model *model = &tool->model;

	if (model->dies_ns && now_ns >= model->dies_ns) {
		model->dies_ns = 0;
		tool->state = model->setup.restarts ? UNBORN : DEAD;
		tool->due_ns = model->setup.restarts ? now_ns + RESTART_NS : NEVER;
		return DID_EXIT;
	}
	switch (tool->state) {
	case UNBORN:
		return launch(tool, now_ns);
	case ASLEEP:
		wake(tool, now_ns, seed);
		return DID_NOTHING;
	case WAKING:
		tool->state = ABOUT_TO_READ;
		tool->is_blocked = false;
		tool->latest.number++;
		tool->latest.first_write_ns = now_ns;
		tool->due_ns = now_ns + draw(model->prelude_ns, seed);
		return DID_WRITE;
	case ABOUT_TO_READ:
		return begin_reading(tool, now_ns, seed);
	case READING:
		tool->state = WORKING;
		tool->due_ns = now_ns + WRITE_SPACING_NS;
		return DID_LAST_READ;
	case WORKING:
		return begin_writing(tool, now_ns, seed);
	default:
		if (tool->writes_left-- == 0)
			return rest(tool, now_ns, seed);
		tool->due_ns = now_ns + WRITE_SPACING_NS;
		tool->is_blocked = false;
		return DID_WRITE;
	}
}

static bool release(struct tool *tool, int64_t now_ns, uint64_t *seed)
{
	if (!tool->stopped) {
		if (tool->state != WAITING)
			return false;
		wake(tool, now_ns, seed);
		return true;
	}
	tool->stopped = false;
	tool->longest_hold_ns = max64(tool->longest_hold_ns, now_ns - tool->stopped_ns);
	tool->boosted_ns = now_ns;
	if (tool->state == ASLEEP && tool->model.kind != COUNTS_DOWN)
		tool->longest_delay_ns = max64(tool->longest_delay_ns, now_ns - tool->due_ns);
	if (is_working(tool) || (tool->state == ASLEEP && tool->model.kind == COUNTS_DOWN))
		tool->due_ns += now_ns - tool->stopped_ns;
	if (tool->state == ASLEEP && tool->model.kind == CONTINUES)
		tool->due_ns = now_ns;
	if (tool->state == ASLEEP && tool->model.kind != ALARMS && tool->due_ns > now_ns)
		tool->sleeps_until_ns = tool->due_ns - 70 * US;
	tool->due_ns = max64(tool->due_ns, now_ns + random_between(seed, 5 * US, 15 * US));
	return true;
}

bool tool_obey(struct tool *tool, enum order order, int64_t now_ns, uint64_t *seed)
{
	switch (order) {
	case ORDER_BOOST:
		tool->boosted_ns = tool->boosted ? tool->boosted_ns : now_ns;
		tool->boosted = true;
		tool->eased = false;
		return true;
	case ORDER_EASE:
		tool->eased = true;
		return true;
	case ORDER_UNBOOST:
		tool->boosted = false;
		tool->longest_boost_ns = max64(tool->longest_boost_ns, now_ns - tool->boosted_ns);
		return true;
	case ORDER_HOLD_IF_ASLEEP:
	case ORDER_HOLD:
		assert_false(tool->stopped);
		if (order == ORDER_HOLD_IF_ASLEEP && tool_priority(tool) > 0)
			return false;
		tool->spoiled +=
			is_working(tool) || (tool->state == WRITING && tool->writes_left > 0);
		tool->stopped = true;
		tool->stopped_ns = now_ns;
		return true;
	case ORDER_RELEASE:
		return release(tool, now_ns, seed);
	case ORDER_ABORT:
		tool->state = WRITING;
		tool->writes_left = 0;
		tool->due_ns = now_ns + 100 * US;
		return true;
	case ORDER_REDRIVE:
		tool->gated = tool->model.setup.fallback == &drive_gate.traits;
		tool->model.kind = tool->gated ? tool->model.kind : KICKED;
		tool->model.dies_ns = now_ns + 100 * US;
		tool->model.setup.restarts = true;
		return true;
	default:
		return true;
	}
}
