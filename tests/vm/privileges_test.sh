#!/bin/sh
# The privileges in docs/install.md: each mode works with what it lists, and not with less.
# shellcheck disable=SC2086,SC2317 # $OPTIONS is a list of words; run_tests calls the functions
# shellcheck source=tests/vm/lib.sh
. "$(dirname "$0")/lib.sh"

# as_nobody CAPABILITIES COMMAND...: the list is as setpriv takes it, such as +bpf,+perfmon.
as_nobody() {
	chmod 777 .
	rm -rf run
	capabilities=$1
	shift
	setpriv --reuid nobody --regid nogroup --clear-groups --inh-caps "$capabilities" \
		--ambient-caps "$capabilities" "$@"
}

# least CAPABILITIES COMMAND...: it succeeds with all of them, and fails without any one.
least() {
	all=$1
	shift
	for one in $(echo "$all" | tr , ' '); do
		! as_nobody "$all,-${one#+}" "$@" || fail "'$*' does not need $one"
	done
	as_nobody "$all" "$@" || fail "'$*' needs more than $all"
}

# Until 5.11, maps count against the limit on locked memory.
bpf_capabilities() {
	if is_at_least 5 11; then echo +bpf,+perfmon; else echo +bpf,+perfmon,+sys_resource; fi
}

test_inotify_signals_polls_and_gates_need_nothing() {
	as_nobody -all lockstep run $OPTIONS --exact -i 450ms -n 5 "$PLAIN" "$VECTOR" \
		'polled=poll:date +at=%s.%6N'
	same "$(field observe) $(field realtime)" "inotify false"
	has_events 5 'type == "release" && drive == "gate"' || fail "no gate was used"
	aligned 5 plain vector polled
}

test_ebpf_needs_bpf_and_perfmon() {
	for hook in syscall fentry fsnotify; do
		[ $hook = syscall ] || "has_$hook" || continue
		least "$(bpf_capabilities)" lockstep run $OPTIONS --hook $hook -n 3 "$VECTOR"
		aligned 3 vector
	done
}

# Debian's perf_event_paranoid of 3 is its own addition, and only CAP_SYS_ADMIN passes it.
test_kprobe_needs_perf_events_too() {
	same "$(cat /proc/sys/kernel/perf_event_paranoid)" 3
	as_nobody "$(bpf_capabilities)" lockstep check >out
	has '^hook kprobe +no' out
	as_nobody "$(bpf_capabilities),+sys_admin" lockstep check >out
	has '^hook kprobe +yes' out
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	at_exit "echo 3 >/proc/sys/kernel/perf_event_paranoid"
	least "$(bpf_capabilities)" lockstep run $OPTIONS --hook kprobe -n 3 "$VECTOR"
	aligned 3 vector
}

# Unlike ambient ones, a file's capabilities do not reach the collectors or the workload.
test_file_capabilities_are_not_passed_on() {
	cp "$(command -v lockstep)" capable
	setcap "$(bpf_capabilities | sed 's/+/cap_/g'),cap_sys_nice=ep" capable
	as_nobody -all ./capable run $OPTIONS --observe ebpf "$PLAIN" "$VECTOR" \
		'own=while :; do grep CapEff /proc/self/status >collector; echo a=1; sleep 0.3; done' \
		-- sh -c 'grep CapEff /proc/self/status >workload; sleep 2'
	same "$(field observe) $(field realtime)" "ebpf true"
	aligned "$(field measured_barriers)" plain vector
	has '^CapEff:\s0+$' workload
	! grep -Ev '^CapEff:\s0+$' collector || fail "a collector has capabilities"
}

test_real_time_needs_sys_nice_or_a_limit() {
	least +sys_nice sh -c 'lockstep check | grep "^real-time *yes"'
	as_nobody +sys_nice lockstep run $OPTIONS -n 3 "$PLAIN"
	same "$(field realtime)" true
	# shellcheck disable=SC3045 # dash has it
	ulimit -r 46
	as_nobody -all lockstep run $OPTIONS -n 3 "$PLAIN"
	same "$(field realtime)" true
}

test_stay_awake_needs_its_device() {
	as_nobody -all lockstep check >out
	has '^stay-awake +no' out
	chown nobody /dev/cpu_dma_latency
	at_exit "chown root /dev/cpu_dma_latency"
	as_nobody -all lockstep run $OPTIONS --stay-awake always -n 3 "$PLAIN"
	same "$(field stay_awake)" always
}

test_freezer_needs_a_delegated_cgroup() {
	exits 125 as_nobody -all lockstep run $OPTIONS --hold freezer -n 3 "$PLAIN"
	has "can't create a cgroup" err
	own=/sys/fs/cgroup/delegated
	mkdir $own
	at_exit "echo 0 >/sys/fs/cgroup/cgroup.procs; rmdir $own"
	chown nobody $own $own/cgroup.procs
	echo 0 >$own/cgroup.procs
	as_nobody -all lockstep run $OPTIONS --hold freezer -n 3 "$PLAIN" "$VECTOR"
	aligned 3 plain vector
}

test_pinning_needs_a_directory_on_bpffs() {
	mkdir /sys/fs/bpf/given
	at_exit "rmdir /sys/fs/bpf/given"
	set -- lockstep run $OPTIONS --hook syscall --pin /sys/fs/bpf/given "$PLAIN" \
		-- test -e /sys/fs/bpf/given/lockstep_stats
	exits 125 as_nobody "$(bpf_capabilities)" "$@"
	chown nobody /sys/fs/bpf/given
	as_nobody "$(bpf_capabilities)" "$@"
}

test_attaching_to_another_user_needs_kill() {
	background ticker write 350 >log
	printf '[collector other]\npid = %d\n' $PID >found.ini
	printf '[collector other]\npid = %d\nwatch = log\n' $PID >named.ini
	least +kill lockstep run $OPTIONS -n 3 -c named.ini
	aligned 3 other
	least +kill,+sys_ptrace,+dac_read_search lockstep run $OPTIONS -n 3 -c found.ini
	aligned 3 other
}

test_another_user_for_the_workload_needs_root() {
	exits 125 as_nobody +setuid,+setgid lockstep run $OPTIONS --user daemon "$PLAIN" -- true
	has root err
	rm -rf run
	lockstep run $OPTIONS --observe inotify --user daemon "$PLAIN" -- id -un >out
	same "$(cat out)" daemon
}

run_tests "$@"
