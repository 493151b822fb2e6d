#include "run/method.h"

#include "base/clock.h"
#include "base/memory.h"

static int count_cpus(void)
{
	cpu_set_t allowed;

	return sched_getaffinity(0, sizeof(allowed), &allowed) < 0 ? CPU_SETSIZE
								   : CPU_COUNT(&allowed);
}

struct sync *method_new(const struct crew *crew, int64_t assumed_ns,
			const struct sync_output *output)
{
	const struct config *config = crew->config;
	AUTO_FREE struct sync_collector *collectors =
		xcalloc((size_t)crew->count, sizeof(*collectors));
	struct sync_setup setup = {
		.collectors = collectors,
		.count = crew->count,
		.cpus = count_cpus(),
		.interval_ns = config->interval_ns,
		.assumed_ns = assumed_ns,
		.exact = config->exact,
		.watch_only = config->hold == HOLD_NONE,
		.offset_ns = config->offset_ns,
		.first_barrier_ns = config->first_barrier_ns,
		.lock_timeout_ns = config->lock_timeout_ns,
		.require_lock = config->require_lock,
		.resync_every = config->resync_every,
		.resync_drift_ns = config->resync_drift_ns,
		.max_delay_ns = config->max_delay_ns,
		.measure_count = config->count,
		.measure_ns = config->duration_ns,
	};

	for (int i = 0; i < crew->count; i++) {
		const struct collector_spec *spec = crew->hands[i].spec;

		collectors[i] = (struct sync_collector){
			.drive = spec->first.drive,
			.fallback = spec->fallback.drive,
			.align = spec->align,
			.every = spec->every,
			.tolerance_ns = spec->tolerance_ns,
			.nominal_ns = spec->first.drive == DRIVE_KICK ? 0 : spec->first.nominal_ns,
			.timeout_ns = spec->timeout_ns,
			.restarts = spec->restart,
		};
	}
	return sync_new(&setup, output, clock_now_ns(), clock_wall_offset_ns());
}
