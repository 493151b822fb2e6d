#include "date/zone.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"

/* Such as China's and Chicago's CST, and India's, Ireland's and Israel's IST. */
#define AMBIGUOUS " CDT CST IST PST "

/* The abbreviations of the time zone database that have one meaning. */
static const struct {
	const char *names;
	int minutes;
} offsets[] = {
	{" SST ", -660},
	{" HST ", -600},
	{" AKST HDT ", -540},
	{" AKDT ", -480},
	{" MST PDT ", -420},
	{" MDT ", -360},
	{" EST ", -300},
	{" AST EDT ", -240},
	{" NST ", -210},
	{" ADT ", -180},
	{" NDT ", -150},
	{" GMT UTC WET ", 0},
	{" BST CET MET WAT WEST ", 60},
	{" CAT CEST EET MEST SAST ", 120},
	{" EAT EEST IDT MSK ", 180},
	{" PKT ", 300},
	{" WIB ", 420},
	{" AWST HKT SGT WITA ", 480},
	{" JST KST WIT ", 540},
	{" ACST ", 570},
	{" AEST ChST ", 600},
	{" ACDT ", 630},
	{" AEDT ", 660},
	{" NZST ", 720},
	{" NZDT ", 780},
};

static bool read_two_digits(const char **at, int *value)
{
	if (!isdigit((unsigned char)(*at)[0]) || !isdigit((unsigned char)(*at)[1]))
		return false;
	*value = 10 * ((*at)[0] - '0') + (*at)[1] - '0';
	*at += 2;
	return true;
}

bool zone_read_offset(const char *text, int64_t *offset_ns)
{
	const char *at = text + 1;
	int hours, minutes = 0;

	*offset_ns = 0;
	if (*text != '+' && *text != '-')
		return strcasecmp(text, "Z") == 0;
	if (!read_two_digits(&at, &hours))
		return false;
	at += *at == ':';
	if ((*at && !read_two_digits(&at, &minutes)) || *at || hours > 23 || minutes > 59)
		return false;
	*offset_ns = (*text == '-' ? -SECOND : SECOND) * 60 * (60 * hours + minutes);
	return true;
}

static bool find_offset(const char *word, int64_t *offset_ns)
{
	for (size_t i = 0; i < COUNT_OF(offsets) && isupper((unsigned char)*word); i++) {
		if (word_in(word, offsets[i].names)) {
			*offset_ns = SECOND * 60 * offsets[i].minutes;
			return true;
		}
	}
	return zone_read_offset(word, offset_ns);
}

bool zone_is(const char *word)
{
	return find_offset(word, &(int64_t){0}) ||
	       (isupper((unsigned char)*word) && word_in(word, AMBIGUOUS));
}

struct time_zone zone_find(const char *word)
{
	struct time_zone zone = {.kind = ZONE_OFFSET};
	bool has_offset = find_offset(word, &zone.offset_ns);

	if (has_offset && (zone.offset_ns == 0 || !isalpha((unsigned char)*word)))
		return zone;
	tzset();
	if (strcmp(word, tzname[0]) == 0 || strcmp(word, tzname[1]) == 0)
		return (struct time_zone){.kind = ZONE_LOCAL};
	return has_offset ? zone : (struct time_zone){.kind = ZONE_UNKNOWN};
}
