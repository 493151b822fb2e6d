#!/bin/sh
# Real programs' threads' time and critical path, against perf sched's trace of the same run.
# shellcheck disable=SC2016,SC2086 # inner shells; $server is a list of options
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
# shellcheck source=tests/long/postgres.sh
. "$ROOT/tests/long/postgres.sh"

# traced COMMAND...: it leaves a run in r. By program, `witness` gets the seconds that its threads
# ran, and those that they spent in uninterruptible sleep.
traced() {
	exits 0 unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing &&
		exec perf sched record -q -k monotonic -m 16M -o switches -- "$@"' sh "$@"
	times=$(lockstep events r --json | jq -rs 'map(select(.type == "workload").time_ns / 1e9) | join(",")')
	perf script -i switches --time "$times" -F trace:time,event,trace --ns | awk '
		function field(name) { return match($0, name "=[^ ]*") ? substr($0, RSTART + length(name) + 1, RLENGTH - length(name) - 1) : "" }
		/sched_stat_runtime/ { running[field("comm")] += field("runtime") / 1e9 }
		/sched_switch/ && field("prev_state") == "D" { slept[thread = field("prev_pid")] = $1; name[thread] = field("prev_comm") }
		/sched_wak/ && slept[thread = field(" pid")] { held[name[thread]] += $1 - slept[thread]; slept[thread] = 0 }
		END { for (each in running) printf "{\"%s\": {\"running\": %f, \"held\": %f}}\n", each, running[each], held[each] }' |
		jq -s add >witness
	lockstep summary r --json >answer
}

# agrees WHAT OURS THEIRS: to within 3% of the wall time.
agrees() {
	ours=$(jq "$2" answer) theirs=$(jq "$3" witness)
	measured "$1: $ours s, and by perf sched $theirs"
	holds "$theirs > 0 && ($ours - $theirs) ^ 2 < (0.03 * $(jq .workload.wall_s answer)) ^ 2"
}

on_path() {
	echo "[0, (.path[] | select($1).s)] | add"
}

test_a_c_build() {
	# With one job, all the work is on the path.
	traced lockstep run -o r procfs -- make -s -C "$ROOT" BUILD="$PWD/objects" GENERATED= CC=/usr/bin/gcc \
		"$PWD/objects/user/expr/parse.o" "$PWD/objects/user/expr/evaluate.o" "$PWD/objects/user/date/stamp.o"
	for program in cc1 as; do
		agrees "$program on the path" "$(on_path ".program == \"$program\" and .state == \"running\"")" ".[\"$program\"].running"
	done
}

# runs_and_sleeps PROGRAM: its main thread, which perf knows by that name, worked, and slept for 0.5 s.
runs_and_sleeps() {
	agrees "$1 on the path" "$(on_path ".program == \"$1\" and .state == \"running\"")" ".[\"$1\"].running"
	holds "($(jq "$(on_path '.state == "sleep"')" answer) - 0.5) ^ 2 < 0.03 ^ 2"
}

test_a_python_test_suite() {
	cat >test_it.py <<-'END'
		import subprocess, sys, time, unittest
		class Cases(unittest.TestCase):
		    def test_work(self): self.assertTrue(sum(i * i for i in range(10 ** 7)))
		    def test_child(self): subprocess.run([sys.executable, "-c", "sum(range(10 ** 7))"], check=True)
		    def test_wait(self): time.sleep(0.5)
	END
	traced lockstep run -o r procfs -- /usr/bin/python3 -m unittest
	runs_and_sleeps python3
}

test_node() {
	traced lockstep run -o r procfs -- node --single-threaded -e 'process.title = "node"
		const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2); fib(37); setTimeout(() => fib(37), 500)'
	runs_and_sleeps node
}

test_java() {
	echo 'class Job { public static void main(String[] words) throws Exception { long sum = 0;
		for (long i = 1; i < 1000000000; i++) sum += sum % i + 1; Thread.sleep(500); System.out.println(sum); } }' >Job.java
	javac Job.java
	traced lockstep run -o r procfs -- java Job
	runs_and_sleeps java
}

test_nginx_behind_a_client() {
	echo 'daemon off; pid nginx.pid; events {} http { access_log off; client_body_temp_path tmp; proxy_temp_path tmp;
		fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
		server { listen 127.0.0.1:8091; return 200 "hello"; } }' >nginx.conf
	background nginx -p . -c nginx.conf -e stderr
	within 10 curl -fsS --noproxy '*' http://127.0.0.1:8091/
	traced lockstep run -o r procfs -- ab -q -k -n 30000 http://127.0.0.1:8091/
	agrees 'the server running' '.processes[] | select(.name == "nginx" and .owner == "server").cpu_s' .nginx.running
	agrees 'the client running' '.processes[] | select(.name == "ab").cpu_s' .ab.running
	holds "$(jq "($(on_path '.program == "nginx" and .state == "running"')) / .workload.wall_s" answer) > 0.1"
}

# These neighbours hardly yield their CPUs, so the workload's threads wait only for each other.
test_neighbours_that_keep_their_cpus_to_themselves_are_named() {
	echo '1 while (times)[0] + (times)[1] < 0.5' >spin
	cp /bin/dash neighbour
	for cpu in $(seq $(($(nproc) - 1))); do
		background timeout 10 taskset -c "$cpu" nice -n -20 ./neighbour -c 'while :; do :; done'
	done
	exits 0 lockstep run -o free -- sh -c 'perl spin & perl spin; wait'
	exits 0 lockstep run -o pinned -- taskset -c 0 sh -c 'perl spin & perl spin; wait'
	lockstep summary free --json >answer
	measured "$(jq -c '[.workload.wall_s, .disturbance.s, .disturbance.hindered.s]' answer)"
	json answer '(.workload.wall_s - .disturbance.hindered.s - .disturbance.s - 0.5) / .workload.wall_s | fabs < 0.06'
	json answer '(.disturbance | .hindered.by + .by | any(.name == "neighbour")) and (.trust.ok | not)'
	lockstep summary pinned --json >answer
	json answer '.disturbance.hindered.s < 0.05 * .workload.wall_s'
}

test_a_process_that_never_leaves_its_cpu_is_measured() {
	background timeout 5 sh -c 'echo $$ >pid; exec taskset -c 1 chrt -f 1 sh -c "while :; do :; done"'
	within 5 test -s pid
	for _ in 1 2 3; do
		rm -rf r
		exits 0 taskset -c 0 lockstep run -o r -i 100ms -d 300ms --pid "$(cat pid)" procfs
		lockstep summary r --json >answer
		measured "$(jq -c '.workload | [.wall_s, .cpu_s]' answer)"
		json answer '.workload.cpu_s > 0.75 * .workload.wall_s'
	done
}

test_postgresql_commits() {
	start_postgres on
	traced lockstep run -o r procfs -- pgbench $server -n -N -t 3000
	agrees 'the server running' '.processes[] | select(.name == "postgres" and .owner == "server").cpu_s' .postgres.running
	agrees 'the disk on the path' "$(on_path '.program == "postgres" and .state == "disk"')" .postgres.held
	json answer '.path | map(select(.state == "disk"))[0].call == "fdatasync"'
}

test_two_mpi_ranks() {
	cp /usr/bin/python3 rank
	cat >job.py <<-'END'
		import time
		from mpi4py import MPI
		MPI.COMM_WORLD.barrier()
		time.sleep(0.5)
		until = time.process_time() + 1 + MPI.COMM_WORLD.rank
		while time.process_time() < until: pass
		MPI.COMM_WORLD.barrier()
	END
	traced lockstep run -o r procfs -- mpirun --allow-run-as-root --oversubscribe --mca btl self,vader \
		--mca oob_tcp_if_include lo -n 2 ./rank job.py
	agrees 'both ranks running' '.processes[] | select(.name == "rank").cpu_s' .rank.running
	holds "$(jq "$(on_path '.program == "rank" and .state == "running"')" answer) > 1.95"
	holds "$(jq "$(on_path '.program == "rank" and .state == "sleep"')" answer) > 0.49"
}

run_tests "$@"
