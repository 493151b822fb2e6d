#!/bin/sh
# The presets with the real tools, from `run` to `table`.
# idle
# shellcheck disable=SC2016 # the programs are jq's
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/bmc/lib.sh
. "$ROOT/tests/bmc/lib.sh"

LOOSE='--tolerance 50ms --stay-awake never'

# rows RUN: its table as one JSON array in RUN.json. No line may have been misunderstood.
rows() {
	exits 0 lockstep table --json "$1"
	lacks 'lines? left out' err
	jq -s . out >"$1.json"
}

# all FILE CONDITION: it holds in every row, and there are rows.
all() {
	json "$1" "length > 0 and all($2)"
}

# agree FILE A B SHARE: two jq expressions are numbers, and differ by at most that share of B.
agree() {
	all "$1" "($2) != null and (($2) - ($3) | fabs) <= $4 * ($3)" "[$2, $3]"
}

# A steady few tens of thousands of context switches a second.
switch_steadily() {
	background stress-ng --switch 1 --switch-freq 10000 --quiet
}

test_every_preset_gives_numbers_that_agree() {
	PATH=$("$ROOT/tools/unpack" dstat)/usr/bin:$PATH
	bmc_start
	bmc_set power 80
	switch_steadily
	cat >config <<-EOF
		[collector ipmi]
		preset = ipmi
		args = $BMC
		[collector chosen]
		preset = procfs
		args = /proc/uptime /sys/class/net/l?/mtu
	EOF
	# These two keep absolute schedules, which a period of 1.01 s would not suit.
	# shellcheck disable=SC2086 # a list of words
	background lockstep run -o absolute -n 4 $LOOSE dstat collectl procfs
	# shellcheck disable=SC2086
	exits 0 lockstep run -o held -n 5 $LOOSE -c config vmstat free top iostat mpstat pidstat sar \
		perf atop procfs 'json=iostat -x -o JSON 1' 'plain=perf stat -a -A -e cs -I 900'
	wait "$PID"
	for run in held absolute; do
		rows "$run"
		jq 'map(select(.skew_us))' "$run.json" >complete
		json complete 'length >= 2'
		# Compares each row after the first with the kernel's own counter. A tool that
		# missed a barrier may have read old copies, and then gives no rates in the next row.
		jq '[range(1; length) as $i | select(.[$i - 1].skew_us) | .[$i] + {switches: ((.[$i]["procfs.stat.ctxt"] -
			.[$i - 1]["procfs.stat.ctxt"])? * 1000 / .[$i]["procfs.window_ms"])}
			| select(.skew_us)]' "$run.json" >"$run.rows"
	done
	for column in vmstat.cs sar.cswch/s; do
		agree held.rows ".[\"$column\"]" .switches 0.1
	done
	agree held.rows '.["perf.context-switches"] * 1000 / .["perf.window_ms"]' .switches 0.1
	agree held.rows '.["atop.CPL.csw"] * 1000 / .["atop.window_ms"]' .switches 0.1
	agree held.rows '[to_entries[] | select(.key | test("^plain.CPU.*cs$")).value] | add' \
		'.["perf.context-switches"]' 0.1
	agree absolute.rows '.["dstat.system.csw"]' .switches 0.1
	agree absolute.rows '.["collectl.[CPU]Ctx/sec"]' .switches 0.1
	for column in vmstat.id top.id iostat.%idle json.idle sar.all.%idle; do
		all held.rows ".[\"$column\"] - .[\"mpstat.all.%idle\"] | fabs < 10" ".[\"$column\"]"
	done
	for value in '.["free.Mem.total"]' '.["top.Mem.total"] * 1024' \
		'.["atop.MEM.total"] * .["atop.MEM.page_size"] / 1024'; do
		agree held.rows "$value" '.["procfs.meminfo.MemTotal"]' 0.001
	done
	all held.rows '[to_entries[] | select(.key | test("^pidstat.[0-9]+:stress.*%CPU$")).value] | max > 0'
	all held.rows '.["ipmi.Pwr Consumption"] == 160 and .["ipmi.CPU Temp#2"] == null' '.["ipmi.Pwr Consumption"]'
	all held.rows ".[\"chosen.class/net/lo.mtu\"] == $(cat /sys/class/net/lo/mtu)"
}

test_vmstat_agrees_with_sar_at_twice_its_interval() {
	switch_steadily
	# shellcheck disable=SC2086
	exits 0 lockstep run -o run -i 2s -n 4 $LOOSE 'vmstat 1' 'sar -w 1'
	exits 0 lockstep table --json --raw run
	jq -s . out >raw.json
	rows run
	json run.json 'length == 4'
	agree run.json '.["vmstat.cs"]' '.["sar.cswch/s"]' 0.05
	agree raw.json '.["vmstat.cs"] / 2' '.["sar.cswch/s"]' 0.05
	measured "vmstat.cs against sar.cswch/s, worst row: $(jq \
		'map(.["vmstat.cs"] / .["sar.cswch/s"] - 1 | fabs * 100) | max' run.json)%"
}

test_each_phase_is_in_the_right_rows_of_every_collector() {
	scratch=$(mktemp -d -p "$BUILD")
	at_exit "rm -rf '$scratch'"
	dd if=/dev/zero of="$scratch/file" bs=4k count=1 oflag=direct 2>/dev/null ||
		skip "the build directory's file system has no direct I/O"
	sync -f "$scratch"
	# Each phase is three periods long, and the workload starts at a barrier.
	cat >workload <<-EOF
		phase() { name=\$1; shift; lockstep mark --begin \$name; timeout 3 "\$@"; lockstep mark --end \$name; }
		phase idle sleep 9
		phase cpu sh -c 'for i in \$(seq $(nproc)); do sh -c "while :; do :; done" & done; wait'
		phase disk perl -e 'use Fcntl; sysopen F, "$scratch/file", O_WRONLY | O_SYNC;
			for (;;) { sysseek F, 0, 0; syswrite F, "x" x 2e6; select undef, undef, undef, 0.05 }'
	EOF
	# shellcheck disable=SC2086
	exits 0 lockstep run -o run --after 1s $LOOSE vmstat iostat mpstat pidstat sar top atop -- sh workload
	rows run
	json run.json 'map(.phase | select(. != "")) == [("idle", "cpu", "disk") | (., ., .)]'
	jq 'def sum(pattern): [to_entries[] | select(.key | test(pattern)).value // 0] | add // 0;
		map(select(.phase != "") | {phase, idle: [.["vmstat.id", "iostat.%idle", "mpstat.all.%idle",
			"sar.all.%idle", "top.id"], .["atop.CPU.idle"] / .["atop.CPU.cpus"]],
		spinning: sum("^pidstat.[0-9]+:sh.%CPU$"),
		written: [.["vmstat.bo"], sum("^iostat.*wkB/s$"), sum("^atop.*written_sectors$") / 2]})' \
		run.json >phases
	all phases 'if .phase == "cpu" then .idle | all(. != null and . < 25) else true end'
	all phases 'if .phase == "idle" then .idle | all(. > 40) else true end'
	# pidstat sees only processes that are still there at the end of a window.
	json phases 'map(select(.spinning > 50).phase) | length >= 2 and all(. == "cpu")'
	all phases '(.phase == "disk") as $disk | .written | all((. > 8000) == $disk)' '[.phase, .written]'
}

# French has decimal commas and names of several words, and Japanese writes times with letters.
test_tools_in_other_locales() {
	for locale in fr_FR ja_JP; do
		localedef -i "$locale" -f UTF-8 "$PWD/$locale.UTF-8" &
	done
	wait
	total=$(awk '/^MemTotal/ { print $2 }' /proc/meminfo)
	for locale in fr_FR ja_JP; do
		for tool in 'top -b -n 2 -d 0.1 -p 1 -E k' 'sar -u ALL 1 1' \
			'perf stat -a -e cpu-clock -I 1000 --interval-count 1'; do
			LOCPATH=$PWD LC_ALL=$locale.UTF-8 $tool >"$locale.${tool%% *}" 2>&1 &
		done
	done
	wait
	has ',[0-9][0-9]' fr_FR.sar
	for locale in fr_FR ja_JP; do
		for tool in top sar perf; do
			exits 0 lockstep table --json --as "$tool" "$locale.$tool"
			lacks 'left out' err
			mv out "$tool.json"
		done
		json top.json ".[\"top.Mem.total\"] | . == $total or $total > 99999999"
		json sar.json '[to_entries[] | select(.key | startswith("sar.all")).value] | add | round == 100'
		json perf.json ".[\"perf.cpu-clock\"] / .[\"perf.window_ms\"] / $(getconf _NPROCESSORS_ONLN) | round == 1"
	done
}

test_presets_lists_all_and_says_which_are_untried() {
	exits 0 lockstep presets
	same "$(grep -c '^[a-z]' out)" 42
	same "$(awk '/^[a-z]/ { name = $1 } /untried on/ { print name }' out | xargs)" 'ipmi nvidia-smi turbostat rapl hwmon redfish counters docker-stats ycsb'
	exits 0 env PATH="$BUILD" lockstep presets
	has 'not installed; its package is sysstat' out
}

run_tests "$@"
