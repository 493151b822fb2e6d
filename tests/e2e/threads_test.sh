#!/bin/sh
# Every thread of a run and of a receiver, under ThreadSanitizer.
# shellcheck disable=SC2317 # run_tests calls the tests
# shellcheck source=tests/e2e/outlets.sh
. "$(dirname "$0")/outlets.sh"

# checked ARGUMENT...: for `background`. The sanitizer's memory map fails with much address randomization.
checked() {
	TSAN_OPTIONS="log_path=$WORK/race" exec setarch -R "$BUILD/threads/lockstep" "$@"
}

# ends_clean PID...
ends_clean() {
	for pid; do
		kill "$pid"
		wait "$pid" || fail "process $pid exited $?: $(cat race.* ./*.log)"
	done
	same "$(cat race.* 2>/dev/null)" ''
}

# start ARGUMENT...: a run with each kind of drive that has work in another thread. Sets $RUN.
start() {
	cat >c.ini <<-'EOF'
		[collector watched]
		command = ticker -o own.log 80
		watch = own.log
		[collector restarted]
		command = ticker -n 12 70
		restart = yes
		[collector gated]
		command = ticker 1000
		gate = yes
	EOF
	background checked run -o run -i 100ms --tolerance 40ms --lock-timeout 3s --stay-awake never \
		-c c.ini 'x=poll:echo n=1' "$@" 2>run.log
	RUN=$PID
	within 20 grep -q 'locked after\|measuring without' run.log
}

has_threads() {
	for name; do
		grep -qx "$name" "/proc/$RUN"/task/*/comm || fail "no thread is called $name"
	done
}

test_a_run_that_is_stored_sent_and_followed() {
	make_key key
	background checked receive --listen 7410 --key key -o in 2>receiver.log
	receiver=$PID
	background checked run -i 50ms --hold none --send 127.0.0.1:7410 --key key poll:date 2>other.log
	other=$PID
	start --send 127.0.0.1:7410 --listen 7411 --key key
	has_threads timing capture recorder disk sender server
	background lockstep events tcp://127.0.0.1:7411 --key key --follow >followed
	background lockstep events run --follow --depth 10 >subscribed
	lockstep mark --run run --begin span
	mv own.log rotated.log
	kill -TSTP "$RUN"
	within 5 grep -q '^State:.T' "/proc/$RUN/status"
	kill -CONT "$RUN"
	within 20 has_rows run 12
	within 5 grep -q span followed
	ends_clean "$RUN" "$other" "$receiver"
	same "$(grep -c ': complete' receiver.log)" 2
}

test_a_flight_recorder_under_inotify_with_a_workload() {
	start --observe inotify --ring-time 300ms --snapshot-on 'x.n > 0' --snapshot-after 100ms -- \
		sh -c 'trap exit TERM; touch ready; while sleep 0.05; do lockstep mark tick || :; done'
	has_threads flight
	within 10 test -e ready
	lockstep snapshot run
	kill -USR1 "$RUN"
	within 20 test -d run/snapshots/0003
	ends_clean "$RUN"
}

run_tests "$@"
