/* One line of perf stat -I: plain, separated by -x, or JSON. */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "parse/token.h"
#include "preset/perf.h"

#define DIGITS "0123456789"

static void append(char text[static PERF_TEXT_MAX], const char *separator, const char *more)
{
	size_t length = *text ? strlen(text) : 0;

	if (length > 0 && *separator && length + 1 < PERF_TEXT_MAX)
		text[length++] = *separator;
	while (*more && length < PERF_TEXT_MAX - 1)
		text[length++] = *more++;
	text[length] = '\0';
}

static bool is_count(const char *word)
{
	return numeral_is(word) || text_starts_with(word, "<not");
}

static bool is_digits(const char *word)
{
	return *word && !word[strspn(word, DIGITS)];
}

/* A socket, die, core or node is followed by the number of its CPUs. */
static bool is_aggregate(const char *word)
{
	return (*word == 'S' || *word == 'N') && isdigit((unsigned char)word[1]) &&
	       !word[strspn(word, "SNDCLI-" DIGITS)];
}

/* A CPU, one of those, or the end of a thread's NAME-TID. */
static bool may_end_instance(const char *word)
{
	const char *dash = strrchr(word, '-');

	return is_aggregate(word) || is_digits(word) || (dash && is_digits(dash + 1)) ||
	       (text_starts_with(word, "CPU") && is_digits(word + 3));
}

/* A unit stands one space after the count, and an event that has none further off. */
static bool is_unit(const struct words *words, size_t at)
{
	return words_offset(words, at) ==
	       words_offset(words, at - 1) + strlen(words->at[at - 1]) + 1;
}

/* Each of these three reads what stands before `end`, and returns where that begins. */

/* (66.67%), or [ 6.67%] in old versions. */
static size_t read_running(const struct words *words, size_t end, struct perf_line *out)
{
	const char *last = words->at[end - 1];
	size_t first = end - 1 - (end > 2 && word_in(words->at[end - 2], " ( [ "));

	if (end < 2 || !strchr("([", *words->at[first]) || fnmatch("*[0-9]%[])]", last, 0) != 0)
		return end;
	append(out->running, "", last + strspn(last, "(["));
	out->running[strcspn(out->running, "%")] = '\0';
	return first;
}

static size_t read_metric(const struct words *words, size_t end, struct perf_line *out)
{
	int mark = words_find(words, "#");
	size_t at = (size_t)mark + 1;

	if (mark < 1)
		return end;
	if (at < end) {
		append(out->metric, "", words->at[at]);
		out->metric[strcspn(out->metric, "%")] = '\0';
		append(out->metric_unit, "", strchr(words->at[at], '%') ?: "");
	}
	while (++at < end && *words->at[at] != '(')
		append(out->metric_unit, " ", words->at[at]);
	return (size_t)mark;
}

/* "TopdownL1" or "TopdownL1 (cpu_core)", on a line that has no count. */
static size_t read_group(const struct words *words, size_t end, struct perf_line *out)
{
	size_t first = end - 1 - (end > 2 && *words->at[end - 1] == '(');

	if (first == 0 || !*out->metric || may_end_instance(words->at[first]))
		return end;
	for (size_t i = 1; i <= first; i++)
		if (is_count(words->at[i]) && !is_aggregate(words->at[i - 1]))
			return end;
	out->begins_group = true;
	for (size_t i = first; i < end; i++)
		append(out->group, " ", words->at[i]);
	return first;
}

/* time [instance [cpus]] count [unit] event [cgroup] [# metric unit] [(running%)] */
bool perf_read_plain(const struct words *words, struct perf_line *out)
{
	size_t at = 1, end = read_running(words, words->count, out);

	end = read_group(words, read_metric(words, end, out), out);
	append(out->time, "", words->at[0]);
	while (at < end && !is_count(words->at[at]))
		append(out->instance, " ", words->at[at++]);
	if (is_aggregate(out->instance) && at < end)
		at++;
	/* Where a group's name would be repeated, the line ends instead. */
	if (at == end && end == words->count)
		return out->begins_group = end == 1 || may_end_instance(words->at[end - 1]);
	if (at == end)
		return *out->metric;
	append(out->value, "", words->at[at++]);
	if (*out->value == '<' && at < end)
		append(out->value, " ", words->at[at++]);
	if (end - at == 3 || (end - at == 2 && is_unit(words, at)))
		append(out->unit, "", words->at[at++]);
	if (at == end || end - at > 2 || numeral_is(words->at[at]))
		return false;
	append(out->event, "", words->at[at++]);
	append(out->cgroup, "", at < end ? words->at[at] : "");
	return true;
}

static size_t count_slashes(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '/';
	return count;
}

/* The cells that have not been read. */
struct rest {
	char *const *at, *const *end;
	char separator;
};

/* A decimal comma splits a number in two, but a unit is never digits, so the halves are known. */
static void take_event(struct rest *rest, struct perf_line *out)
{
	append(out->value, "", *rest->at++);
	if (rest->separator == ',' && is_digits(*rest->at))
		append(out->value, ",", *rest->at++);
	append(out->unit, "", *rest->at++);
	append(out->event, "", *rest->at++);
	/* cpu/event=0x3c,umask=0/ */
	while (rest->separator == ',' && count_slashes(out->event) == 1 && rest->at < rest->end &&
	       !is_digits(*rest->at))
		append(out->event, ",", *rest->at++);
	if (rest->at < rest->end && **rest->at && !numeral_is(*rest->at))
		append(out->cgroup, "", *rest->at++);
}

/* The time for which it ran, and that as a percentage. */
static bool take_running(struct perf *perf, struct rest *rest, struct perf_line *out)
{
	if (rest->end - rest->at < 2 || !numeral_is(rest->at[0]) || !numeral_is(rest->at[1]))
		return false;
	append(out->running, "", rest->at[1]);
	rest->at += 2;
	perf->has_decimal_comma = !strchr(out->running, '.');
	if (rest->separator == ',' && perf->has_decimal_comma && rest->at < rest->end &&
	    strlen(*rest->at) == 2 && is_digits(*rest->at))
		append(out->running, ",", *rest->at++);
	return true;
}

static void take_metric(const struct perf *perf, struct rest *rest, struct perf_line *out)
{
	while (rest->end > rest->at && !*rest->end[-1])
		rest->end--;
	if (rest->end == rest->at || numeral_is(rest->end[-1]))
		return;
	if (rest->end - rest->at < 2 || !*rest->end[-2]) {
		append(out->group, "", out->begins_group ? rest->end[-1] : "");
	} else {
		out->metric_is_cut = perf->has_decimal_comma && !strpbrk(rest->end[-2], ",.");
		append(out->metric, "", rest->end[-2]);
		append(out->metric_unit, "", rest->end[-1]);
	}
}

/* time,[instance,[cpus,]]count,unit,event,[cgroup,]running,percent,metric,unit */
bool perf_read_cells(struct perf *perf, const struct words *cells, char separator,
		     struct perf_line *out)
{
	struct rest rest = {cells->at + 1, cells->at + cells->count, separator};

	append(out->time, "", cells->at[0]);
	if (rest.at < rest.end && **rest.at && !is_count(*rest.at))
		append(out->instance, "", *rest.at++);
	if (rest.at < rest.end && is_aggregate(out->instance))
		rest.at++;
	if (rest.end - rest.at < 5)
		return false;
	out->begins_group = !**rest.at && is_digits(rest.at[1]);
	if (out->begins_group)
		rest.at++;
	else if (**rest.at)
		take_event(&rest, out);
	if ((out->begins_group || *out->value) && !take_running(perf, &rest, out))
		return false;
	take_metric(perf, &rest, out);
	return *out->event || !*out->value;
}

/* The offset of the text in a struct perf_line that a key of the JSON is for, or -1. */
static ssize_t find_target(const char *key)
{
	static const struct {
		const char *keys;
		ssize_t offset;
	} targets[] = {
		{" interval ", offsetof(struct perf_line, time)},
		{" cpu core die socket node thread cache cluster ",
		 offsetof(struct perf_line, instance)},
		{" counter-value ", offsetof(struct perf_line, value)},
		{" unit ", offsetof(struct perf_line, unit)},
		{" event ", offsetof(struct perf_line, event)},
		{" cgroup ", offsetof(struct perf_line, cgroup)},
		{" pcnt-running ", offsetof(struct perf_line, running)},
		{" metricgroup ", offsetof(struct perf_line, group)},
		{" metric-value ", offsetof(struct perf_line, metric)},
		{" metric-unit ", offsetof(struct perf_line, metric_unit)},
	};

	for (size_t i = 0; i < COUNT_OF(targets); i++)
		if (word_in(key, targets[i].keys))
			return targets[i].offset;
	return -1;
}

bool perf_is_common_key(const char *key)
{
	return find_target(key) >= 0 ||
	       word_in(key, " aggregate-number counters event-runtime metric-threshold variance ");
}

bool perf_read_json(const char *line, struct perf_line *out)
{
	struct token key, value;

	if (!token_next(&line, &key))
		return false;
	while (token_next(&line, &key) && key.type == TOKEN_KEY && token_next(&line, &value)) {
		ssize_t target = find_target(key.text);

		if (strcmp(key.text, "cpu") == 0)
			append(out->instance, "", "CPU");
		if (target >= 0)
			append((char *)out + target, "", value.text);
	}
	out->begins_group = !*out->event && (*out->running || *out->group);
	return strcmp(key.text, "}") == 0;
}
