#!/bin/sh
# export --format perfetto, read back by Chromium's Trace-Viewer.
# shellcheck disable=SC2317 # run_tests calls the tests
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"
. "$ROOT/tests/e2e/phased.sh"
PATH=$BUILD/tools/bench:$PATH

# read_back SOURCE...: into read.json.
read_back() {
	command -v npm >/dev/null || skip "Trace-Viewer needs Node.js and npm"
	lockstep export "$@" --format perfetto -o trace.json
	node "$ROOT/tests/e2e/read_trace.js" "$("$ROOT/tools/unpack-traceviewer")" trace.json >read.json
	same "$(jq -c .warnings read.json)" '[]'
}

# trace FILTER: of the first process.
trace() {
	jq -cr ".processes[0] | $1" read.json
}

# table COLUMN: a level's values, as a counter should have them.
table() {
	jq -c "map(select(.[\"$1\"] != null) | [.barrier * $PERIOD_US, .[\"$1\"]])" run.json
}

test_a_real_run() {
	# procfs has a span in every row, and perf only once a hook has seen its reads.
	record_phased run procfs
	read_back run
	# On a busy machine, perf may have stretched the period.
	PERIOD_US=$(jq '.period_ns / 1000' run/run.json)
	for gauge in meter.board twin.tick flaky.up skew_us; do
		same "$(trace ".counters[\"$gauge\"]")" "$(table "$gauge")"
	done
	same "$(trace '.counters["perf.page-faults"]')" "$(jq -c 'map(select(.["perf.page-faults"] != null) |
		[(.barrier - (.["perf.window_ms"] * 1000 / '"$PERIOD_US"' | round)) * '"$PERIOD_US"', .["perf.page-faults"]])' run.json)"
	same "$(trace '.threads["flaky gaps"] | map(.begin + .length)')" \
		"$(jq -c 'map(select(.["flaky.up"] == null) | .barrier * '"$PERIOD_US"')' run.json)"
	same "$(trace '.threads["flaky gaps"][0].args.reason')" failed

	same "$(trace '.threads["perf holds"] | length')" \
		"$(lockstep events run --filter 'type == "hold" && collector == "perf"' | wc -l)"
	same "$(trace '.threads["perf samples"] | map(select(.args.barrier) |
		.begin - .args.barrier * '"$PERIOD_US"' - .args.error_us | fabs) | length > 20 and max < 3')" true
	same "$(trace '.threads["perf readings"] | map([.begin, .args.basis, .args.span_us, .name != "reading"])')" \
		"$(lockstep table --readings --json run | jq -sc 'map(select(.collector == "perf") |
			[.barrier * '"$PERIOD_US"' + (.error_us | floor), .basis, .span_us, .estimated or .span_estimated])')"
	holds "$(trace '.counters.span_us | length') > 20"
	same "$(trace '.threads.phases | map([.name, .args])')" \
		'[["fetch",{}],["build",{"jobs":8}],["test",{"never_ended":true}]]'
	same "$(trace '.threads["phases, level 2"][0] | [.name, .length >= 500000]')" '["link",true]'
	same "$(trace '.threads.marks[0].name')" '</script><img src=x onerror=alert(1)>"'
	same "$(trace '.threads.workload[0].name')" 'sh run.job'
}

test_a_process_for_each_host_and_a_part_of_each() {
	make_run a 300 node1
	make_run b 300 node2 1000
	read_back a b --from 150s --to 152s --columns vmstat.in
	same "$(jq -c '.processes | map([.name, (.counters | keys), (.counters["vmstat.in"] | map(.[1])),
		(.threads.phases | map(.name))])' read.json)" \
		'[["node1",["skew_us","vmstat.in"],[150,151,152],["build"]],["node2",["skew_us","vmstat.in"],[1150,1151,1152],["build"]]]'
}

test_bad_input_is_refused_and_nothing_is_lost() {
	make_run a 5
	echo precious >trace.json
	exits 2 lockstep export a -o trace.json
	has 'needs --format' err
	exits 2 lockstep export a --format perfetto
	exits 2 lockstep export a --format csv -o trace.json
	exits 1 lockstep export a nowhere --format perfetto -o trace.json
	exits 1 lockstep export a --format perfetto --columns nothing -o trace.json
	same "$(cat trace.json*)" precious
	exits 1 lockstep export a --format perfetto -o /dev/full
	has 'No space left' err
}

run_tests "$@"
