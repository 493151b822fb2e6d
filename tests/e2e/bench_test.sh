#!/bin/sh
# The benchmark and the demo still run. Their figures are not checked here.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

test_the_benchmark_runs() {
	exits 0 env QUICK=1 OUT=bench "$ROOT/tools/bench/run" crowd timestamps policies
	json bench/results.json '.results | (map(.contender) | contains(["floor", "inotify+signal", "--resync 5"])) and
		all(.n > 0 and .max >= .p50)'
	has '^  floor +[1-9]' out
	has '<polyline' bench/skew-64-trivial-at-100-ms-idle.svg
}

test_the_witness_finds_the_shared_reading_that_lockstep_claims() {
	exits 0 env QUICK=1 OUT=bench ONLY='idle: (default|--share never)$' "$ROOT/tools/bench/run" readings
	json bench/results.json '.results | map(select(.part == "claim")) | length == 2 and all(.p50 < 1000)'
	json bench/results.json '.results | map(select(.part == "skew")) | length == 2 and all(.missed < 5)'
}

test_the_demo_shows_tools_apart_and_then_aligned() {
	exits 0 "$ROOT/tools/demo"
	has '^With their readings aligned' out
	same "$(grep -c '^  [0-9:.]\{12\} .*%$' out)" 12
}

run_tests "$@"
