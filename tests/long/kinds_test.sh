#!/bin/sh
# Real tools of every kind of timer, under each hold.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

every_kind_under() {
	PATH=$("$ROOT/tools/unpack" dstat)/usr/bin:$PATH
	mkfifo never
	exits 0 "$ROOT/tools/witness" w lockstep run -o r -n 15 --tolerance 3ms --hold "$1" 'sar -w 1' top dstat collectl \
		"reader=bash -c 'while :; do echo t=\${EPOCHREALTIME/./}000; read -t 1 <>never; done'"
	json r/run.json '[.collectors[].timer] == ["restarting", "countdown", "absolute", "absolute", "countdown"]'
	json r/run.json '.locked and .complete_barriers == 15 and all(.collectors[]; .damaged == 0)'
	# shellcheck disable=SC2046 # three numbers
	skew $(grid r) w/sar w/top w/collectl r/raw/reader.log >r.witness
	measured "$1: $(jq -c .skew r.witness)"
	json r.witness '.complete == 15 and .skew.p50 < 3000'
	# sar only prints what its child has read, and sends on its standard output.
	# shellcheck disable=SC2046 # three numbers
	skew $(grid r) w/sadc >child
	json child '.complete == 15 and .error.p50 < 5000'
}

test_every_kind_under_signals() {
	every_kind_under signal
}

test_every_kind_under_the_freezer() {
	every_kind_under freezer
}

run_tests "$@"
