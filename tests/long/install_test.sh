#!/bin/sh
# Installs from a clone of the last commit, removes the clone, and uses what was installed.
# shellcheck disable=SC2317,SC2016 # run_tests calls the functions; scripts for inner shells
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
PCP_PROGRAMS=$("$ROOT/tools/unpack-pcp") || exit 1
# Nothing may be found in the checkout's build, or built there.
PATH=/usr/sbin:/usr/bin:/sbin:/bin
unset BUILD MAKEFLAGS

clone() {
	git -c safe.directory='*' clone -q "file://$ROOT" "$1"
}

# package_a_clone deb|rpm: leaves the packages here, and removes the clone.
package_a_clone() {
	clone checkout
	make -s -C checkout -j"$(nproc)" "$1"
	mv checkout/build/lockstep*."$1" .
	rm -rf checkout
}

# What every kind of installation can do.
answers() {
	lockstep run -o first -- sleep 1 2>err
	has '^  wall time +1' err
	lockstep run -o hot --profile -- sh -c 'i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done' 2>err
	has '^Hottest functions' err
	echo 'progress: 1.0 s, 5.0 tps, lat 1.0 ms stddev 0.1' >log
	lockstep table --as pgbench log >table.csv
	has ',5,' table.csv
	sed 's/^.preset pgbench/[preset mine/' "$1/share/doc/lockstep/presets/pgbench.ini" >mine.ini
	lockstep trials -o exp --repeat 3 -i 200ms --presets mine.ini --capture mine \
		--case 'slow=echo tps = 10.$LOCKSTEP_TRIAL \(without' --case 'fast=echo tps = 20.$LOCKSTEP_TRIAL \(without'
	lockstep compare exp/slow exp/fast --goal max:workload.tps >out
	has 'fast is better than slow' out
	lockstep report exp/slow exp/fast -o groups.html
	lacks '<script[^>]* src=' groups.html
}

aligns_tools() {
	lockstep run -o run --tolerance 20ms --observe ebpf vmstat iostat perf -- sleep 4
	json run/run.json '.locked and .complete_barriers >= 3 and .observe == "ebpf"'
	lockstep table run --columns vmstat.cs,perf.context-switches >table.csv
	holds "$(grep -Ec '(,[0-9.]+){2}$' table.csv) >= 3"
}

does_its_job() {
	answers "$1"
	aligns_tools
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

# agent_starts ROOT
agent_starts() {
	home=$1/var/lib/pcp/pmdas/lockstep
	PCP_BINADM_DIR=$PCP_PROGRAMS LOCKSTEP_RUN=none "$PCP_PROGRAMS/pminfo" -L -n "$home/pmns" -K clear \
		-K "add,460,$home/pmda_lockstep.so,lockstep_init" -f lockstep.agent.connected >out
	has 'value 0' out
}

test_make_install_from_a_clone() {
	clone checkout
	make -s -C checkout -j"$(nproc)" install PREFIX="$PWD/prefix"
	rm -rf checkout
	PATH=$PWD/prefix/bin:$PATH
	same "$(command -v lockstep)" "$PWD/prefix/bin/lockstep"
	does_its_job "$PWD/prefix"
}

# dpkg installs it for real, over a layer that vanishes with the mount namespace.
test_the_deb_from_a_clone() {
	[ "$(id -u)" -eq 0 ] || skip "dpkg needs root"
	package_a_clone deb
	lintian --fail-on error,warning lockstep*.deb >out 2>err || fail "$(cat out err)"
	lacks . out
	PACKAGES=$PWD unshare --mount "$SCRIPT" use_the_deb >out 2>&1 ||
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
	dpkg --path-include='*' -i "$PACKAGES"/lockstep*.deb
	same "$(dpkg --verify lockstep)" ""
	same "$(command -v lockstep)" /usr/bin/lockstep
	does_its_job /usr
	systemd-analyze verify lockstep-recorder.service
	agent_starts /
	dpkg --purge lockstep lockstep-pcp-agent
	same "$(find /usr/bin /usr/share/man /usr/share/doc /var/lib/pcp /etc -name 'lockstep*')" ""
}

# The root has the package's files and a static shell, and no library.
test_the_rpm_from_a_clone() {
	[ "$(id -u)" -eq 0 ] || skip "chroot needs root"
	package_a_clone rpm
	rpmlint --strict -c "$ROOT/tools/packaging/rpmlint.toml" lockstep*.rpm >out || fail "$(cat out)"
	same "$(rpm -qp --requires lockstep-[0-9]*.rpm | grep -Ev '^(rpmlib|config)\(' | sort -u)" /bin/sh
	mkdir -p root/bin root/proc root/sys root/dev root/var/tmp root/work
	cp "$(command -v busybox)" root/bin/
	for applet in sh sleep; do
		ln -s busybox "root/bin/$applet"
	done
	rpm --root "$PWD/root" --nodeps -i lockstep-[0-9]*.rpm
	rpm --root "$PWD/root" --nodeps -V lockstep
	same "$(find root -name '*.so*')" ''
	ls root/usr/share/man/man1/lockstep.1.gz root/usr/share/man/man1/lockstep-trials.1.gz \
		root/usr/share/bash-completion/completions/lockstep
	has '^ExecStart=/usr/bin/lockstep run --config /etc/lockstep/recorder.ini' root/usr/lib/systemd/system/lockstep-recorder.service
	(PATH=$PWD/root/usr/bin:$PATH && aligns_tools)
	top=$PWD
	lockstep() {
		unshare --mount sh -ec 'for each in proc sys dev; do mount --rbind /$each "$0/$each"; done
			exec unshare --root="$0" --wd=/work /usr/bin/lockstep "$@"' "$top/root" "$@"
	}
	(cd root/work && answers ../usr)
	rpm --root "$PWD/root" --nodeps -i lockstep-pcp-agent-*.rpm
	agent_starts "$PWD/root"
	rpm --root "$PWD/root" -e lockstep lockstep-pcp-agent
	same "$(find root/usr root/etc root/var/lib/pcp -name 'lockstep*')" ''
}

run_tests "$@"
