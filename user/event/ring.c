#include "event/ring.h"

#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"

struct event_ring {
	atomic_size_t pushed;
	atomic_size_t popped;
	_Atomic int64_t drops;
	size_t capacity;
	struct event slots[];
};

struct event_ring *event_ring_new(size_t capacity)
{
	struct event_ring *ring = xcalloc(1, sizeof(*ring) + capacity * sizeof(struct event));

	/* Touches every page now, so that a push never faults. */
	explicit_bzero(ring->slots, capacity * sizeof(struct event));
	ring->capacity = capacity;
	return ring;
}

void event_ring_free(struct event_ring *ring)
{
	free(ring);
}

void event_ring_push(struct event_ring *ring, const struct event *event)
{
	size_t pushed = atomic_load_explicit(&ring->pushed, memory_order_relaxed);

	if (pushed - atomic_load_explicit(&ring->popped, memory_order_acquire) == ring->capacity) {
		ring->drops++;
		return;
	}
	ring->slots[pushed % ring->capacity] = *event;
	atomic_store_explicit(&ring->pushed, pushed + 1, memory_order_release);
}

bool event_ring_pop(struct event_ring *ring, struct event *event)
{
	size_t popped = atomic_load_explicit(&ring->popped, memory_order_relaxed);

	if (popped == atomic_load_explicit(&ring->pushed, memory_order_acquire))
		return false;
	*event = ring->slots[popped % ring->capacity];
	atomic_store_explicit(&ring->popped, popped + 1, memory_order_release);
	return true;
}

int64_t event_ring_take_drops(struct event_ring *ring)
{
	return atomic_exchange(&ring->drops, 0);
}
