#!/bin/sh
# Every process and every wait, judged by the workloads' own clocks and the kernel's other accounts.
# shellcheck disable=SC2086,SC2016 # $QUICK is a list of options; scripts for the workload
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$ROOT/tests/e2e/run.sh"

SPIN='perl -e "1 while (times)[0] + (times)[1] < 0.5"'

# around OPTION... -- COMMAND...: leaves the run in r, and its summary in the file answer.
around() {
	rm -rf r
	exits 0 lockstep run -o r $QUICK procfs "$@"
	lockstep summary r --json >answer
}

# on_path FILTER: the seconds of those parts of the path.
on_path() {
	jq "[0, (.path[] | select($1).s)] | add" answer
}

found() {
	json answer "any(.findings[]; .id == \"$1\")"
}

# A neighbour, or a hypervisor, moves time from running to waiting for a CPU, so those are not compared.
test_each_known_wait_is_on_the_path() {
	cp /usr/bin/python3 outsider
	# A stranger of the same name must not keep the server's first reply from being the server's.
	background ./outsider -c 'while True: __import__("time").sleep(0.1)'
	background ./outsider "$ROOT/tests/e2e/waits.py" serve
	within 10 test -s port
	around -- /usr/bin/python3 "$ROOT/tests/e2e/waits.py"
	wall=$(jq .workload.wall_s answer)
	is_near() {
		measured "$1: $(on_path "$1") s, and by its own clock $(jq "$2" out)"
		holds "($(on_path "$1") - $(jq "$2" out)) ^ 2 < (0.03 * $wall) ^ 2"
	}
	is_near '.program == "python3" and .state == "sleep"' .sleep.waiting
	is_near '.state == "disk" and (.call == "fsync" or .call == "write")' .disk.waiting
	is_near '.program == "sleep" and .call == "clock_nanosleep"' 0.3
	is_near '.owner == "server" and .state == "sleep"' 0.2
	is_near '.state == "lock" and .call == "flock" and .by == "outsider"' .lock.waiting
	holds "$(on_path '.program == "python3" and .state == "running"') > 0.48"
	holds "$(on_path '.owner == "server" and .state == "running"') > 0.38"
	holds "($(on_path true) - $wall) ^ 2 < 1e-12 && $(on_path '.program == null') < 0.01 * $wall"
	json answer '.server | .command == "outsider" and .cpu_s >= 0.4 and .cpu_s < 0.5'
	has '^Where the wall time went' err
	has 'its server +outsider' err
}

# wait4() stops counting a thread some microseconds before it is gone.
test_the_cost_includes_the_exits_of_threads() {
	around -- /usr/bin/python3 -c 'import threading
for _ in range(8000): (thread := threading.Thread()).start(); thread.join()'
	measured "$(jq .workload.cpu_s answer) s, and by wait4() $(jq '.workload | (.user_ns + .system_ns) / 1e9' r/run.json)"
	json answer '([.processes[] | select(.owner == "workload").cpu_s] | add) - .workload.cpu_s | fabs < 0.0051'
	json answer '.workload | .user_s + .system_s - .cpu_s | fabs < 1e-9'
}

test_the_long_pole_of_parallel_jobs_is_the_path() {
	cp /bin/sleep long
	around -- sh -c 'sleep 0.2 & ./long 0.6 & sleep 0.3 & wait'
	holds "$(on_path '.program == "long" and .state == "sleep"') > 0.59 && $(on_path '.program == "sleep"') < 0.05"
	found sleeping
	json answer '.processes[] | select(.name == "sleep" and .owner == "workload") | .processes == 2 and (.waits.sleep - 0.5 | fabs) < 0.05'
}

test_each_phase_has_its_path_and_a_finding_is_given_once() {
	around -- sh -c "phase() { lockstep mark --begin \$1; (shift; \"\$@\"); lockstep mark --end \$1; }
		phase one sleep 0.3; phase two sleep 0.3; phase work $SPIN"
	json answer '.phases | map(.path | map(select(.state != "cpu"))[0] | [.program, .state]) == [["sleep", "sleep"], ["sleep", "sleep"], ["perl", "running"]]'
	json answer '.phases[] | (([.path[].s] | add) - .duration_s | fabs) < 0.005'
	json answer '.phases[2].processes[0] | .name == "perl" and .cpu_s > 0.45'
	same "$(grep -c '\[sleeping\]' err)" 1
	tr -s ' \n' '  ' <err | grep -Eq 'Also in (one|two)\.'
}

test_parallel_phases_have_paths_of_their_own() {
	cp /bin/sleep nap
	around -- sh -c "phase() { lockstep mark --begin \$1; (shift; \"\$@\"); lockstep mark --end \$1; }
		phase long ./nap 2 & phase work perl -e '1 while (times)[0] + (times)[1] < 0.05' & phase job sleep 0.2 & phase job sleep 0.4 & wait"
	json answer '.phases | map({(.name): (.path | map(select(.state != "cpu"))[0] | [.program, .state])}) | add ==
		{long: ["nap", "sleep"], work: ["perl", "running"], job: ["sleep", "sleep"]}'
	json answer '.phases[] | (([.path[].s] | add) - .duration_s | fabs) < 0.005'
	holds "$(on_path '.program == "nap"') > 1.99 && $(on_path '.program == "perl"') == 0"
}

test_every_short_process_is_counted_with_its_cost() {
	around -- sh -c 'for i in $(seq 1000); do /bin/true; done; (exit 3); dd if=/dev/zero of=f bs=8M count=1 2>/dev/null'
	lockstep table r --processes --json | jq -s 'map(select(.owner == "workload"))' >own
	json own 'map(select(.name == "true" and .status == 0 and .end_s > .begin_s)) | length == 1000'
	json own 'map(select(.status == 3)) | length == 1'
	json own "((map(.cpu_s) | add) / $(jq '.workload | (.user_ns + .system_ns) / 1e9' r/run.json) - 1 | fabs) < 0.02"
	json own '.[] | select(.name == "dd") | .max_rss_bytes > 8 * 1048576'
	[ "$(stat -f -c %T .)" = tmpfs ] || json own 'map(select(.write_bytes > 1048576).name) == ["dd"]'
	lockstep table r --columns tasks.workload.running --json >rows
	holds "($(jq -s 'map(.["tasks.workload.running"]) | add' rows) * $(jq '.period_ns / 1e9' r/run.json)) > 0.8 * $(jq .workload.cpu_s answer)"
}

test_a_daemon_s_work_is_in_the_cost() {
	around -- sh -c "( ($SPIN; touch done) & ); until [ -e done ]; do sleep 0.1; done"
	json answer '.workload | .cpu_s >= 0.5 and .cpu_s < 0.7 and (.notes[0] | test("did not wait for"))'
	json answer 'all(.findings[]; .id != "sleeping")'
	has 'During up to' err
}

test_the_other_ranks_are_in_the_cost() {
	export PMI_SIZE=2
	background env PMI_RANK=1 sh -c "until [ -e go ]; do sleep 0.05; done; $SPIN; touch done"
	PMI_RANK=0 around -- sh -c 'touch go; until [ -e done ]; do sleep 0.1; done'
	json answer '.workload.cpu_s >= 0.5'
}

test_a_neighbour_is_named_and_only_if_it_took_time() {
	cp /bin/dash neighbour
	background taskset -c 0 ./neighbour -c 'while :; do :; done'
	around -- taskset -c 0 sh -c "$SPIN"
	json answer '.disturbance | .s > 0.25 and (.by | any(.name == "neighbour"))'
	json answer '(.workload.wall_s - .disturbance.s - .workload.quiet_s | fabs) < 1e-6 and (.trust.ok | not)'
	found disturbed
	around -- taskset -c 0 sleep 2
	json answer '[.findings[] | select(.about == "workload").id] == ["sleeping"] and .disturbance.s < 0.1'
}

test_no_more_threads_run_than_there_are_cpus() {
	around --profile -- sh -c "$SPIN; $SPIN"
	lockstep table r --json | jq -s 'map(select(.["procfs.window_ms"] > 50) | with_entries(select(.key | test("^tasks.*running"))))' >rows
	json rows "length > 5 and all(.[\"tasks.workload.running\"] < 1.1 and
		.[\"tasks.workload.running\"] + .[\"tasks.other.running\"] < $(nproc) + 0.1)"
}

test_a_neighbour_of_work_that_runs_to_a_deadline_is_named() {
	cp /bin/dash neighbour
	background taskset -c 0 ./neighbour -c 'while :; do :; done'
	around -- sh -c 'taskset -c 0 timeout 1 perl -e "1 while 1"; true'
	json answer '(.disturbance.hindered.s + .disturbance.s + .workload.cpu_s) as $all | $all > 0.8 and $all < 1.1 * .workload.wall_s'
	json answer '(.disturbance.hindered.by | any(.name == "neighbour")) and (.trust.ok | not) and .workload.quiet_s > 0.99'
	found disturbed
}

test_threads_that_contend_for_a_lock() {
	cat >threads.py <<-'END'
		import threading, time
		def spin():
		    while time.process_time() < 1: pass
		for _ in range(4): threading.Thread(target=spin).start()
	END
	around -- /usr/bin/python3 threads.py
	found lock-contention
	json answer '.processes[0].waits.lock > 1.5'
}

test_a_running_process_is_measured_and_never_paused() {
	background nice -n -10 perl -e '$SIG{CONT} = sub { open F, ">paused" }; 1 while 1'
	ticks() { awk '{ print $14 + $15 }' "/proc/$PID/stat"; }
	before=$(ticks)
	around -p "$PID" -d 1s
	json answer ".workload | .cpu_s > 0.1 and .cpu_s <= $(($(ticks) - before + 2)) / 100 and .wall_s < 1.5"
	json answer '.processes[0] | .name == "perl" and .owner == "workload"'
	[ ! -e paused ]
	exits 125 lockstep run -o none -p 4194304 procfs
	has 'no process 4194304' err
}

test_arguments_are_stored_only_if_asked_for_and_then_masked() {
	echo '/bin/true plain --password=hunter2' >job
	around -- sh job
	lockstep events r >stored
	lacks 'plain' stored
	around --arguments -- sh job
	lockstep table r --processes >processes
	has 'true plain --password=' processes
	lockstep events r >stored
	lacks hunter2 stored
}

test_in_a_pid_namespace_outsiders_have_no_names() {
	cp /bin/dash neighbour
	background ./neighbour -c 'while :; do :; done'
	exits 0 unshare -pf --mount-proc lockstep run -o r $QUICK procfs -- sh -c 'sleep 0.3; true'
	lockstep events r >stored
	lacks neighbour stored
	lockstep table r --processes --json | jq -s . >all
	json all 'any(.name == "sleep" and .pid < 100) and any(.name == "(outside this container)" and .cpu_s > 0)'
}

test_the_state_and_perfetto_have_them() {
	# The state lags by up to 0.4 s, and a busy machine may start the workload as late again.
	around -- sh -c 'sleep 3; true'
	exits 0 lockstep state r --at 2s tasks/workload
	same "$(xargs <out)" 'tasks/workload/sh/child 1 tasks/workload/sleep/sleep 1'
	lockstep export r --format perfetto -o trace.json
	json trace.json '.traceEvents | map(select(.name == "sleep" or .name == "sleep sleeping")) |
		length == 2 and all(.dur >= 2999000) and (.[0].ts - .[1].ts | fabs) < 100000 and .[0].tid != .[1].tid'
}

test_the_long_table_a_follower_and_an_export_have_the_wide_table_s_columns() {
	start_run r $QUICK procfs vmstat -- sh -c "sleep 0.5; $SPIN"
	lockstep table r --follow --long --json --columns 'tasks.*' >followed
	ends_with 0
	lockstep table r --long --json --columns 'tasks.*' | cmp - followed
	lockstep table r --json | jq -s 'map(.["tasks.workload.running"]) | add' >wide
	json followed "select(.column == \"running\").collector == \"tasks\""
	holds "$(cat wide) > 4 && ($(jq -s 'map(select(.instance == "workload" and .column == "running").value) | add' followed) - $(cat wide)) ^ 2 < 1e-8"
	lockstep export r --format openmetrics -o r.om
	has '^lockstep_tasks_sleep.*instance="workload". (1|0.9)' r.om
}

test_what_a_server_did_before_its_first_reply_is_the_server_s_in_every_table() {
	cp /usr/bin/python3 latecomer
	cat >serve.py <<-'END'
		import socket, time
		listener = socket.socket(socket.AF_UNIX)
		listener.bind("socket")
		listener.listen()
		open("begun").read()
		while time.process_time() < 0.4: pass
		open("busied", "w").close()
		client = listener.accept()[0]
		client.recv(1)
		time.sleep(0.2)
		client.send(b"1")
		time.sleep(100)
	END
	mkfifo begun busied
	background ./latecomer serve.py
	within 10 test -S socket
	around -- sh -c ': >begun; cat busied; sleep 1.5; /usr/bin/python3 -c "import socket
client = socket.socket(socket.AF_UNIX); client.connect(\"socket\"); client.send(b\"1\"); client.recv(1)"'
	lockstep table r --json | jq -s 'map(.["tasks.server.running"] | values)' >wide
	json wide 'add > 3'
	lockstep table r --long --json --columns tasks.server.running | jq -s 'map(.value)' >long
	lockstep export r --format openmetrics -o r.om
	awk '/^lockstep_tasks_running.*"server"/ { print $2 }' r.om | jq -s . >exported
	for file in long exported; do
		json $file 'length == ($wide[0] | length) and (add - ($wide[0] | add) | fabs) < 1e-4' --slurpfile wide wide
	done
}

test_a_snapshot_has_the_processes_that_still_run() {
	exits 0 lockstep run -o r $QUICK --ring-time 10s procfs -- sh -c "perl -e '1 while 1' & sleep 1.5; lockstep snapshot r; kill \$!"
	lockstep summary r/snapshots/0001 --json >answer
	json answer '.processes[0] | .name == "perl" and .owner == "workload" and .cpu_s > 0.1'
	lockstep summary r/snapshots/0002 --json >answer
	holds "$(on_path '.program == "sleep" and .state == "sleep"') > 1.49"
}

test_without_them_the_summary_says_what_is_missing() {
	around --tasks never -- sleep 0.3
	json answer '.path == [] and .disturbance == null and .workload.quiet_s == null and all(.findings[]; .about == "machine")'
	tr -s ' \n' '  ' <err | grep -q 'not known, since --tasks is never'
	chmod 777 .
	exits 125 setpriv --reuid nobody --regid nogroup --clear-groups lockstep run -o n --tasks always procfs -- true
	has 'eBPF needs root' err
}

run_tests "$@"
