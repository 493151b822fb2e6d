#!/bin/sh
# The recipes and the tutorial, taken from their pages, and a BMC that goes away.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/bmc/lib.sh
. "$ROOT/tests/bmc/lib.sh"
. "$ROOT/tests/e2e/recipe.sh"

test_why_is_my_build_slow() {
	cook 'Why is my build slow?'
	has '(9[0-9]|100)% +sleep sleeping' err
	has ',workload,make,' processes.csv
	report_data build1.html >data
	has clock_nanosleep data
}

test_power_for_each_phase() {
	bmc_start
	export BMC
	cook 'Power for each phase'
	lockstep table --json power1 | jq -s . >rows
	json rows 'map(select(.["bmc.Pwr Consumption"] == 100).phase) | contains(["compile", "test"])'
	has 'lockstep report' power1.html
}

test_add_your_own_tool() {
	cook 'Add your own tool'
	has 'files.open,procs.count' out
	holds "$(grep -Ec ',[0-9]+,[0-9]+$' out) >= 7"
}

test_catch_a_rare_fault() {
	printf '#!/bin/sh\nsleep 1.5\nstress-ng --cpu 6 --timeout 2 --quiet\n' >service
	chmod +x service
	cook 'Catch a rare fault'
	json watch1/snapshots/0001/run.json '.snapshot.reason == "trigger"'
	has 'stress' fault.csv
}

test_a_cluster_job() {
	printf '#!/bin/sh\nsleep 2\n' >solver
	chmod +x solver
	export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
	cook 'A cluster job'
	json "job1/$(hostname)/run.json" '.period_ns == 1e9'
	has 'mpstat.all' job1.csv
}

test_a_bmc_that_stops_and_starts_again_leaves_gaps_for_itself_alone() {
	bmc_start
	simulator=$PID
	printf '[run]\ntolerance = 20ms\n[collector %s]\n' vmstat >node.ini
	printf '[collector %s]\n' iostat perf ipmi >>node.ini
	echo "args = $BMC" >>node.ini
	background lockstep run -o r -c node.ini -- \
		sh -c 'sleep 1.5; touch midway; until [ -e back ]; do sleep 0.1; done; sleep 3' 2>err
	run=$PID
	within 40 test -e midway
	kill "$simulator"
	sleep 3
	bmc_start
	touch back
	wait "$run"
	has 'the poll ipmi (timed out|failed)' err
	has 'ipmi is sampling again' err
	lacks 'stay awake' err
	lacks ' -P sim' r/run.json
	lockstep table --json r | jq -s . >rows
	json rows 'all(.["vmstat.cs"] != null and .["iostat.%idle"] != null and .["perf.context-switches"] != null)'
	json rows 'map(if .["ipmi.Pwr Consumption"] == 100 then "+" else "-" end) | add | test("^\\++--+\\++$")'
}

test_the_tutorial() {
	{
		echo 'sudo() { "$@"; }'
		# shellcheck disable=SC2016 # Markdown's backquotes
		sed -n '/^```sh$/,/^```$/{/^```/!p}' "$ROOT/docs/tutorial.md"
	} >tutorial
	exits 0 sh -e tutorial
	has '^  CPU time ' err
	has 'cgroup.cpu.%CPU.*perf.context-switches|perf.context-switches.*cgroup.cpu.%CPU' out
	has 'fast is better than best' result.md
	has 'gzip running' result.md
	has gzip first.html
	has gzip result.html
}

run_tests "$@"
