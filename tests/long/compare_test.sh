#!/bin/sh
# lockstep compare against SciPy, and the recipes for PostgreSQL and nginx.
# shellcheck disable=SC2016 # scripts for the workload
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
. "$ROOT/tests/e2e/recipe.sh"
. "$ROOT/tests/long/postgres.sh"

test_the_intervals_are_scipys() {
	printf '[preset bench]\nresult = ^(?<instance>\\w+) (?<x>[-\\d.e+]+)\n' >bench.ini
	cat >bench <<-'EOF'
		#!/usr/bin/perl
		srand($ENV{LOCKSTEP_TRIAL} + 100 * $ARGV[0]);
		printf "n%d %.9g\n", $_, ($_ % 4 ? 1 : -1) * 10**($_ % 7 - 3) * (1 + $ARGV[0] * $_ / 100 + rand() * (1 + $ARGV[0] * ($_ % 5)) / 10) for 1 .. 30;
	EOF
	chmod +x bench
	exits 0 lockstep trials -o exp --repeat 12 -i 100ms --presets bench.ini --capture bench procfs \
		--case a='./bench 0' --case b='./bench 1'
	for left in 12 7 5 3; do
		seq -f exp/b/%g $((left + 1)) 12 | xargs rm -rf
		rm -rf apart && cp -a exp/b apart
		for other in exp/b apart; do
			# shellcheck disable=SC2046 # a list of options
			lockstep compare exp/a "$other" --goal wall_s $(seq -f '--goal min:workload.n%g.x' 30) --json
		done
	done >comparisons
	/usr/bin/python3 "$ROOT/tests/long/yuen.py" <comparisons >verdict
	measured "$(cat verdict)"
}

test_compare_two_settings() {
	start_postgres on
	export PGHOST="$PWD" PGUSER=postgres
	cook 'Compare two settings'
	has '^\*\*off is better than on: workload.tps is [0-9.]+% higher' out
	has '^\| disk_flushes \|.*\| -([89][0-9.]+|100)% \|' out
	measured "$(grep -A 5 '^\*\*off' out)"
	exits 3 lockstep compare exp/off exp/on --fail-above 3% --json
	json out '.causes[0] | [.program, .owner, .state, .call] == ["postgres", "server", "disk", "fdatasync"]'
}

test_sweep_a_server() {
	write_recipe "Sweep a server's workers"
	chmod 777 .
	exits 0 env SUDO_UID=65534 SUDO_GID=65534 unshare --net sh -ec 'ip link set lo up; . ./recipe'
	same "$(started_by_test | xargs -r ps -o comm= -p | grep -c nginx)" 0
	same "$(grep -Ec '^\| [123] \| web\+workers=[124] \| [124] \| [0-9,]+/s \| [0-9.]+ .s \| [123] \|' out)" 3
	measured "$(grep -A 6 'The cases by' out)"
	lockstep table sweep --processes --json | jq -s 'map(select(.owner == "server" and .name == "nginx")) |
		group_by([.case, .trial]) | map({workers: (.[0].workers | tonumber), seen: length})' >servers
	json servers 'length >= 15 and all(.seen <= .workers + 1) and any(.seen > 2)'
}

run_tests "$@"
