#!/bin/sh
# Installs from a clone of the last commit, removes the clone, and uses what was installed.
# shellcheck disable=SC2317 # run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
PCP_PROGRAMS=$("$ROOT/tools/unpack-pcp") || exit 1
# Nothing may be found in the checkout's build, or built there.
PATH=/usr/sbin:/usr/bin:/sbin:/bin
unset BUILD MAKEFLAGS

clone() {
	git -c safe.directory='*' clone -q "file://$ROOT" "$1"
}

does_its_job() {
	lockstep run -o run --tolerance 20ms vmstat iostat -- sleep 4
	json run/run.json '.locked and .complete_barriers >= 3 and .observe == "ebpf"'
	lockstep table run --columns vmstat.cs >table.csv
	holds "$(grep -Ec ',[0-9.]+$' table.csv) >= 3"
	lockstep report run -o report.html
	report_data report.html >data
	has 'vmstat\.cs' data
	lacks '<script[^>]* src=' report.html
	lockstep export run --format perfetto -o trace.json
	json trace.json 'any(.traceEvents[]; .ph == "C")'
	lockstep export run --format pcp -o archive
	"$PCP_PROGRAMS/pminfo" -a archive >metrics
	has '^lockstep.vmstat.cs$' metrics
	man lockstep-run >page
	has '--interval' page
}

test_make_install_from_a_clone() {
	clone checkout
	make -s -C checkout -j"$(nproc)" install PREFIX="$PWD/prefix"
	rm -rf checkout
	PATH=$PWD/prefix/bin:$PATH
	same "$(command -v lockstep)" "$PWD/prefix/bin/lockstep"
	does_its_job
}

# dpkg installs it for real, over a layer that vanishes with the mount namespace.
test_the_deb_from_a_clone() {
	[ "$(id -u)" -eq 0 ] || skip "dpkg needs root"
	clone checkout
	make -s -C checkout -j"$(nproc)" deb
	mv checkout/build/lockstep_*.deb .
	rm -rf checkout
	lintian --fail-on error,warning lockstep_*.deb >out 2>err || fail "$(cat out err)"
	lacks . out
	PACKAGE=$(realpath lockstep_*.deb) unshare --mount "$SCRIPT" use_the_deb >out 2>&1 ||
		fail "$(cat out)"
}

use_the_deb() {
	mkdir layers
	mount -t tmpfs layers layers
	at_exit "umount -l $PWD/layers"
	for directory in /usr /etc /var; do
		mkdir "layers$directory" "layers$directory.work"
		mount -t overlay overlay "$directory" \
			-o "lowerdir=$directory,upperdir=$PWD/layers$directory,workdir=$PWD/layers$directory.work"
	done
	# The package's scripts must not reach this machine's systemd.
	mount -t tmpfs run /run
	# A container's dpkg may be told to leave out manual pages.
	dpkg --path-include='*' -i "$PACKAGE"
	same "$(dpkg --verify lockstep)" ""
	same "$(command -v lockstep)" /usr/bin/lockstep
	does_its_job
	systemd-analyze verify lockstep-recorder.service
	dpkg --purge lockstep
	same "$(find /usr/bin /usr/share/man /usr/share/doc /etc -name 'lockstep*')" ""
}

run_tests "$@"
