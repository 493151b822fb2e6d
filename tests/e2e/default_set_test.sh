#!/bin/sh
# `lockstep run` with no collector.
# shellcheck disable=SC2086,SC2016 # $QUICK is a list of options; scripts for the workload
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

rates_of() {
	lockstep table --rates --json "$1" | jq -s . >rows
}

# stand_in NAME SCRIPT: a program that hides the real one.
stand_in() {
	mkdir -p bin
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
	PATH=$PWD/bin:$PATH
}

test_the_shortest_workload_waits_for_no_barrier_and_has_a_row() {
	exits 0 timeout 30 lockstep run -o r -i 1h --tolerance 20ms -- true
	has 'these are used: procfs, cgroup, perf' err
	json r/run.json '.period_ns == 36e11 and .ending == "complete" and .complete_barriers == 1'
	same "$(lockstep events r --json | jq -s 'map(select(.type == "launch")) | length')" 0
	rates_of r
	json rows 'length == 1 and .[0].in_workload > 0 and .[0]["cgroup.cpu.usage"] > 0'
	json rows '.[0]["procfs.window_ms"] < 5000 and .[0].barrier * 3600 > now'
}

# Beside the answer: a line on what is used, and one on the alignment.
test_a_run_that_went_well_is_quiet() {
	exits 0 lockstep run -o r -i 1h --tolerance 1s -- sh -c 'echo the workload >&2'
	same "$(sed -n '2p' err)" 'the workload'
	same "$(grep -c '^lockstep: ' err)" 2
	lacks 'samples missed|locked after|no such sensors' err
	tail -n 1 err >last
	has '^lockstep: 1 of 1 barriers complete, .*skew p50 .*; the run is in r$' last
	lockstep summary r >out
	has 'collector +samples missed' out
	exits 0 lockstep run -o named -i 100ms --tolerance 20ms --require-lock 'ticker 100' -- \
		timeout 10 sh -c 'until grep -q "locked after" err; do sleep 0.02; done; echo the workload >&2'
	sed '/^the workload/q' err >before
	has '^lockstep: locked after [0-9.]+ [um]?s$' before
	holds "$(wc -l <before) <= 3"
	has 'collector +samples missed' err
}

test_its_counts_are_those_of_perf_and_of_the_kernel() {
	printf '[collector own]\npreset = counters\n[collector perf]\nargs = -e cs,migrations,page-faults\n[collector procfs]\n' >c.ini
	exits 0 lockstep run -o r -c c.ini $QUICK -- sh -c 'timeout 0.8 sh -c "while /bin/true; do :; done"; sleep 0.2'
	rates_of r
	for pair in context-switches:perf.cs page-faults:perf.page-faults context-switches:procfs.stat.ctxt; do
		json rows "(map(.[\"own.${pair%:*}\"]) | add) / (map(.[\"${pair#*:}\"]) | add) - 1 | fabs < 0.05"
	done
	exits 0 lockstep run -o d $QUICK -- true
	rates_of d
	json rows 'all(has("perf.context-switches") and has("perf.cpu-migrations") and has("perf.page-faults"))'
}

test_without_tasks_pidstat_joins_and_is_not_waited_for() {
	exits 0 timeout 30 lockstep run -o q -i 1h --tasks never -- true
	has 'these are used: procfs, cgroup, pidstat, perf' err
	lacks 'missed [0-9]' err
	exits 0 lockstep run -o r $QUICK --tasks never -- sh -c 'timeout 0.8 nice -n -10 yes >/dev/null; true'
	json r/run.json '.collectors[] | select(.name == "pidstat") | .samples >= 3 and .missed == 0'
	rates_of r
	json rows 'map(to_entries[] | select(.key | test("^pidstat.*:yes.%CPU")).value // 0) | max > 10'
}

test_with_no_tool_and_no_root_procfs_is_enough() {
	share_programs
	exits 0 as_nobody env PATH="$PWD/bin" lockstep run -o r $QUICK -- /bin/sleep 0.1
	has 'left out: pidstat \(not installed\)' err
	rates_of r
	disk=$(awk 'NR == 1 { print $3 }' /proc/diskstats)
	for column in cpu.user cpu0.idle meminfo.MemAvailable vmstat.pgmajfault "$disk.busy_ms" lo.rx_bytes; do
		json rows "map(select(.[\"procfs.window_ms\"] >= 10)) | length > 0 and all(.[\"procfs.$column\"] >= 0)"
	done
	! cat /proc/pressure/io || json rows 'all(.["procfs.pressure/io.some_total"] >= 0)'
}

test_a_tool_that_does_not_work_never_fails_the_run() {
	stand_in pidstat 'exit 2'
	exits 0 lockstep run -o q --tasks never -- true
	has 'left out: pidstat \(fails when run by itself\)' err
	stand_in pidstat '[ "$1" = -p ] || { echo no such option >&2; exit 1; }'
	stand_in nvidia-smi '[ "$1" = -L ] || exec sleep 100'
	exits 0 lockstep run -o r $QUICK --tasks never -- sleep 0.2
	has 'pidstat exited with status 1; it said: no such option; the run goes on without it' err
	has 'collector +samples missed' err
	rates_of r
	json rows 'length >= 2 and all(.["procfs.stat.ctxt"] > 0)'
}

test_it_needs_no_workload_and_a_named_collector_replaces_it() {
	exits 0 env --ignore-signal=CHLD lockstep run --dry-run $QUICK -n 2
	has 'cgroup \(no workload\)' err
	mv out set.ini
	exits 0 lockstep run -o r -c set.ini
	lacks 'no collector is named' err
	exits 0 lockstep run -o s $QUICK -n 2
	same "$(jq -c '[.collectors[].command]' r/run.json)" "$(jq -c '[.collectors[].command]' s/run.json)"
	json s/run.json '.measured_barriers == 2'
}

run_tests "$@"
