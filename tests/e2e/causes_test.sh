#!/bin/sh
# What the kernel's accounts add to a comparison: the causes of a change, and the correction for
# other processes. tools/bench/trials has the tight limits.
# alone
# shellcheck disable=SC2016,SC2086 # scripts for the cases; $FAST is a list of options
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"

FAST='--interval=40ms --tolerance=20ms --stay-awake=never --observe=inotify --tasks always procfs'
CPU=$(taskset -pc $$ | grep -Eo '[0-9]+$')
PINNED="taskset -c $CPU"

# try ARGUMENT...: leaves the comparison in out.
try() {
	rm -rf x
	exits 0 lockstep trials $FAST -o x "$@"
	mv out told
	exits 0 lockstep compare x --json
}

# The neighbour takes half of that CPU.
start_neighbour() {
	cp "$(command -v dash)" neighbour
	background $PINNED ./neighbour -c 'while :; do :; done'
}

test_the_causes_add_up_and_two_versions_are_one_program() {
	cp "$BUILD/tests/helpers/planted" old
	cp old new
	try --repeat 5 --case main='./old run none 10' --case pr='./new run sleep 10'
	json out '.causes[0] | [.program, .state, .call, .function] == ["new", "sleep", "clock_nanosleep", null] and
		.low_s < .difference_s and .difference_s < .high_s and .difference_s > 0.025 and .difference_s < 0.05'
	json out '((.causes | map(.difference_s) | add) - .explained.difference_s | fabs) < 1e-6 and
		(.explained.difference_s / .goal.difference - 1 | fabs) < 0.1'
	json out '.causes | map(select(.state == "running" and .program == "new")) | .[0].base_program == "old"'
	sed -n 5p told >first
	has '^\| \+[0-9.]+ ms \| .* \| new sleeping in clock_nanosleep \|' first
}

test_a_server_s_cause_is_for_each_operation() {
	try --repeat 3 --capture pgbench --param fault=none,sleep --service 'planted serve {fault}' \
		--ready 'planted ask 0' --case 'a=planted ask 20'
	json out '.explained.per_operation and (.causes[0] | [.owner, .state] == ["server", "sleep"] and
		.difference_s > 0.0025 and .difference_s < 0.005)'
}

# As in wrk, one thread sleeps until the deadline while another sends the requests.
test_where_the_path_is_a_timer_the_threads_time_names_the_cause() {
	cat >client.py <<-'END'
		import os, socket, threading, time
		server, replies = socket.socket(socket.AF_UNIX), []
		server.connect("socket")
		threading.Thread(target=lambda: [replies.append(server.recv(server.send(b"1"))) for _ in iter(int, 1)]).start()
		time.sleep(0.4)
		print(f"tps = {len(replies) / 0.4} (without initial connection time)", flush=True)
		os._exit(0)
	END
	try --repeat 3 --capture pgbench --param fault=none,sleep --service 'planted serve {fault}' \
		--ready 'planted ask 0' --case 'a=/usr/bin/python3 -S client.py'
	json out '.explained.from == "threads" and (.causes | (.[0] | [.program, .state] == ["planted", "sleep"] and
		.difference_s > 0.0024 and .difference_s < 0.005) and (.[1].difference_s | fabs) < 0.5 * .[0].difference_s)'
}

test_the_threads_name_a_lock_that_the_path_does_not_show() {
	[ "$(nproc)" -gt 1 ] || skip 'it needs two CPUs'
	try --repeat 5 --case a='planted run parallel 5' --case b='planted run lock 5'
	json out '.causes[0].state == "lock" and .causes[0].difference_s > 0.5 * .explained.difference_s'
}

test_a_neighbour_is_left_out_and_both_figures_are_shown() {
	start_neighbour
	try --repeat 5 --case a="$PINNED planted run none 20" --case b="$PINNED planted run sleep 20"
	lockstep table x --trials --json | jq -s 'map(select(.case == "a"))' >trials
	json out '.goal | .corrected and .raw.base_values == ($trials[0] | map(.wall_s)) and .raw.base > 1.5 * .base and
		(.base / ($trials[0] | map(.cpu_s) | add / length) - 1 | fabs) < 0.25' --slurpfile trials trials
	has '^\| wall_s, raw \|' told
	has "can't leave out what they did to a shared cache" told
}

test_a_slowdown_in_a_daemon_or_in_the_kernel_is_not_corrected_away() {
	cp "$BUILD/tests/helpers/planted" daemon
	mkfifo jobs
	background $PINNED sh -c 'while read -r count; do ./daemon run none $count; done <>jobs'
	try --repeat 5 --case a="echo 0 >jobs; $PINNED planted run none 20" --case b="echo 15 >jobs; $PINNED planted run none 20"
	json out '.goal | .corrected == false and .verdict == "worse"'
	has 'since daemon works more during one case' told
	kill "$PID"
	start_neighbour
	try --repeat 5 --case a="$PINNED dd if=/dev/zero of=/dev/null bs=1M count=30 status=none" \
		--case b="$PINNED dd if=/dev/urandom of=/dev/null bs=1M count=30 status=none"
	json out '.goal.verdict == "worse" and .goal.change > 1'
}

# The namesake's bursts vary far more than the daemon's work adds.
test_a_daemon_is_not_taken_for_a_busy_neighbour_of_its_name() {
	cp /usr/bin/perl namesake
	mkfifo jobs
	background $PINNED ./namesake -e 'open J, "+<jobs"; while (<J>) { $x++ for 1 .. $_ }'
	for seed in 1 2 3; do
		background ./namesake -e 'srand '$seed'; while (1) { $x++ for 1 .. rand 3e7; select undef, undef, undef, rand 0.5 }'
	done
	try --repeat 7 --case a="echo 0 >jobs; $PINNED planted run none 20" --case b="echo 1000000 >jobs; $PINNED planted run none 20"
	json out '.goal.corrected == false'
	has 'since namesake works more during one case' told
}

# The kernel's thread receives what the case sends, on the case's CPU. Its own count is the witness.
test_a_slowdown_in_a_kernel_thread_is_not_corrected_away() {
	cat >network.py <<-'END'
		import array, fcntl, socket, struct
		for name, feature, value in (b"in", 0x2c, 1), (b"out", 0x1f, 0):  # GRO on, TSO off
		    request = array.array("I", [feature, value])
		    fcntl.ioctl(socket.socket(), 0x8946, struct.pack("16sP16x", name, request.buffer_info()[0]))
	END
	cat >send.py <<-'END'
		import socket, sys
		out = socket.socket(type=socket.SOCK_DGRAM)
		out.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
		for _ in range(int(sys.argv[1])):
		    out.sendto(b"", ("192.0.2.255", 9))
	END
	background unshare --net --mount sh -ec 'mount -t sysfs none /sys; ip link add name in type veth peer name out
		ip address add 192.0.2.1/24 dev out; ip link set in up; ip link set out up; /usr/bin/python3 network.py
		echo 1 >/sys/class/net/in/threaded; pgrep -n "^napi/in-" >thread; exec sleep 300'
	inside="nsenter --net=/proc/$PID/ns/net $PINNED"
	until [ -s thread ]; do
		kill -0 "$PID" || skip 'there is no veth with a thread of its own'
		sleep 0.02
	done
	taskset -pc "$CPU" "$(cat thread)"
	start_neighbour
	try --repeat 5 --case a="$inside /usr/bin/python3 -S send.py 0" --case b="$inside /usr/bin/python3 -S send.py 20000"
	read -r thread_ns _ <"/proc/$(cat thread)/schedstat"
	lockstep table x --trials --json | jq -s 'map(select(.case == "b"))' >trials
	measured "the thread ran $((thread_ns / 5000000)) ms a trial: $(jq -c '.goal | [.base, .other, .raw.other]' out) $(jq -c 'map(.cpu_s)' trials)"
	json out '.goal | .corrected and .verdict == "worse" and $thread_s > 0.01 and
		.base + .difference - ($trials[0] | map(.cpu_s) | add / length) > 0.6 * $thread_s' \
		--slurpfile trials trials --argjson thread_s "$((thread_ns / 5))e-9"
}

# The service takes half of the case's CPU, and is never waited for.
test_a_service_is_a_server_and_no_neighbour_and_has_its_arguments() {
	cp "$(command -v dash)" service
	start_neighbour
	echo 'touch up; while :; do env true --password=late 1; done' >loop
	set -- --repeat 1 --service "setsid -f $PINNED ./service loop --password=early 2" --ready 'test -e up' \
		--cleanup 'rm up' --case "a=$PINNED planted run none 10"
	exits 0 lockstep trials $FAST -o x --arguments "$@"
	lockstep table x/a/1 --processes --json | jq -s . >processes
	json processes 'map(select(.name == "service" or .name == "true") | .owner) | unique == ["server"]'
	json processes 'map(.arguments) | index("./service loop --password=XXXXXX 2") and index("true --password=XXXXXX 1")'
	json processes 'map(select(.name == "neighbour") | [.owner, .arguments]) == [["other", ""]]'
	exits 0 lockstep summary x/a/1 --json
	json out '.disturbance.by | map(.name) | index("neighbour") and (index("service") or index("true") | not)'
	exits 0 lockstep trials $FAST -o y "$@"
	lockstep table y/a/1 --processes --json | jq -s . >processes
	json processes 'any(.owner == "server") and all(.arguments == "")'
}

test_work_to_a_deadline_is_not_made_to_look_faster() {
	start_neighbour
	try --repeat 5 --case a="$PINNED perl -MTime::HiRes=time -e '\$t = time + 0.2; 1 while time < \$t'" --case b='sleep 0.2'
	lockstep compare x --fail-above 30% --json >out || same $? 4
	json out '.goal.verdict != "worse"'
}

test_groups_under_different_disturbance_can_not_fail_the_gate() {
	exits 0 lockstep trials $FAST -o before --repeat 3 --case a="$PINNED planted run none 30"
	start_neighbour
	exits 0 lockstep trials $FAST -o after --repeat 3 --case a="$PINNED planted run none 30" --case b="$PINNED planted run loop 60"
	exits 4 lockstep compare before/a after/a --fail-above 20%
	has "after/a [0-9]+%, and that can't be corrected, since neighbour worked more" err
	has 'took time from .*after/a/3 \([0-9]+%\)' out
	exits 3 lockstep compare before/a after/b --fail-above 20%
}

test_under_auto_a_round_that_can_not_be_corrected_is_run_once_more() {
	set -- "$PINNED timeout 0.1 dash -c 'while :; do :; done'; :"
	cp "$(command -v dash)" neighbour
	at_exit 'kill $(cat pid)'
	try --prepare '[ ! -s pid ] || kill $(cat pid); : >pid; [ $LOCKSTEP_TRIAL != 2 ] || [ -e x/a/.2-disturbed-1 ] ||
		{ '"$PINNED"' ./neighbour -c "while :; do :; done" & echo $! >pid; }' --case a="$1" --case b="sleep 0.1; $1"
	same "$(echo x/*/.2-*)" 'x/a/.2-disturbed-1 x/b/.2-disturbed-1'
	json out '.goal | .corrected == false and .verdict == "worse" and (.base - 0.1 | fabs) < 0.03'
}

run_tests "$@"
