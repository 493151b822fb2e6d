#!/bin/sh
# lockstep trials.
# shellcheck disable=SC2016 # scripts for the cases
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"
# shellcheck source=tests/e2e/trials.sh
. "$ROOT/tests/e2e/trials.sh"

test_rounds_are_shuffled_by_the_seed_and_can_be_added() {
	set -- procfs --case "a=$NOTE" --case "b=$NOTE" --case "c=$NOTE" --prepare 'echo $LOCKSTEP_CASE$LOCKSTEP_TRIAL >>prepared'
	exits 0 trials -o 'x y%%' --seed 8 --repeat 2 --warmup 1 "$@"
	same "$(cd 'x y%' && echo */*)" 'a/1 a/2 b/1 b/2 c/1 c/2'
	json 'x y%/c/2/run.json' '.ending == "complete" and .workload.status == 0'
	same "$(tr -d 'abc\n' <order)" 000111222
	cmp order prepared
	has '^lockstep: trial 1 of 6: ./1 took 0\.[0-9]+ s; about [0-9]+ s left$' err
	has "next: lockstep report 'x y%'" err
	has '^\*\*The cases by wall_s' out
	lacks 'locked|barriers' err
	exits 0 trials -o 'x y%%' --repeat 3 "$@"
	has 'seed 8; 6 done already' err
	grep -v 0 order >in_parts
	rm order
	exits 0 trials -o whole --seed 8 --repeat 3 "$@"
	cmp in_parts order
	holds "$(tr -d '0-9\n' <order | fold -w 3 | sort -u | wc -l) > 1"
	exits 0 trials -o whole --repeat 3 --warmup 1 "$@"
	has 'nothing new was measured: whole already has all 9 trials' err
	cmp in_parts order
}

test_a_failed_trial_stays_and_a_failed_prepare_stops() {
	set -- -o x --repeat 2 procfs --case good=true --case 'bad=exit $((LOCKSTEP_TRIAL - 1))' --prepare 'test -e ready'
	exits 125 trials "$@"
	has 'prepare failed with status 1, so (good|bad)/1 was not run' err
	touch ready
	exits 1 trials "$@"
	has 'bad/2 failed with status 1' err
	json x/bad/2/run.json '.workload_status == 1'
	exits 1 trials "$@"
	has '1 of the trials failed.*: bad/2;' err
	lacks 'trial [0-9]' err
}

test_all_cases_get_a_shell_or_none_does() {
	for other in 'true x:true' 'exit 0:/bin/sh -c true'; do
		rm -rf x
		exits 0 trials -o x --repeat 1 procfs --case a=true --case "b=${other%:*}"
		lockstep summary x/a/1 --json >out
		json out ".workload.command == \"${other#*:}\""
	done
}

# scored ARGUMENT...: trials of a benchmark that prints "score 100".
scored() {
	printf '[preset bench]\nresult = ^score (?<score>\\d+)\n' >bench.ini
	trials procfs --presets bench.ini --capture bench --goal max:workload.score "$@"
}

test_auto_stops_at_the_first_look_that_decides_and_compare_agrees() {
	# The noise of the first five rounds hides the loss.
	set -- --case old='echo score 1000' --case new='echo score $((LOCKSTEP_TRIAL % 2 ? 880 : 920))'
	exits 3 scored "$@" --fail-above 3%
	has 'ended after 7 rounds: every goal is decided' err
	made=$(echo lockstep-2*)
	grep -v '^score' out >told
	exits 3 lockstep compare "$made" --goal max:workload.score --fail-above 3%
	cmp told out
	has '^\*\*new is worse than old' out
	has ' 99.3% interval' out
	exits 0 scored "$@" -o "$made"
	has 'nothing new was measured' err
	exits 0 scored "$@" -o "$made" --repeat 8
	exits 0 lockstep compare "$made" --goal max:workload.score --json
	json out '.goal | (.other_values | length) == 8 and (.level - 0.964 | fabs) < 1e-9'
	echo damaged >"$made/trials.json"
	exits 0 lockstep compare "$made/old" "$made/new"
	has 'no interval allows for an early stop' err
}

test_auto_ends_with_the_budget_and_a_fixed_experiment_keeps_its_count() {
	set -- --case old='echo score 1000' --case new='echo score $((LOCKSTEP_TRIAL % 2 ? 800 : 1200))'
	exits 4 scored -o x "$@" --budget 1ms --fail-above 3%
	has 'ended after 5 rounds: the budget is spent' err
	has ' 95% interval' out
	exits 0 scored -o x "$@"
	has 'nothing new was measured' err
	jq 'del(.design, .params)' x/trials.json >plan
	mv plan x/trials.json
	rm -r x/new/5
	exits 0 scored -o x "$@"
	has '^lockstep: trial 10 of 10: new/5' err
	same "$(echo x/old/*)" 'x/old/1 x/old/2 x/old/3 x/old/4 x/old/5'
}

test_a_misspelt_goal_stops_after_one_round() {
	exits 125 trials -o x procfs --case a=true --case b=true --goal wal_s
	has 'did you mean wall_s' err
	same "$(echo x/*/*)" 'x/a/1 x/b/1'
}

test_a_terminal_gets_a_bar_that_the_output_does_not_overwrite() {
	exits 0 env TERM=xterm script -qec "stty cols 70; lockstep trials $FAST -o x --repeat 3 procfs --case 'a=echo said'" /dev/null
	lacks took out
	tr '\r' '\n' <out | grep -E '^\[#+-+\] trial 3 of 3: a/3' >bar
	has '^.{70}said$' bar
}

# counts_lines DIR: of its standard input, in a warm-up, a trial, and before each.
counts_lines() {
	rm -f seen
	trials -o "$1" --repeat 1 --warmup 1 procfs --prepare 'wc -l >>seen' --case 'a=wc -l >>seen' 2>err
	xargs <seen
}

test_every_trial_gets_the_same_input() {
	seq 50000 >in
	same "$({ read -r _ && counts_lines file && wc -l; } <in | xargs)" '49999 49999 49999 49999 49999'
	same "$(seq 50000 | counts_lines pipe)" '50000 50000 50000 50000'
	# The writer has ended, as that of a loop's list has.
	same "$(seq 3 | { sleep 0.2 && counts_lines loop && wc -l; } | xargs)" '3 3 3 3 3'
	exits 0 script -qec "lockstep trials $FAST -o terminal --repeat 1 procfs --prepare 'test -t 0' --case 'a=! test -t 0'" /dev/null
}

test_input_that_stays_open_holds_nothing_up_and_late_input_is_not_lost_quietly() {
	mkfifo open
	exec 3<>open
	exits 125 timeout 60 lockstep trials -o x -i 40ms --repeat 3 procfs \
		--case 'a=cat; [ $LOCKSTEP_TRIAL = 1 ] || echo late >open' <open
	has 'standard input has not ended, so each trial gets the 0 bytes' err
	has 'more standard input has come than a/2 was given' err
	same "$(echo x/a/*)" x/a/1
}

test_a_failure_in_a_pipeline_and_a_trial_that_is_cut_short_have_failed() {
	exits 1 trials -o x --repeat 1 procfs --user nobody --case 'bad=/missing | cat' --case 'good=yes | head -n 1 && echo on'
	has 'bad/1 failed with status 127' err
	same "$(head -n 2 out | xargs)" 'y on'
	same "$(lockstep table x --trials --json | jq .status | xargs)" '127 0'
	exits 1 trials -o y --repeat 1 procfs -d 1s --case 'a=trap "exit 0" TERM; sleep 100 & wait'
	has 'a/1 failed: it had not finished when -d or -n ran out' err
}

test_what_a_trial_leaves_is_ended_and_what_prepare_started_is_not() {
	at_exit 'kill $(cat server)'
	echo 'trap "$1" TERM; echo $$ >$2; for i in $(seq 1200); do sleep 0.05; done' >daemon
	exits 0 trials -o x --repeat 2 procfs --capture generic \
		--prepare '[ -e server ] || { sleep 100 & echo $! >server; }; ! kill -0 $(cat stubborn)' \
		--case 'a=[ ! -e polite ] || exit 0
			setsid -f sh daemon "touch told; exit" polite; sh daemon "" stubborn &
			until [ -s polite -a -s stubborn ]; do sleep 0.02; done'
	has 'the case a left .*sh.* running: sent SIGTERM, with SIGKILL to follow in 5 s' err
	has 'still ran after 5 s: sent SIGKILL' err
	lacks lstep err
	[ -e told ]
	is_gone "$(cat polite)"
	kill -0 "$(cat server)"
}

test_the_default_set_is_set_up_once_and_each_trial_starts_afresh() {
	note='echo $(grep -hs ^prog_id /proc/$PPID/fdinfo/*) $(pgrep -P $PPID lstep-) >>set-up'
	background ticker 2 >/dev/null
	exits 0 lockstep trials -o x --repeat 3 --tasks always --profile \
		--case "big=$note; dd if=/dev/zero of=/dev/null bs=64M count=2" --case "small=$note; sleep 0.02"
	has '^prog_id' set-up
	same "$(sort set-up | uniq -c | awk '{ print $1 }')" 6
	same "$(jq -r .id x/*/*/run.json | sort -u | wc -l)" 6
	for run in x/*/*; do
		reads_cleanly "$run"
		same "$(cd "$run" && echo *)" 'raw run.json trace'
		lockstep table "$run" --processes --json | jq -s 'map(select(.owner == "workload") | .name)' >names
		exits 0 lockstep table "$run" --processes
		has ',other,ticker,' out
		lockstep table "$run" --json | jq -s 'map(.["cgroup.memory.peak"]) | max' >peak
		exits 0 lockstep summary "$run" --json
		json out '(.path | map(select(.state != "other") | .s) | add) > 0.8 * .workload.wall_s'
		case $run in
		x/big/*) json names 'sort == ["dd", "grep", "pgrep", "sh"]' && json peak '. == null or . > 64e6' &&
			json out 'any(.functions[]; .program == "dd" and (.name | endswith("_[k]")))' ;;
		*) json names 'sort == ["grep", "pgrep", "sh", "sleep"]' && json peak '(. // 0) < 32e6' &&
			json out 'all(.functions[]?; .program != "dd")' ;;
		esac
	done
	nothing_left x "$(jq .pids.lockstep x/big/1/run.json)"
}

# A tool that prints by how many bytes the file `work` has grown, and notes its pid in `started`.
write_counter() {
	: >work
	cat >counter <<-'END'
		#!/usr/bin/python3 -S
		import os, time
		print(os.getpid(), file=open("started", "a"), flush=True)
		counted = os.stat("work").st_size
		while not os.path.exists("stop"):
		    size = os.stat("work").st_size
		    print(f"t={time.time_ns()} grown={size - counted}", flush=True)
		    counted = size
		    time.sleep(0.095)
		os.remove("stop")
	END
	chmod +x counter
	insisting counter ./counter
	TOOLS='-i 100ms --tolerance=20ms --stay-awake=never -c counter.ini'
}

grown_in() {
	lockstep table "$1" --json | jq -s 'map(.["counter.grown"]) | add'
}

# What b leaves behind grows the file as it is ended, which is between two trials.
# shellcheck disable=SC2086 # a list of options
test_named_tools_start_once_and_each_trial_has_its_own_rows() {
	write_counter
	echo "trap 'printf leftover >>work; exit' TERM; touch up; while :; do sleep 0.01; done" >daemon
	mark='lockstep mark --begin p$LOCKSTEP_TRIAL; sleep 0.15; lockstep mark --end p$LOCKSTEP_TRIAL'
	exits 0 lockstep trials $TOOLS -o x --repeat 4 procfs free --case "a=printf 1 >>work; $mark; printf 22 >>work" \
		--case 'b=printf 55555 >>work; rm -f up; sh daemon & until [ -e up ]; do :; done'
	# A busy machine may make a tool miss a barrier, and that starts them anew.
	measured "8 trials started the tools $(wc -l <started) times"
	holds "$(wc -l <started) <= 4"
	for run in x/*/*; do
		reads_cleanly "$run"
		json "$run/run.json" '.ending == "complete" and .barriers > 0 and .absent_barriers == 0 and .lost_events == 0'
		exits 0 lockstep table --as generic "$run/raw/counter.log"
		has grown out
		[ "$(jq '.complete_barriers == .barriers' "$run/run.json")" = true ] || continue
		case $run in x/a/*) same "$(grown_in "$run")" 3 ;; *) same "$(grown_in "$run")" 5 ;; esac
		echo "$run" >>whole
	done
	holds "$(wc -l <whole) >= 4"
	lockstep table x --json | jq -s 'map(.barrier)' >barriers
	json barriers 'length == (unique | length)'
	exits 0 lockstep summary x/a/4 --json
	json out '.phases | map(.name) == ["p4"]'
	is_gone "$(tail -n 1 started)"
}

# shellcheck disable=SC2086 # a list of options
test_tools_start_anew_if_one_ends_or_may_depend_on_the_trial() {
	write_counter
	exits 0 lockstep trials $TOOLS -o x --repeat 2 procfs \
		--case 'a=printf 1 >>work; [ $LOCKSTEP_TRIAL = 2 ] || { touch stop; while [ -e stop ]; do sleep 0.02; done; }'
	same "$(wc -l <started) $(grown_in x/a/2)" '2 1'
	exits 0 lockstep trials $TOOLS -o y --repeat 2 --prepare true --case a=true
	same "$(wc -l <started)" 4
}

test_a_preset_outlasts_prepare_and_its_rows_begin_after_that() {
	exits 0 lockstep trials -i 400ms --tolerance=20ms -o x --repeat 3 vmstat --prepare 'date +%s%N >prepared$LOCKSTEP_TRIAL' \
		--case 'a=pgrep -xP "$(pgrep -P $PPID lstep-guardian)" vmstat'
	holds "$(wc -l <out) == 3 && $(uniq out | wc -l) < 3"
	for trial in 1 2 3; do
		json "x/a/$trial/run.json" "(.first_measured_barrier - 1) * .period_ns > $(cat "prepared$trial")"
		exits 0 lockstep table --as vmstat "x/a/$trial/raw/vmstat.log"
		has vmstat.cs out
	done
}

# shellcheck disable=SC2086 # a list of options
test_tools_that_outlast_a_trial_end_with_any_interruption() {
	write_counter
	set -- $TOOLS -o x --repeat 3 procfs \
		--case 'a=[ $LOCKSTEP_TRIAL != 3 ] || [ -e waiting ] || { sleep 0.3; echo $$ >waiting; exec sleep 100; }; printf 1 >>work'
	for cut in INT:130 KILL:137 worker:125; do
		rm -rf x waiting
		background env --default-signal=INT lockstep trials "$@" 2>log
		within 30 test -s waiting
		worker=$(jq '.owner[0]' x/a/3/held.json)
		if [ $cut = worker:125 ]; then kill -KILL "$worker"; else kill -"${cut%:*}" "$PID"; fi
		ends_with "${cut#*:}"
		within 10 nothing_left x "$worker"
		is_gone "$(cat waiting)"
		[ $cut != worker:125 ] || exits 0 lockstep recover x/a/3
		reads_cleanly x/a/3
		exits 0 lockstep trials "$@"
		json x/a/3/run.json '.ending == "complete" and .workload_status == 0'
	done
}

test_each_trial_is_sent_as_a_run_of_its_own() {
	write_counter
	cat >both <<-END
		ip link set lo up
		lockstep receive -o got --listen 127.0.0.1:7000 &
		trap 'kill \$!; wait' EXIT
		lockstep trials -o x --repeat 2 --warmup 1 --send 127.0.0.1:7000 $TOOLS --case 'a=printf 1 >>work'
		lockstep trials -o y --repeat 2 --warmup 1 --send 127.0.0.1:7000 procfs --case a=true
	END
	exits 0 unshare --net sh -e both
	same "$(find got -name run.json -exec jq -c '[.id, .ending, .barriers]' {} + | sort)" \
		"$(jq -c '[.id, "complete", .barriers]' [xy]/a/[12]/run.json | sort)"
}

# What a's leftover prints as it is ended comes after a's run, and before the next.
test_a_capture_is_set_up_once_and_has_only_its_own_trial_s_output() {
	echo "trap 'echo late=1; exit' TERM; touch up; while :; do sleep 0.01; done" >daemon
	exits 0 lockstep trials -o x --repeat 2 --observe ebpf --capture generic procfs \
		--case 'a=echo a=$LOCKSTEP_TRIAL; rm -f up; sh daemon 2>&- & until [ -e up ]; do :; done' \
		--case 'b=echo b=$LOCKSTEP_TRIAL; cat /proc/$PPID/task/*/comm | grep -c hooks >>hooks; :'
	has late=1 out
	same "$(jq .pids.guardian x/*/*/run.json | uniq | wc -l) $(uniq hooks | wc -l)" '1 1'
	for run in a/1 a/2 b/1 b/2; do
		same "$(cat "x/$run/raw/workload.log")" "${run%/*}=${run#*/}"
		json "x/$run/run.json" '.collectors[-1] | .samples == 1 and (.command | contains($echo))' --arg echo "echo ${run%/*}="
	done
}

# It can't be removed while the daemon's own cgroup is in it, and that ends only after the run.
test_a_cgroup_that_outlasts_its_trial_is_not_counted_in_the_next() {
	cat >nest <<-'END'
		for group in $(find /sys/fs/cgroup -name "lockstep-$1-*" -prune); do
			mkdir "$group/below" && echo $$ >"$group/below/cgroup.procs"
		done
		dd if=/dev/zero of=/dev/null bs=64M count=1
		touch up
		exec sleep 100
	END
	exits 0 lockstep trials -o x --repeat 2 cgroup \
		--case 'a=[ -e up ] || sh nest $PPID & until [ -e up ]; do sleep 0.01; done'
	lacks 'no cgroup of its own.*exists' err
	lockstep table x --json | jq -s 'group_by(.trial) | map(map(.["cgroup.cpu.usage"]) | add)' >used
	json used '.[1] > 0 and .[1] < .[0]'
	same "$(cgroups_of "$(jq .pids.lockstep x/a/1/run.json)")" ''
}

test_each_trial_gets_its_own_environment_and_takes_marks() {
	cp "$(command -v printenv)" one
	cp one two
	exits 0 env _=/bin/lockstep lockstep trials -o x --repeat 2 procfs --case 'a=./one _ LOCKSTEP_RUN' --case 'b=./two _ LOCKSTEP_RUN'
	same "$(head -n 8 out | paste - - | sed "s|$PWD/||g; s|\./||" | sort | xargs)" 'one x/a/1 one x/a/2 two x/b/1 two x/b/2'
	exits 0 lockstep trials -o y --repeat 2 procfs --case 'a=lockstep mark --begin p$LOCKSTEP_TRIAL && lockstep mark --end p$LOCKSTEP_TRIAL'
	exits 0 lockstep summary y/a/2 --json
	json out '.phases | map(.name) == ["p2"]'
}

# On a busy machine, a trial may not stay short.
test_nothing_is_stored_during_a_short_trial() {
	size='stat -c %s $LOCKSTEP_RUN/trace/stream_0'
	exits 0 lockstep trials -o x --repeat 4 procfs --case "a=echo \$($size; sleep 0.06; $size)"
	has '^([1-9][0-9]*) \1$' out
}

test_a_setting_that_prepare_changes_is_recorded() {
	exits 0 unshare --net lockstep trials -o x --repeat 2 procfs --case a=true \
		--prepare 'echo 10$LOCKSTEP_TRIAL >/proc/sys/net/core/somaxconn'
	same "$(jq -r '.setup["sysctl.net.core.somaxconn"]' x/a/*/run.json | xargs)" '101 102'
}

test_bad_usage_makes_and_loses_nothing() {
	for bad in '../a=true:names a directory' '.a=true:names a directory' 'make -j=8:write NAME=COMMAND' \
		'a= :is empty' "a=echo 'x:not closed" 'ok=false:two cases' 'trials.json=true:keeps a file'; do
		exits 125 trials -o x procfs --case ok=true --case "${bad%:*}"
		has "${bad#*:}" err
	done
	exits 125 trials -o x procfs -- true
	has 'not after --' err
	for bad in '--repeat=0:least is 1' '--repeat=often:or auto' '--fail-above=3%:needs two cases' \
		'--margin=x:not a percentage' '--repeat=3 --budget=1s:only for --repeat auto'; do
		# shellcheck disable=SC2086 # a list of options
		exits 125 trials -o x procfs --case a=true ${bad%%:*}
		has "${bad#*:}" err
	done
	exits 0 trials -o x --dry-run --case a=true
	has '^# case a = true' out
	[ ! -e x ]
	mkdir -p x/a/1
	exits 125 trials -o x procfs --case a=true
	has 'x/a is there already' err
	same "$(echo x/* x/*/*)" 'x/a x/a/1'
}

test_under_sudo_with_a_config_and_a_capture() {
	chmod 777 .
	export SUDO_UID=65534 SUDO_GID=65534
	printf '[run]\noutput = deep/x\ncapture = rate\n[preset rate]\nmatch = ^tps (?<tps>\\d+)\ngauge = tps\n' >c.ini
	exits 0 trials -c c.ini --repeat 1 --warmup 1 --prepare 'id -u' --case 'a=id -u; echo tps 42'
	same "$(xargs <out)" '65534 65534 tps 42 65534 65534 tps 42'
	same "$(find deep ! -uid 65534)" ''
	same "$(grep -c 'no collector is named' err)" 1
	exits 0 lockstep table --columns 'workload.tps' deep/x/a/1
	has ',42(,|$)' out
}

test_without_root_what_is_not_allowed_is_said_once() {
	share_programs
	exits 0 as_nobody lockstep trials -o x -i 40ms --tolerance 20ms --repeat 2 procfs --case a=true
	same "$(grep -c 'eBPF needs root' err)" 1
}

run_tests "$@"
