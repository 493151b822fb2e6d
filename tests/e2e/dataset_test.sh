#!/bin/sh
# The four commands that answer questions read one model: they agree, whatever state its cache is in.
# shellcheck disable=SC2016 # jq's variables
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"

# The new case has less throughput, but ends sooner. Its latency is in another unit.
make_trials() {
	cat >bench.ini <<-'END'
		[preset bench]
		passive = yes
		match = ^done (?<done>\d+)$
		result = ^speed (?<speed>\d+) latency=(?<latency>[\d.]+m?s)$
		count = done
		rate = speed:/s
		gauge = latency:ms
		goal = speed
	END
	cat >bench <<-'END'
		for _ in 1 2 3; do sleep "$1"; echo done 5; done
		sleep 0.1
		echo "speed $(($2 + LOCKSTEP_TRIAL)) latency=$3"
	END
	exits 0 lockstep trials -o exp -i 50ms --warmup 0 --repeat 3 --presets bench.ini --capture bench procfs \
		--case 'old=sh bench 0.2 1000 850ms' --case 'new=sh bench 0.1 500 1.9s'
}

test_short_trials_stay_apart_when_their_case_is_moved() {
	exits 0 lockstep trials -o exp --repeat 6 procfs --case a=true
	cp -a exp/a saved
	same "$(lockstep table saved --trials --json | wc -l)" 6
	same "$(lockstep compare saved exp/a --json | jq '.goal.base_values | length')" 6
}

test_the_commands_agree_on_names_totals_goal_and_verdict() {
	make_trials
	lockstep table exp --json | jq -s . >rows
	lockstep table exp --trials --json | jq -s . >trials
	lockstep summary exp --json | jq -s . >summaries
	lockstep compare exp --json >compared
	exits 0 lockstep report exp -o page.html
	report_data page.html >model
	set -- --slurpfile rows rows --slurpfile trials trials --slurpfile summaries summaries --slurpfile compared compared

	json trials 'map([.case, .trial, .["workload.speed"], .["workload.latency"]]) ==
		[["old", 1, 1001, 850], ["old", 2, 1002, 850], ["old", 3, 1003, 850],
		["new", 1, 501, 1900], ["new", 2, 502, 1900], ["new", 3, 503, 1900]]'
	json rows 'group_by([.case, .trial]) | map(map(.["workload.done"]) | add | round) == [15, 15, 15, 15, 15, 15]'
	json summaries 'map([.case, .trial, .workload.wall_s, .results[0].value]) ==
		($trials[0] | map([.case, .trial, .wall_s, .["workload.speed"]])) and
		all(.goal == {column: "workload.speed", better: "max"})' "$@"
	json compared '.goal | .column == "workload.speed" and .verdict == "worse" and .other_values == [501, 502, 503]'
	json compared '.columns[] | select(.column == "wall_s") |
		((.base | log) * 3 - ($trials[0][:3] | map(.wall_s | log) | add) | fabs) < 1e-9' "$@"
	json model '.goal == {column: "workload.speed", is_max: true} and .groups[1].comparison.text == $compared[0].text' "$@"
	json model '.groups[0].answer.workload.wall_s - ($summaries[0][:3] | map(.workload.wall_s) | add / 3) | fabs < 1e-9' "$@"
	json model '.groups[].runs[0].series[] | select(.path == "workload.done") | (.stats.all.total - 15 | fabs) < 1e-6'
	json model '[.groups[].runs[].series[] | select(.role == "tool").path] - ($rows[0][0] | keys) == []' "$@"

	lockstep table exp --long --columns workload.done >long
	same "$(head -n 1 long)" case,trial,barrier,time,host,collector,instance,column,value,unit
	same "$(awk -F, '$1 == "new" && $2 == 3 { sum += $9 } END { printf "%.4f", sum }' long)" 15.0000
	lockstep table exp --trials >trials.csv
	has '^case,trial,run,failure,status,wall_s,.*,workload.speed,workload.latency$' trials.csv
	lockstep table exp --results >results
	has '^new,2,[^,]*,workload,speed,502,/s$' results
	exits 0 lockstep export exp --format openmetrics -o -
	has 'run="exp/new/3"' out
}

test_the_hosts_of_a_cluster_have_the_same_names_everywhere() {
	for host in a.example b.example; do
		unshare -u sh -c "hostname $host && lockstep run -o job/$host -i 100ms -d 1500ms procfs" 2>"$host.log" &
	done
	wait
	lockstep table job --json | head -n 1 >row
	name=$(jq -r 'keys[] | select(test("^b.*stat.ctxt$"))' row)
	json row 'has("case") | not'
	for command in table summary 'report -o page.html'; do
		# shellcheck disable=SC2086
		exits 0 lockstep $command job --columns "$name"
	done
	report_data page.html >model
	json model "[.groups[].runs[] | .prefix + (.series[] | select(.role == \"tool\")).path] == [\"$name\"]"
	lockstep compare job job --goal procfs.stat.ctxt --json >compared
	json compared '.tested == false and (.goal.base_values | length) == 1 and .goal.verdict == "unclear"'
}

answers() {
	lockstep table r --rates
	lockstep table r --columns 'vmstat.cs' --from 100s --to 200s
	lockstep summary r --json
	lockstep report r -o - | grep '^<script type="application/gzip"' | sort
}

test_the_output_is_the_same_with_a_cold_warm_damaged_or_unwritable_cache() {
	"$BUILD/tools/bench/make_run" r 9000
	answers >cold 2>&1
	[ -s r/index/columns-0 ] || fail "no cache: $(ls r/index)"
	answers >warm 2>&1
	cmp cold warm
	for place in 1 5 9; do
		for file in r/index/*; do
			printf 'damaged!' | dd of="$file" bs=1 seek=$(($(wc -c <"$file") * place / 10)) conv=notrunc 2>/dev/null
		done
		answers >damaged 2>&1
		cmp cold damaged
	done
	truncate -s 100 r/index/*
	answers >damaged 2>&1
	cmp cold damaged
	rm -r r/index
	: >r/index
	answers >unwritable 2>&1
	cmp cold unwritable
}

run_tests "$@"
