#!/bin/sh
# The program that follows the scheduler, on each guest's kernel.
# shellcheck disable=SC2016,SC2086,SC2317 # inner shells; $OPTIONS is a list of words; run_tests calls the functions
# shellcheck source=tests/vm/lib.sh
. "$(dirname "$0")/lib.sh"

# seconds WORDS: of that line of the path.
seconds() {
	awk -v words="$1" 'index($0, "%  " words) { print $1 / ($2 == "ms" ? 1000 : 1); found = 1; exit } END { if (!found) print 0 }' err
}

test_the_path_has_sleeps_and_a_quota() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/job
	at_exit 'rmdir /sys/fs/cgroup/job; echo -cpu >/sys/fs/cgroup/cgroup.subtree_control'
	echo '20000 100000' >/sys/fs/cgroup/job/cpu.max
	lockstep run $OPTIONS --observe inotify --tasks always -i 500ms procfs -- sh -c 'sleep 2 | cat
		sh -c "echo \$\$ >/sys/fs/cgroup/job/cgroup.procs
			until grep -q \"^nr_throttled [1-9][0-9]\" /sys/fs/cgroup/job/cpu.stat; do
				i=0; while [ \$((i += 1)) -lt 3000 ]; do :; done
			done; cat /sys/fs/cgroup/job/cpu.stat"' >stat 2>err
	measured "$(sed -n '/^Where/,/^$/p' err | xargs -0 echo | tr -s ' \n' ' ') $(grep throttled_usec stat)"
	slept=$(seconds 'sleep sleeping in clock_nanosleep')
	holds "$slept > 1.95 && $slept < 2.1"
	holds "$(seconds 'sh throttled') + $(seconds 'grep throttled') > 0.6 * $(sed -n 's/throttled_usec //p' stat) / 1e6"
	lockstep table run --processes >processes
	has ',workload,cat,' processes
}

# Each sleep ends at any point of the other loop, and some inside lockstep's own programs.
test_every_process_is_seen_past_a_preempted_neighbour() {
	background sh -c 'while :; do /bin/true; done'
	lockstep run $OPTIONS --observe inotify --tasks always procfs -- chrt -f 10 \
		sh -c 'i=0; while [ $((i += 1)) -le 600 ]; do sleep 0.000$((i + 300)); done' 2>err
	kill $PID
	lockstep table run --processes >processes
	same "$(grep -c ',workload,sleep,' processes)" 600
}

run_tests "$@"
