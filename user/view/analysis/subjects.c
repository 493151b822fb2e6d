#include "view/analysis/subjects.h"

#include <assert.h>

#include "base/ini.h"

__asm__(".pushsection .rodata\n"
	"subjects_builtin:\n"
	".incbin \"user/view/analysis/subjects.ini\"\n"
	".byte 0\n"
	".popsection");
extern const char subjects_builtin[] __attribute__((visibility("hidden")));

struct subject_line {
	int subject;
	char *source, *columns;
};

struct subjects subjects_load(void)
{
	AUTO_INI struct ini ini = {.path = "subjects.ini"};
	struct subjects subjects = {0};
	int subject = NO_SUBJECT, next;

	buffer_add_text(&ini.text, subjects_builtin);
	for (next = ini_start(&ini); next >= 0 && (next = ini_next(&ini)) > 0;) {
		if (ini.key)
			ARRAY_ADD(subjects, {subject, xstrdup(ini.key), xstrdup(ini.value)});
		else
			subject++;
	}
	assert(next == 0);
	return subjects;
}

void subjects_free(struct subjects *subjects)
{
	ARRAY_EACH (line, *subjects) {
		free(line->source);
		free(line->columns);
	}
	free(subjects->at);
}

int subjects_find(const struct subjects *subjects, const struct series *series)
{
	const char *source = series->role == SERIES_MEASURE   ? "measure"
			     : series->role == SERIES_PROGRAM ? "process"
							      : series->collector->preset;

	ARRAY_EACH (line, *subjects)
		if (source && strcmp(line->source, source) == 0 &&
		    field_is_among(line->columns, series->instance, series->name))
			return line->subject;
	return NO_SUBJECT;
}
