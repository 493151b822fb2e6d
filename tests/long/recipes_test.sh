#!/bin/sh
# The recipes that take longer, or need more programs, taken from their page.
# shellcheck disable=SC2016,SC2317 # scripts for the workload; run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
. "$ROOT/tests/e2e/run.sh"
. "$ROOT/tests/e2e/recipe.sh"

test_find_the_cause_of_a_regression() {
	for each in old:0 new:30; do
		mkdir "${each%:*}"
		gcc -O2 -DSLOWER="${each#*:}" "$ROOT/tests/e2e/hot.c" -o "${each%:*}/hot"
		printf '#!/bin/sh\nexec %s/hot work 300\n' "${each%:*}" >"${each%:*}/bench"
		chmod +x "${each%:*}/bench"
	done
	cook 'Find the cause of a regression'
	has 'new is worse than old' out
	has 'hot running.*third' out
}

# commit_bench SECONDS
commit_bench() {
	printf '#!/bin/sh\nexec sleep %s\n' "$1" >bench.sh
	git add bench.sh
	git -c user.name=test -c user.email=test@localhost commit -q --allow-empty -m "$1"
}

# gate STATUS COMMAND...: of the last commit against the one before.
gate() {
	wanted=$1
	shift
	rm -rf base gate bench
	git -c safe.directory='*' worktree prune
	exits "$wanted" "$@" env -u MAKEFLAGS BASE=HEAD~ sh -e recipe
}

test_gate_a_pull_request() {
	share_programs
	git init -q .
	write_recipe 'Gate a pull request'
	commit_bench 0.1
	commit_bench 0.1
	gate 0 env SUDO=env
	commit_bench 0.12
	gate 3 env SUDO=env
	has 'sleep sleeping' verdict.md
	chown -R 65534 .
	gate 3 as_nobody env HOME="$PWD"
	has 'change is worse than base' verdict.md
	lacks 'sleep sleeping' verdict.md
}

test_a_server_that_is_already_running() {
	gcc -O2 "$ROOT/tests/e2e/hot.c" -o hot
	background sh -c 'while :; do ./hot shares 300; done'
	echo "$PID" >server.pid
	cook 'A server that is already running'
	lockstep summary live1 --json >summed
	json summed '.functions[0].name == "sixty"'
	kill -0 "$PID"
}

test_a_container() {
	mkdir -p rootfs/bin
	gcc -O2 -static "$ROOT/tests/e2e/hot.c" -o rootfs/bin/hot
	runc spec
	jq '.process += {terminal: false, args: ["/bin/hot", "shares", "8000"]} | del(.linux.resources) |
		.linux.cgroupsPath = "lockstep-recipe"' config.json >changed
	mv changed config.json
	mkdir bin
	printf '#!/bin/sh\nexec %s --root %s/state "$@"\n' "$(command -v runc)" "$PWD" >bin/runc
	chmod +x bin/runc
	PATH=$PWD/bin:$PATH
	background unshare -m runc run web
	within 10 sh -c 'runc state web | grep -q running'
	cook 'A container'
	wait "$PID"
	lockstep summary box1 --json >summed
	json summed '.functions[0].name == "sixty" and .stacks.whole > 0.95 * .stacks.samples'
}

test_a_result_reaches_the_verdict_and_then_pandas_and_parquet() {
	printf '#!/bin/sh\necho "solved $((100 * $# + 100 + LOCKSTEP_TRIAL %% 3)) puzzles"\n' >solver
	chmod +x solver
	cook "Judge by a benchmark's own result"
	has 'cached is better than plain: workload.puzzles is (9[0-9]|100)[.0-9]*% higher' out
	PATH=/usr/bin:$PATH:$BUILD/duckdb/bin
	if ! command -v duckdb; then
		command -v micromamba || skip "neither duckdb nor micromamba is installed"
		micromamba create -qy -p "$BUILD/duckdb" -c conda-forge duckdb-cli
	fi
	cook 'Trials in pandas and Parquet'
	has '^cached +201' out
	same "$(duckdb -csv -noheader -c "SELECT count(*) FROM 'values.parquet'")" "$(($(wc -l <values.csv) - 1))"
}

run_tests "$@"
