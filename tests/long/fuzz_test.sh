#!/bin/sh
# Runs each libFuzzer target, or those named, for FUZZ_SECONDS (600). The corpus and any finding
# stay under build/fuzz/, so that a later run goes on from there.
set -u
cd "$(dirname "$0")/../.." || exit 1
BUILD=$(realpath -m "${BUILD:-build}")
export BUILD
relative=$(realpath -m --relative-base=. "$BUILD")
make -s BUILD="$relative" all fuzzers "$relative/tools/bench/make_run" || exit 1
number=0 result=0

[ $# -gt 0 ] || set -- tests/fuzz/*_fuzz.c
for target; do
	name=$(basename "$target" _fuzz.c)
	corpus=$BUILD/fuzz/$name.corpus
	seeds=$PWD/tests/fuzz/$name.seeds
	log=$BUILD/fuzz/$name.log
	number=$((number + 1))
	mkdir -p "$corpus"
	if { [ ! -e "$seeds" ] || (cd "$corpus" && "$seeds"); } >"$log" 2>&1 &&
		"$BUILD/fuzz/${name}_fuzz" -max_total_time="${FUZZ_SECONDS:-600}" -timeout=10 \
			-close_fd_mask=2 -artifact_prefix="$BUILD/fuzz/$name-" "$corpus" >"$log" 2>&1; then
		echo "# measured $name: $(grep '^Done ' "$log")"
		echo "ok $number - $name"
	else
		echo "not ok $number - $name"
		tail -n 60 "$log" | sed 's/^/#   /'
		result=1
	fi
done
exit $result
