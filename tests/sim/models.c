#include "models.h"

#include "base/clock.h"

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

#define KNOWN(kind, ...) .setup = {.nominal_ns = SECOND, .timer = (kind), __VA_ARGS__}
#define BY_ALARM(...) \
	KNOWN(TIMER_RESTARTING, .arms_timer_first = true, .copies = COUNTER_STAT, __VA_ARGS__)

/* clang-format off */
const struct model known_vmstat = {SLEEPS, SECOND, .prelude_ns = {30 * US, 50 * US},
	.work_ns = {140 * US, 200 * US}, .writes = 1, KNOWN(TIMER_RESTARTING, .copies = COUNTER_STAT)};
const struct model known_iostat = {ALARMS, SECOND, .prelude_ns = {30 * US, 50 * US}, .writes_first = true,
	.work_ns = {700 * US, 900 * US}, .writes = 60, BY_ALARM()};
const struct model known_mpstat = {ALARMS, SECOND, .prelude_ns = {50 * US, 80 * US},
	.work_ns = {40 * US, 60 * US}, .writes = 12, BY_ALARM()};
const struct model known_perf = {SLEEPS, 981 * MS, .start_ns = 40 * MS, .prelude_ns = {60 * US, 90 * US},
	.work_ns = {80 * US, 120 * US}, .writes = 20,
	.setup = {.nominal_ns = 980 * MS, .timer = TIMER_RESTARTING, .live_files = COUNTER_PERF}};
const struct model known_pidstat = {ALARMS, SECOND, .prelude_ns = {50 * US, 80 * US},
	.work_ns = {8 * MS, 11 * MS}, .writes = 60, BY_ALARM(.live_files = COUNTER_PROCESS)};
const struct model known_atop = {ALARMS, SECOND, .prelude_ns = {50 * US, 80 * US},
	.work_ns = {19 * MS, 23 * MS}, .writes = 20, BY_ALARM(.live_files = COUNTER_PROCESS)};
const struct model known_top = {COUNTS_DOWN, 780 * MS, .prelude_ns = {50 * US, 80 * US},
	.work_ns = {4 * MS, 6 * MS}, .writes = 10,
	.setup = {.nominal_ns = 780 * MS, .timer = TIMER_COUNTDOWN, .copies = COUNTER_STAT,
		  .live_files = COUNTER_PROCESS}};
/* clang-format on */

struct model unshared(struct model model)
{
	model.setup.live_files |= model.setup.copies;
	model.setup.copies = 0;
	return model;
}
