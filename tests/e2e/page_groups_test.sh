#!/bin/sh
# The report of several runs: comparisons, trials, sweeps and clusters.
# shellcheck disable=SC2016 # jq's variables
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"
. "$ROOT/tests/e2e/page_runs.sh"

test_two_runs_are_compared() {
	visit "$RUNS/two.html"
	says '#changes tbody tr' '^write_bytes' '\+100%.*300 MiB.600 MiB'
	says '#changes tbody'
	lacks '%wait' text
	add_chart app.row
	# In `more`, the phases come two rows later.
	choose anchor write
	values="[...charts[0].box.querySelectorAll('output')].map(each => each.value)"
	mouse 'toPixel(13.3) - LEFT' 100
	comes_to "$values" 15,17
	keys "$RIGHT"
	comes_to "$values" 16,18
	keys "$LEFT$LEFT"
	comes_to "$values" 14,16
	fill search 'vmstat.b*'
	click '#matches button' 'Chart all'
	comes_to 'charts.every(chart => chart.graph) && [...new Set(charts.map(chart => chart.graph.getColors().join()))]' \
		'#2563c9,#d2650a'
}

test_groups_of_trials() {
	lockstep compare "$RUNS/old" "$RUNS/new" --goal max:app.tps --json >compared 2>err
	visit "$RUNS/trials.html"
	page 'report.groups[1].comparison.goal' >goal
	json goal '[., $c[0].goal] | map([.change, .low, .high] | map(. * 1e9 | round)) |
		.[0] == .[1]' --slurpfile c compared
	says '#verdict' '^new is better than old: app.tps is 46.5% higher' 'from \+35.7% to \+58.1%'
	comes_to "[...document.querySelectorAll('.dot, .interval')].map(each => each.title)" \
		'old/1: 104,old/2: 107,old/3: 112,new/1: 154,new/2: 157,new/3: 162,+35.7% to +58.1%,+46.5%'
	says '#trust' 'new/4 is left out, since its workload'
	says '#findings' 'saturated, in 3 of 3 trials'
	mouse 'toPixel(8.5) - LEFT' 140
	says '.chart .legend' '104 \(101 to 109\)' '154 \(151 to 159\)'
	comes_to "[102, 107, 120].map(value => charts[0].graph.hidden_ctx_.getImageData(toPixel(8.2),
		charts[0].graph.toDomYCoord(value), 1, 1).data).map(([red, , blue]) => blue > red + 50)" true,true,false
}

test_every_trial_can_be_read() {
	visit "$RUNS/causes.html"
	says '#trials' '^wild$' '^disturbed: lost 11% to other processes$' 'before/5$' '^.15\.05 s' 'before/1.6\.51 s'
	comes_to "[...document.querySelectorAll('#trials tbody tr')].slice(0, 3).map(row => row.innerText.match(/[a-z]+\\/\\d/))" \
		before/5,after/2,before/1
	comes_to "[...document.querySelectorAll('button.dot')].map(each => each.getBoundingClientRect())
		.filter((one, i, all) => all.every((other, j) => i === j ||
			Math.hypot(one.x - other.x, one.y - other.y) >= one.width - 0.1)).length" 10
	page "{ [...document.querySelectorAll('.waterfall button')].at(-1).focus(); }" >/dev/null
	keys "$TAB$RIGHT$RIGHT$RIGHT$RIGHT"
	says '.strips output' 'before/5: 15.05 s, wild$'
	keys "$RIGHT$RIGHT$RIGHT$RIGHT$RIGHT"
	says '.strips output' 'after/'
	comes_to "document.activeElement === [...document.querySelectorAll('button.dot')].at(-1)" true
}

test_a_sweep_plots_each_goal() {
	mkdir exp
	first=0
	for workers in 16 2 4; do
		mkdir "exp/w+n=$workers"
		for trial in 1 2 3; do
			tell_job "exp/w+n=$workers/$trial" $((first += 100)) $((workers * 5)) $((workers * 100 + trial))
		done
	done
	jq -n '["16", "2", "4"] | map({key: "w+n=\(.)", value: {n: .}}) | from_entries | {cases: ., params: .}' \
		>exp/trials.json
	show exp --goal max:app.tps --goal write_bytes
	says '#sweeps' '^app.tps against n$' '^write_bytes against n$'
	comes_to "[...document.querySelectorAll('.sweep-plot')].map(({graph}) => [0, 1, 2].map(row =>
		graph.getValue(row, 0) + ':' + graph.getValue(row, 1).map(value => value % 1048576 ? value : value / 1048576)
		.join('-')))" 2:214-215-216,4:414-415-416,16:1614-1615-1616,2:10-10-10,4:20-20-20,16:80-80-80
}

# The trial whose goal is the median wrote far less than the others.
test_a_group_has_the_figures_of_all_its_trials() {
	mkdir few
	tell_job few/1 0 900 100
	tell_job few/2 100 30 110
	tell_job few/3 200 900 120
	show few --goal max:app.tps
	fill stats-filter vmstat.bo
	says '#columns tbody' '^.24\.4 MiB/s.0 B/s.0 B/s.180 MiB/s.180 MiB/s.610 MiB.75$'
	says '#processes' '^dd.1.1 s.300 MiB.0 B.610 MiB$' '^write.*dd 610 MiB$' 'means over all the trials'
	says '#figures' '^610 MiB$'
}

test_a_column_that_the_median_trial_lacks_is_shown() {
	mkdir few
	for trial in 1 2 3; do
		awk -v trial="$trial" 'BEGIN {
			print "@collector app ./app\n@startup app\n@workload ./job"
			for (row = 0; row < 2 + trial; row++)
				print "load=1", (trial == 2 ? "" : "retries=" 10 * trial) "\n@sample app\n@row"
			print "@exit 0 0"
		}' | tell_run "few/$trial" told $((trial * 100))
	done
	show few
	fill stats-filter app.retries
	# 10 for 3 s, and 30 for 5 s.
	says '#columns tbody' 'app\.retries' '22\.5.10.30.30.30'
	add_chart app.retries
	mouse 'toPixel(1.5) - LEFT' 100
	says '.chart output' '^20 \(10 to 30\)$'
	same "$(browser_errors)" ''
}

test_trials_are_lined_up_at_a_phase() {
	mkdir some
	for trial in 1 2 3; do tell_phases "some/$trial" told $((trial * 100)) $((trial * 10)) setup=$((trial * 3)) solve=2 save=1; done
	show some
	# 10 W for 6 s, 20 W for 9 s, and 30 W for 12 s.
	says '#energy' '^solve.*.40 J.' '^app.board.*200 J.'
	add_chart app.load
	mouse 'toPixel(5.5) - LEFT' 100
	says '.chart output' '^10\.5 \(1 to 20\)$'
	page '{ setRange(3, 7); }' >/dev/null
	choose anchor solve
	mouse 'toPixel(5.5) - LEFT' 100
	says '.chart output' '^20 \(10 to 30\)$'
	comes_to "$RANGE" 3,7
	# The first of these runs lacks the phase.
	tell_phases none told 900 1 setup=4
	show none some/1 some/3
	choose anchor solve
	comes_to 'report.groups.map(group => Math.round(group.shift))' 0,0,-6
}

# tell_cluster DIR FIRST NAME LOAD ROWS: six hosts, of which the fourth takes ROWS for solve, and the others 5.
tell_cluster() {
	mkdir "$1"
	for host in 1 2 3 4 5 6; do
		tell_phases "$1/$host" "$3$host" "$2" $(($4 * host)) setup=2 solve=$((host == 4 ? $5 : 5)) save=1
	done
}

test_every_host_of_a_cluster_counts() {
	tell_cluster first 0 node 10 5
	tell_cluster slow 100 node 10 15
	tell_cluster moved 200 other 20 15
	lockstep compare first moved --json >compared
	json compared '.hosts_differ and (.columns | map(select(.joint and .phase == "solve") | [.column, .change]) |
		contains([["duration_s", 2], ["app.load", 1]]))'
	show first slow
	says '#phases tbody tr:nth-child(2)' '\+200%' '^.?15 s$' '^node4$' 'node4.duration_s \+200%'
	show first moved
	says '#phases tbody tr:nth-child(2)' '\+200%' '^other4$'
	choose changes-phase solve
	fill changes-filter load
	says '#changes' 'not on the same hosts' '^app.load$' '^the mean of the hosts$' '\+100%.solve.35.70$'
	show slow
	comes_to "[...byId('ribbons').children].map(canvas => canvas.getContext('2d').getImageData(toPixel(12), 5, 1, 1).data[3] > 0)" \
		false,false,false,true,false,false
	choose zoom solve
	comes_to "$RANGE" 0,17
}

test_a_phone_has_the_change_in_sight_and_a_steady_legend() {
	at_exit 'browser_look 1280 light'
	browser_look 390 light
	visit "$RUNS/trials.html"
	comes_to "[...document.querySelectorAll('#changes tbody tr:first-child, #phases tbody tr:first-child')].map(row =>
		row.querySelector('.change').parentNode).map(cell => / to /.test(cell.innerText) &&
		cell.getBoundingClientRect().right < 380).concat(document.documentElement.scrollWidth <= 390)" true,true,true
	place=$(page "{
		const entry = charts[0].box.querySelectorAll('[aria-pressed]')[1];
		entry.scrollIntoView({block: 'center'});
		const {x, y} = entry.getBoundingClientRect();
		return '\"x\": ' + Math.round(x + 8) + ', \"y\": ' + Math.round(y + 8);
	}")
	browser_input '{"type": "pointer", "id": "finger", "parameters": {"pointerType": "touch"}, "actions": [
		{"type": "pointerMove", "duration": 0, '"$place"'}, {"type": "pointerDown", "button": 0},
		{"type": "pointerUp", "button": 0}]}'
	comes_to "[charts[0].choice.off, view.cursor]" 1,
}

test_several_goals_and_cases() {
	mkdir again
	for trial in 1 2 3; do tell_job "again/$trial" $((1000 + trial * 100)) 300 $((90 + trial * trial)); done
	show "$RUNS/old" "$RUNS/new" again --goal max:app.tps --goal write_bytes
	says '#verdict' '^1.new.157.old, again' '^2.old.107' '^2.again.107' '^new is better than old: app.tps' \
		'^new is worse than old: write_bytes' '^again is the same as old, within 2%: write_bytes' 'with 98.3% confidence'
}

run_tests "$@"
