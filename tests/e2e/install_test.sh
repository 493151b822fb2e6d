#!/bin/sh
# make install, uninstall and static, and what they install. tests/long/install_test.sh has the rest.
# shellcheck disable=SC2317 # run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"

run_make() {
	make -s -C "$ROOT" BUILD="$(realpath --relative-to="$ROOT" "$BUILD")" "$@"
}

commands() {
	lockstep --help | sed -n '/^commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

options_of() {
	lockstep "$1" --help | sed -n '/^options:/,/^$/s/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p'
}

test_install_and_uninstall_with_prefix_and_destdir() {
	umask 077
	run_make install DESTDIR="$PWD/a stage" PREFIX=/opt/ls
	cd "a stage/opt/ls" || exit
	same "$(bin/lockstep --version)" "$(lockstep --version)"
	has '^ExecStart=/opt/ls/bin/lockstep run --config /opt/ls/etc/lockstep/recorder.ini$' \
		lib/systemd/system/lockstep-recorder.service
	ls share/man/man1/lockstep.1 share/man/man5/lockstep-config.5 \
		share/bash-completion/completions/lockstep share/doc/lockstep/docs/install.md
	same "$(find . ! -perm -o=r)" ""
	: >share/man/man1/other.1
	cd "$WORK" || exit
	run_make uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/ls
	same "$(find . -type f)" "./a stage/opt/ls/share/man/man1/other.1"
	same "$(find . -name 'lockstep*')" ""
}

test_an_edited_config_file_is_kept() {
	run_make install DESTDIR="$PWD" PREFIX=/usr
	echo '# mine' >>etc/lockstep/recorder.ini
	run_make install DESTDIR="$PWD" PREFIX=/usr
	run_make uninstall DESTDIR="$PWD" PREFIX=/usr
	has '^# mine' etc/lockstep/recorder.ini
}

test_every_command_and_option_is_in_the_manual() {
	lockstep manual -o .
	for page in *.[15]; do
		MANWIDTH=80 man --warnings=all -l "$page" >"$page.txt" 2>err
		lacks . err
	done
	holds "$(commands | wc -l) >= 10 && $(options_of run | wc -l) >= 30"
	for command in $(commands); do
		has "lockstep-$command\\(1\\)" lockstep.1.txt
		for option in $(options_of "$command"); do
			has "^ +(-., )?$option( |$)" "lockstep-$command.1.txt"
		done
	done
	has "'vmstat 1' 'iostat -x 1'" lockstep-run.1.txt
	has 'scope = tree\|leader' lockstep-config.5.txt
	sed -n '/^EXAMPLES/,/^$/s/^  *//p' lockstep-config.5.txt >example.ini
	exits 0 lockstep run -c example.ini --dry-run
	exits 2 lockstep manual nothing
	exits 1 lockstep manual -o missing
	has "can't write missing/" err
}

# completes TEXT: the line that an interactive bash has after that text and a tab.
completes() {
	printf '%s\t\001#\n' "$1" | script -qec 'bash --noprofile --rcfile rc -i' /dev/null >/dev/null
	sed -n 's/^#//p' history | tail -n 1
}

test_completion_in_bash() {
	lockstep complete >completion.bash
	shellcheck -s bash completion.bash
	printf '. ./completion.bash\nHISTFILE=history\n' >rc
	mkdir 'run one'
	: >run.ini
	same "$(completes 'lockstep recov')" 'lockstep recover '
	same "$(completes 'lockstep run vms')" 'lockstep run vmstat '
	same "$(completes 'lockstep run --hold fr')" 'lockstep run --hold freezer '
	same "$(completes 'lockstep run --hook=kp')" 'lockstep run --hook=kprobe '
	same "$(completes 'lockstep run -c run.')" 'lockstep run -c run.ini '
	same "$(completes 'lockstep run vmstat -- sha512s')" 'lockstep run vmstat -- sha512sum '
	same "$(completes 'lockstep events ru')" 'lockstep events run\ one/'
	for command in $(commands); do
		bash -c '. ./completion.bash; COMP_WORDS=(lockstep "$1" --) COMP_CWORD=2
			_lockstep lockstep -- "$1"; echo "${COMPREPLY[@]}"' - "$command" >offered
		same "$(cat offered)" "--help$(options_of "$command" | sed "s|^| |" | tr -d "\n")"
	done
}

test_the_unit_passes_systemd_analyze() {
	run_make install PREFIX="$PWD"
	MANPATH=$PWD/share/man systemd-analyze verify lib/systemd/system/lockstep-recorder.service \
		>out 2>&1 || fail "$(cat out)"
	lacks lockstep out
	exits 0 lockstep run -c etc/lockstep/recorder.ini --dry-run
}

# The root has no library at all, and its nsswitch.conf names only a module.
test_the_static_binary_needs_nothing_else() {
	[ "$(id -u)" -eq 0 ] || skip "chroot needs root"
	run_make static
	mkdir etc proc dev sys bin
	cp "$BUILD/static/lockstep" bin/
	cp "$(command -v busybox)" bin/sh
	echo 'passwd: systemd' >etc/nsswitch.conf
	echo 'guest:x:4321:4321::/:/bin/sh' >etc/passwd
	# shellcheck disable=SC2016 # the inner shell expands it
	unshare --mount sh -ec 'for each in proc dev sys; do mount --rbind /$each $each; done
		exec chroot . /bin/lockstep run -o run -i 100ms --tolerance 50ms --stay-awake never \
			--observe ebpf --user guest "a=poll:/bin/sh -c \"echo n=7\"" \
			-- /bin/sh -c "id -u; sleep 0.5"' >out
	same "$(cat out)" 4321
	bin/lockstep table run --columns a.n >table.csv
	has ',7$' table.csv
}

run_tests "$@"
