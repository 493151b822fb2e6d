#include "read/table/sentences.h"

#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "read/table/columns.h"

#define LEFT_OUT " left out: "

struct merged {
	struct buffer subjects;
	int64_t count;
	char *noun;       /* in the singular; NULL if the text has no count */
	const char *text; /* after the count, if it has one */
};

/* Takes apart what columns_tell_left_out() has written. */
static struct merged take_apart(const char *text)
{
	const char *end = strstr(text, LEFT_OUT);
	char *noun;
	int64_t count = strtoll(text, &noun, 10);

	if (count <= 0 || !end || end - noun < 3)
		return (struct merged){.text = text};
	return (struct merged){.count = count,
			       .noun = xstrndup(noun + 1, (size_t)(end - noun - 1 - (count > 1))),
			       .text = end + strlen(LEFT_OUT)};
}

static void tell(struct merged *merged, struct strings *sentences)
{
	const char *subjects = buffer_text(&merged->subjects);

	if (merged->noun)
		columns_tell_left_out(sentences, subjects, merged->count, merged->noun,
				      merged->text);
	else
		strings_adopt(sentences, xasprintf("%s: %s", subjects, merged->text));
	buffer_free(&merged->subjects);
	free(merged->noun);
}

void sentences_add_merged(struct strings *sentences, const struct strings *given)
{
	ARRAY(struct merged) all = {0};
	struct map places = {0};

	for (size_t i = 0; i < given->count; i++) {
		const char *subject = given->items[i], *colon = strstr(subject, ": ");
		struct merged one = take_apart(colon ? colon + 2 : subject), *merged;
		AUTO_FREE char *key = xasprintf("%s:%s", one.noun ?: "", one.text);
		ssize_t place = map_get(&places, key);

		if (place < 0) {
			map_set(&places, key, all.count);
			merged = ARRAY_ADD(all, one);
		} else {
			merged = ARRAY_REACH(all, (size_t)place);
			merged->count += one.count;
			buffer_add_text(&merged->subjects, ", ");
			free(one.noun);
		}
		buffer_add(&merged->subjects, subject, colon ? (size_t)(colon - subject) : 0);
	}
	ARRAY_EACH (merged, all)
		tell(merged, sentences);
	free(all.at);
	map_free(&places);
}
