/*
 * A growable byte buffer. A zeroed struct is empty. After any addition, the data is followed by a
 * NUL that the size doesn't count.
 */
#pragma once

#include <stddef.h>

struct buffer {
	char *data;
	size_t size;
	size_t capacity;
};

void buffer_add(struct buffer *buffer, const void *data, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
/* The same with its NUL, which is counted: for a list of texts. */
void buffer_add_string(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Makes room for `size` more bytes and returns where they go; buffer_resize() then counts them. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_resize(struct buffer *buffer, size_t size);
/* Removes bytes from the front. */
void buffer_consume(struct buffer *buffer, size_t size);
/* The data as a string, "" when empty. The buffer still owns it. */
const char *buffer_text(const struct buffer *buffer);
/* The data as a string for the caller to free. The buffer is empty afterwards. */
char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

#define AUTO_BUFFER __attribute__((cleanup(buffer_free)))
