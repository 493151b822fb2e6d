#include "control/rhythm/rhythm.h"

#include "base/clock.h"
#include "base/number.h"
#include "control/rhythm/sort.h"

/* Writes closer than this are one burst: sysstat writes each field by itself. */
#define FIRST_MERGE_NS (500 * US)
/* What a tool adds to the interval that it was given. top adds the most, 0.6%. */
#define NOMINAL_SLACK_NS(nominal_ns) ((nominal_ns) / 64)
/* The jitter of a tool that only sleeps and reads: 0.3% of its cycle, and a wake's delay. */
#define STEADY_SPREAD_NS(cycle_ns) ((cycle_ns) / 333 + 200 * US)
/*
 * How many cycles to ignore at each extreme. A stall makes one long cycle, and on a fixed schedule
 * a short one too.
 */
#define OUTLIERS(cycles) ((cycles) >= 5 ? 1 + (cycles) / 16 : 0)
/* An uneven collector's longest cycle is a stall if it passes the others by this many times their
 * range. */
#define STALL_RANGES 2
/*
 * The silence that ends a sample: well beyond any pause seen inside one, and an eighth of a long
 * rest, which leaves most of the rest for the hold.
 */
#define GAP_NS(pause_ns, rest_ns) max64(4 * (pause_ns) + 3 * MS, min64((rest_ns) / 8, 250 * MS))
/*
 * How much longer a rest must be than every pause inside a sample. If the rests are regular, a
 * small difference is enough.
 */
#define STEADY_REST_PERCENT 104
#define UNSTEADY_REST_PERCENT 130
/* A cycle that is nearly twice another is two cycles. */
#define LONGEST_CYCLE_PERCENT 190
/*
 * Output before the first whole cycle counts as start-up only if it lasts at most this many cycles.
 */
#define LEAD_IN_CYCLES 3
/* A sample is brief if its pauses are this many times shorter than its rests. */
#define BRIEF_FACTOR 20
/* If no silences stand out, a rest is any that is at least this share of the second longest. */
#define SHAPELESS_REST_NS(silence_ns) ((silence_ns) / 8)
/* How many cycles must be seen to be certain. A less regular collector needs more. */
#define BRIEF_CYCLES 2
#define SETTLED_CYCLES 4
#define UNSTEADY_CYCLES 8
#define SHAPELESS_CYCLES 12

/* One way to read the log: every silence of at least some length separates two samples. */
struct candidate {
	struct rhythm rhythm;
	int64_t lead_in_ns; /* before the first whole cycle: start-up output, which is ignored */
	int64_t trailing_ns;
};

static int64_t silence_before(const struct rhythm_log *log, int burst)
{
	return log->bursts[burst].first_ns - log->bursts[burst - 1].last_ns;
}

static void coarsen(struct rhythm_log *log)
{
	int kept = 1;

	log->merge_ns *= 2;
	for (int i = 1; i < log->count; i++) {
		if (log->bursts[i].first_ns - log->bursts[kept - 1].last_ns < log->merge_ns)
			log->bursts[kept - 1].last_ns = log->bursts[i].last_ns;
		else
			log->bursts[kept++] = log->bursts[i];
	}
	log->count = kept;
}

bool rhythm_log_add(struct rhythm_log *log, int64_t time_ns)
{
	log->merge_ns = max64(log->merge_ns, FIRST_MERGE_NS);
	while (log->count == RHYTHM_BURSTS)
		coarsen(log);
	if (log->count > 0 && time_ns - log->bursts[log->count - 1].last_ns < log->merge_ns) {
		struct burst *burst = &log->bursts[log->count - 1];

		burst->last_ns = max64(burst->last_ns, time_ns);
		return false;
	}
	log->bursts[log->count++] = (struct burst){time_ns, time_ns};
	return true;
}

int64_t rhythm_log_longest_silence_ns(const struct rhythm_log *log)
{
	int64_t longest_ns = 0;

	for (int i = 1; i < log->count; i++)
		longest_ns = max64(longest_ns, silence_before(log, i));
	return longest_ns;
}

bool rhythm_is_nominal(int64_t cycle_ns, int64_t nominal_ns)
{
	return nominal_ns > 0 && abs64(cycle_ns - nominal_ns) <= NOMINAL_SLACK_NS(nominal_ns);
}

int64_t rhythm_steady_spread_ns(int64_t cycle_ns)
{
	return STEADY_SPREAD_NS(cycle_ns);
}

bool rhythm_is_stall(int64_t cycle_ns, int64_t shortest_ns, int64_t longest_ns)
{
	return cycle_ns - longest_ns > STALL_RANGES * (longest_ns - shortest_ns);
}

static int64_t gap_ns(int64_t pause_ns, int64_t rest_ns)
{
	return min64((pause_ns + rest_ns) / 2, GAP_NS(pause_ns, rest_ns));
}

struct rhythm rhythm_of(int64_t cycle_ns, int64_t rest_ns, int64_t pause_ns)
{
	pause_ns = max64(pause_ns, FIRST_MERGE_NS);
	return (struct rhythm){
		.cycle_ns = cycle_ns,
		.shortest_ns = cycle_ns,
		.longest_ns = cycle_ns,
		.rest_ns = rest_ns,
		.shortest_rest_ns = rest_ns,
		.pause_ns = pause_ns,
		.gap_ns = gap_ns(pause_ns, rest_ns),
		.cycles = 1,
		.steady = true,
	};
}

static void judge_cycles(const int64_t *sorted, int count, struct rhythm *rhythm)
{
	int64_t allowed_ns = rhythm_steady_spread_ns(sorted[(count - 1) / 2]);
	int outliers = OUTLIERS(count);

	rhythm->cycle_ns = sorted[(count - 1) / 2];
	rhythm->steady = sorted[count - 1 - outliers] - sorted[outliers] <= allowed_ns;
	if (!rhythm->steady)
		outliers = 0;
	rhythm->shortest_ns = sorted[outliers];
	rhythm->longest_ns = sorted[count - 1 - outliers];
	if (!rhythm->steady && OUTLIERS(count) > 0 &&
	    rhythm_is_stall(rhythm->longest_ns, sorted[0], sorted[count - 2]))
		rhythm->longest_ns = sorted[count - 2];
}

static bool agree(const int64_t *cycles)
{
	for (int i = 1; i < SETTLED_CYCLES; i++)
		if (abs64(cycles[i] - cycles[0]) > rhythm_steady_spread_ns(cycles[0]) / 2)
			return false;
	return true;
}

static bool read_log(const struct rhythm_log *log, int64_t least_rest_ns, struct candidate *out)
{
	int64_t cycles[RHYTHM_BURSTS], rests[RHYTHM_BURSTS];
	struct rhythm *rhythm = &out->rhythm;
	int previous = 0;
	int count = 0;
	int skipped;

	*out = (struct candidate){0};
	for (int i = 1; i < log->count; i++) {
		int64_t silence_ns = silence_before(log, i);

		if (silence_ns < least_rest_ns) {
			if (previous > 0)
				rhythm->pause_ns = max64(rhythm->pause_ns, silence_ns);
			continue;
		}
		if (previous > 0) {
			cycles[count] = log->bursts[i].first_ns - log->bursts[previous].first_ns;
			rests[count++] = silence_ns;
		} else {
			out->lead_in_ns = log->bursts[i - 1].last_ns - log->bursts[0].first_ns;
		}
		previous = i;
	}
	if (count == 0)
		return false;
	/* The first cycles ran without a boost. If the latest cycles agree, trust those instead. */
	skipped = count > SETTLED_CYCLES && agree(cycles + count - SETTLED_CYCLES)
			  ? count - SETTLED_CYCLES
			  : 0;
	count -= skipped;
	sort_times(cycles + skipped, count);
	sort_times(rests + skipped, count);
	judge_cycles(cycles + skipped, count, rhythm);
	rhythm->cycles = skipped + count;
	rhythm->rest_ns = rests[skipped + (count - 1) / 2];
	rhythm->shortest_rest_ns = rests[skipped];
	rhythm->began_ns = log->bursts[previous].first_ns;
	out->trailing_ns = log->bursts[log->count - 1].last_ns - rhythm->began_ns;
	rhythm->pause_ns = max64(rhythm->pause_ns, log->merge_ns);
	rhythm->gap_ns = gap_ns(rhythm->pause_ns, rhythm->shortest_rest_ns);
	return true;
}

/*
 * Some silences are longer than others by chance, but those are neither clearly longer nor regular.
 */
static bool is_plausible(const struct candidate *candidate)
{
	const struct rhythm *rhythm = &candidate->rhythm;
	int64_t percent = rhythm->steady ? STEADY_REST_PERCENT : UNSTEADY_REST_PERCENT;

	return rhythm->shortest_rest_ns * 100 >= rhythm->pause_ns * percent &&
	       rhythm->longest_ns * 100 <= rhythm->shortest_ns * LONGEST_CYCLE_PERCENT &&
	       candidate->trailing_ns <= rhythm->longest_ns &&
	       candidate->lead_in_ns <= LEAD_IN_CYCLES * rhythm->longest_ns;
}

static bool is_certain(const struct rhythm_log *log, const struct rhythm_hints *hints,
		       struct rhythm *rhythm)
{
	int64_t watched_ns = log->bursts[log->count - 1].last_ns - log->bursts[0].first_ns;
	/* A long pause inside a sample may be work, whose duration repeats only by chance. */
	bool is_brief = rhythm->shortest_rest_ns >= BRIEF_FACTOR * rhythm->pause_ns;

	/*
	 * When a known tool exceeds its shortest cycle, it was waiting for a CPU, which a boost
	 * prevents.
	 */
	if (!hints->wary && rhythm_is_nominal(rhythm->shortest_ns, hints->nominal_ns) &&
	    rhythm_is_nominal(rhythm->longest_ns, hints->nominal_ns)) {
		rhythm->steady = true;
		rhythm->cycle_ns = rhythm->longest_ns = rhythm->shortest_ns;
		rhythm->rest_ns = rhythm->shortest_rest_ns;
		return true;
	}
	if (hints->hurried)
		return true;
	if (watched_ns < hints->least_watch_ns)
		return false;
	if (rhythm->steady && !hints->wary)
		return rhythm->cycles >= (is_brief ? BRIEF_CYCLES : SETTLED_CYCLES);
	return rhythm->cycles >= UNSTEADY_CYCLES;
}

bool rhythm_find(const struct rhythm_log *log, const struct rhythm_hints *hints, struct rhythm *out)
{
	int64_t silences[RHYTHM_BURSTS];
	int count = log->count - 1;
	struct candidate candidate;

	if (count < 2)
		return false;
	for (int i = 0; i < count; i++)
		silences[i] = silence_before(log, i + 1);
	sort_times(silences, count);

	/*
	 * Try the longest silences first: if two candidates both fit, the finer one would split
	 * samples.
	 */
	for (int i = count - 2; i >= 0; i--) {
		if (i > 0 && silences[i] * 100 < silences[i - 1] * STEADY_REST_PERCENT)
			continue;
		if (read_log(log, silences[i], &candidate) && is_plausible(&candidate)) {
			*out = candidate.rhythm;
			return is_certain(log, hints, out);
		}
	}
	if (!read_log(log, SHAPELESS_REST_NS(silences[count - 2]), &candidate))
		return false;
	*out = candidate.rhythm;
	return hints->hurried || (out->cycles >= SHAPELESS_CYCLES && is_certain(log, hints, out));
}
