/* perf stat --metric-only: a header of metrics, and a row for each interval and instance. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "parse/token.h"
#include "preset/perf.h"

#define LEAD_NAMES " CPU cpu core socket die node cache cluster cpus ctrs comm-pid cgroup "
/* The last words of the metrics that are built into perf. The others have an underscore. */
#define LAST_WORDS " cycle insn branches accesses refs hits idle utilized "

static size_t gap_after(const struct words *words, size_t index)
{
	return words_offset(words, index + 1) - words_offset(words, index) -
	       strlen(words->at[index]);
}

/* A name has spaces in it, and a long one has no more than one before the next. */
static void split_names(const struct words *words, size_t first, struct strings *names)
{
	AUTO_BUFFER struct buffer name = {0};

	for (size_t i = first; i < words->count; i++) {
		bool is_last = i + 1 == words->count;
		bool is_unit = !is_last && name.size == 0 && gap_after(words, i) == 2 &&
			       !strchr(words->at[i], '_') && strchr(words->at[i + 1], '_');
		/* "insn per cycle" begins as "stalled cycles per insn" ends. */
		bool is_end = word_in(words->at[i], name.size ? LAST_WORDS : " GHz ");

		buffer_printf(&name, "%s%s", name.size ? " " : "", words->at[i]);
		if (is_last ||
		    (!is_unit && (gap_after(words, i) > 1 || strchr(words->at[i], '_') || is_end)))
			strings_adopt(names, buffer_take(&name));
	}
}

bool perf_read_metric_header(struct parser *parser, const char *line)
{
	struct perf *perf = parser->state;
	struct words *words = &parser->header;
	const char *start = line + strspn(line, "#\" \t");
	const char *after = start + strlen("time");
	size_t first = 1;

	if (!text_starts_with(start, "time") || parser->line_is_open)
		return false;
	after += *after == '"';
	perf->is_metric_only = *after && strchr(" ,;:|\t", *after) && !strstr(start, " counts ");
	if (!perf->is_metric_only)
		return false;
	if (*after == ' ')
		words_split(words, start);
	else
		words_split_cells(words, start, *after);
	while (first < words->count && word_in(words->at[first], LEAD_NAMES))
		first++;
	perf->lead_columns = first - 1;
	strings_free(&perf->metrics);
	if (*after == ' ') {
		split_names(words, first, &perf->metrics);
		return true;
	}
	words_drop_empty_tail(words, first);
	for (size_t i = first; i < words->count; i++)
		strings_add(&perf->metrics, words->at[i]);
	return true;
}

bool perf_read_metric_row(struct parser *parser, char separator)
{
	const struct perf *perf = parser->state;
	const struct words *words = &parser->words;
	size_t first = 1 + perf->lead_columns, end = words->count;

	while (end > first && !*words->at[end - 1])
		end--;
	if (end < first || parser->line_is_open || !perf_read_time(parser, words->at[0]))
		return false;
	if (perf->metrics.count == 0)
		parser_note(parser, "perf names no metric, as where it has no hardware counters; "
				    "leave --metric-only out");
	if (end == first)
		return true;
	/* Under -x, a missing value keeps its cell. */
	if (separator ? end - first > perf->metrics.count ||
				words->count - first < perf->metrics.count
		      : end - first != perf->metrics.count) {
		parser_note(parser,
			    "under --metric-only, a row does not have one value for each name "
			    "in the header; add -j, or leave --metric-only out");
		return false;
	}
	for (size_t i = 0; i < perf->metrics.count; i++)
		if (!perf_put_named_metric(parser, first > 1 ? words->at[1] : "", "",
					   perf->metrics.items[i], words->at[first + i]))
			return false;
	return true;
}

bool perf_read_metric_json(struct parser *parser, const char *line, const struct perf_line *common)
{
	struct token key, value;

	if (!perf_read_time(parser, common->time) || !token_next(&line, &key))
		return false;
	while (token_next(&line, &key) && key.type == TOKEN_KEY && token_next(&line, &value))
		if (!perf_is_common_key(key.text) &&
		    !perf_put_named_metric(parser, common->instance, "", key.text, value.text))
			return false;
	return true;
}
