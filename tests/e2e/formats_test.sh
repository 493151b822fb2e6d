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

run_tests "$@"
