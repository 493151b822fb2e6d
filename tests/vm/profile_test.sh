#!/bin/sh
# Stacks, on each guest's kernel and architecture.
# shellcheck disable=SC2086,SC2317 # $OPTIONS is a list of words; run_tests calls the functions
# shellcheck source=tests/vm/lib.sh
. "$(dirname "$0")/lib.sh"

# stacks_have PATTERN COMMAND...: in more than half of the samples, of which an emulator's start takes many.
stacks_have() {
	pattern=$1
	shift
	rm -rf run
	lockstep run $OPTIONS --observe inotify --profile-rate 97 procfs -- "$@" >/dev/null 2>err || fail "$(cat err)"
	lockstep export run --format folded -o folded
	share=$(awk -v pattern="$pattern" '{ all += $NF; own += $0 ~ pattern ? $NF : 0 } END { print own / all }' folded)
	measured "$*: $share, $(grep 'whole stack' err)"
	[ "$(awk "BEGIN { print ($share > 0.5) }")" = 1 ] || fail "$(cat folded)"
}

test_stacks_are_whole() {
	stacks_have '^hot;_start;.*;main;shares;(sixty|thirty|ten)[ ;]' hot shares 2000
	stacks_have '^hot;_start;.*;main;.jit.;ten[ ;]' hot jit 2000
	stacks_have '^hot;_start;.*;main;.*;handle;ten[ ;]' hot handler 2000
	stacks_have '^dd;.*;vfs_read_.k.' dd if=/dev/urandom of=/dev/null bs=1M count=30
}

run_tests "$@"
