#include "config/mask.h"

#include <regex.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/shell.h"

#define MASK "XXXXXX"
#define SECRET "(pass(word|wd|phrase)?|pwd|secret|token|api[-_]?key|community)"
#define AFTER(programs) "(^|[^[:alnum:]_-])(" programs ")['\"]?([ \t][^|;]*)?[ \t]['\"]?"

/* Each matches what comes just before a secret. A one-letter flag counts only for some programs. */
static const struct {
	const char *before;
	int flags;
	const char *ends_at; /* other than at the end of its word */
} patterns[] = {
	{"--[[:alnum:]_-]*" SECRET "(=|[ \t]+)", REG_ICASE, ""},
	{"(^|[^[:alnum:]-])[[:alnum:]_]*" SECRET "=", REG_ICASE, "&"},
	{AFTER("ipmitool|ipmiutil|ipmievd") "-[Pky][ \t]*", 0, ""},
	{AFTER("ipmi-[a-z-]+|ipmimonitoring|ipmipower|sshpass|racadm|ilorest|redfishtool") "-p[ "
											   "\t]*",
	 0, ""},
	{AFTER("mysql[a-z]*|mariadb[a-z-]*") "-p", 0, ""},
	{AFTER("redis-cli") "-a[ \t]*", 0, ""},
	{AFTER("snmp[a-z]+") "-[cAX][ \t]*", 0, ""},
	{AFTER("curl") "(-[a-zA-Z]*u[ \t]*|--user[ \t=]+)['\"]?[^: \t]*:", 0, ""},
	{"(authorization: *[a-z]+ +|x-(auth-token|api-key): *)", REG_ICASE, ""},
	{"://[^/:@ \t]*:([^/@ \t]*@)", 0, "@"},
};

/* The quote that is open at a place in a line, or 0. */
static char quote_at(const char *line, size_t place)
{
	char quote = 0;

	for (size_t i = 0; i < place; i++) {
		if (line[i] == '\\' && quote != '\'')
			i++;
		else if (line[i] == quote)
			quote = 0;
		else if (!quote && strchr("'\"", line[i]))
			quote = line[i];
	}
	return quote;
}

/*
 * Inside a quotation, the secret may be the rest of one word ('PASS=a b') or a word of an inner
 * command ('ipmitool -P a sdr'). Only a space before it tells the second.
 */
static size_t secret_length(const char *line, size_t start, const char *ends_at)
{
	char outer = quote_at(line, start);
	bool is_inner_word = outer && start > 0 && strchr(" \t", line[start - 1]);
	const char *at = line + start;

	while (*at && *at != outer && !strchr(ends_at, *at)) {
		const char *closing = strchr("'\"", *at) ? strchr(at + 1, *at) : NULL;

		if (strchr(" \t\n;|", *at) && (!outer || is_inner_word))
			break;
		if (closing)
			at = closing;
		else if (*at == '\\' && at[1])
			at++;
		at++;
	}
	return (size_t)(at - line) - start;
}

/* Returns where the secret of the last match before `limit` starts, or 0 if there is none. */
static size_t find_last(const regex_t *compiled, const char *line, size_t limit, bool in_group,
			size_t *next_limit)
{
	AUTO_FREE char *part = xstrndup(line, limit);
	regmatch_t match[2];
	size_t found = 0;

	for (size_t at = 0; at < limit && regexec(compiled, part + at, 2, match, 0) == 0;
	     at += (size_t)match[0].rm_eo) {
		size_t end = at + (size_t)match[0].rm_eo;

		found = in_group ? at + (size_t)match[1].rm_so : end;
		/* Cut into the flag, so that it does not match again but one before it can. */
		for (*next_limit = found - 1; *next_limit > 0 && strchr(" \t", line[*next_limit]);)
			--*next_limit;
	}
	return found;
}

char *mask_line(const char *line)
{
	char *masked = xstrdup(line);

	for (size_t i = 0; i < COUNT_OF(patterns); i++) {
		size_t limit = strlen(masked);
		regex_t compiled;
		size_t start;

		if (regcomp(&compiled, patterns[i].before, REG_EXTENDED | patterns[i].flags) != 0)
			abort();
		while ((start = find_last(&compiled, masked, limit, *patterns[i].ends_at == '@',
					  &limit))) {
			size_t length = secret_length(masked, start, patterns[i].ends_at);
			AUTO_FREE char *before = masked;

			masked = xasprintf("%.*s%s%s", (int)start, before, length ? MASK : "",
					   before + start + length);
		}
		regfree(&compiled);
	}
	return masked;
}

char *mask_words(const struct strings *words)
{
	AUTO_FREE char *line = shell_join(words);

	return mask_line(line);
}
