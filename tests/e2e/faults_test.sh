#!/bin/sh
# Timing goes on through faults, and each loss is counted and shown.
# alone
# shellcheck disable=SC2086 # $QUICK is a list of options
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

steady_kept_time() {
	json r/run.json '.collectors[0] | .samples >= 0.8 * (.samples + .missed) and .error_ns.p50 < 3000000'
}

# says_what_is_stored MESSAGES CONDITION: a row is complete if the jq condition holds for it.
says_what_is_stored() {
	complete=$(lockstep table r --json 2>/dev/null | jq -s "map(select($2)) | length")
	json r/run.json ".complete_barriers == $complete and .barriers > $complete"
	has ": $complete of $(jq .barriers r/run.json) barriers complete" "$1"
}

test_barriers_that_are_skipped_in_a_pause_are_incomplete() {
	set --
	for _ in $(seq 20); do set -- "$@" 'ticker 40'; done
	start_run r -i 50ms --tolerance 20ms -n 15 "$@"
	sleep 0.2
	kill -TSTP "$PID"
	sleep 1.5
	kill -CONT "$PID"
	ends_with 0
	span=$(lockstep table r --json 2>/dev/null | jq -s 'last.barrier - first.barrier + 1')
	json r/run.json ".barriers == $span and .absent_barriers >= 25 and .measured_barriers == 15 and
		.complete_barriers <= 15 and all(.collectors[]; .samples + .missed == $span)"
	has "of $span barriers complete" r.err
	same "$(lockstep state r --json 'sync/*barriers' | jq -cs 'map(.value)')" \
		"$(jq -c '[.barriers, .complete_barriers]' r/run.json)"
}

# The disk's thread waits in open() until the FIFO has a reader.
test_a_disk_that_stalls_until_its_queue_drops_fails_the_run() {
	cat >big <<-'EOF'
		#!/bin/sh
		[ ! -p r/raw/big.err ] || { echo stall >&2 && cat blanks >>own && echo >>count; }
		printf '\nt=1\n' >>own
	EOF
	chmod +x big
	head -c 10M /dev/zero | tr '\0' ' ' >blanks
	printf '[collector big]\npoll = ./big\nwatch = own\n' >c.ini
	start_run r -i 250ms --tolerance 50ms 'ticker 200' -c c.ini
	mkfifo r/raw/big.err
	within 30 awk 'END { exit NR < 15 }' count
	kill -INT "$PID"
	cat r/raw/big.err >/dev/null
	ends_with 125
	has 'so the run is not stored whole' r.err
	json r/run.json '.lost.disk > 0'
	says_what_is_stored r.err '."ticker.t" and ."big.t"'
}

test_a_run_with_no_sample_fails() {
	exits 125 lockstep run -o r $QUICK --hold none -n 2 poll:false
	has 'no collector gave a sample' err
	json r/run.json '.ending == "failed"'
}

test_a_full_disk() {
	mkdir small
	# shellcheck disable=SC2016 # for the inner shell
	exits 125 unshare --mount sh -c 'mount -t tmpfs -o size=600k tmpfs small
		lockstep run -o small/r $1 -n 25 "ticker=ticker 90 | tee own.log" "big=ticker -z 10000 90"
		status=$?; cp -r small/r r; exit $status' - "$QUICK"
	has "can't write to the run directory: No space left" err
	json r/run.json '.barriers == 25 and .lost_events > 0 and .lost.disk > 0'
	json r/run.json '.collectors[0].error_ns.p50 < 3000000'
	# Most samples are lost, so only the ticker's own log can show that it kept time.
	period=$(jq .period_ns r/run.json)
	first=$(tail -n 25 own.log | awk -F'[= ]' -v period="$period" 'NR == 1 { printf "%.0f", $2 / period }')
	skew "$period" "$first" 24 own.log >r.witness
	json r.witness '.complete >= 23 and .error.p50 < 3000'
	says_what_is_stored err '."ticker.t" and ."big.t"'
	babeltrace2 r/trace >/dev/null 2>&1
}

test_a_stalled_disk() {
	truncate -s 32M image
	mkfs.ext4 -q image
	mkdir disk
	losetup -f >/dev/null 2>&1 || skip 'there is no loop device'
	# shellcheck disable=SC2016 # for the inner shell
	exits 0 unshare --mount sh -ec 'mount -o loop image disk
		lockstep run -o disk/r $1 "ticker 90" "big=ticker -z 30000 90" -- \
			sh -c "fsfreeze -f disk; sleep 2; fsfreeze -u disk"
		cp -r disk/r r' - "$QUICK"
	json r/run.json '.barriers >= 20 and .lost_events == 0'
	judge r
	json r.witness '.complete >= .barriers - 2 and .skew.p50 < 3000'
}

# The flood begins once the run has locked, and lasts ten barriers or more.
floods() {
	start_run r $QUICK -n 12 --observe "$1" 'ticker 90' \
		"flood=sh -c 'echo \$\$ >pid; exec ticker 90'; exec dd if=/dev/zero bs=1 status=none"
	kill -KILL "$(cat pid)"
	ends_with 0
	steady_kept_time
	json r/run.json '.collectors[1] | .missed >= 4 and .missed + .damaged >= 9'
}

test_a_flood_under_ebpf() {
	floods ebpf
}

test_a_flood_under_inotify() {
	floods inotify
}

test_a_ring_buffer_overflow_is_counted() {
	printf '[collector flood]\nwatch = own\ncommand = %s\n' \
		'exec >own; until [ -e go ]; do echo; sleep 0.08; done; dd if=/dev/zero bs=1 count=50000; touch done; sleep 100' >c.ini
	start_run r $QUICK --observe ebpf 'ticker 90' -c c.ini
	suspend_process "$PID"
	touch go
	within 10 test -e 'done'
	kill -CONT "$PID"
	within 5 grep -q "flood's reads or writes could not be timed" r.err
	kill -INT "$PID"
	ends_with 0
	json r/run.json '.lost.observer > 30000 and .lost_events >= .lost.observer'
	has 'events were lost' r.err
}

test_a_sample_of_16_mib_is_whole() {
	exits 0 lockstep run -o r -i 1s -n 2 --tolerance 50ms 'ticker 900' 'big=poll:ticker -n 1 -z 16777216 0'
	json r/run.json '.lost_events == 0 and (.collectors[1] | .samples == 2 and .damaged == 0)'
	steady_kept_time
	lockstep events r --json --filter 'type == "sample" && measured && bytes > 100' >samples
	same "$(jq -s 'map(.bytes) | unique' -c samples)" '[16777216]'
}

test_a_sample_past_the_limit_is_cut_and_counted() {
	printf '[collector big]\npoll = yes | head -c 40M >own\nwatch = own\n' >c.ini
	exits 0 lockstep run -o r -i 500ms -n 1 --hold none -c c.ini
	has 'big wrote more than the limit of 32 MiB' err
	json r/run.json '.lost_bytes >= 8388608 and .collectors[0].damaged == 1'
}

test_a_spinning_collector_loses_its_boost() {
	insisting hog 'ticker -P -c 30 50'
	printf '[collector ticker]\ncommand = ticker 90\n' | cat - hog.ini >run.ini
	exits 0 lockstep run -o r $QUICK -n 10 -c run.ini
	has 'hog keeps using more than .* of CPU at real-time priority' err
	tail -n 3 r/raw/hog.log >last
	lacks 'policy=1' last
	steady_kept_time
}

test_a_collector_that_spins_at_its_own_real_time_priority_is_ended() {
	exits 0 lockstep run -o r $QUICK -n 25 'ticker 90' \
		'spinner=ticker -n 10 90; exec chrt -f 10 sh -c "while :; do :; done"'
	has 'spinner exited with status 152' err
	steady_kept_time
}

test_two_runs_at_once_share_their_barriers() {
	background lockstep run -o other $QUICK --exact --hold freezer 'ticker 80' 2>other.err
	within 10 grep -q locked other.err
	exits 0 lockstep run -o r $QUICK --exact -n 10 --hold freezer 'ticker 70'
	kill "$PID"
	ends_with 0
	cp other/raw/ticker.log r/raw/other.log
	judge r
	json r.witness '.complete >= 9 and .doubled == 0 and .skew.p50 < 3000'
}

test_256_collectors_and_the_limit() {
	set --
	for _ in $(seq 256); do set -- "$@" 'ticker 400'; done
	exits 0 lockstep run -o r -i 500ms -n 2 --tolerance 50ms "$@"
	judge r
	json r.witness '.complete == 2'
	# More collectors than CPUs: the skew that is reported must be the true one.
	json r/run.json "(.collectors | length) == 256 and .lost_events == 0 and
		all(.collectors[]; .verified) and .skew_ns.max / 1000 > 0.7 * $(jq .skew.max r.witness)"
	exits 125 timeout 2 lockstep run -o r2 "$@" "$@" "$@" "$@" vmstat
	has 'at most 1024 collectors' err
}

run_tests "$@"
