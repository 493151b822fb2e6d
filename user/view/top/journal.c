#include "view/top/journal.h"

#include "base/memory.h"
#include "event/codec.h"
#include "read/index/block_store.h"

#define PAGE_BYTES (64 << 10)
#define TRACE_PAGE_BYTES (256 << 10)

struct journal {
	const char *where;
	struct block_store *store; /* each page's encoded events, or else its offset in the trace */
	struct buffer page;        /* the last, in memory */
	struct moment start;
	struct source_place place; /* of the last page in the trace */
};

static void note_place(struct journal *journal, struct source_place place)
{
	AUTO_BUFFER struct buffer offset = {0};

	buffer_add(&offset, &place.offset, sizeof(place.offset));
	block_store_add(journal->store, (struct moment){place.time_ns, 0}, &offset);
	journal->place = place;
}

struct journal *journal_new(const char *where)
{
	struct journal *journal = xcalloc(1, sizeof(*journal));

	journal->where = where;
	journal->store = block_store_new(-1);
	if (where)
		note_place(journal, (struct source_place){0});
	return journal;
}

void journal_free(struct journal *journal)
{
	block_store_free(journal->store);
	buffer_free(&journal->page);
	free(journal);
}

void journal_add(struct journal *journal, const struct event *event, struct source_place place)
{
	if (journal->where) {
		if (place.offset - journal->place.offset >= TRACE_PAGE_BYTES)
			note_place(journal, place);
		return;
	}
	if (journal->page.size >= PAGE_BYTES) {
		block_store_add(journal->store, journal->start, &journal->page);
		buffer_resize(&journal->page, 0);
	}
	if (journal->page.size == 0)
		journal->start = (struct moment){event->time_ns, 0};
	event_encode(event, &journal->page);
}

void journal_trim(struct journal *journal, int64_t time_ns, size_t bytes)
{
	struct block_store *store = journal->store;

	while (!journal->where && block_store_count(store) > 0 &&
	       (block_store_bytes(store) > bytes ||
		(block_store_count(store) > 1 ? block_store_start(store, 1) : journal->start)
				.time_ns < time_ns))
		block_store_drop_first(store);
}

size_t journal_find(const struct journal *journal, int64_t time_ns)
{
	if (!journal->where && journal->start.time_ns <= time_ns)
		return block_store_count(journal->store);
	return block_store_find(journal->store, (struct when){false, time_ns});
}

static off_t offset_of(const struct journal *journal, size_t page)
{
	AUTO_BUFFER struct buffer offset = {0};

	block_store_read(journal->store, page, &offset);
	return *(const off_t *)offset.data;
}

static void read_trace(const struct journal *journal, size_t page, event_visitor *visit,
		       void *context)
{
	struct source_options options = {.offset = offset_of(journal, page), .is_reread = true};
	bool is_last = page + 1 == block_store_count(journal->store);
	struct source *source;
	struct event event;

	if (!is_last)
		options.end_offset = offset_of(journal, page + 1);
	if (source_open_with(journal->where, &options, &source) < 0)
		return;
	while (source_read(source, &event) == SOURCE_EVENT)
		visit(context, &event);
	source_close(source);
}

void journal_read(const struct journal *journal, size_t page, event_visitor *visit, void *context)
{
	AUTO_BUFFER struct buffer stored_block = {0};
	const struct buffer *bytes = &journal->page;
	struct event event;
	ssize_t used;

	if (journal->where) {
		read_trace(journal, page, visit, context);
		return;
	}
	if (page < block_store_count(journal->store) &&
	    block_store_read(journal->store, page, &stored_block) == 0)
		bytes = &stored_block;
	for (size_t at = 0;
	     (used = event_decode(buffer_text(bytes) + at, bytes->size - at, &event)) > 0;
	     at += (size_t)used)
		visit(context, &event);
}
