#include "read/table/selection.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "parse/stamp.h"

void selection_split_globs(const struct strings *lists, struct strings *globs)
{
	for (size_t i = 0; i < lists->count; i++) {
		const char *at = lists->items[i];

		do {
			size_t length = 0;

			while (at[length] && at[length] != ',')
				length += at[length] == '\\' && at[length + 1] ? 2 : 1;
			strings_adopt(globs, xstrndup(at, length));
			at += length;
		} while (*at++);
	}
}

int bound_parse(const char *text, struct bound *bound)
{
	struct stamp stamp;

	if (stamp_read_iso(text, &stamp) == 0) {
		*bound = (struct bound){BOUND_WALL, stamp.ns};
		return 0;
	}
	bound->kind = BOUND_ELAPSED;
	if (strcmp(text, "0") == 0)
		text = "0s";
	return units_parse_duration(text, &bound->ns) < 0 || bound->ns < 0 ? -EINVAL : 0;
}

static int read_bound(const char *option, const char *text, struct bound *bound)
{
	if (text && bound_parse(text, bound) < 0)
		return log_fail(
			-EINVAL,
			"--%s: '%s' is neither a duration, such as 90s, nor a time, such as "
			"2026-01-31T14:05:00Z",
			option, text);
	return 0;
}

int selection_read_range(const char *from, const char *to, struct bound *earliest,
			 struct bound *latest)
{
	if (read_bound("from", from, earliest) < 0 || read_bound("to", to, latest) < 0)
		return -EINVAL;
	if (earliest->kind == latest->kind && earliest->ns > latest->ns)
		return log_fail(-EINVAL, "--from %s is later than --to %s", from, to);
	return 0;
}

/* A name matches itself, whatever brackets it has. */
bool selection_has(const struct strings *globs, bool *matched, const char *name, const char *path)
{
	bool chosen = globs->count == 0;

	for (size_t i = 0; i < globs->count; i++) {
		const char *glob = globs->items[i];

		if (strcmp(glob, name) == 0 || strcmp(glob, path) == 0 ||
		    fnmatch(glob, name, 0) == 0 || fnmatch(glob, path, 0) == 0)
			chosen = matched[i] = true;
	}
	return chosen;
}
