#include "read/state/listing.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "read/state/path.h"

#define PATH_COLUMNS 36
#define INSTANT_COLUMNS 27

void listing_add_glob(struct listing *listing, const char *typed)
{
	struct buffer glob = {0};
	size_t size;

	typed += strspn(typed, "/");
	for (size = strlen(typed); size > 0 && typed[size - 1] == '/';)
		size--;
	path_add_typed(&glob, size ? typed : "*", size ? size : 1);
	ARRAY_ADD(listing->matched, false);
	strings_adopt(&listing->globs, buffer_take(&glob));
}

void listing_free(struct listing *listing)
{
	strings_free(&listing->globs);
	buffer_free(&listing->line);
	free(listing->matched.at);
}

bool listing_wants(void *context, const char *path)
{
	const struct listing *listing = context;

	for (size_t i = 0; i < listing->globs.count; i++)
		if (path_matches(listing->globs.items[i], path))
			return true;
	return listing->globs.count == 0;
}

static void add_json_text(struct buffer *line, const char *text, size_t size)
{
	json_auto_t *string = text_to_json(text, size);
	AUTO_FREE char *json = json_dumps(string, JSON_ENCODE_ANY);

	buffer_add_text(line, json ? json : "null");
}

/* NULL is a time that has not come. */
static void add_time(struct listing *listing, const char *key, const struct moment *moment)
{
	struct buffer *line = &listing->line;

	if (!listing->is_json)
		buffer_printf(line, "%-*s  ", INSTANT_COLUMNS,
			      moment ? units_instant(moment->wall_ns).text : "-");
	else if (moment)
		buffer_printf(line, "\"%s\":\"%s\",\"%s_ns\":%" PRId64 ",", key,
			      units_instant(moment->wall_ns).text, key, moment->time_ns);
	else
		buffer_printf(line, "\"%s\":null,\"%s_ns\":null,", key, key);
}

static void begin_line(struct listing *listing)
{
	buffer_resize(&listing->line, 0);
	buffer_add_text(&listing->line, listing->is_json ? "{" : "");
}

static void end_line(struct listing *listing, const char *path, struct value value)
{
	struct buffer *line = &listing->line;
	size_t start = line->size;

	if (listing->is_json) {
		buffer_add_text(line, "\"path\":");
		add_json_text(line, path, strlen(path));
		buffer_add_text(line, ",\"value\":");
	} else {
		text_add_printable(line, path, strlen(path));
		buffer_printf(line, "%*s  ",
			      line->size - start < PATH_COLUMNS
				      ? (int)(PATH_COLUMNS + start - line->size)
				      : 0,
			      "");
	}
	if (value.kind == VALUE_MISSING)
		buffer_add_text(line, listing->is_json ? "null" : "(removed)");
	else if (value.kind == VALUE_TEXT)
		(listing->is_json ? add_json_text : text_add_printable)(line, value.text,
									value.size);
	else
		value_add_text(line, value);
	buffer_add_text(line, listing->is_json ? "}\n" : "\n");
	fwrite(line->data, 1, line->size, stdout);
}

bool listing_print_interval(void *context, const struct interval *interval)
{
	struct listing *listing = context;

	for (size_t i = 0; i < listing->globs.count; i++)
		if (!listing->matched.at[i])
			listing->matched.at[i] =
				path_matches(listing->globs.items[i], interval->path);
	begin_line(listing);
	if (listing->has_times || listing->is_json)
		add_time(listing, "since", &interval->begin);
	if (listing->has_times)
		add_time(listing, "until", interval->is_open ? NULL : &interval->end);
	end_line(listing, interval->path, interval->value);
	return !ferror(stdout);
}

void listing_print_change(void *context, struct attribute *attribute, struct value next,
			  struct moment moment)
{
	struct listing *listing = context;

	if (!listing_wants(listing, attribute->path))
		return;
	begin_line(listing);
	add_time(listing, "since", &moment);
	end_line(listing, attribute->path, next);
}

int listing_check(const struct listing *listing)
{
	size_t unmatched = 0;

	for (size_t i = 0; i < listing->globs.count; i++) {
		if (listing->matched.at[i])
			continue;
		log_line("no attribute matches '%s' %s; without a PATH, all are listed",
			 listing->globs.items[i],
			 listing->has_times ? "in that range" : "at that time");
		unmatched++;
	}
	return unmatched > 0 && unmatched == listing->globs.count ? -ENOENT : 0;
}
