#!/bin/sh
# PCP archives and the agent, read back by PCP's own tools. Expected values are lockstep table's.
# shellcheck disable=SC2317 # run_tests calls the tests
PROGRAMS=$("$(dirname "$0")/../../tools/unpack-pcp") || exit 1
# shellcheck source=tests/e2e/outlets.sh
. "$(dirname "$0")/outlets.sh"
. "$ROOT/tests/e2e/phased.sh"
PATH=$PROGRAMS:$BUILD/tools/bench:$PATH

# Keeps PCP's programs to the test's own directory.
set_up() {
	[ -e "$BUILD/pcp/choice-yes.ld" ] || skip "built with PCP=no"
	mkdir pcp
	export PCP_BINADM_DIR="$PROGRAMS" PCP_RUN_DIR="$PWD/pcp" PCP_TMP_DIR="$PWD/pcp" \
		PCP_LOG_DIR="$PWD/pcp" PCP_VAR_DIR="$PWD/pcp" PCP_SYSCONF_DIR="$PWD/pcp" \
		PCP_PYTHON_PROG=/usr/bin/python3 \
		PCP_DERIVED_CONFIG='' PMCD_SOCKET="$PWD/pcp/socket" HOME="$PWD" TZ=UTC
}

# start_pmcd AGENT_ARGUMENT...: it follows the run "live".
start_pmcd() {
	pmnsmerge -f "$PROGRAMS/root_pmcd" "$BUILD/pcp/pmns" pmns
	cat >pmcd.conf <<-EOF
		pmcd 2 dso pmcd_init $PROGRAMS/pmda_pmcd.so
		lockstep 460 pipe binary $BUILD/pcp/pmdalockstep -l $PWD/agent.log ${*:-$PWD/live}
	EOF
	background pmcd -f -A -U "$(id -un)" -c "$PWD/pmcd.conf" -n "$PWD/pmns" -l "$PWD/pmcd.log" \
		-s "$PMCD_SOCKET" -i 127.0.0.1
	PMCD=$PID
	within 10 pminfo -f lockstep.agent.connected
}

start_live() {
	background quick -o live 'disk=poll:printf "dev r/s\nsda 1.5\nsdb 7\n"' "$@" 2>live.log
	LIVE=$PID
	within 10 has_rows live 1
}

# is METRIC VALUE
is() {
	[ "$(pmprobe -v "$1" | cut -d ' ' -f 2-)" = "$2" ]
}

# Every number of the archive, and of the long table, as "time collector instance column value".
archive_cells() {
	pmrep -a "$1" -u -o csv -l '	' -P 12 -r -f '%Y-%m-%dT%H:%M:%S.%fZ' -Z UTC lockstep >cells.tsv
	pminfo -a "$1" -t lockstep | awk -F '\t' '
		NR == FNR { split($0, word, /[][ :]+/); source[word[1]] = word[2]; next }
		# An instance is METRIC-NAME in PCP 6, and METRIC[NAME] in 7.
		FNR == 1 { gsub(/"|\]/, ""); gsub(/\[/, "-"); split($0, heading); next }
		{
			gsub(/"/, "")
			for (i = 2; i <= NF; i++) {
				metric = instance = heading[i]
				sub(/-.*/, "", metric)
				sub(/^[^-]*-?/, "", instance)
				if ($i != "" && metric !~ /^lockstep\.run\./)
					printf "%s %s %s %.17g\n", $1, source[metric], instance, $i
			}
		}' - cells.tsv | sort
}

table_cells() {
	lockstep table --long "$1" 2>/dev/null |
		awk -F, 'NR > 1 && $7 != "" { printf "%s %s.%s %s %.17g\n", $2, $4, $6, $5, $7 }' | sort
}

test_archive_of_a_real_run_equals_the_table() {
	set_up
	record_phased run --offset 1237us
	lockstep export run --format pcp -o archive
	pmlogcheck archive >check 2>&1
	same "$(cat check)" ''
	table_cells run >wanted
	has '237Z meter.board  250$' wanted
	archive_cells archive | diff wanted -
	pmval -U archive -f 0 lockstep.run.phase >phases
	has 'build/link' phases
	# Between the rows too, a gap is not filled with the last value.
	pmval -a archive -t 0.05 lockstep.flaky.up >bridged 2>&1
	holds "$(grep -c 'No values' bridged) >= 2 * $(jq 'map(select(.["flaky.up"] == null)) | length' run.json)"
	has 'No values' bridged
}

test_archive_has_instances_units_and_semantics() {
	set_up
	make_run made 20 node7 0 1010
	lockstep export made --format pcp -o archive
	table_cells made >wanted
	holds "$(wc -l <wanted) > 2000"
	archive_cells archive | diff wanted -
	pmdumplog -l archive >label
	has 'host node7' label
	pminfo -a archive -d lockstep.iostat.rkB_per_s | tr '\n' ' ' >about
	has 'double +InDom: 460\.[0-9]+.*Semantics: instant +Units: Kbyte / sec' about
	pminfo -a archive -d lockstep.vmstat.cs | tr '\n' ' ' >about
	has 'PM_INDOM_NULL.*Units: count / sec' about
	pminfo -a archive -f lockstep.mpstat.pct_usr >cpus
	same "$(grep -o '"[^"]*"' cpus | tr -d '\n')" '"all""0""1""2""3"'
}

test_archive_spells_out_control_characters() {
	set_up
	escape=$(printf '\033')
	printf '{"a\\u001b[2Jb": 1}\n' >values
	printf 'n%s[2J' "$escape" >name
	# shellcheck disable=SC2016 # for the inner shells
	unshare --uts sh -c 'cat name >/proc/sys/kernel/hostname; exec "$@"' - \
		lockstep run -o run -i 50ms --hold none 'poll:cat values' -- \
		sh -c 'lockstep mark --begin "p$0"; lockstep mark "m$0"; sleep 0.2' "${escape}[2J"
	lockstep export run --format pcp -o archive
	{ pmdumplog -a archive && pminfo -a archive -t; } >shown
	lacks "$escape" shown
	has 'host n.x1b' shown
	has '"p.x1b' shown
	has '"m.x1b' shown
}

test_archive_refuses_bad_input() {
	set_up
	make_run made 5
	exits 1 lockstep export made --format pcp --from 1h -o archive
	has 'no rows between' err
	exits 1 lockstep export made --format pcp --columns nothing -o archive
	exits 1 lockstep export made --format pcp -o nowhere/archive
	exits 2 lockstep export made made --format pcp -o archive
	same "$(echo archive*)" 'archive*'
	echo precious >archive.meta
	exits 1 lockstep export made --format pcp -o archive
	has 'exists already' err
	same "$(cat archive*)" precious
}

test_agent_under_pmcd_follows_one_run_after_another() {
	set_up
	start_pmcd
	is lockstep.agent.connected '1 0'
	start_live
	within 10 is lockstep.disk.r_per_s '2 1.5 7'
	pminfo -f lockstep.disk.r_per_s >values
	has 'inst \[1 or "sdb"\] value 7$' values
	exits 1 pmstore lockstep.t.ns 5
	echo 'log mandatory on 20 msec { lockstep.t.ns lockstep.run.barrier lockstep.run.skew }' >config
	pmlogger -c config -l pmlogger.log -s 40 -U "$(id -un)" logged
	kill "$LIVE"
	wait "$LIVE" || true
	within 10 is lockstep.t.ns 0

	pmrep -a logged -u -o csv -P 3 -r -H lockstep.run.barrier lockstep.t.ns lockstep.run.skew |
		awk -F, '$2 != "" { printf "%s %d %.3f\n", $2, $3, $4 }' | sort -u >got
	lockstep table --json live | jq -r '"\(.barrier) \(.["t.ns"]) \(.skew_us)"' |
		awk '{ printf "%s %d %.3f\n", $1, $2, $3 }' | sort >wanted
	holds "$(wc -l <got) >= 5"
	same "$(comm -23 got wanted)" ''

	rm -r live
	background quick -o live 'other=poll:echo x=3' 2>live.log
	within 10 is lockstep.other.x '1 3'
	is lockstep.disk.r_per_s 0
}

test_agent_gives_each_client_its_own_events() {
	set_up
	start_live
	start_pmcd
	background pmevent -t 0.1 -x 'type == "mark"' lockstep.events.records >marks
	background pmevent -t 0.1 -x 'type == "sample" && collector == "disk"' \
		lockstep.events.records >samples
	SAMPLES=$PID
	echo 'log mandatory on 100 msec { lockstep.events.records }' >config
	background pmlogger -c config -l pmlogger.log -U "$(id -un)" logged
	LOGGER=$PID
	within 10 is lockstep.agent.clients '1 3'
	lockstep mark --run live hello answer=42
	within 10 grep -q 'hello.*42' marks
	within 10 grep -q 'lockstep.events.collector "disk"' samples
	lacks '"sample"' marks
	lacks '"mark"|collector "t"' samples
	sleep 0.3
	kill "$SAMPLES" "$LOGGER"
	wait "$LOGGER" || true
	within 10 is lockstep.agent.clients '1 1'
	pmevent -a logged lockstep.events.records >replayed
	has 'hello.*42' replayed
	exits 1 pmevent -s 1 -x 'colour == 1' lockstep.events.records
	has "filter: .*colour" agent.log
}

test_agent_counts_what_a_slow_client_misses() {
	set_up
	make_key key
	start_live --listen 127.0.0.1:7411 --key key
	start_pmcd -q 3 -k "$PWD/key" tcp://127.0.0.1:7411
	pmevent -s 4 -t 0.5 -x 'type == "barrier"' lockstep.events.records >events
	# Between the first barrier and the last, each one was either given or counted.
	awk '/lockstep.events.barrier/ { if (!given++) first = $2; last = $2; counted += waiting; waiting = 0 }
		/==>/ && given { sub(/.*==> /, ""); waiting += $1 }
		END { exit !(counted > 0 && last - first + 1 == given + counted) }' events ||
		fail "$(cut -c 1-100 events)"
	kill -0 "$PMCD"
}

test_agent_in_a_local_context() {
	set_up
	start_live
	set -- -L -n "$BUILD/pcp/pmns" -K clear -K "add,460,$BUILD/pcp/pmda_lockstep.so,lockstep_init"
	LOCKSTEP_RUN=live pminfo "$@" -dft lockstep >values
	has 'inst \[0 or "sda"\] value 1.5$' values
	has '^lockstep.run.skew \[the largest' values
	pminfo "$@" -f lockstep >refused 2>&1 || true
	has 'set LOCKSTEP_RUN' refused
}

run_tests "$@"
