# shellcheck shell=sh
# What the tests of marks, snapshots, subscribers and senders share. Source it in place of lib.sh.
# The script then runs in namespaces of its own, where every port is free and nothing beyond its
# own servers can be reached. Debian's $PACKAGES are installed first.

if [ -z "${IN_OWN_NETWORK:-}" ]; then
	for package in ${PACKAGES:-}; do
		dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' && continue
		apt-get update -qq
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$package" \
			>/dev/null || exit 1
	done
	IN_OWN_NETWORK=yes exec unshare --net --uts --mount "$0" "$@"
fi
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
ip link set lo up

# quick ARGUMENT...: a run that starts at once, with a row every 50 ms whose t.ns is new each time.
# It execs, as `background` needs; elsewhere, call it in parentheses.
quick() {
	exec lockstep run -i 50ms --hold none --observe inotify --stay-awake never 't=poll:date +ns=%N' "$@"
}

# shows STATUS ARGUMENT...: `exits` for a quick run.
shows() {
	wanted=$1
	shift
	exits "$wanted" quick_and_wait "$@"
}

quick_and_wait() (
	quick "$@"
)

make_key() {
	(umask 077 && head -c 32 /dev/urandom | base64 >"$1")
}

# count RUN FILTER: how many of its events match.
count() {
	lockstep events "$1" --filter "$2" 2>/dev/null | wc -l
}

# has_rows RUN N: the run has at least N rows.
has_rows() {
	[ "$(count "$1" 'type == "barrier" && measured')" -ge "$2" ]
}

# cells FILE COLUMN: one column of a table that has no quoted cell.
cells() {
	awk -F, -v name="$2" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i; next }
		column { print $column }' "$1"
}

# same_run RUN RUN: they are equal, except for where the trace's packets begin.
same_run() {
	lockstep events "$1" --json >first.events
	lockstep events "$2" --json | cmp - first.events
	diff -r --exclude stream_0 "$1" "$2"
}

# receiver ARGUMENT...: starts one that logs to receiver.log, and sets $RECEIVER.
receiver() {
	: >receiver.log
	background lockstep receive "$@" 2>>receiver.log
	# shellcheck disable=SC2034 # for the tests
	RECEIVER=$PID
	within 10 grep -q 'listening on' receiver.log
}

# stop PID: with SIGTERM. It must exit with 0.
stop() {
	kill "$1"
	wait "$1" || fail "process $1 exited $?"
}

# peer: runs the Python on standard input, with the protocol's client imported.
peer() {
	PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$ROOT/tests/e2e python3 -c "import sys, time
from peer import *
$(cat)"
}
