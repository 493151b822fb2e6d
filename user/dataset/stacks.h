/* A host's sampled stacks. They are read from its trace when they are wanted, and never held. */
#pragma once

#include "dataset/dataset.h"
#include "event/stacks.h"

struct stack_totals {
	int64_t samples, whole, lost;
	bool lacks_kernel;
};

/* `seconds` is the CPU time that it stands for. Its names are the dataset's `functions`. */
typedef void stack_taker(void *context, const struct stack_sample *sample, double seconds);

static inline bool host_has_stacks(const struct host *host)
{
	return host->accounts.has_stacks;
}

/* Gives those that --from and --to leave. Only for the main thread. */
struct stack_totals stacks_each(struct dataset *dataset, const struct host *host, stack_taker *take,
				void *context);
