#!/bin/sh
# The oldest kernel that Debian has with BTF, in a guest, with one test of each kind.
# tests/long/vm_test.sh runs every test on every kernel.
exec "$(dirname "$0")/../vm/boot" 5.10 "$(dpkg --print-architecture)" \
	'_(fentry|kprobe)_(signal|freezer|counts|reads)' syscall_signal inotify_freezer judge auto \
	steps_forward a_little cgroup_v1 gate_keeps spinning watch_on not_signalled ebpf_needs \
	scope_counts scope_is_not path_has comes_online
