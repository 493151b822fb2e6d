# shellcheck shell=sh
# Short runs: how long the commands take, and how exact the edges are.

# time_command CASE TIMES COMMAND...: from its start to its end.
time_command() {
	case=$1 times=$2
	shift 2
	chosen "$case" default || return 0
	for _ in $(seq "$times"); do
		rm -rf r
		echo "$(elapsed_ns "$@")e-9"
	done | jq -sc '{values: .}' | record command "$case" default
}

time_commands() {
	time_command 'run -- true' "$1" lockstep run -o r -- true
	cp "$BUILD/lockstep" .
	chmod 777 .
	time_command 'run -- true, as a plain user' "$1" setpriv --reuid 65534 --regid 65534 --clear-groups ./lockstep run -o r -- true
	time_command 'preview procfs' 1 lockstep preview procfs
	time_command check 1 lockstep check
	start_lockstep -- sleep 3600
	for _ in $(seq "$1"); do
		echo "$(elapsed_ns lockstep mark --run r --begin a)e-9"
	done | jq -sc '{values: .}' | record command mark default
	kill "$RUN_PID" && { wait "$RUN_PID" || true; }
}

# The error in percent of 30 J in 0.3 s, and of ten phases of 50 ms with 3 J each, between others.
energy_errors() {
	chosen energy default || return 0
	mkdir -p zones/intel-rapl:0
	echo 262143328850 >zones/intel-rapl:0/max_energy_range_uj
	echo 1 >zones/intel-rapl:0/energy_uj
	printf '[collector rapl]\nargs = %s/zones\n' "$PWD" >zones.ini
	# shellcheck disable=SC2016 # a script
	use='use() { f=zones/intel-rapl:0/energy_uj; echo $(($(cat $f) + $1 * 1000000)) >next; mv next $f; sleep $2; }'
	set -- 'a workload of 0.3 s' 'use 30 0.3' 'phases of 50 ms' \
		'for _ in 0 1 2 3 4 5 6 7 8 9; do lockstep mark --begin a; use 3 0.05; lockstep mark --end a; use 9 0.05; done'
	while [ $# -gt 0 ]; do
		rm -rf r
		lockstep run -o r -c zones.ini -- sh -c "$use; $2" 2>log
		lockstep summary r --json | jq -c '{values: [.phases[0].joules[] / 30 - 1 | fabs * 100]}' | record energy "$1" default
		shift 2
	done
}
