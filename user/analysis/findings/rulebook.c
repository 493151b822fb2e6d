#include "analysis/findings/rulebook.h"

#include <errno.h>
#include <math.h>

#include "base/clock.h"
#include "base/embed.h"
#include "base/ini.h"
#include "base/log.h"
#include "base/text.h"

#define RULES_MAX 1000

EMBED(rulebook_builtin, EMBEDDED_FILE("user/analysis/findings/measures.ini")
				EMBEDDED_FILE("user/analysis/findings/findings.ini"));

#define MEASURE(name) offsetof(struct measure, name)
#define FINDING(name) offsetof(struct finding_rule, name)

static const struct option_spec measure_keys[] = {
	{"about", 0, OPTION_TEXT, "TEXT", .offset = MEASURE(about)},
	{"unit", 0, OPTION_TEXT, "UNIT", .offset = MEASURE(unit)},
	{"chart", 0, OPTION_TEXT, "LABEL", .offset = MEASURE(chart)},
	{"each", 0, OPTION_TEXT, "GLOBS", .offset = MEASURE(instances), .initial = "*"},
	{"combine", 0, OPTION_CHOICE, "sum|max", .offset = MEASURE(combine)},
	{"devices", 0, OPTION_CHOICE, "any|disks|links", .offset = MEASURE(devices)},
	{"subject", 0, OPTION_TEXT, "TEXT", .offset = MEASURE(subject)},
	{"prefer", 0, OPTION_TEXT, "PRESETS", .offset = MEASURE(preferred),
	 .initial = "procfs mpstat sar iostat free top vmstat nicstat ifstat dstat collectl atop"},
	{"greatest", 0, OPTION_SWITCH, NULL, .offset = MEASURE(is_greatest)},
	{"level", 0, OPTION_SWITCH, NULL, .offset = MEASURE(is_level)},
	{"rare", 0, OPTION_SWITCH, NULL, .offset = MEASURE(is_rare)},
	{"hidden", 0, OPTION_SWITCH, NULL, .offset = MEASURE(is_hidden)},
	{"cross-check", 0, OPTION_SWITCH, NULL, .offset = MEASURE(cross_check)},
	{0},
};
static const struct option_spec finding_keys[] = {
	{"share", 0, OPTION_INTEGER, "PERCENT", .offset = FINDING(share), .initial = "50",
	 .most = 100},
	{"lasting", 0, OPTION_DURATION, "D", .offset = FINDING(lasting_ns), .initial = "30s"},
	{"text", 0, OPTION_TEXT, "TEXT", .offset = FINDING(text)},
	{"path-text", 0, OPTION_TEXT, "TEXT", .offset = FINDING(path_text)},
	{"path-advice", 0, OPTION_TEXT, "TEXT", .offset = FINDING(path_advice)},
	{"advice", 0, OPTION_TEXT, "TEXT", .offset = FINDING(advice)},
	{"evidence", 0, OPTION_LIST, "NAME", .offset = FINDING(evidence)},
	{"busiest", 0, OPTION_CHOICE, "none|cpu|memory|disk", .offset = FINDING(culprit)},
	{0},
};
static const struct option_spec *const measure_tables[] = {measure_keys, NULL};
static const struct option_spec *const finding_tables[] = {finding_keys, NULL};

static void free_measure(struct measure *measure)
{
	ARRAY_EACH (source, measure->sources)
		guarded_expr_free(source);
	options_free(measure_tables, measure);
	free(measure->sources.at);
	free(measure->name);
}

static void free_finding(struct finding_rule *rule)
{
	options_free(finding_tables, rule);
	expr_free(rule->when);
	expr_free(rule->overall);
	expr_free(rule->path);
	free(rule->origin);
	free(rule->id);
}

/* In quotes as a whole, it would be a text, which is never what was meant. */
static char *expression_in(struct ini *ini)
{
	char *value = ini_cut_comment(ini->value);

	return *value && strchr(value + 1, *value) == strchr(value, '\0') - 1 ? ini_unquote(value)
									      : value;
}

static int read_expression(struct ini *ini, const char *text, struct expr **out)
{
	AUTO_BUFFER struct buffer why = {0};

	if (*out)
		return ini_refuse(ini, "%s is given twice; join the two with && or ||", ini->key);
	return expr_parse(text, out, &why) < 0 ? ini_refuse(ini, "%s: %s", ini->key, why.data) : 0;
}

/* `others` are the keys that the caller reads itself. */
static int read_plain_key(struct ini *ini, option_tables tables, void *target,
			  const char *const *others)
{
	const struct option_spec *spec = options_find(tables, ini->key);
	struct nearest search = {.word = ini->key};
	AUTO_BUFFER struct buffer why = {0};

	if (spec && option_set(spec, target, ini_unquote(ini_cut_comment(ini->value)), &why) < 0)
		return ini_refuse(ini, "%s: %s", spec->name, why.data);
	if (spec)
		return 0;
	text_offer_all(&search, others);
	text_offer_nearest(&search, options_nearest(tables, ini->key));
	return ini_refuse(ini, "a %s has no key '%.60s'%s%s%s", ini->section, ini->key,
			  search.best ? "; did you mean '" : "", search.best ?: "",
			  search.best ? "'?" : "");
}

static int read_source(struct ini *ini, struct measure *measure)
{
	AUTO_BUFFER struct buffer why = {0};

	if (guarded_expr_parse(expression_in(ini), ARRAY_ADD(measure->sources, {0}), &why) < 0)
		return ini_refuse(ini, "%s: %s", ini->key, why.data);
	return 0;
}

static int read_measure_key(struct ini *ini, struct measure *measure)
{
	char *end;

	if (strcasecmp(ini->key, "from") == 0)
		return read_source(ini, measure);
	if (strcasecmp(ini->key, "least") != 0)
		return read_plain_key(ini, measure_tables, measure,
				      (const char *const[]){"from", "least", NULL});
	measure->least = strtod(expression_in(ini), &end);
	return *end || !isfinite(measure->least) || measure->least < 0
		       ? ini_refuse(ini, "least is a plain number, in the measure's unit")
		       : 0;
}

static int read_overall(struct ini *ini, struct expr **expr)
{
	int error = read_expression(ini, expression_in(ini), expr);

	for (size_t i = 0; error == 0 && expr_use(*expr, i); i++)
		if (expr_use(*expr, i)->is_glob)
			return ini_refuse(
				ini, "%s takes no name with a glob; define a [measure NAME] for it",
				ini->key);
	return error;
}

static int read_finding_key(struct ini *ini, struct finding_rule *rule)
{
	if (strcasecmp(ini->key, "when") == 0)
		return read_expression(ini, expression_in(ini), &rule->when);
	if (strcasecmp(ini->key, "overall") == 0)
		return read_overall(ini, &rule->overall);
	if (strcasecmp(ini->key, "path") == 0)
		return read_overall(ini, &rule->path);
	return read_plain_key(ini, finding_tables, rule,
			      (const char *const[]){"when", "overall", "path", NULL});
}

/* These two return what ini_next() gave last. */
static int read_measure(struct rulebook *book, struct ini *ini, bool is_builtin)
{
	struct measure *measure = NULL;
	int line = ini->line, next;

	ARRAY_EACH (each, book->measures)
		if (strcmp(each->name, ini->name) == 0)
			free_measure(measure = each);
	measure = measure ?: ARRAY_ADD(book->measures, {0});
	*measure = (struct measure){.name = xstrdup(ini->name), .is_builtin = is_builtin};
	options_init(measure_tables, measure);
	while ((next = ini_next(ini)) > 0 && ini->key)
		if (read_measure_key(ini, measure) < 0)
			return -EINVAL;
	measure->about = measure->about ?: xstrdup(measure->name);
	measure->unit = measure->unit ?: xstrdup("");
	if (next < 0 || is_builtin || measure->sources.count > 0)
		return next;
	ini->line = line;
	return ini_refuse(ini, "the measure %s needs a line such as 'from = vmstat.cs'",
			  measure->name);
}

static int read_finding(struct rulebook *book, struct ini *ini, bool is_builtin)
{
	struct finding_rule *rule = NULL;
	int line = ini->line, next;

	ARRAY_EACH (each, book->findings)
		if (strcmp(each->id, ini->name) == 0)
			free_finding(rule = each);
	rule = rule ?: ARRAY_ADD(book->findings, {0});
	*rule = (struct finding_rule){.id = xstrdup(ini->name),
				      .origin = is_builtin ? NULL
							   : xasprintf("%s:%d", ini->path, line)};
	options_init(finding_tables, rule);
	while ((next = ini_next(ini)) > 0 && ini->key)
		if (read_finding_key(ini, rule) < 0)
			return -EINVAL;
	if (next < 0 || rule->when || rule->overall || rule->path)
		return next;
	ini->line = line;
	return ini_refuse(ini, "the finding %s needs a line such as 'when = vmstat.cs > 1000'",
			  rule->id);
}

static bool is_name(const char *name)
{
	return *name >= 'a' && *name <= 'z' &&
	       !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")];
}

static int read_sections(struct rulebook *book, struct ini *ini, bool is_builtin)
{
	AUTO_STRINGS struct strings names = {0};
	int next;

	ini->sections = "[finding NAME] or [measure NAME]";
	next = ini_next(ini);
	while (next > 0) {
		bool is_measure = strcmp(ini->section, "measure") == 0;

		if (!is_measure && strcmp(ini->section, "finding") != 0)
			return ini_refuse(ini, "there is no section [%.60s]; write %s",
					  ini->section, ini->sections);
		if (!is_name(ini->name))
			return ini_refuse(ini, "a name starts with a letter, and has only letters, "
					       "digits, _ and -");
		if (strings_find(&names, ini->name) >= 0)
			return ini_refuse(ini, "%s is defined twice", ini->name);
		if (book->measures.count + book->findings.count >= RULES_MAX)
			return ini_refuse(ini, "there are more than %d rules", RULES_MAX);
		strings_add(&names, ini->name);
		next = is_measure ? read_measure(book, ini, is_builtin)
				  : read_finding(book, ini, is_builtin);
	}
	return next;
}

static int load(struct rulebook *book, const char *path)
{
	AUTO_INI struct ini ini = {.path = path ?: "the built-in rules"};

	if (!path)
		buffer_add_text(&ini.text, rulebook_builtin);
	if ((path ? ini_load(&ini) : ini_start(&ini)) < 0 || read_sections(book, &ini, !path) < 0)
		return log_fail(-EINVAL, "%s", ini.why.data);
	return 0;
}

int rulebook_load(struct rulebook *book, const struct strings *paths)
{
	int error = load(book, NULL);

	for (size_t i = 0; i < paths->count && error == 0; i++)
		error = load(book, paths->items[i]);
	return error;
}

static void list_uses(const struct expr *expr, struct strings *names)
{
	for (size_t i = 0; expr && expr_use(expr, i); i++) {
		const char *name = expr_use(expr, i)->name, *each = strstr(name, "." EACH ".");

		strings_adopt(names, each ? xasprintf("%.*s.*%s", (int)(each - name), name,
						      each + strlen("." EACH))
					  : xstrdup(name));
	}
}

void rulebook_list_names(const struct rulebook *book, struct strings *names)
{
	ARRAY_EACH (measure, book->measures) {
		for (size_t i = 0; !measure->is_builtin && i < measure->sources.count; i++) {
			list_uses(measure->sources.at[i].value, names);
			list_uses(measure->sources.at[i].condition, names);
		}
	}
	ARRAY_EACH (rule, book->findings) {
		if (!rule->origin)
			continue;
		list_uses(rule->when, names);
		list_uses(rule->overall, names);
		list_uses(rule->path, names);
		strings_extend(names, &rule->evidence);
	}
}

const struct measure *rulebook_find_measure(const struct rulebook *book, const char *name)
{
	ARRAY_EACH (measure, book->measures)
		if (strcmp(measure->name, name) == 0)
			return measure;
	return NULL;
}

void rulebook_free(struct rulebook *book)
{
	ARRAY_EACH (measure, book->measures)
		free_measure(measure);
	ARRAY_EACH (rule, book->findings)
		free_finding(rule);
	free(book->measures.at);
	free(book->findings.at);
}
