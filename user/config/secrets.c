#include "config/secrets.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/number.h"

#define BLANKS " \t\n"

/* A one-letter flag means a password only to some programs. */
static const struct program {
	const char *names;    /* a pattern for fnmatch() */
	const char *flags;    /* whose value is secret */
	const char *switches; /* that take no value, and so may stand before one in a word */
	enum secret_form form;
	bool is_attached; /* the next word is never the value */
} programs[] = {
	{"@(ipmitool|ipmievd)", "Pky", "acEgKsvY", .form = SECRET_WHOLE},
	{"ipmiutil", "PRky", "EYx", .form = SECRET_WHOLE},
	{"@(ipmi-*|bmc-*|pef-config|ipmi@(monitoring|power|console|seld))", "pk", "v",
	 .form = SECRET_WHOLE},
	{"@(sshpass|racadm|ilorest|redfishtool|mongo*)", "p", "v", .form = SECRET_WHOLE},
	{"@(mysql*|mariadb*)", "p", "ABCEHNXfnqrstv", SECRET_WHOLE, true},
	{"@(redis|valkey)-@(cli|benchmark)", "a", "", .form = SECRET_WHOLE},
	{"snmp*", "cAX", "", .form = SECRET_WHOLE},
	{"curl", "uU", "#046GIJLNOSZfgijklnpqsv", .form = SECRET_AFTER_USER},
};

static const char *const secret_endings[] = {"pass",   "password",  "passwd",    "passphrase",
					     "pwd",    "secret",    "token",     "apikey",
					     "bearer", "secretkey", "accesskey", "community"};

static bool is_in_name(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_' || letter == '-' || letter == '.';
}

/* In any case, and whatever stands between its words: API_KEY, api-key, apiKey. */
static bool ends_in(const char *name, const char *end, const char *ending)
{
	size_t left = strlen(ending);

	for (; left > 0 && end > name; end--) {
		if (tolower((unsigned char)end[-1]) == ending[left - 1])
			left--;
		else if (end[-1] != '-' && end[-1] != '_')
			return false;
	}
	return left == 0;
}

static bool is_secret_name(const char *name, const char *end)
{
	for (size_t i = 0; i < COUNT_OF(secret_endings); i++)
		if (ends_in(name, end, secret_endings[i]))
			return true;
	return false;
}

static const char *name_before(const char *word, const char *end)
{
	while (end > word && is_in_name(end[-1]))
		end--;
	return end;
}

/* A word, and its flags. */
struct marking {
	const char *word;
	bool *hidden;
};

static void hide(struct marking marking, const char *from, const char *to)
{
	for (; from < to; from++)
		marking.hidden[from - marking.word] = true;
}

static size_t scheme_length(const char *value)
{
	static const char *const schemes[] = {"basic",     "bearer", "digest", "token",
					      "negotiate", "ntlm",   "apikey"};
	size_t length = strcspn(value, BLANKS);

	for (size_t i = 0; i < COUNT_OF(schemes); i++)
		if (strlen(schemes[i]) == length && strncasecmp(value, schemes[i], length) == 0)
			return length + strspn(value + length, BLANKS);
	return 0;
}

/* Hides the rest of the word. Returns the form of a secret that is still to come. */
static enum secret_form hide_value(struct marking marking, const char *value, enum secret_form form)
{
	if (form == SECRET_AFTER_SCHEME) {
		value += strspn(value, BLANKS);
		value += scheme_length(value);
	}
	if (!*value)
		return form;
	if (form == SECRET_AFTER_USER)
		value = strchr(value, ':') ? strchr(value, ':') + 1 : strchr(value, '\0');
	hide(marking, value, strchr(value, '\0'));
	return SECRET_NONE;
}

static enum secret_form find_in_flag(struct marking marking, const struct program *program)
{
	const char *word = marking.word, *flag = word + 1 + strspn(word + 1, program->switches);
	const char *end = strchrnul(word, '=');
	enum secret_form next;

	if (program->form == SECRET_AFTER_USER && word[1] == '-' && ends_in(word, end, "user"))
		return hide_value(marking, end + (*end == '='), program->form);
	if (!*flag || !strchr(program->flags, *flag))
		return SECRET_NONE;
	next = hide_value(marking, flag + 1, program->form);
	return program->is_attached ? SECRET_NONE : next;
}

/* NAME=VALUE as the whole word, or as a part of it, such as a URL's query. */
static void find_assignments(struct marking marking)
{
	const char *word = marking.word, *blank = word + strcspn(word, BLANKS);

	for (const char *at = word; (at = strchr(at, '=')) && at < blank; at++) {
		const char *name = name_before(word, at);
		bool is_in_query = name > word && strchr("?&", name[-1]);

		if (is_secret_name(name, at))
			hide(marking, at + 1, strchrnul(at, is_in_query ? '&' : '\0'));
	}
}

/* "NAME": "VALUE", as a request for a session has it. */
static void find_json_members(struct marking marking)
{
	for (const char *at = marking.word; (at = strchr(at, '"')); at++) {
		const char *colon = at + 1 + strspn(at + 1, BLANKS), *value, *end;

		if (*colon != ':' || !is_secret_name(name_before(marking.word, at), at))
			continue;
		value = colon + 1 + strspn(colon + 1, BLANKS);
		if (*value++ != '"')
			continue;
		for (end = value; *end && *end != '"'; end++)
			end += *end == '\\' && end[1];
		hide(marking, value, end);
	}
}

static enum secret_form find_header(struct marking marking)
{
	const char *word = marking.word, *colon = word + strcspn(word, ":/" BLANKS);
	const char *name = name_before(word, colon);

	if (*colon != ':')
		return SECRET_NONE;
	/* With no dash, "password:" is more likely part of a sentence. */
	if (ends_in(name, colon, "authorization") || ends_in(name, colon, "cookie") ||
	    (is_secret_name(name, colon) &&
	     (colon[1] || memchr(name, '-', (size_t)(colon - name)))))
		return hide_value(marking, colon + 1, SECRET_AFTER_SCHEME);
	return SECRET_NONE;
}

/* People don't escape URLs, so a user name or a password may contain @, and a password /. */
static void find_in_urls(struct marking marking)
{
	for (const char *at = marking.word; (at = strstr(at, "://"));) {
		const char *start = at += strlen("://"),
			   *end = start + strcspn(start, "/?#" BLANKS);
		const char *colon = memchr(start, ':', (size_t)(end - start)), *host;

		if (!colon || *start == '[')
			continue;
		host = memrchr(colon, '@', (size_t)(end - colon));
		if (!host && colon + 1 + strspn(colon + 1, "0123456789") != end)
			host = strrchr(colon, '@');
		if (host)
			hide(marking, colon + 1, host);
	}
}

void secrets_find(struct secrets *secrets, const char *word, bool *hidden)
{
	struct marking marking = {word, hidden};
	const char *end = strchr(word, '\0');
	enum secret_form next = secrets->next;

	if (next != SECRET_NONE) {
		next = hide_value(marking, word, next);
		secrets->next = *word ? next : SECRET_NONE;
		return;
	}
	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		if (*word == '-' && secrets->programs & 1U << i)
			next = find_in_flag(marking, &programs[i]) ?: next;
		if (fnmatch(programs[i].names, name_before(word, end), FNM_EXTMATCH) == 0)
			secrets->programs |= 1U << i;
	}
	if (*word == '-' && !hidden[end - word - 1] && name_before(word, end) == word &&
	    is_secret_name(word, end))
		next = SECRET_WHOLE;
	find_assignments(marking);
	find_json_members(marking);
	find_in_urls(marking);
	secrets->next = find_header(marking) ?: next;
}
