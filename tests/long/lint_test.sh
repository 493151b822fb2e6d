#!/bin/sh
# clang-tidy, with its static analyzer at full depth.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"

test_the_analyzer_finds_nothing_at_its_default_depth() {
	exits 0 make -s -k -C "$ROOT" -j"$(nproc)" BUILD="$(realpath --relative-base="$ROOT" "$BUILD")" \
		lint-tidy ANALYZER_NODES=225000
}

run_tests "$@"
