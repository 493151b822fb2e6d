#include "event/stacks.h"

#include <inttypes.h>
#include <libdeflate.h>

#include "base/number.h"
#include "base/text.h"

#define NAMES_MAX 1000000
#define NAME_BYTES 512
/* With one more sample, all of whose names are new and long, it still fits an event. */
#define FULL_BYTES (EVENT_PAYLOAD_MAX - (STACK_FRAMES_MAX + 32) * (NAME_BYTES + 16))
#define LEVEL 3

struct stack_name {
	char *text;
	uint32_t batch; /* in which it has the number below */
	char number[11];
	uint8_t digits;
};

uint32_t stack_writer_name(struct stack_writer *writer, const char *text, size_t length)
{
	AUTO_BUFFER struct buffer plain = {0};
	size_t place;

	text_add_printable(&plain, text, length < NAME_BYTES ? length : NAME_BYTES);
	if (plain.size > NAME_BYTES)
		buffer_resize(&plain, NAME_BYTES);
	if (plain.size == 0 ||
	    (writer->names.count >= NAMES_MAX && map_get(&writer->numbers, plain.data) < 0)) {
		buffer_resize(&plain, 0);
		buffer_add_text(&plain, "[unknown]");
	}
	for (char *blank = plain.data; (blank = strpbrk(blank, "\t\n"));)
		*blank = ' ';
	place = map_place(&writer->numbers, plain.data, writer->names.count);
	if (place == writer->names.count)
		ARRAY_ADD(writer->names, {xstrdup(plain.data), .batch = UINT32_MAX});
	return (uint32_t)place;
}

static void define(struct stack_writer *writer, uint32_t number)
{
	struct stack_name *name = &writer->names.at[number];

	if (name->batch == writer->batch)
		return;
	name->batch = writer->batch;
	name->digits = (uint8_t)snprintf(name->number, sizeof(name->number), " %u", writer->used++);
	buffer_add_text(&writer->lines, "=");
	buffer_add_text(&writer->lines, name->text);
	buffer_add_text(&writer->lines, "\n");
}

void stack_writer_add(struct stack_writer *writer, const struct stack_sample *sample)
{
	char *at;

	define(writer, sample->program);
	for (size_t i = 0; i < sample->depth; i++)
		define(writer, sample->frames[i]);
	buffer_printf(&writer->lines, "%" PRId64 " %d %d %d %d%s",
		      sample->time_ns / US - writer->last_us, sample->pid, sample->tid,
		      sample->owner, sample->is_whole, writer->names.at[sample->program].number);
	at = buffer_reserve(&writer->lines, (sample->depth + 1) * sizeof(writer->names.at->number));
	for (size_t i = 0; i < sample->depth; i++) {
		const struct stack_name *name = &writer->names.at[sample->frames[i]];

		memcpy(at, name->number, sizeof(name->number));
		at += name->digits;
	}
	*at++ = '\n';
	buffer_resize(&writer->lines, (size_t)(at - writer->lines.data));
	writer->last_us = sample->time_ns / US;
	writer->samples++;
	writer->whole += sample->is_whole;
}

bool stack_writer_is_full(const struct stack_writer *writer)
{
	return writer->lines.size >= FULL_BYTES;
}

struct event stack_writer_take(struct stack_writer *writer, struct buffer *data)
{
	struct event event = {.type = EVENT_STACKS,
			      .collector = NO_COLLECTOR,
			      .stacks = {writer->samples, writer->whole}};
	size_t room = libdeflate_gzip_compress_bound(NULL, writer->lines.size);

	writer->compressor = writer->compressor ?: libdeflate_alloc_compressor(LEVEL);
	buffer_resize(data, 0);
	event.data = buffer_reserve(data, room);
	event.size = libdeflate_gzip_compress(writer->compressor, buffer_text(&writer->lines),
					      writer->lines.size, data->data, room);
	buffer_resize(&writer->lines, 0);
	writer->batch++;
	writer->used = 0;
	writer->last_us = writer->samples = writer->whole = 0;
	return event;
}

void stack_writer_free(struct stack_writer *writer)
{
	ARRAY_EACH (name, writer->names)
		free(name->text);
	free(writer->names.at);
	map_free(&writer->numbers);
	buffer_free(&writer->lines);
	libdeflate_free_compressor(writer->compressor);
}

struct batch {
	ARRAY(uint32_t) names;
	int64_t time_us;
};

/* A damaged number is some number, and never a crash. */
static int64_t read_number(const char **at)
{
	bool is_negative = **at == '-';
	int64_t number = 0;

	for (*at += is_negative; **at && **at != ' '; ++*at)
		number = min64(number, INT64_MAX / 16) * 10 + (**at & 15);
	*at += **at == ' ';
	return is_negative ? -number : number;
}

static bool read_name(const char **at, const struct batch *batch, uint32_t *name)
{
	uint64_t number = (uint64_t)read_number(at);

	if (number < batch->names.count)
		*name = batch->names.at[number];
	return number < batch->names.count;
}

static bool read_sample(const char *at, struct batch *batch, const struct stack_reader *reader)
{
	uint32_t frames[STACK_FRAMES_MAX];
	struct stack_sample sample = {.frames = frames};

	batch->time_us = clamp64(batch->time_us + read_number(&at), 0, NEVER / 4 / US);
	sample.time_ns = batch->time_us * US;
	sample.pid = (pid_t)read_number(&at);
	sample.tid = (pid_t)read_number(&at);
	sample.owner = read_number(&at) == OWNER_SERVER ? OWNER_SERVER : OWNER_WORKLOAD;
	sample.is_whole = read_number(&at);
	if (!*at || !read_name(&at, batch, &sample.program))
		return false;
	while (*at)
		if (sample.depth == STACK_FRAMES_MAX ||
		    !read_name(&at, batch, &frames[sample.depth++]))
			return false;
	if (sample.depth > 0)
		reader->sample(reader->context, &sample);
	return sample.depth > 0;
}

int64_t stacks_read(const struct event *event, const struct stack_reader *reader)
{
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	AUTO_FREE char *lines = xreallocarray(NULL, 1, EVENT_PAYLOAD_MAX);
	struct batch batch = {0};
	int64_t count = 0;
	size_t size = 0;

	if (libdeflate_gzip_decompress(decompressor, event->data, event->size, lines,
				       EVENT_PAYLOAD_MAX, &size) != LIBDEFLATE_SUCCESS)
		size = 0;
	for (char *at = lines, *end; (end = memchr(at, '\n', size - (size_t)(at - lines)));
	     at = end + 1) {
		*end = '\0';
		if (*at == '=')
			ARRAY_ADD(batch.names, reader->name(reader->context, at + 1));
		else
			count += read_sample(at, &batch, reader);
	}
	libdeflate_free_decompressor(decompressor);
	free(batch.names.at);
	return count;
}
