#!/bin/sh
# The shared reading, and its safety rules.
# shellcheck disable=SC2016,SC2086,SC2317 # inner shells; $QUICK is a list of words; run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$(dirname "$0")/run.sh"

# agree RUN ROWS: two vmstats have the same numbers, and sar has their context switches.
agree() {
	json "$1/run.json" '.skew_ns.max == 0 and all(.collectors[]; .shared and .align == "read")'
	lockstep table "$1" --json | jq -s 'map(select(.["a.cs"] and .["b.cs"] and .["sar.cswch/s"]))' >rows
	json rows "length >= $2"' and all(.["a.cs"] == .["b.cs"] and .["a.in"] == .["b.in"] and .["a.cs"] > 0 and
		(.["a.cs"] / .["sar.cswch/s"] - 1 | fabs) < 0.001)'
}

test_held_tools_print_the_same_numbers() {
	background bursts 30
	lockstep run -o frozen -n 2 --tolerance 20ms --hold freezer a=vmstat b=vmstat sar 2>frozen.err &
	other=$!
	exits 0 lockstep run -o signalled -n 2 --tolerance 20ms a=vmstat b=vmstat sar
	wait $other
	has '^ +sar .* by the shared reading' err
	agree signalled 2
	agree frozen 2
}

# The guardian opens a pidfd between the fork of a tool and the news of it.
test_a_tool_keeps_its_header_when_the_guardian_is_slow() {
	exits 0 strace -f --seccomp-bpf -o calls -e trace=pidfd_open -e inject=pidfd_open:delay_enter=200ms \
		lockstep run -o r $QUICK --exact -n 3 vmstat
	has DELAYED calls
	lockstep table r --json | jq -s 'map(.["vmstat.cs"] | values)' >rows
	json rows 'length > 0'
}

test_gated_and_kicked_tools_print_the_same_numbers() {
	background bursts 30
	exits 0 lockstep run -o r $QUICK --exact -n 20 a=vmstat b=vmstat sar
	json r/run.json '[.collectors[].drive] == ["gate", "gate", "kick"]'
	agree r 18
}

# On old copies a tool counts no ticks and no context switches.
test_old_copies_give_no_value_after_ctrl_z_a_stall_or_a_restart() {
	cat >run.ini <<-EOF
		[collector vmstat]
		restart = yes
		[collector top]
		command = top -b -d 0.2 -p 1
	EOF
	start_run r -n 12 --tolerance 20ms -c run.ini
	for signal in TSTP STOP; do
		kill -$signal $PID
		sleep 2.2
		kill -CONT $PID
		sleep 1.3
	done
	kill "$(jq '.collectors[0].process[0]' r/held.json)"
	ends_with 0
	json r/run.json '.collectors[0].restarts == 1'
	awk '$1 ~ /^[0-9]/ && $12 == 0' r/raw/vmstat.log >old
	[ -s old ] || fail "vmstat never read an old copy"
	lockstep table r --json | jq -s . >rows
	json rows 'map(.["vmstat.cs"] // empty) | length >= 2 and length <= 8 and all(. > 5)'
	json rows 'map(select(.["top.id"]) | .["top.id"] + .["top.us"] + .["top.sy"] + .["top.ni"] + .["top.wa"] +
		.["top.hi"] + .["top.si"] + .["top.st"]) | length >= 2 and all(. > 99 and . < 101)'
	# The first sample after a stale one has levels, but no rates.
	json rows 'any(.["vmstat.r"] != null and .["vmstat.cs"] == null)'
	lockstep summary r --json >summed
	json summed '.trust.doubts | any(test("vmstat.s samples have no rates, since the reading before was stale")) and
		all(test("not understood") | not)'
}

# in_private_mounts PROPAGATION SCRIPT: in a namespace whose mounts are as a host's of that kind.
in_private_mounts() {
	unshare --mount sh -ec 'mount --make-r$1 /; mkdir -p old new; mount -t tmpfs old old; eval "$2"' - "$@"
}

test_only_the_tool_sees_copies_and_sigkill_leaves_no_mount() {
	cat >workload <<-'EOF'
		for file in /proc/stat /proc/uptime "/proc/$(jq '.collectors[0].process[0]' r/held.json)/root/proc/stat"; do
			stat -f -c %T "$file"
		done >types
		cat /proc/self/mountinfo >during
		kill -KILL "$(jq '.owner[0]' r/held.json)"
	EOF
	export QUICK
	in_private_mounts shared 'cat /proc/self/mountinfo >before
		lockstep run -o r $QUICK "top -b -d 0.05 -p 1" -- sh workload || true
		cat /proc/self/mountinfo >after'
	same "$(xargs <types)" 'proc proc tmpfs'
	cmp before during
	cmp before after
	within 5 nothing_left r 0
}

test_the_namespace_pins_and_hides_no_file_system() {
	cat >workload <<-'EOF'
		umount old
		mount -t tmpfs new new
		cp "/proc/$(jq '.collectors[0].process[0]' "$1/held.json")/mountinfo" "$1.mounts"
	EOF
	export QUICK
	for propagation in shared private; do
		in_private_mounts $propagation 'lockstep run -o $1 $QUICK --exact "sar -u 1" "sar -F 1" -- sh workload $1 2>$1.err'
		has ' /proc/stat .* tmpfs ' $propagation.mounts
		lacks "$PWD/old " $propagation.mounts
	done
	has "$PWD/new " shared.mounts
	json shared/run.json '[.collectors[].shared] == [true, true]'
	json private/run.json '[.collectors[].shared] == [true, false]'
	has 'would not see new mounts in /, which is private, so sar-2 takes its own reading' private.err
}

test_what_must_see_the_real_files_is_not_shared() {
	background top -b -d 0.08 -p 1 >attached.log
	mkdir bin
	printf '#!/bin/sh\nexec ticker 80\n' >bin/free
	chmod +x bin/free
	printf '[collector attached]\npid = %s\n' $PID >run.ini
	exits 0 lockstep run -o r -i 1s --tolerance 20ms -n 1 -c run.ini 'stand-in=bin/free -s 0.08' \
		'piped=free -s 0.08 | cat' "wraps=pidstat 1 -e sh -c 'stat -f -c %T /proc/stat >type; sleep 30'"
	json r/run.json 'all(.collectors[]; .samples == 1 and (.shared | not)) and
		(.collectors[] | select(.name == "stand-in").basis) == "write"'
	has '^proc$' type
}

test_a_policy_or_a_lack_of_root_is_said_and_always_refuses() {
	exits 0 lockstep run -o r $QUICK -n 2 --resync 5 'free -s 0.08'
	has 'resync leaves barriers unheld' err
	json r/run.json '.collectors[0].shared == false'
	exits 125 lockstep run --share always --resync 5 vmstat
	has "vmstat can't share a reading: --resync" err
	exits 125 lockstep run --share always --align write vmstat
	printf '[collector mine]\ncommand = ticker 80\nshare = always\n' >run.ini
	exits 125 lockstep run -c run.ini
	has 'run.ini:1: mine: .*not a preset that reads the system-wide files' err

	exits 0 lockstep check
	has '^shared reading +yes' out
	share_programs
	exits 0 as_nobody lockstep check
	has '^shared reading +no: .*needs root' out
	exits 125 as_nobody lockstep run -o s --share always vmstat
	exits 0 as_nobody lockstep run -o s $QUICK -n 2 'free -s 0.08'
	has 'needs root, so each tool takes its own reading' err
	exits 0 setpriv --bounding-set -sys_admin lockstep check
	has "^shared reading +no: .*can't make a mount namespace" out
}

run_tests "$@"
