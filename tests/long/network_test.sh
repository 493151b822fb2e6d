#!/bin/sh
# shellcheck disable=SC2317 # run_tests calls the tests
PACKAGES=nftables
# shellcheck source=tests/long/hosts.sh
. "$(dirname "$0")/hosts.sh"

# lose PERCENT: of the packets that reach head, and of those that reach node1.
lose() {
	rules="flush ruleset
		table inet test {
			chain input { type filter hook input priority 0; numgen random mod 100 lt $1 drop; }
		}"
	[ "$1" -lt 100 ] || rules=$(echo "$rules" | sed 's/numgen.* drop/drop/')
	echo "$rules" | nft -f -
	echo "$rules" | ./on node1 nft -f -
}

# sender HOST NAME ARGUMENT...: sends a run, with a local copy in local/NAME.
sender() {
	host=$1 name=$2
	shift 2
	background ./on "$host" lockstep run --hold none --observe inotify --no-realtime \
		--stay-awake never -o "local/$name" --send head:7410 --key key --send-wait 60s "$@" \
		2>"$name.log"
}

copy_of() {
	echo in/*-"$(jq -r '.id[:8]' "local/$1/run.json")"
}

test_loss_and_a_partition_lose_nothing_uncounted() {
	make_hosts 1
	at_exit 'nft flush ruleset'
	make_key key
	receiver --listen :7410 --key key -o in
	lose 10
	sender node1 roomy -i 50ms 't=poll:date +ns=%N'
	roomy=$PID
	sender node1 tight -i 50ms 't=poll:date +ns=%N' --send-buffer 64K
	tight=$PID
	sleep 15
	lose 100
	sleep 25
	lose 10
	sleep 20
	stop "$roomy"
	stop "$tight"
	has 'does not answer' roomy.log
	same_run local/roomy "$(copy_of roomy)"

	copy=$(copy_of tight)
	lost=$(jq .lost.network "$copy/run.json")
	holds "$lost > 0"
	same $(($(count "$copy" 'type != "lost"') + lost)) "$(count local/tight true)"
	lockstep table local/tight --long | sort >all.csv
	lockstep table "$copy" --long | sort >some.csv
	same "$(comm -13 all.csv some.csv)" ''
	measured "10% loss each way and a 25 s partition: all $(count local/roomy true) events" \
		"with a 64M buffer; with 64K, $lost of $(count local/tight true) lost and counted"
}

have_arrived() {
	[ "$(find in -name stream_0 -size +1k | wc -l)" -eq "$1" ]
}

test_a_hundred_senders_and_a_receiver_that_is_killed() {
	make_hosts 10
	make_key key
	receiver --listen :7410 --key key -o in
	senders=
	for i in $(seq 100); do
		sender "node$((i % 10 + 1))" "$i" 'v=vmstat 1'
		senders="$senders $PID"
	done
	within 60 have_arrived 100
	sleep 10
	kill -KILL "$RECEIVER"
	sleep 3
	receiver --listen :7410 --key key -o in --count 100
	sleep 10
	# shellcheck disable=SC2086 # a list of numbers
	kill $senders
	for pid in $senders "$RECEIVER"; do wait "$pid"; done
	events=0
	for i in $(seq 100); do
		same_run "local/$i" "$(copy_of "$i")"
		events=$((events + $(count "local/$i" true)))
	done
	measured "100 senders on 10 hosts: all $events events stored once"
}

run_tests "$@"
