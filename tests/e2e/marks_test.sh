#!/bin/sh
# shellcheck disable=SC2317 # run_tests calls the tests
# shellcheck source=tests/e2e/outlets.sh
. "$(dirname "$0")/outlets.sh"

marks() {
	lockstep events "$1" --filter 'type == "mark"' --json | jq -s . >marks.json
}

# The build directory may be closed to other users.
as_user() {
	user=$1
	shift
	setpriv --reuid "$user" --regid "$user" --clear-groups "$WORK/lockstep" "$@"
}

test_a_workload_marks_spans_with_fields() {
	shows 0 -o run -- sh -ec 'lockstep mark --begin build jobs=8 ratio=0.25 id=007 v=1.10 note=a=b
		sleep 0.3; lockstep mark --begin link; sleep 0.3; lockstep mark --end link
		lockstep mark --end build; lockstep mark -- "-last, \"one\""'
	marks run
	same "$(jq -c 'map([.edge, .name])' marks.json)" \
		'[["begin","build"],["begin","link"],["end","link"],["end","build"],["instant","-last, \"one\""]]'
	same "$(jq -c '.[0].fields' marks.json)" '{"jobs":8,"ratio":0.25,"id":"007","v":"1.10","note":"a=b"}'
	lockstep table run >run.csv
	has ',build,' run.csv
	has ',build/link,' run.csv
	[ ! -e run/control.sock ] || fail 'control.sock is left'
}

test_a_mark_has_the_time_of_its_call_though_the_run_answers_late() {
	background quick -o run
	run=$PID
	within 10 has_rows run 1
	suspend_process "$run"
	before=$(date +%s%6N)
	background lockstep mark --run run late
	sleep 1
	resumed=$(date +%s%6N)
	kill -CONT "$run"
	wait "$PID"
	stop "$run"
	marks run
	at=$(date -d "$(jq -r '.[0].time' marks.json)" +%s%6N)
	holds "$before <= $at && $at < $resumed"
}

test_the_workloads_user_marks_through_a_long_closed_path_and_others_are_refused() {
	cp "$BUILD/lockstep" .
	long=$(printf '%0200d/%0200d' 1 2)
	mkdir -m 700 closed
	shows 0 -o "closed/$long" --user nobody -- "$WORK/lockstep" mark mine
	same "$(count "closed/$long" 'name == "mine"')" 1

	background quick -o "$long" --user nobody -- sleep 60
	within 10 has_rows "$long" 1
	[ -S "$long/control.sock" ] || fail 'no control.sock'
	as_user "$(id -u nobody)" mark --run "$long" allowed
	exits 1 as_user 4242 mark --run "$long" refused
	has 'permission denied' err
	exits 1 as_user 4242 events "$long" --follow --depth 1
	has 'permission denied' err
	kill "$PID"
	wait "$PID" || true
	marks "$long"
	same "$(jq -c 'map(.name)' marks.json)" '["allowed"]'
}

test_bad_marks_are_refused_with_the_cause() {
	exits 2 lockstep mark alone
	has 'LOCKSTEP_RUN.*--run' err
	exits 1 lockstep mark --run nowhere x
	has 'nowhere: No such file' err
	background quick -o run
	within 10 has_rows run 1
	exits 2 lockstep mark --run run two words
	has 'not KEY=VALUE' err
	exits 2 lockstep mark --run run --begin --end x
	exits 2 lockstep mark --run run x a=1 a=2
	exits 2 lockstep mark --run run "$(printf %0256d 0)"
	exits 2 lockstep mark --run run x "a=$(printf %05000d 0)"
	lockstep mark --run run --begin open
	exits 1 lockstep mark --run run --end opne
	has "no span called 'opne' is open; the innermost is 'open'" err
	stop "$PID"
	same "$(count run 'type == "mark"')" 1
	exits 1 lockstep mark --run run x
	has 'no run is in progress' err
}

test_the_documented_client_works_and_no_mark_of_many_is_lost() {
	sed -n '/^### A client in Python/,$s/^    //p' "$ROOT/docs/formats.md" >client.py
	echo 'for i in range(5000): assert ask(op="mark", name="many")["op"] == "marked"' >>client.py
	shows 0 -o run -- python3 client.py
	same "$(count run 'name == "epoch" && fields.loss == 0.25')" 1
	same "$(count run 'name == "many"')" 5000
}

run_tests "$@"
