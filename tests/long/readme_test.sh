#!/bin/sh
# The README's two commands, typed by a user with sudo in a fresh Debian root.
# README_STEPS=build stops after the set-up and the build; DEBIAN_SUITE chooses the release.
# shellcheck disable=SC2317 # run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"

# in_root COMMAND: its mounts vanish with its namespace. pivot_root, because a process under a
# plain chroot can't make the namespaces that the tests use.
in_root() {
	# shellcheck disable=SC2016 # the inner shell's
	unshare --mount sh -ec '
		mount --bind root root
		for each in proc sys dev; do mount --rbind /$each root/$each; done
		cd root
		pivot_root . mnt
		umount -l /mnt
		exec env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin sh -ec "$1"' - "$1" </dev/null
}

make_root() {
	suite=${DEBIAN_SUITE:-bookworm}
	debootstrap --variant=minbase --include=sudo,ca-certificates "$suite" root \
		"$("$ROOT/tools/debian-mirror")"
	echo "deb $("$ROOT/tools/debian-mirror" "$suite-security") $suite-security main" \
		>>root/etc/apt/sources.list
	apt-config dump | grep -E '^Acquire::(https?|Check-)' >root/etc/apt/apt.conf.d/mirror || true
	cp /etc/hosts root/etc/
	# A package must start no service from here.
	printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin root/usr/sbin/policy-rc.d
	echo 'reader ALL=(ALL:ALL) NOPASSWD: ALL' >root/etc/sudoers.d/reader
	in_root 'useradd -m reader'
	git -c safe.directory='*' clone -q "file://$ROOT" root/home/reader/lockstep
	in_root 'chown -R reader: /home/reader'
}

as_reader() {
	in_root "runuser -l reader -c 'cd lockstep && $1'"
}

test_the_readme_in_a_fresh_debian() {
	[ "$(id -u)" -eq 0 ] || skip "debootstrap needs root"
	make_root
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
	measured "in a fresh root: $(tail -n 1 test.log)"
}

run_tests "$@"
