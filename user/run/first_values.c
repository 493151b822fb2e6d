#include "run/first_values.h"

#include <string.h>

#include "base/log.h"
#include "preset/preset.h"
#include "record/recorder.h"

/* A banner and a header may each come as a sample of their own. */
#define EMPTY_SAMPLES_TOLD 3
#define QUOTED_BYTES 80

struct probe {
	const struct collector_spec *spec;
	struct parser *parser;
	struct fields fields;
	struct warnings warnings;
	struct buffer start; /* of the current sample */
	int64_t refused;     /* lines, before it */
	int64_t samples;
	int empty_samples;
	bool is_poll;
	bool is_done;
};

struct first_values {
	struct probe *probes;
	int count;
};

struct first_values *first_values_new(const struct collector_specs *specs)
{
	struct first_values *values = xcalloc(1, sizeof(*values));

	values->count = specs->count;
	values->probes = xcalloc((size_t)specs->count + 1, sizeof(*values->probes));
	for (int i = 0; i < specs->count; i++)
		values->probes[i].spec = &specs->at[i];
	return values;
}

static void restart(struct probe *probe)
{
	parser_free(probe->parser);
	probe->parser = NULL;
}

static void end_probe(struct probe *probe)
{
	restart(probe);
	fields_free(&probe->fields);
	strings_free(&probe->warnings.notes);
	buffer_free(&probe->start);
	probe->is_done = true;
}

void first_values_free(struct first_values *values)
{
	if (!values)
		return;
	for (int i = 0; i < values->count; i++)
		end_probe(&values->probes[i]);
	free(values->probes);
	free(values);
}

static void take_record(void *context, const struct record *record)
{
	struct probe *probe = context;

	/* A tool that lists only active things may rightly print no values. */
	probe->is_done |= record->count > 0 || record->is_whole;
}

static void take_output(struct probe *probe, const struct event *event)
{
	/* Output that has lost its start proves nothing. */
	probe->is_done =
		probe->samples >= RECORDER_WHOLE_SAMPLES && event->size == RECORDER_TAIL_BYTES;
	if (!probe->parser)
		probe->parser = parser_new(&(struct parser_setup){
			.format = preset_format(probe->spec->preset),
			.argv = &probe->spec->first.tool_argv,
			.fields = &probe->fields,
			.warnings = &probe->warnings,
			.record = take_record,
			.context = probe,
		});
	parser_feed(probe->parser, event->data, event->size);
	if (probe->start.size < QUOTED_BYTES)
		buffer_add(&probe->start, event->data,
			   event->size < QUOTED_BYTES ? event->size : QUOTED_BYTES);
}

static void tell(const struct probe *probe)
{
	const struct preset *preset = probe->spec->preset;
	const char *line =
		probe->warnings.lines > 0 ? probe->warnings.example : buffer_text(&probe->start);
	const char *name = probe->spec->name;
	int length;

	line += strspn(line, " \t\r\n");
	length = (int)strcspn(line, "\r\n");
	if (preset)
		log_line("%s gives no values: the preset %s reads none in lines such as '%.*s'; "
			 "check the command and the preset with lockstep preview",
			 name, preset->name, length, line);
	else
		log_line("%s gives no values: none can be read in lines such as '%.*s'; %s", name,
			 length, line, PRESET_ADVICE);
	log_lines(name, &probe->warnings.notes);
}

static void end_sample(struct probe *probe, const struct event_sample *sample)
{
	const struct preset *preset = probe->spec->preset;
	bool is_failed = sample->role == ROLE_FAILED || sample->role == ROLE_PARTING;

	if (probe->parser && probe->is_poll)
		parser_finish(probe->parser, true);
	else if (probe->parser && sample->role == ROLE_PASSIVE)
		parser_pause(probe->parser);
	else if (probe->parser)
		parser_end_sample(probe->parser);
	if (probe->is_poll)
		restart(probe);
	/*
	 * What a preset's patterns pass over on purpose, such as a benchmark's preamble, is no
	 * fault.
	 */
	if (!is_failed &&
	    (!preset || !preset->definition || probe->warnings.lines > probe->refused))
		probe->empty_samples++;
	if (!probe->is_done && probe->empty_samples == EMPTY_SAMPLES_TOLD) {
		tell(probe);
		probe->is_done = true;
	}
	probe->samples++;
	probe->refused = probe->warnings.lines;
	buffer_resize(&probe->start, 0);
}

void first_values_feed(struct first_values *values, const struct event *event)
{
	struct probe *probe =
		event->collector == NO_COLLECTOR ? NULL : &values->probes[event->collector];

	/* With some of the output unseen, an empty sample proves nothing. */
	for (int i = 0; event->type == EVENT_LOST && i < values->count; i++)
		end_probe(&values->probes[i]);
	if (!probe || probe->is_done)
		return;
	if (event->type == EVENT_COLLECTOR)
		probe->is_poll = event_declares_poll(event);
	else if (event->type == EVENT_LAUNCH)
		restart(probe);
	else if (event->type == EVENT_OUTPUT && event->output.stream == STREAM_SAMPLES)
		take_output(probe, event);
	else if (event->type == EVENT_SAMPLE)
		end_sample(probe, &event->sample);
	if (probe->is_done)
		end_probe(probe);
}
