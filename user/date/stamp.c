#include "date/stamp.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"

#define HOUR (3600 * SECOND)
/* In 2189: nanoseconds still fit. */
#define LAST_DAY 80000
#define HALF_YEAR_DAYS 183

/* Reads at most `most` digits, and returns how many. */
static int read_digits(const char **at, int most, int *value)
{
	int count = 0;

	for (*value = 0; count < most && isdigit((unsigned char)**at); count++)
		*value = 10 * *value + (*(*at)++ - '0');
	return count;
}

/* Steps over one of `plain`, or over the characters for hour, month and the like in East Asia. */
static bool skip_separator(const char **at, const char *plain)
{
	const char *start = *at;

	if (**at && strchr(plain, **at))
		return ++*at;
	while (**at & 0x80)
		++*at;
	return *at > start;
}

int stamp_read_time(const char *word, const char *half, int64_t *time_of_day_ns)
{
	bool has_half = half && *half && (half[1] == 'M' || half[1] == 'm') &&
			(strcasecmp(half, "AM") == 0 || strcasecmp(half, "PM") == 0);
	int hour, minute, second, fraction = 0;

	if (read_digits(&word, 2, &hour) == 0 || !skip_separator(&word, ":.") ||
	    read_digits(&word, 2, &minute) != 2 || !skip_separator(&word, ":.") ||
	    read_digits(&word, 2, &second) != 2)
		return 0;
	if (*word == '.') {
		word++;
		for (int count = read_digits(&word, 9, &fraction); count < 9; count++)
			fraction *= 10;
	}
	skip_separator(&word, "");
	if (*word || hour > 23 || minute > 59 || second > 60)
		return 0;
	if (has_half)
		hour = hour % 12 + (toupper((unsigned char)*half) == 'P' ? 12 : 0);
	*time_of_day_ns = ((hour * 60 + minute) * 60 + second) * SECOND + fraction;
	return 1 + has_half;
}

enum date_order date_order_in_locale(const char *locale)
{
	static const char *const month_first[] = {"C.", "en_US", "es_US", "fil_PH", "tl_PH"};
	static const char *const year_first[] = {"hu_", "ja_", "ko_", "lt_", "sv_SE", "zh_"};

	if (!locale)
		return DATE_ORDER_UNKNOWN;
	for (size_t i = 0; i < COUNT_OF(month_first); i++)
		if (text_starts_with(locale, month_first[i]))
			return DATE_ORDER_MONTH_FIRST;
	for (size_t i = 0; i < COUNT_OF(year_first); i++)
		if (text_starts_with(locale, year_first[i]))
			return DATE_ORDER_YEAR_FIRST;
	if (!*locale || strcmp(locale, "C") == 0 || strcmp(locale, "POSIX") == 0)
		return DATE_ORDER_MONTH_FIRST;
	/* These locales have had both orders, depending on the version of the C library. */
	return !strchr(locale, '_') || strstr(locale, "_CA") || strstr(locale, "_PH") ||
			       strstr(locale, "_PR") || strstr(locale, "_US")
		       ? DATE_ORDER_UNKNOWN
		       : DATE_ORDER_DAY_FIRST;
}

/* From 1970, or -1 if there is no such day. */
static int64_t count_days(int year, int month, int day)
{
	struct tm parts = {.tm_year = year < 100 ? year + 100 : year - 1900,
			   .tm_mon = month - 1,
			   .tm_mday = day};
	int64_t days = timegm(&parts) / 86400;

	return parts.tm_mon != month - 1 || days < 0 || days > LAST_DAY ? -1 : days;
}

static int set_days(struct calendar *calendar, int64_t days)
{
	if (days < 0)
		return -EINVAL;
	*calendar = (struct calendar){
		.has_date = true, .day = days, .order = calendar->order, .zone = calendar->zone};
	return 0;
}

static int set_date(struct calendar *calendar, int year, int month, int day)
{
	return set_days(calendar, count_days(year, month, day));
}

/* An ambiguous date is read as the same day as the last one, or the day after, if either fits. */
static int set_doubtful(struct calendar *calendar, const int64_t readings[2])
{
	int64_t step = -1;

	for (int i = 0; i < 2; i++) {
		int64_t from = calendar->has_date ? calendar->day : calendar->readings[i];

		if (readings[i] != from && readings[i] != from + 1)
			continue;
		if (calendar->has_date)
			return set_days(calendar, readings[i]);
		step = readings[i] - from;
	}
	if (step < 0)
		calendar->era = readings[0];
	calendar->day = calendar->dated_day =
		step < 0 ? 0 : min64(calendar->dated_day + step, LAST_DAY);
	calendar->has_date = false;
	calendar->time_of_day_ns = 0;
	memcpy(calendar->readings, readings, sizeof(calendar->readings));
	return -EDOM;
}

static int set_year_last(struct calendar *calendar, int first, int second, int year)
{
	const int64_t readings[2] = {count_days(year, first, second),
				     count_days(year, second, first)};

	if (readings[0] < 0 && readings[1] < 0)
		return -EINVAL;
	if (readings[0] < 0 || readings[1] < 0) {
		calendar->order = readings[1] < 0 ? DATE_ORDER_MONTH_FIRST : DATE_ORDER_DAY_FIRST;
	} else if (calendar->order == DATE_ORDER_UNKNOWN && first != second) {
		return set_doubtful(calendar, readings);
	}
	return set_days(calendar, readings[calendar->order != DATE_ORDER_MONTH_FIRST]);
}

/* For a date whose year has two digits. date +%y-%m-%d is as common as +%d-%m-%y. */
static int set_short(struct calendar *calendar, char separator, int first, int second, int third)
{
	const int64_t readings[2] = {count_days(third, second, first),
				     count_days(first, second, third)};

	if (calendar->order == DATE_ORDER_YEAR_FIRST && readings[1] >= 0)
		return set_days(calendar, readings[1]);
	if (separator == '-' && calendar->order != DATE_ORDER_DAY_FIRST && first > 12 &&
	    first != third && readings[0] >= 0 && readings[1] >= 0)
		return set_doubtful(calendar, readings);
	return set_year_last(calendar, first, second, third);
}

int calendar_set_day(struct calendar *calendar, int year, int month, int day)
{
	bool is_leap =
		(month == 2 && day == 29) || (calendar->month == 2 && calendar->day_of_month == 29);
	time_t seconds = calendar->day * 86400;
	int64_t from = calendar->day, days;
	struct tm parts = {.tm_year = is_leap ? 100 : 101};

	if (year > 0)
		return set_date(calendar, year, month, day);
	if (calendar->has_date)
		gmtime_r(&seconds, &parts);
	year = parts.tm_year + 1900;
	days = count_days(year, month, day);
	if (!calendar->has_date)
		from = calendar->month ? count_days(year, calendar->month, calendar->day_of_month)
				       : days;
	if (days >= 0 && days < from - HALF_YEAR_DAYS)
		days = count_days(year + 1, month, day);
	if (calendar->has_date || days < 0)
		return set_days(calendar, days);
	calendar->day = clamp64(calendar->dated_day + days - from, -LAST_DAY, LAST_DAY);
	calendar->dated_day = calendar->day;
	calendar->month = month;
	calendar->day_of_month = day;
	calendar->time_of_day_ns = 0;
	return 0;
}

int calendar_set_date(struct calendar *calendar, const char *word)
{
	int first, second, third;
	int digits = read_digits(&word, 8, &first);
	char separator = *word;

	if (digits == 8 && !separator)
		return set_date(calendar, first / 10000, first / 100 % 100, first % 100);
	if (digits == 0 || !skip_separator(&word, "/-.") || read_digits(&word, 2, &second) == 0 ||
	    !skip_separator(&word, "/-.") || read_digits(&word, 4, &third) < 2)
		return -EINVAL;
	skip_separator(&word, "");
	if (*word)
		return -EINVAL;
	if (digits == 4)
		return set_date(calendar, first, second, third);
	if (separator != '/' && separator != '-')
		return set_date(calendar, third, second, first);
	return third < 100 ? set_short(calendar, separator, first, second, third)
			   : set_year_last(calendar, first, second, third);
}

struct stamp calendar_stamp(struct calendar *calendar, int64_t time_of_day_ns)
{
	struct stamp stamp = {.base = STAMP_RELATIVE, .era = calendar->era};

	/* Summer time ends with a step back of one hour. */
	if (time_of_day_ns < calendar->time_of_day_ns - 2 * HOUR)
		calendar->day = min64(calendar->day + 1, LAST_DAY);
	calendar->time_of_day_ns = time_of_day_ns;
	stamp.ns = calendar->day * DAY + time_of_day_ns;
	if (!calendar->has_date || calendar->zone.kind == ZONE_UNKNOWN)
		return stamp;
	stamp.base = calendar->zone.kind == ZONE_OFFSET ? STAMP_UTC : STAMP_LOCAL;
	stamp.ns -= calendar->zone.offset_ns;
	return stamp;
}

int stamp_read_iso(const char *text, struct stamp *stamp)
{
	struct calendar calendar = {0};
	int64_t time_ns = 0, offset_ns = 0;
	size_t length;
	char part[32];

	snprintf(part, sizeof(part), "%.10s", text);
	if (strlen(part) != 10 || part[4] != '-' || calendar_set_date(&calendar, part) < 0)
		return -EINVAL;
	text += 10;
	if (*text) {
		if (!strchr("Tt ", *text++))
			return -EINVAL;
		length = strcspn(text, "Zz+-");
		snprintf(part, sizeof(part), "%.*s%s", (int)min64((int64_t)length, 24), text,
			 length == 5 ? ":00" : "");
		text += length;
		if (!stamp_read_time(part, NULL, &time_ns) ||
		    (*text && !zone_read_offset(text, &offset_ns)))
			return -EINVAL;
	}
	*stamp = (struct stamp){.base = *text ? STAMP_UTC : STAMP_LOCAL,
				.ns = calendar.day * DAY + time_ns - offset_ns};
	return 0;
}

int64_t stamp_wall_ns(struct stamp stamp)
{
	time_t seconds = stamp.ns / SECOND;
	struct tm parts;

	if (stamp.base != STAMP_LOCAL)
		return stamp.ns;
	gmtime_r(&seconds, &parts);
	parts.tm_isdst = -1;
	return mktime(&parts) * SECOND + stamp.ns % SECOND;
}

struct stamp stamp_in_utc(struct stamp stamp, int64_t previous_ns)
{
	int64_t wall_ns = stamp_wall_ns(stamp);
	time_t before = wall_ns / SECOND - 3600, after = wall_ns / SECOND + 3600;
	struct tm early = {0}, late = {0};
	int64_t first_ns, second_ns;

	localtime_r(&before, &early);
	localtime_r(&after, &late);
	first_ns = stamp.ns - early.tm_gmtoff * SECOND;
	second_ns = stamp.ns - late.tm_gmtoff * SECOND;
	if (first_ns < second_ns) {
		before = first_ns / SECOND;
		after = second_ns / SECOND;
		localtime_r(&before, &early);
		localtime_r(&after, &late);
		if (early.tm_gmtoff > late.tm_gmtoff)
			wall_ns = previous_ns > first_ns && previous_ns <= second_ns ? second_ns
										     : first_ns;
	}
	return (struct stamp){.base = STAMP_UTC, .ns = wall_ns};
}

int64_t stamp_between(struct stamp from, struct stamp to)
{
	return from.base != STAMP_NONE && from.base == to.base && from.era == to.era &&
			       to.ns >= from.ns
		       ? to.ns - from.ns
		       : NO_DURATION;
}
