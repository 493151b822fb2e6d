# shellcheck shell=sh
# Makes the runs that told.sh describes, and their reports, in $RUNS. Starts the browser.

. "$ROOT/tests/e2e/page.sh"
. "$ROOT/tests/e2e/told.sh"

RUNS=$(mktemp -d)
trap 'browser_stop; rm -rf "$RUNS"' EXIT
(
	set -e
	cd "$RUNS"
	mkdir old new before after
	tell_job job 0 300
	tell_job more 100 600 100 0 2
	for trial in 1 2 3; do
		tell_job old/$trial $((trial * 200)) 300 $((90 + trial * trial))
		tell_job new/$trial $((trial * 200 + 100)) 600 $((140 + trial * trial))
	done
	tell_job new/4 900 600 9000 1
	tell_build build 0
	for trial in 1 2 3 4 5; do
		tell_build before/$trial $((trial * 100)) $((trial * 10)) $((trial == 5 ? 9000 : 500))
		tell_build after/$trial $((trial * 100 + 50)) $((400 + trial * 10)) 700 $((trial == 2 ? 900 : 0))
	done
	lockstep report build -o build.html
	lockstep report before after -o causes.html
	lockstep report job -o job.html
	lockstep report job more -o two.html
	lockstep report old new --goal max:app.tps -o trials.html
) 2>"$RUNS/log" || { cat "$RUNS/log" && exit 1; }
browser_start || exit 1

# shellcheck disable=SC2034 # for the scripts that source this
RANGE='[view.begin, view.end].map(Math.round)'
