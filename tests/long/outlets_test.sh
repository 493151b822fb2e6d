#!/bin/sh
# shellcheck disable=SC2317 # run_tests calls the tests
# shellcheck source=tests/e2e/outlets.sh
. "$(dirname "$0")/../e2e/outlets.sh"

test_a_five_second_ring_after_a_minute_gives_five_rows() {
	background lockstep run -o run --ring-time 5s 'vmstat -n 1'
	sleep 60
	lockstep table "$(lockstep snapshot run)" >ring.csv
	stop "$PID"
	rows=$(cells ring.csv vmstat.cs | grep -c .)
	holds "$rows >= 4 && $rows <= 6"
	same "$(($(wc -l <ring.csv) - 1))" "$rows"
	measured "a 5 s ring after a minute: $rows rows"
}

# The disk's thread waits in open() for a reader of the FIFO, which never comes.
test_a_disk_that_is_still_stalled_at_the_end_gets_no_summary() {
	background quick -o run 'x=poll:echo n=1; [ ! -p run/raw/x.err ] || echo stall >&2' 2>run.log
	within 10 has_rows run 1
	mkfifo run/raw/x.err
	sleep 1
	kill "$PID"
	exits 125 wait "$PID"
	has 'the disk is stalled' run.log
	lacks 'barriers complete' run.log
}

all_have_begun() {
	[ "$(grep -l checkpoint got.* | wc -l)" -eq 100 ]
}

# skews PHASE: the median and the 90th percentile, in us.
skews() {
	awk -F, -v phase="$1" '$4 == phase && $5 != "" { print $5 }' run.csv | sort -n |
		awk '{ at[NR] = $1 } END { print at[int((NR + 1) / 2)], at[int(NR * 0.9)] }'
}

phase() {
	lockstep mark --run run --begin "$1"
	sleep 10
	lockstep mark --run run --end "$1"
}

follow_with_a_hundred() {
	rm -f got.*
	readers=
	for i in $(seq 100); do
		background lockstep events run --follow --depth $((i < 100 ? 65536 : 10)) >"got.$i"
		readers="$readers $PID"
	done
	within 60 all_have_begun
	kill -STOP "$PID"
	lockstep mark --run run "round$1"
	phase followed
	lockstep mark --run run "done$1"
	kill -CONT "$PID"
	for i in $(seq 100); do within 20 grep -q "done$1" "got.$i"; done
	# shellcheck disable=SC2086 # a list of numbers
	kill $readers
	lockstep events run | sed -n "/\"round$1\"/,/\"done$1\"/p" >expected
	for i in $(seq 99); do sed -n "/\"round$1\"/,/\"done$1\"/p" "got.$i" | cmp - expected; done
	has where=subscriber got.100
}

test_a_hundred_subscribers_do_not_change_the_skew() {
	background lockstep run -o run vmstat iostat mpstat perf
	run=$PID
	within 30 has_rows run 1
	for round in 1 2 3; do
		phase alone
		follow_with_a_hundred "$round"
	done
	stop "$run"
	json run/run.json '.lost_events == 0'
	lockstep table run >run.csv
	alone=$(skews alone) followed=$(skews followed)
	measured "skew p50 and p90 in us: alone $alone; with 100 subscribers $followed"
	holds "${followed% *} < 1.5 * ${alone% *} + 50"
}

run_tests "$@"
