# shellcheck shell=sh
# What the guest's tests share. They believe the collectors' own clocks, not lockstep's.
[ "${IN_GUEST:-}" = yes ] || { echo "these tests set the clock: use tests/vm/boot" >&2 && exit 2; }
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"

# Wide, since a guest has one slow CPU.
TOLERANCE_MS=10
OPTIONS="-o run --tolerance ${TOLERANCE_MS}ms"
# Left alone, these two drift apart by far more than that at every sample.
PLAIN='plain=ticker write 350'
VECTOR='vector=ticker writev 450'

# field NAME: of run/run.json.
field() {
	sed -n "s/^  \"$1\": \"\?\([^\",]*\).*/\1/p" run/run.json
}

# own_errors COLLECTOR: for each row, how many ms from the barrier the collector says it sampled.
own_errors() {
	lockstep table --long run | awk -F, -v name="$1" -v period="$(field period_ns)" '
		$4 == name && $6 == "at" { printf "%.3f\n", ($7 - $1 * period / 1e9) * 1000 }'
}

# on_time FILE COUNT: the file has that many errors, and all are within the tolerance.
on_time() {
	awk -v most="$TOLERANCE_MS" -v count="$2" '$1 > most || -$1 > most { late++ }
		END { exit late || NR != count }' "$1"
}

# aligned ROWS COLLECTOR...
aligned() {
	rows=$1
	shift
	same "$(field locked)" true
	same "$(field lost_events)" 0
	for collector; do
		own_errors "$collector" >errors
		on_time errors "$rows" || fail "$collector, in $rows rows, was off by: $(xargs <errors)"
	done
}

# has_events COUNT FILTER: the run has at least that many, so far.
has_events() {
	[ "$(lockstep events run --filter "$2" | wc -l)" -ge "$1" ]
}

# await COMMAND...: like `within`, but it ignores the wall clock, and takes few instructions.
await() {
	for _ in $(seq 60); do
		! "$@" >/dev/null 2>&1 || return 0
		sleep 1
	done
	fail "timed out waiting for: $*"
}

is_gone() {
	! pidof "$@"
}

# counted writes|reads COLLECTOR: as bpftool reads it from the pinned map.
counted() {
	bpftool map dump pinned /sys/fs/bpf/run/lockstep_stats |
		awk -v what="\"$1\":" -v name="\"$2\"," '$1 == "\"name\":" { is = $2 == name } is && $1 == what { print $2 + 0 }'
}

# is_at_least MAJOR MINOR: of the kernel.
is_at_least() {
	uname -r | awk -F. -v least=$(($1 * 100 + $2)) '{ exit $1 * 100 + $2 < least }'
}

has_fentry() {
	[ "$(uname -m)" = x86_64 ] || is_at_least 6 4
}

has_fsnotify() {
	is_at_least 7 2
}

# use_hook NAME: sets $VIA to the options that choose it.
use_hook() {
	VIA="--hook $1"
	[ "$1" != inotify ] || VIA="--observe inotify"
	[ "$1" != fentry ] || has_fentry || skip "this kernel has no fentry"
	[ "$1" != fsnotify ] || has_fsnotify || skip "this kernel has no fsnotify tracepoint"
}

# The kernel lists a module whose file is xor-neon.ko as xor_neon.
load_modules() {
	while read -r module; do
		[ -d "/sys/module/$(echo "$module" | tr - _)" ] || insmod "/modules/$module.ko"
	done <"/modules/$1.order"
}

make_disk() {
	load_modules btrfs # and loop
	truncate -s 8M disk
	losetup /dev/loop0 disk
	at_exit 'losetup -d /dev/loop0'
}

# last COLLECTOR.INSTANCE.COLUMN
last() {
	lockstep table --long run 2>/dev/null | awk -F, -v name="$1" '$4 "." $5 "." $6 == name { value = $7 }
		END { print value == "" ? "-1" : value }'
}

# aligns HOOK HOLD
aligns() {
	use_hook "$1"
	# shellcheck disable=SC2086 # lists of words
	lockstep run $OPTIONS $VIA --hold "$2" -n 8 "$PLAIN" "$VECTOR"
	if [ "$1" = inotify ]; then same "$(field observe)" inotify; else same "$(field hook)" "$1"; fi
	same "$(field hold)" "$2"
	aligned 8 plain vector
}
