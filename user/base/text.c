#include "base/text.h"

#include <ctype.h>
#include <string.h>

#include "base/number.h"

#define WORD_MAX 64

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

char *text_trim(char *text)
{
	size_t length;

	while (isspace((unsigned char)*text))
		text++;
	length = strlen(text);
	while (length > 0 && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text;
}

/* The length of the UTF-8 character at `at`, or 0 where there is none. */
static size_t decode(const char *at, size_t size, uint32_t *code)
{
	static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
	unsigned char first = (unsigned char)*at;
	size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;

	*code = first;
	if (first < 0x80)
		return 1;
	if (first < 0xc0 || first > 0xf4 || length > size)
		return 0;
	*code = first & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if (((unsigned char)at[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | ((unsigned char)at[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

void text_add_printable(struct buffer *out, const char *text, size_t size)
{
	for (size_t at = 0, length; at < size; at += length) {
		uint32_t code;

		length = decode(text + at, size - at, &code);
		if (length > 0 && code >= 0x20 && (code < 0x7f || code > 0x9f)) {
			buffer_add(out, text + at, length);
		} else {
			buffer_printf(out, "\\x%02x", (unsigned char)text[at]);
			length = 1;
		}
	}
}

json_t *text_to_json(const char *text, size_t size)
{
	AUTO_BUFFER struct buffer valid = {0};

	for (size_t at = 0; at < size;) {
		uint32_t code;
		size_t length = decode(text + at, size - at, &code);

		buffer_add(&valid, length ? text + at : "\xef\xbf\xbd", length ? length : 3);
		at += length ? length : 1;
	}
	return json_stringn_nocheck(buffer_text(&valid), valid.size);
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t columns = strnlen(b, WORD_MAX);
	int64_t row[WORD_MAX + 1];

	for (size_t j = 0; j <= WORD_MAX; j++)
		row[j] = (int64_t)j;
	for (size_t i = 0; i < WORD_MAX && a[i]; i++) {
		int64_t diagonal = row[0]++;

		for (size_t j = 1; j <= columns; j++) {
			int64_t changed = diagonal + (tolower((unsigned char)a[i]) != b[j - 1]);

			diagonal = row[j];
			row[j] = min64(changed, min64(row[j], row[j - 1]) + 1);
		}
	}
	return (size_t)row[columns];
}

void text_offer_nearest(struct nearest *search, const char *candidate)
{
	size_t distance = edit_distance(search->word, candidate);

	if (distance <= (strlen(candidate) + 1) / 2 &&
	    (!search->best || distance < search->distance)) {
		search->best = candidate;
		search->distance = distance;
	}
}
