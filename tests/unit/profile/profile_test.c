#include "base/number.h"
#include "event/stacks.h"
#include "profile/demangle.h"
#include "profile/symbols.h"
#include "profile/unwind.h"
#include "unit/unit.h"

#define FRAMES_MAX 40
#define STACK_AT 0x7000000

/* A frame's address is its number times 16, and a return address is one more. */
struct made_stack {
	struct frame_rule rules[FRAMES_MAX];
	uint64_t words[FRAMES_MAX * 16];
	size_t depth, size, visited;
};

static bool visit(void *context, uint64_t address, struct frame_rule *rule)
{
	struct made_stack *made = context;

	assert_int_equal(address, 16 * made->visited);
	*rule = made->rules[made->visited++];
	return true;
}

/* Each frame ends with its caller's frame pointer and its return address. Half have no rule. */
static struct stack_copy make_stack(struct made_stack *made, uint64_t *seed)
{
	struct stack_copy copy = {.bytes = (const char *)made->words};
	uint64_t *pointer = &copy.registers[REGISTER_FP];

	made->depth = (size_t)random_between(seed, 2, FRAMES_MAX);
	copy.registers[REGISTER_SP] = STACK_AT;
	for (size_t i = 0; i + 1 < made->depth; i++) {
		size_t words = (size_t)random_between(seed, 2, 16);

		made->size += words;
		*pointer = STACK_AT + 8 * (made->size - 2);
		pointer = &made->words[made->size - 2];
		made->words[made->size - 1] = 16 * (i + 1) + 1;
		if (random_between(seed, 0, 1))
			made->rules[i] = (struct frame_rule){
				.cfa = {PLACE_VALUE, REGISTER_SP, .offset = (int32_t)(8 * words)},
				.pc = {PLACE_AT, REGISTER_CFA, .offset = -8},
				.fp = {PLACE_AT, REGISTER_CFA, .offset = -16}};
	}
	made->rules[made->depth - 1].is_outermost = true;
	copy.size = 8 * made->size;
	return copy;
}

TEST(a_stack_is_whole_exactly_if_all_of_it_was_copied)
{
	for (uint64_t seed = 1; seed <= 500; seed++) {
		uint64_t own = seed;
		struct made_stack made = {0};
		struct stack_copy copy = make_stack(&made, &own);

		assert_true(unwind(&copy, visit, &made));
		assert_int_equal(made.visited, made.depth);
		made.visited = 0;
		copy.size -= (size_t)random_between(&own, 1, (int64_t)copy.size);
		assert_false(unwind(&copy, visit, &made));
		assert_true(made.visited < made.depth);
	}
}

static const char *name_at(const struct symbols *symbols, uint64_t address)
{
	size_t before = symbols_count_before(symbols, address);

	return before > 0 && address < symbols->at[before - 1].end ? symbols->at[before - 1].name
								   : "-";
}

TEST(later_code_in_a_perf_map_replaces_what_it_overlaps)
{
	struct symbols symbols = {0};

	symbols_read_perf_map(&symbols, "0x0100 0x10 a\n110 20 b\nnonsense\n200 10 c\n108 10 d\r\n"
					"ffffffffffffffff 9 e\n\n300 10 f");
	assert_int_equal(*name_at(&symbols, 0x100), '-');
	assert_int_equal(*name_at(&symbols, 0x110), 'd');
	assert_int_equal(*name_at(&symbols, 0x120), '-');
	assert_int_equal(*name_at(&symbols, 0x20f), 'c');
	assert_int_equal(*name_at(&symbols, 0x300), '-');
	free(symbols.at);
}

TEST(a_compiler_s_copies_have_their_function_s_name)
{
	static const char *const pairs[][2] = {
		{"sum.constprop.0.isra.0", "sum"},
		{"sum.cold", "sum"},
		{"pkg.coldStart", "pkg.coldStart"},
		{"memcpy@@GLIBC_2.14", "memcpy"},
		{"_ZNSt6vectorIiE9push_backERKi", "std::vector<int>::push_back"},
		{"_Zbad", "_Zbad"}};
	char name[FUNCTION_NAME_BYTES];

	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		demangle(pairs[i][0], name);
		assert_string_equal(name, pairs[i][1]);
	}
}

static uint32_t read_name(void *context, const char *text)
{
	(void)context;
	return (uint32_t)strtoul(text, NULL, 10);
}

static struct stack_sample make_sample(uint64_t *seed, uint32_t *frames)
{
	struct stack_sample sample = {random_between(seed, 1, 1000000) * US, .frames = frames};

	sample.tid = (pid_t)random_between(seed, 1, 99);
	sample.is_whole = random_between(seed, 0, 1);
	sample.depth = (size_t)random_between(seed, 1, STACK_FRAMES_MAX);
	for (size_t i = 0; i < sample.depth; i++)
		frames[i] = (uint32_t)random_between(seed, 0, 2999);
	return sample;
}

static void check_sample(void *seed, const struct stack_sample *sample)
{
	uint32_t frames[STACK_FRAMES_MAX];
	struct stack_sample wanted = make_sample(seed, frames);

	assert_true(sample->time_ns == wanted.time_ns && sample->tid == wanted.tid &&
		    sample->is_whole == wanted.is_whole && sample->depth == wanted.depth);
	assert_memory_equal(sample->frames, frames, wanted.depth * sizeof(*frames));
}

TEST(each_event_has_its_samples_and_all_their_names)
{
	AUTO_BUFFER struct buffer data = {0};
	struct stack_writer writer = {0};
	uint32_t frames[STACK_FRAMES_MAX];
	uint64_t seed = 1;

	for (int i = 0; i < 3000; i++) {
		AUTO_FREE char *name = xasprintf("%-*d\n", i % 600, i);

		stack_writer_name(&writer, name, strlen(name));
	}
	for (int batch = 0; batch < 3; batch++) {
		uint64_t again = seed;
		struct stack_reader reader = {&again, read_name, check_sample};
		struct event event;

		while (!stack_writer_is_full(&writer)) {
			struct stack_sample sample = make_sample(&seed, frames);

			stack_writer_add(&writer, &sample);
		}
		event = stack_writer_take(&writer, &data);
		assert_int_equal(stacks_read(&event, &reader), event.stacks.samples);
		assert_int_equal(again, seed);
		event.size--;
		assert_int_equal(stacks_read(&event, &reader), 0);
	}
	stack_writer_free(&writer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stack_is_whole_exactly_if_all_of_it_was_copied),
		cmocka_unit_test(later_code_in_a_perf_map_replaces_what_it_overlaps),
		cmocka_unit_test(a_compiler_s_copies_have_their_function_s_name),
		cmocka_unit_test(each_event_has_its_samples_and_all_their_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
