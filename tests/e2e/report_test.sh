#!/bin/sh
# The report's numbers, in a real browser. The expected ones come from lockstep table.
# shellcheck disable=SC2016 # jq's variables
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"
. "$ROOT/tests/e2e/page.sh"
. "$ROOT/tests/e2e/phased.sh"

RUNS=$(mktemp -d)
trap 'browser_stop; rm -rf "$RUNS"' EXIT
record_phased "$RUNS/real" && browser_start || exit 1

# stats COLUMN PHASE [SIDE]
stats() {
	page "report.columns.find(column => column.name === '$1').series[${3:-0}]
		.stats['$2' === 'all' ? 'all' : report.phases.indexOf('$2')]"
}

# pieces COLUMN PHASE: each row's level, and its seconds in the phase. A level that is read after the
# phase's end is replaced by the one before.
pieces() {
	jq --arg column "$1" --argjson span "$(page "spanOf(report.runs, report.phases.indexOf('$2'), 1)")" '
		. as $rows | [range(1; length) | $rows[.] as $row |
		{value: $rows[if $row.elapsed_s > $span.end then . - 1 else . end][$column],
		 seconds: (([$row.elapsed_s, $span.end] | min) - ([$rows[. - 1].elapsed_s, $span.begin] | max))} |
		select(.seconds > 0)]' "$RUNS/real.json"
}

test_a_saved_log_is_charted_without_a_word_on_alignment() {
	log=$ROOT/tests/samples/sar-dev.txt
	show --as sar "$log"
	same "$(page '{
		const series = report.series.find(series => series.path === "sar.eth0.rxpck/s");
		await loadSeries(series);
		return [...series.line.values].join(" ");
	}')" "$(awk '$2 == "eth0" && !/^Average/ { print $3 + 0 }' "$log" | xargs)"
	says '#about' 'saved without lockstep'
	page document.body.innerText >text
	lacks 'Alignment|States|[Ss]kew|never locked|had not ended' text
	show --as top "$ROOT/tests/samples/top-b.txt" "$ROOT/tests/samples/top-scaled.txt"
	page document.body.innerText >text
	lacks 1970 text
	exits 1 lockstep report --as free "$ROOT/tests/samples/free-s.txt" -o page.html
	has 'has no times; give --as the command line' err
	exits 1 lockstep report "$log" -o page.html
	has 'add --as' err
}

test_the_tools_columns_say_what_they_mean() {
	for sample in sar-A mpstat-A pidstat-h iostat-t vmstat-wt top-b atop-all dstat-full collectl-verbose; do
		lockstep report --as "${sample%-*}" "$ROOT/tests/samples/$sample.txt" -o page.html 2>err
		report_data page.html | jq -c '[.groups[].runs[].series[] | select(.role == "tool" or .role == "process")] |
			[length > 10, (.[] | select(.about == null).path)]' >lacking
		same "$sample $(cat lacking)" "$sample [true]"
	done
}

test_every_value_is_the_tables() {
	show "$RUNS/real"
	page '{
		const columns = {};
		for (const series of report.series.filter(series => !["measure", "program"].includes(series.role) &&
			!series.path.endsWith("error_us"))) {
			await loadSeries(series);
			columns[series.path] = [...series.line.values];
		}
		return columns;
	}' >page.json
	same "$(page '{
		const words = ["0.1", "-3", "", "1e+300", "-1.2345678901234567e-7", "9007199254740993", "4.35"];
		const numbers = parseNumbers(new TextEncoder().encode(words + ",").buffer);
		return words.every((word, i) => Object.is(numbers[i], word ? Number(word) : NaN));
	}')" true
	json page.json 'length > 8 and
		all(to_entries[]; .key as $key | .value == ($rows[0] | map(.[$key])))' --slurpfile rows "$RUNS/real.json"
}

test_readings_are_shown_beside_the_skew() {
	show "$RUNS/real"
	says '#alignment' 'Median span'
	says '#alignment' 'longest reading of a barrier took a median of [0-9]'
	page "[...document.querySelectorAll('#alignment tr')].map(row => row.textContent).join('\n')" >text
	has '^perf.*its first read' text
}

test_statistics_and_energy_by_phase() {
	show "$RUNS/real"
	same "$(page report.phases)" '["fetch","build","build/link","test"]'
	stats twin.tick build >got
	pieces twin.tick build >ticks
	json got '$p[0] as $p | ($p | map(select(.seconds > 0.05).value) | sort) as $t |
		.rows == ($t | length) and .rows > 5 and
		.min == $t[0] and .max == $t[-1] and .p50 == $t[($t | length) / 2 | ceil - 1] and
		(.mean - ($p | map(.value * .seconds) | add) / ($p | map(.seconds) | add) | fabs) < 1e-9' --slurpfile p ticks
	joules=$(pieces meter.board build/link | jq 'map(.value * .seconds) | add')
	holds "$joules >= 75 && ($(stats meter.board build/link | jq .joules) - $joules)^2 < 1e-9"
	says '#energy' "build/link.*$(page "showNumber($joules, 3)") J.*[12][0-9.]+ W"
	says '#phases' 'build jobs=8'
	says '#phases' 'test never ended'
}

test_gaps_are_drawn_and_told() {
	show "$RUNS/real"
	page '{ byId("trust").querySelector("details")?.toggleAttribute("open"); }' >/dev/null
	says '#trust' 'flaky missed [0-9]+ of'
	same "$(page 'charts.find(chart => chart.columns[0].name === "flaky.up").lines[0].points
		.filter(([, value]) => Number.isNaN(value)).length')" \
		"$(jq 'map(select(.["flaky.up"] == null)) | length' "$RUNS/real.json")"
	says '#alignment' "$(jq -r '"\(.complete_barriers) of \(.barriers)"' "$RUNS/real/run.json")"
}

test_columns_that_move_together() {
	make_run long 3000
	show long
	lockstep table --json long | jq -s . >rows
	page '{
		const [one, other, r, rows] = report.groups[0].pairs.findLast(pair =>
			pair.slice(0, 2).every(id => report.series[id].role === "tool"));
		return {x: report.series[one].path, y: report.series[other].path, r, rows};
	}' >pair
	json rows '$p[0] as $p | map([.[$p.x], .[$p.y]]) |
		(map(.[0]) | add / length) as $x | (map(.[1]) | add / length) as $y |
		map([.[0] - $x, .[1] - $y]) | (map(.[0] * .[1]) | add) /
		((map(.[0] * .[0]) | add) * (map(.[1] * .[1]) | add) | sqrt) |
		(. - $p.r | fabs) < 1e-9 and $p.rows == 3000' --slurpfile p pair
	says '#pairs' 'r = 0\.[5-9].* over 3,000 rows'
}

test_users_text_stays_text() {
	show "$RUNS/real" --title '<b>&amp;</script>'
	same "$(page document.title)" '<b>&amp;</script>'
	same "$(page 'document.querySelectorAll("img, h1 b").length')" 0
	same "$(page 'report.runs[0].marks.find(mark => !("end" in mark)).name')" \
		'</script><img src=x onerror=alert(1)>"'
	same "$(page 'performance.getEntriesByType("resource").length')" 0
	has 'Permission is hereby granted' page.html
}

test_cursor_zoom_and_search() {
	make_run made 300
	show made
	stats cpu_busy all >busy
	json busy '.min >= 0 and .max <= 100'
	page '{ byId("search").focus(); }' >/dev/null
	keys "VMstat.in$ENTER"
	within 10 says '.chart .legend' 'vmstat\.in'
	page '{ setRange(0, plotWidth() / 4); }' >/dev/null
	# Its value is the number of its row, whose window ends at that second.
	mouse 402 150
	says '.chart output' '^101$'
	same "$(page '[...document.querySelectorAll("output")].every(output => output.value)')" true
	mouse 400 150 800
	same "$(page '[...new Set(charts.map(chart => chart.graph.xAxisRange().map(Math.round).join()))]')" \
		'["100,200"]'
	same "$(page 'charts.every(chart => Math.abs(chart.graph.toDomXCoord(130) - toPixel(130)) < 1)')" true
	page '{ byId("reset").click(); }' >/dev/null
	mouse 900 18 900
	same "$(page '[view.begin, view.end].map(Math.round)')" '[194,299]'
	browser_ask POST /refresh '{}' >/dev/null
	within 10 says '.chart .legend' 'vmstat\.in'
}

test_thinning_hides_no_spike_and_no_gap() {
	make_run made 10
	show made
	same "$(page "{ $(cat "$ROOT/tests/e2e/thinning.js") }")" ok
}

test_states_follow_the_events() {
	lockstep run -o run -i 100ms --tolerance 50ms --stay-awake never -n 25 \
		'steady=while :; do echo a=1; sleep 0.08; done' \
		"mortal=for i in $(seq -s ' ' 16); do echo a=1; sleep 0.08; done"
	show run
	click '#states summary'
	comes_to 'report.runs[0].lanes.length' 3
	lane='report.runs[0].lanes.find(lane => lane.track.name'
	same "$(page "$lane === 'steady').episodes.held.length / 2")" \
		"$(lockstep events run --filter 'type == "hold" && collector == "steady"' | wc -l)"
	same "$(page "$lane === 'steady').episodes.sampling.length / 2")" \
		"$(lockstep events run --filter 'type == "sample" && collector == "steady"' | wc -l)"
	same "$(page "$lane === 'steady').episodes.learning.map(edge => edge < 0).join()")" 1,1
	same "$(page "stateAt($lane === 'mortal'), report.runs[0].last)")" dead
	same "$(page '{
		const canvas = document.querySelector("#states canvas");
		return canvas.getContext("2d").getImageData(toPixel(report.runs[0].last) - 2, 32, 1, 1).data.join();
	}')" 207,47,53,255
}

test_hosts_are_joined() {
	make_run a 50 node1 0
	make_run b 50 node2 20
	show a b
	same "$(page 'report.groups.length')" 1
	says '#trust' 'not synchronized on node1, node2'
	same "$(page 'report.groups[0].pairs.filter(pair => pair[2] > 0.999999).map(([one, other, , rows]) =>
		[report.series[one].column.name, report.series[other].column.name].sort().join() + rows)
		.includes("node1.vmstat.in,node2.vmstat.in30")')" true
	same "$(stats joint_skew_us all | jq -c '[.rows, .max]')" \
		"$(lockstep table --json a b | jq -sc '.[20:50] | [length, (map(.skew_us) | max)]')"
	same "$(page 'report.runs.map(run => run.first)')" '[0,20]'
}

test_hosts_share_phases_and_add_up_their_energy() {
	for host in 1 2; do
		job='sleep 1'
		[ "$host" = 2 ] || job="lockstep mark --begin solve; $job"
		background unshare --uts sh -c "hostname node$host && exec \"\$@\"" - lockstep run -o "$host" \
			-i 100ms --hold none --stay-awake never "m=poll:echo board=${host}00W" -- \
			sh -c "touch up$host; until [ -e up1 ] && [ -e up2 ]; do sleep 0.02; done; $job"
	done
	wait
	show 1 2
	same "$(page report.phases)" '["solve"]'
	holds "$(stats node2.m.board solve | jq .rows) >= 3"
	joules=$(lockstep table --json 1 2 | jq -s 'map(.["node1.m.board"] + .["node2.m.board"]) | add / 10')
	says '#energy' "m.board, all hosts.(≥ )?$joules J.*300 W"
}

test_runs_are_compared_by_phase() {
	make_run a 250 node 0
	make_run b 220 node 1000 1010
	show a b
	says '#title' '^a vs b$'
	says '#phases' '^build.\+1\.0%.100 s.101 s'
	choose changes-phase build
	fill changes-filter vmstat.in
	# 100 to 199, and 1100 to 1199 in windows of 1.01 s.
	says '#changes' '^vmstat\.in$' '^.\+661%.build.150/s.1,138/s'
	same "$(page 'Math.round(comparedFigure(report.groups[1], "vmstat.in", "build").base * 10)')" 1495
	page '{ zoomToPhase(report.phases.indexOf("test")); }' >/dev/null
	same "$(page 'report.groups.map(side => (spanOf(side.runs, 2, 1).begin + side.shift).toFixed(2))')" \
		'["199.01","199.01"]'
}

test_a_part_of_a_run() {
	make_run made 300
	show made --from 150s --to 160s --columns 'vmstat.in,mpstat.all.*'
	same "$(stats vmstat.in build | jq -c '[.rows, .min, .max]')" '[11,150,160]'
	same "$(page '[report.phases, report.columns.filter(column => column.sample.role === "tool").length]')" \
		'[["build"],11]'
}

test_bad_input_is_refused_and_nothing_is_lost() {
	make_run a 20 node1 0
	make_run b 20 node2 0 1010
	echo precious >page.html
	exits 2 lockstep report a
	has 'add -o' err
	exits 2 lockstep report a -o page.html --from soon
	exits 1 lockstep report a nowhere -o page.html
	exits 1 lockstep report a -o page.html --from 1h
	has 'no rows between' err
	exits 1 lockstep report a -o page.html --columns nothing
	has "no column matches 'nothing'" err
	exits 1 lockstep report a b -o page.html
	has 'period of 1s.*one of 1.01s.*report --compare' err
	same "$(cat page.html*)" precious
	exits 1 lockstep report a -o /dev/full
	has 'No space left' err
	exits 0 lockstep report a b --compare -o -
	has '</html>' out
}

run_tests "$@"
