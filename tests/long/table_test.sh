#!/bin/sh
# A day of four collectors becomes a table in 5 s and 64 MiB, and ten days in ten times as long.
# So does its summary, for a day.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"

test_a_day_and_ten_days() {
	BUILD=$(realpath --relative-base="$ROOT" "$BUILD") "$ROOT/tools/bench/table" 1 10 >lines
	jq -s . lines >figures
	measured "$(jq -c 'map({days, seconds, peak_kib, summary_seconds, summary_peak_kib})' figures)"
	json figures 'length == 2 and all(.seconds <= 5 * .days and .peak_kib <= 65536)'
	json figures '.[0] | .summary_seconds <= 5 and .summary_peak_kib <= 65536'
	json figures '.[1].peak_kib <= .[0].peak_kib + 1024'
}

run_tests "$@"
