#include "control/collector/edges.h"

#include "base/number.h"
#include "event/notice.h"

/* A reading takes about half a millisecond, and with the default set 10 kB of the trace. */
#define MARK_SPACING_NS (20 * MS)
#define MARKS_AT_ONCE 1000
/* A source that takes longer is stuck, and must not hold up the workload. */
#define PATIENCE_NS (250 * MS)

static void read_sources(struct edges *edges, enum edge_cause cause, int64_t at_ns)
{
	const struct collectors *collectors = edges->collectors;
	int64_t until_ns = clock_now_ns() + PATIENCE_NS;
	bool is_asked[COLLECTORS_MAX];

	/* The time is what tells one edge from the next. */
	edges->last_ns = max64(at_ns, edges->last_ns + 1);
	for (int i = 0; i < collectors->count; i++)
		is_asked[i] =
			collectors->at[i].fetcher && fetcher_ask_edge(collectors->at[i].fetcher);
	for (int i = 0; i < collectors->count; i++) {
		struct event event = {.type = EVENT_EDGE,
				      .collector = i,
				      .edge = {cause, .at_ns = edges->last_ns}};

		if (is_asked[i] && fetcher_await_edge(collectors->at[i].fetcher, until_ns, &event))
			event_send_now(edges->output, event);
	}
}

void edges_read(struct edges *edges, enum edge_cause cause, int64_t at_ns)
{
	pthread_mutex_lock(&edges->lock);
	read_sources(edges, cause, at_ns);
	pthread_mutex_unlock(&edges->lock);
}

void edges_read_for_mark(void *context, int64_t at_ns)
{
	struct edges *edges = context;
	int64_t now_ns = clock_now_ns();

	pthread_mutex_lock(&edges->lock);
	if (edges->paid_until_ns - now_ns < MARKS_AT_ONCE * MARK_SPACING_NS) {
		edges->paid_until_ns = max64(edges->paid_until_ns, now_ns) + MARK_SPACING_NS;
		read_sources(edges, CAUSE_MARK, at_ns);
	}
	pthread_mutex_unlock(&edges->lock);
}
