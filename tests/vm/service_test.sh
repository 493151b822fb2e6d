#!/bin/sh
# The installed unit and its config file, under a real systemd.
# shellcheck disable=SC2317 # run_tests calls the functions
# shellcheck source=tests/vm/lib.sh
. "$(dirname "$0")/lib.sh"

UNIT=lockstep-recorder.service

# systemd is the first process of namespaces of its own, and starts nothing but the unit.
start_systemd() {
	mkdir -p /etc/systemd/system /run /var/lib /sys/fs/cgroup/system
	for target in default sysinit basic; do
		printf '[Unit]\nDefaultDependencies=no\n' >"/etc/systemd/system/$target.target"
	done
	sh -c 'echo 0 >/sys/fs/cgroup/system/cgroup.procs
		exec unshare --pid --cgroup --mount-proc --kill-child sh -c "
			umount /sys/fs/cgroup; mount -t cgroup2 cgroup /sys/fs/cgroup
			container=test SYSTEMD_LOG_LEVEL=emerg exec setpriv --bounding-set -sys_module \
				systemd --log-target=console --show-status=no"' &
	outer=$!
	at_exit "kill -KILL $outer"
	await grep . "/proc/$outer/task/$outer/children"
	SYSTEMD=$(xargs <"/proc/$outer/task/$outer/children")
	await inside test -S /run/systemd/private
}

inside() {
	nsenter --target "$SYSTEMD" --pid --mount --cgroup "$@"
}

test_the_recorder_runs_under_systemd() {
	start_systemd
	inside systemctl start "$UNIT"
	await sh -c 'ls /var/lib/lockstep/*/control.sock'
	ln -s /var/lib/lockstep/* run
	sleep 16
	set -- /sys/fs/cgroup/system/system.slice/"$UNIT"/lockstep-*
	same $# 3
	lacks cpu /sys/fs/cgroup/system/system.slice/cgroup.subtree_control
	inside systemctl kill --kill-whom=main --signal=USR1 "$UNIT"
	await test -d run/snapshots/0001
	inside systemctl stop "$UNIT"
	same "$(inside systemctl show --value -p Result "$UNIT")" success
	same "$(field hold) $(field locked) $(field snapshots)" "freezer true 2"
	lockstep table run/snapshots/0002 --columns 'vmstat.cs,mpstat.all.%idle' >table.csv
	holds "$(grep -Ec ',[0-9.]+,[0-9.]+$' table.csv) >= 3"
	is_gone vmstat iostat mpstat lstep-guardian || fail "a collector is left"
}

run_tests "$@"
