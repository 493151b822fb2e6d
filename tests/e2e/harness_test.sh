#!/bin/sh
# The checks that other tests rely on can themselves fail.
# shellcheck disable=SC2086 # $QUICK is a list of options
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

test_a_test_that_hangs_is_ended_and_cleans_up() {
	mkdir -p tests/e2e
	cat >tests/e2e/hang_test.sh <<-EOF
		. "$ROOT/tests/e2e/lib.sh"
		test_hangs() {
			at_exit "touch $PWD/cleaned"
			setsid -f sh -c 'trap "" TERM; echo \$\$ >$PWD/stray; exec sleep 100'
			sleep 100
		}
		test_follows() {
			:
		}
		run_tests
	EOF
	exits 1 env TIME_LIMIT=0.5 sh tests/e2e/hang_test.sh
	has '^not ok 1' out
	has 'more than its limit' out
	has '^ok 2' out
	[ -e cleaned ]
	within 2 is_gone "$(cat stray)"
}

is_down_to_forks() {
	[ -z "$(launched_by r)" ] && [ "$(forks_of r | wc -l)" -eq 2 ]
}

test_nothing_left_sees_a_guardian_and_a_poll_that_has_not_started() {
	start_run r $QUICK poll:date
	guardian=$(guardian_of r)
	at_exit "kill -CONT $guardian"
	suspend_process "$PID"
	sleep 0.1
	kill -STOP "$guardian"
	kill -KILL "$PID"
	wait "$PID" || true
	within 2 is_down_to_forks
	! nothing_left r "$PID" || fail 'they are not seen'
	kill -CONT "$guardian"
	within 2 nothing_left r "$PID"
}

run_tests "$@"
