#include "read/table/threads.h"

#include <math.h>

#include "base/number.h"

/* Slices are sent at least every 1.25 s. */
#define PATIENCE_NS (1500 * MS)
#define SLICES_MAX 4096
#define COUNTED (AMOUNT_CONTENDED + 1)

struct owners_slice {
	int64_t begin_ns, end_ns;
	double ns[OWNERS][COUNTED];
};

struct threads {
	struct table_collector collector;
	struct columns columns;
	ARRAY(struct owners_slice) slices;
	int64_t begin_ns, end_ns; /* of all so far */
	bool has_workload, has_server;
	struct strings servers;
};

struct threads *threads_new(const json_t *about, server_lister *list_servers, const char *run)
{
	const json_t *config = json_object_get(about, "config");
	struct threads *threads;

	if (!json_object_get(config, "tasks") || json_is_string(json_object_get(about, "no_tasks")))
		return NULL;
	threads = xcalloc(1, sizeof(*threads));
	threads->collector =
		(struct table_collector){COLLECTORS_MAX - 1, "tasks", .command = "", .every = 1};
	threads->columns.collector = &threads->collector;
	threads->has_workload = json_object_get(config, "workload");
	if (list_servers)
		list_servers(run, &threads->servers);
	threads->has_server = threads->servers.count > 0;
	return threads;
}

void threads_feed(struct threads *threads, const struct event *event)
{
	struct owners_slice *slice;
	struct threads_line line;

	if (!threads || event->type != EVENT_THREADS ||
	    sane_time_ns(event->threads.end_ns) <=
		    max64(sane_time_ns(event->threads.begin_ns), threads->end_ns))
		return;
	if (threads->slices.count == SLICES_MAX) {
		ARRAY_REMOVE(threads->slices, 0);
		threads->begin_ns = threads->slices.at[0].begin_ns;
	}
	slice = ARRAY_ADD(threads->slices,
			  {max64(sane_time_ns(event->threads.begin_ns), threads->end_ns),
			   .end_ns = sane_time_ns(event->threads.end_ns)});
	threads->begin_ns = threads->begin_ns ?: slice->begin_ns;
	threads->end_ns = slice->end_ns;
	for (size_t at = 0; threads_line_read(event, &at, &line);) {
		if (line.owner == OWNER_OTHER && strings_find(&threads->servers, line.name) >= 0)
			line.owner = OWNER_SERVER;
		threads->has_server |= line.owner == OWNER_SERVER;
		for (int what = 0; what < COUNTED; what++)
			slice->ns[line.owner][what] += (double)line.amounts[what];
	}
}

bool threads_are_ready(const struct threads *threads, const struct table_row *row, int64_t now_ns)
{
	return !threads || threads->end_ns >= table_row_end_ns(row) ||
	       now_ns > table_row_end_ns(row) + PATIENCE_NS;
}

static void add_cells(struct threads *threads, enum owner owner, const struct owners_slice *row,
		      int64_t window_ns, struct cells *cells)
{
	for (int what = 0; what < thread_amounts_of(owner) && window_ns > 0; what++) {
		struct field_value value = {
			fields_get(&threads->columns.fields, owner_labels[owner],
				   thread_amount_label(what)),
			threads_rounded(row->ns[owner][what] / (double)window_ns)};

		if (!value.field->described)
			field_describe(value.field,
				       &(struct meaning){.unit = "threads", .kind = KIND_RATE});
		columns_take(&threads->columns, &(struct record){.values = &value, .count = 1},
			     cells);
	}
}

/* Returns how much of the row was followed. */
static int64_t sum_slices(struct threads *threads, struct owners_slice *row)
{
	int64_t followed_ns = 0;

	while (threads->slices.count > 0 && threads->slices.at[0].end_ns <= row->begin_ns)
		ARRAY_REMOVE(threads->slices, 0);
	ARRAY_EACH (slice, threads->slices) {
		int64_t inside_ns =
			min64(slice->end_ns, row->end_ns) - max64(slice->begin_ns, row->begin_ns);
		double share = (double)inside_ns / (double)(slice->end_ns - slice->begin_ns);

		if (inside_ns <= 0)
			break;
		followed_ns += inside_ns;
		for (int i = 0; i < OWNERS * COUNTED; i++)
			row->ns[i / COUNTED][i % COUNTED] +=
				share * slice->ns[i / COUNTED][i % COUNTED];
	}
	return followed_ns;
}

bool threads_take(struct threads *threads, const struct table_row *row, int64_t workload_ns,
		  struct table_sample *sample, struct cells *cells)
{
	struct owners_slice sum = {table_row_begin_ns(row), .end_ns = table_row_end_ns(row)};
	size_t first = cells->count;
	int64_t followed_ns, own_ns;

	if (!threads)
		return false;
	followed_ns = sum_slices(threads, &sum);
	/* Before and after its life, the workload is known to have done nothing. */
	own_ns = !threads->has_workload ||
				 (threads->begin_ns ?: NEVER) > max64(sum.begin_ns, workload_ns)
			 ? followed_ns
			 : sum.end_ns - sum.begin_ns;
	for (enum owner owner = 0; owner < OWNERS; owner++)
		if (owner != OWNER_SERVER || threads->has_server)
			add_cells(threads, owner, &sum,
				  owner == OWNER_WORKLOAD ? own_ns : followed_ns, cells);
	*sample = (struct table_sample){.collector = &threads->collector,
					.is_passive = true,
					.window_ns = followed_ns ?: NO_DURATION,
					.reading.span_ns = NO_DURATION,
					.is_whole = true,
					.cell_count = cells->count - first};
	return cells->count > first;
}

void threads_free(struct threads *threads)
{
	if (!threads)
		return;
	columns_free(&threads->columns);
	strings_free(&threads->servers);
	FREE_ALL(threads->slices.at, threads);
}
