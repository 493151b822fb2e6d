/*
 * The trace reader, with the summary and the table. An input that starts like a packet is read as a
 * trace file. Any other is taken for the events of one packet, and is given a header and a
 * checksum.
 */
#include <assert.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "read/source/source.h"
#include "read/table/writer.h"
#include "trace/packet.h"
#include "trace/summary.h"

#define HEADER_BYTES 52

static char run[] = "/tmp/trace-fuzz-XXXXXX";
static int directory = -1;
static int stream = -1;

static void remove_run(void)
{
	unlinkat(directory, TRACE_STREAM, 0);
	unlinkat(directory, "trace", AT_REMOVEDIR);
	rmdir(run);
}

static void create_run(void)
{
	directory = mkdtemp(run) ? open(run, O_DIRECTORY) : -1;
	mkdirat(directory, "trace", 0700);
	stream = openat(directory, TRACE_STREAM, O_CREAT | O_RDWR | O_APPEND, 0600);
	assert(stream >= 0);
	atexit(remove_run);
}

static void write_trace(const char *data, size_t size)
{
	struct packet packet = {0};

	if (ftruncate(stream, 0) < 0)
		abort();
	if (size <= HEADER_BYTES || *data == '\xc1') {
		file_write_all(stream, data, size);
		return;
	}
	packet_add(&packet, &(struct event){.type = EVENT_STATUS, .collector = NO_COLLECTOR});
	buffer_add(&packet.bytes, data + HEADER_BYTES, size - HEADER_BYTES);
	packet_write(&packet, stream, 0, 0);
	buffer_free(&packet.bytes);
}

static void summarize(void)
{
	struct summary *summary = summary_new();
	struct source *source = NULL;
	struct event event;

	if (source_open(run, &source) == 0)
		while (source_read(source, &event) == SOURCE_EVENT)
			summary_add(summary, &event);
	source_close(source);
	json_decref(summary_json(summary));
	summary_free(summary);
}

static void tabulate(size_t choice)
{
	AUTO_STRINGS struct strings names = {0}, warnings = {0};
	struct writer_options options = {
		.is_long = choice & 1, .is_json = choice & 2, .columns = &(struct strings){0}};
	AUTO_FCLOSE FILE *out = fopen("/dev/null", "w");
	struct writer *writer = writer_new(&options, out);
	struct join_handlers handlers = writer_handlers(writer);
	struct join *join;

	strings_add(&names, run);
	if (choice % 7 == 0)
		strings_add(&names, run);
	join = join_new(&names, &handlers, false);
	join_read(join, &(struct source_options){0}, NULL);
	join_warnings(join, &warnings);
	join_free(join);
	writer_finish(writer);
	writer_free(writer);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	if (stream < 0)
		create_run();
	write_trace(data, size);
	if (size % 3 == 0)
		summarize();
	else
		tabulate(size);
	return 0;
}
