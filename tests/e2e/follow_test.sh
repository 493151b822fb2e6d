#!/bin/sh
# Following a growing run gives what reading it afterwards gives.
# shellcheck disable=SC2317 # run_tests calls the tests
# shellcheck source=tests/e2e/outlets.sh
. "$(dirname "$0")/outlets.sh"

REMOTE=tcp://127.0.0.1:7411

# read_as FORM SOURCE [OPTION...]: execs, so call it in a subshell.
read_as() {
	form=$1
	shift
	case "$form" in
	events) exec lockstep events "$@" --json ;;
	rows) exec lockstep table "$@" --long ;;
	state) exec lockstep state "$@" --json --follow ;;
	esac
}

# Starts a follower of each form on the directory and on the port, once the run has stored some rows.
follow_in_every_form() {
	within 20 has_rows run 2
	lockstep mark --run run --begin before
	followers=
	for form in events rows state; do
		background read_as "$form" run --follow >"$form".local 2>"$form".local.log
		followers="$followers $PID"
		background read_as "$form" "$REMOTE" --follow >"$form".remote 2>"$form".remote.log
		followers="$followers $PID"
	done
	for form in events rows state; do
		within 20 test -s "$form".local -a -s "$form".remote
	done
	lockstep mark --run run --begin after
	within 20 grep -q before/after state.local
}

# followers_exit STATUS: and then reads the run afterwards.
followers_exit() {
	for follower in $followers; do
		status=0
		wait "$follower" || status=$?
		same "$status" "$1"
	done
	for form in events rows state; do
		(read_as "$form" run) >"$form".later || [ "$1" -ne 0 ]
	done
}

all_are_the_same() {
	for form in events rows state; do
		for place; do cmp "$form"."$place" "$form".later; done
	done
	has '"name":"before"' events.later
	has ',t,,ns,' rows.later
	# The changes that were followed add up to the state in the history.
	jq -cs 'group_by(.path) | map(last | select(.value != null))' "state.$1" >folded
	lockstep state run --json | jq -cs 'sort_by(.path)' | cmp - folded
}

test_a_run_that_ends_is_followed_exactly() {
	background lockstep run -o run --listen 7411 -i 100ms --tolerance 30ms --stay-awake never \
		't=poll:date +ns=%N' 'loop=while :; do echo a=$$; sleep 0.07; done'
	run=$PID
	follow_in_every_form
	stop "$run"
	followers_exit 0
	all_are_the_same local remote
	has '"value":"held"' state.remote
}

test_a_run_that_is_killed_between_writes_is_followed_exactly() {
	background quick -o run --listen 7411 -i 1s
	run=$PID
	follow_in_every_form
	barriers=$(grep -c '"type":"barrier"' events.remote)
	within 10 awk "/\"type\":\"barrier\"/ { n++ } END { exit n <= $barriers }" events.remote
	kill -KILL "$run"
	followers_exit 1
	all_are_the_same local remote
	has 'has no end.*lockstep recover' events.local.log
	has 'lost the run' events.remote.log
	lockstep recover run
	exits 0 lockstep events run --follow
	has 'end reason=recovered' out
}

test_a_run_that_is_killed_in_a_flood_never_gave_what_it_lacks() {
	background quick -o run --listen 7411
	run=$PID
	follow_in_every_form
	background sh -c 'while lockstep mark --run run flood; do :; done' 2>/dev/null
	within 20 grep -q '"marks/instants","value":30}' state.remote
	kill -KILL "$run"
	followers_exit 1
	all_are_the_same local
	for form in events rows; do
		head -c "$(wc -c <"$form".remote)" "$form".later | cmp - "$form".remote
	done
	lockstep recover run
}

test_a_remote_reader_without_follow_gets_the_past_and_returns() {
	make_key key
	background quick -o run --listen 7411 --key key
	within 10 has_rows run 5
	lockstep events "$REMOTE" --key key --filter 'type == "barrier"' >some
	lockstep table "$REMOTE" --key key >rows
	lockstep state "$REMOTE" --key key --at 100ms >remote
	exits 1 lockstep state "$REMOTE" --key key --at 1h
	has 'so far reaches' err
	stop "$PID"
	holds "$(wc -l <some) >= 5 && $(wc -l <rows) > 5"
	lockstep events run --filter 'type == "barrier"' | head -n "$(wc -l <some)" | cmp - some
	lockstep table run | head -n "$(wc -l <rows)" | cmp - rows
	lockstep state run --at 100ms | cmp - remote
}

test_a_stopped_follower_loses_nothing_and_a_quiet_one_sleeps() {
	background quick -o run --listen 7411 -i 1h
	run=$PID
	within 10 lockstep mark --run run first
	background lockstep events "$REMOTE" --follow >remote
	remote=$PID
	background lockstep events run --follow >near
	near=$PID
	within 10 grep -q first remote
	kill -STOP "$remote"
	peer <<-'EOF'
		marker = Peer("run/control.sock")
		for i in range(3000):
		    marker.ask(op="mark", name="step", fields={"i": i, "padding": "x" * 2000})
	EOF
	kill -CONT "$remote"
	within 20 grep -q '"i":2999' remote
	within 20 grep -q '"i":2999' near
	wakes=$(awk '/^voluntary/ { print $2 }' "/proc/$near/status")
	sleep 1
	holds "$(awk '/^voluntary/ { print $2 }' "/proc/$near/status") - $wakes < 5"
	stop "$near"
	stop "$run"
	wait "$remote"
	lockstep events run | cmp - remote
}

test_a_flight_recorder_is_followed_from_a_checkpoint() {
	background quick -o run --ring-time 1s
	run=$PID
	within 10 lockstep mark --run run --begin early
	sleep 0.2
	background lockstep state run --follow marks metrics >out
	within 10 grep -q metrics/t/ns out
	stop "$run"
	wait "$PID"
	has 'marks/open +early' out
}

run_tests "$@"
