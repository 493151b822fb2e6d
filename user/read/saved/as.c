#include "read/saved/as.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/shell.h"
#include "base/text.h"

static int refuse_name(const char *name)
{
	struct nearest search = {.word = name};

	for (size_t i = 0; preset_at(i); i++) {
		if (*name && strcmp(preset_at(i)->program ?: "", name) == 0)
			return log_fail(-EINVAL, "--as: the preset for %s is called %s", name,
					preset_at(i)->name);
		text_offer_nearest(&search, preset_at(i)->name);
	}
	if (search.best)
		return log_fail(-EINVAL, "--as: no preset is called '%s'; did you mean %s?", name,
				search.best);
	return log_fail(-EINVAL,
			"--as: no preset reads '%s'; see lockstep presets, or use --as generic",
			name);
}

/* The value of an assignment such as "LANG=" among the first `count` words, or NULL. */
static const char *assigned(const struct as *as, size_t count, const char *lead)
{
	while (count-- > 0)
		if (text_starts_with(as->words.items[count], lead))
			return as->words.items[count] + strlen(lead);
	return NULL;
}

/* Returns the index of the first word that is no assignment. */
static size_t read_assignments(struct as *as)
{
	size_t count = 0;
	const char *all, *language;

	while (count < as->words.count && (shell_is_assignment(as->words.items[count]) ||
					   word_in(as->words.items[count], " env sudo ")))
		count++;
	all = assigned(as, count, "LC_ALL=");
	language = assigned(as, count, "LANG=");
	as->number_locale = all ?: assigned(as, count, "LC_NUMERIC=") ?: language;
	as->time_locale = all ?: assigned(as, count, "LC_TIME=") ?: language;
	as->zone = assigned(as, count, "TZ=");
	return count;
}

/* For a program that no preset starts, such as sadf. */
static const struct preset *find_by_kin(struct as *as, size_t first, struct command_match *match)
{
	const struct strings rest = {.items = as->words.items + first,
				     .count = as->words.count - first};

	for (const struct preset *const *each = presets; *each; each++) {
		if (!(*each)->kin || strcmp((*each)->kin, basename(rest.items[0])) != 0)
			continue;
		strings_extend(&as->argv, &rest);
		(*each)->recognise(&rest, match);
		return *each;
	}
	return NULL;
}

int as_read(struct as *as, const char *text)
{
	struct command_match match = {0};
	size_t first;

	*as = (struct as){.name = "generic", .preset = preset_find(text)};
	if (!as->preset) {
		if (shell_split(text, &as->words) < 0)
			return log_fail(-EINVAL, "--as: a quote is not closed in %s", text);
		first = read_assignments(as);
		if (first == as->words.count)
			return refuse_name(text);
		if (strcmp(as->words.items[as->words.count - 1], "generic") == 0)
			return 0;
		if (as->words.count > 1)
			as->preset = preset_recognise_line(text, &as->argv, &match);
		if (!as->preset)
			as->preset = find_by_kin(as, first, &match);
		if (!as->preset && first + 1 == as->words.count)
			as->preset = preset_find(as->words.items[first]);
	}
	if (!as->preset)
		return refuse_name(text);
	/* A lone name says nothing about the options. */
	if (as->words.count == 1)
		strings_free(&as->argv);
	as->name = as->preset->name;
	as->nominal_ns = as->argv.count > 0 ? match.nominal_ns : 0;
	return 0;
}

void as_free(struct as *as)
{
	strings_free(&as->argv);
	strings_free(&as->words);
}
