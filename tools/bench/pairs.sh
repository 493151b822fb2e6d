# shellcheck shell=sh
# For the benchmarks that stand alone: a scratch directory, and runs in pairs.

scratch=$(mktemp -d -p "${TMPDIR:-/var/tmp}")
last=:
at_exit() { last=$1; }
fail() { echo "$1" >&2 && exit 1; }
trap 'eval "$last"; rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# pairs ONE OTHER [WORD...]: calls the script's `seconds` with each in turn, $PAIRS times. Prints by
# how many percent the first is slower, between the ends of its 95% interval.
pairs() {
	one=$1 other=$2
	shift 2
	for pair in $(seq "${PAIRS:-30}"); do
		[ $((pair % 2)) = 0 ] || without=$(seconds "$other" "$@")
		with=$(seconds "$one" "$@")
		[ $((pair % 2)) = 1 ] || without=$(seconds "$other" "$@")
		echo "[$with, $without]"
	done | jq -cs '(map(.[1]) | add / length) as $seconds |
		map(100 * (.[0] / .[1] - 1)) | (add / length) as $mean |
		(2 * ((map(pow(. - $mean; 2)) | add) / (length - 1) / length | sqrt)) as $half |
		{$seconds, slower: [$mean - $half, $mean, $mean + $half]}'
}
