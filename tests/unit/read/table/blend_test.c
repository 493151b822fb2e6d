/* Samples that straddle the rows. */
#include <math.h>

#include "read/table/blend.h"
#include "unit/unit.h"

#define ROW_NS 1000
#define SAMPLES 200

static struct field *field_of(struct columns *columns, const char *name, enum kind kind)
{
	struct field *field = fields_get(&columns->fields, "", name);

	field_describe(field, &(struct meaning){.kind = kind});
	return field;
}

/* Events come at a rate of 3 in each nanosecond, and the gauge is the time. */
static void add_sample(struct blend *blend, struct columns *columns, int64_t begin_ns,
		       int64_t end_ns)
{
	const struct field_value values[] = {
		{field_of(columns, "count", KIND_COUNT), 3 * (double)(end_ns - begin_ns)},
		{field_of(columns, "rate", KIND_RATE), 3},
		{field_of(columns, "gauge", KIND_GAUGE), (double)end_ns},
	};
	struct cells cells = {0};

	columns_take(columns, &(struct record){.values = values, .count = 3}, &cells);
	blend_add(blend, begin_ns, end_ns, &cells);
	free(cells.at);
}

TEST(each_row_gets_its_share_of_slow_and_fast_samples)
{
	struct columns columns = {.collector = &(struct table_collector){.name = "x"}};
	unsigned short seed[3] = {1, 2, 3};
	struct blend blend = {0};
	int64_t now_ns = 0;

	for (int i = 0; i < SAMPLES; i++) {
		int64_t begin_ns = now_ns;

		now_ns += 1 + nrand48(seed) % (i % 20 < 10 ? 3 * ROW_NS : ROW_NS / 3);
		add_sample(&blend, &columns, begin_ns, now_ns);
	}
	for (int64_t end_ns = ROW_NS; end_ns <= now_ns; end_ns += ROW_NS) {
		struct cells cells = {0};
		struct blend_result result = blend_take(&blend, end_ns, &cells);

		assert_int_equal(result.covered_ns, ROW_NS);
		assert_true(cells.at[0].value == 3 * ROW_NS && cells.at[1].value == 3);
		assert_int_equal(cells.count, result.latest_ns == NO_TIME ? 2 : 3);
		if (cells.count == 3) {
			assert_in_range(result.latest_ns, end_ns - ROW_NS + 1, end_ns);
			assert_true(cells.at[2].value == (double)result.latest_ns);
		}
		free(cells.at);
	}
	blend_free(&blend);
	columns_free(&columns);
}

TEST(a_flood_of_samples_with_gaps_is_folded_and_loses_nothing)
{
	struct columns columns = {.collector = &(struct table_collector){.name = "x"}};
	struct blend blend = {0};
	struct cells cells = {0};

	for (int64_t i = 0; i < 10000; i++)
		add_sample(&blend, &columns, 10 * i, 10 * i + 4);
	assert_true(blend.pieces.count < 5000);
	assert_int_equal(blend_take(&blend, NEVER, &cells).covered_ns, 40000);
	assert_true(cells.at[0].value == 120000 && cells.at[1].value == 3);
	free(cells.at);
	blend_free(&blend);
	columns_free(&columns);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_row_gets_its_share_of_slow_and_fast_samples),
		cmocka_unit_test(a_flood_of_samples_with_gaps_is_folded_and_loses_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
