#!/bin/sh
# lockstep state, the ranges of events and table, and the index that they share.
# shellcheck disable=SC2317 # run_tests calls the tests
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"

# Long enough to get an index. vmstat.in is the row's number, and a span lasts 100 rows.
long_run() {
	"$BUILD/tools/bench/make_run" run "${1:-700}"
}

# value ARGUMENT...: of the one attribute that they ask for.
value() {
	lockstep state run --json "$@" | jq -r .value
}

ask_everything() {
	lockstep state "$1" --at 450s
	lockstep state "$1" --from 199s --to 301s marks metrics/vmstat/in
	lockstep events "$1" --from 450s --to 452s
	lockstep table "$1" --from 598s --to 603s
	lockstep table --long "$1" --from 598s --to 603s
}

test_the_state_at_a_row_s_time_is_that_row() {
	long_run 300
	lockstep table run --from 150s --to 150s --json >row
	time=$(jq -r .time row)
	for at in 150s 150.999s "$time"; do
		same "$(value --at "$at" metrics/iostat/vda/w%2Fs)" "$(jq '."iostat.vda.w/s"' row)"
	done
	same "$(value --at 150s 'metrics/iostat/vdb/%util')" "$(jq '."iostat.vdb.%util"' row)"
	same "$(value --at 149.999999s metrics/vmstat/in)" 149
	same "$(value --at 150s marks/open)" build
	same "$(value run/status)" complete
	same "$(lockstep state run --at 150s metrics | wc -l)" "$(jq 'keys | map(select(contains("."))) | length' row)"
	same "$(lockstep state run 'collectors/*/drive' /sync/period_ns | wc -l)" 5
}

test_a_range_lists_the_intervals_that_overlap_it() {
	long_run 300
	lockstep state run --from 50s --to 150s --json marks/open | jq -s . >out
	json out 'map(.value) == ["idle", "build"]'
	json out '.[0].until_ns - .[0].since_ns == 100e9 and .[0].until == .[1].since and .[1].until == null'
	same "$(lockstep state run --to 2s metrics/vmstat/in | awk '{ printf "%s ", $NF }')" '0 1 2 '
	lockstep events run --from 150s --to 150.5s >out
	same "$(head -n 1 out | cut -d ' ' -f 2,3,5)" 'mark edge=begin name="build"'
	same "$(grep -c ' mark ' out) $(grep -c ' barrier ' out)" '1 1'
}

test_the_index_changes_no_answer_and_a_read_only_run_needs_none() {
	long_run
	cp "$BUILD/lockstep" .
	mkdir bin
	cat >bin/lockstep <<-'EOF'
		#!/bin/sh
		exec setpriv --reuid nobody --regid nogroup --clear-groups ./lockstep "$@"
	EOF
	chmod +x bin/lockstep
	(PATH=$PWD/bin:$PATH && ask_everything run) >plain
	[ ! -e run/index ] || fail 'a user who may not write made an index'
	ask_everything run | cmp - plain
	same "$(cd run/index && echo *)" 'barriers columns-0 columns-1 columns-2 columns-3 events rows state'
	stat -c '%i %y' run/index/* >made
	ask_everything run | cmp - plain
	stat -c '%i %y' run/index/* | cmp - made
	same "$(babeltrace2 run/trace | wc -l)" "$(lockstep events run | wc -l)"

	# Only a reader that uses the index can get past this damage.
	touch -r run/trace/stream_0 stamp
	printf damage | dd of=run/trace/stream_0 bs=1 seek=100000 conv=notrunc 2>/dev/null
	touch -r stamp run/trace/stream_0
	exits 1 lockstep events run
	ask_everything run | cmp - plain
}

test_a_damaged_or_stale_index_is_rebuilt() {
	long_run
	ask_everything run >wanted
	for file in run/index/*; do
		size=$(wc -c <"$file")
		dd if=/dev/zero of="$file" bs=$((size - size / 8)) count=1 conv=notrunc 2>/dev/null
	done
	ask_everything run | cmp - wanted
	truncate -s -1 run/index/*
	ask_everything run | cmp - wanted
	rm run/index/state
	mkfifo run/index/state
	ask_everything run | cmp - wanted
	[ -f run/index/state ] || fail 'no new index'

	"$BUILD/tools/bench/make_run" other 700 bench 1000
	cp other/trace/* run/trace
	ask_everything other >wanted
	ask_everything run | cmp - wanted
	same "$(value --at 450s metrics/vmstat/in)" 1450
}

test_edited_rules_are_not_answered_from_the_index() {
	long_run 400
	for factor in 2 3; do
		printf 'on row\n\tset own = vmstat.in * %s\non row if vmstat.cz\n\tset a = 1\n' "$factor" >own.rules
		for _ in first again; do
			exits 0 lockstep state run --rules own.rules --at 7s own
			has "^own +$((7 * factor))\$" out
			has 'own.rules:3: no row has a column vmstat.cz' err
		done
	done
	exits 1 lockstep state run --at 7s own
}

test_the_built_in_model_is_a_rules_file_like_any_other() {
	long_run 20
	# shellcheck disable=SC2016 # the backquotes are the rules'
	lockstep state --show-rules | sed -E 's,^(\t[a-z]+ ),\1copy/,; s,`/,`/copy/,g' >copy.rules
	lockstep state run --from 0s --json >wanted
	lockstep state run --from 0s --json --rules copy.rules copy | sed 's,"copy/,",' | cmp - wanted
}

test_an_application_is_modeled_from_its_marks() {
	cat >work <<-'EOF'
		lockstep mark queued job=42
		lockstep mark --begin job worker=w1 job=42
		lockstep mark --begin "$(printf 'fe\033[2Jtch')" worker=w1
		lockstep mark "$(printf 'be\033[2Jll')"
		lockstep mark --end job worker=w1 status=3
	EOF
	lockstep run -o run -i 50ms --hold none --observe inotify --stay-awake never 'poll:echo a=1' -- sh work
	time=$(lockstep events run --json --filter 'name ~ "be*"' | jq -r .time)
	exits 0 lockstep state run --rules "$ROOT/docs/rules/jobs.rules" --at "$time" workers jobs
	has '^workers/w1/job +42$' out
	has '^workers/w1/steps +fe%1B\[2Jtch$' out
	exits 0 lockstep state run --rules "$ROOT/docs/rules/jobs.rules"
	has '^jobs/failed +1$' out
	has '^marks/last +be\\x1b\[2Jll$' out
	lacks '^workers' out
}

test_a_snapshot_has_a_state_only_from_its_checkpoint_on() {
	lockstep run -o ring -i 50ms --hold none --observe inotify --stay-awake never --ring-time 300ms \
		'poll:echo a=1' -- sh -c 'lockstep mark --begin early; sleep 1.5; lockstep snapshot ring'
	ln -s ring/snapshots/0001 run
	same "$(value --at 0s marks/open) $(value --at 0s 'metrics/*/a')" 'early 1'
	exits 1 lockstep state run --at "$(lockstep events run --json --filter 'name == "early"' | jq -r .time)"
	has 'before what the run holds' err
}

test_what_has_no_answer_is_refused() {
	long_run 20
	exits 1 lockstep state run --at 1h
	has 'after the run, which ends at .*19.0 s after its first row' err
	exits 1 lockstep state run --at 2001-01-01T00:00:00Z
	has 'before what the run holds, which begins at 2027' err
	exits 1 lockstep state run nothing
	has "no attribute matches 'nothing'" err
	exits 2 lockstep state run --at 5
	exits 2 lockstep state run --at 5s --from 1s
	exits 2 lockstep state run --from 5s --to 1s
	exits 2 lockstep state
	printf '# mine\non mark\n\tset a = nmae\n' >bad.rules
	exits 2 lockstep state run --rules bad.rules
	has "bad.rules:3: there is no field 'nmae'; did you mean name" err
	exits 2 lockstep state run --rules /dev/zero
	exits 1 lockstep state nowhere
	"$BUILD/tools/bench/make_run" empty 0
	exits 1 lockstep state empty --at 0s
	has 'no row to count a duration from' err
}

run_tests "$@"
