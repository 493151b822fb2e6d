#!/bin/sh
# The tight timing limits. They need a machine that is doing nothing else.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

# four_tools KIND OPTION...: leaves the witness's verdict on their reads or writes in r.witness.
four_tools() {
	kind=$1
	shift
	exits 0 "$ROOT/tools/witness" -r w lockstep run -o r -n 60 "$@" \
		'vmstat 1' 'iostat -x 1' 'mpstat 1' 'perf stat -I 1000 -a -x, -e task-clock,cs'
	# shellcheck disable=SC2046 # three numbers
	skew $(grid r) "w/vmstat.$kind" "w/iostat.$kind" "w/mpstat.$kind" "w/perf.$kind" >r.witness
	measured "witness $(jq -c .skew r.witness), run.json $(jq -c '[.skew_ns, .time_to_lock_ns]' r/run.json)"
	json r/run.json '.locked and .time_to_lock_ns <= 10 * .period_ns'
	json r/run.json "(.skew_ns.p50 / 1000 - $(jq .skew.p50 r.witness) | fabs) < 50"
	reads_cleanly r
}

test_the_readings_of_four_real_tools_under_load() {
	background stress-ng --cpu 4 --timeout 120 >/dev/null 2>&1
	four_tools reads
	json r.witness '.doubled == 0 and .skew.p50 <= 40 and .skew.p90 <= 200'
}

test_their_writes_when_those_are_aligned() {
	four_tools writes --align write
	json r.witness '.doubled == 0 and .skew.p50 <= 400 and .skew.p90 < 1000'
}

test_small_collectors_with_each_observer_and_hold() {
	for observer in ebpf inotify; do
		for hold in signal freezer; do
			exits 0 lockstep run -o "$observer-$hold" -i 100ms -n 50 --observe "$observer" --hold "$hold" \
				'ticker 100' 'ticker -s 25 100' 'ticker -s 50 100' 'ticker -s 75 100'
			judge "$observer-$hold"
			measured "$observer, $hold: $(jq -c . "$observer-$hold.witness")"
			json "$observer-$hold.witness" '.skew.p50 < 500 and .error.p50 < 500'
		done
	done
}

test_mixed_company_with_each_hold() {
	for hold in signal freezer; do
		rm -rf r
		mixed_company -n 40 --hold "$hold"
		json r.witness '.skew.p90 < 2000'
	done
}

run_tests "$@"
