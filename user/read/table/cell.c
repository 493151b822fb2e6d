#include "read/table/cell.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* The digits come last first, so they are written backwards and then moved into place. */
static size_t write_decimal(char out[static CELL_NUMBER_MAX], bool is_negative, uint64_t digits,
			    int decimals)
{
	char room[2 * CELL_NUMBER_MAX] = "", *end = room + CELL_NUMBER_MAX, *at = end;

	for (int place = 0; place < decimals; place++, digits /= 10)
		*--at = (char)('0' + digits % 10);
	if (decimals > 0)
		*--at = '.';
	do
		*--at = (char)('0' + digits % 10);
	while (digits /= 10);
	if (is_negative)
		*--at = '-';
	memcpy(out, at, CELL_NUMBER_MAX);
	return (size_t)(end - at);
}

size_t cell_write_number(char text[static CELL_NUMBER_MAX], double value)
{
	double magnitude = fabs(value), scale = 100;

	if (!isfinite(value))
		return 0;
	/* printf would take most of the time that a table takes. */
	if (magnitude < 1e15 && magnitude == (double)(int64_t)magnitude)
		return write_decimal(text, value < 0, (uint64_t)(int64_t)magnitude, 0);
	for (int decimals = 2; decimals <= 9 && magnitude * scale < 1e15; decimals++, scale *= 10) {
		int64_t digits = (int64_t)(magnitude * scale + 0.5);

		if ((double)digits / scale != magnitude)
			continue;
		for (; decimals > 0 && digits % 10 == 0; decimals--)
			digits /= 10;
		return write_decimal(text, value < 0, (uint64_t)digits, decimals);
	}
	for (int precision = magnitude >= 1e15 && magnitude < 1e17 ? 17 : 15; precision <= 17;
	     precision++) {
		snprintf(text, CELL_NUMBER_MAX, "%.*g", precision, value);
		if (strtod(text, NULL) == value)
			break;
	}
	return strlen(text);
}

void cell_add_number(struct buffer *out, double value)
{
	size_t length = cell_write_number(buffer_reserve(out, CELL_NUMBER_MAX), value);

	buffer_resize(out, out->size + length);
}

void cell_add_duration(struct buffer *out, int64_t duration_ns, int64_t unit_ns)
{
	int decimals = 0;
	size_t length;

	if (duration_ns < 0)
		return;
	for (; unit_ns > 1 && duration_ns % 10 == 0; unit_ns /= 10)
		duration_ns /= 10;
	for (; unit_ns > 1; unit_ns /= 10)
		decimals++;
	length = write_decimal(buffer_reserve(out, CELL_NUMBER_MAX), false, (uint64_t)duration_ns,
			       decimals);
	buffer_resize(out, out->size + length);
}

void cell_add_csv(struct buffer *out, const char *text)
{
	AUTO_BUFFER struct buffer plain = {0};
	const char *first = text + strspn(text, " ");

	if (!*text)
		return;
	if (*first && strchr("=+-@", *first))
		buffer_add_text(&plain, "'");
	text_add_printable(&plain, text, strlen(text));
	/* Where commas are decimal marks, spreadsheets split at semicolons. */
	if (!strpbrk(plain.data, ",;\"")) {
		buffer_add(out, plain.data, plain.size);
		return;
	}
	buffer_add_text(out, "\"");
	for (const char *at = plain.data; *at; at++)
		buffer_add(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
	buffer_add_text(out, "\"");
}

void cell_add_json(struct buffer *out, const char *text)
{
	json_auto_t *string = text_json(text);
	AUTO_FREE char *quoted = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

	buffer_add_text(out, quoted);
}
