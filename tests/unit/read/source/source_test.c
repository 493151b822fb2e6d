/* The reader of a run directory, with the test as the writer. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "read/index/time_index.h"
#include "read/source/reorder.h"
#include "read/source/source.h"
#include "trace/packet.h"
#include "trace/rundir.h"
#include "unit/fake_run.h"
#include "unit/unit.h"

#define PATIENCE_NS (10 * SECOND)

struct bench {
	char run[32];
	int streams[2];
	struct source *source;
	struct event event;
};

static int open_stream(const struct bench *bench, int number)
{
	AUTO_FREE char *path = xasprintf("%s/trace/stream_%d", bench->run, number);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	assert_int_equal(flock(fd, LOCK_EX), 0);
	return fd;
}

static void make_directory(struct bench *bench)
{
	*bench = (struct bench){"/tmp/source_test.XXXXXX", .streams = {-1, -1}};
	assert_non_null(mkdtemp(bench->run));
}

static void begin(struct bench *bench, bool follows)
{
	AUTO_FREE char *trace = NULL;

	make_directory(bench);
	trace = xasprintf("%s/trace", bench->run);
	assert_int_equal(mkdir(trace, 0700), 0);
	bench->streams[0] = open_stream(bench, 0);
	assert_int_equal(source_open_with(bench->run, &(struct source_options){.follow = follows},
					  &bench->source),
			 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

static void end(struct bench *bench)
{
	source_close(bench->source);
	close_fd(&bench->streams[0]);
	close_fd(&bench->streams[1]);
	nftw(bench->run, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

#define AUTO_BENCH __attribute__((cleanup(end)))

/* A packet of one event. Returns its size. */
static ssize_t put(int stream, int type, int64_t time_ns)
{
	struct packet packet = {0};
	ssize_t size;

	packet_add(&packet, &(struct event){time_ns, .type = (enum event_type)type,
					    .collector = NO_COLLECTOR});
	size = packet_write(&packet, stream, lseek(stream, 0, SEEK_END), 0);
	buffer_free(&packet.bytes);
	return size;
}

static int await(struct bench *bench)
{
	int64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
	int got;

	while ((got = source_read(bench->source, &bench->event)) == SOURCE_NOT_YET) {
		source_wait(bench->source, deadline_ns);
		assert_true(clock_now_ns() < deadline_ns);
	}
	return got;
}

static void expect(struct bench *bench, int type, int64_t time_ns)
{
	assert_int_equal(await(bench), SOURCE_EVENT);
	assert_int_equal(bench->event.type, type);
	assert_int_equal(bench->event.time_ns, time_ns);
	assert_int_equal(source_safe_ns(bench->source), time_ns);
}

/* The source must have no event ready, and must wait without a timer. */
static void expect_quiet(struct bench *bench)
{
	assert_int_equal(source_read(bench->source, &bench->event), SOURCE_NOT_YET);
	assert_int_equal(source_status(bench->source).deadline_ns, NEVER);
	assert_int_equal(poll(&(struct pollfd){source_status(bench->source).fd, POLLIN, 0}, 1, 0),
			 0);
}

TEST(a_quiet_writer_is_waited_for_and_a_dead_one_is_not)
{
	AUTO_BENCH struct bench bench;

	begin(&bench, true);
	expect_quiet(&bench);
	put(bench.streams[0], EVENT_HOLD, 10);
	expect(&bench, EVENT_HOLD, 10);
	expect_quiet(&bench);
	put(bench.streams[0], EVENT_HOLD, 20);
	close_fd(&bench.streams[0]);
	expect(&bench, EVENT_HOLD, 20);
	assert_int_equal(await(&bench), -EPIPE);
	assert_int_equal(source_safe_ns(bench.source), NEVER);
}

TEST(half_a_packet_is_not_yet_and_never_an_event)
{
	AUTO_BENCH struct bench bench;
	char bytes[256];
	ssize_t size;

	begin(&bench, true);
	size = put(bench.streams[0], EVENT_HOLD, 10);
	assert_int_equal(pread(bench.streams[0], bytes, sizeof(bytes), 0), size);
	assert_int_equal(ftruncate(bench.streams[0], 0), 0);
	for (ssize_t i = 0; i < size; i++) {
		expect_quiet(&bench);
		assert_int_equal(pwrite(bench.streams[0], &bytes[i], 1, i), 1);
	}
	expect(&bench, EVENT_HOLD, 10);
	assert_int_equal(pwrite(bench.streams[0], bytes, (size_t)size - 1, size), size - 1);
	close_fd(&bench.streams[0]);
	assert_int_equal(await(&bench), -EPIPE);
}

TEST(a_new_stream_file_and_a_new_type_are_picked_up)
{
	AUTO_BENCH struct bench bench;

	begin(&bench, true);
	put(bench.streams[0], EVENT_HOLD, 10);
	expect(&bench, EVENT_HOLD, 10);
	bench.streams[1] = open_stream(&bench, 1);
	put(bench.streams[1], 900, 20);
	expect(&bench, 900, 20);
	put(bench.streams[0], EVENT_HOLD, 40);
	assert_int_equal(source_read(bench.source, &bench.event), SOURCE_NOT_YET);
	put(bench.streams[1], 900, 30);
	put(bench.streams[0], EVENT_END, 50);
	expect(&bench, 900, 30);
	expect(&bench, EVENT_HOLD, 40);
	expect(&bench, EVENT_END, 50);
	assert_int_equal(await(&bench), SOURCE_END);
}

TEST(events_out_of_order_are_sorted_and_one_later_still_is_counted)
{
	AUTO_BENCH struct bench bench;
	int64_t lost = 0, next_ns = 0;

	begin(&bench, false);
	for (int64_t i = 0; i < 4 * REORDER_EVENTS; i++)
		put(bench.streams[0], EVENT_HOLD, i ^ 63);
	put(bench.streams[0], EVENT_MARK, 5);
	while (await(&bench) == SOURCE_EVENT) {
		if (bench.event.type == EVENT_HOLD) {
			assert_int_equal(bench.event.time_ns, next_ns++);
			continue;
		}
		assert_int_equal(bench.event.type, EVENT_LOST);
		assert_int_equal(bench.event.lost.where, LOSS_READER);
		lost += bench.event.lost.events;
	}
	assert_int_equal(next_ns, 4 * REORDER_EVENTS);
	assert_int_equal(lost, 1);
}

static void write_event(void *rundir, const struct event *event)
{
	rundir_write(rundir, event);
}

/* With `has_hidden`, a disk is busy once, where no checkpoint keeps it, and zero from then on. */
static off_t seek_in_run(bool has_hidden, enum seek_purpose purpose)
{
	struct fake_run fake = {.tell = write_event, .period_ns = SECOND};
	struct source_options options = {0};
	AUTO_SEEK_POINT struct seek_point seek = {0};
	AUTO_CLOSE int directory = -1;
	AUTO_BENCH struct bench bench;
	struct rundir *rundir;

	make_directory(&bench);
	directory = open(bench.run, O_DIRECTORY);
	assert_int_equal(rundir_create(directory, &rundir), 0);
	fake.context = rundir;
	fake_run_begin(&fake, "host");
	fake_run_collector(&fake, 0, "iostat", "iostat -dyz 1", DRIVE_HOLD, NULL);
	fake_run_startup(&fake, 0, "Linux 6.1.0 (host) \t01/15/27 \t_x86_64_\t(4 CPU)\n\n");
	for (int i = 0; i < 8000; i++) {
		AUTO_FREE char *text = xasprintf("Device tps kB_read/s\nvda 1.00 1.00\n%s\n",
						 i == 50 && has_hidden ? "vdb 2.00 1.00\n" : "");

		fake_run_sample(&fake, 0, 0, text);
		fake_run_barrier(&fake, 0);
	}
	assert_int_equal(rundir_close(rundir, NULL), 0);
	time_index_find(&seek, bench.run, (struct bound){BOUND_ELAPSED, 7000 * SECOND}, purpose,
			&options);
	return options.offset;
}

TEST(a_table_seeks_only_where_a_checkpoint_gives_the_same_rows)
{
	assert_true(seek_in_run(false, SEEK_ROWS) > 0);
	assert_true(seek_in_run(true, SEEK_EVENTS) > 0);
	assert_int_equal(seek_in_run(true, SEEK_ROWS), 0);
}

/* This test runs last, since every source in the process stays stopped afterwards. */
TEST(what_is_held_back_is_given_when_the_user_stops)
{
	AUTO_BENCH struct bench bench;

	begin(&bench, true);
	bench.streams[1] = open_stream(&bench, 1);
	source_stop_on_signals();
	put(bench.streams[0], EVENT_HOLD, 10);
	assert_int_equal(source_read(bench.source, &bench.event), SOURCE_NOT_YET);
	raise(SIGINT);
	assert_int_equal(source_read(bench.source, &bench.event), SOURCE_EVENT);
	assert_int_equal(source_read(bench.source, &bench.event), SOURCE_END);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_quiet_writer_is_waited_for_and_a_dead_one_is_not),
		cmocka_unit_test(half_a_packet_is_not_yet_and_never_an_event),
		cmocka_unit_test(a_new_stream_file_and_a_new_type_are_picked_up),
		cmocka_unit_test(events_out_of_order_are_sorted_and_one_later_still_is_counted),
		cmocka_unit_test(a_table_seeks_only_where_a_checkpoint_gives_the_same_rows),
		cmocka_unit_test(what_is_held_back_is_given_when_the_user_stops),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
