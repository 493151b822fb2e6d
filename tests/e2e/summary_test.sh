#!/bin/sh
# lockstep summary, as a command. tests/long/findings_test.sh has the real bottlenecks.
# shellcheck disable=SC2086,SC2016 # $QUICK is a list of options; scripts for the workload
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

write_bench() {
	printf '[preset bench]\nmatch = ^now (?<tps>\\d+)\nresult = ^all (?<tps>[\\d.]+)\nrate = tps:/s\n' >bench.ini
}

test_a_run_ends_with_its_summary() {
	write_bench
	exits 0 lockstep run -o r $QUICK --presets bench.ini --capture bench procfs 'meter=poll:echo board=100W' -- sh -c '
		lockstep mark --begin "$(printf "a\033[31m")"; sleep 0.24; lockstep mark --end "$(printf "a\033[31m")"
		lockstep mark --begin b; sleep 0.3; lockstep mark --end b; echo all 1234.5'
	for part in '^  wall time ' '^  CPU time ' '^  peak memory ' '^  energy .* J by meter.board' \
		'^  results +workload.tps 1,23[45]/s' '^  a.x1b.31m, ' '^    CPU ' '^Findings' 'hese numbers' '^  procfs  '; do
		has "$part" err
	done
	lacks "$(printf '\033')" err
	mv err ending
	exits 0 lockstep summary r
	grep -vxFf ending out >new || true
	lacks . new
	exits 0 lockstep summary r --json
	json out "(.workload | .cpu_s * 1e9 - $(jq '.workload | .user_ns + .system_ns' r/run.json) | fabs) < 1"
	json out '.workload | .wall_s > 0.54 and .max_rss_bytes > 0 and .read_bytes >= 0 and .write_bytes >= 0'
	json out '(.phases | length) == 2 and all(.phases[]; .incomplete != [] or (.joules["meter.board"] / .duration_s - 100 | fabs) < 1e-6)'
}

test_a_saved_log_and_a_run_of_the_first_release() {
	printf '%s\n' 'procs ---memory--- -swap- -io- -system- ---cpu---' ' r b swpd free buff cache si so bi bo in cs us sy id wa st' >log
	yes ' 9 0 0 1 1 1 0 0 0 0 5 5 97 2 1 0 0' | head -n 5 >>log
	exits 0 lockstep summary --as 'vmstat 5' log --json
	json out '.workload == null and .phases[0].duration_s == 20 and (.findings | map(.id)) == ["cpu-saturated"]'
	exits 1 lockstep summary --as 'vmstat 5' log --goal max:vmstat.cz
	has 'did you mean vmstat.cs' err
	exits 0 lockstep summary "$ROOT/tests/runs/format-1"
	has '^Findings' out
}

test_bad_usage() {
	printf '[finding x]\n\nwhne = 1\n' >rules.ini
	exits 2 lockstep summary "$ROOT/tests/runs/format-1" --rules rules.ini
	has "rules.ini:3: .*did you mean 'when'" err
}

# dd wrote most, cc1 ran most, and `sleeper` only holds memory.
test_the_busiest_are_in_order_and_none_is_idle() {
	"$BUILD/tools/bench/tell_run" r told 0 <<-'EOF'
		@collector pidstat pidstat -h -u -r -d 1
		Linux 6.1.0 (told) 	01/15/27 	_x86_64_	(4 CPU)
		@startup pidstat

		# Time UID PID %usr %system %guest %wait %CPU CPU RSS kB_rd/s kB_wr/s Command
		00:00:01 0 11 10 0 0 0 10 1 1024 0 900000 dd
		00:00:01 0 12 90 0 0 0 90 1 1024 0 0 cc1
		00:00:01 0 13 0 0 0 0 0 1 900000 0 0 sleeper
		@sample pidstat
		@row
	EOF
	lockstep summary r >out
	same "$(sed -n '/^Busiest/,/^$/p' out | awk 'NR > 2 { print $1 }' | xargs)" 'cc1 dd'
}

test_a_warning_of_every_run_names_none() {
	mkdir all
	for trial in 1 2 3; do
		printf '@collector app ./app\n@startup app\n== title ==\na b\n1 2\n@sample app\n@row\n' |
			"$BUILD/tools/bench/tell_run" all/$trial told $((trial * 100))
	done
	exits 0 lockstep summary all
	has '^lockstep: every run: app: 3 lines left out' err
	lacks all/2 err
}

run_tests "$@"
