#include "source/order.h"

#include "base/memory.h"
#include "base/number.h"
#include "event/sorter.h"

struct order {
	struct event_sorter *sorter;
	size_t count;
	int64_t newest_ns;
	int64_t committed_ns;
	struct event *given;
	int64_t dropped; /* and not yet told */
	int64_t dropped_bytes;
};

struct order *order_new(void)
{
	struct order *order = xcalloc(1, sizeof(*order));

	order->sorter = event_sorter_new();
	order->committed_ns = -1;
	return order;
}

void order_free(struct order *order)
{
	event_sorter_free(order->sorter);
	free(order->given);
	free(order);
}

void order_add(struct order *order, const struct event *event)
{
	if (order->given && event->time_ns < order->given->time_ns) {
		order->dropped++;
		order->dropped_bytes += (int64_t)event->size;
		return;
	}
	event_sorter_add(order->sorter, event_clone(event));
	order->count++;
	order->newest_ns = max64(order->newest_ns, event->time_ns);
}

void order_commit(struct order *order, int64_t time_ns)
{
	order->committed_ns = max64(order->committed_ns, time_ns);
}

bool order_take(struct order *order, struct event *event)
{
	bool is_full =
		order->count > ORDER_EVENTS || event_sorter_bytes(order->sorter) > ORDER_BYTES;

	if (order->dropped > 0) {
		*event = (struct event){order->given->time_ns,
					order->given->wall_ns,
					EVENT_LOST,
					NO_COLLECTOR,
					.lost = {LOSS_READER, order->dropped, order->dropped_bytes},
					.text = "",
					.data = ""};
		order->dropped = order->dropped_bytes = 0;
		return true;
	}
	if (order->count == 0 ||
	    (!is_full && event_sorter_earliest_ns(order->sorter) > order->committed_ns))
		return false;
	free(order->given);
	order->given = event_sorter_pop(order->sorter);
	order->count--;
	*event = *order->given;
	return true;
}

int64_t order_newest_ns(const struct order *order)
{
	return order->count > 0 ? order->newest_ns : -1;
}
