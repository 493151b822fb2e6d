#include "view/analysis/answer/verdict.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "view/analysis/quantity.h"

#define RUNS_ADVISED 5

static char *last_part(const char *path)
{
	AUTO_FREE char *bare = xstrdup(path);

	for (size_t end = strlen(bare); end > 1 && bare[end - 1] == '/';)
		bare[--end] = '\0';
	return xstrdup(basename(bare));
}

/* exp/on and exp/off are on and off, where that tells them apart. */
static void add_labels(json_t *base, json_t *other)
{
	AUTO_FREE char *one = last_part(member_text(base, "name")),
		       *two = last_part(member_text(other, "name"));
	bool are_plain = strcmp(one, two) != 0 && strspn(one, "0123456789.") < strlen(one) &&
			 strspn(two, "0123456789.") < strlen(two);

	json_object_set_new(base, "label", text_json(are_plain ? one : member_text(base, "name")));
	json_object_set_new(other, "label",
			    text_json(are_plain ? two : member_text(other, "name")));
}

static char *describe_change(const json_t *goal)
{
	double change = member_number(goal, "change");

	if (change == 0)
		return xasprintf("%s is the same", member_text(goal, "column"));
	if (isnan(change))
		return xasprintf(
			"%s went from 0 to %s", member_text(goal, "column"),
			quantity(member_number(goal, "other"), member_text(goal, "unit")).text);
	return xasprintf("%s is %s %s", member_text(goal, "column"),
			 quantity_change(fabs(change)).text + 1, change > 0 ? "higher" : "lower");
}

static char *headline(const json_t *goal, const char *base, const char *other)
{
	AUTO_FREE char *change = describe_change(goal);
	const char *verdict = member_text(goal, "verdict");

	if (strcmp(verdict, "unclear") != 0)
		return xasprintf("%s is %s than %s: %s.", other, verdict, base, change);
	if (isnan(member_number(goal, "p")))
		return xasprintf("Too few runs to tell whether %s is better than %s: %s.", other,
				 base, change);
	return xasprintf("No clear difference between %s and %s: %s%s.", base, other, change,
			 member_number(goal, "change") == 0 ? "" : ", which may be chance");
}

static void advise(const json_t *goal, struct strings *notes)
{
	size_t counts[] = {json_array_size(json_object_get(goal, "base_values")),
			   json_array_size(json_object_get(goal, "other_values"))};
	size_t fewer = counts[0] < counts[1] ? counts[0] : counts[1];
	double needed = member_number(goal, "runs_needed");
	AUTO_BUFFER struct buffer note = {0};

	buffer_printf(&note, "From %zu and %zu runs, where %s is better.", counts[0], counts[1],
		      strcmp(member_text(goal, "better"), "max") == 0 ? "higher" : "lower");
	if (isnan(member_number(goal, "p")))
		buffer_printf(&note,
			      " A test needs at least %d runs of each, and %d is a good start: use "
			      "lockstep trials.",
			      fewer < 2 ? 2 : 3, RUNS_ADVISED);
	else if (strcmp(member_text(goal, "verdict"), "unclear") == 0 && needed > (double)fewer)
		buffer_printf(&note,
			      " That is too few for this much noise: a change of %s would need "
			      "about %.0f runs of each.",
			      quantity_change(member_number(goal, "change_sought")).text + 1,
			      needed);
	strings_add(notes, note.data);
}

/* A benchmark that runs for a fixed time has the same wall time however well it does. */
static void suggest_goal(const json_t *comparison, struct strings *notes)
{
	const json_t *column;
	size_t i;

	if (strcmp(member_text(json_object_get(comparison, "goal"), "column"), "wall_s") != 0)
		return;
	json_array_foreach (json_object_get(comparison, "columns"), i, column) {
		if (json_is_null(json_object_get(column, "phase")) &&
		    strcmp(member_text(column, "better"), "max") == 0) {
			strings_adopt(
				notes,
				xasprintf("To judge by throughput instead, add --goal max:%s.",
					  member_text(column, "column")));
			return;
		}
	}
}

void verdict_add(json_t *comparison)
{
	json_t *groups[] = {json_object_get(comparison, "base"),
			    json_object_get(comparison, "other")};
	const json_t *goal = json_object_get(comparison, "goal"), *each;
	AUTO_STRINGS struct strings notes = {0};
	AUTO_FREE char *text = NULL;
	size_t i;

	add_labels(groups[0], groups[1]);
	if (json_is_object(goal)) {
		text = headline(goal, member_text(groups[0], "label"),
				member_text(groups[1], "label"));
		advise(goal, &notes);
		suggest_goal(comparison, &notes);
	}
	for (int group = 0; group < 2; group++)
		json_array_foreach (json_object_get(groups[group], "left_out"), i, each)
			strings_adopt(&notes, xasprintf("%s is left out, since %s.",
							member_text(each, "run"),
							member_text(each, "why")));
	json_object_set_new(comparison, "text", text_json(text));
	json_object_set_new(comparison, "notes", texts_json(&notes));
}
