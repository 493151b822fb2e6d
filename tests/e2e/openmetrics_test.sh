#!/bin/sh
# export --format openmetrics, loaded by promtool into a real Prometheus, in a network namespace of its own.
# shellcheck disable=SC2086,SC2016 # $QUICK is a list of options; scripts for the workload and for jq
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
. "$ROOT/tests/e2e/run.sh"
. "$ROOT/tests/e2e/recipe.sh"
PATH=$(BUILD=$BUILD "$ROOT/tools/unpack" prometheus)/usr/bin:$PATH || exit 1
# Debian 13 has it in a package of its own.
command -v promtool >/dev/null || PATH=$(BUILD=$BUILD "$ROOT/tools/unpack" promtool)/usr/bin:$PATH

ask() {
	path=$1
	shift
	nsenter -t "$SERVER" -n curl -sfG "http://127.0.0.1:9090/$path" "$@"
}

# samples SELECTOR: every sample that it has, as [metric, milliseconds, value].
samples() {
	ask api/v1/query --data-urlencode "query=$1[1h]" |
		jq -c '[.data.result[] | .metric as $metric | .values[] | [$metric, (.[0] * 1000 | round), (.[1] | tonumber)]]'
}

test_prometheus_gives_back_the_table() {
	printf '%s\n' 'name a-b a.b x_total x r/s' 'say"\é 1 2 3 4 0.125' >odd
	exits 0 lockstep run -o build1 $QUICK procfs 'mpstat 1' 'odd=poll:cat odd' -i 1s -- \
		sh -c 'lockstep mark --begin "a\"b"; sleep 1.8; lockstep mark --end "a\"b"; sleep 1'
	write_recipe 'Look at a run in Grafana'
	sed -i 's/^prometheus /exec &/' recipe
	background unshare -n sh -ec 'ip link set lo up; . ./recipe' >log 2>&1
	SERVER=$PID
	within 30 sh -c "grep -q 'Server is ready' log"
	lockstep table --long --json build1 |
		jq -sc 'map(select(.value != null) | [(.time[:19] + "Z" | fromdate) * 1000 + (.time[20:23] | tonumber), .instance, .value]) | sort' >wanted
	samples '{__name__=~"lockstep_(procfs|mpstat|odd|tasks)_.*"}' >all
	jq -c 'map([.[1], .[0].instance // "", .[2]]) | sort' all >got
	json wanted 'length > 300'
	cmp wanted got
	json all "all(.[][0]; .host == \"$(hostname)\" and .run == \"build1\")"
	same "$(jq -r 'map(select(.[0].instance == "say\"\\é") | "\(.[0].__name__)=\(.[2])") | unique | join(" ")' all)" \
		'lockstep_odd_a_b=1 lockstep_odd_a_b_2=2 lockstep_odd_r_per_s=0.125 lockstep_odd_x_2=4 lockstep_odd_x_total=3'
	same "$(samples 'lockstep_phase{phase="a\"b"}' | jq -c 'map(.[2])')" '[1,1,0]'
	has '^# TYPE lockstep_procfs_ctxt counter$' build1.om
	has '^# HELP lockstep_procfs_MemFree .* in kB' build1.om
	# Grafana's panels ask like this.
	last=$(jq 'map(.[0]) | max / 1000' wanted)
	ask api/v1/query_range --data-urlencode 'query=100 - lockstep_mpstat_pct_idle{instance="all"}' \
		-d "start=$last" -d "end=$last" -d step=1 >panel
	ask api/v1/query --data-urlencode 'query=lockstep_mpstat_pct_idle' -d "time=$(jq 'map(.[0]) | max / 1000 + 2' wanted)" >gap
	json gap '.data.result == []'
	json panel ".data.result[0].values[0][1] | tonumber == 100 - $(lockstep table --json build1 | jq -s '.[-1]["mpstat.all.%idle"]')"
}

test_several_runs_share_each_metric() {
	old=$ROOT/tests/runs/format-1
	exits 0 lockstep export "$old" "$old" --format openmetrics --columns 'vmstat.cs' -o two.om
	same "$(grep -c '^# TYPE lockstep_vmstat_cs gauge' two.om)" 1
	same "$(grep -c '^lockstep_vmstat_cs{' two.om)" $((2 * $(lockstep table --long --columns vmstat.cs "$old" | grep -c ',cs,')))
	exits 0 promtool tsdb create-blocks-from openmetrics two.om data
}

test_a_counter_has_its_suffixes_to_itself_in_either_order() {
	printf '%s\n' '# TYPE a_total counter' 'a_total 1' 'a_created 2' 'b_created 3' 'b_total 4' >metrics
	exits 0 lockstep run -o r $QUICK -n 1 'app=poll:cat metrics'
	exits 0 lockstep export r --format openmetrics -o r.om
	same "$(sed -n 's/^lockstep_app_\([ab][a-z_0-9]*\){.*} \([0-9]\) .*/\1=\2/p' r.om | xargs)" \
		'a_total=1 a_created_2=2 b_created=3 b_2_total=4'
}

run_tests "$@"
