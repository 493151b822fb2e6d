# shellcheck shell=sh
# What the tests of `lockstep run` share, beyond lib.sh.

# A tolerance so wide that a run locks even on a noisy machine, for tests that are not about timing.
# shellcheck disable=SC2034 # used by the scripts that source this
QUICK='-i 100ms --tolerance 20ms --stay-awake never'

# It asks the kernel, so that a hook which lockstep fails to attach is a failure, and no skip.
needs_fsnotify() {
	grep -qaF btf_trace_fsnotify /sys/kernel/btf/vmlinux ||
		skip "this kernel has no fsnotify tracepoint; vm_test.sh tries it in a guest"
}

# insisting NAME COMMAND: writes NAME.ini, for a collector that is not to be made passive.
insisting() {
	printf '[collector %s]\ncommand = %s\npassive = no\n' "$1" "$2" >"$1.ini"
}

# judge RUN [SKEW OPTION...]: the measured part by the collectors' own clocks, as JSON in RUN.witness.
judge() {
	run=$1
	shift
	# shellcheck disable=SC2046 # three numbers
	skew "$@" $(grid "$run") "$run"/raw/*.log >"$run.witness"
}

grid() {
	jq -r '"\(.period_ns) \(.first_measured_barrier) \(.measured_barriers)"' "$1/run.json"
}

# was_held RUN COUNT: every collector was held at so many barriers. After a late sample it gets no
# hold until it has caught up, by the period less its cycle at each barrier.
was_held() {
	json "$1/run.json" ".period_ns as \$period | all(.collectors[]; .holds > 0 and
		.holds + (.error_ns.max / (\$period - .cycle_ns) | floor) >= $2)"
}

# start_run RUN ARGUMENT...: starts a run, sets $PID, and returns once it is measuring.
start_run() {
	run=$1
	shift
	background env --default-signal=INT,QUIT,HUP,TERM,TSTP lockstep run -o "$run" "$@" 2>"$run.err"
	within 30 grep -q 'locked after' "$run.err"
}

# ends_with STATUS: waits for the process $PID.
ends_with() {
	got=0
	wait "$PID" || got=$?
	same "$got" "$1"
}

# The processes that a run launched, and their descendants.
launched_by() {
	grep -lsF "LOCKSTEP_RUN=$PWD/$1" /proc/[0-9]*/environ | cut -d/ -f3
}

# has_launched RUN PROGRAM
has_launched() {
	ps -o comm= -p "$(launched_by "$1" | paste -sd,)" | grep -qx "$2"
}

guardian_of() {
	jq '.guardian[0]' "$1/held.json"
}

is_gone() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

state_of() {
	awk '/^State/ { print $2 }' "/proc/$1/status"
}

# cgroups_of PID: those that the run with this pid has made.
cgroups_of() {
	find /sys/fs/cgroup -type d -name "lockstep-$1-*" 2>/dev/null || true
}

# A guardian, a poll that has not started and a waiting workload are forks of lockstep, with its
# command line and the test's environment.
forks_of() {
	grep -lsx 'lstep-[a-z]*\|lockstep' /proc/[0-9]*/comm | cut -d/ -f3 | while read -r fork; do
		! grep -qszxF "TEST_WORK=$WORK" "/proc/$fork/environ" ||
			! grep -qszxF -- "$1" "/proc/$fork/cmdline" || echo "$fork"
	done
}

# nothing_left RUN PID
nothing_left() {
	[ -z "$(launched_by "$1")$(forks_of "$1")$(cgroups_of "$2")" ]
}

# babeltrace2 must read the trace without a warning. Leaves its text in RUN.text.
reads_cleanly() {
	babeltrace2 "$1/trace" >"$1.text" 2>"$1.complaints" || fail "babeltrace2: $(cat "$1.complaints")"
	[ ! -s "$1.complaints" ] || fail "babeltrace2: $(cat "$1.complaints")"
	has ' end: ' "$1.text"
}

# A copy of the programs that any user can run, wherever the checkout is.
share_programs() {
	mkdir bin
	cp "$BUILD/lockstep" "$BUILD/tests/helpers/ticker" bin/
	PATH=$PWD/bin:$PATH
	chmod 777 .
}

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

# kill_at_random HOLD COUNT: SIGKILLs that many runs, from their start-up to their measured part.
kill_at_random() {
	delays=$(awk -v count="$2" 'BEGIN { srand(7); while (count--) printf "%.3f\n", rand() * 1.3 }')
	slowest=0
	for delay in $delays; do
		rm -rf r
		lockstep run -o r -i 50ms --hold "$1" --stay-awake never 'ticker 20' 'ticker -k select 30' \
			'ticker 10 | cat' 'poll:date' 2>r.err &
		PID=$!
		sleep "$delay"
		kill -KILL $PID
		began=$(date +%s%N)
		wait $PID || true
		within 2 nothing_left r $PID
		took=$((($(date +%s%N) - began) / 1000000))
		[ $took -lt $slowest ] || slowest=$took
		[ -d r/trace ] || continue
		exits 0 lockstep recover r
		reads_cleanly r
		json r/run.json '.ending == "recovered"'
	done
	measured "$2 SIGKILLs under $1: all was gone within $slowest ms"
}

# mixed_company OPTION...: Perl's select loop, a Python deadline loop, an unflushed program and a pipeline.
mixed_company() {
	cat >loop.pl <<-'EOF'
		use Time::HiRes 'time';
		while (1) { printf "t=%.0f\n", time * 1e9; select undef, undef, undef, 0.24 }
	EOF
	cat >loop.py <<-'EOF'
		import time
		deadline = time.monotonic()
		while True:
		    print(f"t={time.time_ns()}")
		    deadline += 0.25
		    time.sleep(max(deadline - time.monotonic(), 0))
	EOF
	exits 0 lockstep run -o r -i 250ms "$@" 'perl loop.pl' \
		'/usr/bin/python3 loop.py' 'ticker -b 240' "pipeline=ticker -b 240 | grep t= | awk '{ print \$1 }'"
	judge r
	measured "$*: $(jq -c .skew r.witness)"
}
