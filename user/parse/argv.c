#include "parse/argv.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/shell.h"
#include "base/units.h"

bool argv_is(const struct argv_scan *scan, const char *options)
{
	char spaced[sizeof(scan->option) + 2];

	snprintf(spaced, sizeof(spaced), " %s ", scan->option);
	return scan->option[0] && strstr(options, spaced);
}

static void take_value(struct argv_scan *scan)
{
	if (scan->next >= scan->argv->count)
		return;
	scan->value_word = (int)scan->next;
	scan->value = scan->argv->items[scan->next++];
}

static void read_letter(struct argv_scan *scan)
{
	snprintf(scan->option, sizeof(scan->option), "%c", *scan->letters++);
	if (!argv_is(scan, scan->valued))
		return;
	if (*scan->letters)
		scan->value = scan->letters;
	else
		take_value(scan);
	scan->letters = NULL;
}

static void read_long(struct argv_scan *scan, const char *word)
{
	size_t length = strcspn(word, "=");

	snprintf(scan->option, sizeof(scan->option), "%.*s", (int)length, word);
	if (word[length])
		scan->value = word + length + 1;
	else if (argv_is(scan, scan->valued))
		take_value(scan);
}

bool argv_next(struct argv_scan *scan)
{
	scan->next += scan->next == 0;
	scan->option[0] = '\0';
	scan->value = "";
	scan->value_word = 0;
	while (!scan->letters || !*scan->letters) {
		const char *word;

		if (scan->next >= scan->argv->count)
			return false;
		word = scan->argv->items[scan->next];
		if (scan->past_options || word[0] != '-' || !word[1]) {
			take_value(scan);
			return true;
		}
		scan->next++;
		if (word[1] != '-') {
			scan->letters = word + 1;
		} else if (word[2]) {
			read_long(scan, word + 2);
			return true;
		} else {
			scan->past_options = true;
		}
	}
	read_letter(scan);
	return true;
}

const char *argv_find(const struct strings *argv, const char *valued, const char *options)
{
	struct argv_scan scan = {.argv = argv, .valued = valued};
	const char *value = NULL;

	while (argv_next(&scan))
		if (argv_is(&scan, options))
			value = scan.value;
	return value;
}

bool argv_take_interval(const struct argv_scan *scan, const char *unit, struct command_match *match)
{
	AUTO_FREE char *duration = xasprintf("%s%s", scan->value, unit);
	char *comma = strchr(duration, ',');
	int64_t interval_ns;

	if (scan->value[strspn(scan->value, "0123456789.,")])
		return false;
	/* procps reads the fraction in the user's locale. */
	if (comma)
		*comma = '.';
	if (units_parse_duration(duration, &interval_ns) < 0 || interval_ns <= 0)
		return false;
	match->nominal_ns = interval_ns;
	match->interval_word = scan->value_word;
	return true;
}

void argv_find_interval(const struct strings *argv, const char *valued, struct command_match *match)
{
	struct argv_scan scan = {.argv = argv, .valued = valued};

	while (argv_next(&scan))
		if (!scan.option[0] && argv_take_interval(&scan, "s", match))
			return;
}

int64_t argv_find_count(const struct strings *argv, const char *valued)
{
	struct argv_scan scan = {.argv = argv, .valued = valued};
	int64_t operands = 0, count = 0;

	while (argv_next(&scan))
		if (!scan.option[0] && ++operands == 2 &&
		    units_parse_integer(scan.value, &count) < 0)
			count = 0;
	return operands == 0 ? 1 : count;
}

void argv_add(struct strings *argv, const char *words)
{
	shell_split(words, argv);
}

int64_t argv_faster_ns(int64_t interval_ns, int64_t work_ns)
{
	int64_t faster_ns = interval_ns - max64(interval_ns / 50, 4 * MS) - work_ns;

	return max64(max64(faster_ns, interval_ns / 4) / MS, 1) * MS;
}

void argv_add_seconds(struct strings *argv, int64_t interval_ns)
{
	strings_adopt(argv, xasprintf("%.12g", (double)interval_ns / 1e9));
}

void argv_add_whole_seconds(struct strings *argv, int64_t interval_ns)
{
	strings_adopt(argv, xasprintf("%" PRId64, max64(interval_ns / SECOND, 1)));
}

void argv_add_fewer_seconds(struct strings *argv, int64_t interval_ns)
{
	argv_add_whole_seconds(argv, interval_ns - 1);
}
