#include "view/export/names.h"

#include <ctype.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

static bool is_plain(char letter)
{
	return isascii(letter) && isalnum((unsigned char)letter);
}

char *export_metric_name(const char *name)
{
	struct buffer out = {0};

	for (const char *at = name; *at;) {
		const char *word = *at == '%' ? "pct" : *at == '/' ? "per" : at;
		size_t length = 0;

		while (is_plain(word[length]))
			length++;
		if (length > 0)
			buffer_printf(&out, "%s%.*s",
				      out.size > 0                    ? "_"
				      : isdigit((unsigned char)*word) ? "n"
								      : "",
				      (int)length, word);
		at += word == at && length > 0 ? length : 1;
	}
	if (out.size == 0)
		buffer_add_text(&out, "value");
	return buffer_take(&out);
}

char *export_text(const char *text)
{
	struct buffer out = {0};

	text_add_printable(&out, text, strlen(text));
	return buffer_take(&out);
}

char *export_instance_name(const char *name)
{
	char *text = export_text(name);

	for (char *space = text; (space = strchr(space, ' '));)
		*space = '_';
	return text;
}

char *export_units(const char *unit)
{
	/* The kB and MB of the presets' tools are powers of 1024, as PCP's are. */
	static const char *const known[][2] = {
		{"B", "byte"},     {"kB", "Kbyte"},    {"KB", "Kbyte"},      {"KiB", "Kbyte"},
		{"MB", "Mbyte"},   {"MiB", "Mbyte"},   {"GB", "Gbyte"},      {"GiB", "Gbyte"},
		{"ns", "nanosec"}, {"us", "microsec"}, {"ms", "millisec"},   {"msec", "millisec"},
		{"s", "sec"},      {"pages", "count"}, {"sectors", "count"}, {"ticks", "count"},
	};
	size_t length = strlen(unit);
	bool is_rate = length >= 2 && strcmp(unit + length - 2, "/s") == 0;

	length -= is_rate ? 2 : 0;
	if (is_rate && length == 0)
		return xstrdup("count / sec");
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (strlen(known[i][0]) == length && strncmp(known[i][0], unit, length) == 0 &&
		    !(is_rate && strstr(known[i][1], "sec")))
			return xasprintf("%s%s", known[i][1], is_rate ? " / sec" : "");
	return xstrdup("");
}
