#!/bin/sh
# The preset cgroup, under limits that must not be set on a real machine.
# shellcheck disable=SC2016,SC2086,SC2317 # inner shells; $OPTIONS is a list of words; run_tests calls the functions
# shellcheck source=tests/vm/lib.sh
. "$(dirname "$0")/lib.sh"

OPTIONS="$OPTIONS --observe inotify -i 500ms"
# Writes 4 MiB to a disk and 8 MiB to memory, and then wants a whole CPU.
WORK_LOAD='dd if=/dev/zero of=/dev/loop0 bs=1M count=4 oflag=direct; dd if=/dev/zero of=ballast bs=1M count=8
	cat /proc/self/cgroup >where; timeout 1 sh -c "while :; do :; done"; sleep 1'
# What 8 MiB shows as at least: the kernel updates memory.stat in batches of up to 64 pages.
BALLAST=$(((8 << 20) - 64 * 4096))

# saw_the_work COLLECTOR [enclosing/]: under a quota of 5%.
saw_the_work() {
	holds "$(last "$1.${2:-}cpu.usage") > 0.04 && $(last "$1.${2:-}cpu.usage") < 0.3"
	holds "$(last "$1.cpu.throttled") > 0.5 && $(last "$1.cpu.throttled") < 5"
	holds "$(last "$1.cpu.throttled_periods") >= 8"
	holds "$(last "$1.${2:-}memory.current") >= 8 * 1048576 && $(last "$1.${2:-}memory.current") < 32 * 1048576"
	holds "$(last "$1.${2:-}io.write_bytes") == 4 * 1048576"
}

# inside DIRECTORIES COMMAND...
inside() {
	sh -c 'for group in $1; do echo $$ >$group/cgroup.procs; done; shift; exec "$@"' - "$@"
}

# reaches_the_limit DIRECTORIES FILE: the default set shows that, and a quota of 1.5 CPUs is recorded.
reaches_the_limit() {
	truncate -s 96M big
	losetup /dev/loop1 big
	at_exit 'losetup -d /dev/loop1'
	echo 48M >"$2"
	rm -r run
	inside "$1" lockstep run $OPTIONS -- dd if=/dev/loop1 of=/dev/null bs=1M
	holds "$(last cgroup.memory.limit_hits) > 0"
	has '"memory.limit_bytes": "50331648"' run/run.json
	has '"cpu.quota": "1.5"' run/run.json
}

test_preset_cgroup_on_version_2() {
	make_disk
	job=/sys/fs/cgroup/job
	echo +memory +io >/sys/fs/cgroup/cgroup.subtree_control
	at_exit "await rmdir $job/step; rmdir $job; echo -cpu -memory -io >/sys/fs/cgroup/cgroup.subtree_control"
	lockstep run $OPTIONS cgroup -- sh -c 'dd if=/dev/zero of=own bs=1M count=8
		mkdir /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/nested; sleep 1'
	holds "$(last cgroup.memory.file) >= $BALLAST && $(last cgroup.memory.file) < 9 * 1048576"
	same "$(find /sys/fs/cgroup -name 'lockstep-*')" ''

	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	rm -r run
	exits 0 lockstep run $OPTIONS cgroup -- cat /proc/self/cgroup
	has '^0::/$' out
	has 'would be scheduled differently' err

	mkdir $job $job/step
	echo 5000 100000 >$job/cpu.max
	echo +cpu +memory +io >$job/cgroup.subtree_control
	background sleep 600
	echo $PID >$job/step/cgroup.procs
	printf '[collector %s]\npreset = cgroup\nargs = %s\n' directory $job name /job pid $PID >run.ini
	rm -r run
	lockstep run $OPTIONS -c run.ini -- sh -c "echo \$\$ >$job/step/cgroup.procs; $WORK_LOAD"
	saw_the_work directory
	saw_the_work name
	saw_the_work pid enclosing/
	holds "$(last pid.enclosing/pressure.cpu_some) > 0 && $(last pid.io.write_bytes) <= 0"

	# The outer quota is the tighter, and the process is alone again.
	echo 90000 100000 >$job/step/cpu.max
	rm -r run
	lockstep run $OPTIONS -n 2 -c run.ini
	holds "$(last pid.cpu.throttled_periods) >= 8 && $(last pid.cpu.usage) > 0"
	same "$(last pid.enclosing/cpu.usage)" -1
	echo max >$job/step/cpu.max

	echo max >$job/cpu.max
	echo 500M >$job/step/memory.max
	rm -r run
	exits 0 inside $job/step lockstep run $OPTIONS cgroup -- sh -c 'cat /proc/self/cgroup; sleep 1'
	has '^0::/job/step$' out
	has 'gets no cgroup of its own.*limits' err
	holds "$(last cgroup.enclosing/memory.current) > 0 && $(last cgroup.memory.current) == -1"
	kill $PID
	wait $PID || true
	echo 150000 >$job/cpu.max
	reaches_the_limit $job/step $job/step/memory.max
}

test_preset_cgroup_on_version_1() {
	make_disk
	umount /sys/fs/cgroup
	at_exit 'mount -t cgroup2 cgroup /sys/fs/cgroup'
	for controller in cpu cpuacct memory blkio; do
		mkdir $controller
		if ! mount -t cgroup -o $controller cgroup $controller 2>err; then
			# A controller that is only in use would be busy.
			has 'memory failed: Invalid argument' err
			skip "this kernel is built without CONFIG_MEMCG_V1"
		fi
		[ $controller != memory ] || echo 1 >memory/memory.use_hierarchy
		mkdir $controller/job
		at_exit "rmdir $controller/job; umount $controller"
	done
	echo 5000 >cpu/job/cpu.cfs_quota_us
	echo 500M >memory/job/memory.limit_in_bytes
	# With this, the disk is listed even by a kernel that counts only under a cgroup's own rule.
	echo 7:0 1000000000 >blkio/blkio.throttle.read_bps_device
	printf '[collector name]\npreset = cgroup\nargs = /job\n' >run.ini
	inside 'cpuacct/job memory/job blkio/job' lockstep run $OPTIONS -c run.ini cgroup -- sh -c \
		"echo \$\$ >cpu/job/cgroup.procs; cat memory/job/lockstep-*/memory.limit_in_bytes >limit; $WORK_LOAD"
	same "$(grep -c ':/job/lockstep-' where)" 3
	same "$(cat limit)" $((500 << 20))
	same "$(last cgroup.memory.limit_hits)" 0
	holds "$(last name.cpu.throttled) > 0.5 && $(last name.cpu.throttled) < 5"
	holds "$(last cgroup.cpu.usage) > 0.04 && $(last cgroup.cpu.usage) < $(last name.cpu.usage)"
	holds "$(last cgroup.memory.file) >= $BALLAST && $(last cgroup.memory.file) < 14 * 1048576"
	holds "$(last cgroup.io.sync_write_bytes) == 4 * 1048576 || $(last cgroup.io.sync_write_bytes) == -1"
	measured "version 1 with no rule, bytes written, or -1 if not counted: $(last cgroup.io.sync_write_bytes)"
	same "$(find . -name 'lockstep-*')" ''

	echo 7:0 100000000 >blkio/job/blkio.throttle.write_bps_device
	rm -r run
	exits 0 inside blkio/job lockstep run $OPTIONS cgroup -- sh -c "$WORK_LOAD"
	has ':blkio:/job$' where
	same "$(last cgroup.enclosing/io.sync_write_bytes) $(last cgroup.enclosing/io.write_bytes)" "$((4 << 20)) -1"
	has 'would escape the I/O limit' err
	echo 150000 >cpu/job/cpu.cfs_quota_us
	reaches_the_limit 'cpu/job memory/job' memory/job/memory.limit_in_bytes
}

run_tests "$@"
