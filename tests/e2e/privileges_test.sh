#!/bin/sh
# The least capabilities for this kernel's best hook. tests/vm/privileges_test.sh has the rest.
# shellcheck disable=SC2317 # run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"

run_with() {
	setpriv --reuid nobody --regid nogroup --clear-groups --inh-caps "$1" --ambient-caps "$1" \
		./lockstep run -o run --hook fsnotify -i 100ms --tolerance 50ms -n 3 'a=poll:echo n=1'
}

test_the_fsnotify_hook_needs_bpf_and_perfmon() {
	[ "$(id -u)" -eq 0 ] || skip "only root can hand out capabilities"
	lockstep check | grep -q '^hook fsnotify *yes' || skip "this kernel has no fsnotify tracepoint"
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

run_tests "$@"
