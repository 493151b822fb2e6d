#include "table/streams.h"

#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"

struct lane {
	char *file; /* "" for a launched collector's own output */
	struct parser *parser;
	struct buffer bytes;
	struct buffer aside;
	int64_t used; /* when, counted in outputs */
};

struct streams {
	const struct parser_setup *setup;
	struct lane all[STREAMS_MAX];
	size_t count;
	/* Until it writes two files at once, or goes back to one, a new name is only a rotation. */
	bool are_several;
	char *previous_file;
	int64_t outputs;
	int64_t size;
	int64_t size_aside;
};

struct streams *streams_new(const struct parser_setup *setup)
{
	struct streams *streams = xcalloc(1, sizeof(*streams));

	streams->setup = setup;
	return streams;
}

static void close_lane(struct lane *lane)
{
	parser_free(lane->parser);
	buffer_free(&lane->bytes);
	buffer_free(&lane->aside);
	free(lane->file);
	*lane = (struct lane){0};
}

void streams_free(struct streams *streams)
{
	for (size_t i = 0; i < streams->count; i++)
		close_lane(&streams->all[i]);
	free(streams->previous_file);
	free(streams);
}

void streams_restart(struct streams *streams)
{
	for (size_t i = 0; i < streams->count; i++) {
		parser_free(streams->all[i].parser);
		streams->all[i].parser = NULL;
	}
}

static struct lane *open_lane(struct streams *streams, const char *file)
{
	struct lane *lane = &streams->all[0];

	if (streams->count < STREAMS_MAX) {
		lane = &streams->all[streams->count++];
	} else {
		for (size_t i = 1; i < STREAMS_MAX; i++)
			lane = streams->all[i].used < lane->used ? &streams->all[i] : lane;
		/* Bytes that go with it are then missed, and the sample counts as damaged. */
		streams->size -= (int64_t)lane->bytes.size;
		close_lane(lane);
	}
	lane->file = xstrdup(file);
	return lane;
}

static struct lane *find_lane(struct streams *streams, const char *file)
{
	struct lane *first = &streams->all[0];

	for (size_t i = 0; i < streams->count; i++)
		if (strcmp(streams->all[i].file, file) == 0)
			return &streams->all[i];
	if (streams->count == 0)
		return open_lane(streams, file);
	streams->are_several |=
		first->bytes.size > 0 ||
		(streams->previous_file && strcmp(streams->previous_file, file) == 0);
	if (streams->are_several)
		return open_lane(streams, file);
	free(streams->previous_file);
	streams->previous_file = first->file;
	first->file = xstrdup(file);
	return first;
}

void streams_add(struct streams *streams, const struct event *output)
{
	struct lane *lane;

	if (streams->size + (int64_t)output->size > SAMPLE_BYTES_MAX)
		return;
	lane = find_lane(streams, output->text ? output->text : "");
	lane->used = ++streams->outputs;
	buffer_add(&lane->bytes, output->data, output->size);
	streams->size += (int64_t)output->size;
}

int64_t streams_size(const struct streams *streams)
{
	return streams->size;
}

bool streams_parse_next(struct streams *streams, bool is_poll, bool is_cut)
{
	struct lane *lane = streams->all;

	while (lane < streams->all + streams->count && lane->bytes.size == 0)
		lane++;
	if (lane == streams->all + streams->count) {
		streams->size = 0;
		return false;
	}
	if (!lane->parser)
		lane->parser = parser_new(streams->setup);
	parser_set_prefix(lane->parser, streams->are_several ? basename(lane->file) : NULL);
	parser_feed(lane->parser, lane->bytes.data, lane->bytes.size);
	buffer_resize(&lane->bytes, 0);
	if (is_cut)
		parser_skip(lane->parser);
	else if (is_poll)
		parser_finish(lane->parser, true);
	else
		parser_end_sample(lane->parser);
	if (is_poll)
		streams_restart(streams);
	return true;
}

void streams_discard(struct streams *streams)
{
	for (size_t i = 0; i < streams->count; i++)
		buffer_resize(&streams->all[i].bytes, 0);
	streams->size = 0;
}

void streams_set_aside(struct streams *streams, bool aside)
{
	/* A checkpoint may restate the start of a sample too. */
	bool is_restated = !aside && streams->size > 0;

	for (size_t i = 0; i < streams->count; i++) {
		struct lane *lane = &streams->all[i];
		struct buffer bytes = lane->bytes;

		if (!is_restated) {
			lane->bytes = lane->aside;
			lane->aside = bytes;
		}
		buffer_resize(aside ? &lane->bytes : &lane->aside, 0);
	}
	if (aside)
		streams->size_aside = streams->size;
	if (!is_restated)
		streams->size = aside ? 0 : streams->size_aside;
	if (!aside)
		streams->size_aside = 0;
}

void streams_finish(struct streams *streams)
{
	for (size_t i = 0; i < streams->count; i++) {
		if (!streams->all[i].parser)
			continue;
		parser_skip(streams->all[i].parser);
		parser_finish(streams->all[i].parser, true);
	}
}
