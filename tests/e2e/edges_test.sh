#!/bin/sh
# The readings at a workload's start and end, and at marks. A made-up energy counter gives the truth.
# shellcheck disable=SC2086,SC2016 # $QUICK is a list of options; scripts for the workload
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

# Writes c.ini, and ./use JOULES SECONDS, which alone moves the counter.
make_counter() {
	mkdir -p pc/intel-rapl:0
	echo package-0 >pc/intel-rapl:0/name
	echo 262143328850 >pc/intel-rapl:0/max_energy_range_uj
	echo 1000000 >pc/intel-rapl:0/energy_uj
	printf '[collector rapl]\nargs = %s/pc\n' "$PWD" >c.ini
	printf '#!/bin/sh\n%s\n' 'f=pc/intel-rapl:0/energy_uj; echo $(($(cat $f) + $1 * 1000000)) >next; mv next $f; sleep $2' >use
	chmod +x use
}

# joules PHASE TRUTH: to within 1%, and not called a blend.
joules() {
	json out ".phases[] | select(.name == \"$1\") | (.joules[] - $2 | fabs) <= 0.01 * $2 + 0.01 and .blends + .incomplete == []"
}

test_a_short_workload_gets_all_its_energy_and_none_from_around_it() {
	make_counter
	exits 0 lockstep run -o quick -c c.ini -- ./use 30 0.1
	exits 0 lockstep summary quick --json
	joules workload 30
	# Beside an outside tool the rows are whole, and the energy after the end lies in the same row.
	exits 0 lockstep run -o whole -c c.ini vmstat -- sh -c './use 30 0.1; (sleep 0.3; ./use 50 0) &'
	exits 0 lockstep summary whole --json
	joules workload 30
	json out '.phases[0].charts[] | select(.label == "CPU") | .blend'
	# A host with no workload must get the same period.
	json whole/run.json '.period_ns == 101e7'
}

test_short_phases_are_told_apart_wherever_the_barriers_fall() {
	make_counter
	exits 0 lockstep run -o r -i 170ms --tolerance 20ms -c c.ini -- sh -c 'for _ in 1 2 3 4 5 6; do
		lockstep mark --begin hot; ./use 5 0.05; lockstep mark --end hot; ./use 2 0
		lockstep mark --begin cold; sleep 0.05; lockstep mark --end cold; done'
	for _ in cold_cache warm_cache; do
		exits 0 lockstep summary r --json
		joules hot 30
		joules cold 0
		json out '.workload.joules[] - 42 | fabs < 0.42'
	done
	# The rows still hold all of it.
	lockstep table r --json | jq -s 'map(.["rapl.package-0.power"] * .["rapl.window_ms"] / 1000) | add' >rows
	holds "$(cat rows) > 38 && $(cat rows) < 46"
}

test_a_phase_that_sleeps_uses_no_cpu_and_one_that_spins_all_of_the_workloads() {
	printf '[measure own]\nabout = own\nunit = CPUs\nchart = own\nfrom = cgroup.cpu.usage\n' >own.rules
	exits 0 lockstep run -o r -i 1h -- sh -c 'lockstep mark --begin spin
		/usr/bin/python3 -c "import time
while time.process_time() < 0.3: pass"; lockstep mark --end spin
		lockstep mark --begin idle; sleep 0.3; lockstep mark --end idle'
	exits 0 lockstep summary r --rules own.rules --json
	json out '[.phases[] | .duration_s as $s | .charts[] | select(.label == "own" and (.blend | not)) | .mean * $s] |
		length == 2 and .[0] > 0.29 and .[0] < 0.36 and .[1] < 0.03'
}

test_a_backdated_mark_is_not_read_and_its_phase_is_called_a_blend() {
	make_counter
	cat >mark.py <<-'EOF'
		import time
		from peer import Peer
		run = Peer("r/control.sock")
		for edge, ago in (("begin", 200000000), ("end", 100000000)):
		    run.ask(op="mark", name="past", edge=edge, wall_ns=time.time_ns() - ago)
	EOF
	cp "$ROOT/tests/e2e/peer.py" .
	exits 0 lockstep run -o r -i 1h -c c.ini -- sh -c './use 30 0.4; /usr/bin/python3 mark.py'
	exits 0 lockstep summary r --json
	json out '.phases[] | select(.name == "past") | .blends == ["rapl.package-0.power"]'
	exits 0 lockstep summary r
	has 'blended with the time around it' out
}

test_a_blend_decides_no_verdict_and_no_gate() {
	# A tool's row is mostly of the time after such a workload.
	for case in short:0.02 long:0.05; do
		for trial in 1 2; do
			exits 0 lockstep run -o "${case%:*}/$trial" -i 500ms vmstat -- sleep "${case#*:}"
		done
	done
	exits 4 lockstep compare short long --goal min:vmstat.in --fail-above 5% --json
	json out '.goal | .blended and .verdict == "unclear"'
}

test_a_rate_over_less_than_a_tick_is_empty() {
	for run in 1 2 3; do
		exits 0 lockstep run -o $run procfs -- true
		lockstep table --rates --json $run
	done >rows
	json rows '(.["procfs.cpu.idle"] == null) == (.["procfs.window_ms"] < 9) and .["procfs.stat.ctxt"] >= 0'
}

test_quick_sources_are_locked_at_once() {
	exits 0 lockstep run -o r procfs -- true
	has '^lockstep: locked after ([0-9.]+ [um]s|[0-9](\.[0-9]+)? s)$' err
}

test_an_interrupted_workload_keeps_its_last_row() {
	make_counter
	background env --default-signal=TERM lockstep run -o r -i 1h -c c.ini -- sh -c './use 30 0; touch used; exec sleep 60'
	within 10 test -e used
	kill -TERM "$PID"
	ends_with 143
	exits 0 lockstep summary r --json
	joules workload 30
}

test_presets_keep_a_period_that_holds_would_stretch_far() {
	exits 0 lockstep run -o r -n 3 -i 200ms --tolerance 20ms pidstat vmstat
	json r/run.json '.period_ns == 2e8 and [.collectors[].drive] == ["kick", "gate"] and .measured_barriers == 3'
	# A typed command keeps the interval that it was given, and then nothing is gained.
	exits 0 lockstep run --dry-run -i 200ms pidstat 'vmstat 1'
	lacks '^kick|^gate' out
}

test_presets_are_kicked_or_gated_for_a_workload_only_if_all_can_be() {
	exits 0 lockstep run --dry-run vmstat iostat -- true
	same "$(grep -c '^kick\|^gate' out)" 2
	exits 0 lockstep run --dry-run vmstat iostat 'ticker 900' -- true
	lacks '^kick|^gate' out
	share_programs
	exits 0 as_nobody lockstep run --dry-run vmstat iostat -- true
	lacks '^kick|^gate' out
}

test_between_barriers_nothing_wakes() {
	# The workload starts at once, wherever the barriers fall, so the next is put well after it.
	start_run r -i 1h --offset $((($(date +%s) + 1800) % 3600))s --tasks never procfs cgroup counters -- sleep 60
	wakes() {
		for pid in $PID $(guardian_of r); do cat /proc/"$pid"/task/*/status; done | awk '/^voluntary/ { n += $2 } END { print n }'
	}
	sleep 0.3
	before=$(wakes)
	sleep 0.6
	measured "$(($(wakes) - before)) wake-ups in 0.6 s"
	holds "$(wakes) - $before <= 2"
}

run_tests "$@"
