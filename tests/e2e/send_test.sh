#!/bin/sh
# shellcheck disable=SC2317 # run_tests calls the tests
# shellcheck source=tests/e2e/outlets.sh
. "$(dirname "$0")/outlets.sh"

received_rows() {
	has_rows in/* "$1"
}

assert_same_run() {
	lockstep table "$1" >first.csv
	lockstep table "$2" >second.csv
	holds "$(cells first.csv t.ns | grep -c .) >= 10"
	cmp first.csv second.csv
	same_run "$1" "$2"
}

test_a_late_receiver_that_is_killed_stores_the_same_run() {
	make_key key
	background quick -o local --send 127.0.0.1:7410 --key key 2>run.log
	run=$PID
	within 10 has_rows local 10
	receiver --listen 7410 --key key -o in
	within 10 received_rows 30
	kill -KILL "$RECEIVER"
	within 10 has_rows local $(($(count in/* 'type == "barrier"') + 10))
	receiver --listen 7410 --key key -o in --count 1
	stop "$run"
	wait "$RECEIVER"
	has "can't send to 127.0.0.1:7410: Connection refused" run.log
	has resumed receiver.log
	assert_same_run local in/*
	babeltrace2 in/*/trace >/dev/null
}

test_a_damaged_copy_is_kept_and_the_rest_goes_to_a_new_one() {
	receiver --listen 7410 -o in
	background quick -o local --send 127.0.0.1:7410 2>run.log
	run=$PID
	within 10 received_rows 10
	kill -KILL "$RECEIVER"
	first=$(echo in/*)
	printf broken | dd of="$first/trace/stream_0" bs=1 seek=2000 conv=notrunc 2>/dev/null
	cp -r "$first" damaged
	receiver --listen 7410 -o in
	within 10 has_rows "$first-part2" 3
	stop "$run"
	has 'damaged, so it is left as it is' receiver.log
	cmp damaged/trace/stream_0 "$first/trace/stream_0"
	diff -r damaged/raw "$first/raw"
	json "$first-part2/run.json" '.ending == "interrupted"'
}

test_a_sender_needs_no_disk() {
	receiver --listen '[::1]:7410' -o in
	mkdir empty
	mount -t tmpfs -o ro tmpfs empty
	at_exit "umount -l $WORK/empty"
	(cd empty && quick --send '[::1]:7410' -- sh -c 'lockstep mark here && sleep 0.3')
	json in/*/run.json '.ending == "complete" and .workload_status == 0 and .lost_events == 0'
	same "$(count in/* 'name == "here"')" 1
	stop "$RECEIVER"
}

test_a_received_run_has_the_processes_the_path_and_the_stacks() {
	receiver --listen 7410 -o in --count 1
	quick -o local --send 127.0.0.1:7410 --profile -- sh -c 'sleep 0.5; seq 3000000 >/dev/null'
	wait "$RECEIVER"
	lockstep summary in/* --json >answer
	json answer 'any(.path[]; .program == "sleep" and .s > 0.49) and .functions[0].program == "seq"'
	same "$(lockstep table in/* --processes)" "$(lockstep table local --processes)"
}

test_events_that_never_arrive_are_counted_aloud() {
	shows 125 --send 127.0.0.1:7410 --send-wait 100ms -n 3
	has '[0-9]+ events did not reach 127.0.0.1:7410: Connection refused' err
	shows 0 -o local --send 127.0.0.1:7410 --send-wait 100ms -n 3
	has 'the local copy has them' err
}

test_a_full_buffer_leaves_a_counted_gap_and_only_true_rows() {
	printf 'pad=%04000d\n' 1 >padding
	background quick -o local --send 127.0.0.1:7410 --send-buffer 64K 'wide=poll:cat padding' 2>run.log
	run=$PID
	within 20 grep -q 'buffer .* is full' run.log
	within 10 has_rows local $(($(count local 'type == "barrier"') + 5))
	# Or a receiver that stalls for a moment would let the buffer fill again.
	echo pad=1 >padding
	receiver --listen 7410 -o in
	within 10 grep -q 'now sending' run.log
	within 10 has_rows local $(($(count local 'type == "barrier"') + 10))
	stop "$run"
	lost=$(jq .lost.network in/*/run.json)
	holds "$lost > 0"
	same $(($(count in/* 'type != "lost"') + lost)) "$(count local true)"
	lockstep table local --long | sort >all.csv
	lockstep table in/* --long | sort >some.csv
	same "$(comm -13 all.csv some.csv)" ''
	same "$(tail -n 2 all.csv)" "$(tail -n 2 some.csv)"
}

test_a_receivers_full_disk_loses_nothing() {
	mkdir in
	mount -t tmpfs -o size=2M tmpfs in
	at_exit 'umount -l in'
	receiver --listen 7410 -o in
	background quick -o local --send 127.0.0.1:7410 2>run.log
	within 10 received_rows 12
	cat /dev/zero >in/.filler || true
	within 20 grep -q 'No space left' run.log
	rm in/.filler
	stop "$PID"
	assert_same_run local in/*
}

test_a_receiver_keeps_to_its_quota_and_goes_on_once_there_is_room() {
	mkdir in
	head -c 7M /dev/zero >in/.earlier
	receiver --listen 7410 -o in --quota 8M
	background quick -o local --send 127.0.0.1:7410 'big=poll:ticker -n 1 -z 20000 0' 2>run.log
	within 20 grep -q 'raise receive --quota' run.log
	holds "$(du -sk in | cut -f 1) <= 8192 && $(du -sk in | cut -f 1) > 7600"
	rm in/.earlier
	stop "$PID"
	assert_same_run local in/*
}

test_by_default_a_receiver_leaves_some_of_its_disk_free() {
	mkdir in
	mount -t tmpfs -o size=16M tmpfs in
	at_exit 'umount -l in'
	receiver --listen 7410 -o in
	shows 125 --send 127.0.0.1:7410 --send-wait 300ms -n 20 'big=poll:ticker -n 1 -z 1000000 0'
	has 'its directory is full' err
	holds "$(df -k --output=avail in | tail -n 1) >= 800"
}

test_beyond_loopback_a_key_is_required() {
	ip address add 192.0.2.1/32 dev lo
	shows 125 --send 192.0.2.1:7410
	has 'a key is required' err
	shows 125 --listen :7411
	has 'a key is required' err
	exits 2 lockstep receive --listen 192.0.2.1:7410 -o in
	has 'a key is required' err
	exits 1 lockstep events tcp://192.0.2.1:7411
	has 'a key is required' err
	echo secret >short
	exits 1 lockstep receive --listen :7410 -o in --key short
	has 'too short' err
	shows 125 --send 127.0.0.1
	has 'HOST:PORT' err
	same "$(ls)" "$(printf 'err\nout\nshort')"

	make_key key
	make_key wrong
	receiver --listen :7410 --key key -o in
	shows 125 --send 192.0.2.1:7410 --key wrong --send-wait 300ms -n 3
	has 'different keys' err
	same "$(ls -A in)" ''
	(umask 077 && sed 's/$/\r/' key >dos)
	shows 0 --send 192.0.2.1:7410 --key dos -n 3
	json in/*/run.json '.barriers == 3'
}

test_openssl_speaks_to_a_receiver_with_the_documented_key() {
	make_key key
	receiver --listen 7410 --key key -o in
	secret=$(tr -d '\n' <key | sha256sum | cut -c 1-64)
	printf 'M\033\0\0\0{"op":"hello","protocol":1}M\013\0\0\0{"op":"no"}' |
		timeout 20 openssl s_client -quiet -connect 127.0.0.1:7410 -psk "$secret" \
			-psk_identity lockstep | tr -cd '[:print:]' >answer
	has '"role":"receiver"' answer
}

test_a_senders_names_stay_inside_the_directory() {
	receiver --listen 7410 -o deep/in
	peer <<-'EOF'
		for host, id in [("../../up", "../.."), ("..", "/"), ("", "."), ("-" + "x" * 9000, "\n")]:
		    sender = Peer(7410)
		    assert sender.ask(op="send", id=id, host=host, part=-5)["events"] == 0
		    sender.send_event(RUN, -1, data(json.dumps({"id": id}).encode()))
		    sender.send_event(COLLECTOR, 0, bytes(17) + b"../../../name\0" + data(b"{}"))
		    sender.send_event(OUTPUT, 0, b"\0../../../file\0" + data(b"text"))
		    assert sender.ask(op="sync")["events"] == 3
	EOF
	stop "$RECEIVER"
	same "$(find . -mindepth 1 -not -path './deep/in/[a-z_]*' | sort | xargs)" \
		'./deep ./deep/in ./receiver.log'
	same "$(cat deep/in/*/raw/collector.0.log)" texttexttexttext
}

test_frames_connections_and_idle_time_are_limited() {
	receiver --listen 7410 -o in --max-connections 3 --idle-timeout 2s
	peer <<-'EOF'
		silent, idle, huge = Peer(7410, hello=False), Peer(7410), Peer(7410)
		assert idle.ask(op="send", id="idle")["op"] == "stored"
		assert Peer(7410, hello=False).read()["code"] == "limit"
		huge.socket.sendall(b"E\xff\xff\xff\x7f")
		assert "size limit" in huge.read()["message"]
		assert huge.read() is silent.read() is idle.read() is None
		assert Peer(7410, hello=False).ask(op="send", id="x")["code"] == "protocol"

		old, new = Peer(7410), Peer(7410)
		old.ask(op="send", id="twice")
		old.send_event(RUN, -1, data(b'{"id":"twice"}'))
		assert old.ask(op="sync")["events"] == 1
		assert new.ask(op="send", id="twice")["events"] == 1
		assert old.read() is None
	EOF
	stop "$RECEIVER"
}

run_tests "$@"
