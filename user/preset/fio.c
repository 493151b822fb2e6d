/* fio's status line, which leaves out a rate that is zero, its JSON, and its terse form. */
#include "preset/fio.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "parse/token.h"

/* A report gives the time since fio's start in whole seconds. */
#define SAME_START_MS 1100
/* Two reports are further apart than this. */
#define SAME_REPORT_MS 50

/* Fields of the terse form's version 3. */
enum {
	TERSE_NAME = 2,
	TERSE_READ_KIB = 5,
	TERSE_READ_MS = 8,
	TERSE_WRITTEN_KIB = 46,
	TERSE_WRITE_MS = 49
};

enum {
	READ,
	WRITE,
	TRIM,
	DIRECTIONS
};

static const struct {
	const char *bw, *iops;
	const char *states; /* the letters of jobs that do this */
} directions[DIRECTIONS] = {
	{"read_bw", "read_iops", "RrMm"},
	{"write_bw", "write_iops", "WwMm"},
	{"trim_bw", "trim_iops", "Dd"},
};

/* Under --minimal, each copy that numjobs makes has a line, and all have the same name. */
struct terse_job {
	int copies;             /* 0 until its first report has ended */
	int lines;              /* of the report so far */
	double runtime_ms, kib; /* of that report's first line */
};

struct fio {
	ARRAY(struct terse_job) jobs;
	struct map job_places;
	unsigned active; /* the directions in the last status line, as a set */
	struct json_lines lines;
	json_t *report; /* the last, which gives the results unless its run has another */
	int64_t own_results;
};

static const struct meaning meanings[] = {
	{"*bw", "B/s", KIND_RATE, 0},
	{"*iops", "/s", KIND_RATE, 0},
	{"read|written", "KiB", KIND_TOTAL, 0},
	{"lat|p50|p99", "us", KIND_GAUGE, 0},
	{0},
};

static bool put(struct parser *parser, const char *instance, const char *name, double value)
{
	return parser_put_value(parser, parser_field(parser, instance, name, NULL), value);
}

/* Reads 12.3k, 988KiB/s or 80.6Mbit/s, and returns what follows it; or NULL. */
static const char *read_rate(const char *at, bool is_bw, double *rate)
{
	struct numeral numeral;
	int power;

	if (numeral_read(&(struct numerals){.style = NUMERALS_PLAIN}, at, &numeral) < 0)
		return NULL;
	at = numeral.rest;
	power = (int)max64(numeral_suffix_power((char[]){*at, '\0'}), 0);
	at += power > 0;
	*rate = numeral.digits * pow(*at == 'i' ? 1024 : 1000, power) / numeral.divisor;
	if (!is_bw)
		return at;
	/* Under kb_base=1000, it still counts in KiB, and only calls them kB. */
	if (power > 0 && *at != 'i')
		*rate = *rate / 1000 * 1024;
	at += *at == 'i';
	if (text_starts_with(at, "bit/s"))
		*rate /= 8;
	return text_starts_with(at, "B/s") || text_starts_with(at, "bit/s") ? strchr(at, 's') + 1
									    : NULL;
}

/* Reads [r=1,w=2] up to its last rate, and adds the directions that it names to a set. */
static const char *read_rates(const char *at, bool is_bw, double *rates, unsigned *named)
{
	for (int i = 0; at && i < DIRECTIONS; i++) {
		if (!*at || !strchr("[,", *at) || at[1] != "rwt"[i] || at[2] != '=')
			continue;
		at = read_rate(at + 3, is_bw, &rates[i]);
		*named |= 1U << i;
	}
	return at;
}

/* Jobs: 1 (f=1): [m(1)][33.3%][r=988KiB/s,w=1013KiB/s][r=247,w=253 IOPS][eta 00m:06s] */
static bool read_status(struct parser *parser, const char *line)
{
	struct fio *fio = parser->state;
	const char *states = strstr(line, ": ["), *at = strstr(line, "%][");
	double bw[DIRECTIONS] = {0}, iops[DIRECTIONS] = {0};
	unsigned active = 0;
	bool is_put;

	/* It shows no rates in its first seconds, and a later rate must not stand for that time. */
	if (!states)
		return parser->setup.is_saved || !fio->active ||
		       (put(parser, "", "iops", NAN) && put(parser, "", "bw", NAN));
	at = at && at > states ? read_rates(at + 2, true, bw, &active) : NULL;
	if (at && active) {
		at = *at == ']' ? read_rates(at + 1, false, iops, &active) : NULL;
		at = at && text_starts_with(at, " IOPS]") ? at + strlen(" IOPS]") : NULL;
	}
	if (!at || !text_starts_with(at, "[eta "))
		return false;
	for (int i = 0; i < DIRECTIONS; i++)
		if (strcspn(states, directions[i].states) < strcspn(states, "]"))
			active |= 1U << i;
	/* A job that syncs or ends no longer shows its direction. */
	fio->active = active ?: fio->active;
	is_put = put(parser, "", "iops", iops[READ] + iops[WRITE] + iops[TRIM]) &&
		 put(parser, "", "bw", bw[READ] + bw[WRITE] + bw[TRIM]);
	for (int i = 0; i < DIRECTIONS; i++)
		if (fio->active & 1U << i)
			is_put = is_put && put(parser, "", directions[i].bw, bw[i]) &&
				 put(parser, "", directions[i].iops, iops[i]);
	return is_put;
}

static double number_at(const json_t *object, const char *key)
{
	const json_t *member = json_object_get(object, key);

	return json_is_number(member) ? json_number_value(member) : NAN;
}

static const char *name_of(const json_t *job)
{
	return json_string_value(json_object_get(job, "jobname")) ?: "";
}

/* Under --client, the report has another name for its list. */
static json_t *jobs_of(const json_t *report)
{
	return json_object_get(report, "jobs") ?: json_object_get(report, "client_stats");
}

static void put_result(struct parser *parser, const char *instance, const char *name, double value)
{
	struct field field = {.instance = instance, .name = name};

	field_describe(&field, meaning_find(meanings, name));
	if (isfinite(value)) {
		parser_put_result_value(parser, &field, value);
		((struct fio *)parser->state)->own_results++;
	}
}

static void put_job_results(struct parser *parser, const json_t *job, const char *direction)
{
	const json_t *figures = json_object_get(job, direction);
	/* lat_percentiles=1 moves them from the completion's latency to the whole. */
	const json_t *percentiles =
		json_object_get(json_object_get(figures, "clat_ns"), "percentile")
			?: json_object_get(json_object_get(figures, "lat_ns"), "percentile");
	char instance[FIELD_NAME_MAX];

	if (!(number_at(figures, "iops") > 0))
		return;
	snprintf(instance, sizeof(instance), "%.200s/%s", name_of(job), direction);
	put_result(parser, instance, "iops", number_at(figures, "iops"));
	put_result(parser, instance, "bw", number_at(figures, "bw_bytes"));
	put_result(parser, instance, "lat",
		   number_at(json_object_get(figures, "lat_ns"), "mean") / US);
	put_result(parser, instance, "p50", number_at(percentiles, "50.000000") / US);
	put_result(parser, instance, "p99", number_at(percentiles, "99.000000") / US);
}

static void put_results(struct parser *parser)
{
	static const char *const parts[] = {"read", "write", "trim", "mixed"};
	struct fio *fio = parser->state;
	/* Under --output-format=normal,json the text has given them. */
	const json_t *jobs = parser->results > fio->own_results ? NULL : jobs_of(fio->report), *job;
	size_t index;

	json_array_foreach (jobs, index, job)
		for (size_t i = 0; i < COUNT_OF(parts); i++)
			put_job_results(parser, job, parts[i]);
	json_decref(fio->report);
	fio->report = NULL;
}

/* The copies that numjobs makes of a job share its name, and are added up. */
static bool put_totals(struct parser *parser, const json_t *jobs, const char *direction,
		       const char *name)
{
	json_auto_t *sums = json_object();
	const char *key;
	json_t *each;
	size_t index;

	json_array_foreach (jobs, index, each) {
		double kib = number_at(json_object_get(each, direction), "io_kbytes");

		if (!isnan(kib))
			json_object_set_new(sums, name_of(each),
					    json_real(kib + json_number_value(json_object_get(
								    sums, name_of(each)))));
	}
	json_object_foreach (sums, key, each)
		if (!put(parser, key, name, json_number_value(each)))
			return false;
	return true;
}

static double start_ms(const json_t *report)
{
	return number_at(report, "timestamp_ms") -
	       1000 * number_at(json_array_get(jobs_of(report), 0), "elapsed");
}

/* Under --status-interval a run has many reports, each with its figures so far. */
static bool read_report(struct parser *parser, const char *line)
{
	struct fio *fio = parser->state;
	json_t *report;
	double now_ms;

	if (!json_lines_add(&fio->lines, line))
		return true;
	report = json_loads(fio->lines.text.data, JSON_DECODE_INT_AS_REAL, NULL);
	if (!json_is_array(jobs_of(report))) {
		json_decref(report);
		return false;
	}
	if (!(fabs(start_ms(report) - start_ms(fio->report)) < SAME_START_MS))
		put_results(parser);
	json_decref(fio->report);
	fio->report = report;
	/* Its brackets have closed, so none of it is cut. */
	parser->line_is_open = false;
	now_ms = number_at(report, "timestamp_ms");
	if (now_ms > 0 && now_ms < (double)NEVER / MS)
		parser_stamp(parser, (struct stamp){.base = STAMP_UTC, .ns = (int64_t)now_ms * MS});
	return put_totals(parser, jobs_of(report), "read", "read") &&
	       put_totals(parser, jobs_of(report), "write", "written");
}

/* In a first report, copies have run for as long as each other, or have moved as much. */
static bool is_copy(const struct terse_job *job, double runtime_ms, double kib)
{
	if (job->copies > 0)
		return job->lines < job->copies;
	return fabs(runtime_ms - job->runtime_ms) < SAME_REPORT_MS || (kib == job->kib && kib > 0);
}

static bool read_terse(struct parser *parser, const char *line)
{
	struct fio *fio = parser->state;
	AUTO_FREE char *copy = xstrdup(line);
	char *rest = copy, *name = NULL;
	double at[TERSE_WRITE_MS + 1], runtime_ms, kib;
	struct terse_job *job;
	size_t place;

	for (size_t i = 0; i < COUNT_OF(at); i++) {
		char *cell = strsep(&rest, ";");
		int64_t number;

		if (!rest)
			return false;
		at[i] = units_parse_integer(cell, &number) < 0 ? NAN : (double)number;
		name = i == TERSE_NAME ? cell : name;
	}
	runtime_ms = fmax(at[TERSE_READ_MS], at[TERSE_WRITE_MS]);
	kib = at[TERSE_READ_KIB] + at[TERSE_WRITTEN_KIB];
	if (!isfinite(kib) || strlen(name) >= FIELD_NAME_MAX)
		return false;
	place = map_place(&fio->job_places, name, fio->jobs.count);
	job = ARRAY_REACH(fio->jobs, place);
	if (job->lines > 0 && is_copy(job, runtime_ms, kib)) {
		job->lines++;
		return parser_add_value(parser, name, "read", at[TERSE_READ_KIB]) &&
		       parser_add_value(parser, name, "written", at[TERSE_WRITTEN_KIB]);
	}
	/* A run that begins anew may have another numjobs. */
	*job = (struct terse_job){runtime_ms < job->runtime_ms ? 0 : job->lines, 1, runtime_ms,
				  kib};
	return put(parser, name, "read", at[TERSE_READ_KIB]) &&
	       put(parser, name, "written", at[TERSE_WRITTEN_KIB]);
}

static void drop_open_report(struct parser *parser)
{
	struct fio *fio = parser->state;

	if (fio->lines.depth > 0)
		parser_reject(parser, buffer_text(&fio->lines.text));
	fio->lines.depth = 0;
}

static bool read_line(struct parser *parser, const char *line)
{
	const struct fio *fio = parser->state;

	if (text_starts_with(line, "Jobs: "))
		return read_status(parser, line);
	if (text_starts_with(line, "3;fio-"))
		return read_terse(parser, line);
	return (fio->lines.depth > 0 || *line == '{') && read_report(parser, line);
}

static void take_pause(struct parser *parser, bool is_last)
{
	if (!is_last)
		return;
	drop_open_report(parser);
	put_results(parser);
}

static void stop(struct parser *parser)
{
	struct fio *fio = parser->state;

	json_decref(fio->report);
	buffer_free(&fio->lines.text);
	map_free(&fio->job_places);
	free(fio->jobs.at);
}

const struct format format_fio = {
	.state_size = sizeof(struct fio),
	.meanings = meanings,
	.own_stamps = OWN_STAMPS_UNKNOWN,
	.line = read_line,
	.pause = take_pause,
	.skip = drop_open_report,
	.stop = stop,
};
