#include "read/table/outputs.h"

#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "parse/format.h"

struct output_file {
	char *name; /* "" for a launched collector's own output */
	struct parser *parser;
	struct buffer bytes;
	struct buffer aside;
	int64_t used; /* when, counted in outputs */
};

struct outputs {
	const struct parser_setup *setup;
	struct output_file all[OUTPUT_FILES_MAX];
	size_t count;
	/*
	 * A new file name counts as a rotation, until the collector writes two files at once or
	 * returns to one.
	 */
	bool are_several;
	char *previous_file;
	int64_t added;
	int64_t size;
	int64_t size_aside;
};

struct outputs *outputs_new(const struct parser_setup *setup)
{
	struct outputs *outputs = xcalloc(1, sizeof(*outputs));

	outputs->setup = setup;
	return outputs;
}

static void close_file(struct output_file *file)
{
	parser_free(file->parser);
	buffer_free(&file->bytes);
	buffer_free(&file->aside);
	free(file->name);
	*file = (struct output_file){0};
}

void outputs_free(struct outputs *outputs)
{
	for (size_t i = 0; i < outputs->count; i++)
		close_file(&outputs->all[i]);
	free(outputs->previous_file);
	free(outputs);
}

void outputs_restart(struct outputs *outputs)
{
	for (size_t i = 0; i < outputs->count; i++) {
		parser_free(outputs->all[i].parser);
		outputs->all[i].parser = NULL;
	}
}

static struct output_file *open_file(struct outputs *outputs, const char *name)
{
	struct output_file *file = &outputs->all[0];

	if (outputs->count < OUTPUT_FILES_MAX) {
		file = &outputs->all[outputs->count++];
	} else {
		for (size_t i = 1; i < OUTPUT_FILES_MAX; i++)
			file = outputs->all[i].used < file->used ? &outputs->all[i] : file;
		/* The dropped bytes are then missing from the sample, which counts as damaged. */
		outputs->size -= (int64_t)file->bytes.size;
		close_file(file);
	}
	file->name = xstrdup(name);
	return file;
}

static struct output_file *find_file(struct outputs *outputs, const char *name)
{
	struct output_file *first = &outputs->all[0];

	for (size_t i = 0; i < outputs->count; i++)
		if (strcmp(outputs->all[i].name, name) == 0)
			return &outputs->all[i];
	if (outputs->count == 0)
		return open_file(outputs, name);
	outputs->are_several |=
		first->bytes.size > 0 ||
		(outputs->previous_file && strcmp(outputs->previous_file, name) == 0);
	if (outputs->are_several)
		return open_file(outputs, name);
	free(outputs->previous_file);
	outputs->previous_file = first->name;
	first->name = xstrdup(name);
	return first;
}

void outputs_add(struct outputs *outputs, const struct event *output)
{
	struct output_file *file;

	if (outputs->size + (int64_t)output->size > SAMPLE_BYTES_MAX)
		return;
	file = find_file(outputs, output->text ? output->text : "");
	file->used = ++outputs->added;
	buffer_add(&file->bytes, output->data, output->size);
	outputs->size += (int64_t)output->size;
}

void outputs_add_headings(struct outputs *outputs, const struct event *headings)
{
	struct output_file *file;

	if (outputs->setup->format && !outputs->setup->format->needs_headings)
		return;
	file = find_file(outputs, headings->text ?: "");
	if (!file->parser)
		file->parser = parser_new(outputs->setup);
	/* What came before the loss is of a cut sample, and good only for a header of its own. */
	parser_feed(file->parser, buffer_text(&file->bytes), file->bytes.size);
	buffer_resize(&file->bytes, 0);
	parser_skip(file->parser);
	parser_feed(file->parser, headings->data, headings->size);
	parser_skip(file->parser);
}

int64_t outputs_size(const struct outputs *outputs)
{
	return outputs->size;
}

bool outputs_parse_next(struct outputs *outputs, enum output_end end, bool is_cut)
{
	struct output_file *file = outputs->all;

	while (file < outputs->all + outputs->count && file->bytes.size == 0)
		file++;
	if (file == outputs->all + outputs->count) {
		outputs->size = 0;
		return false;
	}
	if (!file->parser)
		file->parser = parser_new(outputs->setup);
	parser_set_prefix(file->parser, outputs->are_several ? basename(file->name) : NULL);
	parser_feed(file->parser, file->bytes.data, file->bytes.size);
	buffer_resize(&file->bytes, 0);
	if (is_cut)
		parser_skip(file->parser);
	else if (end == END_OF_POLL)
		parser_finish(file->parser, true);
	else if (end == END_OF_BURST)
		parser_pause(file->parser);
	else
		parser_end_sample(file->parser);
	if (end == END_OF_POLL)
		outputs_restart(outputs);
	return true;
}

void outputs_discard(struct outputs *outputs)
{
	for (size_t i = 0; i < outputs->count; i++)
		buffer_resize(&outputs->all[i].bytes, 0);
	outputs->size = 0;
}

void outputs_set_aside(struct outputs *outputs, bool aside)
{
	/* A checkpoint may restate the start of a sample too. */
	bool is_restated = !aside && outputs->size > 0;

	for (size_t i = 0; i < outputs->count; i++) {
		struct output_file *file = &outputs->all[i];
		struct buffer bytes = file->bytes;

		if (!is_restated) {
			file->bytes = file->aside;
			file->aside = bytes;
		}
		buffer_resize(aside ? &file->bytes : &file->aside, 0);
	}
	if (aside)
		outputs->size_aside = outputs->size;
	if (!is_restated)
		outputs->size = aside ? 0 : outputs->size_aside;
	if (!aside)
		outputs->size_aside = 0;
}

void outputs_finish(struct outputs *outputs)
{
	for (size_t i = 0; i < outputs->count; i++) {
		if (!outputs->all[i].parser)
			continue;
		parser_skip(outputs->all[i].parser);
		parser_finish(outputs->all[i].parser, true);
	}
}
