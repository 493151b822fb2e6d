#include "run/trials/sweep.h"

#include <ctype.h>
#include <errno.h>

#include "base/log.h"
#include "base/shell.h"
#include "base/text.h"
#include "mask/mask.h"
#include "read/source/runs.h"
#include "run/trials/plan.h"

/* Every two of them are compared. */
#define CASES_MOST 256
/* These keep a case's name within a file's 255 bytes. */
#define VALUE_IN_NAME_MAX 40
#define CASE_NAME_MAX 200

struct swept {
	char *name;
	struct strings values;
	size_t place; /* of the value that it has now */
	bool is_used;
};

struct sweep {
	ARRAY_MEMBERS(struct swept);
};

/* A \ keeps a comma in its value. */
static void split_values(const char *text, struct strings *values)
{
	struct buffer value = {0};

	for (;; text++) {
		if (*text && *text != ',') {
			text += text[0] == '\\' && text[1] == ',';
			buffer_add(&value, text, 1);
			continue;
		}
		strings_adopt(values, buffer_take(&value));
		if (!*text || values->count > CASES_MOST)
			return;
	}
}

static const char *find_fault(const struct sweep *sweep, const struct swept *param)
{
	if (!trial_param_is_name(param->name) || param->values.count == 0)
		return "write NAME=A,B,C, where a name is up to 32 letters, digits and _";
	ARRAY_EACH (other, *sweep)
		if (other < param && strcmp(other->name, param->name) == 0)
			return "it is given twice; separate its values with commas";
	for (size_t i = 0; i < param->values.count; i++) {
		if (!*param->values.items[i])
			return "a value is empty";
		if ((size_t)strings_find(&param->values, param->values.items[i]) < i)
			return "a value is given twice";
	}
	return NULL;
}

static int read_params(const struct trials *trials, struct sweep *sweep)
{
	size_t count = trials->cases.count;

	for (size_t i = 0; i < trials->param_options.count; i++) {
		const char *text = trials->param_options.items[i];
		size_t length = strcspn(text, "=");
		struct swept *param = ARRAY_ADD(*sweep, {.name = xstrndup(text, length)});

		if (text[length])
			split_values(text + length + 1, &param->values);
		if (find_fault(sweep, param))
			return log_fail(-EINVAL, "--param %.70s: %s", param->name,
					find_fault(sweep, param));
		count *= param->values.count;
		if (count > CASES_MOST)
			return log_fail(
				-E2BIG,
				"--param %s: the sweep has over %d cases; give fewer values",
				param->name, CASES_MOST);
	}
	return 0;
}

static const char *value_of(const struct swept *param)
{
	return param->values.items[param->place];
}

/* ${NAME} is the shell's. */
static struct swept *param_at(const struct sweep *sweep, const char *line, const char *at)
{
	ARRAY_EACH (param, *sweep)
		if (*at == '{' && (at == line || at[-1] != '$') &&
		    text_starts_with(at + 1, param->name) && at[1 + strlen(param->name)] == '}')
			return param;
	return NULL;
}

/* Past these, only the shell knows which quotes are open. */
static bool begins_nesting(const char *at, char quote)
{
	return quote != '\'' &&
	       (*at == '`' || text_starts_with(at, "$(") || text_starts_with(at, "${") ||
		(!quote && (*at == '#' || text_starts_with(at, "<<"))));
}

/* A value is always text, and never the shell's syntax. Returns NULL, and logs why, if it can't be.
 */
static char *fill_in(const struct sweep *sweep, const char *line)
{
	AUTO_BUFFER struct buffer out = {0};
	char quote[2] = "";
	bool is_nested = false;

	for (const char *at = line; *at; at++) {
		struct swept *param = param_at(sweep, line, at);
		AUTO_FREE char *word = param ? shell_join(&(struct strings){
						       &param->values.items[param->place], 1, 0})
					     : NULL;

		if (!param) {
			bool escapes = *at == '\\' && *quote != '\'' && at[1];

			is_nested |= begins_nesting(at, *quote);
			if (*quote ? *at == *quote : *at == '\'' || *at == '"')
				*quote = (char)(*quote ? '\0' : *at);
			buffer_add(&out, at, 1 + escapes);
			at += escapes;
			continue;
		}
		if (*word == '\'' && is_nested) {
			log_line("--param %s: a value needs quotes, which can't be added after $(, "
				 "${, `, << or #; "
				 "begin the line with v={%s}; and use \"$v\" there",
				 param->name, param->name);
			return NULL;
		}
		buffer_printf(&out, "%s%s%s", *word == '\'' ? quote : "", word,
			      *word == '\'' ? quote : "");
		param->is_used = true;
		at += strlen(param->name) + 1;
	}
	return buffer_take(&out);
}

/* Whether masking hides the value in that line: then another value gives the same masked line. */
static bool is_masked_in(const struct sweep *sweep, struct swept *param, const char *line)
{
	char **value = &param->values.items[param->place], *own = *value;
	AUTO_FREE char *filled = fill_in(sweep, line), *masked = mask_line(filled);
	AUTO_FREE char *other = NULL, *other_masked = NULL;

	*value = strcmp(own, "0") == 0 ? "1" : "0";
	other = fill_in(sweep, line);
	*value = own;
	other_masked = mask_line(other);
	return strcmp(filled, other) != 0 && strcmp(masked, other_masked) == 0;
}

/* As it may be stored and shown. The caller frees it. */
static char *show_value(struct trials *trials, const struct sweep *sweep, struct swept *param,
			const char *command)
{
	AUTO_FREE char *assignment = xasprintf("%s=%s", param->name, value_of(param));
	AUTO_FREE char *masked = mask_line(assignment);
	bool is_secret = strcmp(masked, assignment) != 0 || is_masked_in(sweep, param, command);

	for (enum step step = 0; step < STEPS; step++)
		is_secret |= trials->steps[step] && is_masked_in(sweep, param, trials->steps[step]);
	if (!is_secret)
		return xstrdup(value_of(param));
	strings_adopt(&trials->secrets, xasprintf("%zu %s", param->place, assignment));
	return xasprintf(MASK "%zu", param->place + 1);
}

/* Such as web+workers=4. It names a directory, so any other character becomes _. */
static void name_case(struct trials *trials, const struct sweep *sweep,
		      const struct planned_case *given, struct map *names,
		      struct planned_case *made)
{
	AUTO_BUFFER struct buffer name = {0};

	buffer_add_text(&name, given->name);
	made->params = sweep->count > 0 ? json_object() : NULL;
	ARRAY_EACH (param, *sweep) {
		AUTO_FREE char *value = show_value(trials, sweep, param, given->command);

		json_object_set_new(made->params, param->name, text_json(value));
		for (char *at = value; *at; at++)
			if (!isalnum((unsigned char)*at) && !strchr("+-.", *at))
				*at = '_';
		buffer_printf(&name, "+%s=%.*s", param->name, VALUE_IN_NAME_MAX, value);
	}
	if (name.size > CASE_NAME_MAX)
		buffer_resize(&name, CASE_NAME_MAX);
	made->name = map_claim(names, name.data, '.');
}

static int make_case(struct trials *trials, const struct sweep *sweep,
		     const struct planned_case *given, struct map *names)
{
	struct planned_case *made =
		ARRAY_ADD(trials->cases, {.command = fill_in(sweep, given->command)});

	if (!made->command)
		return -EINVAL;
	for (enum step step = 0; step < STEPS; step++)
		if (trials->steps[step] &&
		    !(made->steps[step] = fill_in(sweep, trials->steps[step])))
			return -EINVAL;
	name_case(trials, sweep, given, names, made);
	return 0;
}

/* The last parameter changes fastest. Returns false, back at the first values, after the last. */
static bool advance(const struct sweep *sweep)
{
	for (size_t i = sweep->count; i > 0; i--) {
		struct swept *param = &sweep->at[i - 1];

		param->place = (param->place + 1) % param->values.count;
		if (param->place > 0)
			return true;
	}
	return false;
}

int sweep_expand(struct trials *trials)
{
	struct planned_cases given = trials->cases;
	struct sweep sweep = {0};
	struct map names = {0};
	int error = read_params(trials, &sweep);

	trials->cases = (struct planned_cases){0};
	ARRAY_EACH (each, given)
		for (bool has_more = true; has_more && error == 0; has_more = advance(&sweep))
			error = make_case(trials, &sweep, each, &names);
	ARRAY_EACH (param, sweep) {
		if (error == 0 && !param->is_used)
			error = log_fail(-EINVAL, "--param %s: no command has {%s} in it",
					 param->name, param->name);
		free(param->name);
		strings_free(&param->values);
	}
	trial_plan_free_cases(&given);
	map_free(&names);
	free(sweep.at);
	return error;
}
