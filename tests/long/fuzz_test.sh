#!/bin/sh
# Runs each libFuzzer target, or those named, for FUZZ_SECONDS (600), one on each CPU. The corpus and
# any finding stay under build/fuzz/, so that a later run goes on from there.
set -u
cd "$(dirname "$0")/../.." || exit 1
BUILD=$(realpath -m "${BUILD:-build}")
export BUILD

# fuzz NUMBER TARGET
fuzz() {
	name=$(basename "$2" _fuzz.c)
	corpus=$BUILD/fuzz/$name.corpus
	seeds=$PWD/tests/fuzz/$name.seeds
	log=$BUILD/fuzz/$name.log
	mkdir -p "$corpus"
	if { [ ! -e "$seeds" ] || (cd "$corpus" && "$seeds"); } >"$log" 2>&1 &&
		"$BUILD/fuzz/${name}_fuzz" -max_total_time="${FUZZ_SECONDS:-600}" -timeout=10 \
			-close_fd_mask=2 -artifact_prefix="$BUILD/fuzz/$name-" "$corpus" >"$log" 2>&1; then
		printf '# measured %s: %s\nok %d - %s\n' "$name" "$(grep '^Done ' "$log")" "$1" "$name"
	else
		printf 'not ok %d - %s\n%s\n' "$1" "$name" "$(tail -n 60 "$log" | sed 's/^/#   /')"
		return 1
	fi
}

if [ "${1:-}" = --one ]; then
	fuzz "$2" "$3"
	exit
fi
relative=$(realpath -m --relative-base=. "$BUILD")
make -s -j"$(nproc)" BUILD="$relative" all fuzzers "$relative/tools/bench/make_run" || exit 1
[ $# -gt 0 ] || set -- tests/fuzz/*_fuzz.c
printf '%s\n' "$@" | nl | xargs -n 2 -P "$(nproc)" tests/long/fuzz_test.sh --one
