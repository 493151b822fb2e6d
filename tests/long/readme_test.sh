#!/bin/sh
# The README's two commands, typed by a user with sudo in a fresh Debian root.
# README_STEPS=build stops after the set-up and the build; DEBIAN_SUITE chooses the release.
# shellcheck disable=SC2317 # run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
. "$ROOT/tests/long/debian_root.sh"

test_the_readme_in_a_fresh_debian() {
	[ "$(id -u)" -eq 0 ] || skip "debootstrap needs root"
	make_root "${DEBIAN_SUITE:-bookworm}"
	if [ "${README_STEPS:-}" = build ]; then
		as_reader "sudo tools/setup && make -s -j$(nproc) && build/lockstep --version"
		skip "only the set-up and the build were asked for, and they passed"
	fi
	for step in demo test; do
		has "sudo tools/setup $step" root/home/reader/lockstep/README.md
		as_reader "sudo tools/setup $step" >"$step.log" 2>&1 ||
			fail "$step: $(grep -A 8 '^not ok' "$step.log" | head -n 40; tail -n 15 "$step.log")"
	done
	has '^[0-9]+ passed, 0 failed' test.log
	# The root shares this machine's kernel, and must lack nothing else.
	same "$(grep '# SKIP' test.log | grep -v 'this kernel has no fsnotify tracepoint')" ''
	measured "in a fresh root: $(tail -n 1 test.log)"
}

run_tests "$@"
