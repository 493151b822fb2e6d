#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"
#include "cli/command.h"
#include "read/index/time_index.h"
#include "read/table/saved.h"
#include "read/table/selection.h"
#include "read/table/writer.h"

struct settings {
	bool is_long;
	bool is_json;
	bool raw;
	char *from;
	char *to;
	struct strings columns;
	char *as;
	struct source_options source;
};

static const struct option_spec specs[] = {
	{.name = "long",
	 .kind = OPTION_SWITCH,
	 .offset = offsetof(struct settings, is_long),
	 .help = "a line for each value, with its unit"},
	{.name = "json",
	 .kind = OPTION_SWITCH,
	 .offset = offsetof(struct settings, is_json),
	 .help = "a JSON object on each line, instead of CSV"},
	{.name = "raw",
	 .kind = OPTION_SWITCH,
	 .offset = offsetof(struct settings, raw),
	 .help = "values as the tools printed them, not rescaled to the real window"},
	{.name = "from",
	 .kind = OPTION_TEXT,
	 .argument = "T",
	 .offset = offsetof(struct settings, from),
	 .help = "the earliest row: a time in ISO 8601, or a duration from the first row"},
	{.name = "to",
	 .kind = OPTION_TEXT,
	 .argument = "T",
	 .offset = offsetof(struct settings, to),
	 .help = "the latest row"},
	{.name = "columns",
	 .kind = OPTION_LIST,
	 .argument = "GLOB",
	 .offset = offsetof(struct settings, columns),
	 .help = "only these columns; repeat it, or part globs with commas"},
	{.name = "as",
	 .kind = OPTION_TEXT,
	 .argument = "PRESET",
	 .offset = offsetof(struct settings, as),
	 .help = "read a log saved without lockstep: a preset, generic, or the log's command line"},
	{.name = "follow",
	 .letter = 'f',
	 .kind = OPTION_SWITCH,
	 .offset = offsetof(struct settings, source.follow),
	 .help = "go on with a live run's rows until it ends"},
	{.name = "key",
	 .kind = OPTION_TEXT,
	 .argument = "FILE",
	 .offset = offsetof(struct settings, source.key),
	 .help = "the key of a tcp:// source"},
	{0},
};

static const struct option_spec *const tables[] = {specs, NULL};

static int read_options(const struct settings *settings, struct strings *globs,
			struct writer_options *options)
{
	*options = (struct writer_options){.is_long = settings->is_long,
					   .is_json = settings->is_json,
					   .is_following = settings->source.follow,
					   .columns = globs};
	selection_split_globs(&settings->columns, globs);
	return selection_read_range(settings->from, settings->to, &options->from, &options->to);
}

static int read_saved(const struct settings *settings, const char *path,
		      const struct join_handlers *handlers, struct strings *warnings)
{
	bool is_input = strcmp(path, "-") == 0;
	AUTO_CLOSE int fd = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return log_fail(-errno, "can't open %s: %s", path, strerror(errno));
	return saved_read(settings->as, fd, is_input ? "standard input" : path, handlers,
			  settings->raw, warnings);
}

static int read_runs(const struct settings *settings, const struct strings *names,
		     struct writer_options *options, const struct join_handlers *handlers,
		     struct strings *warnings)
{
	struct source_options source = settings->source;
	AUTO_SEEK struct seek seek = {0};
	struct stat status;
	struct join *join;
	int result;

	for (size_t i = 0; i < names->count; i++)
		if (stat(names->items[i], &status) == 0 && S_ISREG(status.st_mode))
			return log_fail(
				-ENOTDIR,
				"%s is a file, not a run; for a tool's log, add --as PRESET",
				names->items[i]);
	/* The index vouches only for the rows of one run, as they are without --raw. */
	if (names->count == 1 && !settings->raw)
		seek_find(&seek, names->items[0], options->from, SEEK_ROWS, &source);
	options->skipped_ns = seek.shift_ns;
	join = join_new(names, handlers, settings->raw);
	if (settings->source.follow)
		source_stop_on_signals();
	result = join_read_with(join, &source, stdout);

	join_warnings(join, warnings);
	join_free(join);
	return result;
}

static int write_table(const struct settings *settings, const struct strings *operands)
{
	static char output_buffer[1 << 16];
	AUTO_STRINGS struct strings globs = {0}, warnings = {0};
	struct writer_options options;
	struct join_handlers handlers;
	struct writer *writer;
	int result;

	if (read_options(settings, &globs, &options) < 0)
		return EXIT_USAGE;
	if (settings->as && operands->count > 1) {
		log_line("--as reads one file: logs saved without lockstep have no barriers to "
			 "join by");
		return EXIT_USAGE;
	}
	if (settings->as && settings->source.follow) {
		log_line("--follow is for runs; to follow a tool, give it to lockstep run");
		return EXIT_USAGE;
	}
	setvbuf(stdout, output_buffer, _IOFBF, sizeof(output_buffer));
	writer = writer_new(&options, stdout);
	handlers = writer_handlers(writer);
	result = settings->as ? read_saved(settings, operands->items[0], &handlers, &warnings)
			      : read_runs(settings, operands, &options, &handlers, &warnings);
	/* The rows before the damage, or before a run broke off, are good. */
	if (result >= 0 || result == -EBADMSG || result == -EPIPE)
		result = writer_finish(writer) < 0 ? -EIO : result;
	for (size_t i = 0; i < warnings.count; i++)
		log_line("%s", warnings.items[i]);
	writer_free(writer);
	if (result == -EINVAL && settings->as)
		return EXIT_USAGE;
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int table(const struct arguments *arguments)
{
	struct settings settings = {0};
	int status = EXIT_USAGE;

	options_init(tables, &settings);
	if (arguments_apply(arguments, &settings) == 0)
		status = write_table(&settings, &arguments->operands);
	options_free(tables, &settings);
	return status;
}

static const struct command command = {
	.name = "table",
	.order = 50,
	.usage = "SOURCE... [OPTIONS]\n--as PRESET FILE [OPTIONS]",
	.summary = "write one table of all the collectors' numbers",
	.description =
		"Writes CSV with a row for each barrier of the measured part. Several runs are "
		"joined by barrier. A missing value is empty, and whatever was left out is "
		"counted on standard error.",
	.examples = "lockstep table build1 > build1.csv\n"
		    "lockstep table build1 --columns 'vmstat.cs,iostat.*.%util' --from 10s\n"
		    "lockstep table --as 'vmstat -S M 1' vmstat.log",
	.options = tables,
	.operands_least = 1,
	.operands_most = 1024,
	.main = table,
};
COMMAND(command);
