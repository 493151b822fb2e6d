#!/bin/sh
# The main job, judged by witnesses. The limits are loose ones; tests/long and the benchmark have the tight.
# shellcheck disable=SC2086 # $QUICK is a list of options
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

quartet() {
	exits 0 lockstep run -o r -i 100ms -n 15 "$@" \
		'ticker 95' 'ticker -s 25 95' 'ticker -s 50 -v 95' 'ticker -s 75 95'
	judge r
}

aligns() {
	quartet --tolerance 5ms "$@"
	json r.witness '.complete >= 13 and .doubled == 0 and .skew.p50 < 3000 and .error.p50 < 3000'
	json r/run.json '.locked and .barriers == 15 and .period_ns >= 100000000'
	measured "$*: $(jq -c .skew r.witness)"
}

test_ebpf_and_signals() {
	aligns --observe ebpf --hold signal
	json r/run.json '.observe == "ebpf" and .hook != null and .hold == "signal" and .lost_events == 0'
}

test_ebpf_and_the_freezer() {
	aligns --observe ebpf --hold freezer
}

test_the_system_call_hook() {
	aligns --hook syscall
	json r/run.json '.hook == "syscall"'
	reads_cleanly r
	has ' write: .*collector = 0 .*size = 2[0-9] ' r.text
}

test_inotify_and_signals() {
	aligns --observe inotify --hold signal
	json r/run.json '.observe == "inotify" and .hook == null'
}

test_inotify_and_the_freezer() {
	aligns --observe inotify --hold freezer
}

test_the_version_1_freezer_where_there_is_no_version_2() {
	grep -q ' cgroup .*freezer' /proc/mounts || skip 'no version 1 freezer is mounted; the guests test it'
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount sh -c 'umount -a -t cgroup2 && lockstep check >check && exec "$@"' - \
		lockstep run -o r $QUICK -n 10 --hold freezer 'ticker 95' 'ticker -s 50 95'
	has 'freezer +yes: cgroup v1' check
	judge r
	json r.witness '.complete >= 9 and .skew.p50 < 3000'
}

test_without_root() {
	share_programs
	exits 0 as_nobody lockstep run -o r $QUICK -n 10 'ticker 90' 'ticker -s 50 90'
	has 'eBPF needs root, so timestamps come from inotify' err
	json r/run.json '.observe == "inotify" and .locked and .realtime == false'
	judge r
	json r.witness '.skew.p50 < 20000'
}

test_watching_leaves_them_apart() {
	exits 0 lockstep run -o r -i 100ms -n 15 --hold none \
		'ticker -k deadline 100' 'ticker -k deadline -s 25 100' 'ticker -k deadline -s 50 100'
	judge r -f
	json r.witness '.skew.p50 > 40000'
	json r/run.json '.locked == false and .barriers == 15 and all(.collectors[]; .holds == 0)'
	json r/run.json '.skew_ns.p50 == null or .skew_ns.p50 > 40000000'
}

test_an_offset_moves_the_barriers() {
	exits 0 lockstep run -o r $QUICK -n 8 --exact --offset -270ms 'ticker 80'
	json r/run.json '.offset_ns == 30000000'
	phase=$(tail -n 8 r/raw/ticker.log | cut -c14-15 | sort | sed -n 4p)
	holds "$phase >= 29 && $phase <= 32"
}

test_real_tools_agree_with_a_witness() {
	exits 0 "$ROOT/tools/witness" w lockstep run -o r -n 8 --tolerance 5ms --align write \
		'vmstat 1' 'iostat -x 1' 'mpstat 1' 'perf stat -I 1000 -a -x, -e task-clock,cs'
	has 'the period is 1\.0[12]s, since [a-z]+ needs 10[0-9.]+ ms .*--exact' err
	# shellcheck disable=SC2046 # three numbers
	skew $(grid r) w/vmstat w/iostat w/mpstat w/perf >r.witness
	measured "real tools: $(jq -c .skew r.witness)"
	json r.witness '.complete == 8 and .doubled == 0 and .skew.p50 < 3000'
	json r/run.json "(.skew_ns.p50 / 1000 - $(jq .skew.p50 r.witness) | fabs) < 500"
	json r/run.json '.format == 1 and .complete_barriers == 8 and .lost_events == 0 and
		[.collectors[].name] == ["vmstat", "iostat", "mpstat", "perf"] and
		all(.collectors[]; .samples == 8 and .missed == 0 and .extra == 0 and
			.error_ns.max >= .error_ns.p50 and .version != null)'
	was_held r 7
	has 'task-clock' r/raw/perf.log
	has '^ +vmstat +8 +0 +0 ' err
	reads_cleanly r
	same "$(grep -c ' barrier: .*measured = ( "yes"' r.text)" 8
}

test_bpftool_shows_each_collector() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount sh -ec 'mount -t bpf bpf /sys/fs/bpf
		lockstep run -o r $1 --pin /sys/fs/bpf/demo --require-lock "one=ticker 90" "two=ticker 80" -- \
			bpftool -j map dump pinned /sys/fs/bpf/demo/lockstep_stats >dump
		ls -A /sys/fs/bpf >left' - "$QUICK"
	json dump 'map(.formatted.value) | map(.name) == ["one", "two"] and
		all(.writes > 3 and .last_ns > 0 and .drops == 0)'
	lacks demo left
}

test_check_names_the_hook_that_a_run_uses() {
	exits 0 lockstep run -o r $QUICK -n 1 'poll:date'
	exits 0 lockstep check
	has "would use eBPF with the $(jq -r .hook r/run.json) hook" out
}

test_a_terminal_gets_a_status_line_and_a_file_plain_lines() {
	TERM=xterm script -qec "lockstep run -o r $QUICK -n 5 'ticker 90'" screen >/dev/null
	has 'learning: 0 of 1 collectors' screen
	has 'locked, skew 0 us, barrier [1-5] of 5' screen
	exits 0 lockstep run -o r2 $QUICK -n 2 'ticker 90'
	lacks "$(printf '[\r\033]')" err
	same "$(cat out)" ''
}

# Output may arrive after the workload's exit, from its children, a pipe or the relay of --capture.
test_the_status_line_leaves_a_workloads_output_alone() {
	echo 'printf "no newline, "; (sleep 0.2; echo late) &' >workload
	TERM=xterm script -qec "lockstep run -o r $QUICK --after 500ms 'ticker 90' -- sh workload" screen >/dev/null
	has 'learning: 0 of 1 collectors' screen
	sed -n '/no newline, /,$ { s/.*no newline, //; p; }' screen >after
	has late after
	lacks "$(printf '\033')" after
}

run_tests "$@"
