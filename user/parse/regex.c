#include "parse/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <errno.h>
#include <pcre2.h>
#include <string.h>

#include "base/memory.h"

/*
 * A sound pattern takes a few steps for each byte of a line. PCRE2's own limit starts anew at each
 * place where a match may begin, so a callout counts the steps of the whole search.
 */
#define STEPS_MAX 200000
#define STEPS_PER_BYTE 20
#define HEAP_KIB_MAX 16384

struct regex {
	pcre2_code *code;
	pcre2_match_context *limits;
	pcre2_match_data *match;
	const char **names; /* by group; they are the code's */
	uint32_t groups;
	const char *line;
	size_t steps_left;
	size_t position;
};

/* A repeat such as \d+ takes many bytes in one step, so each 16 bytes passed count as one too. */
static int count_step(pcre2_callout_block *block, void *context)
{
	struct regex *pattern = context;
	size_t at = block->current_position;
	size_t steps = 1 + (at > pattern->position ? (at - pattern->position) / 16 : 0);

	pattern->position = at;
	if (steps > pattern->steps_left)
		return PCRE2_ERROR_MATCHLIMIT;
	pattern->steps_left -= steps;
	return 0;
}

static void list_names(struct regex *pattern)
{
	uint32_t count, size;
	PCRE2_SPTR entry;

	pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &pattern->groups);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMECOUNT, &count);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMEENTRYSIZE, &size);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMETABLE, (void *)&entry);
	pattern->names = xcalloc(pattern->groups + 1, sizeof(*pattern->names));
	/* An entry is the group's number in two bytes, and then its name. */
	for (; count > 0; count--, entry += size)
		pattern->names[entry[0] << 8 | entry[1]] = (const char *)entry + 2;
}

struct regex *regex_new(const char *text, struct buffer *why)
{
	struct regex *pattern = xcalloc(1, sizeof(*pattern));
	PCRE2_UCHAR message[256];
	PCRE2_SIZE offset;
	int error;

	pattern->code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
				      PCRE2_DUPNAMES | PCRE2_AUTO_CALLOUT | PCRE2_NEVER_UTF, &error,
				      &offset, NULL);
	if (!pattern->code) {
		pcre2_get_error_message(error, message, sizeof(message));
		buffer_printf(why, "%s, at character %zu of the pattern", message, offset);
		free(pattern);
		return NULL;
	}
	pattern->match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
	pattern->limits = pcre2_match_context_create(NULL);
	if (!pattern->match || !pattern->limits)
		abort();
	pcre2_set_heap_limit(pattern->limits, HEAP_KIB_MAX);
	pcre2_set_callout(pattern->limits, count_step, pattern);
	list_names(pattern);
	return pattern;
}

void regex_free(struct regex *pattern)
{
	if (!pattern)
		return;
	pcre2_match_data_free(pattern->match);
	pcre2_match_context_free(pattern->limits);
	pcre2_code_free(pattern->code);
	free(pattern->names);
	free(pattern);
}

size_t regex_group_count(const struct regex *pattern)
{
	return pattern->groups;
}

const char *regex_group_name(const struct regex *pattern, size_t group)
{
	return pattern->names[group] ?: "";
}

bool regex_has_group(const struct regex *pattern, const char *name)
{
	for (size_t group = 1; group <= pattern->groups; group++)
		if (strcmp(regex_group_name(pattern, group), name) == 0)
			return true;
	return false;
}

int regex_find(struct regex *pattern, const char *line, size_t length, size_t *offset)
{
	const PCRE2_SIZE *spans = pcre2_get_ovector_pointer(pattern->match);
	int result;

	if (*offset > length)
		return 0;
	if (*offset == 0)
		pattern->steps_left = STEPS_MAX + STEPS_PER_BYTE * length;
	pattern->line = line;
	pattern->position = *offset;
	result = pcre2_match(pattern->code, (PCRE2_SPTR)line, length, *offset,
			     *offset > 0 ? PCRE2_NOTEMPTY : 0, pattern->match, pattern->limits);
	if (result < 0)
		return result == PCRE2_ERROR_NOMATCH ? 0 : -ELOOP;
	*offset = spans[1] > *offset ? spans[1] : *offset + 1;
	return 1;
}

bool regex_add_group(const struct regex *pattern, size_t group, struct buffer *out)
{
	const PCRE2_SIZE *span = pcre2_get_ovector_pointer(pattern->match) + 2 * group;

	if (span[0] == PCRE2_UNSET)
		return false;
	buffer_add(out, pattern->line + span[0], span[1] - span[0]);
	return true;
}

bool regex_add_named(const struct regex *pattern, const char *name, struct buffer *out)
{
	bool found = false;

	for (size_t group = 1; group <= pattern->groups; group++) {
		size_t start = out->size;

		if (strcmp(regex_group_name(pattern, group), name) != 0)
			continue;
		buffer_add(out, "/", found);
		if (regex_add_group(pattern, group, out))
			found = true;
		else
			buffer_resize(out, start);
	}
	return found;
}
