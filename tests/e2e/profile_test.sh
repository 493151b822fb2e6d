#!/bin/sh
# --profile, on programs whose time is known by construction.
# shellcheck disable=SC2086,SC2016 # $QUICK is a list of options; scripts for the workload
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

# compile NAME [OPTION...]
compile() {
	gcc -O2 -fomit-frame-pointer -Wl,--build-id "$ROOT/tests/e2e/hot.c" -o "$@"
}

# read_back RUN: leaves its summary in `answer`, and its stacks in `folded`.
read_back() {
	lockstep summary "$1" --json >answer
	lockstep export "$1" --format folded -o folded
}

profiled() {
	rm -rf r
	exits 0 lockstep run -o r $QUICK --profile procfs "$@"
	read_back r
}

# percent PATTERN: of the samples, those whose stack matches.
percent() {
	awk -v pattern="$1" '{ all += $NF; own += $0 ~ pattern ? $NF : 0 } END { print 100 * own / all }' folded
}

test_known_shares_and_whole_stacks_without_frame_pointers() {
	compile hot
	profiled -- ./hot shares 2000
	for function in ten:10 thirty:30 sixty:60; do
		share=$(percent "^hot;_start;.*;main;shares;${function%:*}[ ;]")
		measured "${function%:*}: $share%"
		holds "($share - ${function#*:}) ^ 2 < 4 ^ 2"
	done
	json answer '.stacks | .whole > 0.99 * .samples and .lost == 0'
	json answer '.functions[0] | .name == "sixty" and .program == "hot"'
	json answer '.workload.cpu_s as $cpu | .functions[] | select(.name == "shares") | .self_s < 0.02 and (.total_s / $cpu - 1 | fabs) < 0.1'
	has '% +[0-9.]+ m?s +hot +sixty$' err
	reads_cleanly r
	perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl folded >graph.svg 2>complaints
	has "<title>all \($(jq .stacks.samples answer | sed -E 's/([0-9])([0-9]{3})$/\1,\2/') samples" graph.svg
	same "$(cat complaints)" ''
}

test_a_workload_with_far_more_threads_than_cpus_loses_no_sample() {
	compile hot
	profiled -- sh -c "for _ in \$(seq $((32 * $(nproc)))); do ./hot shares 40 & done; wait"
	json answer '.stacks | .whole > 0.99 * .samples and .lost == 0'
}

test_the_kernel_and_a_signal_s_handler_are_in_the_stack() {
	compile hot
	profiled -- ./hot handler
	holds "$(percent ';main;.*raise.*;handle;ten[ ;]') > 90"
	profiled -- dd if=/dev/urandom of=/dev/null bs=1M count=100
	holds "$(percent '^dd;[^[].*;_*read[^;]*;.*;vfs_read_[[]k[]]') > 80"
}

test_cpp_and_rust_names_are_demangled() {
	compile hot
	profiled -- ./hot names
	json answer '[.functions[:3][].name] | sort == ["mesh::refine", "mesh::solve", "shape::Circle::area"]'
}

test_a_stripped_function_keeps_its_samples_and_a_debug_file_names_it() {
	compile hot
	start=$(nm hot | sed -n 's/^0*\(.*\) T sixty$/\1/p')
	id=$(readelf -n hot | sed -n 's/.*Build ID: \(..\)/\1\//p')
	mkdir -p "lib/debug/.build-id/${id%/*}"
	objcopy --only-keep-debug hot "lib/debug/.build-id/$id.debug"
	strip hot
	profiled -- ./hot shares
	json answer ".functions[0].name == \"hot+0x$start\""
	holds "$(percent ";hot[+]0x${start}[ ;]") > 45 && $(percent cut) < 2"
	profiled -- unshare -m sh -c 'mount -t overlay -o lowerdir=lib:/usr/lib none /usr/lib && ./hot shares'
	json answer '.functions[0].name == "sixty"'
}

test_a_stack_that_is_too_deep_is_marked() {
	compile hot
	profiled -- ./hot deep
	holds "$(percent '^hot;[[]cut[]];(descend;)+ten[ ;]') > 90"
	json answer '.stacks | .whole < 0.1 * .samples'
	has 'of which [0-9][.][0-9]% have their whole stack' err
}

test_short_processes_and_a_program_that_is_replaced() {
	compile hot
	compile next -Dsixty=sixty_anew
	compile last -Dsixty=sixty_at_last
	profiled -- sh -c 'many() { for i in $(seq 100); do ./hot shares 3; done; }
		many; mv next hot; many; sleep 0.5; cat last >hot; many; sleep 0.5; rm hot'
	for function in sixty sixty_anew sixty_at_last; do
		holds "$(percent ";main;shares;${function}[ ;]") > 8"
	done
}

test_a_container_and_its_file_system_can_be_unmounted() {
	compile hot -static
	mkdir root
	profiled -- unshare -mpf sh -c 'mount -t tmpfs none root && cp hot root/inside && chroot root /inside shares && umount root'
	holds "$(percent '^inside;_start;.*;main;shares;sixty[ ;]') > 40"
}

test_names_that_a_jit_writes_only_at_its_end() {
	compile hot
	profiled -- sh -c 'echo $$ >pid; exec ./hot jit 1500 >/tmp/perf-$$.map'
	at_exit "rm /tmp/perf-$(cat pid).map"
	holds "$(percent '^hot;_start;.*;main;made: .x1b[[]2J;ten[ ;]') > 95"
	profiled -- ./hot jit
	holds "$(percent ';main;[[]jit[]];ten[ ;]') > 90"
}

test_node_with_its_flag_for_perf() {
	profiled -- sh -c 'echo $$ >pid; exec node --perf-basic-prof -e "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }; fib(37)"'
	at_exit "rm /tmp/perf-$(cat pid).map"
	json answer '(.functions[0].name | test("fib")) and .stacks.whole > 0.95 * .stacks.samples'
}

test_a_damaged_file_and_a_helper_that_dies_cost_only_their_own_frames() {
	compile hot
	cp hot damaged
	# The loader reads neither of these.
	for section in .symtab .eh_frame; do
		place=$(readelf -SW hot | sed 's/.*\] //' | awk -v name=$section '$1 == name { print "seek=$((0x" $4 ")) count=$((0x" $5 "))" }')
		eval "tr '\0' '\177' </dev/zero | dd of=damaged bs=1 conv=notrunc $place 2>/dev/null"
	done
	start_run r $QUICK --profile procfs -- sh -c './damaged shares; touch half; until [ -e go ]; do sleep 0.05; done; ./hot shares'
	within 20 test -e half
	helper=$(pgrep -x -P "$(pgrep -x -P "$PID" lstep-symbols)" lstep-symbols)
	has '^Uid:.65534' "/proc/$helper/status"
	has '^Seccomp:.2' "/proc/$helper/status"
	kill -SEGV "$helper"
	touch go
	ends_with 0
	read_back r
	holds "$(percent '^damaged;[[]cut[]];[[]damaged[]][ ;]') > 40 && $(percent '^hot;_start;.*;main;shares;') > 40"
	within 5 nothing_left r "$PID"
}

test_a_server_and_a_pid_are_sampled_and_a_neighbour_is_not() {
	compile neighbour
	background ./neighbour names 100000
	neighbour=$PID
	cp /usr/bin/python3 outsider
	background ./outsider "$ROOT/tests/e2e/waits.py" serve
	within 10 test -s port
	profiled -- /usr/bin/python3 "$ROOT/tests/e2e/waits.py"
	json answer '[.functions[] | select(.program == "outsider" and .owner == "server").self_s] | add > 0.3'
	lacks 'neighbour|Circle' folded
	profiled -p "$neighbour" -d 500ms
	holds "$(percent '^neighbour;_start;.*;main;') > 95"
}

test_phases_parts_and_the_critical_path_have_their_own_functions() {
	compile hot
	profiled -- sh -c 'lockstep mark --begin one; ./hot shares; lockstep mark --end one; sleep 0.3
		lockstep mark --begin two; ./hot deep 200 & (sleep 2.5; exec ./hot names 50); wait; lockstep mark --end two'
	json answer '[.phases[].functions[0].name] == ["sixty", "ten"]'
	json answer '([.path_functions[] | select(.name == "ten").self_s] | add) as $ten | $ten > 0 and $ten < 0.1'
	json answer '(([.path_functions[] | select(.program == "hot").self_s] | add) - ([.path[] | select(.program == "hot" and .state == "running").s] | add) | fabs) < 0.001'
	lockstep export r --format folded --from "$(jq '.phases[1].begin_s * 1000 | floor' answer)ms" -o folded
	has descend folded
	lacks sixty folded
}

# On some machines its loop keeps step with the default rate.
test_a_running_cause_names_its_function() {
	compile old
	compile new -DSLOWER=100
	exits 0 lockstep trials -o e --profile-rate 2503 --repeat 7 --case 'a=./old work 150' --case 'b=./new work 150' procfs
	has 'new \(in place of old\) running, (partly )?in third' out
	lockstep compare e/a e/b --json >answer
	json answer '(.causes | map(select(.state == "running"))[0].function) == "third"'
	json answer '.functions[0] | .name == "third" and .has_changed and .other_s > 1.5 * .base_s'
	exits 0 nice -n -10 lockstep trials -o plain --repeat 7 --case 'a=./old work 10' --case 'b=./old work 100' procfs
	has 'run the trials with --profile' out
}

# The clock shows this change in five rounds, and a dozen samples a trial need many more.
test_trials_go_on_until_the_samples_can_name_a_function() {
	compile old
	compile new -DSLOWER=100
	exits 0 nice -n -10 lockstep trials -o e --profile-rate 199 --case 'a=./old work 45' --case 'b=./new work 45' procfs
	has 'b is worse than a' out
	has 'every goal is decided' err
	lacks 'To name the function' out
}

test_a_snapshot_keeps_its_stacks() {
	compile hot
	exits 0 lockstep run -o r $QUICK --ring-time 1s --profile procfs -- sh -c './hot names 100; sleep 2.2; ./hot shares; sleep 0.2'
	read_back r/snapshots/0001
	has 'main;shares;sixty' folded
	lacks Circle folded
}

test_without_root_it_says_what_it_leaves_out() {
	compile hot
	share_programs
	exits 0 as_nobody lockstep run -o r $QUICK --profile procfs -- ./hot shares
	level=$(cat /proc/sys/kernel/perf_event_paranoid)
	[ "$level" -lt 1 ] || has "perf_event_paranoid is $level; use sudo" err
	[ "$level" -le 2 ] || return 0
	read_back r
	json answer ".functions[0].name == \"sixty\" and .stacks.has_kernel == ($level < 2)"
}

test_what_is_refused() {
	exits 125 lockstep run -o r --profile procfs
	has 'needs a command after --, or a --pid' err
	exits 0 lockstep run -o plain $QUICK procfs -- true
	exits 1 lockstep export plain --format folded -o folded
	has 'has no stacks; record it with --profile' err
	lockstep summary plain --json >answer
	json answer '.stacks == null and .functions == []'
}

run_tests "$@"
