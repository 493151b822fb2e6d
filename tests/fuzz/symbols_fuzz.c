/* Any text as a perf map, as kallsyms, and as the lines of an event's stacks. */
#include "event/stacks.h"
#include "profile/demangle.h"
#include "profile/symbols.h"

static uint32_t take_name(void *context, const char *text)
{
	(void)context;
	return (uint32_t)strlen(text);
}

static void take_sample(void *context, const struct stack_sample *sample)
{
	(void)context;
	if (sample->depth == 0 || sample->depth > STACK_FRAMES_MAX || sample->time_ns < 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup(size ? (const char *)data : "", size);
	struct symbols map = {0}, kernel = {0};
	AUTO_BUFFER struct buffer packed = {0};
	struct stack_writer writer = {0};
	struct event event;

	symbols_read_perf_map(&map, text);
	ARRAY_EACH (symbol, map) {
		if (symbol > map.at && symbol[-1].end > symbol->begin)
			abort();
		stack_writer_name(&writer, symbol->name, strcspn(symbol->name, "\n"));
	}
	symbols_read_kallsyms(&kernel, text);
	ARRAY_EACH (symbol, kernel)
		if (plain_length(symbol->name) > size ||
		    (symbol > kernel.at && symbol[-1].begin > symbol->begin))
			abort();
	buffer_add_text(&writer.lines, text);
	event = stack_writer_take(&writer, &packed);
	stacks_read(&event, &(struct stack_reader){NULL, take_name, take_sample});
	stack_writer_free(&writer);
	FREE_ALL(map.at, kernel.at);
	return 0;
}
