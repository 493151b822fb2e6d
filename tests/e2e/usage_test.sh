#!/bin/sh
# Bad use gets one clear message and leaves nothing behind; a config file is read as people write it.
# shellcheck disable=SC2086 # $QUICK is a list of options
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

# refuses PATTERN ARGUMENT...
refuses() {
	pattern=$1
	shift
	exits 125 ${RUN_AS:-} lockstep run -o new/r "$@"
	same "$(wc -l <err)" 1
	has "$pattern" err
	[ ! -e new ] || fail 'a directory is left'
	nothing_left new/r 0
}

test_bad_collectors() {
	refuses "no preset 'vmsat'; did you mean 'vmstat'" vmsat
	refuses "no program 'no-such-tool'" 'no-such-tool 1'
	refuses 'quote that is not closed' "poll:echo 'a"
	refuses 'two collectors have this name' a=vmstat a=iostat
	refuses 'iostat exited at once with status 1; it said: Usage: iostat' 'iostat --nonsense 1' vmstat
	refuses 'date exited at once with status 0; it said: .*poll:' cmd:date
	refuses 'false exited at once with status 1' cmd:false poll:date
	refuses 'it said: \\x1b\[2J' 'printf "\033[2J"; exit 1'
	refuses 'every collector stayed silent .*buffering' --lock-timeout 500ms 'ticker -b 90 >/dev/null'
}

test_a_missing_tool_is_named_with_its_package() {
	exits 125 env PATH=/nowhere "$BUILD/lockstep" run iostat
	has 'iostat is not installed; install the package sysstat' err
	exits 125 env PATH=/nowhere "$BUILD/lockstep" run 'perf stat -I 1000'
	has 'install the package linux-perf' err
	same "$(echo *)" 'err out'
}

test_bad_options() {
	refuses "--interval: '1' has no unit; write 1s or 1ms" -i 1 vmstat
	refuses "--count: '0' is out of range" -n 0 vmstat
	refuses "no option --tolerence; did you mean --tolerance" --tolerence 1ms vmstat
	refuses "--hold: 'stop' is not one of signal\|freezer\|none" --hold stop vmstat
	refuses '--resync: .*drift:5ms' --resync drift:5 vmstat
	refuses '--cpus: CPU 1000 is not' --cpus 0,1000 vmstat
	refuses 'not on a BPF file system' --pin . vmstat
	refuses "no user 'no-such-user'" --user no-such-user vmstat -- true
	refuses 'no workload after --' vmstat --
	exits 2 lockstep recover
	exits 2 lockstep rnu
	has "did you mean 'run'" err
	exits 1 lockstep recover nowhere
}

test_no_privilege_for_the_mode_asked_for() {
	share_programs
	RUN_AS=as_nobody
	refuses 'eBPF needs root; run lockstep with sudo, or use --observe inotify' --observe ebpf vmstat
	refuses "freezer can't create a cgroup .*sudo" --hold freezer vmstat
	background sleep 100
	printf '[collector x]\npid = %s\n' "$PID" >c.ini
	refuses "can't attach to pid $PID: it is another user's" -c c.ini
}

test_a_run_is_never_overwritten() {
	mkdir -p r
	echo precious >r/run.json
	exits 125 lockstep run -o r vmstat
	has 'r already exists' err
	same "$(cat r/*)" precious
}

test_help_and_version() {
	exits 0 lockstep --version
	has '^lockstep [0-9]+\.[0-9]+' out
	exits 0 lockstep --help
	has '^  recover ' out
	exits 0 lockstep run --help
	has '^examples:' out
	has '--tolerance D .*' out
	has 'default: 1ms' out
}

test_a_config_file_as_people_save_it() {
	long=$(printf '%0300d' 0)
	printf '\357\273\277; saved on another system\r\n[ RUN ]\r\n  Interval=2s  ; slow\r\nlock_timeout : 1m\r\nHOLD = "Freezer"\r\n' >c.ini
	printf '\r\n[Collector  Loop]\r\n\tcommand = while :; do echo %s ; sleep 1 ; done\r\n[collector vmstat]\r\n' "$long" >>c.ini
	exits 0 lockstep run -c c.ini --dry-run --hold none vmstat 'cmd:/bin/true' 'x=poll:date'
	has '^interval = 2s$' out
	has '^lock-timeout = 60s$' out
	has '^hold = none$' out
	has "^command = while :; do echo $long ; sleep 1 ; done$" out
	same "$(sed -n 's/^\[collector \(.*\)\]/\1/p' out | xargs)" 'loop vmstat vmstat-2 true x'
	same "$(echo *)" 'c.ini err out'
}

# bad_config PATTERN TEXT
bad_config() {
	printf '%b' "$2" >c.ini
	refuses "$1" -c c.ini
}

test_an_error_in_a_config_file_names_its_line() {
	bad_config "c.ini:3: there is no key 'comand'; did you mean 'command'" '\n[collector a]\ncomand = x\n'
	bad_config "c.ini:2: interval: '1' has no unit" '[run]\ninterval = 1\n'
	bad_config "c.ini:2: 'every' belongs in a \[collector NAME\]" '[run]\nevery = 2\n'
	bad_config "c.ini:3: 'count' is set twice" '[run]\ncount = 1\ncount = 2\n'
	bad_config 'c.ini:1: .*before any section' 'count = 1\n'
	bad_config 'c.ini:2: a line is KEY = VALUE' '[run]\nexact\n'
	bad_config 'c.ini:1: there is no section \[colector a\]' '[colector a]\n'
	bad_config 'c.ini:1: a: give it a command' '[collector a]\n'
	bad_config 'c.ini:1: a: command, poll and pid exclude' '[collector a]\ncommand = x 1\npoll = y\n'
	bad_config 'c.ini:1: a: kick: .KILL. is not a signal' '[collector a]\npreset = iostat\nkick = KILL\n'
	bad_config 'c.ini:2: the line is longer than' "[collector a]\ncommand = echo $(printf '%09000d' 0)\n"
	bad_config 'c.ini:2: .*no-break space' '[collector ipmi]\nargs = -P\0302\0240secret\n'
	bad_config 'UTF-16' '[\0r\0u\0n\0]\0'
	bad_config 'lockstep itself runs under it' "[collector a]\npid = $$\n"
}

test_passwords_are_masked_in_all_that_is_stored_or_shown() {
	printf '#!/bin/sh\necho "Power | 5 Watts | ok"\n' >ipmitool
	chmod +x ipmitool
	PATH=$PWD:$PATH
	printf '[collector bmc]\npreset = ipmi\nargs = -H bmc -U admin -P hunter2\n' >c.ini
	exits 0 lockstep run -c c.ini --dry-run
	has '-U admin -P XXXXXX' out
	lacks hunter2 out
	exits 0 lockstep run -o r $QUICK -c c.ini 'poll:API_TOKEN=hunter2 echo a=1' -- true --password=hunter2
	has '-P XXXXXX' r/run.json
	! grep -r hunter2 r err || fail 'a password is stored'
}

# What a kernel can do is found out by trying, since its version says little where features are backported.
test_an_old_version_number_changes_nothing_and_a_missing_call_is_named() {
	exits 0 setarch --uname-2.6 lockstep run -o r -i 100ms --tolerance 50ms -n 2 --observe ebpf procfs
	json r/run.json '.kernel | startswith("2.6")'
	exits 125 strace -o /dev/null -e inject=pidfd_open:error=ENOSYS lockstep run -o s procfs -- touch ran
	has 'refuses pidfd_open' err
	[ ! -e ran ] && [ ! -e s ]
}

run_tests "$@"
