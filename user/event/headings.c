#include "event/headings.h"

#include <string.h>

static void end_line(struct headings *headings)
{
	struct headings_seen *seen = &headings->seen;

	if (headings->has_number) {
		if (headings->words == headings->open_words)
			*(seen->checksum ? &seen->fits_rows : &seen->earlier_fits_rows) = true;
		headings->open_words = 0;
	} else if (headings->checksum) {
		seen->checksum = (seen->checksum * 31 + headings->checksum) | 1;
		headings->open_words = headings->words;
	}
	headings->checksum = headings->words = 0;
	headings->in_word = headings->has_number = false;
}

bool headings_is_text(const char *line, size_t size)
{
	struct headings headings = {0};

	headings_feed(&headings, line, size);
	return headings.checksum && !headings.has_number;
}

void headings_feed(struct headings *headings, const char *data, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		unsigned char letter = (unsigned char)data[i];
		bool is_digit = letter >= '0' && letter <= '9';

		if (letter == '\n') {
			end_line(headings);
		} else if (letter <= ' ' || strchr(",;|=\"#", letter)) {
			headings->in_word = false;
		} else if (headings->in_word || (letter != '-' && letter != '+')) {
			headings->words += !headings->in_word;
			headings->has_number |= is_digit && !headings->in_word;
			headings->checksum = headings->checksum * 31 + letter;
			headings->in_word = true;
		}
	}
}

struct headings_seen headings_take(struct headings *headings)
{
	struct headings_seen seen = headings->seen;

	headings->seen = (struct headings_seen){0};
	return seen;
}
