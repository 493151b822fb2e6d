#!/bin/sh
# Each hook and each hold, on the kernel of a guest.
# shellcheck disable=SC2086,SC2317 # $OPTIONS is a list of words; run_tests calls the functions
# shellcheck source=tests/vm/lib.sh
. "$(dirname "$0")/lib.sh"

test_fentry_signal() {
	aligns fentry signal
}

test_fentry_freezer() {
	aligns fentry freezer
}

test_kprobe_signal() {
	aligns kprobe signal
}

test_kprobe_freezer() {
	aligns kprobe freezer
}

test_fsnotify_signal() {
	aligns fsnotify signal
}

test_fsnotify_freezer() {
	aligns fsnotify freezer
}

test_syscall_signal() {
	aligns syscall signal
}

test_syscall_freezer() {
	aligns syscall freezer
}

test_inotify_signal() {
	aligns inotify signal
}

test_inotify_freezer() {
	aligns inotify freezer
}

test_the_judge_fails_collectors_that_are_not_held() {
	lockstep run $OPTIONS --observe inotify --hold none -n 8 "$PLAIN" "$VECTOR"
	own_errors plain >errors
	holds "$(wc -l <errors) >= 6"
	! on_time errors "$(wc -l <errors)" || fail "aligned without a hold: $(xargs <errors)"
}

test_auto_picks_what_check_says_and_aligns_real_tools() {
	exits 0 lockstep check
	best=kprobe
	# Debian's kernels have been preemptible since 7.0.
	! has_fentry || is_at_least 7 0 || best=fentry
	has "would use eBPF with the $best hook" out
	has '^hook kprobe +yes' out
	has '^hook syscall +yes' out
	has "^hook fsnotify +$(has_fsnotify && echo yes || echo no)" out
	has '^gate +yes' out
	lockstep run $OPTIONS -n 5 'vmstat 1' 'iostat 1' 'plain=ticker write 1000'
	same "$(field hook)" $best
	same "$(field complete_barriers)" "$(field barriers)"
	aligned 5 plain
	lockstep table run --columns 'vmstat.cs,iostat.*idle' >table.csv
	same "$(grep -Ec ',[0-9.]+,[0-9.]+$' table.csv)" 5
}

# Aligned by their writes, the two tickers would be 50 ms off.
aligns_reads() {
	use_hook "$1"
	lockstep run $OPTIONS $VIA --hold "$2" -n 5 'plain=ticker read 850' 'vector=ticker readv 750' \
		'a=vmstat 1' 'b=vmstat 1' 'iostat 1'
	aligned 5 plain vector
	same "$(bases)" 'read read shared shared shared'
	same_readings 5
}

bases() {
	sed -n 's/.*"basis": "\(.*\)",/\1/p' run/run.json | xargs
}

same_readings() {
	lockstep table run --columns a.cs,b.cs | awk -F, '$NF > 0 && $NF == $(NF - 1) + 0' >equal
	same "$(wc -l <equal)" "$1"
}

test_fentry_reads() {
	aligns_reads fentry signal
}

test_kprobe_reads() {
	aligns_reads kprobe freezer
}

test_fsnotify_reads() {
	aligns_reads fsnotify signal
	lacks '"estimated_instants": [1-9]' run/run.json
}

test_fsnotify_leaves_other_reads_to_spot_checks() {
	use_hook fsnotify
	lockstep run $OPTIONS $VIA -n 20 'plain=ticker read-process 850'
	aligned 20 plain
	same "$(bases)" read
	has '"estimated_instants": 1[0-9],' run/run.json
}

test_syscall_reads() {
	aligns_reads syscall signal
}

test_inotify_gates_and_kicks_share_a_reading() {
	lockstep run $OPTIONS --observe inotify --exact -n 5 'a=vmstat 1' 'b=vmstat 1' 'iostat 1'
	same "$(bases)" 'shared shared shared'
	same_readings 5
}

test_the_first_sleep_starts_a_workload_within_four_periods() {
	lockstep run $OPTIONS 'vmstat 1' 'plain=ticker write 1000' -- sh -c 'cat /proc/uptime >after; sleep 2.5'
	aligned 3 plain
	holds "$(cut -d' ' -f1 after) - $(lockstep events run --json | sed -n '1s/.*"time_ns": *"\{0,1\}\([0-9]*\).*/\1/p') / 1e9 < 4"
}

# A hook has several programs, and some writes pass two of them.
counts_each_write_once() {
	use_hook "$1"
	mkdir logs
	sh -c 'echo $$ >pid; sleep 5; exec ticker writev 100 7' | cat >/dev/null &
	await test -s pid
	at_exit "kill $(cat pid)"
	cat >run.ini <<-EOF
		[collector piped]
		pid = $(cat pid)
		[collector copied]
		command = ticker sendfile 100 6 >logs/copied
		watch = logs
	EOF
	background lockstep run $OPTIONS $VIA --hold none --pin /sys/fs/bpf/run -c run.ini \
		'plain=ticker write 100 4' 'vector=ticker writev 100 5'
	sleep 8
	same "$(for name in plain vector copied piped; do counted writes $name; done | xargs)" "4 5 6 7"
	kill -TERM $PID
	wait $PID || true
	[ ! -e /sys/fs/bpf/run/lockstep_stats ] || fail "the maps are still pinned"
}

test_fentry_counts_each_write_once() {
	counts_each_write_once fentry
}

test_kprobe_counts_each_write_once() {
	counts_each_write_once kprobe
}

test_fsnotify_counts_each_write_once() {
	counts_each_write_once fsnotify
}

test_syscall_counts_each_write_once() {
	counts_each_write_once syscall
}

# Whatever preempts it often finds it inside lockstep's own program.
start_neighbour() {
	background sh -c 'while :; do read -r _ </proc/uptime; echo >/dev/null; done'
}

sees_past_a_preempted_neighbour() {
	use_hook "$1"
	background lockstep run $OPTIONS $VIA --hold none --pin /sys/fs/bpf/run \
		'plain=until [ -e go ]; do sleep 0.01; done; exec chrt -f 10 ticker read 1 100'
	run_pid=$PID
	await test -e run/raw/plain.log
	: >go
	start_neighbour
	sleep 0.3
	kill $PID
	sleep 1
	same "$(wc -l <run/raw/plain.log) $(counted writes plain) $(counted reads plain)" '100 100 100'
	kill -TERM $run_pid
	wait $run_pid || true
}

test_fentry_sees_past_a_preempted_neighbour() {
	sees_past_a_preempted_neighbour fentry
}

test_kprobe_sees_past_a_preempted_neighbour() {
	sees_past_a_preempted_neighbour kprobe
}

test_fsnotify_sees_past_a_preempted_neighbour() {
	sees_past_a_preempted_neighbour fsnotify
}

test_syscall_sees_past_a_preempted_neighbour() {
	sees_past_a_preempted_neighbour syscall
}

# A neighbour that waits for its turn stays inside a program for a whole time slice, or several.
aligns_beside_preempted_neighbours() {
	use_hook "$1"
	modes=/sys/kernel/debug/sched/preempt
	if [ -e $modes ]; then
		at_exit "echo $(sed 's/.*(\(.*\)).*/\1/' $modes) >$modes"
		echo full >$modes
	fi
	for _ in 1 2 3; do
		start_neighbour
	done
	lockstep run $OPTIONS $VIA -i 100ms -n 20 'plain=ticker read 30' 'vector=ticker readv 35'
	aligned 20 plain vector
	same "$(bases)" 'read read'
}

test_fentry_aligns_beside_preempted_neighbours() {
	aligns_beside_preempted_neighbours fentry
}

test_kprobe_aligns_beside_preempted_neighbours() {
	aligns_beside_preempted_neighbours kprobe
}

test_fsnotify_aligns_beside_preempted_neighbours() {
	aligns_beside_preempted_neighbours fsnotify
}

test_syscall_aligns_beside_preempted_neighbours() {
	aligns_beside_preempted_neighbours syscall
}

run_tests "$@"
