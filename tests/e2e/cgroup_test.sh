#!/bin/sh
# The preset cgroup, with this machine's cgroups. tests/vm/cgroup_test.sh has limits and both versions.
# shellcheck disable=SC2016,SC2086,SC2317 # inner shells; $QUICK is a list of words; run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$(dirname "$0")/run.sh"

needs_own_cgroup() {
	! grep -q 'gets no cgroup of its own' "$1" || skip "$(grep -m 1 'gets no cgroup' "$1")"
}

test_short_lived_children_count_and_others_do_not() {
	background sh -c 'while :; do :; done'
	exits 0 lockstep run -o r $QUICK cgroup -- bash -c \
		'for i in {1..20}; do awk "BEGIN { while (i++ < 300000); }"; done; sleep 0.3; echo $PPID >pid; times >spent'
	needs_own_cgroup err
	used=$(tr ms '  ' <spent | awk '{ sum += $1 * 60 + $2 + $3 * 60 + $4 } END { print sum }')
	lockstep table r --json | jq -s . >rows
	measured "the shell counted $used s, and its cgroup $(jq '.[-1]["cgroup.cpu.usage"]' rows) s"
	json rows ".[-1][\"cgroup.cpu.usage\"] / $used | . > 0.9 and . < 1.2"
	json rows "map((.[\"cgroup.cpu.%CPU\"] // 0) * (.[\"cgroup.window_ms\"] // 0) / 1e5) | add / $used | . > 0.7 and . < 1.3"
	same "$(cgroups_of "$(cat pid)")" ''
}

has_left_its_cgroups() {
	[ -z "$(cgroups_of $PID)" ] && [ "$(cat "/proc/$(cat workload)/cgroup")" = "$(cat /proc/self/cgroup)" ]
}

start_sleeper() {
	background lockstep run -o r $QUICK cgroup -- sh -c 'echo $$ >workload; exec sleep 60' 2>err
	within 10 test -s workload
	at_exit "kill $(cat workload)"
	needs_own_cgroup err
	has "lockstep-$PID-" "/proc/$(cat workload)/cgroup"
}

test_the_guardian_moves_the_workload_back() {
	start_sleeper
	kill -KILL $PID
	within 5 has_left_its_cgroups
	within 1 is_asleep "$(cat workload)"
}

test_recover_moves_the_workload_back() {
	start_sleeper
	suspend_process $PID
	kill -KILL "$(guardian_of r)" $PID
	ends_with 137
	[ -n "$(cgroups_of $PID)" ]
	exits 0 lockstep recover r
	has_left_its_cgroups
	within 1 is_asleep "$(cat workload)"
}

test_without_root_the_columns_say_that_they_count_others_too() {
	share_programs
	exits 0 as_nobody lockstep run -o r $QUICK cgroup -- sleep 0.2
	has 'gets no cgroup of its own.*needs root' err
	exits 0 lockstep table r
	has 'cgroup.enclosing/cpu.usage' out
	lacks 'cgroup.cpu.usage' out
	has 'enclosing/cpu is of all that runs in /' err
}

test_a_pid_has_enclosing_columns_once_it_shares_its_cgroup() {
	start_sleeper
	background sleep 60
	printf '[collector pid]\npreset = cgroup\nargs = %s\n' "$(cat workload)" >run.ini
	exits 0 lockstep run -o s $QUICK -c run.ini -- sh -c "sleep 0.3
		for group in $(cgroups_of "$(jq '.owner[0]' r/held.json)" | xargs); do echo $PID >\$group/cgroup.procs; done; sleep 0.3"
	lockstep table s --json 2>warnings | jq -s 'map([.["pid.cpu.usage"], .["pid.enclosing/cpu.usage"]] | map(. != null))' >rows
	json rows '.[0] == [true, false] and .[-1] == [false, true]'
	has 'enclosing/cpu is of all that runs in' warnings
}

test_what_is_no_cgroup_is_refused() {
	for args in 'no/such:is no cgroup' '99999999:there is no process' '1 2:several words'; do
		printf '[collector cgroup]\nargs = %s\n' "${args%:*}" >run.ini
		exits 125 lockstep run -c run.ini
		has "${args#*:}" err
	done
}

run_tests "$@"
