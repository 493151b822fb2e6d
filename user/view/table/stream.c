#include "view/table/stream.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/number.h"
#include "dataset/dataset.h"
#include "dataset/load.h"
#include "read/index/time_index.h"
#include "read/source/runs.h"
#include "read/table/rates.h"

struct streaming {
	struct dataset_options *options;
	struct writer_options form;
	struct writer *writer;
	bool as_rates;
	struct omissions omissions;
	FILE *out;
};

static int read_runs(struct streaming *stream, const struct strings *names,
		     struct join_handlers handlers)
{
	struct source_options source = stream->options->source;
	AUTO_SEEK_POINT struct seek_point seek = {0};
	struct join *join;
	int result;

	for (size_t i = 0; i < names->count; i++)
		if (saved_check_is_run(names->items[i]) < 0)
			return -ENOTDIR;
	/* The index is valid only for one run's rows without --raw. With --rates, a row needs the
	 * one before it. */
	if (names->count == 1 && !stream->options->raw && !stream->as_rates)
		time_index_find(&seek, names->items[0], stream->form.from, SEEK_ROWS, &source);
	stream->form.skipped_ns = seek.shift_ns;
	handlers.list_servers = source.follow ? NULL : run_list_servers;
	join = join_new(names, &handlers, stream->options->raw);
	if (source.follow)
		source_stop_on_signals();
	result = join_read(join, &source, stream->out);
	join_tell(join, &stream->omissions,
		  stream->form.trial ? stream->form.trial->case_name : NULL);
	join_free(join);
	return result;
}

static int write_trial(struct streaming *stream, const struct strings *names)
{
	struct join_handlers handlers = writer_handlers(stream->writer);
	const char *path = names->count > 0 ? names->items[0] : NULL;
	struct rates *rates = stream->as_rates ? rates_new(&handlers) : NULL;
	struct saved_request request = {&stream->options->saved, path, stream->options->raw,
					.handlers = rates ? rates_handlers(rates) : handlers};
	int result = request.options->as ? saved_read(&request, &stream->omissions)
					 : read_runs(stream, names, request.handlers);

	if (rates)
		rates_tell(rates, &stream->omissions);
	rates_free(rates);
	return result;
}

/* The rows around damage, or before a run broke off, are good. */
static bool has_rows(int result)
{
	return result >= 0 || result == -EBADMSG || result == -EILSEQ || result == -EPIPE ||
	       result == -ENOMSG;
}

static int write_trials(struct streaming *stream, const struct strings *sources)
{
	AUTO_DATASET struct dataset dataset = {0};
	int result;

	stream->options->purpose = FOR_NAMES;
	result = dataset_open(&dataset, sources, stream->options);
	for (size_t i = 0; has_rows(result) && i < dataset.trials.count; i++) {
		const struct trial *trial = dataset.trials.at[i];
		AUTO_STRINGS struct strings names = {0};

		ARRAY_EACH (host, trial->hosts)
			strings_add(&names, (*host)->path);
		stream->form.trial = dataset.has_trials ? trial : NULL;
		result = (int)min64(write_trial(stream, &names), 0) ?: result;
	}
	if (has_rows(result))
		result = writer_finish(stream->writer) < 0 ? -EIO : result;
	return result ?: dataset_has_errors(&dataset) ? -EIO : 0;
}

/* Only runs that are stored can be read twice, first to see which of them overlap. */
static bool may_be_trials(const struct strings *sources, const struct dataset_options *options)
{
	AUTO_SOURCES struct source_cases cases = {0};
	struct stat status;

	for (size_t i = 0; i < sources->count; i++)
		if (options->source.follow || options->saved.as ||
		    stat(sources->items[i], &status) < 0 || !S_ISDIR(status.st_mode))
			return false;
	sources_list(sources, &cases);
	return cases.count > 1 || cases.at[0].is_directory;
}

int stream_write(const struct strings *sources, struct dataset_options *options,
		 enum table_form form, bool as_rates, bool is_json, FILE *out)
{
	struct streaming stream = {
		options,
		{form, is_json, options->earliest, options->latest, .selection = &options->chosen},
		.as_rates = as_rates,
		.out = out};
	int result;

	stream.writer = writer_new(&stream.form, out);
	if (may_be_trials(sources, options)) {
		result = write_trials(&stream, sources);
	} else {
		result = write_trial(&stream, sources);
		if (has_rows(result))
			result = writer_finish(stream.writer) < 0 ? -EIO : result;
	}
	omissions_log(&stream.omissions);
	omissions_free(&stream.omissions);
	writer_free(stream.writer);
	return result;
}
