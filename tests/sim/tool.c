#include "tool.h"

#include "base/clock.h"
#include "base/number.h"
#include "unit/unit.h"

#define WRITE_SPACING_NS (8 * US)
#define RESTART_NS (100 * MS)

int64_t tool_due_ns(const struct tool *tool)
{
	int64_t due_ns = tool->stopped ? NEVER : tool->due_ns;

	return tool->model.dies_ns ? min64(due_ns, tool->model.dies_ns) : due_ns;
}

static bool has_changed(const struct tool *tool, int64_t now_ns)
{
	return tool->model.changes_ns && now_ns >= tool->model.changes_ns;
}

static void wake(struct tool *tool, int64_t now_ns, uint64_t *seed)
{
	const struct model *model = &tool->model;

	tool->state = WORKING;
	tool->woke_ns = now_ns;
	tool->due_ns =
		now_ns + 20 * US + random_between(seed, model->work_ns[0], model->work_ns[1]);
	if (model->late_one_in && random_between(seed, 1, model->late_one_in) == 1)
		tool->due_ns += model->late_ns;
	if (now_ns >= model->silent_ns[0] && now_ns < model->silent_ns[1])
		tool->due_ns = model->silent_ns[1];
}

static enum deed rest(struct tool *tool, int64_t now_ns, uint64_t *seed)
{
	const struct model *model = &tool->model;
	int64_t sleep_ns = has_changed(tool, now_ns) && model->later_sleep_ns
				   ? model->later_sleep_ns
				   : model->sleep_ns;

	if (model->kind == POLLED) {
		tool->state = UNBORN;
		tool->due_ns = now_ns + 2 * MS;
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
		       : model->kind == ALARMS  ? tool->woke_ns + sleep_ns
						: now_ns + sleep_ns;
	tool->due_ns = max64(tool->due_ns, now_ns) + random_between(seed, 50 * US, 90 * US);
	return DID_NOTHING;
}

static enum deed launch(struct tool *tool, int64_t now_ns)
{
	tool->tick_ns = tool->woke_ns = now_ns;
	if (tool->model.kind == POLLED) {
		tool->state = WAITING;
		tool->due_ns = NEVER;
		return DID_PARK;
	}
	tool->state = WRITING;
	tool->writes_left = tool->model.banner;
	tool->due_ns = now_ns + 3 * MS;
	return DID_LAUNCH;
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
	case WORKING:
		tool->state = WRITING;
		tool->samples++;
		tool->first_write_ns = now_ns;
		tool->writes_left = (int)max64(model->writes - 1, model->pause_ns[1] > 0);
		tool->due_ns = now_ns + WRITE_SPACING_NS +
			       random_between(seed, model->pause_ns[0], model->pause_ns[1]);
		if (has_changed(tool, now_ns) && model->later_pause_ns)
			tool->due_ns = now_ns + model->later_pause_ns;
		return DID_WRITE;
	default:
		if (tool->writes_left-- == 0)
			return rest(tool, now_ns, seed);
		tool->due_ns = now_ns + WRITE_SPACING_NS;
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
	if (tool->state == WORKING || (tool->state == ASLEEP && tool->model.kind == COUNTS_DOWN))
		tool->due_ns += now_ns - tool->stopped_ns;
	if (tool->state == ASLEEP && tool->model.kind == CONTINUES)
		tool->due_ns = now_ns;
	tool->due_ns = max64(tool->due_ns, now_ns + random_between(seed, 5 * US, 15 * US));
	return true;
}

bool tool_obey(struct tool *tool, enum order order, int64_t now_ns, uint64_t *seed)
{
	switch (order) {
	case ORDER_BOOST:
		tool->boosted_ns = tool->boosted ? tool->boosted_ns : now_ns;
		tool->boosted = true;
		return true;
	case ORDER_UNBOOST:
		tool->boosted = false;
		tool->longest_boost_ns = max64(tool->longest_boost_ns, now_ns - tool->boosted_ns);
		return true;
	case ORDER_HOLD_IF_ASLEEP:
	case ORDER_HOLD:
		assert_false(tool->stopped);
		tool->spoiled +=
			tool->state == WORKING || (tool->state == WRITING && tool->writes_left > 0);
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
