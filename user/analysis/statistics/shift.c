#include "analysis/statistics/shift.h"

#include <math.h>

#include "analysis/statistics/student.h"

#define POWER 0.8
#define COUNT_NEEDED_MOST 100000
/* Fewer values may all be equal through rounding alone. */
#define CONSTANT_COUNT_LEAST 3

/* In simulations of 5 to 15 normal pairs, a p of 0.001 comes 1.5 to 1.8 times too often. */
#define SMALL_P_FACTOR 1.6

struct ranked {
	double value;
	double base; /* where the value is a pair's difference */
	size_t index;
};

struct trimmed {
	double mean, base_mean;
	double variance; /* of the mean */
	double freedom;
};

static int by_value(const void *a, const void *b)
{
	const struct ranked *one = a, *other = b;

	return (one->value > other->value) - (one->value < other->value)
		       ?: (one->base > other->base) - (one->base < other->base)
		       ?: (one->index > other->index) - (one->index < other->index);
}

static size_t count_cut(size_t count, double trim)
{
	return (size_t)((double)count * trim);
}

/* The squared deviations, once each value that is cut has become the nearest that is kept. */
static double winsorized_squares(const struct ranked *sorted, size_t count, size_t cut)
{
	double sum = 0, squares = 0;

	/* From the first that is kept, so that equal values have no variance at all. */
	for (size_t i = 0; i < count; i++) {
		size_t kept = i < cut ? cut : i < count - cut ? i : count - cut - 1;
		double above = sorted[kept].value - sorted[cut].value;

		sum += above;
		squares += above * above;
	}
	return fmax(squares - sum * sum / (double)count, 0);
}

static double scaled(double value, bool is_ratio)
{
	return is_ratio ? log(value) : value;
}

/* Values, and the others by whose order they are trimmed. */
struct trimming {
	const struct samples *values, *order;
	bool is_ratio, is_ordered_by_ratio;
	double trim;
};

/* Of pairs, it is the difference. */
static struct ranked value_at(const struct samples *samples, int of, size_t index, bool is_ratio)
{
	double base = samples->is_paired ? scaled(samples->of[BASE].at[index], is_ratio) : 0;

	return (struct ranked){scaled(samples->of[of].at[index], is_ratio) - base, base, index};
}

static struct trimmed trim_values(const struct trimming *trimming, int of)
{
	size_t count = trimming->values->of[of].count, cut = count_cut(count, trimming->trim);
	AUTO_FREE struct ranked *sorted = xcalloc(count + 1, sizeof(*sorted));
	double kept = (double)(count - 2 * cut), above = 0, base_sum = 0;

	if (count == 0)
		return (struct trimmed){NAN, NAN, NAN, NAN};
	for (size_t i = 0; i < count; i++)
		sorted[i] = value_at(trimming->order, of, i, trimming->is_ordered_by_ratio);
	qsort(sorted, count, sizeof(*sorted), by_value);
	for (size_t i = 0; i < count; i++)
		sorted[i] = value_at(trimming->values, of, sorted[i].index, trimming->is_ratio);
	for (size_t i = cut; i < count - cut; i++) {
		above += sorted[i].value - sorted[cut].value;
		base_sum += sorted[i].base;
	}
	return (struct trimmed){
		sorted[cut].value + above / kept, base_sum / kept,
		kept > 1 ? winsorized_squares(sorted, count, cut) / (kept * (kept - 1)) : NAN,
		kept - 1};
}

bool samples_have_ratio(const struct samples *samples)
{
	for (int of = BASE; of <= OTHER; of++)
		ARRAY_EACH (value, samples->of[of])
			if (!(*value > 0))
				return false;
	return true;
}

static void estimate_paired(struct shift *shift, const struct trimming *trimming)
{
	struct trimmed pairs = trim_values(trimming, OTHER);

	shift->centres[BASE] = pairs.base_mean;
	shift->centres[OTHER] = pairs.base_mean + pairs.mean;
	shift->estimate = pairs.mean;
	shift->error = sqrt(pairs.variance);
	shift->freedom = pairs.freedom;
}

static void estimate_unpaired(struct shift *shift, const struct trimming *trimming)
{
	struct trimmed base = trim_values(trimming, BASE), other = trim_values(trimming, OTHER);
	double variance = base.variance + other.variance;
	double share = variance > 0 ? base.variance / variance : 0.5;

	shift->centres[BASE] = base.mean;
	shift->centres[OTHER] = other.mean;
	shift->estimate = other.mean - base.mean;
	shift->error = sqrt(variance);
	shift->freedom =
		1 / (share * share / base.freedom + (1 - share) * (1 - share) / other.freedom);
}

/* Through a logarithm, 400 would come back as 399.9999999999999. */
static double unscaled(double centre, const struct numbers *values)
{
	ARRAY_EACH (value, *values)
		if (fabs(log(*value) - centre) < 1e-14)
			return *value;
	return exp(centre);
}

static struct shift estimate(struct trimming trimming)
{
	const struct samples *samples = trimming.values;
	size_t bases = samples->of[BASE].count, others = samples->of[OTHER].count;
	struct shift shift = {samples->is_paired, trimming.is_ratio,
			      .count = bases < others ? bases : others};

	(shift.is_paired ? estimate_paired : estimate_unpaired)(&shift, &trimming);
	for (int of = BASE; of <= OTHER && shift.is_ratio; of++)
		shift.centres[of] = unscaled(shift.centres[of], &samples->of[of]);
	if (!isfinite(shift.error) || (shift.error == 0 && shift.count < CONSTANT_COUNT_LEAST))
		shift.error = shift.freedom = NAN;
	return shift;
}

struct shift shift_estimate(const struct samples *samples, double trim)
{
	bool is_ratio = samples_have_ratio(samples);

	return estimate((struct trimming){samples, samples, is_ratio, is_ratio, trim});
}

struct shift shift_of_means(const struct samples *samples)
{
	return estimate((struct trimming){samples, samples, false, false, 0});
}

struct shift shift_of_part(const struct samples *whole, const struct samples *part)
{
	return estimate((struct trimming){part, whole, false, samples_have_ratio(whole), TRIM});
}

double shift_p(const struct shift *shift)
{
	if (isnan(shift->error))
		return NAN;
	return shift->estimate == 0 ? 1
				    : student_tails(shift->estimate / shift->error, shift->freedom);
}

double shift_cautious_p(const struct shift *shift)
{
	double p = shift_p(shift) * (shift->count < TRIMMED_COUNT_LEAST ? 1 : SMALL_P_FACTOR);

	return p > 1 ? 1 : p;
}

/* Rounded, or else 105 against 100 would be just over a threshold of 5%. */
static double share_of_log(double logarithm)
{
	return round(expm1(logarithm) * 1e12) / 1e12;
}

double shift_share(const struct shift *shift)
{
	if (shift->is_ratio)
		return share_of_log(shift->estimate);
	return shift->estimate == 0 ? 0 : shift->estimate / fabs(shift->centres[BASE]);
}

struct interval shift_interval(const struct shift *shift, double alpha)
{
	double reach = shift->error > 0 ? student_bound(alpha, shift->freedom) * shift->error
					: shift->error;
	double low = shift->estimate - reach, high = shift->estimate + reach;

	return shift->is_ratio ? (struct interval){share_of_log(low), share_of_log(high)}
			       : (struct interval){low, high};
}

static bool is_enough(const struct shift *shift, double distance, double alpha, size_t count)
{
	double freedom = (double)(count - 2 * count_cut(count, TRIM) - 1);
	double error = shift->error * sqrt((double)shift->count / (double)count);

	return (student_bound(alpha, freedom) + student_bound(2 * (1 - POWER), freedom)) * error <=
	       distance;
}

size_t shift_count_needed(const struct shift *shift, double share, double alpha)
{
	double distance = fabs(shift->is_ratio ? log1p(share) : share * shift->centres[BASE]);
	size_t low = TRIMMED_COUNT_LEAST, high = COUNT_NEEDED_MOST;

	if (!(shift->error > 0) || !is_enough(shift, distance, alpha, high))
		return 0;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (is_enough(shift, distance, alpha, middle))
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}
