#!/bin/sh
# lockstep trials: parameters and services.
# shellcheck disable=SC2016,SC2086 # scripts for the cases; $FAST is a list of options
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

FAST='--interval=40ms --tolerance=20ms --stay-awake=never --observe=inotify procfs'

trials() {
	lockstep trials $FAST "$@"
}

test_a_sweep_ranks_every_combination_by_all_its_goals() {
	printf '[preset bench]\nresult = ^tps (?<tps>\\d+) lat (?<lat>\\d+)\ngauge = lat:ms\n[run]\ncapture = bench\n' >c.ini
	set -- -o x -c c.ini --tasks never --repeat 3 --goal max:workload.tps --goal workload.lat --param n=1,2 \
		--prepare 'echo {n} "{name}" >>prepared' --case 'a=echo tps {n}00 lat $((90 / (3 - {n})))'
	exits 0 trials "$@" --param 'name==x\,y|*,../$(touch z)'
	same "$(sort -u prepared | paste -sd ' ')" '1 ../$(touch z) 1 =x,y|* 2 ../$(touch z) 2 =x,y|*'
	[ ! -e z ]
	has '^\| rank \| case \| n \| name \| workload.tps \| workload.lat \| its rank \|' out
	has '^\| 1 \| a\+n=2\+name=.* \| 2 \| =x,y\\\|\\\* \| 200 \| 90 ms \| 3 \|' out
	exits 0 lockstep compare x --goal max:workload.tps --goal workload.lat --json
	json out '(.cases | map([.params.n, .rank, .goals[1].rank])) == [["2", 1, 3], ["2", 1, 3], ["1", 3, 1], ["1", 3, 1]]'
	for form in --trials --results --long ''; do
		exits 0 lockstep table x $form
		has '^case,trial,n,param.name,' out
		has "^[^,]*,3,2,\"'=x,y\\|\\*\"," out
	done
	lockstep table x/a+n=1+name=_x_y__/2 x/a+n=2+name=_x_y__/2 --trials --json >out
	json out '.["param.name"] == "=x,y|*" and .["workload.tps"] == 100 * (.n | tonumber)'
	exits 125 trials "$@" --param 'name==x;y|*,../$(touch z)'
	has 'holds other trials' err
}

test_a_password_that_is_swept_is_not_stored() {
	set -- -o x --repeat 1 --case a=true --cleanup 'true --password={p}'
	exits 0 trials "$@" --param p=hunter2,hunter3
	same "$({ find x && grep -rah '' x out err; } | grep -c hunter)" 0
	exits 125 trials "$@" --param p=hunter3,hunter2
	has 'masks as XXXXXX has changed' err
}

test_bad_parameters_make_nothing() {
	for bad in 'n:write NAME=' '1n=2:write NAME=' 'n=1,,2:is empty' 'n=1,1:given twice' 'm=1:no command has \{m\}' \
		"n=$(seq -s , 257):over 256 cases" 'n=a b:needs quotes'; do
		exits 125 trials -o x --case 'a=echo $(echo {n})' --param "${bad%:*}"
		has "${bad#*:}" err
	done
	[ ! -e x ]
}

# It leaves its parent, as a daemon does, and takes a while to get ready.
write_daemon() {
	echo 'trap "echo end >>order; rm up; exit" TERM; echo $$ >pid; sleep 0.1; echo start >>order; : >up
		while :; do sleep 60 & wait; done' >daemon
	at_exit 'kill $(cat pid)'
}

test_a_service_runs_around_each_trial() {
	write_daemon
	exits 0 trials -o x --repeat 1 --warmup 1 --prepare 'echo prepare >>order' --service 'setsid -f sh daemon' \
		--ready 'test -e up' --cleanup 'echo cleanup$LOCKSTEP_TRIAL >>order' --case 'a=echo trial >>order'
	same "$(xargs <order)" 'prepare start trial end cleanup0 prepare start trial end cleanup1'
	lacks 'left .* running' err
	is_gone "$(cat pid)"
}

test_a_service_is_ended_whatever_ends_the_trials() {
	write_daemon
	for cut in INT:130:'test -e up' KILL:137:'test -e up' TERM:143:false; do
		rm -rf x order
		background setsid env --default-signal=INT,TERM lockstep trials $FAST -o x --service 'sh daemon' \
			--ready "${cut##*:}" --cleanup 'echo cleanup >>order' --case 'a=sleep 100' 2>log
		within 20 test -e up
		[ "${cut##*:}" = false ] || within 20 test -e x/a/1/run.json
		kill -"${cut%%:*}" "-$PID"
		cut=${cut#*:}
		ends_with "${cut%%:*}"
		within 10 grep -q cleanup order
		same "$(xargs <order)" 'start end cleanup'
		is_gone "$(cat pid)"
	done
}

test_a_service_that_fails_stops_the_trials_and_says_why() {
	set -- --repeat 2 --cleanup 'touch cleaned'
	exits 125 trials -o x "$@" --case a=true --service 'echo $$ >pid; exec sleep 100' --ready 'echo refused; exit 7' --ready-timeout 1s
	has 'service of a was not ready within the --ready-timeout of 1s; --ready (failed with status 7, and said: refused|was still)' err
	is_gone "$(cat pid)"
	rm cleaned
	exits 125 trials -o x "$@" --case a=true --service 'exit 3' --ready 'sleep 100'
	has 'service of a ended with status 3 before it was ready' err
	exits 125 trials -o x "$@" --case a=true --service true --ready false
	has 'ended before it was ready, and left no process' err
	same "$(echo x/*)" x/trials.json
	rm pid
	exits 125 trials -o x "$@" --case 'a=kill -KILL $(cat pid)' --service 'echo $$ >pid; exec sleep 100' --ready 'test -s pid'
	has 'ended with status 137 before its trial did' err
	same "$(ls -A x/a)" .1-cut-1
	exits 125 trials -o y --repeat 2 --case a=true --cleanup 'exit 9'
	has 'cleanup failed with status 9' err
	same "$(ls -A y/a)" 1
}

run_tests "$@"
