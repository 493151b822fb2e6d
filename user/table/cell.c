#include "table/cell.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static void add_decimal(struct buffer *out, bool is_negative, uint64_t digits, int decimals)
{
	char text[32], *end = text + sizeof(text), *at = end;

	for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
		if (place == decimals && place > 0)
			*--at = '.';
		*--at = (char)('0' + digits % 10);
	}
	if (is_negative)
		*--at = '-';
	buffer_add(out, at, (size_t)(end - at));
}

void cell_add_number(struct buffer *out, double value)
{
	double magnitude = fabs(value), scale = 1;
	char text[32];

	if (!isfinite(value))
		return;
	/* printf would take most of the time that a table takes. */
	for (int decimals = 0; decimals <= 9 && magnitude * scale < 0x1p52;
	     decimals++, scale *= 10) {
		int64_t digits = (int64_t)(magnitude * scale + 0.5);

		if ((double)digits / scale == magnitude) {
			add_decimal(out, value < 0, (uint64_t)digits, decimals);
			return;
		}
	}
	for (int precision = 15; precision <= 17; precision++) {
		snprintf(text, sizeof(text), "%.*g", precision, value);
		if (strtod(text, NULL) == value)
			break;
	}
	buffer_add_text(out, text);
}

void cell_add_duration(struct buffer *out, int64_t duration_ns, int64_t unit_ns)
{
	int decimals = 0;

	if (duration_ns < 0)
		return;
	for (; unit_ns > 1 && duration_ns % 10 == 0; unit_ns /= 10)
		duration_ns /= 10;
	for (; unit_ns > 1; unit_ns /= 10)
		decimals++;
	add_decimal(out, false, (uint64_t)duration_ns, decimals);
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
	json_auto_t *string = text_to_json(text, strlen(text));
	AUTO_FREE char *quoted = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

	buffer_add_text(out, quoted);
}
