#!/bin/sh
# shellcheck disable=SC2317 # run_tests calls the tests
PACKAGES='openmpi-bin python3-mpi4py slurmctld slurmd slurm-client munge chromium'
# shellcheck source=tests/long/hosts.sh
. "$(dirname "$0")/hosts.sh"

# The ranks exchange a message, so the job works only if each still reaches its launcher through lockstep.
write_job() {
	cat >job.py <<-'EOF'
		import subprocess, time
		from mpi4py import MPI
		assert MPI.COMM_WORLD.allreduce(1) == 3
		subprocess.run(["lockstep", "mark", "--begin", "solve"], check=True)
		time.sleep(6)
	EOF
}

start_mpi() {
	make_hosts 3
	write_job
	cat >agent <<-EOF
		#!/bin/sh
		host=\$1 && shift
		exec "$WORK/on" "\$host" sh -c "\$*"
	EOF
	chmod +x agent
}

launch() {
	timeout 100 mpirun --allow-run-as-root --mca plm_rsh_agent "$WORK/agent" --mca btl self,tcp \
		--mca pml ob1 --mca mpi_yield_when_idle 1 --bind-to none --host node1,node2,node3 \
		--map-by ppr:1:node -x PATH "$@"
}

# assert_joined LAUNCHER RUN...: the three hosts share rows, and their clocks' error is shown.
assert_joined() {
	launcher=$1
	shift
	same $# 3
	for run; do json "$run/run.json" '.period_ns == 1e9 and .locked and has("clock_error_ns")'; done
	exits 0 lockstep table "$@"
	has 'clock' err
	cells out skew_us >skews
	for n in 1 2 3; do cells out "node$n.vmstat.cs" >"cs$n"; done
	paste -d, skews cs1 cs2 cs3 | grep -E '^[0-9.]+(,[0-9.]+){3}$' | cut -d, -f1 | sort -n >shared
	rows=$(wc -l <shared)
	holds "$rows >= 4"
	median=$(sed -n "$(((rows + 1) / 2))p" shared)
	holds "$median < 20000"
	measured "$launcher: $rows rows on all 3 hosts, median skew $median us"
}

test_open_mpi_with_a_directory_for_each_host() {
	start_mpi
	launch lockstep run --exact -o 'job/%h' vmstat mpstat -- /usr/bin/python3 job.py
	assert_joined 'mpirun, -o' job/*
	has ',solve,' out
	lockstep report job/* -o job.html
	chromium --headless --no-sandbox --user-data-dir="$WORK/browser" --virtual-time-budget=10000 \
		--dump-dom "file://$WORK/job.html" >page 2>browser.log
	has '>[^<]*node3' page
}

test_open_mpi_with_a_receiver() {
	start_mpi
	make_key key
	receiver --listen :7410 --key key -o job --count 3
	launch lockstep run --exact --send head:7410 --key key vmstat -- /usr/bin/python3 job.py
	wait "$RECEIVER"
	assert_joined 'mpirun, --send' job/*
}

test_hosts_with_different_periods_are_refused() {
	make_hosts 2
	background ./on node1 lockstep run -i 100ms -d 3s --hold none -o 'job/%h' 't=poll:date +ns=%N'
	./on node2 lockstep run -i 150ms -d 3s --hold none -o 'job/%h' 't=poll:date +ns=%N'
	wait "$PID"
	exits 1 lockstep table job/*
	has '100ms.*150ms.*--exact' err
	exits 1 lockstep report job/* -o job.html
	has '100ms.*150ms.*--exact' err
}

nodes_are_idle() {
	[ "$(sinfo --noheader --states idle --format %D)" = 3 ]
}

start_slurm() {
	make_hosts 3
	mkdir state
	export SLURM_CONF="$WORK/slurm.conf"
	cat >slurm.conf <<-EOF
		ClusterName=test
		SlurmctldHost=head
		SlurmUser=root
		AuthInfo=socket=$WORK/munge.sock
		StateSaveLocation=$WORK/state
		SlurmctldPidFile=$WORK/slurmctld.pid
		SlurmdPidFile=$WORK/slurmd-%n.pid
		SlurmdSpoolDir=$WORK/spool-%n
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		SlurmdParameters=config_overrides
		MailProg=/bin/true
		ReturnToService=2
		NodeName=node[1-3] CPUs=2
		PartitionName=all Nodes=ALL Default=YES
	EOF
	# Slurm must not see the real cgroups, which are the machine's.
	mount -t tmpfs tmpfs /sys/fs/cgroup
	at_exit 'umount -l /sys/fs/cgroup'
	echo CgroupPlugin=cgroup/v1 >cgroup.conf
	(umask 077 && head -c 128 /dev/urandom >munge.key)
	background munged --foreground --force --key-file munge.key --socket "$WORK/munge.sock" \
		--pid-file munge.pid --seed-file munge.seed 2>munge.log
	within 10 test -S munge.sock
	background slurmctld -D 2>slurmctld.log
	for n in 1 2 3; do background ./on "node$n" slurmd -D 2>"slurmd$n.log"; done
	within 60 nodes_are_idle
}

test_slurm_as_root_and_as_a_plain_user() {
	start_slurm
	timeout 100 srun --nodes 3 --ntasks-per-node 1 lockstep run --exact -o 'job/%h' vmstat mpstat -- sleep 8
	assert_joined 'srun, root' job/*

	cp "$BUILD/lockstep" .
	make_key key
	chown nobody key
	receiver --listen :7410 --key key -o sent --count 3
	timeout 100 runuser -u nobody -- srun --nodes 3 --ntasks-per-node 1 \
		./lockstep run --exact --tolerance 10ms --send head:7410 --key key vmstat -- sleep 8
	wait "$RECEIVER"
	assert_joined 'srun, plain user' sent/*

	# shellcheck disable=SC2016 # for the ranks' shells
	timeout 100 srun --nodes 3 --ntasks-per-node 2 sh -c '[ "$SLURM_LOCALID" = 0 ] &&
		exec lockstep run --exact -i 200ms -o "ranks/%h" perf -- "$@"
		exec "$@"' - printenv SLURM_PROCID >ids
	same "$(sort ids | xargs)" '0 1 2 3 4 5'
	same "$(echo ranks/*)" 'ranks/node1 ranks/node2 ranks/node3'

	# When two ranks name the same directory, one records a whole run and the other fails.
	exits 125 timeout 100 srun --nodes 1 --ntasks 2 \
		lockstep run -i 100ms -n 10 --hold none -o 'twice/%h' 't=poll:date +ns=%N'
	has 'one run a host' err
	json twice/*/run.json '.barriers == 10'
}

run_tests "$@"
