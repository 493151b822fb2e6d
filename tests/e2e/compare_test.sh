#!/bin/sh
# lockstep compare, as a command: goals, the gate, what else changed, and ranks.
# shellcheck disable=SC2086,SC2016 # $QUICK is a list of options; scripts for the workload
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"
# shellcheck source=tests/e2e/told.sh
. "$ROOT/tests/e2e/told.sh"
PATH=$BUILD/tools/bench:$PATH

# try STATUS ROUNDS --case...: trials in exp, of a benchmark that prints lines such as "tps 100". No
# neighbour lowers those, so what neighbours took is not recorded.
try() {
	cat >bench.ini <<-'END'
		[preset bench]
		match = ^now (?<tps>\d+)
		result = ^tps (?<tps>\d+)
		result = ^lat (?<lat>\d+)
		result = ^score (?<score>\d+)
		result = ^errors (?<errors>\d+)
		rate = tps:/s errors:/s
		gauge = lat:ms
		goal = tps
	END
	status=$1 rounds=$2
	shift 2
	exits "$status" lockstep trials -o exp --warmup 0 --repeat "$rounds" $QUICK --tasks never --presets bench.ini --capture bench procfs "$@"
}

test_each_goal_has_its_direction_and_its_threshold() {
	try 0 3 --case old='printf "tps 100$LOCKSTEP_TRIAL\nlat 50\nscore 7\nerrors 0\n"' \
		--case new='printf "tps 90$LOCKSTEP_TRIAL\nlat 40\nscore 7\nerrors 3\n"'
	set -- --goal workload.lat --goal workload.tps
	exits 3 lockstep compare exp "$@" --goal max:workload.score --fail-above 3% --json
	json out '.goal == .goals[0] and .gate == "failed" and (.goals | map([.verdict, .better, .gate.outcome])) ==
		[["better", "min", "passed"], ["worse", "max", "failed"], ["same", "max", "passed"]]'
	has 'workload.tps is worse by more than 3%' err
	exits 0 lockstep compare exp "$@" --fail-above 3% --fail-above workload.tps=11%
	has '^\*\*new is worse than old: workload.tps is 10.0% lower' out
	has '^workload.tps in each run of new: 901/s, 902/s, 903/s' out
	exits 0 lockstep compare exp --margin 15%
	has 'new is the same as old, within 15%' out
	for column in score errors; do
		exits 1 lockstep compare exp --goal workload.$column
		has "write min:workload.$column or max:workload.$column" err
	done
	exits 3 lockstep compare exp --goal min:workload.errors --fail-above 50%
	has '\| from 0 \| \+3/s to \+3/s \|' out
	exits 2 lockstep compare exp --fail-above cpu_s=3%
	has 'add --goal cpu_s' err
	exits 0 script -qec 'lockstep compare exp --goal wall_s' /dev/null
	has 'add --goal max:workload.tps' out
	lacks '\|' out

	lockstep compare exp "$@" --margin 15% --json >compared
	exits 0 lockstep report exp "$@" --margin 15% -o page.html
	report_data page.html >model
	json model '[.groups[1].comparison, $compared[0]] | map([.goals[].text]) | .[0] == .[1] and (.[0] | length) == 2' \
		--slurpfile compared compared
}

test_the_gate_does_not_pass_on_survivors() {
	try 1 5 --case old='echo tps 1000' \
		--case new='case $LOCKSTEP_TRIAL in 4) exit 7 ;; 5) echo now 1000; sleep 0.3 ;; *) echo tps 1100 ;; esac'
	exits 4 lockstep compare exp --fail-above 3% --json
	json out '.goal.verdict == "better" and .other.runs == ["exp/new/1", "exp/new/2", "exp/new/3"] and
		(.other.left_out | map(.run)) == ["exp/new/4", "exp/new/5"]'
	has 'failed or lack a goal' err
	exits 3 lockstep compare exp/new exp/old --fail-above 3%
	has '^\*\*old is worse than new.* leaves out 2 of 10 runs' out
	has '^exp/new/5 is left out, since it has no result for workload.tps' out
	exits 1 lockstep compare exp/old exp/new/4
	has 'no run to compare.*status 7' err
	exits 4 lockstep compare exp/old exp/new/4 --fail-above 3%
	exits 4 lockstep compare exp/old exp/new/5 --fail-above 3%
	has 'no run of exp/new/5 has a result' err
	exits 4 lockstep compare exp/old/1 exp/new/1 --fail-above 3%
	has 'too few runs. Use lockstep trials' err
}

test_the_gate_does_not_pass_without_a_planned_case() {
	try 0 3 --case a='echo tps 1000' --case b='echo tps 1000' --case c='echo tps 10'
	rm -r exp/c
	exits 4 lockstep compare exp --fail-above 3%
	has 'a case of the experiment has no run' err
	exits 0 lockstep compare exp/a exp/b --fail-above 3%
}

test_rounds_are_paired_only_within_one_experiment() {
	try 0 5 --case old='echo tps $((LOCKSTEP_TRIAL * 1000))' \
		--case new='echo tps $((LOCKSTEP_TRIAL == 2 ? 10 : LOCKSTEP_TRIAL * 850))'
	exits 3 lockstep compare exp/old exp/new/ --fail-above 5% --json
	json out '(.goal | .paired and (.change + 0.15 | fabs) < 1e-9) and (.outliers | map(.run)) == ["exp/new/2"]'
	cp -a exp again
	exits 4 lockstep compare exp/old again/new --fail-above 5% --json
	json out '.goal | .paired == false and .verdict == "unclear" and .low > -1'
	# An uncertain gain needs far fewer rounds than equal cases would, to pass this gate.
	exits 4 lockstep compare again/new exp/old --fail-above 1% --json
	json out '.goal | .change_sought > .change and .runs_needed > 5'
	rm -r exp/old/1
	exits 0 lockstep compare exp
	has '^From the 4 rounds that both cases have' out
	has '^Outlier: exp/new/2 has workload.tps 10/s' out
}

test_several_cases_are_ranked() {
	try 1 3 --case slow='echo tps 50$LOCKSTEP_TRIAL' --case a='echo tps 100$LOCKSTEP_TRIAL' \
		--case b='echo tps 100$((5 - LOCKSTEP_TRIAL))' --case broken=false
	exits 4 lockstep compare exp --fail-above 5% --json
	json out '(.cases | map([.name, .value, .rank])) == [["b", 1003, 1], ["a", 1002, 1], ["slow", 502, 3], ["broken", null, null]]'
	json out '(.goals[0].level - (1 - 0.05 / 6) | fabs) < 1e-12'
	exits 0 lockstep compare exp/slow exp/a exp/b
	has '^\| 1 \| a \| 1,002/s \| 0 \| slow \|' out
	has '98.3% interval' out
}

test_what_else_changed_says_each_fact_once() {
	mkdir old new
	for trial in 1 2 3; do
		tell_job old/$trial $((trial * 200)) $((300 + trial))
		tell_job new/$trial $((trial * 200 + 100)) $((600 + trial))
	done
	exits 0 lockstep compare old new --json
	json out '.columns | map(select(.phase == null) | {(.column): .}) | add |
		.write_bytes.repeats == null and has("voluntary_switches") and has("workload_major_faults") and
		([.disk_write, .["vmstat.bo"], .["iostat.vda.wkB/s"]] | all(.notable and .repeats == "write_bytes"))'
	exits 0 lockstep compare old new
	has '^\| write_bytes .*\| disk_write and [0-9]+ more \|' out
	lacks '^\| (disk_write|vmstat.bo|iostat.vda.wkB/s)' out
}

test_bad_usage() {
	for option in '--fail-above 3,5%' '--fail-above wall_s=' '--margin -1'; do
		exits 2 lockstep compare a b $option
		has 'not a percentage' err
	done
	exits 2 lockstep compare a b --fail-above 3% --fail-above 5%
	has 'for the same goal' err
	exits 2 lockstep compare a b --goal cpu_s --goal max:cpu_s
	has 'named twice' err
	mkdir empty
	exits 1 lockstep compare empty empty
	has empty err
}

# tell_functions DIR FIRST MS...: `job` runs for so long in f1(), f2() and so on.
tell_functions() {
	told_as="$1 told $2"
	shift 2
	printf '%s\n' "$@" | awk '
		BEGIN { print "@collector app ./app\n@startup app\n@workload ./job\nrow=1\n@sample app\n@row" }
		{ print "@stack", end + 0, end += $1, "1000 job main f" NR }
		END {
			print "@at", end % 1000 / 10 "\n@threads 0", end, "workload job running", end
			print "@process 1000 1 workload job 0", end, "0\n@step 0", end, "1000 job running"
			print "@exit 0 0\nrow=2\n@sample app\n@row"
		}' | tell_run $told_as
}

test_more_rounds_are_advised_only_while_a_function_may_be_the_cause() {
	mkdir old noisy one spread
	for trial in 1 2 3 4 5; do
		tell_functions old/$trial ${trial}00 300 300 300 30$trial
		tell_functions noisy/$trial ${trial}10 $((trial * 100)) $((700 - trial * 100)) 300 300
		tell_functions one/$trial ${trial}20 400 300 300 300
		tell_functions spread/$trial ${trial}30 325 325 325 325
	done
	exits 0 lockstep compare old noisy
	has 'job running [|]' out
	has 'To name the function, run more rounds' out
	exits 0 lockstep compare old one
	has 'job running, in f1' out
	lacks 'To name the function' out
	exits 0 lockstep compare old spread
	has 'job running [|]' out
	lacks 'To name the function' out
}

run_tests "$@"
