# shellcheck shell=sh
# What lockstep costs: itself, other processes' writes, and a workload.
# shellcheck disable=SC2046 # options_of gives a list of words

# own_cost CASE SECONDS ARGUMENT...: lockstep and its guardian, once measuring.
own_cost() {
	case=$1 seconds=$2
	shift 2
	chosen "$case" cost || return 0
	start_lockstep "$@"
	pids="$RUN_PID $(jq '.guardian[0]' r/held.json)"
	for stretch in first later; do
		# shellcheck disable=SC2086 # a list of pids
		before=$(cpu_ns $pids) woken=$(wakes $pids)
		length=$seconds
		[ $stretch = first ] || length=$((seconds * ${LONGER:-0}))
		[ "$length" -gt 0 ] || continue
		sleep "$length"
		# shellcheck disable=SC2086 # a list of pids
		echo "{\"values\": [$(($(cpu_ns $pids) - before))e-7]}" | jq -c ".values[0] /= $length" |
			record cpu "$case" "$stretch $length s"
		# shellcheck disable=SC2086 # a list of pids
		jq -nc "{values: [$(($(wakes $pids) - woken)) / $length]}" | record wakes "$case" "$stretch $length s"
		for figure in memory:Rss share:Pss; do
			for pid in $pids; do cat "/proc/$pid/smaps_rollup"; done |
				awk -v key="${figure#*:}:" '$1 == key { kib += $2 } END { print "{\"values\": [" kib / 1024 "]}" }' |
				record "${figure%:*}" "$case" "$stretch $length s"
		done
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
	chosen hooks "$1" || return 0
	[ "$1" = nothing ] || start_lockstep -i 200ms --tolerance 20ms --stay-awake never $(options_of "$1+signal") poll:date
	for _ in 1 2 3 4 5; do
		elapsed_ns dd if=/dev/zero of="$SHARED_MEMORY" bs=1 count=200000
	done | jq -sc '{values: map(. / 200000)}' | record bystander 'a read and a write of one byte' "$1"
	end_helpers
}

# One bystander on each CPU. Prints the mean of each of their figures.
bystanders() {
	for cpu in $(seq 0 $(($(nproc) - 1))); do
		taskset -c "$cpu" "$BUILD/tools/bench/bystander" "$1" &
	done | jq -sc '. as $all | .[0] | with_entries(.key as $key | .value = ($all | map(.[$key]) | add / length))'
}

# record_cost CONTENDER ALONE WITH: from the figures of bystanders without it and with it.
record_cost() {
	echo "[$2, $3]" | jq -c '{values: [.[1].waited - .[0].waited]}' | record slowdown 'every CPU busy' "$1"
	for call in 'call:a call that does nothing' 'byte:a read or a write of one byte'; do
		echo "[$2, $3]" | jq -c --arg key "${call%%:*}_steps" '{values: [100 * (.[1][$key] / .[0][$key] - 1)]}' |
			record calls "${call#*:}" "$1"
	done
}

# slowdown SECONDS: what lockstep takes from a workload, over what the four tools take when left alone.
slowdown() {
	chosen slowdown 'four tools at 1 s' || return 0
	for tool in 'vmstat -n 1' 'iostat -x 1' 'mpstat -P ALL 1' 'perf stat -a -x, -I 1000'; do
		# shellcheck disable=SC2086 # a command line
		helper $tool
	done
	sleep 1
	alone=$(bystanders "$1")
	end_helpers
	start_lockstep vmstat iostat mpstat perf
	record_cost 'lockstep, over the tools alone' "$alone" "$(bystanders "$1")"
	end_helpers
}

# What the witness adds to a read or a write of a process that it watches, and to any other call.
witness_cost() {
	alone=$("$BUILD/tools/bench/bystander" "$1")
	with=$("$ROOT/tools/witness" -r w "$BUILD/tools/bench/bystander" "$1")
	for call in 'call:a call that does nothing' 'byte:a read or a write of one byte'; do
		echo "[$alone, $with]" | jq -c --arg key "${call%%:*}_ns" '{values: [.[1][$key] - .[0][$key]]}' |
			record witness "${call#*:}" 'the witness'
	done
}
