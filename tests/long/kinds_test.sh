#!/bin/sh
# Real tools of every kind of timer, under each hold.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

# every_kind RUN OPTION...: the witness leaves its times in RUN.seen.
every_kind() {
	run=$1
	shift
	exits 0 "$ROOT/tools/witness" -r "$run.seen" lockstep run -o "$run" -n 15 --tolerance 3ms "$@" \
		'sar -w 1' top dstat collectl \
		"reader=bash -c 'while :; do echo t=\${EPOCHREALTIME/./}000; read -t 1 <>never; done'"
	json "$run/run.json" '[.collectors[].timer] == ["restarting", "countdown", "absolute", "absolute", "countdown"]'
	json "$run/run.json" '.locked and .complete_barriers == 15 and all(.collectors[]; .damaged == 0)'
}

# together RUN TIMES...: those times, and the ones that the shell loop printed, fall together.
together() {
	run=$1
	shift
	# shellcheck disable=SC2046 # three numbers
	skew $(grid "$run") "$@" "$run/raw/reader.log" >"$run.witness"
	measured "$run: $(jq -c .skew "$run.witness")"
	json "$run.witness" '.complete == 15 and .skew.p50 < 3000'
}

# sar only prints what its child, sadc, has read and sent.
every_kind_under() {
	PATH=$("$ROOT/tools/unpack" dstat)/usr/bin:$PATH
	mkfifo never
	every_kind reads --hold "$1"
	together reads reads.seen/sadc.reads reads.seen/top.reads reads.seen/collectl.reads
	every_kind writes --hold "$1" --align write
	together writes writes.seen/sar.writes writes.seen/top.writes writes.seen/collectl.writes
	# shellcheck disable=SC2046 # three numbers
	skew $(grid writes) writes.seen/sadc.writes >child
	json child '.complete == 15 and .error.p50 < 5000'
}

test_every_kind_under_signals() {
	every_kind_under signal
}

test_every_kind_under_the_freezer() {
	every_kind_under freezer
}

run_tests "$@"
