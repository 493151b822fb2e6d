#include "read/table/waiting.h"

#define SAMPLES_MAX 4096
#define CELLS_MAX (4 << 20)

struct waiting *waiting_new(struct waiting_list *list, int64_t barrier, int64_t epoch)
{
	struct waiting *waiting = list->spare ?: xcalloc(1, sizeof(*waiting));

	list->spare = NULL;
	*waiting = (struct waiting){
		.barrier = barrier,
		.epoch = epoch,
		.time_ns = NO_TIME,
		.sample = {.window_ns = NO_DURATION, .reading.span_ns = NO_DURATION},
		.cells = {waiting->cells.at, 0, waiting->cells.capacity},
	};
	return waiting;
}

static void free_spare(struct waiting_list *list)
{
	if (list->spare)
		FREE_ALL(list->spare->cells.at, list->spare);
}

void waiting_drop_first(struct waiting_list *list)
{
	free_spare(list);
	list->spare = list->first;
	list->first = list->spare->next;
	list->count--;
	list->cell_count -= list->spare->cells.count;
}

void waiting_free(struct waiting_list *list)
{
	while (list->first)
		waiting_drop_first(list);
	free_spare(list);
}

void waiting_add(struct waiting_list *list, struct waiting *waiting)
{
	*(list->first ? &list->last->next : &list->first) = waiting;
	list->last = waiting;
	list->count++;
	list->cell_count += waiting->cells.count;
	while (list->first && (list->count > SAMPLES_MAX || list->cell_count > CELLS_MAX)) {
		waiting_drop_first(list);
		list->overflowed++;
	}
}

static int compare(const struct waiting *waiting, const struct event_barrier *barrier)
{
	if (waiting->epoch != barrier->epoch)
		return waiting->epoch < barrier->epoch ? -1 : 1;
	return (waiting->barrier > barrier->barrier) - (waiting->barrier < barrier->barrier);
}

struct waiting *waiting_find(struct waiting_list *list, const struct event_barrier *barrier)
{
	struct waiting *found;

	/* The events of their barriers were lost. */
	while (list->first && compare(list->first, barrier) < 0)
		waiting_drop_first(list);
	/* A poll that is quick may overtake the timeout of the one before. */
	for (found = list->first; found && compare(found, barrier) != 0;)
		found = found->next;
	return found;
}

bool waiting_is_filling(const struct waiting_list *list)
{
	return list->count > SAMPLES_MAX / 2 || list->cell_count > CELLS_MAX / 2;
}
