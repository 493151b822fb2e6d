# shellcheck shell=sh
# Skew and distance from the barrier: of real tools by perf's witness, and of trivial collectors by
# their own clocks.
# shellcheck disable=SC2046 # options_of and grid give lists of words

# real CONTENDER BARRIERS CASE TOOL...
real() {
	contender=$1 count=$2 case=$3
	shift 3
	rm -rf r w
	case $contender in
	free | plain)
		mkdir -p r/raw
		# shellcheck disable=SC2016 # for the inner shell
		[ "$contender" = plain ] || awake "$ROOT/tools/witness" w sh -c \
			'n=$1; shift; for tool; do timeout $n $tool & done >/dev/null 2>&1; wait' - $((count + 3)) "$@"
		[ "$contender" = free ] || awake "$ROOT/tools/witness" w plain 1000000000 $((count + 4)) r/raw "$@"
		grid="1000000000 $(barrier_before 1000000000 $((count + 2))) $count"
		[ "$contender" = plain ] || grid="-f $grid"
		;;
	*)
		"$ROOT/tools/witness" w lockstep run -o r -n "$count" $(options_of "$contender") "$@" 2>log
		grid=$(grid r)
		;;
	esac 2>>log
	# shellcheck disable=SC2086 # a list of words
	judged skew "$case" "$contender" $grid $(for tool; do echo "w/${tool%% *}"; done)
}

four_tools() {
	real "$1" "$2" 'vmstat, iostat, mpstat and perf at 1 s' \
		'vmstat 1' 'iostat -x 1' 'mpstat 1' 'perf stat -I 1000 -a -x, -e task-clock,cs'
}

collectl_aligns_itself() {
	rm -rf r w
	awake "$ROOT/tools/witness" w collectl --align -i 1 -c $(($1 + 2)) >/dev/null 2>log
	judged skew 'collectl alone at 1 s' 'collectl --align' 1000000000 "$(barrier_before 1000000000 "$1")" "$1" w/collectl
}

# trivial CONTENDER COLLECTORS PERIOD_MS BARRIERS
trivial() {
	contender=$1 collectors=$2 period=$3 count=$4
	seconds=$(awk "BEGIN { print ($count + 8) * $period / 1000 + $collectors / 200 }")
	set --
	for i in $(seq "$collectors"); do
		start=$((i * period / collectors))
		case $contender in
		floor) set -- "$@" "chrt -f 44 ticker -k floor $period" ;;
		free | plain) set -- "$@" "ticker -s $start $period" ;;
		*+gate) set -- "$@" "ticker -s $start $period" ;;
		*) set -- "$@" "ticker -s $start $((period * 85 / 100))" ;;
		esac
	done
	rm -rf r
	mkdir -p r/raw
	case $contender in
	floor | free) awake side_by_side "$seconds" "$@" ;;
	plain) awake plain "${period}000000" "$seconds" r/raw "$@" ;;
	*) rm -r r && lockstep run -o r -i "${period}ms" -n "$count" $(options_of "$contender") "$@" 2>log ;;
	esac
	grid=$(grid r 2>/dev/null) || grid="${period}000000 $(barrier_before "${period}000000" $((count + 4))) $count"
	[ "$contender" != free ] || grid="-f $grid"
	# shellcheck disable=SC2086 # a list of words
	judged skew "$collectors trivial at $period ms" "$contender" $grid r/raw/*.log
}

# How far lockstep's timestamp of a write lies after the writer's own clock.
timestamps() {
	rm -rf r
	lockstep run -o r -i 20ms -n "$2" $(options_of "$1") 'ticker 17' 2>log
	lockstep events r --json --filter 'type == "write"' | sed 's/.*"wall_ns": *"\{0,1\}\([0-9]*\).*/w=\1/' |
		cat - r/raw/ticker.log | awk '{ print substr($1, 9), substr($1, 1, 1) }' | sort -n |
		awk '$2 == "w" && kind == "t" { print ($1 - last) / 1000 } { last = $1; kind = $2 }' |
		tail -n "$2" | jq -sc '{values: .}' | record timestamp 'one trivial at 20 ms' "${1%+*}"
}

# How far vmstat's and perf's counts of context switches differ, row by row, in percent.
disagreement() {
	rm -rf r
	lockstep run -o r -n "$2" $(options_of "$1") 'vmstat 1' 'perf stat -I 1000 -a -x, -e cs' 2>log
	"$ROOT/tools/disagreement" r | jq -sc '{values: .}' | record disagreement 'vmstat.cs and perf.cs' "$1"
}

policy() {
	rm -rf r
	lockstep run -o r -i 100ms -n "$2" --resync "$1" 'ticker 99' 'ticker -s 30 98.5' 'ticker -s 60 98' 2>log
	judged policy 'three trivial at 100 ms' "--resync $1" $(grid r) r/raw/*.log
	jq -c '.measured_barriers as $all | {values: [.collectors[] | 100 * .holds / $all]}' r/run.json |
		record holds 'three trivial at 100 ms' "--resync $1"
}
