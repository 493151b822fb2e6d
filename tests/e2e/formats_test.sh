#!/bin/sh
# A run stored by an earlier release opens, whole. tests/runs has one of each format.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"

test_format_1() {
	cp -r "$ROOT/tests/runs/format-1" r
	lockstep events r --json >listed
	same "$(wc -l <listed)" "$(babeltrace2 r/trace | wc -l)"
	lockstep table --raw --json r | jq -r '"\(.phase) \(.["vmstat.cs"]) \(.["load.one"])"' >rows
	same "$(cat rows)" "$(tail -n 3 r/raw/vmstat.log | awk '{ print "nap", $12, "10.54" }')"
	exits 0 lockstep report r -o r.html
	# The summary is computed anew from the trace, and must have all that was stored.
	rm r/run.json
	exits 0 lockstep recover r
	json r/run.json "contains($(cat "$ROOT/tests/runs/format-1/run.json"))"
}

# It computed for 0.3 s in the phase `work`, most of it in sixty(), and then slept for 0.2 s.
test_format_1_with_tasks_and_stacks() {
	cp -r "$ROOT/tests/runs/format-1-tasks" r
	same "$(lockstep events r --json | wc -l)" "$(babeltrace2 r/trace | wc -l)"
	lockstep summary r --json >answer
	json answer '[.path[] | select(.program == "hot" and .state == "running" or .call == "clock_nanosleep").s * 10 | round] == [3, 2]'
	json answer '.stacks.samples == 60 and (.phases[] | select(.name == "work").functions[0].name == "sixty")'
	lockstep table r --processes >processes
	has ',workload,hot,' processes
	exits 0 lockstep report r -o r.html
}

run_tests "$@"
