#!/bin/sh
# Workloads under limits that must not be set on a real machine. Each gets its finding and no other.
# shellcheck disable=SC2016,SC2086,SC2317 # inner shells; $OPTIONS is a list of words; run_tests calls the functions
# shellcheck source=tests/vm/lib.sh
. "$(dirname "$0")/lib.sh"

JOB=/sys/fs/cgroup/job

# finds IDS FILE LIMIT COMMAND
finds() {
	echo +cpu +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $JOB
	# A last dd may outlive the timeout.
	at_exit "await rmdir $JOB; echo -cpu -memory >/sys/fs/cgroup/cgroup.subtree_control"
	echo "$3" >"$JOB/$2"
	sh -c 'echo $$ >$0/cgroup.procs; exec "$@"' $JOB lockstep run $OPTIONS --observe inotify -i 500ms -- \
		sh -c "timeout 3 sh -c 'while :; do $4; done'; true" 2>err
	measured "$(sed -n '/^Findings/,/^$/p' err | xargs -0 echo | tr -s ' \n' ' ')"
	same "$(sed -n 's/^  \[\(.*\)\] In .*/\1/p' err | xargs)" "$1"
}

test_a_quota_is_found() {
	finds throttled cpu.max '20000 100000' :
}

# The file does not fit, so each pass reads again what the last one had cached.
test_a_memory_limit_is_found() {
	load_modules btrfs # and loop
	truncate -s 64M big
	losetup /dev/loop0 big
	at_exit 'losetup -d /dev/loop0'
	exec 4</dev/loop0
	finds memory-pressure memory.max 48M 'dd if=/dev/loop0 of=/dev/null bs=1M 2>/dev/null'
	exec 4<&-
}

run_tests "$@"
