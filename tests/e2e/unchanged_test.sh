#!/bin/sh
# The workload behaves as it does alone: what it inherits, its signals, its output and its secrets.
# shellcheck disable=SC2086,SC2016 # $QUICK is a list of options; quoted text is for other shells
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

ITSELF="/usr/bin/python3 $ROOT/tests/e2e/itself.py"

# sees_the_same PREFIX...: under each way of running it.
sees_the_same() {
	rm -rf r c x
	"$@" $ITSELF >alone
	has '^scheduling' alone
	"$@" lockstep run -o r $QUICK --cpus 0 procfs -- $ITSELF >under-run
	"$@" lockstep run -o c $QUICK procfs --capture generic -- $ITSELF >under-capture
	"$@" lockstep trials -o x $QUICK --repeat 1 procfs --prepare "$ITSELF" --case a="$ITSELF" >both
	diff alone under-run
	diff alone under-capture
	cat alone alone | diff - both
}

test_it_sees_of_itself_what_it_sees_alone() {
	cat >odd <<-'EOF'
		#!/bin/sh
		echo 777000 >/proc/$$/timerslack_ns
		echo 300 >/proc/$$/oom_score_adj
		umask 027
		exec prlimit --nofile=200:900 --memlock=65536: ionice -c 3 nice -n 4 \
			env --ignore-signal=CHLD,HUP,PIPE --block-signal=USR2,TERM "$@" 7</dev/null <&-
	EOF
	chmod +x odd
	sees_the_same env
	sees_the_same ./odd
	has '^timerslack_ns 777000' alone
	lacks '^0 ' alone
}

test_it_keeps_its_scheduling_policy() {
	for policy in '-b 0' '-i 0' '-f 1' '-R -r 2'; do
		sees_the_same chrt $policy
	done
}

test_the_default_set_leaves_sigchld_ignored() {
	env --ignore-signal=CHLD grep SigIgn /proc/self/status >alone
	env --ignore-signal=CHLD lockstep run -o r $QUICK -- grep SigIgn /proc/self/status >inside
	diff alone inside
}

# with_sudo LINE: runs it as nobody, who may use sudo in this namespace alone, and has two groups
# that /etc/group doesn't give it.
with_sudo() {
	unshare -m sh -ec 'mount -t tmpfs -o mode=755 none /etc/sudoers.d
		mount -t tmpfs none /run
		printf "Defaults !syslog\nnobody ALL=(ALL) NOPASSWD:SETENV: ALL\n" >/etc/sudoers.d/test
		exec setpriv --reuid 65534 --regid 65534 --groups 4242,4343 sh -c "$0"' "$1"
}

test_under_sudo_it_gets_its_callers_environment() {
	share_programs
	mkdir own
	printf '#!/bin/sh\nenv | grep -v "^LOCKSTEP_\\|^_=" | sort\n' >own/only-mine
	printf '#!/bin/sh\nMINE=script exec %s/bin/lockstep "$@"\n' "$PWD" >wrapper
	chmod +x own/only-mine wrapper
	set -- "export PATH=$PWD/own:/usr/bin MINE=s3cret OVER=below LD_LIBRARY_PATH=/x;" "$PWD/bin/lockstep"
	with_sudo "$1 OVER=above only-mine" >alone
	has '^MINE=s3cret' alone
	with_sudo "$1 sudo OVER=above $2 run -o r $QUICK 'e=poll:env' -- only-mine" >inside
	diff alone inside
	has '^SUDO_UID=65534' r/raw/e.log
	same "$(grep -rl s3cret r)" ''
	with_sudo "$1 sudo nice env OVER=above $2 trials -o x $QUICK --repeat 1 procfs --prepare only-mine --case a=only-mine" >inside
	cat alone alone | diff - inside
	with_sudo "$1 sudo $2 run -o s $QUICK --user root procfs -- env" >inside
	lacks 'MINE|LD_LIBRARY_PATH' inside
	with_sudo "$1 sudo ./wrapper run -o t $QUICK procfs -- env" >inside
	has '^MINE=script' inside
}

test_under_sudo_it_keeps_its_callers_groups() {
	share_programs
	with_sudo "sudo $PWD/bin/lockstep run -o r procfs -- id -G; true" >inside
	with_sudo "sudo sh -c '$PWD/bin/lockstep run -o s procfs -- id -G; true'; true" >>inside
	# With no process of the caller's left, it gets those of /etc/group, and never sudo's own.
	with_sudo "exec sudo $PWD/bin/lockstep run -o t procfs -- id -G" >>inside
	same "$(paste -sd, inside)" '65534 4242 4343,65534 4242 4343,65534'
}

test_file_capabilities_take_nothing_from_its_environment() {
	share_programs
	setcap cap_sys_nice=ep bin/lockstep
	as_nobody env LD_LIBRARY_PATH=/x TMPDIR=/tmp lockstep run -o r $QUICK procfs -- env >inside
	as_nobody env LD_LIBRARY_PATH=/x TMPDIR=/tmp LOCKSTEP_RUN="$PWD/r" env | diff - inside
}

test_it_decides_what_a_signal_means() {
	start_run hup $QUICK procfs -- nohup sh -c 'touch ignores; sleep 6; touch finished' </dev/null
	hup=$PID
	start_run term $QUICK procfs -- sh -c 'trap "sleep 6; exit 9" TERM; touch traps; while :; do sleep 0.05; done'
	within 5 test -e ignores -a -e traps
	kill -HUP "$hup"
	kill -TERM "$PID"
	ends_with 9
	json term/run.json '.ending == "interrupted" and .workload.interrupted and .barriers > 55'
	PID=$hup
	ends_with 0
	[ -e finished ]
	json hup/run.json '.ending == "complete" and (.workload.interrupted | not)'
}

terminal() {
	tmux -S socket "$@"
}

open_terminal() {
	at_exit 'terminal kill-server'
	terminal new-session -d -x 100 -y 30 "PATH=$PATH exec bash --norc"
}

test_ctrl_c_ends_a_loop_around_it() {
	open_terminal
	for command in "run -o r\$i $QUICK procfs -- sh -c \"touch began\$i; exec sleep 100\"" \
		"run -o s\$i $QUICK --after 100s procfs -- touch began\$i" \
		"trials -o x\$i $QUICK procfs --case a=\"touch began\$i; exec sleep 100\""; do
		rm -f began1 status
		echo "for i in 1 2; do lockstep $command; done" >loop
		terminal send-keys 'bash loop' Enter
		within 20 test -e began1
		sleep 0.3
		terminal send-keys C-c 'echo $? >status' Enter
		within 10 test -s status
		same "$(cat status)" 130
		[ ! -e began2 ]
	done
}

test_modes_set_through_captured_output_reach_the_terminal() {
	cat >keys.py <<-'EOF'
		import os, termios, tty
		before = termios.tcgetattr(1)
		tty.setcbreak(1)
		open('ready', 'w').close()
		key = os.read(0, 1)
		termios.tcsetattr(1, termios.TCSADRAIN, before)
		open('key', 'wb').write(key)
	EOF
	echo "stty -g >before; lockstep run -o r $QUICK procfs --capture generic -- /usr/bin/python3 keys.py; stty -g >after" >job
	open_terminal
	terminal send-keys 'sh job' Enter
	within 20 test -e ready
	terminal send-keys q
	within 10 test -s after
	same "$(cat key)" q
	diff before after
}

test_a_captured_terminal_is_like_the_real_one() {
	seq 30000 | sed '1~7s/$/\r/' >lines
	echo "$ITSELF; cat lines" >job
	TERM=dumb script -qec "stty cols 77 -echoe; sh job; echo; lockstep run -o r $QUICK procfs --capture generic -- sh job 2>&1; echo" /dev/null </dev/null >shown
	awk '/^limits/ { part++ } part && !done[part] { print >("part" part) } /^30000/ { done[part] = 1 }' shown
	has 'columns=77' part1
	cmp part1 part2
}

test_output_that_cannot_be_written_fails_the_run() {
	exits 125 sh -c "lockstep run -o r $QUICK procfs --capture generic -- sh -c 'echo a=1; sleep 0.2; echo a=2; touch finished' >/dev/full"
	has "can't write the workload's output: No space left" err
	[ -e finished ]
	{ lockstep run -o s $QUICK procfs --capture generic -- yes 2>/dev/null || echo $? >status; } | head -n 1
	same "$(cat status)" 141
}

test_the_last_lines_of_a_flood_are_kept() {
	printf '[preset bench]\nresult = ^score (?<score>\\d+)\n' >bench.ini
	background lockstep run -o r $QUICK --presets bench.ini --capture bench procfs -- sh -c \
		'touch ready; until [ -e go ]; do sleep 0.02; done; yes some words | head -n 2000000; echo score 7; touch done' >/dev/null
	within 20 test -e ready
	suspend_process "$PID"
	touch go
	within 20 test -e "done"
	# As on a busy machine, the relay takes over a second to hand on what it holds.
	run=$PID
	background strace -f -p "$(pgrep -P "$run" -x lstep-relay)" -o calls -e trace=write -e inject=write:delay_exit=5ms 2>attached
	within 10 grep -q attached attached
	kill -CONT "$run"
	wait "$run" || true
	has DELAYED calls
	same "$(tail -n 1 r/raw/workload.log)" 'score 7'
}

test_idle_states_are_left_alone() {
	limit='od -An -td4 /dev/cpu_dma_latency'
	lockstep run -o r -i 100ms --tolerance 20ms 'ticker 90' -- sh -c 'ls -l /proc/$PPID/fd' >open
	has signalfd open
	lacks cpu_dma_latency open
	json r/run.json '.stay_awake == "never"'
	same "$(lockstep run -o s $QUICK --stay-awake always procfs -- $limit | xargs)" 0
}

# A tolerance of 1 us makes every wake-up a slow one.
test_slow_wake_ups_bring_advice_where_it_can_help() {
	for driver in none intel_idle; do
		exits 0 unshare -m sh -ec "mount -t tmpfs none /sys/devices/system/cpu/cpuidle
			echo $driver >/sys/devices/system/cpu/cpuidle/current_driver
			exec lockstep run -o $driver -i 50ms --tolerance 1us --lock-timeout 1s -n 2 'ticker 40'"
		has 'no lock after' err
		cp err $driver.err
	done
	lacks stay-awake none.err
	has 'costs the lock; --stay-awake barrier' intel_idle.err
}

test_secrets_in_marks_are_not_stored() {
	exits 0 lockstep run -o r $QUICK procfs -- sh -c 'T=s3; T=${T}cret
		lockstep mark --begin "clone https://$T@git.example/a" url=https://$T@git.example/ db_password=$T pass=2 tokens=5000
		lockstep mark --end "clone https://$T@git.example/a" cmd="mysql -p$T" password=424242'
	same "$(grep -rl 's3cret\|424242' r)" ''
	lockstep events r >listed
	has 'XXXXXX@git.example.*pass.{1,3}2.*tokens.{1,3}5000' listed
}

run_tests "$@"
