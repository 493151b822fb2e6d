#!/bin/sh
# The source against RHEL 8's headers, and against the newest compiler, libraries and PCP.
# shellcheck disable=SC2317 # run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
. "$ROOT/tests/long/debian_root.sh"

# The other libraries are this machine's. Only their headers are copied, so that its newer kernel headers are not found.
test_it_builds_against_glibc_2_28() {
	command -v micromamba >/dev/null || skip "the sysroot is conda-forge's, and needs micromamba"
	micromamba create -q -y -p "$PWD/conda" -c conda-forge "sysroot_linux-$(uname -m | sed s/x86_//)=2.28"
	old=$(echo "$PWD"/conda/*/sysroot)
	own=$(cc -print-multiarch)
	mkdir include lib
	for each in bpf openssl curl jansson* z*.h libdeflate.h uthash.h seccomp* pcre2.h *curses* unctrl.h \
		elfutils libelf.h gelf.h dwarf.h libiberty; do
		find /usr/include "/usr/include/$own" -maxdepth 1 -name "$each" -exec cp -rt include {} +
	done
	cp "/usr/lib/$own/libiberty.a" lib/
	for each in bpf elf dw z deflate jansson seccomp ssl crypto pcre2-8 ncursesw tinfo; do
		cp -L "/usr/lib/$own/lib$each.so" lib/
	done
	exits 0 make -s -C "$ROOT" -j"$(nproc)" BUILD="$PWD/build" PCP=no CPPFLAGS="--sysroot=$old -isystem $PWD/include" \
		LDFLAGS="--sysroot=$old -B$old/usr/lib64 -L$old/usr/lib64 -L$PWD/lib -Wl,--allow-shlib-undefined"
	objdump -T build/lockstep | grep -o 'GLIBC_[0-9.]*' | sort -uV | tail -n 1 >newest
	measured "the newest symbol that it needs is of $(cat newest)"
	has '^GLIBC_2\.([0-9]|1[0-9]|2[0-8])$' newest
	exits 0 build/lockstep run -o r -i 100ms --tolerance 20ms -- sleep 0.5
	json r/run.json '.complete_barriers >= 4'
}

test_pcp_7_in_debian_unstable() {
	[ "$(id -u)" -eq 0 ] || skip "debootstrap needs root"
	make_root sid
	in_root "cd /home/reader/lockstep; tools/setup
		apt-get install -qq --no-install-recommends \$(sed 's/#.*//' tools/packages/test-pcp.txt) jq libcmocka-dev linux-perf iproute2
		pkg-config --atleast-version=7 libpcp
		make -s -j$(nproc) all pcp-agent helpers build/tools/bench/make_run
		tests/e2e/pcp_test.sh
		echo \"PCP \$(pkg-config --modversion libpcp), gcc \$(cc -dumpfullversion)\"" >log 2>&1 || fail "$(tail -n 60 log)"
	lacks SKIP log
	measured "$(grep -c '^ok' log) tests of the archive and the agent pass with $(tail -n 1 log)"
}

run_tests "$@"
