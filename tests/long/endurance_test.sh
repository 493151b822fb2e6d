#!/bin/sh
# A hundred SIGKILLs under each hold, and a simulated year of seconds.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

test_a_hundred_kills_under_signals() {
	kill_at_random signal 100
}

test_a_hundred_kills_under_the_freezer() {
	kill_at_random freezer 100
}

test_a_year_of_one_second_barriers() {
	SIM_YEAR_PERIOD_S=1 "$BUILD/tests/sim/method_test"
}

run_tests "$@"
