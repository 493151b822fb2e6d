#!/bin/sh
# Root does nothing through a plain user's link that the user could not do.
# shellcheck disable=SC2086 # $QUICK is a list of options
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

# The user owns the directory home, and can list the directory roots, but not read its file or write there.
prepare() {
	mkdir -p home roots/empty roots/.saving
	chown 65534 home
	(umask 077 && echo precious=1 >roots/file)
	export SUDO_UID=65534 SUDO_GID=65534
}

brief_run() {
	lockstep run -o "$1" -i 20ms -n 1 --hold none --observe inotify 'poll:echo a=1'
}

test_a_watch_reads_what_the_owner_of_a_link_may_read() {
	prepare
	as_nobody ln -s ../roots/file home/file
	as_nobody ln -s ../roots home/directory
	as_nobody ln -s ../public home/public
	ln -s home/file of-root
	ln roots/file home/hard
	touch public
	cat >c.ini <<-'EOF'
		[collector x]
		poll = echo precious=1 >>roots/file; echo open=1 >>public
		watch = home/file
		watch = home/directory/*
		watch = home/directory
		watch = home/hard
		watch = of-root
		watch = home/public
	EOF
	exits 0 lockstep run -o r $QUICK -n 3 -c c.ini
	has 'not watching .*a link of user 65534' err
	has open=1 r/raw/x.log
	lacks precious r/raw/x.log
}

test_roots_own_link_is_followed() {
	prepare
	ln -s roots/file own
	printf '[collector x]\npoll = echo precious=1 >>own\nwatch = own\n' >c.ini
	exits 0 lockstep run -o r $QUICK -n 1 -c c.ini
	has precious r/raw/x.log
}

test_a_process_cant_name_a_file_that_it_only_holds() {
	prepare
	background as_nobody /usr/bin/python3 -c 'import os, time
os.dup2(os.open("roots/file", os.O_PATH), 1); open("home/pid", "w").write(str(os.getpid())); time.sleep(60)'
	within 5 test -s home/pid
	at_exit "kill $(cat home/pid)"
	printf '[collector x]\npid = %s\n' "$(cat home/pid)" >c.ini
	exits 125 lockstep run -o r $QUICK -n 1 -c c.ini
	has 'not open for writing' err
}

test_recover_changes_nothing_through_a_link() {
	prepare
	brief_run home/r
	as_nobody ln -s ../../roots home/r/snapshots
	exits 0 lockstep recover home/r
	[ -d roots/.saving ]
	(unset SUDO_UID && brief_run roots/r)
	truncate -s -1 roots/r/trace/stream_0
	cp -r roots/r before
	as_nobody ln -s ../roots/r home/whole
	exits 1 lockstep recover home/whole
	as_nobody mkdir home/part
	as_nobody ln -s ../../roots/r/trace home/part/trace
	exits 1 lockstep recover home/part
	diff -r before roots/r
	chmod 600 roots/r/trace/stream_0
	exits 1 lockstep events home/part
	has 'Permission denied' err
}

test_output_goes_through_a_link_only_where_its_owner_may_write() {
	prepare
	as_nobody ln -s ../roots/empty home/planted
	exits 125 brief_run home/planted
	exits 125 brief_run home/planted/below
	same "$(ls -A roots/empty)" ''
	as_nobody mkdir home/own
	as_nobody ln -s own home/link
	exits 0 brief_run home/link/a/r
	same "$(find home/own ! -uid 65534)" ''
	as_nobody ln -s ../roots/file home/page.html
	exits 1 lockstep report home/link/a/r -o home/page.html
	same "$(cat roots/file)" precious=1
	lockstep report home/link/a/r -o /dev/stdout | grep -q '</html>'
}

run_tests "$@"
