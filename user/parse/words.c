#include "parse/words.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "base/text.h"
#include "parse/numeral.h"

/* A header that is wider is not searched for repeats, which takes quadratic time. */
#define QUALIFIED_MAX 256

/* The copy ends in eight NULs, so that it can be read eight letters at a time. */
static char *restart(struct words *words, const char *line)
{
	size_t length = strlen(line);

	words->count = words->text.size = 0;
	memset(mempcpy(buffer_reserve(&words->text, length + 8), line, length), 0, 8);
	words->text.size = length;
	return words->text.data;
}

/*
 * A loop over single letters would mispredict a branch at each end of each word, which is most of
 * the cost of splitting.
 */
#define EIGHT(letter) (0x0101010101010101U * (uint64_t)(letter))

static uint64_t eight_at(const char *at)
{
	uint64_t letters;

	memcpy(&letters, at, sizeof(letters));
	return le64toh(letters);
}

static char *skip_spaces(char *at)
{
	uint64_t others;

	while (!(others = eight_at(at) ^ EIGHT(' ')))
		at += 8;
	return at + __builtin_ctzll(others) / 8;
}

/* The first space, control character or NUL. */
static char *find_blank(char *at)
{
	uint64_t blanks;

	while (!(blanks = (eight_at(at) - EIGHT(' ' + 1)) & ~eight_at(at) & EIGHT(0x80)))
		at += 8;
	return at + __builtin_ctzll(blanks) / 8;
}

void words_split(struct words *words, const char *line)
{
	for (char *at = restart(words, line); *(at = skip_spaces(at));) {
		if (*at == '\t') {
			at++;
			continue;
		}
		ARRAY_ADD(*words, at);
		for (at = find_blank(at); *at != ' ' && *at != '\t' && *at;)
			at = find_blank(at + 1);
		if (*at)
			*at++ = '\0';
	}
}

/* Removes the quotes in place. Returns what follows the closing one. */
static char *unquote(char *cell)
{
	char *from = cell + 1;

	for (; *from && (*from != '"' || *++from == '"'); from++)
		*cell++ = *from;
	*cell = '\0';
	return from;
}

void words_split_cells(struct words *words, const char *line, char delimiter)
{
	for (char *at = restart(words, line); at;) {
		char *cell = at, *end;
		bool is_quoted;

		while (*cell == ' ')
			cell++;
		is_quoted = *cell == '"';
		for (end = is_quoted ? unquote(cell) : cell; *end && *end != delimiter;)
			end++;
		at = *end ? end + 1 : NULL;
		*end = '\0';
		/* Most cells have no space at either end. */
		ARRAY_ADD(*words, is_quoted || (end > cell && (*cell <= ' ' || end[-1] <= ' '))
					  ? text_trim(cell)
					  : cell);
	}
}

void words_drop_empty_tail(struct words *cells, size_t least)
{
	while (cells->count > least && !*cells->at[cells->count - 1])
		cells->count--;
}

void words_join(struct words *words, size_t index)
{
	words->at[index][strlen(words->at[index])] = ' ';
	words->count--;
	memmove(words->at + index + 1, words->at + index + 2,
		(words->count - index - 1) * sizeof(*words->at));
}

size_t words_offset(const struct words *words, size_t index)
{
	return (size_t)(words->at[index] - words->text.data);
}

int words_find(const struct words *words, const char *word)
{
	for (size_t i = 0; i < words->count; i++)
		if (strcmp(words->at[i], word) == 0)
			return (int)i;
	return -1;
}

bool words_have_number(const struct words *words, size_t from)
{
	for (size_t i = from; i < words->count; i++)
		if (numeral_is(words->at[i]))
			return true;
	return false;
}

const char *words_qualify(const struct words *header, size_t index, const char *titles, char *name,
			  size_t size)
{
	const char *word = header->at[index];
	const char *bounds = strchr(titles, '<') ? "<" : " ";
	size_t at = words_offset(header, index) + strlen(word) / 2;
	size_t repeats = 0;

	for (size_t i = 0; i < header->count && header->count <= QUALIFIED_MAX; i++)
		repeats += strcmp(header->at[i], word) == 0;
	if (repeats < 2 || at >= strlen(titles))
		return word;
	while (at > 0 && titles[at] != *bounds)
		at--;
	at += strspn(titles + at, "<- ");
	snprintf(name, size, "%.*s_%s", (int)strcspn(titles + at, "-> "), titles + at, word);
	return name;
}

void words_free(struct words *words)
{
	free(words->at);
	buffer_free(&words->text);
	*words = (struct words){0};
}
