#include "run/trials/plan.h"

#include <errno.h>

#include "base/log.h"
#include "base/number.h"
#include "base/shell.h"
#include "base/text.h"
#include "mask/mask.h"
#include "parse/words.h"
#include "run/trials/depends.h"
#include "run/trials/fingerprint.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+."
#define NAME_LENGTH_MAX 64
/* What the shell does itself, with no program of that name. */
#define SHELL_WORDS                                                                            \
	" ! . : { alias cd command eval exec exit export hash read readonly return set shift " \
	"times trap type ulimit umask unalias unset wait "
/* These options only say where settings come from; the settings themselves are compared. */
#define UNCOMPARED_OPTIONS " config presets dry-run "

static bool is_name(const char *name)
{
	size_t length = strspn(name, NAME_LETTERS);

	return length > 0 && length <= NAME_LENGTH_MAX && !name[length] && !strchr(".-", *name);
}

static const char *find_fault(const struct trials *trials, const char *name, const char *command)
{
	AUTO_STRINGS struct strings words = {0};

	if (!is_name(name))
		return "a name is up to 64 letters, digits, _, +, - and dots, and starts with no "
		       "dot or dash, since it names a directory";
	if (strcmp(name, TRIAL_PLAN_FILE) == 0)
		return "lockstep keeps a file of that name; choose another";
	ARRAY_EACH (other, trials->cases)
		if (strcmp(other->name, name) == 0)
			return "two cases have this name";
	/*
	 * The quote may be inside a comment, a here-document or a substitution, so leave it to the
	 * shell.
	 */
	if (shell_split(command, &words) < 0)
		return strpbrk(command, "#<(`") ? NULL
						: "the command has a quote that is not closed";
	return words.count == 0 ? "the command is empty" : NULL;
}

bool trial_plan_is_simple(const char *command, struct strings *words)
{
	return shell_split(command, words) > 0 && words->count > 0 &&
	       !shell_is_assignment(words->items[0]) && !word_in(words->items[0], SHELL_WORDS);
}

bool trial_plan_needs_shell(const struct trials *trials)
{
	ARRAY_EACH (each, trials->cases) {
		AUTO_STRINGS struct strings words = {0};

		if (!trial_plan_is_simple(each->command, &words))
			return true;
	}
	return false;
}

void trial_plan_free_cases(struct planned_cases *cases)
{
	ARRAY_EACH (each, *cases) {
		for (enum step step = 0; step < STEPS; step++)
			free(each->steps[step]);
		json_decref(each->params);
		FREE_ALL(each->name, each->command);
	}
	free(cases->at);
}

int trial_plan_add_case(struct trials *trials, const char *text)
{
	size_t length = strcspn(text, "= \t");
	AUTO_FREE char *name = xstrndup(text, length);
	const char *fault = text[length] == '='
				    ? find_fault(trials, name, text + length + 1)
				    : "write NAME=COMMAND, such as --case fast='make -j8'";

	if (fault)
		return log_fail(-EINVAL, "--case %.70s: %s", name, fault);
	ARRAY_ADD(trials->cases, {xstrdup(name), .command = xstrdup(text + length + 1)});
	return 0;
}

/* splitmix64's, so that a seed gives the same order with any C library. */
static uint64_t mix(uint64_t value)
{
	value += 0x9e3779b97f4a7c15;
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

static int by_lot(const void *a, const void *b, void *context)
{
	const uint64_t *lots = context;
	uint64_t first = lots[*(const size_t *)a], second = lots[*(const size_t *)b];

	return (first > second) - (first < second);
}

void trial_plan_shuffle(const struct trials *trials, int64_t round, size_t *order)
{
	AUTO_FREE uint64_t *lots = xcalloc(trials->cases.count, sizeof(*lots));

	for (size_t i = 0; i < trials->cases.count; i++) {
		order[i] = i;
		lots[i] = mix(mix((uint64_t)trials->seed) + (uint64_t)round);
		for (const char *at = trials->cases.at[i].name; *at; at++)
			lots[i] = mix(lots[i] + (unsigned char)*at);
	}
	qsort_r(order, trials->cases.count, sizeof(*order), by_lot, lots);
}

/* `secrets` gets each line that has a password in it. */
static void set_masked(json_t *object, const char *key, const char *line, struct strings *secrets)
{
	AUTO_FREE char *masked = mask_line(line);

	json_object_set_new(object, key, text_json(masked));
	if (strcmp(masked, line) != 0)
		strings_adopt(secrets, xasprintf("%s=%s", key, line));
}

static json_t *options_json(const struct option_spec *table, const void *target,
			    struct strings *secrets)
{
	json_t *json = json_object();

	for (const struct option_spec *spec = table; spec->name; spec++) {
		AUTO_BUFFER struct buffer value = {0};

		if (!word_in(spec->name, UNCOMPARED_OPTIONS) && option_show(spec, target, &value))
			set_masked(json, spec->name, value.data, secrets);
	}
	return json;
}

static json_t *collectors_json(const struct config *config, const struct collector_specs *specs,
			       struct strings *secrets)
{
	json_t *json = json_object();

	for (int i = 0; i < specs->count; i++) {
		struct collector_config asked = config->collectors.at[i];
		json_t *keys;

		if (asked.is_capture)
			continue;
		if (strstr(specs->at[i].first.line, MASK))
			strings_adopt(secrets, xasprintf("%s=%s %s", specs->at[i].name,
							 asked.command ?: "", asked.args ?: ""));
		/*
		 * Store the args with their program instead, since masking a password needs the
		 * program's name.
		 */
		asked.args = NULL;
		asked.command = specs->at[i].first.line;
		keys = options_json(collector_options[0], &asked, secrets);
		json_object_set_new(json, specs->at[i].name, keys);
	}
	return json;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* They are sorted, since the order of the cases may change. */
static void set_fingerprint(json_t *plan, const char *key, struct strings *secrets,
			    const json_t *earlier)
{
	AUTO_FREE char *text = NULL;

	if (secrets->count == 0)
		return;
	qsort(secrets->items, secrets->count, sizeof(*secrets->items), by_text);
	text = shell_join(secrets);
	json_object_set_new(plan, key,
			    fingerprint_json(text, json_object_get(earlier, key)) ?: json_null());
}

/* Either may hold a secret. Each is false where there is none, and absent from an older plan. */
static void set_unstored(json_t *plan, const struct trials *trials, const struct user *user,
			 const json_t *earlier)
{
	AUTO_STRINGS struct strings variables = {0}, input = {0};

	ARRAY_EACH (each, trials->cases) {
		depends_add_variables(each->command, user, &variables);
		for (enum step step = 0; step < STEPS; step++)
			depends_add_variables(each->steps[step], user, &variables);
	}
	if (trial_input_size(&trials->input) > 0)
		strings_adopt(&input, trial_input_digest(&trials->input));
	json_object_set_new(plan, "variables", json_false());
	json_object_set_new(plan, "input", json_false());
	set_fingerprint(plan, "variables", &variables, earlier);
	set_fingerprint(plan, "input", &input, earlier);
}

json_t *trial_plan_json(const struct trials *trials, const struct collector_specs *specs,
			const struct user *user, const json_t *earlier)
{
	AUTO_STRINGS struct strings secrets = {0};
	AUTO_FREE char *directory = getcwd(NULL, 0);
	json_t *cases = json_object(), *params = json_object(), *plan;
	json_t *options = options_json(timing_options, &trials->config, &secrets);
	int64_t input_bytes = trial_input_size(&trials->input);

	strings_extend(&secrets, &trials->secrets);
	ARRAY_EACH (each, trials->cases) {
		set_masked(cases, each->name, each->command, &secrets);
		if (each->params)
			json_object_set(params, each->name, each->params);
	}
	/* As in an experiment that was begun before there was such an option. */
	if (trials->config.tasks == TASKS_AUTO)
		json_object_del(options, "tasks");
	for (enum step step = 0; step < STEPS; step++)
		if (trials->steps[step])
			set_masked(options, step_names[step], trials->steps[step], &secrets);
	plan = json_pack("{sI so so so so so sb so}", "seed", (json_int_t)trials->seed, "cases",
			 cases, "collectors", collectors_json(&trials->config, specs, &secrets),
			 "options", options, "directory", text_json(directory ?: ""), "input_bytes",
			 input_bytes == INPUT_UNFINISHED ? json_string("unfinished")
							 : json_integer(input_bytes),
			 "shares_shell", trials->shares_shell, "params", params);
	set_fingerprint(plan, "masked", &secrets, earlier);
	set_unstored(plan, trials, user, earlier);
	return plan;
}

bool trial_plan_is_old(const json_t *plan)
{
	return !json_object_get(plan, "directory");
}

static void describe(const json_t *value, struct buffer *out)
{
	AUTO_FREE char *text = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;

	buffer_printf(out, "%.300s", text ?: "absent");
}

/* A key that is not the same in both objects, or NULL. */
static const char *find_difference(const json_t *one, const json_t *other)
{
	const char *key;
	json_t *value;

	json_object_foreach ((json_t *)one, key, value)
		if (!json_equal(value, json_object_get(other, key)))
			return key;
	json_object_foreach ((json_t *)other, key, value)
		if (!json_object_get(one, key))
			return key;
	return NULL;
}

static bool tell_change(const char *kind, const char *key, const json_t *was, const json_t *is,
			struct buffer *what)
{
	buffer_printf(what, "%s%.70s was ", kind, key);
	describe(was, what);
	buffer_add_text(what, ", and is now ");
	describe(is, what);
	return true;
}

static bool masked_words_differ(const json_t *earlier, const json_t *plan, struct buffer *what)
{
	const json_t *was = json_object_get(earlier, "masked"),
		     *is = json_object_get(plan, "masked");

	if ((!was && !is) || (json_is_object(is) && json_equal(was, is)))
		return false;
	if (trial_plan_is_old(earlier))
		buffer_add_text(what, "an earlier release began them, and kept nothing that shows "
				      "whether a word masked as " MASK " has changed");
	else if (json_is_null(was) || json_is_null(is))
		buffer_add_text(what, "this system's OpenSSL refuses PBKDF2, so nothing shows "
				      "whether a word masked as " MASK " has changed");
	else
		buffer_add_text(what,
				"a word that " TRIAL_PLAN_FILE " masks as " MASK " has changed");
	return true;
}

static bool unstored_differs(const json_t *earlier, const json_t *plan, struct buffer *what)
{
	static const char *const parts[][2] = {
		{"input", "standard input"},
		{"variables", "LD_PRELOAD, LD_LIBRARY_PATH or a variable that a command names"}};

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		const json_t *was = json_object_get(earlier, parts[i][0]);

		if (was && !json_equal(was, json_object_get(plan, parts[i][0]))) {
			buffer_printf(what, "%s has changed", parts[i][1]);
			return true;
		}
	}
	return false;
}

bool trial_plan_differs(const json_t *earlier, const json_t *plan, struct buffer *what)
{
	static const char *const parts[][2] = {{"cases", "the case "},
					       {"params", "--param for the case "},
					       {"collectors", "the collector "},
					       {"options", "--"}};
	static const char *const values[][2] = {{"seed", "--seed"},
						{"directory", "the working directory"},
						{"input_bytes", "the size of standard input"}};

	for (size_t i = 0; i < COUNT_OF(values); i++) {
		const json_t *was = json_object_get(earlier, values[i][0]);
		const json_t *is = json_object_get(plan, values[i][0]);

		if (was && !json_equal(was, is))
			return tell_change(values[i][1], "", was, is, what);
	}
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		const json_t *before = json_object_get(earlier, parts[i][0]);
		const json_t *now = json_object_get(plan, parts[i][0]);
		const char *key = find_difference(before, now);

		if (key)
			return tell_change(parts[i][1], key, json_object_get(before, key),
					   json_object_get(now, key), what);
	}
	return masked_words_differ(earlier, plan, what) || unstored_differs(earlier, plan, what);
}
