#!/bin/sh
# The least capabilities for this kernel's best hook. tests/vm/privileges_test.sh has the rest.
# shellcheck disable=SC2317 # run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$(dirname "$0")/run.sh"

run_with() {
	setpriv --reuid nobody --regid nogroup --clear-groups --inh-caps "$1" --ambient-caps "$1" \
		./lockstep run -o run --hook fsnotify -i 400ms --tolerance 50ms -n 3 'a=poll:echo n=1'
}

test_the_fsnotify_hook_needs_bpf_and_perfmon() {
	[ "$(id -u)" -eq 0 ] || skip "only root can hand out capabilities"
	needs_fsnotify
	cp "$BUILD/lockstep" .
	chmod 777 .
	exits 125 run_with +bpf
	exits 125 run_with +perfmon
	exits 0 run_with +bpf,+perfmon,+sys_nice
	json run/run.json '.hook == "fsnotify" and .realtime'
	rm -r run
	exits 0 run_with +bpf,+perfmon
	json run/run.json '.hook == "fsnotify" and .locked and .collectors[0].samples >= 3'
}

test_root_without_cap_sys_admin_can_gate() {
	setpriv --bounding-set -sys_admin lockstep check >allowed
	has '^gate +yes' allowed
	printf '[collector gated]\ncommand = ticker 1000\ngate = yes\n' >c.ini
	exits 0 setpriv --bounding-set -sys_admin lockstep run -o run -i 100ms --tolerance 50ms -n 2 -c c.ini
	json run/run.json '.collectors[0] | .drive == "gate" and .samples == 2'
}

# A process can be under only one filter that has a listener, so a gated collector can't gate.
test_check_says_no_to_what_only_looks_possible() {
	printf '[collector gated]\ncommand = lockstep check >allowed; exec ticker 1000\ngate = yes\n' >c.ini
	exits 0 lockstep run -o run -i 100ms --tolerance 50ms -n 1 -c c.ini
	has '^gate +no' allowed
	has '^inotify +yes' allowed
	has '^child lists +yes' allowed
	same "$(find /sys/fs/cgroup -type d -name 'lockstep-*-check')" ''
}

run_tests "$@"
