#!/bin/sh
# A trace that is damaged or cut short gives all that is left of it, and says what it lacks.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"

STREAM=r/trace/stream_0

# Leaves the run in r, its rows in whole, and the offset of each packet in packets.
record() {
	lockstep run -o r -i 30ms -n 30 --tolerance 15ms --stay-awake never 'ticker 20' 2>/dev/null
	lockstep table r >whole
	grep -obUaP '\xc1\x1f\xfc\xc1' "$STREAM" | cut -d: -f1 >packets
	size=$(wc -c <"$STREAM")
}

# flip OFFSET
flip() {
	perl -e 'open F, "+<", shift; $at = shift; seek F, $at, 0; read F, $byte, 1; seek F, $at, 0;
		print F $byte ^ "\1"' "$STREAM" "$1"
}

test_one_flipped_bit_costs_one_packet_wherever_it_is() {
	record
	cp -r r sound
	packet=$(tail -n 12 packets | head -n 1)
	# The magic, each of the two sizes, and an event.
	for field in 0 26 34 70; do
		rm -r r
		cp -r sound r
		flip $((packet + field))
		cp "$STREAM" damaged
		exits 1 lockstep table r
		has 'damaged in 1 place; skipped [0-9]+ bytes' err
		same "$(tail -n 1 out)" "$(tail -n 1 whole)"
		holds "$(grep -cxFf whole out) >= $(wc -l <whole) - 3"
		exits 0 lockstep recover r
		has 'damaged in 1 place' err
		lacks 'whole' err
		cmp "$STREAM" damaged
		cmp r/run.json.before sound/run.json
		json r/run.json '.lost.damage > 0 and .barriers == 30 and .ending == "complete"'
	done
	exits 1 lockstep state r
	has damaged err
	has sync/ out
	exits 0 lockstep export --format perfetto r -o trace.json
	has damaged err
	exits 0 lockstep report r -o r.html
	has damaged err
}

test_a_damaged_last_packet_is_no_torn_tail() {
	record
	flip $(($(tail -n 1 packets) + 60))
	cp "$STREAM" damaged
	exits 1 lockstep events r
	has 'damaged at its end' err
	exits 0 lockstep recover r
	cmp -n "$size" "$STREAM" damaged
	exits 1 lockstep events r
	has 'damaged in 1 place' err
	has recovered out
}

test_every_reader_says_that_a_trace_was_cut_short() {
	record
	cp "$STREAM" sound
	between=$(tail -n 5 packets | head -n 1)
	for cut in "$between" $((between + 60)); do
		head -c "$cut" sound >"$STREAM"
		for reader in table events state 'export --format perfetto -o -' 'report -o -'; do
			# shellcheck disable=SC2086 # a command and its options
			exits 0 lockstep $reader r
			has 'has no end.*cut short' err
		done
	done
	exits 0 lockstep recover r
	has 'torn tail of 60 bytes' err
	has 'had finished, but its trace has lost its end' err
	babeltrace2 r/trace >/dev/null
}

run_tests "$@"
