#!/bin/sh
# Sources that lockstep reads by itself: scrapes, and files.
# shellcheck disable=SC2016,SC2086,SC2317 # inner shells; $QUICK is a list of words; run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$(dirname "$0")/run.sh"

# start_exporter [CERTIFICATE KEY]: sets $AT to its address.
start_exporter() {
	background /usr/bin/python3 "$ROOT/tests/e2e/exporter.py" "$@" >port 2>requests
	within 10 test -s port
	AT=127.0.0.1:$(cat port)
}

samples_of() {
	jq -r '[.collectors[] | "\(.name)=\(.samples)"] | join(" ")' "$1/run.json"
}

test_a_scrape_asks_at_the_barrier_over_one_connection() {
	start_exporter
	http_proxy=http://127.0.0.1:9 exits 0 lockstep run -o r $QUICK -n 10 "app=scrape:http://$AT/slow"
	same "$(sort -u requests | wc -l)" 1
	json r/run.json '.collectors[0] | .samples == 10 and .in_process and .basis == "read" and
		.span_ns.p50 > 30e6 and .span_ns.p50 < 80e6'
	# By the server's own clock.
	lockstep table r --json | jq -s 'map(.["app.by=me.asked"] * 1000 - .barrier * 100) | sort' >late
	json late 'length == 10 and .[0] > -5 and .[5] < 15'
}

test_a_server_that_hangs_or_sends_too_much_or_garbage_leaves_gaps_for_itself_alone() {
	start_exporter
	printf '[collector huge]\nscrape = http://%s/huge\nmax-reply = 1MiB\n' $AT >run.ini
	exits 0 lockstep run -o r -i 250ms --tolerance 20ms -n 4 -c run.ini "good=scrape:http://$AT/metrics" \
		"hangs=scrape:http://$AT/hangs" "garbage=scrape:http://$AT/garbage" "gone=scrape:http://127.0.0.1:9/" procfs
	same "$(samples_of r)" 'huge=0 good=4 hangs=0 garbage=4 gone=0 procfs=4'
	has 'huge failed.*longer than max-reply' err
	has 'hangs timed out' err
	has 'gone failed.*[Cc]onnect' err
	lockstep table r --json 2>warnings | jq -s . >rows
	json rows 'all(.["good.by=me.asked"] > 0 and
		(to_entries | all(.value == null or (.key | test("^garbage.(?!window_ms|span_ms)") | not))))'
	has 'garbage: .*not understood' warnings
}

test_tls_and_credentials_from_files() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate \
		-subj /CN=test -addext subjectAltName=IP:127.0.0.1 2>/dev/null
	start_exporter
	plain=$AT
	rm port
	start_exporter certificate key
	printf '\357\273\277ann:s3cret\r\n' >password
	echo t0ken >token
	cat >run.ini <<-EOF
		[collector basic]
		scrape = https://$AT/basic
		ca-file = certificate
		password-file = password
		[collector bearer]
		scrape = https://$AT/bearer
		insecure = yes
		token-file = token
		[collector inline]
		scrape = https://ann:s3cret@$AT/basic
		insecure = yes
		[collector upgraded]
		scrape = http://$plain/to-tls/$AT/basic
		ca-file = certificate
		password-file = password
		[collector nobody]
		scrape = https://$AT/bearer
		insecure = yes
		[collector distrusted]
		scrape = https://$AT/metrics
	EOF
	exits 0 lockstep run -o r -i 1s --tolerance 50ms -n 2 -c run.ini
	same "$(samples_of r)" 'basic=2 bearer=2 inline=2 upgraded=2 nobody=0 distrusted=0'
	has 'nobody failed.*status 401' err
	has 'distrusted failed.*certificate.*ca-file' err
	! grep -rae s3cret -e t0ken r err || fail "a secret is stored"
}

# asked PATH: how often.
asked() {
	grep -c "^$1 " requests || true
}

test_a_refused_password_is_not_sent_again_until_its_file_changes() {
	start_exporter
	echo ann:mistyped | tee password >unchanged
	echo stale >token
	cat >run.ini <<-EOF
		[collector basic]
		scrape = http://$AT/basic
		password-file = password
		[collector late]
		scrape = http://$AT/slow-login
		password-file = unchanged
		[collector bearer]
		scrape = http://$AT/bearer
		token-file = token
	EOF
	exits 0 lockstep run -o r $QUICK -c run.ini procfs -- sh -c 'sleep 1.5; cp requests before
		echo ann:s3cret >new; mv new password; echo t0ken >new; mv new token; sleep 0.5'
	same "$(grep -c '^/basic ' before) $(asked /slow-login)" '1 1'
	holds "$(grep -c '^/bearer ' before) >= 2 && $(grep -c '^/bearer ' before) <= 3"
	has 'basic failed.*not sent again until password changes' err
	json r/run.json '[.collectors[].samples > 0] == [true, false, true, true]'
}

test_a_busy_server_is_left_alone_for_as_long_as_it_asks_or_for_ever_longer() {
	start_exporter
	exits 0 lockstep run -o r $QUICK -n 40 "busy=scrape:http://$AT/busy" "limited=scrape:http://$AT/limited" procfs
	holds "$(asked /busy) >= 2 && $(asked /busy) <= 4"
	has 'limited failed.*status 429.* 2 s' err
	lockstep table r --json 2>/dev/null | jq -s . >rows
	json rows '.[-1]["limited.by=me.asked"] > 0'
	holds "$(asked /limited) <= $(grep -c '==> /proc/stat' r/raw/procfs.log) - 15"
}

test_a_redirect_is_followed_only_on_the_same_server() {
	start_exporter
	exits 0 lockstep run -o r -i 250ms --tolerance 50ms -n 3 "moved=scrape:http://ann:s3cret@$AT/moved" \
		"detour=scrape:http://$AT/detour" "loop=scrape:http://$AT/loop" "away=scrape:http://$AT/away" \
		"door=scrape:http://$AT/next-door"
	same "$(samples_of r)" 'moved=3 detour=3 loop=0 away=0 door=0'
	same "$(asked /moved) $(asked /elsewhere) $(asked /detour)" "1 0 $(asked /metrics)"
	has 'loop failed.*never end' err
	has 'away failed.*another server' err
	has 'door failed.*another server' err
}

test_a_number_that_may_be_cut_short_is_no_value() {
	start_exporter
	exits 0 lockstep run -o r -i 200ms --tolerance 50ms -n 4 "cut=scrape:http://$AT/cut" \
		"always=scrape:http://$AT/always-cut" "half=scrape:http://$AT/half-written" "terse=scrape:http://$AT/terse"
	lockstep table r --json 2>warnings | jq -s . >rows
	json rows '[("cut", "always", "half", "terse") as $name | map(.[$name + ".queue"]) | unique] ==
		[[null, 123456], [null], [null, 123456], [123456]] and all(.["cut.a"] == 1 and .["always.a"] == 1)'
	has 'the first is line 2: queue .the reply may be cut short' warnings
}

test_what_cannot_be_scraped_is_refused() {
	exits 125 lockstep run scrape:file:///etc/passwd
	has 'starts with http://' err
	echo ann >password
	printf '[collector a]\nscrape = http://127.0.0.1:9/\npassword-file = password\n' >run.ini
	exits 125 lockstep run -c run.ini
	has 'a: password must hold USER:PASSWORD' err
	printf '[collector vmstat]\ntoken-file = password\n' >run.ini
	exits 125 lockstep run -c run.ini
	has 'run.ini:1: vmstat: .* are for a scrape' err
}

test_procfs_starts_no_process_shares_and_locks_at_the_first_barrier() {
	share_programs
	exits 0 as_nobody lockstep run -o r $QUICK a=procfs b=procfs -- sh -c \
		'sleep 0.5; pgrep -c -P "$(jq ".guardian[0]" r/held.json)" >children; true'
	has '^0$' children
	json r/run.json '.skew_ns.max == 0 and all(.collectors[]; .shared and .in_process)'
	lockstep events r --json | jq -s 'map(select(.type == "barrier"))' >barriers
	json barriers '.[0].locked | . == true or . == "yes"'
	lockstep table r --json | jq -s . >rows
	json rows 'length >= 5 and all(.["a.stat.ctxt"] > 0 and .["a.stat.ctxt"] == .["b.stat.ctxt"])'
}

test_procfs_knows_counters_from_levels_and_takes_no_hexadecimal_for_decimal() {
	cat >saved <<-EOF
		==> /proc/net/softnet_stat <==
		00001234 0000000a 00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000002 00000003
		==> /proc/net/stat/arp_cache <==
		00000010 00000020
		==> /proc/vmstat <==
		pgpgin 1
		==> /sys/devices/system/node/node0/vmstat <==
		nr_dirtied 2
		nr_dirty 3
		workingset_refault_file 4
		==> /sys/fs/cgroup/a/io.stat <==
		8:0 rbytes=5 rios=6
		==> /sys/fs/cgroup/a/cgroup.events <==
		populated 7
		==> /sys/fs/cgroup/a/memory.stat <==
		zswpwb 8
		numa_hint_faults 9
	EOF
	lockstep table --as procfs --long --json saved 2>warnings | jq -r '"\(.column)=\(.value)\(.unit):\(.kind)"' >columns
	same "$(grep -v =0: columns | xargs)" "processed=4660:total dropped=10:total backlog=2:gauge pgpgin=1kB:total \
nr_dirtied=2:total nr_dirty=3:gauge workingset_refault_file=4:total 8:0_rbytes=5B:total 8:0_rios=6:total \
populated=7:gauge zswpwb=8:total numa_hint_faults=9:total"
	has '00000010 00000020' warnings
	lockstep table --as procfs saved 2>warnings >wide
	has 'net/softnet_stat/cpu3.processed' wide
}

test_procfs_has_the_reading_of_the_tools_beside_it() {
	exits 0 lockstep run -o r $QUICK --exact -n 5 procfs vmstat
	lockstep table r --raw --json | jq -s . >rows
	json rows '[range(1; length) as $i | .[$i]["procfs.stat.ctxt"] - .[$i - 1]["procfs.stat.ctxt"] == .[$i]["vmstat.cs"]] |
		length == 4 and all'
}

run_tests "$@"
