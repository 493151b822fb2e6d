/* How often a verdict and a gate are right, over seeded experiments; and SciPy's numbers. */
#include "analysis/compare/verdict.h"

#include "analysis/compare/disturbance.h"
#include "analysis/compare/looks.h"
#include "analysis/statistics/outliers.h"
#include "analysis/statistics/student.h"
#include "base/number.h"
#include "unit/analysis/play.h"

#define EXPERIMENTS 2000
#define ROUNDS_MOST 200
#define SEED 26

enum trouble {
	TROUBLE_NONE,
	TROUBLE_DRIFT,     /* each round is up to twice as slow */
	TROUBLE_WILD,      /* one run in ten is 2 to 30 times as slow */
	TROUBLE_TWO_MODES, /* half of the runs are 1.5 times as slow */
	TROUBLES
};

struct world {
	size_t rounds;
	double noise;
	bool is_log_normal;
	enum trouble trouble;
	double factor; /* the true change */
	bool is_unpaired;
};

/* In percent of the experiments. */
struct rates {
	double covered, different, found, same, passed;
};

static const struct standard usual = {false, SIGNIFICANCE, 0.02, NAN};

static double uniform(uint64_t *seed)
{
	return ((double)(random_next(seed) >> 11) + 0.5) / (double)(INT64_C(1) << 53);
}

static double draw(uint64_t *seed, const struct world *world)
{
	double radius = sqrt(-2 * log(uniform(seed)));
	double noise = world->noise * radius * cos(2 * M_PI * uniform(seed));
	double value = world->is_log_normal ? exp(noise) : 1 + noise;

	if (world->trouble == TROUBLE_WILD && uniform(seed) < 0.1)
		return value * (2 + 28 * uniform(seed));
	return world->trouble == TROUBLE_TWO_MODES && uniform(seed) < 0.5 ? 1.5 * value : value;
}

static struct samples experiment(uint64_t *seed, const struct world *world,
				 double values[2][ROUNDS_MOST])
{
	for (size_t i = 0; i < world->rounds; i++) {
		double drift = world->trouble == TROUBLE_DRIFT ? 1 + uniform(seed) : 1;

		values[BASE][i] = drift * draw(seed, world);
		values[OTHER][i] = drift * draw(seed, world) * world->factor;
	}
	return (struct samples){
		{{values[BASE], world->rounds, 0}, {values[OTHER], world->rounds, 0}},
		!world->is_unpaired};
}

/* The gate's threshold is the true change, which is a loss whichever way it goes. */
static struct rates simulate(uint64_t *seed, struct world world)
{
	double change = world.factor - 1, each = 100.0 / EXPERIMENTS, values[2][ROUNDS_MOST];
	struct standard standard = {change < 0, SIGNIFICANCE, usual.margin, fabs(change)};
	struct rates rates = {0};

	for (int i = 0; i < EXPERIMENTS; i++) {
		struct samples samples = experiment(seed, &world, values);
		struct judgement got = verdict_judge(&samples, &standard);

		assert_true(!got.shift.is_ratio || got.interval.low >= -1);
		rates.covered += each * (got.interval.low <= change && change <= got.interval.high);
		rates.different +=
			each * (got.verdict == VERDICT_BETTER || got.verdict == VERDICT_WORSE);
		rates.found += each * (got.verdict == VERDICT_WORSE);
		rates.same += each * (got.verdict == VERDICT_SAME);
		rates.passed += each * (got.gate == GATE_PASSED);
	}
	return rates;
}

/* The worst rates over every kind and size of noise. */
static struct rates simulate_noises(uint64_t *seed, struct world world)
{
	static const double noises[] = {0.02, 0.1, 0.2};
	struct rates worst = {.covered = 100};

	for (size_t i = 0; i < 2 * COUNT_OF(noises); i++) {
		struct rates rates;

		world.noise = noises[i / 2];
		world.is_log_normal = i % 2;
		rates = simulate(seed, world);
		worst.covered = fmin(worst.covered, rates.covered);
		worst.different = fmax(worst.different, rates.different);
		worst.passed = fmax(worst.passed, rates.passed);
	}
	print_message("seed %d, %zu %s, trouble %d, x%g: covered %.1f%%, different %.1f%%, passed "
		      "%.1f%%\n",
		      SEED, world.rounds, world.is_unpaired ? "unpaired" : "rounds", world.trouble,
		      world.factor, worst.covered, worst.different, worst.passed);
	return worst;
}

TEST(the_interval_covers_the_truth)
{
	static const double factors[] = {1, 1.1, 2, 4};
	uint64_t seed = SEED;

	for (size_t rounds = 5; rounds <= 10; rounds += 5) {
		for (size_t i = 0; i < COUNT_OF(factors); i++) {
			struct rates worst = simulate_noises(
				&seed, (struct world){rounds, .factor = factors[i]});

			assert_true(worst.covered >= 92 && worst.passed <= 5);
		}
		assert_true(simulate_noises(
				    &seed, (struct world){rounds, .factor = 2, .is_unpaired = true})
				    .covered >= 92);
	}
}

TEST(equal_cases_are_seldom_called_different)
{
	uint64_t seed = SEED;

	for (size_t rounds = 5; rounds <= 10; rounds += 5)
		for (enum trouble trouble = 0; trouble < TROUBLES; trouble++)
			assert_true(
				simulate_noises(&seed, (struct world){rounds, .trouble = trouble,
								      .factor = 1})
					.different <= 7);
}

TEST(nor_are_equal_cases_that_were_not_run_in_rounds)
{
	uint64_t seed = SEED;

	for (size_t rounds = 5; rounds <= 10; rounds += 5)
		for (enum trouble trouble = TROUBLE_WILD; trouble < TROUBLES; trouble++)
			assert_true(simulate_noises(
					    &seed, (struct world){rounds, .trouble = trouble,
								  .factor = 1, .is_unpaired = true})
					    .different <= 7);
}

TEST(a_loss_at_the_threshold_seldom_passes)
{
	uint64_t seed = SEED;

	for (size_t rounds = 5; rounds <= 10; rounds += 5)
		for (enum trouble trouble = TROUBLE_DRIFT; trouble < TROUBLES; trouble++)
			assert_true(
				simulate_noises(&seed,
						(struct world){rounds, .trouble = trouble,
							       .factor = rounds == 5 ? 1.1 : 0.9})
					.passed <= 5);
}

TEST(a_tenth_is_found_through_drift_and_wild_runs)
{
	uint64_t seed = SEED;

	for (enum trouble trouble = TROUBLE_DRIFT; trouble <= TROUBLE_WILD; trouble++) {
		for (int is_log = 0; is_log <= 1; is_log++) {
			double found = simulate(&seed, (struct world){10, 0.02, is_log, trouble,
								      .factor = 1.1})
					       .found;

			print_message("seed %d, trouble %d: found %.1f%%\n", SEED, trouble, found);
			assert_true(found >= 85);
		}
	}
}

TEST(steady_equal_cases_are_the_same_and_others_seldom)
{
	uint64_t seed = SEED;

	assert_true(simulate(&seed, (struct world){10, 0.005, .factor = 1}).same >= 99);
	assert_true(simulate(&seed, (struct world){10, 0.005, .factor = 1.02}).same <= 5);
}

TEST(equal_cases_seldom_get_different_ranks)
{
	struct standard standard = {.alpha = SIGNIFICANCE / 6, .threshold = NAN};
	double values[4][ROUNDS_MOST];
	uint64_t seed = SEED;
	int wrong = 0;

	for (int i = 0; i < EXPERIMENTS; i++) {
		bool differ = false;

		for (int one = 0; one < 4; one++) {
			for (int round = 0; round < 5; round++)
				values[one][round] = draw(&seed, &(struct world){.noise = 0.1});
			for (int other = 0; other < one; other++)
				differ |= verdict_judge(&(struct samples){{{values[one], 5, 0},
									   {values[other], 5, 0}},
									  true},
							&standard)
						  .verdict != VERDICT_UNCLEAR;
		}
		wrong += differ;
	}
	print_message("seed %d: some pair of four differs in %d of %d\n", SEED, wrong, EXPERIMENTS);
	assert_true(wrong <= 0.07 * EXPERIMENTS);
}

TEST(the_rounds_that_are_advised_are_enough)
{
	struct world world = {ROUNDS_MOST, 0.05, .factor = 1.04};
	double values[2][ROUNDS_MOST];
	uint64_t seed = SEED;
	struct samples samples = experiment(&seed, &world, values);
	struct shift shift = shift_estimate(&samples, TRIM);

	world.rounds = shift_count_needed(&shift, 0.04, SIGNIFICANCE);
	assert_near(simulate(&seed, world).found, 80, 10);
}

struct stop {
	struct judgement judgement;
	size_t rounds;
};

/*
 * As --repeat auto goes through the rounds. With `loads`, each run is slowed by its load, and that
 * is corrected unless the load seems to follow the case.
 */
static struct stop run_auto(struct samples samples, struct samples *loads, struct standard standard)
{
	size_t most = samples.of[BASE].count;
	double raw[2][ROUNDS_MOST];

	for (size_t rounds = LOOK_ROUNDS_LEAST;; rounds++) {
		struct samples judged = samples;
		struct judgement got;

		standard.alpha = (rounds == most ? look_alpha_left : look_alpha)((int64_t)rounds);
		if (standard.alpha == 0)
			continue;
		for (int of = BASE; of <= OTHER; of++) {
			judged.of[of].count = rounds;
			for (size_t i = 0; loads && i < rounds; i++)
				raw[of][i] = samples.of[of].at[i] * (1 + loads->of[of].at[i]);
			if (loads)
				loads->of[of].count = rounds;
		}
		if (loads && disturbance_follows(loads, 1))
			judged = (struct samples){{{raw[BASE], rounds, 0}, {raw[OTHER], rounds, 0}},
						  true};
		got = verdict_judge(&judged, &standard);
		if (rounds == most ||
		    (got.verdict != VERDICT_UNCLEAR && got.gate != GATE_UNDECIDED))
			return (struct stop){got, rounds};
	}
}

/* A neighbour that comes and goes: a third of the runs miss it. */
static struct samples draw_loads(uint64_t *seed, size_t rounds, double loads[2][ROUNDS_MOST])
{
	for (size_t i = 0; i < 2 * rounds; i++)
		loads[i % 2][i / 2] = fmax(1.5 * uniform(seed) - 0.5, 0);
	return (struct samples){{{loads[BASE], rounds, 0}, {loads[OTHER], rounds, 0}}, true};
}

/* `found` counts only the experiments that took at most ten rounds. */
static struct rates simulate_auto(uint64_t *seed, struct world world, bool has_load)
{
	double change = world.factor - 1, each = 100.0 / EXPERIMENTS;
	double values[2][ROUNDS_MOST], loads[2][ROUNDS_MOST];
	struct standard standard = {false, 0, usual.margin, change == 0.03125 ? change : NAN};
	struct rates rates = {0};

	for (int i = 0; i < EXPERIMENTS; i++) {
		struct samples load = draw_loads(seed, world.rounds, loads);
		struct stop end = run_auto(experiment(seed, &world, values),
					   has_load ? &load : NULL, standard);
		struct judgement got = end.judgement;

		rates.covered += each * (got.interval.low <= change && change <= got.interval.high);
		rates.different +=
			each * (got.verdict == VERDICT_BETTER || got.verdict == VERDICT_WORSE);
		rates.found += each * (got.verdict == VERDICT_WORSE && end.rounds <= 10);
		rates.passed += each * (got.gate == GATE_PASSED);
	}
	print_message("seed %d, auto up to %zu rounds, noise %g, trouble %d, load %d, x%g: covered "
		      "%.1f%%, "
		      "different %.1f%%, found in 10 rounds %.1f%%, passed %.1f%%\n",
		      SEED, world.rounds, world.noise, world.trouble, has_load, world.factor,
		      rates.covered, rates.different, rates.found, rates.passed);
	return rates;
}

TEST(auto_keeps_the_error_rate)
{
	static const size_t budgets[] = {6, 12, 60};
	uint64_t seed = SEED;

	for (size_t i = 0; i < COUNT_OF(budgets); i++) {
		for (enum trouble trouble = 0; trouble < TROUBLES; trouble++) {
			struct rates rates = simulate_auto(
				&seed, (struct world){budgets[i], 0.1, true, trouble, .factor = 1},
				false);

			assert_true(rates.different <= 7 && rates.covered >= 93);
		}
		assert_true(
			simulate_auto(&seed, (struct world){budgets[i], 0.028, .factor = 1}, true)
				.different <= 7);
	}
	assert_true(
		simulate_auto(&seed, (struct world){60, 0.028, .factor = 1.03125}, false).passed <=
		3.5);
}

TEST(auto_finds_a_tenth_within_ten_rounds_beside_a_neighbour)
{
	uint64_t seed = SEED;

	assert_true(simulate_auto(&seed, (struct world){60, 0.028, .factor = 1.1}, true).found >=
		    95);
}

TEST(the_looks_spend_no_more_than_there_is)
{
	double spent = 0;

	for (int64_t rounds = 1; rounds <= LOOK_ROUNDS_MOST; spent += look_alpha(rounds++)) {
		assert_near(spent + look_alpha_left(rounds), SIGNIFICANCE, 1e-12);
		assert_true(look_alpha_left(rounds) > look_alpha(rounds));
	}
}

/* Of 100 columns, 10 have changed. */
TEST(few_discoveries_are_false)
{
	double false_shares = 0, found = 0, values[2][ROUNDS_MOST];
	uint64_t seed = SEED;

	for (int round = 0; round < 200; round++) {
		double ps[100], *places[100], counts[2] = {0, 0};

		for (int i = 0; i < 100; i++) {
			struct samples samples = experiment(
				&seed, &(struct world){5, 0.02, .factor = i < 10 ? 2 : 1}, values);
			struct shift shift = shift_estimate(&samples, TRIM);

			ps[i] = shift_cautious_p(&shift);
			places[i] = &ps[i];
		}
		adjust_for_many(places, 100);
		for (int i = 0; i < 100; i++)
			counts[i < 10] += ps[i] < SIGNIFICANCE;
		false_shares += counts[0] / fmax(counts[0] + counts[1], 1);
		found += counts[1];
	}
	assert_true(false_shares / 200 <= 0.05);
	assert_true(found / 200 > 9);
}

#define NUMBERS(...)                                                            \
	{                                                                       \
		(double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})), 0 \
	}

static struct judgement judge(struct samples samples, double threshold)
{
	struct standard standard = usual;

	standard.threshold = threshold;
	return verdict_judge(&samples, &standard);
}

static void assert_numbers(struct samples samples, double low, double high, double p)
{
	struct judgement got = judge(samples, NAN);

	assert_near(got.interval.low, low, 1e-9);
	assert_near(got.interval.high, high, 1e-9);
	assert_near(shift_p(&got.shift), p, 1e-9);
}

/* By ttest_ind(other, base, equal_var=False, trim=0.2); of pairs, their differences against zeros.
 */
TEST(the_numbers_are_scipys)
{
	struct numbers base = NUMBERS(10.2, 11.9, 9.4, 10.8, 31, 10.1, 12.3);
	struct numbers other = NUMBERS(11.6, 12.8, 11.1, 11.5, 12.2, 11.9, 14.4);
	struct numbers zeros = NUMBERS(0, 3, 1, 0, 7, 2, 4);

	assert_numbers((struct samples){{base, other}, true}, 0.0446547318, 0.2100919609,
		       0.0114523298);
	assert_numbers((struct samples){{base, NUMBERS(13, 14.5, 12.1)}, false}, -0.0083930165,
		       0.4377144035, 0.0577740121);
	assert_numbers((struct samples){{base, zeros}, true}, -11.1008868006, -7.5391131994,
		       0.0001304625);
	assert_numbers((struct samples){{base, zeros}, false}, -11.7113769028, -6.4086230972,
		       0.0001135171);
	assert_near(student_bound(0.0001, 1), 6366.1976713, 1e-6);
}

TEST(the_parts_add_up_over_the_rounds_that_count)
{
	struct samples whole = {{NUMBERS(10, 10, 10, 10, 10), NUMBERS(13, 90, 12, 14, 11)}, true};
	struct samples one = {{NUMBERS(4, 4, 4, 4, 4), NUMBERS(8, 4, 5, 8, 9)}, true};
	struct samples rest = {{NUMBERS(6, 6, 6, 6, 6), NUMBERS(5, 86, 7, 6, 2)}, true};

	assert_about(shift_of_part(&whole, &one).estimate, 3);
	assert_about(shift_of_part(&whole, &rest).estimate, 0);
	assert_about(shift_of_part(&whole, &whole).estimate, 3);
	/* The differences 2, 2, 3, 4, 4 have squared deviations of 4, over 3 times 2. */
	assert_about(shift_of_part(&whole, &whole).error, sqrt(4.0 / 6));
}

TEST(three_runs_give_an_interval_even_if_they_do_not_vary)
{
	for (int is_paired = 0; is_paired <= 1; is_paired++) {
		struct samples three = {{NUMBERS(4, 4, 4), NUMBERS(5, 5, 5)}, is_paired};
		struct samples two = {{NUMBERS(4, 4), NUMBERS(4, 4)}, is_paired};
		struct samples none = {{NUMBERS(0, 0, 0), NUMBERS(0, 0, 0)}, is_paired};

		assert_numbers(three, 0.25, 0.25, 0);
		assert_int_equal(judge(three, 0.25).gate, GATE_PASSED);
		assert_int_equal(judge(three, 0.249).gate, GATE_FAILED);
		assert_int_equal(judge(two, 0.5).gate, GATE_UNDECIDED);
		assert_int_equal(judge(none, 0).gate, GATE_PASSED);
		assert_int_equal(judge(none, 0).verdict, VERDICT_SAME);
	}
}

TEST(a_gate_on_a_difference)
{
	struct samples from_zero = {{NUMBERS(0, 0, 0), NUMBERS(5, 6, 5)}, true};
	struct samples negative = {{NUMBERS(-100, -101, -99), NUMBERS(-90, -90, -90)}, false};

	assert_int_equal(judge(from_zero, 10).gate, GATE_FAILED);
	assert_int_equal(judge(negative, 0.05).gate, GATE_FAILED);
	assert_int_equal(judge(negative, 0.11).gate, GATE_UNDECIDED);
	assert_int_equal(judge(negative, 0.15).gate, GATE_PASSED);
}

TEST(a_wild_run_is_named_and_hides_nothing)
{
	struct samples samples = {{NUMBERS(1, 1.01, 0.99, 1, 1.02), NUMBERS(2, 2, 30, 2.03, 2.01)},
				  true};
	struct samples drifting = {{NUMBERS(1, 1.5, 2, 2.5, 3), NUMBERS(1, 1.51, 2, 5, 3.02)},
				   true};
	bool flags[2][5], *is_outlier[] = {flags[BASE], flags[OTHER]};

	assert_int_equal(judge(samples, 0.05).gate, GATE_FAILED);
	outliers_find(&samples, is_outlier);
	assert_memory_equal(flags, ((bool[2][5]){[OTHER][2] = true}), sizeof(flags));
	outliers_find(&drifting, is_outlier);
	assert_memory_equal(flags, ((bool[2][5]){[OTHER][3] = true}), sizeof(flags));
}

TEST(trimming_does_not_hide_slow_runs_that_keep_coming)
{
	double values[2][ROUNDS_MOST];
	uint64_t seed = SEED;
	struct samples samples = experiment(&seed, &(struct world){60, 0.005, .factor = 1}, values);

	assert_int_equal(judge(samples, 0.05).gate, GATE_PASSED);
	for (int i = 0; i < 60; i += 6)
		values[OTHER][i] *= 10;
	assert_int_equal(judge(samples, 0.05).gate, GATE_UNDECIDED);
	assert_int_equal(judge(samples, 0.05).verdict, VERDICT_UNCLEAR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_interval_covers_the_truth),
		cmocka_unit_test(equal_cases_are_seldom_called_different),
		cmocka_unit_test(nor_are_equal_cases_that_were_not_run_in_rounds),
		cmocka_unit_test(a_loss_at_the_threshold_seldom_passes),
		cmocka_unit_test(a_tenth_is_found_through_drift_and_wild_runs),
		cmocka_unit_test(steady_equal_cases_are_the_same_and_others_seldom),
		cmocka_unit_test(equal_cases_seldom_get_different_ranks),
		cmocka_unit_test(the_rounds_that_are_advised_are_enough),
		cmocka_unit_test(auto_keeps_the_error_rate),
		cmocka_unit_test(auto_finds_a_tenth_within_ten_rounds_beside_a_neighbour),
		cmocka_unit_test(the_looks_spend_no_more_than_there_is),
		cmocka_unit_test(the_parts_add_up_over_the_rounds_that_count),
		cmocka_unit_test(few_discoveries_are_false),
		cmocka_unit_test(the_numbers_are_scipys),
		cmocka_unit_test(three_runs_give_an_interval_even_if_they_do_not_vary),
		cmocka_unit_test(a_gate_on_a_difference),
		cmocka_unit_test(a_wild_run_is_named_and_hides_nothing),
		cmocka_unit_test(trimming_does_not_hide_slow_runs_that_keep_coming),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
