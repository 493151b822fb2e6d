#include "run/announce.h"

#include "base/memory.h"
#include "event/notice.h"

void announce(const struct announcement *run, struct event_queue *output)
{
	static const char *const holds[] = {"held by signals", "held by the freezer", "not held"};
	static const char *const awakes[] = {
		[AWAKE_ALWAYS] = "; CPUs stay awake always",
		[AWAKE_BARRIER] = "; CPUs stay awake around each barrier",
		[AWAKE_NEVER] = "",
	};
	const char *hook = observer_hook_name(run->collectors->observer);
	AUTO_FREE char *how =
		hook || collectors_need_observer(run->collectors)
			? xasprintf("timed by %s%s and %s", hook ? "eBPF on " : "inotify",
				    hook ?: "", holds[run->config->control.hold])
			: xstrdup("read by lockstep itself");

	if (run->config->is_trial || run->specs->has_short_rows)
		return;
	notice_send(output, NO_COLLECTOR, "learning %d collector%s, %s%s%s", run->specs->count,
		    run->specs->count == 1 ? "" : "s", how, awakes[run->awake],
		    !run->realtime && !run->config->control.no_realtime
			    ? "; real-time priority is not allowed, so load will add skew"
			    : "");
}
