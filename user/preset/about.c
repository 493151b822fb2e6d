#include "preset/about.h"

#include <assert.h>

#include "base/text.h"
#include "parse/words.h"
#include "preset/definition.h"

/* The files of about/, one after another. */
__asm__(".pushsection .rodata\n"
	"about_builtin:\n"
	".incbin \"" ABOUT_COLUMNS "\"\n"
	".byte 0\n"
	".popsection");
extern const char about_builtin[] __attribute__((visibility("hidden")));

/* Tools of one family name their columns alike, so a section may be for several. */
struct section {
	char *presets; /* each between spaces */
	struct abouts abouts;
};

static ARRAY(struct section) sections;

/* A column's name may have a colon, but no space after it. */
int abouts_add(struct abouts *abouts, struct ini *ini, char *value)
{
	char *colon = strstr(value, ": ");
	AUTO_BUFFER struct buffer columns = {0};

	if (!colon || colon == value)
		return ini_refuse(ini, "about: write COLUMN: TEXT, with a space after the colon");
	*colon = '\0';
	for (char *glob; (glob = strsep(&value, "|"));)
		buffer_printf(&columns, "%s|", text_trim(glob));
	ARRAY_ADD(*abouts, {buffer_take(&columns), xstrdup(text_trim(colon + 1))});
	return 0;
}

void abouts_free(struct abouts *abouts)
{
	ARRAY_EACH (about, *abouts) {
		free(about->columns);
		free(about->text);
	}
	free(abouts->at);
}

static void load_sections(void)
{
	AUTO_INI struct ini ini = {.path = "about.ini"};
	struct section *section = NULL;
	int next;

	buffer_add_text(&ini.text, about_builtin);
	for (next = ini_start(&ini); next >= 0 && (next = ini_next(&ini)) > 0;) {
		if (!ini.key)
			section = ARRAY_ADD(sections, {.presets = xasprintf(" %s ", ini.name)});
		else if (section)
			next = abouts_add(&section->abouts, &ini, ini.value);
	}
	assert(next == 0);
}

static const char *find(const struct abouts *abouts, const char *instance, const char *name)
{
	ARRAY_EACH (about, *abouts)
		if (field_is_among(about->columns, instance, name))
			return about->text;
	return NULL;
}

const char *about_column(const struct preset *preset, const char *instance, const char *name)
{
	const char *text = preset && preset->definition
				   ? find(&preset->definition->abouts, instance, name)
				   : NULL;

	if (!preset)
		return NULL;
	if (sections.count == 0)
		load_sections();
	for (size_t i = 0; !text && i < sections.count; i++)
		if (word_in(preset->name, sections.at[i].presets))
			text = find(&sections.at[i].abouts, instance, name);
	return text;
}
