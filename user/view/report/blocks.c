#include "view/report/blocks.h"

#include <openssl/evp.h>

#include "base/memory.h"
#include "read/table/cell.h"

#define GZIP_WINDOW_BITS (15 + 16)
/* The default of 6 takes four times as long, and saves only a tenth. */
#define GZIP_LEVEL 4

static void write_block(struct blocks *blocks, const char *id)
{
	z_stream *zip = &blocks->zip;
	size_t room = deflateBound(zip, blocks->text.size) + 32;
	AUTO_FREE unsigned char *packed = xreallocarray(NULL, room, 1);
	AUTO_FREE unsigned char *encoded = xreallocarray(NULL, room / 3 + 2, 4);

	zip->next_in = (unsigned char *)buffer_text(&blocks->text);
	zip->avail_in = (unsigned)blocks->text.size;
	zip->next_out = packed;
	zip->avail_out = (unsigned)room;
	deflate(zip, Z_FINISH);
	EVP_EncodeBlock(encoded, packed, (int)zip->total_out);
	fprintf(blocks->out, "<script type=\"application/gzip\" id=\"%s\">%s</script>\n", id,
		encoded);
	deflateReset(zip);
	buffer_resize(&blocks->text, 0);
}

void blocks_start(struct blocks *blocks, FILE *out)
{
	*blocks = (struct blocks){.out = out};
	if (deflateInit2(&blocks->zip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, 8,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		abort();
}

/* Each number ends in a comma, and a missing one is empty. */
void blocks_add_number(struct blocks *blocks, double value)
{
	cell_add_number(&blocks->text, value);
	buffer_add(&blocks->text, ",", 1);
}

json_t *blocks_end_numbers(struct blocks *blocks)
{
	char id[16];

	snprintf(id, sizeof(id), "b%d", blocks->count++);
	write_block(blocks, id);
	return json_string(id);
}

static int add_text(const char *text, size_t size, void *buffer)
{
	buffer_add(buffer, text, size);
	return 0;
}

void blocks_finish(struct blocks *blocks, const json_t *model)
{
	json_dump_callback(model, add_text, &blocks->text, JSON_COMPACT | JSON_REAL_PRECISION(15));
	write_block(blocks, "model");
	deflateEnd(&blocks->zip);
	buffer_free(&blocks->text);
}
