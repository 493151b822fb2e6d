#include "parse/bpf_output.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"

/* Buckets past the last that has a count are not printed. */
static const struct meaning bucket = {.kind = KIND_COUNT, .traits = TRAIT_ZERO_HIDDEN};

static int begin_histogram(struct parser *parser, struct bpf_output *state)
{
	AUTO_FREE char *title = xasprintf("%s %s", state->name, state->key);

	if (state->printed_record == parser->records && map_get(&state->printed, title) >= 0)
		parser_end_record(parser);
	if (state->printed_record != parser->records)
		map_free(&state->printed);
	state->printed_record = parser->records;
	map_set(&state->printed, title, 0);
	state->is_seen = true;
	parser_open_record(parser);
	return 1;
}

static int put_bucket(struct parser *parser, const struct bpf_output *state, const char *range,
		      const char *count)
{
	AUTO_BUFFER struct buffer instance = {0};
	struct field *field;

	buffer_printf(&instance, "%s%s%s", state->key, *state->key ? "/" : "", range);
	/* A bar follows the count, so the count can't have been cut short. */
	parser->line_is_open = false;
	field = parser_field(parser, format_fit(&instance), state->name, &bucket);
	if (field && field->kind == KIND_COUNT && *state->name == '@')
		parser_note(
			parser,
			"bpftrace's histograms are read as counts, which is right if the script "
			"clears them after each print; if not, define a preset with total = @*");
	return parser_put_word(parser, field, count) ? 1 : -EINVAL;
}

/* `32 -> 63 : 7 |***`, or `5 : 7 |***` in a linear histogram. */
static int read_tools_row(struct parser *parser, const struct bpf_output *state)
{
	const struct words *words = &parser->words;
	size_t colon = words->count > 3 && strcmp(words->at[1], "->") == 0 ? 3 : 1;
	char range[64];

	if (words->count < colon + 3 || strcmp(words->at[colon], ":") != 0 ||
	    *words->at[colon + 2] != '|')
		return colon == 3 ? -EINVAL : 0;
	snprintf(range, sizeof(range), "%.24s%s%.24s", words->at[0], colon == 3 ? "-" : "",
		 colon == 3 ? words->at[2] : "");
	return put_bucket(parser, state, range, words->at[colon + 1]);
}

/* A whole number, perhaps with K, M or their kin, which are powers of 1024. */
static bool read_bound(const char **at, int64_t *bound)
{
	char *end;

	errno = 0;
	*bound = strtoll(*at, &end, 10);
	if (end == *at || errno)
		return false;
	for (int power = isupper((unsigned char)*end) ? numeral_suffix_power((char[]){*end++, 0})
						      : 0;
	     power > 0; power--)
		if (__builtin_mul_overflow(*bound, 1024, bound))
			return false;
	*at = end;
	return true;
}

/* `[4K, 8K) 7 |@@@`, `[1]`, `(..., 0)` and `[100, ...)`. */
static int read_bpftrace_row(struct parser *parser, const struct bpf_output *state,
			     const char *line)
{
	bool is_lowest = text_starts_with(line, "(..., ");
	const char *at = line + (is_lowest ? strlen("(..., ") : 1);
	char range[64], count[32], bar;
	int64_t low, high;

	if (!read_bound(&at, &low))
		return -EINVAL;
	if (is_lowest || *at == ']' || text_starts_with(at, ", ...)")) {
		snprintf(range, sizeof(range), "%s%" PRId64,
			 is_lowest    ? "<"
			 : *at == ']' ? ""
				      : ">=",
			 low);
	} else {
		at += *at == ',';
		if (!read_bound(&at, &high) || high <= low)
			return -EINVAL;
		snprintf(range, sizeof(range),
			 high - 1 == low ? "%" PRId64 : "%" PRId64 "-%" PRId64, low, high - 1);
	}
	at = strpbrk(at, "])");
	if (!at || sscanf(at + 1, "%31s %c", count, &bar) != 2 || bar != '|')
		return -EINVAL;
	return put_bucket(parser, state, range, count);
}

/* `@NAME[KEY]: VALUE`, where the key may hold anything. With no value, a histogram follows. */
static int read_map(struct parser *parser, struct bpf_output *state, const char *line)
{
	size_t length = strcspn(line, "[: ");
	const char *colon = strrchr(line, ':');
	bool has_key = line[length] == '[';
	const char *value = parser->words.at[parser->words.count - 1];
	AUTO_BUFFER struct buffer key = {0};
	AUTO_FREE char *name = NULL;

	if (!colon ||
	    (has_key ? colon < line + length + 2 || colon[-1] != ']' : colon != line + length))
		return 0;
	name = xstrndup(line, length);
	if (has_key)
		buffer_add(&key, line + length + 1, (size_t)(colon - line) - length - 2);
	colon += 1 + strspn(colon + 1, " \t");
	if (!*colon && !parser->line_is_open) {
		snprintf(state->name, sizeof(state->name), "%s", name);
		snprintf(state->key, sizeof(state->key), "%s", format_fit(&key));
		return begin_histogram(parser, state);
	}
	state->is_seen = true;
	*state->name = '\0';
	if (has_key && parser->setup.is_saved && !state->has_times)
		parser_note(parser, "nothing in the log says where a print of a map begins, so a "
				    "new key may be a row early; call time() before print()");
	return colon == line + words_offset(&parser->words, parser->words.count - 1) &&
			       parser_put(parser, format_fit(&key), name, value)
		       ? 1
		       : -EINVAL;
}

/* What the tools print besides: a banner, the time, and what the next histogram is about. */
static bool read_title(struct parser *parser, struct bpf_output *state, const char *line)
{
	const struct words *words = &parser->words;
	int64_t time_ns;

	if ((text_starts_with(line, "Tracing ") && strstr(line, "Ctrl-C")) ||
	    (words->count == 3 && word_in(words->at[0], " Attaching Attached ") &&
	     text_starts_with(words->at[2], "probe"))) {
		state->is_seen = true;
		return true;
	}
	if (state->is_seen && words->count == 1 && stamp_read_time(words->at[0], NULL, &time_ns)) {
		parser_end_record(parser);
		state->has_times = true;
		parser->line_stamp = calendar_stamp(&parser->calendar, time_ns);
		return true;
	}
	if (!state->is_seen || words->count < 3 || strcmp(words->at[1], "=") != 0 ||
	    !word_in(words->at[0], " disk flags pid tid pidns operation "))
		return false;
	*state->name = *state->key = '\0';
	for (size_t i = 0, used = 0; i < words->count && used < sizeof(state->key); i++)
		used += (size_t)snprintf(
			state->key + used, sizeof(state->key) - used, "%s%s",
			i == 0 || *words->at[i] == '=' || *words->at[i - 1] == '=' ? "" : " ",
			words->at[i]);
	return true;
}

int bpf_output_line(struct parser *parser, struct bpf_output *state, const char *line)
{
	const struct words *words = &parser->words;

	if (*line == '@')
		return read_map(parser, state, line);
	if (words->count == 4 && strcmp(words->at[1], ":") == 0 &&
	    strcmp(words->at[2], "count") == 0 && strcmp(words->at[3], "distribution") == 0) {
		/* A key is only for the histogram that follows it. */
		if (*state->name)
			*state->key = '\0';
		snprintf(state->name, sizeof(state->name), "%s", words->at[0]);
		return begin_histogram(parser, state);
	}
	/* A row that is cut may look like plain numbers. */
	if (*state->name && parser->line_is_open && !strchr(line, '|'))
		return -EINVAL;
	if (read_title(parser, state, line))
		return 1;
	if (*state->name == '@')
		return strchr("[(", *line) ? read_bpftrace_row(parser, state, line) : 0;
	return *state->name ? read_tools_row(parser, state) : 0;
}

void bpf_output_free(struct bpf_output *state)
{
	map_free(&state->printed);
}
