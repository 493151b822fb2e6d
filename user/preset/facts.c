#include "preset/facts.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>

#include "base/embed.h"
#include "base/map.h"
#include "base/text.h"
#include "expr/guarded.h"
#include "preset/definition.h"

/* A stored run has its own copy of a shipped preset, which may lack the facts of this release. */
EMBED(facts_builtin, EMBEDDED_FILE(BUILTIN_FACTS) EMBEDDED_FILE(SHIPPED_PRESETS));

const char *const fact_keys[FACT_KINDS] = {"about",   "subject",    "process", "name",  "instance",
					   "measure", "goal",       "higher",  "lower", "peak",
					   "sum",     "operations", "failures"};

static struct {
	ARRAY_MEMBERS(struct tool_facts);
	struct map places; /* by preset */
} builtin;

static int check_expression(struct ini *ini, const char *text)
{
	AUTO_BUFFER struct buffer why = {0};
	struct guarded_expr parsed = {0};
	int error = guarded_expr_parse(text, &parsed, &why);

	guarded_expr_free(&parsed);
	return error < 0 ? ini_refuse(ini, "measure: %s", why.data) : 0;
}

/* A column's name may have a colon, but no space after it. */
int facts_add(struct tool_facts *facts, enum fact_kind kind, struct ini *ini, char *value)
{
	char *colon = kind < FACT_GOAL ? strstr(value, ": ") : NULL;
	AUTO_STRINGS struct strings globs = {0};
	struct buffer columns = {0};

	if (kind < FACT_GOAL && (!colon || colon == value))
		return ini_refuse(ini, "%s: write %s, with a space after the colon",
				  fact_keys[kind],
				  kind == FACT_MEASURE ? "NAME: EXPRESSION" : "COLUMN: TEXT");
	if (kind == FACT_MEASURE && check_expression(ini, colon + 1) < 0)
		return -EINVAL;
	if (colon)
		*colon = '\0';
	for (char *glob; colon && (glob = strsep(&value, "|"));)
		strings_add(&globs, text_trim(glob));
	if (!colon && ini_split_list(ini, value, &globs) < 0)
		return -EINVAL;
	for (size_t i = 0; i < globs.count; i++)
		buffer_printf(&columns, "%s%s", i > 0 ? "|" : "", globs.items[i]);
	ARRAY_ADD(facts->of[kind],
		  {buffer_take(&columns), xstrdup(colon ? text_trim(colon + 1) : "")});
	return 0;
}

void facts_free(struct tool_facts *facts)
{
	for (int kind = 0; kind < FACT_KINDS; kind++) {
		ARRAY_EACH (fact, facts->of[kind]) {
			free(fact->columns);
			free(fact->text);
		}
		free(facts->of[kind].at);
	}
}

/* Tools of one family name their columns alike, so a section may be for several. */
static void add_builtin(struct ini *ini, const char *section, enum fact_kind kind)
{
	AUTO_FREE char *names = xstrdup(section);

	for (char *rest = names, *name; (name = strsep(&rest, " "));) {
		AUTO_FREE char *value = xstrdup(ini->value);
		size_t place = map_place(&builtin.places, name, builtin.count);

		facts_add(ARRAY_REACH(builtin, place), kind, ini, value);
	}
}

static void load_builtin(void)
{
	AUTO_INI struct ini ini = {.path = "facts.ini"};
	AUTO_FREE char *section = NULL;
	int next;

	buffer_add_text(&ini.text, facts_builtin);
	for (next = ini_start(&ini); next >= 0 && (next = ini_next(&ini)) > 0;) {
		if (!ini.key) {
			free(section);
			section = xstrdup(ini.name);
		}
		for (enum fact_kind kind = 0; ini.key && section && kind < FACT_KINDS; kind++)
			if (strcmp(ini.key, fact_keys[kind]) == 0)
				add_builtin(&ini, section, kind);
	}
	assert(next == 0 && ini.why.size == 0);
}

const struct fact *facts_at(const struct preset *preset, enum fact_kind kind, size_t index)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const struct tool_facts *own =
		preset && preset->definition ? &preset->definition->facts : NULL;
	ssize_t place;

	if (own && index < own->of[kind].count)
		return &own->of[kind].at[index];
	if (!preset)
		return NULL;
	pthread_once(&once, load_builtin);
	index -= own ? own->of[kind].count : 0;
	place = map_get(&builtin.places, preset->name);
	return place >= 0 && index < builtin.at[place].of[kind].count
		       ? &builtin.at[place].of[kind].at[index]
		       : NULL;
}

const char *facts_find(const struct preset *preset, enum fact_kind kind, const char *instance,
		       const char *name)
{
	const struct fact *fact;

	for (size_t i = 0; (fact = facts_at(preset, kind, i)); i++)
		if (field_is_among(fact->columns, instance, name))
			return fact->text;
	return NULL;
}

bool facts_is_peak(const struct preset *preset, const char *instance, const char *name)
{
	return strcasestr(name, "peak") || strstr(name, "HWM") ||
	       facts_find(preset, FACT_PEAK, instance, name);
}

const char *facts_process_name(const struct preset *preset, const char *instance)
{
	size_t digits = strspn(instance, "0123456789");

	return digits > 0 && instance[digits] && strchr(":/", instance[digits]) &&
			       facts_at(preset, FACT_PROCESS, 0)
		       ? instance + digits + 1
		       : NULL;
}
