/* The history against a plain replay of the same changes. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/strings.h"
#include "read/state/history.h"
#include "read/state/path.h"
#include "unit/unit.h"

#define SEEDS 4
#define CHANGES 30000
#define QUERIES 40
#define NAMES 6
#define PATHS (NAMES * NAMES)

struct update {
	int path;
	struct value value;
	struct moment moment;
};

struct past {
	struct update updates[CHANGES + PATHS];
	int count;
	char paths[PATHS][16];
};

static struct value random_value(uint64_t *seed)
{
	static const char text[] = "held\0running/%\xff";
	int64_t small = random_between(seed, -3, 3);

	switch (random_next(seed) % 7) {
	case 0:
		return (struct value){0};
	case 1:
		return value_boolean(small > 0);
	case 2:
		return value_integer(small);
	case 3:
		return value_integer((int64_t)random_next(seed));
	case 4:
		return value_real((double)small);
	case 5:
		return value_real((double)random_between(seed, -NEVER / 2, NEVER / 2) / 7);
	default:
		return (struct value){VALUE_TEXT, .text = text,
				      .size = (uint32_t)random_between(seed, 0, sizeof(text) - 1)};
	}
}

/* Times repeat, and the wall clock is stepped both ways. */
static void make_past(struct past *past, struct attributes *attributes, uint64_t *seed)
{
	struct moment now = {SECOND, 1800000000 * SECOND};

	/* n1 is also the top of a branch, and n1-0 sorts between it and n1/0 as bytes. */
	for (int i = 0; i < PATHS; i++)
		snprintf(past->paths[i], sizeof(past->paths[i]),
			 (const char *[]){"n%d", "n%d-0", "n%d/%d"}[min64(i % NAMES, 2)], i / NAMES,
			 i);
	while (past->count < CHANGES) {
		int64_t step_ns = random_next(seed) % 3 ? random_between(seed, 1, 5 * MS) : 0;
		int path = (int)(random_next(seed) % PATHS);
		struct value value = random_value(seed);

		now.time_ns += step_ns;
		now.wall_ns +=
			step_ns +
			(random_next(seed) % 5000 ? 0 : random_between(seed, -9, 9) * SECOND);
		if (random_next(seed) % 50) {
			assert_int_equal(attributes_set(attributes, past->paths[path], value, now),
					 0);
			past->updates[past->count++] = (struct update){path, value, now};
			continue;
		}
		assert_int_equal(attributes_remove(attributes, past->paths[path], now), 0);
		for (int i = 0; i < PATHS; i++)
			if (i == path ||
			    (path % NAMES == 0 && i / NAMES == path / NAMES && i % NAMES > 1))
				past->updates[past->count++] = (struct update){i, {0}, now};
	}
}

static void describe(struct buffer *out, struct value value)
{
	buffer_printf(out, "%d:%a:", value.kind, value.kind == VALUE_REAL ? value.real : 0);
	path_add_name(out, value);
}

static bool is_same(struct value one, struct value other)
{
	return one.kind == other.kind && (one.kind == VALUE_TEXT || one.integer == other.integer) &&
	       one.size == other.size;
}

static bool add_interval(void *lines, const struct interval *interval)
{
	struct buffer line = {0};

	buffer_printf(&line, "%s %" PRId64 " %" PRId64 " %" PRId64 " ", interval->path,
		      interval->begin.time_ns, interval->begin.wall_ns,
		      interval->is_open ? -1 : interval->end.time_ns);
	describe(&line, interval->value);
	strings_adopt(lines, buffer_take(&line));
	return true;
}

static void replay(const struct past *past, struct when from, struct when to, struct strings *lines)
{
	struct update now[PATHS] = {0};
	bool has_begun = false;

	for (const struct update *each = past->updates; each < past->updates + past->count;
	     each++) {
		struct update *old = &now[each->path];

		if (is_same(old->value, each->value))
			continue;
		if (moment_is_after(each->moment, to))
			break;
		has_begun |= moment_is_after(each->moment, from);
		if (has_begun && old->value.kind != VALUE_MISSING &&
		    memcmp(&old->moment, &each->moment, sizeof(old->moment)) != 0)
			add_interval(lines, &(struct interval){past->paths[each->path], old->value,
							       old->moment, each->moment, false});
		*old = *each;
	}
	for (int i = 0; i < PATHS; i++)
		if (now[i].value.kind != VALUE_MISSING)
			add_interval(lines, &(struct interval){past->paths[i], now[i].value,
							       now[i].moment, .is_open = true});
}

static int by_text(const void *one, const void *other)
{
	return strcmp(*(char *const *)one, *(char *const *)other);
}

static void check_queries(const struct past *past, const struct history *history, int first,
			  bool on_wall, uint64_t *seed)
{
	for (int i = 0; i < QUERIES; i++) {
		int begin = (int)random_between(seed, first, past->count - 1);
		int end = (int)min64(begin + (i % 2 ? random_between(seed, 0, i * 150) : 0),
				     past->count - 1);
		struct when from = {on_wall && i % 4 < 2, 0}, to = from;
		AUTO_STRINGS struct strings got = {0}, wanted = {0};

		from.ns =
			moment_on(past->updates[begin].moment, from) + random_between(seed, -1, 1);
		to.ns = i % 2 ? max64(moment_on(past->updates[end].moment, to), from.ns) : from.ns;
		assert_int_equal(history_ask(history, &(struct history_query){from, to, NULL,
									      add_interval, &got}),
				 0);
		replay(past, from, to, &wanted);
		assert_int_equal(got.count, wanted.count);
		if (got.count == 0)
			continue;
		qsort(got.items, got.count, sizeof(char *), by_text);
		qsort(wanted.items, wanted.count, sizeof(char *), by_text);
		for (size_t j = 0; j < got.count; j++)
			assert_string_equal(got.items[j], wanted.items[j]);
	}
}

TEST(the_history_in_memory_is_a_plain_replay_also_once_trimmed)
{
	for (uint64_t start = 1, seed = 1; start <= SEEDS; seed = ++start) {
		AUTO_FREE struct past *past = xcalloc(1, sizeof(*past));
		struct history *history = history_new(block_store_new(-1));
		int64_t kept_ns;

		print_message("seed %" PRIu64 "\n", seed);
		make_past(past, history_attributes(history), &seed);
		check_queries(past, history, 0, true, &seed);
		kept_ns = past->updates[CHANGES / 2].moment.time_ns - 1;
		history_trim(history, kept_ns, SIZE_MAX);
		assert_in_range(history_oldest_ns(history),
				past->updates[CHANGES / 4].moment.time_ns, kept_ns);
		check_queries(past, history, CHANGES / 2, false, &seed);
		history_trim(history, 0, 0);
		assert_true(history_oldest_ns(history) >
			    past->updates[CHANGES * 3 / 4].moment.time_ns);
		history_free(history);
	}
}

TEST(the_history_on_disk_is_a_plain_replay_and_no_changed_byte_is_believed)
{
	AUTO_BUFFER struct buffer key = {0}, other = {0}, note = {0};
	AUTO_FREE struct past *past = xcalloc(1, sizeof(*past));
	AUTO_FCLOSE FILE *file = tmpfile();
	struct history *history = history_new(block_store_new(dup(fileno(file))));
	uint64_t seed = 99;
	off_t size;

	buffer_add_text(&key, "key");
	buffer_add_text(&other, "kez");
	make_past(past, history_attributes(history), &seed);
	assert_int_equal(block_store_seal(history_finish(history), &key, &other), 0);
	history_free(history);
	assert_null(block_store_unseal(dup(fileno(file)), &other, &note));
	history = history_new(block_store_unseal(dup(fileno(file)), &key, &note));
	assert_string_equal(note.data, "kez");
	assert_true(history_is_sound(history, WHEN_START, WHEN_END));
	check_queries(past, history, 0, true, &seed);
	history_free(history);

	size = lseek(fileno(file), 0, SEEK_END);
	for (int i = 1; i <= 200; i++) {
		off_t at = i <= 100 ? size - i : random_between(&seed, 0, size - 1);
		struct block_store *store;
		char byte;

		assert_int_equal(pread(fileno(file), &byte, 1, at), 1);
		assert_int_equal(pwrite(fileno(file), &(char){(char)(byte ^ 1)}, 1, at), 1);
		store = block_store_unseal(dup(fileno(file)), &key, &note);
		history = store ? history_new(store) : NULL;
		assert_false(history && history_is_sound(history, WHEN_START, WHEN_END));
		history_free(history);
		assert_int_equal(pwrite(fileno(file), &byte, 1, at), 1);
	}
}

TEST(an_update_that_goes_back_in_time_is_an_error_and_changes_nothing)
{
	struct attributes *attributes = attributes_new(NULL, NULL);

	assert_int_equal(attributes_set(attributes, "a", value_integer(1), (struct moment){10, 0}),
			 0);
	assert_int_equal(attributes_set(attributes, "a", value_integer(2), (struct moment){9, 0}),
			 -ERANGE);
	assert_int_equal(attributes_remove(attributes, "a", (struct moment){9, 0}), -ERANGE);
	assert_int_equal(attributes_get(attributes, "a").integer, 1);
	assert_int_equal(attributes_set(attributes, "a", value_integer(3), (struct moment){10, 0}),
			 0);
	attributes_free(attributes);
}

TEST(a_full_tree_refuses_new_attributes_until_one_is_removed)
{
	struct attributes *attributes = attributes_new(NULL, NULL);
	struct moment now = {0};
	char path[16];

	for (int i = 0; i < ATTRIBUTES_MAX; i++) {
		snprintf(path, sizeof(path), "%06d", i);
		assert_int_equal(attributes_set(attributes, path, value_integer(i), now), 0);
	}
	assert_int_equal(attributes_set(attributes, "more", value_integer(0), now), -ENOSPC);
	assert_int_equal(attributes_set(attributes, path, value_integer(0), now), 0);
	assert_int_equal(attributes_remove(attributes, path, now), 0);
	assert_int_equal(attributes_set(attributes, "more", value_integer(0), now), 0);
	attributes_free(attributes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_history_in_memory_is_a_plain_replay_also_once_trimmed),
		cmocka_unit_test(
			the_history_on_disk_is_a_plain_replay_and_no_changed_byte_is_believed),
		cmocka_unit_test(an_update_that_goes_back_in_time_is_an_error_and_changes_nothing),
		cmocka_unit_test(a_full_tree_refuses_new_attributes_until_one_is_removed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
