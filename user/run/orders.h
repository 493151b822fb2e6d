/* Carries out the method's orders on one collector's processes, in the timing thread. */
#pragma once

#include "control/drive/gate.h"
#include "control/process/boost.h"
#include "control/sync/sync.h"
#include "run/crew.h"

struct actor {
	const struct hand *hand;
	enum drive drive;
	struct process_tree tree;
	struct signal_hold hold;
	struct boost boost;
	struct gate gate;
	pid_t catcher; /* of its kicks, once it is known to have a handler */
	int64_t launched_ns;
	int64_t released_ns;
	int64_t launches;
	bool may_boost;
	bool is_held;
	bool has_overrun; /* news for the caller, who clears it */
	int hold_error;   /* likewise: a negative errno */
};

void actor_init(struct actor *actor, const struct hand *hand, bool may_boost);
/* Its leader is now this process, or none for 0. Takes over the listener. */
void actor_set_process(struct actor *actor, pid_t pid, int listener);
/* As sync_output.order, for all but ORDER_REDRIVE. */
int64_t actor_obey(struct actor *actor, enum order order, int64_t boost_budget_ns);
