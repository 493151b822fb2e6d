/*
 * Judges alignment from files of wall-clock instants, one file for each collector: lines that start
 * with `t=NANOSECONDS`, as ticker and witness write them. Prints JSON, in microseconds.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE                                                                              \
	"usage: skew [-k KEY] [-f] [-v] PERIOD_NS FIRST_BARRIER COUNT FILE...\n"           \
	"  -k KEY   read KEY=NANOSECONDS instead of t=\n"                                  \
	"  -f       the collectors run free: pair each one's next sample, and ignore the " \
	"barriers\n"                                                                       \
	"  -v       list every barrier's skew too\n"
/* A barrier with a missing sample has no skew, and must not improve the percentiles by that. */
#define MISSING INT64_MAX

struct tally {
	int64_t period_ns, first, count;
	bool runs_free;
	int64_t *least_ns, *most_ns, *present;
	int64_t *errors_ns;
	size_t error_count;
	int64_t doubled;
};

static void add_file(struct tally *tally, FILE *file, const char *key)
{
	int64_t previous = -1;
	char line[512];

	while (fgets(line, sizeof(line), file)) {
		const char *at = strstr(line, key);
		int64_t time_ns = at && (at == line || at[-1] == ' ')
					  ? strtoll(at + strlen(key), NULL, 10)
					  : 0;
		int64_t row = (time_ns + tally->period_ns / 2) / tally->period_ns - tally->first;
		int64_t error_ns;

		if (tally->runs_free && row >= 0)
			row = previous + 1;
		if (row < 0 || row >= tally->count)
			continue;
		/* After the last barrier, a tool may write once more as it is ended. */
		tally->doubled += row == previous && row < tally->count - 1;
		if (row == previous)
			continue;
		previous = row;
		error_ns = time_ns - (tally->first + row) * tally->period_ns;
		if (tally->present[row] == 0 || error_ns < tally->least_ns[row])
			tally->least_ns[row] = error_ns;
		if (tally->present[row]++ == 0 || error_ns > tally->most_ns[row])
			tally->most_ns[row] = error_ns;
		tally->errors_ns[tally->error_count++] = llabs(error_ns);
	}
}

static int compare(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

static double microseconds(const struct tally *tally, int64_t value_ns)
{
	return (double)(value_ns == MISSING ? tally->period_ns : value_ns) / 1e3;
}

static void print_list(const struct tally *tally, const char *name, const int64_t *values,
		       size_t count)
{
	printf(", \"%s\": [", name);
	for (size_t i = 0; i < count; i++)
		printf("%s%.1f", i ? "," : "", microseconds(tally, values[i]));
	printf("]");
}

static void print_spread(const struct tally *tally, const char *name, int64_t *values, size_t count)
{
	static const size_t percents[] = {50, 90, 99, 100};

	qsort(values, count, sizeof(*values), compare);
	printf(", \"%s\": {", name);
	for (size_t i = 0; i < 4; i++) {
		printf(i < 3 ? "\"p%zu\": " : "\"max\": ", percents[i]);
		printf("%.1f%s", microseconds(tally, values[(count * percents[i] + 99) / 100 - 1]),
		       i < 3 ? ", " : "}");
	}
}

static void print_tally(struct tally *tally, int files, bool verbose)
{
	size_t rows = (size_t)tally->count;
	int64_t complete = 0;

	for (size_t row = 0; row < rows; row++) {
		complete += tally->present[row] == files;
		tally->most_ns[row] = tally->present[row] == files
					      ? tally->most_ns[row] - tally->least_ns[row]
					      : MISSING;
	}
	while (tally->error_count < rows * (size_t)files)
		tally->errors_ns[tally->error_count++] = MISSING;
	printf("{\"barriers\": %zu, \"complete\": %" PRId64 ", \"doubled\": %" PRId64, rows,
	       complete, tally->doubled);
	if (verbose) {
		print_list(tally, "skews", tally->most_ns, rows);
		print_list(tally, "errors", tally->errors_ns, tally->error_count);
	}
	print_spread(tally, "skew", tally->most_ns, rows);
	print_spread(tally, "error", tally->errors_ns, tally->error_count);
	printf("}\n");
}

int main(int argc, char **argv)
{
	struct tally tally = {0};
	char key[32] = "t=";
	bool verbose = false;
	int files;

	for (int letter; (letter = getopt(argc, argv, "k:fv")) != -1;) {
		if (letter == 'k')
			snprintf(key, sizeof(key), "%s=", optarg);
		tally.runs_free |= letter == 'f';
		verbose |= letter == 'v';
	}
	files = argc - optind - 3;
	if (files > 0) {
		tally.period_ns = strtoll(argv[optind], NULL, 10);
		tally.first = strtoll(argv[optind + 1], NULL, 10);
		tally.count = strtoll(argv[optind + 2], NULL, 10);
	}
	if (files < 1 || tally.period_ns < 1 || tally.count < 1) {
		fputs(USAGE, stderr);
		return 2;
	}
	tally.least_ns = calloc((size_t)(tally.count * (3 + files)), sizeof(int64_t));
	if (!tally.least_ns)
		return 1;
	tally.most_ns = tally.least_ns + tally.count;
	tally.present = tally.most_ns + tally.count;
	tally.errors_ns = tally.present + tally.count;
	for (int i = argc - files; i < argc; i++) {
		FILE *file = fopen(argv[i], "re");

		if (!file) {
			perror(argv[i]);
			return 1;
		}
		add_file(&tally, file, key);
		fclose(file);
	}
	print_tally(&tally, files, verbose);
	free(tally.least_ns);
	return 0;
}
