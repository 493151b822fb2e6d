#!/bin/sh
# Nothing stays stopped, frozen, boosted or running, however a run ends.
# shellcheck disable=SC2086 # $QUICK is a list of options
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

test_sigkill_at_random_under_signals() {
	kill_at_random signal 4
}

test_sigkill_at_random_under_the_freezer() {
	kill_at_random freezer 4
}

# A short sleep in a long period is held nearly all the time.
kills_both() {
	background ticker 30 >own.log
	ticker=$PID
	printf '[collector own]\npid = %s\n' "$ticker" >c.ini
	start_run r -i 300ms --tolerance 20ms --hold "$1" -c c.ini 'ticker -i 30 | cat' \
		'stray=setsid -f ticker -i 100000 >/dev/null; ticker 30'
	guardian=$(guardian_of r)
	exits 1 lockstep recover r
	has 'still running' err
	sleep 0.3
	kill -STOP "$guardian"
	kill -KILL "$PID" "$guardian"
	wait "$PID" || true
	[ -n "$(launched_by r)" ]
	exits 0 lockstep recover r
	nothing_left r "$PID"
	lines=$(wc -l <own.log)
	within 2 awk "END { exit NR <= $lines }" own.log
	same "$(ps -o cls= -p "$ticker" | xargs)" TS
	reads_cleanly r
	exits 0 lockstep recover r
	has 'needs no recovery' err
}

test_recover_after_both_are_killed_under_signals() {
	kills_both signal
}

test_recover_after_both_are_killed_under_the_freezer() {
	kills_both freezer
}

test_a_crash_loses_less_than_a_second_and_a_torn_trace_is_mended() {
	start_run r $QUICK 'ticker 90'
	sleep 0.5
	killed=$(date +%s%N)
	kill -KILL "$PID"
	within 2 nothing_left r "$PID"
	head -c 3000 /dev/zero >>r/trace/stream_0
	exits 0 lockstep recover r
	reads_cleanly r
	last=$(sed -n 's/.* end: .*wall_ns = \([0-9]*\).*/\1/p' r.text)
	holds "$killed - $last < 1e9"
	json r/run.json '.locked and .barriers >= 3'
}

test_a_run_that_was_killed_as_it_began_is_mended() {
	mkdir -p r/trace
	exits 0 lockstep recover r
	reads_cleanly r
}

test_recover_spares_a_process_that_has_a_recorded_pid() {
	start_run r $QUICK 'ticker 90'
	kill -KILL "$PID"
	within 2 nothing_left r "$PID"
	background sleep 100
	jq -c ".collectors[0].process[0] = $PID | .guardian[0] = $PID" r/held.json >reused
	cat reused >r/held.json
	exits 0 lockstep recover r
	within 1 is_asleep "$PID"
}

test_the_run_ends_cleanly_when_the_guardian_dies() {
	start_run r $QUICK --hold freezer 'ticker 30 | cat'
	kill -KILL "$(guardian_of r)"
	ends_with 125
	has 'guardian process has died' r.err
	nothing_left r "$PID"
}

# strace delays each child's PR_SET_PDEATHSIG until its parent has died.
test_a_guardian_that_dies_as_it_forks_leaves_no_poll() {
	start_run r $QUICK poll:date
	run=$PID
	guardian=$(guardian_of r)
	background strace -f -p "$guardian" -o calls -e trace=prctl -e inject=prctl:delay_enter=700ms
	within 5 grep -q PR_SET_PDEATHSIG calls
	kill -KILL "$guardian"
	PID=$run
	ends_with 125
	within 4 nothing_left r "$PID"
}

test_a_collectors_pid_is_kept_until_lockstep_knows_of_its_exit() {
	start_run r $QUICK 'ticker 90' 'ticker 80' poll:date
	# shellcheck disable=SC2046 # two pids
	set -- $(jq '.collectors[0, 1].process[0]' r/held.json)
	suspend_process "$PID"
	kill -KILL "$1" "$2"
	sleep 0.6
	same "$(state_of "$1") $(state_of "$2")" 'Z Z'
	kill -CONT "$PID"
	within 2 test ! -e "/proc/$1" -a ! -e "/proc/$2"
	kill "$PID"
	ends_with 0
}

settings_of() {
	echo "$(chrt -p "$1" | head -n 1 | cut -d : -f 2) $(cat "/proc/$1/timerslack_ns")"
}

has_settings() {
	[ "$(settings_of "$1")" = "$2" ]
}

test_an_attached_process_keeps_its_timer_slack_and_its_reset_on_fork() {
	background chrt --reset-on-fork --other 0 ticker 30 >own.log
	ticker=$PID
	within 2 test -s own.log
	echo 123456 >"/proc/$ticker/timerslack_ns"
	own=$(settings_of "$ticker")
	printf '[collector own]\npid = %s\n' "$ticker" >c.ini
	exits 0 lockstep run -o r $QUICK -n 2 -c c.ini
	same "$(settings_of "$ticker")" "$own"
	# A short sleep in a long period is boosted nearly all the time.
	for killed in lockstep both; do
		start_run $killed -i 300ms --tolerance 20ms -c c.ini
		within 2 sh -c "chrt -p $ticker | grep -q FIFO"
		[ $killed = lockstep ] || kill -STOP "$(guardian_of $killed)"
		kill -KILL "$PID"
		[ $killed = lockstep ] || exits 0 lockstep recover $killed
		within 2 has_settings "$ticker" "$own"
	done
}

test_the_timing_threads_code_is_in_memory_or_the_run_says_why_not() {
	start_run r $QUICK 'ticker 90'
	awk '/^[0-9a-f]+-/ { is_code = $2 ~ /x/ && $6 ~ /lockstep$|libc.so/ }
		is_code && /^(Size|Rss):/ { printf "%s ", $2 } is_code && /^VmFlags/ { print / lo/ }' "/proc/$PID/smaps" >code
	same "$(awk '$1 == $2 && $3' code | wc -l)" 2
	exits 0 prlimit --memlock=65536 setpriv --bounding-set -ipc_lock \
		lockstep run -o r2 $QUICK -n 1 --observe inotify 'ticker 90'
	has "can't lock lockstep's memory.*ulimit -l" err
}

test_int_term_and_hup_end_a_run_cleanly() {
	for signal in INT TERM HUP; do
		start_run $signal $QUICK 'ticker 30'
		sleep 0.25
		kill -$signal "$PID"
		ends_with 0
		json $signal/run.json '.ending == "interrupted" and .barriers > 0 and .barriers == .complete_barriers'
		reads_cleanly $signal
		nothing_left $signal "$PID"
		same "$(cd $signal && find . -mindepth 1 -maxdepth 1 -printf "%P\n" | sort | xargs)" 'raw run.json trace'
	done
}

grows() {
	[ "$(wc -l <own.log)" -gt $((lines + 5)) ]
}

test_a_stopped_lockstep_holds_nothing() {
	printf '[collector own]\ncommand = ticker -o own.log 20\nwatch = own.log\n' >c.ini
	start_run r -i 200ms --tolerance 20ms -c c.ini
	for signal in TSTP STOP; do
		kill -$signal "$PID"
		lines=$(wc -l <own.log)
		within 2 grows
		same "$(state_of "$PID") $(ps -o cls= -p "$(launched_by r)" | xargs)" 'T TS'
		kill -CONT "$PID"
		sleep 1
	done
	kill -INT "$PID"
	ends_with 0
	reads_cleanly r
	grep ' barrier: ' r.text | tail -n 1 >last
	has 'sampled = 1' last
}

test_nothing_outlives_the_run_however_it_resists() {
	exits 0 lockstep run -o r $QUICK -n 2 'ticker -i 90' \
		'forker=while :; do setsid -f ticker -i 100000 >/dev/null; echo x; sleep 0.08; done'
	nothing_left r 0
}

test_a_killed_run_leaves_no_gated_tool_spinning() {
	printf '[collector gated]\ncommand = ticker -i -o own.log 1000\nwatch = own.log\ngate = yes\n' >c.ini
	start_run r $QUICK -c c.ini
	lines=$(wc -l <own.log)
	kill -KILL "$PID"
	within 2 nothing_left r "$PID"
	holds "$(wc -l <own.log) <= $lines + 3"
}

test_the_child_of_an_attached_process_that_exits_is_not_left_real_time() {
	# shellcheck disable=SC2016 # for the inner shell
	background sh -c 'sleep 60 & echo $! >child; exec ticker 80' >own.log
	attached=$PID
	within 10 test -s own.log
	at_exit "kill $(cat child)"
	printf '[collector own]\npid = %s\n' "$attached" >c.ini
	start_run r $QUICK -c c.ini
	sleep 0.5
	kill "$attached"
	ends_with 0
	json r/run.json '.collectors[0].holds > 0'
	same "$(ps -o cls=,s= -p "$(cat child)" | xargs)" 'TS S'
}

test_a_process_that_is_only_watched_is_not_touched() {
	# shellcheck disable=SC2016 # for the inner shell
	background chrt -f 44 sh -c 'sleep 60 & echo $! >child; kill -STOP $!; exec ticker 80' >own.log
	printf '[collector own]\npid = %s\n' "$PID" >c.ini
	within 2 test -s child
	at_exit "kill -KILL $(cat child)"
	exits 0 lockstep run -o r $QUICK -n 2 --hold none -c c.ini
	same "$(ps -o cls= -p "$PID" | xargs) $(state_of "$(cat child)")" 'FF T'
}

test_collectors_are_real_time_only_around_the_barrier_and_only_if_allowed() {
	# shellcheck disable=SC2016 # for the workload
	exits 0 lockstep run -o r $QUICK 'ticker -P -p 25 65' -- \
		sh -c 'for i in $(seq 40); do ps -o cls= -p "$(jq ".collectors[0].process[0]" r/held.json)"; done; :'
	tail -n 6 r/raw/ticker.log >last
	has 'policy=1' last
	has TS out
	exits 0 lockstep run -o r2 $QUICK -n 3 --no-realtime 'ticker -P 90'
	lacks 'policy=1' r2/raw/ticker.log
}

run_tests "$@"
