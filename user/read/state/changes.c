#include "read/state/changes.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* A change starts with its enum value_kind, or with TAG_WHOLE_REAL. */
enum tag {
	TAG_WHOLE_REAL = VALUE_TEXT + 1,
	TAG_MOMENT,
	TAG_PATH,
	TAG_PAST_OVER,
};

/* Seven bits a byte, with the sign in the lowest bit. */
static void add_number(struct buffer *out, uint64_t number)
{
	uint64_t rest = number << 1 ^ (0 - (number >> 63));
	unsigned char bytes[10];
	size_t size = 0;

	for (; rest >= 0x80; rest >>= 7)
		bytes[size++] = (unsigned char)(rest | 0x80);
	bytes[size++] = (unsigned char)rest;
	buffer_add(out, bytes, size);
}

static bool read_number(struct change_reader *reader, uint64_t *number)
{
	uint64_t bits = 0;

	for (int shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
		unsigned char byte = (unsigned char)*reader->at++;

		bits |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80) {
			*number = bits >> 1 ^ (0 - (bits & 1));
			return true;
		}
	}
	return false;
}

static void add_tag(struct buffer *out, int tag)
{
	buffer_add(out, &(char){(char)tag}, 1);
}

static void add_moment(struct changes *changes, struct moment moment)
{
	uint64_t time_step = (uint64_t)moment.time_ns - (uint64_t)changes->moment.time_ns;
	uint64_t wall_step = (uint64_t)moment.wall_ns - (uint64_t)changes->moment.wall_ns;

	if (time_step == 0 && wall_step == 0)
		return;
	add_tag(&changes->bytes, TAG_MOMENT);
	add_number(&changes->bytes, time_step);
	add_number(&changes->bytes, wall_step - time_step);
	changes->moment = moment;
}

void changes_add(struct changes *changes, struct attribute *attribute, struct value value,
		 struct moment moment)
{
	struct buffer *out = &changes->bytes;
	bool is_whole = value.kind == VALUE_REAL && fabs(value.real) < 1e15 &&
			value.real == (double)(int64_t)value.real && !signbit(value.real);

	add_moment(changes, moment);
	if (attribute->label == 0) {
		attribute->label = ++changes->labels;
		add_tag(out, TAG_PATH);
		buffer_add_string(out, attribute->path);
	}
	add_tag(out, is_whole ? TAG_WHOLE_REAL : (int)value.kind);
	add_number(out, attribute->label);
	if (is_whole) {
		add_number(out, (uint64_t)value.real);
	} else if (value.kind == VALUE_REAL) {
		buffer_add(out, &value.real, sizeof(value.real));
	} else if (value.kind == VALUE_TEXT) {
		add_number(out, value.size);
		buffer_add(out, value.size ? value.text : "", value.size);
	} else if (value.kind != VALUE_MISSING) {
		add_number(out, (uint64_t)value.integer);
	}
}

void changes_end_past(struct changes *changes)
{
	add_tag(&changes->bytes, TAG_PAST_OVER);
}

static const char *take(struct change_reader *reader, uint64_t size)
{
	if (size > (uint64_t)(reader->end - reader->at))
		return NULL;
	reader->at += size;
	return reader->at - size;
}

static bool read_value(struct change_reader *reader, int tag, struct value *value)
{
	uint64_t number = 0;
	const char *bytes;

	*value = (struct value){.kind = (enum value_kind)tag};
	if (tag == VALUE_REAL) {
		bytes = take(reader, sizeof(double));
		if (bytes)
			memcpy(&value->real, bytes, sizeof(double));
		return bytes && isfinite(value->real);
	}
	if (tag != VALUE_MISSING && !read_number(reader, &number))
		return false;
	if (tag == VALUE_TEXT) {
		value->size = (uint32_t)number;
		value->text = take(reader, number);
		return value->text;
	}
	if (tag == TAG_WHOLE_REAL)
		*value = value_real((double)number);
	else
		value->integer = (int64_t)number;
	return true;
}

static bool read_moment(struct change_reader *reader)
{
	struct moment *moment = &reader->moment;
	uint64_t step, more;

	if (!read_number(reader, &step) || !read_number(reader, &more))
		return false;
	moment->time_ns = (int64_t)((uint64_t)moment->time_ns + step);
	moment->wall_ns = (int64_t)((uint64_t)moment->wall_ns + step + more);
	return true;
}

int change_read(struct change_reader *reader, struct change *change)
{
	change->path = NULL;
	while (reader->at < reader->end) {
		int tag = (unsigned char)*reader->at++;
		uint64_t label;

		if (tag <= TAG_WHOLE_REAL) {
			if (!read_number(reader, &label) || label < 1 || label > reader->labels ||
			    (change->path && label != reader->labels))
				return -EBADMSG;
			change->label = (uint32_t)label;
			return read_value(reader, tag, &change->value) ? 1 : -EBADMSG;
		}
		if (tag == TAG_PATH && !change->path) {
			change->path =
				take(reader,
				     strnlen(reader->at, (size_t)(reader->end - reader->at)) + 1);
			reader->labels++;
			if (!change->path)
				return -EBADMSG;
		} else if (tag == TAG_PAST_OVER) {
			reader->is_past_over = true;
		} else if (tag != TAG_MOMENT || !read_moment(reader)) {
			return -EBADMSG;
		}
	}
	return 0;
}
