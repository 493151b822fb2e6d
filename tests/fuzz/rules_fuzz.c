/*
 * Any text as rules: it is parsed, run over a short stream, and the resulting history is queried.
 */
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "read/state/history.h"
#include "read/state/model.h"

static void tell_run(struct model *model)
{
	const struct event events[] = {
		{.type = EVENT_RUN,
		 .collector = NO_COLLECTOR,
		 .data = "{\"host\":\"h\"}",
		 .size = 12},
		{.type = EVENT_COLLECTOR, .text = "t", .declared.every = 1},
		{.type = EVENT_PERIOD, .collector = NO_COLLECTOR, .period.period_ns = SECOND},
		{.type = EVENT_MARK,
		 .collector = NO_COLLECTOR,
		 .text = "a/%",
		 .data = "{\"n\":1e308}",
		 .size = 11},
		{.type = EVENT_OUTPUT, .data = "a=1 b=2.5\n", .size = 10},
		{.type = EVENT_SAMPLE, .sample = {.barrier = 1, .measured = true, .bytes = 10}},
		{.type = EVENT_BARRIER,
		 .collector = NO_COLLECTOR,
		 .barrier = {.barrier = 1, .measured = true}},
		{.type = EVENT_MARK,
		 .collector = NO_COLLECTOR,
		 .text = "a/%",
		 .mark.edge = EDGE_END},
		{.type = EVENT_END, .collector = NO_COLLECTOR},
	};

	for (size_t i = 0; i < sizeof(events) / sizeof(*events); i++) {
		struct event event = events[i];

		event.time_ns = event.wall_ns = (int64_t)i * SECOND / 4;
		model_feed(model, &event);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup(size ? (const char *)data : "", size);
	AUTO_STRINGS struct strings warnings = {0};
	AUTO_BUFFER struct buffer why = {0};
	AUTO_RULES struct rules rules = {0};
	const struct attribute *each;
	struct history *history;
	struct model *model;
	struct attributes *last;

	if (rules_parse(&rules, "file", text, &why) < 0) {
		if (strncmp(why.data, "file:", 5) != 0)
			abort();
		return 0;
	}
	history = history_new(block_store_new(-1));
	model = model_new(&rules, history_attributes(history), NULL, NULL);
	tell_run(model);
	model_warnings(model, &warnings);
	last = history_attributes_at(history, WHEN_END);
	for (size_t i = 0; (each = attributes_at(history_attributes(history), i)); i++)
		if (attributes_get(last, each->path).kind != each->value.kind)
			abort();
	attributes_free(last);
	model_free(model);
	history_free(history);
	return 0;
}
