#include "preset/source.h"

static int scrape(void *state, const struct strings *argv, const struct source_io *io,
		  struct buffer *out, struct buffer *why)
{
	(void)state;
	return io->get(io->context, argv->items[0], out, why);
}

const struct own_source source_scrape = {.uses_http = true, .sample = scrape};
