#!/bin/sh
# Sources that are only watched, the workload's captured output, and doing no harm.
# shellcheck disable=SC2016,SC2086,SC2317 # inner shells; $QUICK is a list of words; run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$(dirname "$0")/run.sh"

was_never_held() {
	lockstep events "$1" --json | jq -s --arg name "$2" 'map(select(.collector == $name).type)' >types
	json types 'any(. == "sample") and all(. != "hold" and . != "release")'
}

test_passive_sources_are_never_held_and_play_no_part_in_the_lock() {
	background ticker -o log 70
	printf '[collector file]\nwatch = log\n[collector keyed]\ncommand = ticker -P 130\npassive = yes\n' >run.ini
	exits 0 lockstep run -o r $QUICK -n 10 -c run.ini 'slow=passive:ticker -P 330' 'held=ticker 90'
	json r/run.json '.period_ns == 1e8 and .locked and .complete_barriers == 10 and .skew_ns.max == 0 and
		all(.collectors[:3][]; .drive == "passive" and (.verified | not) and .samples >= 2 and .missed == 0)'
	for name in file keyed slow; do was_never_held r $name; done
	lacks 'policy=[^0]' r/raw/slow.log
	has '^t=' r/raw/file.log
	reads_cleanly r
}

test_a_first_count_is_whole_although_the_next_comes_later() {
	printf '[preset bench]\ncommand = true\nmatch = ^done (?<done>\\d+)\ncount = done\n' >bench.ini
	exits 0 lockstep run -o r $QUICK --presets bench.ini --capture bench procfs -- sh -c \
		'sleep 0.15; echo done 60; sleep 0.6; echo done 40'
	lockstep table --json r | jq -s . >rows
	json rows 'map(.["workload.done"] | values) | add - 100 | fabs < 1e-5'
}

test_the_last_line_counts_although_the_relay_is_late() {
	printf '[preset rate]\ncommand = true\nmatch = ^tps (?<tps>\\d+)\ngauge = tps\n' >rate.ini
	exits 0 lockstep run -o r --presets rate.ini --capture rate procfs -- sh -c '
		relay=$(pgrep -x lstep-relay -P $PPID) && kill -STOP $relay && echo tps 42
		(sleep 0.1; kill -CONT $relay) >/dev/null 2>&1 &'
	lockstep table --json r | jq -s . >rows
	json rows 'map(.["workload.tps"] | values) == [42]'
}

test_a_tools_launch_comes_before_its_first_output() {
	share_programs
	for i in 1 2 3 4 5 6 7 8; do
		as_nobody lockstep run -o r$i -n 1 -i 100ms --tolerance 50ms vmstat 2>err$i &
	done
	wait
	for i in 1 2 3 4 5 6 7 8; do
		lockstep events --json r$i | jq -s 'map(.type)'
	done >types
	json types 'index("launch") < index("sample")'
	# A thread that is kept waiting for longer than the recorder sorts has its event stored late.
	holds "$(jq -s 'map(select(index("launch") < index("output"))) | length' types) > 4"
}

test_a_captured_benchmark_reaches_every_reader() {
	cat >bench.ini <<-'EOF'
		[preset bench]
		command = true
		match = ^done (?<done>\d+)$
		result = ^total (?<total>\d+)$
		count = done
	EOF
	exits 0 lockstep run -o r $QUICK --presets bench.ini --capture bench 'ticker 90' -- \
		sh -c 'echo done 0; for i in 1 2 3 4 5 6; do sleep 0.17; echo done 100; done; echo total 600'
	lockstep table --json r | jq -s . >rows
	json rows '(map(.["workload.done"] | values) | add | round) == 600 and .[-1].in_workload < 1 and
		(map(.in_workload) | add > 10 and max == 1) and (map(.["workload.age_ms"] | values) | length >= 5)'
	same "host,collector,name,value,unit
$(hostname),workload,total,600," "$(lockstep table --results r)"
	same "$(lockstep table r | tail -n +2 | wc -l)" "$(jq length rows)"
	lockstep table --readings r >readings
	lacks workload readings
	lockstep table r --columns 'ticker.*' | head -n 1 >header
	lacks in_workload header
	lockstep state r --at 500ms >shown
	has "done.* $(jq '.[5]["workload.done"] | floor' rows)" shown
	exits 0 lockstep report r -o report.html --columns workload.done
}

test_a_run_of_passive_sources_alone_starts_at_once() {
	exits 0 lockstep run -o r -i 100ms -n 5 'passive:ticker 70'
	has 'every source is passive' err
	json r/run.json '.measured_barriers == 5'
}

test_what_a_hold_would_harm_or_only_delay_is_made_passive() {
	cat >server.py <<-'EOF'
		import socket, time
		listener = socket.create_server(("127.0.0.1", 0))
		while True:
		    print("requests=0", flush=True)
		    time.sleep(0.2)
	EOF
	background /usr/bin/python3 server.py >server.log
	printf '[collector server]\npid = %s\n' $PID >run.ini
	background ticker -o log 200
	exits 0 lockstep run -o r -i 250ms --tolerance 20ms -n 2 -c run.ini 'tail -F log' 'ticker 200' \
		"bench=(while :; do :; done) & ticker 200"
	has 'server listens for connections.*passive = no' err
	has 'bench works between its samples' err
	has 'tail prints what comes to it from elsewhere' err
	has 'ticker samples every 20[0-9.]+ ms by itself, and is held to 250ms.* 2[0-9]% too high' err
	json r/run.json '[.collectors[].drive] == ["passive", "passive", "hold", "passive"]'
	was_never_held r server
	was_never_held r bench
}

test_passive_no_insists() {
	insisting bench '(while :; do :; done) & ticker 90'
	exits 0 lockstep run -o r $QUICK --no-realtime --lock-timeout 3s -n 20 -c bench.ini
	json r/run.json '.collectors[0] | .drive == "hold" and .holds > 0'
}

test_under_exact_what_no_gate_fits_is_made_passive() {
	exits 0 lockstep run -o r $QUICK --exact -n 5 'ticker -k hidden 130' 'gated=ticker 130'
	has 'ticker needs .* no gate fits it; so it is passive' err
	json r/run.json '.period_ns == 1e8 and [.collectors[].drive] == ["passive", "gate"] and .complete_barriers == 5'
}

test_captured_output_arrives_unchanged() {
	head -c 300000 /dev/urandom >data
	exits 3 lockstep run -o r $QUICK --capture generic 'ticker 97' -- sh -c 'cat data; echo done=1 >&2; exit 3'
	cmp data out
	has '^done=1$' err
	same "$(wc -c <r/raw/workload.log)" 300007
	# With one destination, the two streams keep their order. A terminal stays a terminal.
	lockstep run -o s $QUICK --capture generic -- sh -c 'for i in $(seq 50); do echo $i; echo $i >&2; done' 2>&1 |
		grep -Ex '[0-9]+' | sort -nc
	script -qec "stty cols 77; lockstep run -o t $QUICK --capture generic -- sh -c 'stty size <&1; echo a=1'" typescript >/dev/null
	has ' 77' typescript
	same "$(grep -c "^a=1$(printf '\r')\$" typescript)" 1
}

test_a_captured_workload_never_waits_for_lockstep() {
	cat >workload <<-'EOF'
		kill -STOP $PPID
		head -c 20000000 /dev/zero
		touch written
		while [ ! -e killed ]; do sleep 0.05; done
		echo alive
	EOF
	background lockstep run -o r $QUICK --capture generic -- sh workload >out 2>err
	within 20 test -e written
	kill -KILL $PID
	touch killed
	within 5 grep -aq alive out
	same "$(wc -c <out)" 20000006
}

test_what_cannot_be_passive_is_refused() {
	exits 125 lockstep run passive:poll:date
	has "a poll .* can't be passive" err
	exits 125 lockstep run --capture generic vmstat
	has 'capture is for a workload' err
	exits 125 lockstep run --capture vmsat -- true
	has "workload: there is no preset 'vmsat'.*try --capture generic" err
}

run_tests "$@"
