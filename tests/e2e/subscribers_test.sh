#!/bin/sh
# shellcheck disable=SC2317 # run_tests calls the tests
# shellcheck source=tests/e2e/outlets.sh
. "$(dirname "$0")/outlets.sh"

# after_start FILE: the events from the mark called start on.
after_start() {
	sed -n '/"name":"start"/,$p' "$1"
}

all_have_begun() {
	[ "$(grep -l '"type":"checkpoint"' got.* | wc -l)" -eq "$1" ]
}

test_of_a_hundred_subscribers_only_the_stopped_one_misses_events() {
	make_key key
	background quick -o run --listen 7411 --key key
	run=$PID
	within 10 has_rows run 1
	readers=
	for i in $(seq 99); do
		source=run
		[ "$i" -gt 10 ] || source=tcp://127.0.0.1:7411
		background lockstep events "$source" --key key --follow --depth 65536 --json >"got.$i"
		readers="$readers $PID"
	done
	background lockstep events run --follow --json --depth 20 >got.slow 2>slow.log
	slow=$PID
	within 60 all_have_begun 100
	kill -STOP "$slow"
	lockstep mark --run run start
	peer <<-'EOF'
		marker = Peer("run/control.sock")
		for i in range(500):
		    marker.ask(op="mark", name="step", fields={"i": i})
	EOF
	within 30 grep -q '"i":499' got.99
	stop "$run"
	kill -CONT "$slow"
	for reader in $readers $slow; do wait "$reader"; done

	lockstep events run --json >stored
	after_start stored >expected
	for i in $(seq 99); do after_start "got.$i" | cmp - expected; done
	has 'too slow, and missed [0-9]+ events' slow.log
	first=$(grep -vm 1 '"where":"subscriber"' got.slow)
	same "$first" "$(head -n 1 stored)"
	same "$(tail -n 1 got.slow)" "$(tail -n 1 stored)"
	after_start got.slow | jq -s 'map(if .where == "subscriber" then .events else 1 end) | add' >total
	same "$(cat total)" "$(wc -l <expected)"
}

test_a_subscriber_changes_its_filter_while_connected() {
	background quick -o run --listen 7411
	within 10 has_rows run 1
	peer <<-'EOF'
		def next_types(reader):
		    return {reader.read() for _ in range(5)}

		for where in ("run/control.sock", 7411):
		    reader = Peer(where)
		    assert reader.ask(op="subscribe", filter='type == "barrier"')["op"] == "subscribed"
		    while reader.events.count(CHECKPOINT) < 2:
		        reader.read()
		    assert reader.events[0] == RUN and COLLECTOR in reader.events
		    assert next_types(reader) == {BARRIER}
		    assert "column 6" in reader.ask(op="subscribe", filter="type = 1")["message"]
		    assert reader.ask(op="subscribe", depth=0)["code"] == "request"
		    assert reader.ask(op="subscribe", depth=77)["depth"] == 77
		    assert next_types(reader) == {BARRIER}
		    assert reader.ask(op="subscribe", filter='type == "sample"')["depth"] == 77
		    while reader.read() == BARRIER:
		        pass
		    assert next_types(reader) == {SAMPLE}

		assert Peer(7411).ask(op="mark", name="remote")["code"] == "denied"
		assert Peer(7411).ask(op="dance")["code"] == "unsupported"
		assert Peer(7411, hello=False).ask(op="hello", protocol=99)["protocol"] == 1
		stranger = Peer(7411, hello=False)
		stranger.socket.sendall(b"GET / HTTP/1.0\r\n\r\n")
		assert stranger.read()["code"] == "protocol" and stranger.read() is None

		readers = [Peer(7411) for _ in range(300)]
		answers = [reader.ask(op="subscribe", filter="false") for reader in readers]
		assert answers[0]["op"] == "subscribed" and answers[-1]["code"] == "limit"
		assert Peer("run/control.sock").ask(op="mark", name="still")["op"] == "marked"
	EOF
	stop "$PID"
}

test_a_subscriber_with_a_wrong_key_gets_nothing() {
	make_key key
	make_key wrong
	background quick -o run --listen 7411 --key key
	run=$PID
	within 10 has_rows run 1
	exits 1 lockstep events tcp://127.0.0.1:7411 --key wrong
	has 'different keys' err
	same "$(cat out)" ''
	exits 1 lockstep events tcp://127.0.0.1:7411
	has 'needs a key' err
	same "$(cat out)" ''
	exits 0 lockstep events tcp://127.0.0.1:7411 --key key --filter 'type == "collector"'
	has 'collector collector=t ' out
	shows 125 -o second --listen 7411
	has 'Address already in use' err
	[ ! -e second ] || fail 'a run directory is left'
	stop "$run"
}

test_events_filters_a_finished_run() {
	shows 0 -o run -n 10
	same "$(count run 'type == "barrier" && measured')" 10
	same "$(count run 'type == "barrier" && measured && barrier % 2 == 0')" 5
	same "$(count run true)" "$(babeltrace2 run/trace | wc -l)"
	lockstep events run --follow --json --filter 'collector == "t" && stream == "samples"' |
		jq -j .bytes | cmp - run/raw/t.log
	exits 2 lockstep events run --filter 'skew > 1'
	has 'did you mean skew_ns' err
}

run_tests "$@"
