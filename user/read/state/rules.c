#include "read/state/rules.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/embed.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"

#define BLANKS " \t"

#define TIMELINE EMBEDDED_FILE("user/read/state/timeline.rules")

EMBED(rules_builtin, TIMELINE EMBEDDED_FILE("user/read/state/builtin.rules"));
EMBED(rules_timeline, TIMELINE);

static const char *const verbs[VERBS] = {"set", "add", "push", "pop", "remove"};

struct parser {
	struct rule **next_rule;
	struct rule *rule;
	struct action **next_action;
	bool is_in_else;
	const char *place;
	struct buffer *why;
};

#define REFUSE(parser, ...) (buffer_printf((parser)->why, __VA_ARGS__), -EINVAL)

/* The first of `stops` that is outside quotes and braces, or the end. */
static char *find_outside(char *text, const char *stops)
{
	char quote = 0;
	int depth = 0;

	for (; *text && (quote || depth > 0 || !strchr(stops, *text)); text++) {
		if (quote && *text == '\\' && text[1])
			text++;
		else if (quote ? *text == quote : strchr("\"'`", *text) != NULL)
			quote = (char)(quote ? 0 : *text);
		else if (!quote)
			depth += (*text == '{') - (*text == '}');
	}
	return text;
}

/* Ends the first word in place, and moves on to the next. */
static char *take_word(char **at, const char *stops)
{
	char *word = *at, *end = word + strcspn(word, stops);

	*at = end + strspn(end, stops);
	*end = '\0';
	return word;
}

static int refuse_word(struct parser *parser, const char *noun, const struct nearest *search)
{
	buffer_printf(parser->why, "there is no %s '%.80s'", noun, search->word);
	return search->best ? REFUSE(parser, "; did you mean %s?", search->best) : -EINVAL;
}

static int add_type(struct parser *parser, const char *word)
{
	struct nearest search = {.word = word};
	uint64_t bits = strcmp(word, "any") == 0 ? STEPS_OF_EVENTS : 0;

	for (int type = 0; type < STEP_TYPES; type++) {
		text_offer_nearest(&search, step_type_name(type));
		bits |= strcmp(word, step_type_name(type)) == 0 ? STEP_BIT(type) : 0;
	}
	parser->rule->types |= bits;
	return bits ? 0 : refuse_word(parser, "type of event", &search);
}

static int parse_on(struct parser *parser, char *rest)
{
	struct rule *rule = parser->rule = xcalloc(1, sizeof(*rule));

	*parser->next_rule = rule;
	parser->next_rule = &rule->next;
	parser->next_action = &rule->actions[true];
	parser->is_in_else = false;
	rule->place = xstrdup(parser->place);
	while (*rest) {
		const char *word = take_word(&rest, BLANKS ",");

		if (rule->types && strcmp(word, "if") == 0)
			return formula_parse(rest, rule->types, &rule->condition, parser->why);
		if (add_type(parser, word) < 0)
			return -EINVAL;
	}
	return rule->types ? 0 : REFUSE(parser, "'on' needs a type of event, such as 'on mark'");
}

static int parse_else(struct parser *parser, const char *rest)
{
	if (!parser->rule || !parser->rule->condition || parser->is_in_else)
		return REFUSE(parser, "'else' goes once after an 'on' that has an 'if'");
	if (*rest)
		return REFUSE(parser, "'else' stands alone on its line");
	parser->is_in_else = true;
	parser->next_action = &parser->rule->actions[false];
	return 0;
}

static int parse_action(struct parser *parser, enum verb verb, char *rest)
{
	char *equals = find_outside(rest, "=");
	char *value = *equals ? text_trim(equals + 1) : NULL;
	struct action *action;

	if (!parser->rule)
		return REFUSE(parser,
			      "'%s' needs a line before it that says when, such as 'on mark'",
			      verbs[verb]);
	if (!value && verb != VERB_POP && verb != VERB_REMOVE)
		return REFUSE(parser, "write '%s PATH = VALUE'", verbs[verb]);
	if (value && verb == VERB_REMOVE)
		return REFUSE(parser, "'remove' takes a path, and no value");
	*equals = '\0';
	rest = text_trim(rest);
	if (*find_outside(rest, BLANKS))
		return REFUSE(parser, "a path has no blanks; write such a name as {\"my name\"}");
	*parser->next_action = action = xcalloc(1, sizeof(*action));
	parser->next_action = &action->next;
	action->place = xstrdup(parser->place);
	action->verb = verb;
	if (pattern_parse(rest, parser->rule->types, &action->path, parser->why) < 0)
		return -EINVAL;
	return value ? formula_parse(value, parser->rule->types, &action->value, parser->why) : 0;
}

static int parse_line(struct parser *parser, char *line)
{
	struct nearest search;

	*find_outside(line, "#") = '\0';
	line = text_trim(line);
	if (!*line)
		return 0;
	search = (struct nearest){.word = take_word(&line, BLANKS)};
	if (strcmp(search.word, "on") == 0)
		return parse_on(parser, line);
	if (strcmp(search.word, "else") == 0)
		return parse_else(parser, line);
	for (int verb = 0; verb < VERBS; verb++) {
		text_offer_nearest(&search, verbs[verb]);
		if (strcmp(search.word, verbs[verb]) == 0)
			return parse_action(parser, (enum verb)verb, line);
	}
	if (search.best)
		return refuse_word(parser, "action", &search);
	return REFUSE(parser, "a line starts with on, else, set, add, push, pop or remove");
}

int rules_parse(struct rules *rules, const char *name, const char *text, struct buffer *why)
{
	AUTO_BUFFER struct buffer reason = {0};
	struct parser parser = {.next_rule = &rules->first, .why = &reason};
	AUTO_FREE char *copy = xstrdup(text);
	struct rule **added;
	char *rest = copy;

	while (*parser.next_rule)
		parser.next_rule = &(*parser.next_rule)->next;
	added = parser.next_rule;
	buffer_printf(&rules->text, "%s:\n%s\n", name, text);
	for (int number = 1; rest; number++) {
		AUTO_FREE char *place = xasprintf("%s:%d", name, number);

		parser.place = place;
		if (parse_line(&parser, strsep(&rest, "\n")) < 0) {
			buffer_printf(why, "%s: %s", place, buffer_text(&reason));
			return -EINVAL;
		}
	}
	for (const struct rule *rule = *added; rule; rule = rule->next) {
		if (!rule->actions[true] && !rule->actions[false]) {
			buffer_printf(why, "%s: this rule has no action", rule->place);
			return -EINVAL;
		}
	}
	return 0;
}

static int load_file(struct rules *rules, const char *path)
{
	AUTO_BUFFER struct buffer text = {0}, why = {0};
	int error = file_read(AT_FDCWD, path, RULES_BYTES_MAX, &text);

	if (error == -EFBIG)
		return log_fail(error, "%s is over %d bytes, which is the most for rules", path,
				RULES_BYTES_MAX);
	if (error < 0)
		return log_fail(error, "can't read the rules in %s: %s", path, strerror(-error));
	if (strlen(buffer_text(&text)) != text.size)
		return log_fail(-EINVAL, "%s is not a text file, so it holds no rules", path);
	if (rules_parse(rules, path, buffer_text(&text), &why) < 0)
		return log_fail(-EINVAL, "%s", why.data);
	return 0;
}

int rules_load(struct rules *rules, const struct strings *files)
{
	AUTO_BUFFER struct buffer why = {0};
	int error = 0;

	if (rules_parse(rules, "built-in", rules_builtin, &why) < 0)
		return log_fail(-EINVAL, "%s", why.data);
	for (size_t i = 0; files && i < files->count && error == 0; i++)
		error = load_file(rules, files->items[i]);
	return error;
}

static void free_actions(struct action *action)
{
	for (struct action *next; action; action = next) {
		next = action->next;
		pattern_free(action->path);
		formula_free(action->value);
		free(action->place);
		free(action);
	}
}

void rules_free(struct rules *rules)
{
	for (struct rule *rule = rules->first, *next; rule; rule = next) {
		next = rule->next;
		free_actions(rule->actions[false]);
		free_actions(rule->actions[true]);
		formula_free(rule->condition);
		free(rule->place);
		free(rule);
	}
	rules->first = NULL;
	buffer_free(&rules->text);
}
