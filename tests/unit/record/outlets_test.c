/* Made-up runs through the real outlets: their threads, sockets, TLS and files. */
#include "record/outlets.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/remove_tree.h"
#include "net/ship/receiver.h"
#include "net/wire/client.h"
#include "net/wire/tcp.h"
#include "read/source/source.h"
#include "unit/fake_run.h"
#include "unit/transcript.h"
#include "unit/unit.h"

#define PATIENCE_NS (60 * SECOND)

struct run {
	struct stream_config config;
	struct event_queue *input;
	struct outlets *outlets;
	struct fake_run fake;
	struct transcript told;
};

struct receiving {
	struct receiver_setup setup;
	struct key *key;
	struct endpoint address;
	pthread_t thread;
};

static int enter_scratch(void **state)
{
	static const char secret[] = "correct horse battery staple\n";
	char *path = xstrdup("/tmp/outlets_test.XXXXXX");

	umask(077);
	*state = path;
	return mkdtemp(path) && chdir(path) == 0
		       ? file_replace_in(AT_FDCWD, "key", secret, strlen(secret))
		       : -1;
}

static int leave_scratch(void **state)
{
	remove_tree(AT_FDCWD, *state);
	free(*state);
	return 0;
}

static void tell(void *context, const struct event *event)
{
	struct run *run = context;

	transcript_add(&run->told, event);
	outlets_write(run->outlets, event);
}

static void begin(struct run *run)
{
	struct outlets_setup setup = {&run->config, getuid(), getgid(), getuid(),
				      .input = run->input =
					      event_queue_new(1 << 20, LOSS_RECORDER)};

	assert_int_equal(outlets_open(&setup, &run->outlets), 0);
	run->fake.tell = tell;
	run->fake.context = run;
	fake_vmstats_begin(&run->fake);
}

static void pass_seconds(struct run *run, int seconds)
{
	while (seconds-- > 0)
		fake_vmstats_barrier(&run->fake);
}

static int finish(struct run *run, bool discard)
{
	json_auto_t *summary = NULL;
	int error;

	fake_run_end(&run->fake);
	error = outlets_close(run->outlets, discard, &summary);
	event_queue_free(run->input);
	return error;
}

static void await_notice(struct run *run, const char *words)
{
	for (int64_t limit_ns = clock_now_ns() + PATIENCE_NS; clock_now_ns() < limit_ns;) {
		AUTO_FREE struct event *event = event_queue_pop(run->input);

		if (event && strstr(event->text, words))
			return;
		if (!event)
			clock_sleep(MS);
	}
	fail_msg("no notice with '%s'", words);
}

static void *receive(void *setup)
{
	receiver_serve(setup);
	return NULL;
}

/* The port stays the test's throughout, whether or not a receiver serves it. */
static void reserve_port(struct receiving *receiving, const char *key)
{
	AUTO_BUFFER struct buffer why = {0};

	assert_int_equal(key_load(key, &receiving->key), 0);
	receiving->setup = (struct receiver_setup){
		.listener = tcp_listen("127.0.0.1:0", false, &why),
		.key = receiving->key,
		.directory = file_mkdir_in(AT_FDCWD, "in"),
		.directory_name = "in",
		.connections_max = 200,
		.idle_ns = PATIENCE_NS,
	};
	receiving->address = tcp_own_name(receiving->setup.listener);
}

static void start_receiving(struct receiving *receiving)
{
	receiving->setup.stop = eventfd(0, EFD_CLOEXEC);
	pthread_create(&receiving->thread, NULL, receive, &receiving->setup);
}

static void stop_receiving(struct receiving *receiving, bool for_good)
{
	eventfd_write(receiving->setup.stop, 1);
	pthread_join(receiving->thread, NULL);
	close(receiving->setup.stop);
	if (!for_good)
		return;
	close(receiving->setup.listener);
	close(receiving->setup.directory);
	key_free(receiving->key);
}

/* Waits until exactly one path matches. */
static char *await_path(const char *pattern)
{
	for (int64_t limit_ns = clock_now_ns() + PATIENCE_NS; clock_now_ns() < limit_ns;) {
		glob_t found = {0};
		char *path = NULL;

		if (glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1)
			path = xstrdup(found.gl_pathv[0]);
		globfree(&found);
		if (path)
			return path;
		clock_sleep(MS);
	}
	fail_msg("no one %s", pattern);
	return NULL;
}

static void assert_stored(const char *pattern, struct run *run)
{
	AUTO_TRANSCRIPT struct transcript stored = {0};
	AUTO_FREE char *path = await_path(pattern);

	transcript_read(&stored, path);
	transcript_assert_equal(&stored, &run->told);
	transcript_free(&run->told);
}

static void assert_same_file(const char *path, const char *pattern)
{
	AUTO_BUFFER struct buffer first = {0};
	AUTO_BUFFER struct buffer second = {0};
	AUTO_FREE char *other = await_path(pattern);

	assert_int_equal(file_read(AT_FDCWD, path, 1 << 30, &first), 0);
	assert_int_equal(file_read(AT_FDCWD, other, 1 << 30, &second), 0);
	assert_true(first.size > 0 && strcmp(buffer_text(&first), buffer_text(&second)) == 0);
}

static void append_to(const char *pattern, const char *text)
{
	AUTO_FREE char *path = await_path(pattern);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	assert_int_equal(file_write_all(fd, text, strlen(text)), 0);
}

TEST(a_receiver_that_is_late_and_crashes_stores_the_same_run)
{
	struct receiving receiving;
	struct run run = {
		.config = {.output = "local", .send = receiving.address.text, .key = "key"}};

	reserve_port(&receiving, "key");
	begin(&run);
	for (int crash = 0; crash < 4; crash++) {
		pass_seconds(&run, 3000);
		start_receiving(&receiving);
		free(await_path("in/*/raw/vmstat.log"));
		clock_sleep(100 * MS << crash);
		pass_seconds(&run, 1000);
		stop_receiving(&receiving, false);
		append_to("in/*/trace/stream_0", "half a packet");
		append_to("in/*/raw/vmstat.log", "ahead of the trace\n");
	}
	start_receiving(&receiving);
	assert_int_equal(finish(&run, false), 0);
	stop_receiving(&receiving, true);
	assert_stored("in/node-20231114T221318Z-tale", &run);
	assert_same_file("local/raw/vmstat.log", "in/*/raw/vmstat.log");
	assert_same_file("local/run.json", "in/*/run.json");
}

TEST(a_receiver_that_lost_its_copy_gets_the_rest_as_a_new_run)
{
	AUTO_TRANSCRIPT struct transcript rest = {0};
	struct receiving receiving;
	struct run run = {.config.send = receiving.address.text};

	reserve_port(&receiving, NULL);
	begin(&run);
	pass_seconds(&run, 100);
	start_receiving(&receiving);
	free(await_path("in/*/run.json"));
	stop_receiving(&receiving, false);
	pass_seconds(&run, 1);
	start_receiving(&receiving);
	await_notice(&run, "now sending");
	stop_receiving(&receiving, false);
	remove_tree(AT_FDCWD, "in/node-20231114T221318Z-tale");
	pass_seconds(&run, 10);
	start_receiving(&receiving);
	assert_int_equal(finish(&run, false), 0);
	stop_receiving(&receiving, true);
	free(await_path("in/*"));
	transcript_read(&rest, "in/node-20231114T221318Z-tale-part2");
	transcript_check(&rest);
	assert_true(transcript_lost(&rest) > 0);
	assert_in_range(transcript_count(&rest, EVENT_BARRIER), 10, 111);
	transcript_free(&run.told);
}

TEST(a_hundred_senders_share_one_receiver)
{
	AUTO_FREE struct run *runs = xcalloc(100, sizeof(*runs));
	struct receiving receiving;
	char ids[100][16];

	reserve_port(&receiving, "key");
	start_receiving(&receiving);
	for (int i = 0; i < 100; i++) {
		snprintf(ids[i], sizeof(ids[i]), "s%d", i);
		runs[i].config = (struct stream_config){
			.send = receiving.address.text, .key = "key", .send_wait_ns = PATIENCE_NS};
		runs[i].fake.id = ids[i];
		begin(&runs[i]);
	}
	for (int step = 0; step < 100 * 20; step++)
		pass_seconds(&runs[step % 100], 2);
	for (int i = 0; i < 100; i++) {
		AUTO_FREE char *pattern = xasprintf("in/*-%s", ids[i]);

		assert_int_equal(finish(&runs[i], false), 0);
		assert_stored(pattern, &runs[i]);
	}
	stop_receiving(&receiving, true);
}

static void assert_sender_refused(struct receiving *receiving, char *key, const char *words)
{
	struct run run = {
		.config = {.send = receiving->address.text, .key = key, .send_wait_ns = MS}};

	begin(&run);
	await_notice(&run, words);
	assert_int_equal(finish(&run, false), -ETIMEDOUT);
	transcript_free(&run.told);
}

TEST(a_wrong_key_or_none_stores_nothing)
{
	struct receiving receiving;

	file_replace_in(AT_FDCWD, "other", "correct horse battery stapler", 29);
	reserve_port(&receiving, "key");
	start_receiving(&receiving);
	assert_sender_refused(&receiving, "other", "different keys");
	assert_sender_refused(&receiving, NULL, "needs a key");
	stop_receiving(&receiving, false);
	receiving.setup.key = NULL;
	start_receiving(&receiving);
	assert_sender_refused(&receiving, "key", "has no key");
	stop_receiving(&receiving, true);
	assert_int_equal(rmdir("in"), 0);
}

TEST(a_mark_carries_its_callers_time_and_a_subscriber_gets_the_rest)
{
	int64_t wall_ns = clock_read_ns(CLOCK_REALTIME) - 5 * MS;
	struct run run = {.config.output = "run"};
	AUTO_TRANSCRIPT struct transcript got = {0};
	AUTO_CLIENT struct client client = {0};
	AUTO_FREE struct event *mark = NULL;
	const struct frame *frame;

	begin(&run);
	assert_int_equal(client_open(&client, "run", NULL), 0);
	assert_int_equal(client_ask(&client,
				    json_pack("{ss ss sI}", "op", "mark", "name", "here", "wall_ns",
					      (json_int_t)wall_ns),
				    PATIENCE_NS, &frame),
			 0);
	mark = event_queue_pop(run.input);
	assert_string_equal(mark->text, "here");
	assert_int_equal(mark->wall_ns, wall_ns);
	assert_int_equal(
		client_ask(&client, json_pack("{ss}", "op", "snapshot"), PATIENCE_NS, &frame),
		-EPROTO);
	assert_int_equal(
		client_ask(&client, json_pack("{ss}", "op", "subscribe"), PATIENCE_NS, &frame), 0);
	pass_seconds(&run, 20);
	assert_int_equal(finish(&run, false), 0);
	while (link_await(client.link, NEVER, &frame) > 0)
		transcript_add(&got, &frame->event);
	transcript_check(&got);
	assert_int_equal(transcript_count(&got, EVENT_BARRIER), 20);
	assert_int_equal(transcript_count(&got, EVENT_END), 1);
	assert_int_equal(access("run/control.sock", F_OK), -1);
	assert_stored("run", &run);
}

static void assert_rows(const char *snapshot, int64_t first, int64_t last)
{
	AUTO_TRANSCRIPT struct transcript saved = {0};

	transcript_read(&saved, snapshot);
	transcript_check(&saved);
	for (size_t i = 0; i < saved.count; i++)
		if (saved.events[i]->type == EVENT_BARRIER)
			assert_int_equal(saved.events[i]->barrier.barrier -
						 FAKE_VMSTATS_FIRST_BARRIER,
					 first++);
	assert_int_equal(first, last + 1);
	assert_int_equal(transcript_count(&saved, EVENT_END), 1);
}

TEST(a_trigger_keeps_both_sides_of_its_cause_and_is_rate_limited)
{
	struct run run = {.config = {.output = "run",
				     .ring_ns = 5 * SECOND,
				     .snapshot_on = "name == 'oops'",
				     .snapshot_gap_ns = 30 * SECOND}};

	begin(&run);
	for (int i = 0; i < 5; i++) {
		pass_seconds(&run, 20);
		fake_run_mark(&run.fake, 0, EDGE_INSTANT, "oops");
	}
	pass_seconds(&run, 20);
	assert_int_equal(finish(&run, false), 0);
	assert_rows("run/snapshots/0001", 15, 22);
	assert_rows("run/snapshots/0002", 55, 62);
	assert_rows("run/snapshots/0003", 95, 102);
	assert_rows("run/snapshots/0004", 115, 119);
	assert_int_equal(access("run/trace", F_OK) + access("run/raw", F_OK), -2);
	transcript_free(&run.told);
}

TEST(a_discarded_run_leaves_nothing)
{
	for (int64_t ring_bytes = 0; ring_bytes <= 1 << 20; ring_bytes += 1 << 20) {
		struct run run = {.config = {.output = "deep/run", .ring_bytes = ring_bytes}};

		begin(&run);
		assert_int_equal(finish(&run, true), 0);
		assert_int_equal(access("deep", F_OK), -1);
		transcript_free(&run.told);
	}
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_receiver_that_is_late_and_crashes_stores_the_same_run),
		IN_SCRATCH(a_receiver_that_lost_its_copy_gets_the_rest_as_a_new_run),
		IN_SCRATCH(a_hundred_senders_share_one_receiver),
		IN_SCRATCH(a_wrong_key_or_none_stores_nothing),
		IN_SCRATCH(a_mark_carries_its_callers_time_and_a_subscriber_gets_the_rest),
		IN_SCRATCH(a_trigger_keeps_both_sides_of_its_cause_and_is_rate_limited),
		IN_SCRATCH(a_discarded_run_leaves_nothing),
	};
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
