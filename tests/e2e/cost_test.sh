#!/bin/sh
# What a run records of its workload's cost, and of the machine.
# shellcheck disable=SC2086,SC2016 # $QUICK is a list of options; scripts for the workload
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

SPIN='perl -e "1 while (times)[0] < 0.5"'

around() {
	rm -rf r
	lockstep run -o r $QUICK procfs "$@"
}

# bash's `times` has milliseconds, where time(1) has only hundredths.
test_cpu_time_is_that_of_all_who_were_waited_for() {
	exits 0 around --before 300ms -- bash -c "sh -c '$SPIN & $SPIN; wait'; times"
	told=$(tr 'ms' '  ' <out | awk '{ sum += $2 + $4 } END { print sum }')
	measured "bash counts $told s, and lockstep $(jq '.workload | .user_ns + .system_ns' r/run.json) ns"
	json r/run.json ".workload | ((.user_ns + .system_ns) / 1e9 / $told - 1 | fabs) < 0.01 and .user_ns >= 1e9"
	json r/run.json '.workload | .orphans == 0 and (.interrupted or .outlasted | not)'
}

test_the_wait_before_its_start_and_lockstep_s_memory_are_not_its_own() {
	exits 0 around --before 500ms -- sleep 0.1
	json r/run.json '.workload | .wall_ns >= 1e8 and .wall_ns < 4e8 and .user_ns + .system_ns < 2e7'
	json r/run.json '.workload.max_rss_is_bound'
	exits 0 around -- /usr/bin/time -f %M -o peak dd if=/dev/zero of=/dev/null bs=40M count=1
	json r/run.json ".workload | .max_rss_bytes == $(cat peak) * 1024 and (.max_rss_is_bound | not)"
}

test_storage_io_is_counted() {
	[ "$(stat -f -c %T .)" != tmpfs ] || skip 'the test directory is not on a disk'
	exits 0 around -- sh -c 'dd if=/dev/zero of=f bs=1M count=8 oflag=direct; dd if=f of=/dev/null bs=1M count=4 iflag=direct'
	json r/run.json '.workload | (.write_bytes / 1048576 | floor) == 8 and (.read_bytes / 1048576 | floor) == 4'
}

test_orphans_are_counted_apart() {
	exits 0 around -- sh -c "($SPIN & echo \$! >spinner); (sleep 100 & echo \$! >sleeper)
		while kill -0 \$(cat spinner); do sleep 0.2; done"
	kill "$(cat sleeper)"
	json r/run.json '.workload | .orphans == 2 and .orphans_running == 1 and .orphans_cpu_ns >= 5e8 and .user_ns < 2e8'
}

test_a_workload_that_did_not_finish_says_so() {
	exits 143 around -n 2 -- sleep 100
	json r/run.json '.workload | .interrupted and .outlasted and .signal == 15 and .status == 143'
	exits 143 around -- sh -c 'exit 143'
	json r/run.json '.workload | (.interrupted | not) and .signal == 0 and .status == 143'
}

test_its_wall_time_is_right_while_lockstep_s_messages_are_blocked() {
	mkfifo messages
	(sleep 2 && cat) <messages >/dev/null &
	around 'ends=while [ ! -e begun ]; do echo a=1; sleep 0.08; done' -- \
		sh -c 'timeout 0.1 cat /dev/zero >&2; touch begun; sleep 0.5' 2>messages
	json r/run.json '.workload.wall_ns < 1.4e9'
}

test_the_set_up_and_the_pids_are_recorded_and_recovered() {
	exits 0 taskset -c 0 lockstep run -o pinned $QUICK procfs -- true
	json pinned/run.json '.setup["cpu.allowed"] == "1"'
	exits 0 around --cpus 0 -- sh -c 'echo $$ $PPID'
	json r/run.json "\"\(.workload.pid) \(.pids.lockstep)\" == \"$(cat out)\" and .pids.guardian > 0"
	json r/run.json ".setup | .[\"cpu.allowed\"] == \"$(nproc)\" and .[\"kernel.release\"] == \"$(uname -r)\"
		and .[\"memory.bytes\"] == \"$(free -b | awk '/^Mem/ { print $2 }')\""
	same "$(jq '.setup | del(.["cpu.allowed", "cpu.allowed_list"])' pinned/run.json r/run.json | jq -s '.[0] == .[1]')" true
	reads_cleanly r
	jq '.setup, .workload' r/run.json >before
	rm r/run.json
	exits 0 lockstep recover r
	jq '.setup, .workload' r/run.json | diff before -
}

run_tests "$@"
