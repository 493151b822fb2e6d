#!/bin/sh
# The report as a colleague reads it, with the mouse and the keyboard.
# shellcheck disable=SC2016 # jq's variables
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"
. "$ROOT/tests/e2e/page_runs.sh"

TITLES='charts.map(chart => chart.choice.title)'
FRAMES="[...byId('flame').children].map(each => each.innerText + ' ' + Math.round(parseFloat(each.style.width)))"
FIRST_CHARTS='CPUs in use,Disk traffic,The busiest processes,Power,iostat.vda.w/s,perf.cs,app.row'

follow_the_main_path() {
	says header '^\./job\.sh$' '^21 s$' '^300 MiB$' '^The machine.s CPUs were saturated' 'cc1 used 3.9 CPUs' \
		'^Take these numbers with care: meter missed 1 of 25 rows.$'
	lacks '[Ss]kew|[Bb]arrier' text
	click .finding saturated
	comes_to "$RANGE + ' ' + charts[0].choice.title" '0,14 CPUs in use'
	click '#search'
	keys "write wait$ENTER"
	comes_to "charts[0].graph.getValue(0, 1) + ' ' + charts[0].choice.title" '0 iostat.vda.w_await'
	click '#phases button' write
	comes_to "$RANGE" 12,20
	mouse 'plotWidth() / 2 + 20' 100
	says '.chart output' '^2\.5$'
	click '#processes th button' 'Written to disk'
	comes_to "[...document.querySelectorAll('#processes tbody')][1].rows[0].cells[0].innerText" dd
	comes_to "location.hash.includes('w_await') && location.hash.includes('zoom=12')" true
	browser_open "$RUNS/job.html" "$(page location.hash)" >/dev/null
	comes_to "$RANGE + ' ' + charts[0].choice.title" '12,20 iostat.vda.w_await'
}

follow_the_path_to_its_evidence() {
	says '#path' '^4 s.62%.*cc1 running' '^1 s.15%.*ld waiting for the disk' '^500 ms.8%.*sleep sleeping' '^6\.5 s$'
	comes_to "[...document.querySelectorAll('.path div span')].map(each =>
		Math.round(65 * each.offsetWidth / each.parentNode.offsetWidth))" 40,10,10,5
	comes_to "byId('path').getBoundingClientRect().bottom < byId('figures').getBoundingClientRect().top" true
	# The lines: the path; build.sh; make, and then ld and sleep; each cc1; the others.
	comes_to 'timelines[0].tasks.processes.map(each => each.account.name + each.line)' \
		build.sh0,make1,cc12,cc13,ld1,sleep1
	same "$(state_at 1 7), $(state_at 4.5 7), $(state_at 1 45), $(state_at 1 61), $(state_at 1 77), $(state_at 4.5 45)" \
		'running, disk, pale child, running, pale running, disk'
	same "$(state_at 1 99), $(state_at 2.5 99)" 'none, running'
	click '#path td button' 'ld waiting'
	comes_to "[view.begin, view.end].map(time => time.toFixed(2)) + document.activeElement.tagName" 3.95,5.05CANVAS
	keys "$DOWN$DOWN"
	says '.timeline > output' '^ld, pid 1004 .* wrote 50 MiB'
	click '#reset'
	same "$(state_at 1 7), $(state_at 4.5 7)" 'none, disk'
	click '.timeline button' 'Open the others'
	keys "$TAB$TAB$UP"
	says '.timeline > output' '^backup: ran for 1 s'

	comes_to "$FRAMES" 'all 100,cc1 80,main 80,lex 60,parse 20,ld 20,main 20,<b>relocate</b> 20'
	fill flame-search PARSE
	comes_to "[...document.querySelectorAll('#flame .found')].map(each => each.innerText)" parse
	says '#flame-scope' '^5 s of CPU time in the whole run. Stacks with “PARSE” have 1 s, or 20%'
	choose zoom link
	comes_to "$FRAMES" 'all 100,ld 100,main 100,<b>relocate</b> 100'
	fill time '1 to 3'
	keys "$ENTER"
	comes_to "$FRAMES" 'all 100,cc1 100,main 100,lex 50,parse 50'
	click '#flame button' lex
	comes_to "$FRAMES" 'all 100,cc1 100,main 100,lex 100'
	keys "$LEFT"
	says '#flame-frame' '^main: 2 s, 100%; its own 0 s'
}

# ld runs for 400 ms more and the sleep is 200 ms longer. before/5 is wild, and after/2 was disturbed.
follow_a_comparison_to_its_causes() {
	says '#verdict' '^after is worse than before'
	says .waterfall '^\+400 ms$' 'ld running, in <b>relocate</b>' '^\+200 ms$' '^\+600 ms$' '^in all$' '^\+[0-9]+ ms to \+[0-9]+ ms$'
	comes_to "(() => { const [ld, sleep, all] = [...document.querySelectorAll('.step')].filter(each => each.offsetWidth > 2)
		.map(each => each.getBoundingClientRect());
		return [ld.left - all.left, sleep.left - ld.right, sleep.right - all.right, ld.width - 2 * sleep.width]
		.every(gap => Math.abs(gap) < 2); })()" true
	comes_to "[...document.querySelectorAll('#flame :is(.slower, .faster)')].map(each => each.className + each.innerText)" \
		'plain slower<b>relocate</b>'
	says '#functions tbody' '^<b>relocate</b>$' '^.\+400 ms$' '1\.03 s.1\.43 s$'
	lacks 'lex|parse' text
	says '#flame-scope' '^5\.43 s of CPU time in the whole run, in a mean trial'
	choose flame-phase link
	comes_to "byId('flame-scope').innerText" '1.43 s of CPU time in link, in a mean trial.'
	fill time '2.4 to 3.5'
	keys "$ENTER"
	comes_to "byId('flame-scope').innerText.slice(0, 6)" '1.1 s '
}

test_the_main_path() {
	visit "$RUNS/job.html"
	follow_the_main_path
	visit "$RUNS/build.html"
	follow_the_path_to_its_evidence
	visit "$RUNS/causes.html"
	follow_a_comparison_to_its_causes
	same "$(browser_errors)" ''
}

test_the_main_path_in_firefox() {
	firefox_start
	at_exit browser_stop
	browser_open "$RUNS/job.html" >/dev/null
	comes_to "navigator.userAgent.includes('Firefox')" true
	follow_the_main_path
	browser_open "$RUNS/build.html" >/dev/null
	follow_the_path_to_its_evidence
	browser_open "$RUNS/causes.html" >/dev/null
	follow_a_comparison_to_its_causes
}

test_it_opens_with_the_summarys_answer() {
	printf '[finding busy]\nwhen = app.row > 20\ntext = <i>rows</i> were late\n' >rules.ini
	lockstep summary "$RUNS/old/1" --goal max:app.tps --rules rules.ini --json >summed
	show "$RUNS/old/1" --goal max:app.tps --rules rules.ini
	page 'report.groups[0].answer' >answer
	json answer '[., $s[0]] | map([.workload.cpu_s, .processes[].name, .findings[].text]) |
		.[0] == .[1]' --slurpfile s summed
	says '#findings' '^<i>rows</i> were late'
	says '.chart h3' '^app.tps, where more is better'
	says '#alignment' '^Skew The time from' '^Barrier An instant' '^Tolerance The skew'
	exits 1 lockstep report "$RUNS/job" --goal max:app.nothing -o page.html
	has 'app.nothing' err
}

# app prints a title line in every sample, and pidstat's last process goes idle.
test_harmless_lines_raise_no_warning() {
	show "$RUNS/job" --from 22s
	says '#trust' '^These numbers can be trusted: .* within the tolerance of 1 ms'
	says '#omissions' '=== Statistics of the app ==='
	printf '@collector app ./app\n@startup app\n' >script
	printf 'a b\n1 2\n3 4 5\n@sample app\n@row\n%.0s' 1 2 3 >>script
	tell_run bad host 0 <script
	lockstep summary bad --json >summed
	json summed '.trust.doubts == ["3 of app'\''s samples have lines that were not understood"]'
}

test_processes_are_summed_and_the_writer_is_named() {
	visit "$RUNS/job.html"
	says '#processes' '^compile.*cc1 46.8 s.cc1 200 MiB.–.–$' '^write.*dd 1 s.dd 300 MiB.–.dd 300 MiB$' \
		'^cc1.2.46.8 s' '^job\.sh.1.210 ms.1 MiB.0 B.0 B$' '^lockstep.1.210 ms.4 MiB.0 B.0 B$'
	choose processes-phase write
	names="[...[...document.querySelectorAll('#processes tbody')][1].rows].map(row => row.cells[0].innerText)"
	click '#processes th button' Name
	comes_to "$names" 'children of job.sh,dd,job.sh,lockstep,sleeper'
	click '#processes th button' Name
	comes_to "$names" 'sleeper,lockstep,job.sh,dd,children of job.sh'
	add_chart 'sleeper %CPU'
	comes_to '[charts[0].lines[0].gaps.length, charts[0].lines[0].series.line.values.slice(1, 20)]' \
		0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1
	add_chart meter.board
	comes_to 'charts[0].lines[0].gaps.length' 1
}

test_numbers_have_digits_units_and_marks() {
	visit "$RUNS/job.html"
	fill stats-filter serial
	says '#columns tbody' '^app.serial.123,456,845.123,456,845.123,456,845.123,456,845.123,456,845..25$'
	fill stats-filter vmstat.bo
	says '#columns tbody' '^.12 MiB/s.0 B/s.0 B/s.60 MiB/s.60 MiB/s.300 MiB.25$'
	says '#energy' '^cool.*≥ 400 J.≥ 0.111 Wh.200 W.incomplete: 2 s$' '^write.*.1.2 kJ.0.333 Wh.200 W.6 s$'
	says '#figures' '^≥ 5.2 kJ$'
	says '#omissions' '1 column had no value.*<not supported>.*perf.cycles'
	add_chart serial
	mouse 300 100
	says '.chart output' '^123,456,845$'
}

test_search_goes_by_name_and_meaning() {
	visit "$RUNS/job.html"
	fill search job.sh
	says '#matches' '^pidstat.1000:job\.sh.%CPU$'
	lacks %2E text
	fill search disk
	says '#matches' '^vmstat.bo$' '^data written to disks$' '^iostat.vda.wkB/s$'
	fill search 'write wait'
	says '#matches' '^iostat.vda.w_await$' '^mean wait for a disk write'
	fill search cycles
	says '#matches' 'has no values'
	# perf.cs is vmstat.cs, and both follow the CPUs' use.
	fill pairs-filter perf.cs
	page "{ byId('pairs').querySelectorAll('details').forEach(each => each.open = true); }" >/dev/null
	says '#pairs' 'vmstat\.us'
	lacks 'vmstat\.cs|context_switches' text
}

test_a_users_preset_says_what_its_columns_mean() {
	cat >queue.ini <<-'EOF'
		[preset queue]
		poll = echo depth=3 other=4
		parser = generic
		about = dep*: <b>jobs</b> that wait their turn
	EOF
	lockstep run -o run -i 100ms -n 2 --hold none --stay-awake never --presets queue.ini queue
	rm queue.ini
	show run
	fill search 'their turn'
	says '#matches' '^queue.depth$' '^<b>jobs</b> that wait their turn$'
	lacks other text
}

test_the_address_keeps_the_view() {
	shown="[$RANGE, view.isUtc, view.anchor, report.groups.at(-1).shift, charts.length, charts[0].choice.title,
		[...charts[0].box.querySelectorAll('[aria-pressed]')].map(each => each.ariaPressed)]"
	visit "$RUNS/two.html"
	add_chart app.tps
	click '.chart .legend button' more
	click '#phases button' write
	wanted=12,20,false,1,-2,7,app.tps,true,false
	comes_to "$shown" "$wanted"
	comes_to "location.hash.includes('line-up=write')" true
	address=$(page location.hash)
	visit "$RUNS/two.html" "$address"
	comes_to "$shown" "$wanted"
	visit "$RUNS/two.html" '#zoom=x&charts=[1'
	comes_to "[$RANGE, charts.length]" -1,26,6
	says '#message' 'what the address asks for: its zoom, its charts'
	browser_go "$RUNS/two.html" "$address"
	comes_to "$shown" "$wanted"
	visit "$RUNS/job.html"
	choose clock UTC
	comes_to location.hash '#view&clock=utc&end'
	visit "$RUNS/job.html" '#view&clock=utc&end'
	comes_to "[byId('clock').value, showTime(0, 1)]" utc,08:00:01
}

test_charts_are_removed_restored_and_never_doubled() {
	visit "$RUNS/job.html"
	comes_to "$TITLES" "$FIRST_CHARTS"
	click .close '' down up
	comes_to "$TITLES" "${FIRST_CHARTS#*,}"
	add_chart vmstat.in
	add_chart vmstat.in
	comes_to "$TITLES" "vmstat.in,${FIRST_CHARTS#*,}"
	click '#restore'
	comes_to "$TITLES" "$FIRST_CHARTS"
}

test_the_keyboard_keeps_its_place() {
	focus="[document.activeElement.closest('.chart')?.querySelector('h3').firstChild.data ??
		document.activeElement.id, getComputedStyle(document.activeElement).outlineStyle]"
	visit "$RUNS/job.html"
	fill search app.
	keys "$DOWN$DOWN$ENTER"
	comes_to "$focus" app.tps,solid
	# The list of phases is two tab stops before the chart.
	back_keys "$TAB$TAB"
	keys "$DOWN$DOWN"
	comes_to "[$focus, $RANGE]" zoom,solid,12,20
	page "{ document.querySelector('#phases tbody tr:last-child button').focus(); }" >/dev/null
	keys "$ENTER"
	comes_to "[$focus, $RANGE, Math.abs(byId('charts').getBoundingClientRect().top) < 20]" stack,solid,18,23,true
	keys "$RIGHT$RIGHT$RIGHT$RIGHT$RIGHT$RIGHT$RIGHT$RIGHT"
	says '.chart output' '^125$'
	comes_to 'Math.round(view.end)' 24
}

test_a_phase_has_its_own_processes_in_order() {
	visit "$RUNS/build.html"
	choose processes-phase link
	comes_to "[...[...document.querySelectorAll('#processes tbody')][1].rows].slice(0, 1).map(row => row.innerText)" \
		"$(printf 'ld\tworkload\t1\t1 s\t0 B\t0 B\t0 B')"
	awk 'BEGIN {
		print "@collector pidstat pidstat -h -u 1\nLinux 6.1.0 (told) \t01/15/27 \t_x86_64_\t(4 CPU)\n@startup pidstat"
		for (row = 1; row <= 6; row++) {
			if (row % 3 == 1) print (row > 1 ? "@end one\n@begin two" : "@begin one")
			print "\n# Time UID PID %usr %system %guest %wait %CPU CPU Command"
			for (pid = 1; pid <= (row > 3 ? 1 : 5); pid++)
				print "00:00:0" row, 0, 100 * (row > 3) + pid, 20, 0, 0, 0, 20, 1, "cc1"
			print "00:00:0" row, 0, 50, 50, 0, 0, 0, 50, 1, "ld\n@sample pidstat\n@row"
		}
	}' | tell_run run told 0
	show run
	busiest="[...[...document.querySelectorAll('#processes tbody')][1].rows].map(row =>
		row.cells[0].innerText + ' ' + row.cells[1].innerText)"
	comes_to "$busiest" 'cc1 6,ld 1'
	choose processes-phase one
	comes_to "$busiest" 'cc1 5,ld 1'
	choose processes-phase two
	comes_to "$busiest" 'ld 1,cc1 1'
}

test_search_finds_what_people_mean() {
	awk 'BEGIN {
		print "@collector iostat iostat -dx 1\n@collector pidstat pidstat -h -u -r 1"
		banner = "Linux 6.1.0 (told) \t01/15/27 \t_x86_64_\t(4 CPU)\n"
		header = "Device r/s rkB/s r_await w/s wkB/s w_await aqu-sz %util\n"
		print banner "\n" header "vda 0 0 0 0 0 0 0 0\n\n@startup iostat\n" banner "@startup pidstat"
		for (row = 1; row <= 4; row++) {
			print header "vda", row, row, 1, row, 9000 * row, row, 0, row "\n\n@sample iostat"
			print "\n# Time UID PID %usr %system %guest %wait %CPU CPU minflt/s majflt/s VSZ RSS %MEM Command"
			for (pid = 1; pid <= 12; pid++)
				print "00:00:0" row, 0, pid, row, 0, 0, row, row, 1, 0, row, 9, 9, 1, "writer"
			print "@sample pidstat\n@row"
		}
	}' | tell_run run told 0
	show run
	for pair in 'disk:disk_write' 'write wait:iostat.vda.w_await'; do
		add_chart "${pair%:*}"
		comes_to 'charts[0].choice.names' "${pair#*:}"
	done
	visit "$RUNS/job.html"
	for pair in 'cpu usage:cpu_busy' 'iops:iostat.vda.w/s' 'throughput:disk_write' 'watts:meter.board'; do
		add_chart "${pair%:*}"
		comes_to 'charts[0].choice.names' "${pair#*:}"
	done
}

test_an_address_opens_where_it_was_read() {
	visit "$RUNS/job.html"
	choose zoom write
	choose stats-phase cool
	click '.chart:last-child .plot'
	comes_to "location.hash.includes('row=15.5') && location.hash.includes('at=chart-')" true
	click '.chart:last-child .plot'
	comes_to "location.hash.includes('at=chart-7')" true
	address=$(page location.hash)
	pointer 1 1
	visit "$RUNS/job.html" "$address"
	comes_to "[byId('zoom').selectedOptions[0].text, byId('stats-phase').selectedOptions[0].text,
		charts[6].lines[0].output.value, byId('message').hidden,
		Math.abs(charts[6].box.getBoundingClientRect().top - byId('ruler').offsetHeight) < 9]" write,cool,17,true,true
	visit "$RUNS/job.html" "${address%5&*}"
	says '#message' '^This address was cut short'
	visit "$RUNS/job.html" '#zoom=900,1000&phase=nap'
	says '#message' 'its zoom, the phase “nap”'
}

test_zoom_and_pan_stay_inside_the_run() {
	visit "$RUNS/job.html" '#zoom=14,900'
	comes_to "$RANGE" 14,24
	browser_input '{"type": "key", "id": "keys", "actions": [{"type": "keyDown", "value": "\ue008"}]}'
	mouse 900 100 100
	browser_input '{"type": "key", "id": "keys", "actions": [{"type": "keyUp", "value": "\ue008"}]}'
	comes_to "$RANGE" 14,24
	fill time 2h
	keys "$ENTER"
	says '#message' '^The run ends at 24 s'
}

test_any_repeat_of_a_phase_and_any_time() {
	# shellcheck disable=SC2046 # a word for each
	tell_phases run told 0 5 $(yes 'solve=1 rest=1' | head -n 288)
	show run
	choose zoom solve
	says '#repeat' 'of 288'
	click '#nth'
	keys "\ue003200$ENTER"
	comes_to "$RANGE" 396,399
	comes_to "location.hash.includes('nth=200')" true
	fill time 5:00
	keys "$ENTER"
	comes_to "[view.cursor, view.begin < 300 && view.end > 300]" 299.5,true
	fill time '1m to 90s'
	keys "$ENTER"
	comes_to "$RANGE" 60,90
}

test_back_returns_from_a_findings_evidence() {
	visit "$RUNS/job.html"
	click .finding saturated
	comes_to "location.hash.includes('zoom')" true
	browser_ask POST /back '{}' >/dev/null
	comes_to "[$RANGE, $TITLES, scrollY]" "-1,24,$FIRST_CHARTS,0"
}

test_the_focus_is_never_under_the_ruler() {
	visit "$RUNS/job.html"
	page "{
		charts[3].box.querySelector('button').focus();
		scrollBy(0, charts[2].box.getBoundingClientRect().top);
	}" >/dev/null
	back_keys "$TAB"
	comes_to "[charts[2].box.contains(document.activeElement),
		document.activeElement.getBoundingClientRect().top >= byId('ruler').getBoundingClientRect().bottom]" true,true
}

test_a_findings_share_is_not_its_amount() {
	printf '[finding late]\nwhen = app.row > 10\nshare = 10\ntext = rows were late\n' >rules.ini
	show "$RUNS/job" --rules rules.ini
	says '#findings' 'Rows were late, seen in 33% of the rows'
}

test_many_instances_are_a_heat_map() {
	tell_large large
	show large
	comes_to "charts.filter(chart => chart.maps).map(chart => [chart.choice.title, chart.maps[0].stripes.length])" \
		'mpstat.*.%usr,256,runqlat.*.usecs,5'
	comes_to "[[7, 200], [7, 199], [2, 200]].map(([time, cpu]) => document.querySelector('.map').getContext('2d')
		.getImageData(toPixel(time), cpu, 1, 1).data[0] < 100)" true,false,false
	mouse 'toPixel(6.5) - LEFT' 20
	says '#plots' 'highest is 200: 100' 'highest is 32-63: 256'
	mkdir job
	for host in $(seq 24); do tell_host "job/$host" "$host" hpc-compute-; done
	show job
	says '#trust' 'not synchronized on hpc-compute-node1, .* and 21 more'
	comes_to "(() => {
		const context = charts[0].maps[0].canvas.getContext('2d'), labels = [];
		context.fillText = text => labels.push(text);
		charts[0].paint();
		return labels;
	})()" "$(seq -s , -f '…node%g' 24)"
	page '{ charts[0].maps[0].canvas.focus(); }' >/dev/null
	keys "$DOWN$DOWN$DOWN"
	says '.chart output' '^hpc-compute-node3: 1[58]$'
	keys "$UP$UP$UP"
	says '.chart output' '^hpc-compute-node24: '
}

test_a_part_says_that_it_is_one() {
	show "$RUNS/job" --from 5s --to 11s
	says body '^This is only a part of the run: the rows from 5s up to 11s\.' 'This part'
	lacks 'Whole run' text
	show "$RUNS/job" --columns 'vmstat.*'
	says '#part' '^This is only a part of the run: the columns vmstat\.\*'
}

test_a_damaged_file_says_so() {
	data=$(grep -b -m 1 'id="b0"' "$RUNS/job.html" | cut -d: -f1)
	for size in 5000 $((data + 3000)) $(($(wc -c <"$RUNS/job.html") - 3000)); do
		head -c "$size" "$RUNS/job.html" >"$size.html"
		browser_go "$size.html"
		says body '^This lockstep report is cut short'
	done
	sed 's/\(id="model">.\{100\}\).\{40\}/\1/' "$RUNS/job.html" >damaged.html
	exits 1 browser_open damaged.html
	says body 'be shown: .* The file may be damaged'
	browser_errors >/dev/null
}

test_it_follows_the_window_and_the_theme() {
	at_exit 'browser_look 1280 light'
	visit "$RUNS/job.html"
	look="[getComputedStyle(document.body).backgroundColor, charts[0].graph.getColors()]"
	comes_to "$look" 'rgb(245, 246, 248),#2563c9'
	browser_look 400 dark
	comes_to "$look" 'rgb(18, 22, 28),#649dff'
	comes_to "[...document.querySelectorAll('.spread canvas, .tile canvas, #axis')]
		.every(canvas => canvas.width === canvas.clientWidth && canvas.width < 400)" true
	comes_to 'document.documentElement.scrollWidth <= document.documentElement.clientWidth' true
}

run_tests "$@"
