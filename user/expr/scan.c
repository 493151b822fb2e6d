/* The words of an expression: numbers, quoted text and names. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "expr/tree.h"

#define DIGITS "0123456789"

static bool is_digit(char c)
{
	return isdigit((unsigned char)c);
}

static bool is_letter(char c)
{
	return isalpha((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

static const char *scan_duration(const char *word, struct node *node)
{
	int64_t duration_ns;
	int error = units_parse_duration(word, &duration_ns);

	/* 5M is more likely five million than five minutes. */
	for (const char *each = word; *each; each++)
		if (isupper((unsigned char)*each))
			error = -EINVAL;
	if (error == -ERANGE)
		return "this duration is out of range";
	if (error < 0)
		return "this is neither a number nor a duration in ns, us, ms, s, m, h or d";
	node->constant = value_integer(duration_ns);
	node->has_duration = true;
	return NULL;
}

const char *scan_number(const char **at, struct node *node)
{
	const char *end = *at + strspn(*at, DIGITS ".");
	AUTO_FREE char *word = NULL;
	bool has_unit;
	int64_t integer;
	char *rest;

	if (tolower((unsigned char)*end) == 'e') {
		const char *exponent = end + 1 + (end[1] == '-' || end[1] == '+');

		if (is_digit(*exponent))
			end = exponent + strspn(exponent, DIGITS);
	}
	has_unit = is_letter(*end);
	while (is_letter(*end) || is_digit(*end))
		end++;
	word = xstrndup(*at, (size_t)(end - *at));
	*at = end;
	if (has_unit)
		return scan_duration(word, node);
	if (units_parse_integer(word, &integer) == 0) {
		node->constant = value_integer(integer);
		return NULL;
	}
	node->constant = value_real(strtod(word, &rest));
	if (*rest)
		return "this is not a number";
	return node->constant.kind == VALUE_MISSING ? "this number is out of range" : NULL;
}

const char *scan_quoted(const char **at, char **text)
{
	AUTO_BUFFER struct buffer content = {0};
	char quote = **at;
	const char *each = *at + 1;

	for (; *each != quote; each++) {
		if (!*each)
			return "this quote is never closed";
		/* Any other backslash stays, for a glob to read. */
		if (*each == '\\' && (each[1] == quote || each[1] == '\\'))
			each++;
		buffer_add(&content, each, 1);
	}
	*at = each + 1;
	*text = buffer_take(&content);
	return NULL;
}

bool scan_is_name_start(char first)
{
	return is_letter(first) || first == '*';
}

static bool starts_operand(const char *at)
{
	at += strspn(at, " \t");
	return is_letter(*at) || is_digit(*at) || (*at && strchr("(`-", *at)) ||
	       (*at == '.' && is_digit(at[1]));
}

/* Tools name their columns w/s, %util and cpu-clock, so those signs can't always be operators. */
static bool continues_name(const char *at)
{
	switch (*at) {
	case '.':
	case '%':
	case '?':
		return true;
	case '/':
		return is_letter(at[1]);
	case '-':
		return is_letter(at[1]) || is_digit(at[1]) || at[1] == '*';
	case '*':
		return at[-1] == '.' || !starts_operand(at + 1);
	default:
		return is_letter(*at) || is_digit(*at);
	}
}

void scan_name(const char **at, struct node *node)
{
	const char *end = *at + 1;

	while (continues_name(end))
		end++;
	node->use.name = xstrndup(*at, (size_t)(end - *at));
	node->use.is_glob = strpbrk(node->use.name, "*?") != NULL;
	*at = end;
}
