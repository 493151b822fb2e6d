# shellcheck shell=sh
# A real run for the tests of the report and the exports: three phases at ten barriers a second.
# The meter draws 100 W, and 250 W in the phase build; `flaky` fails in the phase test.

# record_phased DIR [OPTION...]: also writes DIR.json, the table with an object for each row.
record_phased() {
	run=$1
	shift
	echo 100 >"$run.watts"
	cat >"$run.job" <<-EOF
		lockstep mark --begin fetch; sleep 0.6; lockstep mark --end fetch
		lockstep mark --begin build jobs=8; echo 250 >$run.next; mv $run.next $run.watts
		sleep 0.4; lockstep mark --begin link; sleep 0.5; lockstep mark --end link
		echo 100 >$run.next; mv $run.next $run.watts; lockstep mark --end build
		lockstep mark '</script><img src=x onerror=alert(1)>"'
		lockstep mark --begin test; sleep 0.2; touch $run.down; sleep 0.4; rm $run.down; sleep 0.3
	EOF
	lockstep run -o "$run" -i 100ms --tolerance 50ms --stay-awake never --observe ebpf "$@" perf \
		"meter=poll:read w <$run.watts; echo board=\${w}W" \
		"twin=poll:read w <$run.watts; echo less=\$((1000 - w)) tick=\$((\$\$ % 97)).25" \
		"flaky=poll:[ ! -e $run.down ] && echo up=1" -- sh "$run.job" 2>"$run.log" ||
		{ cat "$run.log" >&2 && return 1; }
	lockstep table --json "$run" 2>/dev/null | jq -s . >"$run.json"
}
