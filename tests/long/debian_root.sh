# shellcheck shell=sh
# A fresh Debian in the directory root, with a clone of the last commit that belongs to the user reader.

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

# make_root SUITE
make_root() {
	suite=$1
	debootstrap --variant=minbase --include=sudo,ca-certificates "$suite" root \
		"$("$ROOT/tools/debian-mirror")"
	[ "$suite" = sid ] || echo "deb $("$ROOT/tools/debian-mirror" "$suite-security") $suite-security main" \
		>>root/etc/apt/sources.list
	apt-config dump | grep -E '^Acquire::(https?|Check-)' >root/etc/apt/apt.conf.d/mirror || true
	cp /etc/hosts root/etc/
	cp -rL /usr/local/share/ca-certificates root/usr/local/share/
	# A package must start no service from here.
	printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin root/usr/sbin/policy-rc.d
	echo 'reader ALL=(ALL:ALL) NOPASSWD: ALL' >root/etc/sudoers.d/reader
	in_root 'update-ca-certificates; useradd -m reader'
	git -c safe.directory='*' clone -q "file://$ROOT" root/home/reader/lockstep
	in_root 'chown -R reader: /home/reader'
}

as_reader() {
	in_root "runuser -l reader -c 'cd lockstep && $1'"
}
