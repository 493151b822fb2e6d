/* A line for each stack, as flamegraph.pl and speedscope read it: outer;inner COUNT. */
#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "dataset/stacks.h"
#include "view/export/export.h"

/* Stands where the outer frames of a stack are missing. */
#define CUT "[cut]"

struct folded_line {
	char *text;
	int64_t samples;
};

struct folding {
	const struct dataset *dataset;
	struct buffer text;
	struct map places;
	ARRAY(struct folded_line) lines;
};

static void add_frame(struct buffer *text, const char *name)
{
	size_t start = text->size + (text->size > 0);

	buffer_add_text(text, text->size > 0 ? ";" : "");
	buffer_add_text(text, name);
	for (char *at = text->data + start; (at = strpbrk(at, ";\r"));)
		*at = ':';
}

static void take_sample(void *context, const struct stack_sample *sample, double seconds)
{
	struct folding *own = context;
	const char *const *names = own->dataset->functions.at;
	size_t place;

	(void)seconds;
	buffer_resize(&own->text, 0);
	add_frame(&own->text, names[sample->program]);
	if (!sample->is_whole)
		add_frame(&own->text, CUT);
	for (size_t i = sample->depth; i-- > 0;)
		add_frame(&own->text, names[sample->frames[i]]);
	place = map_place(&own->places, own->text.data, own->lines.count);
	if (place == own->lines.count)
		ARRAY_ADD(own->lines, {xstrdup(own->text.data), 0});
	ARRAY_REACH(own->lines, place)->samples++;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(((const struct folded_line *)a)->text, ((const struct folded_line *)b)->text);
}

int export_folded(const struct strings *runs, struct dataset_options *options, FILE *out)
{
	AUTO_DATASET struct dataset dataset = {0};
	struct folding own = {.dataset = &dataset};
	int64_t lost = 0;
	int error;

	options->purpose = FOR_ANSWERS;
	error = dataset_open(&dataset, runs, options);
	ARRAY_EACH (host, dataset.hosts)
		if (error == 0 && !host_has_stacks(*host))
			error = log_fail(-ENODATA, "%s has no stacks; record it with --profile",
					 (*host)->path);
	ARRAY_EACH (host, dataset.hosts)
		lost += error == 0 ? stacks_each(&dataset, *host, take_sample, &own).lost : 0;
	ARRAY_SORT(own.lines, by_text);
	ARRAY_EACH (line, own.lines) {
		fprintf(out, "%s %" PRId64 "\n", line->text, line->samples);
		free(line->text);
	}
	if (lost > 0)
		log_line("up to %" PRId64 " samples were lost", lost);
	free(own.lines.at);
	map_free(&own.places);
	buffer_free(&own.text);
	return error == 0 && dataset_has_errors(&dataset) ? -EILSEQ : error;
}
