#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/remove_tree.h"
#include "base/text.h"
#include "cli/run_config.h"
#include "preset/facts.h"
#include "quantity/cell.h"
#include "read/table/join.h"
#include "run/run.h"

#define SAMPLES 3
#define QUICK_PERIOD_NS (200 * MS)
#define COLUMN_WIDTH_MAX 60

struct seen_column {
	char *path, *unit, *about;
	const char *kind;
	double value; /* the latest */
	int collector;
	size_t order;
};

struct preview {
	ARRAY(struct seen_column *) columns;
	bool has_values[COLLECTORS_MAX];
};

static char *printable(const char *text)
{
	struct buffer out = {0};

	text_add_printable(&out, text, strlen(text));
	return buffer_take(&out);
}

static int take_row(void *context, const struct join_row *joined)
{
	struct preview *preview = context;
	const struct table_row *row = joined->rows[0];

	for (size_t i = 0; i < row->cell_count; i++) {
		struct table_column *column = row->cells[i].column;
		struct seen_column *seen = column->user;

		if (column->own != OWN_COLUMN_NONE)
			continue;
		if (!seen) {
			seen = column->user = xcalloc(1, sizeof(*seen));
			*seen = (struct seen_column){
				printable(column->path),
				printable(column->unit),
				printable(facts_find(column->collector->described_by, FACT_ABOUT,
						     column->instance, column->name)
						  ?: ""),
				column->is_label ? "label" : kind_name(column->kind),
				NAN,
				column->collector->index,
				preview->columns.count};
			ARRAY_ADD(preview->columns, seen);
		}
		if (!isnan(row->cells[i].value)) {
			seen->value = row->cells[i].value;
			preview->has_values[seen->collector] = true;
		}
	}
	return 0;
}

static int by_collector(const void *one, const void *other)
{
	const struct seen_column *a = *(struct seen_column *const *)one,
				 *b = *(struct seen_column *const *)other;

	return a->collector != b->collector ? a->collector - b->collector
	       : a->order < b->order        ? -1
					    : 1;
}

static void print_columns(struct preview *preview)
{
	int64_t width = (int64_t)strlen("COLUMN");

	if (preview->columns.count == 0)
		return;
	qsort(preview->columns.at, preview->columns.count, sizeof(struct seen_column *),
	      by_collector);
	ARRAY_EACH (column, preview->columns)
		width = clamp64((int64_t)strlen((*column)->path), width, COLUMN_WIDTH_MAX);
	printf("%-*s  %-5s  %-8s  %-12s  %s\n", (int)width, "COLUMN", "KIND", "UNIT", "LATEST",
	       "MEANING");
	ARRAY_EACH (column, preview->columns) {
		char value[CELL_NUMBER_MAX + 1] = "-";

		if (!isnan((*column)->value))
			value[cell_write_number(value, (*column)->value)] = '\0';
		printf("%-*s  %-5s  %-8s  %-*s%s%s\n", (int)width, (*column)->path, (*column)->kind,
		       *(*column)->unit ? (*column)->unit : "-", *(*column)->about ? 12 : 0, value,
		       *(*column)->about ? "  " : "", (*column)->about);
	}
}

static int show_run(const char *path, const struct collector_specs *specs)
{
	AUTO_STRINGS struct strings names = {0};
	AUTO_OMISSIONS struct omissions omissions = {0};
	struct preview preview = {0};
	struct join_handlers handlers = {.context = &preview, .row = take_row};
	struct join *join;
	int status;

	strings_add(&names, path);
	join = join_new(&names, &handlers, false);
	status = join_read(join, &(struct source_options){0}, NULL) < 0 ? EXIT_FAILURE
									: EXIT_SUCCESS;
	join_tell(join, &omissions, false);
	join_free(join);
	print_columns(&preview);
	fflush(stdout);
	omissions_log(&omissions);
	for (int i = 0; i < specs->count; i++)
		if (!preview.has_values[i])
			status = log_fail(EXIT_FAILURE, "%s gave no values", specs->at[i].name);
	ARRAY_EACH (column, preview.columns) {
		free((*column)->path);
		free((*column)->unit);
		free((*column)->about);
		free(*column);
	}
	free(preview.columns.at);
	return status;
}

/* A config file is written for the real run, whose length and outlets are not a preview's. */
static void shorten(struct config *config, const struct arguments *arguments)
{
	bool has_length = strings_find(&arguments->names, "count") >= 0 ||
			  strings_find(&arguments->names, "duration") >= 0;

	options_free((option_tables)(const struct option_spec *const[]){stream_options, NULL},
		     config);
	config->stream = (struct stream_config){0};
	config->is_preview = true;
	if (has_length || config->workload.count > 0)
		return;
	config->sync.measure_ns = 0;
	config->sync.measure_count = SAMPLES;
	/* One that is due only now and then must have its turn. */
	ARRAY_EACH (collector, config->collectors)
		config->sync.measure_count =
			max64(config->sync.measure_count, collector->every + 1);
}

/* Whether nothing in the run has a pace of its own. */
static bool can_hurry(const struct config *config, const struct collector_specs *specs)
{
	for (const struct collector_spec *spec = specs->at; spec < specs->at + specs->count; spec++)
		if (spec->source ? !spec->source->is_quick
				 : !spec->kick.target || !spec->first.drive->overrides_interval)
			return false;
	return config->workload.count == 0 && !config->sync.interval_ns;
}

static int run_and_show(struct config *config, struct collector_specs *specs)
{
	AUTO_FREE char *directory =
		xasprintf("%s/lockstep-preview-XXXXXX", file_temporary_directory());
	int status;

	if (!mkdtemp(directory))
		return log_fail(EXIT_FAILURE, "can't make a directory in %s: %s; set TMPDIR",
				file_temporary_directory(), strerror(errno));
	config->stream.output = xasprintf("%s/run", directory);
	status = run_execute(config, specs) == EXIT_RUN_FAILED
			 ? EXIT_FAILURE
			 : show_run(config->stream.output, specs);
	remove_tree(AT_FDCWD, directory);
	return status;
}

static int preview(const struct arguments *arguments)
{
	struct collector_specs specs = {0};
	struct config config;
	int status = EXIT_USAGE;
	bool is_read;

	config_init(&config);
	is_read = run_read_config(arguments, &config) == 0;
	if (is_read)
		shorten(&config, arguments);
	if (is_read && collector_specs_resolve(&specs, &config) == 0) {
		if (can_hurry(&config, &specs))
			config.sync.interval_ns = QUICK_PERIOD_NS;
		if (config.dry_run)
			collector_specs_print(&config, &specs);
		status = config.dry_run ? EXIT_SUCCESS : run_and_show(&config, &specs);
	}
	collector_specs_free(&specs);
	config_free(&config);
	return status;
}

static const struct command command = {
	.name = "preview",
	.order = 15,
	.usage = "[OPTIONS] [COLLECTOR...] [-- WORKLOAD [ARG...]]",
	.summary = "show the columns, kinds and units that a run would give",
	.description = "Makes a run of three rows, lists its columns with their latest values, and "
		       "says which lines were not understood. It takes the options of lockstep "
		       "run, but stores, sends and serves nothing. The exit status is 1 if a "
		       "collector gave no values.",
	.examples = "lockstep preview vmstat 'poll:curl -s localhost:9100/metrics'\n"
		    "lockstep preview --presets queue.ini queue",
	.options = run_options,
	.operands_most = SIZE_MAX,
	.takes_trailing = true,
	.main = preview,
};
COMMAND(command);
