#!/bin/sh
# lockstep trials, going on with an experiment.
# shellcheck disable=SC2016 # scripts for the cases
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"
# shellcheck source=tests/e2e/trials.sh
. "$ROOT/tests/e2e/trials.sh"

test_the_same_command_goes_on_after_any_interruption() {
	wait_once='[ $LOCKSTEP_TRIAL != 2 ] || [ -e waiting ] || sh -c "echo \$\$ >waiting; exec sleep 100"; :'
	for cut in INT:130 TERM:143 KILL:137; do
		for part in case prepare; do
			rm -rf x order
			set -- -o x --repeat 2 procfs --case "a=$NOTE"
			[ "$part" = prepare ] || set -- -o x --repeat 2 procfs --case "a=$wait_once; $NOTE"
			[ "$part" = case ] || set -- "$@" --prepare "$wait_once"
			start_trials "$@"
			[ "$part" = prepare ] || echo mine >x/a/2/notes
			kill -"${cut%:*}" "$PID"
			ends_with "${cut#*:}"
			exits 0 trials "$@"
			within 5 is_gone "$(cat waiting)"
			same "$(xargs <order)" 'a1 a2'
			json x/a/2/run.json '.ending == "complete" and .workload_status == 0'
			[ "$part" = prepare ] || has mine x/a/.2-cut-1/notes
		done
	done
}

test_other_trials_and_a_second_invocation_are_refused() {
	command='PGPASSWORD=hunter2 sh -c "echo \$\$ >waiting; until [ -e go ]; do sleep 0.02; done"'
	start_trials -o x --repeat 1 --seed 1 procfs --case "a=$command" --prepare 'true --password=hunter2'
	exits 125 trials -o x procfs --case "a=$command"
	has 'another lockstep is using x' err
	touch go
	ends_with 0
	same "$(grep -rl hunter2 x log)" ''
	set -- -o x --prepare 'true --password=hunter2'
	exits 125 trials "$@" procfs --case a=true
	has 'the case a was "PGPASSWORD=XXXXXX .*and is now "true"' err
	set -- "$@" --case "a=$command"
	for other in 'vmstat:the collector vmstat was absent' '--case=b=true:the case b' '--seed=2:--seed was 1' \
		'-i1s:--interval was "40ms"' '--prepare=true:--prepare was'; do
		exits 125 trials "$@" procfs "${other%%:*}"
		has "${other#*:}" err
	done
	same "$(echo x/*/*)" x/a/1
}

test_trials_do_not_resume_elsewhere_or_with_other_input_or_another_masked_word() {
	mkdir elsewhere
	echo 1 >in
	set -- -o "$PWD/x" procfs --case b=true
	exits 0 trials "$@" --repeat 1 --case 'a=env MAX_TOKEN=hunter2 true'
	exits 125 trials "$@" --case 'a=env MAX_TOKEN=hunter3 true'
	has 'masks as XXXXXX has changed' err
	set -- --case 'a=env MAX_TOKEN=hunter2 true' "$@" --repeat 2
	(cd elsewhere && exits 125 trials "$@")
	has 'the working directory was ".*", and is now ".*/elsewhere"' elsewhere/err
	exits 125 trials "$@" <in
	has 'standard input was 0, and is now 2' err
	exits 0 trials "$@"
	same "$(echo x/*/*)" 'x/a/1 x/a/2 x/b/1 x/b/2'
	exits 0 trials "$@" -o y --repeat 1
	same "$(jq .masked.hash x/trials.json y/trials.json | sort -u | wc -l)" 2
}

make_plan_old() {
	jq '{seed, cases, collectors, options} | del(.options.tasks)' "$1/trials.json" >plan
	mv plan "$1/trials.json"
}

test_trials_do_not_resume_once_a_program_or_its_input_has_changed() {
	cp /bin/true old
	echo : >script
	echo 1 >built
	set -- -o x procfs --case old=./old --case 'new=sh script >output; cp script built'
	exits 0 trials --repeat 1 "$@"
	echo mine >output
	exits 0 trials --repeat 2 "$@"
	for file in script old; do
		sleep 0.02
		cp -p "$file" copy
		mv copy "$file"
		exits 125 trials --repeat 3 "$@"
		has "$file has changed since the trials in x" err
	done
	same "$(echo x/*/*)" 'x/new/1 x/new/2 x/old/1 x/old/2'
}

test_trials_do_not_resume_once_a_library_has_changed() {
	echo 'int answer(void) { return 0; }' >answer.c
	echo 'int answer(void); int main(void) { return answer(); }' >main.c
	mkdir 'a (lib)'
	cc -shared -fPIC answer.c -o 'a (lib)/libanswer.so'
	cc main.c -L 'a (lib)' -lanswer -o asks
	cc main.c -L 'a (lib)' -lanswer -Wl,-rpath,'$ORIGIN/a (lib)' -o knows
	for command in ./knows "env 'LD_LIBRARY_PATH=a (lib)' ./asks"; do
		rm -rf x
		exits 0 trials -o x procfs --repeat 1 --case "a=$command"
		exits 0 trials -o x procfs --repeat 2 --case "a=$command"
		sleep 0.02
		cc -O2 -shared -fPIC answer.c -o 'a (lib)/libanswer.so'
		exits 125 trials -o x procfs --repeat 2 --case "a=$command"
		has 'a \(lib\)/libanswer.so has changed since the trials in x' err
	done
}

test_trials_do_not_resume_once_a_variable_or_what_the_input_says_has_changed() {
	set -- -o x procfs --prepare ': ${JOBS}' --case 'a=: $SIZE'
	export SIZE=hunter2 JOBS=1
	echo one | exits 0 trials --repeat 1 "$@"
	echo one >input
	export UNUSED=1
	exits 0 trials --repeat 2 "$@" <input
	for change in SIZE=2 JOBS=2 LD_LIBRARY_PATH=/nowhere; do
		(export "${change?}" && exits 125 trials --repeat 3 "$@" <input)
		has 'a variable that a command names has changed' err
	done
	echo two | exits 125 trials --repeat 3 "$@"
	has 'standard input has changed' err
	same "$(echo x/a/*)" 'x/a/1 x/a/2'
	lacks hunter2 x/trials.json
}

test_an_older_experiment_resumes_with_its_own_shells_unless_it_has_masked_words() {
	set -- -o x procfs --case a=true --case 'b=:; :'
	exits 0 trials "$@" --repeat 1
	lockstep summary x/a/1 --json >out
	json out '.workload.command == "/bin/sh -c true"'
	make_plan_old x
	exits 0 trials "$@" --repeat 2
	has 'an earlier release began x' err
	lockstep summary x/a/2 --json >out
	json out '.workload.command == "true"'
	set -- -o y procfs --repeat 1 --case 'a=true --password=hunter2'
	exits 0 trials "$@"
	make_plan_old y
	exits 125 trials "$@"
	has 'earlier release began them, and kept nothing' err
}

run_tests "$@"
