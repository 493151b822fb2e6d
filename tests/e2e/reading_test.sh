#!/bin/sh
# Seeing what collectors read, and starting at once. Tight limits are in tests/long/precision_test.sh.
# shellcheck disable=SC2086,SC2317 # $QUICK is a list of words; run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$(dirname "$0")/run.sh"

# Each reads 5 or 10 ms after its first write, and writes again 20 or 40 ms after that.
aligns_reads() {
	source=$1
	shift
	exits 0 lockstep run -o r -i 250ms --tolerance 20ms -n 10 "$@" "a=ticker -r $source -w 20 200" \
		"b=ticker -r $source -w 40 170 | cat"
	judge r
	measured "$*: $(jq -c .error r.witness)"
	json r.witness '.complete == 10 and .error.p50 < 3000'
	json r/run.json 'all(.collectors[]; .align == "read" and .basis == "read" and .verified and
		(.shared | not) and .span_ns.p50 < 3e6)'
	has '^ +b .* by its first read' err
}

test_the_fsnotify_hook_sees_reads() {
	needs_fsnotify
	aligns_reads /proc/stat --hook fsnotify
	json r/run.json 'all(.collectors[]; .estimated_instants == 0)'
}

test_the_system_call_hook_sees_reads() {
	aligns_reads /proc/1/stat --hook syscall
	json r/run.json 'all(.collectors[]; .estimated_instants == 0)'
}

test_spot_checks_see_what_fsnotify_cannot() {
	needs_fsnotify
	exits 0 lockstep run -o r $QUICK -n 20 --hook fsnotify 'ticker -r /proc/1/stat -w 20 60'
	judge r
	json r.witness '.complete == 20 and .error.p50 < 3000'
	json r/run.json '.collectors[0] | .basis == "read" and .estimated_instants > 10'
	has 'by its first read \([0-9]+ estimated\)' err
}

# By the kernel's own list of what lockstep has attached.
test_a_workload_gets_no_hook_on_its_system_calls_unless_asked() {
	cat >own-hooks <<-'EOF'
		sed -n 's/^tp_name:\t//p' /proc/"$(jq .pids.lockstep "$LOCKSTEP_RUN/run.json")"/fdinfo/* >"$1"
	EOF
	exits 0 lockstep run -o r $QUICK --require-lock vmstat -- sh own-hooks default
	has sched_switch default
	lacks sys_enter default
	json r/run.json '.hook != "syscall" and .locked'
	exits 0 lockstep run -o s $QUICK --require-lock --hook syscall vmstat -- sh own-hooks asked
	has sys_enter asked
	exits 0 lockstep trials -o t --repeat 2 $QUICK vmstat --case a=true
	cat t/*/*/run.json >trials
	json trials '.hook != "syscall"'
	background sleep 60
	exits 0 lockstep run -o p $QUICK -n 2 --pid $PID vmstat
	json p/run.json '.hook != "syscall"'
}

test_what_is_no_counter_file_is_no_reading() {
	exits 143 lockstep run -o r $QUICK -n 3 --hook syscall 'a=ticker -r /proc/self/maps 80' \
		'b=ticker -r /proc/self/status 80' 'c=ticker -r /etc/passwd 80' 'd=ticker 80' -- \
		sh -c 'while :; do read -r _ </proc/stat; sleep 0.01; done'
	json r/run.json 'all(.collectors[]; .basis == "write" and .span_ns.p50 == null)'
}

test_align_write_and_inotify_say_what_the_instant_rests_on() {
	exits 0 lockstep run -o r $QUICK -n 3 --align write 'ticker -r /proc/stat -w 20 60' 'top -b -d 0.06'
	json r/run.json 'all(.collectors[]; .align == "write" and .basis == "write" and (.shared | not))'
	exits 0 lockstep run -o s $QUICK -n 3 --observe inotify 'ticker 80' procfs 'free -s 0.08' \
		'perf stat -a -x, -e cs -I 80'
	json s/run.json '[.collectors[].basis] == ["write", "shared", "shared", "release"]'
	has '^ +perf .* by its release.*unverified' err
}

test_bpftool_shows_each_collectors_reads() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount sh -ec 'mount -t bpf bpf /sys/fs/bpf
		lockstep run -o r $1 --pin /sys/fs/bpf/demo --require-lock "ticker -r /proc/stat 80" "ticker 80" -- \
			bpftool -j map dump pinned /sys/fs/bpf/demo/lockstep_stats >dump' - "$QUICK"
	json dump 'map(.formatted.value) | .[0].reads > 3 and .[0].last_read_ns > 0 and .[1].reads == 0'
}

# started_after RUN: the seconds from the run's first event to its workload's start.
started_after() {
	lockstep events "$1" --json | jq -s '(map(select(.type == "workload"))[0].time_ns | tonumber) / 1e9 -
		(.[0].time_ns | tonumber) / 1e9'
}

test_the_workload_starts_before_the_lock_unless_that_is_required() {
	exits 0 lockstep run -o r --tolerance 20ms --observe ebpf vmstat iostat 'ticker 1000' -- true
	has 'locked after' err
	json r/run.json '.locked and .complete_barriers == 1'
	holds "$(started_after r) < 4.5"
	lockstep table r --json >rows
	json rows '.["vmstat.cs"] > 0 and .["iostat.%idle"] != null'
	exits 0 lockstep run -o s $QUICK --require-lock 'ticker 80' -- true
	same "$(lockstep events s --json | jq -r 'select(.type == "lock" or .type == "workload").type' | head -n 1)" lock
}

test_writes_during_a_pause_give_no_rows_under_inotify() {
	start_run r $QUICK -n 25 --observe inotify 'ticker 90'
	for signal in TSTP STOP; do
		kill -$signal $PID
		sleep 0.43
		kill -CONT $PID
		sleep 0.4
	done
	ends_with 0
	sed 's/t=\([0-9]*\) .*/\1/' r/raw/ticker.log >clock
	# By its own clock, each row's error and window are what the run says.
	lockstep table r --json | jq -s --slurpfile clock clock 'map(select(.["ticker.n"]) |
		(.["ticker.n"] - 1) as $i | {late: ($clock[$i] / 1e6 - .barrier * 100),
		wrong: ((.["ticker.window_ms"] // 0) as $window |
			if $window > 0 then $window - ($clock[$i] - $clock[$i - 1]) / 1e6 else 0 end)})' >seen
	json seen 'length > 8 and length < 22 and all((.late | fabs) < 55 and (.wrong | fabs) < 20)'
}

test_time_and_pid_namespaces() {
	exits 0 unshare --time --monotonic 1000 --pid --mount-proc --fork \
		lockstep run -o r $QUICK -n 5 --require-lock 'ticker -r /proc/stat 80'
	judge r
	json r.witness '.complete == 5 and .error.p50 < 3000'
	json r/run.json '.observe == "ebpf" and .collectors[0].basis == "read"'
	same "$(lockstep events r --json | jq 'select(.type == "launch" or .type == "write").pid' | sort -u | wc -l)" 1
}

run_tests "$@"
