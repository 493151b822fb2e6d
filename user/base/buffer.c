#include "base/buffer.h"

#include <assert.h>
#include <stdarg.h>
#include <string.h>

#include "base/array.h"

char *buffer_reserve(struct buffer *buffer, size_t size)
{
	buffer->data = array_reserve(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
	buffer->data[buffer->size] = '\0';
	return buffer->data + buffer->size;
}

void buffer_resize(struct buffer *buffer, size_t size)
{
	assert(size == 0 || size < buffer->capacity);
	buffer->size = size;
	if (buffer->data)
		buffer->data[size] = '\0';
}

void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
	char *end = buffer_reserve(buffer, size);

	if (size > 0)
		memcpy(end, data, size);
	buffer_resize(buffer, buffer->size + size);
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_add_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text) + 1);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	size_t room = 128;

	for (;;) {
		va_list arguments;
		int length;

		va_start(arguments, format);
		length = vsnprintf(buffer_reserve(buffer, room), room + 1, format, arguments);
		va_end(arguments);
		assert(length >= 0);
		if ((size_t)length <= room) {
			buffer_resize(buffer, buffer->size + (size_t)length);
			return;
		}
		room = (size_t)length;
	}
}

void buffer_consume(struct buffer *buffer, size_t size)
{
	assert(size <= buffer->size);
	if (size == 0)
		return;
	memmove(buffer->data, buffer->data + size, buffer->size - size);
	buffer_resize(buffer, buffer->size - size);
}

const char *buffer_text(const struct buffer *buffer)
{
	return buffer->data ? buffer->data : "";
}

char *buffer_take(struct buffer *buffer)
{
	char *text = buffer->data ? buffer->data : xstrdup("");

	*buffer = (struct buffer){0};
	return text;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}
