#!/bin/sh
# Every kind of collector and every way to drive one, on the real kernel.
# shellcheck disable=SC2086 # $QUICK is a list of options
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

mixed_under() {
	mixed_company -n 10 --tolerance 5ms --hold "$1"
	json r.witness '.complete >= 9 and .skew.p50 < 5000'
	json r/run.json '[.collectors[].timer] == ["countdown", "absolute", "restarting", "restarting"]'
}

test_mixed_company_under_signals() {
	mixed_under signal
}

test_mixed_company_under_the_freezer() {
	mixed_under freezer
}

test_a_pausing_script_gives_whole_samples_beside_a_poll_that_hangs() {
	exits 0 lockstep run -o r -i 400ms -n 6 --tolerance 20ms \
		'slow=while :; do date +t=%s%N; sleep 0.12; echo end; sleep 0.24; done' 'hung=poll:sleep 1000'
	json r/run.json '.period_ns == 400000000 and .locked and
		(.collectors[0] | .samples == 6 and .extra == 0) and (.collectors[1] | .missed == 6)'
	has 'the poll hung timed out' err
	reads_cleanly r
	same "$(grep -c ' sample: .*role = ( "barrier".*measured = ( "yes".*writes = 2, bytes = 26,' r.text)" 6
	nothing_left r 0
}

test_a_tool_that_samples_on_sigcont_and_one_that_samples_in_a_child() {
	exits 0 lockstep run -o r $QUICK -n 10 'ticker -k cont 90' 'child=timeout 100 setsid -w ticker 90'
	judge r
	json r.witness '.complete >= 9 and .doubled == 0 and .skew.p50 < 3000'
}

test_top_gives_one_frame_at_each_barrier() {
	for hold in signal freezer; do
		exits 0 lockstep run -o $hold -i 250ms -n 4 --tolerance 20ms --hold $hold top
		lockstep events $hold --json --filter 'type == "output" || type == "sample"' | jq -s '
			[foreach .[] as $event ({}; {frames: ((if .ended then 0 else .frames end) +
				([$event.bytes | strings | scan("top - ")] | length)), ended: ($event.type == "sample")};
				select($event.role == "barrier").frames)]' >frames
		json frames 'length >= 6 and all(. == 1)'
	done
}

test_jittery_work_is_aligned_by_its_wake_and_called_unverified() {
	exits 0 lockstep run -o r -i 150ms -n 8 --tolerance 3ms 'ticker -w 15 -j 40 70'
	has 'ticker takes about .* its wake is aligned instead' err
	has 'wake-aligned \(unverified\)' err
	judge r -k woke
	json r.witness '.complete >= 7 and .error.p50 < 3000'
	json r/run.json '.collectors[0] | .align == "wake" and .verified == false'
}

test_a_poll_a_kick_and_every() {
	cat >c.ini <<-EOF
		[collector asked]
		poll = date +t=%s%N
		[collector kicked]
		command = ticker -k kick 0
		kick = USR1
		[collector seldom]
		command = ticker 270
		every = 3
	EOF
	exits 0 lockstep run -o r $QUICK -n 12 -c c.ini
	json r/run.json '.period_ns == 100000000 and [.collectors[].drive] == ["poll", "kick", "hold"] and
		[.collectors[] | .samples + .missed] == [12, 12, 4] and .complete_barriers >= 11'
	rm r/raw/seldom.log
	judge r
	json r.witness '.complete >= 11 and .error.p50 < 5000'
}

test_a_failing_poll_gives_gaps_and_its_message_is_no_data() {
	exits 0 lockstep run -o r $QUICK 'ticker 90' \
		'bmc=poll:test ! -e down && echo up=1 || { echo no route >&2; echo half; exit 1; }' \
		-- sh -c 'touch down; sleep 0.5; rm down; sleep 0.5'
	has 'the poll bmc failed; it said: .*no route' err
	has 'bmc is sampling again' err
	json r/run.json '.collectors[0].missed == 0 and (.collectors[1] | .missed >= 3 and .samples >= 3)'
	has 'no route' r/raw/bmc.err
	lacks 'no route' r/raw/bmc.log
}

test_a_tool_that_exits_is_reported_and_restarted_if_asked() {
	printf '[collector brief]\ncommand = ticker -n 12 90\nrestart = yes\n' >c.ini
	exits 0 lockstep run -o r $QUICK -n 22 -c c.ini 'ticker 90' 'frail=ticker -k eintr 90'
	has 'frail exited with status 3 right after a hold' err
	has 'brief exited with status 0.*starting it again' err
	json r/run.json '(.collectors[0] | .restarts >= 1 and .samples >= 12) and
		.collectors[1].samples >= 21 and (.collectors[2] | .status == "dead" and .missed == 22)'
}

attaches() {
	background nice -n 3 ticker 90 >own.log
	ticker=$PID
	cat "/proc/$ticker/cgroup" >cgroup
	printf '[collector own]\npid = %s\n' "$ticker" >c.ini
	exits 0 lockstep run -o r $QUICK -n 10 -c c.ini "$@" 'ticker -s 40 90'
	judge r
	json r.witness '.complete >= 9 and .skew.p50 < 3000'
	same "$(cat "/proc/$ticker/cgroup")" "$(cat cgroup)"
	same "$(ps -o cls=,ni= -p "$ticker" | xargs)" 'TS 3'
	lines=$(wc -l <own.log)
	within 2 awk "END { exit NR <= $lines }" own.log
}

test_an_attached_process_is_left_as_it_was() {
	attaches --hold signal --observe inotify
}

test_an_attached_process_gets_its_cgroup_back() {
	attaches --hold freezer --observe ebpf
}

follows_files() {
	cat >c.ini <<-'EOF'
		[collector rotated]
		command = ticker -o a.log 90
		watch = a.log
		[collector truncated]
		command = ticker 90 >b.log
		watch = b.*
		[collector rewritten]
		command = ticker -O c.txt 90
		watch = c.txt
		[collector late]
		command = sleep 0.2; mkdir -p d/e; while :; do n=$((n + 1)); date +t=%s%N >d/e/$n; sleep 0.08; done
		watch = d/e
	EOF
	exits 0 lockstep run -o r $QUICK --observe "$1" -c c.ini -- \
		sh -c 'sleep 0.43; mv a.log a.old; truncate -s 0 b.log; sleep 0.8'
	judge r
	json r.witness '.complete >= .barriers - 1 and .barriers >= 12 and .doubled == 0 and .skew.p50 < 5000'
	same "$(cat a.old a.log)" "$(cat r/raw/rotated.log)"
	same "$(tr -d '\0' <r/raw/truncated.log | wc -c)" "$(wc -c <r/raw/truncated.log)"
}

test_ebpf_follows_files_that_are_rotated_truncated_and_late() {
	follows_files ebpf
}

test_inotify_follows_files_that_are_rotated_truncated_and_late() {
	follows_files inotify
}

# cycles LOG: in nanoseconds by a ticker's own clock, the longest last.
cycles() {
	cut -c9-21 "$1" | awk 'NR > 1 { printf "%.0f\n", $1 - last } { last = $1 }' | sort -n
}

test_policies_show_in_the_number_of_holds() {
	exits 0 lockstep run -o every $QUICK -n 12 --resync 4 'ticker 95'
	json every/run.json '.collectors[0] | .holds >= 3 and .holds <= 6 and .samples == 12'
	exits 0 lockstep run -o drift $QUICK -n 12 --resync drift:12ms 'ticker 95'
	json drift/run.json '.collectors[0] | .holds >= 3 and .holds <= 6 and .samples == 12'
	exits 0 lockstep run -o spread $QUICK -n 3 --max-delay 25ms 'ticker 95'
	json spread/run.json '.locked'
	holds "$(cycles spread/raw/ticker.log | tail -n 1) < 145e6"
}

test_exact_keeps_whole_seconds_for_real_tools_and_loops() {
	exits 0 "$ROOT/tools/witness" w lockstep run -o r --exact -n 3 --tolerance 10ms vmstat iostat perf sar \
		'loop=while :; do date +t=%s%N; sleep 1; done' \
		"py=/usr/bin/python3 -c 'import time
while True: print(f\"t={time.time_ns()}\"); time.sleep(1)'"
	json r/run.json '.period_ns == 1000000000 and .complete_barriers == 3 and
		[.collectors[].drive] == ["gate", "kick", "hold", "kick", "gate", "gate"]'
	has '^ +vmstat .* gated' err
	# shellcheck disable=SC2046 # three numbers
	skew $(grid r) w/vmstat w/iostat w/perf w/sar r/raw/loop.log r/raw/py.log >r.witness
	json r.witness '.complete == 3 and .doubled == 0 and .error.p50 < 5000'
}

test_exact_says_what_would_fit_where_nothing_can() {
	insisting ticker 'ticker -k hidden -o own.log 100'
	echo 'watch = own.log' >>ticker.ini
	exits 125 lockstep run -o r $QUICK --exact -c ticker.ini
	has "ticker needs [0-9.]+ ms a sample and a gate can't shorten its wait, so it can't keep --exact 100ms; use --interval [0-9]+ms" err
	[ ! -e r ]
	needs=$(sed -n 's/.*ticker needs \([0-9.]*\) ms.*use --interval.*/\1/p' err)
	advised=$(sed -n 's/.*use --interval \([0-9]*\)ms.*/\1/p' err)
	# The longest cycle is the one that was held. A late one may count with its lateness doubled.
	unheld=$(cycles own.log | tail -n 2 | head -n 1)
	holds "$needs >= 100 && $needs <= 101 + 2 * ($unheld / 1e6 - 100)"
	holds "$advised > $needs && $advised < $needs * 1.5"
}

test_a_gate_ends_the_right_sleep_or_fails() {
	exits 0 lockstep run -o r $QUICK -n 8 --exact 'loop=ticker 5000 >/dev/null & exec ticker -w 25 75'
	judge r
	json r.witness '.complete >= 7 and .error.p50 < 5000'
	for command in 'ticker 90 >/dev/null & exec ticker 100' 'ticker -w 50 50'; do
		insisting two "$command"
		exits 125 lockstep run -o "r$((runs += 1))" $QUICK -n 8 --exact -c two.ini
		has 'two has more than one long sleep' err
	done
}

test_the_lock_timeout_names_the_culprit() {
	exits 0 lockstep run -o r -i 100ms -n 3 --tolerance 500us --align write 'wild=ticker -w 1 -j 40 40'
	has 'wild kept the run from locking' err
	json r/run.json '.locked == false and .measured_barriers == 3 and .barriers > 15'
	exits 125 lockstep run -o r2 -i 100ms --tolerance 1us --lock-timeout 1500ms --require-lock 'ticker -j 1 90' -- touch ran
	has 'no lock after .*--require-lock' err
	[ ! -e ran ]
}

run_tests "$@"
