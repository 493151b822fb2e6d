#!/bin/sh
# shellcheck disable=SC2317 # run_tests calls the tests
# shellcheck source=tests/e2e/outlets.sh
. "$(dirname "$0")/outlets.sh"

test_a_snapshot_has_columns_whose_header_left_the_ring() {
	cat >counter <<-'EOF'
		#!/bin/sh
		echo 'first second'
		i=0
		while sleep 0.1; do echo "$((i += 1)) $((2 * i))"; done
	EOF
	chmod +x counter
	background lockstep run -o run --ring-time 1s --stay-awake never --tolerance 20ms --lock-timeout 2s n=./counter
	within 30 jq -e .period_ns run/run.json
	lockstep mark --run run --begin long
	sleep 2.5
	lockstep mark --run run just-now
	same "$(lockstep snapshot run)" run/snapshots/0001
	lockstep table run/snapshots/0001 >one.csv
	period=$(jq .period_ns run/run.json)
	rows=$(cells one.csv n.second | grep -c .)
	holds "$rows >= 2 && $rows <= 1e9 / $period + 1"
	same "$(cells one.csv phase | sort -u)" long
	same "$(count run/snapshots/0001 'name == "just-now"')" 1
	json run/snapshots/0001/run.json '.snapshot.reason == "request" and .ending == "complete"'
	same "$(babeltrace2 run/snapshots/0001/trace | wc -l)" "$(count run/snapshots/0001 true)"

	kill -USR1 "$PID"
	within 10 test -d run/snapshots/0002
	stop "$PID"
	json run/snapshots/0003/run.json '.snapshot.reason == "end"'
	json run/run.json ".snapshots == 3 and .barriers > $rows and .lost_events == 0"
	same "$(ls -A run)" "$(printf 'run.json\nsnapshots')"
	exits 1 lockstep table run
	has 'flight recorder.*run/snapshots' err
}

test_a_trigger_on_a_column_fires_once_and_keeps_what_follows() {
	echo level=1 >level
	shows 0 -o run --ring-time 500ms --snapshot-on 'g.lev* > 90' --snapshot-after 500ms \
		--snapshot-gap 1ms 'g=poll:cat level' -- sh -c 'sleep 1; echo level=95 >next; mv next level
		sleep 1; mv level away; sleep 0.3; mv away level; sleep 0.7'
	json run/run.json '.snapshots == 2'
	json run/snapshots/0001/run.json '.snapshot.reason == "trigger"'
	lockstep table run/snapshots/0001 >one.csv
	holds "$(cells one.csv g.level | grep -c '^1$') >= 3"
	holds "$(cells one.csv g.level | grep -c '^95$') >= 3"
}

test_a_small_ring_stays_small_and_says_so() {
	shows 0 -o run --ring-size 16K --ring-time 1h -n 60
	has 'short of --ring-time' err
	holds "$(stat -c %s run/snapshots/0001/trace/stream_0) < 32768"
	lockstep table run/snapshots/0001 >one.csv
	rows=$(cells one.csv t.ns | grep -c .)
	holds "$rows >= 5 && $rows < 60"
}

test_a_misspelt_column_is_reported() {
	shows 0 -o run --ring-time 1s --snapshot-on 't.nz > 1' -n 10
	has "no column 't.nz'; did you mean t.ns" err
}

test_recording_outlasts_a_snapshot_that_does_not_fit() {
	mkdir small
	mount -t tmpfs -o size=1M tmpfs small
	at_exit 'umount -l small'
	background quick -o small/run --ring-time 1s
	within 10 jq -e .period_ns small/run/run.json
	cat /dev/zero >small/filler || true
	exits 1 lockstep snapshot small/run
	has 'No space left' err
	same "$(ls -A small/run/snapshots)" ''
	rm small/filler
	same "$(lockstep snapshot small/run/)" small/run/snapshots/0001
	stop "$PID"
}

test_bad_options_are_refused_and_leave_nothing() {
	shows 125 -o run --snapshot-on 't.ns > 1'
	has 'needs a ring' err
	shows 125 -o run --ring-time 1s --snapshot-on 't.ns >'
	has 't.ns ><HERE>' err
	shows 125 -o run --ring-time 1s --snapshot-on 't.ns > 1 && type == "mark"'
	has 'use one kind' err
	shows 125 -o run --ring-size 1K
	[ ! -e run ] || fail 'a run directory is left'
	background quick -o run
	within 10 has_rows run 1
	exits 1 lockstep snapshot run
	has 'no flight recorder' err
	stop "$PID"
}

run_tests "$@"
