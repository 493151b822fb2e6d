#include <math.h>
#include <signal.h>
#include <string.h>

#include "preset/preset.h"
#include "preset/sysstat.h"

#define VALUED " f g j o "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "iostat -x");
	strings_extend(argv, args);
	argv_add_fewer_seconds(argv, interval_ns);
}

static bool recognise(const struct strings *argv, struct command_match *match)
{
	argv_find_interval(argv, VALUED, match);
	return true;
}

static void start(struct parser *parser)
{
	struct sysstat *sysstat = parser->state;

	/* Without -z, a device that has no row is not there, and so has no I/O either. */
	sysstat->hides_zeros = true;
	sysstat->since_boot = !argv_find(parser->setup.argv, VALUED, " y ");
	parser->next_is_since_boot = sysstat->since_boot;
}

/* A report that covers less time than this can't be the one since boot. */
#define SHORT_WINDOW_S 5
#define TICKS_A_SECOND 100
/* The CPUs' ticks in a second may be this share more or fewer than TICKS_A_SECOND each. */
#define TICKS_SLACK 0.03
/* The highest chance that is accepted of taking averages since boot for a sample. */
#define CHANCE_MOST 0.001

/* kB_read divided by kB_read/s is the time that a report covers. */
static bool has_short_window(const struct record *record)
{
	for (size_t i = 0; i < record->count; i++) {
		const struct field_value *amount = &record->values[i];

		for (size_t j = i; amount->field->kind == KIND_COUNT && j-- > 0 && i - j < 6;) {
			const struct field_value *rate = &record->values[j];
			size_t length = strlen(amount->field->name);

			if (amount->value > 0 && rate->value > 0 &&
			    strncmp(rate->field->name, amount->field->name, length) == 0 &&
			    strcmp(rate->field->name + length, "/s") == 0)
				return amount->value / rate->value < SHORT_WINDOW_S;
		}
	}
	return false;
}

/*
 * Checks that each CPU percentage is a whole number of ticks out of `ticks`. Returns how many are
 * above zero; or 0 if one does not fit, or all are whole percents, which prove nothing.
 */
static int fit_ticks(const struct record *record, double ticks)
{
	int shares = 0;
	bool is_round = true;

	for (size_t i = 0; i < record->count && !*record->values[i].field->instance; i++) {
		double value = record->values[i].value;

		if (!(fabs(round(value * ticks / 100) * 100 / ticks - value) < 0.0051))
			return 0;
		shares += value > 0;
		is_round &= value == round(value);
	}
	return is_round ? 0 : shares;
}

/*
 * Whether the CPU's percentages are of one second. Two CPUs have about 200 ticks in a second, so
 * each percentage is a multiple of about 0.5, as averages since boot seldom are.
 */
static bool has_few_ticks(const struct record *record, int64_t cpus)
{
	double expected = (double)cpus * TICKS_A_SECOND;
	int64_t slack = llround(expected * TICKS_SLACK);

	for (int64_t off = -slack; cpus > 0 && expected < 1e4 && off <= slack; off++) {
		int shares = fit_ticks(record, expected + (double)off);

		/* The last share follows from the others, and each is printed in 10,000 steps. */
		if (shares > 1 &&
		    (double)(2 * slack + 1) * pow(expected / 1e4, shares - 1) < CHANCE_MOST)
			return true;
	}
	return false;
}

/* From 12.7.7 on, only its numbers show that -y left the report since boot out. */
static void keep_short_report(struct parser *parser)
{
	const struct sysstat *sysstat = parser->state;
	struct record *record = &parser->record;

	if (!record->since_boot || !parser->setup.is_saved || parser->setup.argv->count > 0 ||
	    (!has_short_window(record) && !has_few_ticks(record, sysstat->cpus)))
		return;
	record->since_boot = false;
	parser_note(parser, "its first report covers only a few seconds, as under iostat -y, so it "
			    "is kept");
}

static void end_record(struct parser *parser)
{
	struct sysstat *sysstat = parser->state;

	keep_short_report(parser);
	if (parser->records == 0)
		sysstat->rerun.has_no_header = parser->record.since_boot && parser->setup.is_saved;
	if (sysstat->banners > 0 || !sysstat->rerun.has_no_header)
		return;
	rerun_end_record(parser, &sysstat->rerun);
	/* The second report is the first run's in any case. */
	if (parser->records > 1)
		parser_note(
			parser,
			"it lacks iostat's line that begins with Linux, so if runs were appended, "
			"their averages since boot are dropped only where they are like the first");
}

#define DISKS (COUNTER_DISK | COUNTER_DISKSTATS)

/* Busy time and the queue's length are amounts per second too: milliseconds of them. */
static const struct origin origins[] = {
	{" *", COUNTER_STAT, 0},
	{"*/s|* tps|* %util|* util|* aqu-sz|* avgqu-sz", DISKS, TRAIT_BY_UPTIME},
	{NULL, DISKS, 0},
};

static const struct format format = {
	SYSSTAT_FORMAT,
	.origins = origins,
	.start = start,
	.end = end_record,
};

const struct preset preset_iostat = {
	.name = "iostat",
	.program = "iostat",
	.package = "sysstat",
	.summary = "throughput, latency and utilization of each disk",
	.version_flag = "-V",
	.kick_signal = SIGALRM,
	.pacing = PACING_ALARM,
	.copies = COUNTER_STAT | COUNTER_UPTIME | COUNTER_DISKSTATS | COUNTER_DISK,
	.command = command,
	.recognise = recognise,
	.format = &format,
};
