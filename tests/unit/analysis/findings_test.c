/* The rules, on made-up rows: each bottleneck gets its finding and no other. */
#include <errno.h>

#include "base/number.h"
#include "quantity/quantity.h"
#include "unit/analysis/play.h"

#define VMSTAT_HEADER                                                                        \
	"procs -----------memory---------- ---swap-- -----io---- -system-- ------cpu-----\n" \
	" r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st\n"

struct load {
	int user, wait, steal, swapped_kib, written_kib, switches;
};

static void start_vmstat(struct play *play, int index, const char *name)
{
	fake_run_collector(&play->fake, index, name, "vmstat 2", DRIVE_HOLD, NULL);
	fake_run_startup(&play->fake, index,
			 VMSTAT_HEADER " 0 0 0 1 1 1 0 0 0 0 0 0 0 0 100 0 0\n");
}

static void add_sample(struct play *play, int index, struct load load)
{
	AUTO_FREE char *line =
		xasprintf(" 1 0 0 9 9 9 0 %d 0 %d 10 %d %d 0 %d %d %d\n", load.swapped_kib,
			  load.written_kib, load.switches, load.user,
			  100 - load.user - load.wait - load.steal, load.wait, load.steal);

	fake_run_sample(&play->fake, index, 0, line);
}

static void add_rows(struct play *play, int count, struct load load)
{
	for (int i = 0; i < count; i++) {
		add_sample(play, 0, load);
		fake_run_barrier(&play->fake, 0);
	}
}

static void add_phase(struct play *play, const char *name, int rows, struct load load)
{
	fake_run_mark(&play->fake, 0, EDGE_BEGIN, name);
	add_rows(play, rows, load);
	fake_run_mark(&play->fake, 0, EDGE_END, name);
}

/* `wanted` is "ID@PHASE " for each. */
static void assert_findings(struct play *play, const char *wanted)
{
	AUTO_BUFFER struct buffer found = {0};
	const json_t *finding;
	size_t i;

	play_analyse(play, false);
	json_array_foreach (json_object_get(play->answer, "findings"), i, finding) {
		buffer_printf(&found, "%s@%s%s ", member_text(finding, "id"),
			      member_text(finding, "host"), member_text(finding, "phase"));
		assert_true(json_array_size(json_object_get(finding, "evidence")) > 0);
	}
	assert_string_equal(buffer_text(&found), wanted);
}

static const json_t *first_finding(const struct play *play)
{
	return json_array_get(json_object_get(play->answer, "findings"), 0);
}

static void assert_says(const json_t *object, const char *key, const char *part)
{
	if (!strstr(member_text(object, key), part))
		fail_msg("'%s' is not in '%s'", part, member_text(object, key));
}

static void each_phase_gets_its_own_finding(void **state)
{
	struct play *play = *state;

	start_vmstat(play, 0, "any-name");
	add_phase(play, "idle", 3, (struct load){.user = 1});
	add_phase(play, "compile", 3, (struct load){.user = 98});
	add_phase(play, "link", 3, (struct load){.user = 26});
	add_phase(play, "two", 3, (struct load){.user = 50});
	add_phase(play, "copy", 3, (struct load){.user = 5, .wait = 20, .written_kib = 90000});
	add_phase(play, "thrash", 3, (struct load){.user = 25, .wait = 30, .swapped_kib = 50000});
	add_phase(play, "shared", 3, (struct load){.user = 10, .steal = 30});
	assert_findings(play, "memory-pressure@thrash steal@shared cpu-saturated@compile "
			      "disk-bound@copy one-thread-bound@link ");
	assert_says(first_finding(play), "text", "swapping 48.8 MiB/s");
	assert_about(member_number(first_finding(play), "end_s") -
			     member_number(first_finding(play), "begin_s"),
		     6);
}

/* Its mean CPU use equals that of one busy thread. */
static void a_machine_that_is_by_turns_full_and_idle_is_not_bound_by_one_thread(void **state)
{
	struct play *play = *state;

	start_vmstat(play, 0, "v");
	for (int i = 0; i < 12; i++)
		add_rows(play, 1, (struct load){.user = i % 4 ? 0 : 100});
	assert_findings(play, "");
	assert_says(play->answer, "no_findings", "Nothing");
}

/* One CPU is busy throughout, and the first GPU is idle. */
static void a_thread_that_waits_for_a_gpu_is_not_the_limit(void **state)
{
	struct play *play = *state;

	start_vmstat(play, 0, "v");
	fake_run_collector(
		&play->fake, 1, "g",
		"nvidia-smi --query-gpu=index,utilization.gpu --format=csv,noheader -l 2",
		DRIVE_HOLD, NULL);
	for (int i = 0; i < 6; i++) {
		fake_run_mark(&play->fake, 0, EDGE_BEGIN, i < 3 ? "load" : "train");
		fake_run_sample(&play->fake, 1, 0,
				i < 3 ? "0, 0 %\n1, 40 %\n" : "0, 0 %\n1, 99 %\n");
		add_rows(play, 1, (struct load){.user = 26});
		fake_run_mark(&play->fake, 0, EDGE_END, "");
	}
	assert_findings(play, "gpu-bound@train one-thread-bound@load ");
}

static void a_long_episode_counts_in_a_longer_run(void **state)
{
	struct play *play = *state;

	start_vmstat(play, 0, "v");
	add_rows(play, 100, (struct load){.user = 3});
	add_rows(play, 20, (struct load){.user = 99});
	add_rows(play, 80, (struct load){.user = 3});
	assert_findings(play, "cpu-saturated@all ");
	assert_says(first_finding(play), "text", "seen in 10% of the rows: CPUs in use 99%");
	assert_about(member_number(first_finding(play), "begin_s"), 198);
}

static void a_workload_that_fills_no_row_gets_no_finding(void **state)
{
	struct play *play = *state;

	start_vmstat(play, 0, "v");
	play_workload(play, 10, EDGE_BEGIN, 0);
	play_workload(play, 30, EDGE_END, 0);
	add_rows(play, 1, (struct load){.user = 99});
	assert_findings(play, "");
	assert_says(play->answer, "no_findings", "too short");
}

/* All four CPUs are busy, and pidstat sees one process. */
static const char *saturation_by(struct play *play, int cpu_percent)
{
	AUTO_FREE char *line =
		xasprintf("\n# Time UID PID %%CPU Command\n10:00:00 0 8 %d.00 cc1\n", cpu_percent);

	start_vmstat(play, 0, "v");
	fake_run_collector(&play->fake, 1, "p", "pidstat -h 2", DRIVE_HOLD, NULL);
	for (int i = 0; i < 4; i++) {
		fake_run_sample(&play->fake, 1, 0, line);
		add_rows(play, 1, (struct load){.user = 100});
	}
	assert_findings(play, "cpu-saturated@all ");
	return member_text(first_finding(play), "text");
}

static void the_process_that_did_the_work_is_named(void **state)
{
	assert_non_null(strstr(saturation_by(*state, 380), "cc1 used 3.8 CPUs"));
}

static void a_process_that_did_little_of_it_is_not(void **state)
{
	assert_null(strstr(saturation_by(*state, 22), "cc1"));
}

/*
 * A shell is credited with 40 MB a second from short-lived writers, beside a dd that pidstat sees.
 */
static void a_writer_may_have_written_more_than_was_seen(void **state)
{
	struct play *play = *state;

	start_vmstat(play, 0, "v");
	fake_run_collector(&play->fake, 1, "p", "pidstat -h 2", DRIVE_HOLD, NULL);
	for (int i = 0; i < 4; i++) {
		fake_run_sample(&play->fake, 1, 0,
				"\n# Time UID PID %CPU kB_rd/s kB_wr/s Command\n10:00:00 0 8 0.00 "
				"0.00 40000.00 sh\n10:00:00 0 9 9.00 0.00 60000.00 dd\n");
		add_rows(play, 1, (struct load){.user = 2, .wait = 25, .written_kib = 100000});
	}
	assert_findings(play, "disk-bound@all ");
	assert_says(first_finding(play), "text", "dd wrote at least 469 MiB");
}

static void play_half_niced(struct play *play, const char *rules)
{
	play_rules(play, rules);
	fake_run_collector(&play->fake, 0, "procfs", "tail -v -n +1 -- /proc/stat", DRIVE_POLL,
			   NULL);
	for (int i = 0; i < 5; i++)
		play_row(play, "==> /proc/stat <==\ncpu %d %d 0 0 0 0 0 0 0 0\n", i * 400, i * 400);
}

static void niced_work_that_gives_way_does_not_saturate(void **state)
{
	play_half_niced(*state, "[measure workload_cpu_wait]\nfrom = 0 * cpu_busy + 2\n");
	assert_findings(*state, "");
}

static void niced_work_saturates_if_the_workload_waits(void **state)
{
	play_half_niced(*state, "[measure workload_cpu_wait]\nfrom = 0 * cpu_busy + 35\n");
	assert_findings(*state, "cpu-saturated@all ");
}

static void a_full_link_is_named(void **state)
{
	struct play *play = *state;

	play_next_run(play, "host",
		      "{\"net.eth0.speed_mbit\": \"10000\", \"net.eth1.speed_mbit\": \"1000\"}");
	fake_run_collector(&play->fake, 0, "procfs", "tail -v -n +1 -- /proc/net/dev", DRIVE_POLL,
			   NULL);
	for (long long i = 0; i < 5; i++)
		play_row(play,
			 "==> /proc/net/dev <==\n  lo: %lld 0 0 0 0 0 0 0 0\neth0: %lld 0 0 0 0 0 "
			 "0 0 0\neth1: 0 0 0 0 0 0 0 0 %lld\n",
			 i * 9000000000, i * 500000000, i * 235000000);
	assert_findings(play, "network-bound@all ");
	assert_says(first_finding(play), "text",
		    "link utilization 94% (eth1); network traffic without loopback 350 MiB/s");
}

static void tools_that_disagree_are_told_of(void **state)
{
	struct play *play = *state;

	start_vmstat(play, 0, "one");
	start_vmstat(play, 1, "near");
	start_vmstat(play, 2, "far");
	for (int i = 0; i < 5; i++) {
		add_sample(play, 1, (struct load){.user = 4, .switches = 10400});
		add_sample(play, 2, (struct load){.user = 2, .switches = 20000});
		add_rows(play, 1, (struct load){.user = 1, .switches = 10000});
	}
	assert_findings(play, "tools-disagree@all ");
	assert_says(first_finding(play), "text",
		    "one and far disagree on context switches: one 10,000/s; far 20,000/s");
	assert_false(json_is_true(json_object_get(json_object_get(play->answer, "trust"), "ok")));
}

static void what_moved_with_the_dips_of_the_goal(void **state)
{
	struct play *play = *state;
	uint64_t seed = 3;

	start_vmstat(play, 0, "v");
	fake_run_collector(&play->fake, 1, "db", "bench", DRIVE_POLL, NULL);
	for (int i = 0; i < 40; i++) {
		bool is_dip = i % 13 == 7;
		AUTO_FREE char *line = xasprintf(
			"tps=%d\n", (is_dip ? 300 : 1000) + (int)random_between(&seed, 0, 50));

		fake_run_sample(&play->fake, 1, 0, line);
		add_rows(play, 1,
			 (struct load){.user = (int)random_between(&seed, 1, 15),
				       .written_kib = is_dip ? 80000 : 500,
				       .switches = (int)random_between(&seed, 1000, 9000)});
	}
	play->analysis.options.goals = (struct strings){(char *[]){"max:db.tps"}, 1, 0};
	assert_findings(play, "goal-dips@all ");
	assert_says(first_finding(play), "text", "db.tps was much worse in 3 of 40 rows");
	assert_says(first_finding(play), "text",
		    "written to disks 78.1 MiB/s against 500 KiB/s; v.bo");
	assert_int_equal(json_array_size(json_object_get(first_finding(play), "evidence")), 3);
}

static void the_slow_host_is_named(void **state)
{
	static const char *const hosts[] = {"a", "b", "c", "d"};
	struct play *play = *state;

	for (size_t i = 0; i < COUNT_OF(hosts); i++) {
		play_next_run(play, hosts[i], NULL);
		start_vmstat(play, 0, "v");
		add_phase(play, "load", 5, (struct load){.user = 1});
		add_phase(play, "solve", i == 2 ? 15 : 10 + (int)i % 2, (struct load){.user = 1});
	}
	assert_findings(play, "slow-host@csolve ");
	assert_says(first_finding(play), "text", "it took 30 s; the others' median 22 s");
}

static void users_add_rules_and_replace_them(void **state)
{
	struct play *play = *state;

	play_rules(
		play,
		"\xef\xbb\xbf[measure per_cpu]\r\nfrom = context_switches / cpus\r\nunit = /s\r\n"
		"[finding Chatty]\nwhen = per_cpu > 1000 && !cpu-saturated ; a comment\ntext = "
		"\"too many switches\"\n"
		"[finding any]\nwhen = \"v.b? > 5\"\n"
		"[finding steal]\nwhen = false\n"
		"[finding typo]\nwhen = v.css > 1\n");
	start_vmstat(play, 0, "v");
	add_rows(play, 4, (struct load){.steal = 50, .written_kib = 9, .switches = 8000});
	assert_findings(play, "chatty@all any@all ");
	assert_says(first_finding(play), "text", "too many switches: per_cpu 2,000/s");
	assert_int_equal(play->analysis.dataset.notes.count, 1);
	assert_non_null(strstr(play->analysis.dataset.notes.at[0].text,
			       "rules.ini:11: the finding typo names v.css"));
}

static void bad_rules_are_refused(void **state)
{
	static const char *const texts[] = {
		"when = 1\n",
		"[rule x]\nwhen = 1\n",
		"[finding]\nwhen = 1\n",
		"[finding x]\n",
		"[finding x]\nwhen = 1 +\n",
		"[finding x]\nwhen = 1\nwhen = 2\n",
		"[finding x]\nwhen = 1\nshare = 101\n",
		"[finding x]\nwhne = 1\n",
		"[finding x]\nwhen = 1\n[finding x]\nwhen = 1\n",
		"[measure x]\nunit = s\n",
		"[measure x]\nfrom = 1\nleast = 1,5\n",
		"[measure x]\nfrom = 1 if\n",
		"[measure x]\nfrom = 1 if (\n",
		"[finding x]\noverall = max(a.*) > 1\n",
	};
	struct play *play = *state;

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		struct rulebook book = {0};

		play_rules(play, texts[i]);
		if (rulebook_load(&book, &play->analysis.rule_files) != -EINVAL)
			fail_msg("it takes: %s", texts[i]);
		rulebook_free(&book);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PLAYED(each_phase_gets_its_own_finding),
		PLAYED(a_machine_that_is_by_turns_full_and_idle_is_not_bound_by_one_thread),
		PLAYED(a_thread_that_waits_for_a_gpu_is_not_the_limit),
		PLAYED(a_long_episode_counts_in_a_longer_run),
		PLAYED(a_workload_that_fills_no_row_gets_no_finding),
		PLAYED(the_process_that_did_the_work_is_named),
		PLAYED(a_process_that_did_little_of_it_is_not),
		PLAYED(a_writer_may_have_written_more_than_was_seen),
		PLAYED(niced_work_that_gives_way_does_not_saturate),
		PLAYED(niced_work_saturates_if_the_workload_waits),
		PLAYED(a_full_link_is_named),
		PLAYED(tools_that_disagree_are_told_of),
		PLAYED(what_moved_with_the_dips_of_the_goal),
		PLAYED(the_slow_host_is_named),
		PLAYED(users_add_rules_and_replace_them),
		PLAYED(bad_rules_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
