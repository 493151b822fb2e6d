#!/bin/sh
# The command after --.
# shellcheck disable=SC2086 # $QUICK is a list of options
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

around() {
	lockstep run -o "r$((runs += 1))" $QUICK 'poll:date +t=%s%N' "$@"
}

test_its_status_comes_back() {
	exits 7 around -- sh -c 'exit 7'
	json r1/run.json '.workload_status == 7 and .barriers >= 1'
	exits 137 around -- sh -c 'kill -KILL $$'
	exits 127 around -- no-such-program
	touch plain
	exits 126 around -- ./plain
	[ ! -e r3 ] && [ ! -e r4 ]
}

test_it_starts_at_lock_between_its_baselines() {
	exits 0 around --before 500ms --after 300ms -- date +%s%N
	before=$(awk -v began="$(cat out)" '{ n += substr($0, 3) + 0 < began } END { print n }' r1/raw/date.log)
	holds "$before >= 7"
	holds "$(wc -l <r1/raw/date.log) - $before >= 3"
	json r1/run.json '.measured_barriers >= 8 and .measured_barriers <= 11'
}

test_it_inherits_nothing_from_lockstep() {
	probe='chrt -p $$ | cut -d: -f2; nice; ulimit -a; ls /proc/$$/fd; cat /proc/$$/cgroup
		grep -E "^(Cpus_allowed|SigBlk|SigIgn|Seccomp|VmLck):" /proc/self/status; env | grep -v ^LOCKSTEP_RUN= | sort; cat'
	echo typed | sh -c "$probe" >plain
	echo typed | lockstep run -o r $QUICK --cpus 0 --hold freezer \
		'while :; do grep Cpus_allowed_list /proc/self/status; sleep 0.08; done' -- sh -c "$probe" >inside
	diff plain inside
	has 'list:.0$' r/raw/sh.log
}

test_it_runs_as_the_user_who_called_sudo() {
	share_programs
	export SUDO_UID=65534 SUDO_GID=65534
	printf '[collector who]\npoll = id -un\nuser = daemon\n' >c.ini
	# shellcheck disable=SC2016 # for the workload
	exits 0 around -c c.ini -- sh -c 'echo $(id -u) $(id -G) $USER; ls -d $LOCKSTEP_RUN'
	same "$(xargs <out)" "65534 65534 nobody $PWD/r1"
	same "$(find r1 ! -uid 65534)" ''
	has '^daemon$' r1/raw/who.log
	exits 0 around --user root -- id -u
	same "$(cat out)" 0
}

test_it_keeps_the_terminal_and_ctrl_c_ends_both() {
	at_exit 'tmux -S socket kill-server'
	tmux -S socket new-session -d -x 100 -y 30 'exec bash --norc'
	tmux -S socket send-keys "PATH=$PATH; lockstep run -o r $QUICK 'ticker 30' -- sh -c 'touch ready; read x; echo \$x >got; sleep 100'" Enter
	within 20 test -e ready
	tmux -S socket send-keys hello Enter
	within 5 grep -q hello got
	# A shell outlives a Ctrl-C that comes just as it starts a command.
	within 5 has_launched r sleep
	tmux -S socket send-keys C-c 'echo $? >status' Enter
	within 5 test -s status
	same "$(cat status)" 130
	json r/run.json '.ending == "interrupted"'
}

test_a_count_or_a_signal_ends_it() {
	exits 143 around -n 2 -- sh -c 'sleep 100; :'
	within 2 nothing_left r1 0
	has 'the workload is sent SIGTERM' err
	start_run r $QUICK poll:date -- sh -c 'trap "exit 9" TERM; touch ready; while :; do sleep 0.02; done'
	within 5 test -e ready
	kill "$PID"
	ends_with 9
}

test_it_is_left_to_finish_when_the_collectors_end_early() {
	# shellcheck disable=SC2016 # for the collector
	exits 3 lockstep run -o r $QUICK -d 1h 'x=until [ -e begun ]; do echo a=1; sleep 0.08; done; touch ended' -- \
		sh -c 'touch begun; until [ -e ended ]; do sleep 0.02; done; sleep 0.5; exit 3'
	has 'the workload is left to finish' err
	json r/run.json '.ending == "cut_short" and .workload_status == 3'
}

wraps() {
	exits 0 lockstep run -o r $QUICK -n 10 --hold "$1" "$2 perf stat -I 70 -x, -e task-clock -- ticker -P -o own.log 10"
	json r/run.json '.collectors[0] | .samples >= 9 and .status == "live" and .holds >= 9'
	lacks 'policy=1' own.log
	reads_cleanly r
	# perf is held for 30 ms at each barrier. Its command, held too, would show such pauses.
	pauses=$(cut -c9-21 own.log | awk 'NR > 1 && $1 - last > 2e7 { n++ } { last = $1 } END { print n + 0 }')
	holds "$pauses < 8"
}

test_perf_is_held_and_its_command_is_not() {
	wraps signal ''
}

test_perf_is_held_and_its_command_is_not_under_a_shell_and_the_freezer() {
	wraps freezer 'cd . && timeout 100'
}

run_tests "$@"
