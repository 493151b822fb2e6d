#!/bin/sh
# Every form of a tool's output gives the same measures and results, which are known.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"

SAMPLES=$ROOT/tests/samples
BANNER='Linux 6.1.0 (host) 	2026-03-01 	_x86_64_	(4 CPU)'

# gives AS MEASURE=VALUE...: standard input, as that tool's log, has these means, within 0.1%.
gives() {
	cat >log
	exits 0 lockstep report --as "$1" log -o page.html
	report_data page.html | jq '[.groups[0].runs[0].series[] | select(.role == "measure") |
		{(.path): .stats.all.mean}] | add' >measures
	shift
	for each; do
		json measures "(.${each%=*} / ${each#*=} - 1 | fabs) < 0.001"
	done
}

# each_second COMMAND...: runs it with each second's number as its last argument.
each_second() {
	for second in 1 2 3 4 5; do
		"$@" "$second"
	done
}

mpstat_text() {
	echo "10:00:0$1 all 60.00 5.00 10.00 15.00 0.00 0.00 4.00 0.00 0.00 6.00"
}

mpstat_json() {
	jq -n --arg all "$1" '{sysstat: {hosts: [{date: "2026-03-01", statistics: [range(1; 6) | {timestamp: "10:00:0\(.)",
		"cpu-load": [{cpu: $all, usr: 60, nice: 5, sys: 10, iowait: 15, irq: 0, soft: 0, steal: 4, guest: 0, gnice: 0, idle: 6}]}]}]}}'
}

test_mpstat() {
	set -- cpu_busy=75 cpu_nice=5 cpu_iowait=15 cpu_steal=4
	{
		printf '%s\n\n10:00:00 CPU %%usr %%nice %%sys %%iowait %%irq %%soft %%steal %%guest %%gnice %%idle\n' "$BANNER"
		each_second mpstat_text
	} | gives mpstat "$@"
	mpstat_json all | gives mpstat "$@"
	mpstat_json -1 | gives mpstat "$@"
}

iostat_text() {
	printf '\nDevice: %s\nsda %s\nsda1 %s\ndm-0 %s\n' "$1" "$2" "$2" "$2"
}

test_iostat() {
	for form in 'rkB/s wkB/s=2048.00 1024.00' 'kB_read/s kB_wrtn/s=2048.00 1024.00' 'rMB/s wMB/s=2.00 1.00' \
		'MB_read/s MB_wrtn/s=2.00 1.00' 'rsec/s wsec/s=4096.00 2048.00' 'Blk_read/s Blk_wrtn/s=4096.00 2048.00'; do
		{ echo "$BANNER" && each_second iostat_text "${form%=*} %util" "${form#*=} 40.00"; } |
			gives 'iostat 1' disk_read=2097152 disk_write=1048576 disk_busy=40
	done
	jq -n '{sysstat: {hosts: [{statistics: [range(5) | {
		"avg-cpu": {user: 60, nice: 5, system: 10, iowait: 15, steal: 4, idle: 6},
		disk: [{disk_device: "sda", "rkB/s": 2048, "wkB/s": 1024, util: 40}]}]}]}}' |
		gives 'iostat 1' disk_read=2097152 disk_busy=40 cpu_busy=75 cpu_nice=5
}

dstat_row() {
	echo "$1"
}

test_dstat() {
	set -- cpu_busy=75 cpu_iowait=15 cpu_steal=4 disk_read=2097152
	{
		printf -- '--total-cpu-usage-- -dsk/total-\nusr sys idl wai stl| read  writ\n'
		each_second dstat_row ' 65  10   6  15   4|2048k 1024k'
	} | gives 'dstat 1' "$@"
	{
		printf '"Dstat 0.7.4 CSV output"\n"total cpu usage",,,,,"dsk/total",\n"usr","sys","idl","wai","stl","read","writ"\n'
		each_second dstat_row 65,10,6,15,4,2097152,1048576
	} | gives 'dstat 1' "$@"
}

test_collectl() {
	for form in brief verbose P; do
		exits 0 lockstep summary --as collectl "$SAMPLES/collectl-$form.txt" --json
		json out '.phases[0].charts[] | select(.column == "cpu_busy") | .mean > 0 and .mean <= 100'
	done
}

free_text() {
	printf '%s\nMem: %s 0 0 0 0 %s\n\n' '       total used free shared buff/cache available' "$1" "$2"
}

test_free() {
	each_second free_text 8388608 6291456 | gives 'free -s 1' memory_used=2147483648
	each_second free_text 8.0Gi 6.0Gi | gives 'free -h -s 1' memory_used=2147483648
	each_second free_text 8 6 | gives 'free --giga -s 1' memory_used=2e9
	exits 0 lockstep summary --as 'free --giga -s 1' log
	has 'memory .* 1.86 GiB' out
}

cgroup_text() {
	printf '2026-03-01 10:00:0%s\ninstance\tname\tvalue\tunit\tkind\n' "$2"
	printf '%s\trefaults\t%s\t\ttotal\n%s\tlimit_hits\t%s\t\ttotal\n' "$1" $(($2 * 1000)) "$1" "$2"
}

test_both_versions_of_cgroups() {
	each_second cgroup_text memory | gives cgroup limit_refaults=4096000
	each_second cgroup_text enclosing/memory | gives cgroup limit_refaults=4096000
}

paging_text() {
	printf '2026-03-01 10:00:0%s\n==> /proc/meminfo <==\nMemFree: %s kB\n' "$2" $(($1 * 1000))
	printf '==> /proc/vmstat <==\nnr_free_pages 1001\npswpin %s\npswpout 0\n' $(($2 * 100))
}

test_pages_have_their_real_size() {
	each_second paging_text 4 | gives procfs swapping=409600
	each_second paging_text 64 | gives procfs swapping=6553600
	exits 0 lockstep summary --as procfs log
	lacks 'taken as 4 KiB' err
	each_second paging_text 64 | grep -v nr_free | gives procfs swapping=409600
	exits 0 lockstep summary --as procfs log
	has 'taken as 4 KiB' err
	exits 0 lockstep run -o r -i 50ms -n 2 procfs
	json r/run.json ".page_bytes == $(getconf PAGESIZE) and .devices.net.lo == \"loopback\""
}

disks_text() {
	printf '2026-03-01 10:00:0%s\n==> /proc/diskstats <==\n' "$2"
	for disk in $1; do
		echo "8 0 ${disk%=*} 0 0 $(($2 * ${disk#*=} * 2048)) 0 0 0 0 0 0 0 0 0 0 0 0 0 0"
	done
}

links_text() {
	printf '2026-03-01 10:00:0%s\n==> /proc/net/dev <==\n' "$2"
	for link in $1; do
		echo "$link: $(($2 * 1000000)) 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0"
	done
}

test_traffic_through_stacked_devices_counts_once() {
	for disks in 'nvme0c0n1=1 nvme0n1=0' 'nvme0c0n1=1 nvme0n1=1 nvme0n1p1=1' 'nvme0n1=1 md0=1' 'rbd0=1 rbd0p1=1' pmem0=1; do
		each_second disks_text "$disks" | gives procfs disk_read=1048576
	done
	for links in 'lo eth0 br0 vnet0' 'eth0 enP30832s1' 'eno1 eno1.100 vlan100 vmbr0' 'eth0 cni0 cali01' enP2p1s0; do
		each_second links_text "$links" | gives procfs network_bytes=1e6
	done
	each_second links_text 'lo eth0' | gives procfs loopback_bytes=1e6
}

# has_result AS FILE COLUMN VALUE: it is the goal, too.
has_result() {
	exits 0 lockstep summary --as "$1" "$2" --json
	json out ".goal == {column: \"$3\", better: \"max\"} and .results[0].column == \"$3\" and
		(.results[0].value / $4 - 1 | fabs) < 0.001"
}

test_a_benchmark_s_goal_is_its_whole_throughput() {
	for _ in 1 2 3 4; do
		printf 'job: (groupid=0, jobs=1): err= 0: pid=1\n  read: IOPS=1000, BW=4000KiB/s (4096kB/s)(4000KiB/1000msec)\n'
	done >fio.log
	has_result fio fio.log fio.iops 4000
	has_result iperf3 "$SAMPLES/applications/iperf3-parallel.txt" iperf3.bitrate \
		"$(awk '/SUM.*receiver/ { print $6 * ($7 ~ /^G/ ? 1e9 : 1e6) }' "$SAMPLES/applications/iperf3-parallel.txt")"
}

counters_text() {
	printf '2026-03-01 10:00:0%s\n# TYPE replies_total counter\nreplies_total{code="200"} %s\n' "$1" $(($1 < 4 ? $1 * 100 : ($1 - 3) * 100))
	[ "$1" -lt 3 ] || echo 'replies_total{code="500"} 500'
}

test_a_counter_keeps_its_first_value_and_the_row_of_its_restart() {
	each_second counters_text >log
	for form in '' --long; do
		# shellcheck disable=SC2086
		lockstep table --as prometheus log --rates --json $form | jq -s . >rows
		json rows 'map(.["prometheus.code=200.replies_total"] // (select(.instance == "code=200") | .value) // empty) == [100, 100, 100, 100]'
		json rows 'map(.["prometheus.code=500.replies_total"] // (select(.instance == "code=500") | .value) // empty) == [500, 0, 0]'
	done
}

test_the_time_of_twenty_thousand_processes_is_all_there() {
	awk -v banner="$BANNER" 'BEGIN {
		print banner
		for (t = 0; t < 200; t++) {
			print "\n# Time UID PID %usr %system %guest %wait %CPU CPU Command"
			for (i = 0; i < 100; i++)
				printf "10:%02d:%02d 0 %d 1.00 1.00 0.00 0.00 2.00 0 cc%d\n", t / 60, t % 60, 1000 + t * 100 + i, i % 2
		}
	}' >log
	exits 0 lockstep report --as 'pidstat -h 1' log -o page.html
	report_data page.html >model
	json model '.groups[0].answer.processes | (map(.processes) | add) == 20000 and (map(.cpu_s) | add - 400 | fabs) < 0.01'
}

run_tests "$@"
