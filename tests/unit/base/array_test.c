#include "base/array.h"
#include "base/map.h"
#include "unit/unit.h"

TEST(an_array_keeps_its_items_in_order_as_it_grows_and_shrinks)
{
	ARRAY(int) numbers = {0};
	int expected = 1;

	ARRAY_EACH (each, numbers)
		fail();
	for (int i = 0; i < 1000; i++)
		assert_int_equal(*ARRAY_ADD(numbers, i), i);
	ARRAY_REMOVE(numbers, 999);
	ARRAY_REMOVE(numbers, 0);
	ARRAY_EACH (each, numbers)
		assert_int_equal(*each, expected++);
	assert_int_equal(expected, 999);
	/* The place of the item that was removed is zeroed like any other. */
	*ARRAY_REACH(numbers, 5000) = 7;
	assert_int_equal(numbers.count, 5001);
	assert_int_equal(numbers.at[998], 0);
	assert_int_equal(*ARRAY_REACH(numbers, 5000), 7);
	free(numbers.at);
}

TEST(an_item_of_an_array_can_be_added_to_it_again)
{
	ARRAY(int) numbers = {0};

	ARRAY_ADD(numbers, 42);
	while (numbers.count < 100)
		ARRAY_ADD(numbers, numbers.at[numbers.count - 1]);
	assert_int_equal(numbers.at[99], 42);
	free(numbers.at);
}

TEST(a_map_takes_any_bytes_for_a_key_and_numbers_those_that_are_taken)
{
	static const char *const claimed[] = {"a", "a#2", "a#4"};
	struct map map = {0};

	assert_int_equal(map_get(&map, ""), -1);
	map_set(&map, "\xff\xfe", 0);
	map_set(&map, "a#3", 9);
	assert_int_equal(map_get(&map, "\xff\xfe"), 0);
	assert_int_equal(map_get(&map, "\xff"), -1);
	for (size_t i = 0; i < 3; i++) {
		AUTO_FREE char *name = map_claim(&map, "a", '#');

		assert_string_equal(name, claimed[i]);
	}
	assert_int_equal(map_get(&map, "a#3"), 9);
	map_free(&map);
	assert_int_equal(map_get(&map, "a"), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_array_keeps_its_items_in_order_as_it_grows_and_shrinks),
		cmocka_unit_test(an_item_of_an_array_can_be_added_to_it_again),
		cmocka_unit_test(a_map_takes_any_bytes_for_a_key_and_numbers_those_that_are_taken),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
