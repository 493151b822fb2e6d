#!/bin/sh
# The oldest kernel that Debian has with BTF, in a guest, with one test of each kind; then its
# latest, for the fsnotify hook and for preemption. tests/long/vm_test.sh runs every test on every kernel.
boot=$(dirname "$0")/../vm/boot arch=$(dpkg --print-architecture) status=0

"$boot" 5.10 "$arch" \
	'_(fentry|kprobe)_(signal|freezer|counts|reads)' syscall_signal inotify_freezer judge auto \
	steps_forward a_little cgroup_v1 gate_keeps spinning watch_on not_signalled ebpf_needs \
	scope_counts scope_is_not path_has comes_online || status=1
"$boot" latest "$arch" 'fsnotify_(reads|leaves|counts)' '(fentry|fsnotify)_sees_past' fsnotify_aligns_beside \
	every_process auto ebpf_needs || status=1
exit $status
