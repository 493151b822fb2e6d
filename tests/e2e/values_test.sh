#!/bin/sh
# Real tools' values, as the table judges them by what each tool read.
# shellcheck disable=SC2317 # run_tests calls the tests
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"

LOOSE='--tolerance 50ms --stay-awake never'

# tabled RUN ARGUMENT...: a run, its rows as one JSON array in RUN.json, and its messages in RUN.err.
tabled() {
	run=$1
	shift
	# shellcheck disable=SC2086 # a list of words
	exits 0 lockstep run -o "$run" $LOOSE "$@"
	lockstep table --json "$run" 2>"$run.err" | jq -s . >"$run.json"
}

# Changes the shared memory all the time. The free memory need not follow: it leaves out the pages
# that each CPU keeps at hand.
churn_memory() {
	background python3 -c 'import mmap, random, time
while True:
    with mmap.mmap(-1, random.randint(1, 50) << 20, mmap.MAP_SHARED | mmap.MAP_POPULATE):
        time.sleep(0.01)'
}

test_what_a_tool_prints_from_its_cache_is_left_out() {
	churn_memory
	for observer in ebpf inotify; do
		tabled "$observer" --exact -i 200ms -n 18 --observe "$observer" --share never vmstat top 'free -s 0.19'
		json "$observer.json" 'map(.["vmstat.bo"] // empty) | length >= 2 and length <= 5'
		json "$observer.json" 'map(.["vmstat.cs"] // empty) | length > 12'
		json "$observer.json" 'map(.["free.Mem.free"] // empty) | length >= 2 and length <= 5'
		json "$observer.json" 'map(.["top.Mem.free"] // empty) | length >= 1 and length <= 2'
		for tool in vmstat top free; do
			has " $tool(, [a-z]+)*: [0-9]+ values left out: the tool printed them from its cache" "$observer.err"
		done
		has ' vmstat(, [a-z]+)*: [0-9]+ run-queue values? left out.*root' "$observer.err"
	done
	lockstep table --json --raw ebpf | jq -s . >raw.json
	json raw.json 'map(select(.["vmstat.cs"])) | all(.["vmstat.bo"] and .["vmstat.r"])'
}

test_the_preset_free_is_fresh_in_every_row() {
	churn_memory
	printf '[collector %s]\npreset = free\n%s\n' again 'restart = yes' gated 'gate = yes' \
		kicked 'kick = USR1' mebi 'args = -m' >config
	tabled run -i 100ms -n 10 -c config free
	for name in free again gated kicked; do
		json run.json "map(select(.[\"$name.Mem.free\"]) | .[\"$name.Mem.shared\"]) | unique | length > 3"
	done
	json run.json 'map(select(.skew_us)) | length > 0 and all(.["mebi.Mem.total"] == (.["free.Mem.total"] / 1024 | floor))'
}

test_sar_agrees_with_the_kernel_between_the_steps_of_uptime() {
	printf '[collector procfs]\nargs = /proc/stat\n' >config
	tabled run --exact -i 45ms -n 40 -c config 'sar -w 1'
	jq '[range(1; length) as $i | .[$i] + {before: .[$i - 1]} | select(.skew_us and .before.skew_us and .["sar.cswch/s"])
		| .["sar.cswch/s"] * .["sar.window_ms"] / 1000 / (.["procfs.stat.ctxt"] - .before["procfs.stat.ctxt"])]' run.json >ratios
	json ratios 'length > 15 and all(. - 1 | fabs < 0.001)'
	exits 0 lockstep table --readings run
	has '^barrier,time,host,collector,basis,error_us,span_us,estimated,span_estimated$' out
	has ',sar,shared,-?[0-9.]+,[0-9.]+,0,[01]$' out
	same "$(lockstep state run --json collectors/sar/basis | jq -r .value)" shared
	exits 2 lockstep table --readings --columns 'sar.*' run
}

test_a_pause_gives_no_value_from_a_stale_copy() {
	# shellcheck disable=SC2086 # a list of words
	background lockstep run -o run --exact -i 100ms -n 25 $LOOSE 'sar -w 1' 'perf stat -a -x, -e cs -I 95' 2>log
	within 30 grep -q 'locked after' log
	sleep 0.5
	suspend_process "$PID"
	sleep 0.6
	kill -CONT "$PID"
	wait "$PID"
	lockstep table --json run | jq -s 'map(select(.["sar.cswch/s"]))' >rows
	json rows 'length > 8 and all(.["sar.cswch/s"] > 0)'
	json rows 'map(select(.["perf.cs"] and (.["perf.window_ms"] - .["sar.window_ms"] | fabs) < 1)
		| .["sar.cswch/s"] * .["sar.window_ms"] / 1000 / .["perf.cs"]) | length > 4 and all(. > 0.6 and . < 1.6)'
}

test_a_full_disk_takes_neither_a_new_header_nor_the_end_of_a_span() {
	cat >tool <<-'EOF'
		echo reads writes
		until [ -e swap ]; do echo 1 1000 && sleep 0.04; done
		echo writes reads
		while :; do echo 1000 1 && sleep 0.04; done
	EOF
	cat >workload <<-'EOF'
		lockstep mark --begin early && sleep 0.5
		cat /dev/zero >disk/filler 2>/dev/null
		sleep 1.5 && touch swap && lockstep mark --end early && sleep 0.5
		rm disk/filler && sleep 0.7
	EOF
	mkdir disk
	unshare --mount sh -c "mount -t tmpfs -o size=2M none disk &&
		lockstep run -o disk/run -i 50ms $LOOSE 'x=sh tool' -- sh workload; cp -r disk/run ."
	lockstep events run --filter 'type == "headings"' >restated
	has 'writes reads' restated
	same "$(babeltrace2 run/trace 2>/dev/null | wc -l)" "$(lockstep events run --json | wc -l)"
	lockstep table --json run | jq -s 'map(select(.["x.reads"]))' >rows
	json rows 'all(.["x.reads"] == 1) and any(.phase == "early") and last.phase == ""'
}

run_tests "$@"
