# shellcheck shell=sh
# What lockstep costs: itself, other processes' writes, and a workload.
# shellcheck disable=SC2046 # options_of gives a list of words

# own_cost CASE SECONDS ARGUMENT...: lockstep and its guardian, once measuring.
own_cost() {
	case=$1 seconds=$2
	shift 2
	start_lockstep "$@"
	pids="$RUN_PID $(jq '.guardian[0]' r/held.json)"
	for stretch in first later; do
		# shellcheck disable=SC2086 # a list of pids
		before=$(cpu_ns $pids)
		length=$seconds
		[ $stretch = first ] || length=$((seconds * ${LONGER:-0}))
		[ "$length" -gt 0 ] || continue
		sleep "$length"
		# shellcheck disable=SC2086 # a list of pids
		echo "{\"values\": [$(($(cpu_ns $pids) - before))e-7]}" | jq -c ".values[0] /= $length" |
			record cpu "$case" "$stretch $length s"
		for pid in $pids; do cat "/proc/$pid/status"; done |
			awk '/^VmRSS/ { kib += $2 } END { print "{\"values\": [" kib / 1024 "]}" }' |
			record memory "$case" "$stretch $length s"
	done
	end_helpers
}

own_cost_of_trivial() {
	collectors=$1 seconds=$2
	set --
	for _ in $(seq "$collectors"); do set -- "$@" 'ticker 85'; done
	own_cost "$collectors trivial at 100 ms" "$seconds" -i 100ms --tolerance 20ms "$@"
}

elapsed_ns() {
	began=$(date +%s%N)
	"$@" >/dev/null 2>&1
	echo $(($(date +%s%N) - began))
}

# The time of one small write() by a process that is no collector.
bystander() {
	[ "$1" = nothing ] || start_lockstep -i 200ms --tolerance 20ms --stay-awake never $(options_of "$1+signal") poll:date
	for _ in 1 2 3 4 5; do
		elapsed_ns awake dd if=/dev/zero of="$SHARED_MEMORY" bs=1 count=200000
	done | jq -sc '{values: map(. / 200000)}' | record bystander 'a read and a write of one byte' "$1"
	end_helpers
}

# The same work beside the four tools, in short turns: with lockstep running, and with lockstep
# stopped, when its guardian has released the tools and they run free.
slowdown() {
	case=$1 turns=$2
	shift 2
	start_lockstep vmstat iostat mpstat perf
	for _ in $(seq "$turns"); do
		with=$(elapsed_ns "$@")
		kill -TSTP "$RUN_PID"
		without=$(elapsed_ns "$@")
		kill -CONT "$RUN_PID"
		echo "$with $without"
	done | awk '{ print 100 * ($1 - $2) / $2 }' | jq -sc '{values: .}' | record slowdown "$case" 'lockstep, over the tools alone'
	end_helpers
}
