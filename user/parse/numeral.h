/* Numbers as tools print them, in any locale. One that can be read in two ways is refused. */
#pragma once

#include <stdbool.h>

enum numeral_style {
	NUMERALS_ANY,
	NUMERALS_WHOLE,   /* the tool prints neither fractions nor thousands separators */
	NUMERALS_GROUPED, /* it never prints three decimals, so 1.234 and 1,234 are both 1234 */
	NUMERALS_POINT,   /* it ignores the locale, so 1,234 is not its doing */
	NUMERALS_PLAIN,   /* it never prints thousands separators, so both are below 2 */
};

/* What is known about how one collector writes numbers. A zeroed struct knows nothing. */
struct numerals {
	enum numeral_style style;
	bool is_foreign;    /* its locale may have a decimal comma */
	bool groups_commas; /* it is known to write 1,234 for 1234 */
	char mark;          /* the decimal mark that it has been seen to use, or 0 */
};

struct numeral {
	double digits; /* the value is digits / divisor, kept apart so that scaling is exact */
	double divisor;
	int decimals;
	const char *rest; /* what follows it */
};

/* From the value of LC_ALL, LC_NUMERIC or LANG; NULL if that is not known. */
struct numerals numerals_in_locale(const char *locale);
/* Reads the number that `text` starts with. -EINVAL if there is none, -EDOM if it is ambiguous. */
int numeral_read(struct numerals *numerals, const char *text, struct numeral *out);
/* Whether a word is a number, ambiguous or not, with at most a suffix such as k or %. */
bool numeral_is(const char *word);
/* Whether a word is one of the ways to say that there is no value. */
bool numeral_is_missing(const char *word);
/* The power that k, Mi, GB and their kin stand for; 0 for B; -1 for anything else. */
int numeral_suffix_power(const char *suffix);
