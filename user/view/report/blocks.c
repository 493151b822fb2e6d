#include "view/report/blocks.h"

#include <libdeflate.h>
#include <openssl/evp.h>

#include "base/memory.h"
#include "quantity/cell.h"

/* The default of 6 takes twice as long, and saves only a twentieth. */
#define GZIP_LEVEL 2

/* Each number ends in a comma, and a missing one is empty. */
void blocks_add_number(struct blocks *blocks, double value)
{
	char text[CELL_NUMBER_MAX + 1];
	size_t size = cell_write_number(text, value);

	text[size] = ',';
	buffer_add(&blocks->text, text, size + 1);
}

static int add_text(const char *text, size_t size, void *buffer)
{
	buffer_add(buffer, text, size);
	return 0;
}

void blocks_add_json(struct blocks *blocks, json_t *json)
{
	json_dump_callback(json, add_text, &blocks->text, JSON_COMPACT | JSON_REAL_PRECISION(15));
	json_decref(json);
}

json_t *blocks_end(struct blocks *blocks, const char *kind, size_t number)
{
	size_t room = libdeflate_gzip_compress_bound(NULL, blocks->text.size);
	AUTO_FREE unsigned char *packed = xreallocarray(NULL, room, 1), *encoded = NULL;
	json_t *id = json_sprintf("%s%.0zu", kind, number);

	blocks->zip = blocks->zip ?: libdeflate_alloc_compressor(GZIP_LEVEL);
	if (!blocks->zip)
		abort();
	room = libdeflate_gzip_compress(blocks->zip, buffer_text(&blocks->text), blocks->text.size,
					packed, room);
	encoded = xreallocarray(NULL, room / 3 + 2, 4);
	EVP_EncodeBlock(encoded, packed, (int)room);
	fprintf(blocks->out, "<script type=\"application/gzip\" id=\"%s\">%s</script>\n",
		json_string_value(id), encoded);
	buffer_resize(&blocks->text, 0);
	return id;
}

json_t *blocks_end_next(struct blocks *blocks)
{
	return blocks_end(blocks, "block", ++blocks->count);
}

void blocks_free(struct blocks *blocks)
{
	libdeflate_free_compressor(blocks->zip);
	buffer_free(&blocks->text);
}
