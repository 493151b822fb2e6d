#!/bin/sh
# What must not be done to a real machine: clock steps, other cgroups and mounts, a forced pid.
# shellcheck disable=SC2086,SC2317 # $OPTIONS is a list of words; run_tests calls the functions
# shellcheck source=tests/vm/lib.sh
. "$(dirname "$0")/lib.sh"

# steps SECONDS EPOCH HOLD: steps the wall clock by about that much, in the middle of a run.
steps() {
	background lockstep run $OPTIONS --observe inotify --hold "$3" "$PLAIN" "$VECTOR"
	await has_events 4 'type == "barrier" && measured'
	date -s "@$(($(date +%s) + $1)).137" >/dev/null
	sleep 8
	kill -TERM $PID
	wait $PID || true
	lockstep events run >events.txt
	same "$(field clock_steps)" 1
	step_ns=$(sed -n "s/.* clock .*step_ns=\(-\?[1-9][0-9]*\) epoch=$2\b.*/\1/p" events.txt)
	[ -n "$step_ns" ] || fail "no step in: $(grep ' clock ' events.txt)"
	holds "$step_ns / 1e9 > $1 - 1.5 && $step_ns / 1e9 < $1 + 1.5"
	awk '$2 == "clock" { rows = 0 } $2 == "barrier" { rows++ } END { print rows }' events.txt >rows
	holds "$(cat rows) >= 12 && $(cat rows) <= 20"
	grep ' barrier ' events.txt | tail -n 1 >last
	has "epoch=$2 .*locked=yes" last
	for collector in plain vector; do
		own_errors $collector >all
		head -n 3 all >errors
		tail -n 8 all >>errors
		on_time errors 11 || fail "$collector was off by: $(xargs <all)"
		# No hold outlasted the step: by the collector's clock, the step aside, nothing took 3 periods.
		awk -F= -v step="$step_ns" '{ gap = $2 - last; last = $2 }
			NR > 1 && (gap < 0 || gap > 1.5) && (steps++ || gap - step / 1e9 > 1.5) { exit 1 }' \
			run/raw/$collector.log || fail "$collector stalled: $(cat run/raw/$collector.log)"
	done
}

test_clock_steps_forward() {
	steps 3600 0 signal
}

test_clock_steps_back() {
	steps -3600 1 freezer
}

test_clock_steps_back_a_little_and_both_rows_are_kept() {
	steps -3 1 signal
	lockstep table run | cut -d, -f1 | sort | uniq -d >twice
	[ -s twice ] || fail "no barrier came twice"
}

is_v1_frozen() {
	grep -q FROZEN /sys/fs/cgroup/lockstep-*/freezer.state
}

test_cgroup_v1_freezer() {
	umount /sys/fs/cgroup
	at_exit "umount /sys/fs/cgroup; mount -t cgroup2 cgroup /sys/fs/cgroup"
	exits 125 lockstep run $OPTIONS --observe inotify --hold freezer "$PLAIN"
	has 'none are mounted; use --hold signal' err
	rm -rf run
	mount -t cgroup -o freezer cgroup /sys/fs/cgroup
	aligns inotify freezer
	same "$(find /sys/fs/cgroup -name 'lockstep-*')" ""

	# A task that v1 has frozen does not even die of SIGKILL.
	rm -r run
	background lockstep run $OPTIONS --observe inotify --hold freezer -i 2s "$PLAIN"
	await is_v1_frozen
	kill -KILL $PID
	await is_gone ticker lstep-guardian
	same "$(find /sys/fs/cgroup -name 'lockstep-*')" ""
}

# shellcheck disable=SC2016 # the collector's shell expands it
LOOP='loop=while :; do echo at=$(date +%s.%6N); sleep 0.5; done'

test_gate_keeps_an_exact_period() {
	lockstep run $OPTIONS --exact -i 500ms -n 8 "$LOOP" 'plain=ticker write 500'
	same "$(field period_ns)" 500000000
	has_events 16 'type == "release" && drive == "gate"' || fail "no gate was used"
	aligned 8 loop plain
}

test_killed_lockstep_leaves_no_gated_tool_spinning() {
	cat >run.ini <<-EOF
		[collector stubborn]
		command = trap '' INT TERM HUP PIPE; ticker write 500 >>log
		watch = log
		gate = yes
	EOF
	background lockstep run $OPTIONS --observe inotify --exact -i 500ms -c run.ini
	await has_events 3 'type == "release" && drive == "gate"'
	before=$(wc -l <log)
	kill -KILL $PID
	await is_gone ticker lstep-guardian
	holds "$(wc -l <log) - $before <= 3"
}

# watches FILE...: one collector appends to the first by write, another to the second by writev.
watches() {
	cat >run.ini <<-EOF
		[collector plain]
		command = ticker write 350 >>$1
		watch = $1
		[collector vector]
		command = ticker writev 450 >>$2
		watch = $2
	EOF
	for observe in --observe=ebpf --hook=syscall --observe=inotify; do
		echo "with $observe"
		lockstep run $OPTIONS $observe -n 5 -c run.ini
		aligned 5 plain vector
		lockstep events run --filter 'type == "sample" && role == "barrier"' >samples
		lacks 'writes=(0|[2-9]|1[0-9])' samples
		rm -r run
	done
}

# The layers are on two file systems, and the first file starts in the lower one.
test_watch_on_overlayfs() {
	load_modules overlay
	mkdir lower upper merged
	mount -t tmpfs lower lower
	mount -t tmpfs upper upper
	at_exit "umount -l $PWD/merged $PWD/upper $PWD/lower"
	mkdir upper/files upper/work
	: >lower/old
	mount -t overlay -o lowerdir=lower,upperdir=upper/files,workdir=upper/work overlay merged
	watches merged/old merged/new
}

# Every subvolume numbers its inodes from the same start, on one device.
test_watch_on_btrfs() {
	load_modules btrfs
	truncate -s 120M image
	mkfs.btrfs -q image >/dev/null
	mkdir top
	mount -o loop image top
	at_exit "umount -l $PWD/top"
	for name in one two stranger; do
		btrfs -q subvolume create top/$name
		: >top/$name/log
	done
	same "$(stat -c %i top/one/log)" "$(stat -c %i top/stranger/log)"
	background ticker write 70 >>top/stranger/log
	watches top/one/log top/two/log
}

# reuses_pid HOLD: an attached process dies, and the next process to start is given its pid.
reuses_pid() {
	ticker write 350 >log &
	victim=$!
	printf '[collector attached]\npid = %d\n' $victim >run.ini
	background lockstep run $OPTIONS --observe inotify --hold "$1" -c run.ini "$VECTOR"
	lockstep=$PID
	await has_events 3 'type == "barrier" && measured'
	# lockstep must not learn of the death until another process has the pid.
	suspend_process $lockstep
	kill -KILL $victim
	wait $victim || true
	echo $((victim - 1)) >/proc/sys/kernel/ns_last_pid
	background ticker write 20 >other
	kill -CONT $lockstep
	same $PID $victim
	sleep 4
	same "$(cat /proc/$PID/cgroup)" "$(cat /proc/self/cgroup)"
	kill -TERM $lockstep
	wait $lockstep || true
	same "$(ps -o class= -p $PID | xargs)" TS
	within 1 is_asleep $PID
	lockstep events run >events.txt
	has " exit collector=attached pid=$victim" events.txt
	sed '1,/ exit collector=attached/d' events.txt >later
	lacks ' (hold|write) collector=attached' later
	has ' sample collector=vector role=barrier' later
	awk -F= 'NR > 1 && $2 - last > 0.1 { held = 1 } { last = $2 } END { exit held || NR < 150 }' other ||
		fail "the new owner of the pid was held"
}

test_reused_pid_is_not_signalled() {
	reuses_pid signal
}

test_reused_pid_is_not_frozen() {
	reuses_pid freezer
}

# Nearly all the switches are on the second CPU. /proc/stat counts them too.
# Each of the two changes empties two rows, or three if it spans a barrier.
test_a_cpu_that_comes_online_is_counted() {
	cpu=/sys/devices/system/cpu/cpu1/online
	at_exit "echo 0 >$cpu"
	cat >job <<-EOF
		naps() { taskset 2 sh -c 'for i in \$(seq 200); do sleep 0.001; done'; }
		echo 1 >$cpu; sleep 2; lockstep mark --begin came; naps; sleep 1; lockstep mark --end came
		echo 0 >$cpu; echo 1 >$cpu; sleep 2; lockstep mark --begin back; naps; sleep 1; lockstep mark --end back
	EOF
	lockstep run -o run -i 500ms --tasks never counters procfs -- sh job
	lockstep table run --rates --columns counters.context-switches,procfs.stat.ctxt >rows
	# shellcheck disable=SC2046 # four numbers
	set -- $(awk -F, '$6 == "" { gaps++ } $6 != "" && $7 > 100 { busy[$4]++; low += $6 < 0.8 * $7 }
		END { print gaps + 0, busy["came"] + 0, busy["back"] + 0, low + 0 }' rows)
	holds "$1 >= 4 && $1 <= 6 && $2 > 0 && $3 > 0 && $4 == 0"
}

run_tests "$@"
