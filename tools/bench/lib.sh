# shellcheck shell=sh
# The contenders, the conditions and the judging that the benchmark's parts share.
# Each measurement adds a line of JSON to $RESULTS: {part, case, condition, contender, values, ...}.

ROOT=$(realpath "$(dirname "$0")/../..")
BUILD=$(realpath "${BUILD:-$ROOT/build}")
PATH=$BUILD:$BUILD/tests/helpers:$BUILD/tools/bench:$PATH
export BUILD LC_ALL=C
unset PYTHONUNBUFFERED SUDO_UID

HELPERS=

# helper COMMAND...: starts it in a process group of its own, until end_helpers.
helper() {
	setsid "$@" >/dev/null 2>&1 &
	HELPERS="$HELPERS $!"
}

end_helpers() {
	for pid in $HELPERS; do
		kill -TERM "-$pid" 2>/dev/null || kill -TERM "$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
	HELPERS=
}

# set_condition idle|awake|cpu|io|bursts|spinners|crowded
set_condition() {
	end_helpers
	# So many processes take a while to go.
	[ "${CONDITION:-}" != crowded ] || sleep 3
	CONDITION=$1
	case $1 in
	cpu) helper stress-ng --cpu 4 --timeout 1h ;;
	io) helper stress-ng --hdd 2 --hdd-bytes 256M --io 1 --temp-path "$PWD" --timeout 1h ;;
	spinners) for _ in 1 2 3 4 5; do helper sh -c 'while :; do :; done'; done ;;
	awake) for cpu in $(seq 0 $(($(nproc) - 1))); do helper taskset -c "$cpu" chrt --idle 0 sh -c 'while :; do :; done'; done ;;
	bursts) helper bursts 3600 ;;
	crowded)
		rm -f crowded
		# shellcheck disable=SC2016 # a script
		helper sh -c 'for _ in $(seq 5000); do sleep 3600 & done; : >crowded; wait'
		until [ -e crowded ]; do sleep 0.2; done
		;;
	esac
}

# size FULL QUICK
size() {
	if [ -n "${QUICK:-}" ]; then echo "$2"; else echo "$1"; fi
}

# barriers QUICK: for one round. Three rounds give a figure its 200.
barriers() {
	echo "${BARRIERS:-$(size 70 "$1")}"
}

# chosen CASE CONTENDER: whether ONLY lets it run.
chosen() {
	printf '%s\n' "$1, $CONDITION: $2" | grep -Eq -- "${ONLY:-.}"
}

# record PART CASE CONTENDER: standard input is a JSON object with the values.
record() {
	jq -c --arg part "$1" --arg case "$2" --arg contender "$3" --arg condition "$CONDITION" \
		'{$part, $case, $condition, $contender} + .' >>"$RESULTS"
}

# The options of `lockstep run` for a contender: such as fsnotify+freezer, or options as they are.
options_of() {
	case $1 in
	default) return ;;
	--*) printf -- '%s' "$1" && return ;;
	esac
	case ${1%+*} in
	inotify) printf -- '--observe inotify' ;;
	*) printf -- '--hook %s' "${1%+*}" ;;
	esac
	case ${1#*+} in
	gate) printf -- ' --exact' ;;
	normal) printf -- ' --no-realtime' ;;
	*) printf -- ' --hold %s' "${1#*+}" ;;
	esac
}

# The hooks that attach here, best first.
hooks() {
	lockstep check | awk '$1 == "hook" && $3 == "yes" { print $2 }'
}

grid() {
	jq -r '"\(.period_ns) \(.first_measured_barrier) \(.measured_barriers)"' "$1/run.json"
}

# side_by_side SECONDS COMMAND...: runs them with no controller, each into r/raw/N.log.
side_by_side() {
	seconds=$1 number=0 pids=
	shift
	mkdir -p r/raw
	for command; do
		number=$((number + 1))
		eval "exec $command" >"r/raw/$number.log" 2>&1 &
		pids="$pids $!"
	done
	sleep "$seconds"
	# shellcheck disable=SC2086 # a list of pids
	kill $pids && { wait $pids 2>/dev/null || true; }
}

# barrier_before PERIOD_NS COUNT: the barrier that many before the present one.
barrier_before() {
	echo $(($(date +%s%N) / $1 - $2))
}

# judged PART CASE CONTENDER SKEW-ARGUMENT...
judged() {
	what=$1 case=$2 contender=$3
	shift 3
	lock=$(jq 'if .locked then .time_to_lock_ns / .period_ns else null end' r/run.json 2>/dev/null || echo null)
	skew -v "$@" | jq -c "{values: .skews, errors, missed: (.barriers - .complete), lock: $lock}" |
		record "$what" "$case" "$contender"
}

# cpu_ns PID...: all their threads' CPU time.
cpu_ns() {
	for pid; do cat /proc/"$pid"/task/*/schedstat; done | awk '{ total += $1 } END { printf "%.0f\n", total }'
}

# wakes PID...: how often their threads have gone to sleep.
wakes() {
	for pid; do cat /proc/"$pid"/task/*/status; done | awk '/^voluntary/ { total += $2 } END { print total }'
}

# start_lockstep ARGUMENT...: a run in r, as a helper. Returns once it measures, and sets $RUN_PID.
start_lockstep() {
	rm -rf r
	helper lockstep run -o r "$@"
	RUN_PID=$!
	until grep -qs '"first_measured_barrier"' r/run.json && grep -qs '"period_ns": [0-9]' r/run.json; do
		kill -0 $RUN_PID
		sleep 0.1
	done
}
