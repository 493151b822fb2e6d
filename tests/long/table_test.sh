#!/bin/sh
# The readers' time and memory, on a day of four collectors, on ten days, and on 100,000 processes.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"

test_a_day_and_ten_days() {
	BUILD=$(realpath --relative-base="$ROOT" "$BUILD") "$ROOT/tools/bench/table" 1 10 >lines
	jq -s . lines >figures
	measured "$(jq -c . figures)"
	json figures 'length == 2 and all(.table.first_seconds <= 5 * .days and .table.peak_kib <= 65536)'
	json figures '.[0].summary.peak_kib <= 65536'
	json figures '.[0] | .column.first_seconds <= 1 and .column.later_seconds <= 0.05 and
		.summary.first_seconds <= 1.3 and .summary.later_seconds <= 0.3 and
		.report.first_seconds <= 3.5 and .report.later_seconds <= 2.5'
	json figures 'all(.[][] | objects; .peak_kib <= 131072)'
}

test_a_day_with_its_tasks() {
	make -s -C "$ROOT" BUILD="$BUILD" "$BUILD/tools/bench/make_run"
	TASKS=1 "$BUILD/tools/bench/make_run" day 86400
	exits 0 env time -o used -f '{"s": %e, "kib": %M}' lockstep summary day --json
	measured "$(cat used)"
	json out '([.path[].s] | add) > 86399 and .processes[0].processes == 8640'
	json used '.s <= 2 and .kib <= 131072'
}

test_a_hundred_thousand_processes() {
	awk 'BEGIN {
		for (t = 0; t < 2000; t++) {
			print "\n# Time UID PID %usr %system %CPU CPU VSZ RSS kB_rd/s kB_wr/s Command"
			for (i = 0; i < 150; i++)
				printf "10:%02d:%02d 0 %d 1.00 1.00 2.00 0 %d %d 0.00 %d.00 cc%d\n", t / 60, t % 60,
					1000 + t * 50 + i, rand() * 99999, rand() * 9999, rand() * 99, (t * 50 + i) % 7000
		}
	}' >log
	exits 0 env time -o used -f %M lockstep report --as 'pidstat -h 1' log -o page.html
	measured "$(cat used) KiB"
	holds "$(cat used) <= 131072"
}

run_tests "$@"
