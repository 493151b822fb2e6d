#include "tasks/slices.h"

#include "base/number.h"

/* Marks that come faster share a slice. */
#define PENDING_MAX 256
#define SLICE_LEAST_NS (100 * US)
/* A program that is not followed has a line of its own if it ran for one part in so many. */
#define NAMED_SHARE 100

struct slice {
	int64_t end_ns;                     /* NEVER for the last */
	ARRAY(struct threads_line *) lines; /* by program */
};

struct addition {
	const struct task_program *program;
	int what;
	int64_t amount, begin_ns, end_ns;
};

static void reach_last(struct slices *slices)
{
	if (slices->pending.count == 0 ||
	    slices->pending.at[slices->pending.count - 1].end_ns != NEVER)
		ARRAY_ADD(slices->pending, {.end_ns = NEVER});
}

void slices_cut(struct slices *slices, int64_t time_ns)
{
	size_t place = 0;

	reach_last(slices);
	time_ns = max64(time_ns, slices->flushed_ns);
	while (slices->pending.at[place].end_ns < time_ns)
		place++;
	if (slices->pending.count >= PENDING_MAX ||
	    slices->pending.at[place].end_ns - time_ns < SLICE_LEAST_NS ||
	    time_ns - (place > 0 ? slices->pending.at[place - 1].end_ns : slices->begin_ns) <
		    SLICE_LEAST_NS)
		return;
	ARRAY_ADD(slices->pending, {0});
	memmove(slices->pending.at + place + 1, slices->pending.at + place,
		(slices->pending.count - 1 - place) * sizeof(struct slice));
	slices->pending.at[place].end_ns = time_ns;
	slices->pending.at[place + 1] =
		(struct slice){.end_ns = slices->pending.at[place + 1].end_ns};
}

void slices_add(struct slices *slices, const struct task_program *program, int what, int64_t amount,
		int64_t begin_ns, int64_t end_ns)
{
	begin_ns = max64(begin_ns, slices->begin_ns);
	if (amount > 0)
		ARRAY_ADD(slices->added,
			  {program, what, amount, begin_ns, max64(end_ns, begin_ns + 1)});
}

/* Moves the part before that time out of the addition. */
static void add_until(struct slice *slice, struct addition *added, int64_t until_ns)
{
	int64_t part =
		until_ns >= added->end_ns
			? added->amount
			: (int64_t)((double)added->amount * (double)(until_ns - added->begin_ns) /
				    (double)(added->end_ns - added->begin_ns));
	struct threads_line **line;

	if (until_ns <= added->begin_ns)
		return;
	line = ARRAY_REACH(slice->lines, added->program->index);
	if (!*line)
		*(*line = xcalloc(1, sizeof(**line))) = added->program->line;
	(*line)->amounts[added->what] += part;
	added->amount -= part;
	added->begin_ns = until_ns;
}

void slices_flush(struct slices *slices, int64_t now_ns)
{
	size_t kept = 0;

	slices->flushed_ns = now_ns;
	reach_last(slices);
	ARRAY_EACH (added, slices->added) {
		for (struct slice *slice = slices->pending.at;
		     added->amount > 0 && added->begin_ns < now_ns; slice++)
			add_until(slice, added, min64(slice->end_ns, now_ns));
		if (added->amount > 0)
			slices->added.at[kept++] = *added;
	}
	slices->added.count = kept;
}

static void free_slice(struct slice *slice)
{
	ARRAY_EACH (line, slice->lines)
		free(*line);
	free(slice->lines.at);
}

static void write_lines(const struct slice *slice, int64_t length_ns, struct buffer *data)
{
	struct threads_line rests[OWNERS] = {0};
	bool has_rest[OWNERS] = {0};

	ARRAY_EACH (each, slice->lines) {
		const struct threads_line *line = *each;

		if (!line)
			continue;
		if (data->size < EVENT_PAYLOAD_MAX / 2 &&
		    (owner_is_followed(line->owner) ||
		     line->amounts[THREAD_RUNNING] * NAMED_SHARE >= length_ns)) {
			threads_line_write(line, data);
			continue;
		}
		has_rest[line->owner] = true;
		for (int i = 0; i < AMOUNTS; i++)
			rests[line->owner].amounts[i] += line->amounts[i];
	}
	for (enum owner owner = 0; owner < OWNERS; owner++) {
		rests[owner].owner = owner;
		if (has_rest[owner])
			threads_line_write(&rests[owner], data);
	}
}

bool slices_take(struct slices *slices, struct event *event, struct buffer *data)
{
	struct slice *first = slices->pending.at;

	if (slices->pending.count == 0 || first->end_ns > slices->flushed_ns)
		return false;
	buffer_resize(data, 0);
	write_lines(first, first->end_ns - slices->begin_ns, data);
	*event = (struct event){.type = EVENT_THREADS,
				.collector = NO_COLLECTOR,
				.threads = {slices->begin_ns, first->end_ns},
				.data = buffer_text(data),
				.size = data->size};
	slices->begin_ns = first->end_ns;
	free_slice(first);
	ARRAY_REMOVE(slices->pending, 0);
	return true;
}

void slices_free(struct slices *slices)
{
	ARRAY_EACH (slice, slices->pending)
		free_slice(slice);
	FREE_ALL(slices->pending.at, slices->added.at);
}
