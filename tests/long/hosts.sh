# shellcheck shell=sh
# Hosts made of namespaces, on a bridge that leads nowhere else. Source it in place of lib.sh.
# This script is the host called head, 10.0.0.254. The others are node1, node2..., 10.0.0.N.

# shellcheck source=tests/e2e/outlets.sh
. "$(dirname "$0")/../e2e/outlets.sh"

# make_hosts N: afterwards, `./on HOST COMMAND...` runs a command there.
make_hosts() {
	hostname head
	ip link add name bridge0 type bridge
	at_exit 'ip link delete bridge0'
	ip address add 10.0.0.254/24 dev bridge0
	ip link set bridge0 up
	printf '127.0.0.1 localhost\n10.0.0.254 head\n' >hosts
	cat >on <<-EOF
		#!/bin/sh
		host=\$(cat "$WORK/\$1.pid") && shift
		exec nsenter --target "\$host" --net --uts "\$@"
	EOF
	chmod +x on
	for n in $(seq "$1"); do
		background unshare --net --uts sh -c "hostname node$n && exec sleep 3600"
		echo "$PID" >"node$n.pid"
		within 10 grep -q sleep "/proc/$PID/comm"
		ip link add name "port$n" master bridge0 up type veth peer name eth0 netns "$PID"
		at_exit "ip link delete port$n"
		./on "node$n" sh -ec "ip link set lo up
			ip address add 10.0.0.$n/24 dev eth0
			ip link set eth0 up"
		echo "10.0.0.$n node$n" >>hosts
	done
	mount --bind hosts /etc/hosts
	at_exit 'umount /etc/hosts'
}
