#!/bin/sh
# Every log in tests/samples/applications, through `table --as`. awk reads the expected values from the log.
# shellcheck disable=SC2016 # the programs are awk's
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"

SAMPLES=$ROOT/tests/samples/applications

# load FILE PRESET: leaves its values in the file out. Every line must be understood, but for $LEFT_OUT.
load() {
	FILE=$SAMPLES/$1.txt
	exits 0 lockstep table --long --json --as "$2" "$FILE"
	if [ -n "${LEFT_OUT:-}" ]; then
		has "the first is line [0-9]+: $LEFT_OUT" err
		has 'define a \[preset NAME\]|so try --as' err
	else
		lacks 'left out' err
	fi
}

# gives INSTANCE COLUMN UNIT KIND PROGRAM: the program prints the column's values.
gives() {
	jq -r --arg instance "$1" --arg column "$2" 'select(.instance == $instance and .column == $column)
		| "\(.value)|\(.unit)|\(.kind)"' out | awk -F '|' '{ printf "%.12g|%s|%s\n", $1, $2, $3 }' >got
	tr '\r' '\n' <"$FILE" | awk "BEGIN { OFMT = \"%.12g\" }
		function after(key) { return substr(\$0, index(\$0, key) + length(key)) + 0 } $5" |
		awk -v rest="|$3|$4" '{ printf "%.12g%s\n", $0, rest }' >wanted
	[ -s wanted ] || fail "the program for $2 finds nothing in $FILE"
	diff wanted got || fail "$1 $2 in $FILE"
}

# results FILE PRESET: leaves its results in the file out. Every line must be understood.
results() {
	FILE=$SAMPLES/$1.txt
	exits 0 lockstep table --results --json --as "$2" "$FILE"
	lacks 'left out' err
}

# result NAME UNIT PROGRAM: the program prints the value.
result() {
	wanted=$(tr '\r' '\n' <"$FILE" | awk "BEGIN { OFMT = \"%.12g\" } $3")
	[ -n "$wanted" ] || fail "the program for $1 finds nothing in $FILE"
	same "$(jq -r --arg name "$1" 'select(.name == $name) | "\(.value) \(.unit)"' out |
		awk '{ printf "%.12g %s", $1, $2 }')" "$(printf '%.12g %s' "$wanted" "$2")"
}

rows_of() {
	jq -r --arg instance "$1" 'select(.instance == $instance) | .barrier' out | uniq | xargs
}

test_postgresql() {
	load pgbench-P1 pgbench
	gives '' tps /s rate '/^progress/ { print $4 }'
	gives '' lat ms rate '/^progress/ { print $7 }'
	load pgbench-P1-timestamp 'pgbench -P 1 --progress-timestamp'
	gives '' failed '' count '{ print $11 }'
	has '"time":"2026-12-25T11:49:09.591000Z"' out
	load psql-watch psql
	gives '' blks_hit '' total '$2 == "|" && $1 ~ /^[0-9]/ { print $3 }'
	gives '' numbackends '' gauge '$2 == "|" && $1 ~ /^[0-9]/ { print $9 }'
	load psql-watch-waits psql
	gives CPU count '' gauge '$1 == "CPU" { print $3 }'
	same "$(rows_of WALWrite)" 1
}

test_a_second_with_no_transaction_has_no_latency_and_the_last_figures_are_results() {
	printf '%s\n' 'progress: 1.0 s, 0.0 tps, lat 0.000 ms stddev 0.000, 0 failed' \
		'number of transactions actually processed: 12' \
		'tps = 5.987 (without initial connection time)' >log
	exits 0 lockstep table --as pgbench log
	same "$(cut -d, -f6- out | xargs)" 'pgbench.tps,pgbench.failed 0,0'
	has 'result: tps = 5.987 /s' err
	has 'result: transactions = 12$' err
}

test_a_log_of_results_alone_is_read() {
	printf '%s\n' 'latency average = 0.25 ms' 'tps = 1600.5 (without initial connection time)' >log
	exits 0 lockstep table --results --as pgbench log
	same "$(xargs <out)" 'host,collector,name,value,unit ,pgbench,lat,0.25,ms ,pgbench,tps,1600.5,/s'
	exits 0 lockstep summary --as pgbench log
	has 'pgbench.tps 1,60[01]/s' out
	lacks 'Over time' out
	exits 1 lockstep table --as pgbench log
	has 'no samples.*table --results' err
}

test_a_result_on_a_last_line_with_no_newline() {
	printf 'tps = 1600.5 (without initial connection time)' >log
	exits 0 lockstep table --results --as pgbench log
	has ',tps,1600.5,' out
	printf 'Requests/sec: 1234.5\n  Non-2xx or 3xx responses: 12' >log
	exits 0 lockstep table --results --as wrk log
	lacks bad_responses out
	has 'may be cut short' err
}

test_pgbench_with_a_connection_for_each_transaction() {
	results pgbench-C pgbench
	result tps /s '/^tps/ { print $3 }'
	result reconnection_time ms '/^average conn/ { print $5 }'
	result lag ms '/schedule lag/ { print $6 }'
}

test_wrk() {
	results wrk wrk
	result rps /s '/^Requests/ { print $2 }'
	result bw B/s '/^Transfer/ { print $2 * 2 ^ 20 }'
	result lat ms '$1 == "Latency" && NF == 5 && $2 ~ /us/ { print $2 / 1000 }'
	result p99 ms '$1 == "99%" && $2 ~ /ms/ { print $2 + 0 }'
	results wrk-errors 'wrk -d 1 http://localhost/'
	result bad_responses '' '/Non-2xx/ { print $NF }'
	sed 's/8.31ms/1.50s/; s/in 1.00s/in 2.00m/' "$FILE" >log
	exits 0 lockstep table --results --as wrk log
	has ',max,1500,ms' out
	has ',duration,120,s' out
}

# answer NAME REQUESTS ERRORS: a case that prints what wrk would. No neighbour lowers such a rate, so
# its trials need --tasks never, or else a busy machine would cast doubt on it.
answer() {
	sed "s/9870 requests/$2 requests/; s/responses: 9870/responses: $3/; s/9850.84/$2.TRIAL/" "$SAMPLES/wrk-errors.txt" >"$1"
	echo "$1=sed s/TRIAL/\$LOCKSTEP_TRIAL/ $1"
}

test_errors_make_no_case_better() {
	exits 4 lockstep trials -o x procfs --tasks never --capture wrk --fail-above 3% --case "$(answer good 1000 2)" --case "$(answer broken 9000 8100)"
	has "broken can't be judged against good: .* 90% of the operations failed in broken, and 0.2% in good" out
	has 'ended after 5 rounds' err
	exits 4 lockstep compare x/broken x/good --fail-above 3% --json
	json out '.goal.verdict == "unclear" and (.doubts | map(select(.text | test("^90% of the benchmark"))) | length) == 5'
	exits 3 lockstep trials -o y procfs --tasks never --capture wrk --fail-above 3% --case "$(answer good 1000 2)" --case "$(answer slow 500 400)"
	for name in wrk-errors ab-post hey-errors; do
		exits 0 lockstep summary --json --as "${name%-*}" "$SAMPLES/$name.txt"
		json out '.trust.ok == false and (.trust.text | test("100% of the benchmark.s operations failed"))'
	done
	for failures in '0, Length: 9999:true' '9999, Length: 0:false'; do
		sed "s/^Failed requests.*/&\n   (Connect: 0, Receive: ${failures%:*}, Exceptions: 0)/" "$SAMPLES/ab.txt" >log
		exits 0 lockstep summary --json --as ab log
		json out ".trust.ok == ${failures##*:}"
	done
	exits 0 lockstep summary --json --as hey "$SAMPLES/hey.txt"
	json out .trust.ok
}

test_ab_and_hey() {
	results ab ab
	result rps /s '/^Requests per/ { print $4 }'
	result lat ms '/\(mean\)/ && /^Time/ { print $4 }'
	result p99 ms '$1 == "99%" { print $2 }'
	result max ms '$1 == "100%" { print $2 }'
	results ab-post ab
	result bad_responses '' '/^Non-2xx/ { print $3 }'
	result sent_bw KiB/s '/s sent/ { print $1 }'
	results hey hey
	result rps /s '/Requests.sec/ { print $2 }'
	result lat s '/Average:/ { print $2 }'
	result p99 s '$1 == "99%" { print $3 }'
	result 200.responses '' '/responses/ { print $2 }'
	results hey-errors hey
	result 'connection refused.errors' '' '/refused/ { print substr($1, 2) + 0 }'
	lacks '"lat"' out
}

test_sysbench() {
	load sysbench-oltp sysbench
	gives '' tps /s rate '/^\[/ { print $7 }'
	gives '' p95 ms rate '/^\[/ { print after("%): ") }'
	results sysbench-oltp sysbench
	result tps /s '/transactions:/ { print substr($3, 2) }'
	result p95 ms '/95th/ { print $3 }'
	load sysbench-cpu sysbench
	gives '' eps /s rate '/^\[/ { print $7 }'
	load sysbench-rate sysbench
	gives '' p99 ms rate '/lat .ms/ { print $NF }'
	same "$(rows_of '')" '0 1'
	load sysbench-memory sysbench
	gives '' bw MiB/s rate '/^\[/ { print $4 }'
	load sysbench-fileio sysbench
	gives '' write_bw MiB/s rate '/^\[/ { print $8 }'
	results sysbench-fileio sysbench
	result reads /s '$1 == "reads/s:" { print $2 }'
	echo '[ 1s ] thds: 2 tps: 0.00 qps: 0.00 (r/w/o: 0.00/0.00/0.00) lat (ms,95%): 0.00 err/s: 0.00 reconn/s: 0.00' >log
	exits 0 lockstep table --json --as sysbench log
	json out '.["sysbench.tps"] == 0 and (has("sysbench.p95") | not)'
}

test_ycsb() {
	load ycsb-made-up 'TZ=UTC ycsb'
	gives '' ops /s rate '/current/ { print $7 }'
	gives READ count '' count '/Count=/ { print after("Count=") }'
	gives READ min us gauge '/Count=[1-9]/ { print after("Min=") }'
	has '"time":"2026-03-17T10:00:02.920000Z"' out
	results ycsb-made-up ycsb
	result ops /s '/Throughput/ { print $3 }'
	result READ.p99.9 us '/99.9Perc/ { print $3 }'
	result UPDATE/ERROR.returns '' '/ERROR/ { print $3 }'
}

test_docker_stats() {
	load docker-stats-json-made-up 'docker stats'
	mv out wanted.json
	load docker-stats-made-up docker-stats
	cmp wanted.json out
	gives web cpu % gauge '/web/ { print $3 + 0 }'
	gives web mem B gauge '/web/ { print $4 * 2 ^ ($4 ~ /G/ ? 30 : 20) }'
	gives web net_in B total '/web/ { print $8 * 1000 }'
}

test_a_stall_of_fio_is_zero() {
	load fio-stall fio
	gives '' write_iops /s rate '/eta/ { print match($0, /[0-9]+ IOPS/) ? substr($0, RSTART) + 0 : 0 }'
	gives '' iops /s rate '/eta/ { print match($0, /[0-9]+ IOPS/) ? substr($0, RSTART) + after("/s][r=") : 0 }'
	printf 'Jobs: 1 (f=1): %s[eta 00m:01s]\r' '[W(1)][1.0%]' '[W(1)][2.0%][w=4KiB/s][w=1 IOPS]' '[F(1)][3.0%]' \
		'[_(1),R(1)][4.0%][r=64Kibit/s][r=2 IOPS]' >log
	exits 0 lockstep table --as fio --columns '*_bw' log
	same "$(cut -d, -f6- out | xargs)" 'fio.write_bw,fio.read_bw 0, 4096, 0, ,8192'
}

test_fio_in_powers_of_1000() {
	load fio-decimal fio
	gives '' read_bw B/s rate '/eta/ { print after("%][r=") * 1000 * 1024 }'
	results fio-decimal fio
	result job/read.bw B/s '$1 == "read:" { print substr($4, 2) * 2 ^ 20 }'
}

test_fios_json() {
	results fio-json fio
	result job/write.iops /s '/"write" :/ { on = 1 } on && /"iops" :/ { print $3 + 0; exit }'
	result job/read.p99 us '/"99.000000"/ { print $3 / 1000; exit }'
	lacks trim out
	load fio-json-status fio
	same "$(jq 'select(.column == "written").value' out | xargs)" "$(jq '[.jobs[].write.io_kbytes] | add' "$FILE" | xargs)"
	# Only the last report of a run gives results.
	jq -c '.jobs |= .[:1]' "$FILE" >log
	exits 0 lockstep table --results --json --as fio log
	same "$(jq 'select(.name | test("read.bw")).value' out)" "$(jq -s '.[-1].jobs[0].read.bw_bytes' log)"
	head -n 40 "$SAMPLES/fio-json.txt" >log
	exits 1 lockstep table --results --as fio log
}

test_redis_benchmarks_other_forms() {
	load redis-benchmark-colon redis-benchmark
	gives 'set user:__rand_int__ x' rps /s rate '/rps=[1-9]/ { print after("rps=") }'
	results redis-benchmark-colon redis-benchmark
	result 'set user:__rand_int__ x.rps' /s '/per second/ { print $4 }'
	results redis-benchmark-csv 'redis-benchmark --csv'
	result GET.rps /s '/GET/ { split($0, cell, "\""); print cell[4] }'
	result SET.p99 ms '/SET/ { split($0, cell, "\""); print cell[14] }'
	mv out wanted.json
	for edit in 's/"//g' 's/"//g; y/,./;,/'; do
		sed "$edit" "$FILE" | lockstep table --results --json --as redis-benchmark - | cmp - wanted.json
	done
	# Thousands must not shift the cells.
	sed '2s/"\([0-9][0-9]\)\([0-9]\{3\}\)/"\1,\2/' "$FILE" >log
	exits 0 lockstep table --results --as redis-benchmark log
	lacks SET out
	has '1 line left out' err
}

test_iperf3s_other_forms() {
	load iperf3-bytes iperf3
	gives 5 byterate B/s rate '/sec .*MBytes *$/ { print $7 * 2 ^ 20 }'
	sed 's/ *$//' "$SAMPLES/iperf3-parallel.txt" >log
	exits 0 lockstep table --as iperf3 log
	has SUM.retransmits out
	lacks datagrams out
}

test_the_generic_parser_names_the_preset_for_a_report() {
	for name in wrk ab hey sysbench-cpu; do
		exits 1 lockstep table --long --as generic "$SAMPLES/$name.txt"
		has "so try --as ${name%-*}$" err
		[ ! -s out ]
	done
	exits 0 lockstep run -o r -i 100ms --stay-awake never --capture generic procfs -- cat "$SAMPLES/wrk.txt"
	exits 0 lockstep table --long r
	lacks 'workload,[^,]*,(Latency|Distribution|column)' out
	has 'workload,,Requests/sec,' out
	has 'workload: [0-9]+ lines left out' err
}

test_redis() {
	load redis-info 'redis-cli -r -1 -i 1 INFO'
	gives '' used_memory B gauge '/^used_memory:/ { print after(":") }'
	gives '' total_system_memory B gauge '/^total_system_memory:/ { print after(":") }'
	gives '' total_commands_processed '' total '/^total_commands_processed/ { print after(":") }'
	gives '' used_cpu_sys s total '/^used_cpu_sys:/ { print after(":") }'
	lacks '_human|sha1' out
	load redis-commandstats redis-cli
	gives set usec us total '/cmdstat_set/ { print after("usec=") }'
	gives info usec us total '/cmdstat_info/ { print after("usec=") }'
	same "$(rows_of set)" 5
	LEFT_OUT=Commandstats load redis-commandstats generic
	gives cmdstat_info usec '' gauge '/cmdstat_info/ { print after("usec=") }'
	same "$(rows_of cmdstat_set)" 5
	lacks '#2' out
}

test_redis_stat_and_benchmark() {
	load redis-stat 'redis-cli --stat'
	gives '' mem B gauge 'NR > 2 { print $2 * ($2 ~ /M/ ? 2 ^ 20 : 1024) }'
	gives '' connections '' total 'NR > 2 { print $7 }'
	load redis-benchmark-q redis-benchmark
	gives SET rps /s rate '/rps=/ { print after("rps=") }'
	has 'result: SET.rps = 35289.96 /s' err
	load redis-benchmark redis-benchmark
	gives GET avg_msec ms rate '/^GET: rps=[1-9]/ { print after("avg_msec=") }'
	has 'result: GET.p99 = 4.407 ms' err
}

test_fio_and_iperf3() {
	load fio-eta fio
	gives '' write_bw B/s rate '/eta/ { print after(",w=") * 1024 }'
	gives '' read_iops /s rate '/eta/ { print after("/s][r=") }'
	has 'result: job/read.iops = 1499 /s' err
	load fio-terse fio
	gives job written KiB total '{ split($0, cell, ";"); print cell[47] }'
	load fio-terse-copies fio
	gives j read KiB total '{ split($0, cell, ";"); sum += cell[6] } NR % 2 == 0 { print sum; sum = 0 }'
	sed 's/;1160;/;1,160;/' "$FILE" >log
	exits 0 lockstep table --as fio log
	has '2 lines left out' err
	load iperf3 iperf3
	gives 5 bitrate bit/s rate '/KBytes/ { print $7 * 1e6 }'
	gives 5 cwnd B gauge '/KBytes/ { print $10 * 1024 }'
	has 'result: 5/receiver.bitrate = 100000000 bit/s' err
	load iperf3-parallel iperf3
	gives SUM transfer B count '/SUM/ && !/0.00-2/ { print $4 * 2 ^ 20 }'
	gives SUM retransmits '' count '/SUM/ && !/0.00-2/ { print $8 }'
	load iperf3-udp iperf3
	gives 5 jitter ms gauge '/ ms / && !/0.00-2/ { print $9 }'
}

test_jstat_and_iotop() {
	load jstat-gc jstat
	gives '' OU KiB gauge 'NR > 1 { print $8 }'
	gives '' YGC '' total 'NR > 1 { print $13 }'
	load jstat-gcutil 'jstat -gcutil -t 42 1000'
	gives '' YGCT s total 'NR > 1 { print $9 }'
	gives '' O % gauge 'NR > 1 { print $5 }'
	load iotop iotop
	gives 9746/postgres write KiB/s rate '$1 == 9746 { print $6 }'
	gives Total read KiB/s rate '/^Total/ { print $4 }'
}

test_network_tools() {
	load ifstat ifstat
	gives lo out KiB/s rate 'NR > 2 { print $2 }'
	gives eth0 in KiB/s rate 'NR > 2 { print $7 }'
	load ifstat-t ifstat
	gives Total in KiB/s rate 'NR > 2 { print $4 }'
	# Kilobits must not be labelled as kilobytes.
	exits 1 lockstep table --as ifstat "$SAMPLES/ifstat-b.txt"
	load nicstat nicstat
	gives eth0 rKB/s KiB/s rate '$2 == "eth0" && rows++ { print $3 }'
	load ss-tin 'ss -tin'
	connection=127.0.0.1:21432/127.0.0.1:40322
	gives "$connection" send_q B gauge '/:40322/ { print $3 }'
	gives "$connection" rtt ms gauge '/:40322/ { getline; print after(" rtt:") }'
	gives "$connection" bytes_sent B total '/:40322/ { getline; print after("bytes_sent:") }'
	LEFT_OUT=TCP: load ss-s generic
	gives TCP Total '' gauge '$1 == "TCP" { print $2 }'
}

test_exporters() {
	for preset in prometheus generic; do
		load node-exporter "$preset"
		same "$(wc -l <out)" "$(grep -vc '^#' "$FILE")"
		gives cpu=0,mode=idle node_cpu_seconds_total s total '/^node_cpu_seconds_total.cpu="0",mode="idle"/ { print $2 }'
		gives '' go_gc_duration_seconds_count '' total '$1 == "go_gc_duration_seconds_count" { print $2 }'
		gives '' node_memory_MemFree_bytes B gauge '$1 == "node_memory_MemFree_bytes" { print $2 }'
	done
	for preset in influx generic; do
		load influx-line "$preset"
		gives mem,host=vm,kind=go alloc '' gauge '{ print after("alloc=") }'
		has '"time":"2026-12-25T11:57:22.619969Z"' out
	done
}

test_tracers() {
	load runqlat libbpf-tools
	gives 512-1023 usecs '' count '$1 == 512 { print $5 }'
	load biolatency generic
	gives 64-127 usecs '' count '$1 == 64 { print $5 }'
	load bpftrace-map 'bpftrace count.bt'
	gives kdamond.0 @ '' gauge '/kdamond/ { print $2 }'
	gives 1 @cpu '' count '/^.1, 2/ { print $3 }'
	same "$(rows_of recorder | cut -c1)" 1
	load bpftrace-printf bpftrace
	gives '' cs/s /s rate '/^kns/ { print after("cs/s=") }'
}

test_scripts() {
	load node-json generic
	gives mem heapUsed '' gauge '{ print after("heapUsed\":") }'
	load node-console-log generic
	gives '' rss '' gauge '{ print after("rss: ") }'
	load psutil-kv generic
	gives '' cpu % gauge '{ print after("cpu=") }'
	load psutil-namedtuple generic
	gives scputimes user '' gauge '{ print after("(user=") }'
	gives svmem slab '' gauge '{ print after("slab=") }'
	LEFT_OUT=node0 load numastat generic
	gives '' numa_hit '' gauge '/numa_hit/ { print $2 }'
}

test_no_column_is_named_by_the_order_of_lines() {
	printf 'gets=1 usec=5\nsets=2 usec=7\n' >log
	exits 0 lockstep table --as generic log
	lacks '#2' out
	has 'nothing but their order tells them apart' err
}

test_every_sample_has_a_check() {
	for file in "$SAMPLES"/*.txt; do
		name=$(basename "$file" .txt)
		has "(load|results) $name |/$name.txt" "$SCRIPT"
	done
}

run_tests "$@"
