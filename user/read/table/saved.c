#include "read/table/saved.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/shell.h"
#include "base/text.h"
#include "parse/words.h"
#include "preset/preset.h"
#include "read/table/columns.h"

#define CHUNK_BYTES (64 << 10)
#define RESULTS_MAX 1000

struct saved {
	const struct preset *preset; /* NULL for the generic format */
	const struct join_handlers *handlers;
	struct table_handlers own;
	struct table_collector collector;
	struct columns columns;
	size_t column_count;
	struct cells cells;
	int64_t nominal_ns;
	int64_t rows;
	int64_t since_boot;
	struct stamp first;
	struct stamp last;
	struct strings results; /* as sentences */
	int result;
};

static int64_t between(struct stamp from, struct stamp to)
{
	return from.base != STAMP_NONE && from.base == to.base && to.ns >= from.ns ? to.ns - from.ns
										   : NO_DURATION;
}

static void put_row(struct saved *saved, const struct record *record, int64_t window_ns)
{
	const struct stamp stamp = record->stamp;
	struct table_sample sample = {
		.collector = &saved->collector,
		.window_ns = window_ns,
		.reading.span_ns = NO_DURATION,
		.is_whole = record->is_whole,
		.cells = saved->cells.at,
		.cell_count = saved->cells.count,
	};
	struct table_row row = {
		.host = "",
		.barrier = saved->rows++,
		.at_ns = stamp.base >= STAMP_LOCAL ? stamp_wall_ns(stamp) : NO_TIME,
		.elapsed_ns = between(saved->first, stamp),
		.skew_ns = NO_DURATION,
		.phase = "",
		.marks = "",
		.samples = &sample,
		.sample_count = 1,
		.cells = sample.cells,
		.cell_count = sample.cell_count,
	};

	if (saved->first.base == STAMP_NONE && saved->nominal_ns > 0 &&
	    __builtin_mul_overflow(row.barrier, saved->nominal_ns, &row.elapsed_ns))
		row.elapsed_ns = NO_DURATION;
	columns_announce(&saved->cells, &saved->own, &saved->column_count);
	saved->result = saved->handlers->row(
		saved->handlers->context,
		&(struct join_row){row.barrier, row.at_ns, row.elapsed_ns, NO_DURATION, "", "",
				   (const struct table_row *[]){&row}, (const char *[]){""}, 1});
}

static void take_record(void *context, const struct record *record)
{
	struct saved *saved = context;
	int64_t window_ns =
		record->window_ns > 0 ? record->window_ns : between(saved->last, record->stamp);

	saved->last = record->stamp;
	saved->since_boot += record->since_boot;
	if (record->since_boot || saved->result != 0)
		return;
	if (saved->first.base == STAMP_NONE)
		saved->first = record->stamp;
	saved->cells.count = 0;
	columns_take(&saved->columns, record, &saved->cells);
	if (record->is_whole)
		columns_fill_hidden(&saved->columns, saved->columns.serial, &saved->cells);
	if (window_ns > 0)
		columns_take_window(&saved->columns, window_ns, &saved->cells);
	put_row(saved, record, window_ns);
}

static void take_result(void *context, const struct field *field, double value)
{
	struct saved *saved = context;

	if (saved->results.count < RESULTS_MAX)
		strings_adopt(&saved->results,
			      xasprintf("result: %s%s%s = %.15g%s%s", field->instance,
					*field->instance ? "." : "", field->name, value,
					*field->unit ? " " : "", field->unit));
}

static int refuse_name(const char *name)
{
	struct nearest search = {.word = name};

	for (size_t i = 0; preset_at(i); i++) {
		if (*name && strcmp(preset_at(i)->program ?: "", name) == 0)
			return log_fail(-EINVAL, "--as: the preset for %s is called %s", name,
					preset_at(i)->name);
		text_offer_nearest(&search, preset_at(i)->name);
	}
	if (search.best)
		return log_fail(-EINVAL, "--as: no preset is called '%s'; did you mean %s?", name,
				search.best);
	return log_fail(-EINVAL,
			"--as: no preset reads '%s'; see lockstep presets, or use --as generic",
			name);
}

/* Fills in the preset, the command line and its locale. `words` keeps the locale's text. */
static int read_as(const char *as, struct strings *words, struct strings *argv,
		   struct parser_setup *setup, struct saved *saved)
{
	struct command_match match = {0};

	saved->preset = preset_find(as);
	if (saved->preset || strcmp(as, "generic") == 0)
		return 0;
	if (shell_split(as, words) < 0)
		return log_fail(-EINVAL, "--as: a quote is not closed in %s", as);
	if (words->count < 2)
		return refuse_name(as);
	for (size_t i = 0; i < words->count && shell_is_assignment(words->items[i]); i++) {
		const char *word = words->items[i];

		if (text_starts_with(word, "LC_ALL=") || text_starts_with(word, "LC_NUMERIC=") ||
		    (text_starts_with(word, "LANG=") && !setup->locale))
			setup->locale = strchr(word, '=') + 1;
	}
	if (strcmp(words->items[words->count - 1], "generic") == 0)
		return 0;
	saved->preset = preset_recognise_line(as, argv, &match);
	saved->nominal_ns = match.nominal_ns;
	return saved->preset ? 0 : refuse_name(as);
}

/* Windows saves redirected output as UTF-16. Leaves a character that is cut for the next call. */
static void feed_converted(struct parser *parser, iconv_t converter, struct buffer *input)
{
	char *from = input->data;
	size_t left = input->size;
	int error = E2BIG;

	while (left >= 2 && error != EINVAL) {
		char text[4096], *to = text;
		size_t room = sizeof(text);

		error = iconv(converter, &from, &left, &to, &room) == (size_t)-1 ? errno : 0;
		parser_feed(parser, text, sizeof(text) - room);
		if (error == EILSEQ) {
			parser_feed(parser, "?", 1);
			from += 2;
			left -= 2;
		}
	}
	buffer_consume(input, input->size - left);
}

static int feed_file(struct saved *saved, struct parser *parser, int fd, const char *name)
{
	AUTO_BUFFER struct buffer input = {0};
	iconv_t converter = (iconv_t)-1;
	bool is_start = true;
	ssize_t got = 0;

	while (saved->result == 0 &&
	       (got = read(fd, buffer_reserve(&input, CHUNK_BYTES), CHUNK_BYTES)) > 0) {
		buffer_resize(&input, input.size + (size_t)got);
		if (is_start && text_starts_with(input.data, "\x1f\x8b"))
			return log_fail(
				-ENODATA,
				"%s is compressed; pipe it through zcat, and give - as the file",
				name);
		if (is_start && (text_starts_with(input.data, "\xff\xfe") ||
				 text_starts_with(input.data, "\xfe\xff"))) {
			/* These two are built into glibc, so a static program has them too. */
			converter = iconv_open("UTF-8", *input.data == '\xff' ? "UNICODELITTLE"
									      : "UNICODEBIG");
			if (converter == (iconv_t)-1)
				return log_fail(-ENODATA, "%s is in UTF-16; convert it to UTF-8",
						name);
		}
		is_start = false;
		if (converter != (iconv_t)-1) {
			feed_converted(parser, converter, &input);
		} else {
			parser_feed(parser, input.data, input.size);
			buffer_resize(&input, 0);
		}
		columns_sweep(&saved->columns, &saved->own, NEVER);
	}
	if (got < 0)
		saved->result = log_fail(-errno, "can't read %s: %s", name, strerror(errno));
	if (converter != (iconv_t)-1)
		iconv_close(converter);
	if (saved->result == 0)
		parser_finish(parser, false);
	return saved->result;
}

int saved_read(const char *as, int fd, const char *name, const struct join_handlers *handlers,
	       bool raw, struct strings *warnings)
{
	AUTO_STRINGS struct strings words = {0}, argv = {0};
	struct warnings found = {0};
	struct saved saved = {
		.handlers = handlers,
		.own = {.context = handlers->context, .forget = handlers->forget},
		.columns.collector = &saved.collector,
	};
	struct parser_setup setup = {
		.argv = &argv,
		.is_saved = true,
		.raw = raw,
		.fields = &saved.columns.fields,
		.warnings = &found,
		.record = take_record,
		.result = take_result,
		.context = &saved,
	};
	struct parser *parser;
	int result = read_as(as, &words, &argv, &setup, &saved);

	if (result < 0)
		return result;
	saved.collector = (struct table_collector){
		.name = saved.preset ? saved.preset->name : "generic",
		.preset = saved.preset ? saved.preset->name : NULL,
		.command = as,
		.every = 1,
	};
	setup.format = preset_format(saved.preset);
	parser = parser_new(&setup);
	result = feed_file(&saved, parser, fd, name);
	columns_tell_warnings(&found, name, warnings);
	if (!saved.preset && (found.lines > 0 || saved.rows == 0))
		strings_adopt(warnings, xasprintf("%s: %s", name, PRESET_ADVICE));
	strings_extend(warnings, &saved.results);
	strings_free(&saved.results);
	if (saved.since_boot > 0 && argv.count == 0 && saved.preset &&
	    word_in(saved.preset->name, " vmstat iostat "))
		strings_adopt(
			warnings,
			xasprintf("%s: the first record is dropped, as averages since boot; if it "
				  "was made with -y, use --as '%s -y'",
				  name, saved.preset->name));
	if (result == 0 && saved.rows == 0)
		result = log_fail(-ENODATA, "%s has no record that reads as %s output%s", name,
				  saved.collector.name,
				  saved.since_boot ? ", but for averages since boot" : "");
	parser_free(parser);
	columns_free(&saved.columns);
	strings_free(&found.notes);
	free(saved.cells.at);
	return result;
}
